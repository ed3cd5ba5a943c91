//! The files that let JavaScript and TypeScript use a library's module.

use std::path::Path;

use anyhow::Result;
use stackmark_backend::Companion;
use stackmark_interop::{GENERATED, Interface, declarations, loader};

/// Those of a module that will be the file `artifact`. There are none unless it has exports.
pub(crate) fn companions(artifact: &Path, wasm: &[u8]) -> Result<Vec<Companion>> {
    let name = artifact.file_stem().unwrap_or_default().to_string_lossy();
    let Some((script, interface)) = loader(&name, wasm)?.zip(Interface::of(wasm)?) else { return Ok(Vec::new()) };
    let types = declarations(&interface);
    // TypeScript looks for the types of an `.mjs` file only in a `.d.mts`. The `.d.ts` is for a package's `types`.
    let files = [("loader", "mjs", script), ("types", "d.ts", types.clone()), ("types", "d.mts", types)];
    Ok(files.map(|(role, extension, text)| Companion { role, extension, text, signature: GENERATED }).into())
}
