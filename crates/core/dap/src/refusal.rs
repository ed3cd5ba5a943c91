//! Why a request fails. The conversation goes on.

use stackmark_map::target::TargetError;
use stackmark_tools::debugger::{BreakpointError, DebugError, OriginError};
use stackmark_tools::expression::ExpressionError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("bad arguments: {0}")]
    Arguments(#[from] serde_path_to_error::Error<serde_json::Error>),
    #[error("the request `{0}` is not supported")]
    Unsupported(String),
    #[error("paths in the format `{0}` are not supported: use `path`")]
    PathFormat(String),
    #[error("nothing is being debugged: `launch` must succeed first")]
    NotLaunched,
    #[error("a program is already being debugged: use `restart`")]
    Launched,
    /// The protocol fixes this text.
    #[error("notStopped")]
    Running,
    #[error("there is no {0} {1} now")]
    Stale(&'static str, String),
    #[error("{0}")]
    Impossible(&'static str),
    #[error("{0} is not the text that was compiled: restart, or record again")]
    Changed(String),
    #[error("at most {0} instructions can be asked for at once")]
    TooMany(u32),
    #[error(transparent)]
    Breakpoint(#[from] BreakpointError),
    #[error(transparent)]
    Expression(#[from] ExpressionError),
    #[error(transparent)]
    Debug(#[from] DebugError),
    #[error("{0}")]
    Target(#[from] TargetError),
    #[error(transparent)]
    Origin(#[from] OriginError),
}

impl Refusal {
    /// The protocol wants a number for each kind of error.
    pub fn id(&self) -> u32 {
        match self {
            Self::Arguments(_) => 1,
            Self::Unsupported(_) => 2,
            Self::PathFormat(_) => 3,
            Self::NotLaunched => 4,
            Self::Launched => 5,
            Self::Running => 6,
            Self::Stale(..) => 7,
            Self::Impossible(_) => 8,
            Self::Changed(_) => 9,
            Self::TooMany(_) => 10,
            Self::Breakpoint(_) => 11,
            Self::Expression(_) => 12,
            Self::Debug(_) => 13,
            Self::Target(_) => 14,
            Self::Origin(_) => 15,
        }
    }
}
