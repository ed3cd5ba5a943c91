//! `SENDMSG`, which works out what a message will cost to forward.
//!
//! The root cell is free, but the node rewrites the header, and moves the state and then the body into cells of their
//! own if the root overflows. `tycho-vm` reads messages more strictly than TON and fails with other codes.

use num_bigint::BigInt;
use tycho_types::cell::{Cell, CellSlice, Load, LoadMode, MAX_BIT_LEN, MAX_REF_COUNT};
use tycho_types::models::MsgForwardPrices;
use tycho_vm::{OwnedCellSlice, RcStackValue, Tuple, TupleExt, VmState};

use super::sizes::Size;
use super::stack::{TonStack, operands, results};
use super::{Row, actions, dictionary, version};
use crate::fault::{Fault, Flow, Raised};
use crate::since;

const ESTIMATE_ONLY: i64 = 1024;
const CARRY_BALANCE: u8 = 128;
const CARRY_INCOMING_VALUE: u8 = 64;
const MASTERCHAIN: i32 = -1;
const DEFAULT_MAX_CELLS: u64 = 1 << 13;
const TIMESTAMP_BITS: u16 = 64 + 32;

pub(super) fn rows() -> Vec<Row> {
    vec![Row::replace(16, 0xfb08..=0xfb08, send_message)]
}

#[derive(Clone, Copy)]
struct Address {
    bits: u16,
    /// Absent for an external address.
    workchain: Option<i32>,
}

impl Address {
    /// In a message, anycast and `addr_var` are still read.
    fn read(slice: &mut CellSlice<'_>) -> Option<Self> {
        let (start, tag) = (slice.size_bits(), slice.load_small_uint(2).ok()?);
        if tag >= 2 && slice.load_bit().ok()? {
            let depth = slice.load_small_uint(5).ok().filter(|depth| (1..=30).contains(depth))?;
            slice.skip_first(depth.into(), 0).ok()?;
        }
        let (length, workchain) = match tag {
            0 => (0, None),
            1 => (slice.load_uint(9).ok()?, None),
            2 => (256, Some((slice.load_u8().ok()? as i8).into())),
            _ => (slice.load_uint(9).ok()?, Some(slice.load_u32().ok()? as i32)),
        };
        slice.skip_first(length as u16, 0).ok()?;
        Some(Self { bits: start - slice.size_bits(), workchain })
    }
}

/// An amount, unless it has a leading zero byte, and its length in bits.
fn read_amount(slice: &mut CellSlice<'_>) -> Option<(Option<u128>, u16)> {
    let bits = 8 * u16::from(slice.load_small_uint(4).ok()?);
    let amount = u128::try_from(slice.load_biguint(bits).ok()?).ok()?;
    Some(((amount_bits(&amount.into()) == 4 + bits).then_some(amount), 4 + bits))
}

fn amount_bits(amount: &BigInt) -> u16 {
    4 + amount.bits().next_multiple_of(8) as u16
}

/// What only an internal message has.
struct Transfer {
    value: BigInt,
    has_extra_currencies: bool,
    asks_for_ihr: bool,
    /// The extra flags, which were once the fee of hypercube routing, and their length.
    flags: (Option<u128>, u16),
    /// The forwarding fee that the sender wrote.
    stated_fee: u128,
}

struct Message<'a> {
    destination: Address,
    transfer: Option<Transfer>,
    state: Option<Part<'a>>,
    body: Part<'a>,
}

/// Contents that are in the root cell, or `None` for a reference to them.
type Part<'a> = Option<CellSlice<'a>>;

impl<'a> Message<'a> {
    fn read(mut slice: CellSlice<'a>) -> Option<Self> {
        let is_internal = !slice.load_bit().ok()?;
        let mut asks_for_ihr = false;
        if is_internal {
            asks_for_ihr = !slice.load_bit().ok()?;
            slice.skip_first(2, 0).ok()?;
        } else if !slice.load_bit().ok()? {
            return None;
        }
        Address::read(&mut slice)?;
        let destination = Address::read(&mut slice).filter(|address| address.workchain.is_some() == is_internal)?;
        let mut transfer = None;
        if is_internal {
            transfer = Some(Transfer {
                value: read_amount(&mut slice)?.0?.into(),
                has_extra_currencies: skip_optional(&mut slice, 0, 1)?,
                asks_for_ihr,
                flags: read_amount(&mut slice)?,
                stated_fee: read_amount(&mut slice)?.0.unwrap_or(0),
            });
        }
        slice.skip_first(TIMESTAMP_BITS, 0).ok()?;
        let state = if slice.load_bit().ok()? { Some(read_state(&mut slice)?) } else { None };
        let body = if skip_optional(&mut slice, 0, 1)? { None } else { Some(slice.load_remaining()) };
        slice.is_empty().then_some(Self { destination, transfer, state, body })
    }

