//! The dictionary instructions.
//!
//! `tycho-vm` lacks prefix codes and subdictionaries, takes a negative key for an unsigned one, hides some errors and
//! loads other cells than TON does, so all of them are here.

mod prefix_code;
mod trie;

use num_bigint::{BigInt, Sign};
use tycho_types::cell::{Cell, CellBuilder, CellSlice};
use tycho_types::dict::SetMode;
use tycho_vm::{GasConsumer, OrdCont, OwnedCellSlice, SafeRc, Stack, VmState};

use self::trie::{Bits, Direction, Shape, Trie};
use super::Row;
use super::stack::{TonStack, fits, operands, results};
use crate::fault::{Fault, Flow, Raised};

const MAX_KEY_BITS: u16 = 1023;

pub(super) fn rows() -> Vec<Row> {
    let row = |opcodes, handler| Row::replace(16, opcodes, handler);
    let mut rows = vec![
        row(0xf40a..=0xf40f, get),
        row(0xf459..=0xf45b, |vm, opcode| delete(vm, Key::of(opcode), None)),
        row(0xf462..=0xf467, |vm, opcode| delete(vm, Key::of(opcode >> 1), Some(Value::of(opcode)))),
        row(0xf469..=0xf46b, get_optional_reference),
        row(0xf46d..=0xf46f, set_optional_reference),
        row(0xf474..=0xf47f, nearest),
        row(0xf4a0..=0xf4a3, execute),
        row(0xf4bc..=0xf4bf, execute),
        row(0xf4b1..=0xf4b3, subdictionary),
        row(0xf4b5..=0xf4b7, subdictionary),
    ];
    // SET, SETGET, REPLACE, REPLACEGET, ADD and ADDGET, for slices and references and then for builders.
    for variant in 0..6 {
        let (plain, built) = (0xf412 + 8 * variant, 0xf441 + 4 * variant);
        rows.push(row(plain..=plain + 5, |vm, opcode| {
            set(vm, (opcode - 0xf410) / 8, Key::of(opcode >> 1), Value::of(opcode))
        }));
        rows.push(row(built..=built + 2, |vm, opcode| set(vm, (opcode - 0xf440) / 4, Key::of(opcode), Value::Builder)));
    }
    rows.extend([0xf482, 0xf48a, 0xf492, 0xf49a].map(|first| row(first..=first + 5, extreme)));
    rows.extend(prefix_code::rows());
    rows
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    Slice,
    Signed,
    Unsigned,
}

impl Key {
    fn of(bits: u32) -> Self {
        match bits & 3 {
            2 => Self::Signed,
            3 => Self::Unsigned,
            _ => Self::Slice,
        }
    }

    /// The longest key that an instruction can return.
    fn max_bits(self) -> u16 {
        match self {
            Self::Slice => MAX_KEY_BITS,
            Self::Signed => 257,
            Self::Unsigned => 256,
        }
    }

    fn encode(self, integer: &BigInt, bits: u16) -> Option<Bits> {
        let (mut key, signed) = (Bits::new(), self == Self::Signed);
        (fits(integer, bits, signed) && key.store_bigint_truncate(integer, bits, signed).is_ok()).then_some(key)
    }

    /// `None` if an integer is out of range. A slice that is too short is an error.
    fn pop(self, stack: &mut Stack, bits: u16) -> Result<Option<Bits>, Fault> {
        if self != Self::Slice {
            return Ok(self.encode(&*stack.pop_int()?, bits));
        }
        let mut key = Bits::new();
        key.store_slice_data(stack.pop_cs()?.apply().load_prefix(bits, 0)?)?;
        Ok(Some(key))
    }

    /// The key and the value to store under it. TON finds a short slice only after it has checked the value.
    fn pop_with<T>(
        self,
        stack: &mut Stack,
        bits: u16,
        pop_value: impl FnOnce(&mut Stack) -> Result<T, Fault>,
    ) -> Result<(Bits, T), Fault> {
        match self.pop(stack, bits) {
            Ok(Some(key)) => Ok((key, pop_value(stack)?)),
            Ok(None) | Err(Fault::Raised(Raised::IntegerOverflow)) => Err(Raised::RangeCheck.into()),
            Err(short @ Fault::Raised(Raised::CellUnderflow)) => pop_value(stack).and(Err(short)),
            Err(fault) => Err(fault),
        }
    }

