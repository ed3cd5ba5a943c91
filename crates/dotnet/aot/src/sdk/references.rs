//! The assemblies that a program brings with it, beyond the class library.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use stackmark_cil::{Container, Table, rows};

use super::{Key, Result, read};

/// Adds the program's assemblies and their PDBs to `key`. What is missing or damaged is the compiler's to report.
pub(crate) fn hash_assemblies(application: &Path, framework: &Path, mut key: Key) -> Result<Key> {
    let mut found: Vec<PathBuf> = vec![application.to_owned()];
    let mut next = 0;
    while let Some(path) = found.get(next).cloned() {
        let file = read(&path)?;
        for name in references(&file).unwrap_or_default() {
            let beside = application.with_file_name(&name);
            if !framework.join(name).is_file() && beside.is_file() && !found.contains(&beside) {
                found.push(beside);
            }
        }
        let name = path.file_name().unwrap_or_default().as_encoded_bytes();
        key = key.with(name).with(&file).with(fs::read(path.with_extension("pdb")).unwrap_or_default());
        next += 1;
    }
    Ok(key)
}

/// The file names of the assemblies that come from NuGet packages, by the `.deps.json` that MSBuild writes beside a
/// program. Without that file, none is known to.
pub(crate) fn packages(application: &Path) -> Vec<String> {
    let text = fs::read(application.with_extension("deps.json")).unwrap_or_default();
    let dependencies: Value = serde_json::from_slice(&text).unwrap_or_default();
    let libraries = members(&dependencies["targets"]).flat_map(|(_, target)| members(target));
    let packages = libraries.filter(|&(name, _)| dependencies["libraries"][name]["type"] == "package");
    let assets = packages.flat_map(|(_, package)| members(&package["runtime"]));
    assets.filter_map(|(path, _)| path.rsplit('/').next()).map(str::to_owned).collect()
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The file name of each assembly that this one refers to.
fn references(file: &[u8]) -> Option<Vec<String>> {
    let metadata = Container::parse(file).ok()?.metadata().ok()?;
    let name = |token| metadata.string(metadata.get::<rows::AssemblyRef>(token).ok()?.name).ok();
    let names = metadata.tokens(Table::AssemblyRef).filter_map(name);
    Some(names.filter(|name| !name.contains(['/', '\\'])).map(|name| format!("{name}.dll")).collect())
}
