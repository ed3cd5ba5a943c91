//! A Tolk function's syntax as a [`Routine`] whose steps can be told apart by line number alone.
//!
//! Statements that share a line are one step, and a block that shares a line with its braces is part of the statement
//! around it.

use std::collections::HashSet;
use std::ops::Range;

use stackmark_map::{Inlining, Span, StatementKind};

use super::layout::Layouts;
use crate::lower::lines::routine::{Call, Layout, Local, Routine, Step, Target, Types, Write};
use crate::lower::outline::{Outline, Referent, statement_kind};
use crate::syntax::{Function, Kind, Node};

/// What is true of the whole program.
pub(super) struct Context<'a, 'c> {
    pub layouts: &'c mut Layouts<'a>,
    pub types: &'c mut Types,
    /// The names of the functions that have Tolk bodies.
    pub bodied: &'c HashSet<&'a str>,
    pub has_lazy: bool,
}

/// How a parameter is named on the stack where its function is inlined in place.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Passing {
    /// It is only read, so it is the argument's own entry, under the caller's name.
    Shared,
    /// It is written, so it is a copy under its own name.
    Copied,
    Unknown,
}

struct Builder<'a> {
    outline: &'a Outline<'a>,
    routine: Routine,
    /// The statements that are steps by themselves.
    single: HashSet<Range<usize>>,
    /// Source whose statements are no steps.
    blurred: Vec<Range<usize>>,
}

/// `declaration` is absent for a lambda.
pub(super) fn routine<'a, 's: 'a>(
    outline: &'a Outline<'s>,
    declaration: Option<Function<'s>>,
    context: &mut Context<'s, '_>,
) -> (Routine, Vec<Passing>) {
    let (file, text) = (outline.file, outline.file.text());
    let receiver = declaration.and_then(|it| it.receiver).map(|it| it.text(text));
    let own_name = declaration.and_then(|it| it.name.name(text)).unwrap_or("lambda");
    let name = receiver.map_or(own_name.to_owned(), |receiver| format!("{receiver}.{own_name}"));
    let name_range = declaration.map(|it| it.name.range.clone()).or(outline.node.keyword()).unwrap_or_default();
    let inlining = declaration.map_or(Inlining::Called, |it| it.inlining(text));
    let mut routine = Routine::new(name, file.span(&name_range), file.span(&outline.node.range), inlining);

    let mut add_local = |name: &str, range: &Range<usize>, scope: Span, visible_from: Option<usize>, layout| {
        let (span, is_parameter) = (file.span(range), visible_from.is_none());
        let visible_from = visible_from.map_or(scope.start, |at| file.span(&(at..at)).start);
        let (name, live_until) = (name.to_owned(), span.start);
        routine.locals.push(Local { name, span, scope, visible_from, is_parameter, live_until, layout });
    };
    let whole = file.span(&outline.node.range);
    for parameter in outline.parameters() {
        let name = parameter.name(text).unwrap_or("_");
        let spelling = parameter.child(1).map(|it| it.text(text)).or(receiver);
        let may_be_lazy = context.has_lazy && name == "self" && parameter.kind == Kind::Parameter { mutate: true };
        let layout = match context.layouts.layout(spelling, may_be_lazy, context.types) {
            // Only its entries' names tell how many it has, and its function may be called from outside.
            Layout::Typed { suffixes, .. } if suffixes.is_empty() && may_be_lazy => {
                context.layouts.layout(None, false, context.types)
            }
            layout => layout,
        };
        add_local(name, &parameter.child(0).unwrap_or(parameter).range, whole, None, layout);
    }
    for local in &outline.locals {
        let declared = local.node.child(1).map(|it| it.text(text));
        let spelling = declared.or_else(|| context.layouts.spelling_of(local.value?, text));
        // A variable that is declared without a value holds a null in its place.
        let may_be_lazy = local.late || local.value.is_some_and(|value| value.kind == Kind::Lazy);
        let scope = if std::ptr::eq(local.scope, outline.body) { whole } else { file.span(&local.scope.range) };
        let (range, layout) = (
            &local.node.child(0).unwrap_or(local.node).range,
            context.layouts.layout(spelling, may_be_lazy, context.types),
        );
        add_local(local.name, range, scope, Some(local.visible_from), layout);
    }

    let mut builder = Builder { outline, routine, single: HashSet::new(), blurred: Vec::new() };
    builder.routine.body = builder.sequence(&outline.body.children, None);
    builder.add_uses(outline.body, &mut Vec::new());
    builder.add_writes(context.bodied);
    let passing = outline.parameters().iter().enumerate().map(|(index, it)| builder.passing(index, it)).collect();
    (builder.routine, passing)
}

