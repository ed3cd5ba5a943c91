//! The bounce phase: what is left of a failed message's value goes back to its sender.

use tycho_types::cell::{Cell, CellBuilder, CellFamily, Store};
use tycho_types::error::Error;
use tycho_types::models::{BouncePhase, CurrencyCollection, ExecutedBouncePhase, NoFundsBouncePhase};
use tycho_types::num::Tokens;

use super::actions::Actions;
use super::address::route;
use super::census::Census;
use super::compute::Ended;
use super::money::Money;
use super::prices::{first_part, forwarding_fee};
use super::{Books, Bounce, Internal, Message, Sent, Setting, Skipped, TransactionError};
use crate::since;

/// The extra flags of a message.
const RICH_BOUNCE: u128 = 1;
const WHOLE_BODY: u128 = 2;

const PLAIN_TAG: u32 = 0xffff_ffff;
const RICH_TAG: u32 = 0xffff_fffe;
/// How much of the body a plain bounce carries.
const PLAIN_BITS: u16 = 256;

pub(super) struct Bounced {
    pub phase: BouncePhase,
    pub bounce: Bounce,
    /// The part of the fee that this block collects.
    pub collected: u128,
}

/// The incoming message must be an internal one.
pub(super) fn send_back(
    setting: &Setting,
    books: &mut Books,
    compute: &Result<Ended, Skipped>,
    actions: Option<&Actions>,
) -> Result<Bounced, TransactionError> {
    let (message, internal) = setting.message.as_ref().zip(setting.internal()).ok_or(TransactionError::CannotBounce)?;
    let flags = match setting.version >= since::EXTRA_FLAGS {
        true => internal.flags.into_inner() & (RICH_BOUNCE | WHOLE_BODY),
        false => 0,
    };
    let mut body = CellBuilder::new();
    if flags & RICH_BOUNCE != 0 {
        write_rich_body(&mut body, message, internal, compute, actions)?;
    } else if setting.config.bounces_bodies()? {
        body.store_u32(PLAIN_TAG)?;
        body.store_slice_data(message.body.apply().get_prefix(PLAIN_BITS, 0))?;
    }

    let destination = route(&internal.sender, setting, true)?.ok_or(TransactionError::CannotBounce)?;
    let prices = setting.config.forward_prices(setting.is_masterchain() || destination.is_masterchain())?;
    let currencies = internal.value.other.as_dict().root().as_ref();
    let currencies = currencies.filter(|_| setting.version < since::BOUNCED_CURRENCIES_ARE_FREE);
    let size = Census::of(currencies.into_iter().chain(body.references()).map(Cell::as_ref), u64::MAX).size;
    let fee = forwarding_fee(&prices, size);

    let left = books.incoming.nanotons.checked_sub(books.fees.compute + actions.map_or(0, |actions| actions.fine));
    let Some(left) = left.filter(|&left| left >= fee) else {
        let phase = BouncePhase::NoFunds(NoFundsBouncePhase { msg_size: size.into(), req_fwd_fees: Tokens::new(fee) });
        return Ok(Bounced { phase, bounce: Bounce::Unaffordable(fee), collected: 0 });
    };
    let mut returned = Money { nanotons: left, extra: books.incoming.extra.clone() };
    books.balance = books.balance.minus(&returned).ok_or(Error::IntOverflow)?;
    returned.nanotons -= fee;
    books.fees.bounce = fee;

    let collected = first_part(&prices, fee);
    let (is_external, ihr_disabled, bounce, bounced, has_state) = (false, true, false, true, false);
    let header = (
        (is_external, ihr_disabled, bounce, bounced),
        (&message.destination, destination, CurrencyCollection::from(&returned)),
        (Tokens::new(flags), Tokens::new(fee - collected), setting.start_lt.saturating_add(1), setting.now, has_state),
    );
    books.next_lt = books.next_lt.saturating_add(1);
    let sent = Sent { message: with_body(header, body)?, value: returned.nanotons, fee };
    let (msg_fees, fwd_fees) = (Tokens::new(collected), Tokens::new(fee - collected));
    let phase = BouncePhase::Executed(ExecutedBouncePhase { msg_size: size.into(), msg_fees, fwd_fees });
    Ok(Bounced { phase, bounce: Bounce::Sent(sent), collected })
}

/// The `new_bounce_body` of TON's `block.tlb`, which tells what failed.
fn write_rich_body(
    body: &mut CellBuilder,
    message: &Message,
    internal: &Internal,
    compute: &Result<Ended, Skipped>,
    actions: Option<&Actions>,
) -> Result<(), Error> {
    let original = match internal.flags.into_inner() & WHOLE_BODY != 0 {
        true => message.body.apply(),
        false => message.body.apply().without_references(),
    };
    let info = CellBuilder::build_from((&internal.value, internal.created_lt, internal.created_at))?;
    let (phase, exit_code): (u8, i32) = match (compute, actions) {
        (Err(Skipped::NoState | Skipped::NotImported), _) => (0, -1),
        (Err(Skipped::BadState), _) => (0, -2),
        (Err(Skipped::NoGas), _) => (0, -3),
        (Err(Skipped::Suspended), _) => (0, -4),
        (Ok(ended), None) => (1, ended.computed.exit_code),
        (Ok(_), Some(actions)) => (2, actions.phase.result_code),
    };
    let run = compute.as_ref().ok().map(|ended| (ended.computed.gas as u32, ended.computed.steps as u32));
    (RICH_TAG, CellBuilder::build_from(original)?, info, phase, exit_code, run).store_into(body, Cell::empty_context())
}

/// The body goes into the message's own cell if it fits.
fn with_body(header: impl Store, body: CellBuilder) -> Result<Cell, Error> {
    let mut message = CellBuilder::new();
    header.store_into(&mut message, Cell::empty_context())?;
    let is_inline = message.has_capacity(1 + body.size_bits(), body.size_refs());
    message.store_bit(!is_inline)?;
    if is_inline {
        message.store_builder(&body)?;
    } else {
        message.store_reference(body.build()?)?;
    }
    message.build()
}
