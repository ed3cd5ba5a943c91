//! The marks that we put into a compiler's Fift, and what each stands for.

use std::collections::HashSet;
use std::fmt::Write as _;

use cranelift_entity::EntityRef;
use stackmark_map::{Span, StatementKind};
use stackmark_tvm_asm::MarkId;

use crate::index::index_type;
use crate::producers::ranges::StackLocation;
use crate::syntax::fift::{self, FiftLine, Word};
use crate::syntax::routine::{LocalId, Routine, RoutineId, StepId};

index_type! {
    /// An event. Its mark in the Fift text has the same number.
    pub(crate) struct EventId;
}

/// What happens at a mark. Steps and locals are those of the innermost function.
pub(crate) enum Event {
    /// A procedure starts.
    Enter(ProcedureEntry),
    /// A call that the compiler inlined starts.
    Inline { routine: RoutineId, call: Span, approximate: bool },
    /// The innermost function returns here.
    Exit(Span),
    /// The code goes on in the caller of the latest [`Event::Inline`].
    Leave,
    /// A place in a step at which a debugger can show variables.
    Stop { routine: RoutineId, step: StepId, kind: StopKind, entries: Vec<LocatedEntry>, approximate: bool },
    /// An arm of a step's decision is taken, always or if the top of the stack is or is not zero.
    Arm { step: StepId, arm: Arm, if_nonzero: Option<bool> },
}

pub(crate) struct ProcedureEntry {
    pub routine: RoutineId,
    /// The function's name, which for a generic one has its type arguments.
    pub name: String,
    pub arguments: Vec<LocatedEntry>,
    /// Whether its two builds could be aligned. If not, no statement of it has a mark.
    pub is_aligned: bool,
}

/// Where in a step a stop is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum StopKind {
    Start,
    /// Before a `while` loop, which is stopped at each [`StopKind::LoopTest`] instead.
    BeforeLoop,
    LoopTest,
    /// The code is back in it, after code of something else.
    Resume,
    /// The body or the handler of a `try` starts. A handler sees the variables as they were before the body.
    TryBlock,
}

/// An outcome of a decision, with its number in the map.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Arm {
    /// The first block of an `if` runs, a loop goes round, or an assertion passes.
    Then = 0,
    Else = 1,
}

impl Arm {
    pub fn other(self) -> Self {
        match self {
            Self::Then => Self::Else,
            Self::Else => Self::Then,
        }
    }
}

/// A stack entry of a variable, and where it is.
pub(crate) struct LocatedEntry {
    pub local: LocalId,
    /// What follows the variable's name in the entry's name.
    pub suffix: String,
    pub location: StackLocation,
}

/// The events of a program, and what could not be made an event.
#[derive(Default)]
pub(crate) struct Events {
    /// By id, each with the line that its mark goes before.
    list: Vec<(FiftLine, Event)>,
    pub notes: Vec<String>,
    /// Source that may run with no event, besides the steps of a procedure that is not aligned.
    pub unplaced: Vec<Span>,
}

impl Events {
    pub fn iter(&self) -> impl Iterator<Item = &Event> {
        self.list.iter().map(|(_, event)| event)
    }

    pub fn before_line(&self, line: FiftLine) -> impl Iterator<Item = &Event> {
        self.list.iter().filter(move |(before, _)| *before == line).map(|(_, event)| event)
    }

    pub fn of_mark(&self, mark: MarkId) -> Option<&Event> {
        self.list.get(mark.0 as usize).map(|(_, event)| event)
    }

    /// The id that the next event will get.
    pub fn next_id(&self) -> EventId {
        EventId::new(self.list.len())
    }

    pub fn add(&mut self, line: FiftLine, event: Event) -> EventId {
        let id = self.next_id();
        self.list.push((line, event));
        id
    }

    pub fn move_to(&mut self, event: EventId, line: FiftLine) {
        self.list[event.index()].0 = line;
    }

    /// Removes `first` and all later events.
    pub fn remove_from(&mut self, first: EventId) {
        self.list.truncate(first.index());
    }

