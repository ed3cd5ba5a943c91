//! Analysis a function's syntax into an [`Outline`].

use std::collections::{HashMap, HashSet};

use cranelift_entity::PrimaryMap;
use stackmark_map::{Statement, StatementId};

use super::{Local, Outline, Write, is_statement, statement_kind};
use crate::producers::tolk_source::files::{File, Sources};
use crate::syntax::tolk::{Kind, Node};

/// Methods by name alone, since syntax does not give a receiver's type. Too many is safe: a value is only forgotten.
pub(crate) struct Methods<'a> {
    mutating: HashSet<&'a str>,
    returning_self: HashSet<&'a str>,
}

impl<'a> Methods<'a> {
    pub fn of(sources: &'a Sources) -> Self {
        let mut methods = Self { mutating: HashSet::new(), returning_self: HashSet::new() };
        for file in &sources.files {
            for function in file.tree.functions() {
                let name = function.name.name(file.text());
                if function.mutates_self(file.text()) {
                    methods.mutating.extend(name);
                }
                if function.node.child(3).is_some_and(|returns| returns.text(file.text()) == "self") {
                    methods.returning_self.extend(name);
                }
            }
        }
        methods
    }
}

impl<'a> Outline<'a> {
    /// Outlines a [`Kind::Function`] or [`Kind::Lambda`], adding its statements to `table`.
    pub fn new(file: &'a File<'a>, node: &'a Node, methods: &Methods, table: &mut Vec<Statement>) -> Option<Self> {
        let body = node.children.last().filter(|body| body.kind == Kind::Block)?;
        let outline = Self {
            file,
            node,
            body,
            statements: HashMap::new(),
            locals: PrimaryMap::new(),
            by_name: HashMap::new(),
            scopes: HashSet::new(),
            writes: Vec::new(),
        };
        let mut reader = Reader { outline, methods, table };
        reader.read(body, Context { scope: body, statement: body, in_unmarked_arm: false });
        reader.outline.writes.sort_by_key(|write| write.target.range.start);
        Some(reader.outline)
    }
}

#[derive(Clone, Copy)]
struct Context<'a> {
    scope: &'a Node,
    statement: &'a Node,
    /// Whether this is in an arm that may leave no mark at all, so that its `match` answers for its writes too.
    in_unmarked_arm: bool,
}

struct Reader<'a, 'r> {
    outline: Outline<'a>,
    methods: &'r Methods<'r>,
    table: &'r mut Vec<Statement>,
}

