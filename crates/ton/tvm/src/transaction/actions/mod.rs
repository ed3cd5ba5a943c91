//! The action phase: sending messages, reserving money, and changing code and libraries.
//!
//! Actions work on a [`Purse`], and the account sees their effects only if all of them succeed. Fines and changes of
//! libraries are the exceptions: they last even if the phase fails.

mod library;
mod list;
mod reserve;
mod send;

use tycho_types::cell::Cell;
use tycho_types::models::{AccountStatusChange, ActionPhase, StdAddr};
use tycho_types::num::Tokens;

use self::list::{Request, links, mode_of_malformed_send};
use super::account::Contents;
use super::census::Size;
use super::money::Money;
use super::state::State;
use super::{Action, ActionFailure, ActionKind, Books, Fate, Setting, TransactionError};
use crate::{Committed, since};

/// The phase's result codes, which [`super::result_code_meaning`] explains.
mod code {
    pub const MALFORMED_LIST: i32 = 32;
    pub const TOO_MANY_ACTIONS: i32 = 33;
    pub const INVALID_ACTION: i32 = 34;
    pub const INVALID_SOURCE: i32 = 35;
    pub const INVALID_DESTINATION: i32 = 36;
    pub const NOT_ENOUGH_TON: i32 = 37;
    pub const NOT_ENOUGH_CURRENCY: i32 = 38;
    pub const MESSAGE_DOES_NOT_FIT: i32 = 39;
    pub const MESSAGE_TOO_LARGE: i32 = 40;
    pub const LIBRARY_NOT_GIVEN: i32 = 41;
    pub const LIBRARIES_MALFORMED: i32 = 42;
    pub const LIBRARY_TOO_LARGE: i32 = 43;
    pub const TOO_MANY_CURRENCIES: i32 = 44;
    pub const INVALID_FLAGS: i32 = 45;
    pub const LIBRARY_FORBIDDEN: i32 = 46;
    pub const MESSAGES_TOO_LARGE: i32 = 47;
    pub const STATE_TOO_LARGE: i32 = 50;
}

/// The bit of a send's mode that lets the phase go on without it.
const IGNORE_ERRORS: u8 = 2;
/// The bit of any mode that bounces the incoming message if the action fails.
const BOUNCE_ON_FAILURE: u8 = 16;

/// An action phase that has ended.
pub(super) struct Actions {
    pub phase: ActionPhase,
    pub list: Vec<Action>,
    /// Whether it failed in a way that bounces the incoming message.
    pub bounces: bool,
    /// What a bounce leaves behind for fines, whether or not they were collected.
    pub fine: u128,
}

impl Actions {
    pub fn failure(&self) -> Option<ActionFailure> {
        let phase = &self.phase;
        (!phase.success).then(|| ActionFailure::stated(phase.result_code, phase.result_arg.unwrap_or(0)))
    }
}

/// Why an action was not carried out.
#[derive(Clone, Copy)]
struct Refused {
    code: i32,
    /// Whether a send of mode +2 gets past it.
    can_be_skipped: bool,
}

impl Refused {
    const INVALID: Self = Self::fatal(code::INVALID_ACTION);

    const fn fatal(code: i32) -> Self {
        Self { code, can_be_skipped: false }
    }

    const fn skippable(code: i32) -> Self {
        Self { code, can_be_skipped: true }
    }
}

/// The money and the messages of the actions so far.
struct Purse {
    /// The source of the messages.
    address: StdAddr,
    /// What is neither spent nor reserved.
    free: Money,
    reserved: Money,
    /// What mode +64 would carry.
    incoming: Money,
    /// Already taken from `free`.
    fine: u128,
    /// What the messages that were sent would be fined, if the phase should fail.
    fine_if_undone: u128,
    /// The whole forwarding fees of the messages, and the part of them that this block collects.
    forwarding: u128,
    collected: u128,
    messages: u16,
    size: Size,
    next_lt: u64,
    destroys: bool,
}

struct Phase<'a> {
    setting: &'a Setting,
    purse: Purse,
    original_balance: Option<&'a Money>,
    gas_fee: u128,
    /// The account's state, with the libraries as they are by now.
    state: State,
    new_code: Option<Cell>,
    ended: Actions,
}

