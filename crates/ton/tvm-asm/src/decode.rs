//! One instruction, from bits.

use std::fmt;

use num_bigint::BigInt;
use tycho_types::cell::{CellSlice, DynCell, Size};

use crate::literal;
use crate::table::{Form, Kind, Number, OPCODE_BITS, Payload, Role, TABLE};

/// Why no instruction starts at some bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    /// The code has no bits left.
    #[error("the code has ended")]
    End,
    /// TVM has no such opcode. Holds the next 24 bits, padded with zeros.
    #[error("unknown opcode {0:06X}")]
    Unknown(u32),
    /// The code has too few bits or references for the instruction with this mnemonic.
    #[error("{0} is cut short")]
    Cut(&'static str),
}

/// An operand of an [`Instruction`].
#[derive(Clone, Debug)]
pub enum Operand<'a> {
    /// A number, as Fift's text gives it: 32 for `32 LDU`.
    Integer(i64),
    /// The number of a long `PUSHINT`.
    Long(BigInt),
    /// A stack register; -1 and -2 occur in compound stack instructions.
    Stack(i16),
    /// A control register.
    Control(u8),
    /// Embedded data, without its completion tag, or the bytes of `DEBUGSTR`.
    Slice(CellSlice<'a>),
    /// The code that `PUSHCONT` embeds.
    Body(CellSlice<'a>),
    /// A reference to a continuation.
    Code(&'a DynCell),
    /// A reference to data or to a dictionary.
    Cell(&'a DynCell),
}

/// A decoded instruction. It displays as one line of Fift, with bodies and cells left out.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub(crate) form: &'static Form,
    values: [i64; 3],
    /// The bits and references after the opcode, the numbers and the counts.
    pub(crate) payload: CellSlice<'a>,
    bits: u16,
}

/// Decodes the instruction at the start of `code`, without allocating.
#[inline(always)]
pub fn decode<'a>(code: &CellSlice<'a>) -> Result<Instruction<'a>, DecodeError> {
    if code.is_data_empty() {
        return Err(DecodeError::End);
    }
    let window = window(code);
    let prefix = (window >> (64 - OPCODE_BITS)) as u32;
    'forms: for form in TABLE.candidates(prefix) {
        let mut head = form.opcode_bits;
        let mut take = |bits: u16| {
            let value = (window << head).checked_shr(u32::from(64 - bits)).unwrap_or(0);
            head += bits;
            value
        };
        let mut values = [0; 3];
        for (value, field) in values.iter_mut().zip(form.fields) {
            let Some(read) = field.read(take(field.bits)) else { continue 'forms };
            *value = read;
        }
        let size = match (form.payload, form.payload.counts()) {
            (Payload::Refs(_, refs), _) => Size { bits: 0, refs },
            (_, None) => Size::ZERO,
            (payload, Some(counts)) => {
                let refs = take(counts.ref_bits) as u8 + counts.min_refs;
                let length = take(counts.length_bits) as u16;
                if refs > 4 || (payload == Payload::Long && length == 31) {
                    continue;
                }
                Size { bits: 8 * length + counts.extra_bits, refs }
            }
        };
        let mut payload = *code;
        if payload.skip_first(head, 0).is_err() || payload.only_first(size.bits, size.refs).is_err() {
            return Err(DecodeError::Cut(form.mnemonic));
        }
        return Ok(Instruction { form, values, payload, bits: head + size.bits });
    }
    Err(DecodeError::Unknown(prefix))
}

/// The first bits of `code`, at the top of a word and padded with zeros: at least 57 where it has them.
#[inline]
pub(crate) fn window(code: &CellSlice<'_>) -> u64 {
    let offset = code.offset_bits();
    let data = code.cell().data().get(usize::from(offset / 8)..).unwrap_or_default();
    let word = match data.first_chunk() {
        Some(bytes) => u64::from_be_bytes(*bytes),
        None => data.iter().zip((0..8).rev()).fold(0, |word, (&byte, index)| word | u64::from(byte) << (8 * index)),
    };
    (word << (offset % 8)) & !u64::MAX.checked_shr(code.size_bits().into()).unwrap_or(0)
}

