//! The words of Fift itself that assembly uses to make strings, cells and dictionaries.

use std::rc::Rc;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use num_bigint::{BigInt, Sign};
use tycho_types::cell::{CellBuilder, HashBytes};

use super::arithmetic::fits;
use super::stack::{Shape, Stack, Value};
use crate::assembly::Construct;
use crate::boc::read_boc;
use crate::code::{Method, Methods, Reference, Routine};
use crate::dictionary::{Keys, MAX_KEY_BITS};
use crate::error::ErrorKind;
use crate::table::Number;
use crate::writer::Writer;

type Result<T = ()> = std::result::Result<T, ErrorKind>;

pub(super) type Computation = fn(&mut Stack) -> Result;

pub(super) const COMPUTATIONS: &[(&str, Computation)] = &[
    ("s()", |stack| make(stack, |stack| Ok(Value::Number(Number::stack(stack.small(0, 255)?))))),
    ("c()", |stack| make(stack, |stack| Ok(Value::Number(Number::control(stack.small(0, 7)?))))),
    ("<b", |stack| make(stack, |_| Ok(Value::Builder(Box::default())))),
    ("b>", |stack| make(stack, |stack| close(stack, Shape::Builder))),
    ("s>c", |stack| make(stack, |stack| close(stack, Shape::Slice))),
    ("b>spec", |stack| make(stack, close_exotic)),
    ("<s", |stack| make(stack, open)),
    ("$>s", |stack| make(stack, |stack| Ok(Value::Slice(Box::new(of_bytes(stack.string()?.as_bytes())?))))),
    ("$>B", |stack| make(stack, |stack| Ok(Value::Bytes(stack.string()?.as_bytes().into())))),
    ("$+", |stack| make(stack, join_strings)),
    ("B+", |stack| make(stack, join_bytes)),
    ("x>B", |stack| make(stack, from_hex)),
    ("base64>B", |stack| make(stack, from_base64)),
    ("hash", |stack| make(stack, hash)),
    ("hashu", |stack| make(stack, hash)),
    ("hashB", |stack| make(stack, |stack| Ok(Value::Bytes(stack.cell()?.repr_hash().as_slice().into())))),
    ("ref@", |stack| make(stack, first_reference)),
    ("B>boc", |stack| make(stack, deserialize)),
    ("hash>libref", |stack| make(stack, library_by_hash)),
    (">libref", |stack| make(stack, |stack| Ok(Value::Cell(CellBuilder::build_library(stack.cell()?.repr_hash()))))),
    ("dictnew", |stack| make(stack, |_| Ok(Value::Dictionary(None)))),
    ("idict!", |stack| insert(stack, true)),
    ("udict!", |stack| insert(stack, false)),
    ("idict@", |stack| look_up(stack, true)),
    ("udict@", |stack| look_up(stack, false)),
    ("idict-", |stack| remove(stack, true)),
    ("udict-", |stack| remove(stack, false)),
    ("null", |stack| make(stack, |_| Ok(Value::Dictionary(None)))),
    ("null?", |stack| make(stack, |stack| Ok(Value::flag(matches!(stack.pop()?, Value::Dictionary(None)))))),
    ("@procdictkeylen", |stack| make(stack, |_| Ok(Value::small(Keys::METHODS.bits.into())))),
    ("include", include),
];

/// Takes a word's operands, and gives the bits and references that it appends to a builder.
pub(super) type Appendix = fn(&mut Stack) -> Result<CellBuilder>;

pub(super) const APPENDICES: &[(&str, Appendix)] = &[
    ("s,", |stack| Ok(*stack.data(Shape::Slice)?)),
    ("b+", |stack| Ok(*stack.data(Shape::Builder)?)),
    ("u,", |stack| of_integer(stack, false)),
    ("i,", |stack| of_integer(stack, true)),
    ("$,", |stack| of_bytes(stack.string()?.as_bytes())),
    ("B,", |stack| of_bytes(&stack.bytes()?)),
    ("ref,", |stack| {
        let mut builder = CellBuilder::new();
        builder.store_reference(stack.cell()?)?;
        Ok(builder)
    }),
];

fn make(stack: &mut Stack, value: fn(&mut Stack) -> Result<Value>) -> Result {
    let value = value(stack)?;
    stack.push(value);
    Ok(())
}

pub(super) fn of_bytes(bytes: &[u8]) -> Result<CellBuilder> {
    let bits = u16::try_from(8 * bytes.len()).ok().filter(|&bits| bits < 1024).ok_or(ErrorKind::CellOverflow)?;
    Ok(CellBuilder::from_raw_data(bytes, bits)?)
}

fn of_integer(stack: &mut Stack, signed: bool) -> Result<CellBuilder> {
    stack.at_least(2)?;
    let (bits, value) = (stack.small(0, 1023)? as u16, stack.integer()?);
    if !fits(&value, bits.into(), signed) {
        let expected = format!("an integer that fits in {bits} bits");
        return Err(ErrorKind::Operand { word: stack.word, expected, found: value.to_string() });
    }
    let mut builder = CellBuilder::new();
    (0..bits).rev().try_for_each(|bit| builder.store_bit(value.bit(bit.into())))?;
    Ok(builder)
}

fn close(stack: &mut Stack, shape: Shape) -> Result<Value> {
    Ok(match stack.top() {
        Some(Value::Code(..)) => Value::Code(stack.code(shape)?, Shape::Cell),
        _ => Value::Cell(stack.data(shape)?.build()?),
    })
}

