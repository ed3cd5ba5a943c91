//! Amounts of TON and of extra currencies.

use tycho_types::cell::Cell;
use tycho_types::error::Error;
use tycho_types::models::{CurrencyCollection, ExtraCurrencyCollection};
use tycho_types::num::Tokens;

use crate::context::Amounts;

/// A dictionary whose cells are shared can have billions of entries. No account can hold this many.
const MAX_CURRENCIES: usize = 1 << 16;

#[derive(Clone, Debug, Default)]
pub(super) struct Money {
    pub nanotons: u128,
    pub extra: ExtraCurrencyCollection,
}

impl Money {
    /// What an account or an incoming message states, once its dictionary is known to be readable.
    pub fn checked(stated: CurrencyCollection) -> Result<Self, Error> {
        for (index, amount) in stated.other.as_dict().values().enumerate() {
            amount?;
            if index == MAX_CURRENCIES {
                return Err(Error::InvalidData);
            }
        }
        Ok(Self { nanotons: stated.tokens.into_inner(), extra: stated.other })
    }

    pub fn has_extra(&self) -> bool {
        !self.extra.is_empty()
    }

    pub fn is_zero(&self) -> bool {
        self.nanotons == 0 && !self.has_extra()
    }

    /// The root of the dictionary of extra currencies.
    pub fn extra_root(&self) -> Option<&Cell> {
        self.extra.as_dict().root().as_ref()
    }

    pub fn amounts(&self) -> Amounts {
        (self.nanotons, self.extra_root().cloned())
    }

    pub fn plus(&self, other: &Self) -> Result<Self, Error> {
        let extra = if self.has_extra() { self.extra.checked_add(&other.extra)? } else { other.extra.clone() };
        Ok(Self { nanotons: self.nanotons.checked_add(other.nanotons).ok_or(Error::IntOverflow)?, extra })
    }

    /// `None` if there is too little of any currency.
    pub fn minus(&self, other: &Self) -> Option<Self> {
        Some(Self {
            nanotons: self.nanotons.checked_sub(other.nanotons)?,
            extra: self.extra.checked_sub(&other.extra).ok()?,
        })
    }
}

impl From<&Money> for CurrencyCollection {
    fn from(money: &Money) -> Self {
        Self { tokens: Tokens::new(money.nanotons), other: money.extra.clone() }
    }
}