/// Decodes the instruction at the start of `code` and moves past it.
#[inline(always)]
pub(crate) fn take<'a>(code: &mut CellSlice<'a>) -> Result<Instruction<'a>, DecodeError> {
    let instruction = decode(code)?;
    code.skip_first(instruction.bits, instruction.refs()).map_err(|_| DecodeError::Cut(instruction.mnemonic()))?;
    Ok(instruction)
}

impl<'a> Instruction<'a> {
    /// Fift's name for it. Long and short encodings share one: `PUSHINT`, `THROWIF`, `XCHG`.
    pub fn mnemonic(&self) -> &'static str {
        self.form.mnemonic
    }

    /// Its length in bits, embedded data and code included.
    pub fn bits(&self) -> u16 {
        self.bits
    }

    /// How many of the cell's references it takes.
    pub fn refs(&self) -> u8 {
        self.payload.size_refs()
    }

    /// Its small numeric operands, register numbers included, in Fift's order.
    pub fn arguments(&self) -> &[i64] {
        &self.values[..self.form.fields.len()]
    }

    /// All its operands, in Fift's order.
    pub fn operands(&self) -> Vec<Operand<'a>> {
        let mut operands = match self.form.payload {
            Payload::None => Vec::new(),
            Payload::Refs(Role::Code, _) => self.payload.references().map(Operand::Code).collect(),
            Payload::Refs(..) => self.payload.references().map(Operand::Cell).collect(),
            Payload::Slice(_) | Payload::Text => vec![Operand::Slice(self.data())],
            Payload::Body(_) => vec![Operand::Body(self.payload)],
            Payload::Long => vec![Operand::Long(self.long())],
        };
        operands.extend(self.numbers().map(|Number { kind, value }| match kind {
            Kind::Integer => Operand::Integer(value),
            Kind::Stack => Operand::Stack(value as i16),
            Kind::Control => Operand::Control(value as u8),
        }));
        operands
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = Number> + use<> {
        self.form.fields.iter().zip(self.values).map(|(field, value)| Number { kind: field.kind, value })
    }

    /// The payload without its completion tag, if it has one.
    pub(crate) fn data(&self) -> CellSlice<'a> {
        let Payload::Slice(_) = self.form.payload else { return self.payload };
        let tag = (0..self.payload.size_bits()).rev().find(|&bit| self.payload.get_bit(bit) == Ok(true));
        self.payload.get_prefix(tag.unwrap_or(0), self.refs())
    }

    pub(crate) fn long(&self) -> BigInt {
        let mut buffer = [0; 128];
        let bits = self.payload.size_bits();
        let bytes = literal::bytes(&self.payload, &mut buffer);
        BigInt::from_signed_bytes_be(bytes) >> (8 * bytes.len() - usize::from(bits))
    }

    /// Appends the numeric operands and the mnemonic.
    pub(crate) fn write_tail(&self, text: &mut String) {
        for number in self.numbers() {
            literal::write_number(text, number);
            text.push(' ');
        }
        text.push_str(self.form.mnemonic);
    }

    /// Appends the one-line form.
    pub(crate) fn write(&self, text: &mut String) {
        match self.form.payload {
            Payload::None => return self.write_tail(text),
            Payload::Refs(role, count) => {
                let cell = if role == Role::Code { "<{ ... }>c" } else { "<b ... b>" };
                text.push_str(&vec![cell; count.into()].join(" "));
            }
            Payload::Slice(_) if self.refs() > 0 => text.push_str("<b ... b> <s"),
            Payload::Slice(_) => literal::write_bits(text, &self.data()),
            Payload::Body(_) => text.push_str("<{ ... }>"),
            Payload::Long => text.push_str(&self.long().to_string()),
            Payload::Text => match literal::as_string(&self.payload) {
                Some(string) => text.extend(["\"", &string, "\""]),
                None => literal::write_bits(text, &self.payload),
            },
        }
        text.push(' ');
        self.write_tail(text);
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.write(&mut text);
        f.pad(&text)
    }
}
