//! An incoming message.

use tycho_types::cell::{Cell, CellBuilder, CellSliceRange, Load};
use tycho_types::error::Error;
use tycho_types::models::{CurrencyCollection, IntAddr, StdAddr};
use tycho_types::num::Tokens;
use tycho_vm::OwnedCellSlice;

use super::state::State;

/// An internal message, or an external one that comes in.
#[derive(Clone)]
pub struct Message {
    /// The whole message.
    pub cell: Cell,
    /// Where it is from.
    pub kind: MessageKind,
    /// Where it goes.
    pub destination: IntAddr,
    /// The `StateInit` that it brings.
    pub state: Option<Cell>,
    /// Its body.
    pub body: OwnedCellSlice,
}

/// Where a message is from.
#[derive(Clone)]
pub enum MessageKind {
    /// From an account.
    Internal(Internal),
    /// From outside.
    External,
}

/// What only an internal message has.
#[derive(Clone)]
pub struct Internal {
    /// Whether a failure sends it back.
    pub bounce: bool,
    /// Whether it is one that came back.
    pub bounced: bool,
    /// Who sent it.
    pub sender: IntAddr,
    /// What it carries.
    pub value: CurrencyCollection,
    /// Its extra flags, which before version 12 were the fee of hypercube routing.
    pub flags: Tokens,
    /// What is left of its forwarding fee.
    pub forward_fee: Tokens,
    /// The logical time at which it was sent.
    pub created_lt: u64,
    /// The Unix time at which it was sent.
    pub created_at: u32,
}

impl Message {
    /// Reads a message. `tycho-types` refuses flags that TON lets through, and does not keep the state's cell.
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
            let (flags, forward_fee, created_lt, created_at) = Load::load_from(slice)?;
            let internal = Internal { bounce, bounced, sender, value, flags, forward_fee, created_lt, created_at };
            (MessageKind::Internal(internal), destination)
        };
        let state = match slice.load_bit()? {
            false => None,
            true if slice.load_bit()? => Some(slice.load_reference_cloned()?),
            true => {
                let start = *slice;
                State::load_from(slice)?;
                let (bits, references) = (start.size_bits() - slice.size_bits(), start.size_refs() - slice.size_refs());
                Some(CellBuilder::build_from(start.get_prefix(bits, references))?)
            }
        };
        let body = match slice.load_bit()? {
            false => (slice.range(), cell.clone()),
            true => slice.load_reference_cloned().map(|body| (CellSliceRange::full(body.as_ref()), body))?,
        };
        Ok(Self { cell: cell.clone(), kind, destination, state, body: body.into() })
    }

    /// A cell that holds the sender's address, which for an external message is an external one or none.
    pub(super) fn sender_cell(&self) -> Result<Cell, Error> {
        if let Some(internal) = self.internal() {
            return CellBuilder::build_from(&internal.sender);
        }
        let mut source = self.cell.as_slice()?;
        source.skip_first(2, 0)?;
        let length = if source.get_small_uint(0, 2)? == 1 { 11 + source.get_uint(2, 9)? } else { 2 };
        CellBuilder::build_from(source.get_prefix(length as u16, 0))
    }

    /// The address of the account that gets it, with any anycast applied. A short `addr_var` leads to none.
    pub fn place(&self) -> Option<StdAddr> {
        super::address::place(&self.destination)
    }

    /// What it has as an internal message, if it is one.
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