    /// Whether the root cell overflows once the node has filled in the header, whose two fees take `fee_bits`.
    fn overflows(&self, source: Address, fee_bits: u16) -> bool {
        let (header_bits, header_refs) = match &self.transfer {
            Some(transfer) => {
                (4 + amount_bits(&transfer.value) + 1 + fee_bits, u8::from(transfer.has_extra_currencies))
            }
            None => (2, 0),
        };
        let mut bits = header_bits + source.bits + self.destination.bits + TIMESTAMP_BITS + 1;
        let mut refs = header_refs;
        for part in self.state.iter().chain([&self.body]) {
            bits += 1 + part.map_or(0, |contents| contents.size_bits());
            refs += part.map_or(1, |contents| contents.size_refs());
        }
        bits > MAX_BIT_LEN || usize::from(refs) > MAX_REF_COUNT
    }
}

/// Skips a flag and, if it is set, a field of this size.
fn skip_optional(slice: &mut CellSlice<'_>, bits: u16, refs: u8) -> Option<bool> {
    let present = slice.load_bit().ok()?;
    (!present || slice.skip_first(bits, refs).is_ok()).then_some(present)
}

fn read_state<'a>(slice: &mut CellSlice<'a>) -> Option<Part<'a>> {
    if skip_optional(slice, 0, 1)? {
        return Some(None);
    }
    let start = *slice;
    // The fixed prefix, tick and tock, code, data and libraries.
    for (bits, refs) in [(5, 0), (2, 0), (0, 1), (0, 1), (0, 1)] {
        skip_optional(slice, bits, refs)?;
    }
    Some(Some(start.get_prefix(start.size_bits() - slice.size_bits(), start.size_refs() - slice.size_refs())))
}

/// The nanotons of a pair in c7's parameters, and whether it has extra currencies.
fn amounts(parameters: &[RcStackValue], index: usize) -> Result<(&BigInt, bool), Fault> {
    let pair = parameters.try_get_ref::<Tuple>(index)?;
    Ok((pair.try_get_ref::<BigInt>(0)?, pair.get(1).is_some_and(|extra| extra.as_cell().is_some())))
}

/// The prices of forwarding, and the most cells that are counted.
fn settings(vm: &VmState<'_>, on_masterchain: bool) -> Result<(MsgForwardPrices, u64), Fault> {
    let parameters = vm.cr.get_c7_params()?;
    if version(vm) < since::UNPACKED_CONFIG {
        let (root, number) = (parameters.try_get(9)?.as_cell().cloned(), if on_masterchain { 24 } else { 25 });
        let prices = dictionary::reference_at(root, Some(number), &vm.gas)?.ok_or(Raised::Unknown)?;
        let prices = vm.gas.load_cell_as_slice(prices, LoadMode::Full)?;
        return Ok((MsgForwardPrices::load_from(&mut prices.apply())?, DEFAULT_MAX_CELLS));
    }
    let config = parameters.try_get_ref::<Tuple>(14)?;
    let setting = |index| Ok::<_, Fault>(config.try_get(index)?.as_cell_slice().map(OwnedCellSlice::apply));
    let prices =
        MsgForwardPrices::load_from(&mut setting(if on_masterchain { 4 } else { 5 })?.ok_or(Raised::Unknown)?)?;
    // After a tag and the limit on bits.
    let max_cells = setting(6)?.map(|limits| limits.get_u32(8 + 32)).transpose()?.map_or(DEFAULT_MAX_CELLS, u64::from);
    Ok((prices, max_cells))
}

/// What a message costs.
struct Fees {
    forwarding: u128,
    ihr: u128,
    /// The bits that the node writes for them.
    bits: u16,
}

