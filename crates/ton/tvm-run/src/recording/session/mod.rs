//! The executions of recordings, as a session of the tools.

mod accounts;
mod code;
mod fidelity;
mod linking;
mod messages;
mod names;
mod patched;
mod select;
mod steps;
mod storage;
mod transactions;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use stackmark_map::target::{
    ActionFailure, Code, Execution, ExecutionId, Fidelity, Machine, Messages, OfficialOutcome, Patched, Recorded,
    RecordedEntry, Session, TargetError, Transactions, UnmappedCode,
};
use stackmark_map::{MarkId, SameCode, SourceMap};
use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::HashBytes;

use self::accounts::CodeAtAddresses;
use self::code::{Known, known_code};
pub use self::fidelity::{CheckedReceipt, TransactionInputs};
pub use self::select::Selection;
use self::select::{Selected, select, select_tests};
use super::{Kind, Recording, Summary, Test};
use crate::replay::Replay;
use crate::target::{COST_UNIT, marks_of_getters};
use crate::{Invocation, TvmMachine};

/// Recordings, ready to replay on any number of threads. It keeps no execution's cells in memory.
pub struct ReplaySession {
    recordings: Vec<Recording>,
    /// By test file, then by time.
    selected: Vec<Selected>,
    /// For each number, its place in `selected`.
    by_number: FxHashMap<usize, usize>,
    tests: Vec<Test>,
    executions: Vec<Execution>,
    /// For each execution, its place in `selected`.
    places: Vec<usize>,
    maps: Vec<Arc<SourceMap>>,
    code: FxHashMap<[u8; 32], Known>,
    code_at_addresses: OnceLock<CodeAtAddresses>,
    /// What was recorded, if this session is patched.
    recorded_run: Option<Box<Self>>,
}

impl ReplaySession {
    /// A session of the selected executions. Code gets the `maps` with its hash, or else those of the recordings.
    pub fn new(recordings: Vec<Recording>, maps: Vec<Arc<SourceMap>>, selection: &Selection) -> Self {
        let (code, maps) = known_code(&recordings, maps);
        let selected = select(&recordings, selection);
        let tests = select_tests(&recordings, selection, &selected);
        let mut session = Self {
            recordings,
            by_number: selected.iter().enumerate().map(|(place, one)| (one.number, place)).collect(),
            selected,
            tests,
            executions: Vec::new(),
            places: Vec::new(),
            maps,
            code,
            code_at_addresses: OnceLock::new(),
            recorded_run: None,
        };
        session.link();
        session.list_executions();
        session
    }

    fn list_executions(&mut self) {
        let mut titles = FxHashMap::default();
        for place in 0..self.selected.len() {
            let recorded = self.selected[place];
            let summary = self.summary(&recorded);
            let Ok(hash) = summary.code else { continue };
            // A bounce from an account without code goes back to whoever sent the message.
            let senders = std::iter::successors(Some(&recorded), |of| self.numbered(of.cause?));
            let cause = senders.skip(1).find_map(|sender| sender.id);
            let maps: Vec<_> = self.maps_of_message(&recorded).map(Arc::as_ptr).collect();
            let key = (hash, summary.kind, summary.deploys, maps, self.name_in_tests(&recorded).cloned());
            let title = titles.entry(key).or_insert_with(|| self.title(&recorded));
            let execution = Execution {
                number: recorded.number,
                title: title.clone(),
                test: self.test(&recorded).map(Test::to_string),
                cause,
                is_past: recorded.is_past,
            };
            self.selected[place].id = Some(ExecutionId(self.executions.len()));
            self.executions.push(execution);
            self.places.push(place);
        }
    }

    /// The recordings.
    pub fn recordings(&self) -> &[Recording] {
        &self.recordings
    }

    /// Those that were asked for.
    fn chosen(&self) -> impl Iterator<Item = &Selected> {
        self.selected.iter().filter(|selected| !selected.is_past)
    }

    /// The one with this number, if it is selected.
    fn numbered(&self, number: usize) -> Option<&Selected> {
        self.by_number.get(&number).map(|&place| &self.selected[place])
    }

    /// What its recording says of it.
    fn summary(&self, recorded: &Selected) -> &Summary {
        &self.recordings[recorded.recording].summaries[recorded.index]
    }

    /// The test that it was part of.
    fn test(&self, recorded: &Selected) -> Option<&Test> {
        self.recordings[recorded.recording].tests.get(self.summary(recorded).test? as usize)
    }

    /// A machine at the start of an execution, which also answers in TVM's own terms.
    pub fn machine(&self, execution: ExecutionId) -> Result<TvmMachine, TargetError> {
        self.start_with(execution, |known| Some(&known.shown))
    }

    fn entry(&self, selected: &Selected) -> RecordedEntry {
        let summary = self.summary(selected);
        let official = summary.verdict.map(|ending| OfficialOutcome {
            exit_code: ending.exit_code.into(),
            cost: ending.gas,
            action_failure: ending.action_failure.map(action_failure),
        });
        let place = self.recordings[selected.recording].places_in_tests[selected.index];
        RecordedEntry {
            number: selected.number,
            execution: selected.id,
            skipped: summary.code.err().map(|why| why.to_string()),
            title: selected.id.map_or_else(|| self.title(selected), |id| self.executions[id.0].title.clone()),
            contract: summary.code.ok().map(|hash| self.code_name(&hash)),
            message: self.message_title(selected),
            test: self.test(selected).cloned(),
            stage: place.stage,
            retry: place.retry,
            kind: summary.kind.name(),
            has_result: matches!(summary.kind, Kind::Get(_)),
            address: format!("{}:{}", summary.address.0, HashBytes(summary.address.1)),
            code_hash: summary.code.ok().map(|hash| HashBytes(hash).to_string()),
            cause: selected.cause,
            action: summary.cause.and_then(|cause| cause.action),
            official,
        }
    }

