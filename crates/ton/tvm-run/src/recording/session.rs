//! The executions of recordings, as a session of the tools.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use stackmark_map::target::{
    ActionFailure, Code, Execution, ExecutionId, Fidelity, Machine, Messages, OfficialOutcome, Recorded, RecordedEntry,
    Session, TargetError, UnmappedCode,
};
use stackmark_map::{Prefix, SameCode, SourceMap, TypeKind};
use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::HashBytes;

use super::{Kind, Recording, Summary, Test};
use crate::replay::{Guide, Replay, queuing_step};
use crate::target::COST_UNIT;
use crate::{Invocation, Program, TvmMachine};

/// The code of the wallets that `@ton/sandbox` pays from.
const TREASURY: &str = "d992502b94ea96e7b34e5d62ffb0c6fc73d78b3e61f11f0848fb3a1eb1afc912";

/// Which executions a session holds. The default is all.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only those of tests whose file or name contains this, in any case.
    pub test: Option<String>,
    /// Only the one with this number.
    pub execution: Option<usize>,
    /// Also all that the messages of those led to.
    pub consequences: bool,
}

/// A selected transaction or get method, whether or not it ran any code.
#[derive(Clone, Copy, Debug)]
struct Selected {
    /// What users call it. Numbers go by test file, then by time, so parallel workers do not change them.
    number: usize,
    /// The number of the one that sent its message.
    cause: Option<usize>,
    /// Its place in the session, if it ran code.
    id: Option<ExecutionId>,
    recording: usize,
    index: usize,
}

/// Recordings, ready to replay on any number of threads. It keeps no execution's cells in memory.
pub struct ReplaySession {
    recordings: Vec<Recording>,
    selected: Vec<Selected>,
    executions: Vec<Execution>,
    /// For each execution, its place in `selected`.
    places: Vec<usize>,
    maps: Vec<Arc<SourceMap>>,
    code: FxHashMap<[u8; 32], Known>,
}

#[derive(Default)]
struct Known {
    sources: SameCode,
    /// The code with the map that it is shown with.
    shown: Prepared,
    /// The code with the map of each source but the first.
    alternatives: Vec<Prepared>,
}

/// Code with one map or none, which is decoded when it first runs.
#[derive(Default)]
struct Prepared {
    map: Option<Arc<SourceMap>>,
    program: OnceLock<Result<Arc<Program>, String>>,
}

impl Prepared {
    fn new(map: Option<Arc<SourceMap>>) -> Self {
        Self { map, program: OnceLock::new() }
    }

    fn program(&self, invocation: &Invocation) -> Result<Arc<Program>, TargetError> {
        let root = invocation.root();
        let prepare = || self.map.clone().map_or_else(|| Program::new(root), |map| Program::with_map(root, map));
        Ok(self.program.get_or_init(|| prepare().map(Arc::new).map_err(|error| error.to_string())).clone()?)
    }
}

