//! The replays of a recording: by test, and each under the one that sent its message.

use std::collections::HashSet;
use std::io::{self, Write};

use stackmark_map::SourceMap;
use stackmark_map::target::{ActionFailure, Fate, Fidelity, RecordedEntry, Test, TestStage, UnmappedCode};
use stackmark_tools::{Alternative, Backtrace, Replay, ReplayedRun, ShownTransaction};

use crate::amount::amount_text;
use crate::excerpt::write_place;
use crate::run::{remark, write_backtrace, write_run};
use crate::stops::result_text;
use crate::style::{FAILURE, FAINT, NAME, printable};
use crate::table::counted;
use crate::trace::write_executed;
use crate::transaction::{attempt_text, skipped_text, surprises, write_effects, write_message};

/// In a list, a backtrace has at most this many frames, and a chain this many levels of indentation.
const MAX_FRAMES: usize = 8;
const MAX_INDENT: usize = 12;
/// How much further than its place in the chain the details of a line are indented.
pub(crate) const DETAIL_INDENT: usize = 12;
/// How many characters of a result a list has.
const MAX_RESULT: usize = 48;
/// How many skipped actions of one transaction a list has.
const MAX_SKIPPED: usize = 3;
/// How many lines of a failed test's message are shown.
const MAX_MESSAGE_LINES: usize = 16;

/// Writes replays, and then their totals.
pub struct ReplayWriter {
    unit: &'static str,
    /// Whether there is just one, which is then shown in full.
    is_single: bool,
    /// The test of the latest.
    heading: Option<Test>,
    /// The attempt at that test, and the part of it.
    part: (u32, TestStage),
    /// The failed tests whose messages have been written.
    explained: HashSet<Test>,
    has_transactions: bool,
    written: usize,
    failed: usize,
    skipping: usize,
    code_only: usize,
    logged: usize,
    diverged: usize,
}

impl ReplayWriter {
    /// For so many replays, with costs in `unit`.
    pub fn new(count: usize, unit: &'static str) -> Self {
        Self { is_single: count == 1, ..Self::for_list(unit) }
    }

    /// For replays that each get a line, however few they are.
    pub fn for_list(unit: &'static str) -> Self {
        Self {
            unit,
            is_single: false,
            heading: None,
            part: (0, TestStage::Body),
            explained: HashSet::new(),
            has_transactions: false,
            written: 0,
            failed: 0,
            skipping: 0,
            code_only: 0,
            logged: 0,
            diverged: 0,
        }
    }

    /// Writes the next replay, which is at this depth in its chain of messages.
    pub fn write(&mut self, out: &mut impl Write, replay: &Replay, depth: usize) -> io::Result<()> {
        self.written += 1;
        self.has_transactions |= replay.transaction.is_some();
        self.failed += usize::from(replay.has_failed());
        self.skipping += usize::from(replay.transaction.as_ref().is_some_and(ShownTransaction::has_skipped_action));
        self.code_only += usize::from(matches!(replay.fidelity, Some(Fidelity::CodeOnly(_))));
        self.logged += usize::from(matches!(replay.fidelity, Some(Fidelity::Logged(_))));
        self.diverged += usize::from(replay.has_diverged());

        if let Some(test) = &replay.entry.test {
            self.write_test(out, test)?;
        }
        if self.is_single {
            return self.write_in_full(out, replay);
        }
        self.write_part(out, &replay.entry)?;
        self.write_in_brief(out, replay, depth)
    }

    /// Writes a test's name, unless that is the latest heading, and the first time also why it failed.
    pub fn write_test(&mut self, out: &mut impl Write, test: &Test) -> io::Result<()> {
        if self.heading.as_ref() == Some(test) {
            return Ok(());
        }
        let gap = if self.heading.replace(test.clone()).is_some() { "\n" } else { "" };
        self.part = (0, TestStage::Body);
        write!(out, "{gap}{NAME}{}{NAME:#}", printable(&test.to_string()))?;
        if !test.has_failed() {
            return writeln!(out);
        }
        let line = test.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        writeln!(out, "  {FAILURE}FAILED{FAILURE:#}{line}")?;
        if !self.explained.insert(test.clone()) {
            return Ok(());
        }
        let mut lines = test.message.iter().flat_map(|message| message.lines()).filter(|line| !line.trim().is_empty());
        for line in lines.by_ref().take(MAX_MESSAGE_LINES) {
            writeln!(out, "{FAINT}     |{FAINT:#} {}", printable(line.trim_end()))?;
        }
        match lines.count() {
            0 => Ok(()),
            more => writeln!(out, "{FAINT}     | … {}{FAINT:#}", counted(more, "more line")),
        }
    }

