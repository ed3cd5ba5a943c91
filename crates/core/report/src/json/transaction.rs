//! What a transaction did. Amounts are decimal strings in nanotons.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::target::{self, AccountEvent, Bounce, Ledger};
use stackmark_tools::{Backtrace, ShownChange, ShownTransaction, ShownValue};

use super::Variable;
use crate::transaction::path_text;
use crate::value::value_text;

/// What a transaction received and did. For a get method, all of it is null or empty.
#[derive(Default, Serialize, JsonSchema)]
pub struct Transaction<'a> {
    /// The hash of the transaction that the replay made. Null for a message that was refused.
    pub transaction_hash: Option<&'a str>,
    /// The address of the message's sender. Null for an external message.
    pub from: Option<&'a str>,
    /// What the tests or the sources call the sender.
    pub from_name: Option<&'a str>,
    /// The nanotons that the message carries.
    pub value: Option<String>,
    /// What the source calls the message.
    pub message: Option<&'a str>,
    /// The message's body on one line. Null if it is empty.
    pub body: Option<String>,
    /// The first fields of the body.
    pub body_fields: Vec<Variable<'a>>,
    /// What the account paid. Null if the message was refused, or if the replay differs from the official run.
    pub fees: Option<Fees>,
    /// The account's balance. It is null whenever `fees` is.
    pub balance: Option<Balance>,
    /// The parts of the storage that have another value afterwards.
    pub storage_changes: Vec<StorageChange<'a>>,
    /// Whether there are too many of those to list them all.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub more_storage_changes: bool,
    /// The actions that the code committed, in order.
    pub actions: Vec<Action<'a>>,
    /// The nanotons that bounced back to the sender. Null if nothing bounced.
    pub bounced_value: Option<String>,
    /// `activated`, `frozen` or `deleted`, if that happened to the account.
    pub account_event: Option<&'static str>,
}

/// Fees in nanotons, by phase.
#[derive(Serialize, JsonSchema)]
pub struct Fees {
    /// For bringing an external message in.
    pub import: String,
    /// For storage.
    pub storage: String,
    /// For gas.
    pub compute: String,
    /// The whole forwarding fees of the messages sent, and fines for those that could not be sent.
    pub action: String,
    /// The whole forwarding fee of a bounce.
    pub bounce: String,
    /// What was sent to the network's black hole.
    pub burned: String,
    /// Their sum. It is more than TON's `total_fees`, which leaves out what travels on with the messages.
    pub total: String,
}

/// A balance in nanotons. `before` and the message's `value`, less `sent` and the `total` of the fees, give `after`.
#[derive(Serialize, JsonSchema)]
pub struct Balance {
    /// Before the transaction.
    pub before: String,
    /// After it.
    pub after: String,
    /// The values of all messages that went out, a bounce included.
    pub sent: String,
    /// What the account still owes for storage.
    pub debt: String,
}

/// One part of the storage, before and after.
#[derive(Serialize, JsonSchema)]
pub struct StorageChange<'a> {
    /// The way to it, such as `totals.shares` or `fees[2]`. It is empty for the whole storage.
    pub path: String,
    /// Null if it is new.
    pub before: Option<String>,
    /// Null if it is gone.
    pub after: Option<String>,
    /// The file that gave it the new value. This is looked for only when one execution is selected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<&'a str>,
    /// The line there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

/// Something that the code asked the network to do.
#[derive(Serialize, JsonSchema)]
pub struct Action<'a> {
    /// `send`, `reserve`, `set-code`, `change-library` or `malformed`.
    pub kind: &'static str,
    /// `done`, `skipped`, `failed` or `not-reached`.
    pub fate: &'static str,
    /// Whether it was done, and then undone because the action phase failed.
    pub undone: bool,
    /// The result code, if it was skipped or failed.
    pub code: Option<i64>,
    /// Its mode.
    pub mode: Option<u8>,
    /// The nanotons that it sent or reserved, or if it did not, those that the code wrote in it.
    pub value: Option<String>,
    /// The balance that was free when its turn came.
    pub available: Option<String>,
    /// The address that it sends to.
    pub to: Option<&'a str>,
    /// What the source calls the message that it sends.
    pub message: Option<&'a str>,
    /// That message's body on one line.
    pub body: Option<String>,
    /// The hash of the code or the library.
    pub code_hash: Option<&'a str>,
    /// The innermost file of the user's that queued it.
    pub file: Option<&'a str>,
    /// The line there.
    pub line: Option<u32>,
}

