//! The probes where a function starts and ends.

use std::collections::HashSet;

use stackmark_map::Span;
use stackmark_map::twin::{self, Probe, ProbeId, ProbeKind, Probes, RoutineId, StepId};

use super::Program;
use super::expressions::needs_expected_type;
use super::variables::Variables;
use crate::producers::tolk_source::files::File;
use crate::producers::tolk_source::outline::Outline;
use crate::syntax::tolk::{Function, Kind, Node, extent};
use crate::twin::copy::Copy;

/// Writes one function or lambda.
pub(super) struct Writer<'a, 'w> {
    pub program: &'w Program<'a>,
    pub outline: &'w Outline<'a>,
    pub text: &'a str,
    pub routine: RoutineId,
    /// The innermost statement that is being written.
    pub step: Option<StepId>,
    pub variables: Variables<'a>,
    pub probes: &'w mut Probes,
    pub copy: &'w mut Copy<'a>,
}

/// The names of the functions that `lazy` calls, and of those that they stand for.
pub(super) fn loaders<'a>(files: &[&'a File<'a>]) -> HashSet<&'a str> {
    let mut pending = Vec::new();
    for file in files {
        let lazy = file.tree.descendants().filter(|node| node.kind == Kind::Lazy);
        pending.extend(lazy.filter_map(|lazy| lazy.child(0)?.callee_name()?.name(file.text())));
    }
    let mut names = HashSet::new();
    while let Some(name) = pending.pop() {
        if names.insert(name) {
            for file in files {
                let named = file.tree.functions().filter(|function| function.name.name(file.text()) == Some(name));
                pending.extend(named.filter_map(|function| function.only_call()?.callee_name()?.name(file.text())));
            }
        }
    }
    names
}

impl<'a> Program<'a> {
    pub(super) fn function(
        &self,
        file: &'a File<'a>,
        function: Function<'a>,
        probes: &mut Probes,
        copy: &mut Copy<'a>,
    ) {
        let text = file.text();
        let Some(outline) = Outline::new(file, function.node, &self.methods, &mut Vec::new()) else { return };
        let annotation = |name| function.annotations.iter().find(|it| it.name(text) == Some(name));
        let name_span = file.span(&function.name.range);
        if self.inlined.contains(&(file.id, name_span.start)) && annotation("inline").is_none() {
            copy.insert(function.annotations.first().unwrap_or(function.node).range.start, "@inline ");
        }
        // A probe is not pure.
        if let Some(pure) = annotation("pure") {
            copy.replace(pure.range.clone(), "");
        }

        let name = function.name.name(text).unwrap_or_default();
        let loading = function.only_call().filter(|_| self.loaders.contains(name));
        let routine = probes.add_routine(twin::Routine {
            is_loader: loading.is_some(),
            tells_exits: true,
            name: Some(name.into()),
            name_span,
            span: file.span(&function.node.range),
            is_droppable: annotation("pure").is_some(),
            entry: None,
        });
        let variables = Variables::of(&outline, &[], self, probes);
        if name == "onInternalMessage" && variables.has_message() && annotation("on_bounced_policy").is_none() {
            probes.bounce_filter = Some(routine);
        }
        let mut writer =
            Writer { program: self, outline: &outline, text, routine, step: None, variables, probes, copy };
        match loading {
            Some(call) => writer.loader(call),
            None => writer.body(),
        }
    }
}

