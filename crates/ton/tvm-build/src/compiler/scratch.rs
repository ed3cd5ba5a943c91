//! Temporary folders.

use std::{env, fs, io};

use tempfile::TempDir;

use super::Error;

/// A temporary folder for sources and messages, which other users cannot look into.
pub fn private_folder() -> io::Result<TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    builder.prefix("stackmark-").tempdir()
}

/// A private folder with these files, each given by its name and its text.
pub(super) fn folder_with(files: &[(&str, &str)]) -> Result<TempDir, Error> {
    let unwritable = |source| Error::TemporaryFolder { folder: env::temp_dir(), source };
    let folder = private_folder().map_err(unwritable)?;
    for (name, text) in files {
        fs::write(folder.path().join(name), text).map_err(unwritable)?;
    }
    Ok(folder)
}
