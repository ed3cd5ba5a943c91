//! The debug directory: which PDB belongs to an image, and the PDB itself where it is embedded.

use super::{Container, Directory, Rva};
use crate::{Error, PdbId, Reader, Result};

const ENTRY_SIZE: usize = 28;
const CODE_VIEW: u32 = 2;
const EMBEDDED_PDB: u32 = 17;
/// The minor version, "PM", by which a CodeView entry says that its PDB is portable.
const PORTABLE: u16 = 0x504D;

/// The PDB that the compiler wrote with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PdbReference<'a> {
    /// The id that the PDB must have.
    pub id: PdbId,
    /// Where it was written, on the machine that built the image.
    pub path: &'a str,
}

struct Entry {
    stamp: u32,
    minor_version: u16,
    kind: u32,
    data: Directory,
}

impl<'a> Container<'a> {
    /// The debug directory's place.
    pub fn debug_directory(&self) -> Directory {
        self.debug
    }

    fn debug_entry(&self, wanted: impl Fn(&Entry) -> bool) -> Result<Option<Entry>> {
        for entry in self.bytes(self.debug, "debug directory")?.chunks_exact(ENTRY_SIZE) {
            let field = Reader::new(entry, "debug directory");
            let entry = Entry {
                stamp: field.at(4).u32()?,
                minor_version: field.at(10).u16()?,
                kind: field.at(12).u32()?,
                data: Directory { size: field.at(16).u32()?, rva: Rva(field.at(20).u32()?) },
            };
            if wanted(&entry) {
                return Ok(Some(entry));
            }
        }
        Ok(None)
    }

    /// The portable PDB that the image names. The native PDB that a ReadyToRun image may also name is passed over.
    pub fn pdb_reference(&self) -> Result<Option<PdbReference<'a>>> {
        let Some(entry) = self.debug_entry(|entry| entry.kind == CODE_VIEW && entry.minor_version == PORTABLE)? else {
            return Ok(None);
        };
        let mut reader = Reader::new(self.bytes(entry.data, "CodeView record")?, "CodeView record");
        if reader.array()? != *b"RSDS" {
            return Err(reader.malformed("its signature is not RSDS"));
        }
        let id = PdbId { guid: reader.array()?, stamp: entry.stamp };
        let _age = reader.u32()?;
        Ok(Some(PdbReference { id, path: reader.c_string()? }))
    }

    /// The embedded PDB, decompressed.
    pub fn embedded_pdb(&self) -> Result<Option<Vec<u8>>> {
        const WHAT: &str = "embedded PDB";
        let Some(entry) = self.debug_entry(|entry| entry.kind == EMBEDDED_PDB)? else { return Ok(None) };
        let mut reader = Reader::new(self.bytes(entry.data, WHAT)?, WHAT);
        if reader.array()? != *b"MPDB" {
            return Err(reader.malformed("its signature is not MPDB"));
        }
        let size = reader.u32()?;
        crate::pdb::inflate(reader.rest(), size)
            .map(Some)
            .ok_or(Error::Malformed { what: WHAT, why: "it does not decompress to its stated size" })
    }
}
