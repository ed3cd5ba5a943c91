//! Portable PDB: source files, sequence points, and the scopes and names of locals.

mod points;

use std::fmt;
use std::ops::Range;

pub use points::{SequencePoint, SourceRange};

use crate::{Container, Error, IlOffset, LocalConstant, Metadata, Reader, Result, Table, Token, rows};

/// The kind of custom debug information that holds a document's text.
const EMBEDDED_SOURCE: [u8; 16] = 0x0E8A571B_6926_466E_B4AD_8AB04611F5FE_u128.to_be_bytes();
/// The kind that holds the names of the items of the tuples in a local's type, each ended by a 0.
const TUPLE_NAMES: [u8; 16] = 0xED9FDF71_8879_4747_8ED3_FE5EDE3CE710_u128.to_be_bytes();
const DEBUGGER_HIDDEN: u16 = 1;
/// The longest path that any system allows. A name is joined from shared parts, so a small blob can spell a huge one.
const MAX_PATH: usize = 32 * 1024;

/// What ties a PDB to one build of an assembly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PdbId {
    /// The GUID in its stored byte order.
    pub guid: [u8; 16],
    /// The time stamp, which is a hash in a deterministic build.
    pub stamp: u32,
}

impl fmt::Display for PdbId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}-{:08x}", u128::from_be_bytes(swap_guid_order(self.guid)), self.stamp)
    }
}

/// Turns a GUID's stored byte order into its written one, and back: its first three fields are little-endian.
fn swap_guid_order(mut guid: [u8; 16]) -> [u8; 16] {
    for field in [0..4, 4..6, 6..8] {
        guid[field].reverse();
    }
    guid
}

/// A lexical scope of a method.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalScope<'a> {
    /// The IL that it covers.
    pub range: Range<IlOffset>,
    /// The locals that it declares.
    pub variables: Vec<LocalName<'a>>,
    /// The constants that it declares.
    pub constants: Vec<LocalConstant<'a>>,
}

/// The name of a local within one scope. Optimized IL uses a slot for several locals.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalName<'a> {
    /// The index into the body's locals.
    pub slot: u16,
    /// The name in the source.
    pub name: &'a str,
    /// Whether the compiler made it and asks debuggers not to show it.
    pub hidden: bool,
    /// The names of the items of the tuples in its type, outer ones first. An item without a name has an empty one.
    pub tuple_names: Vec<&'a str>,
}

/// A parsed portable PDB.
#[derive(Clone, Debug)]
pub struct Pdb<'a> {
    id: PdbId,
    metadata: Metadata<'a>,
}

