//! What a program declares of the data that it keeps, receives and sends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TypeId, is_default};

/// The types that a program's serialized data may have. A list is empty if the program does not say.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Interface {
    /// Of its storage: the usual form, then any that it has when deployed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub storage: Vec<TypeId>,
    /// Of the bodies of messages from other programs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incoming: Vec<TypeId>,
    /// Of the bodies of messages from outside.
    #[serde(default, skip_serializing_if = "is_default")]
    pub incoming_external: Vec<TypeId>,
    /// Of the bodies of messages that it sends to other programs.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outgoing: Vec<TypeId>,
    /// Of the bodies of messages that it sends outside.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outgoing_external: Vec<TypeId>,
}

impl Interface {
    pub(crate) fn types(&self) -> Vec<TypeId> {
        let Self { storage, incoming, incoming_external, outgoing, outgoing_external } = self;
        [storage, incoming, incoming_external, outgoing, outgoing_external].into_iter().flatten().copied().collect()
    }
}
