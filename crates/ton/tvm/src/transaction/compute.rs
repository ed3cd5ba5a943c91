//! The compute phase: whether code runs, which, with what input, and what its run costs.

use num_bigint::BigUint;
use num_traits::ToPrimitive;
use sha2::{Digest, Sha256};
use tycho_types::cell::{Cell, CellBuilder, HashBytes};
use tycho_types::models::{GasLimitsPrices, StdAddr};
use tycho_vm::SafeRc;

use super::account::Contents;
use super::address::{MAX_ANYCAST, anycast_depth, anycast_to, with_prefix};
use super::money::Money;
use super::prices::{gas_bought, gas_fee, raised_gas_limit};
use super::state::State;
use super::{Block, Books, Computed, Refusal, Setting, Skipped, TransactionError, malformed};
use crate::context::{Context, MessageContext};
use crate::{Committed, Entry, GasLimits, Invocation, OUT_OF_GAS, Outcome, since};

const TICK_TOCK_METHOD: i32 = -2;
/// The exit code of a contract that has a state without code: the complement of TVM's fatal error.
const NO_CODE: i32 = !12;

/// What is to happen in the compute phase.
pub(super) enum Plan {
    /// An external message did not get that far.
    Refused(Refusal),
    Skipped(Skipped),
    Runs(Box<Run>),
}

/// A run of TVM that is about to start.
pub(super) struct Run {
    /// Absent if the state has no code.
    pub invocation: Option<Invocation>,
    pub is_from_message: bool,
    pub precompiled_gas: Option<u64>,
    state: State,
    /// As the transaction states them. Precompiled code runs with more.
    gas: GasLimits,
    original_balance: Option<Money>,
}

/// A run of TVM that has ended.
pub(super) struct Ended {
    pub computed: Computed,
    pub accepted: bool,
    pub gas: GasLimits,
    /// The argument of the exception, if that is a small integer.
    pub exit_argument: i32,
    pub committed: Option<Committed>,
    pub initial_data: Option<Cell>,
    /// What mode +4 of a reserve refers to. Absent if it would be negative.
    pub original_balance: Option<Money>,
}

/// `sent` is the state in the incoming message.
pub(super) fn plan(
    block: &Block,
    setting: &Setting,
    books: &mut Books,
    sent: Option<State>,
) -> Result<Plan, TransactionError> {
    let gas = gas_limits(setting, books);
    if books.balance.nanotons == 0 || gas.limit == 0 && gas.credit == 0 {
        return Ok(Plan::Skipped(Skipped::NoGas));
    }
    let is_from_message = books.contents.state().is_none();
    let state = match choose_state(setting, books, sent.as_ref())? {
        Ok(state) => state,
        Err(why) => return Ok(Plan::Skipped(why)),
    };
    if setting.version >= since::NO_ANYCAST {
        books.stated_address = setting.before.address.clone();
        books.own_address = setting.before.address.clone();
    }

    let precompiled_gas = match (&state.code, &setting.message) {
        (Some(code), Some(_)) => setting.config.precompiled_gas(code)?,
        _ => None,
    };
    if precompiled_gas.is_some_and(|fixed| fixed > gas.limit) {
        return Ok(Plan::Skipped(Skipped::NoGas));
    }
    let original_balance = original_balance(setting, books);
    let mut run = Run { invocation: None, is_from_message, precompiled_gas, state, gas, original_balance };
    if let Some(code) = &run.state.code {
        run.invocation = Some(run.invoke(code, block, setting, books, sent.as_ref())?);
    }
    Ok(Plan::Runs(Box::new(run)))
}

fn gas_limits(setting: &Setting, books: &Books) -> GasLimits {
    let raised = raised_gas_limit(&setting.before.address, setting.version, setting.now);
    let prices = GasLimitsPrices { gas_limit: raised.unwrap_or(setting.gas_prices.gas_limit), ..setting.gas_prices };
    let max = if setting.is_special { prices.special_gas_limit } else { gas_bought(&prices, books.balance.nanotons) };
    let has_all = setting.message.is_none() || setting.is_special && setting.version >= since::SPECIAL_GAS_FOR_MESSAGES;
    GasLimits {
        limit: if has_all { max } else { gas_bought(&prices, books.incoming.nanotons).min(max) },
        max,
        credit: if setting.is_external() { prices.gas_credit.min(max) } else { 0 },
    }
}

