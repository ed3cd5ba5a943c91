//! Builds, kept under the hash of everything that went into them.
//!
//! A blob is stored under a key made of a recipe (compiler, options, entry file) and the names and contents of the
//! files that the compiler really read. Which files those are is known only after a build, so each recipe remembers
//! its last list. A stale list can cause a miss, never a wrong hit: if its files hash to a stored key, then a build
//! once read exactly these files with exactly this content, and would do so again.
//!
//! ```text
//! compilers/tolk-1.4.2/           an npm project
//! builds/<recipe>/inputs.json     the files that the last build read
//! builds/<recipe>/<content>/…     named blobs
//! ```

use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// How many states of one program's sources are kept; older ones go when a new one is built.
pub const BUILDS_KEPT: usize = 8;

const INPUTS: &str = "inputs.json";

/// A folder of builds and compilers. Any number of processes may share it, and it may be deleted between runs.
#[derive(Clone, Debug)]
pub struct Cache {
    folder: PathBuf,
}

/// Stands for a compiler, its options, and the content of every file that it read.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Key {
    recipe: Recipe,
    content: Digest,
}

/// Stands for all that decides a build but the content of its files.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub(crate) struct Recipe(Digest);

/// A SHA-256 hash.
#[derive(Clone, Copy, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub(crate) struct Digest(#[serde(with = "hex")] [u8; 32]);

/// A file that a build read.
pub(crate) struct Input {
    pub path: String,
    pub digest: Digest,
}

impl Digest {
    /// Lengths are hashed too, so that moving bytes from one part to the next changes the result.
    fn of_parts<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let add =
            |hasher: Sha256, part: &[u8]| hasher.chain_update((part.len() as u64).to_le_bytes()).chain_update(part);
        Self(parts.into_iter().fold(Sha256::new(), add).finalize().into())
    }
}

impl Recipe {
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        Self(Digest::of_parts(parts))
    }
}

impl Key {
    pub(crate) fn new(recipe: Recipe, inputs: &[Input]) -> Self {
        let parts = inputs.iter().flat_map(|input| [input.path.as_bytes(), &input.digest.0]);
        Self { recipe, content: Digest::of_parts(parts) }
    }
}

impl Cache {
    /// The cache in `folder`, which is created on the first write.
    pub fn at(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// The cache in `STACKMARK_CACHE_DIR`, else in `stackmark` under the user's cache folder.
    pub fn of_user() -> Option<Self> {
        let chosen = env::var_os("STACKMARK_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        chosen.or_else(|| Some(dirs::cache_dir()?.join("stackmark"))).map(Self::at)
    }

    /// Where it is.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The blob that was [`put`](Self::put) under this key and name, if it is still there.
    pub fn get(&self, key: Key, name: &str) -> Option<Vec<u8>> {
        fs::read(self.build_folder(key).join(name)).ok()
    }

    /// Keeps `blob` under a key and a plain file name. A reader sees the old blob or the new one, never a part.
    pub fn put(&self, key: Key, name: &str, blob: &[u8]) -> io::Result<()> {
        replace_file(&self.build_folder(key), name, blob)
    }

    pub(crate) fn compilers(&self) -> PathBuf {
        self.folder.join("compilers")
    }

    /// The key of the recipe's files as they are now, if they were built in this state.
    pub(crate) fn current_key(&self, recipe: Recipe) -> Option<Key> {
        let paths: Vec<String> =
            serde_json::from_slice(&fs::read(self.recipe_folder(recipe).join(INPUTS)).ok()?).ok()?;
        let read = |path| Some(Input { digest: Digest(Sha256::digest(fs::read(&path).ok()?).into()), path });
        let key = Key::new(recipe, &paths.into_iter().map(read).collect::<Option<Vec<_>>>()?);
        self.build_folder(key).is_dir().then_some(key)
    }

    /// Records what the recipe's newest build read, and drops its oldest builds.
    pub(crate) fn remember_inputs(&self, recipe: Recipe, inputs: &[Input]) -> io::Result<()> {
        let folder = self.recipe_folder(recipe);
        let paths: Vec<&str> = inputs.iter().map(|input| input.path.as_str()).collect();
        replace_file(&folder, INPUTS, &serde_json::to_vec(&paths)?)?;

        let mut builds: Vec<_> = fs::read_dir(folder)?.flatten().filter(|entry| entry.path().is_dir()).collect();
        builds.sort_by_cached_key(|build| Reverse(build.metadata().and_then(|build| build.modified()).ok()));
        for old in builds.iter().skip(BUILDS_KEPT) {
            // Another process may be removing it too.
            let _ = fs::remove_dir_all(old.path());
        }
        Ok(())
    }

    fn recipe_folder(&self, Recipe(digest): Recipe) -> PathBuf {
        self.folder.join("builds").join(hex::encode(digest.0))
    }

    fn build_folder(&self, key: Key) -> PathBuf {
        self.recipe_folder(key.recipe).join(hex::encode(key.content.0))
    }
}

fn replace_file(folder: &Path, name: &str, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = atomic_write_file::AtomicWriteFile::open(folder.join(name))?;
    file.write_all(content)?;
    file.commit()
}
