//! Variable records: where a variable is over a range of native offsets.

use std::fmt;
use std::ops::Range;

use stackmark_cil::IlOffset;

use super::NativeOffset;
use crate::encoding::nibble::{NibbleReader, NibbleWriter};
use crate::{Architecture, Error, Layout, Result, Version};

const WHAT: &str = "variable records";

/// Which variable a record is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariableNumber {
    /// An IL argument, `this` first, or after the arguments an IL local.
    Il(u32),
    /// The handle of a `vararg` call.
    VarargsHandle,
    /// The address at which a struct is returned.
    ReturnBuffer,
    /// The type arguments of shared generic code.
    GenericContext,
    /// The continuation of a runtime-async method. From version 20.
    AsyncContinuation,
    /// The value that the call at this IL offset returned. From version 22. Its range is one byte long.
    CallResult(IlOffset),
    /// A temporary of the compiler's.
    Unknown,
}

impl VariableNumber {
    /// The numbers from -1 down. A version knows the first few, and its lowest number is always `Unknown`.
    const SPECIAL: [Self; 5] = [
        Self::VarargsHandle,
        Self::ReturnBuffer,
        Self::GenericContext,
        Self::AsyncContinuation,
        Self::CallResult(IlOffset(0)),
    ];

    fn from_stored(stored: u32, version: Version) -> Self {
        let bias = version.special_variables();
        match stored {
            0 => Self::Unknown,
            _ if stored < bias => Self::SPECIAL[(bias - stored - 1) as usize],
            _ => Self::Il(stored - bias),
        }
    }

    fn stored(self, version: Version) -> Result<u32> {
        let bias = version.special_variables();
        let same_kind = |special: &Self| std::mem::discriminant(special) == std::mem::discriminant(&self);
        let stored = match self {
            Self::Unknown => Some(0),
            Self::Il(number) => number.checked_add(bias),
            _ => Self::SPECIAL[..bias as usize - 1].iter().position(same_kind).map(|index| bias - 1 - index as u32),
        };
        stored.ok_or(Error::Unencodable("this variable number in this version"))
    }
}

impl fmt::Display for VariableNumber {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Il(number) => number.fmt(f),
            Self::VarargsHandle => f.write_str("varargs-handle"),
            Self::ReturnBuffer => f.write_str("return-buffer"),
            Self::GenericContext => f.write_str("generic-context"),
            Self::AsyncContinuation => f.write_str("async-continuation"),
            Self::CallResult(call) => write!(f, "result-of-{call}"),
            Self::Unknown => f.write_str("unknown"),
        }
    }
}

/// A register number as it is stored. On wasm it is a local, in one of the forms of [`crate::contract`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u32);

/// Memory at a distance from a base register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackSlot {
    /// On wasm always [`STACK_BASE`](crate::contract::STACK_BASE).
    pub base: Register,
    /// In bytes.
    pub offset: i32,
}

/// Where a variable is. In a pair, the low half comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VarLoc {
    /// In a register.
    Reg(Register),
    /// At the address in a register.
    RegByRef(Register),
    /// In a floating-point register.
    RegFp(Register),
    /// On the stack.
    Stk(StackSlot),
    /// At the address in a stack slot.
    StkByRef(StackSlot),
    /// In two registers.
    RegReg(Register, Register),
    /// In a register and a stack slot.
    RegStk(Register, StackSlot),
    /// In a stack slot and a register.
    StkReg(StackSlot, Register),
    /// In two adjacent stack slots of a 32-bit machine.
    Stk2(StackSlot),
    /// This deep in the x87 stack.
    FpStk(u32),
    /// A fixed argument of a `vararg` method, at this offset among them.
    FixedVa(u32),
}

impl VarLoc {
    /// The kind's stored number and its name in the runtime.
    fn kind(self) -> (u32, &'static str) {
        match self {
            Self::Reg(_) => (0, "VLT_REG"),
            Self::RegByRef(_) => (1, "VLT_REG_BYREF"),
            Self::RegFp(_) => (2, "VLT_REG_FP"),
            Self::Stk(_) => (3, "VLT_STK"),
            Self::StkByRef(_) => (4, "VLT_STK_BYREF"),
            Self::RegReg(..) => (5, "VLT_REG_REG"),
            Self::RegStk(..) => (6, "VLT_REG_STK"),
            Self::StkReg(..) => (7, "VLT_STK_REG"),
            Self::Stk2(_) => (8, "VLT_STK2"),
            Self::FpStk(_) => (9, "VLT_FPSTK"),
            Self::FixedVa(_) => (10, "VLT_FIXED_VA"),
        }
    }

