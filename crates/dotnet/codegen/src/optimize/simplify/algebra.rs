//! Rewrites of pure operations. A constant goes to the right, and the constant part of an address to the outside.

use super::Simplifier;
use super::constant::{self, ones};
use crate::ir::{Access, Binary, Compare, Op, Ty, Unary, Value};

impl Simplifier<'_> {
    /// A simpler value that equals a pure operation.
    pub(super) fn fold(&mut self, op: &Op, ty: Ty) -> Option<Value> {
        match *op {
            Op::Unary(op, a) => self.fold_unary(op, a, ty),
            Op::Binary(op, a, b) => self.fold_binary(op, a, b, ty),
            Op::Compare(op, a, b) => self.fold_compare(op, a, b),
            Op::Select(_, a, b) if a == b => Some(a),
            Op::Select(condition, a, b) => self.truth(condition).map(|truth| if truth { a } else { b }),
            Op::VirtualAddress(selector, object) => {
                self.target(selector, object).map(|method| self.make(Op::MethodAddress(method), Ty::I32))
            }
            Op::Load { access: Access::I32, address, offset, .. } => {
                self.fixed_word(address, offset).map(|word| self.constant(word.into(), ty))
            }
            _ => None,
        }
    }

    fn fold_unary(&mut self, op: Unary, a: Value, to: Ty) -> Option<Value> {
        let from = self.values[a];
        let converts = matches!(op, Unary::Reinterpret | Unary::Convert | Unary::ConvertUnsigned);
        if converts && from.untraced() == to.untraced() {
            return Some(a);
        }
        if let Some(bits) = self.bits(a) {
            return constant::unary(op, bits, from, to).map(|bits| self.constant(bits, to));
        }
        match (op, self.definition(a)) {
            _ if converts && from == Ty::I64 && !to.is_float() => self.narrow(a, 6),
            (Unary::Reinterpret, Some(Op::Unary(Unary::Reinterpret, inner))) if from.is_float() => Some(inner),
            (Unary::Extend8, _) if self.most(a) < 0x80 => Some(a),
            (Unary::Extend16, _) if self.most(a) < 0x8000 => Some(a),
            (
                Unary::Extend8 | Unary::Extend16,
                Some(Op::Unary(Unary::Extend8, _) | Op::Load { access: Access::I8, .. }),
            )
            | (Unary::Extend16, Some(Op::Unary(Unary::Extend16, _) | Op::Load { access: Access::I16, .. })) => Some(a),
            _ => None,
        }
    }

    /// The 32-bit integer that `value` extends, and whether it does so as unsigned.
    fn extended(&self, value: Value) -> Option<(Value, bool)> {
        match self.definition(value)? {
            Op::Unary(op @ (Unary::Convert | Unary::ConvertUnsigned), inner)
                if self.values[value] == Ty::I64 && self.values[inner].untraced() == Ty::I32 =>
            {
                Some((inner, op == Unary::ConvertUnsigned))
            }
            _ => None,
        }
    }

    /// The low half of a 64-bit integer without a conversion, by doing its arithmetic in 32 bits. Native integers are
    /// wide only for the class library's sake, and mostly end as addresses.
    fn narrow(&mut self, value: Value, depth: u32) -> Option<Value> {
        if let Some(bits) = self.bits(value) {
            return Some(self.constant(bits, Ty::I32));
        }
        if let Some((inner, _)) = self.extended(value) {
            return Some(inner);
        }
        let Op::Binary(op, a, b) = self.definition(value).filter(|_| depth > 0)? else { return None };
        let low_bits_suffice =
            matches!(op, Binary::Add | Binary::Sub | Binary::Mul | Binary::And | Binary::Or | Binary::Xor)
                || (op == Binary::Shl && self.bits(b).is_some_and(|count| count < 32));
        if !low_bits_suffice {
            return None;
        }
        let narrowed = [a, b].map(|operand| self.narrow(operand, depth - 1));
        let saves = |index: usize, operand| narrowed[index].is_some() && self.bits(operand).is_none();
        let address = op == Binary::Add && self.bits(b).is_some();
        if !(saves(0, a) || saves(1, b) || address) {
            return None;
        }
        let [a, b] = [(narrowed[0], a), (narrowed[1], b)].map(|(narrow, wide)| {
            narrow.unwrap_or_else(|| self.number(Op::Unary(Unary::Convert, wide), Ty::I32, None))
        });
        Some(self.make(Op::Binary(op, a, b), Ty::I32))
    }

    /// The operands of an operation with a constant on its right.
    pub(super) fn with_constant(&self, op: Binary, value: Value) -> Option<(Value, u64)> {
        match self.definition(value)? {
            Op::Binary(found, a, b) if found == op => Some((a, self.bits(b)?)),
            _ => None,
        }
    }

    fn by_constant(&mut self, op: Binary, a: Value, bits: u64, ty: Ty) -> Value {
        let b = self.constant(bits, ty);
        self.make(Op::Binary(op, a, b), ty)
    }

    fn fold_binary(&mut self, op: Binary, a: Value, b: Value, ty: Ty) -> Option<Value> {
        use Binary::*;
        let commutes = matches!(op, Add | Mul | And | Or | Xor);
        let bits = match (self.bits(a), self.bits(b)) {
            (Some(a), Some(b)) => return constant::binary(op, a, b, ty).map(|bits| self.constant(bits, ty)),
            _ if ty.is_float() => return None,
            (Some(_), None) if commutes => return Some(self.make(Op::Binary(op, b, a), ty)),
            (_, Some(bits)) => bits,
            _ if a == b && matches!(op, Sub | Xor) => return Some(self.constant(0, ty)),
            _ if a == b && matches!(op, And | Or) => return Some(a),
            _ if op == Add && ty == Ty::ByRef => return self.fold_element(a, b),
            _ => return None,
        };
        if let Some((inner, first)) = self.with_constant(op, a).filter(|_| commutes) {
            return constant::binary(op, first, bits, ty).map(|bits| self.by_constant(op, inner, bits, ty));
        }
        let positive = self.most(a) <= ones(ty) >> 1 && bits <= ones(ty) >> 1;
        Some(match (op, bits) {
            (Add | Sub | Or | Xor | Shl | Shr | ShrU | Rotl | Rotr, 0) | (Mul | Div | DivU, 1) => a,
            (Mul | And, 0) => self.constant(0, ty),
            (Sub, _) => self.by_constant(Add, a, bits.wrapping_neg(), ty),
            (And, _) if smeared(self.most(a)) & !bits == 0 => a,
            (Div, _) if positive => self.by_constant(DivU, a, bits, ty),
            (Rem, _) if positive => self.by_constant(RemU, a, bits, ty),
            (Mul, _) if bits.is_power_of_two() => self.by_constant(Shl, a, bits.trailing_zeros().into(), ty),
            (DivU, _) if bits.is_power_of_two() => self.by_constant(ShrU, a, bits.trailing_zeros().into(), ty),
            (RemU, _) if bits.is_power_of_two() => self.by_constant(And, a, bits - 1, ty),
            _ => return None,
        })
    }

    /// Takes an array's header out of the address of an element. What is left still points into the array.
    fn fold_element(&mut self, a: Value, b: Value) -> Option<Value> {
        let (array, index, header) = match (self.with_constant(Binary::Add, a), self.with_constant(Binary::Add, b)) {
            (Some((array, header)), _) => (array, b, header),
            (_, Some((index, header))) if self.with_constant(Binary::Shl, index).is_some() => (a, index, header),
            _ => return None,
        };
        (self.values[array] == Ty::Ref && header <= 16).then(|| {
            let element = self.make(Op::Binary(Binary::Add, array, index), Ty::ByRef);
            self.by_constant(Binary::Add, element, header, Ty::ByRef)
        })
    }

    fn fold_compare(&mut self, op: Compare, a: Value, b: Value) -> Option<Value> {
        let ty = self.values[a];
        if self.bits(a).is_some() && self.bits(b).is_none() {
            return Some(self.make(Op::Compare(op.mirrored(), b, a), Ty::I32));
        }
        if let Some(outcome) = self.outcome(op, a, b) {
            return Some(self.constant(outcome.into(), Ty::I32));
        }
        if let Some((a, unsigned)) = self.extended(a) {
            let b = match (self.extended(b), self.bits(b)) {
                (Some((b, same)), _) if same == unsigned => b,
                (_, Some(bits)) if bits >> 31 == 0 => self.constant(bits, Ty::I32),
                _ => return None,
            };
            let op = match op {
                Compare::Lt if unsigned => Compare::LtU,
                Compare::Le if unsigned => Compare::LeU,
                Compare::Gt if unsigned => Compare::GtU,
                Compare::Ge if unsigned => Compare::GeU,
                _ => op,
            };
            return Some(self.make(Op::Compare(op, a, b), Ty::I32));
        }
        match (op, self.bits(b).filter(|_| !ty.is_float())?, self.definition(a)) {
            (Compare::GtU, 0, _) => Some(self.make(Op::Compare(Compare::Ne, a, b), Ty::I32)),
            (Compare::Ne, 0, _) | (Compare::Eq, 1, _) if ty == Ty::I32 && self.most(a) <= 1 => Some(a),
            (Compare::Eq, 0, Some(Op::Compare(inner, x, y))) => {
                inner.negated(self.values[x]).map(|opposite| self.make(Op::Compare(opposite, x, y), Ty::I32))
            }
            _ => None,
        }
    }
}

/// Every bit up to the highest that is set.
pub(super) fn smeared(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}
