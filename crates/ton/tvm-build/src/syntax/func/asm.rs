//! The functions of a FunC file that have an `asm` body.

use super::lexer::{Class, Token, tokens};
use crate::asm_bodies::AsmFunction;

pub(crate) fn asm_functions(text: &str) -> Vec<AsmFunction<'_>> {
    let tokens = tokens(text);
    let is = |token: &Token, fixed| token.class == Class::Fixed && token.text == fixed;
    let (mut functions, mut name) = (Vec::new(), "");
    for (index, token) in tokens.iter().enumerate() {
        let rest = &tokens[index + 1..];
        // In a header, only the function's own name is followed by a parenthesis.
        if matches!(token.class, Class::Name | Class::Method) && is(&rest[0], "(") {
            name = token.text;
        } else if is(token, "asm") {
            let strings = rest.iter().take_while(|token| !is(token, ";")).filter(|token| token.class == Class::String);
            let strings = strings.map(|string| AsmFunction::unquoted(string.text)).collect();
            functions.push(AsmFunction { name, strings });
        }
    }
    functions
}
