//! What a call keeps for the debugger beside its own locals.
//!
//! The debugger does not see the marks that a run skips. So whatever it would have learned from them is kept by the
//! call itself, in further slots called *notes*: the last value of each piece of a variable that the code drops, the
//! latest statement, and the stack pointer that the call began with. Passing a mark updates them by a few [`Move`]s,
//! which the interpreter and the copy both carry out. A note is thus a function of the moment, like any local.
//!
//! The invariant: a piece's note is either void or the piece's value now. It is taken at each mark where the piece is
//! in a local or is a constant, and is voided by each mark that may assign the piece.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::{
    Assignment, Constant, Extent, Location, MarkId, MarkKind, Piece, Point, Position, ScopeId, ScopeKind, SourceMap,
    TypeKind, UnitId, VariableId,
};

use super::code::{Code, Ty};
use crate::Module;

/// A piece of a variable, by its index.
pub(crate) type PieceId = (VariableId, usize);

/// The *stamp* of a piece's note says whether it is void. For a reference it is 1 more than the number of collections
/// that had started when it was taken.
const VOID: u64 = 0;

/// A change to a note.
#[derive(Clone, Copy)]
pub(crate) struct Move {
    /// How many of the op's marks come before the one that makes it.
    pub step: u32,
    pub to: u32,
    pub from: Source,
}

#[derive(Clone, Copy)]
pub(crate) enum Source {
    Slot(u32),
    Constant(u64),
    /// 1 more than the word of memory at this address.
    Stamp(u32),
}

#[derive(Default)]
pub(crate) struct Notes {
    /// The slot of each piece's bits. Its stamp is in the next.
    pieces: FxHashMap<PieceId, u32>,
    /// For each level of inlining, the slot with 1 more than the index of the latest statement, entry or exit there.
    statements: Vec<u32>,
    /// Which of those is read on a mark.
    statements_before: FxHashMap<MarkId, u32>,
    /// The slot of the stack pointer that the call began with, if a variable is found by it.
    pub stack_pointer: Option<u32>,
    /// The variables that some funclet of the method assigns.
    pub assigned_in_funclets: FxHashSet<VariableId>,
}

/// The slots that a debugger may read.
#[derive(Default)]
pub(crate) struct Observed {
    /// Each with the ops at which it may be read, after their marks.
    pub at_ops: Vec<(u32, std::ops::Range<u32>)>,
    /// The notes that may be read on each mark.
    pub at_marks: FxHashMap<MarkId, Vec<u32>>,
}

struct Planner<'a> {
    map: &'a SourceMap,
    code: &'a mut Code,
    observed: Observed,
    /// The pieces that can have a note, because this function gives them a value and no other changes it.
    notable: FxHashSet<PieceId>,
}

impl Notes {
    /// Gives a function its notes and their moves.
    pub fn plan(code: &mut Code, module: &Module) -> Observed {
        if !module.function(code.unit).is_some_and(|function| function.has_marks) {
            return Observed::default();
        }
        let map = module.map();
        let mut planner = Planner { map, code, observed: Observed::default(), notable: FxHashSet::default() };
        let variables = planner.variables();
        planner.find_notable(module, &variables);
        let changes = planner.observe_locals(&variables);
        planner.observe_notes(changes);
        planner.add_originals();
        for index in 0..planner.code.marked.len() {
            for (step, mark) in (0..).zip(planner.code.marked[index].marks.clone()) {
                let moves = planner.moves(MarkId::from_index(mark));
                planner.code.marked[index].moves.extend(moves.into_iter().map(|(to, from)| Move { step, to, from }));
            }
        }
        planner.observed
    }

    /// The slot of a piece's note, if that is kept up at a point where the piece has no location.
    pub fn of_piece(&self, map: &SourceMap, point: Point, piece: PieceId) -> Option<u32> {
        let slot = *self.pieces.get(&piece)?;
        visible_at(map, point).contains(&piece.0).then_some(slot)
    }

    /// The slot with the statement before a mark, if that decides whether the mark starts its line.
    #[inline]
    pub fn of_statement_before(&self, mark: MarkId) -> Option<u32> {
        self.statements_before.get(&mark).copied()
    }
}

