//! The replays of a recording: by test, and each under the one that sent its message.

use std::io::{self, Write};

use stackmark_map::target::{ActionFailure, Fidelity, RecordedEntry, Test, UnmappedCode};
use stackmark_tools::{Alternative, Backtrace, Replay, ReplayedRun};

use crate::excerpt::write_place;
use crate::run::{remark, write_backtrace, write_run};
use crate::style::{FAILURE, FAINT, NAME, printable};
use crate::table::counted;
use crate::trace::write_executed;

/// In a list, a backtrace has at most this many frames, and a chain this many levels of indentation.
const MAX_FRAMES: usize = 8;
const MAX_INDENT: usize = 12;

/// Writes replays, and then their totals.
pub struct ReplayWriter {
    unit: &'static str,
    /// Whether there is just one, which is then shown in full.
    is_single: bool,
    /// The test of the latest.
    heading: Option<Test>,
    written: usize,
    failed: usize,
    code_only: usize,
    logged: usize,
    diverged: usize,
}

impl ReplayWriter {
    /// For so many replays, with costs in `unit`.
    pub fn new(count: usize, unit: &'static str) -> Self {
        Self { unit, is_single: count == 1, heading: None, written: 0, failed: 0, code_only: 0, logged: 0, diverged: 0 }
    }

    /// Writes the next replay, which is at this depth in its chain of messages.
    pub fn write(&mut self, out: &mut impl Write, replay: &Replay, depth: usize) -> io::Result<()> {
        self.written += 1;
        self.failed += usize::from(replay.has_failed());
        self.code_only += usize::from(matches!(replay.fidelity, Some(Fidelity::CodeOnly(_))));
        self.logged += usize::from(matches!(replay.fidelity, Some(Fidelity::Logged(_))));
        self.diverged += usize::from(replay.has_diverged());

        if let Some(test) = &replay.entry.test
            && self.heading.as_ref() != Some(test)
        {
            let gap = if self.heading.replace(test.clone()).is_some() { "\n" } else { "" };
            writeln!(out, "{gap}{NAME}{}{NAME:#}", printable(&test.to_string()))?;
        }
        match &replay.run {
            Some(run) if self.is_single => self.write_in_full(out, replay, run),
            _ => self.write_in_brief(out, replay, depth),
        }
    }

    /// Writes the totals, and which code has no source.
    pub fn finish(self, out: &mut impl Write, unmapped: &[UnmappedCode]) -> io::Result<()> {
        let Self { failed, code_only, logged, diverged, .. } = self;
        if !self.is_single {
            write!(out, "\n{}, {failed} failed; ", counted(self.written, "execution"))?;
            match logged + diverged {
                0 if code_only > 0 => writeln!(out, "{code_only} replayed exactly only in their code")?,
                0 => writeln!(out, "no replay mismatch")?,
                all => writeln!(out, "{all} replayed otherwise, of which {logged} follow the official log")?,
            }
            writeln!(out, "{FAINT}--execution NUMBER shows one in full, with its variables{FAINT:#}")?;
        }
        unmapped.iter().try_for_each(|code| writeln!(out, "{}", no_source(&code.hash, code.executions)))
    }

    fn write_in_full(&self, out: &mut impl Write, replay: &Replay, run: &ReplayedRun) -> io::Result<()> {
        let entry = &replay.entry;
        writeln!(out, "execution {}: {}", entry.number, printable(&entry.title))?;
        write!(out, "{FAINT}at {}", entry.address)?;
        match (entry.cause, entry.action) {
            (Some(cause), Some(action)) => write!(out, ", sent by action {action} of execution {cause}")?,
            (Some(cause), None) => write!(out, ", sent by execution {cause}")?,
            (None, _) => {}
        }
        writeln!(out, "{FAINT:#}")?;
        write_run(out, &run.map, &run.report, self.unit)?;
        if let Some(failure) = replay.action_failure() {
            let lead = if run.queued_at.frames.is_empty() { "" } else { "; it was queued here:" };
            writeln!(out, "{}{lead}", action_failure_text(failure))?;
            write_backtrace(out, &run.map, &run.queued_at)?;
        }
        for Alternative { name, map, backtrace, queued_at } in &run.alternatives {
            for backtrace in [backtrace, queued_at].into_iter().filter(|backtrace| !backtrace.frames.is_empty()) {
                writeln!(out, "or, if the code is that of {}:", printable(name))?;
                write_backtrace(out, map, backtrace)?;
            }
        }
        run.assembly.iter().try_for_each(|executed| write_executed(out, executed, self.unit, 2))
    }

