//! Replaying a run's executions for the page, and choosing whose steps it keeps.
//!
//! Neighbouring executions make a batch, which one thread replays. Its details are one pack and its steps another. Every
//! execution gets its details. Steps are read for the batches of red tests first, and then from the end of the run
//! backwards, until they take the room that they were given. The page is the same on any number of threads.

use std::collections::{BTreeMap, HashMap};
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde::Serialize;
use stackmark_map::target::{RecordedEntry, Session, TargetError, Test};
use stackmark_tools::steps::StepOptions;
use stackmark_tools::{Counts, Replay};

use super::detail::Detail;
use super::document::Pack;
use super::patch::PatchRemarks;
use super::steps::StepTables;
use super::summary::{Indices, Summary};

/// A batch ends at so many executions, or at this cost. A larger one packs better, and takes the page longer to open.
const BATCH_EXECUTIONS: usize = 64;
const BATCH_COST: u64 = 400_000;
/// How many instructions lead up to a failure outside the source.
const INSTRUCTIONS: u64 = 8;
/// A machine gets as much stack on a worker as it would have on a main thread.
const WORKER_STACK: usize = 8 << 20;

/// How many steps a page keeps.
#[derive(Clone, Copy, Debug)]
pub struct StepLimits {
    /// Of a longer execution it keeps only the last so many.
    pub steps: NonZeroUsize,
    /// It adds no more once its steps take so many bytes.
    pub bytes: usize,
    /// Whether the standard library has steps too.
    pub library: bool,
}

impl Default for StepLimits {
    fn default() -> Self {
        Self { steps: const { NonZeroUsize::new(10_000).unwrap() }, bytes: 20_000_000, library: false }
    }
}

/// The executions of a run, ready to be written into its page.
pub struct PageExecutions {
    pub(super) packs: Vec<Pack>,
    /// How many there are, whether or not they ran any code.
    pub count: usize,
    /// How many have their steps.
    pub with_steps: usize,
    /// How many more would have them, if there were room.
    pub without_room: usize,
}

/// The pack that the script opens first.
#[derive(Serialize)]
struct Index<'a> {
    most_bytes: usize,
    is_patched: bool,
    executions: &'a [Summary],
}

struct Batches<'a> {
    session: &'a dyn Session,
    counts: &'a Counts,
    tests: HashMap<&'a Test, usize>,
    entries: Vec<RecordedEntry>,
    remarks: Option<PatchRemarks<'a>>,
    /// The entries of each batch.
    ranges: Vec<Range<usize>>,
}

impl PageExecutions {
    /// Replays all of a session, on all cores. `counts` and `tests` are those that the page will have. `progress` hears
    /// how many parts of the work are done, and of how many.
    pub fn collect(
        session: &dyn Session,
        (counts, tests): (&Counts, &[Test]),
        limits: StepLimits,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Self, TargetError> {
        let entries = match session.recorded() {
            Some(recorded) => recorded.entries(),
            None => vec![Replay::entry_of_call(session)],
        };
        let (ranges, remarks) = (divide(&entries), PatchRemarks::of(session));
        let batches = Batches { session, counts, tests: tests.iter().zip(0..).collect(), entries, remarks, ranges };
        let (done, parts) = (AtomicUsize::new(0), 2 * batches.ranges.len());
        let advance = || progress(done.fetch_add(1, Ordering::Relaxed) + 1, parts);

        let (mut summaries, mut packs) = (Vec::new(), Vec::new());
        let all: Vec<usize> = (0..batches.ranges.len()).collect();
        for (own, pack) in on_all_cores(&all, |batch| batches.details(batch).inspect(|_| advance()).map(Some))? {
            summaries.extend(own);
            packs.push(pack);
        }
        let index = Index { most_bytes: limits.bytes, is_patched: session.patched().is_some(), executions: &summaries };
        packs.push(Pack::new("executions".into(), &index)?);

        let stepped = |batch: usize| summaries[batches.ranges[batch].clone()].iter().filter(|it| it.can_be_stepped());
        let mut wanted: Vec<usize> = all.into_iter().rev().filter(|&batch| stepped(batch).next().is_some()).collect();
        wanted.sort_by_key(|&batch| !is_red(&batches.entries[batches.ranges[batch].start]));
        let step_packs = batches.steps_within(limits, &wanted, &summaries, &advance)?;
        progress(parts, parts);

        let count = |batches: &[usize]| batches.iter().flat_map(|&batch| stepped(batch)).count();
        let (kept, dropped) = wanted.split_at(step_packs.len());
        packs.extend(step_packs);
        Ok(Self { packs, count: summaries.len(), with_steps: count(kept), without_room: count(dropped) })
    }
}

impl Batches<'_> {
    fn details(&self, batch: usize) -> Result<(Vec<Summary>, Pack), TargetError> {
        let (entries, mut replays) = (&self.entries[self.ranges[batch].clone()], Vec::new());
        for entry in entries {
            let failed = |error| format!("cannot replay execution {}: {error}", entry.number);
            replays.push(self.replay(entry).map_err(failed)?);
        }
        let (mut summaries, mut details) = (Vec::new(), BTreeMap::new());
        for replay in &replays {
            let (effect, text) =
                self.remarks.as_ref().map(|remarks| remarks.on(replay.entry.number)).transpose()?.unzip();
            let test = replay.entry.test.as_ref().and_then(|test| self.tests.get(test).copied());
            let indices = Indices { batch, test, program: self.program_of(&replay.entry) };
            summaries.push(Summary::new(self.session, replay, indices, effect));
            details.insert(replay.entry.number, Detail::new(self.session, replay, text)?);
        }
        Ok((summaries, Pack::new(format!("details-{batch}"), &details)?))
    }

