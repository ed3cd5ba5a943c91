//! Stackmark's terminal debugger, for any [`Session`](stackmark_map::target::Session).
//!
//! ```no_run
//! use stackmark_map::target::Session;
//! use stackmark_tools::debugger::Debugger;
//! use stackmark_tui::Screen;
//!
//! fn debug(session: Box<dyn Session>) -> anyhow::Result<()> {
//!     let mut screen = Screen::new(Debugger::new(session, None)?)?;
//!     screen.set_breakpoint("wallet.tolk:12 if amount > 5")?;
//!     screen.show(true)
//! }
//! ```
//!
//! [`Screen`] holds the debugger and what the user is looking at. Keys and typed commands change it, and `draw` shows
//! it; only `terminal` knows that there is a real terminal.

mod act;
mod command;
mod draw;
mod keys;
mod menu;
mod panes;
mod scroll;
mod terminal;
#[cfg(test)]
mod tests;
mod tree;

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::{Error, Result};
use stackmark_map::target::{ExecutionId, Group, Instruction, TargetError};
use stackmark_map::{FileId, Position};
use stackmark_report::{change_text, log_text};
use stackmark_tools::StackFrame;
use stackmark_tools::debugger::{Debugger, Granularity, Output, Stop};

use self::menu::Menu;
use self::scroll::Scroll;
use self::tree::Tree;

/// How many lines of output are kept.
const OUTPUT_LINES: usize = 10_000;

/// A debugger, and what the user is looking at.
pub struct Screen<'s> {
    debugger: Debugger<'s>,
    interrupt: Arc<AtomicBool>,
    granularity: Granularity,
    stop: Stop,
    listing: Listing,
    /// The file in the source pane.
    file: Option<FileId>,
    /// How many columns of the source are scrolled out of view.
    indent: u16,
    variables: Tree,
    stack: Tree,
    output: VecDeque<(Tone, String)>,
    /// By [`Pane`]. The line selected among the frames is the frame that the other panes show.
    scrolls: [Scroll; Pane::ALL.len()],
    focus: Pane,
    zoomed: bool,
    overlay: Option<Overlay>,
    /// The commands typed so far.
    history: Vec<String>,
    done: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pane {
    Source,
    Variables,
    Frames,
    Instructions,
    Stack,
    Output,
}

impl Pane {
    const ALL: [Self; 6] = [Self::Source, Self::Variables, Self::Frames, Self::Instructions, Self::Stack, Self::Output];
}

