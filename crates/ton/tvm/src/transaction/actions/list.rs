//! Reading the list of actions (c5). TON checks the form of every action before it carries out the first.

use tycho_types::cell::{Cell, CellSlice, HashBytes, Load};
use tycho_types::dict::RawDict;
use tycho_types::error::Error;
use tycho_types::models::{ExtraCurrencyCollection, IntAddr, OutAction};

use super::code;
use crate::transaction::money::Money;
use crate::transaction::state::{MAX_VALIDATED_ENTRIES, State};

const MAX_ACTIONS: usize = 255;

/// The links of a list, first action first. A list that is refused gives a result code, and how far TON had read it.
pub(super) fn links(list: &Cell) -> Result<Vec<Cell>, (i32, usize)> {
    let (mut links, mut link) = (Vec::new(), list.clone());
    while link.is_exotic() || !link.is_empty() {
        let Some(earlier) = link.reference_cloned(0).filter(|_| !link.is_exotic()) else {
            return Err((code::MALFORMED_LIST, links.len()));
        };
        links.push(std::mem::replace(&mut link, earlier));
        if links.len() > MAX_ACTIONS {
            return Err((code::TOO_MANY_ACTIONS, links.len()));
        }
    }
    links.reverse();
    Ok(links)
}

/// What an action asks for.
pub(super) enum Request<'a> {
    Send { mode: u8, cell: Cell, draft: Box<Draft<'a>> },
    Reserve { mode: u8, amount: Amount },
    SetCode(Cell),
    ChangeLibrary { mode: u8, hash: HashBytes, root: Option<Cell> },
}

impl<'a> Request<'a> {
    pub fn read(link: &'a Cell) -> Result<Self, Error> {
        let slice = &mut link.as_slice()?;
        slice.skip_first(0, 1)?;
        let request = match slice.load_u32()? {
            OutAction::TAG_SEND_MSG => {
                let (mode, cell) = (slice.load_u8()?, slice.get_reference_cloned(0)?);
                Self::Send { mode, cell, draft: Box::new(Draft::read(slice.load_reference_as_slice()?)?) }
            }
            OutAction::TAG_RESERVE => Self::Reserve { mode: slice.load_u8()?, amount: Amount::read(slice)? },
            OutAction::TAG_SET_CODE => Self::SetCode(slice.load_reference_cloned()?),
            OutAction::TAG_CHANGE_LIB => {
                let (mode, root) = (slice.load_small_uint(7)?, Option::<Cell>::load_from(slice)?);
                let hash = root.as_ref().map_or_else(|| slice.load_u256(), |root| Ok(*root.repr_hash()))?;
                Self::ChangeLibrary { mode, hash, root }
            }
            _ => return Err(Error::InvalidTag),
        };
        if slice.is_empty() { Ok(request) } else { Err(Error::InvalidData) }
    }
}

/// The mode of a malformed action that at least begins as a send.
pub(super) fn mode_of_malformed_send(link: &Cell) -> Option<u8> {
    let (tag, mode) = link.parse::<(u32, u8)>().ok()?;
    (tag == OutAction::TAG_SEND_MSG).then_some(mode)
}

/// An amount as a contract wrote it.
#[derive(Default)]
pub(super) struct Amount {
    pub money: Money,
    /// A leading zero byte, or a currency of which there is none, fits the form and is refused at the action's turn.
    pub is_canonical: bool,
}

/// A number after its length in bytes, and whether it has no leading zero byte.
fn read_coins(slice: &mut CellSlice<'_>) -> Result<(u128, bool), Error> {
    let bytes = u32::from(slice.load_small_uint(4)?);
    let mut value = 0_u128;
    for _ in 0..bytes {
        value = value << 8 | u128::from(slice.load_u8()?);
    }
    Ok((value, (u128::BITS - value.leading_zeros()).div_ceil(8) == bytes))
}

