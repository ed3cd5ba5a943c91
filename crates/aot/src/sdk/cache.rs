//! Results, each kept in a folder that is named after the hash of everything that went into it.
//!
//! An entry is filled under another name and then renamed, so a folder that exists is complete. Any number of
//! processes may share the cache, and it may be deleted between runs.
//!
//! ```text
//! dotnet/overlays/<key>/      the overlay, for one runtime
//! dotnet/assemblies/<key>/    Roslyn's output for one state of a .cs file
//! dotnet/projects/<key>/      MSBuild's obj and bin folders for one project, which MSBuild keeps up to date
//! dotnet/modules/<key>/       a module and its map
//! ```

use std::cmp::Reverse;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use std::{env, io};

use sha2::{Digest, Sha256};

use super::{Result, SdkError, real_path};

/// How many entries of one kind are kept; the least recently used go when a new one is made.
const KEPT: usize = 64;
/// An entry that was used this recently may still be in use, and stays.
const IN_USE: Duration = Duration::from_secs(300);

/// A hash of several parts.
#[derive(Clone, Default)]
pub(crate) struct Key(Sha256);

impl Key {
    /// Lengths are hashed too, so that moving bytes from one part to the next changes the result.
    pub fn with(self, part: impl AsRef<[u8]>) -> Self {
        let part = part.as_ref();
        Self(self.0.chain_update((part.len() as u64).to_le_bytes()).chain_update(part))
    }
}

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// The cache in `STACKMARK_CACHE_DIR`, else in `stackmark` under the user's cache folder.
    pub fn of_user() -> Result<Self> {
        let chosen = env::var_os("STACKMARK_CACHE_DIR").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        let Some(root) = chosen.or_else(|| Some(dirs::cache_dir()?.join("stackmark"))) else {
            return Err(SdkError::Cache {
                path: "the cache".into(),
                cause: io::Error::other("there is no home folder"),
            });
        };
        let folder = root.join("dotnet");
        fs::create_dir_all(&folder).map_err(|cause| SdkError::Cache { path: folder.clone(), cause })?;
        Ok(Self { folder: real_path(&folder)? })
    }

    /// The entry's folder, if it has been made.
    pub fn find(&self, kind: &str, key: &Key) -> Option<PathBuf> {
        let entry = self.path(kind, key);
        // Only the order of eviction depends on the time.
        let _ = File::open(&entry).and_then(|entry| entry.set_modified(SystemTime::now()));
        entry.is_dir().then_some(entry)
    }

    /// The entry's folder, after `fill` has been given an empty one if it was not there.
    pub fn entry(&self, kind: &str, key: &Key, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
        if let Some(entry) = self.find(kind, key) {
            return Ok(entry);
        }
        let (parent, entry) = (self.folder.join(kind), self.path(kind, key));
        let failed = |cause| SdkError::Cache { path: entry.clone(), cause };
        let draft = fs::create_dir_all(&parent).and_then(|()| tempfile::tempdir_in(&parent)).map_err(failed)?;
        fill(draft.path())?;
        match fs::rename(draft.path(), &entry) {
            Err(cause) if !entry.is_dir() => return Err(failed(cause)),
            // Another process may have made the same entry first.
            _ => evict(&parent),
        }
        Ok(entry)
    }

    fn path(&self, kind: &str, key: &Key) -> PathBuf {
        self.folder.join(kind).join(hex::encode(&key.0.clone().finalize()[..16]))
    }
}

fn evict(parent: &Path) {
    let entries = fs::read_dir(parent).into_iter().flatten().flatten();
    let mut entries: Vec<_> =
        entries.filter_map(|entry| Some((Reverse(entry.metadata().ok()?.modified().ok()?), entry.path()))).collect();
    entries.sort();
    for (Reverse(used), entry) in entries.into_iter().skip(KEPT) {
        // The entry loses its name first, so that nobody finds half of it. Another process may be removing it too.
        let doomed = entry.with_extension("old");
        if used.elapsed().is_ok_and(|age| age > IN_USE) && fs::rename(&entry, &doomed).is_ok() {
            let _ = fs::remove_dir_all(doomed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sdk::write;

    #[test]
    fn a_failed_fill_leaves_no_entry_and_old_entries_go() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path().to_owned() };
        let key = |number: usize| Key::default().with(number.to_string());
        let failed = cache.entry("kind", &key(0), |draft| {
            write(&draft.join("half"), "")?;
            Err(SdkError::NoTarget(draft.to_owned()))
        });
        assert!(failed.is_err() && cache.find("kind", &key(0)).is_none());

        for number in 0..=KEPT {
            let entry = cache.entry("kind", &key(number), |draft| write(&draft.join("whole"), "")).unwrap();
            let used = SystemTime::UNIX_EPOCH + Duration::from_secs(number as u64);
            File::open(entry).unwrap().set_modified(used).unwrap();
        }
        assert!(cache.find("kind", &key(0)).is_none() && cache.find("kind", &key(1)).is_some());
        assert_eq!(fs::read_dir(folder.path().join("kind")).unwrap().count(), KEPT);
    }
}
