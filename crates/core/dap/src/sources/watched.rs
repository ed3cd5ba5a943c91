//! A file on disk that the user may edit at any time.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use stackmark_map::SourceFile;

/// A place where one of a map's files may be. It is asked about for every frame, so it is read only when it changes.
pub(super) struct Watched {
    path: PathBuf,
    /// The file's version when it was last read.
    read_at: Option<Version>,
    was_same: bool,
}

#[derive(PartialEq)]
struct Version {
    modified: Option<SystemTime>,
    length: u64,
}

impl Watched {
    pub fn new(path: PathBuf) -> Self {
        Self { path, read_at: None, was_same: false }
    }

    /// Its path, if it has the text of `file` now. `file` must be the same in every call.
    pub fn path_if_it_holds(&mut self, file: &SourceFile) -> Option<&Path> {
        let metadata = fs::metadata(&self.path).ok()?;
        let version = Some(Version { modified: metadata.modified().ok(), length: metadata.len() });
        if self.read_at != version {
            self.read_at = version;
            self.was_same = metadata.is_file() && fs::read(&self.path).is_ok_and(|bytes| file.could_be(&bytes));
        }
        self.was_same.then_some(&self.path)
    }
}
