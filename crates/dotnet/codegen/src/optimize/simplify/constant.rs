//! Operations on constants, exactly as wasm does them. `None` leaves one to run: it traps, or may give a NaN, whose bits
//! are the engine's to choose.

use crate::ir::{Binary, Compare, Ty, Unary};

pub(super) fn width(ty: Ty) -> u32 {
    if ty.is_wide() { 64 } else { 32 }
}

/// The constant with every bit set.
pub(super) fn ones(ty: Ty) -> u64 {
    u64::MAX >> (64 - width(ty))
}

fn signed(bits: u64, ty: Ty) -> i64 {
    if ty.is_wide() { bits as i64 } else { i64::from(bits as i32) }
}

fn float(bits: u64, ty: Ty) -> f64 {
    if ty == Ty::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

/// Rounding twice is harmless for the four operations and the square root, as a double has over twice a float's digits.
fn rounded(value: f64, ty: Ty) -> Option<u64> {
    (!value.is_nan()).then(|| if ty == Ty::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
}

fn convert(bits: u64, from: Ty, to: Ty, unsigned: bool) -> Option<u64> {
    let integer = if unsigned { i128::from(bits) } else { signed(bits, from).into() };
    Some(match (from.is_float(), to) {
        (true, Ty::F32 | Ty::F64) => rounded(float(bits, from), to)?,
        (true, Ty::I64) if unsigned => float(bits, from) as u64,
        (true, Ty::I64) => float(bits, from) as i64 as u64,
        (true, _) if unsigned => (float(bits, from) as u32).into(),
        (true, _) => (float(bits, from) as i32 as u32).into(),
        (false, Ty::F32) => (integer as f32).to_bits().into(),
        (false, Ty::F64) => (integer as f64).to_bits(),
        (false, _) => integer as u64 & ones(to),
    })
}

pub(super) fn unary(op: Unary, bits: u64, from: Ty, to: Ty) -> Option<u64> {
    let sign = 1 << (width(to) - 1);
    let real = |function: fn(f64) -> f64| rounded(function(float(bits, from)), to);
    let result = match op {
        Unary::Reinterpret => bits,
        Unary::Convert => convert(bits, from, to, false)?,
        Unary::ConvertUnsigned => convert(bits, from, to, true)?,
        Unary::Extend8 => bits as i8 as u64,
        Unary::Extend16 => bits as i16 as u64,
        Unary::Clz => (bits.leading_zeros() + width(to) - 64).into(),
        Unary::Ctz => bits.trailing_zeros().min(width(to)).into(),
        Unary::Popcnt => bits.count_ones().into(),
        Unary::Neg if to.is_float() => bits ^ sign,
        Unary::Neg => bits.wrapping_neg(),
        Unary::Abs => bits & !sign,
        Unary::Sqrt => real(f64::sqrt)?,
        Unary::Ceil => real(f64::ceil)?,
        Unary::Floor => real(f64::floor)?,
        Unary::Trunc => real(f64::trunc)?,
        Unary::Nearest => real(f64::round_ties_even)?,
    };
    Some(result & ones(to))
}

pub(super) fn binary(op: Binary, a: u64, b: u64, ty: Ty) -> Option<u64> {
    if ty.is_float() {
        let (x, y) = (float(a, ty), float(b, ty));
        return match op {
            Binary::Add => rounded(x + y, ty),
            Binary::Sub => rounded(x - y, ty),
            Binary::Mul => rounded(x * y, ty),
            Binary::Div => rounded(x / y, ty),
            _ => None,
        };
    }
    let (x, y) = (signed(a, ty), signed(b, ty));
    let (count, rest) = (b as u32 % width(ty), (b as u32).wrapping_neg() % width(ty));
    let result = match op {
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Div => x.checked_div(y).filter(|&quotient| signed(quotient as u64, ty) == quotient)? as u64,
        Binary::DivU => a.checked_div(b)?,
        Binary::Rem => x.checked_rem(y)? as u64,
        Binary::RemU => a.checked_rem(b)?,
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Shl => a << count,
        Binary::Shr => (x >> count) as u64,
        Binary::ShrU => a >> count,
        Binary::Rotl => a << count | a >> rest,
        Binary::Rotr => a >> count | a << rest,
        Binary::Min | Binary::Max | Binary::Copysign => return None,
    };
    Some(result & ones(ty))
}

pub(super) fn compare(op: Compare, a: u64, b: u64, ty: Ty) -> bool {
    let order = match op {
        Compare::LtU | Compare::LeU | Compare::GtU | Compare::GeU => Some(a.cmp(&b)),
        _ if ty.is_float() => float(a, ty).partial_cmp(&float(b, ty)),
        _ => Some(signed(a, ty).cmp(&signed(b, ty))),
    };
    order.map_or(op == Compare::Ne, |order| op.holds(order))
}
