//! The capabilities of a target whose values have types at run time.

use super::{ArithmeticError, Kind, Operand, TargetError, Value};
use crate::{Getter, TypeId};

/// A language whose expressions name types. They then also have casts, `is`, `as`, `?:`, `?.` and `??`.
pub trait TypedLanguage {
    /// What the map calls the built-in type that this names, as `int` for `System.Int32`. Absent for any other name.
    fn built_in(&self, name: &str) -> Option<&'static str>;

    /// What a cast to a built-in type gives.
    fn cast(&self, kind: &Kind, to: &str) -> Result<Kind, ArithmeticError>;

    /// A number as one of a built-in type, if the language converts it without a cast.
    fn widen(&self, operand: &Operand, to: &str) -> Option<Kind>;

    /// A member that follows from a value alone, such as the year of a date.
    fn member(&self, kind: &Kind, name: &str) -> Option<Kind>;

    /// An item that follows from a value alone, such as a character of a string.
    fn item(&self, kind: &Kind, index: usize) -> Option<Kind>;
}

/// Values that are of [declared types](crate::TypeDeclaration), whose members can be read.
pub trait Objects {
    /// The type that a value has at run time. Absent if it is null, or a scalar that can only have its declared type.
    fn type_of(&self, value: &Value) -> Option<TypeId>;

    /// A value's field by its place in the layout, whatever the value's children are.
    fn field(&self, value: &Value, index: usize) -> Option<Value>;

    /// Runs a getter, on a value unless it is static, and leaves the execution as it was.
    fn run_getter(&self, this: Option<&Value>, getter: Getter, result: TypeId) -> Result<Value, TargetError>;
}
