//! What a function's syntax says and its marks do not: which nodes are statements, and what each name refers to.

mod reader;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use cranelift_entity::{EntityRef, PrimaryMap};
use stackmark_map::{StatementId, StatementKind};

use super::files::{Bytes, File};
use crate::index::index_type;
use crate::syntax::tolk::{Kind, Node};
pub(crate) use reader::{Methods, may_leave_no_mark};

index_type! {
    /// A variable that the body of one function declares. Parameters are not among them.
    pub(crate) struct BodyLocalId;
}

/// A function or a lambda.
pub(crate) struct Outline<'a> {
    pub file: &'a File<'a>,
    pub node: &'a Node,
    pub body: &'a Node,
    /// By the start of their ranges.
    statements: HashMap<usize, StatementId>,
    /// In source order.
    pub locals: PrimaryMap<BodyLocalId, Local<'a>>,
    /// The locals of each name.
    by_name: HashMap<&'a str, Vec<BodyLocalId>>,
    /// The nodes that are some local's scope.
    scopes: HashSet<*const Node>,
    /// By the start of their targets.
    pub writes: Vec<Write<'a>>,
}

/// A variable that the body declares.
pub(crate) struct Local<'a> {
    pub name: &'a str,
    /// The [`Kind::Local`], or a catch variable's [`Kind::Name`].
    pub node: &'a Node,
    /// The block or `match` in which it is visible.
    pub scope: &'a Node,
    pub visible_from: usize,
    /// Whether it is declared without a value.
    pub late: bool,
    /// The expression that it is declared with, unless it takes a part of one that is not spelled out.
    pub value: Option<&'a Node>,
}

impl Local<'_> {
    pub fn is_caught(&self) -> bool {
        self.node.kind == Kind::Name
    }
}

/// What a name refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Referent<'a> {
    Local(BodyLocalId),
    /// A parameter, a lambda's captured variable, or a global.
    Outer(&'a str),
}

/// A place where a variable, or a field of one, may get a new value.
pub(crate) struct Write<'a> {
    pub variable: Referent<'a>,
    pub fields: Vec<&'a str>,
    /// The expression that names what is written.
    pub target: &'a Node,
    /// The assignment or call that writes it.
    pub operation: &'a Node,
    /// The statement that answers for it: the innermost one that is sure to have a mark when the write runs.
    pub statement: &'a Node,
    /// The expression whose value it gets, unless it takes only a part of one.
    pub value: Option<&'a Node>,
}

impl Write<'_> {
    /// Whether the compiler puts a mark on the target just before the write. It puts none on a `mutate`.
    pub fn is_marked(&self) -> bool {
        self.operation.kind != Kind::Call
    }
}

/// A level of nesting around some code.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Level<'a> {
    /// A block or a `match` arm: its children run one after another.
    Sequence(&'a Node),
    Statement(&'a Node),
}

impl<'a> Level<'a> {
    pub fn node(self) -> &'a Node {
        let (Self::Sequence(node) | Self::Statement(node)) = self;
        node
    }
}

/// What runs in a block or a `match` arm, in order.
pub(crate) fn sequence(node: &Node) -> &[Node] {
    node.children.get(usize::from(node.kind == Kind::Arm)..).unwrap_or_default()
}

fn is_statement(parent: &Node, child: &Node) -> bool {
    let last = parent.children.last().is_some_and(|last| std::ptr::eq(last, child));
    match parent.kind {
        _ if child.kind == Kind::Block => false,
        Kind::Block => true,
        Kind::Arm => last,
        Kind::If => last && child.kind == Kind::If,
        _ => false,
    }
}

impl<'a> Outline<'a> {
    pub fn holds(&self, bytes: Bytes) -> bool {
        self.file.bytes(&self.node.range).contains(bytes)
    }

