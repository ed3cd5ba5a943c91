//! The check of a run against its [twin](stackmark_map::twin).
//!
//! The real run is stepped as a debugger would, and the twin is drawn along. [`course`] matches the calls and statements
//! of the two, and [`arms`] their arms. [`moments`] looks at what is shown in between, and [`values`] at each variable.

mod arms;
mod course;
mod declarations;
mod index;
mod moments;
mod syntax;
mod types;
mod values;

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::target::{ActivationId, Event, Machine, Raw, TargetError};
use stackmark_map::twin::{ChoiceId, Demand, Passage, Probes, RoutineId, TwinRun};
use stackmark_map::{Position, ScopeId, SourceMap};

use super::{Check, Verdict};
use crate::cursor::Cursor;
use arms::ShownArm;
use course::Astray;
use index::Index;
use moments::Awaited;
use types::TypeComparer;
use values::Doubt;

/// Starts the real run.
pub type StartRun<'a> = dyn Fn() -> Result<Box<dyn Machine>, TargetError> + 'a;
/// Starts a twin on the same inputs, as [`Twins::start`](stackmark_map::twin::Twins::start) does.
pub type StartTwin<'a> = dyn Fn(Demand) -> Result<Option<Box<dyn TwinRun>>, TargetError> + 'a;

/// How far one execution could be compared.
#[derive(Debug)]
pub enum Comparison {
    /// With its values.
    Whole,
    /// Only in its calls, statements and arms. If a twin with variables cannot be built, this says why.
    WithoutValues(Option<TargetError>),
    /// Not at all: no twin ends as it does.
    Unmatched,
    /// Not at all: no twin can be built or run, for this reason.
    NoTwin(TargetError),
}

/// What was compared with twins.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct TwinCounts {
    /// Executions that were compared with their values.
    pub whole: u64,
    /// Executions of which only the calls, statements and arms were compared, since no twin with variables ran as they
    /// did.
    pub without_values: u64,
    /// Executions that were not compared, since no twin ends as they do.
    pub unmatched: u64,
    /// Executions that were not compared, since no twin of their code can be built.
    pub without_twin: u64,
    /// Compared executions that ran out of gas, and so are compared up to there.
    pub out_of_gas: u64,
    /// Compared executions that read the gas meter. The twin was given their readings.
    pub read_gas: u64,
    /// Compared executions that read their own code. The twin was given that code.
    pub read_code: u64,
    /// What was compared.
    pub compared: Observations,
    /// What ran and was not: unplaced source, other programs' code, and what a twin cannot hand over.
    pub not_compared: Observations,
}

/// So many things that a run does, or that a debugger shows of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Observations {
    /// Calls of functions.
    pub calls: u64,
    /// Statements that start.
    pub statements: u64,
    /// Arms that are taken.
    pub arms: u64,
    /// Values that are shown where a statement or a function starts: of variables, of callers' variables and of globals.
    pub values: u64,
}

impl TwinCounts {
    /// Which executions were not compared at all, in words. Absent if none.
    pub fn gap(self) -> Option<String> {
        match self.unmatched + self.without_twin {
            0 => None,
            1 => Some("1 execution is not compared with a twin".into()),
            many => Some(format!("{many} executions are not compared with a twin")),
        }
    }
}

impl Observations {
    fn add(&mut self, other: Self) {
        self.calls += other.calls;
        self.statements += other.statements;
        self.arms += other.arms;
        self.values += other.values;
    }
}

/// One attempt at following a run with a twin.
struct Follower<'a> {
    map: &'a SourceMap,
    cursor: Cursor<'static>,
    twin: Box<dyn TwinRun>,
    probes: Arc<Probes>,
    index: Index,
    types: TypeComparer,
    /// What the twin has passed and the real run has not reached.
    ahead: VecDeque<Passage>,
    /// The twin's calls, outermost first.
    calls: Vec<Call>,
    /// The one that has ended last. The real code may still be on its way out.
    left: Option<Call>,
    /// The arms of both since the last statement.
    shown_arms: Vec<ShownArm>,
    true_arms: Vec<(ChoiceId, u32)>,
    /// For each decision whose arms may be swapped, whether they are.
    swapped: FxHashMap<ChoiceId, bool>,
    /// The functions whose calls were taken for dropped in the statements that are running, each with the number of
    /// calls around it.
    passed_over: Vec<(usize, RoutineId)>,
    /// Whether the real run has thrown since it last met the twin.
    has_thrown: bool,
    /// It counts only if the twin turns out to speak for the run.
    found: Verdict,
    compared: Observations,
    not_compared: Observations,
}

/// A call in the twin.
struct Call {
    routine: RoutineId,
    /// The number of the passage that began it.
    entered: u64,
    /// The real run's frame and copy of the function, once they have met.
    shown: Option<(ActivationId, ScopeId)>,
    /// If the real code does not make it, the globals as they were before it.
    dropped: Option<Vec<Raw>>,
    /// Its latest passage that took variables.
    latest: Passage,
    /// What has been shown since then, and can be true only if it is so at the next.
    doubts: Vec<Doubt>,
    /// A statement that an instruction is shown in, and that must be about to start.
    awaited: Option<Awaited>,
}

