//! What a recording's first messages would have led to, had a contract had other code.
//!
//! The new code runs wherever the old one would, and nothing else knows of it: accounts, messages and `MYCODE` keep the
//! old cell. An address is the hash of its code, so with the new cell the recorded messages would find nobody, and a
//! jetton's wallets would no longer know each other.

mod account;
mod chain;
mod ending;
mod rerun;
mod worlds;

use std::sync::Arc;

use stackmark_map::SourceMap;
use tycho_types::cell::{Cell, HashBytes};

pub(super) use self::ending::Ending;
pub(super) use self::rerun::rerun;
use super::Recording;
use crate::replay::{Case, CaseError, Replay};

/// A workchain, and an address in it.
type Address = (i8, [u8; 32]);

/// The code that takes the place of recorded code.
#[derive(Clone, Default)]
pub struct Patch {
    /// Each has a hash of its own to replace.
    pub replacements: Vec<Replacement>,
    /// Libraries that count as published, besides those of the recording.
    pub libraries: Vec<Cell>,
}

/// One edited contract.
#[derive(Clone)]
pub struct Replacement {
    /// The hash of the recorded code, which for a library cell is the library's.
    pub replaced: HashBytes,
    /// The code that runs instead.
    pub code: Cell,
    /// Its map.
    pub map: Arc<SourceMap>,
}

/// The executions of a patched recording.
pub(super) struct PatchedRun {
    pub recorded: Recording,
    pub patch: Patch,
    /// One for each of the patched recording's summaries.
    pub entries: Vec<PatchedEntry>,
}

pub(super) struct PatchedEntry {
    pub source: Source,
    /// What the recording cannot tell of it, or of what it leads to.
    pub gaps: Vec<String>,
}

/// Where an execution's inputs are. An index is that of its *counterpart*: the recorded execution that it stands for.
pub(super) enum Source {
    /// The counterpart's case holds, with its official outcome.
    Recorded(usize),
    Changed(usize, Case),
    New(Case),
}

impl Source {
    pub fn counterpart(&self) -> Option<usize> {
        match *self {
            Self::Recorded(counterpart) | Self::Changed(counterpart, _) => Some(counterpart),
            Self::New(_) => None,
        }
    }
}

impl Patch {
    /// Decodes a case with the new code in it.
    pub(super) fn replay(&self, case: &Case) -> Result<Replay, CaseError> {
        let mut replay = Replay::new(case)?;
        if let Ok(invocation) = &mut replay.invocation {
            self.libraries.iter().for_each(|library| invocation.libraries.insert(library.clone()));
            let own = *invocation.code.repr_hash();
            for Replacement { replaced, code, .. } in &self.replacements {
                invocation.libraries.replace(replaced, code.clone());
                if *replaced == own {
                    invocation.code = code.clone();
                }
            }
        }
        Ok(replay)
    }

    /// The hashes of the replaced code that an unpatched replay starts in, or could load as a library.
    fn reaching<'p>(&'p self, recorded: &'p Replay) -> impl Iterator<Item = &'p HashBytes> {
        let replaced = self.replacements.iter().map(|replacement| &replacement.replaced);
        replaced.filter(|hash| {
            let invocation = recorded.invocation.as_ref();
            invocation.is_ok_and(|it| it.code.repr_hash() == *hash || it.libraries.get(hash).is_some())
        })
    }

    /// Whether the code with this hash runs no more.
    pub(super) fn retires(&self, hash: &str) -> bool {
        self.replacements.iter().any(|replacement| replacement.replaced.to_string() == hash)
    }
}
