//! A message taken apart, by the scheme of TON's `block.tlb`. It may be one whose header the network has yet to fill in.

use num_bigint::BigInt;
use tycho_types::cell::{Cell, CellSlice};

use super::unpack::{contents, load_address, load_coins, load_maybe_reference};
use crate::target::scalars;

/// A whole message.
pub(crate) struct Envelope<'a> {
    pub header: Header,
    pub state: Option<StateInit>,
    pub body: CellSlice<'a>,
}

/// An address is in the notation of values, where an absent one is `none`.
pub(crate) enum Header {
    Internal(Internal),
    External { sender: String, destination: String, import_fee: BigInt },
    Log { destination: String },
}

pub(crate) struct Internal {
    pub bounce: bool,
    pub bounced: bool,
    pub sender: String,
    pub destination: String,
    pub value: BigInt,
    pub extra_currencies: Option<Cell>,
    pub extra_flags: BigInt,
    pub forward_fee: BigInt,
    pub created_lt: u64,
    pub created_at: u32,
}

/// The contract that a message can deploy.
pub(crate) struct StateInit {
    pub fixed_prefix_length: Option<u64>,
    pub tick_tock: Option<u64>,
    pub code: Option<Cell>,
    pub data: Option<Cell>,
    pub libraries: Option<Cell>,
}

impl<'a> Envelope<'a> {
    /// `None` if the cell is no message.
    pub fn open(cell: &'a Cell) -> Option<Self> {
        let data = &mut contents(cell)?;
        let header = Header::load(data)?;
        let state = match data.load_bit().ok()? {
            false => None,
            true if data.load_bit().ok()? => Some(StateInit::load(&mut data.load_reference_as_slice().ok()?)?),
            true => Some(StateInit::load(data)?),
        };
        let body = if data.load_bit().ok()? { data.load_reference_as_slice().ok()? } else { data.load_remaining() };
        data.is_empty().then_some(Self { header, state, body })
    }
}

impl Header {
    fn load(data: &mut CellSlice<'_>) -> Option<Self> {
        if !data.load_bit().ok()? {
            let _ihr_disabled = data.load_bit().ok()?;
            return Some(Self::Internal(Internal {
                bounce: data.load_bit().ok()?,
                bounced: data.load_bit().ok()?,
                sender: address(data)?,
                destination: address(data)?,
                value: load_coins(data)?,
                extra_currencies: load_maybe_reference(data)?,
                extra_flags: load_coins(data)?,
                forward_fee: load_coins(data)?,
                created_lt: data.load_u64().ok()?,
                created_at: data.load_u32().ok()?,
            }));
        }
        let goes_out = data.load_bit().ok()?;
        let (sender, destination) = (address(data)?, address(data)?);
        if goes_out {
            data.skip_first(64 + 32, 0).ok()?;
            return Some(Self::Log { destination });
        }
        Some(Self::External { sender, destination, import_fee: load_coins(data)? })
    }
}

impl StateInit {
    fn load(data: &mut CellSlice<'_>) -> Option<Self> {
        let mut maybe_number = |bits| data.load_bit().ok()?.then(|| data.load_uint(bits)).transpose().ok();
        let (fixed_prefix_length, tick_tock) = (maybe_number(5)?, maybe_number(2)?);
        Some(Self {
            fixed_prefix_length,
            tick_tock,
            code: load_maybe_reference(data)?,
            data: load_maybe_reference(data)?,
            libraries: load_maybe_reference(data)?,
        })
    }
}

fn address(data: &mut CellSlice<'_>) -> Option<String> {
    scalars::address(load_address(data)?, true)
}