/// What an attempt came to.
#[derive(PartialEq, Eq)]
enum Attempt {
    /// The twin ends as the run does, and passes what is shown.
    Agreed,
    /// It ends so, by another way.
    Differed,
    /// It does not speak for the run.
    Parted,
}

impl Verdict {
    /// Compares one execution with the most demanding twin that runs as it does.
    pub fn check_with_twin(
        &mut self,
        map: &SourceMap,
        run: &StartRun<'_>,
        twin: &StartTwin<'_>,
    ) -> Result<Comparison, TargetError> {
        let (mut refusal, mut differed, mut was_tried) = (None, None, false);
        for demand in Demand::ALL {
            let twin = match twin(demand) {
                Ok(Some(twin)) => twin,
                Ok(None) => continue,
                Err(error) => {
                    refusal.get_or_insert(error);
                    continue;
                }
            };
            was_tried = true;
            let mut follower = Follower::new(map, run()?, twin);
            if demand == Demand::Everything && self.declared.insert(map.code_hash.clone()) {
                follower.check_syntax();
                follower.check_declarations();
                self.absorb(std::mem::take(&mut follower.found));
            }
            // What a twin must compute for its probes may take it another way, so only the last has the say on that.
            match follower.follow()? {
                Attempt::Agreed => return Ok(self.accept(follower, demand, refusal)),
                Attempt::Differed => differed = Some((follower, demand)),
                Attempt::Parted => differed = None,
            }
        }
        if let Some((follower, demand)) = differed {
            return Ok(self.accept(follower, demand, refusal));
        }
        let counts = self.twin.get_or_insert_default();
        Ok(match refusal.filter(|_| !was_tried) {
            Some(error) => {
                counts.without_twin += 1;
                Comparison::NoTwin(error)
            }
            None => {
                counts.unmatched += 1;
                Comparison::Unmatched
            }
        })
    }

    fn accept(&mut self, follower: Follower<'_>, demand: Demand, refusal: Option<TargetError>) -> Comparison {
        self.absorb(follower.found);
        self.compared += follower.compared.values;
        let (counts, borrowed) = (self.twin.get_or_insert_default(), follower.twin.borrowed());
        counts.compared.add(follower.compared);
        counts.not_compared.add(follower.not_compared);
        counts.out_of_gas += u64::from(follower.twin.is_cut_short());
        counts.read_gas += u64::from(borrowed.cost);
        counts.read_code += u64::from(borrowed.code);
        if demand == Demand::Nothing {
            counts.without_values += 1;
            return Comparison::WithoutValues(refusal);
        }
        counts.whole += 1;
        Comparison::Whole
    }
}

impl<'a> Follower<'a> {
    fn new(map: &'a SourceMap, machine: Box<dyn Machine>, twin: Box<dyn TwinRun>) -> Self {
        let probes = twin.probes();
        Self {
            map,
            cursor: Cursor::new(map, machine),
            index: Index::new(map, &probes, &*twin),
            twin,
            probes,
            types: TypeComparer::default(),
            ahead: VecDeque::new(),
            calls: Vec::new(),
            left: None,
            shown_arms: Vec::new(),
            true_arms: Vec::new(),
            swapped: FxHashMap::default(),
            passed_over: Vec::new(),
            has_thrown: false,
            found: Verdict::default(),
            compared: Observations::default(),
            not_compared: Observations::default(),
        }
    }

    fn follow(&mut self) -> Result<Attempt, TargetError> {
        let attempt = match self.walk() {
            Ok(()) => Attempt::Agreed,
            Err(Astray::Course) => Attempt::Differed,
            Err(Astray::Twin) => return Ok(Attempt::Parted),
            Err(Astray::Target(error)) => return Err(error),
        };
        Ok(if self.twin.is_cut_short() || self.twin.ends_alike() { attempt } else { Attempt::Parted })
    }

    /// Stops at each mark and each instruction of the real run.
    fn walk(&mut self) -> Result<(), Astray> {
        let mut limit = self.cursor.machine().steps();
        while self.cursor.machine().outcome().is_none() {
            let mut has_thrown = false;
            let mark =
                self.cursor.advance(self.map, limit, |_, event| has_thrown |= matches!(event, Event::Throw { .. }));
            self.has_thrown |= has_thrown;
            match mark.map_err(Astray::Target)? {
                Some(mark) => self.at_mark(mark)?,
                None => {
                    self.at_instruction();
                    limit += 1;
                }
            }
        }
        if self.twin.is_cut_short() { Ok(()) } else { self.at_end() }
    }

    fn position(&self) -> Option<Position> {
        self.cursor.machine().position()
    }

    fn report(&mut self, check: Check, message: String) {
        self.found.report(self.map, check, self.position(), message);
    }
}
