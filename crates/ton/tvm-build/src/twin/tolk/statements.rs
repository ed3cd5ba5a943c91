//! The probes of statements, and of their arms.

use stackmark_map::DecisionKind;
use stackmark_map::twin::{Choice, ChoiceId, ProbeKind, Step};
use stackmark_tvm_asm::limits::descend;

use super::functions::Writer;
use crate::producers::tolk_source::outline::{Referent, statement_kind};
use crate::syntax::tolk::{Kind, Node, next_token};

impl<'a> Writer<'a, '_> {
    /// Writes a block up to its closing brace, with the statements `first` before its own.
    pub fn open(&mut self, block: &'a Node, first: &str) {
        self.copy.insert(block.range.start + 1, &format!(" {first}; "));
        self.sequence(block);
    }

    fn sequence(&mut self, block: &'a Node) {
        for statement in &block.children {
            descend(|| self.statement(statement));
            // The last one needs no semicolon.
            let end = self.end(statement);
            if self.text[next_token(self.text, end)] != *";" {
                self.copy.insert(end, ";");
            }
        }
    }

    /// Writes a part that may not run, with the statements `first` before it. It gets braces if it has none.
    pub fn arm(&mut self, part: &'a Node, first: &str) {
        let assigned = self.variables.assigned.len();
        if part.kind == Kind::Block {
            self.open(part, first);
        } else {
            self.copy.insert(part.range.start, &format!("{{ {first}; "));
            descend(|| self.statement(part));
            self.copy.insert(self.end(part), "; }");
        }
        self.variables.assigned.truncate(assigned);
    }

    pub fn choice(&mut self, kind: DecisionKind, node: &Node, arms: usize, is_probed: bool) -> ChoiceId {
        self.probes.add_choice(Choice { kind, span: self.span(node), arms: arms as u32, is_probed })
    }

    /// The call that tells that an arm is taken.
    pub fn taken(&mut self, choice: ChoiceId, arm: u32) -> String {
        format!("stackmark_at({})", self.bare_probe(ProbeKind::Arm(choice, arm), self.probes[choice].span))
    }

    fn two_arms(&mut self, kind: DecisionKind, node: &Node) -> [String; 2] {
        let choice = self.choice(kind, node, 2, true);
        [0, 1].map(|arm| self.taken(choice, arm))
    }

    /// Makes `node` the innermost statement.
    pub fn begin_step(&mut self, node: &Node) {
        let is_own = |part: &Node| {
            let innermost = self.outline.levels(part.range.clone()).pop();
            innermost.is_some_and(|level| std::ptr::eq(level.node(), node))
        };
        let own = self.outline.writes_within(node).filter(|write| is_own(write.target));
        // A call that returns a `mutate` argument hands it on to the next call in a chain, which may write it again.
        let is_chained = node.descendants().any(|it| it.kind == Kind::Member && it.children[0].kind == Kind::Call);
        let assigned = own
            .flat_map(|write| std::iter::repeat_n(write.variable, 1 + usize::from(is_chained && !write.is_marked())));
        let locals = self.outline.locals.iter().filter(|(_, local)| node.range.contains(&local.node.range.start));
        let declared = locals.filter(|(_, local)| is_own(local.node)).map(|(id, _)| Referent::Local(id));
        let mut writes = Vec::new();
        for referent in assigned.chain(declared) {
            match (self.variables.meant_by(referent), referent) {
                (none, Referent::Outer(name)) if none.is_empty() => writes.extend(self.program.globals.get(name)),
                (variables, _) => writes.extend(variables),
            }
        }
        let step = Step {
            span: self.span(node),
            condition: statement_kind(node).1.map(|test| self.span(test)),
            routine: self.routine,
            parent: self.step,
            stops_at_test: node.kind == Kind::While,
            writes,
        };
        self.step = Some(self.probes.add_step(step));
    }

    fn statement(&mut self, node: &'a Node) {
        if node.kind == Kind::Block {
            return self.sequence(node);
        }
        let (parent, start, end) = (self.step, node.range.start, self.end(node));
        self.begin_step(node);
        let shown = node.child(0).filter(|_| node.kind == Kind::While).unwrap_or(node);
        let stop = self.probe(ProbeKind::Statement, self.span(shown), start).join("; ");
        self.copy.insert(start, &format!("{stop}; "));

        match (node.kind, node.children.as_slice()) {
            (Kind::If, [test, then, _]) => {
                let [first, second] = self.two_arms(DecisionKind::Conditional, node);
                self.expression(test);
                self.arm(then, &first);
                match node.child(2) {
                    Some(otherwise) => self.arm(otherwise, &second),
                    None => self.copy.insert(end, &format!(" else {{ {second}; }}")),
                }
            }
            (Kind::While | Kind::Repeat, [test, body]) => {
                let [round, done] = self.two_arms(DecisionKind::Loop, node);
                self.expression(test);
                // The body's own variables are gone by the next test.
                self.copy.insert(body.range.start, "{ ");
                self.arm(body, &round);
                let again = if node.kind == Kind::While { stop + ";" } else { String::new() };
                self.copy.insert(end, &format!(" {again} }} {done}"));
            }
            (Kind::DoWhile, [body, test]) => self.do_while(node, body, test),
            (Kind::Try, [body, _, handler]) => {
                let (moment, assigned) =
                    (format!("stackmark_try{}", self.probes.steps.len()), self.variables.assigned.len());
                self.copy.insert(start, &format!("val {moment} = stackmark_now(); "));
                self.sequence(body);
                self.variables.assigned.truncate(assigned);
                let caught = self.bare_probe(ProbeKind::Catch, self.span(node));
                self.arm(handler, &format!("stackmark_since({moment}); stackmark_at({caught})"));
            }
            (Kind::Assert, [test, code]) => self.assertion(node, test, code),
            (Kind::Return, _) => self.return_statement(node),
            (Kind::Match, _) => self.choose(node, true),
            // These assertions of the compiler's are about the real code.
            (Kind::Call, [callee, _])
                if matches!(callee.name(self.text), Some("__expect_lazy" | "__expect_inline")) =>
            {
                self.copy.replace(start..end, "0");
            }
            _ => self.expression(node),
        }
        self.variables.note_mentions(self.outline, node);
        self.step = parent;
    }

    fn do_while(&mut self, node: &'a Node, body: &'a Node, test: &'a Node) {
        let [round, done] = self.two_arms(DecisionKind::Loop, node);
        let again = format!("stackmark_again{}", self.probes.steps.len());
        self.copy.insert(node.range.start, &format!("var {again} = false; "));
        self.open(body, &format!("if ({again}) {{ {round}; }} {again} = true"));

        // The test sees the variables of the body, and a map may show those that they hide.
        let brace = body.range.end - 1;
        let stop = self.probe(ProbeKind::Statement, self.span(test), brace);
        let (outer, unhanded) = self.variables.at(self.outline, node.range.start);
        if let Some(probe) = self.probes.probes.last_mut() {
            let hidden = outer.into_iter().map(|(id, _)| id).chain(unhanded).filter(|id| !probe.handed.contains(id));
            probe.withheld.extend(hidden);
        }
        self.copy.insert(brace, &format!(" {}; ", stop.join("; ")));
        self.expression(test);
        self.copy.insert(self.end(node), &format!("; {done}"));
    }

    /// As an `if`, it narrows the same types. Its code may then be computed later, so that must have no effect.
    fn assertion(&mut self, node: &'a Node, test: &'a Node, code: &'a Node) {
        let is_plain = |it: &Node| {
            matches!(
                it.kind,
                Kind::Integer | Kind::Reference | Kind::Name | Kind::Member | Kind::As | Kind::Type | Kind::Binary(_)
            )
        };
        if !code.descendants().all(is_plain) {
            self.choice(DecisionKind::Assert, node, 2, false);
            return self.expression(node);
        }
        let [holds, fails] = self.two_arms(DecisionKind::Assert, node);
        self.copy.replace(node.range.start..node.range.start + "assert".len(), "if");
        self.expression(test);
        self.copy.replace(self.end(test)..code.range.start, &format!(") {{ {holds}; }} else {{ {fails}; throw ("));
        self.copy.replace(self.end(code)..self.end(node), "); }");
    }
}
