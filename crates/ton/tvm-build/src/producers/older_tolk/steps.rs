//! A Tolk function's syntax as a [`Routine`], with the place for each step's marker.

use std::collections::HashSet;
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use stackmark_map::{Inlining, Span, StatementKind};

use super::layout::Layouts;
use crate::producers::tolk_source::files::Sources;
use crate::producers::tolk_source::outline::{Outline, Referent, statement_kind};
use crate::syntax::routine::{Call, CallId, Layout, Local, LocalId, Routine, Step, StepId, Target, Types, Write};
use crate::syntax::tolk::{Function, Kind, Node, extent};

/// What is true of the whole program. Functions go by their own names, since syntax does not give a receiver's type.
pub(super) struct Context<'s, 'c> {
    pub layouts: &'c mut Layouts<'s>,
    pub types: &'c mut Types,
    /// The functions that have Tolk bodies.
    bodied: HashSet<&'s str>,
    /// The names that several functions have.
    overloaded: HashSet<&'s str>,
    /// The functions and structs that have type parameters.
    generic: HashSet<&'s str>,
    /// The functions that are called with `lazy`.
    lazy: HashSet<&'s str>,
    globals: HashSet<&'s str>,
}

/// What only Tolk needs to know of a [`Routine`].
#[derive(Default)]
pub(super) struct Details {
    pub openings: PrimaryMap<StepId, Opening>,
    /// The steps that are `while` loops.
    pub while_loops: HashSet<StepId>,
    /// The locals that are written through a cast, and so may hold what their type does not allow.
    pub retyped: Vec<Target>,
    /// Whether a call runs whenever its step does, and its name tells its function.
    pub is_sure: PrimaryMap<CallId, bool>,
    /// The arms of a `match` that cannot have a marker, each after the step that it is a part of.
    pub unmarked_arms: Vec<(StepId, Span)>,
}

/// Where a step's marker goes, in bytes of its file.
#[derive(PartialEq, Eq)]
pub(super) enum Opening {
    /// Among the statements of a block.
    Before(usize),
    /// Before a statement that first needs braces: an arm of a `match`, or the `if` of an `else if`.
    Unbraced(Range<usize>),
    /// Before a value, where no statement can stand.
    Value(Range<usize>),
    /// Nowhere, since it would change the code. This is a `return` that runs when the step before it ends.
    Unmarked,
}

struct Builder<'a, 's, 'c> {
    outline: &'a Outline<'a>,
    context: &'a Context<'s, 'c>,
    routine: Routine,
    details: Details,
}

impl<'s, 'c> Context<'s, 'c> {
    pub fn new(sources: &'s Sources, layouts: &'c mut Layouts<'s>, types: &'c mut Types) -> Self {
        let mut context = Self {
            layouts,
            types,
            bodied: HashSet::new(),
            overloaded: HashSet::new(),
            generic: HashSet::new(),
            lazy: HashSet::new(),
            globals: HashSet::new(),
        };
        let mut functions = HashSet::new();
        for file in &sources.files {
            let text = file.text();
            for declaration in &file.tree.children {
                let Some(name_node) = declaration.children.iter().find(|it| it.kind == Kind::Name) else { continue };
                let Some(name) = name_node.name(text) else { continue };
                if text[extent(name_node, text).end..].trim_start().starts_with('<') {
                    context.generic.insert(name);
                }
                match declaration.kind {
                    Kind::Global => _ = context.globals.insert(name),
                    Kind::Function { .. } if !functions.insert(name) => _ = context.overloaded.insert(name),
                    _ => {}
                }
            }
            let bodied = file.tree.functions().filter(|it| it.body.kind == Kind::Block);
            context.bodied.extend(bodied.filter_map(|it| it.name.name(text)));
            let lazy = file.tree.descendants().filter(|it| it.kind == Kind::Lazy);
            context.lazy.extend(lazy.filter_map(|it| it.child(0)?.callee_name()?.name(text)));
        }
        context
    }
}

