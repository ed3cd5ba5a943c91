//! One function of the copy: the shipped instructions, with a count, sites, and a way in at the head of each loop.
//!
//! Wasm cannot jump into a block. So every body that has loops in it starts with a test of the local `resume`, and can
//! skip to the nested block that leads to the wanted loop:
//!
//! ```text
//! A                     block block
//! loop B end              if resume  br to the end of the first block or the second  end
//! C                       A
//! if                    end
//!   loop D end          if resume is B's  load the slots, clear resume  end
//! end                   loop B end
//!                       C
//!                       end
//!                       if (made true when resuming)  …the same for D…  end
//! ```

mod probes;
mod stores;

use rustc_hash::{FxHashMap, FxHashSet};
use wasm_encoder::{BlockType, BranchHint, Encode, InstructionSink, MemArg, ValType};
use wasmparser::Operator;

use self::stores::Addresses;
use super::{Global, Probes, Savers, Variant, in_side, load, side, value_type};
use crate::control::{self, Instruction};
use crate::error::{Error, Result};
use crate::replay::code::{Action, Code, Nesting, Ty};
use crate::replay::interpreter::BULK;
use crate::replay::liveness::Site;
use crate::replay::notes::{Move, Source};
use crate::replay::program::Program;

/// How many values one saver takes.
const MOST_SAVED_AT_ONCE: usize = 48;
/// Stands for the op that opens the function's own body.
const BODY: u32 = u32::MAX;

/// Which version of a function is written.
#[derive(Clone, Copy)]
pub(super) enum Edition<'a> {
    Copy(Variant),
    Detour {
        probes: &'a Probes,
        /// The shipped module's index of each type that the detour has.
        types: &'a [u32],
    },
}

/// A reason to stop at a site.
#[derive(Clone, Copy)]
enum Test {
    OutOfFuel,
    TooDeep,
    Flag(u32),
    /// A store is to something watched. Its address is in this slot, and this is its offset.
    Watched(u32, u32),
    /// A copy or a fill is long. Its operands end before this slot.
    Long(u32),
    /// A copy or a fill may reach something watched.
    WatchedRange(u32),
}

/// A block of the shipped function whose `end` has not come.
struct Block {
    /// How many blocks of the copy it is in.
    depth: u32,
    /// The first slot of the operand stack that is its own.
    base: u32,
    /// For an `if` that control only gets past by not entering it: what had not been counted on the way in, and which
    /// locals were [recorded](Addresses::recorded).
    bypassed: Option<(u32, Vec<u32>)>,
}

struct Writer<'a> {
    program: &'a Program,
    code: &'a Code,
    edition: Edition<'a>,
    savers: &'a mut Savers,
    instructions: Vec<Instruction<'a>>,
    nesting: Nesting,
    /// For each op that opens a body, the blocks right in it that are loops or have loops in them.
    ways_in: FxHashMap<u32, Vec<u32>>,
    /// Those of them that follow the `end` of a block that skips to them.
    skipped_to: FxHashSet<u32>,

    bytes: Vec<u8>,
    /// Where the branches are that are seldom taken.
    rare: Vec<u32>,
    locals: Vec<ValType>,
    /// The local of each slot that is not one, by the type that it has there.
    slot_locals: FxHashMap<(u32, Ty), u32>,
    fuel: u32,
    /// The fuel on entry.
    entered: u32,
    resume: u32,
    condition: u32,
    blocks: Vec<Block>,
    /// How many blocks of the copy are open.
    depth: u32,
    /// How many ops have run that are not yet taken off the fuel.
    uncounted: u32,
    addresses: Addresses,
}

