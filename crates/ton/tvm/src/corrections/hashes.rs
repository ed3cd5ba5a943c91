//! `HASHEXT`, for which `tycho-vm` lacks Keccak, and the operands of Ed25519 signatures.

use num_bigint::BigInt;
use num_traits::Zero;
use sha2::digest::DynDigest;
use tycho_types::cell::CellDataBuilder;
use tycho_vm::{GasConsumer, GasParams, SafeRc, Stack, VmState};

use super::stack::{TonStack, counted, fits, is_nan, operands};
use super::{INSTRUCTION_GAS, Opcode, Row, delegate, version};
use crate::fault::{Flow, Raised};
use crate::{Entry, since};

pub(super) fn rows() -> Vec<Row> {
    vec![
        Row::replace(24, 0xf90400..=0xf907ff, hash),
        Row::replace(16, 0xf910..=0xf911, refuse_signature)
            .when(|vm, _| vm.stack.items.iter().rev().take(3).any(is_nan) || has_weak_key(vm)),
    ]
}

/// A hash function, and how many bytes it takes for a unit of gas.
fn function(id: i64) -> Result<(Box<dyn DynDigest>, u64), Raised> {
    Ok(match id {
        0 => (Box::new(sha2::Sha256::default()), 33),
        1 => (Box::new(sha2::Sha512::default()), 16),
        2 => (Box::new(blake2::Blake2b512::default()), 19),
        3 => (Box::new(sha3::Keccak256::default()), 11),
        4 => (Box::new(sha3::Keccak512::default()), 6),
        _ => return Err(Raised::RangeCheck),
    })
}

/// HASHEXT, HASHEXTR, HASHEXTA, HASHEXTAR
fn hash(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (reversed, appends, id) = (opcode & 0x100 != 0, opcode & 0x200 != 0, i64::from(opcode & 0xff));
    let (least, builders) = (counted(vm, 2, 2), counted(vm, appends.into(), appends.into()));
    operands(vm, if id == 255 { least } else { 0 })?;
    let stack = SafeRc::make_mut(&mut vm.stack);
    let id = if id == 255 { stack.pop_in(0..=254)? } else { id };
    let count = stack.pop_in(0..=stack.depth() as i64 - 1 - builders as i64)? as usize;
    let (mut function, bytes_per_gas) = function(id)?;
    let mut parts = stack.items.split_off(stack.depth() - count);
    if reversed {
        parts.reverse();
    }

    // Parts need not end on a byte, so whole bytes are hashed as they fill up.
    let (mut pending, mut bytes) = (CellDataBuilder::new(), 0);
    for part in &parts {
        let bits = match part.as_cell_slice() {
            Some(slice) => slice.apply(),
            None => part.try_as_cell_builder()?.as_data_slice(),
        };
        let total = bytes + u64::from(pending.size_bits() + bits.size_bits()) / 8;
        vm.gas.try_consume(1 + total / bytes_per_gas - bytes / bytes_per_gas)?;
        bytes = total;
        let mut rest = bits;
        while !rest.is_data_empty() {
            pending.store_slice_data(rest.load_prefix(rest.size_bits().min(512), 0)?)?;
            let (whole, partial) = pending.raw_data().split_at(usize::from(pending.size_bits() / 8));
            function.update(whole);
            pending = CellDataBuilder::from_raw_data(partial, pending.size_bits() % 8)?;
        }
    }
    if pending.size_bits() > 0 {
        return Err(Raised::CellUnderflow.into());
    }
    push_digest(stack, &function.finalize(), appends)
}

fn push_digest(stack: &mut Stack, digest: &[u8], appends: bool) -> Flow {
    let integer = |word| Entry::integer(num_bigint::BigUint::from_bytes_be(word));
    if appends {
        let mut builder = stack.pop_builder()?;
        SafeRc::make_mut(&mut builder).store_raw(digest, 8 * digest.len() as u16)?;
        stack.push_raw(builder)?;
    } else {
        stack.push_raw(
            if digest.len() == 32 { integer(digest) } else { Entry::tuple(digest.chunks(32).map(integer)) }.0,
        )?;
    }
    Ok(0)
}

/// CHKSIGNU and CHKSIGNS as they were at first, when any number of them cost no more than their 16 bits.
pub(super) fn check_signature_unmetered(vm: &mut VmState<'_>, opcode: Opcode) -> Flow {
    vm.gas.try_consume(INSTRUCTION_GAS + 16)?;
    let meter = std::mem::replace(&mut vm.gas, GasConsumer::new(GasParams::unlimited()));
    let flow = delegate(vm, opcode);
    vm.gas = meter;
    flow
}

/// Whether the key on top is 0 or the neutral point, for which anyone can sign, and the version refuses those.
fn has_weak_key(vm: &VmState<'_>) -> bool {
    let is_weak = |key: &BigInt| key.is_zero() || *key == BigInt::from(1) << 248;
    version(vm) >= since::STRICTER_CURVES
        && !vm.modifiers.chksig_always_succeed
        && vm.stack.items.last().and_then(|key| key.as_int()).is_some_and(is_weak)
}

/// CHKSIGNU and CHKSIGNS with a weak key, or with NaN among their operands, which is out of range once all else is in
/// order.
fn refuse_signature(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let stack = operands(vm, 3)?;
    let key = stack.pop_int_or_nan()?;
    let signature_bits = stack.pop_cs()?.range().size_bits();
    if opcode & 1 == 1 {
        if stack.pop_cs()?.range().size_bits() % 8 != 0 {
            return Err(Raised::CellUnderflow.into());
        }
    } else if !stack.pop_int_or_nan()?.is_some_and(|hash| fits(&hash, 256, false)) {
        return Err(Raised::RangeCheck.into());
    }
    if signature_bits < 512 {
        return Err(Raised::CellUnderflow.into());
    }
    key.ok_or(Raised::RangeCheck)?;
    stack.push_bool(false)?;
    vm.gas.try_consume_check_signature_gas()?;
    Ok(0)
}
