//! A copy of a body in which only what takes code is an instruction.
//!
//! Constants and slot addresses become [`Form`]s, which are written again at each use. Renamings are resolved, constant
//! displacements move into loads and stores, and what nothing uses is gone.

use super::Indices;
use super::frame::Frame;
use crate::flow::Flow;
use crate::ir::{Binary, Body, Callee, Compare, Exit, Instruction, List, Op, Program, Ty, Unary, Value};

/// A larger displacement may stand for a negative one, and a memory offset does not wrap.
const MAX_DISPLACEMENT: u64 = 1 << 24;

/// How code gets hold of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// From an instruction or a parameter.
    Computed,
    Constant(u64),
    /// The address at this offset in the logical frame.
    Frame(u32),
    StackPointer,
}

pub struct Lowered {
    pub body: Body,
    pub flow: Flow,
    pub forms: List<Value, Form>,
    pub uses: List<Value, u32>,
    /// Whether a variable of the user's is bound to it. It then gets a local, even if nothing uses it.
    pub named: List<Value, bool>,
    stack_pointer: Value,
    frame_pointer: Value,
}

impl Lowered {
    pub fn new(program: &Program, indices: &Indices, original: &Body, frame: &Frame) -> Self {
        let mut body = original.clone();
        for block in body.blocks.iter_mut() {
            block.landing = block.landing.filter(|_| block.instructions.iter().any(|it| it.op.may_call()));
        }
        let (stack_pointer, frame_pointer) = (body.values.add(Ty::I32), body.values.add(Ty::I32));
        let count = body.values.len();
        let mut lowered = Self {
            flow: Flow::new(&body),
            body,
            forms: vec![Form::Computed; count].into(),
            uses: vec![0; count].into(),
            named: vec![false; count].into(),
            stack_pointer,
            frame_pointer,
        };
        lowered.forms[stack_pointer] = Form::StackPointer;
        lowered.forms[frame_pointer] = Form::Frame(0);
        lowered.fold(program, indices, frame);
        lowered.count_uses(program);
        lowered
    }

    fn fold(&mut self, program: &Program, indices: &Indices, frame: &Frame) {
        let Body { values, blocks, variables, .. } = &mut self.body;
        // What a variable holds keeps its uses, and so its local. Even for an address in the frame, as no location
        // in a map stands for one.
        let mut held: List<Value, bool> = vec![false; values.len()].into();
        for instruction in blocks.iter().flat_map(|block| &block.instructions) {
            if let Op::Bind { variable, value: Some(value), .. } = instruction.op {
                held[value] |= !variables[variable].by_address;
            }
        }
        let mut same: List<Value, Value> = values.ids().collect();
        let mut sums: List<Value, Option<(Value, u32)>> = vec![None; values.len()].into();
        // For a comparison with 0: what is compared, and whether it holds when that is not 0.
        let mut tests: List<Value, Option<(Value, bool)>> = vec![None; values.len()].into();
        let (forms, frame_pointer) = (&mut self.forms, self.frame_pointer);

        for &id in self.flow.order() {
            blocks[id].instructions.retain_mut(|Instruction { result, op, .. }| {
                op.operands_mut(|value| *value = same[*value]);
                match op {
                    Op::Bind { value: Some(value), .. } => *value = same[*value],
                    Op::Load { address, offset, .. } | Op::Store { address, offset, .. } => {
                        if let Some((base, displacement)) = sums[*address] {
                            (*address, *offset) = (base, *offset + displacement);
                        }
                    }
                    Op::Check(_, condition) => {
                        if let Some((tested, true)) = tests[*condition] {
                            *condition = tested;
                        }
                    }
                    _ => {}
                }
                let Some(result) = *result else { return true };
                let ty = values[result];
                match *op {
                    Op::Const(bits) => forms[result] = Form::Constant(bits),
                    Op::Symbol(symbol) => forms[result] = Form::Constant(program.symbols[symbol].into()),
                    Op::MethodAddress(method) => forms[result] = Form::Constant(indices.table_index(method).into()),
                    Op::SlotAddress(slot) => sums[result] = Some((frame_pointer, frame.offset(slot))),
                    Op::Exact(source, _) | Op::Unary(Unary::Reinterpret, source) => {
                        let keeps_alive = !ty.is_traced() || values[source].is_traced();
                        if values[source].untraced() == ty.untraced()
                            && (keeps_alive && !held[result] || matches!(forms[source], Form::Constant(_)))
                        {
                            same[result] = source;
                            return false;
                        }
                        sums[result] = sums[source].filter(|_| values[source].untraced() == ty.untraced());
                    }
                    Op::Binary(Binary::Add, base, addend) if ty != Ty::I64 => {
                        if let Form::Constant(addend @ ..MAX_DISPLACEMENT) = forms[addend] {
                            let sum = sums[base].or(values[base].is_traced().then_some((base, 0)));
                            sums[result] = sum.map(|(base, displacement)| (base, displacement + addend as u32));
                        }
                    }
                    Op::Compare(compare @ (Compare::Eq | Compare::Ne), tested, zero)
                        if forms[zero] == Form::Constant(0) && values[tested].untraced() == Ty::I32 =>
                    {
                        tests[result] = Some((tested, compare == Compare::Ne));
                    }
                    _ => {}
                }
                if held[result] {
                    (sums[result], tests[result]) = (None, None);
                }
                if let Some((_, offset)) = sums[result].filter(|&(base, _)| base == frame_pointer) {
                    forms[result] = Form::Frame(offset);
                }
                forms[result] == Form::Computed
            });
            let exit = &mut blocks[id].exit;
            exit.operands_mut(|value| *value = same[*value]);
            while let Exit::Branch(condition, edges) = exit
                && let Some((tested, nonzero)) = tests[*condition]
            {
                *condition = tested;
                edges.rotate_left(usize::from(!nonzero));
            }
        }
    }