/// The function's body, and its branches that are seldom taken.
pub(super) fn write(
    program: &Program,
    code: &Code,
    edition: Edition<'_>,
    savers: &mut Savers,
) -> Result<(Vec<u8>, Vec<BranchHint>)> {
    let function = program.module.function(code.unit).ok_or(Error::NoFunction(code.unit.0))?;
    let instructions = control::instructions(&program.module.body(function))?;
    let own = code.types[..code.locals as usize].iter().copied().map(value_type);
    let mut writer = Writer {
        program,
        code,
        edition,
        savers,
        nesting: Nesting::of(&instructions)?,
        ways_in: ways_in(&instructions),
        instructions,
        skipped_to: FxHashSet::default(),
        bytes: Vec::new(),
        rare: Vec::new(),
        locals: own.chain([ValType::I32; 4]).collect(),
        slot_locals: FxHashMap::default(),
        fuel: code.locals,
        entered: code.locals + 1,
        resume: code.locals + 2,
        condition: code.locals + 3,
        blocks: Vec::new(),
        depth: 0,
        uncounted: 0,
        addresses: Addresses::new(code),
    };
    writer.prolog();
    for op in 0..code.ops.len() as u32 {
        writer.op(op)?;
    }

    let mut body = Vec::new();
    let runs: Vec<_> = writer.locals[code.parameters as usize..].chunk_by(|a, b| a == b).collect();
    runs.len().encode(&mut body);
    for run in runs {
        run.len().encode(&mut body);
        run[0].encode(&mut body);
    }
    let start = body.len() as u32;
    let hint = |offset: &u32| BranchHint { branch_func_offset: start + offset, branch_hint_value: 0 };
    let hints = writer.rare.iter().map(hint).collect();
    body.extend(writer.bytes);
    Ok((body, hints))
}

