//! FunC's syntax, read straight into a [`Routine`](super::routine::Routine) for each function.
//!
//! There is no tree. [`Declarations`] reads the top level of every file first, because a body can be read only when it
//! is known which names are functions, globals and constants. [`Body`] then reads each function that is in the code.

mod asm;
mod declarations;
mod expressions;
mod lexer;
mod order;
mod statements;
mod types;

pub(crate) use asm::asm_functions;
pub(crate) use declarations::{ConstantDeclaration, Cursor, Declarations, File, Header};
pub(crate) use lexer::{Class, Token};
pub use order::func_target_orders;
pub(crate) use statements::{Body, ParsedFunction};
pub(crate) use types::{BUILT_IN, INT, Ty};

/// Whether `text` has one of `names` before a parenthesis, outside its comments and strings.
pub(crate) fn names_function(text: &str, names: &[&str]) -> bool {
    let tokens = lexer::tokens(text);
    tokens.windows(2).any(|pair| pair[0].class == Class::Name && names.contains(&pair[0].text) && pair[1].text == "(")
}
