//! One name for all the ways to write a comparison.

use crate::ir::{Compare, Ty, Value};

impl Compare {
    /// The same test with its operands exchanged.
    pub(super) fn mirrored(self) -> Self {
        use Compare::*;
        match self {
            Eq | Ne => self,
            Lt => Gt,
            Le => Ge,
            Gt => Lt,
            Ge => Le,
            LtU => GtU,
            LeU => GeU,
            GtU => LtU,
            GeU => LeU,
        }
    }

    /// The opposite test of values of this type. An ordering of floats has none, as a NaN fails both.
    pub(super) fn negated(self, ty: Ty) -> Option<Self> {
        (matches!(self, Self::Eq | Self::Ne) || !ty.is_float()).then(|| self.opposite())
    }
}

/// `Eq`, `Lt` or `LtU` of two values, or `Le` of two floats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Relation(pub Compare, pub Value, pub Value);

impl Relation {
    /// The relation that a comparison tests, and whether the comparison gives 1 when it holds.
    pub fn of(op: Compare, a: Value, b: Value, ty: Ty) -> (Self, bool) {
        match (op, op.negated(ty)) {
            (Compare::Eq | Compare::Ne, _) => (Self(Compare::Eq, a.min(b), a.max(b)), op == Compare::Eq),
            (Compare::Gt | Compare::GtU | Compare::Le | Compare::LeU, Some(_)) | (Compare::Gt | Compare::Ge, None) => {
                Self::of(op.mirrored(), b, a, ty)
            }
            (Compare::Ge | Compare::GeU, Some(opposite)) => (Self(opposite, a, b), false),
            _ => (Self(op, a, b), true),
        }
    }
}
