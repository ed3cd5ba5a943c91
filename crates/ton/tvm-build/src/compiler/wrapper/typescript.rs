//! Just enough of TypeScript to read literals: its tokens, without comments and without types.

use Token::Bare;

/// A word, a mark of punctuation, or the content of a string.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Token<'a> {
    Bare(&'a str),
    Quoted(&'a str),
}

/// The tokens that are left of `text` once its types are erased, which changes no value.
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let all = split(text);
    let (mut kept, mut rest) = (Vec::new(), all.as_slice());
    while let Some((&token, after)) = rest.split_first() {
        rest = match (kept.as_slice(), token) {
            (_, Bare("as" | "satisfies")) | ([.., Bare("const" | "let" | "var"), _], Bare(":")) => skip_type(after),
            // Where a value starts, `<` can only open an assertion, as in `<const>'tolk'`.
            ([.., Bare(":" | "=" | "," | "[" | "(")], Bare("<")) => skip_brackets(rest),
            _ => {
                kept.push(token);
                after
            }
        };
    }
    kept
}

/// What follows the type that `tokens` start with.
fn skip_type<'t, 'a>(mut tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    loop {
        while let [Bare("typeof" | "keyof" | "readonly" | "|"), rest @ ..] = tokens {
            tokens = rest;
        }
        tokens = match tokens {
            [Bare("{" | "[" | "("), ..] => skip_brackets(tokens),
            [Token::Quoted(_), rest @ ..] => rest,
            [Bare(name), rest @ ..] if name.starts_with(is_word) => rest,
            _ => return tokens,
        };
        while let [Bare("<" | "["), ..] = tokens {
            tokens = skip_brackets(tokens);
        }
        tokens = match tokens {
            // Doubled, these are operators on values.
            [Bare("|"), Bare("|"), ..] | [Bare("&"), Bare("&"), ..] => return tokens,
            [Bare("|" | "&" | "."), rest @ ..] => rest,
            _ => return tokens,
        };
    }
}

/// What follows the bracket that closes the first token.
fn skip_brackets<'t, 'a>(tokens: &'t [Token<'a>]) -> &'t [Token<'a>] {
    let mut depth = 0;
    for (at, token) in tokens.iter().enumerate() {
        match token {
            Bare("<" | "{" | "[" | "(") => depth += 1,
            Bare(">" | "}" | "]" | ")") if depth == 1 => return &tokens[at + 1..],
            Bare(">" | "}" | "]" | ")") => depth -= 1,
            _ => {}
        }
    }
    &[]
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn split(mut text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let after = &text[first.len_utf8()..];
        text = match first {
            '/' if after.starts_with('/') => after.split_once(['\n', '\r']).unwrap_or_default().1,
            '/' if after.starts_with('*') => after.split_once("*/").unwrap_or_default().1,
            '"' | '\'' | '`' => {
                let (content, rest) = after.split_once(first).unwrap_or((after, ""));
                tokens.push(Token::Quoted(content));
                rest
            }
            _ if first.is_whitespace() => after,
            _ => {
                let rest = if is_word(first) { after.trim_start_matches(is_word) } else { after };
                tokens.push(Bare(&text[..text.len() - rest.len()]));
                rest
            }
        };
    }
    tokens
}
