//! Emscripten's list of a module's functions, which .NET publishes as `dotnet.native.js.symbols`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use stackmark_backend::files::about;
use stackmark_r2r::{Files, WasmFunction, without_fingerprint};

/// The name of every function, from lines of the form `INDEX:NAME`.
pub struct SymbolFile {
    pub path: PathBuf,
    names: BTreeMap<WasmFunction, String>,
}

impl SymbolFile {
    pub fn read(files: &Files, path: &Path) -> Result<Self> {
        let text = String::from_utf8_lossy(files.read(path)?);
        let mut names = BTreeMap::new();
        for (number, line) in (1..).zip(text.trim_start_matches('\u{FEFF}').lines()) {
            if line.trim().is_empty() {
                continue;
            }
            let entry = line.split_once(':').and_then(|(index, name)| Some((index.parse().ok()?, name)));
            let (index, name) = entry.with_context(|| format!("line {number} is not of the form INDEX:NAME"))?;
            names.insert(WasmFunction(index), unescaped(name.trim_end()));
        }
        Ok(Self { path: path.to_owned(), names })
    }

    /// The file that is published with a module.
    pub fn beside(files: &Files, module: &Path) -> Result<Option<Self>> {
        let path = module.with_file_name(format!("{}.js.symbols", without_fingerprint(&stem(module))));
        files.locate(&path).is_file().then(|| about(&path, Self::read(files, &path))).transpose()
    }

    /// The name of its module's file, without the extension.
    pub fn module_stem(&self) -> String {
        let stem = stem(&self.path);
        let stem = without_fingerprint(&stem);
        stem.strip_suffix(".js").or(stem.strip_suffix(".wasm")).unwrap_or(stem).to_owned()
    }

    pub fn is_for(&self, module: &Path) -> bool {
        without_fingerprint(&self.module_stem()) == without_fingerprint(&stem(module))
    }

    /// How many functions its module has, the imported ones included.
    pub fn function_count(&self) -> u32 {
        self.names.last_key_value().map_or(0, |(last, _)| last.0.saturating_add(1))
    }

    pub fn name(&self, function: WasmFunction) -> Option<&str> {
        self.names.get(&function).map(String::as_str)
    }
}

/// A file's name without its extension.
pub fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Binaryen writes a space, a parenthesis or a comma as a backslash and two hexadecimal digits.
fn unescaped(name: &str) -> String {
    let mut pieces = name.split('\\');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()).filter(u8::is_ascii) {
            Some(byte) => text.extend([char::from(byte)].into_iter().chain(piece[2..].chars())),
            None => text.extend(['\\'].into_iter().chain(piece.chars())),
        }
    }
    text
}
