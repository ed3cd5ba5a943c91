//! A contract's `StateInit`: its code, storage and libraries.

use tycho_types::cell::{Cell, CellBuilder, CellContext, CellSlice, DynCell, HashBytes, Load, Store};
use tycho_types::dict::{Dict, RawDict};
use tycho_types::error::Error;
use tycho_types::models::SimpleLib;

use super::census::Census;
use super::{MAX_MERKLE_DEPTH, Setting};
use crate::{Libraries, since};

/// TON loads at most 1,024 cells to validate something, which is enough for a dictionary of so many entries.
pub(super) const MAX_VALIDATED_ENTRIES: usize = 511;

/// `tycho-types` refuses prefixes that TON takes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct State {
    /// How many bits at the start of the address need not be those of the state's hash.
    pub fixed_prefix: u8,
    /// Two bits: whether it asks for ticks, and for tocks.
    tick_tock: u8,
    pub code: Option<Cell>,
    pub data: Option<Cell>,
    pub libraries: Option<Cell>,
}

fn load_optional(slice: &mut CellSlice<'_>, bits: u16) -> Result<u8, Error> {
    if slice.load_bit()? { slice.load_small_uint(bits) } else { Ok(0) }
}

impl Load<'_> for State {
    fn load_from(slice: &mut CellSlice<'_>) -> Result<Self, Error> {
        let (fixed_prefix, tick_tock) = (load_optional(slice, 5)?, load_optional(slice, 2)?);
        let (code, data, libraries) = Load::load_from(slice)?;
        Ok(Self { fixed_prefix, tick_tock, code, data, libraries })
    }
}

/// As an account writes it: a zero is left out, even if the message that deployed it had one.
impl Store for State {
    fn store_into(&self, builder: &mut CellBuilder, context: &dyn CellContext) -> Result<(), Error> {
        for (value, bits) in [(self.fixed_prefix, 5), (self.tick_tock, 2)] {
            builder.store_bit(value != 0)?;
            if value != 0 {
                builder.store_small_uint(value, bits)?;
            }
        }
        (&self.code, &self.data, &self.libraries).store_into(builder, context)
    }
}

impl State {
    /// The state that is all of a cell.
    pub fn filling(cell: &DynCell) -> Result<Self, Error> {
        let mut slice = cell.as_slice()?;
        let state = Self::load_from(&mut slice)?;
        if slice.is_empty() { Ok(state) } else { Err(Error::InvalidData) }
    }

    /// The state that a message brings.
    pub fn of_message(cell: &Cell) -> Result<Self, Error> {
        let state = Self::filling(cell.as_ref())?;
        if state.has_valid_libraries() { Ok(state) } else { Err(Error::InvalidData) }
    }

    /// Whether its libraries are a dictionary of a flag and a reference. Their keys are not checked.
    pub fn has_valid_libraries(&self) -> bool {
        let libraries = RawDict::<256>::from(self.libraries.clone());
        libraries.values().enumerate().all(|(index, library)| {
            index < MAX_VALIDATED_ENTRIES
                && library.is_ok_and(|library| library.size_bits() == 1 && library.size_refs() == 1)
        })
    }

    pub fn roots(&self) -> impl Iterator<Item = &DynCell> {
        [&self.code, &self.data, &self.libraries].into_iter().filter_map(Option::as_deref)
    }

    fn public_libraries(&self) -> u64 {
        let libraries = Dict::<HashBytes, SimpleLib>::from_raw(self.libraries.clone());
        let readable = libraries.iter().take(Libraries::MAX_ENTRIES).flatten();
        readable.filter(|(key, library)| library.public && key == library.root.repr_hash()).count() as u64
    }

    /// Whether the transaction's account may come to have this state. One that it has already is never refused.
    pub fn fits_limits(&self, setting: &Setting, max_public_libraries: u64) -> bool {
        let none = Self::default();
        let before = setting.before.contents.state().unwrap_or(&none);
        if (&self.code, &self.data, &self.libraries) == (&before.code, &before.data, &before.libraries) {
            return true;
        }
        let max_cells = match setting.is_masterchain() && setting.version >= since::SMALL_MASTERCHAIN_ACCOUNTS {
            true => setting.limits.masterchain_account_cells,
            false => setting.limits.account_cells,
        };
        let census = Census::of(self.roots(), max_cells);
        let publishes = setting.is_masterchain() && self.libraries != before.libraries;
        census.size.cells <= max_cells
            && census.merkle_depth <= MAX_MERKLE_DEPTH
            && !(publishes && self.public_libraries() > max_public_libraries)
    }
}
