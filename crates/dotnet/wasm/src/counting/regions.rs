//! Where a function needs counters, and how all other counts follow from them.
//!
//! A *region* is a sequence of instructions that always run equally often. Its count is a counter of its own, or an
//! expression over earlier regions. Control that enters a branch leaves by one of its two edges, so one edge gets a
//! counter and the other is the difference. Where edges meet, their counts add up.
//!
//! ```text
//! local.get 0      a = counter 0
//! if
//!   i32.const 1    b = counter 1
//!   drop
//! else
//!   nop            c = a - b
//! end
//! local.get 1      d = b + c
//! ```
//!
//! No such equation holds at a function's entry, at the head of a loop, after a call (which may throw or exit), or at
//! the target of a `br_table` or a handler. Each of those gets a counter.

use stackmark_map::{Position, UnitId};
use wasmparser::{BlockType, Operator};

use crate::Module;
use crate::control::{self, Instruction};
use crate::error::{Error, Result};

/// An index into a function's expressions.
#[derive(Clone, Copy, PartialEq, Eq)]
struct RegionId(usize);

/// How often a region ran, in terms of counters and earlier regions.
enum Expression {
    Counter(u32),
    Sum(Vec<RegionId>),
    Difference { whole: RegionId, part: RegionId },
}

/// What the instrumented copy does at an instruction.
#[derive(Clone, Copy)]
pub(super) enum Probe {
    None,
    /// Adds one to this counter when control falls through the instruction.
    After(u32),
    /// Adds one to this counter when the instruction, a `br_if`, jumps.
    Taken(u32),
    /// Notes the call site with this number before the call, and counts the return.
    Call {
        site: u32,
        counter: u32,
    },
}

/// Consecutive instructions of one region whose counts are reported at one position.
struct Share {
    position: Position,
    region: RegionId,
    instructions: u32,
}

/// The regions of one function.
pub(super) struct Regions {
    pub unit: UnitId,
    /// The method that it is a funclet of, or else the function itself.
    pub root: UnitId,
    /// How many counters it has. Counter 0 is the entry's.
    pub counters: u32,
    /// Its call sites, by their numbers.
    pub calls: Vec<Position>,
    expressions: Vec<Expression>,
    /// In order of position.
    shares: Vec<Share>,
}

/// A `block`, `loop`, `if` or `try_table` whose `end` has not come.
#[derive(Default)]
struct Block {
    is_loop: bool,
    has_values: bool,
    /// The regions that branch to just past its `end`.
    incoming: Vec<RegionId>,
    /// Whether a `br_table` or a handler leads there too. Those edges have no count.
    has_uncounted_edge: bool,
    /// For an `if` whose `else` has not come, the region that skips the first arm.
    skipping: Option<RegionId>,
}

/// The flow of control through a function, up to some instruction.
#[derive(Default)]
struct Flow {
    /// The region of the next instruction. Absent where control cannot come.
    current: Option<RegionId>,
    /// Outermost first. The first is the function's body.
    blocks: Vec<Block>,
    expressions: Vec<Expression>,
    counters: u32,
    calls: Vec<Position>,
}