    fn push(self, stack: &mut Stack, key: Bits, gas: &GasConsumer<'_>) -> Result<(), Fault> {
        if self != Self::Slice {
            return Ok(stack.push(key.as_data_slice().load_bigint(key.size_bits(), self == Self::Signed)?)?);
        }
        Ok(stack.push(OwnedCellSlice::new_allow_exotic(CellBuilder::from(key).build_ext(gas)?))?)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Value {
    Slice,
    Reference,
    Builder,
}

impl Value {
    fn of(opcode: u32) -> Self {
        if opcode & 1 == 0 { Self::Slice } else { Self::Reference }
    }

    fn pop(self, stack: &mut Stack) -> Result<SafeRc<CellBuilder>, Fault> {
        let mut value = CellBuilder::new();
        match self {
            Self::Builder => return Ok(stack.pop_builder()?),
            Self::Slice => value.store_slice(stack.pop_cs()?.apply())?,
            Self::Reference => value.store_reference(SafeRc::unwrap_or_clone(stack.pop_cell()?))?,
        }
        Ok(SafeRc::new(value))
    }

    /// Pushes the value, if there is one, and tells whether there was.
    fn push(self, stack: &mut Stack, value: Option<OwnedCellSlice>) -> Result<bool, Fault> {
        let Some(value) = value else { return Ok(false) };
        match self {
            Self::Reference => stack.push(only_reference(&value)?)?,
            Self::Slice | Self::Builder => stack.push(value)?,
        }
        Ok(true)
    }
}

fn only_reference(value: &OwnedCellSlice) -> Result<Cell, Fault> {
    let contents = value.apply();
    if (contents.size_bits(), contents.size_refs()) != (0, 1) {
        return Err(Raised::Dictionary.into());
    }
    Ok(contents.get_reference_cloned(0)?)
}

/// The cell under a key in a dictionary of references with 32-bit keys.
pub(super) fn reference_at(root: Option<Cell>, key: Option<i32>, gas: &GasConsumer<'_>) -> Result<Option<Cell>, Fault> {
    let trie = Trie { root, key_bits: 32, shape: Shape::Fixed, gas };
    look_up(&trie, key.and_then(|key| Key::Signed.encode(&key.into(), 32)))?.as_ref().map(only_reference).transpose()
}

/// Pops the key length and the dictionary, the top two of `count` operands.
fn open<'a, 'l>(
    vm: &'a mut VmState<'l>,
    count: usize,
    max_bits: u16,
    shape: Shape,
) -> Result<(&'a mut Stack, Trie<'a, 'l>), Fault> {
    operands(vm, count)?;
    let stack = SafeRc::make_mut(&mut vm.stack);
    let key_bits = stack.pop_width(max_bits)?;
    let root = stack.pop_maybe_cell()?;
    Ok((stack, Trie { root, key_bits, shape, gas: &vm.gas }))
}

fn look_up(trie: &Trie<'_, '_>, key: Option<Bits>) -> Result<Option<OwnedCellSlice>, Fault> {
    let Some(key) = key else { return Ok(None) };
    Ok(trie.get(key.as_data_slice())?.map(|(value, _)| value))
}

fn finish(stack: &mut Stack, flag: bool) -> Flow {
    stack.push_bool(flag)?;
    Ok(0)
}

/// DICTGET to DICTUGETREF
fn get(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (stack, trie) = open(vm, 3, MAX_KEY_BITS, Shape::Fixed)?;
    let value = look_up(&trie, Key::of(opcode >> 1).pop(stack, trie.key_bits)?)?;
    let found = Value::of(opcode).push(stack, value)?;
    finish(stack, found)
}

fn push_optional_reference(stack: &mut Stack, value: Option<OwnedCellSlice>) -> Flow {
    if !Value::Reference.push(stack, value)? {
        stack.push_null()?;
    }
    Ok(0)
}

/// DICT(I|U)GETOPTREF
fn get_optional_reference(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (stack, trie) = open(vm, 3, MAX_KEY_BITS, Shape::Fixed)?;
    let value = look_up(&trie, Key::of(opcode).pop(stack, trie.key_bits)?)?;
    push_optional_reference(stack, value)
}

/// DICT(I|U)SETGETOPTREF
fn set_optional_reference(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (stack, mut trie) = open(vm, 4, MAX_KEY_BITS, Shape::Fixed)?;
    let old = match Key::of(opcode).pop_with(stack, trie.key_bits, Stack::pop_maybe_cell)? {
        (key, Some(cell)) => {
            let mut value = CellBuilder::new();
            value.store_reference(cell)?;
            trie.set(key.as_data_slice(), value.as_full_slice(), SetMode::Set)?.1
        }
        (key, None) => trie.remove(key.as_data_slice())?,
    };
    stack.push_opt(trie.root)?;
    push_optional_reference(stack, old)
}

fn set_mode(index: u32) -> SetMode {
    match index {
        0 => SetMode::Set,
        1 => SetMode::Replace,
        _ => SetMode::Add,
    }
}

/// `variant` counts SET, SETGET, REPLACE, REPLACEGET, ADD, ADDGET.
fn set(vm: &mut VmState<'_>, variant: u32, key: Key, kind: Value) -> Flow {
    let (mode, returns_old) = (set_mode(variant / 2), variant % 2 == 1);
    let (stack, mut trie) = open(vm, 4, MAX_KEY_BITS, Shape::Fixed)?;
    let (key, value) = key.pop_with(stack, trie.key_bits, |stack| kind.pop(stack))?;
    let (changed, old) = trie.set(key.as_data_slice(), value.as_full_slice(), mode)?;
    stack.push_opt(trie.root)?;
    match mode {
        _ if returns_old => {
            let existed = kind.push(stack, old)?;
            finish(stack, existed != (mode == SetMode::Add))
        }
        SetMode::Set => Ok(0),
        SetMode::Replace | SetMode::Add => finish(stack, changed),
    }
}

/// DICT(I|U)DEL, and DICT(I|U)DELGET(REF) with a kind of value
fn delete(vm: &mut VmState<'_>, key: Key, returned: Option<Value>) -> Flow {
    let (stack, mut trie) = open(vm, 3, MAX_KEY_BITS, Shape::Fixed)?;
    let key = key.pop(stack, trie.key_bits)?.ok_or(Raised::RangeCheck)?;
    let old = trie.remove(key.as_data_slice())?;
    stack.push_opt(trie.root)?;
    let existed = match returned {
        Some(kind) => kind.push(stack, old)?,
        None => old.is_some(),
    };
    finish(stack, existed)
}

fn push_entry(
    stack: &mut Stack,
    entry: Option<(Bits, OwnedCellSlice)>,
    (key, value): (Key, Value),
    gas: &GasConsumer<'_>,
) -> Flow {
    let Some((bits, contents)) = entry else { return finish(stack, false) };
    value.push(stack, Some(contents))?;
    key.push(stack, bits, gas)?;
    finish(stack, true)
}

/// DICT(I|U)(REM)(MIN|MAX)(REF)
fn extreme(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let key = Key::of(opcode >> 1);
    let (stack, mut trie) = open(vm, 2, key.max_bits(), Shape::Fixed)?;
    let entry = trie.extreme(Direction { upward: opcode & 8 != 0, signed: key == Key::Signed })?;
    if opcode & 16 != 0 {
        if let Some((bits, _)) = &entry {
            trie.remove(bits.as_data_slice())?;
        }
        stack.push_opt(trie.root.take())?;
    }
    push_entry(stack, entry, (key, Value::of(opcode)), trie.gas)
}

/// DICT(I|U)GET(NEXT|PREV)(EQ)
fn nearest(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let key = Key::of(opcode >> 2);
    let direction = Direction { upward: opcode & 2 == 0, signed: key == Key::Signed };
    let (stack, trie) = open(vm, 3, key.max_bits(), Shape::Fixed)?;
    let is_negative = stack.fetch(0)?.as_int().is_some_and(|hint| hint.sign() == Sign::Minus);
    let entry = match key.pop(stack, trie.key_bits)? {
        Some(hint) => trie.nearest(hint.as_data_slice(), direction, opcode & 1 == 1)?,
        // A hint out of range lies before every key or after them all.
        None if is_negative == direction.upward => trie.extreme(direction.reversed())?,
        None => None,
    };
    push_entry(stack, entry, (key, Value::Slice), trie.gas)
}

fn enter(vm: &mut VmState<'_>, code: OwnedCellSlice, call: bool) -> Flow {
    let continuation = SafeRc::from(OrdCont::simple(code, vm.cp.id()));
    Ok(if call { vm.call(continuation) } else { vm.jump(continuation) }?)
}

/// DICT(I|U)GET(JMP|EXEC)(Z)
fn execute(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let (stack, trie) = open(vm, 3, MAX_KEY_BITS, Shape::Fixed)?;
    let index = stack.pop_int()?;
    match look_up(&trie, Key::of(opcode | 2).encode(&index, trie.key_bits))? {
        Some(code) => return enter(vm, code, opcode & 2 != 0),
        None if opcode & 4 != 0 => results(vm).push_raw(index)?,
        None => {}
    }
    Ok(0)
}

/// SUBDICT(I|U)(RP)GET
fn subdictionary(vm: &mut VmState<'_>, opcode: u32) -> Flow {
    let key = Key::of(opcode);
    let (stack, mut trie) = open(vm, 4, MAX_KEY_BITS, Shape::Fixed)?;
    let bits = stack.pop_width(key.max_bits().min(trie.key_bits))?;
    let prefix = key.pop(stack, bits)?.ok_or(Raised::CellUnderflow)?;
    trie.narrow(prefix.as_data_slice(), opcode & 4 != 0)?;
    stack.push_opt(trie.root)?;
    Ok(0)
}

fn data_of(slice: &OwnedCellSlice) -> CellSlice<'_> {
    slice.apply().without_references()
}
