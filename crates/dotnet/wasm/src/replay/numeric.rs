//! What wasm's numeric instructions compute.
//!
//! A value is kept as its bits, and one of 32 bits has zeros above them.

use wasmparser::Operator;
use wasmtime::Trap;

use super::code::Action;

/// A type that an instruction takes or gives.
trait Bits {
    fn of(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! bits {
    ($($ty:ty: $of:expr, $bits:expr;)*) => {$(
        impl Bits for $ty {
            #[inline(always)]
            fn of(bits: u64) -> Self {
                $of(bits)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                $bits(self)
            }
        }
    )*};
}

bits! {
    bool: |bits| bits != 0, u64::from;
    u32: |bits| bits as u32, u64::from;
    i32: |bits| bits as i32, |value| u64::from(value as u32);
    u64: |bits| bits, |value| value;
    i64: |bits| bits as i64, |value| value as u64;
    f32: |bits| f32::from_bits(bits as u32), |value: f32| u64::from(value.to_bits());
    f64: f64::from_bits, f64::to_bits;
}

macro_rules! unary {
    ($a:ident: $ty:ty => $result:expr) => {
        Action::Unary(|a| {
            let $a = <$ty>::of(a);
            $result.bits()
        })
    };
}

macro_rules! binary {
    ($a:ident, $b:ident: $ty:ty => $result:expr) => {
        Action::Binary(|a, b| {
            let ($a, $b) = (<$ty>::of(a), <$ty>::of(b));
            $result.bits()
        })
    };
}

/// The result is absent if it does not fit.
macro_rules! division {
    ($a:ident, $b:ident: $ty:ty => $result:expr) => {
        Action::Divide(|a, b| {
            let ($a, $b) = (<$ty>::of(a), <$ty>::of(b));
            if $b == 0 {
                return Err(Trap::IntegerDivisionByZero);
            }
            $result.map(Bits::bits).ok_or(Trap::IntegerOverflow)
        })
    };
}

/// Unlike Rust's, wasm's least and greatest pass a NaN on, and put -0 below 0. `$of_equals` merges two signs.
macro_rules! extreme {
    ($ty:ty, $wins:tt, $of_equals:tt) => {
        binary!(a, b: $ty => match (a, b) {
            _ if a.is_nan() || b.is_nan() => a + b,
            _ if a == b => <$ty>::from_bits(a.to_bits() $of_equals b.to_bits()),
            _ if a $wins b => a,
            _ => b,
        })
    };
}

/// Absent for an instruction that is not numeric, or that our compiler never writes.
pub(super) fn action(operator: &Operator<'_>) -> Option<Action> {
    use Operator::*;
    Some(match *operator {
        I32Const { value } => Action::Constant(value.bits()),
        I64Const { value } => Action::Constant(value.bits()),
        F32Const { value } => Action::Constant(value.bits().into()),
        F64Const { value } => Action::Constant(value.bits()),

        // With zeros above them, narrow values can share the wide instruction.
        I32Eqz | I64Eqz => unary!(a: u64 => a == 0),
        I32Eq | I64Eq => binary!(a, b: u64 => a == b),
        I32Ne | I64Ne => binary!(a, b: u64 => a != b),
        I32LtU | I64LtU => binary!(a, b: u64 => a < b),
        I32GtU | I64GtU => binary!(a, b: u64 => a > b),
        I32LeU | I64LeU => binary!(a, b: u64 => a <= b),
        I32GeU | I64GeU => binary!(a, b: u64 => a >= b),
        I32And | I64And => binary!(a, b: u64 => a & b),
        I32Or | I64Or => binary!(a, b: u64 => a | b),
        I32Xor | I64Xor => binary!(a, b: u64 => a ^ b),
        I32DivU | I64DivU => division!(a, b: u64 => Some(a / b)),
        I32RemU | I64RemU => division!(a, b: u64 => Some(a % b)),
        I32Popcnt | I64Popcnt => unary!(a: u64 => a.count_ones()),

        I32LtS => binary!(a, b: i32 => a < b),
        I32GtS => binary!(a, b: i32 => a > b),
        I32LeS => binary!(a, b: i32 => a <= b),
        I32GeS => binary!(a, b: i32 => a >= b),
        I32Clz => unary!(a: u32 => a.leading_zeros()),
        I32Ctz => unary!(a: u32 => a.trailing_zeros()),
        I32Add => binary!(a, b: u32 => a.wrapping_add(b)),
        I32Sub => binary!(a, b: u32 => a.wrapping_sub(b)),
        I32Mul => binary!(a, b: u32 => a.wrapping_mul(b)),
        I32DivS => division!(a, b: i32 => a.checked_div(b)),
        I32RemS => division!(a, b: i32 => Some(a.wrapping_rem(b))),
        I32Shl => binary!(a, b: u32 => a.wrapping_shl(b)),
        I32ShrS => binary!(a, b: i32 => a.wrapping_shr(b as u32)),
        I32ShrU => binary!(a, b: u32 => a.wrapping_shr(b)),
        I32Rotl => binary!(a, b: u32 => a.rotate_left(b)),
        I32Rotr => binary!(a, b: u32 => a.rotate_right(b)),

        I64LtS => binary!(a, b: i64 => a < b),
        I64GtS => binary!(a, b: i64 => a > b),
        I64LeS => binary!(a, b: i64 => a <= b),
        I64GeS => binary!(a, b: i64 => a >= b),
        I64Clz => unary!(a: u64 => a.leading_zeros()),
        I64Ctz => unary!(a: u64 => a.trailing_zeros()),
        I64Add => binary!(a, b: u64 => a.wrapping_add(b)),
        I64Sub => binary!(a, b: u64 => a.wrapping_sub(b)),
        I64Mul => binary!(a, b: u64 => a.wrapping_mul(b)),
        I64DivS => division!(a, b: i64 => a.checked_div(b)),
        I64RemS => division!(a, b: i64 => Some(a.wrapping_rem(b))),
        I64Shl => binary!(a, b: u64 => a.wrapping_shl(b as u32)),
        I64ShrS => binary!(a, b: i64 => a.wrapping_shr(b as u32)),
        I64ShrU => binary!(a, b: u64 => a.wrapping_shr(b as u32)),
        I64Rotl => binary!(a, b: u64 => a.rotate_left(b as u32)),
        I64Rotr => binary!(a, b: u64 => a.rotate_right(b as u32)),

        F32Eq => binary!(a, b: f32 => a == b),
        F32Ne => binary!(a, b: f32 => a != b),
        F32Lt => binary!(a, b: f32 => a < b),
        F32Gt => binary!(a, b: f32 => a > b),
        F32Le => binary!(a, b: f32 => a <= b),
        F32Ge => binary!(a, b: f32 => a >= b),
        F32Abs => unary!(a: f32 => a.abs()),
        F32Neg => unary!(a: f32 => -a),
        F32Ceil => unary!(a: f32 => a.ceil()),
        F32Floor => unary!(a: f32 => a.floor()),
        F32Trunc => unary!(a: f32 => a.trunc()),
        F32Nearest => unary!(a: f32 => a.round_ties_even()),
        F32Sqrt => unary!(a: f32 => a.sqrt()),
        F32Add => binary!(a, b: f32 => a + b),
        F32Sub => binary!(a, b: f32 => a - b),
        F32Mul => binary!(a, b: f32 => a * b),
        F32Div => binary!(a, b: f32 => a / b),
        F32Min => extreme!(f32, <, |),
        F32Max => extreme!(f32, >, &),
        F32Copysign => binary!(a, b: f32 => a.copysign(b)),

        F64Eq => binary!(a, b: f64 => a == b),
        F64Ne => binary!(a, b: f64 => a != b),
        F64Lt => binary!(a, b: f64 => a < b),
        F64Gt => binary!(a, b: f64 => a > b),
        F64Le => binary!(a, b: f64 => a <= b),
        F64Ge => binary!(a, b: f64 => a >= b),
        F64Abs => unary!(a: f64 => a.abs()),
        F64Neg => unary!(a: f64 => -a),
        F64Ceil => unary!(a: f64 => a.ceil()),
        F64Floor => unary!(a: f64 => a.floor()),
        F64Trunc => unary!(a: f64 => a.trunc()),
        F64Nearest => unary!(a: f64 => a.round_ties_even()),
        F64Sqrt => unary!(a: f64 => a.sqrt()),
        F64Add => binary!(a, b: f64 => a + b),
        F64Sub => binary!(a, b: f64 => a - b),
        F64Mul => binary!(a, b: f64 => a * b),
        F64Div => binary!(a, b: f64 => a / b),
        F64Min => extreme!(f64, <, |),
        F64Max => extreme!(f64, >, &),
        F64Copysign => binary!(a, b: f64 => a.copysign(b)),

        I32WrapI64 => unary!(a: u32 => a),
        I32Extend8S => unary!(a: u32 => i32::from(a as i8)),
        I32Extend16S => unary!(a: u32 => i32::from(a as i16)),
        I64Extend8S => unary!(a: u32 => i64::from(a as i8)),
        I64Extend16S => unary!(a: u32 => i64::from(a as i16)),
        I64Extend32S | I64ExtendI32S => unary!(a: i32 => i64::from(a)),
        I64ExtendI32U | I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32 | F64ReinterpretI64 => {
            Action::Nothing
        }

        // Rust's casts saturate and round as these do.
        I32TruncSatF32S => unary!(a: f32 => a as i32),
        I32TruncSatF32U => unary!(a: f32 => a as u32),
        I32TruncSatF64S => unary!(a: f64 => a as i32),
        I32TruncSatF64U => unary!(a: f64 => a as u32),
        I64TruncSatF32S => unary!(a: f32 => a as i64),
        I64TruncSatF32U => unary!(a: f32 => a as u64),
        I64TruncSatF64S => unary!(a: f64 => a as i64),
        I64TruncSatF64U => unary!(a: f64 => a as u64),
        F32ConvertI32S => unary!(a: i32 => a as f32),
        F32ConvertI64S => unary!(a: i64 => a as f32),
        F32ConvertI32U | F32ConvertI64U => unary!(a: u64 => a as f32),
        F64ConvertI32S => unary!(a: i32 => f64::from(a)),
        F64ConvertI64S => unary!(a: i64 => a as f64),
        F64ConvertI32U | F64ConvertI64U => unary!(a: u64 => a as f64),
        F32DemoteF64 => unary!(a: f64 => a as f32),
        F64PromoteF32 => unary!(a: f32 => f64::from(a)),
        _ => return None,
    })
}
