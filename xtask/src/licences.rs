//! The licences of the crates that are linked into the binary. Most of them require that their text goes with it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{cargo, output_of};

/// The name of the file beside the binary.
pub const FILE: &str = "THIRD-PARTY-LICENSES";

/// Lists each crate with its terms, and then gives each text once, under the names of the crates that have it.
pub fn of_dependencies() -> Result<String> {
    // `cargo metadata` alone would count what only tests and build scripts use.
    let mut tree = cargo(&["tree", "--package=stackmark", "--edges=normal,no-proc-macro", "--prefix=none"]);
    let tree = output_of(&mut tree)?;
    let linked: BTreeSet<&str> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = output_of(&mut cargo(&["metadata", "--format-version=1", "--filter-platform=host-tuple"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let mut notices = String::from("Stackmark's binary holds code of these crates.\n\n");
    let mut crates_by_text: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for package in metadata["packages"].as_array().context("Cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let title = format!("{} v{}", field("name"), field("version"));
        // The line of one of our own crates goes on with its folder, and so is not found.
        if !linked.contains(title.as_str()) {
            continue;
        }
        notices += &format!("{title}: {} {}\n", field("license"), field("repository"));
        let folder = Path::new(field("manifest_path")).parent().context("a crate has no folder")?;
        for file in licence_files(folder)? {
            let text = String::from_utf8_lossy(&fs::read(file)?).trim().to_owned();
            crates_by_text.entry(text).or_default().insert(title.clone());
        }
    }
    for (text, crates) in crates_by_text {
        notices += &format!("\n\n==== {}\n\n{text}\n", Vec::from_iter(crates).join(", "));
    }
    Ok(notices)
}

fn licence_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        let is_licence = ["LICEN", "COPYING", "COPYRIGHT", "NOTICE"].iter().any(|start| name.starts_with(start));
        if is_licence && entry.path().is_file() {
            files.push(entry.path());
        }
    }
    Ok(files)
}