    fn replay(&self, entry: &RecordedEntry) -> Result<Replay, TargetError> {
        let mut replay = Replay::of(self.session, entry.clone(), INSTRUCTIONS)?;
        if let (Some(transaction), Some(execution)) = (&mut replay.transaction, entry.execution)
            && transaction.effects.as_ref().is_some_and(|effects| !effects.storage_changes.is_empty())
        {
            transaction.find_assignments(self.session, execution)?;
        }
        Ok(replay)
    }

    /// The packs of steps of as many of the `wanted` batches, from the first on, as there is room for.
    fn steps_within(
        &self,
        limits: StepLimits,
        wanted: &[usize],
        summaries: &[Summary],
        advance: &(dyn Fn() + Sync),
    ) -> Result<Vec<Pack>, TargetError> {
        let (options, taken) = (StepOptions { most: limits.steps.get(), library: limits.library }, AtomicUsize::new(0));
        let mut packs = on_all_cores(wanted, |batch| {
            if taken.load(Ordering::Relaxed) >= limits.bytes {
                return Ok(None);
            }
            let pack = self.steps(batch, summaries, options)?;
            taken.fetch_add(pack.size(), Ordering::Relaxed);
            advance();
            Ok(Some(pack))
        })?;

        // Other threads may have gone on while one filled the room.
        let mut size = 0;
        packs.retain(|pack| {
            let has_room = size < limits.bytes;
            size += pack.size();
            has_room
        });
        Ok(packs)
    }

    fn steps(&self, batch: usize, summaries: &[Summary], options: StepOptions) -> Result<Pack, TargetError> {
        let mut tables = StepTables::default();
        for index in self.ranges[batch].clone().filter(|&index| summaries[index].can_be_stepped()) {
            let entry = &self.entries[index];
            if let Some((execution, program)) = entry.execution.zip(self.program_of(entry)) {
                tables.add(entry.number, &self.counts.programs[program], self.session.start(execution)?, options);
            }
        }
        Ok(Pack::new(format!("steps-{batch}"), &tables)?)
    }

    /// Its place among the counts' programs, which lack those of the test bench.
    fn program_of(&self, entry: &RecordedEntry) -> Option<usize> {
        let execution = entry.execution?;
        let map = self.session.map(execution).or_else(|| self.session.listing(execution))?;
        self.counts.programs.iter().position(|program| program.map.code_hash == map.code_hash)
    }
}

fn is_red(entry: &RecordedEntry) -> bool {
    entry.test.as_ref().is_some_and(Test::has_failed)
}

/// A batch is of red tests alone, or has none.
fn divide(entries: &[RecordedEntry]) -> Vec<Range<usize>> {
    let (mut ranges, mut cost) = (Vec::<Range<usize>>::new(), 0u64);
    for (index, entry) in entries.iter().enumerate() {
        match ranges.last_mut() {
            Some(last)
                if last.len() < BATCH_EXECUTIONS
                    && cost < BATCH_COST
                    && is_red(&entries[last.start]) == is_red(entry) =>
            {
                last.end += 1;
            }
            _ => {
                ranges.push(index..index + 1);
                cost = 0;
            }
        }
        cost = cost.saturating_add(entry.official.as_ref().and_then(|official| official.cost).unwrap_or(0));
    }
    ranges
}

/// Works on the batches in order, and gives the results in that order, up to the first batch that gives none.
fn on_all_cores<T: Send>(
    batches: &[usize],
    work: impl Fn(usize) -> Result<Option<T>, TargetError> + Sync,
) -> Result<Vec<T>, TargetError> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
    let take_turns = || {
        loop {
            let turn = next.fetch_add(1, Ordering::Relaxed);
            let Some(&batch) = batches.get(turn) else { return };
            let result = work(batch);
            if !matches!(result, Ok(Some(_))) {
                // The others stop too, once they finish what they are at.
                next.fetch_max(batches.len(), Ordering::Relaxed);
            }
            results.lock().expect("no thread panics while it has the results").insert(turn, result);
        }
    };
    let threads = thread::available_parallelism().unwrap_or(NonZeroUsize::MIN).get().min(batches.len());
    thread::scope(|scope| {
        (0..threads)
            .try_for_each(|_| thread::Builder::new().stack_size(WORKER_STACK).spawn_scoped(scope, take_turns).map(drop))
    })?;
    let results = results.into_inner().expect("no thread panics while it has the results");
    results.into_values().map_while(Result::transpose).collect()
}
