//! A [`SourceMap`] in the JSON forms that other TON tools read.
//!
//! Both forms name an instruction as TVM's log does, by cell hash and bit offset, and give it locations. A location
//! describes the stack, so it belongs to one instruction: each mark is a location, whose `idx` is the mark's id, and an
//! instruction that carries out a mark from elsewhere gets a location of its own.

mod assembly;
mod ast_kind;
mod location;
mod stack;
mod tolk_v1;
mod ton_source_map;

use serde_json::Value;
use stackmark_map::SourceMap;
use stackmark_tvm_asm::LimitError;
use tycho_types::cell::Cell;

/// A form of source map.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Format {
    /// The first form that was proposed for Tolk's source maps: version `1`, with `vars`, `col` and `func_name`.
    TolkV1,
    /// The `SourceMap` of the npm package `ton-source-map`: version `1.0.0`.
    TonSourceMap,
}

/// Why a map cannot be exported.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The map and the code do not belong together.
    #[error("the map is for the code with hash {map}, but this code has hash {code}")]
    OtherCode {
        /// The hash that the map names.
        map: String,
        /// The code's hash.
        code: String,
    },
    /// The code is too large to list.
    #[error(transparent)]
    Limit(#[from] LimitError),
}

/// Converts `map`, which must be that of `code`.
pub fn export(map: &SourceMap, code: &Cell, format: Format) -> Result<Value, Error> {
    let hash = code.repr_hash().to_string();
    if map.code_hash != hash {
        return Err(Error::OtherCode { map: map.code_hash.clone(), code: hash });
    }
    let mut locations = location::Locations::of_marks(map);
    let assembly = assembly::mapping(map, code, &mut locations)?;
    Ok(match format {
        Format::TolkV1 => tolk_v1::write(map, &locations, assembly),
        Format::TonSourceMap => ton_source_map::write(map, &locations, assembly, code),
    })
}