    /// Uses come before definitions in this order, so one pass removes whole chains.
    fn count_uses(&mut self, program: &Program) {
        let Body { blocks, variables, instances, .. } = &mut self.body;
        let (uses, named) = (&mut self.uses, &mut self.named);
        for &id in self.flow.order().iter().rev() {
            let block = &mut blocks[id];
            block.exit.operands(|&value| uses[value] += 1);
            block.instructions.reverse();
            block.instructions.retain(|Instruction { result, op, .. }| {
                if let Op::Bind { variable, value: Some(value), .. } = *op {
                    named[value] |= program.methods[instances[variables[variable].instance].method].application;
                }
                let needed = !op.is_removable() || result.is_some_and(|result| uses[result] > 0 || named[result]);
                if needed {
                    op.operands(|&value| uses[value] += 1);
                }
                needed
            });
            block.instructions.reverse();
        }
    }

    pub fn is_computed(&self, value: Value) -> bool {
        self.forms[value] == Form::Computed
    }

    /// Appends what must be on the wasm stack when the code of `op` starts. It fetches other operands by itself.
    pub fn stack_operands(&self, program: &Program, op: &Op, out: &mut Vec<Value>) {
        match op {
            Op::Copy { .. } | Op::Zero(..) | Op::StackAllocate(_) | Op::CallFilter(..) | Op::Keep(_) => {}
            &Op::Select(condition, yes, no) => out.extend([yes, no, condition]),
            &Op::Compare(Compare::Eq, value, zero) if self.is_integer_zero(zero) => out.push(value),
            &Op::CallFunclet(_, exception) => {
                out.extend([self.stack_pointer, self.frame_pointer].into_iter().chain(exception));
            }
            Op::Call(Callee::Direct(method), arguments) if program.methods[*method].import.is_some() => {
                out.extend(arguments);
            }
            Op::Call(..) => {
                out.push(self.stack_pointer);
                op.operands(|&value| out.push(value));
                if let Op::Call(Callee::Virtual(_), arguments) = op {
                    out.push(arguments[0]);
                }
            }
            _ => op.operands(|&value| out.push(value)),
        }
    }

    pub fn is_integer_zero(&self, value: Value) -> bool {
        self.forms[value] == Form::Constant(0) && !self.body.values[value].is_float()
    }
}
