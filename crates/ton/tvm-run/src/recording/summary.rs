//! What is known of an execution without replaying it.

use serde::{Deserialize, Serialize};

use crate::replay::{Call, Case, MessageKind, OfficialEnding, Replay, Skipped, Trigger};

/// One transaction or get method, in brief.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// An index into the recording's tests.
    pub test: Option<u32>,
    /// Where its message came from.
    pub cause: Option<Cause>,
    /// What started it.
    pub kind: Kind,
    /// The contract's workchain, and its address in it.
    pub address: (i8, [u8; 32]),
    /// Whether the code came with the message.
    pub deploys: bool,
    /// The hash of the code that ran, which for a library cell is the library's; or why none ran.
    pub code: Result<[u8; 32], Skipped>,
    /// How the official run ended.
    pub verdict: Option<OfficialEnding>,
}

/// The sender of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cause {
    /// An earlier index into the recording's executions.
    pub execution: u32,
    /// The action that sent the message, from 0. Absent for a bounce.
    pub action: Option<u32>,
}

/// What starts an execution. A message has the 32 bits that open its body, if it is that long.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    /// A message from a contract.
    Internal(Option<u32>),
    /// A message that came back, with the start of the body that was sent.
    Bounced(Option<u32>),
    /// A message from outside.
    External(Option<u32>),
    /// The start of a block.
    Tick,
    /// The end of a block.
    Tock,
    /// A get method, by id.
    Get(i32),
}

impl Kind {
    /// The kind's name in all output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Internal(_) => "internal",
            Self::Bounced(_) => "bounced",
            Self::External(_) => "external",
            Self::Tick => "tick",
            Self::Tock => "tock",
            Self::Get(_) => "get",
        }
    }
}

impl Summary {
    /// The summary of a case that belongs to no test and has no cause.
    pub(super) fn of(case: &Case, replay: &Replay) -> Self {
        let kind = match (&case.call, &replay.message) {
            (Call::Get(get), _) => Kind::Get(get.method_id),
            (_, Some(message)) => match &message.kind {
                MessageKind::Internal(internal) if internal.bounced => Kind::Bounced(message.opcode()),
                MessageKind::Internal(_) => Kind::Internal(message.opcode()),
                MessageKind::External => Kind::External(message.opcode()),
            },
            (Call::Transaction { trigger: Trigger::Tock, .. }, None) => Kind::Tock,
            (Call::Transaction { .. }, None) => Kind::Tick,
        };
        Self {
            test: None,
            cause: None,
            kind,
            address: (replay.address.workchain, replay.address.address.0),
            deploys: replay.deploys,
            code: replay.invocation.as_ref().map(|invocation| invocation.root().repr_hash().0).map_err(|why| *why),
            verdict: replay.verdict,
        }
    }
}
