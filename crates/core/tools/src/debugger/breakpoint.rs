//! Breakpoints as the user states them.

use std::str::FromStr;

use stackmark_map::Span;
use stackmark_map::target::Language;

use super::DataTarget;
use crate::expression::{Expression, ExpressionError, Template};

/// Names a breakpoint. It is never used again after the breakpoint is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BreakpointId(pub u32);

/// A place to stop at, or to log at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breakpoint {
    /// Where or when.
    pub trigger: Trigger,
    /// An expression that must hold.
    pub condition: Option<String>,
    /// Which hits count, numbered from the start of each execution: `3`, `>= 3`, `< 3` or `% 3`.
    pub hit_condition: Option<String>,
    /// Makes it a logpoint, which prints this and does not stop. Expressions go in braces.
    pub log_message: Option<String>,
}

/// Where or when a breakpoint is hit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// The first code on or after a line.
    Line {
        /// The file: its path in the map, or any path that ends in that or is its end.
        path: String,
        /// The line.
        line: u32,
        /// With this, the first expression from that column on.
        column: Option<u32>,
    },
    /// The entry of every copy of a function. Its receiver and type arguments may be left out.
    Function(String),
    /// A change in a value: see [`Debugger::data_target`](super::Debugger::data_target).
    Data(DataTarget),
}

impl From<Trigger> for Breakpoint {
    fn from(trigger: Trigger) -> Self {
        Self { trigger, condition: None, hit_condition: None, log_message: None }
    }
}

/// A breakpoint that is set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placed {
    /// Its id.
    pub id: BreakpointId,
    /// Where it really is. Absent for a data breakpoint.
    pub landing: Option<Landing>,
}

/// Where a breakpoint really is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Landing {
    /// The file's path in the map.
    pub path: String,
    /// The source that it stops before. Its file id is that of one of the session's maps: go by `path`.
    pub span: Span,
}

/// Why a breakpoint cannot be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum BreakpointError {
    /// No map has the file.
    #[error("{0} is not a source of this program")]
    NoFile(String),
    /// The file has no code from that line on.
    #[error("{path} has no code on or after line {line}")]
    NoCode {
        /// The file, as it was given.
        path: String,
        /// The line.
        line: u32,
    },
    /// No function of that name has code.
    #[error("the program has no code for a function named `{0}`")]
    NoFunction(String),
    /// The condition is malformed.
    #[error("in the condition: {0}")]
    Condition(ExpressionError),
    /// The hit condition is malformed.
    #[error("`{0}` is not a hit count: expected a number above 0, alone or after ==, >, >=, <, <= or %")]
    HitCondition(String),
    /// The log message is malformed.
    #[error("in the log message: {0}")]
    LogMessage(ExpressionError),
}

/// What decides whether reaching a trigger is a hit, and what a hit does.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    pub condition: Option<Expression>,
    pub hits: Option<HitCondition>,
    pub message: Option<Template>,
}

impl Rules {
    pub fn of(breakpoint: &Breakpoint, language: &dyn Language) -> Result<Self, BreakpointError> {
        fn given(text: &Option<String>) -> Option<&str> {
            text.as_deref().filter(|text| !text.trim().is_empty())
        }
        let condition = given(&breakpoint.condition).map(|text| Expression::parse(text, language));
        let message = given(&breakpoint.log_message).map(|text| Template::parse(text, language));
        Ok(Self {
            condition: condition.transpose().map_err(BreakpointError::Condition)?,
            hits: given(&breakpoint.hit_condition).map(str::parse).transpose()?,
            message: message.transpose().map_err(BreakpointError::LogMessage)?,
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum HitCondition {
    Between { first: u64, last: u64 },
    Every(u64),
}

impl HitCondition {
    pub fn admits(self, hit: u64) -> bool {
        self.misses_from(hit) == 0
    }

    /// How many hits in a row do not count, from the one with this number on.
    pub fn misses_from(self, hit: u64) -> u64 {
        match self {
            Self::Between { last, .. } if hit > last => u64::MAX,
            Self::Between { first, .. } => first.saturating_sub(hit),
            Self::Every(period) => (period - hit % period) % period,
        }
    }
}

impl FromStr for HitCondition {
    type Err = BreakpointError;

    fn from_str(text: &str) -> Result<Self, BreakpointError> {
        let malformed = || BreakpointError::HitCondition(text.to_owned());
        let (operator, digits) = text.split_at(text.find(|c: char| c.is_ascii_digit()).ok_or_else(malformed)?);
        let number: u64 = digits.trim().parse().map_err(|_| malformed())?;
        let (first, last) = match operator.trim() {
            ">" => (number.saturating_add(1), u64::MAX),
            _ if number == 0 => return Err(malformed()),
            "" | "=" | "==" => (number, number),
            ">=" => (number, u64::MAX),
            "<" => (1, number - 1),
            "<=" => (1, number),
            "%" => return Ok(Self::Every(number)),
            _ => return Err(malformed()),
        };
        Ok(Self::Between { first, last })
    }
}