/// Carries out what the code committed. The account must be active.
pub(super) fn carry_out(
    setting: &Setting,
    books: &mut Books,
    committed: &Committed,
    original_balance: Option<&Money>,
) -> Result<Actions, TransactionError> {
    let purse = Purse {
        address: books.own_address.clone(),
        free: books.balance.clone(),
        reserved: Money::default(),
        incoming: books.incoming.clone(),
        fine: 0,
        fine_if_undone: 0,
        forwarding: 0,
        collected: 0,
        messages: 0,
        size: Size::default(),
        next_lt: books.next_lt,
        destroys: false,
    };
    let phase = ActionPhase {
        success: false,
        valid: false,
        no_funds: false,
        status_change: AccountStatusChange::Unchanged,
        total_fwd_fees: None,
        total_action_fees: None,
        result_code: 0,
        result_arg: None,
        total_actions: 0,
        special_actions: 0,
        skipped_actions: 0,
        messages_created: 0,
        action_list_hash: *committed.actions.repr_hash(),
        total_message_size: Size::default().into(),
    };
    let mut phase = Phase {
        setting,
        purse,
        original_balance,
        gas_fee: books.fees.compute,
        state: books.contents.state().cloned().unwrap_or_default(),
        new_code: None,
        ended: Actions { phase, list: Vec::new(), bounces: false, fine: 0 },
    };
    match links(&committed.actions) {
        Ok(links) => phase.run(&links, &committed.data, books)?,
        Err((code, read)) => phase.blame(code, read),
    }
    Ok(phase.ended)
}

fn maybe(nanotons: u128) -> Option<Tokens> {
    (nanotons > 0).then_some(Tokens::new(nanotons))
}

/// An action that has not had its turn.
fn describe(link: &Cell, request: Option<&Request<'_>>) -> Action {
    let (kind, mode) = match request {
        Some(Request::Send { mode, cell, draft }) => {
            (ActionKind::Send { message: cell.clone(), value: draft.value(), cost: None, sent: None }, Some(*mode))
        }
        Some(Request::Reserve { mode, amount }) => {
            (ActionKind::Reserve { amount: amount.money.nanotons, reserved: None }, Some(*mode))
        }
        Some(Request::SetCode(code)) => (ActionKind::SetCode(code.clone()), None),
        Some(Request::ChangeLibrary { mode, hash, .. }) => (ActionKind::ChangeLibrary(*hash), Some(*mode)),
        None => (ActionKind::Malformed, mode_of_malformed_send(link)),
    };
    Action { kind, mode, cell: link.clone(), fate: Fate::NotReached, balance: None }
}