fn original_balance(setting: &Setting, books: &Books) -> Option<Money> {
    if setting.version >= since::ORIGINAL_BALANCE_BY_VALUE {
        return books.balance.minus(&books.incoming);
    }
    setting.before.balance.minus(&Money { nanotons: books.fees.import + books.fees.storage, ..Money::default() })
}

/// The account's own state, or the message's if that deploys or unfreezes it.
fn choose_state(
    setting: &Setting,
    books: &mut Books,
    sent: Option<&State>,
) -> Result<Result<State, Skipped>, TransactionError> {
    let sent_hash = setting.message.as_ref().and_then(|message| message.state.as_ref()).map(|cell| *cell.repr_hash());
    let Some((sent, hash)) = sent.zip(sent_hash) else {
        return Ok(books.contents.state().cloned().ok_or(Skipped::NoState));
    };
    let (address, version) = (&setting.before.address, setting.version);
    let is_foreign_external = setting.is_external() && hash != address.address;
    let may_be_foreign = version >= since::EXTERNAL_UNFREEZING;
    let was_frozen = matches!(setting.before.contents, Contents::Frozen(_));
    let fits = match &books.contents {
        Contents::Active(own) if !is_foreign_external => return Ok(Ok(own.clone())),
        Contents::Uninitialized if setting.config.is_suspended(address, setting.now)? => {
            return Ok(Err(Skipped::Suspended));
        }
        Contents::Uninitialized => can_deploy(setting, sent, hash),
        Contents::Frozen(frozen) => {
            was_frozen
                && *frozen == hash
                && sent.fixed_prefix == anycast_depth(&books.stated_address)
                && sent.fits_limits(setting, setting.limits.public_libraries)
        }
        Contents::Active(_) | Contents::Nonexistent => false,
    };
    if !fits || is_foreign_external && !may_be_foreign {
        return Ok(Err(Skipped::BadState));
    }
    if !was_frozen && version < since::NO_ANYCAST {
        let anycast = anycast_to(&address.address, sent.fixed_prefix)?;
        books.own_address = StdAddr { anycast, workchain: address.workchain, address: hash };
    }
    Ok(Ok(sent.clone()))
}

fn can_deploy(setting: &Setting, state: &State, hash: HashBytes) -> bool {
    let (address, version) = (setting.before.address.address, setting.version);
    let max_prefix = if version >= since::NO_ANYCAST { setting.limits.fixed_prefix } else { MAX_ANYCAST };
    state.fixed_prefix <= max_prefix.min(MAX_ANYCAST)
        && with_prefix(hash, &address.0, state.fixed_prefix) == address
        && (state.libraries.is_none() || version < since::ONLY_PUBLIC_LIBRARIES)
        && state.fits_limits(setting, 0)
}

/// The seed that code gets.
fn seed(block: &Block, setting: &Setting) -> HashBytes {
    let address = &setting.before.address.address.0;
    let hash = Sha256::new().chain_update(block.seed);
    HashBytes(match setting.version >= since::SEED_OF_WHOLE_ADDRESS {
        true => hash.chain_update(address).finalize().into(),
        // The node read 256 bits from a copy of the first 32, which lay just before the address in its memory.
        false => hash.chain_update(&address[..4]).chain_update(&address[..28]).finalize().into(),
    })
}

fn first_stack(setting: &Setting, books: &Books) -> Vec<Entry> {
    let balance = Entry::integer(books.balance.nanotons);
    match &setting.message {
        Some(message) => vec![
            balance,
            Entry::integer(books.incoming.nanotons),
            Entry::cell(message.cell.clone()),
            SafeRc::new_dyn_value(message.body.clone()).into(),
            Entry::boolean(setting.is_external()),
        ],
        None => {
            let address = Entry::integer(BigUint::from_bytes_be(setting.before.address.address.as_slice()));
            vec![balance, address, Entry::boolean(setting.is_tock), Entry::integer(TICK_TOCK_METHOD)]
        }
    }
}

