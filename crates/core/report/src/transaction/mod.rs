//! One transaction in full: its message, and what it did to storage and money.

mod accounts;
mod actions;
mod ledger;

use std::io::{self, Write};

use stackmark_map::SourceMap;
use stackmark_map::target::{AccountEvent, Bounce, Effects};
use stackmark_tools::{Label, ShownChange, ShownTransaction, ShownValue};

use self::accounts::{account_text, named_label, named_outline, with_names};
pub(crate) use self::actions::{attempt_text, skipped_text};
use crate::amount::amount_text;
use crate::excerpt::split_line;
use crate::run::write_variable;
use crate::style::{FAINT, NAME, PATH, WARNING, printable};
use crate::value::{child_expression, value_text};

/// How many changes in the storage are written.
const MAX_CHANGES: usize = 32;

/// Writes the incoming message with its body, and an empty line.
pub(crate) fn write_message(out: &mut impl Write, transaction: &ShownTransaction) -> io::Result<()> {
    let Some(message) = &transaction.message else { return Ok(()) };
    let sender = message.from.as_ref().map_or("outside the network".to_owned(), |from| account_text(transaction, from));
    write!(out, "\n{NAME}message{NAME:#} from {}", printable(&sender))?;
    if let Some(value) = message.value {
        let bouncing = if message.is_bounceable { "bounceable" } else { "not bounceable" };
        write!(out, " with {}, {bouncing}", amount_text(value, transaction.currency))?;
    }
    writeln!(out, "{}", if message.has_state { ", with a contract's state" } else { "" })?;
    if let Some(body) = &message.body {
        write_variable(out, &with_names(transaction, body), 2)?;
    }
    writeln!(out)
}

/// Writes what a transaction did. `map` is that of its code.
pub(crate) fn write_effects(out: &mut impl Write, map: &SourceMap, transaction: &ShownTransaction) -> io::Result<()> {
    let Some(effects) = &transaction.effects else { return Ok(()) };
    actions::write_first_skipped(out, map, transaction)?;
    if let Some(Bounce::Sent(value)) = effects.bounce {
        writeln!(out, "\nthe message bounced back with {}", amount_text(value, transaction.currency))?;
    }
    for surprise in surprises(transaction) {
        writeln!(out, "\n{surprise}")?;
    }
    write_storage(out, map, transaction, effects)?;
    actions::write_actions(out, map, transaction)?;
    ledger::write_ledger(out, &effects.ledger, transaction.currency)?;
    match &transaction.hash {
        Some(hash) => writeln!(out, "\n{FAINT}transaction {hash}{FAINT:#}"),
        None => Ok(()),
    }
}

/// What happened to the account or the message that no exit code tells, in colour.
pub(crate) fn surprises(transaction: &ShownTransaction) -> Vec<String> {
    let Some(effects) = &transaction.effects else { return Vec::new() };
    let mut surprises = Vec::new();
    match effects.account {
        Some(AccountEvent::Frozen) => surprises.push("the account was frozen for its debt".to_owned()),
        Some(AccountEvent::Deleted) => surprises.push("the account was deleted".to_owned()),
        Some(AccountEvent::Activated) | None => {}
    }
    if let Some(Bounce::Unaffordable(fee)) = effects.bounce {
        let fee = amount_text(fee, transaction.currency);
        surprises.push(format!("the message did not bounce: what was left of it could not pay the fee of {fee}"));
    }
    surprises.into_iter().map(|text| format!("{WARNING}{text}{WARNING:#}")).collect()
}

/// The way to a part of the storage, as an expression spells it after `$storage.`.
pub(crate) fn path_text(path: &[Label]) -> String {
    let mut text = String::new();
    for label in path {
        text = match label {
            Label::Value(key) => format!("{text}[{}]", value_text(key)),
            _ => child_expression(&text, label, 0),
        };
    }
    text.trim_start_matches('.').to_owned()
}

/// The way to a changed part with a colon after it, and its two values.
pub(crate) fn change_texts(transaction: &ShownTransaction, change: &ShownChange) -> [String; 3] {
    let ShownChange { path, before, after, .. } = change;
    let path: Vec<Label> = path.iter().map(|label| named_label(transaction, label)).collect();
    let lead = if path.is_empty() { String::new() } else { format!("{}: ", path_text(&path)) };
    let [before, after] = [before, after].map(|value| match value {
        Some(value) => value_text(&named_outline(transaction, value)),
        None => "(none)".to_owned(),
    });
    [lead, before, after]
}

fn write_storage(
    out: &mut impl Write,
    map: &SourceMap,
    transaction: &ShownTransaction,
    effects: &Effects<ShownValue, ShownChange>,
) -> io::Result<()> {
    if effects.storage_changes.is_empty() {
        return writeln!(out, "\n{NAME}storage{NAME:#} did not change");
    }
    writeln!(out, "\n{NAME}storage{NAME:#}")?;
    for change in effects.storage_changes.iter().take(MAX_CHANGES) {
        let [lead, before, after] = change_texts(transaction, change);
        writeln!(out, "  {}{} → {NAME}{}{NAME:#}", printable(&lead), printable(&before), printable(&after))?;
        if let Some(span) = change.assigned_at.as_ref().and_then(|place| place.span) {
            let line = split_line(map, span).unwrap_or_default().concat();
            let file = printable(&map[span.file].path);
            writeln!(out, "       {PATH}{file}:{}{PATH:#} {FAINT}|{FAINT:#} {}", span.start.line, line.trim())?;
        }
    }
    if effects.storage_changes.len() > MAX_CHANGES {
        writeln!(out, "  {FAINT}… and more (--json lists them){FAINT:#}")?;
    }
    Ok(())
}