    /// Writes those of the selected `tests` that failed without running anything, the totals, and which code has no
    /// source.
    pub fn finish(mut self, out: &mut impl Write, tests: &[Test], unmapped: &[UnmappedCode]) -> io::Result<()> {
        let red: Vec<&Test> = tests.iter().filter(|test| test.has_failed()).collect();
        for test in &red {
            if !self.explained.contains(*test) {
                self.write_test(out, test)?;
            }
        }
        if !self.is_single {
            self.write_totals(out)?;
            if !red.is_empty() {
                let hint = if red.len() < tests.len() { "; --failed shows only those" } else { "" };
                writeln!(out, "{FAILURE}{} failed{FAILURE:#}{FAINT}{hint}{FAINT:#}", counted(red.len(), "test"))?;
            }
            if self.written > 0 {
                let parts =
                    if self.has_transactions { "storage, actions and variables" } else { "result or variables" };
                writeln!(out, "{FAINT}--execution NUMBER shows one in full: its {parts}{FAINT:#}")?;
            }
        }
        unmapped.iter().try_for_each(|code| writeln!(out, "{}", no_source(&code.hash, code.executions)))
    }

    fn write_totals(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { failed, skipping, code_only, logged, diverged, .. } = *self;
        write!(out, "\n{}, {failed} failed", counted(self.written, "execution"))?;
        if skipping > 0 {
            write!(out, ", {skipping} skipped an action")?;
        }
        match logged + diverged {
            0 if code_only > 0 => writeln!(out, "; {code_only} replayed exactly only in their code"),
            0 => writeln!(out, "; no replay mismatch"),
            all => writeln!(out, "; {all} replayed otherwise, of which {logged} follow the official log"),
        }
    }

    /// Tells a test's hooks from its body, and one attempt from the next.
    fn write_part(&mut self, out: &mut impl Write, entry: &RecordedEntry) -> io::Result<()> {
        let Some(stage) = entry.stage.filter(|_| entry.test.as_ref().is_some_and(|test| test.name.is_some())) else {
            return Ok(());
        };
        if std::mem::replace(&mut self.part, (entry.retry, stage)) == self.part {
            return Ok(());
        }
        let attempt = if entry.retry > 0 { format!(", attempt {}", entry.retry + 1) } else { String::new() };
        writeln!(out, "{FAINT}  {}{attempt}:{FAINT:#}", stage.name())
    }

    fn write_in_full(&self, out: &mut impl Write, replay: &Replay) -> io::Result<()> {
        let entry = &replay.entry;
        writeln!(out, "execution {}: {}", entry.number, printable(&entry.title))?;
        write!(out, "{FAINT}at {}", entry.address)?;
        match (entry.cause, entry.action) {
            (Some(cause), Some(action)) => write!(out, ", sent by action {action} of execution {cause}")?,
            (Some(cause), None) => write!(out, ", sent by execution {cause}")?,
            (None, _) => {}
        }
        writeln!(out, "{FAINT:#}")?;
        if let Some(transaction) = &replay.transaction {
            write_message(out, transaction)?;
        }
        match &replay.run {
            Some(run) => self.write_whole_run(out, replay, run)?,
            None => write_not_replayed(out, entry)?,
        }
        match (&replay.transaction, &replay.run) {
            (Some(transaction), Some(run)) => write_effects(out, &run.map, transaction),
            (Some(transaction), None) => write_effects(out, &SourceMap::blank(), transaction),
            (None, _) => Ok(()),
        }
    }

    fn write_whole_run(&self, out: &mut impl Write, replay: &Replay, run: &ReplayedRun) -> io::Result<()> {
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
        let entry = &replay.entry;
        let indent = write_number(out, entry.number, depth)? + DETAIL_INDENT;
        write!(out, "{}  ", printable(&entry.title))?;
        if let Some(transaction) = &replay.transaction
            && let Some(value) = transaction.message.as_ref().and_then(|message| message.value)
        {
            write!(out, "{}  ", amount_text(value, transaction.currency))?;
        }
        match &replay.run {
            Some(run) => self.write_brief_run(out, replay, run, indent)?,
            None => write_not_replayed(out, entry)?,
        }
        match &replay.transaction {
            Some(transaction) => write_surprises(out, transaction, indent),
            None => Ok(()),
        }
    }

