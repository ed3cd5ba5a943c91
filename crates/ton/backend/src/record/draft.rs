//! A recording in the making, and which of its code has a map so far.

use std::borrow::BorrowMut;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use stackmark_backend::files::explain;
use stackmark_map::{SameCode, SourceMap};
use stackmark_report::printable;
use stackmark_tvm_run::recording::{Composer, ReplaySession};

use super::mapper::Mapped;
use crate::program::{check_if_untested, untested_note};

/// `R` is a [`Composer`], or has one.
pub(crate) struct Draft<R> {
    pub recorder: R,
    /// By hash.
    pub mapped: BTreeMap<String, SameCode>,
    /// The hashes whose source `--with` settles.
    pub given: BTreeSet<String>,
    /// Kept until the command has finished its own output.
    pub warnings: Vec<String>,
}

impl<R: BorrowMut<Composer>> Draft<R> {
    pub fn new(recorder: R) -> Self {
        Self { recorder, mapped: BTreeMap::new(), given: BTreeSet::new(), warnings: Vec::new() }
    }

    /// Ends the search for sources.
    pub fn close(self) -> (R, Sources) {
        let unmatched = self.unmatched();
        (self.recorder, Sources { mapped: self.mapped, unmatched, warnings: self.warnings })
    }

    pub fn keep(&mut self, map: &SourceMap) -> Result<()> {
        let sources = self.mapped.entry(map.code_hash.clone()).or_default();
        if !self.given.contains(&map.code_hash) && sources.add(Arc::new(map.clone())) {
            self.recorder.borrow_mut().add_map(map)?;
        }
        Ok(())
    }

    /// Keeps the map of something that the tests compiled, or the reason why there is none.
    pub(super) fn take(&mut self, Mapped { entries, build }: Mapped) -> Result<()> {
        let name = printable(&entries.join(", "));
        match build.and_then(|build| check_if_untested(&build.code, &build.map).map(|()| build)) {
            Ok(build) => {
                let caveats = build.fallback.iter().map(ToString::to_string).chain(untested_note(&build.map));
                self.warnings.extend(caveats.map(|caveat| format!("{name}: {caveat}")));
                self.keep(&build.map)
            }
            Err(error) => {
                self.warnings.push(format!("no map for {name}, which the tests compiled: {}", explain(&*error)));
                Ok(())
            }
        }
    }

    fn lacks_source(&self, hash: &[u8; 32]) -> bool {
        !self.mapped.contains_key(&hex::encode(hash)) && !ReplaySession::is_treasury(hash)
    }

    /// The code that ran with no source at all, and how often. A stub has that of the library that it leads into.
    pub fn unmatched(&self) -> BTreeMap<[u8; 32], usize> {
        let reaches_source =
            |hash| self.recorder.borrow().reached_by(hash).iter().any(|other| !self.lacks_source(other));
        let code = self.recorder.borrow().tally().code.iter();
        code.filter(|(hash, _)| self.lacks_source(hash) && !reaches_source(hash))
            .map(|(hash, runs)| (*hash, *runs))
            .collect()
    }

    /// All code that ran without a map, as a contract's own or besides that.
    pub fn wanted(&self) -> BTreeSet<[u8; 32]> {
        let own = self.recorder.borrow().tally().code.keys();
        let all = own.flat_map(|hash| self.recorder.borrow().reached_by(hash).into_iter().chain([*hash]));
        all.filter(|hash| self.lacks_source(hash)).collect()
    }
}

/// What came of the search for a recording's sources.
pub(crate) struct Sources {
    /// By hash.
    pub mapped: BTreeMap<String, SameCode>,
    /// How often each code without a source ran.
    pub unmatched: BTreeMap<[u8; 32], usize>,
    pub warnings: Vec<String>,
}
