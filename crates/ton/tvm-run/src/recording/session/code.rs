//! The code of a session with its maps, and machines that run it.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use stackmark_map::target::{ExecutionId, Fidelity, TargetError};
use stackmark_map::{SameCode, SourceMap};
use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::HashBytes;

use super::{ReplaySession, invocation_of};
use crate::recording::Recording;
use crate::replay::Guide;
use crate::{Invocation, Original, Program, TvmMachine};

#[derive(Default)]
pub(super) struct Known {
    pub sources: SameCode,
    /// The map of the first source, as it was before linking.
    pub own: Option<Arc<SourceMap>>,
    /// The code with the map that it is shown with.
    pub shown: Prepared,
    /// The code with the map of each source but the first.
    pub alternatives: Vec<Prepared>,
}

/// Code with one map or none, which is decoded when it first runs.
#[derive(Default)]
pub(super) struct Prepared {
    pub map: Option<Arc<SourceMap>>,
    pub program: OnceLock<Result<Arc<Program>, String>>,
}

impl Prepared {
    fn new(map: Option<Arc<SourceMap>>) -> Self {
        Self { map, program: OnceLock::new() }
    }

    pub fn program(&self, invocation: &Invocation) -> Result<Arc<Program>, TargetError> {
        let root = invocation.root();
        let prepare = || self.map.clone().map_or_else(|| Program::new(root), |map| Program::with_map(root, map));
        Ok(self.program.get_or_init(|| prepare().map(Arc::new).map_err(|error| error.to_string())).clone()?)
    }
}

/// All code that ran or has a map, by hash, and the maps that it is shown with. `maps` replace those of the recordings.
pub(super) fn known_code(
    recordings: &[Recording],
    maps: Vec<Arc<SourceMap>>,
) -> (FxHashMap<[u8; 32], Known>, Vec<Arc<SourceMap>>) {
    let mut code: FxHashMap<_, Known> = FxHashMap::default();
    let recorded = recordings.iter().flat_map(|one| &one.maps);
    let unreplaced = recorded.filter(|map| !maps.iter().any(|given| given.code_hash == map.code_hash));
    for map in maps.iter().chain(unreplaced) {
        if let Ok(HashBytes(hash)) = parse_hash(&map.code_hash) {
            code.entry(hash).or_default().sources.add(map.clone());
        }
    }
    for known in code.values_mut() {
        known.own = known.sources.maps().first().cloned();
        known.shown = Prepared::new(known.sources.shown_map());
        known.alternatives = known.sources.maps().iter().skip(1).map(|map| Prepared::new(Some(map.clone()))).collect();
    }
    let mut maps: Vec<_> = code.values().filter_map(|known| known.shown.map.clone()).collect();
    maps.sort_by(|a, b| a.code_hash.cmp(&b.code_hash));
    for hash in recordings.iter().flat_map(|one| &one.summaries).filter_map(|summary| summary.code.ok()) {
        code.entry(hash).or_default();
    }
    (code, maps)
}

impl ReplaySession {
    pub(super) fn known(&self, invocation: &Invocation) -> Result<&Known, TargetError> {
        Ok(self.code.get(&invocation.root().repr_hash().0).ok_or("the recording misnames the code of an execution")?)
    }

    /// The map of an execution's own code alone, if that has a source.
    pub fn own_map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.code.get(&self.summary(self.selected(execution).ok()?).code.ok()?)?.own.clone()
    }

    /// What a twin is to repeat, if the execution's own code has a source.
    pub fn original(&self, execution: ExecutionId) -> Result<Option<Original>, TargetError> {
        let Some(map) = self.own_map(execution) else { return Ok(None) };
        let (replay, log) = self.decode(execution)?;
        // Comparing runs the whole transaction again, and few executions have a log.
        if log.is_some() && matches!(self.compare(execution)?, Fidelity::Logged(_)) {
            return Err("an execution is replayed from its log, so its inputs are not all known".into());
        }
        let invocation = replay.invocation?;
        let units = self.known(&invocation)?.shown.program(&invocation)?.own_units();
        Ok(Some(Original { map, invocation, units }))
    }

    pub(super) fn start_with(
        &self,
        execution: ExecutionId,
        choose: impl FnOnce(&Known) -> Option<&Prepared>,
    ) -> Result<TvmMachine, TargetError> {
        let (replay, log) = self.decode(execution)?;
        let invocation = invocation_of(&replay)?;
        let program = choose(self.known(invocation)?).ok_or("the code has no such source")?.program(invocation)?;
        let guide = log.and_then(|log| Guide::new(&log, &replay, invocation).ok());
        let is_guided = guide.is_some();
        let mut machine = TvmMachine::replaying(program, invocation, replay.is_transaction(), guide)?;
        machine.official = (!is_guided).then_some(replay);
        Ok(machine)
    }
}
