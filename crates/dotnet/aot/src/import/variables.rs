//! IL arguments and locals.

use std::ops::Range;

use rustc_hash::FxHashMap;
use stackmark_cil::{IlOffset, Instruction, Type, Usage};
use stackmark_codegen::ir::{Access, BlockId, InstanceId, Op, Receiver, Shape, SlotId, Start, Ty, Value, Variable};

use super::{Importer, Item};
use crate::names::holds_variables;
use crate::types::{Form, Repr, TypeId};
use crate::{Error, Result};

/// A struct argument with at most so many fields is copied from its caller's frame, so that it can be taken apart.
const MAX_COPIED_FIELDS: usize = 8;

/// Where an argument or a local is.
#[derive(Clone, Copy)]
pub struct Home {
    pub ty: TypeId,
    slot: SlotId,
    /// Whether the slot holds only its address.
    by_address: bool,
}

/// What is known of a library method's local that one instruction assigns and none takes the address of.
pub type Settled = FxHashMap<usize, Option<Item>>;

impl Importer<'_, '_, '_> {
    fn parameter(&mut self, ty: Ty) -> (Value, Start) {
        let value = self.body.values.add(ty);
        let parameters = &mut self.body.blocks[BlockId(0)].parameters;
        parameters.push(value);
        (value, Start::Parameter(parameters.len() as u32 - 1))
    }

    pub(super) fn declare_parameters(&mut self) -> Result<()> {
        let signature = self.signature.clone();
        signature.this.iter().try_for_each(|&ty| self.declare_argument(ty))?;
        if self.universe.passing(signature.result)? == Repr::Struct {
            self.return_buffer = Some(self.parameter(Ty::I32).0);
        }
        signature.parameters.iter().try_for_each(|&ty| self.declare_argument(ty))
    }

    fn declare_argument(&mut self, ty: TypeId) -> Result<()> {
        let shape = self.analysis.shape(ty)?;
        let Shape { complete, fields, .. } = &self.analysis.shapes.keys[shape];
        let is_copied = self.analysis.options.optimize && *complete && fields.len() <= MAX_COPIED_FIELDS;
        let home = match self.universe.passing(ty)? {
            Repr::Void => return Err(Error::invalid("a parameter is of type void")),
            Repr::Scalar(access) => {
                let (_, start) = self.parameter(access.ty());
                Home { ty, slot: self.slot(shape, start), by_address: false }
            }
            Repr::Struct if is_copied => {
                let (from, slot) = (self.parameter(Ty::I32).0, self.slot(shape, Start::Undefined));
                let to = self.slot_address(slot);
                self.effect(Op::Copy { to, from, shape });
                Home { ty, slot, by_address: false }
            }
            Repr::Struct => {
                let (shape, (_, start)) =
                    (self.analysis.shapes.id(Shape::scalar(Access::I32)), self.parameter(Ty::I32));
                Home { ty, slot: self.slot(shape, start), by_address: true }
            }
        };
        self.homes.push(home);
        Ok(())
    }

    /// Gives the locals their slots, and tells the back end of every source variable.
    pub(super) fn declare_locals(&mut self, il: &stackmark_cil::Body<'_>) -> Result<()> {
        let (universe, arguments) = (self.universe, self.homes.len());
        let def = universe[self.source].def;
        let assembly = &universe[def.assembly];
        for local in assembly.metadata.local_types(il.locals)? {
            let ty = universe.instantiate(self.context(), &local)?;
            let shape = self.analysis.shape(ty)?;
            let is_cleared = il.init_locals || self.application || universe.holds_references(ty)?;
            let slot = self.slot(shape, if is_cleared { Start::Zero } else { Start::Undefined });
            self.body.slots[slot].kept = is_pinned(&local);
            self.homes.push(Home { ty, slot, by_address: false });
        }

        let mut scopes: Vec<Option<Range<IlOffset>>> = vec![None; self.homes.len()];
        for scope in assembly.pdb.as_ref().map(|pdb| pdb.local_scopes(def.token)).transpose()?.unwrap_or_default() {
            for local in &scope.variables {
                // Optimized IL may give one slot to several variables.
                if let Some(all) = scopes.get_mut(arguments + usize::from(local.slot)) {
                    let so_far = all.take().unwrap_or(scope.range.clone());
                    *all = Some(so_far.start.min(scope.range.start)..so_far.end.max(scope.range.end));
                }
            }
        }
        let receiver = match self.signature.this.map(|this| &universe[this].form) {
            Some(&Form::ByRef(target)) if !holds_variables(universe, target) => {
                Receiver::Address(self.analysis.shape(target)?)
            }
            _ => Receiver::No,
        };
        for ((number, home), scope) in (0..).zip(&self.homes).zip(scopes) {
            self.body.variables.add(Variable {
                instance: InstanceId(0),
                number,
                parameter: (number as usize) < arguments,
                scope,
                shape: self.body.slots[home.slot].shape,
                slot: Some(home.slot),
                by_address: home.by_address,
                receiver: if number == 0 { receiver } else { Receiver::No },
            });
        }
        Ok(())
    }

    /// Finds the locals that may turn out constant. C# assigns a local before it reads it, and the class library is C#.
    pub(super) fn find_settled(&mut self, code: &[Instruction]) {
        let mut writes = FxHashMap::<usize, u32>::default();
        for (variable, usage) in code.iter().filter(|_| !self.application).filter_map(Instruction::variable) {
            if matches!(variable, stackmark_cil::Variable::Local(_)) && usage != Usage::Load {
                *writes.entry(variable.number(self.argument_count())).or_default() +=
                    if usage == Usage::Store { 1 } else { 2 };
            }
        }
        self.settled = writes.into_iter().filter(|&(_, count)| count == 1).map(|(number, _)| (number, None)).collect();
    }

    fn argument_count(&self) -> usize {
        self.signature.arguments().count()
    }

    /// `ldarg`, `stloc` and their like.
    pub(super) fn use_variable(&mut self, variable: stackmark_cil::Variable, usage: Usage) -> Result<()> {
        let number = variable.number(self.argument_count());
        let item = match usage {
            Usage::Load => self.variable(number)?,
            Usage::Store => return self.assign(number),
            Usage::Address => self.variable_address(number)?.0.into(),
        };
        self.push(item);
        Ok(())
    }

    fn variable_address(&mut self, number: usize) -> Result<(Value, TypeId)> {
        let home = *self.homes.get(number).ok_or_else(|| Error::invalid("there is no such argument or local"))?;
        let address = self.slot_address(home.slot);
        Ok((if home.by_address { self.read(Access::I32, address, 0) } else { address }, home.ty))
    }

    fn variable(&mut self, number: usize) -> Result<Item> {
        if let Some(Some(constant)) = self.settled.get(&number) {
            return Ok(constant.clone());
        }
        let (address, ty) = self.variable_address(number)?;
        if self.application && self.analysis.options.optimize {
            self.effect(Op::Read(self.homes[number].slot));
        }
        let item = self.load(address, 0, ty)?;
        if let (0, Some(_), &Item::Value(this, _)) = (number, self.signature.this, &item) {
            self.trusted.insert(this);
        }
        Ok(item)
    }

    /// Every IL argument.
    pub(super) fn arguments(&mut self) -> Result<Vec<Item>> {
        (0..self.argument_count()).map(|number| self.variable(number)).collect()
    }

    fn assign(&mut self, number: usize) -> Result<()> {
        let item = self.pop()?;
        self.settle()?;
        let (address, ty) = self.variable_address(number)?;
        let is_constant = match (&item, self.universe.repr(ty)?) {
            (&Item::Integer(of, 0..0x80), Repr::Scalar(access)) => of == access.ty(),
            (item, _) => matches!(item, Item::Type(_)),
        };
        if let Some(settled) = self.settled.get_mut(&number).filter(|_| is_constant) {
            *settled = Some(item.clone());
        }
        self.store(address, 0, ty, item)
    }
}

fn is_pinned(ty: &Type) -> bool {
    match ty {
        Type::Modified { inner, .. } => is_pinned(inner),
        other => matches!(other, Type::Pinned(_)),
    }
}
