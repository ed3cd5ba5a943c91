//! Instance and static fields, and the static constructors that guard the latter.

use stackmark_cil::{IlOffset, Token};
use stackmark_codegen::ir::{Op, Ty, Value};

use super::{Importer, Item};
use crate::reach::{Datum, Routine};
use crate::types::{AssemblyId, Field, FieldPlace, TypeId};
use crate::{Error, Result};

impl Importer<'_, '_, '_> {
    fn place(&self, token: Token) -> Result<FieldPlace> {
        let universe = self.universe;
        let field = universe.field_of(self.context(), token)?;
        // A description is a `RuntimeType` and a `MethodTable` only as far as `image::class` says.
        let is_absent = match universe.definition_name(field.owner) {
            "System.RuntimeType" => true,
            "System.Runtime.CompilerServices.MethodTable" => universe.place(field)?.offset > 4,
            _ => false,
        };
        if is_absent { Err(Error::Unsupported("reflection".into())) } else { universe.place(field) }
    }

    pub(super) fn load_field(&mut self, token: Token) -> Result<Item> {
        let place = self.place(token)?;
        let address = match self.pop()? {
            whole @ (Item::Struct { .. } | Item::TypeHandle(_)) => self.struct_address(whole)?.0,
            // The class library reads a number's own field.
            number @ Item::Value(value, _) if self.ty(value).is_float() => return Ok(number),
            owner => self.address(owner)?,
        };
        self.load(address, place.offset, place.ty)
    }

    pub(super) fn field_address(&mut self, token: Token) -> Result<Item> {
        let place = self.place(token)?;
        let owner = self.pop().and_then(|item| self.scalar(item))?;
        if self.ty(owner) == Ty::I64 {
            return Ok(self.binary_with(stackmark_codegen::ir::Binary::Add, owner, place.offset.into()).into());
        }
        let address = self.address(owner.into())?;
        Ok(self.offset(address, place.offset).into())
    }

    pub(super) fn store_field(&mut self, token: Token) -> Result<()> {
        let (place, item, address) = (self.place(token)?, self.pop()?, self.pop_address()?);
        self.settle()?;
        self.store(address, place.offset, place.ty, item)
    }

    pub(super) fn static_address(&mut self, field: Field) -> Result<(Value, TypeId)> {
        let (universe, ty) = (self.universe, self.universe.field_info(field)?.ty);
        if universe.field_data(field)?.is_some() {
            return Ok((self.datum(Ty::I32, Datum::Preset(field)), ty));
        }
        let source = &universe[self.source];
        if let Some(def) = universe[field.owner].def().filter(|def| def.assembly != source.def.assembly) {
            self.initialize_module(def.assembly)?;
        }
        if source.owner != field.owner || !(source.name == ".cctor" || self.initializes_on_entry()) {
            self.initialize(field.owner)?;
        }
        Ok((self.datum(Ty::I32, Datum::Static(field)), ty))
    }

    pub(super) fn load_static(&mut self, token: Token) -> Result<Item> {
        let universe = self.universe;
        let field = universe.field_of(self.context(), token)?;
        if universe[field.owner].def().is_some_and(|def| def.assembly == AssemblyId::CORE) {
            match (universe.definition_name(field.owner), universe.field_info(field)?.name) {
                ("System.String", "Empty") => return Ok(Item::text("")),
                ("System.BitConverter", "IsLittleEndian") => return Ok(Item::int(true)),
                _ => {}
            }
        }
        let (address, ty) = self.static_address(field)?;
        self.load(address, 0, ty)
    }

    pub(super) fn store_static(&mut self, token: Token) -> Result<()> {
        let field = self.universe.field_of(self.context(), token)?;
        let (address, ty) = self.static_address(field)?;
        let item = self.pop()?;
        self.settle()?;
        self.store(address, 0, ty, item)
    }

    /// Whether the method's own type must be initialized before the method runs.
    fn initializes_on_entry(&self) -> bool {
        let source = &self.universe[self.source];
        let is_precise = self.universe.definition_of(source.owner).is_some_and(|it| !it.is_before_field_init());
        let needs_no_object =
            source.is_static() || source.name == ".ctor" || self.universe[source.owner].is_value_type();
        is_precise && needs_no_object && source.name != ".cctor"
    }

    /// This counts as the first IL instruction. Without an offset, it would be the caller's wherever it is inlined.
    pub(super) fn initialize_on_entry(&mut self) -> Result<()> {
        let before = self.origin.il.replace(IlOffset(0));
        self.initialize_module(self.universe[self.source].def.assembly)?;
        if self.initializes_on_entry() {
            self.initialize(self.universe[self.source].owner)?;
        }
        self.origin.il = before;
        Ok(())
    }

    /// The module initializer of a referenced assembly runs at the first use of a method or a static field there. That
    /// of the main one has run before `Main`.
    fn initialize_module(&mut self, assembly: AssemblyId) -> Result<()> {
        if assembly == AssemblyId::MAIN || !self.universe[assembly].application {
            return Ok(());
        }
        self.initialize(self.universe.module_type(assembly)?)
    }

    /// Runs a type's static constructor, unless it has none or it has started.
    pub(super) fn initialize(&mut self, ty: TypeId) -> Result<()> {
        if self.universe.static_constructor(ty)?.is_some() {
            self.settle()?;
            let (flag, initializer) =
                (self.analysis.data.id(Datum::Initialized(ty)), self.analysis.routine(Routine::Initializer(ty)));
            self.effect(Op::Initialize(flag, initializer));
        }
        Ok(())
    }
}
