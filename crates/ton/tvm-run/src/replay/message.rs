//! A message, read as far as the compute phase needs it.

use tycho_types::cell::{Cell, CellBuilder, CellSliceRange, Load};
use tycho_types::error::Error;
use tycho_types::models::{CurrencyCollection, IntAddr, StateInit};
use tycho_types::num::Tokens;
use tycho_vm::OwnedCellSlice;

/// An incoming message.
pub(crate) struct Message {
    pub cell: Cell,
    pub kind: MessageKind,
    pub destination: IntAddr,
    pub state: Option<Cell>,
    pub body: OwnedCellSlice,
}

pub(crate) enum MessageKind {
    Internal(Internal),
    External,
}

pub(crate) struct Internal {
    pub bounce: bool,
    pub bounced: bool,
    pub sender: IntAddr,
    pub value: CurrencyCollection,
    pub forward_fee: Tokens,
    pub created_lt: u64,
    pub created_at: u32,
}

impl Message {
    /// `tycho-types` refuses flags that TON lets through, and does not keep the state's cell.
    pub fn parse(cell: &Cell) -> Result<Self, Error> {
        let slice = &mut cell.as_slice()?;
        let (kind, destination) = if slice.load_bit()? {
            if slice.load_bit()? {
                return Err(Error::InvalidTag);
            }
            if slice.load_small_uint(2)? == 1 {
                let length = slice.load_uint(9)?;
                slice.skip_first(length as u16, 0)?;
            }
            let (destination, _import_fee) = <(IntAddr, Tokens)>::load_from(slice)?;
            (MessageKind::External, destination)
        } else {
            let (_ihr_disabled, bounce, bounced) = <(bool, bool, bool)>::load_from(slice)?;
            let (sender, destination, value) = Load::load_from(slice)?;
            let (_flags, forward_fee, created_lt, created_at) = <(Tokens, _, _, _)>::load_from(slice)?;
            let internal = Internal { bounce, bounced, sender, value, forward_fee, created_lt, created_at };
            (MessageKind::Internal(internal), destination)
        };
        let state = match slice.load_bit()? {
            false => None,
            true if slice.load_bit()? => Some(slice.load_reference_cloned()?),
            true => Some(CellBuilder::build_from(StateInit::load_from(slice)?)?),
        };
        let body = match slice.load_bit()? {
            false => (slice.range(), cell.clone()),
            true => slice.load_reference_cloned().map(|body| (CellSliceRange::full(body.as_ref()), body))?,
        };
        Ok(Self { cell: cell.clone(), kind, destination, state, body: body.into() })
    }

    pub fn internal(&self) -> Option<&Internal> {
        match &self.kind {
            MessageKind::Internal(internal) => Some(internal),
            MessageKind::External => None,
        }
    }

    /// The 32 bits that open the body or, in a bounce of the old form, the body that was sent.
    pub fn opcode(&self) -> Option<u32> {
        let body = self.body.apply();
        let bounced = self.internal().is_some_and(|internal| internal.bounced);
        match body.get_u32(0).ok()? {
            u32::MAX if bounced => body.get_u32(32).ok(),
            0xffff_fffe if bounced => body.get_reference_as_slice(0).ok()?.get_u32(0).ok(),
            opcode => Some(opcode),
        }
    }
}
