//! A module's map as DWARF, or as a source map of version 3.

use std::path::Path;

use anyhow::Result;
use sha2::{Digest, Sha256};
use stackmark_backend::files::has_extension;
use stackmark_backend::{ExportFormat, Exported, Input, InputKind};
use stackmark_wasm::export::{source_map, with_dwarf, with_source_map_url};

use crate::DotnetBackend;

pub(crate) const DWARF: ExportFormat =
    ExportFormat { name: "dwarf", description: "A copy of the wasm module with DWARF in it" };
pub(crate) const SOURCE_MAP: ExportFormat = ExportFormat {
    name: "sourcemap",
    description: "A source map of version 3; with an --out that ends in .wasm, a copy of the module and FILE.map, which \
                  it names",
};

impl DotnetBackend {
    pub(crate) fn export_module(&self, input: &Input, format: &str, out: &Path) -> Result<Exported> {
        let (wasm, map) = if input.kind == InputKind::Image && has_extension(&input.path, &["wasm"]) {
            self.whole_image(&input.path)?
        } else {
            let module = self.module(&input.path)?;
            (module.wasm().to_vec(), module.map().clone())
        };
        let files = if format == DWARF.name {
            vec![(out.to_owned(), with_dwarf(&wasm, &map)?)]
        } else if has_extension(out, &["wasm"]) {
            let beside = out.with_added_extension("map");
            let module = with_source_map_url(&wasm, &beside.file_name().unwrap_or_default().to_string_lossy())?;
            vec![(out.to_owned(), module), (beside, source_map(&wasm, &map)?.into_bytes())]
        } else {
            vec![(out.to_owned(), source_map(&wasm, &map)?.into_bytes())]
        };
        // A copy of the module with a section more has a hash of its own.
        let is_module = format == DWARF.name || has_extension(out, &["wasm"]);
        let hash = if is_module { hex::encode(Sha256::digest(&files[0].1)) } else { map.code_hash.clone() };
        Ok(Exported { map, hash, files })
    }
}
