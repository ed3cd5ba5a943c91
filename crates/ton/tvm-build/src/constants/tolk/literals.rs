//! String literals, and the functions that the compiler applies to them.

use crate::constants::strings::Conversion;

/// What a string literal is, which has changed with the compiler's versions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strings {
    /// Before 1.3, a slice of its bytes.
    Slices,
    /// In 1.3, a `string`.
    Plain,
    /// From 1.4, a `string` with escapes, and with LF for every line end.
    Escaped,
}

impl Strings {
    pub fn of(version: &str) -> Self {
        match version.split('.').collect::<Vec<_>>()[..] {
            ["0", ..] | ["1", "0" | "1" | "2", ..] => Self::Slices,
            ["1", "3", ..] => Self::Plain,
            _ => Self::Escaped,
        }
    }

    /// What a literal says. It is given with its quotes, and with any parentheses around it.
    pub fn read(self, literal: &str) -> Option<String> {
        let literal = literal.trim_matches(|c: char| c == '(' || c == ')' || c.is_whitespace());
        let quote = if literal.starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
        let text = literal.strip_prefix(quote)?.strip_suffix(quote)?;
        match self {
            Self::Escaped => unescape(&text.replace("\r\n", "\n")),
            // Our copy of the source does not have the file's own line ends, and the older rules for `\` vary.
            _ if text.contains(['\\', '\r', '\n']) => None,
            _ => Some(text.to_owned()),
        }
    }
}

fn unescape(text: &str) -> Option<String> {
    let mut result = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if character != '\\' {
            result.push(character);
            continue;
        }
        result.push(match characters.next()? {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            itself @ ('\\' | '\'' | '"') => itself,
            _ => return None,
        });
    }
    Some(result)
}

/// What the built-in function or method of this name makes of a string, and the type of the result.
pub(super) fn conversion(name: &str) -> Option<(Conversion, &'static str)> {
    Some(match name {
        "ton" | "grams" => (Conversion::Tons, "coins"),
        "address" => (Conversion::Address, "address"),
        "stringAddressToSlice" => (Conversion::Address, "slice"),
        "literalSlice" => (Conversion::Bytes, "slice"),
        "hexToSlice" | "stringHexToSlice" => (Conversion::Hex, "slice"),
        "toBase256" | "stringToBase256" => (Conversion::Base256, "int"),
        "sha256" | "stringSha256" => (Conversion::Sha256, "int"),
        "sha256_32" | "stringSha256_32" => (Conversion::Sha256Prefix, "int"),
        "crc32" | "stringCrc32" => (Conversion::Crc32, "int"),
        "crc16" | "stringCrc16" => (Conversion::Crc16, "int"),
        _ => return None,
    })
}