impl ReplaySession {
    /// A session of the selected executions. Code gets the `maps` with its hash, or else those of the recordings.
    pub fn new(recordings: Vec<Recording>, maps: Vec<Arc<SourceMap>>, selection: &Selection) -> Self {
        let mut code: FxHashMap<_, Known> = FxHashMap::default();
        let recorded = recordings.iter().flat_map(|one| &one.maps);
        let unreplaced = recorded.filter(|map| !maps.iter().any(|given| given.code_hash == map.code_hash));
        for map in maps.iter().chain(unreplaced) {
            if let Ok(HashBytes(hash)) = parse_hash(&map.code_hash) {
                code.entry(hash).or_default().sources.add(map.clone());
            }
        }
        for known in code.values_mut() {
            known.shown = Prepared::new(known.sources.shown_map());
            known.alternatives =
                known.sources.maps().iter().skip(1).map(|map| Prepared::new(Some(map.clone()))).collect();
        }
        let mut maps: Vec<_> = code.values().filter_map(|known| known.shown.map.clone()).collect();
        maps.sort_by(|a, b| a.code_hash.cmp(&b.code_hash));
        for hash in recordings.iter().flat_map(|one| &one.summaries).filter_map(|summary| summary.code.ok()) {
            code.entry(hash).or_default();
        }
        let selected = select(&recordings, selection);
        let mut session = Self { recordings, selected, executions: Vec::new(), places: Vec::new(), maps, code };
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
            let title = titles.entry((hash, summary.kind, summary.deploys)).or_insert_with(|| self.title(&recorded));
            let execution = Execution {
                number: recorded.number,
                title: title.clone(),
                test: self.test(&recorded).map(Test::to_string),
                cause,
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

    /// The one with this number, if it is selected.
    fn numbered(&self, number: usize) -> Option<&Selected> {
        self.selected.binary_search_by_key(&number, |recorded| recorded.number).ok().map(|place| &self.selected[place])
    }

    /// What its recording says of it.
    fn summary(&self, recorded: &Selected) -> &Summary {
        &self.recordings[recorded.recording].summaries[recorded.index]
    }

    /// The test that it was part of.
    fn test(&self, recorded: &Selected) -> Option<&Test> {
        self.recordings[recorded.recording].tests.get(self.summary(recorded).test? as usize)
    }

    /// What users call the code with this hash: the name of its main file, of each source that gives it, or else the
    /// start of the hash.
    fn code_name(&self, hash: &[u8; 32]) -> String {
        let known = self.code.get(hash);
        if let Some(known) = known.filter(|known| known.sources.is_ambiguous()) {
            return known.sources.names().join(" or ");
        }
        let map = known.and_then(|known| known.shown.map.as_ref());
        let main = map.and_then(|map| {
            let entry = map.functions.iter().find(|function| function.method_id == Some(0));
            entry
                .and_then(|entry| entry.span)
                .map(|span| &map[span.file])
                .or(map.files.iter().find(|file| !file.library))
        });
        match main.and_then(|file| Path::new(&file.path).file_stem()) {
            Some(name) => name.to_string_lossy().into_owned(),
            None if Self::is_treasury(hash) => "treasury".to_owned(),
            None => format!("code {:.8}", HashBytes(*hash).to_string()),
        }
    }

    /// Whether this is the hash of the sandbox's own wallet, whose source no project has.
    pub fn is_treasury(hash: &[u8; 32]) -> bool {
        parse_hash(TREASURY) == Ok(HashBytes(*hash))
    }

    /// The contract, and the method or the kind of message: `Wallet: internal Transfer`.
    fn title(&self, recorded: &Selected) -> String {
        let summary = self.summary(recorded);
        let map = summary.code.ok().and_then(|hash| self.code.get(&hash)?.shown.map.as_deref());
        let detail = match summary.kind {
            Kind::Get(id) => {
                let function = map.and_then(|map| map.functions.iter().find(|f| f.method_id == Some(id.into())));
                Some(function.map_or_else(|| id.to_string(), |function| function.name.clone()))
            }
            Kind::Internal(Some(opcode)) | Kind::Bounced(Some(opcode)) => {
                Some(map.and_then(|map| message_name(map, opcode)).unwrap_or_else(|| format!("{opcode:#010x}")))
            }
            // The start of an external message is as often a signature as an opcode.
            Kind::External(Some(opcode)) => map.and_then(|map| message_name(map, opcode)),
            _ => None,
        };
        let contract = match &summary.code {
            Ok(hash) => self.code_name(hash),
            Err(_) => format!("{}:{:.8}…", summary.address.0, HashBytes(summary.address.1).to_string()),
        };
        let words = [summary.deploys.then_some("deploy,"), Some(summary.kind.name()), detail.as_deref()];
        format!("{contract}: {}", words.into_iter().flatten().collect::<Vec<_>>().join(" "))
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
            action_failure: ending.action_failure.map(|failure| ActionFailure {
                code: failure.code.into(),
                meaning: failure.meaning().map(str::to_owned),
                action: failure.action,
            }),
        });
        RecordedEntry {
            number: selected.number,
            execution: selected.id,
            skipped: summary.code.err().map(|why| why.to_string()),
            title: selected.id.map_or_else(|| self.title(selected), |id| self.executions[id.0].title.clone()),
            test: self.test(selected).cloned(),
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
        Ok((Replay::new(&self.recordings[recording].case(index)?)?, self.recordings[recording].log(index)?))
    }

    fn known(&self, invocation: &Invocation) -> Result<&Known, TargetError> {
        Ok(self.code.get(&invocation.root().repr_hash().0).ok_or("the recording misnames the code of an execution")?)
    }

    fn start_with(
        &self,
        execution: ExecutionId,
        choose: impl FnOnce(&Known) -> Option<&Prepared>,
    ) -> Result<TvmMachine, TargetError> {
        let (replay, log) = self.decode(execution)?;
        let invocation = invocation_of(&replay)?;
        let program = choose(self.known(invocation)?).ok_or("the code has no such source")?.program(invocation)?;
        let guide = log.and_then(|log| Guide::new(&log, &replay, invocation).ok());
        let is_guided = guide.is_some();
        let mut machine = TvmMachine::replaying(program, invocation, replay.caps_gas, guide)?;
        machine.official = (!is_guided).then_some(replay);
        Ok(machine)
    }
}

fn invocation_of(replay: &Replay) -> Result<&Invocation, TargetError> {
    Ok(replay.invocation.as_ref().map_err(|why| *why)?)
}

/// The struct that starts with `opcode`, if just one does.
fn message_name(map: &SourceMap, opcode: u32) -> Option<String> {
    let wanted = Some(Prefix { value: opcode.into(), bits: 32 });
    let mut types =
        map.types.iter().filter(|ty| matches!(ty.kind, TypeKind::Struct { prefix, .. } if prefix == wanted));
    types.next().filter(|first| types.all(|other| other.name == first.name)).map(|ty| ty.name.clone())
}

fn select(recordings: &[Recording], selection: &Selection) -> Vec<Selected> {
    let wanted = selection.test.as_ref().map(|text| text.to_lowercase());
    let (mut selected, mut before) = (Vec::new(), 0);
    for (recording, Recording { summaries, tests, .. }) in recordings.iter().enumerate() {
        let is_wanted =
            |test: &Test| wanted.as_ref().is_some_and(|text| test.to_string().to_lowercase().contains(text));
        let wanted_tests: Vec<bool> = tests.iter().map(is_wanted).collect();
        let mut order: Vec<usize> = (0..summaries.len()).collect();
        order.sort_by_key(|&index| summaries[index].test.map(|test| &tests[test as usize].file));
        // For each execution that has been passed: its number, and whether it is selected.
        let mut passed = vec![None; summaries.len()];
        for (number, index) in (before + 1..).zip(order) {
            let summary = &summaries[index];
            let cause: Option<(usize, bool)> = summary.cause.and_then(|cause| passed[cause.execution as usize]);
            let in_test = wanted.is_none() || summary.test.is_some_and(|test| wanted_tests[test as usize]);
            let chosen = in_test && selection.execution.is_none_or(|only| only == number)
                || selection.consequences && cause.is_some_and(|(_, chosen)| chosen);
            passed[index] = Some((number, chosen));
            let cause = cause.map(|(number, _)| number);
            selected.extend(chosen.then_some(Selected { number, cause, id: None, recording, index }));
        }
        before += summaries.len();
    }
    selected
}

impl Session for ReplaySession {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.code.get(&self.summary(self.selected(execution).ok()?).code.ok()?)?.shown.map.clone()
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
}

impl Recorded for ReplaySession {
    fn entries(&self) -> Vec<RecordedEntry> {
        self.selected.iter().map(|selected| self.entry(selected)).collect()
    }