fn close_exotic(stack: &mut Stack) -> Result<Value> {
    let mut builder = stack.data(Shape::Builder)?;
    builder.set_exotic(true);
    let invalid = |_| ErrorKind::Cell("these bits and references are no library, pruned or Merkle cell".to_owned());
    builder.build().map(Value::Cell).map_err(invalid)
}

fn open(stack: &mut Stack) -> Result<Value> {
    if let Some(Value::Code(_, Shape::Cell)) = stack.top() {
        return Ok(Value::Code(stack.code(Shape::Cell)?, Shape::Slice));
    }
    let mut builder = Box::new(CellBuilder::new());
    builder.store_slice(stack.cell()?.as_slice_allow_exotic())?;
    Ok(Value::Slice(builder))
}

fn deserialize(stack: &mut Stack) -> Result<Value> {
    read_boc(&stack.bytes()?).map(Value::Cell).map_err(|error| ErrorKind::Cell(error.to_string()))
}

fn library_by_hash(stack: &mut Stack) -> Result<Value> {
    stack.push(Value::small(256));
    let hash: HashBytes = of_integer(stack, false)?.as_full_slice().load_u256()?;
    Ok(Value::Cell(CellBuilder::build_library(&hash)))
}

fn hash(stack: &mut Stack) -> Result<Value> {
    Value::integer(BigInt::from_bytes_be(Sign::Plus, stack.cell()?.repr_hash().as_slice()))
}

fn from_base64(stack: &mut Stack) -> Result<Value> {
    let bytes = BASE64_STANDARD.decode(&*stack.string()?);
    Ok(Value::Bytes(bytes.map_err(|_| ErrorKind::Literal("`base64>B` takes a string in base64"))?.into()))
}

fn from_hex(stack: &mut Stack) -> Result<Value> {
    let bytes = hex::decode(&*stack.string()?);
    Ok(Value::Bytes(bytes.map_err(|_| ErrorKind::Literal("`x>B` takes pairs of hex digits"))?.into()))
}

fn join_strings(stack: &mut Stack) -> Result<Value> {
    let (right, left) = (stack.string()?, stack.string()?);
    Ok(Value::String(format!("{left}{right}").into()))
}

fn join_bytes(stack: &mut Stack) -> Result<Value> {
    let (right, left) = (stack.bytes()?, stack.bytes()?);
    Ok(Value::Bytes([left, right].concat().into()))
}

/// Code and dictionaries of code come back as such, so that their marks keep their places.
fn first_reference(stack: &mut Stack) -> Result<Value> {
    match stack.code(Shape::Slice)?.first_reference() {
        Some(Reference::Code(code)) => Ok(Value::Code(code, Shape::Cell)),
        Some(Reference::Methods(methods)) => Ok(Value::Dictionary(Some(methods))),
        Some(Reference::Data(cell)) => Ok(Value::Cell(cell)),
        None => Err(ErrorKind::Literal("`ref@` takes a slice with a reference")),
    }
}

/// Takes `key dictionary bits`.
fn key_in_dictionary(stack: &mut Stack, signed: bool) -> Result<(i64, Rc<Methods>)> {
    stack.at_least(3)?;
    let keys = Keys { bits: stack.small(0, MAX_KEY_BITS.into())? as u16, signed };
    let all = match stack.pop()? {
        Value::Dictionary(None) => Rc::new(Methods { keys, methods: Vec::new() }),
        Value::Dictionary(Some(all)) if all.keys == keys => all,
        other => return Err(stack.mismatch("a dictionary from `dictnew` with the same kind of keys", &other)),
    };
    let id = stack.small(i64::MIN, i64::MAX)?;
    keys.raw(id).ok_or_else(|| stack.mismatch(&format!("a key of {} bits", keys.bits), &Value::small(id)))?;
    Ok((id, all))
}

/// `value key dictionary bits -- dictionary -1`
fn insert(stack: &mut Stack, signed: bool) -> Result {
    stack.at_least(4)?;
    let (id, mut all) = key_in_dictionary(stack, signed)?;
    let routine = Routine { code: stack.code(Shape::Slice)?, is_behind_ref: false };
    Rc::make_mut(&mut all).methods.push(Method { id, name: None, routine });
    stack.push(Value::Dictionary(Some(all)));
    stack.push(Value::flag(true));
    Ok(())
}

/// `key dictionary bits -- value -1`, or `0`
fn look_up(stack: &mut Stack, signed: bool) -> Result {
    let (id, all) = key_in_dictionary(stack, signed)?;
    let found = all.methods.iter().rfind(|method| method.id == id);
    if let Some(method) = found {
        let mut value = Writer::default();
        value.begin(stack.word, Construct::Other, 0).append_method(method.clone())?;
        stack.push(Value::Code(value.finish()?, Shape::Slice));
    }
    stack.push(Value::flag(found.is_some()));
    Ok(())
}

/// `key dictionary bits -- dictionary found`
fn remove(stack: &mut Stack, signed: bool) -> Result {
    let (id, mut all) = key_in_dictionary(stack, signed)?;
    let before = all.methods.len();
    Rc::make_mut(&mut all).methods.retain(|method| method.id != id);
    let after = all.methods.len();
    stack.push(Value::Dictionary((after > 0).then_some(all)));
    stack.push(Value::flag(after < before));
    Ok(())
}

fn include(stack: &mut Stack) -> Result {
    match &*stack.string()? {
        "Asm.fif" | "Fift.fif" => Ok(()),
        other => {
            let expected = "\"Asm.fif\", which is built in".to_owned();
            Err(ErrorKind::Operand { word: stack.word, expected, found: format!("{other:?}") })
        }
    }
}
