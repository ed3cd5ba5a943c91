//! The marks that we put into a compiler's Fift, and what each stands for.

use std::fmt::Write as _;

use stackmark_map::{Span, StatementKind};

use super::routine::Routine;
use crate::lower::script::Word;
use crate::lower::slots::Whereabouts;

/// What happens at a mark. Steps and locals are those of the innermost function.
pub(super) enum Event {
    /// A procedure starts.
    Enter {
        routine: usize,
        /// The function's name, which for a generic one has its type arguments.
        name: String,
        seen: Vec<Seen>,
        /// Whether no statement of it has a mark.
        is_coarse: bool,
    },
    /// A call that the compiler inlined starts.
    Inline {
        routine: usize,
        call: Span,
        approximate: bool,
    },
    /// The innermost function returns here.
    Exit(Span),
    /// The code goes on in the caller of the latest [`Event::Inline`].
    Leave,
    Stop {
        routine: usize,
        step: usize,
        moment: Moment,
        seen: Vec<Seen>,
        approximate: bool,
    },
    /// An arm of a step's decision is taken, always or if the top of the stack is or is not zero.
    Arm {
        step: usize,
        index: u32,
        if_nonzero: Option<bool>,
        may_be_swapped: bool,
    },
}

/// Where in a step a stop is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Moment {
    Start,
    /// Before a `while` loop, which is stopped at each [`Moment::Test`] instead.
    Approach,
    Test,
    /// The code is back in it, after code of something else.
    Resume,
    /// The body or the handler of a `try` starts. A handler sees the variables as they were before the body.
    Attempt,
}

/// A stack entry of a variable.
pub(super) struct Seen {
    pub local: usize,
    /// What follows the variable's name in the entry's name.
    pub suffix: String,
    pub whereabouts: Whereabouts,
}

/// Events, each with the index of the line that its mark goes before. A mark's id is its index here.
#[derive(Default)]
pub(super) struct Events {
    pub list: Vec<(usize, Event)>,
    pub notes: Vec<String>,
    /// Source that may run with no event, besides the steps of a coarse procedure.
    pub unplaced: Vec<Span>,
}

impl Events {
    pub fn add(&mut self, line: usize, event: Event) -> usize {
        self.list.push((line, event));
        self.list.len() - 1
    }

    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn stop(&mut self, line: usize, routine: usize, step: usize, moment: Moment, approximate: bool) -> usize {
        self.add(line, Event::Stop { routine, step, moment, seen: Vec::new(), approximate })
    }

    pub fn set_seen(&mut self, event: usize, now_seen: Vec<Seen>) {
        if let (_, Event::Stop { seen, .. }) = &mut self.list[event] {
            *seen = now_seen;
        }
    }

    /// Marks both outcomes of `word`, which takes the step's arm 0 on a value other than zero, or else on zero.
    pub fn test(&mut self, word: &Word, step: usize, first_if_nonzero: Option<bool>) {
        for index in 0..2 {
            let if_nonzero = Some((index == 0) == first_if_nonzero.unwrap_or(true));
            self.add(word.line, Event::Arm { step, index, if_nonzero, may_be_swapped: first_if_nonzero.is_none() });
        }
    }

    /// Marks the start of one of `word`'s blocks, if `word` is the loop or the `try` that `step` stands for. Returns
    /// the stop before a loop's test, if this is that.
    pub fn open(&mut self, word: &Word, block: usize, (id, routine): (usize, &Routine), step: usize) -> Option<usize> {
        let line = word.blocks[block].start;
        match (routine.steps[step].kind, word.code, block) {
            (StatementKind::Loop, "WHILE:<{", 0) => return Some(self.retest(line, id, step)),
            (StatementKind::Loop, "WHILE:<{" | "REPEAT:<{", _) => self.arm(line, step, 0, None),
            (StatementKind::Try, "CONT:<{", _) => _ = self.stop(line, id, step, Moment::Attempt, false),
            _ => {}
        }
        None
    }

    /// Moves the stop of a `while` loop from before it to each of its tests, and returns the new one.
    pub fn retest(&mut self, line: usize, id: usize, step: usize) -> usize {
        let start = self.list.iter_mut().rev().find_map(|(_, event)| match event {
            Event::Stop { routine, step: at, moment, .. } if (*routine, *at) == (id, step) => {
                Some(moment).filter(|moment| **moment != Moment::Resume)
            }
            _ => None,
        });
        if let Some(moment) = start {
            *moment = Moment::Approach;
        }
        self.stop(line, id, step, Moment::Test, false)
    }

    /// Marks the ways out of `word`, if it is the loop that `step` stands for.
    pub fn close(&mut self, word: &Word, routine: &Routine, step: usize) {
        if let (StatementKind::Loop, "WHILE:<{" | "REPEAT:<{" | "UNTIL:<{") = (routine.steps[step].kind, word.code) {
            if word.code == "UNTIL:<{" {
                self.arm(word.after() - 1, step, 0, Some(false));
            }
            self.arm(word.after(), step, 1, None);
        }
    }

    fn arm(&mut self, line: usize, step: usize, index: u32, if_nonzero: Option<bool>) {
        self.add(line, Event::Arm { step, index, if_nonzero, may_be_swapped: false });
    }

    /// The program's Fift with a mark for each event.
    pub fn marked(&self, fift: &str) -> String {
        let mut ids: Vec<usize> = (0..self.list.len()).collect();
        ids.sort_by_key(|&id| self.list[id].0);
        let (mut ids, mut text) = (ids.into_iter().peekable(), String::new());
        for (index, line) in fift.split('\n').enumerate() {
            while let Some(id) = ids.next_if(|&id| self.list[id].0 == index) {
                let _ = write!(text, "{id} MARK_LOC ");
            }
            text.push_str(line);
            text.push('\n');
        }
        text
    }
}