fn message_context(setting: &Setting) -> Result<MessageContext, TransactionError> {
    let Some(message) = &setting.message else { return Ok(MessageContext::default()) };
    let (sender, state) = (Some(message.sender_cell()?), message.state.clone());
    Ok(match message.internal() {
        Some(internal) => MessageContext {
            bounce: internal.bounce,
            bounced: internal.bounced,
            sender,
            forward_fee: internal.forward_fee.into_inner(),
            created_lt: internal.created_lt,
            created_at: internal.created_at,
            value: internal.value.tokens.into_inner(),
            state,
        },
        None => MessageContext { sender, state, ..MessageContext::default() },
    })
}

impl Run {
    fn invoke(
        &self,
        code: &Cell,
        block: &Block,
        setting: &Setting,
        books: &Books,
        sent: Option<&State>,
    ) -> Result<Invocation, TransactionError> {
        let version = setting.version;
        let mut libraries = block.libraries.clone();
        if version < since::ONLY_PUBLIC_LIBRARIES {
            for own in [Some(&self.state), sent].into_iter().filter_map(|state| state?.libraries.as_ref()) {
                libraries.insert_dictionary(own).map_err(malformed("account's dictionary of libraries"))?;
            }
        }
        let context = Context {
            config: &setting.config,
            now: setting.now,
            block_time: setting.block_time,
            logical_time: setting.start_lt,
            seed: seed(block, setting),
            balance: books.balance.amounts(),
            address: CellBuilder::build_from(&books.own_address)?,
            code,
            incoming: books.incoming.amounts(),
            storage_fees: books.fees.storage,
            previous_blocks: block.previous_blocks.clone(),
            debt: books.debt,
            precompiled_gas: self.precompiled_gas,
            message: message_context(setting)?,
        };
        let mut gas = self.gas;
        if self.precompiled_gas.is_some() {
            // Its price is fixed, so it may take all that any code may.
            let prices = &setting.gas_prices;
            let most = if setting.is_special { prices.special_gas_limit } else { prices.gas_limit };
            gas = GasLimits { limit: most, max: most, credit: if gas.credit > 0 { most } else { 0 } };
        }
        Ok(Invocation {
            code: code.clone(),
            data: self.state.data.clone().unwrap_or_default(),
            libraries,
            library_limit: setting.limits.library_loads,
            version,
            stack: first_stack(setting, books),
            context: vec![context.parameters(version)?],
            gas,
            jumps_to_library: version < since::FREE_LIBRARY_CODE,
            ignore_signatures: block.ignore_signatures,
        })
    }

    /// Books the gas, and gives the account the state that ran.
    pub fn settle(
        &self,
        outcome: Option<&Outcome>,
        setting: &Setting,
        books: &mut Books,
    ) -> Result<Ended, TransactionError> {
        let mut ended = Ended {
            computed: Computed { exit_code: NO_CODE, gas: 0, steps: 0, success: false },
            accepted: self.gas.credit == 0,
            gas: self.gas,
            exit_argument: 0,
            committed: None,
            initial_data: self.state.data.clone(),
            original_balance: self.original_balance.clone(),
        };
        let mut top = None;
        if self.invocation.is_some() {
            let outcome = outcome.ok_or(TransactionError::NotRun)?;
            let (gas, steps) = match self.precompiled_gas {
                Some(_) if outcome.exit_code == OUT_OF_GAS => return Err(TransactionError::PrecompiledOutOfGas),
                Some(fixed) => (fixed, 0),
                None if outcome.accepted => (outcome.gas.min(outcome.gas_limit), outcome.steps),
                None => (outcome.gas, outcome.steps),
            };
            ended.accepted = outcome.accepted;
            ended.committed = outcome.committed.clone().filter(|_| outcome.accepted);
            ended.computed = Computed { exit_code: outcome.exit_code, gas, steps, success: ended.committed.is_some() };
            top = outcome.stack.last();
        }
        if !ended.computed.success {
            ended.exit_argument = top.and_then(Entry::as_integer).and_then(ToPrimitive::to_i32).unwrap_or(0);
        }
        if ended.accepted {
            let fee = if setting.is_special { 0 } else { gas_fee(&setting.gas_prices, ended.computed.gas) };
            books.fees.compute = fee.min(books.balance.nanotons);
            books.balance.nanotons -= books.fees.compute;
            books.contents = Contents::Active(self.state.clone());
        }
        Ok(ended)
    }
}
