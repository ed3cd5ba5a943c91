//! Import cells: the words through which code reaches methods, helpers and types, and the fixup that fills each.

use stackmark_cil::{Container, Directory, Reader, Rva, Table, Token, write_compressed};

use crate::{MethodReference, ModuleIndex, Result};

const WHAT: &str = "ImportSections section";
const ROW_SIZE: usize = 20;

const METHOD: u8 = 0x13;
const METHOD_DEF: u8 = 0x14;
const METHOD_REF: u8 = 0x15;
const VIRTUAL: u8 = 0x16;
const VIRTUAL_DEF: u8 = 0x17;
const VIRTUAL_REF: u8 = 0x18;
const HELPER: u8 = 0x1A;
/// From version 31, the precompiled code of a method.
const PRECOMPILED_METHOD: u8 = 0x3B;
const MODULE_OVERRIDE: u8 = 0x80;

/// A function of the runtime, by its `READYTORUN_HELPER` number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Helper(pub u32);

impl Helper {
    /// Carries out `throw`.
    pub const THROW: Self = Self(0x20);
    /// Carries out `rethrow`.
    pub const RETHROW: Self = Self(0x21);

    /// Whether it returns the address of a type's static fields.
    pub fn finds_statics(self) -> bool {
        matches!(self.0, 0x64..=0x67)
    }
}

/// What the runtime puts in a cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fixup {
    /// The entry point of a method.
    Method {
        /// The module that the signature is read in.
        context: ModuleIndex,
        /// The method.
        method: MethodReference,
        /// Whether the call dispatches on its receiver.
        dispatched: bool,
    },
    /// The entry point of a helper.
    Helper(Helper),
    /// Anything else, by its `READYTORUN_FIXUP` number. Its data is neither read nor written.
    Other(u8),
}

impl Fixup {
    /// Reads a fixup signature.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let first = reader.u8()?;
        let context = if first & MODULE_OVERRIDE == 0 { ModuleIndex::OWN } else { ModuleIndex(reader.compressed()?) };
        let kind = first & !MODULE_OVERRIDE;
        let method = match kind {
            METHOD | VIRTUAL | PRECOMPILED_METHOD => MethodReference::read(reader)?,
            METHOD_DEF | VIRTUAL_DEF => MethodReference::new(Token::new(Table::MethodDef, reader.compressed()?)),
            METHOD_REF | VIRTUAL_REF => MethodReference::new(Token::new(Table::MemberRef, reader.compressed()?)),
            HELPER => return Ok(Self::Helper(Helper(reader.compressed()?))),
            _ => return Ok(Self::Other(kind)),
        };
        Ok(Self::Method { context, method, dispatched: (VIRTUAL..=VIRTUAL_REF).contains(&kind) })
    }

    /// Appends the bytes that [`Fixup::read`] reads, in the short form where there is one.
    pub fn write(&self, out: &mut Vec<u8>) {
        match self {
            Self::Method { context, method, dispatched } => {
                let short = *method == MethodReference::new(method.token);
                let form = if short { 1 + u8::from(method.token.is(Table::MemberRef)) } else { 0 };
                let kind = if *dispatched { VIRTUAL } else { METHOD } + form;
                if *context == ModuleIndex::OWN {
                    out.push(kind);
                } else {
                    out.push(kind | MODULE_OVERRIDE);
                    write_compressed(out, context.0);
                }
                if short { write_compressed(out, method.token.row()) } else { method.write(out) }
            }
            Self::Helper(helper) => {
                out.push(HELPER);
                write_compressed(out, helper.0);
            }
            Self::Other(kind) => out.push(*kind),
        }
    }
}

/// A run of cells of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ImportSection {
    /// The cells.
    pub cells: Directory,
    /// The `ReadyToRunImportSectionFlags`.
    pub flags: u16,
    /// The `ReadyToRunImportSectionType`.
    pub kind: u8,
    /// The bytes in a cell.
    pub cell_size: u8,
    /// An array with the address of each cell's fixup signature, or 0.
    pub signatures: Rva,
    /// The GC reference maps of the callees' arguments, or 0.
    pub auxiliary: Rva,
}

impl ImportSection {
    /// The flag of a section whose signatures each start with a map of the references among a call's arguments.
    pub const REFERENCE_MAPS: u16 = 0x8;

    /// Reads every row of the section.
    pub fn read_all(section: &[u8]) -> Result<Vec<Self>> {
        let row = |row| {
            let mut reader = Reader::new(row, WHAT);
            Ok(Self {
                cells: Directory::read(&mut reader)?,
                flags: reader.u16()?,
                kind: reader.u8()?,
                cell_size: reader.u8()?,
                signatures: Rva(reader.u32()?),
                auxiliary: Rva(reader.u32()?),
            })
        };
        section.chunks(ROW_SIZE).map(row).collect()
    }

    /// Appends the row.
    pub fn write(&self, out: &mut Vec<u8>) {
        let packed = u32::from(self.flags) | u32::from(self.kind) << 16 | u32::from(self.cell_size) << 24;
        let words = [self.cells.rva.0, self.cells.size, packed, self.signatures.0, self.auxiliary.0];
        out.extend(words.into_iter().flat_map(u32::to_le_bytes));
    }

    /// A cursor at the fixup signature of the cell at `address`, if that is one of this section's.
    pub fn signature<'a>(&self, container: &Container<'a>, address: Rva) -> Result<Option<Reader<'a>>> {
        let offset = address.0.checked_sub(self.cells.rva.0).filter(|&offset| offset < self.cells.size);
        let index = offset.and_then(|offset| offset.checked_div(self.cell_size.into()));
        let Some(index) = index.filter(|_| self.signatures.0 != 0) else { return Ok(None) };
        let signature = container.reader(self.signatures, WHAT)?.at(4 * index as usize).u32()?;
        let mut reader = container.reader(Rva(signature), "fixup signature")?;
        if self.flags & Self::REFERENCE_MAPS != 0 {
            // The map's last byte is the first without a high bit.
            while reader.u8()? >= 0x80 {}
        }
        Ok(Some(reader))
    }
}
