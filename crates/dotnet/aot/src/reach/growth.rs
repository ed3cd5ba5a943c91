//! Limits on generic instances. A method that calls itself with a larger type has endlessly many, of which a run needs
//! a few. So those past a limit are compiled to throw.

use rustc_hash::FxHashMap;

use super::{Analysis, Routine};
use crate::types::{MethodInstance, TypeId};
use crate::{Error, Result};

/// How deep a method's type arguments may nest, and how many types they may spell out.
const MAX_DEPTH: u32 = 32;
const MAX_WEIGHT: u32 = 2_000;

/// How many instances of one method may lead to each other, each with deeper type arguments than the last.
const MAX_ROUNDS: usize = 12;

/// Thirty times what a program with LINQ, `Regex` and `async` needs.
const MAX_METHODS: usize = 300_000;

/// Methods stop far below these. Only a type whose bases name ever larger instances of itself gets past them, and the
/// runtime refuses to load such a type.
const MAX_DESCRIBED_DEPTH: u32 = 8 * MAX_DEPTH;
const MAX_DATA: usize = 1_000_000;

impl Analysis<'_, '_> {
    /// The depth and weight of a method's largest type arguments.
    fn argument_size(&self, method: MethodInstance) -> (u32, u32) {
        let info = &self.universe[method];
        let types = info.arguments.iter().chain([&info.owner]).map(|&ty| &self.universe[ty]);
        types.fold((0, 0), |(depth, weight), ty| (depth.max(ty.depth), weight.max(ty.weight)))
    }

    /// Whether the current routine is past a limit. If it is, the method at fault is noted for a warning.
    pub fn cut_off(&mut self, routine: Routine) -> bool {
        let Some(culprit) = self.endless_source(routine) else { return false };
        self.endless.insert(culprit);
        true
    }

    /// The name of the method at fault, if the current routine is past a limit.
    fn endless_source(&self, routine: Routine) -> Option<String> {
        let (universe, Routine::Method(method)) = (self.universe, routine) else { return None };
        let (depth, weight) = self.argument_size(method);
        let callers = || self.chain(self.current).filter_map(|id| self.source(id));
        let rounds = |of: MethodInstance| {
            callers()
                .filter(|&it| {
                    universe[it].def == universe[of].def && self.argument_size(it).0 < self.argument_size(of).0
                })
                .count()
        };
        if depth <= MAX_DEPTH && weight <= MAX_WEIGHT && ((depth as usize) <= MAX_ROUNDS || rounds(method) < MAX_ROUNDS)
        {
            return None;
        }
        let own = || callers().filter(|&it| universe[it].application);
        let culprit = own().find(|&it| rounds(it) > 0).or(own().next());
        Some(universe.generic_name(culprit.unwrap_or(method)))
    }

    /// Refuses to describe a type that is one of endlessly many.
    pub(super) fn check_description(&self, ty: TypeId) -> Result<()> {
        let is_endless = self.universe[ty].depth > MAX_DESCRIBED_DEPTH || self.data.keys.len() > MAX_DATA;
        if is_endless && self.universe[ty].application {
            let name = self.universe.definition_name(ty);
            return Err(Error::Invalid(format!("{name} is part of a recursive generic definition")));
        }
        Ok(())
    }

    pub(super) fn check_count(&self) -> Result<()> {
        if self.routines.keys.len() <= MAX_METHODS {
            return Ok(());
        }
        let mut counts = FxHashMap::<_, (usize, MethodInstance)>::default();
        for method in self.routines.keys.ids().filter_map(|id| self.source(id)) {
            counts.entry(self.universe[method].def).or_insert((0, method)).0 += 1;
        }
        let most = counts.into_values().max().map(|(_, method)| self.universe.generic_name(method));
        Err(Error::TooLarge { limit: MAX_METHODS, method: most.unwrap_or_default() })
    }
}
