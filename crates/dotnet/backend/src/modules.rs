//! Finding the very build of a library that a recording is of.
//!
//! A recording names a module by its hash, and no other build will do: in another, the same calls could give other
//! values. Only what the user names is ever compiled, so opening a stranger's recording starts no program.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use sha2::{Digest, Sha256};
use stackmark_backend::files::{about, has_extension};
use stackmark_wasm::Module;
use walkdir::{DirEntry, WalkDir};

use crate::DotnetBackend;

/// A search looks so deep below a folder, and at so many files.
const DEEPEST: usize = 8;
const MOST_FILES: usize = 200_000;

/// The modules that are at hand.
#[derive(Default)]
pub struct Modules {
    /// Those of `--with`, each with its path.
    pub(crate) given: Vec<(PathBuf, Arc<Module>)>,
    /// Those that came with a recording, or that have been found.
    pub(crate) known: Vec<Arc<Module>>,
    /// Those that a search came across, each with its hash.
    pub(crate) others: Vec<(PathBuf, String)>,
}

impl DotnetBackend {
    /// Builds sources as `build` does, and reads built modules.
    pub fn modules_of(&self, programs: &[PathBuf]) -> Result<Modules> {
        let mut modules = Modules::default();
        for path in programs {
            modules.given.push((path.clone(), self.shipping().mapped_module(path)?));
        }
        Ok(modules)
    }

    /// The module with this hash, from those at hand, or else from those with a map in or under `places` or the
    /// current folder.
    pub(crate) fn find_module(
        &self,
        modules: &mut Modules,
        hash: &str,
        places: &[PathBuf],
    ) -> Result<Option<Arc<Module>>> {
        let mut at_hand = modules.given.iter().map(|(_, module)| module).chain(&modules.known);
        if let Some(module) = at_hand.find(|module| module.map().code_hash == hash) {
            return Ok(Some(module.clone()));
        }
        for place in places.iter().map(PathBuf::as_path).chain([Path::new(".")]) {
            let root = self.context.locate(place);
            let walk = WalkDir::new(&root).max_depth(DEEPEST).sort_by_file_name().into_iter().filter_entry(is_own);
            for entry in walk.flatten().take(MOST_FILES).filter(|entry| has_extension(entry.path(), &["wasm"])) {
                let within = entry.path().strip_prefix(&root).unwrap_or(entry.path());
                let path: PathBuf =
                    place.components().chain(within.components()).filter(|&it| it != Component::CurDir).collect();
                if !entry.path().is_file() || !self.has_map(&path) {
                    continue;
                }
                let Ok(wasm) = fs::read(entry.path()) else { continue };
                let own = hex::encode(Sha256::digest(wasm));
                if own == hash {
                    let module = self.mapped_module(&path)?;
                    modules.known.push(module.clone());
                    return Ok(Some(module));
                }
                modules.others.push((path, own));
            }
        }
        Ok(None)
    }

    fn mapped_module(&self, path: &Path) -> Result<Arc<Module>> {
        let program = self.program(path)?;
        Ok(about(path, Module::new(program.wasm, program.map))?.into())
    }
}

fn is_own(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    entry.depth() == 0 || !name.starts_with('.') && name != "node_modules"
}
