//! Reading a recording: one pass for its summaries and maps, then any execution on demand.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;
use stackmark_map::SourceMap;
use tycho_types::cell::Cell;

use super::cells::{Block, records, shared_cell};
use super::format::{FORMAT_VERSION, MAGIC, PlaceInTest, Record};
use super::patch::{PatchedRun, Source};
use super::suite::{AccountNames, TestList};
use super::{AccountName, RecordingError, Summary, Test, Unsaved};
use crate::replay::{Case, Doubt, Replay};

/// No block is larger, decompressed: a log has at most 32 MiB.
const MAX_BLOCK: u64 = 256 << 20;

/// An open recording, or a saved transaction.
#[derive(Clone)]
pub struct Recording {
    /// Its executions, in the order in which they were recorded.
    pub summaries: Vec<Summary>,
    /// The tests that executed something or came to an end.
    pub tests: Vec<Test>,
    /// The maps of the code that the project compiled.
    pub maps: Vec<Arc<SourceMap>>,
    /// False if the recorder lost executions or was killed, or if the file was cut.
    pub complete: bool,
    /// What ran, but was not saved by the tool that it was made from.
    pub unsaved: Unsaved,
    /// For each execution, where in its test it ran.
    pub(super) places_in_tests: Vec<PlaceInTest>,
    accounts: AccountNames,
    /// By the index of the execution as it was recorded, before any patch.
    doubts: FxHashMap<u32, Doubt>,
    store: Store,
}

#[derive(Clone)]
enum Store {
    File(Arc<Blocks>),
    Patched(Arc<PatchedRun>),
    Saved(Box<Case>),
}

struct Blocks {
    file: Mutex<BufReader<File>>,
    shared: Vec<Cell>,
    /// For each execution: its block's offset, and its index there.
    places: Vec<(u64, u32)>,
    logs: FxHashMap<u32, u64>,
    /// The latest first.
    recent: Mutex<VecDeque<(u64, Arc<Block>)>>,
    /// Room for a block or two for each thread.
    capacity: usize,
}

fn damaged<E: ToString>(offset: u64) -> impl Fn(E) -> RecordingError {
    move |problem| RecordingError::Damaged { offset, problem: problem.to_string() }
}

/// Decompresses the block that `file` is at; of one that is cut short, as much as is there.
fn read_block(file: &mut BufReader<File>, offset: u64) -> Result<Vec<u8>, RecordingError> {
    let mut bytes = Vec::new();
    match zstd::Decoder::with_buffer(file)?.single_frame().take(MAX_BLOCK).read_to_end(&mut bytes) {
        Ok(size) if size as u64 == MAX_BLOCK => Err(damaged(offset)("it is too large")),
        Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(damaged(offset)(error)),
        _ => Ok(bytes),
    }
}

impl Recording {
    /// Opens a recording, and checks all of it against its checksums.
    pub fn open(path: &Path) -> Result<Self, RecordingError> {
        let mut file = BufReader::new(File::open(path)?);
        let mut header = Vec::new();
        file.by_ref().take(MAGIC.len() as u64 + 4).read_to_end(&mut header)?;
        match header.strip_prefix(MAGIC).and_then(|version| version.try_into().ok()).map(u32::from_le_bytes) {
            Some(1..=FORMAT_VERSION) => {}
            Some(version) => return Err(RecordingError::Version(version)),
            None => return Err(RecordingError::Foreign),
        }

        let (mut summaries, mut maps, mut complete) = (Vec::new(), Vec::new(), false);
        let (mut suite, mut accounts) = (TestList::default(), AccountNames::default());
        let (mut place_in_test, mut places_in_tests) = (PlaceInTest::default(), Vec::new());
        let (mut shared, mut places, mut logs) = (Vec::new(), Vec::new(), FxHashMap::default());
        let (mut doubts, mut unsaved) = (FxHashMap::default(), Unsaved::default());
        while !file.fill_buf()?.is_empty() {
            let offset = file.stream_position()?;
            if complete {
                return Err(damaged(offset)("it comes after the end; give several recordings as separate files"));
            }
            let first = summaries.len();
            for record in records(&read_block(&mut file, offset)?) {
                match record.map_err(damaged(offset))?.1 {
                    Record::SharedCell(cell) => {
                        shared.push(cell.build(|id| shared_cell(&shared, id)).map_err(damaged(offset))?);
                    }
                    Record::LocalCell(_) => {}
                    Record::Test(name) => suite.add(name),
                    Record::Outcome(outcome) => suite.settle(outcome).map_err(damaged(offset))?,
                    Record::Place(place) => place_in_test = place,
                    Record::Account(account) => accounts.add(account),
                    Record::Execution(execution) => {
                        let summary = execution.0;
                        if summary.test.is_some_and(|test| test as usize >= suite.tests.len())
                            || summary.cause.is_some_and(|cause| cause.execution as usize >= summaries.len())
                        {
                            return Err(damaged(offset)("an execution refers to something that is not there"));
                        }
                        places.push((offset, (summaries.len() - first) as u32));
                        places_in_tests.push(place_in_test);
                        summaries.push(summary);
                    }
                    Record::Map(json) => maps.push(Arc::new(SourceMap::from_json(json).map_err(damaged(offset))?)),
                    Record::Log { execution, .. } => _ = logs.insert(execution, offset),
                    Record::Doubt { execution, doubt } => _ = doubts.insert(execution, doubt),
                    Record::Unsaved(stated) => unsaved = stated,
                    Record::End => complete = true,
                }
            }
        }
        summaries.shrink_to_fit();
        let capacity = 2 + 2 * std::thread::available_parallelism().map_or(1, usize::from);
        let blocks = Blocks { file: Mutex::new(file), shared, places, logs, recent: Mutex::default(), capacity };
        Ok(Self {
            summaries,
            tests: suite.tests,
            maps,
            complete,
            places_in_tests,
            accounts,
            doubts,
            unsaved,
            store: Store::File(blocks.into()),
        })
    }

