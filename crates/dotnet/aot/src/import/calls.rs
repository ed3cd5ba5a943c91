//! Calls of every kind, in ReadyToRun's wasm convention: `this`, the return buffer, then the arguments. A struct that
//! is not passed as its only field goes by the address of a copy.

use stackmark_cil::{Token, rows};
use stackmark_codegen::ir::{Callee, Op, Ty, Value};

use super::intrinsics::Expansion;
use super::{Importer, Item};
use crate::reach::{Dispatch, Routine, finds_culture};
use crate::types::{Category, Member, MethodInstance, Repr, Signature, TypeId};
use crate::{Error, Result};

impl Importer<'_, '_, '_> {
    pub(super) fn call_token(&mut self, token: Token, is_virtual: bool, constraint: Option<TypeId>) -> Result<()> {
        let universe = self.universe;
        let method = match universe.member(self.context(), token)? {
            Member::OfArray(ty, name, _) => return self.call_on_array(ty, name, constraint.is_some()),
            Member::Method(method) => method,
        };
        if !self.application
            && let Some(answer) = self.library_platform(method)?
        {
            self.push(answer);
            return Ok(());
        }
        let arguments = self.pop_many(universe.signature(method)?.arguments().count())?;
        if self.application && !universe[method].application {
            self.foresee(method, &arguments)?;
        }
        let result = match constraint {
            _ if universe[method].is_static() => {
                self.call_direct(self.constrain_static(method, constraint)?, arguments)
            }
            Some(ty) => self.call_constrained(method, ty, arguments),
            None if is_virtual => self.call_virtual(method, arguments),
            None => self.call_direct(method, arguments),
        }?;
        self.stack.extend(result);
        Ok(())
    }

    /// What a static abstract method is for the type that constrains it.
    pub(super) fn constrain_static(
        &self,
        method: MethodInstance,
        constraint: Option<TypeId>,
    ) -> Result<MethodInstance> {
        let Some(ty) = constraint else { return Ok(method) };
        let missing = || {
            Error::Missing(format!(
                "{} does not implement {}",
                self.universe.type_name(ty),
                self.universe.method_name(method)
            ))
        };
        self.universe.implementation(ty, method)?.ok_or_else(missing)
    }

    /// A call on what a `ref T` points to.
    fn call_constrained(
        &mut self,
        method: MethodInstance,
        ty: TypeId,
        mut arguments: Vec<Item>,
    ) -> Result<Option<Item>> {
        if let Some(own) = self.own_implementation(method, ty)? {
            return self.call_direct(own, arguments);
        }
        let address = self.address(arguments.remove(0))?;
        let value = self.load(address, 0, ty)?;
        arguments.insert(0, self.boxed(value, ty)?);
        self.call_virtual(method, arguments)
    }

    /// The method that a struct has for `method`, if that needs no box.
    fn own_implementation(&self, method: MethodInstance, ty: TypeId) -> Result<Option<MethodInstance>> {
        let universe = self.universe;
        let is_hash = universe[ty].category == Category::Enum && universe[method].name == "GetHashCode";
        let ty = if is_hash { universe.underlying(ty)? } else { ty };
        if !universe[ty].is_value_type() || !universe.is_assignable(ty, universe[method].owner)? {
            return Ok(None);
        }
        Ok(universe.implementation(ty, method)?.filter(|&found| universe[found].owner == ty))
    }

    pub(super) fn call_virtual(&mut self, method: MethodInstance, mut arguments: Vec<Item>) -> Result<Option<Item>> {
        let (universe, info) = (self.universe, &self.universe[method]);
        if let Item::Boxed(ty, content) = &arguments[0]
            && let Some(own) = self.own_implementation(method, *ty)?
        {
            arguments[0] = self.spill((**content).clone(), *ty)?.into();
            return self.call_direct(own, arguments);
        }
        let declared = self
            .declared_type(&arguments[0])?
            .filter(|&ty| universe.definition_of(ty).is_some_and(|it| it.is_sealed()));
        let direct = match declared {
            _ if !info.is_virtual() || info.is_final() || universe.is_delegate(info.owner)? => Some(method),
            Some(class) if universe.is_assignable(class, info.owner)? => self.analysis.implementation(class, method)?,
            _ => None,
        };
        let direct = direct.filter(|&direct| !universe[universe[direct].owner].is_value_type() || direct == method);
        if let Some(folded) = direct.map(|direct| self.fold_call(direct, &arguments)).transpose()?.flatten() {
            return Ok(Some(folded));
        }
        if arguments[0].truth() != Some(true) {
            let declared = self.declared_type(&arguments[0])?;
            arguments[0] = Item::Value(self.address(arguments[0].clone())?, declared);
        }
        match direct {
            Some(direct) => self.call_direct(direct, arguments),
            None => {
                let selector = self.analysis.selector(Dispatch::Method(method))?;
                self.call(Callee::Virtual(selector), universe.signature(method)?, arguments)
            }
        }
    }

    pub(super) fn call_direct(&mut self, method: MethodInstance, arguments: Vec<Item>) -> Result<Option<Item>> {
        if let Some(folded) = self.fold_call(method, &arguments)? {
            return Ok(Some(folded));
        }
        if self.application && finds_culture(self.universe, method) && !arguments.contains(&Item::text("")) {
            self.helper("NamedCultures.Find", &[], Vec::new())?;
        }
        if let Expansion::Done(result) = self.intrinsic(method, &arguments)? {
            return Ok(result);
        }
        if self.universe[method].is_abstract() {
            return Err(Error::invalid("an abstract method is called directly"));
        }
        // The IL of an intrinsic that the runtime's compiler must expand is a call of itself.
        if method == self.source && self.origin.il.is_some() && self.is_marked_intrinsic(method)? {
            return Err(Error::Unsupported("processor intrinsics".into()));
        }
        let callee = Callee::Direct(self.analysis.routine(Routine::Method(method)));
        self.call(callee, self.universe.signature(method)?, arguments)
    }

    /// Calls the overlay's `Class.Method`.
    pub(super) fn helper(&mut self, name: &str, types: &[TypeId], arguments: Vec<Item>) -> Result<Option<Item>> {
        self.call_direct(self.analysis.overlay.helper(name, types)?, arguments)
    }

    pub(super) fn helper_value(&mut self, name: &str, types: &[TypeId], arguments: Vec<Item>) -> Result<Item> {
        self.helper(name, types, arguments).and_then(Self::required)
    }

    pub(super) fn required(result: Option<Item>) -> Result<Item> {
        result.ok_or_else(|| Error::invalid("a call gives no result"))
    }

    /// `calli`.
    pub(super) fn call_pointer(&mut self, token: Token) -> Result<()> {
        let (universe, context) = (self.universe, self.context());
        let metadata = &universe[context.assembly].metadata;
        let declared = metadata.method_signature(metadata.get::<rows::StandAloneSig>(token)?.signature)?;
        let mut signature = universe.instantiate_signature(context, &declared)?;
        signature.this =
            declared.has_implicit_this().then(|| self.primitive(stackmark_cil::Primitive::Object)).transpose()?;
        let (target, arguments) = (self.pop_address()?, self.pop_many(signature.arguments().count())?);
        let result = self.call(Callee::Indirect(target), &signature, arguments)?;
        self.stack.extend(result);
        Ok(())
    }

    /// `ldvirtftn`.
    pub(super) fn virtual_function(&mut self, token: Token) -> Result<Item> {
        let (method, object) = (self.universe.method_of(self.context(), token)?, self.pop_address()?);
        if !self.universe[method].is_virtual() || self.universe.is_delegate(self.universe[method].owner)? {
            return Ok(Item::Function(method));
        }
        let selector = self.analysis.selector(Dispatch::Method(method))?;
        self.analysis.reflected.virtual_delegates.push(selector);
        Ok(self.emit(Ty::I32, Op::VirtualAddress(selector, object)).into())
    }

    /// An argument or a result as it is passed.
    pub(super) fn pass(&mut self, item: Item, ty: TypeId) -> Result<Value> {
        match (self.universe.passing(ty)?, self.universe.repr(ty)?) {
            (Repr::Scalar(access), Repr::Struct) => {
                let (address, _) = self.struct_address(item)?;
                Ok(self.read(access, address, 0))
            }
            (Repr::Scalar(access), _) => self.scalar_as(item, access.ty()),
            _ => self.spill(item, ty),
        }
    }

    pub(super) fn call(&mut self, callee: Callee, signature: &Signature, arguments: Vec<Item>) -> Result<Option<Item>> {
        self.settle()?;
        let values = arguments.into_iter().zip(signature.arguments()).map(|(item, ty)| self.pass(item, ty));
        let (mut values, ty) = (values.collect::<Result<Vec<_>>>()?, signature.result);
        Ok(match self.universe.passing(ty)? {
            Repr::Void => {
                self.effect(Op::Call(callee, values));
                None
            }
            Repr::Struct => {
                let address = self.temporary(ty)?;
                values.insert(signature.this.iter().len(), address);
                self.effect(Op::Call(callee, values));
                Some(Item::Struct { address, ty, owned: true })
            }
            Repr::Scalar(access) => {
                let value = self.emit(access.ty(), Op::Call(callee, values));
                if self.universe.repr(ty)? != Repr::Struct {
                    return Ok(Some(self.typed(value, ty)));
                }
                let address = self.temporary(ty)?;
                self.write(access, address, 0, value);
                Some(Item::Struct { address, ty, owned: true })
            }
        })
    }

    /// A delegate's `Invoke`.
    pub(super) fn invoke(&mut self, signature: &Signature, mut arguments: Vec<Item>) -> Result<Option<Item>> {
        let delegate = self.scalar(arguments[0].clone())?;
        arguments[0] = self.delegate_field(delegate, "_target")?;
        let pointer = self.delegate_field(delegate, "_methodPtr").and_then(|item| self.scalar_as(item, Ty::I32))?;
        self.call(Callee::Indirect(pointer), signature, arguments)
    }
}
