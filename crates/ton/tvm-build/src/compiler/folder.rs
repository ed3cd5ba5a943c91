//! The folder that a compilation's relative paths start from.
//!
//! The compiler is given each path as the user wrote it, because a path can end up in the code, and messages quote it
//! so too. A path is therefore joined to the folder only at the moment when a file is opened.

use std::path::{self, Path, PathBuf};
use std::{fs, io};

use super::{Error, Options};

impl Options {
    /// A path by which this process can open `path`.
    pub(crate) fn locate(&self, path: &Path) -> PathBuf {
        if self.folder.as_os_str().is_empty() { path.to_owned() } else { self.absolute(path) }
    }

    /// `path` as a process in [`Self::folder`] would make it absolute.
    pub(crate) fn absolute(&self, path: &Path) -> PathBuf {
        let joined = self.absolute_folder().join(path);
        path::absolute(&joined).unwrap_or(joined)
    }

    /// [`Self::folder`] as a process in it would name it, or as it is given if it is not there.
    pub(crate) fn absolute_folder(&self) -> PathBuf {
        let folder = Path::new(".").join(&self.folder);
        // On Unix a process knows its folder without symbolic links. Windows keeps the spelling.
        let absolute = if cfg!(unix) { fs::canonicalize(folder) } else { path::absolute(folder) };
        absolute.unwrap_or_else(|_| self.folder.clone())
    }

    /// Node.js cannot be started in a folder that is not there, and the system's error for that reads as if Node.js
    /// were missing.
    pub(super) fn check_folder(&self) -> Result<(), Error> {
        if self.folder.as_os_str().is_empty() {
            return Ok(());
        }
        let source = match fs::metadata(&self.folder) {
            Ok(metadata) if metadata.is_dir() => return Ok(()),
            Ok(_) => io::ErrorKind::NotADirectory.into(),
            Err(error) => error,
        };
        Err(Error::Folder { folder: self.folder.clone(), source })
    }
}
