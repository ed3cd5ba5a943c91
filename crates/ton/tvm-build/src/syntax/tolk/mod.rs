//! Tolk's syntax as a uniform tree.
//!
//! The compiler's marks carry a source range and nothing about what is there. So a node's range is exactly the range
//! that the compiler gives the same construct, oddities included, and [`Node::enclosing`] finds what a mark is about:
//!
//! - Parentheses have no node; they widen the range of what is inside.
//! - A statement ends before its `;`. A function starts at `fun`, after its annotations and `get`.
//! - `array<int> [1, 2]` starts at the `[`.
//! - A name in backticks starts at the backtick but has the length of the bare name, so it ends two bytes early,
//!   possibly inside a character. So does every node that ends with it.
//!
//! A mark's range is that of a node, with two exceptions: [`Node::keyword`] (`if`, `while`, `do`, `repeat` or a
//! lambda's `fun` alone), and `leave_fun` at the closing brace of a function that returns nothing.
//!
//! Children lie inside their parent, in source order. The parser accepts whatever the compiler does, and leaves the
//! finer checks to it.

mod declarations;
mod expressions;
mod function;
mod lexer;
mod node;
mod parser;
pub mod spelling;
mod statements;
#[cfg(test)]
mod tests;
mod types;

pub use function::Function;
pub use node::{Kind, Node, extent};

use super::Problem;

/// How deep a tree may be, so that a recursive walk can rely on it. Besides brackets and blocks, each link in a chain
/// of calls, operators or `else if` adds a level or two.
pub const MAX_DEPTH: usize = 1000;

/// Parses one file, as the compiler saw it, into a [`Kind::File`].
pub fn parse(text: &str) -> Result<Node, Error> {
    parser::Parser::new(text).file()
}

/// The bytes of the first token at or after `at`.
pub fn next_token(text: &str, at: usize) -> std::ops::Range<usize> {
    let token = lexer::token_at(text, at);
    token.start..token.next
}

/// Why a text is not Tolk that we can read.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
#[error("{problem} at byte {offset}")]
pub struct Error {
    /// Where, in bytes from the start of the text.
    pub offset: usize,
    /// What is wrong there.
    pub problem: Problem,
}
