//! Sending a message.
//!
//! The node fills in the header, which can make the message's cell overflow. It then moves the state, and after that
//! the body, into a cell of its own, and prices the message anew each time.

use tycho_types::cell::{Cell, CellBuilder, CellContext, CellFamily, DynCell, Store};
use tycho_types::error::Error;
use tycho_types::models::{CurrencyCollection, IntAddr, MsgForwardPrices};
use tycho_types::num::Tokens;

use super::list::{Draft, Header, Part, Source, Transfer};
use super::{IGNORE_ERRORS, Purse, Refused, code};
use crate::since;
use crate::transaction::address::route;
use crate::transaction::census::{Census, Size};
use crate::transaction::money::Money;
use crate::transaction::prices::{first_part, forwarding_fee};
use crate::transaction::{MAX_MERKLE_DEPTH, Sent, Setting, TransactionError};

const PAY_FEES_SEPARATELY: u8 = 1;
const DESTROY_IF_EMPTY: u8 = 32;
const CARRY_INCOMING_VALUE: u8 = 64;
const CARRY_BALANCE: u8 = 128;
const CARRY: u8 = CARRY_INCOMING_VALUE | CARRY_BALANCE;

/// The extra flags that have a meaning.
const MAX_FLAGS: u128 = 3;

/// One action that sends.
pub(super) struct Attempt<'a> {
    pub setting: &'a Setting,
    pub purse: &'a mut Purse,
    pub draft: &'a Draft<'a>,
    pub mode: u8,
    pub gas_fee: u128,
    /// What the message takes from the balance, once that is known.
    pub cost: Option<u128>,
}

/// The addresses as they go out, and the prices between them.
struct Route {
    source: IntAddr,
    /// Absent for an external message.
    destination: Option<IntAddr>,
    prices: MsgForwardPrices,
}

/// Where a message's state and body are.
struct Layout<'a> {
    state: Option<Part<'a>>,
    body: Part<'a>,
}

/// What a message of one layout carries and costs.
struct Bill {
    value: Money,
    forwarding_fee: u128,
    ihr_fee: u128,
    /// What is free afterwards.
    rest: Money,
}

impl<'a> Attempt<'a> {
    pub fn send(&mut self) -> Result<Result<Sent, Refused>, TransactionError> {
        let source = match self.check() {
            Ok(source) => source,
            Err(refused) => return Ok(Err(refused)),
        };
        let mut destination = None;
        if let Some(transfer) = self.transfer() {
            destination = route(&transfer.destination, self.setting, self.setting.version < since::NO_ANYCAST)?;
            if destination.is_none() {
                return Ok(Err(Refused::skippable(code::INVALID_DESTINATION)));
            }
        }
        let on_masterchain = self.setting.is_masterchain() || destination.as_ref().is_some_and(IntAddr::is_masterchain);
        let prices = self.setting.config.forward_prices(on_masterchain)?;
        Ok(self.send_along(&Route { source, destination, prices }))
    }

