//! Keeping a part of the balance from later actions.

use super::list::Amount;
use super::{Purse, Refused, code};
use crate::since;
use crate::transaction::Setting;
use crate::transaction::money::Money;

const ALL_BUT: u8 = 1;
const AT_MOST: u8 = 2;
const ADD_ORIGINAL_BALANCE: u8 = 4;
const NEGATE: u8 = 8;

/// The amount that an action means by its mode, before [`ALL_BUT`] turns it around.
pub(super) fn wanted(
    setting: &Setting,
    purse: &Purse,
    original_balance: Option<&Money>,
    mode: u8,
    amount: &Amount,
) -> Result<Money, Refused> {
    let only_ton = setting.version >= since::SEPARATE_EXTRA_CURRENCIES;
    if mode >= 2 * NEGATE || !amount.is_canonical || only_ton && amount.money.has_extra() {
        return Err(Refused::INVALID);
    }
    let mut original = original_balance.cloned();
    if only_ton && let Some(original) = &mut original {
        original.extra = Default::default();
    }
    let wanted = match (mode & ADD_ORIGINAL_BALANCE != 0, mode & NEGATE != 0) {
        (false, false) => Some(amount.money.clone()),
        (false, true) => None,
        (true, false) => original.and_then(|original| original.plus(&amount.money).ok()),
        (true, true) => original.and_then(|original| original.minus(&amount.money)),
    };
    let mut wanted = wanted.ok_or(Refused::INVALID)?;
    if mode & AT_MOST != 0 {
        wanted.nanotons = wanted.nanotons.min(purse.free.nanotons);
        if setting.version >= since::CLAMPED_EXTRA_RESERVES {
            wanted.extra = wanted.extra.checked_clamp(&purse.free.extra).map_err(|_| Refused::INVALID)?;
        }
    }
    Ok(wanted)
}

/// Returns the nanotons that it reserved.
pub(super) fn set_aside(setting: &Setting, purse: &mut Purse, mode: u8, mut wanted: Money) -> Result<u128, Refused> {
    if wanted.nanotons > purse.free.nanotons {
        return Err(Refused::fatal(code::NOT_ENOUGH_TON));
    }
    let mut rest = purse.free.minus(&wanted).ok_or(Refused::fatal(code::NOT_ENOUGH_CURRENCY))?;
    if mode & ALL_BUT != 0 {
        std::mem::swap(&mut wanted.nanotons, &mut rest.nanotons);
        if setting.version < since::SEPARATE_EXTRA_CURRENCIES {
            std::mem::swap(&mut wanted.extra, &mut rest.extra);
        }
    }
    purse.reserved = purse.reserved.plus(&wanted).map_err(|_| Refused::INVALID)?;
    purse.free = rest;
    Ok(wanted.nanotons)
}
