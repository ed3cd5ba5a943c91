//! The counters' memory. A *context* is one function on one call path.
//!
//! ```text
//! address 0   the address of the slot of the call that is being made
//! context     8 bytes for each counter, then a slot of 4 bytes for each call
//! link        the next link or 0, the callee's number, its context
//! ```
//!
//! A slot heads a list of links, one for each function that its call has reached. The guest searches the list, and asks
//! the host only for a callee that is not on it.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use stackmark_map::Position;
use stackmark_map::target::PathCounts;

use super::regions::Regions;
use crate::error::{Error, Result};

/// Within a link. Functions are numbered from 1, so that the zeros at address 0 end a search.
pub(super) const LINK_FUNCTION: u32 = 4;
pub(super) const LINK_CONTEXT: u32 = 8;
const LINK_SIZE: u32 = 16;
/// The slot of the host's call of `_start` or an export.
const FIRST_SLOT: u32 = 16;
const MOST_MEBIBYTES: u32 = 1024;

/// An index into [`Contexts::paths`]; 0 is the path without any call.
type Path = usize;

struct Context {
    address: u32,
    path: Path,
    /// An index into [`Contexts::functions`].
    function: usize,
}

pub(super) struct Contexts {
    functions: Arc<[Regions]>,
    /// The last call of each path but the first, and the path before it.
    paths: Vec<Option<(Path, Position)>>,
    extended: FxHashMap<(Path, Position), Path>,
    /// By address.
    contexts: Vec<Context>,
    addresses: FxHashMap<(Path, usize), u32>,
    free: u32,
}

impl Context {
    /// Its first counter is that of its entry.
    fn has_run(&self, memory: &[u8]) -> bool {
        memory[self.address as usize..][..8] != [0; 8]
    }
}

impl Regions {
    /// Where the slot of a call is in a context.
    pub fn slot(&self, site: u32) -> u32 {
        8 * self.counters + 4 * site
    }

    fn context_size(&self) -> u32 {
        self.slot(self.calls.len() as u32).next_multiple_of(8)
    }
}

impl Contexts {
    pub fn new(functions: Arc<[Regions]>) -> Self {
        Self {
            functions,
            paths: vec![None],
            extended: FxHashMap::default(),
            contexts: Vec::new(),
            addresses: FxHashMap::default(),
            free: FIRST_SLOT + 8,
        }
    }

    pub fn prepare(memory: &mut [u8]) {
        put(memory, 0, FIRST_SLOT);
    }

    /// How large the memory must be for [`Self::link`].
    pub fn room_for(&self, number: u32) -> Result<u64> {
        let function = self.functions.get((number as usize).wrapping_sub(1));
        let function = function.ok_or(Error::Counters("a context was asked for a function that has no counters"))?;
        let needed = u64::from(self.free) + u64::from(LINK_SIZE + function.context_size());
        if needed > u64::from(MOST_MEBIBYTES) << 20 { Err(Error::TooManyPaths(MOST_MEBIBYTES)) } else { Ok(needed) }
    }

    /// Adds a function to the list of the call that is being made, and gives the link.
    pub fn link(&mut self, memory: &mut [u8], number: u32) -> Option<u32> {
        let (slot, function) = (word(memory, 0)?, number as usize - 1);
        let path = match self.contexts[..self.contexts.partition_point(|context| context.address <= slot)].last() {
            None => 0,
            Some(&Context { address, path, function: caller }) => {
                let (caller, callee) = (&self.functions[caller], &self.functions[function]);
                let call = *caller.calls.get(((slot - address).checked_sub(caller.slot(0))? / 4) as usize)?;
                // A funclet runs in the frame of the method that calls it.
                if callee.root != callee.unit && callee.root == caller.root { path } else { self.extend(path, call) }
            }
        };
        let context = *self.addresses.entry((path, function)).or_insert_with(|| {
            let address = self.free;
            self.free += self.functions[function].context_size();
            self.contexts.push(Context { address, path, function });
            address
        });
        let link = self.free;
        self.free += LINK_SIZE;
        put(memory, link, word(memory, slot)?)?;
        put(memory, link + LINK_FUNCTION, number)?;
        put(memory, link + LINK_CONTEXT, context)?;
        put(memory, slot, link).map(|()| link)
    }

    /// Sets every counter back to 0.
    pub fn clear(&self, memory: &mut [u8]) {
        for context in &self.contexts {
            if context.has_run(memory) {
                memory[context.address as usize..][..8 * self.functions[context.function].counters as usize].fill(0);
            }
        }
    }

    /// The counts of every context that has run, from the counters' memory after a run.
    pub fn read(&self, memory: &[u8]) -> Result<Vec<PathCounts>> {
        let mut paths = Vec::new();
        for &Context { address, path, function } in self.contexts.iter().filter(|context| context.has_run(memory)) {
            let (counters, _) = memory[address as usize..].as_chunks();
            let counts = self.functions[function].evaluate(|index| u64::from_le_bytes(counters[index as usize]))?;
            let mut calls: Vec<_> = self.calls(path).collect();
            calls.reverse();
            paths.push(PathCounts { calls, counts });
        }
        Ok(paths)
    }

    /// Innermost first.
    fn calls(&self, path: Path) -> impl Iterator<Item = Position> {
        std::iter::successors(self.paths[path], |&(before, _)| self.paths[before]).map(|(_, call)| call)
    }

    fn extend(&mut self, path: Path, call: Position) -> Path {
        if self.calls(path).any(|earlier| earlier == call) {
            return path;
        }
        *self.extended.entry((path, call)).or_insert_with(|| {
            self.paths.push(Some((path, call)));
            self.paths.len() - 1
        })
    }
}

fn word(memory: &[u8], address: u32) -> Option<u32> {
    Some(u32::from_le_bytes(*memory.get(address as usize..)?.first_chunk()?))
}

fn put(memory: &mut [u8], address: u32, value: u32) -> Option<()> {
    *memory.get_mut(address as usize..)?.first_chunk_mut()? = value.to_le_bytes();
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_function_without_counters_has_no_context() {
        let contexts = Contexts::new(Arc::new([]));
        assert!(matches!(contexts.room_for(0), Err(Error::Counters(_))));
        assert!(matches!(contexts.room_for(1), Err(Error::Counters(_))));
    }
}
