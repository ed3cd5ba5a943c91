//! The file around an assembly: PE, or Webcil with or without its wasm wrapper.
//!
//! Both formats come down to sections that map addresses to bytes, a CLI header and a debug directory.

mod debug;
mod pe;
mod webcil;

use std::fmt;

pub use debug::PdbReference;
pub use webcil::{WEBCIL_MAGIC, Wrapper};

use crate::{Body, Error, Metadata, Reader, Result};

/// An address relative to the start of the loaded image.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rva(pub u32);

impl fmt::Display for Rva {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "0x{:X}", self.0)
    }
}

/// Where a structure is and how long it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Directory {
    /// Its address; 0 if the image has no such structure.
    pub rva: Rva,
    /// Its length in bytes.
    pub size: u32,
}

impl Directory {
    /// Reads an address and a size.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { rva: Rva(reader.u32()?), size: reader.u32()? })
    }

    /// Whether the image has no such structure.
    pub fn is_absent(self) -> bool {
        self.rva.0 == 0
    }
}

/// The kind of file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// A Portable Executable.
    Pe {
        /// The COFF machine. ReadyToRun folds the operating system into it.
        machine: u16,
    },
    /// A Webcil payload.
    Webcil {
        /// The payload's major version.
        version: u16,
        /// The wasm module around it, if any.
        wrapper: Option<Wrapper>,
    },
}

/// A run of addresses and the bytes that the file holds for it.
#[derive(Clone, Copy, Debug)]
pub struct Section<'a> {
    /// The address of the first byte.
    pub rva: Rva,
    /// The bytes, without the padding that aligns the file.
    pub bytes: &'a [u8],
}

impl<'a> Section<'a> {
    /// Reads the four numbers with which PE and Webcil both describe a section of `file`.
    fn read(reader: &mut Reader<'_>, file: &'a [u8]) -> Result<Self> {
        let (virtual_size, rva, raw_size, raw_offset) = (reader.u32()?, reader.u32()?, reader.u32()?, reader.u32()?);
        let raw = file_range(file, raw_offset as usize, raw_size as usize)?;
        Ok(Self { rva: Rva(rva), bytes: raw.get(..virtual_size as usize).unwrap_or(raw) })
    }
}

/// Bytes that a header says the file has.
fn file_range(file: &[u8], offset: usize, size: usize) -> Result<&[u8]> {
    let range = file.get(offset..).and_then(|rest| rest.get(..size));
    range.ok_or(Error::Cut { has: file.len() as u64, needs: offset as u64 + size as u64 })
}

/// The CLI header (ECMA-335 II.25.3.3).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CliHeader {
    /// The metadata root.
    pub metadata: Directory,
    /// The `COMIMAGE_FLAGS`.
    pub flags: u32,
    /// The token of `Main`, or 0.
    pub entry_point: u32,
    /// The managed resources.
    pub resources: Directory,
    /// The ReadyToRun header; absent from an image of IL only.
    pub native_header: Directory,
}

/// A parsed file. Parsing reads the headers only.
#[derive(Clone, Debug)]
pub struct Container<'a> {
    file: &'a [u8],
    format: Format,
    sections: Vec<Section<'a>>,
    cli: Directory,
    debug: Directory,
    exports: Directory,
}

impl<'a> Container<'a> {
    /// Recognizes the format by its first bytes, and checks that the file holds every section.
    pub fn parse(file: &'a [u8]) -> Result<Self> {
        match file {
            [b'M', b'Z', ..] => pe::parse(file),
            [0, b'a', b's', b'm', ..] => webcil::parse_wrapped(file),
            _ if file.starts_with(&WEBCIL_MAGIC) => webcil::parse_payload(file, file, None),
            _ => Err(Error::UnknownContainer),
        }
    }

    /// The whole file.
    pub fn file(&self) -> &'a [u8] {
        self.file
    }

    /// The kind of file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The sections in file order.
    pub fn sections(&self) -> &[Section<'a>] {
        &self.sections
    }

    /// A cursor over the bytes from `rva` to the end of its section.
    pub fn reader(&self, rva: Rva, what: &'static str) -> Result<Reader<'a>> {
        let holding = |section: &Section<'a>| {
            section.bytes.get(rva.0.checked_sub(section.rva.0)? as usize..).filter(|rest| !rest.is_empty())
        };
        match self.sections.iter().find_map(holding) {
            Some(bytes) => Ok(Reader::new(bytes, what)),
            None => Err(Error::BadRva { what, rva }),
        }
    }

    /// The bytes of a directory.
    pub fn bytes(&self, directory: Directory, what: &'static str) -> Result<&'a [u8]> {
        if directory.size == 0 {
            return Ok(&[]);
        }
        self.reader(directory.rva, what)?.bytes(directory.size as usize)
    }

    /// The CLI header.
    pub fn cli_header(&self) -> Result<CliHeader> {
        if self.cli.is_absent() {
            return Err(Error::NotManaged);
        }
        let mut reader = self.reader(self.cli.rva, "CLI header")?.at(8);
        Ok(CliHeader {
            metadata: Directory::read(&mut reader)?,
            flags: reader.u32()?,
            entry_point: reader.u32()?,
            resources: Directory::read(&mut reader)?,
            native_header: Directory::read(&mut reader.at(64))?,
        })
    }

    /// The assembly's metadata.
    pub fn metadata(&self) -> Result<Metadata<'a>> {
        Metadata::parse(self.bytes(self.cli_header()?.metadata, "metadata")?)
    }

    /// The method body at a `MethodDef`'s address; `None` for address 0, which abstract and external methods have.
    pub fn body(&self, rva: Rva) -> Result<Option<Body<'a>>> {
        (rva.0 != 0).then(|| Body::read(self.reader(rva, "method body")?, rva)).transpose()
    }
}
