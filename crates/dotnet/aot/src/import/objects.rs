//! Allocation, boxes and casts.

use stackmark_cil::{Primitive, Table, Token, rows};
use stackmark_codegen::ir::{Op, Ty, Value};

use super::{Importer, Item};
use crate::reach::Datum;
use crate::types::{MethodInstance, OBJECT_HEADER, TypeId};
use crate::{Error, Result};

impl Importer<'_, '_, '_> {
    /// A new object of a class, or an empty box.
    pub(super) fn allocate(&mut self, class: TypeId) -> Result<Value> {
        let header = if self.universe[class].is_value_type() { OBJECT_HEADER } else { 0 };
        let size = header + self.universe.layout(class)?.shape.size;
        let object = self.allocate_with("Heap.New", class, vec![Item::int(size)])?;
        if let Some(finalizer) = self.finalizer(class)? {
            self.helper("Finalizers.Register", &[], vec![object.into(), Item::Function(finalizer)])?;
        }
        Ok(object)
    }

    /// A class's finalizer, if the user wrote it. The class library's only release what a module never has.
    fn finalizer(&self, class: TypeId) -> Result<Option<MethodInstance>> {
        let universe = self.universe;
        if !universe[class].application || universe[class].is_value_type() {
            return Ok(None);
        }
        let finalize = universe.method_named(self.primitive(Primitive::Object)?, "Finalize", &[])?;
        Ok(universe.implementation(class, finalize)?.filter(|&found| universe[found].application))
    }

    /// Calls a helper that takes a class and then `arguments`, and gives a new object of that class.
    pub(super) fn allocate_with(&mut self, helper: &str, class: TypeId, mut arguments: Vec<Item>) -> Result<Value> {
        let symbol = self.analysis.allocate(class)?;
        arguments.insert(0, self.emit(Ty::I32, Op::Symbol(symbol)).into());
        // An allocation changes nothing that the stack has read, so it need not be settled.
        let stack = std::mem::take(&mut self.stack);
        let object = self.helper_value(helper, &[], arguments).and_then(|object| self.scalar(object))?;
        self.stack = stack;
        let object = self.emit(Ty::Ref, Op::Exact(object, symbol));
        self.trusted.insert(object);
        Ok(object)
    }

    pub(super) fn boxed(&mut self, item: Item, ty: TypeId) -> Result<Item> {
        match self.universe.nullable_of(ty) {
            Some(inner) => self.helper_value("Casts.FromNullable", &[inner], vec![item]),
            None if self.universe[ty].is_value_type() => Ok(Item::Boxed(ty, item.into())),
            None => Ok(item),
        }
    }

    /// The address of the value in a box.
    pub(super) fn unbox(&mut self, ty: TypeId) -> Result<Value> {
        if self.universe.nullable_of(ty).is_some() {
            let nullable = self.unbox_any(ty)?;
            return self.spill(nullable, ty);
        }
        let (object, class) = (self.pop_as(Ty::Ref)?, self.datum(Ty::I32, Datum::Class(ty)));
        self.helper("Casts.CheckBox", &[], vec![object.into(), class.into()])?;
        Ok(self.offset(object, OBJECT_HEADER))
    }

    pub(super) fn unbox_any(&mut self, ty: TypeId) -> Result<Item> {
        if !self.universe[ty].is_value_type() {
            return self.cast(ty, true);
        }
        match (self.pop()?, self.universe.nullable_of(ty)) {
            (object, Some(inner)) => self.helper_value("Casts.ToNullable", &[inner], vec![object]),
            (Item::Boxed(actual, content), None)
                if self.universe.underlying(actual)? == self.universe.underlying(ty)? =>
            {
                Ok(*content)
            }
            (object, None) => {
                self.push(object);
                let address = self.unbox(ty)?;
                self.load(address, 0, ty)
            }
        }
    }

    /// `castclass` if it `throws`, and otherwise `isinst`.
    pub(super) fn cast(&mut self, ty: TypeId, throws: bool) -> Result<Item> {
        let (universe, object) = (self.universe, self.pop()?);
        let ty = universe.nullable_of(ty).unwrap_or(ty);
        // `Unsafe.As` can make a declared type a lie, which only the class library's own arrays rely on.
        match self.declared_type(&object)?.filter(|&declared| universe[declared].element().is_none()) {
            _ if object == Item::NULL => return Ok(object),
            Some(declared) if universe.is_assignable(declared, ty)? => return Ok(object),
            Some(declared) if universe.is_exact(declared) && !throws => return Ok(Item::NULL),
            _ => {}
        }
        let helper = match (throws, universe.is_exact(ty)) {
            (true, _) => "Casts.To",
            (false, true) => "Casts.AsExactly",
            (false, false) => "Casts.As",
        };
        let class = self.datum(Ty::I32, Datum::Class(ty));
        let object =
            self.helper_value(helper, &[], vec![object, class.into()]).and_then(|object| self.scalar(object))?;
        Ok(self.typed(object, ty))
    }

    /// `ldtoken`.
    pub(super) fn handle(&mut self, token: Token) -> Result<Item> {
        let (universe, context) = (self.universe, self.context());
        let metadata = &universe[context.assembly].metadata;
        match token.table() {
            Some(Table::TypeDef | Table::TypeRef | Table::TypeSpec) => {
                universe.type_of(context, token).map(Item::TypeHandle)
            }
            Some(Table::MemberRef)
                if !metadata.is_field_signature(metadata.get::<rows::MemberRef>(token)?.signature)? =>
            {
                Err(Error::Unsupported("reflection".into()))
            }
            Some(Table::Field | Table::MemberRef) => universe.field_of(context, token).map(Item::FieldHandle),
            _ => Err(Error::Unsupported("reflection".into())),
        }
    }
}
