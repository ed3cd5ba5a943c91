//! What a transaction's code asked for, and what became of it.

use std::io::{self, Write};

use stackmark_map::SourceMap;
use stackmark_map::target::{Action, Fate, Obstacle};
use stackmark_tools::{Backtrace, ShownTransaction, ShownValue};

use super::accounts::{account_text, with_names};
use crate::amount::amount_text;
use crate::excerpt::{split_line, write_place};
use crate::run::{write_backtrace, write_variable};
use crate::style::{FAILURE, FAINT, NAME, SUCCESS, WARNING, printable};

/// How far the details of an action are indented.
const INDENT: usize = 7;
/// How many of the calls that queued an action are shown.
const MAX_FRAMES: usize = 4;

/// Writes each action with its mode, its fate and its source.
pub(super) fn write_actions(out: &mut impl Write, map: &SourceMap, transaction: &ShownTransaction) -> io::Result<()> {
    let is_undone = transaction.effects.as_ref().is_some_and(|effects| effects.failure.is_some());
    for (index, action, queued_at) in transaction.actions() {
        if index == 0 {
            writeln!(out, "\n{NAME}actions{NAME:#}")?;
        }
        let (style, fate) = match action.fate {
            Fate::Done if is_undone => (FAILURE, "undone"),
            Fate::Done => (SUCCESS, "done"),
            Fate::Skipped(_) => (WARNING, "skipped"),
            Fate::Failed(_) => (FAILURE, "failed"),
            Fate::NotReached => (FAINT, "not reached"),
        };
        writeln!(out, "{index:>3}  {style}{fate}{style:#}: {}", printable(&action_text(transaction, action)))?;
        if let Some(obstacle) = action.fate.obstacle() {
            let shortage = shortage_text(transaction, action).map(|text| format!(": {text}")).unwrap_or_default();
            writeln!(out, "{:INDENT$}{}{shortage}", "", obstacle_text(obstacle))?;
        }
        if let Some(body) = action.message.as_ref().and_then(|message| message.body.as_ref()) {
            write_variable(out, &with_names(transaction, body), INDENT)?;
        }
        write_sources(out, map, queued_at)?;
    }
    Ok(())
}

/// Writes the variables at the first action that was skipped, as they are written for one that failed.
pub(super) fn write_first_skipped(
    out: &mut impl Write,
    map: &SourceMap,
    transaction: &ShownTransaction,
) -> io::Result<()> {
    for (index, action, queued_at) in transaction.actions() {
        if let Fate::Skipped(obstacle) = action.fate {
            let lead = if queued_at.frames.is_empty() { "" } else { "; it was queued here:" };
            writeln!(out, "{}{lead}", skipped_text(index, obstacle))?;
            return write_backtrace(out, map, queued_at);
        }
    }
    Ok(())
}

/// `action 0 was skipped with code 37 (not enough TON)`, in colour.
pub(crate) fn skipped_text(index: usize, obstacle: Obstacle) -> String {
    format!("{WARNING}action {index} was skipped{WARNING:#} with {}", obstacle_text(obstacle))
}

/// What an action that could not be carried out asked for, beside what there was.
pub(crate) fn attempt_text(transaction: &ShownTransaction, action: &Action<ShownValue>) -> String {
    let shortage = shortage_text(transaction, action).map(|text| format!("; {text}")).unwrap_or_default();
    printable(&format!("{}{shortage}", action_text(transaction, action)))
}

/// `send Payout with 3 TON to alice (0:43a8e6c4…), mode 1 (fees paid separately)`.
fn action_text(transaction: &ShownTransaction, action: &Action<ShownValue>) -> String {
    let amount = |amount| amount_text(amount, transaction.currency);
    let mut words = vec![action.kind.replace('-', " ")];
    let name = action.message.as_ref().and_then(|message| message.name.clone());
    let has_name = name.is_some();
    words.extend(name);
    if let Some(value) = action.granted.or(action.asked) {
        words.push(format!("{}{}", if has_name { "with " } else { "" }, amount(value)));
    }
    if let Some(message) = &action.message {
        if message.has_state {
            words.push("and a contract's state".to_owned());
        }
        words.push(match &message.to {
            Some(address) => format!("to {}", account_text(transaction, address)),
            None => "out of the network".to_owned(),
        });
    }
    words.extend(action.code_hash.clone());

    let mut text = words.join(" ");
    if let Some(mode) = &action.mode {
        text += &format!(", mode {}", mode.number);
        if !mode.flags.is_empty() {
            text += &format!(" ({})", mode.flags.join(", "));
        }
    }
    if let Some((asked, granted)) = action.asked.zip(action.granted)
        && asked != granted
    {
        text += &format!(", written as {}", amount(asked));
    }
    text
}

fn obstacle_text(obstacle: Obstacle) -> String {
    match obstacle.meaning {
        Some(meaning) => format!("code {} ({meaning})", obstacle.code),
        None => format!("code {}", obstacle.code),
    }
}

/// The balance against the amount, if it is too small.
fn shortage_text(transaction: &ShownTransaction, action: &Action<ShownValue>) -> Option<String> {
    let (needed, available) = (action.needed.or(action.asked)?, action.available?);
    let [needed_text, available_text] = [needed, available].map(|amount| amount_text(amount, transaction.currency));
    (needed > available).then(|| format!("it needs {needed_text}, and the balance has {available_text}"))
}

fn write_sources(out: &mut impl Write, map: &SourceMap, queued_at: &Backtrace) -> io::Result<()> {
    let is_users = |span: &stackmark_map::Span| !map[span.file].library;
    let frames = queued_at.frames.iter().filter(|frame| frame.place.span.as_ref().is_none_or(is_users));
    for frame in frames.take(MAX_FRAMES) {
        write!(out, "{:INDENT$}in ", "")?;
        write_place(out, &frame.place)?;
        if let Some(line) = frame.place.span.and_then(|span| split_line(map, span)) {
            writeln!(out, "{:INDENT$}  {FAINT}|{FAINT:#} {}", "", line.concat().trim())?;
        }
    }
    Ok(())
}
