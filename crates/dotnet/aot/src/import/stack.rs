//! The entries of the evaluation stack, and how they get in and out of memory.

use std::rc::Rc;

use stackmark_cil::Primitive;
use stackmark_codegen::ir::{Access, Fault, Op, Ty, Unary, Value};

use super::Importer;
use crate::reach::{Datum, Routine};
use crate::types::{Field, MethodInstance, OBJECT_HEADER, Repr, TypeId};
use crate::{Error, Result};

/// An entry of the evaluation stack.
#[derive(Clone, Debug, PartialEq)]
pub enum Item {
    /// A scalar, with the declared type of a reference where that is known.
    Value(Value, Option<TypeId>),
    /// A sign-extended integer, or null.
    Integer(Ty, i64),
    /// A struct at an address. Unless it is `owned`, that is where it was loaded from, and it must be copied before
    /// anything can change there.
    Struct {
        address: Value,
        ty: TypeId,
        owned: bool,
    },
    /// A box of a value that is not nullable, which has not been allocated yet.
    Boxed(TypeId, Box<Item>),
    /// `typeof(T)`.
    Type(TypeId),
    TypeHandle(TypeId),
    FieldHandle(Field),
    Text(Rc<[u16]>),
    /// A method's address.
    Function(MethodInstance),
}

impl Item {
    pub(super) const NULL: Self = Self::Integer(Ty::Ref, 0);

    pub(super) fn int(value: impl Into<i64>) -> Self {
        Self::Integer(Ty::I32, value.into())
    }

    pub(super) fn text(text: &str) -> Self {
        Self::Text(text.encode_utf16().collect())
    }

    /// Whether it is other than zero or null, if that is known.
    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Self::Integer(_, value) => Some(*value != 0),
            Self::Boxed(..) | Self::Type(_) | Self::Text(_) | Self::Function(_) => Some(true),
            _ => None,
        }
    }
}

impl From<Value> for Item {
    fn from(value: Value) -> Self {
        Self::Value(value, None)
    }
}

