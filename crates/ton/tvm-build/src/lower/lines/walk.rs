//! The walk over the assembled block tree that turns our events into marks, sites and snapshots.
//!
//! Variables are located at stops only. A tool remembers them from there, until a stop says that they may be assigned.

use std::collections::{BTreeSet, HashMap};

use stackmark_map::{
    Arm, Assignment, Decision, DecisionId, DecisionKind, Mark, MarkId, MarkKind, Span, Statement, StatementId,
    StatementKind, Tables,
};
use stackmark_tvm_asm::{self as asm, Block, Construct, Item, Linkage, Op, Place};

use super::copies::{Copies, CopyId};
use super::events::{Event, Moment, Seen};
use super::routine::{Routine, Write};
use crate::lower::add_site;
use crate::lower::ranges::Snapshot;
use crate::lower::slots::Whereabouts;
use crate::position::{position, top_is};

pub(super) struct Walker<'a> {
    pub tables: &'a mut Tables,
    pub snapshots: Vec<Snapshot>,
    events: &'a [(usize, Event)],
    copies: Copies<'a>,
    /// By routine and step.
    statements: HashMap<(usize, usize), StatementId>,
    decisions: HashMap<(usize, usize), DecisionId>,
}

/// All that depends on the way by which the code was reached.
#[derive(Clone, Default)]
struct Path {
    /// Outermost first; all but the first are inlined.
    frames: Vec<Frame>,
    owner: Option<MarkId>,
    /// Whether a procedure that starts here is pasted into the innermost frame.
    is_pasting: bool,
}

#[derive(Clone, Copy)]
struct Frame {
    copy: CopyId,
    routine: usize,
    step: Option<usize>,
    approximate: bool,
    /// The mark of the call, if it is inlined.
    call: Option<MarkId>,
}

impl<'a> Walker<'a> {
    pub fn new(tables: &'a mut Tables, copies: Copies<'a>, events: &'a [(usize, Event)]) -> Self {
        let (snapshots, statements, decisions) = Default::default();
        Self { tables, snapshots, events, copies, statements, decisions }
    }

    pub fn procedure(&mut self, procedure: &asm::Procedure) {
        let mut path = Path::default();
        self.block(&procedure.body, &mut path);
        if let Some(frame) = path.frames.first() {
            self.tables[self.copies.function(frame.copy)].method_id = procedure.method_id;
        }
    }

    fn block(&mut self, block: &Block, path: &mut Path) {
        for item in &block.items {
            match item {
                Item::Mark(mark) => _ = self.take(path, mark),
                Item::Op(op) => self.op(path, op),
            }
        }
        block.end.into_iter().for_each(|end| self.site(path, end));
    }

    fn op(&mut self, path: &Path, op: &Op) {
        op.places.iter().for_each(|&place| self.site(path, place));
        for block in &op.blocks {
            let mut inner = match (op.construct, block.linkage) {
                (Construct::InlineCall, Linkage::Pasted) => Path { is_pasting: true, ..path.clone() },
                (Construct::InlineCall, _) => Path::default(),
                _ => path.clone(),
            };
            self.block(block, &mut inner);
        }
    }

    fn site(&mut self, path: &Path, place: Place) {
        add_site(self.tables, position(place), path.owner);
        self.snapshots.push(Snapshot::empty(position(place)));
    }

