//! What a transaction did, in plain values. All amounts are nanotons.
//!
//! The money adds up: `balance.before + value_in` equals `balance.after + value_out() + fees.total()`.

use serde::{Deserialize, Serialize};
use tycho_types::cell::Cell;

/// The result of a transaction, or of an external message that was refused.
#[derive(Clone, Debug)]
pub struct Receipt {
    /// The `Transaction`. A refused external message makes none, and changes and costs nothing.
    pub transaction: Option<Cell>,
    /// The `ShardAccount` afterwards.
    pub account: Cell,
    /// Why an external message was refused.
    pub refusal: Option<Refusal>,
    /// The account's balance.
    pub balance: Change<u128>,
    /// The value that the incoming message brought.
    pub value_in: u128,
    /// What the account paid.
    pub fees: Fees,
    /// What the account still owes for storage afterwards.
    pub storage_debt: u128,
    /// Whether the account exists and has a contract.
    pub status: Change<Status>,
    /// The account's storage (c4), while it is active.
    pub data: Change<Option<Cell>>,
    /// The storage that the code started with: for a deployment, that of the message.
    pub initial_data: Option<Cell>,
    /// How the code ended, or why none ran.
    pub compute: Result<Computed, Skipped>,
    /// Every action that the code committed, in order. Empty if the list as a whole is malformed or too long.
    pub actions: Vec<Action>,
    /// Why the action phase failed. The new storage and all actions, even those that are [`Fate::Done`], are then
    /// undone, and no message of theirs goes out.
    pub action_failure: Option<ActionFailure>,
    /// What became of the incoming message, if it had to bounce.
    pub bounce: Option<Bounce>,
}

impl Receipt {
    /// The messages that went out, in order, each with the index of the action that sent it. A bounce has none.
    pub fn sent(&self) -> Vec<(Option<usize>, &Sent)> {
        let mut sent = Vec::new();
        for (index, action) in self.actions.iter().enumerate() {
            if let ActionKind::Send { sent: Some(message), .. } = &action.kind {
                sent.push((Some(index), message));
            }
        }
        if let Some(Bounce::Sent(message)) = &self.bounce {
            sent.push((None, message));
        }
        sent
    }

    /// The value that all messages carried away, a bounce included.
    pub fn value_out(&self) -> u128 {
        self.sent().iter().map(|(_, message)| message.value).sum()
    }
}

/// Something before and after a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change<T> {
    /// Before it.
    pub before: T,
    /// After it.
    pub after: T,
}

/// What an account paid in a transaction, apart from the values of its messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fees {
    /// For bringing an external message in.
    pub import: u128,
    /// For storage since the last transaction, and earlier debts.
    pub storage: u128,
    /// For gas.
    pub compute: u128,
    /// The part of the forwarding fees of the messages sent that this block's validators collect.
    pub action: u128,
    /// The rest of those fees, which travels with the messages. TON's `total_fees` leaves it out.
    pub forwarding: u128,
    /// For the cells of messages that could not be sent.
    pub fine: u128,
    /// The whole forwarding fee of the bounce.
    pub bounce: u128,
    /// Value that was destroyed: what is sent to the black hole of parameter 5.
    pub burned: u128,
}

impl Fees {
    /// The sum of them all.
    pub fn total(&self) -> u128 {
        self.import
            + self.storage
            + self.compute
            + self.action
            + self.forwarding
            + self.fine
            + self.bounce
            + self.burned
    }
}

/// The state of an account.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is no account: there never was one, or it is deleted.
    Nonexistent,
    /// It has a balance and no contract.
    Uninitialized,
    /// It has a contract.
    Active,
    /// Its contract was removed for debt, and only the hash is kept.
    Frozen,
}

/// Why an external message made no transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    /// The code ended without `ACCEPT`.
    #[error("the contract did not accept the external message")]
    NotAccepted,
    /// No code could run.
    #[error("the external message was refused: {0}")]
    Skipped(Skipped),
    /// The balance is less than the fee for bringing the message in.
    #[error("the account cannot pay for importing the external message")]
    CannotPayImport,
    /// It is past the configuration's limits.
    #[error("the external message is too large")]
    TooLarge,
    /// Its destination or its state is not of a form that TON takes.
    #[error("the external message is not valid")]
    Invalid,
}

