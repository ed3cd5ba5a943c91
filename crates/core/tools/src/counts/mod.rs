//! What a run did, in terms of positions and marks. Coverage and profiles are both read from one replay's counts.
//!
//! Their size depends on the code, its call paths and the number of executions, and not on how many steps were taken.

mod counter;
mod messages;
mod sources;

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use stackmark_map::target::{CostKind, Currency, Execution, ExecutionId, Fidelity, Session, TargetError};
use stackmark_map::{MarkId, Position, SameCode, SourceMap};

use crate::{Completeness, fidelity, listings_of_interest};
use counter::Counter;
pub(crate) use messages::Charge;
pub use sources::{Source, SourceId, program_name};

/// A machine gets as much stack on a worker as it would have on a main thread.
const WORKER_STACK: usize = 8 << 20;

/// An index into [`Counts::tests`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, schemars::JsonSchema)]
#[serde(transparent)]
pub struct TestId(pub usize);

/// The counts of all executions of a session.
#[derive(Debug)]
pub struct Counts {
    /// Each program that has a map, whether it ran or not, and each that ran with a listing for a map.
    pub programs: Vec<ProgramCounts>,
    /// The files of those programs, by name. One that several of them share is here once.
    pub sources: Vec<Source>,
    /// The names of the tests, in order of their first executions.
    pub tests: Vec<String>,
    /// How many executions were counted.
    pub executions: usize,
    /// How many steps they took.
    pub steps: u64,
    /// What they cost.
    pub cost: u64,
    /// What that is counted in.
    pub unit: &'static str,
    /// How many of them failed.
    pub failures: usize,
    /// How many of them ran code without a map, and what those cost.
    pub unmapped: (usize, u64),
    /// The executions that were not [exact](Fidelity::Exact). Those that diverged are in no other figure.
    pub inexact: BTreeMap<ExecutionId, Fidelity>,
    /// In a recording, what the executions of each contract and message cost.
    pub(crate) messages: BTreeMap<(String, String), Vec<Charge>>,
    /// What their fees are counted in.
    pub(crate) currency: Option<Currency>,
    /// Whether the session lost executions before they got here.
    incomplete_recording: bool,
}

/// The counts of one program.
#[derive(Debug)]
pub struct ProgramCounts {
    /// Its map.
    pub map: Arc<SourceMap>,
    /// The source of each of the map's files.
    pub sources: Vec<SourceId>,
    /// The maps of all sources that give its code, if there are several.
    pub same_code: SameCode,
    /// For each of those maps, the source of each file.
    pub(crate) same_code_sources: Vec<Vec<SourceId>>,
    /// The first execution of it, if it ran.
    pub first_execution: Option<ExecutionId>,
    /// How often each mark was passed.
    pub passes: Vec<u64>,
    /// The marks that calls which were not recorded may have passed too.
    pub(crate) unobserved: Vec<MarkId>,
    /// For each test that ran the program, whether it passed each mark.
    pub(crate) reached: BTreeMap<TestId, Vec<bool>>,
    /// By the positions of the calls in progress, outermost first. A call that is on a path already is not added
    /// again, so recursion does not lengthen it.
    pub(crate) paths: BTreeMap<Vec<Position>, BTreeMap<Spot, Spent>>,
}

/// Where a machine is before a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Spot {
    /// The position of the innermost frame.
    pub frame: Option<Position>,
    /// The position of the machine. It differs from the frame's between a call and the callee's entry.
    pub position: Option<Position>,
}

/// The steps at one place.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spent {
    /// How many there were.
    pub steps: u64,
    /// What they cost, by kind.
    pub costs: Vec<(CostKind, u64)>,
}

/// Why a session could not be counted.
#[derive(Debug, thiserror::Error)]
pub enum CountError {
    /// The target could not run an execution.
    #[error("cannot replay execution {number}: {error}")]
    Target {
        /// The execution's number.
        number: usize,
        /// The target's reason.
        error: TargetError,
    },
    /// The target's cost events do not add up to its own total.
    #[error("the steps of execution {number} cost {booked}, but the machine charged {charged}")]
    Unbalanced {
        /// The execution's number.
        number: usize,
        /// The sum of the events.
        booked: u64,
        /// The machine's total.
        charged: u64,
    },
    /// The system refused a thread.
    #[error("cannot start a thread: {0}")]
    Thread(#[from] std::io::Error),
}

impl Spent {
    /// What the steps cost in all.
    pub fn cost(&self) -> u64 {
        self.costs.iter().map(|(_, amount)| amount).sum()
    }

    fn book(&mut self, kind: CostKind, amount: u64) {
        match self.costs.iter_mut().find(|(known, _)| *known == kind) {
            Some((_, sum)) => *sum += amount,
            None => self.costs.push((kind, amount)),
        }
    }

