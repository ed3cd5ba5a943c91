//! Splitting an expression into tokens.

use std::ops::Range;

use num_bigint::BigInt;
use stackmark_map::target::{Kind, Literal};

use super::ExpressionError;

/// Longer ones first.
const SYMBOLS: [&str; 26] = [
    "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "(",
    ")", "[", "]", ".", "#",
];

/// Those that only a typed language has.
const TYPED_SYMBOLS: [&str; 4] = ["??", "?", ":", ","];

/// What may follow a number's digits, longer ones first.
const SUFFIXES: [&str; 7] = ["ul", "lu", "u", "l", "f", "d", "m"];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Name(String),
    Keyword(Kind),
    Literal(Literal),
    Symbol(&'static str),
    End,
}

/// The tokens with their bytes. The last is [`Token::End`].
pub(super) fn tokens(text: &str, is_typed: bool) -> Result<Vec<(Token, Range<usize>)>, ExpressionError> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let after_dot = tokens.last().is_some_and(|(token, _)| *token == Token::Symbol("."));
        let (token, length) = token(rest, after_dot, is_typed)
            .map_err(|(expected, at)| unexpected(text, start + at.start..start + at.end, expected))?;
        tokens.push((token, start..start + length));
        rest = rest[length..].trim_start();
    }
    tokens.push((Token::End, text.len()..text.len()));
    Ok(tokens)
}

pub(super) fn unexpected(text: &str, bytes: Range<usize>, expected: &'static str) -> ExpressionError {
    let column = text[..bytes.start].chars().count() + 1;
    let found = if bytes.is_empty() { "the end".to_owned() } else { format!("`{}`", &text[bytes]) };
    ExpressionError::Syntax { expected, found, column }
}

/// The token that `text` starts with and its length, or what was expected in place of which bytes.
fn token(text: &str, after_dot: bool, is_typed: bool) -> Result<(Token, usize), (&'static str, Range<usize>)> {
    let end = text.len()..text.len();
    if is_typed && text.starts_with(">>") {
        // It may close two lists of type arguments, so the parser puts it together.
        return Ok((Token::Symbol(">"), 1));
    }
    if is_typed && (text.starts_with("--") || text.starts_with("++")) {
        // As two signs, `--count` would be taken for `count`.
        return Err(("an operator that changes nothing", 0..2));
    }
    let mut symbols = SYMBOLS.iter().chain(if is_typed { &TYPED_SYMBOLS[..] } else { &[] });
    if let Some(symbol) = symbols.find(|symbol| text.starts_with(**symbol)) {
        return Ok((Token::Symbol(symbol), symbol.len()));
    }
    if let Some(rest) = text.strip_prefix('`') {
        let (name, _) = rest.split_once('`').ok_or(("a closing backtick", end))?;
        return Ok((Token::Name(name.to_owned()), name.len() + 2));
    }
    if let Some(quote) = text.chars().next().filter(|first| matches!(first, '"' | '\'')) {
        let mut escaped = false;
        let closes = |c: char| {
            let closes = c == quote && !escaped;
            escaped = c == '\\' && !escaped;
            closes
        };
        let length = text[1..].find(closes).ok_or(("a closing quote", end))?;
        let written = text[1..=length].to_owned();
        let literal = if quote == '"' { Literal::String(written) } else { Literal::Character(written) };
        return Ok((Token::Literal(literal), length + 2));
    }
    let word = word_at(text);
    match word.chars().next() {
        None if text.starts_with('=') => Err(("`==`", 0..1)),
        None => Err(("a name, a number or an operator", 0..text.chars().next().map_or(0, char::len_utf8))),
        // In `pair.0.1` the digits are fields.
        Some(_) if after_dot => Ok((Token::Name(word.to_owned()), word.len())),
        Some('0'..='9') => {
            let length = number_length(text);
            Ok((Token::Literal(number(&text[..length]).ok_or(("a number", 0..length))?), length))
        }
        Some(_) => Ok((keyword(word).map_or_else(|| Token::Name(word.into()), Token::Keyword), word.len())),
    }
}

/// A variable's or field's name as an expression spells it: in backticks, unless it is one word.
pub fn quoted(name: &str) -> String {
    if !name.is_empty() && word_at(name) == name && keyword(name).is_none() {
        name.to_owned()
    } else {
        format!("`{name}`")
    }
}

/// A word goes on after `::`, as the names of many constants do.
fn word_at(text: &str) -> &str {
    let is_letter = |character: char| character.is_alphanumeric() || character == '_' || character == '$';
    let mut rest = text.trim_start_matches(is_letter);
    while let Some(more) = rest.strip_prefix("::")
        && more.starts_with(is_letter)
        && rest.len() < text.len()
    {
        rest = more.trim_start_matches(is_letter);
    }
    &text[..text.len() - rest.len()]
}

fn keyword(word: &str) -> Option<Kind> {
    match word {
        "null" => Some(Kind::Null),
        "true" => Some(Kind::Boolean(true)),
        "false" => Some(Kind::Boolean(false)),
        _ => None,
    }
}

/// A number is a word, and may go on after a point, and after the sign of an exponent.
fn number_length(text: &str) -> usize {
    let goes_on = |length: usize, joint: &[char]| match text[length..].strip_prefix(joint).map(word_at) {
        Some(more) if !more.is_empty() => length + 1 + more.len(),
        _ => length,
    };
    let length = goes_on(word_at(text).len(), &['.']);
    let has_exponent = text[..length].ends_with(['e', 'E']) && !text.to_ascii_lowercase().starts_with("0x");
    if has_exponent { goes_on(length, &['+', '-']) } else { length }
}

fn number(written: &str) -> Option<Literal> {
    let text = written.replace('_', "").to_ascii_lowercase();
    let (radix, text) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text.as_str()),
    };
    // In hex, `d` and `f` are digits.
    let is_suffix = |suffix: &&str| text.ends_with(suffix) && !suffix.chars().all(|letter| letter.is_digit(radix));
    let suffix = SUFFIXES.into_iter().find(is_suffix).unwrap_or_default().to_owned();
    let digits = &text[..text.len() - suffix.len()];
    match BigInt::parse_bytes(digits.as_bytes(), radix) {
        Some(value) => Some(Literal::Integer { value, suffix }),
        None if radix == 10 && digits.parse::<f64>().is_ok() => Some(Literal::Real { digits: digits.into(), suffix }),
        None => None,
    }
}
