//! Splitting an expression into tokens.

use std::ops::Range;

use num_bigint::BigInt;

use super::{ExpressionError, Operand};

/// Longer ones first.
const SYMBOLS: [&str; 25] = [
    "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "+", "-", "*", "/", "%", "&", "|", "^", "~", "!", "<", ">", "(",
    ")", "[", "]", ".",
];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Token {
    Name(String),
    Literal(Operand),
    Symbol(&'static str),
    End,
}

/// The tokens with their bytes. The last is [`Token::End`].
pub(super) fn tokens(text: &str) -> Result<Vec<(Token, Range<usize>)>, ExpressionError> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        let after_dot = tokens.last().is_some_and(|(token, _)| *token == Token::Symbol("."));
        let (token, length) = token(rest, after_dot)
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
fn token(text: &str, after_dot: bool) -> Result<(Token, usize), (&'static str, Range<usize>)> {
    let end = text.len()..text.len();
    if let Some(symbol) = SYMBOLS.iter().find(|symbol| text.starts_with(**symbol)) {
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
        return Ok((Token::Literal(Operand::Text(text[1..=length].to_owned())), length + 2));
    }
    let word = word_at(text);
    match word.chars().next() {
        None if text.starts_with('=') => Err(("`==`", 0..1)),
        None => Err(("a name, a number or an operator", 0..text.chars().next().map_or(0, char::len_utf8))),
        // In `pair.0.1` the digits are fields.
        Some(_) if after_dot => Ok((Token::Name(word.to_owned()), word.len())),
        Some('0'..='9') => {
            let fraction = text[word.len()..].strip_prefix('.').map(word_at).filter(|digits| !digits.is_empty());
            let length = word.len() + fraction.map_or(0, |digits| digits.len() + 1);
            Ok((Token::Literal(number(&text[..length]).ok_or(("a number", 0..length))?), length))
        }
        Some(_) => Ok((Operand::keyword(word).map_or_else(|| Token::Name(word.into()), Token::Literal), word.len())),
    }
}

/// A variable's or field's name as an expression spells it: in backticks, unless it is one word.
pub fn quoted(name: &str) -> String {
    if !name.is_empty() && word_at(name) == name { name.to_owned() } else { format!("`{name}`") }
}

fn word_at(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_alphanumeric() && c != '_' && c != '$').unwrap_or(text.len())]
}

fn number(text: &str) -> Option<Operand> {
    let text = text.replace('_', "");
    let (digits, radix) = match text.split_at_checked(2) {
        Some(("0x", digits)) => (digits, 16),
        Some(("0b", digits)) => (digits, 2),
        _ if text.contains('.') => return text.parse().ok().map(Operand::Float),
        _ => (text.as_str(), 10),
    };
    BigInt::parse_bytes(digits.as_bytes(), radix).map(Operand::Integer)
}
