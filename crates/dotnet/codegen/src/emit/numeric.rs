//! The wasm instruction for each operation on numbers, and for each access to memory.

use wasm_encoder::{Ieee32, Ieee64, InstructionSink, MemArg, ValType};

use crate::ir::{Access, Binary, Compare, Unary};

type Sink<'a> = InstructionSink<'a>;

pub fn constant(code: &mut Sink<'_>, ty: ValType, bits: u64) {
    match ty {
        ValType::I64 => code.i64_const(bits as i64),
        ValType::F32 => code.f32_const(Ieee32::new(bits as u32)),
        ValType::F64 => code.f64_const(Ieee64::new(bits)),
        _ => code.i32_const(bits as i32),
    };
}

/// One row an operation, with its instruction for the narrow type and for the wide one.
macro_rules! by_width {
    ($code:expr, $op:expr, $wide:expr, $($pattern:pat => $narrow:ident $long:ident,)+) => {
        match $op {
            $($pattern => _ = if $wide { $code.$long() } else { $code.$narrow() },)+
            #[allow(unreachable_patterns, reason = "some tables are complete")]
            other => unreachable!("{other:?} is not for this type"),
        }
    };
}

pub fn unary(code: &mut Sink<'_>, op: Unary, from: ValType, to: ValType) {
    match op {
        Unary::Reinterpret | Unary::Convert | Unary::ConvertUnsigned if from == to => {}
        Unary::Reinterpret => by_width! { code, to, matches!(to, ValType::I64 | ValType::F64),
            ValType::I32 | ValType::I64 => i32_reinterpret_f32 i64_reinterpret_f64,
            ValType::F32 | ValType::F64 => f32_reinterpret_i32 f64_reinterpret_i64,
        },
        Unary::Convert | Unary::ConvertUnsigned => by_width! { code, (from, to), op == Unary::ConvertUnsigned,
            (ValType::I32, ValType::I64) => i64_extend_i32_s i64_extend_i32_u,
            (ValType::I32, ValType::F32) => f32_convert_i32_s f32_convert_i32_u,
            (ValType::I32, ValType::F64) => f64_convert_i32_s f64_convert_i32_u,
            (ValType::I64, ValType::I32) => i32_wrap_i64 i32_wrap_i64,
            (ValType::I64, ValType::F32) => f32_convert_i64_s f32_convert_i64_u,
            (ValType::I64, ValType::F64) => f64_convert_i64_s f64_convert_i64_u,
            (ValType::F32, ValType::I32) => i32_trunc_sat_f32_s i32_trunc_sat_f32_u,
            (ValType::F32, ValType::I64) => i64_trunc_sat_f32_s i64_trunc_sat_f32_u,
            (ValType::F32, ValType::F64) => f64_promote_f32 f64_promote_f32,
            (ValType::F64, ValType::I32) => i32_trunc_sat_f64_s i32_trunc_sat_f64_u,
            (ValType::F64, ValType::I64) => i64_trunc_sat_f64_s i64_trunc_sat_f64_u,
            (ValType::F64, ValType::F32) => f32_demote_f64 f32_demote_f64,
        },
        _ => by_width! { code, op, matches!(to, ValType::I64 | ValType::F64),
            Unary::Extend8 => i32_extend8_s i64_extend8_s,
            Unary::Extend16 => i32_extend16_s i64_extend16_s,
            Unary::Clz => i32_clz i64_clz,
            Unary::Ctz => i32_ctz i64_ctz,
            Unary::Popcnt => i32_popcnt i64_popcnt,
            Unary::Neg => f32_neg f64_neg,
            Unary::Abs => f32_abs f64_abs,
            Unary::Sqrt => f32_sqrt f64_sqrt,
            Unary::Ceil => f32_ceil f64_ceil,
            Unary::Floor => f32_floor f64_floor,
            Unary::Trunc => f32_trunc f64_trunc,
            Unary::Nearest => f32_nearest f64_nearest,
        },
    }
}