    fn add(&mut self, other: &Self) {
        self.steps += other.steps;
        other.costs.iter().for_each(|&(kind, amount)| self.book(kind, amount));
    }
}

impl ProgramCounts {
    /// What reports call it: the name of the file that has its main function, or of each source that gives its code.
    pub fn name(&self) -> String {
        if self.same_code.is_ambiguous() {
            return self.same_code.names().join(" or ");
        }
        program_name(&self.map).to_owned()
    }

    /// Its files that a user may mean by `path`, in any source that gives its code.
    pub fn sources_matching(&self, path: &str) -> Vec<SourceId> {
        let others = self.same_code.maps().iter().zip(&self.same_code_sources);
        let mut matching = Vec::new();
        for (map, sources) in others.chain([(&self.map, &self.sources)]) {
            matching.extend(map.files_matching(path).into_iter().map(|file| sources[file.index()]));
        }
        matching
    }

    /// The steps at each position that ran, over all call paths.
    pub fn by_position(&self) -> BTreeMap<Position, Spent> {
        let mut totals = BTreeMap::<Position, Spent>::new();
        for (spot, spent) in self.paths.values().flatten() {
            if let Some(position) = spot.position {
                totals.entry(position).or_default().add(spent);
            }
        }
        totals
    }
}

impl Counts {
    /// How many executions are left out because they diverged.
    pub fn omitted(&self) -> usize {
        self.inexact.values().filter(|fidelity| matches!(fidelity, Fidelity::Diverged(_))).count()
    }

    /// What these counts leave out of the run.
    pub fn completeness(&self) -> Completeness {
        Completeness { incomplete_recording: self.incomplete_recording, diverged: self.omitted() }
    }

    /// Replays every execution, on all cores.
    pub fn collect(session: &dyn Session) -> Result<Self, CountError> {
        Self::collect_reporting(session, &|| {})
    }

    /// As [`Self::collect`], with a call of `replayed` after each execution.
    pub fn collect_reporting(session: &dyn Session, replayed: &(dyn Fn() + Sync)) -> Result<Self, CountError> {
        Self::replay_trusted(session, thread::available_parallelism().unwrap_or(NonZeroUsize::MIN), replayed)
    }

    /// Replays every execution, on at most so many threads. The result does not depend on their number.
    pub fn collect_on(session: &dyn Session, threads: NonZeroUsize) -> Result<Self, CountError> {
        Self::replay_trusted(session, threads, &|| {})
    }

    /// Whether a replay diverges shows only at its end, when it has been counted. That is rare, so starting over
    /// without those is cheaper than running each execution once to check it and again to count it.
    fn replay_trusted(
        session: &dyn Session,
        threads: NonZeroUsize,
        replayed: &(dyn Fn() + Sync),
    ) -> Result<Self, CountError> {
        let first = Self::replay_all(session, threads, &BTreeMap::new(), replayed)?;
        if first.omitted() == 0 { Ok(first) } else { Self::replay_all(session, threads, &first.inexact, &|| {}) }
    }

