//! Where a function needs counters, and how all other counts follow from them.
//!
//! A *run* is instructions that always run equally often. Control that enters a branch leaves by one of its edges, so
//! one edge is counted, preferably the rarer, and the other is the difference. Where edges meet, their counts add up.
//! Only the entry, the heads of loops, the returns from calls and the targets of tables and handlers are counted anew.

use stackmark_map::{Position, UnitId};
use wasmparser::{BlockType, Operator};

use crate::Module;
use crate::control::{self, Instruction};
use crate::error::Result;

/// An index into [`Runs::counts`].
type Run = usize;

/// How often a run ran, in terms of earlier runs.
enum Count {
    Counter(u32),
    Sum(Vec<Run>),
    Difference(Run, Run),
}

/// What the copy does at an instruction.
#[derive(Clone, Copy)]
pub(super) enum Probe {
    None,
    /// Counts once it is behind.
    After(u32),
    /// Counts when this `br_if` jumps.
    Taken(u32),
    /// Notes the call site with this number, and counts the return.
    Call {
        site: u32,
        counter: u32,
    },
}

pub(super) struct Runs {
    pub unit: UnitId,
    pub root: UnitId,
    /// Counter 0 is the entry's.
    pub counters: u32,
    pub calls: Vec<Position>,
    counts: Vec<Count>,
    /// Each position that is reported, with a run and how many of the run's instructions it stands for.
    weights: Vec<(Position, Run, u32)>,
}

#[derive(Default)]
struct Block {
    is_loop: bool,
    has_values: bool,
    /// The runs that get past its `end` other than through it.
    arriving: Vec<Run>,
    /// Whether control also arrives there uncounted.
    is_open: bool,
    /// For an `if` whose `else` has not come, the run that skips the first arm.
    skipping: Option<Run>,
}

