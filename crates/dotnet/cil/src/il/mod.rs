//! Method bodies and their instructions (ECMA-335 II.25.4 and partition III).

mod body;
mod opcode;
mod variable;

use std::fmt;

pub use body::{Body, Clause, Handler};
pub use opcode::Opcode;
use opcode::OperandKind;
pub use variable::{Usage, Variable};

use crate::{Error, Reader, Result, Token};

/// A count of bytes from the start of a method's IL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct IlOffset(pub u32);

impl fmt::Display for IlOffset {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "IL_{:04X}", self.0)
    }
}

/// What follows an opcode.
#[derive(Clone, Debug, PartialEq)]
pub enum Operand {
    /// Nothing.
    None,
    /// A constant, or a prefix's flags.
    Integer(i64),
    /// A 32-bit constant.
    Single(f32),
    /// A 64-bit constant.
    Double(f64),
    /// The index of an argument or a local.
    Variable(u16),
    /// A type, member, signature or string.
    Token(Token),
    /// Where a branch goes.
    Target(IlOffset),
    /// Where each case of a `switch` goes.
    Targets(Vec<IlOffset>),
}

impl Operand {
    /// Where it may jump to, if it is that of a branch or a `switch`.
    pub fn targets(&self) -> &[IlOffset] {
        match self {
            Self::Target(target) => std::slice::from_ref(target),
            Self::Targets(targets) => targets,
            _ => &[],
        }
    }
}

/// One instruction. A prefix is an instruction of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// Where it starts.
    pub offset: IlOffset,
    /// What it does.
    pub opcode: Opcode,
    /// What it does it with.
    pub operand: Operand,
}

/// The instructions of a body. It ends after the first error.
#[derive(Clone, Debug)]
pub struct Instructions<'a> {
    reader: Reader<'a>,
    length: usize,
}

impl<'a> Instructions<'a> {
    /// Decodes `code` from its start.
    fn new(code: &'a [u8]) -> Self {
        Self { reader: Reader::new(code, "IL"), length: code.len() }
    }

    /// The same code, decoded from another offset.
    pub fn at(self, offset: IlOffset) -> Self {
        Self { reader: self.reader.at(offset.0 as usize), ..self }
    }

    fn read(&mut self) -> Result<Instruction> {
        let reader = &mut self.reader;
        let offset = IlOffset(reader.position() as u32);
        let code = match reader.u8()? {
            0xFE => 0xFE00 | u16::from(reader.u8()?),
            byte => byte.into(),
        };
        let opcode = Opcode::from_code(code).ok_or(Error::UnknownOpcode(code))?;
        // Branches count from the end of the instruction.
        let target = |end: &Reader<'_>, distance: i32| {
            let target = end.position().checked_add_signed(distance as isize).filter(|&target| target < self.length);
            target.map(|target| IlOffset(target as u32)).ok_or(end.malformed("a branch leaves the method"))
        };
        let operand = match opcode.operand() {
            OperandKind::None => Operand::None,
            OperandKind::I8 => Operand::Integer((reader.u8()? as i8).into()),
            OperandKind::I32 => Operand::Integer((reader.u32()? as i32).into()),
            OperandKind::I64 => Operand::Integer(reader.u64()? as i64),
            OperandKind::F32 => Operand::Single(f32::from_bits(reader.u32()?)),
            OperandKind::F64 => Operand::Double(f64::from_bits(reader.u64()?)),
            OperandKind::Variable8 => Operand::Variable(reader.u8()?.into()),
            OperandKind::Variable16 => Operand::Variable(reader.u16()?),
            OperandKind::Token => Operand::Token(Token(reader.u32()?)),
            OperandKind::Target8 => {
                let distance = reader.u8()? as i8;
                Operand::Target(target(reader, distance.into())?)
            }
            OperandKind::Target32 => {
                let distance = reader.u32()? as i32;
                Operand::Target(target(reader, distance)?)
            }
            OperandKind::Switch => {
                let count = reader.u32()? as usize;
                let table = reader.bytes(count.saturating_mul(4))?.as_chunks().0.iter();
                Operand::Targets(table.map(|&case| target(reader, i32::from_le_bytes(case))).collect::<Result<_>>()?)
            }
        };
        Ok(Instruction { offset, opcode, operand })
    }
}

impl Iterator for Instructions<'_> {
    type Item = Result<Instruction>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.reader.is_empty() {
            return None;
        }
        let instruction = self.read();
        if instruction.is_err() {
            self.reader = self.reader.at(self.length);
        }
        Some(instruction)
    }
}
