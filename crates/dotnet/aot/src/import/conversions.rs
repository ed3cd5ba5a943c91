//! The `conv` instructions. A float saturates at the width of the stack, as it does from .NET 9 on.

use stackmark_cil::Opcode;
use stackmark_codegen::ir::{Binary, Compare, Fault, Op, Ty, Unary, Value};

use super::arithmetic::Sign;
use super::{Importer, Item};
use crate::{Error, Result};

/// The width and sign of a conversion's result and, if it checks for overflow, how it reads an integer.
fn integer_conversion(opcode: Opcode) -> Option<(u32, Sign, Option<Sign>)> {
    use Opcode::*;
    use Sign::*;
    let (bits, sign) = match opcode {
        ConvI1 | ConvOvfI1 | ConvOvfI1Un => (8, Signed),
        ConvU1 | ConvOvfU1 | ConvOvfU1Un => (8, Unsigned),
        ConvI2 | ConvOvfI2 | ConvOvfI2Un => (16, Signed),
        ConvU2 | ConvOvfU2 | ConvOvfU2Un => (16, Unsigned),
        ConvI4 | ConvOvfI4 | ConvOvfI4Un => (32, Signed),
        ConvU4 | ConvOvfU4 | ConvOvfU4Un => (32, Unsigned),
        ConvI8 | ConvOvfI8 | ConvOvfI8Un | ConvI | ConvOvfI | ConvOvfIUn => (64, Signed),
        ConvU8 | ConvOvfU8 | ConvOvfU8Un | ConvU | ConvOvfU | ConvOvfUUn => (64, Unsigned),
        _ => return None,
    };
    let name = opcode.name();
    Some((bits, sign, name.contains(".ovf").then(|| if name.ends_with(".un") { Unsigned } else { Signed })))
}

impl Importer<'_, '_, '_> {
    pub(super) fn convert(&mut self, opcode: Opcode, next: Option<Opcode>) -> Result<Item> {
        let item = self.pop()?;
        let Some((bits, sign, checked)) = integer_conversion(opcode) else {
            let (ty, op) = match (opcode, next) {
                (Opcode::ConvR4, _) => (Ty::F32, Unary::Convert),
                (Opcode::ConvR8, _) => (Ty::F64, Unary::Convert),
                // Going through a double would round twice.
                (Opcode::ConvRUn, Some(Opcode::ConvR4)) => (Ty::F32, Unary::ConvertUnsigned),
                (Opcode::ConvRUn, _) => (Ty::F64, Unary::ConvertUnsigned),
                _ => return Err(Error::Invalid(format!("`{}` has no operand", opcode.name()))),
            };
            let value = self.scalar(item)?;
            return Ok(if self.ty(value).is_float() {
                self.coerce(value, ty)?
            } else {
                self.emit(ty, Op::Unary(op, value))
            }
            .into());
        };
        let ty = if bits == 64 { Ty::I64 } else { Ty::I32 };
        match item {
            Item::Integer(_, value @ 0..0x80) => return Ok(Item::Integer(ty, value)),
            Item::Integer(_, value @ 0..0x8000_0000) if bits >= 32 => return Ok(Item::Integer(ty, value)),
            _ => {}
        }

        let value = self.scalar(item)?;
        if let Some(read_as) = checked {
            self.check_range(value, read_as, bits, sign)?;
        }
        let value = match self.ty(value) {
            Ty::F32 | Ty::F64 if sign == Sign::Unsigned && bits >= 32 => {
                self.emit(ty, Op::Unary(Unary::ConvertUnsigned, value))
            }
            Ty::F32 | Ty::F64 => self.emit(ty, Op::Unary(Unary::Convert, value)),
            _ if bits == 64 => self.widen(value, checked.unwrap_or(sign)),
            Ty::Ref | Ty::ByRef => self.emit(Ty::I32, Op::Unary(Unary::Reinterpret, value)),
            _ => self.coerce(value, Ty::I32)?,
        };
        Ok(Item::from(match (bits, sign) {
            (8, Sign::Signed) => self.emit(ty, Op::Unary(Unary::Extend8, value)),
            (16, Sign::Signed) => self.emit(ty, Op::Unary(Unary::Extend16, value)),
            (8 | 16, Sign::Unsigned) => self.binary_with(Binary::And, value, (1 << bits) - 1),
            _ => value,
        }))
    }

    fn check_range(&mut self, value: Value, read_as: Sign, bits: u32, sign: Sign) -> Result<()> {
        let (least, most) = match sign {
            Sign::Signed => (-(1i128 << (bits - 1)), (1i128 << (bits - 1)) - 1),
            Sign::Unsigned => (0, (1i128 << bits) - 1),
        };
        let fits = if self.ty(value).is_float() {
            let value = self.coerce(value, Ty::F64)?;
            let whole = self.emit(Ty::F64, Op::Unary(Unary::Trunc, value));
            let (least, past) = (self.float(Ty::F64, least as f64), self.float(Ty::F64, (most + 1) as f64));
            let (above, below) = (self.compare(Compare::Ge, whole, least), self.compare(Compare::Lt, whole, past));
            self.binary(Binary::And, above, below)
        } else {
            let wide = self.widen(value, read_as);
            let (least, most) = if read_as == Sign::Signed { (least, most.min(i64::MAX.into())) } else { (0, most) };
            let above = self.binary_with(Binary::Sub, wide, least as i64);
            self.compare_with(Compare::LeU, above, (most - least) as i64)
        };
        self.check(Fault::Overflow, fits);
        Ok(())
    }
}
