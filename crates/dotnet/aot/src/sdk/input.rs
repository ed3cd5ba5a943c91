//! The user's file: where it is, and what messages call it and the files around it.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Result, SdkError, real_path};

/// The file that the user named.
#[derive(Clone, Copy)]
pub(crate) struct Input<'a> {
    /// What `path` is relative to.
    pub folder: &'a Path,
    /// The path as the user gave it.
    pub path: &'a Path,
}

impl Input<'_> {
    /// The path to give to the operating system.
    pub fn location(self) -> PathBuf {
        self.folder.join(self.path)
    }

    /// The whole path of the folder that it is in.
    pub fn real_folder(self) -> Result<PathBuf> {
        real_path(&self.location().with_file_name("."))
    }

    pub fn read(self) -> Result<Vec<u8>> {
        fs::read(self.location()).map_err(|cause| SdkError::Read { path: self.path.to_owned(), cause })
    }

    /// What a diagnostic calls a file: its path from the folder if it lies in there, and otherwise its whole path.
    pub fn name_of(self, file: &Path) -> PathBuf {
        if let Ok(within) = file.strip_prefix(self.folder)
            && within.is_relative()
        {
            return within.to_owned();
        }
        // MSBuild names files in full and without links.
        if let Ok(folder) = real_path(&self.folder.join("."))
            && let Ok(within) = file.strip_prefix(folder)
        {
            return within.to_owned();
        }
        file.to_owned()
    }
}
