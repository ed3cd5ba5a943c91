//! Files and folders, with errors that name them.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Result, SdkError};

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).map_err(|cause| SdkError::Read { path: path.to_owned(), cause })
}

/// Writes a file of the cache, creating its folder.
pub(crate) fn write(path: &Path, content: impl AsRef<[u8]>) -> Result<()> {
    let written = fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| fs::write(path, content));
    written.map_err(|cause| SdkError::Cache { path: path.to_owned(), cause })
}

/// What a folder holds, sorted.
pub(super) fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path()).collect();
    files.sort();
    files
}

/// The path without links, as a child process sees its working folder, and in a form that .NET's tools take.
pub(super) fn real_path(path: &Path) -> Result<PathBuf> {
    let real = if cfg!(windows) { std::path::absolute(path) } else { path.canonicalize() };
    real.map_err(|cause| SdkError::Read { path: path.to_owned(), cause })
}
