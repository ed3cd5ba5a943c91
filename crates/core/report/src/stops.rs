//! What a debugger has to say, in the same words for the terminal and for an editor.

use stackmark_map::target::{Aggregate, Kind, Outcome, Raised};
use stackmark_tools::ShownValue;
use stackmark_tools::debugger::{Change, Exception};
use stackmark_tools::expression::LogPart;

use crate::value::{escaped, kind_text, value_text};

/// `` `x` changes from 1 to 2 ``.
pub fn change_text(change: &Change) -> String {
    let expression = &change.expression;
    match (&change.old, &change.new) {
        (Some(old), Some(new)) => format!("`{expression}` changes from {} to {}", value_text(old), value_text(new)),
        (None, Some(new)) => format!("`{expression}` becomes {}", value_text(new)),
        (_, None) => format!("`{expression}` may be assigned, and its new value is not known"),
    }
}

/// `uncaught exception 9: cell underflow`.
pub fn exception_text(exception: &Exception) -> String {
    let (what, detail) = match &exception.object {
        Some(Raised { ty, message }) => {
            let message = message.as_ref().map(|text| escaped(text) + if text.is_whole { "" } else { "…" });
            (ty.clone(), message)
        }
        None => (exception.code.to_string(), exception.meaning.clone()),
    };
    let fate = if exception.caught { "caught" } else { "uncaught" };
    match detail {
        Some(detail) => format!("{fate} exception {what}: {detail}"),
        None => format!("{fate} exception {what}"),
    }
}

/// A logpoint's message. Where there is no value, the reason stands in angle brackets.
pub fn log_text(message: &[LogPart]) -> String {
    let text = |part: &LogPart| match part {
        LogPart::Text(text) => text.clone(),
        LogPart::Value(value) => value_text(value),
        LogPart::Error(error) => format!("<{error}>"),
    };
    message.iter().map(text).collect()
}

/// The result of a call: what it `returned` if that is known by its type, and otherwise the values that it left. Empty if
/// it has none.
pub fn result_text(outcome: &Outcome, returned: Option<&ShownValue>) -> String {
    let Some(ShownValue { value, .. }) = returned else { return result_texts(outcome).join(", ") };
    let text = value_text(value);
    match value.kind {
        // Several results read the same whether or not their types are known.
        Some(Kind::Aggregate(Aggregate::Tuple)) => text[1..text.len() - 1].to_owned(),
        _ => text,
    }
}

/// The values that an execution left, without their types.
pub fn result_texts(outcome: &Outcome) -> Vec<String> {
    outcome.results.iter().map(kind_text).collect()
}
