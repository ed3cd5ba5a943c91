//! A function of the shipped module, decoded: one [`Op`] for each of its instructions.
//!
//! A call keeps its values in *slots*: first the locals, then the operand stack, then the [notes](super::notes). The
//! height of the operand stack at each instruction is fixed, so an op names its slots outright.

use std::ops::Range;

use stackmark_map::{MarkId, Position, SourceMap, UnitId};
use wasmparser::{BlockType, FuncValidator, Operator, ValType, ValidatorResources};
use wasmtime::Trap;

use super::liveness::Liveness;
use super::notes::{Move, Notes};
use super::numeric;
use super::program::Program;
use crate::control::{self, Instruction};
use crate::error::{Error, Result};

/// The type of a slot. An exception carries nothing, so a reference to one is just an `i32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Ty {
    I32,
    I64,
    F32,
    F64,
}

#[derive(Clone, Copy)]
pub(crate) struct Op {
    pub action: Action,
    /// The slot just above the operand stack, before the op runs.
    pub top: u32,
    /// An index into [`Code::marked`], or past its end for an op without marks.
    pub marked: u32,
    /// Whether a loop starts again here. The operand stack is then empty.
    pub is_loop_head: bool,
}

/// What an op does. A target is the index of an op.
#[derive(Clone, Copy)]
pub(crate) enum Action {
    Nothing,
    Unreachable,
    Jump(u32),
    JumpIf(u32),
    JumpUnless(u32),
    /// An index into [`Code::tables`].
    Switch(u32),
    Return,
    Call(UnitId),
    /// With the index of the callee's type.
    CallIndirect(u32),
    Throw,
    Get(u32),
    Set(u32),
    Select,
    Constant(u64),
    Unary(fn(u64) -> u64),
    Binary(fn(u64, u64) -> u64),
    Divide(fn(u64, u64) -> Result<u64, Trap>),
    Load {
        offset: u32,
        size: u8,
    },
    /// A load into an `i32` that extends the sign.
    LoadSigned {
        offset: u32,
        size: u8,
    },
    Store {
        offset: u32,
        size: u8,
    },
    MemorySize,
    MemoryGrow,
    MemoryCopy,
    MemoryFill,
}

/// The marks at one op.
pub(crate) struct Marked {
    pub op: u32,
    /// Their indices in the map.
    pub marks: Range<usize>,
    /// The least number of inlined calls that one of them is in.
    pub level: u32,
    /// The flag that keeps the copy from getting here. It is named by the first mark of the op that tests it: this one,
    /// or an earlier one with no branch in between.
    pub flag: MarkId,
    /// What passing them does to the notes.
    pub moves: Vec<Move>,
}

/// How the blocks of a function nest.
pub(crate) struct Nesting {
    /// For an op that opens a block its `end`, and the other way round.
    pub partners: Vec<u32>,
    /// For an op that opens a block, whether a branch names it.
    pub is_target: Vec<bool>,
}

/// One entry of an operand stack. Ops share the entries that they have in common.
#[derive(Clone, Copy)]
struct Operand {
    ty: Ty,
    beneath: u32,
}

pub(crate) struct Code {
    pub unit: UnitId,
    pub ops: Vec<Op>,
    /// Where each op is in the function.
    pub offsets: Vec<u32>,
    /// The targets of each `br_table`, with the default last.
    pub tables: Vec<Box<[u32]>>,
    pub marked: Vec<Marked>,
    /// The ops of each `try_table` and where it goes on, with inner ones after outer ones.
    handlers: Vec<(Range<u32>, u32)>,
    /// For each op, the top of its operand stack in `operands`.
    stacks: Vec<u32>,
    operands: Vec<Operand>,
    /// The type of each slot. Those of the operand stack vary, and mean nothing here.
    pub types: Vec<Ty>,
    pub parameters: u32,
    /// How many locals there are, parameters included.
    pub locals: u32,
    pub result: Option<Ty>,
    /// Whether its calls are frames of the machine.
    pub is_followed: bool,
    /// Whether it is a method of the run-time library that throws its first argument.
    pub throws: bool,
    pub notes: Notes,
    pub liveness: Liveness,
}

