//! The variables that Roslyn moves into the fields of a closure or a state machine.
//!
//! Each becomes a variable of the map that is kept wherever the closure is, with a type that leads on to the field. So
//! what a tool remembers is the way to the value, and never the value, which a lambda can change at any time.

use stackmark_map::{self as map, ScopeId, Variable};

use super::Builder;
use super::copies::SourceCopy;
use crate::types::{Field, Form, TypeId};
use crate::{Result, names};

/// Closures are linked as deeply as the source's blocks nest. Only damaged metadata goes further.
const MAX_LINKS: u32 = 32;

struct Hoisted<'a> {
    name: &'a str,
    /// Its type, as seen from the closure that is being looked into.
    ty: map::TypeId,
    scope: ScopeId,
}

impl<'a> Builder<'_, '_, 'a> {
    /// What an argument or local of type `ty` stands for, if it is a closure or a state machine.
    pub(super) fn hoisted(
        &mut self,
        ty: TypeId,
        own: &Variable,
        copy: &SourceCopy<'_, '_>,
    ) -> Result<Option<Vec<Variable>>> {
        let Some(scope) = own.scope.filter(|_| self.closure(ty).is_some()) else { return Ok(None) };
        // The closures that a local one is linked to are in other locals, or in an argument.
        let found = self.look_into(ty, scope, copy, if own.parameter { MAX_LINKS } else { 0 })?;
        // On entry, a closure that the method makes does not have the parameters yet.
        let visible_from = (!own.parameter && scope == copy.scopes[0]).then_some(copy.outline.name.end);
        let declare = |it: Hoisted<'_>| Variable { visible_from, ..Variable::new(it.name, it.ty, Some(it.scope)) };
        Ok(Some(found.into_iter().map(declare).collect()))
    }

    fn closure(&self, ty: TypeId) -> Option<TypeId> {
        let universe = self.analysis.universe;
        let closure = if let Form::ByRef(target) = universe[ty].form { target } else { ty };
        names::holds_variables(universe, closure).then_some(closure)
    }

    /// Those that shadow others come later.
    fn look_into(
        &mut self,
        holder: TypeId,
        scope: ScopeId,
        copy: &SourceCopy<'_, '_>,
        links: u32,
    ) -> Result<Vec<Hoisted<'a>>> {
        let universe = self.analysis.universe;
        let Some(owner) = self.closure(holder) else { return Ok(Vec::new()) };
        let (mut outer, mut own) = (Vec::new(), Vec::new());
        for place in &universe.layout(owner)?.fields {
            let field = universe.field_info(Field { owner, token: place.token })?.name;
            // A state machine's field for a local ends in the number of its scope.
            let scoped = |number: &str| {
                let number = number.parse().ok()?;
                Some(copy.scopes[copy.outline.blocks.iter().position(|block| block.hoisted.contains(&number))?])
            };
            let (name, scope, is_link) = match field.strip_prefix('<').and_then(|rest| rest.split_once('>')) {
                None if field.starts_with("CS$") => (field, Some(scope), true),
                None => (field, Some(scope), false),
                Some(("", "4__this")) => ("this", Some(scope), true),
                Some((name, kind)) => {
                    (name, kind.strip_prefix("5__").or(kind.strip_prefix("8__")).and_then(scoped), false)
                }
            };
            let Some(scope) = scope.filter(|_| links > 0 || !is_link) else { continue };
            let found = match self.closure(place.ty) {
                Some(_) if links == 0 => continue,
                Some(_) => self.look_into(place.ty, scope, copy, if is_link { links - 1 } else { 0 })?,
                None => vec![Hoisted {
                    name,
                    ty: self.types.of_field(Field { owner, token: place.token }, &mut self.tables)?,
                    scope,
                }],
            };
            for it in found {
                let ty = self.types.within(holder, place.offset, it.ty, &mut self.tables)?;
                if is_link { &mut outer } else { &mut own }.push(Hoisted { ty, ..it });
            }
        }
        outer.append(&mut own);
        Ok(outer)
    }
}
