//! The code of each instruction.

use wasm_encoder::ValType;

use super::frame::{ALIGNMENT, SMALL_FRAME};
use super::function::{STACK_POINTER, Writer};
use super::liveness::take_at;
use super::lower::Form;
use super::ranges::Event;
use super::roots::{Preparations, is_site};
use super::{Place, Signature, numeric, wasm_type};
use crate::ir::{Access, BlockId, Callee, Compare, Instruction, MethodId, Op, SelectorId, Shape, Value};

/// The first word of a transition frame.
pub const TRANSITION: u32 = 1;

/// Larger structs are left to `memory.copy` and `memory.fill`, which engines call out for.
const MAX_UNROLLED_SIZE: u32 = 96;

impl Writer<'_> {
    /// Writes a block up to its exit, whose operand it leaves on the stack.
    pub fn instructions(&mut self, id: BlockId, landing: Option<u32>) {
        let plan = self.plan;
        let block = &plan.lowered.body.blocks[id];
        let mut pushes = plan.stacking.pushes.get(id.0 as usize).map_or(&[][..], Vec::as_slice);
        let mut preparations = plan.preparations.range((id, 0)..=(id, usize::MAX)).peekable();
        let none = Preparations::default();
        if let Some(&region) = self.function.regions.get(&id) {
            let header = self.header();
            numeric::store(self.code.op().local_get(header).i32_const(region as i32), Access::I32, 4);
        }
        if let Some(label) = landing {
            self.code.open_try(label);
        }
        let mut marks = 0;
        for (index, instruction) in block.instructions.iter().enumerate() {
            if plan.detailed || is_site(plan.program, &instruction.op) {
                self.origin(instruction.origin);
            }
            take_at(&mut pushes, index).iter().for_each(|&(_, value)| self.push(value));
            let preparations = preparations.next_if(|entry| entry.0.1 == index).map(|entry| entry.1);
            if let Some(preparations) = preparations {
                self.prepare(&preparations.hot);
            }
            if instruction.op.is_step() {
                self.code.mark(id, instruction, marks);
                marks += 1;
            }
            let produces = self.operation(id, instruction, preparations.unwrap_or(&none));
            match instruction.result.map(|result| (result, self.local(result))) {
                Some((result, Some(local))) => {
                    self.code.set(local);
                    self.code.note(Event::Set(local, result));
                }
                Some((result, None)) if plan.stacking.stacked[result] => {}
                _ if produces => _ = self.code.op().drop(),
                _ => {}
            }
        }
        if landing.is_some() {
            self.code.close();
        }
        self.origin(block.exit_origin);
        preparations.for_each(|(_, preparations)| self.prepare(&preparations.hot));
        pushes.iter().for_each(|&(_, value)| self.push(value));
        self.code.note(Event::Exit(id));
    }

    /// Returns whether it leaves a value on the stack.
    fn operation(&mut self, id: BlockId, instruction: &Instruction, site: &Preparations) -> bool {
        let Instruction { result, op, .. } = instruction;
        let (plan, program, lowered) = (self.plan, self.plan.program, &self.plan.lowered);
        let ty = |value: Value| wasm_type(lowered.body.values[value]);
        if is_site(program, op) && !matches!(op, Op::Check(..) | Op::Initialize(..)) {
            self.before_call(id, site);
        }
        match *op {
            Op::Const(_) | Op::Symbol(_) | Op::MethodAddress(_) => unreachable!("constants are forms"),
            Op::Mark | Op::StackedMark | Op::Arm(_) | Op::Exact(..) | Op::Keep(_) | Op::Read(_) => {}
            Op::SlotAddress(slot) => self.push_frame_address(plan.frame.offset(slot)),
            Op::VirtualAddress(selector, _) => self.look_up(selector),
            Op::Unary(op, value) => numeric::unary(&mut self.code.op(), op, ty(value), ty(result.unwrap_or(value))),
            Op::Binary(op, value, _) => numeric::binary(&mut self.code.op(), op, ty(value)),
            Op::Compare(Compare::Eq, value, zero) if lowered.is_integer_zero(zero) => match ty(value) {
                ValType::I64 => _ = self.code.op().i64_eqz(),
                _ => _ = self.code.op().i32_eqz(),
            },
            Op::Compare(op, value, _) => match ty(value) {
                ty @ (ValType::I32 | ValType::I64) => self.code.compare_integers(op, ty == ValType::I64),
                ty => numeric::compare_floats(&mut self.code.op(), op, ty == ValType::F64),
            },
            Op::Select(..) => _ = self.code.op().select(),
            Op::Load { access, offset, .. } => numeric::load(&mut self.code.op(), access, offset),
            Op::Store { access, offset, .. } => numeric::store(&mut self.code.op(), access, offset),
            Op::Copy { to, from, shape } => self.fill(to, Some(from), &program.shapes[shape]),
            Op::Zero(to, shape) => self.fill(to, None, &program.shapes[shape]),
            Op::CopyBytes(..) => _ = self.code.op().memory_copy(0, 0),
            Op::FillBytes(..) => _ = self.code.op().memory_fill(0),
            Op::MemorySize => _ = self.code.op().memory_size(0),
            Op::MemoryGrow(_) => {
                self.code.op().memory_grow(0);
                return true;
            }
            Op::StackAllocate(size) => {
                self.allocate(size);
                return true;
            }
            Op::StackPointer => {
                self.code.get(STACK_POINTER);
                return true;
            }
            Op::Call(Callee::Direct(method), _) => {
                self.call(method);
                return program.methods[method].result.is_some();
            }
            Op::Call(callee, _) => {
                if let Callee::Virtual(selector) = callee {
                    self.look_up(selector);
                }
                let signature = Signature::of_indirect_call(program, &lowered.body, instruction);
                let (entry_point, ty) = (self.scratch(), plan.indices.types[&signature]);
                self.code.op().local_tee(entry_point).local_get(entry_point).call_indirect(0, ty);
                return signature.result.is_some();
            }
            Op::CallFunclet(funclet, exception) => {
                self.code.op().call(plan.function(funclet).index);
                return exception.is_some();
            }
            Op::CallFilter(filter, frame, exception) => {
                self.call_filter(filter, frame, exception);
                return true;
            }
            Op::Check(fault, _) => {
                self.code.negate();
                self.code.note(Event::Exit(id));
                self.cold_call(id, program.runtime.throwers[fault as usize], site);
                self.code.op().unreachable();
                self.code.close();
                self.code.note(Event::Leave(id));
            }
            Op::Initialize(flag, method) => {
                numeric::load(self.code.op().i32_const(program.symbols[flag] as i32), Access::I32, 0);
                self.code.negate();
                self.cold_call(id, method, site);
                self.code.close();
            }
            Op::Bind { variable, offset, access, value, .. } => {
                let place = |value| match lowered.forms[value] {
                    Form::Computed => Some((value, Place::Local(self.local(value)?))),
                    Form::Constant(bits) => Some((value, Place::Constant(bits))),
                    Form::Frame(offset) => Some((value, Place::FrameAddress(offset))),
                    Form::StackPointer => None,
                };
                self.code.note(Event::Bind((variable, offset, access), value.and_then(place)));
            }
        }
        result.is_some()
    }

    fn before_call(&mut self, block: BlockId, site: &Preparations) {
        self.prepare(&site.cold);
        if self.code.tracks {
            let mut kept: Vec<_> = site.live.iter().filter_map(|&value| self.local(value)).collect();
            kept.sort_unstable();
            self.code.note(Event::Collect(kept));
            let landing = self.plan.lowered.body.blocks[block].landing;
            if let Some(landing) = landing {
                self.code.note(Event::Reach(landing));
            }
        }
    }

    /// The arguments are on the stack, all but the portable entry point.
    fn call(&mut self, method: MethodId) {
        if self.plan.program.methods[method].import.is_none() {
            self.code.op().i32_const(0);
        }
        self.code.op().call(self.plan.indices.function_index(method));
    }

    /// Opens an `if` that calls a method without parameters.
    fn cold_call(&mut self, block: BlockId, method: MethodId, site: &Preparations) {
        self.code.open_if();
        self.before_call(block, site);
        self.code.get(STACK_POINTER);
        self.call(method);
    }

    /// Turns an object into the table index of its method.
    fn look_up(&mut self, selector: SelectorId) {
        numeric::load(&mut self.code.op(), Access::I32, 0);
        numeric::load(&mut self.code.op(), Access::I32, self.plan.program.selectors[selector].offset);
    }

    /// More than is left takes the stack pointer below 0, where writing the marker traps.
    fn allocate(&mut self, size: Value) {
        self.code.get(STACK_POINTER);
        self.push(size);
        self.code.op().i32_sub().i32_const(0);
        self.push(size);
        self.code.op().local_get(STACK_POINTER).i32_le_u().select().i32_const(-(ALIGNMENT as i32)).i32_and();
        self.code.op().i32_const(SMALL_FRAME as i32).i32_sub().local_tee(STACK_POINTER);
        numeric::store(self.code.op().i32_const(0), Access::I32, 0);
        numeric::store(self.code.op().local_get(STACK_POINTER).local_get(self.frame_pointer), Access::I32, 4);
        self.code.op().local_get(STACK_POINTER).i32_const(SMALL_FRAME as i32).i32_add();
    }

    fn call_filter(&mut self, filter: Value, frame: Value, exception: Value) {
        let transition = self.scratch();
        self.code.op().local_get(STACK_POINTER).i32_const(SMALL_FRAME as i32).i32_sub().local_tee(transition);
        numeric::store(self.code.op().i32_const(TRANSITION as i32), Access::I32, 0);
        self.code.get(transition);
        self.push(frame);
        numeric::store(&mut self.code.op(), Access::I32, 4);
        self.code.get(transition);
        for value in [frame, exception, filter] {
            self.push(value);
        }
        self.code.op().call_indirect(0, self.plan.indices.types[&Signature::of_handler()]);
    }

    /// Pushes an address but for what can go in a memory offset, and returns that.
    fn push_base(&mut self, address: Value) -> u32 {
        if let Form::Frame(offset) = self.plan.lowered.forms[address] {
            self.code.get(self.frame_pointer);
            return offset;
        }
        self.push(address);
        0
    }

    /// Copies a struct, or clears it if there is nothing to copy from.
    fn fill(&mut self, to: Value, from: Option<Value>, shape: &Shape) {
        if shape.size > MAX_UNROLLED_SIZE {
            self.push(to);
            match from {
                Some(from) => {
                    self.push(from);
                    self.code.op().i32_const(shape.size as i32).memory_copy(0, 0)
                }
                None => self.code.op().i32_const(0).i32_const(shape.size as i32).memory_fill(0),
            };
            return;
        }
        // A load that spans several recent stores has to wait for all of them, so few fields go one by one.
        let by_field = from.is_some() && shape.complete && shape.fields.len() <= 4;
        for (offset, access) in if by_field { shape.fields.clone() } else { chunks(shape.size) } {
            let target = self.push_base(to);
            match from {
                Some(from) => {
                    let source = self.push_base(from);
                    numeric::load(&mut self.code.op(), access, source + offset);
                }
                None => numeric::constant(&mut self.code.op(), wasm_type(access.ty()), 0),
            }
            numeric::store(&mut self.code.op(), access, target + offset);
        }
    }
}

/// The fewest integers that cover so many bytes.
fn chunks(size: u32) -> Vec<(u32, Access)> {
    let (mut chunks, mut offset) = (Vec::new(), 0);
    for access in [Access::I64, Access::I32, Access::U16, Access::U8] {
        while offset + access.size() <= size {
            chunks.push((offset, access));
            offset += access.size();
        }
    }
    chunks
}