    fn routine(&self, frame: Frame) -> &'a Routine {
        &self.copies.routines[frame.routine]
    }

    fn take(&mut self, path: &mut Path, at: &asm::Mark) -> Option<()> {
        match self.events.get(at.id.0 as usize)?.1 {
            Event::Enter { routine, ref name, ref seen, is_coarse } => {
                let caller = path.frames.last().filter(|_| std::mem::take(&mut path.is_pasting));
                let call = caller.map(|&caller| (self.call_site(caller, routine), caller.approximate));
                self.enter(path, at, (routine, Some((name, seen))), call, is_coarse)?;
            }
            Event::Inline { routine, call, approximate } => {
                self.enter(path, at, (routine, None), Some((call, approximate)), false)?;
            }
            Event::Exit(span) => _ = self.mark(*path.frames.last()?, at, MarkKind::Exit, span, &[]),
            Event::Leave => path.owner = path.frames.pop()?.call,
            Event::Stop { step, moment, ref seen, approximate, .. } => {
                path.frames.last_mut()?.step = Some(step);
                let frame = *path.frames.last()?;
                let frame = Frame { approximate: frame.approximate || approximate, ..frame };
                path.owner = Some(self.stop(frame, at, step, moment, seen));
            }
            Event::Arm { step, index, if_nonzero, may_be_swapped } => {
                let frame = Frame { step: Some(step), ..*path.frames.last()? };
                let source = &self.routine(frame).steps[step];
                let kind = match source.kind {
                    StatementKind::Loop => DecisionKind::Loop,
                    StatementKind::Assert => DecisionKind::Assert,
                    _ => DecisionKind::Conditional,
                };
                let add =
                    || DecisionId::push(&mut self.tables.decisions, Decision { kind, span: source.span, arms: 2 });
                let decision = *self.decisions.entry((frame.routine, step)).or_insert_with(add);
                let mark = self.mark(frame, at, MarkKind::Branch, source.span, &[]);
                let mark = &mut self.tables[mark];
                mark.arm = Some(Arm { decision, index, may_be_swapped });
                mark.guard = if_nonzero.map(top_is).or(mark.guard.take());
            }
        }
        Some(())
    }

    /// The one call of `callee` in the caller's step, or else all of that step.
    fn call_site(&self, caller: Frame, callee: usize) -> Span {
        let (routine, name) = (self.routine(caller), &self.copies.routines[callee].name);
        let calls =
            routine.calls.iter().filter(|call| name == &call.name || name.ends_with(&format!(".{}", call.name)));
        let mut calls = calls.filter(|call| caller.step.is_none_or(|step| routine.owns(step, call.span.start)));
        match (calls.next(), calls.next()) {
            (Some(call), None) => call.span,
            _ => caller.step.map_or(routine.name_span, |step| routine.steps[step].span),
        }
    }

    fn enter(
        &mut self,
        path: &mut Path,
        at: &asm::Mark,
        (routine, procedure): (usize, Option<(&String, &Vec<Seen>)>),
        call: Option<(Span, bool)>,
        is_coarse: bool,
    ) -> Option<()> {
        let (mut approximate, mut site) = (is_coarse, None);
        if let Some((span, doubtful)) = call {
            let caller = *path.frames.last()?;
            let caller = Frame { approximate: caller.approximate || doubtful, ..caller };
            approximate |= caller.approximate;
            site = Some(self.mark(caller, at, MarkKind::Expression, span, &[]));
        }
        let copy = self.copies.add(self.tables, routine, procedure, site);
        if let Some(call) = site {
            // The call may be in a loop, where the parameters still have the values of its last round.
            self.tables[call].assigns = self.copies.parameters(copy).map(|it| Assignment::new(it, None)).collect();
        }
        let frame = Frame { copy, routine, step: None, approximate, call: site };
        let seen = procedure.map_or(&[][..], |(_, seen)| seen);
        let entry = self.mark(frame, at, MarkKind::Entry, self.routine(frame).name_span, seen);
        if is_coarse {
            self.tables[entry].assigns = self.assignments(frame, self.routine(frame).writes.iter());
            self.tables.unplaced.extend(self.routine(frame).steps.iter().map(|step| step.span));
        } else if approximate {
            self.tables.unplaced.push(self.routine(frame).name_span);
        }
        path.owner = Some(entry);
        path.frames.push(frame);
        Some(())
    }

    fn stop(&mut self, frame: Frame, at: &asm::Mark, step: usize, moment: Moment, seen: &[Seen]) -> MarkId {
        let routine = self.routine(frame);
        let (kind, span) = match (moment, &routine.steps[step]) {
            (Moment::Start, source) => (MarkKind::Statement, source.span),
            (Moment::Test, source) => (MarkKind::Statement, source.condition.unwrap_or(source.span)),
            (_, source) => (MarkKind::Expression, source.span),
        };
        if frame.approximate {
            self.tables.unplaced.push(span);
        }
        let writes: Vec<&Write> = match moment {
            Moment::Start | Moment::Approach | Moment::Test => routine.own_writes(step).collect(),
            _ => routine.writes_within(step).collect(),
        };
        let assigned = self.assignments(frame, writes.into_iter());
        let mark = self.mark(frame, at, kind, span, seen);
        if let Some(statement) = self.tables[mark].statement.filter(|_| assigned.is_empty())
            && self.tables[statement].kind == StatementKind::Assignment
        {
            self.tables[statement].kind = StatementKind::Expression;
        }
        self.tables[mark].assigns = assigned;
        mark
    }

    fn assignments<'w>(&self, frame: Frame, writes: impl Iterator<Item = &'w Write>) -> Vec<Assignment> {
        let variables: BTreeSet<_> = writes.flat_map(|it| self.copies.variables(frame.copy, &it.target)).collect();
        variables.into_iter().map(|variable| Assignment::new(variable, None)).collect()
    }

    fn mark(&mut self, frame: Frame, at: &asm::Mark, kind: MarkKind, span: Span, seen: &[Seen]) -> MarkId {
        let statement = frame.step.map(|step| {
            let source = &self.routine(frame).steps[step];
            let statement = Statement { kind: source.kind, span: source.span, condition: source.condition };
            let add = || StatementId::push(&mut self.tables.statements, statement);
            *self.statements.entry((frame.routine, step)).or_insert_with(add)
        });
        let position = position(at.place);

        // The marks of an empty arm are passed before its conditional pops the condition.
        let condition = u32::from(at.guard.is_some());
        let (mut height, mut pieces) = (None, Vec::new());
        for Seen { local, suffix, whereabouts } in seen {
            let mut whereabouts = whereabouts.clone();
            if let Whereabouts::Depth(depth) = &mut whereabouts {
                *depth += condition;
                height = height.max(Some(*depth + 1));
            }
            let piece = self.copies.piece(frame.copy, *local, suffix);
            let is_new =
                |&(variable, offset): &_| pieces.iter().all(|&(known, at, _)| (known, at) != (variable, offset));
            pieces.extend(piece.filter(is_new).map(|(variable, offset)| (variable, offset, whereabouts)));
        }
        self.snapshots.push(Snapshot { position, at_mark: true, height, pieces });

        let mark = Mark {
            statement,
            guard: at.guard.map(|guard| top_is(guard == asm::Guard::NonZero)),
            approximate: frame.approximate,
            ..Mark::new(position, kind, span, self.copies.scope_around(frame.copy, span))
        };
        MarkId::push(&mut self.tables.marks, mark)
    }
}
