//! `run` on a recording: executions by test, each under the one that sent its message.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use serde_json::json;
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Fidelity, Session, TargetError};
use stackmark_report::style::{FAILURE, FAINT, NAME};
use stackmark_report::{counted, printable, write_backtrace, write_place, write_run};
use stackmark_tools::{Backtrace, Completeness, RunReport};
use stackmark_tvm_run::recording::{Kind, Recorded, ReplaySession};
use stackmark_tvm_run::replay::ActionFailure;

use super::assembly::{Executed, Instructions};
use super::{no_source, trust};
use crate::commands::run::report_json;
use crate::output::{Status, conclude, stdout};
use crate::precision::Basis;
use crate::program::empty_map;

/// In a list, a backtrace has at most this many frames, and a chain this many levels of indentation.
const MAX_FRAMES: usize = 8;
const MAX_INDENT: usize = 12;

/// What a replay adds to a recording's summary.
struct Replayed {
    map: Arc<SourceMap>,
    report: RunReport,
    /// Where the action that failed was queued.
    queued_at: Backtrace,
    /// What ran up to the failure, in code without a map.
    assembly: Vec<Executed>,
    /// The same execution in each other source that gives this code.
    alternatives: Vec<Alternative>,
}

struct Alternative {
    name: String,
    map: Arc<SourceMap>,
    backtrace: Backtrace,
    queued_at: Backtrace,
}

#[derive(Default)]
struct Totals {
    failed: usize,
    logged: usize,
    diverged: usize,
    unmatched: BTreeMap<[u8; 32], usize>,
}

struct Listing<'a> {
    session: &'a ReplaySession,
    /// Whether there is just one execution, which is then shown in full.
    single: bool,
    totals: Totals,
}

pub fn run(session: &ReplaySession, json: bool) -> Result<Status> {
    let mut listing = Listing { session, single: session.selected().len() == 1, totals: Totals::default() };
    let mut out = stdout();
    let mut heading = None;
    for (recorded, depth) in if json { in_order(session) } else { in_chains(session) } {
        let replayed =
            recorded.id.map(|id| listing.replay(recorded, id)).transpose().map_err(|error| anyhow!(error))?;
        let (fidelity, replayed) = replayed.unzip();
        let replayed = replayed.flatten();
        if json {
            Basis::of(&recorded.id.and_then(|id| session.map(id)))
                .json_line(&mut out, &listing.json(recorded, fidelity.as_ref(), replayed.as_ref()))?;
            continue;
        }
        let test = session.test(recorded);
        if let Some(test) = test.filter(|_| test != heading) {
            let gap = if heading.replace(test).is_some() { "\n" } else { "" };
            writeln!(out, "{gap}{NAME}{}{NAME:#}", printable(&test.to_string()))?;
        }
        match &replayed {
            Some(replayed) if listing.single => listing.write_in_full(&mut out, recorded, replayed)?,
            _ => listing.write_in_brief(&mut out, recorded, depth, replayed.as_ref())?,
        }
    }
    if !json {
        listing.write_totals(&mut out)?;
        Basis::of(&session.maps()).write(&mut out)?;
    }
    out.flush()?;
    // Tests provoke failures on purpose, so in a list they are no news.
    let failed = listing.single && listing.totals.failed > 0;
    let completeness = Completeness { incomplete_recording: !session.is_complete(), diverged: listing.totals.diverged };
    conclude(Ok(()), Status::success_if(!failed), completeness.gap().as_slice())
}

fn in_order(session: &ReplaySession) -> Vec<(&Recorded, usize)> {
    session.selected().iter().map(|recorded| (recorded, 0)).collect()
}