    fn write_in_brief(&self, out: &mut impl Write, replay: &Replay, depth: usize) -> io::Result<()> {
        let (entry, indent) = (&replay.entry, 2 * depth.min(MAX_INDENT));
        let branch = if depth > 0 { "└ " } else { "" };
        write!(out, "{FAINT}{:>6}  {branch:>indent$}{FAINT:#}{}  ", entry.number, printable(&entry.title))?;
        let Some(ReplayedRun { report, queued_at, assembly, alternatives, .. }) = &replay.run else {
            return write_not_replayed(out, entry);
        };
        let outcome = &report.outcome;
        if outcome.failure.is_some() {
            write!(out, "{FAILURE}exit code {}{FAILURE:#}{} after ", outcome.exit_code, remark(report))?;
        }
        match report.cost() {
            Some(cost) => writeln!(out, "{cost} {}", self.unit)?,
            None => writeln!(out)?,
        }

        let indent = indent + 12;
        if let Some(condition) = &report.backtrace.failed_condition {
            writeln!(out, "{:indent$}assertion failed: {}", "", printable(condition))?;
        }
        write_frames(out, indent, "", &report.backtrace)?;
        alternatives.iter().try_for_each(|other| write_frames(out, indent, "or ", &other.backtrace))?;
        if let Some(failure) = replay.action_failure() {
            writeln!(out, "{:indent$}{}", "", action_failure_text(failure))?;
            write_frames(out, indent, "", queued_at)?;
            alternatives.iter().try_for_each(|other| write_frames(out, indent, "or ", &other.queued_at))?;
        }
        assembly.iter().try_for_each(|executed| write_executed(out, executed, self.unit, indent))
    }
}

/// What is said of code that ran so many times and has no map.
pub fn no_source(hash: &str, times: usize) -> String {
    format!("no source for code {hash} ({}): give it with --with", counted(times, "execution"))
}

fn write_not_replayed(out: &mut impl Write, entry: &RecordedEntry) -> io::Result<()> {
    match (&entry.skipped, &entry.official) {
        (Some(why), _) => writeln!(out, "{FAINT}did not run: {why}{FAINT:#}"),
        (None, Some(official)) => writeln!(out, "exit code {}; {FAILURE}not replayed{FAILURE:#}", official.exit_code),
        (None, None) => writeln!(out),
    }
}

/// `lead` comes before the first frame.
fn write_frames(out: &mut impl Write, indent: usize, lead: &str, backtrace: &Backtrace) -> io::Result<()> {
    for (index, frame) in backtrace.frames.iter().take(MAX_FRAMES).enumerate() {
        write!(out, "{:indent$}{}in ", "", if index == 0 { lead } else { "" })?;
        write_place(out, &frame.place)?;
    }
    match backtrace.frames.len().saturating_sub(MAX_FRAMES) {
        0 => Ok(()),
        more => writeln!(out, "{:indent$}… {more} more", ""),
    }
}

fn action_failure_text(failure: &ActionFailure) -> String {
    let which = failure.action.map_or_else(|| "the action phase".to_owned(), |index| format!("action {index}"));
    let meaning = failure.meaning.as_ref().map(|meaning| format!(" ({meaning})")).unwrap_or_default();
    format!("{FAILURE}{which} failed with code {}{FAILURE:#}{meaning}", failure.code)
}
