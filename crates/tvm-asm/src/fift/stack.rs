//! Fift's stack, which holds operands until their word comes.

use std::rc::Rc;

use num_bigint::BigInt;
use tycho_types::cell::{Cell, CellBuilder};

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

#[derive(Clone, Debug)]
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
    /// `None` is the empty dictionary.
    Dictionary(Option<Rc<Methods>>),
}

impl Value {
    pub fn small(value: i64) -> Self {
        Self::Number(Number::integer(value))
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
        }
        .to_owned()
    }
}

#[derive(Default)]
pub(super) struct Stack {
    values: Vec<Value>,
    /// How many values belong to enclosing blocks, and are out of reach.
    pub floor: usize,
    /// The word being run, for errors.
    pub word: &'static str,
}

impl Stack {
    pub fn depth(&self) -> usize {
        self.values.len() - self.floor
    }

    pub fn push(&mut self, value: Value) {
        self.values.push(value);
    }

    pub fn top(&self) -> Option<&Value> {
        self.values[self.floor..].last()
    }

    /// The top `count` values, for a word that leaves those below alone.
    pub fn at_least(&mut self, count: usize) -> Result<&mut [Value]> {
        let start = self.depth().checked_sub(count).ok_or_else(|| self.miscounted(count))?;
        Ok(&mut self.values[self.floor + start..])
    }

    /// Checks the operands of a word that emits code: Fift expects the block right below them.
    pub fn exactly(&self, count: usize) -> Result<()> {
        if self.depth() == count { Ok(()) } else { Err(self.miscounted(count)) }
    }

    fn miscounted(&self, expected: usize) -> ErrorKind {
        ErrorKind::OperandCount { word: self.word, expected, found: self.depth() }
    }

    pub fn mismatch(&self, expected: &str, found: &Value) -> ErrorKind {
        ErrorKind::Operand { word: self.word, expected: expected.to_owned(), found: found.describe() }
    }

    pub fn pop(&mut self) -> Result<Value> {
        let reachable = self.depth() > 0;
        self.values.pop_if(|_| reachable).ok_or_else(|| self.miscounted(1))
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