impl<'a> Writer<'a, '_> {
    pub fn span(&self, node: &Node) -> Span {
        self.outline.file.span(&node.range)
    }

    pub fn end(&self, node: &Node) -> usize {
        extent(node, self.text).end
    }

    /// The calls that hand over the variables which are in scope `at` an offset, and then pass a new probe.
    pub fn probe(&mut self, kind: ProbeKind, span: Span, at: usize) -> Vec<String> {
        let (handed, withheld) = self.variables.at(self.outline, at);
        let mut calls: Vec<String> = handed.iter().map(|(_, name)| format!("stackmark_take({name})")).collect();
        let (routine, handed) = (Some(self.routine), handed.into_iter().map(|(id, _)| id).collect());
        let probe = self.probes.add_probe(Probe { kind, span, routine, step: self.step, handed, withheld });
        calls.push(format!("stackmark_at({})", probe.0));
        calls
    }

    /// A probe that takes no variable, by its number.
    pub fn bare_probe(&mut self, kind: ProbeKind, span: Span) -> usize {
        let (routine, step) = (Some(self.routine), self.step);
        self.probes.add_probe(Probe { kind, span, routine, step, handed: Vec::new(), withheld: Vec::new() }).0
    }

    fn entry(&mut self) -> Vec<String> {
        self.probes.routines[self.routine.0].entry = Some(ProbeId(self.probes.probes.len()));
        self.probe(ProbeKind::Entry, self.probes[self.routine].name_span, self.outline.body.range.start)
    }

    fn body(&mut self) {
        let body = self.outline.body;
        let entry = self.entry();
        self.open(body, &entry.join("; "));
        // Nothing may follow the last `return` of a function that is to be inlined.
        if !body.children.last().is_some_and(|last| matches!(last.kind, Kind::Return | Kind::Throw)) {
            let brace = body.range.end - 1;
            let exit = self.probe(ProbeKind::Exit, self.outline.file.span(&(brace..brace + 1)), brace);
            self.copy.insert(brace, &format!(" {}; ", exit.join("; ")));
        }
    }

    /// What `lazy` calls must stay one `return` of one call, so its probes go around what it loads from.
    fn loader(&mut self, call: &'a Node) {
        let is_variable = |name: &str| {
            self.program.globals.contains_key(name)
                || self.outline.parameters().iter().any(|it| it.name(self.text) == Some(name))
        };
        let receiver = call.child(0).filter(|callee| callee.kind == Kind::Member).and_then(|callee| callee.child(0));
        let operand = match call.callee_name().and_then(|name| name.name(self.text)) {
            Some("fromCell" | "fromSlice") => call.child(1).and_then(|arguments| arguments.child(0)?.child(0)),
            Some("load") => {
                receiver.filter(|it| it.kind != Kind::Reference || it.name(self.text).is_some_and(is_variable))
            }
            _ => None,
        };
        let Some(operand) = operand else { return };

        let statement = &self.outline.body.children[0];
        let (span, at) = (self.span(statement), statement.range.start);
        let mut before = self.entry();
        self.begin_step(statement);
        before.extend(self.probe(ProbeKind::Statement, span, at));
        self.copy.insert(operand.range.start, &format!("(({}), ", before.join(", ")));
        self.expression(operand);
        let exit = self.probe(ProbeKind::Exit, span, at);
        self.copy.insert(self.end(operand), &format!(", ({})).1", exit.join(", ")));
    }

    pub fn lambda(&mut self, node: &'a Node) {
        let file = self.outline.file;
        let Some(outline) = Outline::new(file, node, &self.program.methods, &mut Vec::new()) else { return };
        let name_span = file.span(&node.keyword().unwrap_or_default());
        let routine = twin::Routine {
            name: None,
            name_span,
            span: self.span(node),
            is_droppable: false,
            is_loader: false,
            tells_exits: true,
            entry: None,
        };
        let routine = self.probes.add_routine(routine);
        let around = self.variables.visible(self.outline, node.range.start);
        let variables = Variables::of(&outline, &around, self.program, self.probes);
        let (program, text) = (self.program, self.text);
        Writer {
            program,
            outline: &outline,
            text,
            routine,
            step: None,
            variables,
            probes: self.probes,
            copy: self.copy,
        }
        .body();
    }

    pub fn return_statement(&mut self, node: &'a Node) {
        let keyword = node.range.start..node.range.start + "return".len();
        let parts = &self.outline.node.children;
        let declared = parts.get(parts.len() - 2).filter(|it| it.kind == Kind::Type).map(|it| it.text(self.text));
        let result = format!("stackmark_result{}", self.probes.steps.len());
        let (opening, closing) = match (node.child(0), declared) {
            (None, _) => (String::new(), "return".to_owned()),
            (Some(_), Some("self")) => (String::new(), "return self".to_owned()),
            // The declared type tells what a literal is.
            (Some(_), Some(ty)) if !["void", "never"].contains(&ty) => {
                (format!("val {result}: {ty} ="), format!("return {result}"))
            }
            // So does the type that is expected of a lambda, which no probe after the value would keep.
            (Some(value), None) if self.outline.node.kind == Kind::Lambda && needs_expected_type(value) => {
                self.probes.routines[self.routine.0].tells_exits = false;
                return self.expression(value);
            }
            (Some(value), _) => {
                self.copy.insert(keyword.end, " (");
                self.expression(value);
                let exit = self.probe(ProbeKind::Exit, self.span(node), node.range.start);
                return self.copy.insert(self.end(node), &format!(", ({})).0", exit.join(", ")));
            }
        };
        self.copy.replace(keyword, &opening);
        if let Some(value) = node.child(0) {
            self.expression(value);
            self.copy.insert(self.end(node), "; ");
        }
        let exit = self.probe(ProbeKind::Exit, self.span(node), node.range.start);
        self.copy.insert(self.end(node), &format!("{}; {closing}", exit.join("; ")));
    }
}
