//! Messages and out-actions, by the schemes of TON's `block.tlb`.

use num_bigint::BigInt;
use stackmark_map::target::Kind;
use stackmark_map::target::State::Live;
use stackmark_map::{Tables, TypeId};
use tycho_types::cell::{Cell, CellSlice};
use tycho_types::models::OutAction;

use super::item::{Item, RAW_CELL};
use super::unpack::{contents, load_address, load_coins, load_maybe_reference, opcode, slice_entry, unpack};
use crate::Entry;
use crate::target::scalars;

type Fields = Vec<(&'static str, Item)>;

/// Which way a message goes. The header of one that is being sent has fields that the network has yet to fill in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Direction {
    In,
    Out,
}

/// `data` as the one of `types` that it is exactly. If it could be two of them, there is no telling which.
pub(super) fn one_of(tables: &Tables, types: impl Iterator<Item = TypeId>, data: CellSlice<'_>) -> Option<Item> {
    let mut readings = types.filter_map(|ty| Some(Item::whole(ty, unpack(tables, ty, data)?, Live)));
    readings.next().filter(|_| readings.next().is_none())
}

/// `None` if the cell is no message that can go this way.
pub(super) fn message(tables: &Tables, cell: &Cell, direction: Direction) -> Option<Item> {
    let data = &mut contents(cell)?;
    let interface = &tables.interface;
    let (name, header, types) = match (data.load_bit().ok()?, direction) {
        (false, _) => {
            let (bounced, header) = internal_header(data, direction)?;
            let types = if direction == Direction::In { &interface.incoming } else { &interface.outgoing };
            // What bounces back is a cut or wrapped copy of a body, not a body.
            ("InternalMessage", header, if bounced { &[] } else { types.as_slice() })
        }
        (true, Direction::In) => {
            (!data.load_bit().ok()?).then_some(())?;
            let header = vec![("sender", address(data)?), ("destination", address(data)?), ("importFee", coins(data)?)];
            ("ExternalMessage", header, interface.incoming_external.as_slice())
        }
        (true, Direction::Out) => {
            data.load_bit().ok()?.then_some(())?;
            load_address(data)?;
            let header = vec![("destination", address(data)?)];
            data.skip_first(64 + 32, 0).ok()?;
            ("LogMessage", header, interface.outgoing_external.as_slice())
        }
    };
    let state_init = match data.load_bit().ok()? {
        false => None,
        true if data.load_bit().ok()? => Some(state_init(&mut data.load_reference_as_slice().ok()?)?),
        true => Some(state_init(data)?),
    };
    let body = if data.load_bit().ok()? { data.load_reference_as_slice().ok()? } else { data.load_remaining() };
    data.is_empty().then_some(())?;

    // A body can be built by hand, so without an opcode it is of a type only if the contract accepts no other.
    let is_sure = |ty: &TypeId| opcode(tables, *ty).is_some() || (direction == Direction::In && types.len() == 1);
    let body = match one_of(tables, types.iter().copied().filter(is_sure), body) {
        Some(typed) => typed,
        None => Item::Untyped(slice_entry(body)?, Live),
    };
    let last = state_init.map(|it| ("stateInit", it)).into_iter().chain([(RAW_CELL, raw(Some(cell.clone())))]);
    Some(Item::record(name, [("body", body)].into_iter().chain(header).chain(last)))
}