    fn is_complete(&self) -> bool {
        self.recordings.iter().all(|recording| recording.complete)
    }

    fn fidelity(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        let (replay, log) = self.decode(execution)?;
        let invocation = invocation_of(&replay)?;
        let Some(difference) = replay.difference(&invocation.run()) else { return Ok(Fidelity::Exact) };
        let log = log.ok_or_else(|| "there is no official log to fall back on".to_owned());
        Ok(match log.and_then(|log| Guide::new(&log, &replay, invocation)) {
            Ok(_) => Fidelity::Logged(difference),
            Err(why) => Fidelity::Diverged(format!("{difference}; {why}")),
        })
    }

    fn unmapped_code(&self) -> Vec<UnmappedCode> {
        let mut executions = BTreeMap::<[u8; 32], usize>::new();
        for hash in self.selected.iter().filter_map(|selected| self.summary(selected).code.ok()) {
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
        queuing_step(self.machine(execution)?, action)
    }

    fn sending_step(&self, execution: ExecutionId) -> Result<Option<u64>, TargetError> {
        let action = self.summary(self.selected(execution)?).cause.and_then(|cause| cause.action);
        match self.executions[execution.0].cause.zip(action) {
            Some((cause, action)) => self.queuing_step(cause, action),
            None => Ok(None),
        }
    }
}