impl Regions {
    /// Divides a function into regions, and gives the probe of each instruction.
    pub fn plan(module: &Module, unit: UnitId, instructions: &[Instruction<'_>]) -> Result<(Self, Vec<Probe>)> {
        let function = module.function(unit).ok_or(Error::NoFunction(unit.0))?;
        let sites = &module.map().sites;
        let mut next_site = sites.partition_point(|site| site.position.unit < unit);
        let mut first_in_site = None;
        let mut flow = Flow::at_entry();
        let mut shares: Vec<Share> = Vec::new();
        let mut probes = Vec::new();

        for instruction in instructions {
            let position = Position::at(unit, instruction.address - function.body.start);
            while sites.get(next_site).is_some_and(|site| site.position <= position) {
                next_site += 1;
                first_in_site = None;
            }
            if let Some(region) = flow.current {
                // Without marks, tools tell instructions apart only by their sites, so a site needs only one total.
                let position = if function.has_marks { position } else { *first_in_site.get_or_insert(position) };
                match shares.last_mut() {
                    Some(last) if last.position == position && last.region == region => last.instructions += 1,
                    _ => shares.push(Share { position, region, instructions: 1 }),
                }
            }
            probes.push(flow.advance(&instruction.operator, position)?);
        }
        // No code can follow the function's last `end`.
        if let Some(last) = probes.last_mut() {
            *last = Probe::None;
        }
        let Flow { expressions, counters, calls, .. } = flow;
        Ok((Self { unit, root: function.root, counters, calls, expressions, shares }, probes))
    }

    /// How many instructions ran at each reported position, given the counters' values. Zeros are left out.
    pub fn evaluate(&self, counter: impl Fn(u32) -> u64) -> Result<Vec<(Position, u64)>> {
        let counts = region_counts(&self.expressions, counter).ok_or(Error::Unbalanced(self.unit.0))?;
        let mut totals = Vec::new();
        for shares in self.shares.chunk_by(|one, next| one.position == next.position) {
            let total = shares.iter().map(|share| counts[share.region.0] * u64::from(share.instructions)).sum();
            if total > 0 {
                totals.push((shares[0].position, total));
            }
        }
        Ok(totals)
    }
}

/// How often each region ran. Absent if an edge of a branch was taken more often than the branch was reached.
fn region_counts(expressions: &[Expression], counter: impl Fn(u32) -> u64) -> Option<Vec<u64>> {
    let mut counts: Vec<u64> = Vec::with_capacity(expressions.len());
    for expression in expressions {
        counts.push(match expression {
            Expression::Counter(index) => counter(*index),
            Expression::Sum(regions) => regions.iter().map(|region| counts[region.0]).sum(),
            Expression::Difference { whole, part } => counts[whole.0].checked_sub(counts[part.0])?,
        });
    }
    Some(counts)
}

impl Block {
    fn of_type(ty: BlockType) -> Self {
        Self { has_values: ty != BlockType::Empty, ..Self::default() }
    }
}

impl Flow {
    fn at_entry() -> Self {
        let mut flow = Self::default();
        flow.blocks.push(Block { has_values: true, ..Block::default() });
        flow.start_counted_region();
        flow
    }

    /// Moves past an instruction, and gives the probe that it needs.
    fn advance(&mut self, operator: &Operator<'_>, position: Position) -> Result<Probe> {
        match *operator {
            Operator::Block { blockty } => self.blocks.push(Block::of_type(blockty)),
            Operator::Loop { blockty } => {
                self.blocks.push(Block { is_loop: true, ..Block::of_type(blockty) });
                if self.current.is_some() {
                    return Ok(Probe::After(self.start_counted_region()));
                }
            }
            Operator::If { blockty } => return Ok(self.open_if(blockty)),
            Operator::Else => {
                if let Some(block) = self.blocks.last_mut() {
                    block.incoming.extend(self.current);
                    self.current = block.skipping.take();
                }
            }
            Operator::End => return Ok(self.close_block()),
            Operator::TryTable { ref try_table } => {
                self.note_uncounted_edges(operator)?;
                self.blocks.push(Block::of_type(try_table.ty));
            }
            Operator::BrTable { .. } => {
                self.note_uncounted_edges(operator)?;
                self.current = None;
            }
            Operator::Br { relative_depth } => {
                let region = self.current.take();
                if let Some(target) = self.target(relative_depth) {
                    target.incoming.extend(region);
                }
            }
            Operator::BrIf { relative_depth } => return Ok(self.branch_if(relative_depth)),
            _ if control::is_call(operator) && self.current.is_some() => {
                let site = self.calls.len() as u32;
                self.calls.push(position);
                return Ok(Probe::Call { site, counter: self.start_counted_region() });
            }
            _ if !control::falls_through(operator) => self.current = None,
            _ => {}
        }
        Ok(Probe::None)
    }

    fn open_if(&mut self, ty: BlockType) -> Probe {
        let Some(whole) = self.current else {
            self.blocks.push(Block::of_type(ty));
            return Probe::None;
        };
        let (counter, first_arm, rest) = self.split(whole);
        self.blocks.push(Block { skipping: Some(rest), ..Block::of_type(ty) });
        self.current = Some(first_arm);
        Probe::After(counter)
    }

