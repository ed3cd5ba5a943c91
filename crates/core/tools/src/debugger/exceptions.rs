//! Which exceptions stop the debugger.

use std::sync::Arc;

use stackmark_map::SourceMap;

use super::{Debugger, Exception};
use crate::error_names::{number_in, value_of_name};

/// Which exceptions stop the debugger. At first, all uncaught ones do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExceptionFilter {
    /// Of those that the program handles, the ones whose code is in any of these.
    pub caught: Vec<ExitCodes>,
    /// The same for those that end the execution.
    pub uncaught: Vec<ExitCodes>,
}

/// A set of exit codes, as [`Debugger::exit_codes`] reads it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExitCodes {
    listed: Vec<Listed>,
    /// Whether the set is all but those.
    leaves_out: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Listed {
    Range {
        first: i64,
        last: i64,
    },
    /// A constant. It stands for its value in the programs that declare it, and for nothing in others.
    Name(String),
}

/// Why a text is not a set of exit codes.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ExitCodesError {
    /// A word is neither of the things that can be listed.
    #[error("`{0}` is not an exit code, a range such as 400..499, or a constant of the program")]
    Unknown(String),
    /// A range has no code in it.
    #[error("the range `{0}` ends before it starts")]
    Backwards(String),
    /// Nothing follows `except`.
    #[error("expected exit codes after `except`")]
    NothingLeftOut,
    /// The target throws objects.
    #[error("this program's exceptions are objects, and have no exit codes")]
    Objects,
}

impl ExceptionFilter {
    /// One that stops for no exception.
    pub const NONE: Self = Self { caught: Vec::new(), uncaught: Vec::new() };

    /// One that stops for these codes, in the kinds of exception that are asked for.
    pub fn new(caught: bool, uncaught: bool, codes: &ExitCodes) -> Self {
        let codes_if = |is_wanted: bool| if is_wanted { vec![codes.clone()] } else { Vec::new() };
        Self { caught: codes_if(caught), uncaught: codes_if(uncaught) }
    }

    /// `map` is that of the code that throws.
    pub(super) fn admits(&self, exception: &Exception, map: &SourceMap) -> bool {
        let sets = if exception.caught { &self.caught } else { &self.uncaught };
        sets.iter().any(|codes| codes.contains(exception.code, map))
    }
}

impl Default for ExceptionFilter {
    fn default() -> Self {
        Self::new(false, true, &ExitCodes::ALL)
    }
}

impl ExitCodes {
    /// Every code.
    pub const ALL: Self = Self { listed: Vec::new(), leaves_out: true };

    fn contains(&self, code: i64, map: &SourceMap) -> bool {
        let is_listed = self.listed.iter().any(|listed| match listed {
            Listed::Range { first, last } => (*first..=*last).contains(&code),
            Listed::Name(name) => value_of_name(map, name) == Some(code),
        });
        is_listed != self.leaves_out
    }
}

impl Listed {
    fn parse(word: &str, maps: &[Arc<SourceMap>]) -> Result<Self, ExitCodesError> {
        let (first, last) = word.split_once("..").unwrap_or((word, word));
        match (number_in(first), number_in(last)) {
            (Some(first), Some(last)) if first <= last => Ok(Self::Range { first, last }),
            (Some(_), Some(_)) => Err(ExitCodesError::Backwards(word.to_owned())),
            _ if maps.iter().any(|map| value_of_name(map, word).is_some()) => Ok(Self::Name(word.to_owned())),
            _ => Err(ExitCodesError::Unknown(word.to_owned())),
        }
    }
}

impl Debugger<'_> {
    /// Reads a list such as `402, 0x100..0x1ff, ERROR_NOT_OWNER`. After `except` it means all other codes, and a blank
    /// text means all.
    pub fn exit_codes(&self, text: &str) -> Result<ExitCodes, ExitCodesError> {
        let is_separator = |letter: char| letter == ',' || letter.is_whitespace();
        let words: Vec<&str> = text.split(is_separator).filter(|word| !word.is_empty()).collect();
        let (leaves_out, words) = match words.as_slice() {
            [] => return Ok(ExitCodes::ALL),
            _ if self.machine().exception_objects().is_some() => return Err(ExitCodesError::Objects),
            ["except"] => return Err(ExitCodesError::NothingLeftOut),
            ["except", rest @ ..] => (true, rest),
            all => (false, all),
        };
        let listed = words.iter().map(|word| Listed::parse(word, self.maps())).collect::<Result<_, _>>()?;
        Ok(ExitCodes { listed, leaves_out })
    }
}
