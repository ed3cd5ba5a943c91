//! Why a request fails. The conversation goes on.

use serde::de::DeserializeOwned;
use serde_json::Value;
use stackmark_map::target::TargetError;
use stackmark_tools::debugger::{BreakpointError, DebugError};
use stackmark_tools::expression::ExpressionError;

/// The body of a response.
pub(crate) type Answer = Result<Value, Refusal>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Refusal {
    #[error("bad arguments: {0}")]
    Arguments(#[from] serde_json::Error),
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
}

/// A request's arguments. To have none is to have an empty object.
pub(crate) fn arguments<T: DeserializeOwned>(value: Value) -> Result<T, Refusal> {
    Ok(serde_json::from_value(if value.is_null() { Value::Object(Default::default()) } else { value })?)
}
