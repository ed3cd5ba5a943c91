//! Storing and preloading integers, and checking slices and cells.
//!
//! `tycho-vm` stores a negative number into an unsigned field as its magnitude, and has other limits for the checks.

use tycho_types::util::BigIntExt;
use tycho_vm::{SafeRc, Stack, VmState};

use super::Row;
use super::stack::{TonStack, fits, operands};
use crate::fault::{Flow, Raised};

pub(super) fn rows() -> Vec<Row> {
    vec![
        // STI, STU
        Row::replace(16, 0xca00..=0xcbff, |vm, opcode| store(operands(vm, 2)?, width(opcode), Form(opcode >> 8 & 1))),
        // STIX to STUXRQ
        Row::replace(16, 0xcf00..=0xcf07, |vm, opcode| {
            let stack = operands(vm, 3)?;
            let bits = stack.pop_width(256 + u16::from(Form(opcode).signed()))?;
            store(stack, bits, Form(opcode))
        }),
        // The long STI to STURQ
        Row::replace(24, 0xcf0800..=0xcf0fff, |vm, opcode| store(operands(vm, 2)?, width(opcode), Form(opcode >> 8))),
        Row::replace(16, 0xcf28..=0xcf2b, store_little_endian),
        Row::replace(16, 0xfa02..=0xfa03, store_variable),
        Row::replace(16, 0xfa06..=0xfa07, store_variable),
        Row::replace(16, 0xd710..=0xd717, preload_padded),
        Row::replace(16, 0xd741..=0xd743, check_slice),
        Row::replace(16, 0xd745..=0xd747, check_slice),
        Row::replace(16, 0xd766..=0xd766, level),
    ]
}

fn width(opcode: u32) -> u16 {
    (opcode & 0xff) as u16 + 1
}

/// The three flags of a store.
#[derive(Clone, Copy)]
struct Form(u32);

impl Form {
    fn signed(self) -> bool {
        self.0 & 1 == 0
    }

    fn reversed(self) -> bool {
        self.0 & 2 != 0
    }

    fn quiet(self) -> bool {
        self.0 & 4 != 0
    }
}

fn store(stack: &mut Stack, bits: u16, form: Form) -> Flow {
    let (builder_at, value_at) = if form.reversed() { (1, 0) } else { (0, 1) };
    let has_room = stack.fetch(builder_at)?.try_as_cell_builder()?.has_capacity(bits, 0);
    let value = stack.fetch(value_at)?.clone();
    if value.raw_ty() != tycho_vm::StackValueType::Int as u8 {
        return Err(Raised::TypeCheck.into());
    }
    let (status, failure) = match value.as_int().filter(|value| fits(value, bits, form.signed())) {
        _ if !has_room => (-1, Raised::CellOverflow),
        None => (1, Raised::RangeCheck),
        Some(value) => {
            stack.items.remove(stack.depth() - 1 - value_at);
            let mut builder = stack.pop_builder()?;
            SafeRc::make_mut(&mut builder).store_bigint_truncate(value, bits, form.signed())?;
            stack.push_raw(builder)?;
            if form.quiet() {
                stack.push_zero()?;
            }
            return Ok(0);
        }
    };
    if !form.quiet() {
        return Err(failure.into());
    }
    stack.push_int(status)?;
    Ok(0)
}

/// STILE4, STULE4, STILE8, STULE8
fn store_little_endian(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (bits, signed) = (if opcode & 2 == 0 { 32 } else { 64 }, opcode & 1 == 0);
    let stack = operands(vm, 2)?;
    let (mut builder, value) = (stack.pop_builder()?, stack.pop_int_or_nan()?);
    if !builder.has_capacity(bits, 0) {
        return Err(Raised::CellOverflow.into());
    }
    let value = value.filter(|value| fits(value, bits, signed)).ok_or(Raised::RangeCheck)?;
    let value = i128::try_from(&*value).map_err(|_| Raised::RangeCheck)?;
    SafeRc::make_mut(&mut builder).store_raw(&value.to_le_bytes(), bits)?;
    stack.push_raw(builder)?;
    Ok(0)
}

/// STGRAMS, STVARINT16, STVARUINT32, STVARINT32
fn store_variable(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (length_bits, signed) = (if opcode & 4 == 0 { 4 } else { 5 }, opcode & 1 == 1);
    let stack = operands(vm, 2)?;
    let (value, mut builder) = (stack.pop_int_or_nan()?, stack.pop_builder()?);
    let max_bits = ((1 << length_bits) - 1) * 8;
    let value = value.filter(|value| fits(value, max_bits, signed)).ok_or(Raised::RangeCheck)?;
    let bytes = value.bitsize(signed).div_ceil(8);
    let target = SafeRc::make_mut(&mut builder);
    target.store_small_uint(bytes as u8, length_bits)?;
    target.store_bigint_truncate(&value, bytes * 8, signed)?;
    stack.push_raw(builder)?;
    Ok(0)
}

/// PLDUZ, which leaves its slice as it is and reads zeros past the end.
fn preload_padded(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let stack = operands(vm, 1)?;
    let mut slice = stack.fetch(0)?.try_as_cell_slice()?.apply();
    let bits = 32 * ((opcode & 7) as u16 + 1);
    let present = bits.min(slice.size_bits());
    let value = slice.load_bigint(present, false)? << (bits - present);
    stack.push(value)?;
    Ok(0)
}

/// CLEVEL, which is the highest level in the mask, and not how many there are.
fn level(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = operands(vm, 1)?;
    let mask = stack.pop_cell()?.level_mask().to_byte();
    stack.push_int(u8::BITS - mask.leading_zeros())?;
    Ok(0)
}

/// SCHKBITS, SCHKREFS, SCHKBITREFS and their quiet forms
fn check_slice(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let stack = operands(vm, 1 + (opcode & 3).count_ones() as usize)?;
    let (refs, bits) = match opcode & 3 {
        1 => (0, stack.pop_width(1023)?),
        2 => (stack.pop_width(1023)?, 0),
        _ => (stack.pop_width(4)?, stack.pop_width(1023)?),
    };
    let size = stack.pop_cs()?.range().size();
    stack.conclude(size.bits >= bits && u16::from(size.refs) >= refs, opcode & 4 != 0, Raised::CellUnderflow)
}
