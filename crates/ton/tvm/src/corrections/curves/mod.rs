//! The elliptic-curve instructions that `tycho-vm` lacks.

mod bls;
mod bls_group;
mod ecdsa;
mod ristretto;

use num_bigint::{BigInt, Sign};
use tycho_vm::{OwnedCellSlice, SafeRc};

use super::Row;
use crate::fault::{Fault, Raised};

pub(super) fn rows() -> Vec<Row> {
    [bls::rows(), ecdsa::rows(), ristretto::rows()].into_iter().flatten().collect()
}

/// An operand that may be NaN.
type Integer = Option<SafeRc<BigInt>>;

/// An unsigned 256-bit integer, most significant byte first.
fn word(integer: &Integer) -> Result<[u8; 32], Raised> {
    let value = integer.as_deref().filter(|value| value.sign() != Sign::Minus && value.bits() <= 256);
    let digits = value.ok_or(Raised::RangeCheck)?.magnitude().to_bytes_be();
    let mut word = [0; 32];
    word[32 - digits.len()..].copy_from_slice(&digits);
    Ok(word)
}

fn integer(word: &[u8]) -> BigInt {
    BigInt::from_bytes_be(Sign::Plus, word)
}

/// `value` modulo `order`, least significant byte first.
fn scalar(value: &BigInt, order: &BigInt) -> [u8; 32] {
    let digits = ((value % order + order) % order).magnitude().to_bytes_le();
    let mut scalar = [0; 32];
    scalar[..digits.len()].copy_from_slice(&digits);
    scalar
}

/// The first `count` bytes of a slice.
fn first_bytes(slice: &OwnedCellSlice, count: usize) -> Result<Vec<u8>, Fault> {
    let mut bytes = vec![0; count];
    slice.apply().get_raw(0, &mut bytes, 8 * count as u16)?;
    Ok(bytes)
}

/// All of a slice, which must consist of whole bytes.
fn all_bytes(slice: &OwnedCellSlice) -> Result<Vec<u8>, Fault> {
    first_bytes(slice, slice.range().size_bits().div_ceil(8).into())
}