impl Runs {
    /// Also gives a probe for each instruction.
    pub fn plan(module: &Module, unit: UnitId, instructions: &[Instruction<'_>]) -> Result<(Self, Vec<Probe>)> {
        let function = module.function(unit).ok_or(crate::Error::Diverged)?;
        let (calls, counts, weights) = Default::default();
        let mut runs = Self { unit, root: function.root, counters: 0, calls, counts, weights };
        let (mut probes, mut blocks) = (Vec::new(), vec![Block { has_values: true, ..Block::default() }]);
        let mut run = Some(runs.counter().0);
        let (sites, mut reported) = (&module.map().sites, None);
        let mut next_site = sites.partition_point(|site| site.position.unit < unit);

        for instruction in instructions {
            let position = Position::at(unit, instruction.address - function.body.start);
            while sites.get(next_site).is_some_and(|site| site.position <= position) {
                (next_site, reported) = (next_site + 1, None);
            }
            if let Some(run) = run {
                let reported = if function.has_marks { position } else { *reported.get_or_insert(position) };
                match runs.weights.last_mut() {
                    Some((last, its_run, weight)) if (*last, *its_run) == (reported, run) => *weight += 1,
                    _ => runs.weights.push((reported, run, 1)),
                }
            }
            probes.push(runs.pass(&instruction.operator, position, &mut run, &mut blocks)?);
        }
        // Nothing can follow the last `end`.
        probes.last_mut().into_iter().for_each(|probe| *probe = Probe::None);
        Ok((runs, probes))
    }

    /// Moves `run` past an instruction. It is absent where control cannot come.
    fn pass(
        &mut self,
        operator: &Operator<'_>,
        at: Position,
        run: &mut Option<Run>,
        blocks: &mut Vec<Block>,
    ) -> Result<Probe> {
        let (before, mut probe) = (*run, Probe::None);
        let mut count_after = |runs: &mut Self| {
            let (run, counter) = runs.counter();
            probe = Probe::After(counter);
            run
        };
        let opened = |ty: BlockType| Block { has_values: ty != BlockType::Empty, ..Block::default() };
        let target = |blocks: &[Block], label: u32| blocks.len().saturating_sub(1 + label as usize);
        match (operator, before) {
            (Operator::Block { blockty }, _) => blocks.push(opened(*blockty)),
            (Operator::Loop { blockty }, _) => {
                blocks.push(Block { is_loop: true, ..opened(*blockty) });
                *run = before.map(|_| count_after(self));
            }
            (Operator::If { blockty }, _) => {
                *run = before.map(|_| count_after(self));
                let skipping = before.zip(*run).map(|(all, taken)| self.add(Count::Difference(all, taken)));
                blocks.push(Block { skipping, ..opened(*blockty) });
            }
            (Operator::Else, _) => {
                if let Some(block) = blocks.last_mut() {
                    block.arriving.extend(before);
                    *run = block.skipping.take();
                }
            }
            (Operator::End, _) => match blocks.pop().filter(|block| !block.is_loop) {
                Some(block) if block.is_open => *run = Some(count_after(self)),
                Some(Block { mut arriving, skipping, .. }) => {
                    arriving.extend(before.into_iter().chain(skipping));
                    *run = if arriving.len() > 1 { Some(self.add(Count::Sum(arriving))) } else { arriving.pop() };
                }
                None => {}
            },
            (Operator::TryTable { .. } | Operator::BrTable { .. }, _) => {
                for label in control::labels(operator)?.into_iter().filter(|_| before.is_some()) {
                    let index = target(blocks, label);
                    blocks.get_mut(index).into_iter().for_each(|block| block.is_open = true);
                }
                match operator {
                    Operator::TryTable { try_table } => blocks.push(opened(try_table.ty)),
                    _ => *run = None,
                }
            }
            (Operator::Br { relative_depth }, Some(_)) => {
                let index = target(blocks, *relative_depth);
                blocks.get_mut(index).into_iter().for_each(|block| block.arriving.extend(run.take()));
            }
            (Operator::BrIf { relative_depth }, Some(all)) => {
                let index = target(blocks, *relative_depth);
                let Some((block, inner)) = blocks[index..].split_first_mut() else { return Ok(probe) };
                let leaves_loop = !block.is_loop && !block.has_values && inner.iter().any(|inner| inner.is_loop);
                let (counted, counter) = self.counter();
                let rest = self.add(Count::Difference(all, counted));
                let (taken, passed) = if leaves_loop { (counted, rest) } else { (rest, counted) };
                block.arriving.push(taken);
                *run = Some(passed);
                return Ok(if leaves_loop { Probe::Taken(counter) } else { Probe::After(counter) });
            }
            (operator, Some(_)) if control::is_call(operator) => {
                let (returned, counter) = self.counter();
                *run = Some(returned);
                self.calls.push(at);
                return Ok(Probe::Call { site: self.calls.len() as u32 - 1, counter });
            }
            (operator, _) => *run = before.filter(|_| control::falls_through(operator)),
        }
        Ok(probe)
    }

    /// How often each reported position ran, given the counters' values. Those that did not are left out.
    pub fn evaluate(&self, counter: impl Fn(u32) -> u64) -> Vec<(Position, u64)> {
        let mut values: Vec<u64> = Vec::with_capacity(self.counts.len());
        for count in &self.counts {
            values.push(match count {
                Count::Counter(index) => counter(*index),
                Count::Sum(runs) => runs.iter().map(|&run| values[run]).sum(),
                Count::Difference(all, part) => values[*all].saturating_sub(values[*part]),
            });
        }
        let groups = self.weights.chunk_by(|a, b| a.0 == b.0);
        let sums = groups
            .map(|group| (group[0].0, group.iter().map(|&(_, run, weight)| values[run] * u64::from(weight)).sum()));
        sums.filter(|&(_, count)| count > 0).collect()
    }

    fn counter(&mut self) -> (Run, u32) {
        self.counters += 1;
        (self.add(Count::Counter(self.counters - 1)), self.counters - 1)
    }

    fn add(&mut self, count: Count) -> Run {
        self.counts.push(count);
        self.counts.len() - 1
    }
}