    fn close_block(&mut self) -> Probe {
        let Some(block) = self.blocks.pop() else { return Probe::None };
        // A branch to a loop goes to its head, so nothing joins at its end.
        if block.is_loop {
            return Probe::None;
        }
        if block.has_uncounted_edge {
            return Probe::After(self.start_counted_region());
        }
        let mut incoming = block.incoming;
        incoming.extend(self.current);
        incoming.extend(block.skipping);
        self.current = if incoming.len() > 1 { Some(self.add(Expression::Sum(incoming))) } else { incoming.pop() };
        Probe::None
    }

    fn branch_if(&mut self, label: u32) -> Probe {
        let Some(whole) = self.current else { return Probe::None };
        // The counter goes on the edge that is likely the rarer: the way out of a loop, or else the fall-through.
        // Counting a jump wraps it in an `if`, which could not pass values on.
        let crosses_loop = self.blocks.iter().rev().take(label as usize).any(|inner| inner.is_loop);
        let counts_jump = crosses_loop && self.target(label).is_some_and(|block| !block.is_loop && !block.has_values);
        let (counter, counted, rest) = self.split(whole);
        let (jump, fall_through) = if counts_jump { (counted, rest) } else { (rest, counted) };
        if let Some(target) = self.target(label) {
            target.incoming.push(jump);
        }
        self.current = Some(fall_through);
        if counts_jump { Probe::Taken(counter) } else { Probe::After(counter) }
    }

    fn note_uncounted_edges(&mut self, operator: &Operator<'_>) -> Result<()> {
        if self.current.is_none() {
            return Ok(());
        }
        for label in control::labels(operator)? {
            if let Some(target) = self.target(label) {
                target.has_uncounted_edge = true;
            }
        }
        Ok(())
    }

    /// The block that a label names. Only invalid code has none, and the engine refuses that.
    fn target(&mut self, label: u32) -> Option<&mut Block> {
        self.blocks.iter_mut().nth_back(label as usize)
    }

    /// The two edges of a branch: a new counter, the edge that it counts, and the other edge.
    fn split(&mut self, whole: RegionId) -> (u32, RegionId, RegionId) {
        let (counter, part) = self.add_counter();
        (counter, part, self.add(Expression::Difference { whole, part }))
    }

    /// Makes the next instruction start a region with a counter of its own, and gives that counter.
    fn start_counted_region(&mut self) -> u32 {
        let (counter, region) = self.add_counter();
        self.current = Some(region);
        counter
    }

    fn add_counter(&mut self) -> (u32, RegionId) {
        let counter = self.counters;
        self.counters += 1;
        (counter, self.add(Expression::Counter(counter)))
    }

    fn add(&mut self, expression: Expression) -> RegionId {
        self.expressions.push(expression);
        RegionId(self.expressions.len() - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counts of `if nop else nop end nop`, when it was entered and its first arm was taken so often.
    fn counts(entered: u64, first_arm: u64) -> Result<Vec<u64>> {
        use Operator::{Else, End, If, Nop};
        let (mut flow, mut shares, unit) = (Flow::at_entry(), Vec::new(), UnitId(7));
        for (offset, operator) in (0..).zip([If { blockty: BlockType::Empty }, Nop, Else, Nop, End, Nop]) {
            let position = Position::at(unit, offset);
            shares.push(Share { position, region: flow.current.unwrap(), instructions: 1 });
            flow.advance(&operator, position)?;
        }
        let Flow { expressions, counters, calls, .. } = flow;
        let regions = Regions { unit, root: unit, counters, calls, expressions, shares };
        let totals = regions.evaluate(|counter| [entered, first_arm][counter as usize])?;
        Ok(totals.into_iter().map(|(_, total)| total).collect())
    }

    #[test]
    fn two_counters_give_both_arms_and_the_join() {
        assert_eq!(counts(5, 2).unwrap(), [5, 2, 2, 3, 3, 5]);
    }

    #[test]
    fn an_arm_that_ran_more_often_than_its_branch_is_an_error() {
        assert!(matches!(counts(5, 6), Err(Error::Unbalanced(7))));
    }
}