    fn transfer(&self) -> Option<&'a Transfer> {
        match &self.draft.header {
            Header::Internal(transfer) => Some(transfer),
            Header::External(_) => None,
        }
    }

    fn separates_currencies(&self) -> bool {
        self.setting.version >= since::SEPARATE_EXTRA_CURRENCIES
    }

    /// Checks what does not depend on money, and returns the source.
    fn check(&self) -> Result<IntAddr, Refused> {
        let (setting, mode) = (self.setting, self.mode);
        let since_lately = |code| Refused { code, can_be_skipped: setting.version >= since::MORE_SENDS_ARE_SKIPPED };
        let is_known_mode = mode & !(PAY_FEES_SEPARATELY | IGNORE_ERRORS | DESTROY_IF_EMPTY | CARRY) == 0;
        let has_valid_libraries = self.draft.state.as_ref().is_none_or(|(_, state)| state.has_valid_libraries());
        if !is_known_mode || mode & CARRY == CARRY || !has_valid_libraries {
            return Err(since_lately(code::INVALID_ACTION));
        }
        match self.transfer() {
            None if mode & !(PAY_FEES_SEPARATELY | IGNORE_ERRORS) != 0 => return Err(Refused::INVALID),
            Some(transfer) if !transfer.value.is_canonical => return Err(Refused::INVALID),
            Some(&Transfer { flags: (flags, is_canonical), .. })
                if setting.version >= since::EXTRA_FLAGS && (flags > MAX_FLAGS || !is_canonical) =>
            {
                return Err(Refused::skippable(code::INVALID_FLAGS));
            }
            _ => {}
        }
        let own = &self.purse.address;
        match &self.draft.source {
            Source::Blank => Ok(IntAddr::Std(own.clone())),
            Source::Internal(IntAddr::Std(stated)) if stated == own || *stated == setting.before.address => {
                Ok(IntAddr::Std(stated.clone()))
            }
            Source::Internal(_) | Source::External => Err(since_lately(code::INVALID_SOURCE)),
        }
    }

    fn send_along(&mut self, route: &Route) -> Result<Sent, Refused> {
        let limits = &self.setting.limits;
        if self.separates_currencies()
            && let Some(transfer) = self.transfer()
            && transfer.value.money.extra.as_dict().keys().count() as u64 > limits.message_currencies
        {
            return Err(Refused::skippable(code::TOO_MANY_CURRENCIES));
        }
        let is_fined = self.setting.version >= since::ACTION_FINES && !self.setting.is_special;
        let fine_per_cell = if is_fined { u128::from(route.prices.cell_price >> 16) / 4 } else { 0 };
        // Counting a cell is work, so no more are counted than the sender could be fined for.
        let affordable = if is_fined { self.funds_for_fine()?.checked_div(fine_per_cell) } else { None };
        let max_cells = affordable.unwrap_or(u128::MAX).min(limits.message_cells.into()) as u64;

        let mut layout =
            Layout { state: self.draft.state.as_ref().map(|(part, _)| part.clone()), body: self.draft.body.clone() };
        loop {
            let (size, merkle_depth) = self.measure(&layout, max_cells);
            let fine = fine_per_cell * u128::from(size.cells.min(max_cells));
            let refused =
                if size.cells > max_cells || size.bits > limits.message_bits || merkle_depth > MAX_MERKLE_DEPTH {
                    Refused::skippable(code::MESSAGE_TOO_LARGE)
                } else {
                    match self.post(route, &layout, size) {
                        Ok(sent) => {
                            self.purse.fine_if_undone += fine;
                            return Ok(sent);
                        }
                        Err(Refused { code: code::MESSAGE_DOES_NOT_FIT, .. }) if layout.move_a_part() => continue,
                        Err(refused) => refused,
                    }
                };
            let fine = fine.min(self.purse.free.nanotons);
            self.purse.free.nanotons -= fine;
            self.purse.fine += fine;
            return Err(refused);
        }
    }

    /// A message that pays its fees from its value is fined no more than that value.
    fn funds_for_fine(&self) -> Result<u128, Refused> {
        let free = self.purse.free.nanotons;
        match self.transfer() {
            Some(transfer) if self.mode & (CARRY_BALANCE | PAY_FEES_SEPARATELY) == 0 => {
                Ok(self.nanotons_asked(transfer)?.min(free))
            }
            _ => Ok(free),
        }
    }

    /// The nanotons that a message is to carry, before any fees are taken from them.
    fn nanotons_asked(&self, transfer: &Transfer) -> Result<u128, Refused> {
        let written = transfer.value.money.nanotons;
        if self.mode & CARRY_BALANCE != 0 {
            return Ok(self.purse.free.nanotons);
        } else if self.mode & CARRY_INCOMING_VALUE == 0 {
            return Ok(written);
        } else if self.setting.message.is_none() {
            // A tick or a tock has no value to carry on, not even none.
            return Err(Refused::skippable(code::NOT_ENOUGH_TON));
        }
        let spent = if self.mode & PAY_FEES_SEPARATELY == 0 { self.gas_fee + self.purse.fine } else { 0 };
        (written + self.purse.incoming.nanotons).checked_sub(spent).ok_or(Refused::skippable(code::NOT_ENOUGH_TON))
    }

    /// The size without the root, which is what is paid for, and the Merkle depth.
    fn measure(&self, layout: &Layout<'_>, max_cells: u64) -> (Size, u8) {
        let mut roots: Vec<&DynCell> = Vec::new();
        for part in layout.state.iter().chain([&layout.body]) {
            match part {
                Part::Inline(contents) => roots.extend(contents.references()),
                Part::Reference(cell) => roots.push(cell.as_ref()),
            }
        }
        if let Some(transfer) = self.transfer().filter(|_| !self.separates_currencies()) {
            roots.extend(transfer.value.money.extra_root().map(Cell::as_ref));
        }
        let census = Census::of(roots, max_cells);
        (census.size, census.merkle_depth)
    }

    fn bill(&mut self, prices: &MsgForwardPrices, size: Size) -> Result<Bill, Refused> {
        let (version, too_little) = (self.setting.version, Refused::skippable(code::NOT_ENOUGH_TON));
        let price = if self.setting.is_special { 0 } else { forwarding_fee(prices, size) };
        let (mut forwarding_fee, mut ihr_fee, mut value) = (price, 0, Money::default());
        let mut pays_separately = true;
        if let Some(transfer) = self.transfer() {
            let (stated_ihr_fee, stated_fee) = match version < since::STATED_FEES_ARE_IGNORED {
                true => (transfer.flags.0, transfer.stated_fee),
                false => (0, 0),
            };
            forwarding_fee = price.max(stated_fee);
            if !transfer.ihr_disabled && version < since::NO_IHR {
                ihr_fee = ((price * u128::from(prices.ihr_price_factor)) >> 16).max(stated_ihr_fee);
            }
            let written = &transfer.value.money;
            value = match self.mode & CARRY {
                _ if self.separates_currencies() => written.clone(),
                CARRY_BALANCE => self.purse.free.clone(),
                CARRY_INCOMING_VALUE => written.plus(&self.purse.incoming).map_err(|_| too_little)?,
                _ => written.clone(),
            };
            value.nanotons = self.nanotons_asked(transfer)?;
            pays_separately = self.mode & (PAY_FEES_SEPARATELY | CARRY_BALANCE) == PAY_FEES_SEPARATELY;
        }

        let fees = forwarding_fee + ihr_fee;
        let taken = Money { nanotons: value.nanotons + if pays_separately { fees } else { 0 }, ..value.clone() };
        self.cost = Some(taken.nanotons.max(fees));
        value.nanotons = taken.nanotons.checked_sub(fees).ok_or(too_little)?;
        if taken.nanotons > self.purse.free.nanotons {
            return Err(too_little);
        }
        let rest = self.purse.free.minus(&taken).ok_or(Refused::skippable(code::NOT_ENOUGH_CURRENCY))?;
        Ok(Bill { value, forwarding_fee, ihr_fee, rest })
    }

    /// Sends the message in this layout, if it can be paid for and fits.
    fn post(&mut self, route: &Route, layout: &Layout<'_>, size: Size) -> Result<Sent, Refused> {
        let bill = self.bill(&route.prices, size)?;
        let fee = bill.forwarding_fee + bill.ihr_fee;
        let collected = if self.transfer().is_some() { first_part(&route.prices, bill.forwarding_fee) } else { fee };
        let message = self.write(route, layout, &bill, collected);
        let message = message.map_err(|_| Refused::skippable(code::MESSAGE_DOES_NOT_FIT))?;

        let (limits, separates_currencies) = (&self.setting.limits, self.separates_currencies());
        let total = self.purse.size.plus(size.with_root(message.bit_len()));
        if self.setting.version >= since::TOTAL_MESSAGE_LIMIT
            && (total.cells > limits.total_message_cells || total.bits > limits.total_message_bits)
        {
            return Err(Refused::skippable(code::MESSAGES_TOO_LARGE));
        }
        let purse = &mut *self.purse;
        (purse.free, purse.size) = (bill.rest, total);
        purse.forwarding += fee;
        purse.collected += collected;
        purse.messages += 1;
        purse.next_lt = purse.next_lt.saturating_add(1);
        if self.mode & CARRY != 0 {
            purse.incoming.nanotons = 0;
            if !separates_currencies {
                purse.incoming = Money::default();
            }
        }
        if self.mode & (CARRY_BALANCE | DESTROY_IF_EMPTY) == CARRY_BALANCE | DESTROY_IF_EMPTY {
            purse.destroys = purse.reserved.is_zero();
        }
        Ok(Sent { message, value: bill.value.nanotons, fee })
    }

    fn write(&self, route: &Route, layout: &Layout<'_>, bill: &Bill, collected: u128) -> Result<Cell, Error> {
        let (mut message, context, version) = (CellBuilder::new(), Cell::empty_context(), self.setting.version);
        match &self.draft.header {
            Header::External(destination) => {
                (true, true, &route.source, destination).store_into(&mut message, context)?
            }
            Header::Internal(transfer) => {
                let (is_external, ihr_disabled, bounced) =
                    (false, transfer.ihr_disabled || version >= since::NO_IHR, false);
                let flags = if version >= since::EXTRA_FLAGS { transfer.flags.0 } else { bill.ihr_fee };
                let header = (
                    (is_external, ihr_disabled, transfer.bounce, bounced),
                    (&route.source, route.destination.as_ref().unwrap_or(&transfer.destination)),
                    (
                        CurrencyCollection::from(&bill.value),
                        Tokens::new(flags),
                        Tokens::new(bill.forwarding_fee - collected),
                    ),
                );
                header.store_into(&mut message, context)?;
            }
        }
        (self.purse.next_lt, self.setting.now, &layout.state, &layout.body).store_into(&mut message, context)?;
        message.build()
    }
}

impl Store for Part<'_> {
    fn store_into(&self, builder: &mut CellBuilder, context: &dyn CellContext) -> Result<(), Error> {
        match self {
            Self::Inline(contents) => (false, contents).store_into(builder, context),
            Self::Reference(cell) => (true, cell).store_into(builder, context),
        }
    }
}

impl Layout<'_> {
    /// Makes room in the root. A state is moved only if that frees a reference. False if nothing is left to move.
    fn move_a_part(&mut self) -> bool {
        let frees_a_reference = matches!(&self.state, Some(Part::Inline(state)) if state.size_refs() >= 2);
        let part = self.state.as_mut().filter(|_| frees_a_reference).unwrap_or(&mut self.body);
        let Part::Inline(contents) = part else { return false };
        let Some(cell) = CellBuilder::build_from(*contents).ok().filter(|_| !contents.is_empty()) else { return false };
        *part = Part::Reference(cell);
        true
    }
}
