//! Which transactions are one chain. That is told by their messages, and not by the server's list.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use stackmark_tvm_run::transaction::Message;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::models::{IntAddr, StdAddr};

use crate::official::Official;

/// The sender of the messages that validators make themselves, such as the one with a block's fees.
const SYSTEM: IntAddr = IntAddr::Std(StdAddr::new(-1, HashBytes::ZERO));

/// An internal message of a chain whose other end the server did not list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// The message with this hash was received, and its sender is missing.
    Sender(HashBytes),
    /// The message with this hash was sent, and its receiver is missing.
    Receiver(HashBytes),
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sender(message) => write!(f, "the transaction that sent message {message}"),
            Self::Receiver(message) => write!(f, "the transaction that received message {message}"),
        }
    }
}

/// The transactions that messages lead to from one of them, in both directions.
pub(crate) struct Linked {
    /// Indexes into the transactions.
    pub members: BTreeSet<usize>,
    pub gaps: Vec<Gap>,
}

impl Linked {
    /// Fails with the hash of a message that two transactions send, or two receive.
    pub fn from(first: usize, transactions: &[Official]) -> Result<Self, HashBytes> {
        let (mut senders, mut receivers) = (HashMap::new(), HashMap::new());
        for (index, transaction) in transactions.iter().enumerate() {
            for message in between_accounts(&transaction.sent) {
                senders.insert(message, index).map_or(Ok(()), |_| Err(message))?;
            }
            for message in between_accounts(transaction.received.as_slice()) {
                receivers.insert(message, index).map_or(Ok(()), |_| Err(message))?;
            }
        }

        let (mut linked, mut pending) = (Self { members: BTreeSet::new(), gaps: Vec::new() }, vec![first]);
        while let Some(index) = pending.pop() {
            if !linked.members.insert(index) {
                continue;
            }
            for message in between_accounts(transactions[index].received.as_slice()) {
                match senders.get(&message) {
                    Some(sender) => pending.push(*sender),
                    None => linked.gaps.push(Gap::Sender(message)),
                }
            }
            for message in between_accounts(&transactions[index].sent) {
                match receivers.get(&message) {
                    Some(receiver) => pending.push(*receiver),
                    None => linked.gaps.push(Gap::Receiver(message)),
                }
            }
        }
        Ok(linked)
    }
}

/// Whether a transaction is a whole chain by itself, as a tick that sends nothing is.
pub(crate) fn stands_alone(transaction: &Official) -> bool {
    between_accounts(transaction.received.as_slice()).is_empty() && between_accounts(&transaction.sent).is_empty()
}

/// The hashes of those messages that have a transaction at each end.
fn between_accounts(messages: &[Cell]) -> Vec<HashBytes> {
    let mut hashes = Vec::new();
    // A message that leaves the network does not parse as one that comes in.
    for message in messages.iter().flat_map(Message::parse) {
        if message.internal().is_some_and(|internal| internal.sender != SYSTEM) {
            hashes.push(*message.cell.repr_hash());
        }
    }
    hashes
}
