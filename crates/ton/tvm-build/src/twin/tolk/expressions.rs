//! The probes within expressions.
//!
//! A probe must leave the compiler all that it infers: the type that a literal is expected to have, and the types that
//! a test narrows. So a value gets probes before it as the one arm of a `match`, and a test that narrows stays as it is.

use stackmark_map::DecisionKind;
use stackmark_map::twin::{Demand, ProbeKind};
use stackmark_tvm_asm::limits::descend;

use super::functions::Writer;
use crate::syntax::tolk::{Kind, Node, extent, next_token};

/// Whether a test may tell the compiler something about a variable.
fn may_narrow(test: &Node) -> bool {
    test.descendants().any(|node| matches!(node.kind, Kind::Is { .. } | Kind::Null | Kind::Bool(_) | Kind::Assign))
}

/// Whether the type of a value may depend on the type that is expected of it.
pub(super) fn needs_expected_type(value: &Node) -> bool {
    let is_untyped = |node: &Node| node.kind == Kind::Object && node.child(0).is_none();
    value.descendants().any(|node| is_untyped(node) || matches!(node.kind, Kind::Brackets | Kind::Lambda))
}

/// Whether an expression can be evaluated once more with nothing changed.
fn is_repeatable(value: &Node) -> bool {
    let acts = |kind| matches!(kind, Kind::Call | Kind::Assign | Kind::CompoundAssign(_) | Kind::Match | Kind::Lambda);
    !value.descendants().any(|node| acts(node.kind))
}

impl<'a> Writer<'a, '_> {
    pub fn expression(&mut self, node: &'a Node) {
        descend(|| match (node.kind, node.children.as_slice()) {
            (Kind::Lambda, _) => self.lambda(node),
            (Kind::Match, _) => self.choose(node, false),
            // The least demanding twin is the surest to compile.
            (Kind::Ternary | Kind::And | Kind::Or | Kind::Coalesce, parts)
                if self.program.demand == Demand::Nothing =>
            {
                let kind = if node.kind == Kind::Ternary { DecisionKind::Ternary } else { DecisionKind::ShortCircuit };
                self.choice(kind, node, 2, false);
                parts.iter().for_each(|part| self.expression(part));
            }
            // In unreachable code a `match` has the type `never`, so one is used only where the test must stay as it is.
            (Kind::Ternary, [test, then, otherwise]) if self.program.is_typed && !may_narrow(test) => {
                let choice = self.choice(DecisionKind::Ternary, node, 2, true);
                let [first, _] = [0, 1].map(|arm| self.bare_probe(ProbeKind::Arm(choice, arm), self.span(node)));
                self.observe("stackmark_choose", first, test);
                self.expression(then);
                self.expression(otherwise);
            }
            (Kind::Ternary, [test, then, otherwise]) if self.program.is_typed => {
                let choice = self.choice(DecisionKind::Ternary, node, 2, true);
                self.expression(test);
                for (arm, (before, value)) in (0..).zip([(test, then), (then, otherwise)]) {
                    let taken = self.taken(choice, arm);
                    self.after_calls(before, &[taken], value);
                }
            }
            (Kind::And | Kind::Or | Kind::Coalesce, [left, right]) if self.program.is_typed => {
                self.short_circuit(node, left, right);
            }
            (_, children) => children.iter().for_each(|child| self.expression(child)),
        });
    }

    /// Writes `value`, which follows `before` and one token, so that `calls` are made first.
    fn after_calls(&mut self, before: &Node, calls: &[String], value: &'a Node) {
        let start = next_token(self.text, self.end(before)).end;
        self.copy.insert(start, &format!(" match (({}, 0).{}) {{ int => ", calls.join(", "), calls.len()));
        // In this place a brace would open a block.
        let (opening, closing) = if value.kind == Kind::Object { ("(", ") }") } else { ("", " }") };
        self.copy.insert(start, opening);
        self.expression(value);
        self.copy.insert(self.end(value), closing);
    }

    /// Writes `test` as the argument of `observer`, which passes the probe `first` or the next.
    fn observe(&mut self, observer: &str, first: usize, test: &'a Node) {
        self.copy.insert(test.range.start, &format!("{observer}({first}, "));
        self.expression(test);
        self.copy.insert(self.end(test), ")");
    }

    fn short_circuit(&mut self, node: &'a Node, left: &'a Node, right: &'a Node) {
        let is_wrapped = if node.kind == Kind::Coalesce { !needs_expected_type(left) } else { !may_narrow(left) };
        // A third operand loses what the other two both say of one variable.
        let names =
            |side: &'a Node| side.descendants().filter(|it| it.kind == Kind::Reference).map(|it| it.name(self.text));
        let narrow_together = may_narrow(right) && names(left).any(|name| names(right).any(|other| other == name));
        let is_repeated = !is_wrapped && node.kind != Kind::Coalesce && is_repeatable(left) && !narrow_together;
        let choice = self.choice(DecisionKind::ShortCircuit, node, 2, is_wrapped || is_repeated);
        if !is_wrapped && !is_repeated {
            self.expression(left);
            return self.expression(right);
        }

        let arms = if node.kind == Kind::Or { [1, 0] } else { [0, 1] };
        let [first, _] = arms.map(|arm| self.bare_probe(ProbeKind::Arm(choice, arm), self.span(node)));
        if is_wrapped {
            let observer = if node.kind == Kind::Coalesce { "stackmark_ifNull" } else { "stackmark_choose" };
            self.observe(observer, first, left);
        } else {
            // A copy of the test goes first, in an operand that decides nothing.
            let (test, operator) =
                (&self.text[extent(left, self.text)], if node.kind == Kind::Or { "||" } else { "&&" });
            let neutral = if node.kind == Kind::Or { "stackmark_no" } else { "stackmark_yes" };
            self.copy.insert(left.range.start, &format!("{neutral}(stackmark_choose({first}, {test})) {operator} ("));
            self.expression(left);
            self.copy.insert(self.end(left), ")");
        }
        self.expression(right);
    }

    /// Writes a `match`. If it `is_statement`, its arms have no values.
    pub fn choose(&mut self, node: &'a Node, is_statement: bool) {
        let Some((subject, arms)) = node.children.split_first() else { return };
        let choice = self.choice(DecisionKind::Match, node, arms.len(), true);
        self.expression(subject);
        for (index, arm) in (0..).zip(arms) {
            let [pattern, body] = arm.children.as_slice() else { continue };
            let taken = self.taken(choice, index);
            if is_statement || matches!(body.kind, Kind::Block | Kind::Return | Kind::Throw) {
                self.arm(body, &taken);
                continue;
            }
            let parent = self.step;
            self.begin_step(body);
            let mut calls = vec![taken];
            calls.extend(self.probe(ProbeKind::Statement, self.span(body), body.range.start));
            self.after_calls(pattern, &calls, body);
            self.step = parent;
        }
    }
}
