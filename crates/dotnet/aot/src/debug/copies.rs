//! The scopes and variables of each copy of a source method: one that has a frame, and those inlined into it.
//!
//! Inlined library code has no scope. It counts as the user's call that led to it.

use rustc_hash::FxHashMap;
use stackmark_cil::IlOffset;
use stackmark_codegen::ir::{self, Body, InstanceId, List, MethodId, Origin, Receiver};
use stackmark_map::{Parameter, Scope, ScopeId, ScopeKind, TypeKind, Variable, VariableId};

use super::outline::{Local, Outline};
use super::{Builder, tuples};
use crate::{Result, names};

/// A copy of a method that has source.
pub struct SourceCopy<'b, 'a> {
    pub outline: &'b Outline<'a>,
    /// The scope of each of its blocks.
    pub scopes: Vec<ScopeId>,
    /// Its variables, each with the number of its argument or local.
    pub variables: Vec<(u32, VariableId)>,
}

impl SourceCopy<'_, '_> {
    pub fn scope_at(&self, il: IlOffset) -> ScopeId {
        self.scopes[self.outline.block_at(il)]
    }
}

pub struct Copies<'b, 'a> {
    body: &'b Body,
    pub instances: List<InstanceId, Option<SourceCopy<'b, 'a>>>,
    /// What each IL argument or local is in the source. Optimized IL uses one local for several variables.
    pub variables: List<ir::VariableId, Vec<VariableId>>,
}

impl<'b, 'a> Copies<'b, 'a> {
    /// Where code goes that has no IL offset, and follows code of `previous`. It stays with that, unless it is of another
    /// inlined call, as the start of one is. It then goes with that call.
    pub fn placed(&self, mut origin: Origin, previous: InstanceId) -> Origin {
        let caller = |instance: &InstanceId| Some(self.body.instances.get(instance.0 as usize)?.call?.instance);
        while origin.il.is_none()
            && !std::iter::successors(Some(previous), caller).any(|around| around == origin.instance)
            && let Some(call) = self.body.instances.get(origin.instance.0 as usize).and_then(|instance| instance.call)
        {
            origin = call;
        }
        origin
    }

    /// The innermost source that some code is for.
    pub fn source_of(&self, mut origin: Origin) -> Option<(Origin, &SourceCopy<'b, 'a>)> {
        loop {
            match self.instances.get(origin.instance.0 as usize)? {
                Some(copy) => return Some((origin, copy)),
                None => origin = self.body.instances[origin.instance].call?,
            }
        }
    }
}

