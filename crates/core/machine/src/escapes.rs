//! Backslash escapes in the literals of strings and characters.

use std::str::Chars;

/// What a character or an escape stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    /// A character.
    Character(char),
    /// A unit of the language's own encoding, from `\x` or `\u`. It need not be a character.
    Unit(u16),
}

/// The pieces of what stands between a literal's quotes. `\x` takes up to `hex_digits` digits, and `\u` either four or
/// any number in braces. Absent if an escape is malformed.
pub fn unescape(written: &str, hex_digits: usize) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut rest = written.chars();
    while let Some(character) = rest.next() {
        pieces.push(if character == '\\' { escape(&mut rest, hex_digits)? } else { Piece::Character(character) });
    }
    Some(pieces)
}

fn escape(rest: &mut Chars<'_>, hex_digits: usize) -> Option<Piece> {
    let character = match rest.next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        plain @ ('\\' | '"' | '\'') => plain,
        'x' => return Some(Piece::Unit(hex(rest, hex_digits)?.try_into().ok()?)),
        'u' if rest.as_str().starts_with('{') => {
            rest.next();
            let code = hex(rest, 6)?;
            if rest.next()? != '}' {
                return None;
            }
            char::from_u32(code)?
        }
        'u' => {
            let code = hex(rest, 4)?;
            return Some(char::from_u32(code).map_or(Piece::Unit(code as u16), Piece::Character));
        }
        _ => return None,
    };
    Some(Piece::Character(character))
}

/// Takes at least one hex digit, and at most `most`.
fn hex(rest: &mut Chars<'_>, most: usize) -> Option<u32> {
    let text = rest.as_str();
    let length = text.bytes().take(most).take_while(u8::is_ascii_hexdigit).count();
    *rest = text[length..].chars();
    u32::from_str_radix(&text[..length], 16).ok()
}
