//! `newobj`: objects, structs, strings and delegates.

use stackmark_cil::Token;
use stackmark_codegen::ir::{MethodId, Op, Ty, Value};

use super::{Importer, Item};
use crate::reach::{Routine, missing_feature};
use crate::types::{Member, MethodInstance, Repr, TypeId};
use crate::{Error, Result};

impl Importer<'_, '_, '_> {
    pub(super) fn new_object(&mut self, token: Token) -> Result<Item> {
        match self.universe.member(self.context(), token)? {
            Member::OfArray(ty, _, count) => self.new_array(ty, count),
            Member::Method(constructor) => {
                let arguments = self.pop_many(self.universe.signature(constructor)?.parameters.len())?;
                self.construct(constructor, arguments)
            }
        }
    }

    pub(super) fn construct(&mut self, constructor: MethodInstance, mut arguments: Vec<Item>) -> Result<Item> {
        let universe = self.universe;
        let ty = universe[constructor].owner;
        if universe.is_delegate(ty)? {
            return self.new_delegate(ty, arguments);
        }
        if universe.definition_name(ty) == "System.String" {
            // Each of its constructors has a twin that returns the string.
            let wanted = &universe.signature(constructor)?.parameters;
            let twin = universe.find_method(ty, "Ctor", &[], |signature| signature.parameters == *wanted)?;
            let twin = twin.ok_or_else(|| Error::Unsupported("this constructor of string".into()))?;
            return self.call_direct(twin, arguments).and_then(Self::required);
        }
        let this = match universe[ty].is_value_type() {
            true => self.temporary(ty).and_then(|address| self.clear(address, ty).map(|()| address))?,
            // The constructor throws, and a class that is never allocated brings in none of its virtual methods.
            false if missing_feature(universe, self.analysis.overlay.body_for(constructor)?).is_some() => {
                self.integer(Ty::Ref, 0)
            }
            false => self.allocate(ty)?,
        };
        arguments.insert(0, this.into());
        self.call_direct(constructor, arguments)?;
        match universe.repr(ty)? {
            Repr::Struct => Ok(Item::Struct { address: this, ty, owned: true }),
            _ if universe[ty].is_value_type() => self.load(this, 0, ty),
            _ => Ok(Item::Value(this, Some(ty))),
        }
    }

    fn default_constructor(&self, ty: TypeId) -> Result<Option<MethodInstance>> {
        let is_abstract = self.universe.definition_of(ty).is_none_or(|definition| definition.is_abstract());
        let found = self.universe.find_method(ty, ".ctor", &[], |signature| signature.parameters.is_empty())?;
        Ok(found.filter(|_| !is_abstract))
    }

    /// Whether a program may say `new T()`. The runtime itself also calls constructors that are not public.
    pub(super) fn can_construct(&self, ty: TypeId) -> Result<bool> {
        let universe = self.universe;
        Ok(self.default_constructor(ty)?.map_or(universe[ty].is_value_type(), |found| universe[found].is_public()))
    }

    /// `new T()`, if `T` has such a constructor.
    pub(super) fn construct_default(&mut self, ty: TypeId) -> Result<Option<Item>> {
        match self.default_constructor(ty)? {
            Some(constructor) => self.construct(constructor, Vec::new()).map(Some),
            None if self.universe[ty].is_value_type() => {
                let address = self.temporary(ty)?;
                self.clear(address, ty)?;
                self.load(address, 0, ty).map(Some)
            }
            None => Ok(None),
        }
    }

    /// Whatever a delegate is made from, invoking it calls its pointer with its target first.
    fn new_delegate(&mut self, ty: TypeId, arguments: Vec<Item>) -> Result<Item> {
        let universe = self.universe;
        let [target, function] =
            <[Item; 2]>::try_from(arguments).map_err(|_| Error::invalid("a delegate is malformed"))?;
        let (target, function): (Item, Item) = match function {
            Item::Function(method) if universe[method].is_static() => {
                let invoke = universe.signature(universe.method_named(ty, "Invoke", &[])?)?;
                let closed = universe.signature(method)?.parameters.len() > invoke.parameters.len();
                let routine = self.analysis.routine(Routine::StaticTarget { method, closed });
                (target, self.delegate_pointer(routine))
            }
            Item::Function(method) => {
                let routine = self.analysis.on_object(method);
                (self.helper_value("Delegates.CheckTarget", &[], vec![target])?, self.delegate_pointer(routine))
            }
            function => (target, function),
        };
        let (target, delegate) = (self.scalar(target)?, self.allocate(ty)?);
        for (name, item) in [("_target", target.into()), ("_methodPtr", function)] {
            let place = universe.place(universe.field_named(ty, name)?)?;
            self.store(delegate, place.offset, place.ty, item)?;
        }
        Ok(Item::Value(delegate, Some(ty)))
    }

    fn delegate_pointer(&mut self, routine: MethodId) -> Item {
        self.analysis.reflected.delegates.push(routine);
        self.emit(Ty::I32, Op::MethodAddress(routine)).into()
    }

    /// A field of a delegate.
    pub(super) fn delegate_field(&mut self, delegate: Value, name: &str) -> Result<Item> {
        let place = self
            .universe
            .place(self.universe.field_named(self.universe.core("System.MulticastDelegate", &[])?, name)?)?;
        self.load(delegate, place.offset, place.ty)
    }
}
