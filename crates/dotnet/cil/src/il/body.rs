//! A method's header and exception clauses.

use std::ops::Range;

use super::{IlOffset, Instructions};
use crate::{Reader, Result, Rva, Token};

const MORE_SECTIONS: u16 = 0x08;
const INIT_LOCALS: u16 = 0x10;

const SECTION_CLAUSES: u8 = 0x01;
const SECTION_FAT: u8 = 0x40;
const SECTION_MORE: u8 = 0x80;

/// A method's IL, with what its header says.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Body<'a> {
    /// The instructions' bytes.
    pub code: &'a [u8],
    /// The most values that the evaluation stack holds.
    pub max_stack: u16,
    /// Whether locals start as zero.
    pub init_locals: bool,
    /// The `StandAloneSig` of the locals; nil if there are none.
    pub locals: Token,
    /// The exception clauses, inner ones first.
    pub clauses: Vec<Clause>,
}

/// A protected region and one of its handlers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause {
    /// When the handler runs.
    pub kind: Handler,
    /// The `try` block.
    pub protected: Range<IlOffset>,
    /// The handler's block.
    pub handler: Range<IlOffset>,
}

/// When a handler runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handler {
    /// For an exception of this type.
    Catch(Token),
    /// For an exception that the code at this offset accepts.
    Filter(IlOffset),
    /// However the block is left.
    Finally,
    /// When an exception leaves the block.
    Fault,
}

impl<'a> Body<'a> {
    pub(crate) fn read(mut reader: Reader<'a>, rva: Rva) -> Result<Self> {
        match reader.peek()? & 3 {
            2 => {
                let length = reader.u8()? >> 2;
                let code = reader.bytes(length.into())?;
                Ok(Self { code, max_stack: 8, init_locals: false, locals: Token::default(), clauses: Vec::new() })
            }
            3 => Self::read_fat(reader, rva),
            _ => Err(reader.malformed("its header is neither tiny nor fat")),
        }
    }

    fn read_fat(mut reader: Reader<'a>, rva: Rva) -> Result<Self> {
        let (flags, max_stack, length, locals) = (reader.u16()?, reader.u16()?, reader.u32()?, Token(reader.u32()?));
        if flags >> 12 != 3 {
            return Err(reader.malformed("its fat header is not 12 bytes long"));
        }
        let code = reader.bytes(length as usize)?;

        let mut clauses = Vec::new();
        let mut more = flags & MORE_SECTIONS != 0;
        while more {
            // Sections are aligned in the image, whatever the body's own address is.
            let skew = rva.0 as usize % 4;
            reader = reader.at((reader.position() + skew).next_multiple_of(4) - skew);
            let header = reader.u32()?;
            let kind = header as u8;
            let fat = kind & SECTION_FAT != 0;
            let size = if fat { header >> 8 } else { header >> 8 & 0xFF };
            let data = reader.bytes(size.saturating_sub(4) as usize)?;
            if kind & SECTION_CLAUSES != 0 {
                for clause in data.chunks_exact(if fat { 24 } else { 12 }) {
                    clauses.push(Clause::read(Reader::new(clause, "exception clause"), fat, length)?);
                }
            }
            more = kind & SECTION_MORE != 0;
        }
        Ok(Self { code, max_stack, init_locals: flags & INIT_LOCALS != 0, locals, clauses })
    }

    /// The instructions, decoded as they are asked for.
    pub fn instructions(&self) -> Instructions<'a> {
        Instructions::new(self.code)
    }
}

impl Clause {
    /// The code of its filter, which ends where the handler starts. It is empty if there is no filter.
    pub fn filter(&self) -> Range<IlOffset> {
        let start = if let Handler::Filter(start) = self.kind { start } else { self.handler.start };
        start..self.handler.start
    }

    fn read(mut reader: Reader<'_>, fat: bool, code_length: u32) -> Result<Self> {
        let flags = if fat { reader.u32()? } else { reader.u16()?.into() };
        let mut block = || -> Result<_> {
            let (start, length) =
                if fat { (reader.u32()?, reader.u32()?) } else { (reader.u16()?.into(), reader.u8()?.into()) };
            let end = start.checked_add(length).filter(|&end| end <= code_length);
            Ok(IlOffset(start)..IlOffset(end.ok_or(reader.malformed("a block leaves the method"))?))
        };
        let (protected, handler) = (block()?, block()?);
        let kind = match (flags, reader.u32()?) {
            (0, class) => Handler::Catch(Token(class)),
            (1, filter) if filter < code_length => Handler::Filter(IlOffset(filter)),
            (2, _) => Handler::Finally,
            (4, _) => Handler::Fault,
            _ => return Err(reader.malformed("it is no catch, filter, finally or fault")),
        };
        Ok(Self { kind, protected, handler })
    }
}
