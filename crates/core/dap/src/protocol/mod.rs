//! The protocol's messages as types, under the names that its specification gives them.
//!
//! Only what this server reads or writes is here. A member that is not declared is passed over in a request, and one
//! that is optional is left out of a response, never null.

mod events;
mod requests;
mod responses;
mod types;

use serde::{Deserialize, Serialize};

pub(crate) use self::events::*;
pub(crate) use self::requests::*;
pub(crate) use self::responses::*;
pub(crate) use self::types::*;

/// A request before its arguments are understood. This much is enough to answer it with an error.
#[derive(Deserialize)]
pub(crate) struct RequestMessage {
    pub seq: u32,
    #[serde(default)]
    pub command: String,
    #[serde(default)]
    pub arguments: serde_json::Value,
}

/// What the server sends.
#[derive(Serialize)]
pub(crate) struct ProtocolMessage {
    pub seq: u64,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub(crate) enum Content {
    Response(Response),
    Event(Event),
}