pub fn binary(code: &mut Sink<'_>, op: Binary, ty: ValType) {
    match ty {
        ValType::F32 | ValType::F64 => by_width! { code, op, ty == ValType::F64,
            Binary::Add => f32_add f64_add,
            Binary::Sub => f32_sub f64_sub,
            Binary::Mul => f32_mul f64_mul,
            Binary::Div => f32_div f64_div,
            Binary::Min => f32_min f64_min,
            Binary::Max => f32_max f64_max,
            Binary::Copysign => f32_copysign f64_copysign,
        },
        _ => by_width! { code, op, ty == ValType::I64,
            Binary::Add => i32_add i64_add,
            Binary::Sub => i32_sub i64_sub,
            Binary::Mul => i32_mul i64_mul,
            Binary::Div => i32_div_s i64_div_s,
            Binary::DivU => i32_div_u i64_div_u,
            Binary::Rem => i32_rem_s i64_rem_s,
            Binary::RemU => i32_rem_u i64_rem_u,
            Binary::And => i32_and i64_and,
            Binary::Or => i32_or i64_or,
            Binary::Xor => i32_xor i64_xor,
            Binary::Shl => i32_shl i64_shl,
            Binary::Shr => i32_shr_s i64_shr_s,
            Binary::ShrU => i32_shr_u i64_shr_u,
            Binary::Rotl => i32_rotl i64_rotl,
            Binary::Rotr => i32_rotr i64_rotr,
        },
    }
}

pub fn compare_integers(code: &mut Sink<'_>, op: Compare, wide: bool) {
    by_width! { code, op, wide,
        Compare::Eq => i32_eq i64_eq,
        Compare::Ne => i32_ne i64_ne,
        Compare::Lt => i32_lt_s i64_lt_s,
        Compare::Le => i32_le_s i64_le_s,
        Compare::Gt => i32_gt_s i64_gt_s,
        Compare::Ge => i32_ge_s i64_ge_s,
        Compare::LtU => i32_lt_u i64_lt_u,
        Compare::LeU => i32_le_u i64_le_u,
        Compare::GtU => i32_gt_u i64_gt_u,
        Compare::GeU => i32_ge_u i64_ge_u,
    }
}

pub fn compare_floats(code: &mut Sink<'_>, op: Compare, wide: bool) {
    by_width! { code, op, wide,
        Compare::Eq => f32_eq f64_eq,
        Compare::Ne => f32_ne f64_ne,
        Compare::Lt => f32_lt f64_lt,
        Compare::Le => f32_le f64_le,
        Compare::Gt => f32_gt f64_gt,
        Compare::Ge => f32_ge f64_ge,
    }
}

/// The alignment is only a hint, and engines allow any address.
fn place(access: Access, offset: u32) -> MemArg {
    let size = if access.ty().is_traced() { 4 } else { access.size() };
    MemArg { offset: offset.into(), align: size.ilog2(), memory_index: 0 }
}

pub fn load(code: &mut Sink<'_>, access: Access, offset: u32) {
    let place = place(access, offset);
    match access {
        Access::I8 => code.i32_load8_s(place),
        Access::U8 => code.i32_load8_u(place),
        Access::I16 => code.i32_load16_s(place),
        Access::U16 => code.i32_load16_u(place),
        Access::I32 | Access::Ref | Access::ByRef => code.i32_load(place),
        Access::I64 => code.i64_load(place),
        Access::F32 => code.f32_load(place),
        Access::F64 => code.f64_load(place),
    };
}

pub fn store(code: &mut Sink<'_>, access: Access, offset: u32) {
    let place = place(access, offset);
    match access {
        Access::I8 | Access::U8 => code.i32_store8(place),
        Access::I16 | Access::U16 => code.i32_store16(place),
        Access::I32 | Access::Ref | Access::ByRef => code.i32_store(place),
        Access::I64 => code.i64_store(place),
        Access::F32 => code.f32_store(place),
        Access::F64 => code.f64_store(place),
    };
}
