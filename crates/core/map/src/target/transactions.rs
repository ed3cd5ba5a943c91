//! The capability of a session whose entries move money and change an account's storage.

use std::rc::Rc;

use super::{ActionFailure, ExecutionId, Key, TargetError, Value, Values};

/// An amount of money, in its smallest unit.
pub type Amount = u128;

/// A session of transactions. An entry is named by its [number](super::RecordedEntry::number).
///
/// Its machines have the groups [`STORAGE`](super::Group::STORAGE) and [`MESSAGE`](super::Group::MESSAGE).
pub trait Transactions {
    /// What an entry did, whether or not it ran code. This takes a run of it. Absent if it is only a call.
    fn transaction(&self, entry: usize) -> Result<Option<Transaction>, TargetError>;

    /// The sum of an execution's fees, which this finds without a run if the outcome was recorded.
    /// Absent if there was no transaction.
    fn fees(&self, execution: ExecutionId) -> Result<Option<Amount>, TargetError>;

    /// What amounts are counted in.
    fn currency(&self) -> Currency;

    /// What users call the account at an address, in the test of an entry.
    fn account_name(&self, entry: usize, address: &str) -> Option<String>;

    /// For each action that an execution committed, the step that queued it, as the number of steps behind that.
    fn queuing_steps(&self, execution: ExecutionId) -> Result<Vec<Option<u64>>, TargetError>;

    /// Where the storage that an execution starts with came from.
    fn storage_source(&self, execution: ExecutionId) -> Result<StorageSource, TargetError>;

    /// The step of its [cause](super::Execution::cause) that finished building a part of an execution's message.
    /// Absent if no step did, as for a message that bounced.
    fn building_step(&self, execution: ExecutionId, part: MessagePart) -> Result<Option<u64>, TargetError>;

    /// The field of the incoming message that the language hands to a program as the variable with this name.
    fn message_field(&self, variable: &str) -> Option<&'static str>;
}

/// A kind of money.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Currency {
    /// What follows a sum of it.
    pub symbol: &'static str,
    /// How many digits of an [`Amount`] come after the point.
    pub decimals: u32,
}

/// A message, and what an account did on receiving it.
pub struct Transaction {
    /// The hash of the transaction that the replay made, in lower-case hex. A message that was refused makes none.
    pub hash: Option<String>,
    /// Absent if the network itself started the transaction.
    pub message: Option<Message<Stored>>,
    /// How the replay differs from the real transaction.
    pub difference: Option<String>,
    /// Absent if the message was refused, or if there is a difference.
    pub effects: Option<Effects<Stored, StorageChange>>,
}

/// A value in a message or in storage, which needs no machine.
pub struct Stored {
    /// The value.
    pub value: Value,
    /// The way to its children.
    pub reader: Rc<dyn Values>,
}

/// A message, whose body is a `Body`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message<Body> {
    /// The sender's address. Absent if it comes from outside.
    pub from: Option<String>,
    /// The receiver's address. Absent if it goes outside.
    pub to: Option<String>,
    /// The money that it carries, if it is of a kind that can.
    pub value: Option<Amount>,
    /// Whether it comes back if its receiver fails.
    pub is_bounceable: bool,
    /// Whether it brings code and storage for its receiver.
    pub has_state: bool,
    /// What the source calls it.
    pub name: Option<String>,
    /// Absent if it is empty.
    pub body: Option<Body>,
}

/// What a transaction did. A message's body is a `Body`, and a change in the storage is a `Change`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effects<Body, Change> {
    /// The money.
    pub ledger: Ledger,
    /// The first of the parts of the storage that have another value afterwards.
    pub storage_changes: Vec<Change>,
    /// Whether there are too many of those to list them all.
    pub has_more_changes: bool,
    /// What the code asked for, in order.
    pub actions: Vec<Action<Body>>,
    /// Why the actions failed as a whole, which undoes the new storage and those of them that were done.
    pub failure: Option<ActionFailure>,
    /// What became of the incoming message, if it had to bounce.
    pub bounce: Option<Bounce>,
    /// What became of the account, if it was not just kept.
    pub account: Option<AccountEvent>,
}

/// An account's money through one transaction: `before + received` equals `after + sent + fees.total()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ledger {
    /// The balance before.
    pub before: Amount,
    /// The value of the incoming message.
    pub received: Amount,
    /// The values of the messages that went out, a bounce included.
    pub sent: Amount,
    /// What it paid.
    pub fees: Fees,
    /// The balance after.
    pub after: Amount,
    /// What it still owes for storage.
    pub debt: Amount,
}

/// What an account paid, by phase.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fees {
    /// For bringing a message in from outside.
    pub import: Amount,
    /// For storage since the last transaction, and earlier debts.
    pub storage: Amount,
    /// For running the code.
    pub compute: Amount,
    /// For forwarding the messages that it sent, and fines for those that it could not send.
    pub action: Amount,
    /// For forwarding the bounce.
    pub bounce: Amount,
    /// Money that was destroyed.
    pub burned: Amount,
}