    /// Leaves out the executions that are `known` to diverge.
    fn replay_all(
        session: &dyn Session,
        threads: NonZeroUsize,
        known: &BTreeMap<ExecutionId, Fidelity>,
        replayed: &(dyn Fn() + Sync),
    ) -> Result<Self, CountError> {
        let executions = session.executions();
        let (tests, test_of) = number_tests(executions);
        let mut maps = session.maps();
        maps.extend(listings_of_interest(session));
        maps.retain(|map| !map.functions.is_empty());
        let program_of: HashMap<&str, usize> = maps.iter().map(|map| map.code_hash.as_str()).zip(0..).collect();

        let next = AtomicUsize::new(0);
        let work = || {
            let mut worker =
                Worker { counters: maps.iter().map(|map| Counter::new(map)).collect(), ..Worker::default() };
            loop {
                let id = ExecutionId(next.fetch_add(1, Ordering::Relaxed));
                let Some(&test) = test_of.get(id.0) else { return Ok(worker) };
                if let Some(diverged @ Fidelity::Diverged(_)) = known.get(&id) {
                    worker.inexact.push((id, diverged.clone()));
                    continue;
                }
                let map = session.map(id).or_else(|| session.listing(id));
                let program = map.and_then(|map| program_of.get(map.code_hash.as_str()).copied());
                // The others stop too, once they finish what they are at.
                worker
                    .replay(session, id, program, test)
                    .inspect_err(|_| next.store(test_of.len(), Ordering::Relaxed))?;
                replayed();
            }
        };
        let workers = thread::scope(|scope| {
            let spawn = |_| thread::Builder::new().stack_size(WORKER_STACK).spawn_scoped(scope, work);
            let handles = (0..threads.get().min(executions.len())).map(spawn).collect::<Result<Vec<_>, _>>()?;
            let joined =
                handles.into_iter().map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            joined.collect::<Result<Vec<Worker>, CountError>>()
        })?;

        let charges = workers.iter().flat_map(|worker| &worker.charges).copied().collect();
        let never_ran = |map: &Arc<SourceMap>| ProgramCounts {
            map: map.clone(),
            sources: Vec::new(),
            same_code: session.recorded().and_then(|recorded| recorded.same_code(map)).cloned().unwrap_or_default(),
            same_code_sources: Vec::new(),
            first_execution: None,
            passes: vec![0; map.marks.len()],
            unobserved: session.recorded().map(|recorded| recorded.unobserved_marks(map)).unwrap_or_default(),
            reached: BTreeMap::new(),
            paths: BTreeMap::new(),
        };
        let mut counts = Self {
            programs: maps.iter().map(never_ran).collect(),
            sources: Vec::new(),
            tests,
            executions: 0,
            steps: 0,
            cost: 0,
            unit: session.cost_unit(),
            failures: 0,
            unmapped: (0, 0),
            inexact: BTreeMap::new(),
            messages: messages::by_message(session, charges),
            currency: session.transactions().map(|transactions| transactions.currency()),
            incomplete_recording: Completeness::of(session, 0).incomplete_recording,
        };
        workers.into_iter().for_each(|worker| worker.add_to(&mut counts));
        counts.programs.sort_by_key(|program| (program.first_execution.is_none(), program.first_execution));
        counts.sources = sources::unify(&mut counts.programs);
        Ok(counts)
    }
}

/// The tests' names, and the test of each execution.
fn number_tests(executions: &[Execution]) -> (Vec<String>, Vec<Option<TestId>>) {
    let (mut names, mut ids) = (Vec::new(), HashMap::new());
    let test_of = executions.iter().map(|execution| {
        let name = execution.test.as_ref()?;
        Some(*ids.entry(name).or_insert_with(|| {
            names.push(name.clone());
            TestId(names.len() - 1)
        }))
    });
    let test_of = test_of.collect();
    (names, test_of)
}

/// What one thread has counted.
#[derive(Default)]
struct Worker<'m> {
    /// One for each program.
    counters: Vec<Counter<'m>>,
    steps: u64,
    unmapped: (usize, u64),
    inexact: Vec<(ExecutionId, Fidelity)>,
    charges: Vec<Charge>,
}

impl Worker<'_> {
    fn replay(
        &mut self,
        session: &dyn Session,
        id: ExecutionId,
        program: Option<usize>,
        test: Option<TestId>,
    ) -> Result<(), CountError> {
        let number = session.executions()[id.0].number;
        let failed = |error| CountError::Target { number, error };
        if let Some(program) = program
            && let Some(counter) = session.instruction_counter()
            && let Some(counts) = counter.count(id).map_err(failed)?
        {
            let has_failed = counts.failed;
            let steps = self.counters[program].add_counted(counts, id, test);
            self.steps += steps;
            self.charges.push(Charge { execution: id, test, cost: steps, fees: None, has_failed });
            return self.check(session, id).map_err(failed);
        }

        let mut machine = session.start(id).map_err(failed)?;
        if let Some(program) = program {
            let booked = self.counters[program].count(&mut *machine, id, test).map_err(failed)?;
            if booked != machine.cost() {
                return Err(CountError::Unbalanced { number, booked, charged: machine.cost() });
            }
        } else {
            machine.go_to(u64::MAX).map_err(failed)?;
            self.unmapped = (self.unmapped.0 + 1, self.unmapped.1 + machine.cost());
        }
        self.steps += machine.steps();
        let has_failed = machine.outcome().is_some_and(|outcome| !outcome.is_success);
        let fees = session.transactions().map_or(Ok(None), |transactions| transactions.fees(id)).map_err(failed)?;
        self.charges.push(Charge { execution: id, test, cost: machine.cost(), fees, has_failed });
        let is_exact = machine.replayed().is_some_and(|replayed| replayed.ended_as_recorded());
        if is_exact { Ok(()) } else { self.check(session, id).map_err(failed) }
    }

    fn check(&mut self, session: &dyn Session, id: ExecutionId) -> Result<(), TargetError> {
        let fidelity = fidelity(session, id)?;
        if fidelity != Fidelity::Exact {
            self.inexact.push((id, fidelity));
        }
        Ok(())
    }

    fn add_to(self, counts: &mut Counts) {
        self.counters.into_iter().zip(&mut counts.programs).for_each(|(counter, program)| counter.add_to(program));
        counts.executions += self.charges.len();
        counts.steps += self.steps;
        counts.cost += self.charges.iter().map(|charge| charge.cost).sum::<u64>();
        counts.failures += self.charges.iter().filter(|charge| charge.has_failed).count();
        counts.unmapped = (counts.unmapped.0 + self.unmapped.0, counts.unmapped.1 + self.unmapped.1);
        counts.inexact.extend(self.inexact);
    }
}
