//! The marks and sites of a linked method.

use rustc_hash::FxHashMap;
use stackmark_codegen::emit::{Function, LinkedMethod, Moment, PlacedMark, Stretch};
use stackmark_codegen::ir::{BlockId, InstanceId, Origin};
use stackmark_map::{Mark, MarkId, MarkKind, Point, Position, Scope, ScopeId, ScopeKind, Site, Tables, UnitId};

use super::copies::Copies;
use super::outline::Start;
use super::{Builder, assigns, pieces};
use crate::Result;

/// The map's marks in one function, in order, each with the moment at which it is reached.
pub struct ReachedMarks {
    unit: UnitId,
    moments: Vec<Moment>,
}

impl ReachedMarks {
    /// The back end counts every place where a statement might start, and the map only those where one does.
    pub fn point(&self, moment: Moment) -> Point {
        let behind = |moment: Moment| self.moments.partition_point(|&earlier| earlier < moment) as u32;
        let step = behind(moment) - behind(Moment { marks: 0, ..moment });
        Point { position: Position::at(self.unit, moment.offset), step }
    }
}

struct Marker<'m, 'b, 'a> {
    tables: &'m mut Tables,
    copies: &'m Copies<'b, 'a>,
    /// A mark of each step of each copy, and with `None` the copy's entry.
    owners: FxHashMap<(InstanceId, Option<usize>), MarkId>,
    /// The last mark that each mark of the back end became, by its block and its ordinal there.
    kept: FxHashMap<(BlockId, u32), MarkId>,
}

impl Builder<'_, '_, '_> {
    pub(super) fn method(&mut self, linked: &LinkedMethod) -> Result<()> {
        let kind = ScopeKind::Function { function: self.function(linked.method) };
        let root = ScopeId::push(&mut self.tables.scopes, Scope { kind, span: None });
        let body = self.program.methods[linked.method].body.as_ref();
        let Some(body) = body.filter(|body| body.instances.iter().any(|it| self.outline(it.method).is_some())) else {
            self.tables.sites.extend(linked.functions.iter().map(|function| site(function, 0, root, None)));
            return Ok(());
        };
        let copies = self.copies(body, root)?;
        let mut marker = Marker {
            tables: &mut self.tables,
            copies: &copies,
            owners: FxHashMap::default(),
            kept: FxHashMap::default(),
        };
        let reached: Vec<_> = linked.functions.iter().map(|function| marker.mark(function)).collect();
        linked.functions.iter().for_each(|function| marker.add_sites(function, root));
        assigns::note(body, &copies, &marker.kept, marker.tables);
        pieces::place(body, linked, &copies, &reached, &mut self.tables);
        Ok(())
    }
}

fn site(function: &Function, offset: u32, scope: ScopeId, owner: Option<MarkId>) -> Site {
    Site { position: Position::at(UnitId(function.index), offset), scope: Some(scope), owner, stack_height: None }
}

