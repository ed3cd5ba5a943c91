//! Rebuilding scopes and marks from each instruction's locations, which name only a function and its caller.

use std::collections::HashMap;

use stackmark_map::{
    Assignment, Function, FunctionId, Inlining, Mark, MarkId, MarkKind, Parameter, Position, Scope, ScopeId, ScopeKind,
    Span, Tables, Type, TypeId, TypeKind, Variable, VariableId,
};
use stackmark_tvm_asm::Row;

use super::document::Location;
use crate::position::position;
use crate::producers::ranges::{self, Located, Snapshot, StackLocation};
use crate::producers::tables::add_site;

pub(super) struct Builder<'a> {
    tables: Tables,
    snapshots: Vec<Snapshot>,
    /// One for each continuation around the current row.
    open: Vec<Continuation<'a>>,
    /// The previous row's mnemonic and method.
    previous: (&'static str, Option<i64>),
    functions: HashMap<&'a str, FunctionId>,
    types: HashMap<&'a str, TypeId>,
    variables: HashMap<(ScopeId, &'a str), VariableId>,
}

#[derive(Clone, Default)]
struct Continuation<'a> {
    /// Outermost first.
    frames: Vec<NamedScope<'a>>,
    owner: Option<MarkId>,
    /// Where it starts and the method that it is, as long as it may turn out to be a function with a frame of its own.
    start: Option<(Position, Option<i64>)>,
}

/// A function that is open.
#[derive(Clone)]
struct NamedScope<'a> {
    function: &'a str,
    scope: ScopeId,
    /// The latest source in it, which is the call site if a callee comes next.
    latest: Span,
}

/// How many calls may be inlined into each other. It bounds the work on a map that enters functions and leaves none.
const DEEPEST: usize = 200;

impl<'a> Builder<'a> {
    pub fn new(tables: Tables) -> Self {
        Self {
            tables,
            snapshots: Vec::new(),
            open: Vec::new(),
            previous: ("", None),
            functions: HashMap::new(),
            types: HashMap::new(),
            variables: HashMap::new(),
        }
    }

    pub fn finish(mut self) -> Tables {
        ranges::fill(&mut self.tables, self.snapshots);
        self.tables
    }

