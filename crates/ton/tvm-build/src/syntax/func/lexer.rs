//! FunC's tokens. Almost any run of characters is a name, so operators and braces need blanks around them.

use std::ops::Range;

#[derive(Clone, Debug)]
pub(crate) struct Token<'a> {
    /// Without the backquotes of a name that has them.
    pub text: &'a str,
    pub range: Range<usize>,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// A keyword or punctuation.
    Fixed,
    /// An operator on integers.
    Operator,
    /// `=`, or an operator followed by it.
    Assign,
    Name,
    /// A name that starts with `.` or `~`.
    Method,
    Number,
    String,
    End,
}

const OPERATORS: [&str; 24] = [
    "+", "-", "*", "/", "%", "<", ">", "&", "|", "^", "~", "==", "!=", "<=", ">=", "<=>", "<<", ">>", "~>>", "^>>",
    "~/", "^/", "~%", "^%",
];

fn class_of(word: &str) -> Class {
    let digits = word.strip_prefix('-').unwrap_or(word);
    let all = |digits: &str, radix| !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
    match word {
        "(" | ")" | "[" | "]" | "{" | "}" | ";" | "," | "?" | ":" | "_" | "->" | "/%" | "return" | "var" | "repeat"
        | "do" | "while" | "until" | "try" | "catch" | "if" | "ifnot" | "else" | "elseif" | "elseifnot" | "int"
        | "cell" | "slice" | "builder" | "cont" | "tuple" | "type" | "forall" | "global" | "asm" | "impure"
        | "inline" | "inline_ref" | "method_id" | "const" | "#pragma" | "#include" => Class::Fixed,
        _ if all(digits, 10) || digits.strip_prefix("0x").is_some_and(|hex| all(hex, 16)) => Class::Number,
        _ if word.len() <= 3 && OPERATORS.contains(&word) => Class::Operator,
        _ if word.strip_suffix('=').is_some_and(|it| it.is_empty() || OPERATORS.contains(&it)) => Class::Assign,
        _ if word.starts_with(['.', '~']) => Class::Method,
        _ => Class::Name,
    }
}

/// All tokens of a text that the compiler has accepted, ending with [`Class::End`].
pub(crate) fn tokens(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut at) = (Vec::new(), 0);
    loop {
        at = past_comments(text.as_bytes(), at);
        let rest = &text[at..];
        let quoted = |quote: &str| {
            let length = rest[quote.len()..].find(quote).map_or(rest.len(), |inside| inside + 2 * quote.len());
            length + usize::from(rest.as_bytes().get(length).is_some_and(u8::is_ascii_alphabetic))
        };
        let (length, class) = match rest.as_bytes() {
            [] => (0, Class::End),
            [b'"', b'"', b'"', ..] => (quoted("\"\"\""), Class::String),
            [b'"', ..] => (quoted("\""), Class::String),
            [b'`', ..] => (quoted("`"), if rest[1..].starts_with(['.', '~']) { Class::Method } else { Class::Name }),
            [b';' | b',' | b'(' | b')' | b'[' | b']', ..] => (1, Class::Fixed),
            [_, others @ ..] => {
                let ends = |byte: &u8| byte.is_ascii_whitespace() || b";,()[]~.".contains(byte);
                let length = 1 + others.iter().position(ends).unwrap_or(others.len());
                (length, class_of(&rest[..length]))
            }
        };
        tokens.push(Token { text: rest[..length].trim_matches('`'), range: at..at + length, class });
        if class == Class::End {
            return tokens;
        }
        at += length;
    }
}

/// Block comments nest, and a line comment hides the rest of its line inside one too.
fn past_comments(bytes: &[u8], mut at: usize) -> usize {
    let mut depth = 0_usize;
    loop {
        at += match &bytes[at..] {
            [] => return at,
            rest @ [b';', b';', ..] => rest.iter().position(|&byte| byte == b'\n').unwrap_or(rest.len()),
            [b'{', b'-', ..] => {
                depth += 1;
                2
            }
            [b'-', b'}', ..] if depth > 0 => {
                depth -= 1;
                2
            }
            [byte, ..] if depth > 0 || byte.is_ascii_whitespace() => 1,
            _ => return at,
        };
    }
}
