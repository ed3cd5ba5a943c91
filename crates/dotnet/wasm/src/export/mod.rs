//! A wasm module's map in the formats that other debuggers read: DWARF, and source maps of version 3.

mod code;
mod dwarf;
mod rows;
mod source_map;

pub use dwarf::{POSITION_LOCAL, with_dwarf, with_dwarf_for_stub};
pub use source_map::{source_map, with_source_map_url};

/// Why a map cannot be exported.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// The map is of TVM or native code.
    #[error("DWARF and source maps are written for wasm code only")]
    NotWasm,
    /// The module is damaged.
    #[error(transparent)]
    Module(#[from] stackmark_r2r::Error),
    /// The map is another module's.
    #[error("the map has a place in function {0} that the module does not have")]
    Mismatch(u32),
    /// The map says something that DWARF has no room for.
    #[error("cannot write DWARF: {0}")]
    Dwarf(#[from] gimli::write::Error),
}

impl From<wasmparser::BinaryReaderError> for ExportError {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self::Module(error.into())
    }
}