fn ways_in(instructions: &[Instruction<'_>]) -> FxHashMap<u32, Vec<u32>> {
    let (mut ways_in, mut open) = (FxHashMap::<u32, Vec<u32>>::default(), vec![BODY]);
    for (op, instruction) in (0..).zip(instructions) {
        match instruction.operator {
            Operator::Block { .. } | Operator::If { .. } | Operator::TryTable { .. } => open.push(op),
            Operator::Loop { .. } => {
                open.push(op);
                for pair in open.windows(2) {
                    let inner = ways_in.entry(pair[0]).or_default();
                    if inner.last() != Some(&pair[1]) {
                        inner.push(pair[1]);
                    }
                }
            }
            Operator::End => _ = open.pop(),
            _ => {}
        }
    }
    ways_in
}

impl Writer<'_> {
    fn prolog(&mut self) {
        if matches!(self.edition, Edition::Copy(Variant::Plain)) && !self.code.marked.is_empty() {
            self.take_detour();
        }
        let (fuel, entered, resume) = (self.fuel, self.entered, self.resume);
        self.emit().global_get(Global::Fuel as u32).local_tee(fuel).local_set(entered);
        if let Some(note) = self.code.notes.stack_pointer {
            let note = self.local(note, Ty::I32);
            self.emit().local_get(0).local_set(note);
        }
        if self.ways_in.contains_key(&BODY) {
            self.emit().global_get(Global::Resume as u32).local_set(resume);
        }
        self.open_body(BODY);
    }

    fn take_detour(&mut self) {
        let unit = self.code.unit.0;
        self.emit().i32_const(0).i32_load8_u(in_side(side::DETOURS + unit));
        self.rarely().if_(BlockType::Empty);
        for parameter in 0..self.code.parameters {
            self.emit().local_get(parameter);
        }
        let ty = self.program.types[unit as usize];
        self.emit().i32_const(unit as i32).return_call_indirect(1, ty).end();
    }

    fn op(&mut self, op: u32) -> Result<()> {
        let is_reachable = self.instructions[op as usize].is_reachable;
        let is_left_to_interpreter = self.is_left_to_interpreter(op);
        if is_reachable {
            self.site_before(op, is_left_to_interpreter);
            for &it in self.code.marked_at(op).map_or(&[][..], |marked| &marked.moves) {
                self.carry_out(it);
            }
            self.record_store(op);
        }
        self.addresses.follow(self.code, op);
        self.uncounted += 1;

        let operator = self.instructions[op as usize].operator.clone();
        match operator {
            Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } | Operator::TryTable { .. } => {
                self.open(op, &operator);
            }
            Operator::End if !self.blocks.is_empty() => self.close(op),
            Operator::End | Operator::Return => {
                self.publish_fuel();
                self.copy_op(op);
            }
            Operator::Br { relative_depth } => {
                let label = self.label(relative_depth);
                self.count().br(label);
            }
            Operator::BrIf { relative_depth } => {
                let label = self.label(relative_depth);
                self.count().br_if(label);
            }
            Operator::BrTable { ref targets } => {
                let mut labels: Vec<_> = control::labels(&operator)?.into_iter().map(|it| self.label(it)).collect();
                labels.pop();
                let default = self.label(targets.default());
                self.count().br_table(labels, default);
            }
            Operator::Throw { .. } | Operator::ThrowRef => _ = self.emit().unreachable(),
            Operator::MemorySize { .. } => _ = self.emit().global_get(Global::Pages as u32),
            Operator::Call { .. } | Operator::CallIndirect { .. } if !is_reachable || is_left_to_interpreter => {
                self.emit().unreachable();
            }
            Operator::Call { .. } | Operator::CallIndirect { .. } => {
                let fuel = self.fuel;
                self.publish_fuel();
                self.call(op)?;
                self.emit().global_get(Global::Fuel as u32).local_set(fuel);
                self.uncounted = 0;
                self.stop_if(Site::After(op), &[Test::OutOfFuel]);
            }
            _ => self.copy_op(op),
        }
        Ok(())
    }

    fn call(&mut self, op: u32) -> Result<()> {
        let Edition::Detour { types, .. } = self.edition else {
            self.copy_op(op);
            return Ok(());
        };
        let missing = || Error::Foreign("it calls a function that is not in its table");
        let shipped_type = match self.code.ops[op as usize].action {
            Action::Call(callee) => {
                let index = self.program.table_indices[callee.0 as usize].ok_or_else(missing)?;
                self.emit().i32_const(index as i32);
                self.program.types[callee.0 as usize]
            }
            Action::CallIndirect(ty) => ty,
            _ => return Err(missing()),
        };
        let ty = types.iter().position(|&ty| ty == shipped_type).ok_or_else(missing)?;
        self.emit().call_indirect(0, ty as u32);
        Ok(())
    }

    fn is_left_to_interpreter(&self, op: u32) -> bool {
        let code = self.code;
        let action = |op: u32| code.ops.get(op as usize).map(|op| op.action);
        // A call that does not return leads to a throw. Stopping before it spares the callee's arguments a site.
        let fails =
            |op: u32| matches!((action(op), action(op + 1)), (Some(Action::Call(_)), Some(Action::Unreachable)));
        match code.ops[op as usize].action {
            _ if op == 0 && (code.throws || self.program.module.is_entry(code.unit)) => true,
            Action::Throw | Action::MemoryGrow => true,
            Action::Unreachable => op == 0 || !fails(op - 1),
            Action::Call(callee) => fails(op) || self.program.module.function(callee).is_none(),
            _ => false,
        }
    }

    fn site_before(&mut self, op: u32, always_stops: bool) {
        let code = self.code;
        if always_stops {
            self.mirror_operands(op);
            return self.stop(Site::Before(op));
        }
        let mut tests = Vec::new();
        let it = code.ops[op as usize];
        if op == 0 {
            if code.ops.iter().any(|op| matches!(op.action, Action::Call(_) | Action::CallIndirect(_))) {
                tests.extend([Test::OutOfFuel, Test::TooDeep]);
            } else if code.is_followed {
                tests.push(Test::TooDeep);
            }
        }
        if it.is_loop_head {
            tests.push(Test::OutOfFuel);
        }
        if let (Edition::Copy(_), Some(marked)) = (self.edition, code.marked_at(op))
            && marked.flag.index() == marked.marks.start
        {
            tests.push(Test::Flag(marked.flag.0));
        }
        let watches = matches!(self.edition, Edition::Copy(Variant::Watching));
        match it.action {
            Action::Store { offset, .. } if watches => tests.push(Test::Watched(it.top - 2, offset)),
            Action::MemoryCopy | Action::MemoryFill => {
                tests.push(Test::Long(it.top));
                tests.extend(watches.then_some(Test::WatchedRange(it.top)));
            }
            _ => {}
        }
        if !tests.is_empty() {
            self.stop_if(Site::Before(op), &tests);
        }
        // This comes last, because a hit that it counts must be passed.
        if let (Edition::Detour { probes, .. }, Some(marked)) = (self.edition, code.marked_at(op)) {
            self.probe(probes, marked);
        }
    }

    fn stop_if(&mut self, site: Site, tests: &[Test]) {
        self.mirror_operands(match site {
            Site::Before(op) => op,
            Site::After(op) => op + 1,
        });
        if let [test] = *tests {
            self.test(test);
            self.rarely().if_(BlockType::Empty);
        } else {
            self.emit().block(BlockType::Empty).block(BlockType::Empty);
            for &test in tests {
                self.test(test);
                self.rarely().br_if(0);
            }
            self.emit().br(1).end();
        }
        self.stop(site);
        self.emit().end();
    }

    fn test(&mut self, test: Test) {
        let fuel = self.fuel;
        match test {
            Test::OutOfFuel => _ = self.emit().local_get(fuel).i32_const(0).i32_lt_s(),
            Test::TooDeep => {
                let floor = if self.code.is_followed { Global::FollowedFloor } else { Global::Floor };
                self.emit().local_get(0).global_get(floor as u32).i32_lt_u();
            }
            Test::Flag(flag) => _ = self.emit().i32_const(0).i32_load8_u(in_side(side::FLAGS + flag)),
            Test::Watched(address, offset) => {
                let address = self.local(address, Ty::I32);
                self.emit().local_get(address).i32_const(offset as i32).i32_add().i32_const(3).i32_shr_u();
                self.emit().i32_load8_u(in_side(side::WATCHES));
            }
            Test::Long(top) => {
                let length = self.local(top - 1, Ty::I32);
                self.emit().local_get(length).i32_const(BULK as i32).i32_ge_u();
            }
            Test::WatchedRange(top) => {
                let (to, length) = (self.local(top - 3, Ty::I32), self.local(top - 1, Ty::I32));
                self.emit().local_get(to).i32_const(0).i32_load(in_side(side::WATCHED + 4)).i32_lt_u();
                self.emit().local_get(to).local_get(length).i32_add();
                self.emit().i32_const(0).i32_load(in_side(side::WATCHED)).i32_gt_u().i32_and();
            }
        }
    }

    /// Saves the call and returns. The operand stack must have been mirrored.
    fn stop(&mut self, site: Site) {
        if let Site::Before(_) = site {
            self.publish_fuel();
        }
        let mut values = vec![(self.entered, Ty::I32)];
        let code = self.code;
        code.saved_at(site, |slot, ty| values.push((self.local(slot, ty), ty)));
        // Each saver puts its values before those of the last.
        for (index, chunk) in values.chunks(MOST_SAVED_AT_ONCE).enumerate().rev() {
            let mut types = Vec::new();
            if index == 0 {
                self.emit().i64_const(site.encode(code.unit) as i64);
                types.push(Ty::I64);
            }
            for &(local, ty) in chunk {
                self.emit().local_get(local);
                types.push(ty);
            }
            let saver = self.savers.index(types);
            self.emit().call(saver);
        }
        if let Some(ty) = code.result {
            self.constant(ty, 0);
        }
        self.emit().return_();
    }

    /// Gives each operand before an op a copy in a local, because a nested block cannot reach the operand stack. Those
    /// of the blocks around got theirs when this one was opened.
    fn mirror_operands(&mut self, op: u32) {
        let (code, base) = (self.code, self.blocks.last().map_or(0, |block| block.base));
        let own = code.operands(op).take_while(|&(slot, _)| slot >= base);
        let locals: Vec<_> = own.map(|(slot, ty)| self.local(slot, ty)).collect();
        for &local in &locals {
            self.emit().local_set(local);
        }
        for &local in locals.iter().rev() {
            self.emit().local_get(local);
        }
    }

    fn carry_out(&mut self, it: Move) {
        let ty = self.code.types[it.to as usize];
        self.push(it.from, ty);
        let local = self.local(it.to, ty);
        self.emit().local_set(local);
    }

    /// A slot of another type than `ty` gives its bits, as an `i64`.
    fn push(&mut self, source: Source, ty: Ty) {
        match source {
            Source::Constant(bits) => self.constant(ty, bits),
            Source::Stamp(address) => {
                let word = MemArg { offset: address.into(), align: 0, memory_index: 0 };
                self.emit().i32_const(0).i32_load(word).i32_const(1).i32_add();
            }
            Source::Slot(slot) => {
                let own = self.code.types[slot as usize];
                let local = self.local(slot, own);
                self.emit().local_get(local);
                match own {
                    _ if own == ty => {}
                    Ty::F64 => _ = self.emit().i64_reinterpret_f64(),
                    Ty::F32 => _ = self.emit().i32_reinterpret_f32().i64_extend_i32_u(),
                    Ty::I32 | Ty::I64 => _ = self.emit().i64_extend_i32_u(),
                }
            }
        }
    }

    /// A `try_table` becomes a plain block, and a handler's block gives an `i32`.
    fn open(&mut self, op: u32, operator: &Operator<'_>) {
        let (is_if, condition) = (matches!(operator, Operator::If { .. }), self.condition);
        let base = self.code.ops[op as usize + 1].top;
        if base > self.code.locals && self.instructions[op as usize].is_reachable {
            self.mirror_operands(op);
        }
        if self.skipped_to.contains(&op) {
            if is_if {
                self.emit().local_set(condition);
            }
            self.count().end();
            self.depth -= 1;
            if is_if {
                self.emit().local_get(condition);
            }
        }

        let end = self.nesting.partners[op as usize] as usize;
        let is_dead_end = is_if && !self.instructions[end].is_reachable && !self.nesting.is_target[op as usize];
        match operator {
            Operator::If { .. } if is_dead_end => {
                // A failed check is rare, and an early return need not be.
                let is_check = matches!(self.instructions[end - 1].operator, Operator::Unreachable);
                if is_check { self.rarely() } else { self.emit() }.if_(BlockType::Empty);
            }
            Operator::If { .. } => _ = self.count().if_(BlockType::Empty),
            Operator::Loop { .. } => {
                self.count();
                self.addresses.recorded.clear();
                self.resume_at(op + 1);
                self.emit().loop_(BlockType::Empty);
            }
            Operator::Block { blockty: wasmparser::BlockType::Type(_) } => {
                self.emit().block(BlockType::Result(ValType::I32));
            }
            _ => _ = self.emit().block(BlockType::Empty),
        }
        let bypassed = is_dead_end.then(|| (self.uncounted, self.addresses.recorded.clone()));
        self.blocks.push(Block { depth: self.depth, base, bypassed });
        self.depth += 1;
        self.open_body(op);
    }

    /// Writes the way from the start of a body to each of its blocks that leads to a loop.
    fn open_body(&mut self, opening: u32) {
        let Some(inner) = self.ways_in.remove(&opening) else { return };
        // Where one block opens right after another, there is nothing to skip.
        let has_site = self.code.ops[inner[0] as usize].is_loop_head || self.code.marked_at(inner[0]).is_some();
        if opening != BODY && inner == [opening + 1] && !has_site {
            return;
        }
        let (resume, condition, count) = (self.resume, self.condition, inner.len() as u32);
        for _ in 0..count {
            self.emit().block(BlockType::Empty);
        }
        self.emit().local_get(resume);
        self.rarely().if_(BlockType::Empty).i32_const(1).local_set(condition);
        for (label, &block) in (1..count).zip(&inner) {
            let end = self.nesting.partners[block as usize];
            self.emit().local_get(resume).i32_const(end as i32).i32_le_u().br_if(label);
        }
        self.emit().br(count).end();
        self.depth += count;
        self.skipped_to.extend(inner);
    }

    /// Takes a call over from the interpreter, if it stands at this head of a loop.
    fn resume_at(&mut self, head: u32) {
        let (code, resume, fuel) = (self.code, self.resume, self.fuel);
        self.emit().local_get(resume).i32_const(head as i32).i32_eq();
        self.rarely().if_(BlockType::Empty);
        code.saved_at(Site::Before(head), |slot, ty| {
            let local = self.local(slot, ty);
            load(self.emit().i32_const(0), ty, side::SLOTS + 8 * slot);
            self.emit().local_set(local);
        });
        self.emit().i32_const(0).local_tee(resume).global_set(Global::Resume as u32);
        self.emit().global_get(Global::Fuel as u32).local_set(fuel).end();
    }

    fn close(&mut self, op: u32) {
        let Some(block) = self.blocks.pop() else { return };
        let opening = self.nesting.partners[op as usize] as usize;
        let joins = match self.instructions[opening].operator {
            Operator::Loop { .. } => false,
            Operator::If { .. } => true,
            _ => self.nesting.is_target[opening],
        };
        match block.bypassed {
            Some(before) => (self.uncounted, self.addresses.recorded) = before,
            None if joins => {
                self.count();
                self.addresses.recorded.clear();
            }
            None => {}
        }
        self.emit().end();
        self.depth -= 1;
    }

    fn label(&self, shipped: u32) -> u32 {
        self.depth - 1 - self.blocks[self.blocks.len() - 1 - shipped as usize].depth
    }

    /// Brings the fuel up to date, as it must be where control branches or joins.
    fn count(&mut self) -> InstructionSink<'_> {
        let (fuel, uncounted) = (self.fuel, std::mem::take(&mut self.uncounted));
        if uncounted > 0 {
            self.emit().local_get(fuel).i32_const(uncounted as i32).i32_sub().local_set(fuel);
        }
        self.emit()
    }

    /// Puts the fuel where other functions find it.
    fn publish_fuel(&mut self) {
        let (fuel, uncounted) = (self.fuel, self.uncounted);
        self.emit().local_get(fuel).i32_const(uncounted as i32).i32_sub().global_set(Global::Fuel as u32);
    }

    fn local(&mut self, slot: u32, ty: Ty) -> u32 {
        if slot < self.code.locals {
            return slot;
        }
        *self.slot_locals.entry((slot, ty)).or_insert_with(|| {
            self.locals.push(value_type(ty));
            self.locals.len() as u32 - 1
        })
    }

    fn constant(&mut self, ty: Ty, bits: u64) {
        match ty {
            Ty::I32 => self.emit().i32_const(bits as i32),
            Ty::I64 => self.emit().i64_const(bits as i64),
            Ty::F32 => self.emit().f32_const(f32::from_bits(bits as u32).into()),
            Ty::F64 => self.emit().f64_const(f64::from_bits(bits).into()),
        };
    }

    fn copy_op(&mut self, op: u32) {
        let start = self.instructions[op as usize].address as usize;
        let end = self.instructions.get(op as usize + 1).map_or(start + 1, |next| next.address as usize);
        self.bytes.extend(&self.program.module.wasm()[start..end]);
    }

    /// For a branch that is seldom taken.
    fn rarely(&mut self) -> InstructionSink<'_> {
        self.rare.push(self.bytes.len() as u32);
        self.emit()
    }

    fn emit(&mut self) -> InstructionSink<'_> {
        InstructionSink::new(&mut self.bytes)
    }
}