impl Ty {
    pub const ALL: [Self; 4] = [Self::I32, Self::I64, Self::F32, Self::F64];

    pub fn of(ty: ValType) -> Self {
        match ty {
            ValType::I64 => Self::I64,
            ValType::F32 => Self::F32,
            ValType::F64 => Self::F64,
            _ => Self::I32,
        }
    }
}

impl Code {
    pub fn decode(program: &Program, unit: UnitId) -> Result<Self> {
        let function = program.module.function(unit).ok_or(Error::NoFunction(unit.0))?;
        let (body, signature) = (program.module.body(function), program.signature(unit));
        let mut validator = program.validator(unit);
        validator.read_locals(&mut body.get_binary_reader())?;
        let locals = validator.len_locals();
        let instructions = control::instructions(&body)?;

        let mut code = Self {
            unit,
            ops: Vec::with_capacity(instructions.len()),
            offsets: instructions.iter().map(|it| it.address - function.body.start).collect(),
            tables: Vec::new(),
            marked: Vec::new(),
            handlers: Vec::new(),
            stacks: Vec::with_capacity(instructions.len()),
            operands: vec![Operand { ty: Ty::I32, beneath: 0 }],
            types: (0..locals).filter_map(|index| validator.get_local_type(index)).map(Ty::of).collect(),
            parameters: signature.parameters.len() as u32,
            locals,
            result: signature.result,
            is_followed: program.follows(function),
            throws: program.throws(unit),
            notes: Notes::default(),
            liveness: Liveness::default(),
        };
        code.validate(&instructions, &mut validator)?;
        let nesting = Nesting::of(&instructions)?;
        code.translate(&instructions, &nesting)?;
        code.place_marks(program.module.map(), &instructions, &nesting);
        let observed = Notes::plan(&mut code, &program.module);
        code.liveness = Liveness::of(&mut code, &observed);
        Ok(code)
    }

    pub fn position(&self, op: u32) -> Position {
        Position::at(self.unit, self.offsets[op as usize])
    }

    #[inline]
    pub fn marked_at(&self, op: u32) -> Option<&Marked> {
        self.marked.get(self.ops[op as usize].marked as usize)
    }

    /// Where an exception that comes out of an op goes on in this function.
    pub fn handler(&self, op: u32) -> Option<u32> {
        self.handlers.iter().rfind(|(ops, _)| ops.contains(&op)).map(|&(_, target)| target)
    }

    /// The slots and types of the operand stack before an op, from the top.
    pub fn operands(&self, op: u32) -> impl Iterator<Item = (u32, Ty)> {
        let mut entry = self.stacks[op as usize];
        (self.locals..self.ops[op as usize].top).rev().map(move |slot| {
            let Operand { ty, beneath } = self.operands[entry as usize];
            entry = beneath;
            (slot, ty)
        })
    }

