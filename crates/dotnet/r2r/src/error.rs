//! The ways in which an image is refused.

use std::path::{Path, PathBuf};

use crate::contract::ContractError;
use crate::{Address, Version, WasmFunction};

/// The result of reading or writing.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an image could not be read or written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The container, the metadata, the PDB or a table is cut or corrupt.
    #[error(transparent)]
    Format(#[from] stackmark_cil::Error),
    /// A wasm variable location breaks the encoding contract.
    #[error(transparent)]
    Contract(#[from] ContractError),
    /// The system refused to read a file.
    #[error("cannot read the file: {0}")]
    Io(String),
    /// A file that the image refers to is at fault: its PDB, its composite, or a component.
    #[error("{}: {error}", path.display())]
    Companion {
        /// That file.
        path: PathBuf,
        /// What is wrong with it.
        error: Box<Error>,
    },
    /// An assembly that was not precompiled.
    #[error("the image holds only IL and no ReadyToRun code; publish with -p:PublishReadyToRun=true")]
    IlOnly,
    /// An image without its DebugInfo section.
    #[error("the image's debug information was stripped; publish with -p:PublishReadyToRunStripDebugInfo=false")]
    Stripped,
    /// A version whose layouts may have changed.
    #[error("ReadyToRun version {0} is newer than this Stackmark reads (up to {max})", max = Version::NEWEST_MAJOR)]
    TooNew(Version),
    /// A version from before .NET 8.
    #[error("ReadyToRun version {0} is older than this Stackmark reads (from {min}, .NET 8)", min = Version::OLDEST_MAJOR)]
    TooOld(Version),
    /// Code for a processor other than x86, x64 and ARM64.
    #[error("PE machine {0:#06X} is not supported: only x86, x64, ARM64 and wasm are")]
    UnknownMachine(u16),
    /// A feature of the format that this crate does not read.
    #[error("{0} is not supported")]
    Unsupported(&'static str),
    /// A variable record of a kind that no known version defines.
    #[error("unknown variable location kind {0}")]
    UnknownLocationKind(u32),
    /// An assembly whose MVID is not the one that the image was compiled against.
    #[error("this assembly belongs to another build than the image that was compiled from it")]
    ForeignComponent,
    /// A PDB with the assembly's id and another number of methods.
    #[error("the PDB is from before the assembly was trimmed")]
    UntrimmedPdb,
    /// A value that the chosen version has no encoding for.
    #[error("cannot encode {0}")]
    Unencodable(&'static str),
    /// An address and a function index that do not go together.
    #[error("offset {} is not in function {} of this module", .0, .1.0)]
    NotInFunction(Address, WasmFunction),
    /// The tables decode, and contradict each other.
    #[error("corrupt image: {0}")]
    Inconsistent(String),
}

impl Error {
    pub(crate) fn malformed(what: &'static str, why: &'static str) -> Self {
        stackmark_cil::Error::Malformed { what, why }.into()
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        Self::Companion { path: path.to_owned(), error: self.into() }
    }
}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Format(error.into())
    }
}
