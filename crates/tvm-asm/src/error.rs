//! Why Fift text does not assemble.

use crate::limits::LimitError;

/// A problem, and where in the text it is.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {kind}")]
pub struct Error {
    /// 1-based.
    pub line: u32,
    /// 1-based, in characters.
    pub column: u32,
    /// What is wrong.
    pub kind: ErrorKind,
}

/// What is wrong with some Fift text.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    /// A word that is no mnemonic, number, declared name or supported word of Fift.
    #[error("unknown mnemonic or word `{0}`")]
    UnknownWord(String),
    /// A malformed or oversized literal, or an unclosed comment.
    #[error("{0}")]
    Literal(&'static str),
    /// Too few or too many operands stand before a word.
    #[error("`{word}` takes {}, but {} before it", operands(*.expected), standing(*.found))]
    OperandCount {
        /// The word.
        word: &'static str,
        /// How many it takes.
        expected: usize,
        /// How many there are.
        found: usize,
    },
    /// An operand is of the wrong type or out of range.
    #[error("`{word}` takes {expected}, not {found}")]
    Operand {
        /// The word.
        word: &'static str,
        /// What it takes.
        expected: String,
        /// What it got.
        found: String,
    },
    /// Blocks or a program are not opened and closed in pairs, or the text leaves no code.
    #[error("{0}")]
    Structure(String),
    /// A procedure is undefined, defined twice or has a bad id.
    #[error("{0}")]
    Procedure(String),
    /// More than 1023 bits or 4 references in a cell.
    #[error("this does not fit in a cell of 1023 bits and 4 references")]
    CellOverflow,
    /// An exotic cell with a bad layout, or other cells that cannot be built.
    #[error("invalid cell: {0}")]
    Cell(String),
    /// The code is too large.
    #[error(transparent)]
    Limit(#[from] LimitError),
}

fn operands(count: usize) -> String {
    match count {
        0 => "no operands".to_owned(),
        1 => "1 operand".to_owned(),
        _ => format!("{count} operands"),
    }
}

fn standing(count: usize) -> String {
    match count {
        0 => "none stands".to_owned(),
        1 => "1 stands".to_owned(),
        _ => format!("{count} stand"),
    }
}

impl From<tycho_types::error::Error> for ErrorKind {
    fn from(error: tycho_types::error::Error) -> Self {
        match error {
            tycho_types::error::Error::CellOverflow => Self::CellOverflow,
            tycho_types::error::Error::DepthOverflow => LimitError::CellDepth.into(),
            other => Self::Cell(other.to_string()),
        }
    }
}
