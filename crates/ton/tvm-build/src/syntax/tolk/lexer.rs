//! Tokens, one at a time from any offset, so that the parser can back up by keeping a token.

/// What a token is.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(super) enum Class {
    /// A keyword or punctuation.
    Fixed(&'static str),
    Name,
    Integer,
    String,
    Annotation,
    Invalid,
    End,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub class: Class,
    pub start: usize,
    /// Where the compiler says that it ends.
    pub end: usize,
    /// Where to look for the next token.
    pub next: usize,
}

/// Without `enum`, `private` and `readonly`, which were names before Tolk 1.1.
const KEYWORDS: &[&str] = &[
    "_", "as", "asm", "assert", "break", "builtin", "catch", "const", "continue", "do", "else", "export", "false",
    "fun", "global", "if", "import", "infix", "is", "lazy", "match", "mutate", "null", "operator", "repeat", "return",
    "self", "struct", "throw", "tolk", "true", "try", "type", "val", "var", "while",
];

/// No entry comes after one of its prefixes; the frequent ones come first.
const PUNCTUATION: &[&str] = &[
    "(", ")", ",", ":", ";", ".", "{", "}", "[", "]", "==", "=>", "=", "<=>", "<<=", "<<", "<=", "<", ">>=", ">>",
    ">=", ">", "+=", "+", "-=", "->", "-", "*=", "*", "/=", "/", "%=", "%", "??", "?", "&&", "&=", "&", "||", "|=",
    "|", "^>>", "^/", "^=", "^", "~>>", "~/", "~", "!=", "!",
];

pub(super) fn is_annotation_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '.'
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$'
}

/// The first token at or after `offset`.
pub(super) fn token_at(text: &str, offset: usize) -> Token {
    let rest = skip_trivia(&text[offset..]);
    let start = text.len() - rest.len();
    let (class, length) = scan(rest).unwrap_or((Class::Invalid, 0));
    let backticks = if class == Class::Name && rest.starts_with('`') { 2 } else { 0 };
    Token { class, start, end: start + length - backticks, next: start + length }
}

fn skip_trivia(mut rest: &str) -> &str {
    loop {
        rest = &rest[run(rest.as_bytes(), 0, |byte| matches!(byte, b' ' | b'\t'..=b'\r'))..];
        if rest.starts_with("//") {
            rest = &rest[run(rest.as_bytes(), 2, |byte| byte != b'\n' && byte != b'\r')..];
        } else if rest.starts_with("/*") {
            // The compiler lets the opening star close the comment too: `/*/` is a whole one.
            rest = rest[1..].split_once("*/").map_or("", |(_, after)| after);
        } else {
            return rest;
        }
    }
}

/// The class and length of the token that `rest` starts with.
fn scan(rest: &str) -> Option<(Class, usize)> {
    let bytes = rest.as_bytes();
    Some(match bytes {
        [] => (Class::End, 0),
        [b'0', b'x', ..] => (Class::Integer, run(bytes, 2, |byte| byte.is_ascii_hexdigit() || byte == b'_')),
        [b'0', b'b', ..] => (Class::Integer, run(bytes, 2, |byte| matches!(byte, b'0' | b'1' | b'_'))),
        [b'0'..=b'9', ..] => (Class::Integer, run(bytes, 1, |byte| byte.is_ascii_digit() || byte == b'_')),
        [b'@', ..] => (Class::Annotation, run(bytes, 1, |byte| is_annotation_char(byte.into()))),
        [b'"', b'"', b'"', ..] => (Class::String, string_length(bytes, b"\"\"\"")?),
        [b'"', ..] => (Class::String, string_length(bytes, b"\"")?),
        [b'`', ..] => {
            let close = run(bytes, 1, |byte| byte != b'`' && byte != b'\n');
            (close > 1 && bytes.get(close) == Some(&b'`')).then_some((Class::Name, close + 1))?
        }
        [b'!', b'i', b's', after @ ..] if !after.first().copied().is_some_and(is_name_byte) => (Class::Fixed("!is"), 3),
        [first, ..] if is_name_byte(*first) => {
            let word = &rest[..run(bytes, 1, is_name_byte)];
            let keyword = KEYWORDS.iter().find(|keyword| keyword.as_bytes()[0] == *first && **keyword == word);
            (keyword.map_or(Class::Name, |keyword| Class::Fixed(keyword)), word.len())
        }
        [first, ..] => {
            let symbol =
                PUNCTUATION.iter().find(|symbol| symbol.as_bytes()[0] == *first && rest.starts_with(**symbol))?;
            (Class::Fixed(symbol), symbol.len())
        }
    })
}

/// The end of the run of bytes that starts at `from` and passes `test`.
fn run(bytes: &[u8], from: usize, test: impl Fn(u8) -> bool) -> usize {
    bytes[from..].iter().position(|&byte| !test(byte)).map_or(bytes.len(), |length| from + length)
}

fn string_length(bytes: &[u8], quote: &[u8]) -> Option<usize> {
    let mut at = quote.len();
    loop {
        match bytes.get(at..)? {
            rest if rest.starts_with(quote) => return Some(at + quote.len()),
            [b'\n' | b'\r', ..] if quote.len() == 1 => return None,
            [b'\\', ..] => at += 2,
            _ => at += 1,
        }
    }
}
