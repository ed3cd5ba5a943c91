//! A *tape*: every value that has crossed between one instance of a module and its host, in order.
//!
//! ```text
//! call     = Call, the arguments, (an import | an input)*, then the result and Return, or an exception and Failure
//! import   = the arguments, Import, call*, then Answer and the result, or Throw and the message
//! input    = a Block with a clock's reading or random bytes
//! ```
//!
//! An exception is a Block with its type's name and one with its message, and the same for each inner one. `Stop` may
//! come anywhere, and ends the tape. A module does the same whenever it takes the same values, so a replay needs only
//! those. What the module gave is there to prove that the replay is the same run.
//!
//! Each event is a tag byte and its data in little-endian order. `js/tape.mjs` writes them.

use std::ops::Range;

use crate::Error;

/// Something that crosses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event<'a> {
    /// The host calls the export with this index.
    Call(u32),
    /// The export returns.
    Return,
    /// An exception leaves the export.
    Failure,
    /// The module calls the import with this index.
    Import(u32),
    /// The import returns.
    Answer,
    /// The import throws.
    Throw,
    /// The instance cannot go on, for this reason in UTF-8: it has trapped or exited, or a plain import has thrown.
    Stop(&'a [u8]),
    /// A value, in either direction.
    Value(Crossing<'a>),
}

/// A value as it crosses.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Crossing<'a> {
    /// No value.
    Null,
    /// Any number of up to 53 bits, a boolean or a character.
    Number(f64),
    /// A `long` or a `ulong`.
    Long(i64),
    /// The code units of a string, or the items of an array.
    Block(&'a [u8]),
}

/// An outermost call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The index of the export.
    pub export: u32,
    /// Where its events are.
    pub events: Range<usize>,
    /// Whether it returned.
    pub has_returned: bool,
}

impl<'a> Event<'a> {
    /// The first event of `tape`, and its size. Absent if that is not a whole event.
    pub fn read(tape: &'a [u8]) -> Option<(Self, usize)> {
        let (&tag, data) = tape.split_first()?;
        let index = || Some(u32::from_le_bytes(*data.first_chunk()?));
        let block = || data.get(4..)?.get(..index()? as usize);
        let (event, size) = match tag {
            0 => (Self::Call(index()?), 4),
            1 => (Self::Return, 0),
            2 => (Self::Failure, 0),
            3 => (Self::Import(index()?), 4),
            4 => (Self::Answer, 0),
            5 => (Self::Throw, 0),
            6 => (Self::Stop(block()?), 4 + block()?.len()),
            7 => (Self::Value(Crossing::Null), 0),
            8 => (Self::Value(Crossing::Number(f64::from_le_bytes(*data.first_chunk()?))), 8),
            9 => (Self::Value(Crossing::Long(i64::from_le_bytes(*data.first_chunk()?))), 8),
            10 => (Self::Value(Crossing::Block(block()?)), 4 + block()?.len()),
            _ => return None,
        };
        Some((event, 1 + size))
    }

    /// Appends the event to a tape.
    pub fn write(self, tape: &mut Vec<u8>) {
        let counted = |block: &[u8]| [&(block.len() as u32).to_le_bytes(), block].concat();
        let (tag, data) = match self {
            Self::Call(index) => (0, index.to_le_bytes().into()),
            Self::Return => (1, Vec::new()),
            Self::Failure => (2, Vec::new()),
            Self::Import(index) => (3, index.to_le_bytes().into()),
            Self::Answer => (4, Vec::new()),
            Self::Throw => (5, Vec::new()),
            Self::Stop(reason) => (6, counted(reason)),
            Self::Value(Crossing::Null) => (7, Vec::new()),
            Self::Value(Crossing::Number(number)) => (8, number.to_le_bytes().into()),
            Self::Value(Crossing::Long(bits)) => (9, bits.to_le_bytes().into()),
            Self::Value(Crossing::Block(block)) => (10, counted(block)),
        };
        tape.push(tag);
        tape.extend(data);
    }
}

impl Crossing<'_> {
    /// Whether JavaScript could tell two values apart. It may change the bits of a NaN.
    pub fn is_same(self, other: Crossing<'_>) -> bool {
        match (self, other) {
            (Self::Number(one), Crossing::Number(other)) => {
                one.to_bits() == other.to_bits() || one.is_nan() && other.is_nan()
            }
            _ => self == other,
        }
    }
}

/// The events of a tape, as far as they can be read.
pub fn events(mut tape: &[u8]) -> impl Iterator<Item = Event<'_>> {
    std::iter::from_fn(move || {
        let (event, size) = Event::read(tape)?;
        tape = &tape[size..];
        Some(event)
    })
}

/// The outermost calls in a tape from the offset `start` on. They must all be whole.
pub fn calls(tape: &[u8], start: usize) -> Result<Vec<Call>, Error> {
    let damaged = || Error::Damaged("its calls do not add up".into());
    let mut calls: Vec<Call> = Vec::new();
    let (mut at, mut depth) = (start, 0usize);
    while at < tape.len() {
        let (event, size) = Event::read(&tape[at..]).ok_or_else(damaged)?;
        match event {
            Event::Call(export) if depth == 0 => {
                calls.push(Call { export, events: at..at, has_returned: false });
                depth = 1;
            }
            _ if depth == 0 => return Err(damaged()),
            Event::Call(_) => depth += 1,
            Event::Return | Event::Failure => depth -= 1,
            Event::Stop(_) => depth = 0,
            _ => {}
        }
        at += size;
        if let Some(call) = calls.last_mut().filter(|_| depth == 0) {
            (call.events.end, call.has_returned) = (at, event == Event::Return);
        }
    }
    if depth == 0 { Ok(calls) } else { Err(damaged()) }
}