impl Importer<'_, '_, '_> {
    pub(super) fn push(&mut self, item: impl Into<Item>) {
        self.stack.push(item.into());
    }

    pub(super) fn pop_many(&mut self, count: usize) -> Result<Vec<Item>> {
        let rest = self.stack.len().checked_sub(count).ok_or_else(|| Error::invalid("the stack underflows"))?;
        Ok(self.stack.split_off(rest))
    }

    pub(super) fn pop(&mut self) -> Result<Item> {
        self.stack.pop().ok_or_else(|| Error::invalid("the stack underflows"))
    }

    pub(super) fn pop_as(&mut self, ty: Ty) -> Result<Value> {
        let item = self.pop()?;
        self.scalar_as(item, ty)
    }

    pub(super) fn duplicate(&mut self) -> Result<()> {
        let item = match self.pop()? {
            // Both must be the same box.
            Item::Boxed(ty, content) => Item::Value(self.allocate_box(ty, *content)?, Some(ty)),
            item => item,
        };
        self.push(item.clone());
        self.push(match item {
            Item::Struct { address, ty, .. } => Item::Struct { address, ty, owned: false },
            item => item,
        });
        Ok(())
    }

    /// Copies the structs on the stack that a store or a call could change.
    pub(super) fn settle(&mut self) -> Result<()> {
        let stack = std::mem::take(&mut self.stack);
        self.stack = stack.into_iter().map(|item| self.own(item)).collect::<Result<_>>()?;
        Ok(())
    }

    /// The same entry, in room of its own.
    pub(super) fn own(&mut self, item: Item) -> Result<Item> {
        Ok(match item {
            Item::Struct { owned: false, ty, .. } => Item::Struct { address: self.spill(item, ty)?, ty, owned: true },
            Item::Boxed(ty, content) => Item::Boxed(ty, self.own(*content)?.into()),
            item => item,
        })
    }

    /// The address of a copy that nothing else uses.
    pub(super) fn spill(&mut self, item: Item, ty: TypeId) -> Result<Value> {
        if let Item::Struct { address, owned: true, ty: actual } = item
            && actual == ty
        {
            return Ok(address);
        }
        let address = self.temporary(ty)?;
        self.store(address, 0, ty, item)?;
        Ok(address)
    }

    pub(super) fn scalar(&mut self, item: Item) -> Result<Value> {
        Ok(match item {
            Item::Value(value, _) => value,
            Item::Integer(ty, value) => self.integer(ty, value),
            Item::Boxed(ty, content) => self.allocate_box(ty, *content)?,
            Item::Type(ty) => self.datum(Ty::Ref, Datum::Class(ty)),
            Item::Text(units) => self.datum(Ty::Ref, Datum::Text(units)),
            Item::Function(method) => {
                let index = self.routine_address(Routine::Method(method));
                self.emit(Ty::I64, Op::Unary(Unary::ConvertUnsigned, index))
            }
            Item::Struct { .. } | Item::TypeHandle(_) | Item::FieldHandle(_) => {
                return Err(Error::invalid("a struct is used as a number or a reference"));
            }
        })
    }

    pub(super) fn scalar_as(&mut self, item: Item, ty: Ty) -> Result<Value> {
        match item {
            Item::Integer(_, value) if !ty.is_float() => Ok(self.integer(ty, value)),
            item => self.scalar(item).and_then(|value| self.coerce(value, ty)),
        }
    }

    pub(super) fn routine_address(&mut self, routine: Routine) -> Value {
        let method = self.analysis.routine(routine);
        self.emit(Ty::I32, Op::MethodAddress(method))
    }

    /// Where a struct on the stack is, and its type.
    pub(super) fn struct_address(&mut self, item: Item) -> Result<(Value, TypeId)> {
        match item {
            Item::Struct { address, ty, .. } => Ok((address, ty)),
            Item::TypeHandle(described) => {
                let ty = self.universe.core("System.RuntimeTypeHandle", &[])?;
                let (address, class) = (self.temporary(ty)?, self.datum(Ty::Ref, Datum::Class(described)));
                self.write(Access::Ref, address, 0, class);
                Ok((address, ty))
            }
            Item::FieldHandle(_) => Err(Error::Unsupported("reflection".into())),
            _ => Err(Error::invalid("a number or a reference is used as a struct")),
        }
    }

    /// A reference or a pointer as an address. One that is null throws. A `ref` is trusted, unless the user
    /// deals in null ones.
    pub(super) fn address(&mut self, item: Item) -> Result<Value> {
        let is_known = item.truth() == Some(true);
        let value = self.scalar(item)?;
        let address = self.coerce(value, Ty::I32)?;
        let may_be_null = match self.ty(value) {
            Ty::ByRef => self.application && self.universe[self.context().assembly].makes_null_refs()?,
            ty => matches!(ty, Ty::Ref | Ty::I64),
        };
        if may_be_null && !is_known && !self.trusted.contains(&value) {
            self.check(Fault::Null, address);
        }
        Ok(address)
    }

    pub(super) fn pop_address(&mut self) -> Result<Value> {
        let item = self.pop()?;
        self.address(item)
    }

    /// The declared type of a reference, where it is known.
    pub(super) fn declared_type(&self, item: &Item) -> Result<Option<TypeId>> {
        Ok(match item {
            Item::Value(_, ty) => *ty,
            Item::Boxed(ty, _) => Some(*ty),
            Item::Type(_) => Some(self.universe.core("System.RuntimeType", &[])?),
            Item::Text(_) => Some(self.primitive(Primitive::String)?),
            _ => None,
        })
    }

    /// A scalar of a declared type as an entry.
    pub(super) fn typed(&self, value: Value, ty: TypeId) -> Item {
        Item::Value(value, self.universe[ty].is_reference().then_some(ty))
    }

    pub(super) fn load(&mut self, address: Value, offset: u32, ty: TypeId) -> Result<Item> {
        match self.universe.repr(ty)? {
            Repr::Scalar(access) => {
                let value = self.read(access, address, offset);
                Ok(self.typed(value, ty))
            }
            Repr::Struct => Ok(Item::Struct { address: self.offset(address, offset), ty, owned: false }),
            Repr::Void => Err(Error::invalid("a value is of type void")),
        }
    }

    pub(super) fn store(&mut self, address: Value, offset: u32, ty: TypeId, item: Item) -> Result<()> {
        if let Repr::Scalar(access) = self.universe.repr(ty)? {
            let value = self.scalar_as(item, access.ty())?;
            self.write(access, address, offset, value);
            return Ok(());
        }
        let (from, actual) = self.struct_address(item)?;
        let shape = self.analysis.shape(ty)?;
        if self.universe.size_of(actual)? != self.universe.size_of(ty)? {
            return Err(Error::invalid("a struct is used as one of another size"));
        }
        let to = self.offset(address, offset);
        self.effect(Op::Copy { to, from, shape });
        Ok(())
    }

    pub(super) fn clear(&mut self, address: Value, ty: TypeId) -> Result<()> {
        if let Repr::Scalar(access) = self.universe.repr(ty)? {
            let zero = self.emit(access.ty(), Op::Const(0));
            self.write(access, address, 0, zero);
        } else {
            let shape = self.analysis.shape(ty)?;
            self.effect(Op::Zero(address, shape));
        }
        Ok(())
    }

    pub(super) fn allocate_box(&mut self, ty: TypeId, content: Item) -> Result<Value> {
        let object = self.allocate(ty)?;
        self.store(object, OBJECT_HEADER, ty, content)?;
        Ok(object)
    }
}
