//! Following saved marks through the code's listing.
//!
//! A continuation starts in the state of the instruction that holds it, and what follows that instruction goes on from
//! the same state. Of identical cells the table has the marks of only one. Marks are numbered in reading order, so the
//! right copy is the one whose numbers go on from those before it.

use std::collections::HashMap;

use cranelift_entity::EntityRef;
use stackmark_map::{Inlining, Mark, MarkId, MarkKind, Position, Scope, ScopeId, ScopeKind, Tables};
use stackmark_tvm_asm::{CodeTree, Listing, NodeId, Row, RowKind, get_method_id};
use tycho_types::cell::{CellBuilder, HashBytes};

use super::{Saved, Written};
use crate::position::position;
use crate::producers::tables::add_site;
use crate::producers::tolk_marks::input::{Event, FunctionIndex};
use crate::producers::tolk_source::files::{Bytes, Sources};
use crate::producers::tolk_source::loaders::list_loaders;
use crate::producers::tolk_source::outline::Level;
use crate::producers::{Error, Inconsistency};

/// Adds marks, sites and scopes to `tables`, and lists the source of the marks that the table has lost.
pub(super) fn place(
    saved: &Saved,
    sources: &Sources,
    functions: &[Option<Written>],
    code: &CodeTree,
    tables: &mut Tables,
) -> Result<(), Error> {
    let listing = Listing::of(code)?;
    let mut walker = Walker {
        saved,
        sources,
        functions,
        tables,
        waiting: marks_by_place(saved, code)?,
        repeated: repeated_cells(code, &listing),
        is_taken: vec![false; saved.debug_marks.len()],
        next_id: 0,
    };
    let (mut open, mut holder) = (Vec::<Continuation>::new(), "");
    let entries: HashMap<_, _> = listing.methods.iter().map(|method| (method.rows.start, method.id)).collect();
    for (index, row) in listing.rows.iter().enumerate() {
        let (depth, method) = (usize::from(row.depth), entries.get(&index).copied());
        open.truncate(depth + usize::from(method.is_none()));
        while open.len() <= depth {
            let outer = open.last().filter(|_| method.is_none()).cloned().unwrap_or_default();
            let is_called = method.is_some() || holder == "CALLREF";
            open.push(Continuation { is_called, method, has_marks: false, ..outer });
        }
        walker.row(row, &mut open[depth]);
        holder = row.mnemonic;
        // The two continuations of a conditional may follow each other with no instruction between them.
        if row.kind == RowKind::Return {
            open.pop();
        }
    }
    walker.list_lost();
    Ok(())
}

/// In order of their numbers.
fn marks_by_place(saved: &Saved, code: &CodeTree) -> Result<HashMap<(NodeId, u16), Vec<usize>>, Inconsistency> {
    let mut places = HashMap::<_, Vec<_>>::new();
    for node in code.nodes() {
        for &(offset, id) in saved.marks_dict.get(&format!("{:X}", code.cell(node).repr_hash())).into_iter().flatten() {
            saved.debug_marks.get(id).ok_or(Inconsistency("a mark in the code is not in the table"))?;
            places.entry((node, offset)).or_default().push(id);
        }
    }
    for ids in places.values_mut() {
        ids.sort_unstable();
        ids.dedup();
    }
    Ok(places)
}

/// The cells whose code is that of another too, each with whether its marks have been found to be its own.
fn repeated_cells(code: &CodeTree, listing: &Listing) -> HashMap<NodeId, Option<bool>> {
    // The compiler lists a method under its hash without the dictionary's label.
    let labels: HashMap<_, _> = listing.methods.iter().map(|it| (it.entry.node, it.entry.offset.0)).collect();
    let body_of = |node| {
        let mut body = code.cell(node).as_slice().ok()?;
        body.skip_first(labels.get(&node).copied().unwrap_or(0), 0).ok()?;
        Some(*CellBuilder::build_from(body).ok()?.repr_hash())
    };
    let mut by_body = HashMap::<Option<HashBytes>, Vec<NodeId>>::new();
    for node in code.nodes() {
        by_body.entry(body_of(node)).or_default().push(node);
    }
    by_body.into_values().filter(|nodes| nodes.len() > 1).flatten().map(|node| (node, None)).collect()
}

