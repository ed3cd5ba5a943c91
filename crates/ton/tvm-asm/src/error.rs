//! Why Fift text does not assemble.

use crate::limits::LimitError;
use crate::literal::write_number;
use crate::table::{Field, Form, Number};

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
    /// The text ran `abort`.
    #[error("aborted: {0}")]
    Aborted(String),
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

impl ErrorKind {
    pub(crate) fn unknown(word: &str) -> Self {
        Self::UnknownWord(shown(word))
    }

    pub(crate) fn aborted(message: &str) -> Self {
        Self::Aborted(shown(message))
    }

    /// None of `forms` holds these numbers.
    pub(crate) fn operands(word: &'static str, forms: &[&Form], numbers: &[Number]) -> Self {
        let ranges = forms.iter().map(|form| form.fields.iter().map(range).collect::<Vec<_>>().join(" "));
        let expected = ranges.filter(|ranges| !ranges.is_empty()).collect::<Vec<_>>().join(" or ");
        Self::Operand { word, expected, found: numbers.iter().copied().map(spelled).collect::<Vec<_>>().join(" ") }
    }
}

/// A file that is not Fift may have very long words, with anything in them.
fn shown(text: &str) -> String {
    let mut shown: String = text.chars().take(60).map(|c| if c.is_control() { '?' } else { c }).collect();
    shown.extend(text.chars().nth(60).map(|_| "..."));
    shown
}

pub(crate) fn spelled(number: Number) -> String {
    let mut text = String::new();
    write_number(&mut text, number);
    text
}

fn range(field: &Field) -> String {
    let [min, max] = [field.min, field.max].map(|end| spelled(Number { kind: field.kind, value: end * field.scale }));
    match field.scale {
        _ if min == max => min,
        1 => format!("{min}..{max}"),
        step => format!("{min}..{max} in steps of {step}"),
    }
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