impl<'b, 'a> Builder<'b, '_, 'a> {
    /// `root` is the scope of instance 0.
    pub(super) fn copies(&mut self, body: &'b Body, root: ScopeId) -> Result<Copies<'b, 'a>> {
        let variables = vec![Vec::new(); body.variables.len()].into();
        let mut copies = Copies { body, instances: List::default(), variables };
        let numbered: FxHashMap<_, _> =
            body.variables.entries().map(|(id, it)| ((it.instance, it.number), id)).collect();
        for (id, instance) in body.instances.entries() {
            let scope = self.outline(instance.method).map(|outline| {
                let Some(call) = instance.call else { return (outline, root) };
                let function = self.function(instance.method);
                // Inlined into a method without source, such as a record's `Equals`, it stands in for that method.
                let kind = copies.source_of(call).map_or(ScopeKind::Function { function }, |(call, caller)| {
                    let il = call.il.unwrap_or_default();
                    let step = caller.outline.step_around(il);
                    let call_site = step.map_or(caller.outline.name, |step| caller.outline.steps[step].span);
                    ScopeKind::Inlined { function, parent: caller.scope_at(il), call_site }
                });
                (outline, ScopeId::push(&mut self.tables.scopes, Scope { kind, span: None }))
            });
            let mut copy = scope.map(|(outline, scope)| self.open_blocks(outline, scope));
            if let Some(copy) = &mut copy {
                let has_own_this =
                    numbered.get(&(id, 0)).is_some_and(|&this| body.variables[this].receiver == Receiver::Value);
                copy.variables = self.declare(instance.method, copy, has_own_this)?;
                self.add_local_constants(instance.method, copy)?;
                for &(number, variable) in &copy.variables {
                    if let Some(&held) = numbered.get(&(id, number)) {
                        copies.variables[held].push(variable);
                    }
                }
            }
            copies.instances.add(copy);
        }
        Ok(copies)
    }

    fn open_blocks(&mut self, outline: &'b Outline<'a>, function: ScopeId) -> SourceCopy<'b, 'a> {
        self.tables[function].span = outline.blocks[0].span;
        let mut scopes = vec![function];
        for block in &outline.blocks[1..] {
            let mut earlier = outline.blocks[..scopes.len()].iter();
            let around = earlier.rposition(|outer| outer.il.start <= block.il.start && block.il.end <= outer.il.end);
            let kind = ScopeKind::Block { parent: scopes[around.unwrap_or(0)] };
            scopes.push(ScopeId::push(&mut self.tables.scopes, Scope { kind, span: block.span }));
        }
        SourceCopy { outline, scopes, variables: Vec::new() }
    }

    /// Adds a copy's parameters and locals, and gives each with its number in the IL. With `has_own_this`, the copy's
    /// `this` is a struct and not its address.
    fn declare(
        &mut self,
        method: MethodId,
        copy: &SourceCopy<'_, '_>,
        has_own_this: bool,
    ) -> Result<Vec<(u32, VariableId)>> {
        let universe = self.analysis.universe;
        let Some(source) = self.analysis.source(method) else { return Ok(Vec::new()) };
        let (def, signature) = (universe[source].def, universe.signature(source)?);
        let types = universe.variable_types(source)?;

        let mut named =
            Vec::from_iter(signature.this.map(|_| (0, "this".to_owned(), copy.scopes[0], None, Vec::new())));
        for position in 0..signature.parameters.len() {
            let name = universe[def.assembly].metadata.parameter_name(def.token, position)?;
            let name = name.map_or_else(|| format!("arg{position}"), str::to_owned);
            let tuple_names = tuples::of_parameter(&universe[def.assembly], def.token, position)?;
            named.push((named.len(), name, copy.scopes[0], None, tuple_names));
        }
        let arguments = named.len();
        for (block, &scope) in copy.outline.blocks.iter().zip(&copy.scopes) {
            for Local { slot, name, visible_from, tuple_names } in &block.locals {
                named.push((arguments + usize::from(*slot), (*name).into(), scope, *visible_from, tuple_names.clone()));
            }
        }

        let (mut declared, mut parameters) = (Vec::new(), Vec::new());
        for (number, name, scope, visible_from, tuple_names) in named.into_iter().filter(|named| named.0 < types.len())
        {
            let (ty, parameter) =
                (self.types.named(types[number], &tuple_names, &mut self.tables)?, number < arguments);
            parameters.extend(parameter.then(|| Parameter { name: name.clone(), ty }));
            let ty = match self.tables[ty].kind {
                TypeKind::Indirect { target, .. } if number == 0 && has_own_this => target,
                _ => ty,
            };
            let variable = Variable { parameter, visible_from, ..Variable::new(name, ty, Some(scope)) };
            for variable in self.hoisted(types[number], &variable, copy)?.unwrap_or_else(|| vec![variable]) {
                declared.push((number as u32, VariableId::push(&mut self.tables.variables, variable)));
            }
        }
        if signature.this.is_some() {
            declared.extend(self.resumable(source, types[0], copy, &declared)?.map(|state| (0, state)));
        }
        let function = self.function(method);
        self.tables[function].parameters = parameters;
        if let Some(owner) = names::source_type(universe, universe[source].owner)? {
            self.tables[function].owner = Some(self.types.id(owner, &mut self.tables)?);
        }
        self.tables[function].returns = Some(self.types.id(signature.result, &mut self.tables)?);
        Ok(declared)
    }
}