    /// In no order.
    pub fn statements(&self) -> impl Iterator<Item = StatementId> + use<'_> {
        self.statements.values().copied()
    }

    pub fn statement_id(&self, statement: &Node) -> Option<StatementId> {
        self.statements.get(&statement.range.start).copied()
    }

    /// The nodes around `range`, outermost first, from the body down. A lambda is a function of its own.
    pub fn nodes_around(&self, range: Range<usize>) -> impl Iterator<Item = &'a Node> + use<'a> {
        self.body.enclosing(range).take_while(|node| node.kind != Kind::Lambda)
    }

    /// The levels around `range`, outermost first. Empty outside the body.
    pub fn levels(&self, range: Range<usize>) -> Vec<Level<'a>> {
        let mut levels = Vec::new();
        let mut parent = None;
        for node in self.body.enclosing(range) {
            if matches!(node.kind, Kind::Block | Kind::Arm) {
                levels.push(Level::Sequence(node));
            } else if parent.is_some_and(|parent| is_statement(parent, node)) {
                levels.push(Level::Statement(node));
            }
            if node.kind == Kind::Lambda {
                break;
            }
            parent = Some(node);
        }
        levels
    }

    /// The locals of this name, in source order, each with its index.
    pub fn locals_named(&self, name: &str) -> impl DoubleEndedIterator<Item = (BodyLocalId, &Local<'a>)> + use<'a, '_> {
        self.by_name.get(name).into_iter().flatten().map(|&index| (index, &self.locals[index]))
    }

    /// The local whose declaration has this range.
    pub fn local_at(&self, range: &Range<usize>) -> Option<&Local<'a>> {
        let locals = self.locals.as_values_slice();
        let index = locals.partition_point(|local| local.node.range.start < range.start);
        locals.get(index).filter(|local| local.node.range == *range)
    }

    /// Whether a local is the last variable of a `catch`.
    pub fn is_last_caught(&self, id: BodyLocalId) -> bool {
        let local = &self.locals[id];
        let next = self.locals.get(BodyLocalId::new(id.index() + 1));
        local.is_caught() && !next.is_some_and(|next| next.is_caught() && std::ptr::eq(next.scope, local.scope))
    }

    pub fn is_scope(&self, node: &Node) -> bool {
        self.scopes.contains(&std::ptr::from_ref(node))
    }

    /// What `name` refers to at a byte offset.
    pub fn resolve(&self, name: &'a str, at: usize) -> Referent<'a> {
        let visible = |(_, local): &(_, &Local)| local.visible_from <= at && local.scope.range.contains(&at);
        self.locals_named(name).rfind(visible).map_or(Referent::Outer(name), |(index, _)| Referent::Local(index))
    }

    /// The variable and the fields that an expression such as `a.b!.0` names.
    pub fn path_of(&self, node: &Node) -> Option<(Referent<'a>, Vec<&'a str>)> {
        let text = self.file.text();
        match (node.kind, node.children.as_slice()) {
            (Kind::Reference, _) => Some((self.resolve(node.name(text)?, node.range.start), Vec::new())),
            (Kind::NotNull, [inner]) => self.path_of(inner),
            (Kind::Member, [object, field]) => {
                let (root, mut fields) = self.path_of(object)?;
                fields.push(field.name(text)?);
                Some((root, fields))
            }
            _ => None,
        }
    }

    /// The call of `callee` that the compiler means by `range`: the whole call, or a method's name. There is none for
    /// a custom serializer, which is entered with the range of the built-in call that it serves.
    pub fn call_at(&self, range: Range<usize>, callee: Option<&str>) -> Option<&'a Node> {
        let is_meant = |call: &&Node| {
            call.callee_name().is_some_and(|name| {
                name.name(self.file.text()) == callee && (call.range == range || name.range == range)
            })
        };
        self.nodes_around(range.clone()).filter(|node| node.kind == Kind::Call).filter(is_meant).last()
    }

    pub fn parameters(&self) -> &'a [Node] {
        self.node.children.iter().find(|node| node.kind == Kind::Parameters).map_or(&[], |list| &list.children)
    }

    pub fn writes_within(&self, node: &Node) -> impl Iterator<Item = &Write<'a>> + use<'a, '_> {
        self.writes_starting_in(&node.range).iter()
    }

    fn writes_starting_in(&self, range: &Range<usize>) -> &[Write<'a>] {
        let before = |offset| self.writes.partition_point(|write| write.target.range.start < offset);
        &self.writes[before(range.start)..before(range.end)]
    }

    /// What `write` stores, if no other write of its assignment can change that, or the variable, on the way. The
    /// targets of `(a, b) = (b, a)` are marked in turn, but get their values at once.
    pub fn undisturbed_value(&self, write: &Write<'a>) -> Option<&'a Node> {
        let value = write.value?;
        let names = || value.descendants().filter_map(|node| Some(self.path_of(node)?.0)).chain([write.variable]);
        let source = write.operation.child(1)?;
        let mut others = self.writes_within(write.operation).filter(|other| !std::ptr::eq(*other, write));
        let disturbs = |other: &Write<'a>| names().any(|name| name == other.variable);
        (self.writes_within(source).next().is_none() && !others.any(disturbs)).then_some(value)
    }

    /// What `local` is declared with, if nothing is written from where that starts to the declaration's end.
    pub fn undisturbed_initial_value(&self, local: &Local<'a>) -> Option<&'a Node> {
        local.value.filter(|value| self.writes_starting_in(&(value.range.start..local.visible_from)).is_empty())
    }

    /// The assignment whose own mark has this range.
    pub fn assignment_at(&self, range: &Range<usize>) -> Option<&Write<'a>> {
        self.writes_starting_in(range).iter().find(|write| write.is_marked() && write.target.range == *range)
    }
}

/// What a statement does, and its condition.
pub(crate) fn statement_kind(node: &Node) -> (StatementKind, Option<&Node>) {
    match node.kind {
        Kind::Declaration { .. } => (StatementKind::Declaration, None),
        Kind::Assign if node.child(0).is_some_and(discards) => (StatementKind::Expression, None),
        Kind::Assign | Kind::CompoundAssign(_) => (StatementKind::Assignment, None),
        Kind::If => (StatementKind::Conditional, node.child(0)),
        Kind::While | Kind::Repeat => (StatementKind::Loop, node.child(0)),
        Kind::DoWhile => (StatementKind::Loop, node.child(1)),
        Kind::Assert => (StatementKind::Assert, node.child(0)),
        Kind::Match => (StatementKind::Match, None),
        Kind::Throw => (StatementKind::Throw, None),
        Kind::Try => (StatementKind::Try, None),
        Kind::Return => (StatementKind::Return, None),
        _ => (StatementKind::Expression, None),
    }
}

/// Whether an assignment's target is only `_`.
fn discards(target: &Node) -> bool {
    target.descendants().all(|node| node.kind != Kind::Reference)
}
