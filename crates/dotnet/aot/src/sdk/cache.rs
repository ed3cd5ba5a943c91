//! Results, each kept in a folder that is named after the hash of everything that went into it.
//!
//! An entry is filled under another name and then renamed, so a folder that exists is complete.
//!
//! ```text
//! dotnet/libraries/<key>/     the class library, where the installed one is for another system
//! dotnet/overlays/<key>/      the overlay, for one runtime
//! dotnet/assemblies/<key>/    Roslyn's output for one state of a .cs file
//! dotnet/projects/<key>/      MSBuild's obj and bin folders for one project, which MSBuild keeps up to date
//! dotnet/modules/<key>/       a module and its map
//! ```

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

pub(crate) use stackmark_cache::Key;
use stackmark_cache::{evict, note_use, users_folder};

use super::{Result, SdkError, real_path};

/// How many entries of one kind are kept; the least recently used go when a new one is made.
const KEPT: usize = 64;
/// An entry that was used this recently may still be in use, and stays.
const IN_USE: Duration = Duration::from_secs(300);

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    /// The cache in `STACKMARK_CACHE_DIR`, else in `stackmark` under the user's cache folder.
    pub fn of_user() -> Result<Self> {
        let Some(root) = users_folder() else {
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
        note_use(&entry);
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
            _ => evict(&parent, |rank, entry| {
                rank < KEPT || entry.modified().is_ok_and(|used| used.elapsed().unwrap_or_default() <= IN_USE)
            }),
        }
        Ok(entry)
    }

    fn path(&self, kind: &str, key: &Key) -> PathBuf {
        self.folder.join(kind).join(key.name())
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
            let used = std::time::UNIX_EPOCH + Duration::from_secs(number as u64);
            fs::File::open(entry).unwrap().set_modified(used).unwrap();
        }
        assert!(cache.find("kind", &key(0)).is_none() && cache.find("kind", &key(1)).is_some());
        assert_eq!(fs::read_dir(folder.path().join("kind")).unwrap().count(), KEPT);
    }
}
