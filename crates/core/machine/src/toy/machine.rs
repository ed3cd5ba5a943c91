//! Code that runs. An instruction costs 1, and a call has an overhead besides.

use std::sync::Arc;

use num_bigint::BigInt;
use num_traits::Zero;
use stackmark_map::target::{
    ActivationId, Console, CostKind, Event, Failure, Frame, Kind, Machine, Outcome, Strider, TargetError,
};
use stackmark_map::{Position, UnitId};

use super::language::compute;
use super::program::{Op, Program};

/// The exception of an `assert` whose condition is 0.
pub const FAILED_ASSERTION: i64 = 1;
/// The exception of an operator that gives no value, as in a division by zero.
pub const ARITHMETIC_ERROR: i64 = 2;

const CALL_OVERHEAD: u64 = 3;

pub(super) struct ToyMachine {
    pub program: Arc<Program>,
    /// Kept so that it can start over.
    arguments: Vec<BigInt>,
    frames: Vec<Frame>,
    /// One for each frame. A caller's stack keeps the arguments until the call returns.
    pub stacks: Vec<Vec<BigInt>>,
    steps: u64,
    cost: u64,
    printed: String,
    outcome: Option<Outcome>,
}

impl ToyMachine {
    pub fn new(program: Arc<Program>, arguments: Vec<BigInt>) -> Self {
        let main = UnitId(program.routines.len() as u32 - 1);
        let frames = vec![Frame { activation: ActivationId(0), position: Position::at(main, 0) }];
        let stacks = vec![arguments.clone()];
        Self { program, arguments, frames, stacks, steps: 0, cost: 0, printed: String::new(), outcome: None }
    }

    fn execute(&mut self, op: Op, events: &mut dyn FnMut(Event)) {
        let top = self.frames.len() - 1;
        let stack = &mut self.stacks[top];
        let mut next = self.frames[top].position.offset + 1;
        match op {
            Op::Enter => {}
            Op::Push(value) => stack.push(value),
            Op::Pop => _ = pop(stack),
            Op::Load(slot) => stack.push(stack[slot as usize].clone()),
            Op::Store(slot) => stack[slot as usize] = pop(stack),
            Op::Binary(operator) => {
                let (right, left) = (pop(stack), pop(stack));
                match compute(operator, &left, &right) {
                    Ok(Kind::Integer(integer)) => stack.push(integer.value),
                    Ok(Kind::Boolean(truth)) => stack.push(truth.into()),
                    _ => return self.throw(ARITHMETIC_ERROR, "arithmetic error", events),
                }
            }
            Op::Jump(target) => next = target,
            Op::JumpIfZero(target) => {
                if pop(stack).is_zero() {
                    next = target;
                }
            }
            Op::ThrowIfZero => {
                if pop(stack).is_zero() {
                    return self.throw(FAILED_ASSERTION, "failed assertion", events);
                }
            }
            Op::Print => self.printed += &format!("{}\n", pop(stack)),
            Op::Call(unit) => return self.call(unit, events),
            Op::Return => {
                let result = pop(stack);
                return self.return_with(result, events);
            }
        }
        self.frames[top].position.offset = next;
    }

    /// The caller's position stays on the call.
    fn call(&mut self, unit: UnitId, events: &mut dyn FnMut(Event)) {
        self.charge(CostKind::Overhead("call"), CALL_OVERHEAD, events);
        let stack = &self.stacks[self.stacks.len() - 1];
        let arguments = stack[stack.len() - self.parameters_of(unit)..].to_vec();
        // A step makes at most one call, so its number names that call, and does so again after going back.
        let activation = ActivationId(self.steps);
        self.frames.push(Frame { activation, position: Position::at(unit, 0) });
        self.stacks.push(arguments);
        events(Event::Call(activation));
    }