impl Planner<'_> {
    /// The variables of every scope that the function has code in.
    fn variables(&self) -> Vec<VariableId> {
        let (map, unit) = (self.map, self.code.unit);
        let sites = &map.sites[map.sites.partition_point(|site| site.position.unit < unit)..];
        let of_sites = sites.iter().take_while(|site| site.position.unit == unit).filter_map(|site| site.scope);
        let of_marks = marks_in(map, unit).iter().map(|mark| mark.scope);
        let mut scopes: Vec<ScopeId> = of_sites.chain(of_marks).flat_map(|scope| map.scope_chain(scope)).collect();
        scopes.sort_unstable();
        scopes.dedup();
        scopes.into_iter().flat_map(|scope| declared_in(map, scope)).collect()
    }

    fn find_notable(&mut self, module: &Module, variables: &[VariableId]) {
        let (map, unit) = (self.map, self.code.unit);
        let mut assigned_elsewhere = FxHashSet::default();
        for funclet in module.method_of(unit).skip(1) {
            for assignment in marks_in(map, funclet).iter().flat_map(|mark| &mark.assigns) {
                self.code.notes.assigned_in_funclets.insert(assignment.variable);
                if funclet != unit {
                    assigned_elsewhere.insert(assignment.variable);
                }
            }
        }
        let assignments = marks_in(map, unit).iter().flat_map(|mark| &mark.assigns);
        let copied_to: FxHashSet<_> = assignments.filter(|it| it.copy_of.is_some()).map(|it| it.variable).collect();
        for &variable in variables.iter().filter(|variable| !assigned_elsewhere.contains(variable)) {
            for (index, piece) in map[variable].pieces.iter().enumerate() {
                let is_held = ranges_in(piece, unit).iter().any(|range| self.source(&range.location).is_some());
                if piece.extent.size <= 8 && (is_held || copied_to.contains(&variable)) {
                    self.notable.insert((variable, index));
                }
            }
        }
    }

    /// Keeps each local alive for as long as the map says that a variable is in it. Tells at which ops any location
    /// may differ from that at the op before.
    fn observe_locals(&mut self, variables: &[VariableId]) -> Vec<bool> {
        let (map, count) = (self.map, self.code.ops.len());
        let mut changes = vec![false; count + 2];
        let mut uses_frame = false;
        for piece in variables.iter().flat_map(|&variable| &map[variable].pieces) {
            for range in ranges_in(piece, self.code.unit) {
                let first = self.ops_before(Point::first(range.start.position));
                let end = self.ops_before(range.end);
                (changes[first], changes[end], changes[self.ops_before(range.start)]) = (true, true, true);
                let mut location = &range.location;
                while let Location::Indirect { address, .. } = location {
                    location = address;
                }
                match *location {
                    Location::Local(local) if local < self.code.locals => {
                        self.observed.at_ops.push((local, first as u32..end as u32));
                    }
                    Location::Frame(_) => uses_frame = true,
                    _ => {}
                }
            }
        }
        if uses_frame && self.code.parameters > 0 {
            let slot = self.add_slot(Ty::I32);
            self.code.notes.stack_pointer = Some(slot);
            self.observed.at_ops.push((slot, 0..count as u32));
        }
        changes
    }

    /// Makes a note for each piece that the source can name where it has no location.
    fn observe_notes(&mut self, mut changes: Vec<bool>) {
        let (map, unit, count) = (self.map, self.code.unit, self.code.ops.len() as u32);
        let sites = &map.sites[map.sites.partition_point(|site| site.position.unit < unit)..];
        for site in sites.iter().take_while(|site| site.position.unit == unit) {
            changes[self.ops_before(Point::first(site.position))] = true;
        }
        for marked in &self.code.marked {
            changes[marked.op as usize] = true;
        }
        let starts: Vec<u32> = (0..count).filter(|&op| op == 0 || changes[op as usize]).chain([count]).collect();
        for ops in starts.windows(2) {
            for slot in self.wanted_at(Point::last(self.code.position(ops[0]))) {
                self.observed.at_ops.push((slot, ops[0]..ops[1]));
            }
        }

        let marks: Vec<_> = self.code.marked.iter().flat_map(|marked| marked.marks.clone()).collect();
        for mark in marks.into_iter().map(MarkId::from_index) {
            let mut slots = self.wanted_at(map.point_of(mark));
            if shares_line(map, mark) {
                let level = map.inlining_level(map[mark].scope) as usize;
                while self.code.notes.statements.len() <= level {
                    let slot = self.add_slot(Ty::I32);
                    self.code.notes.statements.push(slot);
                }
                let slot = self.code.notes.statements[level];
                self.code.notes.statements_before.insert(mark, slot);
                slots.push(slot);
            }
            self.observed.at_marks.insert(mark, slots);
        }
    }

    fn wanted_at(&mut self, point: Point) -> Vec<u32> {
        let (map, mut slots) = (self.map, Vec::new());
        for variable in visible_at(map, point) {
            for (index, piece) in map[variable].pieces.iter().enumerate() {
                if piece.location_at(point).is_none()
                    && let Some(slot) = self.note_for((variable, index))
                {
                    slots.extend([slot, slot + 1]);
                }
            }
        }
        slots
    }

    /// A piece that is copied to one with a note needs a note too.
    fn add_originals(&mut self) {
        let map = self.map;
        loop {
            let known = self.code.notes.pieces.len();
            for &assignment in marks_in(map, self.code.unit).iter().flat_map(|mark| &mark.assigns) {
                for index in 0..map[assignment.variable].pieces.len() {
                    if self.code.notes.pieces.contains_key(&(assignment.variable, index))
                        && let Some(original) = original(map, assignment, index)
                    {
                        self.note_for(original);
                    }
                }
            }
            if self.code.notes.pieces.len() == known {
                return;
            }
        }
    }

    /// What passing a mark does. Most of it is never read, and [liveness](super::liveness) drops that.
    fn moves(&self, id: MarkId) -> Vec<(u32, Source)> {
        let (map, notes, mut moves) = (self.map, &self.code.notes, Vec::new());
        let (mark, point) = (&map[id], map.point_of(id));
        for variable in map.scope_chain(mark.scope).flat_map(|scope| declared_in(map, scope)) {
            for (index, piece) in map[variable].pieces.iter().enumerate() {
                let Some(&slot) = notes.pieces.get(&(variable, index)) else { continue };
                match piece.location_at(point).map(|location| self.source(location)) {
                    Some(Some(bits)) => moves.extend([(slot, bits), (slot + 1, self.stamp(variable))]),
                    // In memory, it may change with no mark that says so.
                    Some(None) => moves.extend(voiding(slot)),
                    None => {}
                }
            }
        }

        let is_assigned = |variable| mark.assigns.iter().any(|assignment| assignment.variable == variable);
        let mut copies = Vec::new();
        for &assignment in &mark.assigns {
            for (index, piece) in map[assignment.variable].pieces.iter().enumerate() {
                let Some(&slot) = notes.pieces.get(&(assignment.variable, index)) else { continue };
                if assignment.part.is_none_or(|part| part.overlaps(piece.extent)) {
                    moves.extend(voiding(slot));
                }
                if let Some(original) = original(map, assignment, index)
                    && !is_assigned(original.0)
                    && let Some(&from) = notes.pieces.get(&original)
                {
                    copies.extend([(slot, Source::Slot(from)), (slot + 1, Source::Slot(from + 1))]);
                }
            }
        }
        moves.append(&mut copies);

        if mark.kind.is_coarse()
            && let Some(&slot) = notes.statements.get(map.inlining_level(mark.scope) as usize)
        {
            moves.push((slot, Source::Constant(u64::from(id.0) + 1)));
        }
        moves
    }

    fn source(&self, location: &Location) -> Option<Source> {
        match location {
            Location::Local(local) if *local < self.code.locals => Some(Source::Slot(*local)),
            Location::Constant(constant) => bits_of(constant).map(Source::Constant),
            _ => None,
        }
    }

    fn stamp(&self, variable: VariableId) -> Source {
        use TypeKind::{Bool, Char, Enum, Float, Integer};
        let is_number =
            matches!(self.map[self.map[variable].ty].kind, Bool | Char | Enum { .. } | Float | Integer { .. });
        match self.map.heap.collections {
            Some(address) if !is_number => Source::Stamp(address),
            _ => Source::Constant(VOID + 1),
        }
    }

    fn note_for(&mut self, piece: PieceId) -> Option<u32> {
        if self.notable.contains(&piece) && !self.code.notes.pieces.contains_key(&piece) {
            let bits = self.add_slot(Ty::I64);
            self.add_slot(Ty::I32);
            self.code.notes.pieces.insert(piece, bits);
        }
        self.code.notes.pieces.get(&piece).copied()
    }

    fn add_slot(&mut self, ty: Ty) -> u32 {
        self.code.types.push(ty);
        self.code.types.len() as u32 - 1
    }

    /// How many ops start before a point.
    fn ops_before(&self, point: Point) -> usize {
        self.code.offsets.partition_point(|&offset| Point::first(Position::at(self.code.unit, offset)) < point)
    }
}

