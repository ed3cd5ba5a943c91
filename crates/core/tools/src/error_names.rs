//! What the source calls an exit code.
//!
//! Many constants may have an exit code's value by chance, and a wrong name misleads more than none. So a constant names
//! a code only if the statement that throws spells it out, or if it is the one constant of that value that is named as
//! an error is.

use stackmark_map::{Constant, ConstantPart, SourceMap, Span, Statement, StatementKind, TypeKind};

use crate::Backtrace;

/// How a word of an error's name starts, in lower case: `error::not_owner`, `ERR_EMPTY`, `Errors.Paused`, `exit_code::3`.
const ERROR_WORDS: [&str; 3] = ["err", "exit", "exception"];

/// The name of the code with which an execution failed at `backtrace`. `is_standard` tells whether the machine raises
/// this code by itself too.
pub(crate) fn name_of_failure(map: &SourceMap, code: i64, is_standard: bool, backtrace: &Backtrace) -> Option<String> {
    let names = map.names_of(code);
    let statements: Vec<_> =
        backtrace.frames.iter().filter_map(|frame| statement_around(map, frame.place.span?)).collect();
    // An assertion may also fail while its condition is computed.
    let throwing = statements.first().filter(|statement| match statement.kind {
        StatementKind::Throw => true,
        StatementKind::Assert => !is_standard || backtrace.failed_condition.is_some(),
        _ => false,
    });
    if let Some(statement) = throwing
        && let Some(name) = only(names.iter().filter(|name| spells(map, statement, name)))
    {
        return Some(name.clone());
    }
    if is_standard && throwing.is_none() {
        return None;
    }
    let errors = || names.iter().filter(|name| is_named_as_error(name));
    let on_the_way = errors().filter(|name| statements.iter().any(|statement| spells(map, statement, name)));
    only(on_the_way).or_else(|| only(errors())).cloned()
}

/// The value of a constant, or of `Enum.member`, if that is an integer which could be an exit code.
pub(crate) fn value_of_name(map: &SourceMap, name: &str) -> Option<i64> {
    if let Some(constant) = map.constants.iter().find(|constant| constant.name == name) {
        let [ConstantPart { value: Constant::Integer(value), .. }] = constant.parts.as_slice() else { return None };
        return value.parse().ok();
    }
    let (enumeration, member) = name.rsplit_once('.')?;
    map.types.iter().find_map(|ty| match &ty.kind {
        TypeKind::Enum { members, .. } if ty.name == enumeration => {
            members.iter().find(|known| known.name == member)?.value.parse().ok()
        }
        _ => None,
    })
}

/// The number that all of `text` is, in decimal or after `0x`.
pub(crate) fn number_in(text: &str) -> Option<i64> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok().map(i64::from),
        None => text.parse().ok(),
    }
}

/// The innermost statement that has all of `span`.
fn statement_around(map: &SourceMap, span: Span) -> Option<&Statement> {
    let around = map.statements.iter().filter(|statement| statement.span.contains(span));
    around.max_by_key(|statement| statement.span.start)
}

/// Whether a statement has a name as a whole word, outside its condition.
fn spells(map: &SourceMap, statement: &Statement, name: &str) -> bool {
    let Span { file, start, end } = statement.span;
    let pieces = match statement.condition {
        Some(condition) => vec![Span::new(file, start, condition.start), Span::new(file, condition.end, end)],
        None => vec![statement.span],
    };
    pieces.into_iter().filter_map(|piece| map.span_text(piece)).any(|text| has_word(text, name))
}

/// Whether `word` is in `text`, and not as a part of a longer name.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    text.match_indices(word).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + word.len()..]);
        !before.ends_with(is_in_name) && !after.starts_with(is_in_name)
    })
}

fn is_named_as_error(name: &str) -> bool {
    // Only the first part counts, so that `op::new_stake_error` is no error.
    let family = name.split(['.', ':']).next().unwrap_or(name);
    let lower = family.to_lowercase();
    let has_error_word = lower.split('_').any(|word| ERROR_WORDS.iter().any(|start| word.starts_with(start)));
    has_error_word || family.contains("Err")
}

fn only<T>(mut items: impl Iterator<Item = T>) -> Option<T> {
    match (items.next(), items.next()) {
        (Some(item), None) => Some(item),
        _ => None,
    }
}
