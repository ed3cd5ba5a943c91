//! Counting one program's steps, with one table look-up a step.
//!
//! The marks that are counted are exactly those that [`Stepper`](crate::Stepper) stops at. An unguarded mark is passed
//! whenever its frame takes a step at its position, so only guards are looked at while the machine runs.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use stackmark_map::target::{ActivationId, CostKind, Event, Frame, InstructionCounts, Machine, TargetError};
use stackmark_map::{MarkId, Position, SourceMap};

use super::{ExecutionId, ProgramCounts, Spent, Spot, TestId};
use crate::calls::drop_ended;
use crate::guard::Guards;

/// An index into [`Counter::paths`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct PathId(usize);

/// The path without any call.
const ROOT: PathId = PathId(0);

pub(super) struct Counter<'m> {
    map: &'m SourceMap,
    first_execution: Option<ExecutionId>,
    /// The calls of each path.
    paths: Vec<Vec<Position>>,
    /// The path that a call leads to.
    extended: FxHashMap<(PathId, Position), PathId>,
    /// The machine's frames, each with the path of the calls beneath it.
    stack: Vec<(ActivationId, PathId)>,
    tally_at: FxHashMap<(PathId, Spot), usize>,
    tallies: Vec<Tally>,
    /// By mark; only those with guards are counted here.
    guarded_passes: Vec<u64>,
    reached: BTreeMap<TestId, Vec<bool>>,
}

/// The steps at one spot on one path.
struct Tally {
    path: PathId,
    spot: Spot,
    spent: Spent,
    guarded: Box<[MarkId]>,
    /// The test for which the marks here were last noted as reached.
    noted_for: Option<TestId>,
}

impl Spot {
    /// The marks that a step here passes, if their guards hold.
    fn marks(self, map: &SourceMap) -> impl Iterator<Item = MarkId> {
        self.position.filter(|_| self.position == self.frame).into_iter().flat_map(|position| map.marks_at(position))
    }

    fn unguarded_marks(self, map: &SourceMap) -> impl Iterator<Item = MarkId> {
        self.marks(map).filter(|&mark| map[mark].guard.is_none())
    }
}

impl<'m> Counter<'m> {
    pub(super) fn new(map: &'m SourceMap) -> Self {
        Self {
            map,
            first_execution: None,
            paths: vec![Vec::new()],
            extended: FxHashMap::default(),
            stack: Vec::new(),
            tally_at: FxHashMap::default(),
            tallies: Vec::new(),
            guarded_passes: vec![0; map.marks.len()],
            reached: BTreeMap::new(),
        }
    }

    /// Runs `machine` to its end, and returns the cost that was booked.
    pub(super) fn count(
        &mut self,
        machine: &mut dyn Machine,
        execution: ExecutionId,
        test: Option<TestId>,
    ) -> Result<u64, TargetError> {
        let map = self.map;
        self.first_execution.get_or_insert(execution);
        self.stack.clear();
        let mut reached = test.and_then(|test| self.reached.remove(&test)).unwrap_or_default();
        reached.resize(map.marks.len(), false);

        let mut booked = 0;
        let mut guards = Guards::default();
        while machine.outcome().is_none() {
            let frames = machine.frames();
            let spot = Spot { frame: frames.last().map(|frame| frame.position), position: machine.position() };
            let path = self.path_of(frames);
            let index = *self.tally_at.entry((path, spot)).or_insert_with(|| {
                let guarded = spot.marks(map).filter(|&mark| map[mark].guard.is_some()).collect();
                self.tallies.push(Tally { path, spot, spent: Spent::default(), guarded, noted_for: None });
                self.tallies.len() - 1
            });
            let tally = &mut self.tallies[index];

            if tally.noted_for != test {
                tally.noted_for = test;
                spot.unguarded_marks(map).for_each(|mark| reached[mark.index()] = true);
            }
            for &mark in &tally.guarded {
                if guards.pass(map, mark, machine)? {
                    self.guarded_passes[mark.index()] += 1;
                    reached[mark.index()] = true;
                }
            }
            tally.spent.steps += 1;
            let mut has_thrown = false;
            machine.step(&mut |event| match event {
                Event::Cost { kind, amount } => {
                    tally.spent.book(kind, amount);
                    booked += amount;
                }
                Event::Throw { .. } => has_thrown = true,
                Event::Call(_) | Event::Return(_) | Event::Catch => {}
            })?;
            guards.after_step(map, has_thrown, machine)?;
        }
        self.reached.extend(test.map(|test| (test, reached)));
        Ok(booked)
    }

    /// Books what the target counted by itself, and returns how many steps that is.
    pub(super) fn add_counted(
        &mut self,
        counts: InstructionCounts,
        execution: ExecutionId,
        test: Option<TestId>,
    ) -> u64 {
        self.first_execution.get_or_insert(execution);
        let mut all = 0;
        for counted in counts.paths {
            let path = PathId(self.paths.len());
            self.paths.push(counted.calls);
            for (position, steps) in counted.counts {
                let spot = Spot { frame: Some(position), position: Some(position) };
                if let Some(test) = test {
                    let reached = self.reached.entry(test).or_insert_with(|| vec![false; self.map.marks.len()]);
                    spot.marks(self.map).for_each(|mark| reached[mark.index()] = true);
                }
                let spent = Spent { steps, costs: vec![(CostKind::Instruction, steps)] };
                self.tallies.push(Tally { path, spot, spent, guarded: Box::default(), noted_for: test });
                all += steps;
            }
        }
        all
    }

    /// The path of the calls beneath the innermost frame.
    #[inline]
    fn path_of(&mut self, frames: &[Frame]) -> PathId {
        if self.stack.last().map(|top| top.0) != frames.last().map(|frame| frame.activation) {
            self.follow(frames);
        }
        self.stack.last().map_or(ROOT, |top| top.1)
    }

    /// Brings the stack in line with the machine's. A caller's position stays put for as long as its callee lives.
    fn follow(&mut self, frames: &[Frame]) {
        drop_ended(&mut self.stack, frames, |&(activation, _)| activation);
        for index in self.stack.len()..frames.len() {
            let path = match self.stack.last() {
                Some(&(_, path)) => self.extend(path, frames[index - 1].position),
                None => ROOT,
            };
            self.stack.push((frames[index].activation, path));
        }
    }

    fn extend(&mut self, path: PathId, call: Position) -> PathId {
        *self.extended.entry((path, call)).or_insert_with(|| {
            let calls = &self.paths[path.0];
            if calls.contains(&call) {
                return path;
            }
            self.paths.push([calls.as_slice(), &[call]].concat());
            PathId(self.paths.len() - 1)
        })
    }

    pub(super) fn add_to(self, program: &mut ProgramCounts) {
        program.first_execution = program.first_execution.into_iter().chain(self.first_execution).min();
        program.passes.iter_mut().zip(self.guarded_passes).for_each(|(sum, passes)| *sum += passes);
        for Tally { path, spot, spent, .. } in self.tallies {
            spot.unguarded_marks(self.map).for_each(|mark| program.passes[mark.index()] += spent.steps);
            program.paths.entry(self.paths[path.0].clone()).or_default().entry(spot).or_default().add(&spent);
        }
        for (test, reached) in self.reached {
            let all = program.reached.entry(test).or_insert_with(|| vec![false; reached.len()]);
            all.iter_mut().zip(reached).for_each(|(any, here)| *any |= here);
        }
    }
}