    /// Checks the function, and gives each op its operand stack. All that follows relies on the check.
    fn validate(
        &mut self,
        instructions: &[Instruction<'_>],
        validator: &mut FuncValidator<ValidatorResources>,
    ) -> Result<()> {
        let mut stack: Vec<u32> = Vec::new();
        let mut highest = 0;
        for instruction in instructions {
            let top = self.locals + stack.len() as u32;
            self.ops.push(Op { action: Action::Nothing, top, marked: u32::MAX, is_loop_head: false });
            self.stacks.push(stack.last().copied().unwrap_or(0));
            validator.op(instruction.address as usize, &instruction.operator)?;

            // No instruction gives more than one value, so only the top can be new.
            let height = validator.operand_stack_height() as usize;
            stack.truncate(height.saturating_sub(1));
            while stack.len() < height {
                let ty = validator.get_operand_type(height - 1 - stack.len()).flatten().map_or(Ty::I32, Ty::of);
                self.operands.push(Operand { ty, beneath: stack.last().copied().unwrap_or(0) });
                stack.push(self.operands.len() as u32 - 1);
            }
            highest = highest.max(height);
        }
        if validator.control_stack_height() > 0 {
            return Err(Error::Foreign("a function of it has no end"));
        }
        self.types.resize(self.locals as usize + highest, Ty::I32);
        Ok(())
    }

    fn translate(&mut self, instructions: &[Instruction<'_>], nesting: &Nesting) -> Result<()> {
        use Operator::*;
        // Where a branch to each open block lands.
        let mut landings: Vec<u32> = Vec::new();
        for (index, Instruction { operator, .. }) in (0..).zip(instructions) {
            let past_end = nesting.partners[index as usize] + 1;
            let landing = |label: u32| landings[landings.len() - 1 - label as usize];
            let action = match *operator {
                Nop | Drop | Block { .. } => Action::Nothing,
                Loop { .. } if self.ops[index as usize].top == self.locals => {
                    self.ops[index as usize + 1].is_loop_head = true;
                    Action::Nothing
                }
                If { .. } => Action::JumpUnless(past_end),
                TryTable { .. } => {
                    // There is one tag, so the first clause takes every exception.
                    if let Some(&label) = control::labels(operator)?.first() {
                        self.handlers.push((index..past_end, landing(label)));
                    }
                    Action::Nothing
                }
                End if landings.is_empty() => Action::Return,
                End => Action::Nothing,
                Br { relative_depth } => Action::Jump(landing(relative_depth)),
                BrIf { relative_depth } => Action::JumpIf(landing(relative_depth)),
                BrTable { .. } => {
                    self.tables.push(control::labels(operator)?.into_iter().map(landing).collect());
                    Action::Switch(self.tables.len() as u32 - 1)
                }
                _ => plain_action(operator).ok_or(Error::Foreign("it has an instruction that we never write"))?,
            };
            self.ops[index as usize].action = action;
            match operator {
                Loop { .. } => landings.push(index + 1),
                Block { .. } | If { .. } | TryTable { .. } => landings.push(past_end),
                End => _ = landings.pop(),
                _ => {}
            }
        }
        Ok(())
    }

    fn place_marks(&mut self, map: &SourceMap, instructions: &[Instruction<'_>], nesting: &Nesting) {
        let mut next = map.marks.partition_point(|mark| mark.position.unit < self.unit);
        // The flag that every way here has tested, and the same for the start of each open block.
        let mut flag = None;
        let mut flags_outside = Vec::new();
        for (index, instruction) in instructions.iter().enumerate() {
            let position = self.position(index as u32);
            next += map.marks[next..].iter().take_while(|mark| mark.position < position).count();
            let marks = next..next + map.marks[next..].iter().take_while(|mark| mark.position == position).count();
            if let Some(level) = map.marks[marks.clone()].iter().map(|mark| map.inlining_level(mark.scope)).min() {
                self.ops[index].marked = self.marked.len() as u32;
                let flag = *flag.get_or_insert(MarkId::from_index(next));
                self.marked.push(Marked { op: index as u32, marks, level, flag, moves: Vec::new() });
            }
            match instruction.operator {
                Operator::Block { .. } | Operator::TryTable { .. } => flags_outside.push(flag),
                Operator::Loop { .. } | Operator::If { .. } => flags_outside.push(flag.take()),
                Operator::BrIf { .. } => flag = None,
                Operator::End => {
                    let Some(outside) = flags_outside.pop() else { break };
                    let opening = nesting.partners[index] as usize;
                    let is_if = matches!(instructions[opening].operator, Operator::If { .. });
                    // A check for null or for bounds is no branch worth a flag of its own.
                    let is_check = is_if && matches!(instructions[index - 1].operator, Operator::Unreachable);
                    if nesting.is_target[opening] || is_if && !is_check {
                        flag = None;
                    } else if is_check {
                        flag = outside;
                    }
                }
                _ => {}
            }
        }
    }
}

impl Marked {
    /// What passing the first so many of them does.
    pub fn moves_before(&self, step: u32) -> &[Move] {
        &self.moves[..self.moves.partition_point(|it| it.step < step)]
    }
}

impl Nesting {
    /// The instructions must be valid. It refuses blocks and branches that carry values, other than a handler's block.
    pub fn of(instructions: &[Instruction<'_>]) -> Result<Self> {
        let foreign = || Error::Foreign("it has a block or a branch of a kind that we never write");
        let mut nesting = Self { partners: vec![0; instructions.len()], is_target: vec![false; instructions.len()] };
        let mut open: Vec<(usize, BlockType)> = Vec::new();
        for (index, Instruction { operator, .. }) in instructions.iter().enumerate() {
            let is_handler = matches!(operator, Operator::TryTable { .. });
            for label in control::labels(operator)? {
                let &(opening, ty) = open.iter().nth_back(label as usize).ok_or_else(foreign)?;
                if ty != BlockType::Empty && !is_handler {
                    return Err(foreign());
                }
                nesting.is_target[opening] = true;
            }
            match *operator {
                Operator::Block { blockty: ty @ (BlockType::Empty | BlockType::Type(ValType::EXNREF)) }
                | Operator::Loop { blockty: ty @ BlockType::Empty }
                | Operator::If { blockty: ty @ BlockType::Empty } => open.push((index, ty)),
                Operator::TryTable { ref try_table } if try_table.ty == BlockType::Empty => {
                    open.push((index, try_table.ty));
                }
                Operator::Block { .. } | Operator::Loop { .. } | Operator::If { .. } | Operator::TryTable { .. } => {
                    return Err(foreign());
                }
                Operator::End => {
                    if let Some((opening, _)) = open.pop() {
                        (nesting.partners[opening], nesting.partners[index]) = (index as u32, opening as u32);
                    }
                }
                _ => {}
            }
        }
        Ok(nesting)
    }
}

/// The action of an instruction that names no block.
fn plain_action(operator: &Operator<'_>) -> Option<Action> {
    use Operator::*;
    let load = |offset: u64, size| Action::Load { offset: offset as u32, size };
    let store = |offset: u64, size| Action::Store { offset: offset as u32, size };
    Some(match *operator {
        Unreachable => Action::Unreachable,
        Return => Action::Return,
        Call { function_index } => Action::Call(UnitId(function_index)),
        CallIndirect { type_index, table_index: 0 } => Action::CallIndirect(type_index),
        Throw { .. } | ThrowRef => Action::Throw,
        LocalGet { local_index } => Action::Get(local_index),
        LocalSet { local_index } | LocalTee { local_index } => Action::Set(local_index),
        Select => Action::Select,
        I32Load8U { memarg } => load(memarg.offset, 1),
        I32Load16U { memarg } => load(memarg.offset, 2),
        I32Load { memarg } | F32Load { memarg } => load(memarg.offset, 4),
        I64Load { memarg } | F64Load { memarg } => load(memarg.offset, 8),
        I32Load8S { memarg } => Action::LoadSigned { offset: memarg.offset as u32, size: 1 },
        I32Load16S { memarg } => Action::LoadSigned { offset: memarg.offset as u32, size: 2 },
        I32Store8 { memarg } => store(memarg.offset, 1),
        I32Store16 { memarg } => store(memarg.offset, 2),
        I32Store { memarg } | F32Store { memarg } => store(memarg.offset, 4),
        I64Store { memarg } | F64Store { memarg } => store(memarg.offset, 8),
        MemorySize { .. } => Action::MemorySize,
        MemoryGrow { .. } => Action::MemoryGrow,
        MemoryCopy { .. } => Action::MemoryCopy,
        MemoryFill { .. } => Action::MemoryFill,
        _ => return numeric::action(operator),
    })
}
