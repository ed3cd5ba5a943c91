//! secp256k1 and P-256.

use k256::ecdsa::{RecoveryId, Signature, VerifyingKey};
use k256::elliptic_curve::PrimeField;
use k256::elliptic_curve::scalar::IsHigh;
use k256::elliptic_curve::sec1::ToSec1Point;
use k256::{ProjectivePoint, PublicKey, Scalar};
use p256::ecdsa::signature::Verifier;
use tycho_vm::VmState;

use super::{all_bytes, first_bytes, integer, word};
use crate::corrections::stack::{TonStack, operands, results};
use crate::corrections::{Row, version};
use crate::fault::Flow;
use crate::since;

const RECOVER_GAS: u64 = 1500;
const TWEAK_GAS: u64 = 1250;
const P256_GAS: u64 = 3500;

pub(super) fn rows() -> Vec<Row> {
    vec![
        Row::replace(16, 0xf912..=0xf912, recover),
        Row::replace(16, 0xf913..=0xf913, add_tweak),
        Row::replace(16, 0xf914..=0xf915, check_p256),
    ]
}

/// Pushes a key as its uncompressed encoding's three parts, and a flag.
fn push_key(vm: &mut VmState<'_>, key: Option<PublicKey>) -> Flow {
    let stack = results(vm);
    if let Some(key) = key {
        let encoded = key.to_sec1_point(false);
        let (header, coordinates) = encoded.as_bytes().split_at(1);
        for part in std::iter::once(header).chain(coordinates.chunks(32)) {
            stack.push(integer(part))?;
        }
    }
    stack.push_bool(key.is_some())?;
    Ok(0)
}

/// ECRECOVER
fn recover(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = operands(vm, 4)?;
    let (s, r) = (stack.pop_int_or_nan()?, stack.pop_int_or_nan()?);
    let (id, hash) = (stack.pop_in(0..=255)? as u8, stack.pop_int_or_nan()?);
    let (r, s, hash) = (word(&r)?, word(&s)?, word(&hash)?);
    let is_ethereums = matches!(id, 27 | 28) && version(vm) >= since::STRICTER_CURVES;
    let id = if is_ethereums { id - 27 } else { id };
    vm.gas.try_consume(RECOVER_GAS)?;
    let key = Signature::from_scalars(r, s).ok().and_then(|signature| {
        // TON takes either `s`; `k256` only the low one, which belongs to the other parity of R.
        let id = RecoveryId::from_byte(id ^ signature.s().is_high().unwrap_u8())?;
        VerifyingKey::recover_from_prehash(&hash, &signature.normalize_s(), id).ok()
    });
    push_key(vm, key.map(PublicKey::from))
}

/// SECP256K1_XONLY_PUBKEY_TWEAK_ADD
fn add_tweak(vm: &mut VmState<'_>, _: u32) -> Flow {
    const EVEN_Y: u8 = 2;
    let stack = operands(vm, 2)?;
    let (tweak, x) = (stack.pop_int_or_nan()?, stack.pop_int_or_nan()?);
    let (x, tweak) = (word(&x)?, word(&tweak)?);
    vm.gas.try_consume(TWEAK_GAS)?;
    let key = PublicKey::from_sec1_bytes(&[&[EVEN_Y], x.as_slice()].concat()).ok();
    let sum = key.zip(Scalar::from_repr(tweak.into()).into_option()).and_then(|(key, tweak)| {
        PublicKey::from_affine((key.to_projective() + ProjectivePoint::GENERATOR * tweak).to_affine()).ok()
    });
    push_key(vm, sum)
}

/// P256_CHKSIGNU, P256_CHKSIGNS. Both sign the SHA-256 of their data.
fn check_p256(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let stack = operands(vm, 3)?;
    let (key, signature) = (stack.pop_slice()?, stack.pop_slice()?);
    let data = if opcode & 1 == 1 { all_bytes(&stack.pop_slice()?)? } else { word(&stack.pop_int_or_nan()?)?.into() };
    let (signature, key) = (first_bytes(&signature, 64)?, first_bytes(&key, 33)?);
    vm.gas.try_consume(P256_GAS)?;
    let is_compressed = matches!(key[0], 2 | 3);
    let key = p256::ecdsa::VerifyingKey::from_sec1_bytes(&key).ok().filter(|_| is_compressed);
    let signature = p256::ecdsa::Signature::from_slice(&signature).ok();
    let valid = vm.modifiers.chksig_always_succeed
        || key.zip(signature).is_some_and(|(key, signature)| key.verify(&data, &signature).is_ok());
    results(vm).push_bool(valid)?;
    Ok(0)
}