impl<'a> Pdb<'a> {
    /// Parses a PDB without asking which image it belongs to.
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        if bytes.starts_with(b"Microsoft C/C++ MSF") {
            return Err(Error::WindowsPdb);
        }
        if !bytes.starts_with(&Metadata::MAGIC) {
            return Err(Error::NotPdb);
        }
        let metadata = Metadata::parse(bytes)?;
        let mut header = Reader::new(metadata.pdb_stream().ok_or(Error::NotPdb)?, "PDB header");
        Ok(Self { id: PdbId { guid: header.array()?, stamp: header.u32()? }, metadata })
    }

    /// Parses a PDB, and refuses it unless it was written together with `image`.
    pub fn parse_for(bytes: &'a [u8], image: &Container<'_>) -> Result<Self> {
        let pdb = Self::parse(bytes)?;
        let expected = image.pdb_reference()?.ok_or(Error::NoPdbId)?.id;
        if pdb.id != expected {
            return Err(Error::PdbMismatch { expected, found: pdb.id });
        }
        Ok(pdb)
    }

    /// The build that it belongs to.
    pub fn id(&self) -> PdbId {
        self.id
    }

    /// Its tables, for what this type has no method for.
    pub fn metadata(&self) -> &Metadata<'a> {
        &self.metadata
    }

    /// The path of a `Document`, as the compiler recorded it.
    pub fn document_path(&self, document: Token) -> Result<String> {
        let blob = self.metadata.blob(self.metadata.get::<rows::Document>(document)?.name)?;
        let mut reader = Reader::new(blob, "document name");
        let separator = reader.u8()?;
        let mut path = Vec::new();
        while !reader.is_empty() {
            if reader.position() > 1 && separator != 0 {
                path.push(separator);
            }
            path.extend(self.metadata.blob(crate::BlobIndex(reader.compressed()?))?);
            if path.len() > MAX_PATH {
                return Err(reader.malformed("it is longer than any path"));
            }
        }
        String::from_utf8(path).map_err(|_| reader.malformed("it is not UTF-8"))
    }

    /// The hash of a `Document`'s bytes when it was compiled: 32 bytes of SHA-256 or 20 of SHA-1.
    pub fn document_hash(&self, document: Token) -> Result<&'a [u8]> {
        self.metadata.blob(self.metadata.get::<rows::Document>(document)?.hash)
    }

    /// The bytes of a `Document`, if the compiler embedded them.
    pub fn embedded_source(&self, document: Token) -> Result<Option<Vec<u8>>> {
        let Some(blob) = self.custom_information(document, EMBEDDED_SOURCE)? else { return Ok(None) };
        let mut reader = Reader::new(blob, "embedded source");
        match reader.u32()? {
            0 => Ok(Some(reader.rest().to_vec())),
            size => inflate(reader.rest(), size).map(Some).ok_or(reader.malformed("it does not decompress")),
        }
    }

    /// The custom debug information of one kind on a row. `kind` is a GUID in its written byte order.
    pub fn custom_information(&self, parent: Token, kind: [u8; 16]) -> Result<Option<&'a [u8]>> {
        for row in self.metadata.owned(Table::CustomDebugInformation, parent) {
            let row = self.metadata.get::<rows::CustomDebugInformation>(row)?;
            if swap_guid_order(self.metadata.guid(row.kind)?) == kind {
                return self.metadata.blob(row.value).map(Some);
            }
        }
        Ok(None)
    }

    /// A method's scopes, each before those inside it.
    pub fn local_scopes(&self, method: Token) -> Result<Vec<LocalScope<'a>>> {
        let variable = |token| {
            let row = self.metadata.get::<rows::LocalVariable>(token)?;
            let hidden = row.attributes & DEBUGGER_HIDDEN != 0;
            let mut names =
                Reader::new(self.custom_information(token, TUPLE_NAMES)?.unwrap_or_default(), "tuple names");
            let mut tuple_names = Vec::new();
            while !names.is_empty() {
                tuple_names.push(names.c_string()?);
            }
            Ok(LocalName { slot: row.index, name: self.metadata.string(row.name)?, hidden, tuple_names })
        };
        let constant = |token| {
            let row = self.metadata.get::<rows::LocalConstant>(token)?;
            Ok(LocalConstant { name: self.metadata.string(row.name)?, signature: self.metadata.blob(row.signature)? })
        };
        let scope = |token| {
            let row = self.metadata.get::<rows::LocalScope>(token)?;
            Ok(LocalScope {
                range: IlOffset(row.start_offset)..IlOffset(row.start_offset.saturating_add(row.length)),
                variables: self.metadata.owned(Table::LocalVariable, token).map(variable).collect::<Result<_>>()?,
                constants: self.metadata.owned(Table::LocalConstant, token).map(constant).collect::<Result<_>>()?,
            })
        };
        self.metadata.owned(Table::LocalScope, method).map(scope).collect()
    }

    /// The `MoveNext` into which the body of an iterator or an async method was compiled.
    pub fn move_next_method(&self, kickoff: Token) -> Result<Option<Token>> {
        for row in self.metadata.tokens(Table::StateMachineMethod) {
            let row = self.metadata.get::<rows::StateMachineMethod>(row)?;
            if row.kickoff == kickoff {
                return Ok(Some(row.move_next));
            }
        }
        Ok(None)
    }

    /// The iterator or async method whose body was compiled into this `MoveNext`.
    pub fn kickoff_method(&self, move_next: Token) -> Result<Option<Token>> {
        let row = self.metadata.owned(Table::StateMachineMethod, move_next).next();
        row.map(|row| Ok(self.metadata.get::<rows::StateMachineMethod>(row)?.kickoff)).transpose()
    }
}

/// Memory grows with what really decompresses, so that a false `size` costs nothing.
pub(crate) fn inflate(deflated: &[u8], size: u32) -> Option<Vec<u8>> {
    let bytes = miniz_oxide::inflate::decompress_to_vec_with_limit(deflated, size as usize).ok()?;
    (bytes.len() == size as usize).then_some(bytes)
}