    /// Takes in the next row. If the code has several `copies` of its cell, it has the locations of them all.
    pub fn row(&mut self, row: &Row, mut locations: Vec<(&'a Location, Span)>, copies: usize) {
        let is_shared = !keep_one_copy(&mut locations, copies);
        let (at, depth) = (position(row.place), usize::from(row.depth));
        let (holder, method) = std::mem::replace(&mut self.previous, (row.mnemonic, row.method));
        let is_method = row.method.is_some() && row.method != method;
        self.open.truncate(depth + usize::from(!is_method));
        while self.open.len() <= depth {
            let outer = self.open.last().filter(|_| !is_method).cloned().unwrap_or_default();
            let is_called = outer.frames.is_empty() || matches!(holder, "CALLREF" | "JMPREF");
            self.open
                .push(Continuation { start: is_called.then_some((at, row.method.filter(|_| is_method))), ..outer });
        }
        let mut state = std::mem::take(&mut self.open[depth]);

        if is_shared && locations.iter().any(|(_, span)| *span != locations[0].1) {
            let is_open = |(it, _): &&(&Location, Span)| {
                state.frames.iter().any(|frame| frame.function == it.context.containing_function)
            };
            locations = Vec::from_iter(locations.iter().rfind(is_open).or(locations.first()).copied());
            let note = "identical cells have one list of locations, so their lines are approximate".to_owned();
            if !self.tables.notes.contains(&note) {
                self.tables.notes.push(note);
            }
        }
        let mut snapshot = Snapshot::empty(at);
        for (location, span) in locations {
            let (scope, mut kind) = self.enter(&mut state, location, span, is_shared);
            if !is_shared {
                (snapshot.height, snapshot.pieces) =
                    (Some(location.variables.len() as u32), self.locate(scope, location));
            }
            let owner = state.owner.map(|owner| &self.tables[owner]).filter(|owner| owner.scope == scope);
            if kind == MarkKind::Expression
                && owner.is_none_or(|it| it.kind == MarkKind::Entry || it.span.start.line != span.start.line)
            {
                kind = MarkKind::Statement;
            } else if kind != MarkKind::Exit && owner.is_some_and(|owner| owner.span == span) {
                continue;
            }
            // A value is remembered at a mark unless that may assign it.
            let assigns = snapshot.pieces.iter().map(|piece| Assignment::new(piece.variable, None)).collect();
            let mark = Mark { assigns, approximate: is_shared, ..Mark::new(at, kind, span, scope) };
            state.owner = Some(MarkId::push(&mut self.tables.marks, mark));
            self.snapshots.push(Snapshot { at_mark: true, pieces: snapshot.pieces.clone(), ..snapshot });
        }
        add_site(&mut self.tables, at, state.owner);
        self.snapshots.push(snapshot);
        self.open[depth] = state;
    }

    /// Makes the location's function the innermost, and gives its scope and the kind of step that the location is.
    fn enter(
        &mut self,
        state: &mut Continuation<'a>,
        location: &'a Location,
        span: Span,
        approximate: bool,
    ) -> (ScopeId, MarkKind) {
        let (context, start) = (&location.context, state.start.take());
        let name = context.containing_function.as_str();
        let find = |name: &str| state.frames.iter().rposition(|frame| frame.function == name);
        let mut kind = if context.is_exit() { MarkKind::Exit } else { MarkKind::Expression };
        let open = find(name).filter(|&index| !context.is_entry() || index == 0 && start.is_none());
        if let Some(index) = open.or(state.frames.len().checked_sub(1).filter(|&last| last >= DEEPEST)) {
            state.frames.truncate(index + 1);
            state.frames[index].latest = span;
            return (state.frames[index].scope, kind);
        }

        let function = *self
            .functions
            .entry(name)
            .or_insert_with(|| FunctionId::push(&mut self.tables.functions, Function::new(name, Some(span))));
        let has_frame = start.is_some() && context.inlined_into().is_none();
        let callers = context.inlined_into().and_then(find).map_or(state.frames.len(), |caller| caller + 1);
        state.frames.truncate(if has_frame { 0 } else { callers });
        let scope_kind = match state.frames.last() {
            Some(&NamedScope { scope: parent, latest: call_site, .. }) => {
                ScopeKind::Inlined { function, parent, call_site }
            }
            None => ScopeKind::Function { function },
        };
        let scope = ScopeId::push(&mut self.tables.scopes, Scope { kind: scope_kind, span: None });
        if let (Some((position, method_id)), true) = (start, state.frames.is_empty()) {
            let entry = Mark { approximate, ..Mark::new(position, MarkKind::Entry, span, scope) };
            state.owner = Some(MarkId::push(&mut self.tables.marks, entry));
            self.snapshots.push(Snapshot { at_mark: true, ..Snapshot::empty(position) });
            let earlier = self
                .tables
                .sites
                .iter_mut()
                .rev()
                .take_while(|site| site.position.unit == position.unit && site.position >= position);
            earlier.for_each(|site| (site.scope, site.owner) = (Some(scope), state.owner));
            let passed = location.variables.iter().chain(&location.vars);
            let parameters = passed.map(|it| Parameter { name: it.name.clone(), ty: self.ty(&it.ty) }).collect();
            let function = &mut self.tables[function];
            (function.method_id, function.parameters) = (method_id.or(function.method_id), parameters);
            kind = if context.is_entry() { MarkKind::Entry } else { kind };
        } else {
            (self.tables[function].inlining, kind) = (Inlining::InPlace, MarkKind::Entry);
        }
        state.frames.push(NamedScope { function: name, scope, latest: span });
        (scope, kind)
    }

    fn ty(&mut self, name: &'a str) -> TypeId {
        let add =
            || TypeId::push(&mut self.tables.types, Type { name: name.to_owned(), size: 1, kind: TypeKind::Opaque });
        *self.types.entry(name).or_insert_with(add)
    }

    /// A name that is on two entries may be that of two variables, and gets neither.
    fn locate(&mut self, scope: ScopeId, location: &'a Location) -> Vec<Located> {
        let mut uses: HashMap<&str, u32> = HashMap::new();
        location.variables.iter().for_each(|entry| *uses.entry(&entry.name).or_default() += 1);
        let entries = location.variables.iter().rev().zip(0..);
        let named = entries
            .filter(|(entry, _)| !entry.is_temporary && !entry.name.starts_with('\'') && uses[&*entry.name] == 1);
        let mut located = Vec::new();
        for (entry, depth) in named.collect::<Vec<_>>().into_iter().rev() {
            let ty = self.ty(&entry.ty);
            let add = || VariableId::push(&mut self.tables.variables, Variable::new(&entry.name, ty, Some(scope)));
            let variable = *self.variables.entry((scope, &entry.name)).or_insert_with(add);
            located.push(Located { variable, offset: 0, location: StackLocation::Depth(depth) });
        }
        located
    }
}

/// Leaves the locations of one copy, if all copies say the same, as those of one function do. Tells whether they do.
fn keep_one_copy(locations: &mut Vec<(&Location, Span)>, copies: usize) -> bool {
    let each = locations.len() / copies;
    let is_alike = |((a, a_span), (b, b_span)): (&(&Location, Span), &(&Location, Span))| {
        (a_span, &a.variables, &a.context) == (b_span, &b.variables, &b.context)
    };
    let agree = each * copies == locations.len() && locations.iter().zip(&locations[each..]).all(is_alike);
    if agree {
        locations.truncate(each);
    }
    agree
}
