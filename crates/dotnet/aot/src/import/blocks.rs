//! Walks the IL that can run, block by block, and joins the evaluation stacks where paths meet.
//!
//! Blocks are taken lowest offset first, so the paths within an expression have all arrived before their join is
//! read. An entry that they agree on stays as it is, constant included; any other becomes a parameter or a slot.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_cil::{Clause, IlOffset, Instruction, Opcode, Usage};
use stackmark_codegen::ir::{BlockId, Compare, Edge, Exit, Op, SlotId, Start, Ty, Value};

use super::arithmetic::Sign;
use super::regions::Region;
use super::{Importer, Item, nesting};
use crate::state_machines::{NOT_BEGUN, StartTest};
use crate::types::TypeId;
use crate::{Error, Result};

/// How an entry of the stack gets into a block.
#[derive(Clone)]
enum Carrier {
    Unchanged(Item),
    Parameter(Ty),
    Slot(SlotId, TypeId),
}

/// The start of an IL block.
struct Label {
    block: BlockId,
    /// Blocks that are to jump here, each with its stack.
    waiting: Vec<(BlockId, Vec<Item>)>,
    /// Set once the block is read.
    carriers: Option<Vec<Carrier>>,
}

/// The state of the walk.
pub struct Walk<'w> {
    pub clauses: &'w [Clause],
    pub regions: Vec<Option<Region>>,
    /// The offsets that start a handler or a filter.
    handlers: FxHashSet<IlOffset>,
    /// The handlers in which no statement starts.
    disposals: Vec<Range<IlOffset>>,
    labels: FxHashMap<IlOffset, Label>,
    pending: BTreeSet<IlOffset>,
    /// Joins that must keep nothing unchanged, as a path gets there after they are read.
    forced: &'w [IlOffset],
    /// One more of those, for which the walk must start again.
    late: Option<IlOffset>,
}

/// Whether an instruction's successor runs after it.
#[derive(PartialEq)]
pub enum Flow {
    Continues,
    Ends,
}

/// Whether a handler is the `finally` that Roslyn writes for a `foreach` or a `using` of a struct. Without marks, it goes
/// entirely if `Dispose` is empty. The `nop` shows that the IL is not optimized, so a `finally` of the source would
/// start with another for its brace.
fn disposes_struct(code: &[Instruction], handler: &Range<IlOffset>) -> bool {
    use Opcode::*;
    let [start, end] = [handler.start, handler.end].map(|edge| code.partition_point(|it| it.offset < edge));
    let opcodes: Vec<_> = code[start..end.max(start)].iter().map(|instruction| instruction.opcode).collect();
    matches!(
        opcodes[..],
        [Ldloca | LdlocaS, Constrained, Callvirt, Nop, Endfinally] | [Ldloca | LdlocaS, Call, Nop, Endfinally]
    )
}