    fn selected(&self, execution: ExecutionId) -> Result<&Selected, TargetError> {
        let place = self.places.get(execution.0).ok_or_else(|| format!("there is no execution {}", execution.0))?;
        Ok(&self.selected[*place])
    }

    /// An execution, with the official log if that was kept.
    fn decode(&self, execution: ExecutionId) -> Result<(Replay, Option<String>), TargetError> {
        let &Selected { recording, index, .. } = self.selected(execution)?;
        Ok((self.recordings[recording].replay(index)?, self.recordings[recording].log(index)?))
    }
}

fn action_failure(failure: stackmark_tvm::transaction::ActionFailure) -> ActionFailure {
    ActionFailure { code: failure.code.into(), meaning: failure.meaning().map(str::to_owned), action: failure.action }
}

fn invocation_of(replay: &Replay) -> Result<&Invocation, TargetError> {
    Ok(replay.invocation.as_ref().map_err(|why| *why)?)
}

impl Session for ReplaySession {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.code.get(&self.summary(self.selected(execution).ok()?).code.ok()?)?.shown.map.clone()
    }

    fn listing(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        let shown = &self.code.get(&self.summary(self.selected(execution).ok()?).code.ok()?)?.shown;
        shown.program.get()?.as_ref().ok()?.map().filter(|_| shown.map.is_none()).cloned()
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        self.maps.clone()
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        let known = self.code.get(&self.summary(self.selected(execution)?).code?);
        Ok(match known.and_then(|known| known.shown.program.get()) {
            Some(program) => program.clone()?,
            None => {
                let (replay, _) = self.decode(execution)?;
                let invocation = invocation_of(&replay)?;
                self.known(invocation)?.shown.program(invocation)?
            }
        })
    }

    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        Ok(Box::new(self.machine(execution)?))
    }

    fn cost_unit(&self) -> &'static str {
        COST_UNIT
    }

    fn recorded(&self) -> Option<&dyn Recorded> {
        Some(self)
    }

    fn messages(&self) -> Option<&dyn Messages> {
        Some(self)
    }

    fn transactions(&self) -> Option<&dyn Transactions> {
        Some(self)
    }

    fn patched(&self) -> Option<&dyn Patched> {
        self.recorded_run.is_some().then_some(self as &dyn Patched)
    }
}

impl Recorded for ReplaySession {
    fn entries(&self) -> Vec<RecordedEntry> {
        let mut entries: Vec<_> = self.chosen().map(|selected| self.entry(selected)).collect();
        entries.sort_by_key(|entry| entry.number);
        entries
    }

    fn tests(&self) -> Vec<Test> {
        self.tests.clone()
    }

    fn entry_of(&self, execution: ExecutionId) -> Option<RecordedEntry> {
        Some(self.entry(self.selected(execution).ok()?))
    }

    fn is_complete(&self) -> bool {
        self.recordings.iter().all(|recording| recording.complete)
    }

    fn unobserved_marks(&self, map: &SourceMap) -> Vec<MarkId> {
        if !self.recordings.iter().any(|recording| recording.unsaved.get_methods) {
            return Vec::new();
        }
        let known = parse_hash(&map.code_hash).ok().and_then(|hash| self.code.get(&hash.0));
        marks_of_getters(map, known.and_then(|known| known.shown.program.get()?.as_deref().ok()))
    }

    fn fidelity(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        self.compare(execution)
    }

    fn unmapped_code(&self) -> Vec<UnmappedCode> {
        let mut executions = BTreeMap::<[u8; 32], usize>::new();
        for hash in self.chosen().filter_map(|selected| self.summary(selected).code.ok()) {
            if self.code.get(&hash).is_none_or(|known| known.shown.map.is_none()) {
                *executions.entry(hash).or_default() += 1;
            }
        }
        let unmapped = |(hash, executions)| UnmappedCode {
            hash: HashBytes(hash).to_string(),
            name: self.code_name(&hash),
            executions,
        };
        executions.into_iter().filter(|(hash, _)| !Self::is_treasury(hash)).map(unmapped).collect()
    }

    fn same_code(&self, map: &SourceMap) -> Option<&SameCode> {
        let known = self.code.get(&parse_hash(&map.code_hash).ok()?.0)?;
        known.sources.is_ambiguous().then_some(&known.sources)
    }

    fn start_alternative(&self, execution: ExecutionId, alternative: usize) -> Result<Box<dyn Machine>, TargetError> {
        Ok(Box::new(self.start_with(execution, |known| known.alternatives.get(alternative))?))
    }
}

impl Messages for ReplaySession {
    fn queuing_step(&self, execution: ExecutionId, action: u32) -> Result<Option<u64>, TargetError> {
        Ok(self.find_queuing_steps(execution)?.get(action as usize).copied().flatten())
    }

    fn sending_step(&self, execution: ExecutionId) -> Result<Option<u64>, TargetError> {
        let action = self.summary(self.selected(execution)?).cause.and_then(|cause| cause.action);
        match self.executions[execution.0].cause.zip(action) {
            Some((cause, action)) => self.queuing_step(cause, action),
            None => Ok(None),
        }
    }
}
