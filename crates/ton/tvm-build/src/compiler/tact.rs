//! The FunC that Tact generates, which is compiled as Tact compiles it.
//!
//! For each contract, Tact writes `NAME.pkg`, the code as `NAME.code.boc`, and its FunC as `NAME.fc`, or before Tact
//! 1.6 as `NAME.code.fc`. It compiles that after a standard library of its own, with a FunC compiler of its own.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// Tact's npm package.
pub(super) const PACKAGE: &str = "@tact-lang/compiler";
/// The files of the package that hold the FunC compiler.
pub(super) const COMPILER_PARTS: [&str; 2] = ["dist/func/funcfiftlib.js", "dist/func/funcfiftlib.wasm.js"];

/// Where the package has its FunC standard library: from Tact 1.6, and before.
const LIBRARY_FOLDERS: [&str; 2] = ["dist/stdlib/stdlib/std", "stdlib"];
/// In the order of compilation. Later versions have only the first.
const LIBRARY_FILES: [&str; 2] = ["stdlib.fc", "stdlib_ex.fc"];

#[derive(Deserialize)]
struct ContractPackage {
    compiler: Compiler,
}

#[derive(Deserialize)]
struct Compiler {
    name: String,
}

/// The FunC that Tact compiled to the code in `boc`, if that is one of Tact's files.
pub fn func_generated_for(boc: &Path) -> Option<PathBuf> {
    let name = boc.file_name()?.to_str()?.strip_suffix(".code.boc")?;
    let sources = [format!("{name}.fc"), format!("{name}.code.fc")].map(|file| boc.with_file_name(file));
    sources.into_iter().find(|source| generated_version(source).is_some())
}

/// If Tact generated `entry`, the version of FunC that it is for.
pub(super) fn generated_version(entry: &Path) -> Option<String> {
    let name = entry.file_name()?.to_str()?.strip_suffix(".fc")?;
    let name = name.strip_suffix(".code").unwrap_or(name);
    let package = fs::read(entry.with_file_name(format!("{name}.pkg"))).ok()?;
    if serde_json::from_slice::<ContractPackage>(&package).ok()?.compiler.name != "tact" {
        return None;
    }
    let text = fs::read_to_string(entry).ok()?;
    let (_, pragma) = text.split_once("#pragma version =")?;
    Some(pragma.split_once(';')?.0.to_owned())
}

/// The files that the Tact in `package` compiles before each contract.
pub(super) fn standard_library(package: &Path) -> Vec<PathBuf> {
    let files = LIBRARY_FOLDERS.iter().flat_map(|folder| LIBRARY_FILES.map(|file| package.join(folder).join(file)));
    files.filter(|file| file.is_file()).collect()
}
