//! Arithmetic and comparisons.

use stackmark_codegen::ir::{Binary, Compare, Fault, Op, Ty, Unary, Value};

use super::{Importer, Item, folding};
use crate::{Error, Result};

/// How integers are read. For floats, `Unsigned` means that a comparison with NaN holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Sign {
    Signed,
    Unsigned,
}

/// A comparison, in its signed spelling.
pub type Relation = (Compare, Sign);

impl Importer<'_, '_, '_> {
    /// Two operands, at one width. A reference makes that 32 bits.
    fn operands(&mut self, left: Item, right: Item) -> Result<(Value, Value)> {
        let (left, right) = (self.scalar(left)?, self.scalar(right)?);
        let types = [self.ty(left), self.ty(right)];
        let widest = [Ty::F64, Ty::F32, Ty::ByRef, Ty::Ref, Ty::I64].into_iter().find(|ty| types.contains(ty));
        let ty = widest.map_or(Ty::I32, Ty::untraced);
        Ok((self.coerce(left, ty)?, self.coerce(right, ty)?))
    }

    pub(super) fn arithmetic(&mut self, op: Binary) -> Result<Item> {
        let (right, left) = (self.pop()?, self.pop()?);
        if let Some(folded) = folding::arithmetic(op, &left, &right) {
            return Ok(folded);
        }
        let is_safe_divisor = matches!(right, Item::Integer(_, divisor) if divisor != 0 && divisor != -1);
        let (left, right) = self.operands(left, right)?;
        let ty = self.ty(left);
        match op {
            Binary::Rem if ty.is_float() => {
                let remainder = self.helper_value("Arithmetic.Remainder", &[], vec![left.into(), right.into()])?;
                return self.scalar_as(remainder, ty).map(Item::from);
            }
            Binary::Add | Binary::Sub | Binary::Mul | Binary::Div if ty.is_float() => {}
            _ if ty.is_float() => return Err(Error::invalid("an integer operation is applied to floats")),
            Binary::Div | Binary::Rem | Binary::DivU | Binary::RemU if !is_safe_divisor => {
                let is_nonzero = self.compare_with(Compare::Ne, right, 0);
                self.check(Fault::DivideByZero, is_nonzero);
                if matches!(op, Binary::Div | Binary::Rem) {
                    let least = if ty == Ty::I64 { i64::MIN } else { i32::MIN.into() };
                    let (one, other) =
                        (self.compare_with(Compare::Ne, left, least), self.compare_with(Compare::Ne, right, -1));
                    let fits = self.binary(Binary::Or, one, other);
                    self.check(Fault::Overflow, fits);
                }
            }
            _ => {}
        }
        let ty = match (self.ty(left).is_traced(), self.ty(right).is_traced()) {
            (false, false) => ty,
            (true, true) => Ty::I32,
            _ => Ty::ByRef,
        };
        Ok(self.emit(ty, Op::Binary(op, left, right)).into())
    }

    pub(super) fn shift(&mut self, op: Binary) -> Result<Item> {
        let (count, value) = (self.pop()?, self.pop()?);
        let value = self.scalar(value)?;
        if self.ty(value).is_float() {
            return Err(Error::invalid("a float is shifted"));
        }
        let count = self.scalar_as(count, self.ty(value))?;
        Ok(self.binary(op, value, count).into())
    }

    pub(super) fn widen(&mut self, value: Value, sign: Sign) -> Value {
        match self.ty(value) {
            Ty::I64 => value,
            Ty::I32 if sign == Sign::Signed => self.emit(Ty::I64, Op::Unary(Unary::Convert, value)),
            _ => self.emit(Ty::I64, Op::Unary(Unary::ConvertUnsigned, value)),
        }
    }

    pub(super) fn checked(&mut self, op: Binary, sign: Sign) -> Result<Item> {
        let (right, left) = (self.pop()?, self.pop()?);
        let (left, right) = self.operands(left, right)?;
        if self.ty(left).is_float() {
            return Err(Error::invalid("floats are checked for overflow"));
        }
        if self.ty(left) != Ty::I64 {
            let (left, right) = (self.widen(left, sign), self.widen(right, sign));
            let exact = self.binary(op, left, right);
            let result = self.coerce(exact, Ty::I32)?;
            let again = self.widen(result, sign);
            let fits = self.compare(Compare::Eq, exact, again);
            self.check(Fault::Overflow, fits);
            return Ok(result.into());
        }
        if op == Binary::Mul {
            let helper = if sign == Sign::Signed { "Arithmetic.Multiply" } else { "Arithmetic.MultiplyUnsigned" };
            return self.helper_value(helper, &[], vec![left.into(), right.into()]);
        }
        let result = self.binary(op, left, right);
        let fits = match (sign, op) {
            (Sign::Unsigned, Binary::Add) => self.compare(Compare::GeU, result, left),
            (Sign::Unsigned, _) => self.compare(Compare::GeU, left, right),
            // The result's sign may differ from the left's only if the right pulls that way.
            (Sign::Signed, _) => {
                let changed = self.binary(Binary::Xor, left, result);
                let against = self.binary(Binary::Xor, right, if op == Binary::Add { result } else { left });
                let both = self.binary(Binary::And, changed, against);
                self.compare_with(Compare::Ge, both, 0)
            }
        };
        self.check(Fault::Overflow, fits);
        Ok(result.into())
    }

    /// Pops two entries and compares them.
    pub(super) fn relate(&mut self, relation @ (compare, sign): Relation) -> Result<Item> {
        let (right, left) = (self.pop()?, self.pop()?);
        if let Some(holds) = folding::compare(relation, &left, &right) {
            return Ok(Item::int(holds));
        }
        let is_against_zero = matches!(right, Item::Integer(_, 0));
        let (left, right) = self.operands(left, right)?;
        let (unsigned, opposite) = match compare {
            _ if sign == Sign::Signed => return Ok(self.compare(compare, left, right).into()),
            Compare::Lt => (Compare::LtU, Compare::Ge),
            Compare::Le => (Compare::LeU, Compare::Gt),
            Compare::Gt if is_against_zero => (Compare::Ne, Compare::Le),
            Compare::Gt => (Compare::GtU, Compare::Le),
            _ => (Compare::GeU, Compare::Lt),
        };
        if self.ty(left).is_float() {
            let fails = self.compare(opposite, left, right);
            return Ok(self.compare_with(Compare::Eq, fails, 0).into());
        }
        Ok(self.compare(unsigned, left, right).into())
    }
}
