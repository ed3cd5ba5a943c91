//! Recording tests from the traces that Acton saves.
//!
//! A trace has each transaction with its account before and after, but not the configuration, the libraries, the seed
//! or whether signatures were checked. Those are worked out here, once, and what stays unknown is recorded as a doubt.
//! The official hash alone never settles one: a wrong input can give it by luck, with wrong values on the way.

mod config;
mod draws;
mod inputs;
mod log;

use serde::{Deserialize, Serialize};
use stackmark_map::target::{Test, TestStage};
use stackmark_tvm_asm::parse_hash;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::dict::Dict;

use self::inputs::{Inquiry, Seed};
use super::format::{PlaceInTest, TestName, TestOutcome};
use super::hook::ReportedAccount;
use super::{Composer, RecordingError};
use crate::Config;
use crate::replay::CaseError;

/// What ran in a test suite without being saved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unsaved {
    /// Whether no call of a get method was.
    pub get_methods: bool,
    /// How many chains of messages the tests hid.
    pub hidden_chains: usize,
    /// How many external messages were refused, and so left no transaction.
    pub refused_messages: usize,
}

/// What all tests start with.
pub struct TracedWorld {
    config: Config,
    /// Whether `config` is Acton's own, and not our stand-in.
    has_whole_config: bool,
    /// The root of the dictionary of libraries.
    libraries: Option<Cell>,
}

impl TracedWorld {
    /// `config` is Acton's default configuration, if it could be had. Any of the `contracts` may be a library.
    pub fn new(config: Option<Cell>, contracts: &[Cell]) -> Result<Self, RecordingError> {
        let mut libraries = Dict::<HashBytes, Cell>::new();
        for code in contracts {
            libraries.add(code.repr_hash(), code).map_err(|error| CaseError::Malformed("library", error))?;
        }
        let has_whole_config = config.is_some();
        let config = match config {
            Some(root) => Config::new(root),
            None => config::stand_in().map_err(|error| CaseError::Malformed("configuration", error))?,
        };
        Ok(Self { config, has_whole_config, libraries: libraries.into_root() })
    }
}

/// What a test may have changed without a trace of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Freedoms {
    /// Whether it may have chosen a seed.
    pub seed: bool,
    /// Whether it may have set a configuration of its own.
    pub config: bool,
}

/// A test with what it ran.
pub struct TracedTest {
    /// Its name and outcome.
    pub test: Test,
    /// What its source lets it change. Absent if that source was not found.
    pub freedoms: Option<Freedoms>,
    /// Addresses in any spelling, each with the test's name for it.
    pub accounts: Vec<(String, String)>,
    /// Its transactions, for each time that it ran. A fuzz test runs many times.
    pub runs: Vec<Vec<TracedTransaction>>,
}

/// A transaction of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TracedTransaction {
    /// The official `Transaction`.
    pub transaction: Cell,
    /// The `ShardAccount` before it.
    pub before: Cell,
    /// The `ShardAccount` after it.
    pub after: Cell,
    /// The log of its phases. It may be empty.
    pub executor_log: String,
    /// The VM's log, in which each stack is a difference from the one before. It may be empty.
    pub vm_log: String,
}

impl TracedTransaction {
    /// The seed that the emulator drew for it. The test's later transactions keep it, unless the test chooses another.
    fn drawn_seed(&self) -> Option<[u8; 32]> {
        let (_, rest) = self.executor_log.split_once("block random seed set to ")?;
        Some(parse_hash(rest.split_whitespace().next()?).ok()?.0)
    }
}

impl Composer {
    /// Adds a failure that ran nothing.
    pub fn add_failure(&mut self, test: Test) -> Result<(), RecordingError> {
        self.add_ended(test).map(drop)
    }

    fn add_ended(&mut self, Test { file, name, status, message, line, .. }: Test) -> Result<u32, RecordingError> {
        let outcome = TestOutcome { test: 0, status, message: message.as_deref().map(str::to_owned), line };
        self.tests.add_ended(TestName { file, name }, outcome)
    }

    /// Adds a test that Acton ran, with its transactions.
    pub fn add_traced(&mut self, traced: &TracedTest, world: &TracedWorld) -> Result<(), RecordingError> {
        let (test, file) = (self.add_ended(traced.test.clone())?, &traced.test.file);
        for (address, name) in traced.accounts.iter().cloned() {
            self.tests.add_account(ReportedAccount { file: Some(file.clone()), address, name, is_class: false });
        }

        for (run, transactions) in (0..).zip(&traced.runs) {
            // The runs of a fuzz test are told apart as attempts are, of which the last decides the outcome too.
            let place = PlaceInTest { stage: (traced.runs.len() > 1).then_some(TestStage::Body), retry: run };
            let mut seed = Seed::Unknown;
            for transaction in transactions {
                seed = match (transaction.drawn_seed(), seed) {
                    (Some(drawn), _) => Seed::Drawn(drawn),
                    (None, Seed::Drawn(earlier)) => Seed::Earlier(earlier),
                    (None, unchanged) => unchanged,
                };
                let found = Inquiry { transaction, world, seed, freedoms: traced.freedoms }.settle()?;
                self.tests.add_execution(test);
                let index = self.add_replay(&found.case, &found.replay, Some(test), place)?;
                if let Some(log) = found.log {
                    self.add_log(index, &log)?;
                }
            }
        }
        Ok(())
    }
}
