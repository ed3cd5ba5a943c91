//! Builds, kept under the hash of everything that went into them.
//!
//! A build is stored under a key made of a recipe (compiler, options, entry file) and the names and contents of the
//! files that the compiler really read. Which files those are is known only after a build, so each recipe remembers
//! its last list. A stale list can cause a miss, never a wrong hit: if its files hash to a stored key, then a build
//! once read exactly these files with exactly this content, and would do so again.
//!
//! ```text
//! compilers/tolk-1.4.2/                     an npm project
//! builds/<recipe>/inputs.json               the files that the last build read
//! builds/<recipe>/<content>/compiled.json   the compiler's output
//! ```

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use stackmark_cache::{evict, replace_file, users_folder};

use crate::compiler::Compiled;

/// How many states of one program's sources are kept; older ones go when a new one is built.
const BUILDS_KEPT: usize = 8;

const INPUTS: &str = "inputs.json";
const OUTPUT: &str = "compiled.json";

/// A folder of builds and compilers. Any number of processes may share it, and it may be deleted between runs.
pub(crate) struct Cache {
    /// Created on the first write.
    pub folder: PathBuf,
}

/// Stands for all that decides a build but the content of its files.
#[derive(Clone, Copy)]
pub(crate) struct Recipe(Digest);

/// A SHA-256 hash.
#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Digest(#[serde(with = "hex")] [u8; 32]);

/// A file that a build read.
pub(crate) struct Input {
    pub path: String,
    pub digest: Digest,
}

impl Input {
    pub fn new(path: String, content: &[u8]) -> Self {
        Self { path, digest: Digest(Sha256::digest(content).into()) }
    }
}

impl Digest {
    fn of_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(parts.into_iter().fold(Default::default(), stackmark_cache::Key::with).digest())
    }
}

impl Recipe {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(Digest::of_parts(parts))
    }
}

impl Cache {
    /// The cache in `chosen`, else the user's.
    pub fn find(chosen: Option<PathBuf>) -> Option<Self> {
        chosen.or_else(users_folder).map(|folder| Self { folder })
    }

    pub fn compilers(&self) -> PathBuf {
        self.folder.join("compilers")
    }

    /// The build of the recipe's files as they are now, if it is there and whole. Relative names start at `folder`.
    pub fn load(&self, recipe: Recipe, folder: &Path) -> Option<Compiled> {
        let paths: Vec<String> =
            serde_json::from_slice(&fs::read(self.recipe_folder(recipe).join(INPUTS)).ok()?).ok()?;
        let mut inputs = Vec::new();
        for path in paths {
            let content = fs::read(folder.join(&path)).ok()?;
            inputs.push(Input::new(path, &content));
        }
        self.load_of(recipe, &inputs)
    }

    /// The build of exactly these inputs, if it is there and whole.
    pub fn load_of<T: DeserializeOwned>(&self, recipe: Recipe, inputs: &[Input]) -> Option<T> {
        serde_json::from_slice(&fs::read(self.build_folder(recipe, inputs).join(OUTPUT)).ok()?).ok()
    }

    /// Keeps a build as the recipe's newest, and drops its oldest. A reader sees an old file or a new one, never a
    /// part.
    pub fn store(&self, recipe: Recipe, inputs: &[Input], compiled: &impl Serialize) -> io::Result<()> {
        replace_file(&self.build_folder(recipe, inputs).join(OUTPUT), &serde_json::to_vec(compiled)?)?;
        let folder = self.recipe_folder(recipe);
        let paths: Vec<&str> = inputs.iter().map(|input| input.path.as_str()).collect();
        replace_file(&folder.join(INPUTS), &serde_json::to_vec(&paths)?)?;
        let mut builds = 0;
        evict(&folder, |_, entry| {
            builds += usize::from(entry.is_dir());
            !entry.is_dir() || builds <= BUILDS_KEPT
        });
        Ok(())
    }

    fn recipe_folder(&self, Recipe(digest): Recipe) -> PathBuf {
        self.folder.join("builds").join(hex::encode(digest.0))
    }

    fn build_folder(&self, recipe: Recipe, inputs: &[Input]) -> PathBuf {
        let content = Digest::of_parts(inputs.iter().flat_map(|input| [input.path.as_bytes(), &input.digest.0]));
        self.recipe_folder(recipe).join(hex::encode(content.0))
    }
}