/// Whether the message has bounced, and the fields that say something.
fn internal_header(data: &mut CellSlice<'_>, direction: Direction) -> Option<(bool, Fields)> {
    let (_ihr_disabled, bounce, bounced) = (data.load_bit().ok()?, data.load_bit().ok()?, data.load_bit().ok()?);
    let (sender, destination, value) = (address(data)?, address(data)?, coins(data)?);
    let extra_currencies = load_maybe_reference(data)?;
    let (extra_flags, forward_fee) = (number(load_coins(data)?), coins(data)?);
    let (logical_time, time) = (number(data.load_u64().ok()?), number(data.load_u32().ok()?));
    let flag = |value: bool| Item::scalar("bool", Kind::Boolean(value), Live);

    let mut fields = vec![("value", value), ("destination", destination), ("bounce", flag(bounce))];
    fields.extend(extra_currencies.map(|root| ("extraCurrencies", raw(Some(root)))));
    fields.push(("extraFlags", extra_flags));
    if direction == Direction::In {
        fields.insert(0, ("sender", sender));
        fields.extend([("bounced", flag(bounced)), ("forwardFee", forward_fee)]);
        fields.extend([("createdLt", logical_time), ("createdAt", time)]);
    }
    Some((bounced && direction == Direction::In, fields))
}

fn state_init(data: &mut CellSlice<'_>) -> Option<Item> {
    let mut fields = Fields::new();
    for (name, bits) in [("fixedPrefixLength", 5), ("tickTock", 2)] {
        if data.load_bit().ok()? {
            fields.push((name, number(data.load_uint(bits).ok()?)));
        }
    }
    for name in ["code", "data", "libraries"] {
        fields.push((name, raw(load_maybe_reference(data)?)));
    }
    Some(Item::record("StateInit", fields))
}

/// The actions of the list that ends in `last`, in the order in which they will run. One that is malformed is raw.
pub(super) fn actions(tables: &Tables, last: &Cell) -> Option<Vec<Item>> {
    let (mut actions, mut link) = (Vec::new(), contents(last)?);
    while !link.is_empty() {
        let before = link.load_reference_as_slice().ok()?;
        actions.push(action(tables, link).or_else(|| Some(Item::Untyped(slice_entry(link)?, Live)))?);
        link = before;
    }
    actions.reverse();
    Some(actions)
}

fn action(tables: &Tables, mut data: CellSlice<'_>) -> Option<Item> {
    let data = &mut data;
    let reference = |data: &mut CellSlice<'_>| data.load_reference_cloned().ok();
    let (name, fields) = match data.load_u32().ok()? {
        OutAction::TAG_SEND_MSG => {
            let (mode, cell) = (number(data.load_u8().ok()?), reference(data)?);
            let message = message(tables, &cell, Direction::Out).unwrap_or_else(|| raw(Some(cell)));
            ("Send", vec![("mode", mode), ("message", message)])
        }
        OutAction::TAG_SET_CODE => ("SetCode", vec![("code", raw(Some(reference(data)?)))]),
        OutAction::TAG_RESERVE => {
            let mut fields = vec![("mode", number(data.load_u8().ok()?)), ("amount", coins(data)?)];
            fields.extend(load_maybe_reference(data)?.map(|root| ("extraCurrencies", raw(Some(root)))));
            ("Reserve", fields)
        }
        OutAction::TAG_CHANGE_LIB => {
            let mode = number(data.load_uint(7).ok()?);
            let library = match load_maybe_reference(data)? {
                Some(code) => ("code", raw(Some(code))),
                None => ("hash", Item::hash(data.load_u256().ok()?, Live)),
            };
            ("ChangeLibrary", vec![("mode", mode), library])
        }
        _ => return None,
    };
    data.is_empty().then(|| Item::record(name, fields))
}

fn number(value: impl Into<BigInt>) -> Item {
    Item::scalar("int", Kind::integer(value), Live)
}

fn raw(cell: Option<Cell>) -> Item {
    Item::Untyped(Entry::maybe_cell(cell), Live)
}

fn coins(data: &mut CellSlice<'_>) -> Option<Item> {
    Some(Item::scalar("coins", Kind::integer(load_coins(data)?), Live))
}

fn address(data: &mut CellSlice<'_>) -> Option<Item> {
    Some(Item::scalar("any_address", Kind::Address(scalars::address(load_address(data)?, true)?), Live))
}
