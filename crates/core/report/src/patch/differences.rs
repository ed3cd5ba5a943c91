//! The differences of one entry, a line each.

use std::io::{self, Write};

use anstyle::Style;
use stackmark_map::target::{AccountEvent, Fate};
use stackmark_tools::{PatchEffect, PatchedReplay, Replay, ShownTransaction};

use crate::amount::{amount_text, difference_text};
use crate::replay::write_frames;
use crate::run::remark;
use crate::stops::result_text;
use crate::style::{FAILURE, FAINT, NAME, SUCCESS, WARNING, printable};
use crate::transaction::{attempt_text, change_texts};
use crate::value::value_text;

/// How many differences in the storage are written.
const MAX_STORAGE: usize = 8;

/// Ends the entry's line, and writes its differences below it.
pub(crate) fn write_differences(
    out: &mut impl Write,
    replay: &PatchedReplay,
    unit: &str,
    indent: usize,
) -> io::Result<()> {
    let patched = &replay.patched;
    match (replay.effect, &replay.recorded) {
        (PatchEffect::Added, _) => writeln!(out, "  {WARNING}new{WARNING:#}: {}", summary(patched, unit))?,
        (PatchEffect::Removed, Some(recorded)) => {
            writeln!(
                out,
                "  {WARNING}no longer happens{WARNING:#} {FAINT}(was: {}){FAINT:#}",
                summary(recorded, unit)
            )?;
        }
        (PatchEffect::Cost | PatchEffect::Behaviour, Some(recorded)) => {
            writeln!(out)?;
            for line in behaviour(replay, recorded).into_iter().chain(costs(recorded, patched, unit)) {
                writeln!(out, "{:indent$}{line}", "")?;
            }
        }
        _ => writeln!(out, "  {FAINT}the same{FAINT:#}")?,
    }
    if let Some(run) = patched.run.as_ref().filter(|_| replay.effect == PatchEffect::Added || replay.has_other_ending())
    {
        for backtrace in [&run.report.backtrace, &run.queued_at] {
            write_frames(out, indent, "it now fails ", backtrace)?;
        }
    }
    replay.gaps.iter().try_for_each(|gap| writeln!(out, "{:indent$}{WARNING}{gap}{WARNING:#}", ""))
}

fn contrast(what: &str, recorded: impl AsRef<str>, patched: impl AsRef<str>) -> String {
    format!("{what}{} → {NAME}{}{NAME:#}", printable(recorded.as_ref()), printable(patched.as_ref()))
}

/// `0.1 TON, success, 309 gas`.
fn summary(replay: &Replay, unit: &str) -> String {
    let value = replay.transaction.as_ref().and_then(|it| Some(amount_text(it.message.as_ref()?.value?, it.currency)));
    let cost = replay.cost().map(|cost| format!("{cost} {unit}"));
    printable(&value.into_iter().chain([ending_text(replay)]).chain(cost).collect::<Vec<_>>().join(", "))
}

/// How an entry ended, in a few words.
fn ending_text(replay: &Replay) -> String {
    let mut text = match (&replay.entry.skipped, &replay.run, replay.exit_code()) {
        (Some(why), ..) => format!("did not run ({why})"),
        (_, Some(run), Some(code)) if run.report.outcome.failure.is_some() => {
            format!("exit code {code}{}", remark(&run.report))
        }
        (_, Some(_), Some(0)) => "success".to_owned(),
        (.., code) => code.map(|code| format!("exit code {code}")).unwrap_or_default(),
    };
    if let Some(failure) = replay.action_failure() {
        let meaning = failure.meaning.as_ref().map(|meaning| format!(" ({meaning})")).unwrap_or_default();
        text = format!("an action failed with code {}{meaning}", failure.code);
    }
    if replay.is_refused() {
        text += ", refused";
    }
    // The title tells of a deployment.
    if let Some(event) = replay.account_event().filter(|event| *event != AccountEvent::Activated) {
        text += &format!(", account {}", event.name());
    }
    text
}

fn behaviour(replay: &PatchedReplay, recorded: &Replay) -> Vec<String> {
    let (mut lines, patched) = (Vec::new(), &replay.patched);
    if replay.has_other_ending() {
        lines.push(contrast("", ending_text(recorded), ending_text(patched)));
    } else if replay.has_other_result {
        lines.push(contrast("returns ", returned_text(recorded), returned_text(patched)));
    }
    let (Some(old), Some(new)) = (&recorded.transaction, &patched.transaction) else { return lines };
    for change in replay.storage.iter().take(MAX_STORAGE) {
        let [lead, before, after] = change_texts(new, change);
        lines.push(contrast(&format!("storage {}", printable(&lead)), before, after));
    }
    if replay.storage.len() > MAX_STORAGE {
        lines.push(format!("{FAINT}… and more in the storage (--json lists them){FAINT:#}"));
    }
    lines.extend(action_lines(old, &replay.removed_actions, (FAILURE, '-')));
    lines.extend(action_lines(new, &replay.added_actions, (SUCCESS, '+')));
    lines
}

fn returned_text(replay: &Replay) -> String {
    match replay.run.as_ref().map(|run| &run.report) {
        Some(report) => result_text(&report.outcome, report.returned.as_ref()),
        None => "(not known)".to_owned(),
    }
}

/// Each of these actions, and below it the body of its message.
fn action_lines(transaction: &ShownTransaction, indices: &[usize], (style, sign): (Style, char)) -> Vec<String> {
    let mut lines = Vec::new();
    for (_, action, _) in transaction.actions().filter(|(index, ..)| indices.contains(index)) {
        let fate = if action.fate == Fate::Done { String::new() } else { format!(" [{}]", action.fate.name()) };
        lines.push(format!("{style}{sign} {}{fate}{style:#}", attempt_text(transaction, action)));
        if let Some(body) = action.message.as_ref().and_then(|message| message.body.as_ref()) {
            lines.push(format!("    {FAINT}{}{FAINT:#}", printable(&value_text(&body.value))));
        }
    }
    lines
}

fn costs(recorded: &Replay, patched: &Replay, unit: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some((old, new)) = recorded.cost().zip(patched.cost()).filter(|(old, new)| old != new) {
        lines.push(contrast(&format!("{unit} "), old.to_string(), new.to_string()));
    }
    let (Some(old), Some(new), Some(transaction)) = (recorded.ledger(), patched.ledger(), &patched.transaction) else {
        return lines;
    };
    let currency = transaction.currency;
    for (what, old, new) in [
        ("receives ", old.received, new.received),
        ("sends ", old.sent, new.sent),
        ("fees ", old.fees.total(), new.fees.total()),
    ] {
        if old != new {
            lines.push(contrast(what, amount_text(old, currency), amount_text(new, currency)));
        }
    }
    let [old, new] = [old, new].map(|ledger| difference_text(ledger.before, ledger.after, currency));
    if old != new {
        lines.push(contrast("balance changes by ", old, new));
    }
    lines
}
