//! The executions of recordings, as a session of the tools.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Fidelity, Session, TargetError};
use stackmark_map::{Prefix, SourceMap, TypeKind};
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
    map: Option<Arc<SourceMap>>,
    program: OnceLock<Result<Arc<Program>, String>>,
}

impl ReplaySession {
    /// A session of the selected executions. Code gets the first map with its hash, from `maps` or else the recordings.
    pub fn new(recordings: Vec<Recording>, maps: Vec<Arc<SourceMap>>, selection: &Selection) -> Self {
        let mut code: FxHashMap<_, Known> = FxHashMap::default();
        let mut maps: Vec<_> = maps.into_iter().chain(recordings.iter().flat_map(|one| one.maps.clone())).collect();
        maps.retain(|map| {
            let Ok(HashBytes(hash)) = parse_hash(&map.code_hash) else { return false };
            Arc::ptr_eq(code.entry(hash).or_default().map.get_or_insert_with(|| map.clone()), map)
        });
        maps.sort_by(|a, b| a.code_hash.cmp(&b.code_hash));
        maps.dedup_by(|a, b| Arc::ptr_eq(a, b));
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

    /// What users call the code with this hash: the name of its main file, or else the start of the hash.
    pub fn code_name(&self, hash: &[u8; 32]) -> String {
        let map = self.code.get(hash).and_then(|known| known.map.as_ref());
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
        let map = summary.code.ok().and_then(|hash| self.code.get(&hash)?.map.as_deref());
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

    fn recorded(&self, execution: ExecutionId) -> Result<&Recorded, TargetError> {
        let place = self.places.get(execution.0).ok_or_else(|| format!("there is no execution {}", execution.0))?;
        Ok(&self.selected[*place])
    }

    /// An execution, with the official log if that was kept.
    fn decode(&self, execution: ExecutionId) -> Result<(Replay, Option<String>), TargetError> {
        let &Recorded { recording, index, .. } = self.recorded(execution)?;
        Ok((Replay::new(&self.recordings[recording].case(index)?)?, self.recordings[recording].log(index)?))
    }

    fn program(&self, invocation: &Invocation) -> Result<Arc<Program>, TargetError> {
        let root = invocation.root();
        let known = self.code.get(&root.repr_hash().0).ok_or("the recording misnames the code of an execution")?;
        let prepare = || known.map.clone().map_or_else(|| Program::new(root), |map| Program::with_map(root, map));
        Ok(known.program.get_or_init(|| prepare().map(Arc::new).map_err(|error| error.to_string())).clone()?)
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
        self.code.get(&self.summary(self.recorded(execution).ok()?).code.ok()?)?.map.clone()
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        self.maps.clone()
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        let known = self.code.get(&self.summary(self.recorded(execution)?).code?);
        Ok(match known.and_then(|known| known.program.get()) {
            Some(program) => program.clone()?,
            None => self.program(invocation_of(&self.decode(execution)?.0)?)?,
        })
    }

    fn start(&self, execution: ExecutionId) -> Result<TvmMachine, TargetError> {
        let (replay, log) = self.decode(execution)?;
        let invocation = invocation_of(&replay)?;
        let guide = log.and_then(|log| Guide::new(&log, &replay, invocation).ok());
        let is_guided = guide.is_some();
        let mut machine = TvmMachine::replaying(self.program(invocation)?, invocation, replay.caps_gas, guide)?;
        machine.official = (!is_guided).then_some(replay);
        Ok(machine)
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