impl Fees {
    fn of(transfer: Option<&Transfer>, size: &Size, prices: &MsgForwardPrices, version: u32) -> Self {
        let fractions = u128::from(prices.bit_price) * u128::from(size.bits)
            + u128::from(prices.cell_price) * u128::from(size.cells);
        let price = u128::from(prices.lump_price.wrapping_add(fractions.div_ceil(1 << 16) as u64));
        let Some(transfer) = transfer else { return Self { forwarding: price, ihr: 0, bits: 0 } };

        let (flags, flag_bits) = transfer.flags;
        let forwarding =
            if version < since::ESTIMATE_IGNORES_STATED_FEES { price.max(transfer.stated_fee) } else { price };
        let mut ihr = 0;
        if transfer.asks_for_ihr && version < since::NO_IHR {
            ihr = ((price * u128::from(prices.ihr_price_factor)) >> 16).max(flags.unwrap_or(0));
        }
        let remaining = BigInt::from(forwarding) - ((BigInt::from(forwarding) * prices.first_frac) >> 16_u8);
        let flag_bits = if version >= since::EXTRA_FLAGS { flag_bits } else { amount_bits(&ihr.into()) };
        Self { forwarding, ihr, bits: flag_bits + amount_bits(&remaining) }
    }
}

fn estimate(vm: &VmState<'_>, cell: &Cell, mode: u8) -> Result<u128, Fault> {
    let version = version(vm);
    let counts_currencies = version < since::SEPARATE_EXTRA_CURRENCIES;
    let root = vm.gas.load_cell_as_slice(cell.clone(), LoadMode::Full)?;
    let mut message = Message::read(root.apply()).ok_or(Raised::Unknown)?;
    let parameters = vm.cr.get_c7_params()?;
    let own_address = parameters.try_get(8)?.try_as_cell_slice()?;
    let source =
        Address::read(&mut own_address.apply()).filter(|own| own.workchain.is_some()).ok_or(Raised::RangeCheck)?;
    let on_masterchain = [source, message.destination].iter().any(|address| address.workchain == Some(MASTERCHAIN));
    let (prices, max_cells) = settings(vm, on_masterchain)?;

    // TON loads the root again.
    vm.gas.load_cell_as_slice(cell.clone(), LoadMode::Full)?;
    let mut contents = root.apply();
    if !counts_currencies && message.transfer.as_ref().is_some_and(|transfer| transfer.has_extra_currencies) {
        contents.skip_first(0, 1)?;
    }
    let mut size = Size::default();
    size.add(contents.into_references(), max_cells, &vm.gas)?;

    if let Some(transfer) = &mut message.transfer
        && mode & (CARRY_BALANCE | CARRY_INCOMING_VALUE) != 0
    {
        let carries_balance = mode & CARRY_BALANCE != 0;
        let (carried, has_currencies) = amounts(parameters, if carries_balance { 7 } else { 11 })?;
        transfer.value = if carries_balance { carried.clone() } else { &transfer.value + carried };
        transfer.has_extra_currencies |= has_currencies && counts_currencies;
    }
    let mut fees = Fees::of(message.transfer.as_ref(), &size, &prices, version);
    for moves_state in [true, false] {
        if message.overflows(source, fees.bits) {
            let part = if moves_state { message.state.as_mut() } else { Some(&mut message.body) };
            if let Some(moved) = part.and_then(Option::take) {
                size.cells += 1;
                size.bits += u64::from(moved.size_bits());
                fees = Fees::of(message.transfer.as_ref(), &size, &prices, version);
            }
        }
    }
    Ok(fees.forwarding + fees.ihr)
}

fn send_message(vm: &mut VmState<'_>, _: u32) -> Flow {
    let stack = operands(vm, 2)?;
    let flags = stack.pop_in(0..=2047)?;
    let mode = u8::try_from(flags & !ESTIMATE_ONLY).map_err(|_| Raised::RangeCheck)?;
    let message = stack.pop_cell()?;
    let fee = estimate(vm, &message, mode)?;
    results(vm).push_int(fee)?;
    if flags & ESTIMATE_ONLY == 0 { actions::send(vm, mode, &message) } else { Ok(0) }
}
