//! One root or funclet: its locals, its prolog, and the upkeep of its frame.

use std::ops::Range;

use wasm_encoder::{Encode, ValType};

use super::code::Code;
use super::control::Structure;
use super::frame::{SMALL_FRAME, SPILL_SIZE};
use super::lower::Form;
use super::plan::{FunctionPlan, Plan};
use super::ranges::{Event, ranges};
use super::roots::Preparation;
use super::{Function, Place, Stretch, numeric, wasm_type};
use crate::ir::{Access, InstanceId, Op, Origin, Start, Value};

pub const STACK_POINTER: u32 = 0;
const PARENT_FRAME: u32 = 1;

/// Engines call out for `memory.fill`, which takes about as long as this many stores.
const MAX_CLEARED_WORDS: usize = 16;

pub struct Writer<'a> {
    pub plan: &'a Plan<'a>,
    pub function: &'a FunctionPlan,
    pub code: Code,
    pub frame_pointer: u32,
    /// The type of each local, parameters first.
    locals: Vec<ValType>,
    scratch: Option<u32>,
    label: Option<u32>,
    exception: Option<u32>,
}

/// The function's record, and its body without the size.
pub fn write(plan: &Plan<'_>, function: &FunctionPlan) -> (Function, Vec<u8>) {
    let lowered = &plan.lowered;
    let region = lowered.flow.region(function.funclet);
    let blocks = || region.iter().map(|&id| &lowered.body.blocks[id]);
    let mut code = Code::default();
    code.tracks = blocks().flat_map(|block| &block.instructions).any(|it| matches!(it.op, Op::Bind { .. }));
    let frame_pointer = match function.funclet {
        Some(_) => PARENT_FRAME,
        None if function.allocates => function.parameters,
        None => STACK_POINTER,
    };
    let locals = function.locals.clone();
    let mut writer =
        Writer { plan, function, code, frame_pointer, locals, scratch: None, label: None, exception: None };
    if blocks().any(|block| plan.dispatch.label.is_some_and(|label| block.parameters == [label])) {
        writer.label = Some(add_local(&mut writer.locals, ValType::I32));
    }

    writer.prolog();
    let prolog_end = writer.code.offset();
    for &parameter in &lowered.body.blocks[region[0]].parameters {
        if let Some(local) = writer.local(parameter) {
            writer.code.note(Event::Set(local, parameter));
        }
    }
    writer.code.note(Event::Reach(region[0]));
    Structure::write(&mut writer, region[0]);
    if !writer.code.dead {
        writer.code.op().unreachable();
    }
    writer.code.depth = 1;
    writer.code.close();
    writer.finish(prolog_end)
}

fn add_local(locals: &mut Vec<ValType>, ty: ValType) -> u32 {
    locals.push(ty);
    locals.len() as u32 - 1
}

