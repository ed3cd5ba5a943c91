//! The assemblies that a program brings with it, beyond the class library.

use std::fs;
use std::path::{Path, PathBuf};

use stackmark_cil::{Container, Table, rows};

use super::{Key, Result, Sdk, read};

impl Sdk {
    /// Adds the program's assemblies and their PDBs to `key`. What is missing or damaged is the compiler's to report.
    pub(crate) fn hash_assemblies(&self, application: &Path, mut key: Key) -> Result<Key> {
        let mut found: Vec<PathBuf> = vec![application.to_owned()];
        let mut next = 0;
        while let Some(path) = found.get(next).cloned() {
            let file = read(&path)?;
            for name in references(&file).unwrap_or_default() {
                let beside = application.with_file_name(&name);
                if !self.framework.join(name).is_file() && beside.is_file() && !found.contains(&beside) {
                    found.push(beside);
                }
            }
            let name = path.file_name().unwrap_or_default().as_encoded_bytes();
            key = key.with(name).with(&file).with(fs::read(path.with_extension("pdb")).unwrap_or_default());
            next += 1;
        }
        Ok(key)
    }
}

/// The file name of each assembly that this one refers to.
fn references(file: &[u8]) -> Option<Vec<String>> {
    let metadata = Container::parse(file).ok()?.metadata().ok()?;
    let name = |token| metadata.string(metadata.get::<rows::AssemblyRef>(token).ok()?.name).ok();
    let names = metadata.tokens(Table::AssemblyRef).filter_map(name);
    Some(names.filter(|name| !name.contains(['/', '\\'])).map(|name| format!("{name}.dll")).collect())
}
