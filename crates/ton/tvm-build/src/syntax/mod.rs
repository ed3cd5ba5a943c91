//! The parsers: one for each source language, and one for the Fift text that the compilers write.
//!
//! They read only what a compiler has accepted, and only for what its output does not tell.

pub(crate) mod fift;
pub(crate) mod func;
pub(crate) mod routine;
pub(crate) mod tolk;

use tolk::MAX_DEPTH;

/// What is wrong with a text.
#[derive(Clone, Copy, Debug, Eq, PartialEq, thiserror::Error)]
pub enum Problem {
    /// This keyword or punctuation is missing.
    #[error("expected `{0}`")]
    ExpectedToken(&'static str),
    /// This construct is missing.
    #[error("expected {0}")]
    Expected(&'static str),
    /// A character that starts no token, or an unclosed string or backtick.
    #[error("invalid token")]
    InvalidToken,
    /// The code is nested too deeply.
    #[error("code nested or chained more than {MAX_DEPTH} deep")]
    TooDeep,
}