/// Where the value comes from that a slot would have after some moves.
pub(crate) fn source_after(moves: &[Move], slot: u32) -> Source {
    let Some(last) = moves.iter().rposition(|it| it.to == slot) else { return Source::Slot(slot) };
    match moves[last].from {
        Source::Slot(from) => source_after(&moves[..last], from),
        other => other,
    }
}

/// Absent unless it fits a slot.
pub(crate) fn bits_of(constant: &Constant) -> Option<u64> {
    match constant {
        Constant::Null => Some(0),
        Constant::Bytes(bytes) if bytes.len() <= 8 => {
            Some(bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)))
        }
        _ => None,
    }
}

/// The bits are cleared too, which ends the life of the old ones.
fn voiding(slot: u32) -> [(u32, Source); 2] {
    [(slot, Source::Constant(0)), (slot + 1, Source::Constant(VOID))]
}

fn marks_in(map: &SourceMap, unit: UnitId) -> &[stackmark_map::Mark] {
    let rest = &map.marks[map.marks.partition_point(|mark| mark.position.unit < unit)..];
    &rest[..rest.partition_point(|mark| mark.position.unit == unit)]
}

fn ranges_in(piece: &Piece, unit: UnitId) -> &[stackmark_map::LocationRange] {
    let rest = &piece.ranges[piece.ranges.partition_point(|range| range.end.position.unit < unit)..];
    &rest[..rest.partition_point(|range| range.start.position.unit <= unit)]
}

