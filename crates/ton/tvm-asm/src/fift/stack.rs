//! Fift's stack, which holds operands until their word comes.
//!
//! In Fift the builder of the open block is on the stack too, right below the operands. Here a [`Value::Open`] keeps its
//! place. That can be moved, but never copied, dropped or looked into.

use std::rc::Rc;

use num_bigint::BigInt;
use tycho_types::cell::{Cell, CellBuilder};

use super::control::{Quotation, Variable, WordList};
use crate::code::{Code, Methods, Reference};
use crate::error::{ErrorKind, spelled};
use crate::literal::{INTEGER_BITS, signed_bits};
use crate::table::{Kind, Number};

type Result<T> = std::result::Result<T, ErrorKind>;

/// Fift's three views of bits and references.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    Builder,
    Cell,
    Slice,
}

impl Shape {
    fn name(self) -> &'static str {
        match self {
            Self::Builder => "a builder",
            Self::Cell => "a cell",
            Self::Slice => "a slice",
        }
    }
}

#[derive(Clone)]
pub(super) enum Value {
    Number(Number),
    /// An integer that is too large for a [`Number`].
    Long(Box<BigInt>),
    String(Rc<str>),
    Bytes(Rc<[u8]>),
    Builder(Box<CellBuilder>),
    Slice(Box<CellBuilder>),
    Cell(Cell),
    Code(Rc<Code>, Shape),
    /// `None` is the empty dictionary, which is Fift's `null`.
    Dictionary(Option<Rc<Methods>>),
    /// The builder of the open block that is inside so many others.
    Open(usize),
    Quotation(Rc<Quotation>),
    Variable(Variable),
    WordList(WordList),
    /// What `}>` passes to the quotation in `@atend`.
    Ending,
}

impl Value {
    pub fn small(value: i64) -> Self {
        Self::Number(Number::integer(value))
    }

    pub fn flag(holds: bool) -> Self {
        Self::small(-i64::from(holds))
    }

    pub fn integer(value: BigInt) -> Result<Self> {
        if signed_bits(&value) > INTEGER_BITS {
            return Err(ErrorKind::Literal("this integer does not fit in 257 bits"));
        }
        Ok(i64::try_from(&value).map_or_else(|_| Self::Long(Box::new(value)), Self::small))
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Number(number) => return spelled(*number),
            Self::Long(value) => return value.to_string(),
            Self::String(_) => "a string",
            Self::Bytes(_) => "bytes",
            Self::Builder(_) => Shape::Builder.name(),
            Self::Slice(_) => Shape::Slice.name(),
            Self::Cell(_) => Shape::Cell.name(),
            Self::Code(_, shape) => shape.name(),
            Self::Dictionary(Some(_)) => "a dictionary",
            Self::Dictionary(None) => "an empty dictionary",
            Self::Open(_) => "the open block",
            Self::Quotation(_) => "a quotation",
            Self::Variable(_) => "a variable",
            Self::WordList(_) => "a list of words",
            Self::Ending => "the end of a block",
        }
        .to_owned()
    }
}

#[derive(Default)]
pub(super) struct Stack {
    values: Vec<Value>,
    /// Which [`Value::Open`] code goes to. Bare instructions have none.
    pub open: Option<usize>,
    /// The word being run, for errors.
    pub word: &'static str,
}

impl Stack {
    pub fn height(&self) -> usize {
        self.values.len()
    }

    /// The values above the topmost builder of an open block, from the top down.
    fn operands(&self) -> impl Iterator<Item = &Value> {
        self.values.iter().rev().take_while(|value| !matches!(value, Value::Open(_)))
    }

    pub fn push(&mut self, value: Value) {
        self.values.push(value);
    }

    pub fn top(&self) -> Option<&Value> {
        self.operands().next()
    }

    /// Replaces the top `count` values, numbered from the lowest, by those in `order`.
    pub fn shuffle(&mut self, count: usize, order: &[usize]) -> Result<()> {
        let start = self.values.len().checked_sub(count).ok_or_else(|| self.miscounted(count))?;
        let taken = self.values.split_off(start);
        for (index, value) in taken.iter().enumerate() {
            if matches!(value, Value::Open(_)) && order.iter().filter(|&&kept| kept == index).count() != 1 {
                return Err(self.mismatch("a value", value));
            }
        }
        self.values.extend(order.iter().map(|&index| taken[index].clone()));
        Ok(())
    }

    /// The top `count` values, for a word that leaves those below alone.
    pub fn at_least(&self, count: usize) -> Result<&[Value]> {
        if self.operands().take(count).count() < count {
            return Err(self.miscounted(count));
        }
        Ok(&self.values[self.values.len() - count..])
    }

    /// Checks the operands of a word that emits code: Fift expects the block right below them.
    pub fn exactly(&self, count: usize) -> Result<()> {
        self.at_least(count)?;
        match self.values.iter().rev().nth(count) {
            None if self.open.is_none() => Ok(()),
            Some(&Value::Open(level)) if self.open == Some(level) => Ok(()),
            None | Some(Value::Open(_)) => {
                Err(ErrorKind::Structure(format!("`{}` does not find the open block on the stack", self.word)))
            }
            Some(_) => Err(self.miscounted(count)),
        }
    }

