//! How the source spells what a report names: the error that a statement throws, and the pattern of an arm.
//!
//! Maps have spans for statements and arms, and none for these parts of them, so they are read from the text.

use stackmark_map::{DecisionKind, Mark, SourceMap, Span, Statement};

use crate::error_names::{number_in, value_of_name};

/// The source of the error that an assertion or a `throw` raises: an exit code, or the class of an object.
pub(crate) fn thrown_error(map: &SourceMap, statement: &Statement) -> Option<String> {
    let text = map.span_text(statement.span)?;
    let (keyword, rest) = text.split_at(text.find(|letter: char| !letter.is_alphabetic() && letter != '_')?);
    let rest = rest.trim_start();
    let error = match keyword {
        "assert" => {
            let Span { file, end, .. } = statement.span;
            let after = map.span_text(Span::new(file, statement.condition?.end, end))?;
            let after = after.trim_start_matches(|letter: char| letter == ')' || letter.is_whitespace());
            operand(after.strip_prefix("throw").or_else(|| after.strip_prefix(','))?)
        }
        "throw" => match rest.strip_prefix("new ") {
            Some(object) => object.split(['(', '{']).next()?,
            None => operand(rest),
        },
        "throw_if" | "throw_unless" => split_argument(rest.strip_prefix('(')?).0,
        "throw_arg" | "throw_arg_if" | "throw_arg_unless" => {
            let (_, others) = split_argument(rest.strip_prefix('(')?);
            split_argument(others.strip_prefix(',')?).0
        }
        _ => return None,
    };
    let error = on_one_line(error);
    (!error.is_empty()).then_some(error)
}

/// The exit code that the source of an error always stands for, if it is a number or a constant.
pub(crate) fn exit_code_of(map: &SourceMap, error: &str) -> Option<i64> {
    // A variable may hide the constant.
    if map.variables.iter().any(|variable| variable.name == error) {
        return None;
    }
    number_in(error).or_else(|| value_of_name(map, error.strip_suffix(" as int").unwrap_or(error)))
}

/// What stands before the `=>` of the `match` arm that a mark opens. Absent unless its span is that whole arm.
pub(crate) fn arm_pattern(map: &SourceMap, mark: &Mark) -> Option<String> {
    let decision = &map[mark.arm?.decision];
    if decision.kind != DecisionKind::Match || decision.span == mark.span || !decision.span.contains(mark.span) {
        return None;
    }
    // A map of C# marks only the body of an arm, whose `=>` would be a lambda's.
    let arm = map.span_text(mark.span).filter(|_| !map.whole_source)?;
    Some(on_one_line(arm.split_once("=>")?.0))
}

/// The text with each run of white space as one space.
pub(crate) fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The exit code in what follows a `throw`: `code`, `(code)` or `(code, argument)`.
fn operand(text: &str) -> &str {
    let (whole, _) = split_argument(text.trim_start());
    let Some(inside) = whole.strip_prefix('(') else { return whole };
    let (first, after) = split_argument(inside);
    if after.starts_with(',') || after.trim_end() == ")" { first } else { whole }
}

/// Splits at the first comma, semicolon or closing bracket that is not inside brackets.
fn split_argument(text: &str) -> (&str, &str) {
    let mut depth = 0;
    for (at, letter) in text.char_indices() {
        match letter {
            ',' | ';' | ')' | ']' | '}' if depth == 0 => return text.split_at(at),
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            _ => {}
        }
    }
    (text, "")
}