/// Each execution followed by all that it led to, with its depth in its chain.
fn in_chains(session: &ReplaySession) -> Vec<(&Recorded, usize)> {
    let mut effects: BTreeMap<Option<usize>, Vec<&Recorded>> = BTreeMap::new();
    for recorded in session.selected() {
        effects.entry(recorded.cause.filter(|&cause| session.numbered(cause).is_some())).or_default().push(recorded);
    }
    let mut effects_of = |cause, depth| effects.remove(&cause).into_iter().flatten().rev().map(move |one| (one, depth));
    let (mut pending, mut listed) = (effects_of(None, 0).collect::<Vec<_>>(), Vec::new());
    while let Some((recorded, depth)) = pending.pop() {
        listed.push((recorded, depth));
        pending.extend(effects_of(Some(recorded.number), depth + 1));
    }
    listed
}

fn describe(failure: ActionFailure) -> String {
    let which = failure.action.map_or_else(|| "the action phase".to_owned(), |index| format!("action {index}"));
    let meaning = failure.meaning().map(|meaning| format!(" ({meaning})")).unwrap_or_default();
    format!("{FAILURE}{which} failed with code {}{FAILURE:#}{meaning}", failure.code)
}

impl Listing<'_> {
    fn action_failure(&self, recorded: &Recorded) -> Option<ActionFailure> {
        self.session.summary(recorded).verdict?.action_failure
    }

    fn replay(&mut self, recorded: &Recorded, id: ExecutionId) -> Result<(Fidelity, Option<Replayed>), TargetError> {
        let session = self.session;
        let (hash, own_map) = (session.summary(recorded).code?, session.map(id));
        if own_map.is_none() && !ReplaySession::is_treasury(&hash) {
            *self.totals.unmatched.entry(hash).or_default() += 1;
        }
        let fidelity = session.fidelity(id)?;
        self.totals.logged += usize::from(matches!(fidelity, Fidelity::Logged(_)));
        if !trust(&session.executions()[id.0], &fidelity) {
            self.totals.diverged += 1;
            return Ok((fidelity, None));
        }

        let map = own_map.clone().unwrap_or_else(|| empty_map(hex::encode(hash)).into());
        let mut report = stackmark_tools::run(&map, session.start(id)?)?;
        // What a transaction leaves on the stack is no result.
        report.outcome.results.retain(|_| matches!(session.summary(recorded).kind, Kind::Get(_)));
        let action = self.action_failure(recorded);
        self.totals.failed += usize::from(report.outcome.failure.is_some() || action.is_some());
        let queuing = action.and_then(|failure| failure.action).map(|action| session.queuing_step(id, action));
        let queuing = queuing.transpose()?.flatten();
        let queued_at = queuing.map(|step| Backtrace::at(&map, session.start(id)?, step)).transpose()?;
        // The method dispatcher, which can run out of gas too, is in no function.
        let is_outside_functions = report.outcome.failure.is_some() && report.backtrace.frames.is_empty();
        let assembly = match report.outcome.failure.as_ref().map(|failure| failure.step).or(queuing) {
            Some(step) if own_map.is_none() || is_outside_functions => {
                let shown = if self.single { 16 } else { 3 };
                Instructions::new(session.code(id)?.as_ref()).ending_at(session.start(id)?, step, shown)?
            }
            _ => Vec::new(),
        };
        let alternatives = self.alternatives(&map, id, queuing)?;
        Ok((fidelity, Some(Replayed { map, report, queued_at: queued_at.unwrap_or_default(), assembly, alternatives })))
    }

    fn alternatives(
        &self,
        map: &SourceMap,
        id: ExecutionId,
        queuing: Option<u64>,
    ) -> Result<Vec<Alternative>, TargetError> {
        let Some(sources) = self.session.same_code(map) else { return Ok(Vec::new()) };
        let mut alternatives = Vec::new();
        for (index, (map, name)) in sources.maps().iter().zip(sources.names()).skip(1).enumerate() {
            let start = || self.session.start_alternative(id, index);
            let backtrace = stackmark_tools::run(map, start()?)?.backtrace;
            let queued_at = match queuing {
                Some(step) => Backtrace::at(map, start()?, step)?,
                None => Backtrace::default(),
            };
            alternatives.push(Alternative { name, map: map.clone(), backtrace, queued_at });
        }
        Ok(alternatives)
    }

    fn json(&self, recorded: &Recorded, fidelity: Option<&Fidelity>, replayed: Option<&Replayed>) -> serde_json::Value {
        let summary = self.session.summary(recorded);
        let (exit_code, gas) = summary.verdict.map(|verdict| (verdict.exit_code, verdict.gas)).unzip();
        let mut value = match replayed {
            Some(replayed) => report_json(&replayed.map, &replayed.report),
            None => json!({ "exit_code": exit_code, "result": [], "gas": gas, "stdout": "", "backtrace": [] }),
        };
        let (replay, difference) = match fidelity {
            Some(Fidelity::Exact) if summary.verdict.is_some() => (Some("exact"), None),
            Some(Fidelity::Exact) => (Some("unchecked"), None),
            Some(Fidelity::Logged(difference)) => (Some("logged"), Some(difference)),
            Some(Fidelity::Diverged(difference)) => (Some("diverged"), Some(difference)),
            None => (None, None),
        };
        let action_failure = self.action_failure(recorded).map(|failure| {
            let backtrace = replayed.map_or(&[][..], |replayed| &replayed.queued_at.frames);
            json!({ "code": failure.code, "meaning": failure.meaning(), "action": failure.action, "backtrace": backtrace })
        });
        let alternatives = replayed.iter().flat_map(|replayed| &replayed.alternatives).map(|other| {
            json!({ "source": other.name, "backtrace": other.backtrace.frames, "action_backtrace": other.queued_at.frames })
        });
        let test = self.session.test(recorded);
        for (key, more) in [
            ("execution", json!(recorded.number)),
            ("test_file", json!(test.map(|test| &test.file))),
            ("test", json!(test.and_then(|test| test.name.as_ref()))),
            ("title", json!(self.session.title(recorded))),
            ("kind", json!(summary.kind.name())),
            ("address", json!(format!("{}:{}", summary.address.0, hex::encode(summary.address.1)))),
            ("hash", json!(summary.code.ok().map(hex::encode))),
            ("skipped", json!(summary.code.err().map(|why| why.to_string()))),
            ("cause", json!(recorded.cause)),
            ("action", json!(summary.cause.and_then(|cause| cause.action))),
            ("official_gas", json!(gas)),
            ("replay", json!(replay)),
            ("difference", json!(difference)),
            ("action_failure", json!(action_failure)),
            ("assembly", json!(replayed.map_or(&[][..], |replayed| &replayed.assembly))),
            ("alternatives", alternatives.collect()),
            ("incomplete_recording", json!(!self.session.is_complete())),
        ] {
            value[key] = more;
        }
        value
    }

    fn write_in_full(&self, out: &mut impl Write, recorded: &Recorded, replayed: &Replayed) -> Result<()> {
        let summary = self.session.summary(recorded);
        writeln!(out, "execution {}: {}", recorded.number, printable(&self.session.title(recorded)))?;
        write!(out, "{FAINT}at {}:{}", summary.address.0, hex::encode(summary.address.1))?;
        match (recorded.cause, summary.cause.and_then(|cause| cause.action)) {
            (Some(cause), Some(action)) => write!(out, ", sent by action {action} of execution {cause}")?,
            (Some(cause), None) => write!(out, ", sent by execution {cause}")?,
            (None, _) => {}
        }
        writeln!(out, "{FAINT:#}")?;
        write_run(out, &replayed.map, &replayed.report)?;
        if let Some(failure) = self.action_failure(recorded) {
            let located = !replayed.queued_at.frames.is_empty();
            writeln!(out, "{}{}", describe(failure), if located { "; it was queued here:" } else { "" })?;
            write_backtrace(out, &replayed.map, &replayed.queued_at)?;
        }
        for Alternative { name, map, backtrace, queued_at } in &replayed.alternatives {
            for backtrace in [backtrace, queued_at].into_iter().filter(|backtrace| !backtrace.frames.is_empty()) {
                writeln!(out, "or, if the code is that of {}:", printable(name))?;
                write_backtrace(out, map, backtrace)?;
            }
        }
        Ok(replayed.assembly.iter().try_for_each(|executed| executed.write(out, 2))?)
    }

    fn write_in_brief(
        &self,
        out: &mut impl Write,
        one: &Recorded,
        depth: usize,
        replayed: Option<&Replayed>,
    ) -> Result<()> {
        let indent = 2 * depth.min(MAX_INDENT);
        let branch = if depth > 0 { "└ " } else { "" };
        write!(out, "{FAINT}{:>6}  {branch:>indent$}{FAINT:#}{}  ", one.number, printable(&self.session.title(one)))?;
        let summary = self.session.summary(one);
        let Some(Replayed { map, report, queued_at, assembly, alternatives }) = replayed else {
            return Ok(match (summary.code, summary.verdict) {
                (Err(why), _) => writeln!(out, "{FAINT}did not run: {why}{FAINT:#}"),
                (_, Some(official)) => {
                    writeln!(out, "exit code {}; {FAILURE}not replayed{FAILURE:#}", official.exit_code)
                }
                (_, None) => writeln!(out),
            }?);
        };
        if let Some(failure) = &report.outcome.failure {
            let meaning = failure.meaning.as_ref().map(|meaning| format!(" ({meaning})")).unwrap_or_default();
            write!(out, "{FAILURE}exit code {}{FAILURE:#}{meaning} after ", report.outcome.exit_code)?;
        }
        writeln!(out, "{} gas", report.cost)?;

        let indent = indent + 12;
        let write_frames = |out: &mut _, mut lead: &str, backtrace: &Backtrace| -> std::io::Result<()> {
            for frame in backtrace.frames.iter().take(MAX_FRAMES) {
                Write::write_fmt(out, format_args!("{:indent$}{}in ", "", std::mem::take(&mut lead)))?;
                write_place(out, &frame.place)?;
            }
            let more = backtrace.frames.len().saturating_sub(MAX_FRAMES);
            if more > 0 { Write::write_fmt(out, format_args!("{:indent$}… {more} more\n", "")) } else { Ok(()) }
        };
        if let Some(condition) = report.backtrace.failed_condition.and_then(|span| map.expression_text(span)) {
            writeln!(out, "{:indent$}assertion failed: {}", "", printable(&condition))?;
        }
        write_frames(out, "", &report.backtrace)?;
        alternatives.iter().try_for_each(|other| write_frames(out, "or ", &other.backtrace))?;
        if let Some(failure) = self.action_failure(one) {
            writeln!(out, "{:indent$}{}", "", describe(failure))?;
            write_frames(out, "", queued_at)?;
            alternatives.iter().try_for_each(|other| write_frames(out, "or ", &other.queued_at))?;
        }
        Ok(assembly.iter().try_for_each(|executed| executed.write(out, indent))?)
    }

    fn write_totals(&self, out: &mut impl Write) -> Result<()> {
        let Totals { failed, logged, diverged, unmatched } = &self.totals;
        if !self.single {
            write!(out, "\n{}, {failed} failed; ", counted(self.session.selected().len(), "execution"))?;
            match logged + diverged {
                0 => writeln!(out, "no replay mismatch")?,
                all => writeln!(out, "{all} replayed otherwise, of which {logged} follow the official log")?,
            }
            writeln!(out, "{FAINT}--execution NUMBER shows one in full, with its variables{FAINT:#}")?;
        }
        for (hash, times) in unmatched {
            writeln!(out, "{}", no_source(hash, *times))?;
        }
        Ok(())
    }
}