struct Walker<'a, 't> {
    saved: &'a Saved,
    sources: &'a Sources<'a>,
    functions: &'a [Option<Written<'a>>],
    tables: &'t mut Tables,
    waiting: HashMap<(NodeId, u16), Vec<usize>>,
    repeated: HashMap<NodeId, Option<bool>>,
    /// By mark.
    is_taken: Vec<bool>,
    next_id: usize,
}

#[derive(Clone, Default)]
struct Continuation<'a> {
    /// Outermost first. A function without source is open too, so that its exit finds it.
    calls: Vec<Option<Call<'a>>>,
    owner: Option<MarkId>,
    /// Whether a function that starts here has a frame of the machine.
    is_called: bool,
    method: Option<i64>,
    has_marks: bool,
}

#[derive(Clone)]
struct Call<'a> {
    function: &'a Written<'a>,
    scope: ScopeId,
    /// The starts of the statements that have had their mark on the way here.
    started: Vec<usize>,
}

impl<'a> Walker<'a, '_> {
    fn row(&mut self, row: &Row, state: &mut Continuation<'a>) {
        let (at, key) = (position(row.place), (row.place.node, row.place.offset.0));
        // The end of an embedded continuation has the offset of the instruction after it, and one without marks is
        // only a part of that instruction.
        let is_bare_end = row.kind == RowKind::Return && !state.has_marks;
        let ids = if is_bare_end { Vec::new() } else { self.waiting.remove(&key).unwrap_or_default() };
        if let (Some(None), Some(&first)) = (self.repeated.get(&key.0), ids.first()) {
            self.repeated.insert(key.0, Some(self.is_own(first, state)));
        }
        if self.repeated.get(&key.0) == Some(&Some(false)) {
            state.owner = None;
        } else {
            for id in ids {
                (self.is_taken[id], self.next_id, state.has_marks) = (true, id + 1, true);
                self.take(&self.saved.debug_marks[id], at, state);
            }
        }
        add_site(self.tables, at, state.owner);
    }

    /// Whether marks that start with this one were written for the code that `state` has reached.
    fn is_own(&self, first: usize, state: &Continuation) -> bool {
        let Event::EnterFun { f_idx, is_inlined: false, .. } = self.saved.debug_marks[first] else {
            return first == self.next_id;
        };
        let Some(name) = self.saved.functions.get(f_idx.index()).map(|function| &function.name) else { return false };
        match (state.method, state.owner) {
            (Some(id), _) => id == get_method_id(name),
            (None, Some(call)) => {
                let (span, bare) =
                    (self.tables[call].span, name.split('<').next().and_then(|it| it.rsplit('.').next()));
                let line = self.sources.files[span.file.index()].text().lines().nth(span.start.line as usize - 1);
                line.zip(bare).is_some_and(|(line, bare)| line.contains(bare))
            }
            (None, None) => false,
        }
    }

    fn written(&self, f_idx: FunctionIndex) -> Option<&'a Written<'a>> {
        self.functions.get(f_idx.index())?.as_ref()
    }

    fn take(&mut self, event: &Event, at: Position, state: &mut Continuation<'a>) {
        match *event {
            Event::Loc { range } => self.move_to(self.sources.bytes(range), at, state),
            Event::EnterFun { f_idx, is_inlined, is_builtin, range, .. } => {
                if is_inlined || is_builtin {
                    self.move_to(self.sources.bytes(range), at, state);
                } else if std::mem::take(&mut state.is_called) {
                    (state.calls, state.owner) = (Vec::new(), None);
                }
                let call = self.written(f_idx).map(|function| self.enter(function, is_inlined, at, state));
                state.calls.push(call);
            }
            Event::LeaveFun { range, .. } => {
                let exit = self.sources.bytes(range);
                if let Some(Some(call)) = state.calls.last()
                    && let Some(exit) = exit.filter(|&exit| call.function.outline.holds(exit))
                {
                    let scope = call.scope;
                    self.move_to(Some(exit), at, state);
                    self.mark(MarkKind::Exit, exit, scope, at, state);
                }
                state.calls.pop();
            }
            _ => {}
        }
    }

    fn enter(
        &mut self,
        function: &'a Written<'a>,
        is_in_place: bool,
        at: Position,
        state: &mut Continuation,
    ) -> Call<'a> {
        let Written { id, outline } = function;
        let kind = match state.owner.map(|call| &self.tables[call]) {
            Some(call) => ScopeKind::Inlined { function: *id, parent: call.scope, call_site: call.span },
            None => ScopeKind::Function { function: *id },
        };
        match kind {
            ScopeKind::Function { .. } => self.tables[*id].method_id = state.method.filter(|_| !is_in_place),
            _ => self.tables[*id].inlining = if is_in_place { Inlining::InPlace } else { Inlining::Pasted },
        }
        let whole = outline.file.span(&outline.node.range);
        let scope = ScopeId::push(&mut self.tables.scopes, Scope { kind, span: Some(whole) });
        let entry = Mark::new(at, MarkKind::Entry, self.tables[*id].span.unwrap_or(whole), scope);
        state.owner = Some(MarkId::push(&mut self.tables.marks, entry));
        Call { function, scope, started: Vec::new() }
    }

    /// Marks `source` in the innermost call that has it, and first the statements that start with it.
    fn move_to(&mut self, source: Option<Bytes>, at: Position, state: &mut Continuation<'a>) {
        let Some(source) = source else { return };
        let holds = |call: &Call| {
            call.function.outline.body.range.contains(&source.start) && call.function.outline.holds(source)
        };
        // The value of a constant or a default is in no open function, and is part of what uses it.
        let Some(index) = state.calls.iter().rposition(|call| call.as_ref().is_some_and(holds)) else { return };
        let Some(mut call) = state.calls[index].take() else { return };
        let outline = &call.function.outline;
        let is_statement = |level: &Level| matches!(level, Level::Statement(_));
        let around: Vec<_> = outline.levels(source.range()).into_iter().filter(is_statement).map(Level::node).collect();
        for statement in &around {
            if !call.started.contains(&statement.range.start) {
                call.started.push(statement.range.start);
                self.mark(MarkKind::Statement, outline.file.bytes(&statement.range), call.scope, at, state);
            }
        }
        // A function's closing brace is in no statement, and is no code.
        if !around.is_empty() {
            self.mark(MarkKind::Expression, source, call.scope, at, state);
        }
        state.calls[index] = Some(call);
    }

    fn mark(&mut self, kind: MarkKind, source: Bytes, scope: ScopeId, at: Position, state: &mut Continuation) {
        let mark = Mark::new(at, kind, self.sources.span(source), scope);
        state.owner = Some(MarkId::push(&mut self.tables.marks, mark));
    }

    /// Coverage must not take a line that has no mark here for one that has no code.
    fn list_lost(&mut self) {
        for (event, _) in self.saved.debug_marks.iter().zip(&self.is_taken).filter(|(_, is_taken)| !**is_taken) {
            match *event {
                Event::Loc { range } => {
                    let Some(source) = self.sources.bytes(range) else { continue };
                    let Some(function) = self.functions.iter().flatten().find(|it| it.outline.holds(source)) else {
                        continue;
                    };
                    let levels = function.outline.levels(source.range());
                    let statement = levels.into_iter().rfind(|level| matches!(level, Level::Statement(_)));
                    self.tables.unplaced.extend(statement.map(|it| function.outline.file.span(&it.node().range)));
                }
                Event::EnterFun { f_idx, .. } => {
                    let name = self.written(f_idx).and_then(|function| self.tables[function.id].span);
                    self.tables.unplaced.extend(name);
                }
                _ => {}
            }
        }
        list_loaders(self.sources, self.tables);
        self.tables.unplaced.sort_by_key(|span| (span.file, span.start, span.end));
        self.tables.unplaced.dedup();
    }
}