    /// Takes the builder of the open block off the stack, where nothing may be above it.
    pub fn take_open(&mut self) -> Result<()> {
        self.exactly(0)?;
        self.values.pop();
        Ok(())
    }

    /// Makes this the open block, with its builder on top.
    pub fn put_open(&mut self, level: Option<usize>) {
        self.open = level;
        self.values.extend(level.map(Value::Open));
    }

    /// How many steps a word is worth for the strings and bytes that it may copy.
    pub fn text_on_top(&self) -> usize {
        let length = |value: &Value| match value {
            Value::String(string) => string.len(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        self.operands().take(2).map(length).sum::<usize>() / 64
    }

    /// How many steps a word is worth for the code that it may copy or build again.
    pub fn code_on_top(&self) -> usize {
        let size = |value: &Value| match value {
            Value::Dictionary(Some(all)) => all.methods.len(),
            Value::Code(code, _) => code.entries.len(),
            _ => 0,
        };
        self.operands().take(2).map(size).sum()
    }

    fn miscounted(&self, expected: usize) -> ErrorKind {
        ErrorKind::OperandCount { word: self.word, expected, found: self.operands().count() }
    }

    pub fn mismatch(&self, expected: &str, found: &Value) -> ErrorKind {
        ErrorKind::Operand { word: self.word, expected: expected.to_owned(), found: found.describe() }
    }

    pub fn pop(&mut self) -> Result<Value> {
        self.values.pop_if(|value| !matches!(value, Value::Open(_))).ok_or_else(|| self.miscounted(1))
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.integer()? != BigInt::ZERO)
    }

    pub fn quotation(&mut self) -> Result<Rc<Quotation>> {
        match self.pop()? {
            Value::Quotation(quotation) => Ok(quotation),
            other => Err(self.mismatch("a quotation", &other)),
        }
    }

    pub fn variable(&mut self) -> Result<Variable> {
        match self.pop()? {
            Value::Variable(variable) => Ok(variable),
            other => Err(self.mismatch("a variable", &other)),
        }
    }

    pub fn number(&mut self) -> Result<Number> {
        match self.pop()? {
            Value::Number(number) => Ok(number),
            other => Err(self.mismatch("a small number or a register", &other)),
        }
    }

    pub fn integer(&mut self) -> Result<BigInt> {
        match self.pop()? {
            Value::Number(Number { kind: Kind::Integer, value }) => Ok(value.into()),
            Value::Long(value) => Ok(*value),
            other => Err(self.mismatch("an integer", &other)),
        }
    }

    pub fn in_range(&mut self, kind: Kind, min: i64, max: i64) -> Result<i64> {
        match self.pop()? {
            Value::Number(number) if number.kind == kind && (min..=max).contains(&number.value) => Ok(number.value),
            other => {
                let [min, max] = [min, max].map(|value| spelled(Number { kind, value }));
                Err(self.mismatch(&format!("{min}..{max}"), &other))
            }
        }
    }

    pub fn small(&mut self, min: i64, max: i64) -> Result<i64> {
        self.in_range(Kind::Integer, min, max)
    }

    pub fn string(&mut self) -> Result<Rc<str>> {
        match self.pop()? {
            Value::String(string) => Ok(string),
            other => Err(self.mismatch("a string", &other)),
        }
    }

    pub fn bytes(&mut self) -> Result<Rc<[u8]>> {
        match self.pop()? {
            Value::Bytes(bytes) => Ok(bytes),
            other => Err(self.mismatch("bytes", &other)),
        }
    }

    /// A builder or a slice, as data.
    pub fn data(&mut self, shape: Shape) -> Result<Box<CellBuilder>> {
        match (self.pop()?, shape) {
            (Value::Builder(data), Shape::Builder) | (Value::Slice(data), Shape::Slice) => Ok(data),
            (Value::Code(code, found), _) if found == shape => Ok(Box::new(code.head.clone())),
            (other, _) => Err(self.mismatch(shape.name(), &other)),
        }
    }

    /// A builder or a slice, as code.
    pub fn code(&mut self, shape: Shape) -> Result<Rc<Code>> {
        match (self.pop()?, shape) {
            (Value::Builder(data), Shape::Builder) | (Value::Slice(data), Shape::Slice) => Ok(Code::verbatim(*data)),
            (Value::Code(code, found), _) if found == shape => Ok(code),
            (other, _) => Err(self.mismatch(shape.name(), &other)),
        }
    }

    pub fn reference(&mut self) -> Result<Reference> {
        match self.pop()? {
            Value::Cell(cell) => Ok(Reference::Data(cell)),
            Value::Code(code, Shape::Cell) => Ok(Reference::Code(code)),
            Value::Dictionary(Some(methods)) => Ok(Reference::Methods(methods)),
            other => Err(self.mismatch("a cell", &other)),
        }
    }

    pub fn cell(&mut self) -> Result<Cell> {
        self.reference()?.cell()
    }
}