    /// What the tests of a file call an account. `test` is an index into [`Self::tests`], of any test of that file.
    pub fn account_name(&self, test: Option<u32>, address: (i8, [u8; 32])) -> Option<&AccountName> {
        let test = test.and_then(|test| self.tests.get(test as usize));
        self.accounts.get(test.map(|test| test.file.as_str()), address)
    }

    /// A recording of one case.
    pub(super) fn of_case(case: Case) -> Result<Self, RecordingError> {
        let summaries = vec![Summary::of(&case, &Replay::new(&case)?)];
        Ok(Self {
            summaries,
            tests: Vec::new(),
            maps: Vec::new(),
            complete: true,
            places_in_tests: vec![PlaceInTest::default()],
            accounts: AccountNames::default(),
            doubts: FxHashMap::default(),
            unsaved: Unsaved::default(),
            store: Store::Saved(Box::new(case)),
        })
    }

    /// The same tests with other executions, each in the place of the recorded one that is its `origin`.
    pub(super) fn patched(&self, summaries: Vec<Summary>, origins: &[usize], run: PatchedRun) -> Self {
        let kept = self.maps.iter().filter(|map| !run.patch.retires(&map.code_hash));
        Self {
            summaries,
            maps: kept.cloned().collect(),
            places_in_tests: origins.iter().map(|&origin| self.places_in_tests[origin]).collect(),
            store: Store::Patched(run.into()),
            ..self.clone()
        }
    }

    /// How it came from a recorded run, if it is a patched one.
    pub(super) fn patched_run(&self) -> Option<&PatchedRun> {
        if let Store::Patched(run) = &self.store { Some(run) } else { None }
    }

    /// The execution at an index of [`Self::summaries`], ready to run.
    pub(super) fn replay(&self, index: usize) -> Result<Replay, RecordingError> {
        let case = self.case(index)?;
        let (replay, recorded) = match self.patched_run() {
            None => (Replay::new(&case)?, Some(index)),
            Some(run) => match run.entries[index].source {
                Source::Recorded(counterpart) => (run.patch.replay(&case)?, Some(counterpart)),
                Source::Changed(..) | Source::New(_) => (run.patch.replay(&case)?, None),
            },
        };
        Ok(replay.with_doubt(recorded.and_then(|index| self.doubts.get(&(index as u32))).cloned()))
    }

    /// The inputs and the official outcome of the execution at an index of [`Self::summaries`].
    pub(super) fn case(&self, index: usize) -> Result<Case, RecordingError> {
        match &self.store {
            Store::Saved(case) => Ok(Case::clone(case)),
            Store::Patched(run) => match &run.entries[index].source {
                Source::Recorded(counterpart) => run.recorded.case(*counterpart),
                Source::Changed(_, case) | Source::New(case) => Ok(case.clone()),
            },
            Store::File(blocks) => {
                let (offset, index) = blocks.places[index];
                blocks.at(offset)?.case(index as usize, &blocks.shared).map_err(damaged(offset))
            }
        }
    }

    /// The official emulator's log of an execution, which is kept only if its replay did not match.
    pub(super) fn log(&self, index: usize) -> Result<Option<String>, RecordingError> {
        if let Some(run) = self.patched_run()
            && let Source::Recorded(counterpart) = run.entries[index].source
        {
            return run.recorded.log(counterpart);
        }
        let Store::File(blocks) = &self.store else { return Ok(None) };
        let Some(&offset) = blocks.logs.get(&(index as u32)) else { return Ok(None) };
        Ok(blocks.read(offset)?.log().map(str::to_owned))
    }
}

impl Blocks {
    fn read(&self, offset: u64) -> Result<Block, RecordingError> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        let bytes = read_block(&mut file, offset)?;
        drop(file);
        Block::new(bytes).map_err(damaged(offset))
    }

    fn at(&self, offset: u64) -> Result<Arc<Block>, RecordingError> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        {
            let mut recent = recent();
            if let Some(index) = recent.iter().position(|&(at, _)| at == offset) {
                recent.swap(0, index);
                return Ok(recent[0].1.clone());
            }
        }
        let block = Arc::new(self.read(offset)?);
        let mut recent = recent();
        recent.truncate(self.capacity - 1);
        recent.push_front((offset, block.clone()));
        Ok(block)
    }
}