impl Amount {
    fn read(slice: &mut CellSlice<'_>) -> Result<Self, Error> {
        let (nanotons, mut is_canonical) = read_coins(slice)?;
        let currencies = RawDict::<32>::load_from(slice)?;
        for (index, amount) in currencies.values().enumerate() {
            let mut amount = amount?;
            let bytes = u16::from(amount.load_small_uint(5)?);
            if index == MAX_VALIDATED_ENTRIES || amount.size_bits() != 8 * bytes || amount.size_refs() > 0 {
                return Err(Error::InvalidData);
            }
            is_canonical &= amount.load_u8().is_ok_and(|first| first != 0);
        }
        let extra = ExtraCurrencyCollection::from_raw(currencies.into_root());
        Ok(Self { money: Money { nanotons, extra }, is_canonical })
    }
}

/// A message as a contract wrote it.
pub(super) struct Draft<'a> {
    pub source: Source,
    pub header: Header<'a>,
    pub state: Option<(Part<'a>, State)>,
    pub body: Part<'a>,
}

pub(super) enum Source {
    /// For the node to fill in.
    Blank,
    External,
    Internal(IntAddr),
}

pub(super) enum Header<'a> {
    Internal(Transfer),
    /// With its destination, which can be any external address.
    External(CellSlice<'a>),
}

/// What only an internal message has.
pub(super) struct Transfer {
    pub ihr_disabled: bool,
    pub bounce: bool,
    pub destination: IntAddr,
    pub value: Amount,
    /// The extra flags, which were once the fee of hypercube routing, and whether they have no leading zero byte.
    pub flags: (u128, bool),
    pub stated_fee: u128,
}

/// A state or a body.
#[derive(Clone)]
pub(super) enum Part<'a> {
    /// In the message's own cell.
    Inline(CellSlice<'a>),
    Reference(Cell),
}

/// `addr_none` or `addr_extern`.
fn read_external_address<'a>(slice: &mut CellSlice<'a>) -> Result<CellSlice<'a>, Error> {
    let bits = match slice.get_small_uint(0, 2)? {
        0b00 => 2,
        0b01 => 2 + 9 + slice.get_uint(2, 9)? as u16,
        _ => return Err(Error::InvalidTag),
    };
    slice.load_prefix(bits, 0)
}

impl Source {
    fn read(slice: &mut CellSlice<'_>) -> Result<Self, Error> {
        if slice.get_bit(0)? {
            return IntAddr::load_from(slice).map(Self::Internal);
        }
        Ok(if read_external_address(slice)?.size_bits() == 2 { Self::Blank } else { Self::External })
    }
}

impl<'a> Draft<'a> {
    fn read(mut message: CellSlice<'a>) -> Result<Self, Error> {
        let slice = &mut message;
        let (source, header) = if slice.load_bit()? {
            if !slice.load_bit()? {
                return Err(Error::InvalidTag);
            }
            (Source::read(slice)?, Header::External(read_external_address(slice)?))
        } else {
            let (ihr_disabled, bounce, _bounced) = <(bool, bool, bool)>::load_from(slice)?;
            let (source, destination) = (Source::read(slice)?, IntAddr::load_from(slice)?);
            let (value, flags, (stated_fee, _)) = (Amount::read(slice)?, read_coins(slice)?, read_coins(slice)?);
            (source, Header::Internal(Transfer { ihr_disabled, bounce, destination, value, flags, stated_fee }))
        };
        // The node writes the logical time and the Unix time.
        slice.skip_first(64 + 32, 0)?;

        let state = match slice.load_bit()? {
            false => None,
            true if slice.load_bit()? => {
                let cell = slice.load_reference_cloned()?;
                let state = State::filling(cell.as_ref())?;
                Some((Part::Reference(cell), state))
            }
            true => {
                let start = *slice;
                let state = State::load_from(slice)?;
                let written =
                    start.get_prefix(start.size_bits() - slice.size_bits(), start.size_refs() - slice.size_refs());
                Some((Part::Inline(written), state))
            }
        };
        let body = match slice.load_bit()? {
            false => Part::Inline(slice.load_remaining()),
            true if slice.get_reference(0)?.is_exotic() => return Err(Error::UnexpectedExoticCell),
            true => Part::Reference(slice.load_reference_cloned()?),
        };
        if slice.is_empty() { Ok(Self { source, header, state, body }) } else { Err(Error::InvalidData) }
    }

    /// The nanotons written in it.
    pub fn value(&self) -> u128 {
        match &self.header {
            Header::Internal(transfer) => transfer.value.money.nanotons,
            Header::External(_) => 0,
        }
    }
}
