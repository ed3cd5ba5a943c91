//! Code at rest. A unit is a function, and an offset is the index of an instruction in it.

use std::sync::Arc;

use num_bigint::BigInt;
use stackmark_map::target::{BinaryOperator, Code, Finding, Instruction, TargetError};
use stackmark_map::{Position, SourceMap, UnitId};

/// An instruction. Each call has a stack of its own, with its variables at the bottom.
#[derive(Clone, Debug)]
pub(super) enum Op {
    /// Does nothing. It bears the function's entry mark, which a loop must not pass again.
    Enter,
    Push(BigInt),
    Pop,
    Load(u32),
    Store(u32),
    Binary(BinaryOperator),
    Jump(u32),
    JumpIfZero(u32),
    ThrowIfZero,
    Print,
    Call(UnitId),
    Return,
}

#[derive(Clone, Debug)]
pub(super) struct Routine {
    pub parameters: usize,
    pub ops: Vec<Op>,
}

/// An assembled program. It runs from its last function.
#[derive(Clone, Debug)]
pub struct Program {
    /// Its map. A test may put a wrong one here.
    pub map: Arc<SourceMap>,
    pub(super) routines: Vec<Routine>,
}

impl Program {
    pub(super) fn op_at(&self, position: Position) -> Option<&Op> {
        self.routines.get(position.unit.0 as usize)?.ops.get(position.offset as usize)
    }
}

impl Code for Program {
    fn instructions(&self) -> Result<Vec<Instruction>, TargetError> {
        let mut instructions = Vec::new();
        for (unit, routine) in (0..).map(UnitId).zip(&self.routines) {
            for (offset, op) in (0..).zip(&routine.ops) {
                instructions.push(Instruction {
                    position: Position::at(unit, offset),
                    text: format!("{op:?}"),
                    depth: 0,
                });
            }
        }
        Ok(instructions)
    }

    fn address(&self, position: Position) -> String {
        format!("{}+{}", position.unit.0, position.offset)
    }

    fn resolve(&self, address: &str) -> Result<Vec<Position>, TargetError> {
        let (unit, offset) = address.split_once('+').ok_or("an address is FUNCTION+OFFSET")?;
        let position = Position::at(UnitId(unit.parse()?), offset.parse()?);
        match self.op_at(position) {
            Some(_) => Ok(vec![position]),
            None => Err(format!("no instruction is at {address}").into()),
        }
    }

    fn check(&self, map: &SourceMap) -> Vec<Finding> {
        let strays = map.marks.iter().filter(|mark| self.op_at(mark.position).is_none());
        strays
            .map(|mark| Finding { position: Some(mark.position), message: "a mark is at no instruction".into() })
            .collect()
    }
}