/// What takes the keys in place of the panes.
enum Overlay {
    Menu(Menu),
    /// A command being typed, and how far back in the history it is from.
    Prompt(String, usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tone {
    Plain,
    Note,
    Problem,
}

/// The code of one execution.
#[derive(Default)]
struct Listing {
    execution: Option<ExecutionId>,
    instructions: Vec<Instruction>,
    rows: HashMap<Position, usize>,
}

impl<'s> Screen<'s> {
    /// Shows where the debugger stands.
    pub fn new(debugger: Debugger<'s>) -> Result<Self> {
        // Code without marks has no lines to step by.
        let granularity = if debugger.map().marks.is_empty() { Granularity::Instruction } else { Granularity::Line };
        let mut screen = Self {
            debugger,
            interrupt: Arc::default(),
            granularity,
            stop: Stop::Start,
            listing: Listing::default(),
            file: None,
            indent: 0,
            variables: Tree::default(),
            stack: Tree::default(),
            output: VecDeque::new(),
            scrolls: Default::default(),
            focus: Pane::Source,
            zoomed: false,
            overlay: None,
            history: Vec::new(),
            done: false,
        };
        screen.stopped(Stop::Start)?;
        Ok(screen)
    }

    fn scroll(&mut self, pane: Pane) -> &mut Scroll {
        &mut self.scrolls[pane as usize]
    }

    fn selected(&self, pane: Pane) -> usize {
        self.scrolls[pane as usize].selected
    }

    fn length(&self, pane: Pane) -> usize {
        match pane {
            Pane::Source => self.source().map_or(0, |text| text.lines().count()),
            Pane::Variables => self.variables.rows.len(),
            Pane::Frames => self.debugger.frame_count(),
            Pane::Instructions => self.listing.instructions.len(),
            Pane::Stack => self.stack.rows.len(),
            Pane::Output => self.output.len(),
        }
    }

    fn source(&self) -> Option<&str> {
        self.debugger.map()[self.file?].text.as_deref()
    }

    fn frame(&self) -> Option<StackFrame> {
        self.debugger.frame(self.selected(Pane::Frames))
    }

    /// The row of the listing that the selected frame is at.
    fn instruction(&self) -> Option<usize> {
        let (machine, frame) = (self.debugger.machine(), self.frame());
        let is_caller = frame.is_some_and(|it| it.suspended.is_some() || it.machine_frame + 1 < machine.frames().len());
        // In the library, as at a throw, the machine has no position, and the innermost frame is at its call.
        let running = machine.position().filter(|_| !is_caller);
        self.listing.rows.get(&running.or(frame.map(|frame| frame.point.position))?).copied()
    }

    fn say(&mut self, tone: Tone, text: impl AsRef<str>) {
        self.output.extend(text.as_ref().lines().map(|line| (tone, line.to_owned())));
        self.output.drain(..self.output.len().saturating_sub(OUTPUT_LINES));
        self.scroll(Pane::Output).selected = self.output.len().saturating_sub(1);
    }

    /// Brings every pane to where the debugger now is.
    fn stopped(&mut self, stop: Stop) -> Result<()> {
        for output in self.debugger.take_output() {
            match output {
                Output::Log { message, .. } => self.say(Tone::Plain, log_text(&message)),
                Output::Printed(text) => self.say(Tone::Plain, text),
                Output::Problem(text) => self.say(Tone::Problem, text),
                Output::Ended { execution, outcome } => {
                    self.say(Tone::Plain, &outcome.stdout);
                    self.say(Tone::Note, format!("{}: exit code {}", self.title(execution), outcome.exit_code));
                }
            }
        }
        if let Stop::Data(change) = &stop {
            self.say(Tone::Plain, change_text(change));
        }
        self.stop = stop;
        let execution = self.debugger.execution();
        if self.listing.execution != Some(execution) {
            // A file id means nothing in another execution's map.
            self.file = None;
            let instructions = self.debugger.session().code(execution).and_then(|code| code.instructions());
            let instructions = instructions.map_err(Error::from_boxed)?;
            let rows = instructions.iter().enumerate().map(|(row, it)| (it.position, row)).collect();
            self.listing = Listing { execution: Some(execution), instructions, rows };
        }
        self.variables.keep_for_comparison();
        self.scroll(Pane::Frames).selected = 0;
        self.show_frame();
        Ok(())
    }

    fn show_frame(&mut self) {
        if let Some(span) = self.frame().and_then(|it| it.source.span.or(self.debugger.map()[it.source.function].span))
        {
            (self.file, self.indent) = (Some(span.file), 0);
            self.scroll(Pane::Source).selected = (span.start.line as usize).saturating_sub(1);
        }
        if let Some(row) = self.instruction() {
            self.scroll(Pane::Instructions).selected = row;
        }
        self.read_values();
    }

    fn read_values(&mut self) {
        if let Err(error) = self.try_to_read_values() {
            self.variables.rows.clear();
            self.say(Tone::Problem, format!("cannot read the variables: {error}"));
        }
    }

    /// The machine's stack has a pane of its own.
    fn try_to_read_values(&mut self) -> Result<(), TargetError> {
        let (debugger, machine) = (&self.debugger, self.debugger.machine());
        self.stack.show_children(machine, Group::STACK.name, machine.group(Group::STACK.name));
        let locals = match self.frame() {
            Some(frame) => debugger.variables(&frame)?,
            None => Vec::new(),
        };
        let named = locals.into_iter().chain(debugger.globals()?).map(|it| (it.name.to_owned(), it.value));
        let groups = machine.groups().into_iter().filter(|&group| group != Group::STACK);
        let groups = groups.filter_map(|group| Some((group.name.to_owned(), machine.group(group.name)?)));
        self.variables.show_roots(machine, named.chain(groups).collect());
        Ok(())
    }

    fn title(&self, execution: ExecutionId) -> String {
        match self.debugger.session().executions() {
            [only] => only.title.clone(),
            executions => format!("#{} {}", executions[execution.0].number, executions[execution.0].title),
        }
    }
}
