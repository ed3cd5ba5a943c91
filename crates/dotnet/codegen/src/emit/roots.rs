//! Where a function makes itself known to the collector and the unwinder.
//!
//! The invariant: at every call, the frame's header is written, each spill slot holds null or something that has been
//! a reference ever since it was stored, and each traced value that is needed afterwards is in its slot.
//!
//! *Setting up* writes the header and clears the spill slots. It is done once, at the latest point outside all loops
//! that comes before every hot call, and each value is spilled once in the same way. A cold call, such as that of a
//! failed check or of an allocation's slow path, does on its own path whatever has not been done by then.

use std::collections::BTreeMap;

use super::liveness::{Liveness, take_at};
use super::lower::Lowered;
use crate::flow::Dominators;
use crate::ir::{BlockId, Callee, Exit, List, Op, Program, Value};

/// With more cold calls than this that would set up by themselves, it is done for them. That is shorter.
const MAX_COLD_SETUPS: usize = 4;

/// Before the instruction with this index, or before the exit.
type Point = (BlockId, usize);

/// What is done at one point.
#[derive(Clone, Debug, Default)]
pub struct Preparation {
    pub set_up: bool,
    pub spills: Vec<Value>,
}

/// For a point, what is always done there, and what only if its instruction does call.
#[derive(Clone, Debug, Default)]
pub struct Preparations {
    pub hot: Preparation,
    pub cold: Preparation,
    /// The traced values that the call leaves alive.
    pub live: Vec<Value>,
}

struct Site {
    point: Point,
    cold: bool,
    /// The traced values that are needed after it.
    live: Vec<Value>,
}

pub struct Roots<'a> {
    program: &'a Program,
    lowered: &'a Lowered,
    liveness: &'a Liveness,
    dominators: &'a Dominators,
    /// The header of the innermost natural loop around each block.
    headers: List<BlockId, Option<BlockId>>,
    irreducible: bool,
    pub spilled: List<Value, bool>,
    pub points: BTreeMap<Point, Preparations>,
}

/// Whether the frame must be ready to be walked when `op` runs.
pub fn is_site(program: &Program, op: &Op) -> bool {
    match op {
        Op::Call(Callee::Direct(method), _) => program.methods[*method].import.is_none(),
        _ => op.may_call() || *op == Op::StackPointer,
    }
}

impl<'a> Roots<'a> {
    pub fn new(program: &'a Program, lowered: &'a Lowered, liveness: &'a Liveness, dominators: &'a Dominators) -> Self {
        let flow = &lowered.flow;
        let mut headers: List<BlockId, _> = vec![None; lowered.body.blocks.len()].into();
        let mut irreducible = false;
        for &header in flow.order() {
            let back = flow.predecessors(header).iter().copied().filter(|&from| flow.is_retreating(from, header));
            let mut pending: Vec<_> = back.collect();
            irreducible |= pending.extract_if(.., |from| !dominators.dominates(header, *from)).count() > 0;
            while let Some(block) = pending.pop() {
                if headers[block].replace(header) != Some(header) && block != header {
                    pending.extend(flow.predecessors(block));
                }
            }
        }
        let spilled = vec![false; lowered.body.values.len()].into();
        Self { program, lowered, liveness, dominators, headers, irreducible, spilled, points: BTreeMap::new() }
    }

