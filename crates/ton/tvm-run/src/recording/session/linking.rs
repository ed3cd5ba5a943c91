//! Finding the code that a session's contracts run besides their own, and giving each contract one map for all of it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use stackmark_map::target::TargetError;
use stackmark_map::{SameCode, SourceMap};
use tycho_types::cell::HashBytes;

use super::code::{Known, Prepared};
use super::{ReplaySession, Selected, invocation_of};
use crate::{Linker, MapOf, Program, ProgramError};

impl ReplaySession {
    /// Prepares each code that the selected executions run. Code that cannot be prepared fails when it is started.
    pub(super) fn link(&mut self) {
        let mut runs: BTreeMap<[u8; 32], Vec<Selected>> = BTreeMap::new();
        for selected in &self.selected {
            if let Ok(hash) = self.summary(selected).code {
                runs.entry(hash).or_default().push(*selected);
            }
        }
        // A part gets the map of its source alone, and not what linking makes of that where it is a contract's own code.
        let shown = self.code.iter().filter_map(|(hash, known)| Some((*hash, known.shown.map.clone()?)));
        let sources: FxHashMap<_, _> = shown.collect();
        let map_of = |hash: &HashBytes| sources.get(&hash.0).cloned();
        for (hash, runs) in runs {
            let Ok(program) = self.program_of(&runs) else { continue };
            if program.code().repr_hash().0 == hash
                && let Some(Ok(linked)) = self.code.get(&hash).map(|known| linked(known, program, &map_of))
            {
                self.code.insert(hash, linked);
            }
        }
        self.maps = self.code.values().filter_map(|known| known.shown.map.clone()).collect();
        self.maps.sort_by(|a, b| a.code_hash.cmp(&b.code_hash));
    }

    /// The code of these executions, which is the same for all, with whatever else they run.
    fn program_of(&self, runs: &[Selected]) -> Result<Program, TargetError> {
        let replay = |run: &Selected| self.recordings[run.recording].replay(run.index);
        let mut linker = Linker::new(invocation_of(&replay(&runs[0])?)?.root())?;
        if linker.may_run_other_code() {
            for replay in runs.iter().filter_map(|run| replay(run).ok()) {
                if let Ok(invocation) = invocation_of(&replay) {
                    linker.link_what_runs(invocation);
                }
            }
        }
        Ok(linker.finish())
    }

    /// Whether a selected execution runs the code with this hash, as its own or besides that.
    pub fn runs_code(&self, hash: &str) -> bool {
        let mut programs = self.code.values().filter_map(|known| known.shown.program.get()?.as_ref().ok());
        programs.any(|program| program.code_hashes().any(|own| own.to_string() == hash))
    }
}

fn linked(known: &Known, program: Program, map_of: &MapOf<'_>) -> Result<Known, ProgramError> {
    let mut sources = SameCode::default();
    for own in known.sources.maps() {
        sources.add(program.linked_map(Some(own.clone()), map_of)?);
    }
    let shown = match sources.shown_map() {
        Some(shown) => shown,
        None => program.linked_map(None, map_of)?,
    };
    let alternatives = sources.maps().iter().skip(1).map(|map| prepared(program.clone(), map.clone())).collect();
    Ok(Known { sources, own: known.own.clone(), alternatives, shown: prepared(program, shown) })
}

fn prepared(program: Program, map: Arc<SourceMap>) -> Prepared {
    let program = program.under(map.clone()).map(Arc::new).map_err(|error| error.to_string());
    Prepared { map: (!map.is_listing()).then_some(map), program: OnceLock::from(program) }
}