/// Why a transaction ran no code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Skipped {
    /// There is no contract.
    #[error("the account has no code")]
    NoState,
    /// The message cannot deploy or unfreeze the account.
    #[error("the message's state does not fit the account")]
    BadState,
    /// There is no money for gas.
    #[error("there is no money for gas")]
    NoGas,
    /// The address is suspended.
    #[error("the account is suspended")]
    Suspended,
    /// An external message was refused before any phase.
    #[error("the external message is invalid or too large, or the account cannot pay for importing it")]
    NotImported,
}

/// How the code ended, as the transaction states it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Computed {
    /// TVM's exit code.
    pub exit_code: i32,
    /// The gas that is paid for.
    pub gas: u64,
    /// TVM's steps.
    pub steps: u64,
    /// Whether new storage and actions were committed, which can be so even if the code failed later.
    pub success: bool,
}

/// One item of the list of actions.
#[derive(Clone, Debug)]
pub struct Action {
    /// What it asks for.
    pub kind: ActionKind,
    /// Its mode, if it has one.
    pub mode: Option<u8>,
    /// Its link of the list: the value of c5 just after it was queued.
    pub cell: Cell,
    /// What became of it.
    pub fate: Fate,
    /// The balance that was free when its turn came: less gas, earlier messages and reserves. Absent if it had no turn.
    pub balance: Option<u128>,
}

/// What an action asks for.
#[derive(Clone, Debug)]
pub enum ActionKind {
    /// To send a message.
    Send {
        /// The message as the contract wrote it.
        message: Cell,
        /// The value written in it. An external message has 0.
        value: u128,
        /// What it takes from the balance, by its mode and with its fees, if it got as far as that being known.
        cost: Option<u128>,
        /// The message that went out. Absent unless the action was done and the whole phase succeeded.
        sent: Option<Sent>,
    },
    /// To keep a part of the balance from later actions.
    Reserve {
        /// The amount written in the action.
        amount: u128,
        /// What that comes to by its mode, if it got as far as that being known.
        reserved: Option<u128>,
    },
    /// To replace the contract's code.
    SetCode(Cell),
    /// To add or remove the library with this hash.
    ChangeLibrary(tycho_types::cell::HashBytes),
    /// It is no valid action. One that at least begins as a send has a mode.
    Malformed,
}

/// What became of an action.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// It was carried out.
    Done,
    /// It could not be, for the reason that this result code gives, and its mode said to go on.
    Skipped(i32),
    /// It ended the phase with this result code.
    Failed(i32),
    /// The phase ended before its turn.
    NotReached,
}

/// A message that went out.
#[derive(Clone, Debug)]
pub struct Sent {
    /// The `Message`.
    pub message: Cell,
    /// The value that it carries.
    pub value: u128,
    /// Its whole forwarding fee.
    pub fee: u128,
}

/// What became of a message that had to bounce.
#[derive(Clone, Debug)]
pub enum Bounce {
    /// It went back.
    Sent(Sent),
    /// What was left of its value is less than this forwarding fee, so the account keeps it.
    Unaffordable(u128),
}

/// Why the action phase failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ActionFailure {
    /// The phase's result code.
    pub code: i32,
    /// The action at fault, from 0, if it is one action's fault.
    pub action: Option<u32>,
}

impl ActionFailure {
    /// The failure that a transaction states by this result code and argument.
    pub fn stated(code: i32, argument: i32) -> Self {
        let concerns_all = matches!(code, 32 | 33 | 50);
        Self { code, action: if concerns_all { None } else { u32::try_from(argument).ok() } }
    }

    /// What the code means, if it is a known one.
    pub fn meaning(self) -> Option<&'static str> {
        result_code_meaning(self.code)
    }
}

/// What a result code of the action phase means, if it is a known one.
pub fn result_code_meaning(code: i32) -> Option<&'static str> {
    Some(match code {
        32 => "the list of actions is malformed",
        33 => "more than 255 actions",
        34 => "an invalid action or mode",
        35 => "a message has an invalid source address",
        36 => "a message has an invalid destination address",
        37 => "not enough TON",
        38 => "not enough of an extra currency",
        39 => "a message does not fit in a cell",
        40 => "a message is too large, or its fees cannot be paid",
        41 => "a library to add is not given",
        42 => "the libraries cannot be changed",
        43 => "a library is too large",
        44 => "a message has too many extra currencies",
        45 => "a message has invalid flags",
        46 => "only a special account may change libraries, and only public ones",
        47 => "the messages together are too large",
        50 => "the account's state is too large",
        _ => return None,
    })
}
