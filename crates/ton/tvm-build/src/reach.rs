//! What a Tolk function may call, going by names alone.
//!
//! Syntax does not give a receiver's type, so a name stands for every function and method that has it. The answer may
//! therefore have too many names, and never too few.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use crate::compiler::PathMapping;
use crate::syntax::tolk::{self, Kind, Node};

/// The names that each function of a file and of its imports mentions.
#[derive(Debug)]
pub struct Mentions(HashMap<String, BTreeSet<String>>);

impl Mentions {
    /// Reads `file` and what it imports, except through the aliases `skipped`. Absent if any of that cannot be read.
    pub fn of(file: &Path, mappings: &[PathMapping], skipped: &[&str]) -> Option<Self> {
        let (mut mentions, mut seen) = (HashMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
        let mut pending = vec![file.to_owned()];
        while let Some(path) = pending.pop() {
            if !seen.insert(fs::canonicalize(&path).ok()?) {
                continue;
            }
            let bytes = fs::read(&path).ok()?;
            let text = String::from_utf8_lossy(&bytes);
            let text = text.trim_start_matches('\u{feff}');
            let tree = tolk::parse(text).ok()?;
            for function in tree.functions() {
                let names = function.node.descendants().filter(|node| node.kind == Kind::Name);
                let own = mentions.entry(function.name.name(text)?.to_owned()).or_default();
                own.extend(names.filter_map(|node| node.name(text)).map(str::to_owned));
            }
            for import in tree.children.iter().filter(|node| node.kind == Kind::Import) {
                let name = imported_name(import, text)?;
                if !skipped.iter().any(|alias| name.split('/').next() == Some(alias)) {
                    pending.push(imported_path(name, &path, mappings)?);
                }
            }
        }
        Some(Self(mentions))
    }

    /// The names that a function mentions, itself or through others. Absent if there is no such function.
    pub fn reached_from(&self, function: &str) -> Option<BTreeSet<&str>> {
        let mut pending: Vec<_> = self.0.get(function)?.iter().collect();
        let mut reached = BTreeSet::new();
        while let Some(name) = pending.pop() {
            if reached.insert(name.as_str()) {
                pending.extend(self.0.get(name).into_iter().flatten());
            }
        }
        Some(reached)
    }
}

fn imported_name<'a>(import: &Node, text: &'a str) -> Option<&'a str> {
    Some(import.child(0)?.text(text).trim_matches('"'))
}

fn imported_path(name: &str, importer: &Path, mappings: &[PathMapping]) -> Option<PathBuf> {
    let name = format!("{}.tolk", name.strip_suffix(".tolk").unwrap_or(name));
    match name.split_once('/') {
        Some((alias, rest)) if alias.starts_with('@') => {
            Some(mappings.iter().rfind(|mapping| mapping.alias == alias)?.folder.join(rest))
        }
        _ => Some(importer.with_file_name(name)),
    }
}
