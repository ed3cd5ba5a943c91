//! The words of Fift itself that assembly uses to compute operands.

use std::rc::Rc;

use num_bigint::{BigInt, Sign};
use tycho_types::cell::{CellBuilder, HashBytes};

use super::stack::{Shape, Stack, Value};
use crate::boc::read_boc;
use crate::code::{Method, Methods, Routine};
use crate::dictionary::{Keys, MAX_KEY_BITS};
use crate::error::ErrorKind;
use crate::literal::signed_bits;
use crate::table::Number;

type Result<T = ()> = std::result::Result<T, ErrorKind>;

pub(super) type Computation = fn(&mut Stack) -> Result;

pub(super) const COMPUTATIONS: &[(&str, Computation)] = &[
    ("dup", |stack| copy(stack, 1)),
    ("over", |stack| copy(stack, 2)),
    ("drop", |stack| stack.pop().map(drop)),
    ("swap", |stack| stack.at_least(2).map(|top| top.rotate_left(1))),
    ("rot", |stack| stack.at_least(3).map(|top| top.rotate_left(1))),
    ("-rot", |stack| stack.at_least(3).map(|top| top.rotate_right(1))),
    ("+", |stack| arithmetic(stack, |left, right| left + right)),
    ("-", |stack| arithmetic(stack, |left, right| left - right)),
    ("*", |stack| arithmetic(stack, |left, right| left * right)),
    ("negate", |stack| make(stack, |stack| Value::integer(-stack.integer()?))),
    ("<<", |stack| make(stack, |stack| stack.small(0, 256).and_then(|by| Value::integer(stack.integer()? << by)))),
    ("s()", |stack| make(stack, |stack| Ok(Value::Number(Number::stack(stack.small(0, 255)?))))),
    ("c()", |stack| make(stack, |stack| Ok(Value::Number(Number::control(stack.small(0, 7)?))))),
    ("<b", |stack| make(stack, |_| Ok(Value::Builder(Box::default())))),
    ("b>", |stack| make(stack, |stack| close(stack, Shape::Builder))),
    ("s>c", |stack| make(stack, |stack| close(stack, Shape::Slice))),
    ("b>spec", |stack| make(stack, close_exotic)),
    ("<s", |stack| make(stack, open)),
    ("$>s", |stack| make(stack, |stack| Ok(Value::Slice(Box::new(of_bytes(stack.string()?.as_bytes())?))))),
    ("B>boc", |stack| make(stack, deserialize)),
    ("hash>libref", |stack| make(stack, library_by_hash)),
    (">libref", |stack| make(stack, |stack| Ok(Value::Cell(CellBuilder::build_library(stack.cell()?.repr_hash()))))),
    ("dictnew", |stack| make(stack, |_| Ok(Value::Dictionary(None)))),
    ("idict!", |stack| insert(stack, true)),
    ("udict!", |stack| insert(stack, false)),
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

fn copy(stack: &mut Stack, depth: usize) -> Result {
    let value = stack.at_least(depth)?[0].clone();
    stack.push(value);
    Ok(())
}

fn arithmetic(stack: &mut Stack, operation: fn(BigInt, BigInt) -> BigInt) -> Result {
    stack.at_least(2)?;
    let (right, left) = (stack.integer()?, stack.integer()?);
    stack.push(Value::integer(operation(left, right))?);
    Ok(())
}

pub(super) fn of_bytes(bytes: &[u8]) -> Result<CellBuilder> {
    let bits = u16::try_from(8 * bytes.len()).ok().filter(|&bits| bits < 1024).ok_or(ErrorKind::CellOverflow)?;
    Ok(CellBuilder::from_raw_data(bytes, bits)?)
}

fn of_integer(stack: &mut Stack, signed: bool) -> Result<CellBuilder> {
    stack.at_least(2)?;
    let (bits, value) = (stack.small(0, 1023)? as u16, stack.integer()?);
    let needed = if signed && value != BigInt::ZERO { signed_bits(&value) } else { value.bits() };
    let negative = value.sign() == Sign::Minus;
    if needed > bits.into() || (negative && !signed) {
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

/// `value key dictionary bits -- dictionary -1`
fn insert(stack: &mut Stack, signed: bool) -> Result {
    stack.at_least(4)?;
    let keys = Keys { bits: stack.small(0, MAX_KEY_BITS.into())? as u16, signed };
    let mut all = match stack.pop()? {
        Value::Dictionary(None) => Rc::new(Methods { keys, methods: Vec::new() }),
        Value::Dictionary(Some(all)) if all.keys == keys => all,
        other => return Err(stack.mismatch("a dictionary from `dictnew` with the same kind of keys", &other)),
    };
    let id = stack.small(i64::MIN, i64::MAX)?;
    keys.raw(id).ok_or_else(|| stack.mismatch(&format!("a key of {} bits", keys.bits), &Value::small(id)))?;
    let routine = Routine { code: stack.code(Shape::Slice)?, is_behind_ref: false };
    Rc::make_mut(&mut all).methods.push(Method { id, name: None, routine });
    stack.push(Value::Dictionary(Some(all)));
    stack.push(Value::small(-1));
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