impl Writer<'_> {
    /// Whether a variable of the method itself, and not of an inlined one, is bound to the constant null.
    fn binds_null(&self) -> bool {
        let variables = &self.plan.lowered.body.variables;
        self.code.events.iter().any(|(_, event)| match *event {
            Event::Bind((variable, 0, Access::Ref), Some((_, Place::Constant(0)))) => {
                variables[variable].instance == InstanceId(0)
            }
            _ => false,
        })
    }

    fn finish(mut self, prolog_end: u32) -> (Function, Vec<u8>) {
        let null_local = self.binds_null().then(|| add_local(&mut self.locals, ValType::I32));
        let mut body = Vec::new();
        let runs = || self.locals[self.function.parameters as usize..].chunk_by(|a, b| a == b);
        runs().count().encode(&mut body);
        for run in runs() {
            run.len().encode(&mut body);
            run[0].encode(&mut body);
        }
        let start = body.len() as u32;
        body.extend(&self.code.bytes);

        let mut ranges =
            ranges(&self.code.events, &self.plan.lowered.body.values, self.locals.len(), self.code.moment());
        let Code { mut marks, mut stretches, .. } = self.code;
        let edges = ranges.iter_mut().flat_map(|it| [&mut it.range.start.offset, &mut it.range.end.offset]);
        (edges.chain(marks.iter_mut().map(|mark| &mut mark.offset)))
            .chain(stretches.iter_mut().map(|stretch| &mut stretch.0))
            .for_each(|offset| *offset += start);
        let function = Function {
            index: self.function.index,
            funclet: self.function.funclet,
            prolog: start..start + prolog_end,
            size: body.len() as u32,
            stretches,
            marks,
            ranges,
            null_local,
        };
        (function, body)
    }

    /// An `i32` for use within the code of one instruction.
    pub fn scratch(&mut self) -> u32 {
        *self.scratch.get_or_insert_with(|| add_local(&mut self.locals, ValType::I32))
    }

    /// The tag carries nothing, so all landings can keep their exception in one local.
    pub fn exception(&mut self) -> u32 {
        *self.exception.get_or_insert_with(|| add_local(&mut self.locals, ValType::EXNREF))
    }

    pub fn local(&self, value: Value) -> Option<u32> {
        if Some(value) == self.plan.dispatch.label { self.label } else { *self.plan.locals.get(value.0 as usize)? }
    }

    pub fn origin(&mut self, origin: Origin) {
        self.code.stretch(Stretch::Source(origin));
    }

    pub fn push(&mut self, value: Value) {
        let lowered = &self.plan.lowered;
        match lowered.forms[value] {
            Form::Computed => self.code.get(self.local(value).expect("a value that is used has a local")),
            Form::Constant(bits) => numeric::constant(&mut self.code.op(), wasm_type(lowered.body.values[value]), bits),
            Form::Frame(offset) => self.push_frame_address(offset),
            Form::StackPointer => self.code.get(STACK_POINTER),
        }
    }

    pub fn push_frame_address(&mut self, offset: u32) {
        self.code.get(self.frame_pointer);
        if offset > 0 {
            self.code.op().i32_const(offset as i32).i32_add();
        }
    }

    fn prolog(&mut self) {
        let (plan, function) = (self.plan, self.function);
        self.code.stretch(Stretch::Prolog);
        if function.frame_size > 0 {
            self.code.op().local_get(STACK_POINTER).i32_const(function.frame_size as i32).i32_sub();
            if function.allocates {
                self.code.op().local_tee(STACK_POINTER).local_set(self.frame_pointer);
            } else {
                self.code.op().local_set(STACK_POINTER);
            }
        }
        if function.funclet.is_some() {
            debug_assert_eq!(function.frame_size, SMALL_FRAME);
            self.write_header();
            numeric::store(self.code.op().local_get(STACK_POINTER).local_get(PARENT_FRAME), Access::I32, 8);
            return;
        }
        if function.set_up_in_prolog {
            self.write_header();
            self.clear(plan.spills.clone().step_by(8));
        }
        self.clear(plan.frame.cleared.iter().copied());
        for (id, slot) in plan.lowered.body.slots.entries() {
            if let (Start::Parameter(parameter), Some(offset)) = (slot.start, plan.frame.slots[id]) {
                let (within, access) = plan.program.shapes[slot.shape].fields[0];
                self.code.op().local_get(self.frame_pointer).local_get(1 + parameter);
                numeric::store(&mut self.code.op(), access, offset + within);
            }
        }
        // A debugger stops at the entry, where the parameters have not been assigned to yet.
        if plan.method.application && self.code.bytes.is_empty() {
            self.code.op().nop();
        }
    }

    /// The local that holds the address of this function's own header.
    pub fn header(&self) -> u32 {
        if self.function.funclet.is_some() { STACK_POINTER } else { self.frame_pointer }
    }

    fn write_header(&mut self) {
        let words = u64::from(self.function.body_region) << 32 | u64::from(self.function.table_index);
        let header = self.header();
        numeric::store(self.code.op().local_get(header).i64_const(words as i64), Access::I64, 0);
    }

    /// Clears the 8-byte words of the logical frame at these ascending offsets.
    fn clear(&mut self, words: impl Iterator<Item = u32>) {
        for run in words.collect::<Vec<_>>().chunk_by(|a, b| a + 8 == *b) {
            if run.len() > MAX_CLEARED_WORDS {
                self.push_frame_address(run[0]);
                self.code.op().i32_const(0).i32_const(8 * run.len() as i32).memory_fill(0);
                continue;
            }
            for &offset in run {
                numeric::store(self.code.op().local_get(self.frame_pointer).i64_const(0), Access::I64, offset);
            }
        }
    }

    pub fn prepare(&mut self, preparation: &Preparation) {
        let (plan, function) = (self.plan, self.function);
        let slot = |value: &Value| function.spills.start + SPILL_SIZE * plan.spill_slots[*value].unwrap_or_default();
        if preparation.set_up {
            self.write_header();
            let Range { start, end } = function.spills;
            let stored = |offset| offset >= end || preparation.spills.iter().any(|value| slot(value) == offset);
            self.clear((start..end).step_by(8).filter(|&word| !stored(word) || !stored(word + SPILL_SIZE)));
        }
        for value in &preparation.spills {
            self.code.get(self.frame_pointer);
            self.push(*value);
            numeric::store(&mut self.code.op(), Access::Ref, slot(value));
        }
    }
}