/// One part of the storage, before and after a transaction.
pub struct StorageChange {
    /// The way to it. It is empty for the whole storage.
    pub path: Vec<Key>,
    /// Absent if it is new.
    pub before: Option<Value>,
    /// Absent if it is gone.
    pub after: Option<Value>,
    /// The way to the children of those values, and of the keys.
    pub reader: Rc<dyn Values>,
}

/// Something that the code asked the network to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action<Body> {
    /// Its kind, as all output names it, such as `send`.
    pub kind: &'static str,
    /// How it is to be done.
    pub mode: Option<ActionMode>,
    /// The amount that the code wrote in it.
    pub asked: Option<Amount>,
    /// What that came to by its mode, if it was carried out.
    pub granted: Option<Amount>,
    /// What it takes of the balance with its fees, if that is known.
    pub needed: Option<Amount>,
    /// The balance that was free when its turn came.
    pub available: Option<Amount>,
    /// The message that it sends.
    pub message: Option<Message<Body>>,
    /// The hash of the code that it sets or of the library that it changes, in lower-case hex.
    pub code_hash: Option<String>,
    /// What became of it.
    pub fate: Fate,
}

/// The mode of an action.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActionMode {
    /// As the code gave it.
    pub number: u8,
    /// What each of its flags asks for.
    pub flags: Vec<&'static str>,
}

/// What became of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It was carried out.
    Done,
    /// It could not be, and its mode said to go on.
    Skipped(Obstacle),
    /// It could not be, which ended the phase.
    Failed(Obstacle),
    /// The phase ended before its turn.
    NotReached,
}

/// Why an action could not be carried out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// The result code.
    pub code: i64,
    /// What that means, if it is a standard one.
    pub meaning: Option<&'static str>,
}

/// What became of a message that had to bounce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bounce {
    /// It went back with this value.
    Sent(Amount),
    /// What was left of its value is less than this fee, so the account keeps it.
    Unaffordable(Amount),
}

/// A change in whether an account has a contract.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccountEvent {
    /// It got its contract, or got it back.
    Activated,
    /// Its contract was removed for debt.
    Frozen,
    /// It is gone, with its contract.
    Deleted,
}

/// Where the storage that an execution starts with came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageSource {
    /// This earlier execution left it, and had started with another or with none.
    Execution(ExecutionId),
    /// It came with the execution's own message.
    Message,
    /// No transaction of the session left it.
    Outside,
}

/// A part of a message that a program builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessagePart {
    /// The message with its header.
    Whole,
    /// Its body.
    Body,
    /// The storage that it brings for its receiver.
    Storage,
}

impl<Body> Message<Body> {
    /// The same message with its body in another form.
    pub fn map_body<Other>(self, convert: impl FnOnce(Body) -> Other) -> Message<Other> {
        let Self { from, to, value, is_bounceable, has_state, name, body } = self;
        Message { from, to, value, is_bounceable, has_state, name, body: body.map(convert) }
    }
}

impl<Body> Action<Body> {
    /// The same action with the body of its message in another form.
    pub fn map_body<Other>(self, convert: impl FnOnce(Body) -> Other) -> Action<Other> {
        let Self { kind, mode, asked, granted, needed, available, message, code_hash, fate } = self;
        let message = message.map(|message| message.map_body(convert));
        Action { kind, mode, asked, granted, needed, available, message, code_hash, fate }
    }
}

impl Fees {
    /// Each fee with the name of its phase, in the order in which they are paid.
    pub fn by_phase(&self) -> [(&'static str, Amount); 6] {
        let Self { import, storage, compute, action, bounce, burned } = *self;
        [
            ("import", import),
            ("burned", burned),
            ("storage", storage),
            ("compute", compute),
            ("action", action),
            ("bounce", bounce),
        ]
    }

    /// The sum of them all.
    pub fn total(&self) -> Amount {
        self.by_phase().iter().map(|(_, fee)| fee).sum()
    }
}

impl Fate {
    /// Its name in all output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Done => "done",
            Self::Skipped(_) => "skipped",
            Self::Failed(_) => "failed",
            Self::NotReached => "not-reached",
        }
    }

    /// Why the action was skipped or failed.
    pub fn obstacle(self) -> Option<Obstacle> {
        match self {
            Self::Skipped(obstacle) | Self::Failed(obstacle) => Some(obstacle),
            Self::Done | Self::NotReached => None,
        }
    }
}

impl AccountEvent {
    /// Its name in all output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Activated => "activated",
            Self::Frozen => "frozen",
            Self::Deleted => "deleted",
        }
    }
}