    /// Ends the replay's line, and writes below it where it failed.
    fn write_brief_run(
        &self,
        out: &mut impl Write,
        replay: &Replay,
        run: &ReplayedRun,
        indent: usize,
    ) -> io::Result<()> {
        let ReplayedRun { report, queued_at, assembly, alternatives, .. } = run;
        let outcome = &report.outcome;
        if outcome.failure.is_some() {
            write!(out, "{FAILURE}exit code {}{FAILURE:#}{} after ", outcome.exit_code, remark(report))?;
        }
        match report.cost() {
            Some(cost) => writeln!(out, "{cost} {}", self.unit)?,
            None if outcome.results.is_empty() => writeln!(out)?,
            None => writeln!(out, "{FAINT}→{FAINT:#} {}", printable(&abridged(result_text(outcome, None))))?,
        }

        if let Some(condition) = &report.backtrace.failed_condition {
            writeln!(out, "{:indent$}assertion failed: {}", "", printable(condition))?;
        }
        write_frames(out, indent, "", &report.backtrace)?;
        alternatives.iter().try_for_each(|other| write_frames(out, indent, "or ", &other.backtrace))?;
        if let Some(failure) = replay.action_failure() {
            writeln!(out, "{:indent$}{}", "", action_failure_text(failure))?;
            if let Some(transaction) = &replay.transaction
                && let Some((_, action, _)) = transaction.actions().find(|it| matches!(it.1.fate, Fate::Failed(_)))
            {
                writeln!(out, "{:indent$}{}", "", attempt_text(transaction, action))?;
            }
            write_frames(out, indent, "", queued_at)?;
            alternatives.iter().try_for_each(|other| write_frames(out, indent, "or ", &other.queued_at))?;
        }
        assembly.iter().try_for_each(|executed| write_executed(out, executed, self.unit, indent))
    }
}

/// Starts the line of an entry at this depth in its chain, and tells how far that indents it.
pub(crate) fn write_number(out: &mut impl Write, number: usize, depth: usize) -> io::Result<usize> {
    let (indent, branch) = (2 * depth.min(MAX_INDENT), if depth > 0 { "└ " } else { "" });
    write!(out, "{FAINT}{number:>6}  {branch:>indent$}{FAINT:#}")?;
    Ok(indent)
}

fn abridged(mut text: String) -> String {
    if let Some((end, _)) = text.char_indices().nth(MAX_RESULT) {
        text.replace_range(end.., "…");
    }
    text
}

/// What is said of code that ran so many times and has no map.
pub fn no_source(hash: &str, times: usize) -> String {
    format!("no source for code {hash} ({}): give it with --with", counted(times, "execution"))
}

/// Writes what went otherwise than the code asked, without being a failure of it.
fn write_surprises(out: &mut impl Write, transaction: &ShownTransaction, indent: usize) -> io::Result<()> {
    let mut skipped = transaction.actions().filter_map(|(index, action, queued_at)| match action.fate {
        Fate::Skipped(obstacle) => Some((skipped_text(index, obstacle), action, queued_at)),
        _ => None,
    });
    for (heading, action, queued_at) in skipped.by_ref().take(MAX_SKIPPED) {
        writeln!(out, "{:indent$}{heading}", "")?;
        writeln!(out, "{:indent$}{}", "", attempt_text(transaction, action))?;
        write_frames(out, indent, "", queued_at)?;
    }
    if let more @ 1.. = skipped.count() {
        writeln!(out, "{:indent$}… and {}", "", counted(more, "more skipped action"))?;
    }
    surprises(transaction).iter().try_for_each(|surprise| writeln!(out, "{:indent$}{surprise}", ""))
}

fn write_not_replayed(out: &mut impl Write, entry: &RecordedEntry) -> io::Result<()> {
    match (&entry.skipped, &entry.official) {
        (Some(why), _) => writeln!(out, "{FAILURE}did not run{FAILURE:#}: {why}"),
        (None, Some(official)) => writeln!(out, "exit code {}; {FAILURE}not replayed{FAILURE:#}", official.exit_code),
        (None, None) => writeln!(out),
    }
}

/// `lead` comes before the first frame.
pub(crate) fn write_frames(out: &mut impl Write, indent: usize, lead: &str, backtrace: &Backtrace) -> io::Result<()> {
    for (index, frame) in backtrace.frames.iter().take(MAX_FRAMES).enumerate() {
        write!(out, "{:indent$}{}in ", "", if index == 0 { lead } else { "" })?;
        write_place(out, &frame.place)?;
    }
    match backtrace.frames.len().saturating_sub(MAX_FRAMES) {
        0 => Ok(()),
        more => writeln!(out, "{:indent$}… {more} more", ""),
    }
}

pub(crate) fn action_failure_text(failure: &ActionFailure) -> String {
    let which = failure.action.map_or_else(|| "the action phase".to_owned(), |index| format!("action {index}"));
    let meaning = failure.meaning.as_ref().map(|meaning| format!(" ({meaning})")).unwrap_or_default();
    format!("{FAILURE}{which} failed with code {}{FAILURE:#}{meaning}", failure.code)
}
