//! What the source says of a function, in terms that fit both languages.

use std::collections::HashMap;

use cranelift_entity::PrimaryMap;
use stackmark_map::{Inlining, LineColumn, Span, StatementKind, Type, TypeId, TypeKind};

use crate::index::index_type;

index_type! {
    /// A function of the program.
    pub(crate) struct RoutineId;
}
index_type! {
    /// A statement of one routine.
    pub(crate) struct StepId;
}
index_type! {
    /// A parameter or a local variable of one routine.
    pub(crate) struct LocalId;
}
index_type! {
    /// A call in one routine.
    pub(crate) struct CallId;
}

impl StepId {
    /// The statement that a routine starts with.
    pub const FIRST: Self = Self(0);
}

/// A function with a body.
pub(crate) struct Routine {
    pub name: String,
    pub name_span: Span,
    pub span: Span,
    pub inlining: Inlining,
    /// Parameters first, then in source order.
    pub locals: PrimaryMap<LocalId, Local>,
    /// Each before those that are nested in it, in source order.
    pub steps: PrimaryMap<StepId, Step>,
    /// The steps that are nested in no other.
    pub body: Vec<StepId>,
    pub writes: Vec<Write>,
    pub calls: PrimaryMap<CallId, Call>,
}

/// A statement.
pub(crate) struct Step {
    pub kind: StatementKind,
    pub span: Span,
    pub condition: Option<Span>,
    pub parent: Option<StepId>,
    /// The steps of each block in it, in source order.
    pub blocks: Vec<Vec<StepId>>,
}

pub(crate) struct Local {
    pub name: String,
    pub span: Span,
    pub scope: Span,
    pub visible_from: LineColumn,
    pub is_parameter: bool,
    /// Past this, no path through the function names it again, so the compiler has dropped it.
    pub live_until: LineColumn,
    pub layout: Layout,
}

/// How a variable's stack entries are named.
pub(crate) enum Layout {
    /// For each entry of the type, what follows the variable's name in the entry's name. An entry without one is not
    /// to be trusted by its name.
    Typed { ty: TypeId, suffixes: Vec<Option<String>> },
    /// The source does not tell, so each name that the compiler uses is a variable of one entry: the `whole` if it is
    /// the local's own name, and otherwise a `part`.
    Observed { whole: TypeId, part: TypeId },
}

/// A place where a variable may get a new value.
pub(crate) struct Write {
    pub target: Target,
    pub at: LineColumn,
}

#[derive(Clone, PartialEq, Eq)]
pub(crate) enum Target {
    Local(LocalId),
    Global(String),
}

pub(crate) struct Call {
    /// The callee's own name, without a receiver.
    pub name: String,
    pub span: Span,
}

pub(crate) fn holds(span: Span, at: LineColumn) -> bool {
    span.start <= at && at < span.end
}

impl Routine {
    pub fn new(name: String, name_span: Span, span: Span, inlining: Inlining) -> Self {
        Self {
            name,
            name_span,
            span,
            inlining,
            locals: PrimaryMap::new(),
            steps: PrimaryMap::new(),
            body: Vec::new(),
            writes: Vec::new(),
            calls: PrimaryMap::new(),
        }
    }

    pub fn parameters(&self) -> impl Iterator<Item = (LocalId, &Local)> {
        self.locals.iter().take_while(|(_, local)| local.is_parameter)
    }

    pub fn parameter_named(&self, name: &str) -> Option<LocalId> {
        self.parameters().find(|(_, parameter)| parameter.name == name).map(|(id, _)| id)
    }

    /// `step` and the steps around it, innermost first.
    pub fn chain(&self, step: StepId) -> impl Iterator<Item = StepId> {
        std::iter::successors(Some(step), |&step| self.steps[step].parent)
    }

    /// The step after `step` in its block.
    pub fn next(&self, step: StepId) -> Option<StepId> {
        let siblings = self.siblings(step);
        siblings.get(siblings.partition_point(|&it| it <= step)).copied()
    }

    pub fn closing_brace(&self) -> Span {
        let LineColumn { line, column } = self.span.end;
        Span { start: LineColumn::new(line, column - 1), ..self.span }
    }

    /// The steps of the block that `step` is in.
    pub fn siblings(&self, step: StepId) -> &[StepId] {
        let Some(parent) = self.steps[step].parent else { return &self.body };
        self.steps[parent].blocks.iter().find(|block| block.contains(&step)).unwrap_or(&self.body)
    }

    /// Whether a place is in `step`, and in no step nested in that.
    pub fn owns(&self, step: StepId, at: LineColumn) -> bool {
        let step = &self.steps[step];
        holds(step.span, at) && !step.blocks.iter().flatten().any(|&nested| holds(self.steps[nested].span, at))
    }

    pub fn writes_within(&self, step: StepId) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(move |write| holds(self.steps[step].span, write.at))
    }

    pub fn own_writes(&self, step: StepId) -> impl Iterator<Item = &Write> {
        self.writes.iter().filter(move |write| self.owns(step, write.at))
    }

    pub fn own_calls(&self, step: StepId) -> impl Iterator<Item = (CallId, &Call)> {
        self.calls.iter().filter(move |(_, call)| self.owns(step, call.span.start))
    }

    /// The locals that a stack entry of this name may belong to, at some moment in the source of `span`.
    pub fn candidates(&self, name: &str, span: Span) -> impl Iterator<Item = LocalId> {
        let may_be_there = move |local: &Local| {
            local.name == name
                && local.span.start <= span.end
                && span.start <= local.live_until
                && span.start <= local.scope.end
        };
        self.locals.keys().filter(move |&local| may_be_there(&self.locals[local]))
    }

    /// Notes that a local is named at a place, within these loops, outermost first.
    pub fn mention(&mut self, local: LocalId, at: LineColumn, loops: impl IntoIterator<Item = Span>) {
        let local = &mut self.locals[local];
        // A loop that the declaration is outside of comes round to this place again.
        let again = loops.into_iter().find(|&around| holds(around, at) && !holds(around, local.span.start));
        local.live_until = local.live_until.max(again.map_or(at, |around| around.end));
    }
}

/// The map's types, each once.
#[derive(Default)]
pub(crate) struct Types {
    pub table: Vec<Type>,
    by_name: HashMap<String, Vec<TypeId>>,
}

impl Types {
    pub fn add(&mut self, name: &str, size: u32, kind: TypeKind) -> TypeId {
        let ty = Type { name: name.to_owned(), size, kind };
        let same_name = self.by_name.entry(name.into()).or_default();
        if let Some(&known) = same_name.iter().find(|known| self.table[known.index()] == ty) {
            return known;
        }
        let id = TypeId::push(&mut self.table, ty);
        same_name.push(id);
        id
    }

    /// One stack entry, shown as it is.
    pub fn raw(&mut self, name: &str) -> TypeId {
        self.add(name, 1, TypeKind::Opaque)
    }

    pub fn size(&self, ty: TypeId) -> u32 {
        self.table[ty.index()].size
    }
}

/// A whole program's source.
#[derive(Default)]
pub(crate) struct Program {
    pub routines: PrimaryMap<RoutineId, Routine>,
    pub globals: Vec<Global>,
    /// The forms of its storage, as far as they are known.
    pub storage: Vec<TypeId>,
    pub types: Types,
}

pub(crate) struct Global {
    pub name: String,
    pub span: Span,
    pub ty: TypeId,
}
