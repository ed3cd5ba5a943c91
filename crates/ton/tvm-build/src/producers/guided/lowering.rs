//! Turning our events, once the assembler has placed their marks, into a map's marks, sites and snapshots.
//!
//! Variables are located at stops only. A tool remembers them from there, until a stop says that they may be assigned.

use std::collections::{BTreeSet, HashMap};

use stackmark_map::{
    Arm, Assignment, Decision, DecisionId, DecisionKind, Mark, MarkId, MarkKind, Span, Statement, StatementId,
    StatementKind, Tables,
};
use stackmark_tvm_asm::{self as asm, Block, Construct, Item, Linkage, Op, Place};

use super::copies::{Copies, CopyId};
use super::events::{Event, Events, LocatedEntry, ProcedureEntry, StopKind};
use crate::position::{position, top_is};
use crate::producers::ranges::{Located, Snapshot, StackLocation};
use crate::producers::tables::add_site;
use crate::syntax::routine::{Routine, RoutineId, StepId, Write};

pub(super) struct Lowering<'a> {
    tables: &'a mut Tables,
    snapshots: Vec<Snapshot>,
    events: &'a Events,
    copies: Copies<'a>,
    /// All copies of a routine share its statements and decisions.
    statements: HashMap<(RoutineId, StepId), StatementId>,
    decisions: HashMap<(RoutineId, StepId), DecisionId>,
}

/// The source that the code at some point belongs to. Each nested block starts with a copy of it.
#[derive(Clone, Default)]
struct Context {
    /// Outermost first; all but the first are inlined.
    functions: Vec<OpenFunction>,
    /// The mark that the next instruction belongs to.
    owner: Option<MarkId>,
    /// Whether a procedure that starts here is pasted into the innermost function.
    is_pasting: bool,
}

#[derive(Clone, Copy)]
struct OpenFunction {
    copy: CopyId,
    routine: RoutineId,
    step: Option<StepId>,
    approximate: bool,
    /// The mark of the call, if it is inlined.
    call: Option<MarkId>,
}

impl<'a> Lowering<'a> {
    pub fn new(tables: &'a mut Tables, copies: Copies<'a>, events: &'a Events) -> Self {
        Self { tables, snapshots: Vec::new(), events, copies, statements: HashMap::new(), decisions: HashMap::new() }
    }

    pub fn into_snapshots(self) -> Vec<Snapshot> {
        self.snapshots
    }

    pub fn procedure(&mut self, procedure: &asm::Procedure) {
        let mut context = Context::default();
        self.block(&procedure.body, &mut context);
        if let Some(outermost) = context.functions.first() {
            self.tables[self.copies.function(outermost.copy)].method_id = procedure.method_id;
        }
    }

    fn block(&mut self, block: &Block, context: &mut Context) {
        for item in &block.items {
            match item {
                Item::Mark(mark) => self.event(context, mark),
                Item::Op(op) => self.op(context, op),
            }
        }
        if let Some(end) = block.end {
            self.site(context, end);
        }
    }

    fn op(&mut self, context: &Context, op: &Op) {
        for &place in &op.places {
            self.site(context, place);
        }
        for block in &op.blocks {
            let mut inner = match (op.construct, block.linkage) {
                (Construct::InlineCall, Linkage::Pasted) => Context { is_pasting: true, ..context.clone() },
                // It is called by reference, and has a frame of its own when it runs.
                (Construct::InlineCall, _) => Context::default(),
                _ => context.clone(),
            };
            self.block(block, &mut inner);
        }
    }

    fn site(&mut self, context: &Context, place: Place) {
        add_site(self.tables, position(place), context.owner);
        self.snapshots.push(Snapshot::empty(position(place)));
    }