impl<'a> Builder<'a> {
    fn span(&self, range: &Range<usize>) -> Span {
        self.outline.file.span(range)
    }

    fn line(&self, offset: usize) -> u32 {
        self.span(&(offset..offset)).start.line
    }

    fn sequence(&mut self, nodes: &'a [Node], parent: Option<usize>) -> Vec<usize> {
        let (mut statements, mut pending) = (Vec::new(), Vec::from_iter(nodes.iter().rev()));
        while let Some(node) = pending.pop() {
            if node.kind == Kind::Block { pending.extend(node.children.iter().rev()) } else { statements.push(node) }
        }
        let groups = statements.chunk_by(|a, b| self.line(a.range.end) == self.line(b.range.start)).collect::<Vec<_>>();
        let step = |group: &[&'a Node]| match *group {
            [first, .., last] => {
                let kind = Some(statement_kind(last).0)
                    .filter(|it| matches!(it, StatementKind::Return | StatementKind::Throw));
                self.blurred_step(first.range.start..last.range.end, kind.unwrap_or(StatementKind::Expression), parent)
            }
            _ => self.statement(group[0], parent),
        };
        groups.into_iter().map(step).collect()
    }

    fn add_step(&mut self, range: &Range<usize>, kind: StatementKind, parent: Option<usize>) -> usize {
        self.routine.steps.push(Step { kind, span: self.span(range), condition: None, parent, blocks: Vec::new() });
        self.routine.steps.len() - 1
    }

    fn blurred_step(&mut self, range: Range<usize>, kind: StatementKind, parent: Option<usize>) -> usize {
        self.blurred.push(range.clone());
        self.add_step(&range, kind, parent)
    }

    fn statement(&mut self, node: &'a Node, parent: Option<usize>) -> usize {
        let (kind, condition) = statement_kind(node);
        let step = self.add_step(&node.range, kind, parent);
        self.routine.steps[step].condition = condition.map(|condition| self.span(&condition.range));
        self.single.insert(node.range.clone());
        self.add_blocks(node, step);
        step
    }

    /// Adds the blocks that are in `node`, a part of `step`.
    fn add_blocks(&mut self, node: &'a Node, step: usize) {
        for (index, child) in node.children.iter().enumerate() {
            // The line of the step, or of its latest block, is taken.
            let latest = self.routine.steps.last().filter(|it| it.parent.is_some_and(|parent| parent >= step));
            let taken = latest.map_or(self.routine.steps[step].span.start.line, |it| it.span.end.line);
            let is_free = self.line(child.range.start) > taken;
            let block = match child.kind {
                Kind::Lambda => continue,
                Kind::Block if self.has_lines_of_its_own(child) => {
                    let mut block = self.sequence(&child.children, Some(step));
                    let test = node.child(1).filter(|_| node.kind == Kind::DoWhile);
                    block.extend(test.map(|test| self.add_step(&test.range, StatementKind::Expression, Some(step))));
                    block
                }
                Kind::If if node.kind == Kind::If && index == 2 && is_free => vec![self.statement(child, Some(step))],
                Kind::Arm
                    if child
                        .child(1)
                        .is_some_and(|body| body.kind == Kind::Block && self.has_lines_of_its_own(body)) =>
                {
                    self.add_blocks(child, step);
                    continue;
                }
                Kind::Arm if is_free => {
                    vec![self.blurred_step(child.range.clone(), StatementKind::Expression, Some(step))]
                }
                Kind::Block | Kind::If | Kind::Arm => {
                    self.blurred.push(child.range.clone());
                    Vec::new()
                }
                _ => {
                    self.add_blocks(child, step);
                    continue;
                }
            };
            self.routine.steps[step].blocks.push(block);
        }
    }