impl<'a> From<&'a ShownTransaction> for Transaction<'a> {
    fn from(transaction: &'a ShownTransaction) -> Self {
        let mut json = Self { transaction_hash: transaction.hash.as_deref(), ..Self::default() };
        if let Some(message) = &transaction.message {
            json.from = message.from.as_deref();
            json.from_name = json.from.and_then(|from| transaction.account_names.get(from)).map(String::as_str);
            json.value = message.value.map(|value| value.to_string());
            json.message = message.name.as_deref();
            json.body = body_text(message);
            json.body_fields = message.body.iter().flat_map(|body| &body.fields).map(Variable::from).collect();
        }
        if let Some(effects) = &transaction.effects {
            json.fees = Some(Fees::from(effects.ledger.fees));
            json.balance = Some(Balance::from(effects.ledger));
            json.storage_changes = effects.storage_changes.iter().map(StorageChange::from).collect();
            json.more_storage_changes = effects.has_more_changes;
            for (_, action, queued_at) in transaction.actions() {
                json.actions.push(Action::new(action, queued_at, effects.failure.is_some()));
            }
            if let Some(Bounce::Sent(value)) = effects.bounce {
                json.bounced_value = Some(value.to_string());
            }
            json.account_event = effects.account.map(AccountEvent::name);
        }
        json
    }
}

impl From<target::Fees> for Fees {
    fn from(fees: target::Fees) -> Self {
        Self {
            import: fees.import.to_string(),
            storage: fees.storage.to_string(),
            compute: fees.compute.to_string(),
            action: fees.action.to_string(),
            bounce: fees.bounce.to_string(),
            burned: fees.burned.to_string(),
            total: fees.total().to_string(),
        }
    }
}

impl From<Ledger> for Balance {
    fn from(Ledger { before, after, sent, debt, .. }: Ledger) -> Self {
        Self { before: before.to_string(), after: after.to_string(), sent: sent.to_string(), debt: debt.to_string() }
    }
}

impl<'a> From<&'a ShownChange> for StorageChange<'a> {
    fn from(change: &'a ShownChange) -> Self {
        Self {
            path: path_text(&change.path),
            before: change.before.as_ref().map(value_text),
            after: change.after.as_ref().map(value_text),
            file: change.assigned_at.as_ref().and_then(|place| place.file.as_deref()),
            line: change.assigned_at.as_ref().and_then(|place| place.line),
        }
    }
}

impl<'a> Action<'a> {
    fn new(action: &'a target::Action<ShownValue>, queued_at: &'a Backtrace, is_undone: bool) -> Self {
        let (message, place) = (action.message.as_ref(), queued_at.frames.first().map(|frame| &frame.place));
        Self {
            kind: action.kind,
            fate: action.fate.name(),
            undone: is_undone && action.fate == target::Fate::Done,
            code: action.fate.obstacle().map(|obstacle| obstacle.code),
            mode: action.mode.as_ref().map(|mode| mode.number),
            value: action.granted.or(action.asked).map(|value| value.to_string()),
            available: action.available.map(|value| value.to_string()),
            to: message.and_then(|message| message.to.as_deref()),
            message: message.and_then(|message| message.name.as_deref()),
            body: message.and_then(body_text),
            code_hash: action.code_hash.as_deref(),
            file: place.and_then(|place| place.file.as_deref()),
            line: place.and_then(|place| place.line),
        }
    }
}

fn body_text(message: &target::Message<ShownValue>) -> Option<String> {
    message.body.as_ref().map(|body| value_text(&body.value))
}