    fn return_with(&mut self, result: BigInt, events: &mut dyn FnMut(Event)) {
        let callee = self.end_frame(events);
        let parameters = self.parameters_of(callee.position.unit);
        let (Some(caller), Some(stack)) = (self.frames.last_mut(), self.stacks.last_mut()) else {
            return self.finish(0, vec![Kind::integer(result)], None);
        };
        stack.truncate(stack.len() - parameters);
        stack.push(result);
        caller.position.offset += 1;
    }

    /// Nothing catches, so an exception ends the execution.
    fn throw(&mut self, code: i64, meaning: &str, events: &mut dyn FnMut(Event)) {
        events(Event::Throw { code });
        while !self.frames.is_empty() {
            self.end_frame(events);
        }
        let failure = Failure { step: self.steps - 1, meaning: Some(meaning.into()), lacks_code: false };
        self.finish(code, Vec::new(), Some(failure));
    }

    fn end_frame(&mut self, events: &mut dyn FnMut(Event)) -> Frame {
        self.stacks.pop();
        let frame = self.frames.pop().expect("a call is in progress");
        events(Event::Return(frame.activation));
        frame
    }

    fn finish(&mut self, exit_code: i64, results: Vec<Kind>, failure: Option<Failure>) {
        let stdout = self.printed.clone();
        self.outcome = Some(Outcome { exit_code, results, stdout, is_success: failure.is_none(), failure });
    }

    fn charge(&mut self, kind: CostKind, amount: u64, events: &mut dyn FnMut(Event)) {
        self.cost += amount;
        events(Event::Cost { kind, amount });
    }

    fn parameters_of(&self, unit: UnitId) -> usize {
        self.program.routines[unit.0 as usize].parameters
    }
}

fn pop(stack: &mut Vec<BigInt>) -> BigInt {
    stack.pop().expect("the assembler has counted the operands")
}

impl Machine for ToyMachine {
    fn position(&self) -> Option<Position> {
        self.frames.last().map(|frame| frame.position)
    }

    fn frames(&self) -> &[Frame] {
        &self.frames
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn cost(&self) -> u64 {
        self.cost
    }

    fn outcome(&self) -> Option<&Outcome> {
        self.outcome.as_ref()
    }

    fn step(&mut self, events: &mut dyn FnMut(Event)) -> Result<(), TargetError> {
        let Some(position) = self.position() else { return Ok(()) };
        let op = self.program.op_at(position).ok_or("the machine has left its code")?.clone();
        self.steps += 1;
        self.charge(CostKind::Instruction, 1, events);
        self.execute(op, events);
        Ok(())
    }

    /// Goes back by starting over. A real target would start from a checkpoint: see [`crate::Snapshot`].
    fn go_to(&mut self, step: u64) -> Result<(), TargetError> {
        if step < self.steps {
            *self = Self::new(self.program.clone(), self.arguments.clone());
        }
        while self.steps < step && self.outcome.is_none() {
            self.step(&mut |_| {})?;
        }
        Ok(())
    }

    fn rewinds_cheaply(&self) -> bool {
        false
    }

    fn strider(&mut self) -> Option<&mut dyn Strider> {
        Some(self)
    }

    fn console(&self) -> Option<&dyn Console> {
        Some(self)
    }
}

impl Strider for ToyMachine {
    fn stride(&mut self, limit: u64, events: &mut dyn FnMut(u64, Event)) -> Result<(), TargetError> {
        loop {
            let behind = self.steps;
            self.step(&mut |event| events(behind, event))?;
            let Some(position) = self.position() else { return Ok(()) };
            let has_mark = self.program.map.marks_at(position).len() > 0;
            let may_throw = matches!(self.program.op_at(position), Some(Op::Binary(_) | Op::ThrowIfZero));
            if has_mark || may_throw || self.steps >= limit {
                return Ok(());
            }
        }
    }
}

impl Console for ToyMachine {
    fn printed(&self) -> &[u8] {
        self.printed.as_bytes()
    }
}
