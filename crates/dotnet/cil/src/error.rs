//! The ways in which an assembly or its PDB can be unreadable.

use crate::{PdbId, Rva, Token};

/// The result of reading.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The first bytes are those of no supported container.
    #[error("not a .NET image: it is neither a PE file, a wasm module nor a Webcil payload")]
    UnknownContainer,
    /// A wasm module that wraps no assembly.
    #[error("this wasm module holds no .NET assembly: none of its data segments is a Webcil payload")]
    NoPayload,
    /// A PE file of native code only.
    #[error("this PE file is not a .NET assembly: it has no CLI header")]
    NotManaged,
    /// The file is shorter than its own headers say.
    #[error("the file is cut short: it has {has} bytes and needs at least {needs}")]
    Cut {
        /// The file's length.
        has: u64,
        /// The length that its headers imply.
        needs: u64,
    },
    /// A structure runs past the bytes that hold it.
    #[error("corrupt {0}: the data ends too early")]
    UnexpectedEnd(&'static str),
    /// A structure holds a value that its format does not allow.
    #[error("corrupt {what}: {why}")]
    Malformed {
        /// The structure.
        what: &'static str,
        /// The rule that it breaks.
        why: &'static str,
    },
    /// The wasm module around a payload does not parse.
    #[error("corrupt wasm module: {0}")]
    Wasm(String),
    /// A format version that this crate does not know.
    #[error("{what} version {version} is not supported")]
    UnsupportedVersion {
        /// The format.
        what: &'static str,
        /// The version found.
        version: u32,
    },
    /// An address that no section holds.
    #[error("corrupt {what}: its address {rva} is outside every section")]
    BadRva {
        /// What was to be found there.
        what: &'static str,
        /// The address.
        rva: Rva,
    },
    /// A token of the wrong table, or past its table's end.
    #[error("corrupt metadata: token {0} names no row of the expected table")]
    BadToken(Token),
    /// A metadata table that compilers do not write, such as those of Edit and Continue.
    #[error("metadata table {0:#04x} is not supported")]
    UnknownTable(u8),
    /// A signature byte that is no element type.
    #[error("corrupt signature: unknown element type {0:#04x}")]
    UnknownElementType(u8),
    /// An IL byte that is no opcode.
    #[error("corrupt IL: unknown opcode {0:#04x}")]
    UnknownOpcode(u16),
    /// A PDB in the older, Windows-only format.
    #[error("this is a Windows PDB; build with -p:DebugType=portable")]
    WindowsPdb,
    /// A file that is no PDB at all.
    #[error("not a portable PDB")]
    NotPdb,
    /// The image was built without a PDB, so that none can belong to it.
    #[error("the image was built without a portable PDB; build with -p:DebugType=portable")]
    NoPdbId,
    /// The PDB was written by another run of the compiler.
    #[error("the PDB belongs to another build: its id is {found}, and the image asks for {expected}")]
    PdbMismatch {
        /// The id in the image's debug directory.
        expected: PdbId,
        /// The id in the PDB.
        found: PdbId,
    },
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Wasm(error.to_string())
    }
}
