//! The code that recorded contracts run besides their own, whose sources are worth looking for too.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Invocation, Linker};

/// For each code that has run, by hash, what it has reached. Code that cannot leave its own tree has no linker.
#[derive(Default)]
pub(super) struct Reached(BTreeMap<[u8; 32], Option<Linker>>);

impl Reached {
    pub fn add(&mut self, invocation: &Invocation) {
        let root = invocation.root();
        let new_linker = || Linker::new(root).ok().filter(Linker::may_run_other_code);
        if let Some(linker) = self.0.entry(root.repr_hash().0).or_insert_with(new_linker) {
            linker.link_what_runs(invocation);
        }
    }

    /// The hashes of the other code that the code with this hash has run.
    pub fn by(&self, code: &[u8; 32]) -> BTreeSet<[u8; 32]> {
        match self.0.get(code) {
            Some(Some(linker)) => linker.program().code_hashes().skip(1).map(|hash| hash.0).collect(),
            _ => BTreeSet::new(),
        }
    }
}