impl Phase<'_> {
    fn blame(&mut self, code: i32, index: usize) {
        self.ended.phase.result_code = code;
        self.ended.phase.result_arg = (index > 0).then_some(index as i32);
    }

    fn run(&mut self, links: &[Cell], new_data: &Cell, books: &mut Books) -> Result<(), TransactionError> {
        let requests: Vec<_> = links.iter().map(|link| Request::read(link).ok()).collect();
        self.ended.list = links.iter().zip(&requests).map(|(link, request)| describe(link, request.as_ref())).collect();
        self.ended.phase.total_actions = links.len() as u16;
        if !self.skip_malformed() {
            return Ok(());
        }
        self.ended.phase.valid = true;

        let mut last = links.len().saturating_sub(1);
        let mut failure = None;
        for (index, request) in requests.iter().enumerate() {
            let Some(request) = request else { continue };
            last = index;
            failure = self.take_turn(index, request)?;
            if failure.is_some() {
                break;
            }
        }
        let (purse, phase) = (&self.purse, &mut self.ended.phase);
        (phase.messages_created, phase.total_message_size) = (purse.messages, purse.size.into());
        phase.total_fwd_fees = maybe(purse.forwarding);
        phase.total_action_fees = maybe(purse.collected + purse.fine);

        let mut state = self.state.clone();
        if failure.is_none() {
            state.code = self.new_code.take().or(state.code);
            state.data = Some(new_data.clone());
        }
        // A special account has no limits.
        let fits = self.setting.is_special || state.fits_limits(self.setting, self.setting.limits.public_libraries);
        if fits {
            books.contents = Contents::Active(state);
        }
        match (failure, fits) {
            (None, true) => return self.commit(books),
            (Some(code), true) => self.blame(code, last),
            (_, false) => {
                self.blame(code::STATE_TOO_LARGE, last);
                self.ended.bounces = true;
            }
        }
        self.undo(books, failure.is_none());
        Ok(())
    }

    /// Tells whether the phase can go on, which it can if every malformed action is a send of mode +2.
    fn skip_malformed(&mut self) -> bool {
        let reads_mode = self.setting.version >= since::MALFORMED_SENDS_ARE_SKIPPED;
        for (index, action) in self.ended.list.iter_mut().enumerate() {
            if !matches!(action.kind, ActionKind::Malformed) {
                continue;
            }
            let mode = action.mode.filter(|_| reads_mode).unwrap_or(0);
            if mode & IGNORE_ERRORS == 0 {
                action.fate = Fate::Failed(code::INVALID_ACTION);
                self.ended.bounces = mode & BOUNCE_ON_FAILURE != 0;
                self.blame(code::INVALID_ACTION, index);
                return false;
            }
            action.fate = Fate::Skipped(code::INVALID_ACTION);
            self.ended.phase.skipped_actions += 1;
        }
        true
    }

    /// Tries an action, and returns the result code if it ends the phase.
    fn take_turn(&mut self, index: usize, request: &Request<'_>) -> Result<Option<i32>, TransactionError> {
        let (setting, purse) = (self.setting, &mut self.purse);
        let Actions { phase, list, bounces, .. } = &mut self.ended;
        let action = &mut list[index];
        action.balance = Some(purse.free.nanotons);
        // Before that bit had a meaning it stays in the mode, and makes it invalid.
        let bounce_bit = if setting.version >= since::BOUNCE_ON_FAILURE { BOUNCE_ON_FAILURE } else { 0 };
        let stated_mode = action.mode.unwrap_or(0);
        let mode = stated_mode & !bounce_bit;

        let result = match request {
            Request::Send { cell, draft, .. } => {
                let mut attempt = send::Attempt { setting, purse, draft, mode, gas_fee: self.gas_fee, cost: None };
                let result = attempt.send()?;
                let (message, value, sent) = (cell.clone(), draft.value(), result.clone().ok());
                action.kind = ActionKind::Send { message, value, cost: attempt.cost, sent };
                result.map(drop)
            }
            Request::Reserve { amount, .. } => {
                let wanted = reserve::wanted(setting, purse, self.original_balance, mode, amount);
                let mut reserved = wanted.as_ref().ok().map(|wanted| wanted.nanotons);
                let result = wanted.and_then(|wanted| reserve::set_aside(setting, purse, mode, wanted));
                reserved = result.ok().or(reserved);
                action.kind = ActionKind::Reserve { amount: amount.money.nanotons, reserved };
                result.map(drop)
            }
            Request::SetCode(code) => {
                self.new_code = Some(code.clone());
                Ok(())
            }
            Request::ChangeLibrary { hash, root, .. } => {
                library::change(setting, &mut self.state.libraries, mode, hash, root.as_ref())
            }
        };
        match result {
            Ok(()) => {
                action.fate = Fate::Done;
                phase.special_actions += u16::from(!matches!(request, Request::Send { .. }));
                Ok(None)
            }
            Err(Refused { code, can_be_skipped: true }) if mode & IGNORE_ERRORS != 0 => {
                action.fate = Fate::Skipped(code);
                phase.skipped_actions += u16::from(setting.version >= since::MALFORMED_SENDS_ARE_SKIPPED);
                Ok(None)
            }
            Err(Refused { code, .. }) => {
                action.fate = Fate::Failed(code);
                phase.no_funds = matches!(code, code::NOT_ENOUGH_TON | code::NOT_ENOUGH_CURRENCY);
                *bounces = stated_mode & bounce_bit != 0;
                Ok(Some(code))
            }
        }
    }

    fn commit(&mut self, books: &mut Books) -> Result<(), TransactionError> {
        let purse = &self.purse;
        books.balance = purse.free.plus(&purse.reserved)?;
        books.next_lt = purse.next_lt;
        (books.fees.action, books.fees.forwarding) = (purse.collected, purse.forwarding - purse.collected);
        books.fees.fine = purse.fine;
        if purse.destroys {
            (books.contents, books.destroyed) = (Contents::Nonexistent, true);
            self.ended.phase.status_change = AccountStatusChange::Deleted;
        }
        self.ended.phase.success = true;
        Ok(())
    }

    /// Takes the messages back, and collects the fines.
    fn undo(&mut self, books: &mut Books, only_state_failed: bool) {
        let (version, purse) = (self.setting.version, &self.purse);
        for action in &mut self.ended.list {
            if let ActionKind::Send { sent, .. } = &mut action.kind {
                *sent = None;
            }
        }
        if version < since::FAILURE_RESTORES_VALUE {
            books.incoming = purse.incoming.clone();
        }
        if only_state_failed && version < since::REFUSED_STATE_IS_FINED {
            (books.next_lt, self.ended.fine) = (purse.next_lt, purse.fine);
        } else if version >= since::ACTION_FINES {
            let undone = if version >= since::UNDONE_SENDS_ARE_FINED { purse.fine_if_undone } else { 0 };
            books.fees.fine = (purse.fine + undone).min(books.balance.nanotons);
            books.balance.nanotons -= books.fees.fine;
            (self.ended.phase.total_action_fees, self.ended.fine) = (maybe(books.fees.fine), books.fees.fine);
        }
    }
}
