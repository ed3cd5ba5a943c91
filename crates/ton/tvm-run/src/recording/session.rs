//! The executions of recordings, as a session of the tools.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Fidelity, Session, TargetError};
use stackmark_map::{Prefix, SameCode, SourceMap, TypeKind};
use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::HashBytes;

use super::{Kind, Recording, Summary, Test};
use crate::replay::{Guide, Replay, queuing_step};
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
pub struct Recorded {
    /// What users call it. Numbers go by test file, then by time, so parallel workers do not change them.
    pub number: usize,
    /// The number of the one that sent its message.
    pub cause: Option<usize>,
    /// Its place in the session, if it ran code.
    pub id: Option<ExecutionId>,
    recording: usize,
    index: usize,
}

/// Recordings, ready to replay on any number of threads. It keeps no execution's cells in memory.
pub struct ReplaySession {
    recordings: Vec<Recording>,
    selected: Vec<Recorded>,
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
                action: summary.cause.and_then(|cause| Some(cause.action? as usize)),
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

    /// Everything selected, by number.
    pub fn selected(&self) -> &[Recorded] {
        &self.selected
    }

    /// The one with this number, if it is selected.
    pub fn numbered(&self, number: usize) -> Option<&Recorded> {
        self.selected.binary_search_by_key(&number, |recorded| recorded.number).ok().map(|place| &self.selected[place])
    }

    /// What its recording says of it.
    pub fn summary(&self, recorded: &Recorded) -> &Summary {
        &self.recordings[recorded.recording].summaries[recorded.index]
    }

    /// The test that it was part of.
    pub fn test(&self, recorded: &Recorded) -> Option<&Test> {
        self.recordings[recorded.recording].tests.get(self.summary(recorded).test? as usize)
    }

    /// What users call the code with this hash: the name of its main file, of each source that gives it, or else the
    /// start of the hash.
    pub fn code_name(&self, hash: &[u8; 32]) -> String {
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
    pub fn title(&self, recorded: &Recorded) -> String {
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

    /// The step of an execution that queued one of its actions, as the number of steps behind it.
    pub fn queuing_step(&self, execution: ExecutionId, action: u32) -> Result<Option<u64>, TargetError> {
        queuing_step(self.start(execution)?, action)
    }

    /// As [`Session::start`], with one of the later maps of [the same code](Session::same_code): 0 is the second.
    pub fn start_alternative(&self, execution: ExecutionId, alternative: usize) -> Result<TvmMachine, TargetError> {
        self.start_with(execution, |known| known.alternatives.get(alternative))
    }

    fn recorded(&self, execution: ExecutionId) -> Result<&Recorded, TargetError> {
        let place = self.places.get(execution.0).ok_or_else(|| format!("there is no execution {}", execution.0))?;
        Ok(&self.selected[*place])
    }

    /// An execution, with the official log if that was kept.
    fn decode(&self, execution: ExecutionId) -> Result<(Replay, Option<String>), TargetError> {
        let &Recorded { recording, index, .. } = self.recorded(execution)?;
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

fn select(recordings: &[Recording], selection: &Selection) -> Vec<Recorded> {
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
            selected.extend(chosen.then_some(Recorded { number, cause, id: None, recording, index }));
        }
        before += summaries.len();
    }
    selected
}

impl Session for ReplaySession {
    type Machine = TvmMachine;

    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.code.get(&self.summary(self.recorded(execution).ok()?).code.ok()?)?.shown.map.clone()
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        self.maps.clone()
    }

    fn same_code(&self, map: &SourceMap) -> Option<&SameCode> {
        let known = self.code.get(&parse_hash(&map.code_hash).ok()?.0)?;
        known.sources.is_ambiguous().then_some(&known.sources)
    }

    fn is_complete(&self) -> bool {
        self.recordings.iter().all(|recording| recording.complete)
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        let known = self.code.get(&self.summary(self.recorded(execution)?).code?);
        Ok(match known.and_then(|known| known.shown.program.get()) {
            Some(program) => program.clone()?,
            None => {
                let (replay, _) = self.decode(execution)?;
                let invocation = invocation_of(&replay)?;
                self.known(invocation)?.shown.program(invocation)?
            }
        })
    }

    fn start(&self, execution: ExecutionId) -> Result<TvmMachine, TargetError> {
        self.start_with(execution, |known| Some(&known.shown))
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

    fn sending_step(&self, execution: ExecutionId) -> Result<Option<u64>, TargetError> {
        match self.executions.get(execution.0) {
            Some(&Execution { cause: Some(cause), action: Some(action), .. }) => {
                self.queuing_step(cause, action as u32)
            }
            _ => Ok(None),
        }
    }
}