    /// Removes these events, which gives the later ones new ids.
    pub fn remove(&mut self, removed: &HashSet<EventId>) {
        for (index, event) in std::mem::take(&mut self.list).into_iter().enumerate() {
            if !removed.contains(&EventId::new(index)) {
                self.list.push(event);
            }
        }
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn set_aligned(&mut self, entry: EventId) {
        if let (_, Event::Enter(entry)) = &mut self.list[entry.index()] {
            entry.is_aligned = true;
        }
    }

    /// Adds a stop that has no variables yet.
    pub fn stop(&mut self, line: FiftLine, routine: RoutineId, step: StepId, kind: StopKind) -> EventId {
        self.add(line, Event::Stop { routine, step, kind, entries: Vec::new(), approximate: false })
    }

    pub fn set_approximate(&mut self, stop: EventId) {
        if let (_, Event::Stop { approximate, .. }) = &mut self.list[stop.index()] {
            *approximate = true;
        }
    }

    pub fn set_entries(&mut self, stop: EventId, located: Vec<LocatedEntry>) {
        if let (_, Event::Stop { entries, .. }) = &mut self.list[stop.index()] {
            *entries = located;
        }
    }

    /// Takes the variables away from every stop from `first` on.
    pub fn clear_entries_from(&mut self, first: EventId) {
        for (_, event) in &mut self.list[first.index()..] {
            if let Event::Stop { entries, .. } = event {
                entries.clear();
            }
        }
    }

    /// Marks both outcomes of `word`, which takes the arm `on_nonzero` on a value other than zero.
    pub fn test(&mut self, word: &Word, step: StepId, on_nonzero: Arm) {
        for arm in [Arm::Then, Arm::Else] {
            self.arm(word.line, step, arm, Some(arm == on_nonzero));
        }
    }

    /// Marks both outcomes of `word`, if it is a conditional throw.
    pub fn assertion(&mut self, word: &Word, step: StepId) {
        if let Some(passes) = word.passes_if_nonzero() {
            self.test(word, step, if passes { Arm::Then } else { Arm::Else });
        }
    }

    pub fn arm(&mut self, line: FiftLine, step: StepId, arm: Arm, if_nonzero: Option<bool>) -> EventId {
        self.add(line, Event::Arm { step, arm, if_nonzero })
    }

    /// Marks the start of one of `word`'s blocks, if `word` is the loop or the `try` that `step` stands for. Returns
    /// the stop before a loop's test, if this is that.
    pub fn open_block(
        &mut self,
        word: &Word,
        block: usize,
        id: RoutineId,
        routine: &Routine,
        step: StepId,
    ) -> Option<EventId> {
        let line = word.blocks[block].start;
        match (routine.steps[step].kind, word.code, block) {
            // The first block of a `WHILE` is its condition.
            (StatementKind::Loop, "WHILE:<{", 0) => return Some(self.stop_at_loop_test(line, id, step)),
            (StatementKind::Loop, "WHILE:<{" | "REPEAT:<{", _) => _ = self.arm(line, step, Arm::Then, None),
            (StatementKind::Try, "CONT:<{", _) => _ = self.stop(line, id, step, StopKind::TryBlock),
            _ => {}
        }
        None
    }

    /// Moves the stop of a `while` loop from before it to each of its tests, and returns the new one.
    pub fn stop_at_loop_test(&mut self, line: FiftLine, id: RoutineId, step: StepId) -> EventId {
        for (_, event) in self.list.iter_mut().rev() {
            if let Event::Stop { routine, step: stopped, kind, .. } = event
                && (*routine, *stopped) == (id, step)
                && *kind != StopKind::Resume
            {
                *kind = StopKind::BeforeLoop;
                break;
            }
        }
        self.stop(line, id, step, StopKind::LoopTest)
    }

    /// Marks the ways out of `word`, if it is the loop that `step` stands for.
    pub fn close_loop(&mut self, word: &Word, routine: &Routine, step: StepId) {
        if let (StatementKind::Loop, "WHILE:<{" | "REPEAT:<{" | "UNTIL:<{") = (routine.steps[step].kind, word.code) {
            if word.code == "UNTIL:<{" {
                // Its body leaves the condition on the stack, and runs again if that is zero.
                self.arm(word.last_line(), step, Arm::Then, Some(false));
            }
            self.arm(word.last_line().next(), step, Arm::Else, None);
        }
    }

    /// The program's Fift with a mark for each event. Every line keeps its number.
    pub fn insert_marks(&self, fift: &str) -> String {
        let mut marks: Vec<(FiftLine, usize)> = self.list.iter().map(|(line, _)| *line).zip(0..).collect();
        marks.sort_unstable();
        let mut marks = marks.into_iter().peekable();
        let mut text = String::new();
        for (line, code) in fift::lines(fift) {
            while let Some((_, id)) = marks.next_if(|(before, _)| *before == line) {
                let _ = write!(text, "{id} MARK_LOC ");
            }
            text.push_str(code);
            text.push('\n');
        }
        text
    }
}
