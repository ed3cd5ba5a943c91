//! Calls that can be suspended, such as those of an `async` method or an iterator.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Span, VariableId, is_default};

/// What the state of a call holds. The function's code runs once for each stretch between two waits.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Resumable {
    /// The variables that are kept in the state. Each is read through the same pieces as the state.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kept: Vec<VariableId>,
    /// Where the call can be suspended.
    #[serde(default, skip_serializing_if = "is_default")]
    pub waits: Vec<Wait>,
}

/// An `await` or a `yield`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    /// What the state says while the call is suspended here.
    pub number: i32,
    /// The statement that it is in.
    pub span: Span,
    /// Whether it hands a value to the caller.
    #[serde(default, skip_serializing_if = "is_default")]
    pub yields: bool,
}