    /// Plans one function, whose prolog may have set it up already. Returns whether it calls at all.
    pub fn plan(&mut self, region: &[BlockId], set_up_in_prolog: bool) -> bool {
        let sites = self.sites(region);
        let mut spills: BTreeMap<Value, Point> = BTreeMap::new();
        for site in &sites {
            site.live.iter().for_each(|&value| self.spilled[value] = true);
            for &value in site.live.iter().filter(|_| !site.cold) {
                spills.entry(value).and_modify(|point| *point = self.meet(*point, site.point)).or_insert(site.point);
            }
        }
        for (&value, point) in &mut spills {
            *point = self.hoist(*point, self.liveness.definitions[value]);
            self.points.entry(*point).or_default().hot.spills.push(value);
        }

        let entry = (region[0], 0);
        let place = |cold: bool| {
            let calls = sites.iter().filter(|site| cold || !site.cold).map(|site| site.point);
            let common = calls.chain(spills.values().copied()).reduce(|a, b| self.meet(a, b))?;
            Some(if self.irreducible { entry } else { self.hoist(common, entry) })
        };
        let mut set_up = if set_up_in_prolog { Some(entry) } else { place(false) };
        let uncovered = sites.iter().filter(|site| !self.covers(set_up, site.point));
        if uncovered.map(|site| 1 + usize::from(!spills.is_empty() || !site.live.is_empty())).sum::<usize>()
            > MAX_COLD_SETUPS
        {
            set_up = place(true);
        }
        if let Some(point) = set_up.filter(|_| !set_up_in_prolog) {
            self.points.entry(point).or_default().hot.set_up = true;
        }

        // The last call in the same block that is sure to have been made, whose work need not be done again.
        let mut earlier: Option<&Site> = None;
        for site in sites.iter().filter(|site| site.cold) {
            earlier = earlier.filter(|earlier| earlier.point.0 == site.point.0);
            let unspilled = site.live.iter().copied().filter(|value| {
                !self.covers(spills.get(value).copied(), site.point)
                    && earlier.is_none_or(|earlier| !earlier.live.contains(value))
            });
            let cold = Preparation {
                set_up: earlier.is_none() && !self.covers(set_up, site.point),
                spills: unspilled.collect(),
            };
            if cold.set_up || !cold.spills.is_empty() {
                self.points.entry(site.point).or_default().cold = cold;
            }
            if !is_conditional(&self.lowered.body.blocks[site.point.0].instructions[site.point.1].op) {
                earlier = Some(site);
            }
        }
        let calls = !sites.is_empty();
        for site in sites.into_iter().filter(|site| !site.live.is_empty()) {
            self.points.entry(site.point).or_default().live = site.live;
        }
        calls
    }

    fn sites(&self, region: &[BlockId]) -> Vec<Site> {
        let (body, liveness) = (&self.lowered.body, self.liveness);
        let traced = |value: &Value| body.values[*value].is_traced() && self.lowered.uses[*value] > 0;
        let (mut sites, mut live) = (Vec::new(), Vec::new());
        for &id in region {
            let block = &body.blocks[id];
            live.clear();
            live.extend(liveness.live_in[id].iter().chain(&block.parameters).copied().filter(traced));
            let mut deaths = &liveness.deaths[id][..];
            for (index, instruction) in block.instructions.iter().enumerate() {
                for (_, dead) in take_at(&mut deaths, index).iter().filter(|death| traced(&death.1)) {
                    live.retain(|value| value != dead);
                }
                if is_site(self.program, &instruction.op) {
                    let lands = |value: &Value| {
                        block.landing.is_some_and(|to| liveness.live_in[to].binary_search(value).is_ok())
                    };
                    let returns = !matches!(instruction.op, Op::Check(..));
                    let is_rare = matches!(instruction.op, Op::Call(Callee::Direct(method), _) if self.program.methods[method].rare);
                    sites.push(Site {
                        point: (id, index),
                        cold: is_rare || is_conditional(&instruction.op) || block.exit == Exit::Unreachable,
                        live: live.iter().copied().filter(|value| returns || lands(value)).collect(),
                    });
                }
                live.extend(instruction.result.filter(traced));
            }
        }
        sites
    }

    /// The last point that comes before both on every path, but for exceptions: see [`Roots::hoist`].
    fn meet(&self, mut a: Point, b: Point) -> Point {
        while !self.dominators.dominates(a.0, b.0) {
            a = self.end_of_parent(a.0);
        }
        if a.0 == b.0 { a.min(b) } else { a }
    }

    fn end_of_parent(&self, block: BlockId) -> Point {
        let parent = self.dominators.parent(block).expect("only an entry has no dominator");
        (parent, self.lowered.body.blocks[parent].instructions.len())
    }

    /// Moves a point out of the loops that start after `earliest`, and before any call that may leave its block.
    fn hoist(&self, mut point: Point, earliest: Point) -> Point {
        while let Some(header) = self.headers[point.0]
            && header != earliest.0
            && self.dominators.dominates(earliest.0, header)
        {
            point = self.end_of_parent(header);
        }
        let block = &self.lowered.body.blocks[point.0];
        let from = if point.0 == earliest.0 { earliest.1 } else { 0 };
        let leaves = |&index: &usize| block.landing.is_some() && block.instructions[index].op.may_call();
        (point.0, (from..point.1).find(leaves).unwrap_or(point.1))
    }

    fn covers(&self, done: Option<Point>, point: Point) -> bool {
        done.is_some_and(|done| match done.0 == point.0 {
            true => done.1 <= point.1,
            false => self.dominators.dominates(done.0, point.0),
        })
    }
}

fn is_conditional(op: &Op) -> bool {
    matches!(op, Op::Check(..) | Op::Initialize(..))
}