    /// The kind's name in the runtime, such as `VLT_REG`.
    pub fn kind_name(self) -> &'static str {
        self.kind().1
    }

    fn read(reader: &mut NibbleReader<'_>, scale: i32) -> Result<Self> {
        let register = |reader: &mut NibbleReader<'_>| reader.unsigned().map(Register);
        let offset = |reader: &mut NibbleReader<'_>| {
            reader.signed()?.checked_mul(scale).ok_or_else(|| Error::malformed(WHAT, "an offset exceeds 32 bits"))
        };
        let slot = |reader: &mut NibbleReader<'_>| {
            Ok::<_, Error>(StackSlot { base: register(reader)?, offset: offset(reader)? })
        };
        Ok(match reader.unsigned()? {
            0 => Self::Reg(register(reader)?),
            1 => Self::RegByRef(register(reader)?),
            2 => Self::RegFp(register(reader)?),
            3 => Self::Stk(slot(reader)?),
            4 => Self::StkByRef(slot(reader)?),
            5 => Self::RegReg(register(reader)?, register(reader)?),
            6 => Self::RegStk(register(reader)?, slot(reader)?),
            7 => Self::StkReg(StackSlot { offset: offset(reader)?, base: register(reader)? }, register(reader)?),
            8 => Self::Stk2(slot(reader)?),
            9 => Self::FpStk(reader.unsigned()?),
            10 => Self::FixedVa(reader.unsigned()?),
            kind => return Err(Error::UnknownLocationKind(kind)),
        })
    }

    fn write(self, writer: &mut NibbleWriter, scale: i32) -> Result<()> {
        let (before, slot, after): (&[u32], _, &[u32]) = match self {
            Self::Reg(register) | Self::RegByRef(register) | Self::RegFp(register) => (&[register.0], None, &[]),
            Self::Stk(slot) | Self::StkByRef(slot) | Self::Stk2(slot) => (&[slot.base.0], Some(slot), &[]),
            Self::RegReg(low, high) => (&[low.0, high.0], None, &[]),
            Self::RegStk(register, slot) => (&[register.0, slot.base.0], Some(slot), &[]),
            Self::StkReg(slot, register) => (&[], Some(slot), &[slot.base.0, register.0]),
            Self::FpStk(number) | Self::FixedVa(number) => (&[number], None, &[]),
        };
        writer.unsigned(self.kind().0);
        before.iter().for_each(|&field| writer.unsigned(field));
        if let Some(StackSlot { offset, .. }) = slot {
            if offset % scale != 0 {
                return Err(Error::Unencodable("an unaligned stack offset on x86"));
            }
            writer.signed(offset / scale)?;
        }
        after.iter().for_each(|&field| writer.unsigned(field));
        Ok(())
    }
}

/// Where a variable is while the code of a range is about to run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableRecord {
    /// Which variable.
    pub variable: VariableNumber,
    /// When.
    pub range: Range<NativeOffset>,
    /// Where.
    pub location: VarLoc,
}

/// x86 stores stack offsets in words.
fn offset_scale(layout: Layout) -> i32 {
    if layout.architecture == Architecture::X86 { 4 } else { 1 }
}

pub(super) fn read(bytes: &[u8], layout: Layout) -> Result<Vec<VariableRecord>> {
    if bytes.is_empty() {
        return Ok(Vec::new());
    }
    let mut reader = NibbleReader::new(bytes, WHAT);
    let count = reader.count(5 * 4)?;
    let mut records = Vec::with_capacity(count);
    for _ in 0..count {
        let mut fields = [reader.unsigned()?, reader.unsigned()?, reader.unsigned()?];
        if layout.version.variable_comes_first() {
            fields.rotate_left(1);
        }
        let [start, length, variable] = fields;
        let (variable, length) = match VariableNumber::from_stored(variable, layout.version) {
            VariableNumber::CallResult(_) => (VariableNumber::CallResult(IlOffset(length)), 1),
            variable => (variable, length),
        };
        let end = start.checked_add(length).ok_or_else(|| Error::malformed(WHAT, "a range exceeds 32 bits"))?;
        let location = VarLoc::read(&mut reader, offset_scale(layout))?;
        records.push(VariableRecord { variable, range: NativeOffset(start)..NativeOffset(end), location });
    }
    reader.finish()?;
    Ok(records)
}

pub(super) fn write(records: &[VariableRecord], layout: Layout) -> Result<Vec<u8>> {
    let mut writer = NibbleWriter::default();
    if !records.is_empty() {
        writer.unsigned(records.len() as u32);
    }
    for VariableRecord { variable, range, location } in records {
        let length = match (variable, range.end.0.checked_sub(range.start.0)) {
            (VariableNumber::CallResult(call), Some(1)) => call.0,
            (VariableNumber::CallResult(_), _) | (_, None) => return Err(Error::Unencodable("this variable range")),
            (_, Some(length)) => length,
        };
        let mut fields = [range.start.0, length, variable.stored(layout.version)?];
        if layout.version.variable_comes_first() {
            fields.rotate_right(1);
        }
        for field in fields {
            writer.unsigned(field);
        }
        location.write(&mut writer, offset_scale(layout))?;
    }
    Ok(writer.finish())
}