fn declared_in(map: &SourceMap, scope: ScopeId) -> impl Iterator<Item = VariableId> {
    map.variables_of(Some(scope)).iter().copied().chain(map.resumable_in(scope))
}

/// The variables that the source frames at a point can name, shadowed or not.
fn visible_at(map: &SourceMap, point: Point) -> Vec<VariableId> {
    let (scope, mut span) = match map.marks_at(point.position).nth(point.step as usize) {
        Some(mark) => (map[mark].scope, Some(map[mark].span)),
        None => {
            let Some(site) = map.site(point.position) else { return Vec::new() };
            let Some(scope) = site.scope else { return Vec::new() };
            (scope, site.owner.map(|owner| map[owner].span))
        }
    };
    let mut visible = Vec::new();
    for scope in map.scope_chain(scope) {
        for id in declared_in(map, scope) {
            if map[id].visible_from.zip(span).is_none_or(|(from, span)| from <= span.start) {
                visible.push(id);
            }
        }
        if let ScopeKind::Inlined { call_site, .. } = map[scope].kind {
            span = Some(call_site);
        }
    }
    visible
}

/// The piece that an assignment copies to the piece with this index.
fn original(map: &SourceMap, assignment: Assignment, index: usize) -> Option<PieceId> {
    let Assignment { variable, part, copy_of } = assignment;
    let (original, extent) = (copy_of?, map[variable].pieces[index].extent);
    if part.is_some_and(|part| !part.overlaps(extent)) {
        return None;
    }
    let within = extent.offset.checked_sub(part.map_or(0, |part| part.offset))?;
    let wanted = Extent { offset: original.offset.checked_add(within)?, ..extent };
    let index = map[original.variable].pieces.iter().position(|piece| piece.extent == wanted)?;
    Some((original.variable, index))
}

/// Whether a statement or an exit can follow another stop of its own line. Otherwise it always starts the line.
fn shares_line(map: &SourceMap, id: MarkId) -> bool {
    let mark = &map[id];
    let is_other_stop = |&other: &MarkId| {
        let other = &map[other];
        other.kind.is_coarse() && (other.span, other.kind) != (mark.span, mark.kind)
    };
    matches!(mark.kind, MarkKind::Statement | MarkKind::Exit)
        && map.marks_on_line(mark.span.file, mark.span.start.line).iter().any(is_other_stop)
}