/// `declaration` is absent for a lambda.
pub(super) fn routine<'a, 's: 'a>(
    outline: &'a Outline<'s>,
    declaration: Option<Function<'s>>,
    context: &mut Context<'s, '_>,
) -> (Routine, Details) {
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
        let may_be_lazy =
            !context.lazy.is_empty() && name == "self" && parameter.kind == Kind::Parameter { mutate: true };
        let layout = match context.layouts.layout(spelling, may_be_lazy, context.types) {
            // Only its entries' names tell how many it has, and its function may be called from outside.
            Layout::Typed { suffixes, .. } if suffixes.is_empty() && may_be_lazy => {
                context.layouts.layout(None, false, context.types)
            }
            layout => layout,
        };
        add_local(name, &parameter.child(0).unwrap_or(parameter).range, whole, None, layout);
    }
    for local in outline.locals.values() {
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

    let mut builder = Builder { outline, context, routine, details: Details::default() };
    builder.routine.body = builder.sequence(outline.body, None);
    if let Some(operand) = builder.lazily_loaded(own_name) {
        builder.details.openings[StepId::FIRST] = Opening::Value(extent(operand, text));
    }
    builder.add_calls(outline.body, false);
    builder.add_writes();
    (builder.routine, builder.details)
}

impl<'a> Builder<'a, '_, '_> {
    fn span(&self, range: &Range<usize>) -> Span {
        self.outline.file.span(range)
    }

