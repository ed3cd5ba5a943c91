//! Messages and out-actions as values.

use num_bigint::BigInt;
use stackmark_map::target::State::Live;
use stackmark_map::target::{Group, Kind};
use stackmark_map::{Tables, TypeId};
use tycho_types::cell::{Cell, CellBuilder, CellSlice};
use tycho_types::models::OutAction;

use super::envelope::{Envelope, Header, Internal, StateInit};
use super::item::{Item, RAW_CELL};
use super::unpack::{contents, load_coins, load_maybe_reference, opcode, slice_entry, structs_with_opcode, unpack};
use crate::Entry;
use crate::target::scalars;

type Fields = Vec<(&'static str, Item)>;

/// Which way a message goes. The header of one that is being sent has fields that the network has yet to fill in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Direction {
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
    let envelope = Envelope::open(cell)?;
    let body = typed_body(tables, &envelope, direction).or_else(|| untyped_body(&envelope))?;
    let mut fields = vec![(Group::MESSAGE_BODY, body)];
    let name = match (&envelope.header, direction) {
        (Header::Internal(header), _) => {
            fields.extend(internal_header(header, direction));
            "InternalMessage"
        }
        (Header::External { sender, destination, import_fee }, Direction::In) => {
            fields.extend([("sender", address(sender)), ("destination", address(destination))]);
            fields.push(("importFee", coins(import_fee)));
            "ExternalMessage"
        }
        (Header::Log { destination }, Direction::Out) => {
            fields.push(("destination", address(destination)));
            "LogMessage"
        }
        _ => return None,
    };
    fields.extend(envelope.state.as_ref().map(|state| ("stateInit", state_init(state))));
    fields.push((RAW_CELL, raw(Some(cell.clone()))));
    Some(Item::record(name, fields))
}

/// A message's body as the type that the contract declares for it, or else as the only struct that reads it exactly
/// from an opcode of 32 bits on.
pub(super) fn typed_body(tables: &Tables, message: &Envelope<'_>, direction: Direction) -> Option<Item> {
    let interface = &tables.interface;
    let declared = match (&message.header, direction) {
        // What bounces back is a cut or wrapped copy of a body, not a body.
        (Header::Internal(header), Direction::In) if header.bounced => return None,
        (Header::Internal(_), Direction::In) => &interface.incoming,
        (Header::Internal(_), Direction::Out) => &interface.outgoing,
        (Header::External { .. }, _) => &interface.incoming_external,
        (Header::Log { .. }, _) => &interface.outgoing_external,
    };
    // A body can be built by hand, so without an opcode it is of a type only if the contract accepts no other.
    let is_sure = |ty: &TypeId| opcode(tables, *ty).is_some() || (direction == Direction::In && declared.len() == 1);
    if let Some(typed) = one_of(tables, declared.iter().copied().filter(is_sure), message.body) {
        return Some(typed);
    }
    one_of(tables, structs_with_opcode(tables, message.body.get_u32(0).ok()?), message.body)
}

/// A message's body as a comment if it is one, and otherwise as a slice.
pub(super) fn untyped_body(message: &Envelope<'_>) -> Option<Item> {
    if matches!(message.header, Header::Internal(_))
        && let Some(text) = comment(message.body)
    {
        return Some(Item::record("Comment", [("text", Item::scalar("string", scalars::string(text.into()), Live))]));
    }
    Some(Item::Untyped(slice_entry(message.body)?, Live))
}

/// By convention, 32 zero bits and then a string are a comment.
fn comment(mut body: CellSlice<'_>) -> Option<String> {
    if body.load_u32().ok()? != 0 {
        return None;
    }
    let text = String::from_utf8(scalars::string_bytes(&CellBuilder::build_from(body).ok()?)?).ok()?;
    // The query id of a message with the opcode 0 may be valid UTF-8 too.
    (!text.contains('\0')).then_some(text)
}

/// The fields that say something.
fn internal_header(header: &Internal, direction: Direction) -> Fields {
    let flag = |value: bool| Item::scalar("bool", Kind::Boolean(value), Live);
    let mut fields = vec![
        ("value", coins(&header.value)),
        ("destination", address(&header.destination)),
        ("bounce", flag(header.bounce)),
    ];
    fields.extend(header.extra_currencies.clone().map(|root| ("extraCurrencies", raw(Some(root)))));
    fields.push(("extraFlags", number(header.extra_flags.clone())));
    if direction == Direction::In {
        fields.insert(0, ("sender", address(&header.sender)));
        fields.extend([("bounced", flag(header.bounced)), ("forwardFee", coins(&header.forward_fee))]);
        fields.extend([("createdLt", number(header.created_lt)), ("createdAt", number(header.created_at))]);
    }
    fields
}

fn state_init(state: &StateInit) -> Item {
    let mut fields = Fields::new();
    fields.extend(state.fixed_prefix_length.map(|length| ("fixedPrefixLength", number(length))));
    fields.extend(state.tick_tock.map(|flags| ("tickTock", number(flags))));
    for (name, cell) in [("code", &state.code), ("data", &state.data), ("libraries", &state.libraries)] {
        fields.push((name, raw(cell.clone())));
    }
    Item::record("StateInit", fields)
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
            let mut fields = vec![("mode", number(data.load_u8().ok()?)), ("amount", coins(&load_coins(data)?))];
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

fn coins(amount: &BigInt) -> Item {
    Item::scalar("coins", Kind::integer(amount.clone()), Live)
}

fn address(text: &str) -> Item {
    Item::scalar("any_address", Kind::Address(text.to_owned()), Live)
}
