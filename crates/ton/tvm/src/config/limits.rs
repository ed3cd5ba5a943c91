//! Parameter 43: the limits on the sizes of messages and accounts.

use tycho_types::cell::CellSlice;
use tycho_types::error::Error;

/// The default is what holds without the parameter.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SizeLimits {
    pub message_bits: u64,
    pub message_cells: u64,
    pub library_cells: u64,
    pub external_message_depth: u16,
    pub account_cells: u64,
    pub masterchain_account_cells: u64,
    pub public_libraries: u64,
    /// How many different extra currencies a message may carry.
    pub message_currencies: u64,
    /// How many bits of its address a new account may choose.
    pub fixed_prefix: u8,
    /// From this size on, an account holds the hash of a dictionary of its cells.
    pub cells_for_dictionary: u64,
    pub library_loads: Option<u32>,
    /// Of all messages of a transaction.
    pub total_message_bits: u64,
    pub total_message_cells: u64,
}

impl Default for SizeLimits {
    fn default() -> Self {
        Self {
            message_bits: 1 << 21,
            message_cells: 1 << 13,
            library_cells: 1000,
            external_message_depth: 512,
            account_cells: 1 << 16,
            masterchain_account_cells: 1 << 11,
            public_libraries: 256,
            message_currencies: 2,
            fixed_prefix: 8,
            cells_for_dictionary: 26,
            library_loads: None,
            total_message_bits: 5_242_880,
            total_message_cells: 20_480,
        }
    }
}

impl SizeLimits {
    /// The record has grown at its end over the years, under one tag. What an older one lacks has its default.
    pub fn read(slice: &mut CellSlice<'_>) -> Result<Self, Error> {
        let mut limits = Self::default();
        if !(1..=3).contains(&slice.load_u8()?) {
            return Err(Error::InvalidTag);
        }
        limits.message_bits = slice.load_uint(32)?;
        limits.message_cells = slice.load_uint(32)?;
        limits.library_cells = slice.load_uint(32)?;
        // The depth of committed data, and the bytes of an external message, which only the network's nodes see.
        slice.skip_first(16 + 32, 0)?;
        limits.external_message_depth = slice.load_u16()?;

        let mut next = |bits, default| if slice.is_data_empty() { Ok(default) } else { slice.load_uint(bits) };
        limits.account_cells = next(32, limits.account_cells)?;
        limits.masterchain_account_cells = next(32, limits.masterchain_account_cells)?;
        limits.public_libraries = next(32, limits.public_libraries)?;
        let _deferred_queue_size = next(32, 0)?;
        limits.message_currencies = next(32, limits.message_currencies)?;
        limits.fixed_prefix = next(8, limits.fixed_prefix.into())? as u8;
        limits.cells_for_dictionary = next(32, limits.cells_for_dictionary)?;
        if next(1, 0)? == 1 {
            limits.library_loads = Some(next(32, 0)? as u32);
        }
        limits.total_message_bits = next(32, limits.total_message_bits)?;
        limits.total_message_cells = next(32, limits.total_message_cells)?;
        Ok(limits)
    }
}