    fn callee(&self, call: &Node) -> Option<&'a str> {
        call.callee_name().filter(|_| call.kind == Kind::Call)?.name(self.outline.file.text())
    }

    /// Adds the statements of a block, and of the plain blocks in it.
    fn sequence(&mut self, block: &'a Node, parent: Option<StepId>) -> Vec<StepId> {
        let (mut steps, mut previous) = (Vec::new(), None);
        for node in &block.children {
            if node.kind == Kind::Block {
                steps.extend(self.sequence(node, parent));
            } else if previous.is_some_and(|previous| self.may_absorb(previous, node)) {
                steps.push(self.statement(node, parent, Opening::Unmarked));
            } else {
                steps.push(self.statement(node, parent, Opening::Before(node.range.start)));
            }
            previous = Some(node);
        }
        steps
    }

    /// The compiler moves a bare `return` into the arms of a choice just before it, even of one that is inlined there.
    fn may_absorb(&self, previous: &Node, next: &Node) -> bool {
        let may_choose = matches!(previous.kind, Kind::If | Kind::Match)
            || self.callee(previous).is_some_and(|name| self.context.bodied.contains(name));
        may_choose && next.kind == Kind::Return && next.child(0).is_none()
    }

    fn add_step(&mut self, node: &Node, kind: StatementKind, parent: Option<StepId>, opening: Opening) -> StepId {
        let span = self.span(&node.range);
        self.details.openings.push(opening);
        self.routine.steps.push(Step { kind, span, condition: None, parent, blocks: Vec::new() })
    }

    fn statement(&mut self, node: &'a Node, parent: Option<StepId>, opening: Opening) -> StepId {
        let (kind, condition) = statement_kind(node);
        let step = self.add_step(node, kind, parent, opening);
        self.routine.steps[step].condition = condition.map(|condition| self.span(&condition.range));
        if node.kind == Kind::While {
            self.details.while_loops.insert(step);
        }
        self.add_blocks(node, step);
        step
    }

    /// Adds the blocks that are in `node`, a part of `step`.
    fn add_blocks(&mut self, node: &'a Node, step: StepId) {
        let text = self.outline.file.text();
        for (index, child) in node.children.iter().enumerate() {
            let is_arm = node.kind == Kind::Arm && index == 1;
            let block = match child.kind {
                Kind::Lambda if !is_arm => continue,
                Kind::Block => {
                    let mut block = self.sequence(child, Some(step));
                    if let Some(test) = node.child(1).filter(|_| node.kind == Kind::DoWhile) {
                        let opening = Opening::Before(child.range.end - 1);
                        block.push(self.add_step(test, StatementKind::Expression, Some(step), opening));
                    }
                    block
                }
                Kind::If | Kind::Return | Kind::Throw => {
                    vec![self.statement(child, Some(step), Opening::Unbraced(extent(child, text)))]
                }
                _ if is_arm && self.is_arm_of_statement(node, step) => {
                    vec![self.statement(child, Some(step), Opening::Unbraced(extent(child, text)))]
                }
                _ if is_arm && !self.needs_expected_type(child) => {
                    vec![self.statement(child, Some(step), Opening::Value(extent(child, text)))]
                }
                _ => {
                    if is_arm {
                        self.details.unmarked_arms.push((step, self.span(&child.range)));
                    }
                    if child.kind != Kind::Lambda {
                        self.add_blocks(child, step);
                    }
                    continue;
                }
            };
            // The arms of a `match` in a condition come after those of its `if`, so that these keep their numbers.
            let blocks = &mut self.routine.steps[step].blocks;
            match node.kind {
                Kind::If | Kind::While | Kind::Repeat => blocks.insert(index - 1, block),
                _ => blocks.push(block),
            }
        }
    }

    /// Whether the arm is of a `match` that is all of `step`, and so has no value.
    fn is_arm_of_statement(&self, arm: &Node, step: StepId) -> bool {
        let choice = self.outline.nodes_around(arm.range.clone()).filter(|it| it.kind == Kind::Match).last();
        choice.is_some_and(|choice| self.span(&choice.range) == self.routine.steps[step].span)
    }

    /// Whether the type of a value may depend on where it is used, so that it cannot be put in a tensor.
    fn needs_expected_type(&self, value: &Node) -> bool {
        match value.kind {
            Kind::Object => value.child(0).is_none_or(|name| self.is_generic(name.text(self.outline.file.text()))),
            Kind::Call => self.callee(value).is_some_and(|name| self.is_generic(name)),
            Kind::Tensor | Kind::Ternary | Kind::Coalesce => {
                value.children.iter().any(|it| self.needs_expected_type(it))
            }
            kind => matches!(kind, Kind::Brackets | Kind::Lambda | Kind::Match),
        }
    }

    fn is_generic(&self, name: &str) -> bool {
        self.context.generic.contains(name)
    }

    /// What the function loads from, if `lazy` may call it. It must then stay one `return` of one call.
    fn lazily_loaded(&self, name: &str) -> Option<&'a Node> {
        let ([only], []) = (self.outline.body.children.as_slice(), self.outline.parameters()) else { return None };
        let call = only.child(0).filter(|_| only.kind == Kind::Return && self.context.lazy.contains(name))?;
        match self.callee(call)? {
            "fromCell" | "fromSlice" => call.child(1)?.child(0)?.child(0),
            "load" => call.child(0)?.child(0).filter(|cell| match cell.kind {
                Kind::Reference => {
                    cell.name(self.outline.file.text()).is_some_and(|it| self.context.globals.contains(it))
                }
                kind => kind != Kind::Name,
            }),
            _ => None,
        }
    }

    /// Notes the calls, in the order in which they run.
    fn add_calls(&mut self, node: &'a Node, is_optional: bool) {
        let chooses = matches!(node.kind, Kind::Ternary | Kind::And | Kind::Or | Kind::Coalesce | Kind::Match);
        for (index, child) in node.children.iter().enumerate().filter(|(_, it)| it.kind != Kind::Lambda) {
            self.add_calls(child, node.kind != Kind::Block && (is_optional || chooses && index > 0));
        }
        if let (Some(name), Some(name_node)) = (self.callee(node), node.callee_name()) {
            let span = self.span(&(name_node.range.start..node.range.end));
            self.routine.calls.push(Call { name: name.to_owned(), span });
            self.details.is_sure.push(!is_optional && !self.context.overloaded.contains(name));
        }
    }

    fn add_writes(&mut self) {
        let first_local = self.outline.parameters().len();
        for (index, local) in self.routine.locals.iter().skip(first_local) {
            self.routine.writes.push(Write { target: Target::Local(index), at: local.span.start });
        }
        for write in &self.outline.writes {
            let (target, at) = (target(self.outline, write.variable), self.span(&write.target.range).start);
            if write.target.descendants().any(|node| node.kind == Kind::As) {
                self.details.retyped.push(target.clone());
            }
            self.routine.writes.push(Write { target, at });
        }
    }
}

/// A function's parameters are its first locals.
pub(super) fn target(outline: &Outline, referent: Referent) -> Target {
    let (parameters, text) = (outline.parameters(), outline.file.text());
    match referent {
        Referent::Local(index) => Target::Local(LocalId::new(parameters.len() + index.index())),
        Referent::Outer(name) => {
            let parameter = parameters.iter().position(|it| it.name(text) == Some(name));
            match parameter {
                Some(index) => Target::Local(LocalId::new(index)),
                None => Target::Global(name.to_owned()),
            }
        }
    }
}