impl Marker<'_, '_, '_> {
    fn mark(&mut self, function: &Function) -> ReachedMarks {
        let mut reached = ReachedMarks { unit: UnitId(function.index), moments: Vec::new() };
        // An entry is best where the first statement is, with every parameter in its place.
        let enters = |placed: &PlacedMark| placed.origin.instance == InstanceId(0) && self.is_entry(placed);
        if function.funclet.is_none() && !function.marks.first().is_some_and(enters) {
            let offset = function.prolog.start;
            if self.enter(InstanceId(0), reached.unit, offset).is_some() {
                reached.moments.push(Moment { offset, marks: 0 });
            }
        }
        for (marks, placed) in (0..).zip(&function.marks) {
            let instance = placed.origin.instance;
            let entered = instance == InstanceId(0) && self.owners.contains_key(&(instance, None));
            let is_first = self.is_entry(placed) && !entered;
            let entry = if is_first { self.enter(instance, reached.unit, placed.offset) } else { None };
            for mark in entry.into_iter().chain(self.step(placed, reached.unit)) {
                reached.moments.push(Moment { offset: placed.offset, marks });
                self.kept.insert((placed.block, placed.ordinal), mark);
            }
        }
        reached
    }

    fn is_entry(&self, placed: &PlacedMark) -> bool {
        let copy = self.copies.instances[placed.origin.instance].as_ref();
        placed.arm.is_none()
            && placed.origin.il.is_some_and(|il| il.0 == 0)
            && copy.is_some_and(|copy| !copy.outline.loops_to_start)
    }

    fn enter(&mut self, instance: InstanceId, unit: UnitId, offset: u32) -> Option<MarkId> {
        let copy = self.copies.instances[instance].as_ref()?;
        let mark = Mark::new(Position::at(unit, offset), MarkKind::Entry, copy.outline.name, copy.scopes[0]);
        let mark = MarkId::push(&mut self.tables.marks, mark);
        self.owners.entry((instance, None)).or_insert(mark);
        Some(mark)
    }

    fn step(&mut self, placed: &PlacedMark, unit: UnitId) -> Option<MarkId> {
        let (instance, il) = (placed.origin.instance, placed.origin.il?);
        let copy = self.copies.instances[instance].as_ref()?;
        if placed.arm.is_some_and(|way| copy.outline.start == Some(Start::Way(il, way))) {
            let position = Position::at(unit, placed.offset);
            let mark = Mark::new(position, MarkKind::Expression, copy.outline.name, copy.scopes[0]);
            return Some(MarkId::push(&mut self.tables.marks, mark));
        }
        let index = copy.outline.step_around(il)?;
        let step = &copy.outline.steps[index];
        let (kind, arm, span) = match placed.arm {
            Some(way) => copy.outline.arms.get(&(il, way)).map(|&(arm, span)| (MarkKind::Branch, Some(arm), span))?,
            None => (step.kind.filter(|_| step.il.start == il)?, None, step.span),
        };
        let scope = copy.scope_at(step.il.start);
        // A switch without a `default` has an arm that starts after it.
        let span = if self.tables[scope].span.is_some_and(|all| all.contains(span)) { span } else { step.span };
        let mark = Mark::new(Position::at(unit, placed.offset), kind, span, scope);
        let numbers = copy.outline.reads.get(&(il, placed.arm)).map_or(&[][..], Vec::as_slice);
        let read = copy.variables.iter().filter(|(number, _)| numbers.contains(number));
        let reads = read.map(|&(_, variable)| variable).collect();
        let mark = MarkId::push(&mut self.tables.marks, Mark { statement: step.statement, arm, reads, ..mark });
        if arm.is_none() {
            self.owners.entry((instance, Some(index))).or_insert(mark);
        }
        Some(mark)
    }

    /// The scope and the mark of some code. That of a hidden step goes with the step before it.
    fn owner(&self, origin: Origin) -> Option<(ScopeId, Option<MarkId>)> {
        let (Origin { instance, il }, copy) = self.copies.source_of(origin)?;
        let steps = copy.outline.step_around(il?).map_or(0, |last| last + 1);
        let mut candidates = (0..steps).rev().map(Some).chain([None]);
        let owner = candidates.find_map(|step| self.owners.get(&(instance, step)).copied());
        Some((owner.map_or(copy.scopes[0], |owner| self.tables[owner].scope), owner))
    }

    /// A funclet's prolog goes with its first line.
    fn add_sites(&mut self, function: &Function, root: ScopeId) {
        let (mut stretches, mut previous) = (Vec::new(), InstanceId(0));
        for &(offset, stretch) in &function.stretches {
            let Stretch::Source(origin) = stretch else { continue };
            let origin = self.copies.placed(origin, previous);
            let owner = if self.copies.source_of(origin).is_none() { Some((root, None)) } else { self.owner(origin) };
            if let Some(owner) = owner {
                stretches.push((offset, owner));
                previous = origin.instance;
            }
        }
        let entry = (root, self.owners.get(&(InstanceId(0), None)).copied());
        stretches.insert(0, (0, function.funclet.and(stretches.first()).map_or(entry, |first| first.1)));
        stretches.dedup_by_key(|stretch| stretch.1);
        let sites = stretches.into_iter().map(|(offset, (scope, owner))| site(function, offset, scope, owner));
        self.tables.sites.extend(sites);
    }
}