    fn routine(&self, function: OpenFunction) -> &'a Routine {
        &self.copies.routines[function.routine]
    }

    fn event(&mut self, context: &mut Context, at: &asm::Mark) {
        let Some(event) = self.events.of_mark(at.id) else { return };
        match (event, context.functions.last().copied()) {
            (Event::Enter(entry), innermost) => {
                let call = match innermost {
                    Some(caller) if context.is_pasting => {
                        context.is_pasting = false;
                        let span = self.call_site(caller, entry.routine);
                        Some(self.mark(caller, at, MarkKind::Expression, span, &[]))
                    }
                    _ => None,
                };
                self.enter(context, at, entry.routine, Some(entry), call);
            }
            // Every other event is about an open function.
            (_, None) => {}
            (&Event::Inline { routine, call, approximate }, Some(mut caller)) => {
                caller.approximate |= approximate;
                let call = self.mark(caller, at, MarkKind::Expression, call, &[]);
                self.enter(context, at, routine, None, Some(call));
            }
            (&Event::Exit(span), Some(function)) => _ = self.mark(function, at, MarkKind::Exit, span, &[]),
            (Event::Leave, Some(function)) => {
                context.functions.pop();
                context.owner = function.call;
            }
            (&Event::Stop { step, kind, ref entries, approximate, .. }, Some(mut function)) => {
                function.step = Some(step);
                context.functions.pop();
                context.functions.push(function);
                // The doubt is about this stop alone, so the open function does not keep it.
                function.approximate |= approximate;
                context.owner = Some(self.stop(function, at, step, kind, entries));
            }
            (&Event::Arm { step, arm, if_nonzero }, Some(mut function)) => {
                function.step = Some(step);
                let decision = self.decision(function, step);
                let mark = self.mark(function, at, MarkKind::Branch, self.routine(function).steps[step].span, &[]);
                self.tables[mark].arm = Some(Arm { decision, index: arm as u32, may_be_swapped: false });
                if let Some(nonzero) = if_nonzero {
                    self.tables[mark].guard = Some(top_is(nonzero));
                }
            }
        }
    }

    /// The one call of `callee` in the caller's step, or else all of that step.
    fn call_site(&self, caller: OpenFunction, callee: RoutineId) -> Span {
        let (routine, name) = (self.routine(caller), &self.copies.routines[callee].name);
        let mut calls = routine.calls.values().filter(|call| {
            let has_name = *name == call.name || name.ends_with(&format!(".{}", call.name));
            has_name && caller.step.is_none_or(|step| routine.owns(step, call.span.start))
        });
        match (calls.next(), calls.next(), caller.step) {
            (Some(call), None, _) => call.span,
            (.., Some(step)) => routine.steps[step].span,
            (.., None) => routine.name_span,
        }
    }

    /// Opens a copy of a routine. It has a `procedure` unless the compiler inlined it, and a `call` unless it has a
    /// frame.
    fn enter(
        &mut self,
        context: &mut Context,
        at: &asm::Mark,
        id: RoutineId,
        procedure: Option<&ProcedureEntry>,
        call: Option<MarkId>,
    ) {
        let copy = self.copies.add(self.tables, id, procedure, call);
        let is_unaligned = procedure.is_some_and(|entry| !entry.is_aligned);
        let mut approximate = is_unaligned;
        if let Some(call) = call {
            approximate |= self.tables[call].approximate;
            // The call may be in a loop, where the parameters still have the values of its last round.
            self.tables[call].assigns = self.copies.parameters(copy).map(|it| Assignment::new(it, None)).collect();
        }
        let function = OpenFunction { copy, routine: id, step: None, approximate, call };
        let routine = self.routine(function);
        let arguments = procedure.map_or(&[][..], |entry| &entry.arguments);
        let entry = self.mark(function, at, MarkKind::Entry, routine.name_span, arguments);
        if is_unaligned {
            // With no later mark, the entry must answer for every write in the function.
            self.tables[entry].assigns = self.assignments(function, routine.writes.iter());
            self.tables.unplaced.extend(routine.steps.values().map(|step| step.span));
        } else if approximate {
            self.tables.unplaced.push(routine.name_span);
        }
        context.owner = Some(entry);
        context.functions.push(function);
    }

    fn stop(
        &mut self,
        function: OpenFunction,
        at: &asm::Mark,
        id: StepId,
        kind: StopKind,
        entries: &[LocatedEntry],
    ) -> MarkId {
        let routine = self.routine(function);
        let step = &routine.steps[id];
        let (mark_kind, span) = match kind {
            StopKind::Start => (MarkKind::Statement, step.span),
            StopKind::LoopTest => (MarkKind::Statement, step.condition.unwrap_or(step.span)),
            StopKind::BeforeLoop | StopKind::Resume | StopKind::TryBlock => (MarkKind::Expression, step.span),
        };
        if function.approximate {
            self.tables.unplaced.push(span);
        }
        let assigned = match kind {
            // The steps within this one have stops of their own to answer for their writes.
            StopKind::Start | StopKind::BeforeLoop | StopKind::LoopTest => {
                self.assignments(function, routine.own_writes(id))
            }
            StopKind::Resume | StopKind::TryBlock => self.assignments(function, routine.writes_within(id)),
        };
        let mark = self.mark(function, at, mark_kind, span, entries);
        // A statement that writes no variable of the map, such as an unused global, is no assignment to a tool.
        if let Some(statement) = self.tables[mark].statement
            && assigned.is_empty()
            && self.tables[statement].kind == StatementKind::Assignment
        {
            self.tables[statement].kind = StatementKind::Expression;
        }
        self.tables[mark].assigns = assigned;
        mark
    }

    fn assignments<'w>(&self, function: OpenFunction, writes: impl Iterator<Item = &'w Write>) -> Vec<Assignment> {
        let variables: BTreeSet<_> = writes.flat_map(|it| self.copies.variables(function.copy, &it.target)).collect();
        variables.into_iter().map(|variable| Assignment::new(variable, None)).collect()
    }

    fn decision(&mut self, function: OpenFunction, id: StepId) -> DecisionId {
        let step = &self.routine(function).steps[id];
        let kind = match step.kind {
            StatementKind::Loop => DecisionKind::Loop,
            StatementKind::Assert => DecisionKind::Assert,
            _ => DecisionKind::Conditional,
        };
        let add = || DecisionId::push(&mut self.tables.decisions, Decision { kind, span: step.span, arms: 2 });
        *self.decisions.entry((function.routine, id)).or_insert_with(add)
    }

    fn statement(&mut self, function: OpenFunction, id: StepId) -> StatementId {
        let step = &self.routine(function).steps[id];
        let statement = Statement { kind: step.kind, span: step.span, condition: step.condition };
        let add = || StatementId::push(&mut self.tables.statements, statement);
        *self.statements.entry((function.routine, id)).or_insert_with(add)
    }

    /// Adds a mark, and the snapshot that has `entries` there.
    fn mark(
        &mut self,
        function: OpenFunction,
        at: &asm::Mark,
        kind: MarkKind,
        span: Span,
        entries: &[LocatedEntry],
    ) -> MarkId {
        self.snapshots.push(self.snapshot(function, at, entries));
        let mark = Mark {
            statement: function.step.map(|step| self.statement(function, step)),
            guard: at.guard.map(|guard| top_is(guard == asm::Guard::NonZero)),
            approximate: function.approximate,
            ..Mark::new(position(at.place), kind, span, self.copies.scope_around(function.copy, span))
        };
        MarkId::push(&mut self.tables.marks, mark)
    }

    fn snapshot(&self, function: OpenFunction, at: &asm::Mark, entries: &[LocatedEntry]) -> Snapshot {
        // The marks of an empty arm are passed before its conditional pops the condition.
        let condition = u32::from(at.guard.is_some());
        let mut snapshot = Snapshot { at_mark: true, ..Snapshot::empty(position(at.place)) };
        for entry in entries {
            let mut location = entry.location.clone();
            if let StackLocation::Depth(depth) = &mut location {
                *depth += condition;
                snapshot.height = snapshot.height.max(Some(*depth + 1));
            }
            if let Some((variable, offset)) = self.copies.piece(function.copy, entry.local, &entry.suffix)
                && !snapshot.has(variable, offset)
            {
                snapshot.pieces.push(Located { variable, offset, location });
            }
        }
        snapshot
    }
}
