//! Library methods that are expanded where they are called, as the runtime's own compiler does. Those that C# can
//! express are in the overlay.

use stackmark_cil::Primitive;
use stackmark_codegen::ir::{Access, Binary, Compare, Op, Ty, Unary};

use super::arithmetic::Sign;
use super::{Importer, Item};
use crate::Result;
use crate::reach::Datum;
use crate::types::{AssemblyId, Category, ELEMENTS, Form, MethodInstance, OBJECT_HEADER, Repr, TypeId};

/// What became of a call that may be an intrinsic's.
pub enum Expansion {
    /// The call is to be made after all.
    Call,
    /// Code took its place, and gave this result. A `void` method has none.
    Done(Option<Item>),
}

/// The wasm instruction that a method is.
enum Instruction {
    Unary(Unary),
    Binary(Binary),
}

impl Importer<'_, '_, '_> {
    /// Expands a call, if the method is an intrinsic.
    pub(super) fn intrinsic(&mut self, method: MethodInstance, arguments: &[Item]) -> Result<Expansion> {
        let (universe, info) = (self.universe, &self.universe[method]);
        let owner = universe.definition_name(info.owner);
        Ok(match (info.def.assembly, owner.strip_prefix("System.").unwrap_or(owner)) {
            _ if info.name == "Invoke" && universe.is_delegate(info.owner)? => {
                Expansion::Done(self.invoke(universe.signature(method)?, arguments.to_vec())?)
            }
            (AssemblyId::OVERLAY, "Stackmark.Machine") => self.machine(info.name, &info.arguments, arguments)?,
            (AssemblyId::CORE, "Runtime.CompilerServices.Unsafe") => {
                self.unsafe_operation(info.name, &info.arguments, arguments)?
            }
            (AssemblyId::CORE, "Math" | "MathF" | "Numerics.BitOperations" | "BitConverter") => {
                self.instruction(method, arguments)?
            }
            (AssemblyId::CORE, owner) => self.runtime_service(owner, method, arguments)?,
            _ => Expansion::Call,
        })
    }

    /// `Unsafe`'s methods, whose IL is a placeholder.
    fn unsafe_operation(&mut self, name: &str, types: &[TypeId], arguments: &[Item]) -> Result<Expansion> {
        let mut word = |index: usize, ty| self.scalar_as(arguments[index].clone(), ty);
        let result = match (name, types, arguments.len()) {
            ("As", &[ty], 1) => {
                let object = word(0, Ty::Ref)?;
                self.typed(object, ty)
            }
            ("As" | "AsRef", _, 1) => word(0, Ty::ByRef)?.into(),
            ("AsPointer", _, 1) => word(0, Ty::I64)?.into(),
            ("NullRef", _, 0) => Item::Integer(Ty::ByRef, 0),
            ("SkipInit", _, 1) => return Ok(Expansion::Done(None)),
            ("IsNullRef", _, 1) => {
                let address = word(0, Ty::ByRef)?;
                self.compare_with(Compare::Eq, address, 0).into()
            }
            ("Add" | "Subtract" | "AddByteOffset" | "SubtractByteOffset", &[ty], 2) => {
                let (base, mut distance) = (word(0, Ty::ByRef)?, word(1, Ty::I32)?);
                if name.starts_with("Subtract") {
                    distance = self.binary_with(Binary::Mul, distance, -1);
                }
                let unit = if name.ends_with("Offset") { self.primitive(Primitive::Byte)? } else { ty };
                self.scaled(base, distance, unit)?.into()
            }
            ("AreSame" | "IsAddressGreaterThan" | "IsAddressLessThan" | "ByteOffset", _, 2) => {
                let (one, other) = (word(0, Ty::ByRef)?, word(1, Ty::ByRef)?);
                Item::from(match name {
                    "AreSame" => self.compare(Compare::Eq, one, other),
                    "IsAddressGreaterThan" => self.compare(Compare::GtU, one, other),
                    "IsAddressLessThan" => self.compare(Compare::LtU, one, other),
                    _ => {
                        let distance = self.emit(Ty::I32, Op::Binary(Binary::Sub, other, one));
                        self.widen(distance, Sign::Signed)
                    }
                })
            }
            ("ReadUnaligned" | "Read", &[ty], 1) => {
                let address = word(0, Ty::ByRef)?;
                self.load(address, 0, ty)?
            }
            ("WriteUnaligned" | "Write", &[ty], 2) => {
                let address = word(0, Ty::ByRef)?;
                self.settle()?;
                self.store(address, 0, ty, arguments[1].clone())?;
                return Ok(Expansion::Done(None));
            }
            ("CopyBlock" | "CopyBlockUnaligned", _, 3) => return self.machine("Copy", &[], arguments),
            ("InitBlock" | "InitBlockUnaligned", _, 3) => return self.machine("Fill", &[], arguments),
            ("Unbox", &[ty], 1) => {
                self.push(arguments[0].clone());
                self.unbox(ty)?.into()
            }
            ("BitCast", &[from, to], 1)
                if self.universe[from].is_value_type()
                    && self.universe[to].is_value_type()
                    && self.universe.size_of(from)? == self.universe.size_of(to)? =>
            {
                match (self.universe.repr(from)?, self.universe.repr(to)?) {
                    (Repr::Scalar(one), Repr::Scalar(other)) if one == other => arguments[0].clone(),
                    _ => self.spill(arguments[0].clone(), from).and_then(|address| self.load(address, 0, to))?,
                }
            }
            _ => return Ok(Expansion::Call),
        };
        Ok(Expansion::Done(Some(result)))
    }

    /// Methods that are one wasm instruction.
    fn instruction(&mut self, method: MethodInstance, arguments: &[Item]) -> Result<Expansion> {
        let (universe, signature) = (self.universe, self.universe.signature(method)?);
        let Some(&first) = signature.parameters.first() else { return Ok(Expansion::Call) };
        let (Repr::Scalar(operand), Repr::Scalar(result)) = (universe.repr(first)?, universe.repr(signature.result)?)
        else {
            return Ok(Expansion::Call);
        };
        let (ty, result) = (operand.ty(), result.ty());
        let op = match (universe[method].name, arguments.len(), ty.is_float()) {
            ("Sqrt", 1, true) => Instruction::Unary(Unary::Sqrt),
            ("Abs", 1, true) => Instruction::Unary(Unary::Abs),
            ("Floor", 1, true) => Instruction::Unary(Unary::Floor),
            ("Ceiling", 1, true) => Instruction::Unary(Unary::Ceil),
            ("Truncate", 1, true) => Instruction::Unary(Unary::Trunc),
            ("Round", 1, true) => Instruction::Unary(Unary::Nearest),
            ("LeadingZeroCount", 1, false) => Instruction::Unary(Unary::Clz),
            ("TrailingZeroCount", 1, false) => Instruction::Unary(Unary::Ctz),
            ("PopCount", 1, false) => Instruction::Unary(Unary::Popcnt),
            (name, 1, _) if name.contains("Bits") && ty.is_float() != result.is_float() && operand.size() >= 4 => {
                Instruction::Unary(Unary::Reinterpret)
            }
            ("Min", 2, true) => Instruction::Binary(Binary::Min),
            ("Max", 2, true) => Instruction::Binary(Binary::Max),
            ("CopySign", 2, true) => Instruction::Binary(Binary::Copysign),
            ("RotateLeft", 2, false) => Instruction::Binary(Binary::Rotl),
            ("RotateRight", 2, false) => Instruction::Binary(Binary::Rotr),
            _ => return Ok(Expansion::Call),
        };
        let first = self.scalar_as(arguments[0].clone(), ty)?;
        let value = match op {
            Instruction::Unary(op) => {
                self.emit(if op == Unary::Reinterpret { result } else { ty }, Op::Unary(op, first))
            }
            Instruction::Binary(op) => {
                let second = self.scalar_as(arguments[1].clone(), ty)?;
                self.binary(op, first, second)
            }
        };
        Ok(Expansion::Done(Some(self.coerce(value, result)?.into())))
    }

    fn runtime_service(&mut self, owner: &str, method: MethodInstance, arguments: &[Item]) -> Result<Expansion> {
        let (universe, info) = (self.universe, &self.universe[method]);
        let owner = owner.rsplit_once('.').map_or(owner, |(_, name)| name);
        let result = match (owner, info.name, arguments, &info.arguments[..]) {
            ("Object", ".ctor", ..) => return Ok(Expansion::Done(None)),
            ("Object", "GetType", [object], _) | ("RuntimeHelpers", "GetMethodTable", [object], _) => {
                let object = self.address(object.clone())?;
                let class = self.read_fixed(object, 0);
                if info.name == "GetType" {
                    Item::Value(class, Some(universe.core("System.RuntimeType", &[])?))
                } else {
                    let table = self.offset(class, OBJECT_HEADER);
                    self.widen(table, Sign::Unsigned).into()
                }
            }
            ("Array", "get_Length", [array], _) | ("String", "get_Length", [array], _) => {
                self.push(array.clone());
                self.length()?
            }
            ("Array", "CreateInstance", &[Item::Type(element), _], _) => {
                // The library makes the array, and can do so only if its class is described.
                self.analysis.allocate(universe.intern(Form::Vector(element))?)?;
                return Ok(Expansion::Call);
            }
            ("RuntimeHelpers", "GetUninitializedObject", &[Item::Type(ty)], _)
                if universe[ty].category == Category::Class
                    && universe.definition_of(ty).is_some_and(|it| !it.is_abstract()) =>
            {
                Item::Value(self.allocate(ty)?, Some(ty))
            }
            ("Array", "Copy" | "ConstrainedCopy", [from, to, _] | [from, _, to, _, _], _) => {
                self.prepare_copy(from, to)?;
                return Ok(Expansion::Call);
            }
            ("MemoryMarshal", "GetArrayDataReference", [array], [_]) => {
                let array = self.address(array.clone())?;
                self.offset(array, ELEMENTS).into()
            }
            ("RuntimeHelpers", "InitializeArray", &[ref array, Item::FieldHandle(field)], _) => {
                let (data, size) = self.static_address(field)?;
                let size = Item::int(universe.size_of(size)?);
                return self
                    .helper("Arrays.Initialize", &[], vec![array.clone(), data.into(), size])
                    .map(Expansion::Done);
            }
            ("RuntimeHelpers", "CreateSpan", &[Item::FieldHandle(field)], &[element]) => {
                let (data, ty) = (self.datum(Ty::I32, Datum::Preset(field)), universe.signature(method)?.result);
                let length = universe.size_of(universe.field_info(field)?.ty)? / universe.size_of(element)?;
                let (span, length) = (self.temporary(ty)?, self.integer(Ty::I32, length.into()));
                self.write(Access::ByRef, span, 0, data);
                self.write(Access::I32, span, 8, length);
                Item::Struct { address: span, ty, owned: true }
            }
            ("RuntimeHelpers", "RunClassConstructor", &[Item::TypeHandle(ty)], _) => {
                self.initialize(ty)?;
                return Ok(Expansion::Done(None));
            }
            ("RuntimeHelpers", name @ ("EnumEquals" | "EnumCompareTo"), [one, other], &[ty]) => {
                let integer = universe.underlying(ty)?;
                let name = name.trim_start_matches("Enum");
                let Some(compare) = universe.find_method(integer, name, &[], |it| it.parameters == [integer])? else {
                    return Ok(Expansion::Call);
                };
                let this = self.spill(one.clone(), integer)?;
                return self.call_direct(compare, vec![this.into(), other.clone()]).map(Expansion::Done);
            }
            ("Enum", "HasFlag", [Item::Boxed(ty, value), Item::Boxed(other, flag)], _) if ty == other => {
                let (value, flag) = (self.scalar((**value).clone())?, self.scalar((**flag).clone())?);
                let both = self.binary(Binary::And, value, flag);
                self.compare(Compare::Eq, both, flag).into()
            }
            // In static data, it costs no test of a static constructor, and its class is known where it is called.
            (owner @ ("Comparer`1" | "EqualityComparer`1"), "get_Default", [], _) => {
                let class = self.default_comparer(universe[info.owner].arguments()[0], owner.contains("Equality"))?;
                let description = self.analysis.allocate(class)?;
                let object = self.datum(Ty::Ref, Datum::Singleton(description));
                Item::Value(self.emit(Ty::Ref, Op::Exact(object, description)), Some(class))
            }
            (
                "ComparerHelpers",
                name @ ("CreateDefaultComparer" | "CreateDefaultEqualityComparer"),
                &[Item::Type(ty)],
                _,
            ) => {
                return self
                    .construct_default(self.default_comparer(ty, name.contains("Equality"))?)
                    .map(Expansion::Done);
            }
            ("RuntimeTypeHandle", "CreateInstanceForAnotherGenericParameter", [Item::Type(like), others @ ..], _) => {
                let others = others.iter().map(|item| if let Item::Type(ty) = item { Some(*ty) } else { None });
                let (Some(def), Some(others)) = (universe[*like].def(), others.collect()) else {
                    return Ok(Expansion::Call);
                };
                return self.construct_default(universe.intern(Form::Named(def, others))?).map(Expansion::Done);
            }
            ("Assembly", "GetEntryAssembly", [], _) => self.assembly(AssemblyId::MAIN)?,
            ("Assembly", "GetExecutingAssembly", [], _) if self.application => {
                self.assembly(self.context().assembly)?
            }
            ("Activator", "CreateInstance", &[Item::Type(ty)], _) if !universe.is_generic_definition(ty) => {
                let activate = self.helper_value("Activation.CreateInstance", &[ty], Vec::new())?;
                self.boxed(activate, ty)?
            }
            _ => return Ok(Expansion::Call),
        };
        Ok(Expansion::Done(Some(result)))
    }

    /// The class of `Comparer<T>.Default` or `EqualityComparer<T>.Default`, which the runtime picks by reflection.
    fn default_comparer(&self, ty: TypeId, is_equality: bool) -> Result<TypeId> {
        let universe = self.universe;
        let (interface, suffix) =
            if is_equality { ("IEquatable", "EqualityComparer") } else { ("IComparable", "Comparer") };
        let (kind, argument) = match universe.nullable_of(ty) {
            _ if is_equality && ty == self.primitive(Primitive::String)? => {
                return universe.core("System.Collections.Generic.StringEqualityComparer", &[]);
            }
            _ if universe.is_assignable(ty, universe.core(&format!("System.{interface}`1"), &[ty])?)? => {
                ("Generic", ty)
            }
            Some(inner) => ("Nullable", inner),
            None if universe[ty].category == Category::Enum => ("Enum", ty),
            None => ("Object", ty),
        };
        universe.core(&format!("System.Collections.Generic.{kind}{suffix}`1"), &[argument])
    }
}
