//! What the caches of both targets share: their folder, their keys, and how old entries go.
//!
//! Any number of processes may use one cache, and it may be deleted between runs. So an entry appears whole or not at
//! all, and disappears the same way.
//!
//! ```
//! use stackmark_cache::{Key, evict, replace_file};
//!
//! let folder = tempfile::tempdir()?;
//! let entry = folder.path().join(Key::default().with("1.4.2").with("fun main() {}").name());
//! replace_file(&entry, b"code")?;
//! evict(folder.path(), |rank, _| rank < 64);
//! assert_eq!(std::fs::read(entry)?, b"code");
//! # Ok::<(), std::io::Error>(())
//! ```

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

/// `STACKMARK_CACHE_DIR`, or else `stackmark` in the user's cache folder. Absent for a user without a home.
pub fn users_folder() -> Option<PathBuf> {
    let chosen = std::env::var_os("STACKMARK_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    chosen.or_else(|| Some(dirs::cache_dir()?.join("stackmark")))
}

/// A hash of everything that went into an entry.
#[derive(Clone, Default)]
pub struct Key(Sha256);

impl Key {
    /// Adds a part. Its length is hashed too, so that moving bytes from one part to the next changes the key.
    pub fn with(self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        Self(self.0.chain_update((part.len() as u64).to_le_bytes()).chain_update(part))
    }

    /// The whole hash.
    pub fn digest(&self) -> [u8; 32] {
        self.0.clone().finalize().into()
    }

    /// A file name for the entry.
    pub fn name(&self) -> String {
        hex::encode(&self.digest()[..16])
    }
}

/// Writes a file, and makes its folder. A reader sees the old content or the new, never a part.
pub fn replace_file(path: &Path, content: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
    file.write_all(content)?;
    file.commit()
}

/// Makes an entry the last to be [evicted](evict). Nothing else depends on that, so a failure is not reported.
pub fn note_use(entry: &Path) {
    let _ = File::open(entry).and_then(|entry| entry.set_modified(SystemTime::now()));
}

/// Removes the entries of a folder that are not to be `kept`. That is asked of each, with its rank from 0, the most
/// recently used first. An entry that cannot be removed stays.
pub fn evict(folder: &Path, mut kept: impl FnMut(usize, &Metadata) -> bool) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
    entries.sort_by_key(|(metadata, _)| Reverse(metadata.modified().ok()));
    for (_, (metadata, entry)) in entries.iter().enumerate().filter(|(rank, (metadata, _))| !kept(*rank, metadata)) {
        // A folder loses its name first, so that nobody finds half of it.
        let doomed = entry.with_extension("old");
        let _ = match metadata.is_dir() {
            true => fs::rename(entry, &doomed).and_then(|()| fs::remove_dir_all(doomed)),
            false => fs::remove_file(entry),
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_entries_used_longest_ago_go() {
        let folder = tempfile::tempdir().unwrap();
        for (age, file) in ["new", "folder/file", "old", "used"].into_iter().enumerate() {
            replace_file(&folder.path().join(file), b"").unwrap();
            let entry = File::open(folder.path().join(file.trim_end_matches("/file"))).unwrap();
            entry.set_modified(SystemTime::now() - std::time::Duration::from_secs(60 + 60 * age as u64)).unwrap();
        }
        note_use(&folder.path().join("used"));
        evict(folder.path(), |rank, _| rank < 2);
        let mut left: Vec<_> = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        left.sort();
        assert_eq!(left, ["new", "used"]);
    }

    #[test]
    fn the_borders_of_parts_count() {
        assert_ne!(Key::default().with("ab").with("c").name(), Key::default().with("a").with("bc").name());
    }
}
