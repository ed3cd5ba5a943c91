//! An expression of Tolk or FunC on one line, as a message quotes it.

use super::language::Dialect;

/// `code` with one space in place of each run of blanks and comments. Strings and quoted names stay as they are.
pub(super) fn one_line(code: &str, dialect: Dialect) -> String {
    let is_func = dialect == Dialect::Func;
    let (mut line, mut rest) = (String::new(), code);
    while let Some(first) = rest.chars().next() {
        let comment = if is_func { func_comment(rest, &line) } else { tolk_comment(rest) };
        let blank = comment.or(first.is_whitespace().then_some(first.len_utf8()));
        let length = blank.or_else(|| quoted(rest, !is_func)).unwrap_or(first.len_utf8());
        match blank {
            Some(_) if line.ends_with(' ') => {}
            Some(_) => line.push(' '),
            None => line.push_str(&rest[..length].replace("\r\n", " ").replace(['\r', '\n'], " ")),
        }
        rest = &rest[length..];
    }
    line.trim().to_owned()
}

/// The length of the comment that `code` starts with.
fn tolk_comment(code: &str) -> Option<usize> {
    if code.starts_with("//") {
        return Some(code.find(['\n', '\r']).unwrap_or(code.len()));
    }
    // The opening star may close the comment too.
    code.starts_with("/*").then(|| code[1..].find("*/").map_or(code.len(), |end| end + 3))
}

/// Block comments nest, and a line comment hides the rest of its line inside one too. In a name, `{-` opens none.
fn func_comment(code: &str, before: &str) -> Option<usize> {
    let is_in_name = before.ends_with(|last| !" ;,()[]\"`".contains(last));
    if !code.starts_with(";;") && (is_in_name || !code.starts_with("{-")) {
        return None;
    }
    let (mut length, mut depth) = (0, 0);
    loop {
        let rest = &code[length..];
        length += match rest.as_bytes() {
            [] => return Some(length),
            [b';', b';', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'{', b'-', ..] => {
                depth += 1;
                2
            }
            [b'-', b'}', ..] => {
                depth -= 1;
                2
            }
            _ => rest.chars().next().map_or(1, char::len_utf8),
        };
        if depth == 0 {
            return Some(length);
        }
    }
}

/// The length of the string or the quoted name that `code` starts with.
fn quoted(code: &str, has_escapes: bool) -> Option<usize> {
    let quote = ["\"\"\"", "\"", "`"].into_iter().find(|quote| code.starts_with(quote))?;
    let mut inside = code.char_indices().skip(quote.len());
    while let Some((offset, letter)) = inside.next() {
        if code[offset..].starts_with(quote) {
            return Some(offset + quote.len());
        } else if letter == '\\' && has_escapes && quote != "`" {
            inside.next();
        }
    }
    Some(code.len())
}

#[cfg(test)]
mod tests {
    use super::Dialect::{Func, Tolk};
    use super::one_line;

    #[test]
    fn comments_go_and_strings_stay() {
        for (dialect, code, expected) in [
            (Func, "value >\r\n  fee + ;; the first hop\r\n  fee", "value > fee + fee"),
            (Func, "a {- é {- b -} ;; -}\n -} > f({-c-}1)", "a > f( 1)"),
            (Func, "a{-b == \"x  ;; \\\"u + `{- y`", "a{-b == \"x  ;; \\\"u + `{- y`"),
            (Func, "a // b", "a // b"),
            (Tolk, "a /* b // */ > // c\r d /*/ + e", "a > d + e"),
            (Tolk, "f(\"http://a  \\\" /*\") // é", "f(\"http://a  \\\" /*\")"),
            (Tolk, "f(\"\"\"a \" // b\r\nc\"\"\")", "f(\"\"\"a \" // b c\"\"\")"),
        ] {
            assert_eq!(one_line(code, dialect), expected);
        }
    }
}