impl Importer<'_, '_, '_> {
    /// Translates a body, or gives one more offset for `forced`.
    pub(super) fn translate_il(
        &mut self,
        il: &stackmark_cil::Body<'_>,
        forced: &[IlOffset],
    ) -> Result<Option<IlOffset>> {
        nesting::check_clauses(&il.clauses)?;
        let code = il.instructions().collect::<Result<Vec<_>, _>>()?;
        let handlers: FxHashSet<_> = il.clauses.iter().flat_map(|it| [it.filter().start, it.handler.start]).collect();
        let mut leaders = handlers.clone();
        leaders.extend(il.clauses.iter().flat_map(|it| [it.protected.start, it.protected.end, it.handler.end]));
        leaders.extend(code.iter().flat_map(|instruction| instruction.operand.targets()));
        let regions = il.clauses.iter().map(|_| None).collect();
        let mut walk = Walk {
            clauses: &il.clauses,
            regions,
            handlers,
            disposals: il.clauses.iter().map(|it| it.handler.clone()).filter(|it| disposes_struct(&code, it)).collect(),
            labels: FxHashMap::default(),
            pending: BTreeSet::new(),
            forced,
            late: None,
        };

        self.declare_locals(il)?;
        self.find_settled(&code);
        self.initialize_on_entry()?;
        self.jump(&mut walk, IlOffset(0))?;
        while let Some(start) = walk.pending.pop_first().filter(|_| walk.late.is_none()) {
            let first = code.binary_search_by_key(&start, |instruction| instruction.offset);
            let first =
                first.map_err(|_| Error::Invalid(format!("control reaches {start}, where no instruction starts")))?;
            self.enter(&mut walk, start)?;
            let end = IlOffset(il.code.len() as u32);
            self.translate_block(&mut walk, &code, first, end, &leaders).map_err(|error| {
                match (error, self.origin.il) {
                    (Error::Invalid(why), Some(at)) => Error::Invalid(format!("{why} at {at}")),
                    (error, _) => error,
                }
            })?;
        }
        Ok(walk.late)
    }

    fn translate_block(
        &mut self,
        walk: &mut Walk<'_>,
        code: &[Instruction],
        first: usize,
        end: IlOffset,
        leaders: &FxHashSet<IlOffset>,
    ) -> Result<()> {
        let mut constraint = None;
        let assembly = &self.universe[self.universe[self.source].def.assembly];
        let is_optimized = assembly.optimized;
        let start_test = if first == 0 { StartTest::of(assembly, code)? } else { None };
        for (index, instruction) in code.iter().enumerate().skip(first) {
            self.origin.il = Some(instruction.offset);
            let follows_nop = code[..index].last().is_some_and(|previous| previous.opcode == Opcode::Nop);
            let is_marked = self.application && !walk.disposals.iter().any(|it| it.contains(&instruction.offset));
            if is_marked && (self.stack.is_empty() || walk.handlers.contains(&instruction.offset)) {
                self.effect(Op::Mark);
            } else if is_marked && (follows_nop || is_optimized) {
                self.effect(Op::StackedMark);
            }
            let next = code.get(index + 1);
            let next_offset = next.map_or(end, |next| next.offset);
            nesting::check_exits(walk.clauses, instruction, next_offset)?;
            let flow = match self.control(walk, instruction, next_offset)? {
                Some(flow) => flow,
                None => self.operation(instruction, next, &mut constraint).map(|()| Flow::Continues)?,
            };
            if flow == Flow::Ends {
                return Ok(());
            }
            if let Some(test) = start_test.filter(|test| test.after == index) {
                self.use_variable(test.state, Usage::Load)?;
                self.push(Item::int(NOT_BEGUN));
                let is_new = self.relate((Compare::Eq, Sign::Signed))?;
                return self.branch(walk, is_new, true, [next_offset; 2]);
            }
            if leaders.contains(&next_offset) {
                return self.jump(walk, next_offset);
            }
        }
        Err(Error::invalid("control runs off the end of the method"))
    }

    /// Ends the current block with a jump to an IL offset, which gets the stack.
    pub(super) fn jump(&mut self, walk: &mut Walk<'_>, target: IlOffset) -> Result<()> {
        let stack = std::mem::take(&mut self.stack);
        if !walk.labels.contains_key(&target) {
            let block = self.block_at(walk, target, 0)?;
            walk.labels.insert(target, Label { block, waiting: Vec::new(), carriers: None });
            walk.pending.insert(target);
        }
        let Some(label) = walk.labels.get_mut(&target) else { return Ok(()) };
        let Some(carriers) = &label.carriers else {
            self.body.blocks[self.block].exit_origin = self.origin;
            label.waiting.push((self.block, stack));
            return Ok(());
        };
        let differs = |(carrier, item): (&Carrier, &Item)| matches!(carrier, Carrier::Unchanged(kept) if kept != item);
        if carriers.iter().zip(&stack).any(differs) {
            walk.late = Some(target);
            return Ok(());
        }
        self.carry(stack, carriers, label.block)
    }

    fn carry(&mut self, stack: Vec<Item>, carriers: &[Carrier], to: BlockId) -> Result<()> {
        if stack.len() != carriers.len() {
            return Err(Error::invalid("paths meet with stacks of different heights"));
        }
        let mut arguments = Vec::new();
        for (item, carrier) in stack.into_iter().zip(carriers) {
            match *carrier {
                Carrier::Unchanged(_) => {}
                Carrier::Parameter(ty) => arguments.push(self.scalar_as(item, ty)?),
                Carrier::Slot(slot, ty) => {
                    let address = self.slot_address(slot);
                    self.store(address, 0, ty, item)?;
                }
            }
        }
        self.end(Exit::Jump(Edge { to, arguments }));
        Ok(())
    }

    /// Starts reading the block at an offset.
    fn enter(&mut self, walk: &mut Walk<'_>, start: IlOffset) -> Result<()> {
        let Some(label) = walk.labels.get_mut(&start) else { return Ok(()) };
        let waiting = std::mem::take(&mut label.waiting);
        let mut carriers = Vec::new();
        for (depth, first) in waiting.first().map_or(&[][..], |(_, stack)| stack).iter().enumerate() {
            let items = || waiting.iter().filter_map(|(_, stack)| stack.get(depth));
            let is_agreed = !walk.forced.contains(&start) && items().all(|item| item == first);
            carriers.push(if is_agreed { Carrier::Unchanged(first.clone()) } else { self.carrier(items())? });
        }
        for (block, stack) in waiting {
            (self.block, self.origin) = (block, self.body.blocks[block].exit_origin);
            self.carry(stack, &carriers, label.block)?;
        }

        (self.block, self.origin.il) = (label.block, Some(start));
        self.stack.clear();
        for carrier in &carriers {
            let item = match *carrier {
                Carrier::Unchanged(ref item) => item.clone(),
                Carrier::Parameter(ty) => self.block_parameter(ty).into(),
                Carrier::Slot(slot, ty) => Item::Struct { address: self.slot_address(slot), ty, owned: true },
            };
            self.push(item);
        }
        label.carriers = Some(carriers);
        Ok(())
    }

    pub(super) fn block_parameter(&mut self, ty: Ty) -> Value {
        let value = self.body.values.add(ty);
        self.body.blocks[self.block].parameters.push(value);
        value
    }

    /// What can hold any of these entries.
    fn carrier<'s>(&mut self, items: impl Iterator<Item = &'s Item>) -> Result<Carrier> {
        let mut widest = Ty::I32;
        for item in items {
            let ty = match *item {
                Item::Value(value, _) => self.ty(value),
                Item::Integer(ty, _) => ty,
                Item::Function(_) => Ty::I64,
                Item::Boxed(..) | Item::Type(_) | Item::Text(_) => Ty::Ref,
                Item::Struct { .. } | Item::TypeHandle(_) | Item::FieldHandle(_) => {
                    let ty = match *item {
                        Item::Struct { ty, .. } => ty,
                        _ => self.universe.core("System.RuntimeTypeHandle", &[])?,
                    };
                    let shape = self.analysis.shape(ty)?;
                    return Ok(Carrier::Slot(self.slot(shape, Start::Undefined), ty));
                }
            };
            let rank = |ty| [Ty::I32, Ty::I64, Ty::Ref, Ty::ByRef, Ty::F32, Ty::F64].iter().position(|&it| it == ty);
            widest = std::cmp::max_by_key(widest, ty, |&ty| rank(ty));
        }
        Ok(Carrier::Parameter(widest))
    }

    /// Ends the current block with a way to each target. `choose` makes the exit from their edges.
    pub(super) fn fork(
        &mut self,
        walk: &mut Walk<'_>,
        targets: &[IlOffset],
        choose: impl FnOnce(Vec<Edge>) -> Exit,
    ) -> Result<()> {
        self.settle()?;
        let (from, stack) = (self.block, std::mem::take(&mut self.stack));
        let mut edges = Vec::new();
        for (arm, &target) in (0..).zip(targets) {
            self.block = from;
            (self.block, self.stack) = (self.sibling(), stack.clone());
            edges.push(self.block.into());
            if self.application {
                self.effect(Op::Arm(arm));
            }
            self.jump(walk, target)?;
        }
        self.block = from;
        self.end(choose(edges));
        Ok(())
    }

    /// Goes to `target` if an entry's truth is `when`, and otherwise to `next`.
    pub(super) fn branch(
        &mut self,
        walk: &mut Walk<'_>,
        test: Item,
        when: bool,
        [target, next]: [IlOffset; 2],
    ) -> Result<()> {
        if let Some(truth) = test.truth() {
            if self.application {
                self.effect(Op::Arm((truth != when).into()));
            }
            return self.jump(walk, if truth == when { target } else { next });
        }
        let mut test = self.scalar(test)?;
        if self.ty(test).is_float() {
            return Err(Error::invalid("a branch tests a float"));
        }
        if self.ty(test) == Ty::I64 {
            test = self.compare_with(Compare::Ne, test, 0);
        }
        self.fork(walk, &[target, next], |edges| {
            let [taken, fallen] = [0, 1].map(|arm| edges[arm].clone());
            Exit::Branch(test, if when { [taken, fallen] } else { [fallen, taken] })
        })
    }
}
