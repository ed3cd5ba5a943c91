//! The messages that a transaction receives and sends, and its other actions, in the terms of the tools.

use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::{Action, ActionMode, Fate, Message, Obstacle, Stored};
use stackmark_tvm::transaction::{self as tvm, ActionKind, result_code_meaning};
use tycho_types::cell::Cell;

use super::{ReplaySession, Selected};
use crate::recording::opcodes::opcode_name;
use crate::target::{Direction, Envelope, Header, stored_body};

/// The meaning of each bit of an action's mode.
type Flags = [(u8, &'static str)];

const BOUNCE_ON_FAILURE: (u8, &str) = (16, "bounce on failure");
const SEND_FLAGS: &Flags = &[
    (128, "the whole balance"),
    (64, "plus the rest of the incoming value"),
    (1, "fees paid separately"),
    (2, "errors ignored"),
    BOUNCE_ON_FAILURE,
    (32, "delete the account if empty"),
];
const RESERVE_FLAGS: &Flags = &[
    (1, "all but this"),
    (4, "plus the original balance"),
    (8, "negated"),
    (2, "at most the balance"),
    BOUNCE_ON_FAILURE,
];
const LIBRARY_FLAGS: &Flags = &[(1, "add as private"), (2, "add as public"), BOUNCE_ON_FAILURE];

impl ReplaySession {
    /// The message that starts an entry. Its body is read by the receiver's types, or else by the sender's.
    pub(super) fn incoming(&self, receiver: &Selected, cell: &Cell) -> Option<Message<Stored>> {
        let envelope = Envelope::open(cell)?;
        let mut maps = Vec::from_iter(self.map_of_receiver(receiver).map(|map| (map, Direction::In)));
        if !matches!(&envelope.header, Header::Internal(header) if header.bounced) {
            maps.extend(self.map_of_sender(receiver).map(|map| (map, Direction::Out)));
        }
        Some(Message { name: self.message_name(receiver), ..message(&envelope, &maps) })
    }

    /// A message that an entry's code wrote. Its body is read by the sender's types, or else by the receiver's.
    fn outgoing(&self, sender: &Selected, cell: &Cell) -> Option<Message<Stored>> {
        let envelope = Envelope::open(cell)?;
        let mut maps = Vec::from_iter(self.map_of(sender).map(|map| (map, Direction::Out)));
        if let Header::Internal(header) = &envelope.header {
            maps.extend(self.map_at(sender, &header.destination).map(|map| (map, Direction::In)));
        }
        let opcode = envelope.body.get_u32(0).ok();
        let name = maps.iter().find_map(|(map, _)| opcode_name(map, opcode?));
        Some(Message { from: None, name, ..message(&envelope, &maps) })
    }

    pub(super) fn action(&self, of: &Selected, action: &tvm::Action) -> Action<Stored> {
        let obstacle = |code: i32| Obstacle { code: code.into(), meaning: result_code_meaning(code) };
        let fate = match action.fate {
            tvm::Fate::Done => Fate::Done,
            tvm::Fate::Skipped(code) => Fate::Skipped(obstacle(code)),
            tvm::Fate::Failed(code) => Fate::Failed(obstacle(code)),
            tvm::Fate::NotReached => Fate::NotReached,
        };
        let bare = |kind, flags: &Flags| Action {
            kind,
            mode: action.mode.map(|number| ActionMode { number, flags: flags_in(number, flags) }),
            asked: None,
            granted: None,
            needed: None,
            available: action.balance,
            message: None,
            code_hash: None,
            fate,
        };
        match &action.kind {
            ActionKind::Send { message, value, cost, sent } => {
                let message = self.outgoing(of, message);
                // A message that leaves the network carries no money.
                let asked = message.as_ref().is_none_or(|message| message.value.is_some()).then_some(*value);
                let granted = asked.and(sent.as_ref()).map(|sent| sent.value);
                Action { asked, granted, needed: *cost, message, ..bare("send", SEND_FLAGS) }
            }
            &ActionKind::Reserve { amount, reserved } => {
                let granted = reserved.filter(|_| fate == Fate::Done);
                Action { asked: Some(amount), granted, needed: reserved, ..bare("reserve", RESERVE_FLAGS) }
            }
            ActionKind::SetCode(code) => {
                Action { code_hash: Some(code.repr_hash().to_string()), ..bare("set-code", &[]) }
            }
            ActionKind::ChangeLibrary(hash) => {
                Action { code_hash: Some(hash.to_string()), ..bare("change-library", LIBRARY_FLAGS) }
            }
            ActionKind::Malformed => bare("malformed", SEND_FLAGS),
        }
    }
}

fn flags_in(mode: u8, flags: &Flags) -> Vec<&'static str> {
    flags.iter().filter(|(bit, _)| mode & bit != 0).map(|(_, meaning)| *meaning).collect()
}

/// It has no name yet.
fn message(envelope: &Envelope<'_>, maps: &[(&Arc<SourceMap>, Direction)]) -> Message<Stored> {
    let (from, to, value, is_bounceable) = match &envelope.header {
        Header::Internal(header) => {
            (Some(&header.sender), Some(&header.destination), (&header.value).try_into().ok(), header.bounce)
        }
        Header::External { destination, .. } => (None, Some(destination), None, false),
        Header::Log { .. } => (None, None, None, false),
    };
    let (has_state, body) = (envelope.state.is_some(), stored_body(envelope, maps));
    Message { from: from.cloned(), to: to.cloned(), value, is_bounceable, has_state, name: None, body }
}
