//! The global version at which each change of behaviour took effect. TON lists most in `doc/GlobalVersions.md`.
//!
//! The versions at which opcodes were assigned are in `corrections/unassigned.rs`.

/// c7 has the code, the incoming value, the storage fees and the previous blocks.
pub const CODE_IN_CONTEXT: u32 = 4;
/// Looking a library up costs no gas.
pub const FREE_LIBRARY_LOOKUP: u32 = 4;
/// Signature checks after the tenth cost more.
pub const METERED_SIGNATURES: u32 = 4;
/// A message that cannot be sent costs a fine.
pub const ACTION_FINES: u32 = 4;
/// Mode +16 makes a failed action bounce the incoming message.
pub const BOUNCE_ON_FAILURE: u32 = 4;
/// What an account cannot pay for storage is kept as its debt.
pub const STORAGE_DEBTS: u32 = 4;

/// A special account has its full gas in ordinary transactions too.
pub const SPECIAL_GAS_FOR_MESSAGES: u32 = 5;
/// Loading a library costs one cell load, and a library of a library is not followed.
pub const SINGLE_LIBRARY_LOAD: u32 = 5;

/// c7 has the unpacked configuration, the debt and the precompiled gas.
pub const UNPACKED_CONFIG: u32 = 6;

/// A debt that is paid is cleared. Before, it was charged again in every transaction.
pub const DEBTS_ARE_CLEARED: u32 = 7;

/// Mode +2 skips a malformed send, and skipped actions are counted.
pub const MALFORMED_SENDS_ARE_SKIPPED: u32 = 8;
/// The seed is mixed with the account's whole address.
pub const SEED_OF_WHOLE_ADDRESS: u32 = 8;
/// An external message may unfreeze an account.
pub const EXTERNAL_UNFREEZING: u32 = 8;
/// The action phase ignores the fees that a contract writes into a message.
pub const STATED_FEES_ARE_IGNORED: u32 = 8;

/// A reserve's "original balance" is the balance less the incoming value.
pub const ORIGINAL_BALANCE_BY_VALUE: u32 = 9;
/// A reserve of mode +2 also takes what there is of extra currencies.
pub const CLAMPED_EXTRA_RESERVES: u32 = 9;
/// A long chain of continuations costs gas, and each in it gets its arguments.
pub const METERED_JUMPS: u32 = 9;
/// Some more instructions count their operands before they look at one.
pub const UNDERFLOW_COMES_FIRST: u32 = 9;
/// A transaction resolves code that is a library cell for free.
pub const FREE_LIBRARY_CODE: u32 = 9;

/// Modes, fees and sizes leave extra currencies out.
pub const SEPARATE_EXTRA_CURRENCIES: u32 = 10;
/// Addresses are standard and have no anycast.
pub const NO_ANYCAST: u32 = 10;
/// A state that is too large undoes the logical time of the actions, and their fines are collected.
pub const REFUSED_STATE_IS_FINED: u32 = 10;
/// An isolated `RUNVM` pays for free gas before it sets up its child.
pub const FREE_GAS_IS_PAID_FIRST: u32 = 10;

/// c7 has the parameters of the incoming message.
pub const MESSAGE_IN_CONTEXT: u32 = 11;
/// A large account holds the hash of a dictionary of its cells.
pub const STORAGE_DICTIONARY: u32 = 11;
/// No message asks for hypercube routing, or pays for it.
pub const NO_IHR: u32 = 11;
/// `RUNVM` gives a proper null for what its child did not commit.
pub const UNCOMMITTED_IS_NULL: u32 = 11;

/// A message's `ihr_fee` is its extra flags, which can ask for a rich bounce.
pub const EXTRA_FLAGS: u32 = 12;
/// Accounts of the masterchain have a lower limit on their size.
pub const SMALL_MASTERCHAIN_ACCOUNTS: u32 = 12;

/// Most shifts, `AND`, `OR` and `POW2` keep NaN, and quiet ones give it for a count out of range.
pub const NAN_IS_KEPT: u32 = 13;
/// Mode +2 also skips a bad mode, a bad source and bad libraries.
pub const MORE_SENDS_ARE_SKIPPED: u32 = 13;
/// A bounce pays nothing for its extra currencies.
pub const BOUNCED_CURRENCIES_ARE_FREE: u32 = 13;
/// A transaction tells of a deletion for debt, and of a frozen account that is stored as uninitialized.
pub const TRUE_END_STATUS: u32 = 13;

/// The other shifts keep NaN too.
pub const NAN_IS_ALWAYS_KEPT: u32 = 14;
/// Saving a register in a slot that is filled does nothing.
pub const SAVING_TWICE: u32 = 14;
/// Ed25519 refuses two weak keys, `ECRECOVER` takes Ethereum's 27 and 28, and Ristretto multiplies the identity.
pub const STRICTER_CURVES: u32 = 14;
/// `STOPTSTDADDRQ` gives back what it could not store.
pub const REFUSED_ADDRESS_IS_KEPT: u32 = 14;
/// `SENDMSG` ignores the fees written in a message, as the action phase does.
pub const ESTIMATE_IGNORES_STATED_FEES: u32 = 14;
/// A failed action phase gives the incoming value back to the bounce.
pub const FAILURE_RESTORES_VALUE: u32 = 14;

/// Only the masterchain's libraries are seen, and only special accounts change theirs.
pub const ONLY_PUBLIC_LIBRARIES: u32 = 15;
/// The messages of a transaction have a limit together.
pub const TOTAL_MESSAGE_LIMIT: u32 = 15;
/// A failed action phase is fined for the messages that had succeeded too.
pub const UNDONE_SENDS_ARE_FINED: u32 = 15;