    fn has_lines_of_its_own(&self, block: &Node) -> bool {
        let (first, last) = (block.children.first(), block.children.last());
        first.is_some_and(|first| self.line(first.range.start) > self.line(block.range.start))
            && last.is_some_and(|last| self.line(last.range.end) < self.line(block.range.end))
    }

    fn target(&self, referent: Referent) -> Target {
        let (parameters, text) = (self.outline.parameters(), self.outline.file.text());
        match referent {
            Referent::Local(index) => Target::Local(parameters.len() + index),
            Referent::Outer(name) => {
                let parameter = parameters.iter().position(|it| it.name(text) == Some(name));
                parameter.map_or_else(|| Target::Global(name.to_owned()), Target::Local)
            }
        }
    }

    /// Notes the calls, in the order in which they run, and the places at which locals are named.
    fn add_uses(&mut self, node: &'a Node, loops: &mut Vec<Span>) {
        let (is_loop, text) =
            (matches!(node.kind, Kind::While | Kind::DoWhile | Kind::Repeat), self.outline.file.text());
        loops.extend(is_loop.then(|| self.span(&node.range)));
        node.children.iter().filter(|it| it.kind != Kind::Lambda).for_each(|child| self.add_uses(child, loops));
        match (node.kind, node.child(0)) {
            (Kind::Reference, _) => {
                let referent = node.name(text).map(|name| self.outline.resolve(name, node.range.start));
                if let Some(Target::Local(local)) = referent.map(|referent| self.target(referent)) {
                    self.routine.mention(local, self.span(&node.range).start, loops.iter().copied());
                }
            }
            (Kind::Call, Some(callee)) => {
                let name = node.callee_name();
                let receiver = callee.child(0).filter(|it| it.kind == Kind::Reference).and_then(|it| it.name(text));
                if let Some((start, name)) = name.and_then(|name| Some((name.range.start, name.name(text)?))) {
                    let (receiver, span) = (receiver.map(str::to_owned), self.span(&(start..node.range.end)));
                    self.routine.calls.push(Call { name: name.to_owned(), receiver, span });
                }
            }
            _ => {}
        }
        loops.truncate(loops.len() - usize::from(is_loop));
    }

    fn add_writes(&mut self, bodied: &HashSet<&str>) {
        let (first_local, text) = (self.outline.parameters().len(), self.outline.file.text());
        for (index, local) in self.routine.locals.iter().enumerate().skip(first_local) {
            self.routine.writes.push(Write { target: Target::Local(index), at: local.span.start, is_early: false });
        }
        for write in &self.outline.writes {
            let (at, operation) = (write.target.range.start, write.operation);
            let follows_an_instruction = match operation.kind {
                // An inlined function can write back with no instruction at all.
                Kind::Call => {
                    operation.callee_name().and_then(|it| it.name(text)).is_some_and(|name| !bodied.contains(name))
                }
                _ => {
                    self.single.contains(&operation.range)
                        && operation.child(0).is_some_and(|it| it.range == write.target.range)
                }
            };
            let is_early = !follows_an_instruction || self.blurred.iter().any(|range| range.contains(&at));
            self.routine.writes.push(Write {
                target: self.target(write.variable),
                at: self.span(&(at..at)).start,
                is_early,
            });
        }
        // The values of `mutate` parameters are returned.
        for (local, parameter) in self.outline.parameters().iter().enumerate() {
            let is_returned = parameter.name(text) == Some("self")
                && self.outline.node.child(3).is_some_and(|it| it.text(text) == "self");
            if is_returned || parameter.kind == (Kind::Parameter { mutate: true }) {
                self.routine.locals[local].live_until = self.routine.span.end;
            }
        }
    }

    fn passing(&self, index: usize, parameter: &Node) -> Passing {
        let writes = || self.outline.writes.iter().filter(|it| self.target(it.variable) == Target::Local(index));
        match writes().next() {
            _ if parameter.kind == (Kind::Parameter { mutate: true }) => Passing::Copied,
            _ if writes().any(|write| write.is_marked()) => Passing::Copied,
            Some(_) => Passing::Unknown,
            None => Passing::Shared,
        }
    }
}