impl<'a> Reader<'a, '_> {
    fn read(&mut self, node: &'a Node, mut context: Context<'a>) {
        match (node.kind, node.children.as_slice()) {
            (Kind::Lambda, _) => return,
            (Kind::Block | Kind::Match, _) => context.scope = node,
            (Kind::Declaration { .. }, [pattern, ..]) => {
                // Before Tolk 1.3, a name with `redef` is assigned.
                self.write(pattern, node, None, context);
                self.declare(node, pattern, context.scope);
            }
            (Kind::Assign, [target, value]) => self.write(target, node, Some(value), context),
            (Kind::CompoundAssign(_), [target, _]) => self.write(target, node, None, context),
            (Kind::Call, [callee, arguments]) => {
                if let Some(receiver) = self.receiver(callee, &self.methods.mutating) {
                    self.write(receiver, node, None, context);
                }
                let mutated = arguments.children.iter().filter(|it| it.kind == Kind::Argument { mutate: true });
                mutated.flat_map(|argument| &argument.children).for_each(|it| self.write(it, node, None, context));
            }
            _ => {}
        }
        for (index, child) in node.children.iter().enumerate() {
            if let (Kind::CatchVariables, Some(handler)) = (child.kind, node.children.get(index + 1)) {
                child.children.iter().for_each(|name| self.add_local(name, handler, handler.range.start, false, None));
            }
            let mut inner = context;
            inner.in_unmarked_arm |= may_leave_no_mark(node, child);
            if is_statement(node, child) {
                self.add_statement(child);
                if !context.in_unmarked_arm || always_has_a_mark(child) {
                    inner = Context { statement: child, in_unmarked_arm: false, ..context };
                }
            }
            self.read(child, inner);
        }
    }

    fn add_statement(&mut self, node: &Node) {
        let (kind, condition) = statement_kind(node);
        let file = self.outline.file;
        let condition = condition.map(|condition| file.span(&condition.range));
        let id = StatementId::push(self.table, Statement { kind, span: file.span(&node.range), condition });
        self.outline.statements.insert(node.range.start, id);
    }

    fn declare(&mut self, declaration: &'a Node, pattern: &'a Node, scope: &'a Node) {
        let value = declaration.child(1);
        for (local, part) in parts(pattern, value) {
            self.add_local(local, scope, declaration.range.end, value.is_none(), part);
        }
    }

    fn add_local(&mut self, node: &'a Node, scope: &'a Node, visible_from: usize, late: bool, value: Option<&'a Node>) {
        if let Some(name) = node.name(self.outline.file.text()).filter(|&name| name != "_") {
            self.outline.by_name.entry(name).or_default().push(self.outline.locals.next_key());
            self.outline.scopes.insert(scope);
            self.outline.locals.push(Local { name, node, scope, visible_from, late, value });
        }
    }

    /// The object of `callee`, if it is a method with one of these names.
    fn receiver(&self, callee: &'a Node, names: &HashSet<&str>) -> Option<&'a Node> {
        let (Kind::Member, [receiver, name]) = (callee.kind, callee.children.as_slice()) else { return None };
        names.contains(name.name(self.outline.file.text())?).then_some(receiver)
    }

    fn write(&mut self, target: &'a Node, operation: &'a Node, value: Option<&'a Node>, context: Context<'a>) {
        let text = self.outline.file.text();
        let mut fields = Vec::new();
        let mut root = target;
        loop {
            root = match (root.kind, root.children.as_slice()) {
                (Kind::Reference, _) => break,
                (Kind::Tensor | Kind::Brackets, items) => {
                    let is_paired = |value: &&Node| value.kind == Kind::Tensor && value.children.len() == items.len();
                    let values = value.filter(|_| root.kind == Kind::Tensor && std::ptr::eq(root, target));
                    for (index, item) in items.iter().enumerate() {
                        self.write(item, operation, values.filter(is_paired).and_then(|it| it.child(index)), context);
                    }
                    return;
                }
                (Kind::Member, [object, field]) => {
                    fields.extend(field.name(text));
                    object
                }
                (Kind::NotNull, [inner]) => inner,
                (Kind::As | Kind::Assign | Kind::CompoundAssign(_), [inner, _]) => {
                    fields.clear();
                    inner
                }
                (Kind::Call, [callee, _]) => {
                    let Some(receiver) = self.receiver(callee, &self.methods.returning_self) else { return };
                    receiver
                }
                _ => return,
            };
        }
        fields.reverse();
        if let Some(name) = root.name(text) {
            let variable = self.outline.resolve(name, root.range.start);
            self.outline.writes.push(Write {
                variable,
                fields,
                target,
                operation,
                statement: context.statement,
                value,
            });
        }
    }
}

/// The locals of a pattern in source order, each with its part of `value` if that is spelled out.
fn parts<'a>(pattern: &'a Node, value: Option<&'a Node>) -> Vec<(&'a Node, Option<&'a Node>)> {
    match pattern.kind {
        Kind::Local => vec![(pattern, value)],
        Kind::Tensor | Kind::Brackets => {
            let paired =
                value.filter(|value| value.kind == pattern.kind && value.children.len() == pattern.children.len());
            let items = pattern.children.iter().enumerate();
            items.flat_map(|(index, item)| parts(item, paired.and_then(|value| value.child(index)))).collect()
        }
        _ => Vec::new(),
    }
}

/// A lazy `match` does not mark its `else`, nor the one other arm that it has if its subject is a struct.
pub(crate) fn may_leave_no_mark(choice: &Node, arm: &Node) -> bool {
    let (Kind::Arm, [pattern, body]) = (arm.kind, arm.children.as_slice()) else { return false };
    let statements = if body.kind == Kind::Block { &body.children[..] } else { std::slice::from_ref(body) };
    (pattern.kind == Kind::Else || choice.children.len() <= 3) && !statements.iter().any(always_has_a_mark)
}

/// Whether the compiler marks the statement even if it has no effect.
fn always_has_a_mark(statement: &Node) -> bool {
    statement.keyword().is_some() && statement.kind != Kind::Lambda
        || matches!(statement.kind, Kind::Declaration { .. } | Kind::Assign | Kind::CompoundAssign(_))
}
