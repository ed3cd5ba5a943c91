//! Which way round a test is, where its blocks do not tell.
//!
//! The compiler tests `x` in place of `x == 0`, and swaps the arms. It finds such a comparison through variables and
//! inlined calls too, so only a condition whose own last step is in sight has a known polarity.

use super::FunctionCopy;
use crate::producers::tolk_source::outline::Referent;
use crate::syntax::tolk::{Kind, Node};

impl FunctionCopy<'_> {
    /// Whether the value that `construct` tests is nonzero just when it takes arm 0, if that can be told.
    pub(super) fn takes_first_arm_if_nonzero(&self, construct: &Node) -> Option<bool> {
        match construct.kind {
            // An `if` turns a negation into swapped arms, and those are in its blocks.
            Kind::If => None,
            // Without an instruction that looks for null, the value is a union's tag, which is zero for null.
            Kind::Coalesce => Some(self.executed.contains(&construct.range)),
            Kind::Or => self.holds_if_nonzero(construct.child(0)?).map(|holds| !holds),
            _ => self.holds_if_nonzero(construct.child(0)?),
        }
    }

    fn holds_if_nonzero(&self, condition: &Node) -> Option<bool> {
        let is_zero = |node: &Node| node.kind == Kind::Integer && node.text(self.outline.file.text()) == "0";
        match (condition.kind, condition.children.as_slice()) {
            (Kind::Binary("==" | "!=") | Kind::Is { .. }, _) if self.executed.contains(&condition.range) => Some(true),
            (Kind::Binary(operator @ ("==" | "!=")), [left, right]) => {
                let compared = [(left, right), (right, left)].into_iter().find(|(_, other)| is_zero(other))?.0;
                // A cast or an inlined call may give the result of another comparison.
                let is_number = !matches!(compared.kind, Kind::As | Kind::Call);
                is_number.then_some(operator == "!=")
            }
            (Kind::Binary(_), _) => Some(true),
            (Kind::Unary("!"), [operand]) if operand.kind != Kind::Unary("!") => Some(true),
            (Kind::And | Kind::Or, _) if self.decided.contains(&condition.range) => Some(true),
            (Kind::Reference, _) => self.is_untouched_argument(condition).then_some(true),
            _ => None,
        }
    }

    /// Whether `reference` names a parameter whose value came on the stack, and was never assigned.
    fn is_untouched_argument(&self, reference: &Node) -> bool {
        let Some((name @ Referent::Outer(_), _)) = self.outline.path_of(reference) else { return false };
        !self.is_specialized && self.outline.writes.iter().all(|write| write.variable != name)
    }
}
