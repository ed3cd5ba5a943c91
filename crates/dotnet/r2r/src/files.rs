//! The bytes that images borrow.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use elsa::FrozenMap;

use crate::{Error, Result};

/// Files up to this size are copied. That is as quick as mapping them, and works on pipes.
const LARGEST_COPIED: u64 = 1 << 20;
/// A pipe or a device has no size, and may have no end.
const LARGEST_PIPED: u64 = 256 << 20;

/// Reads each file once, and keeps it for as long as it lives itself. An image finds its PDB and its components
/// through this, when it first needs them.
#[derive(Default)]
pub struct Files {
    /// What relative paths are relative to.
    folder: PathBuf,
    loaded: FrozenMap<PathBuf, Box<dyn AsRef<[u8]>>>,
}

impl Files {
    /// Takes relative paths as relative to `folder`. The default leaves them to the operating system.
    pub fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), loaded: FrozenMap::new() }
    }

    /// The path to give to the operating system for a file or a folder.
    pub fn locate(&self, path: &Path) -> PathBuf {
        self.folder.join(path)
    }

    /// Makes `path` read as `bytes` whatever the disk holds, unless it has been read already.
    pub fn insert(&self, path: impl Into<PathBuf>, bytes: Vec<u8>) -> &[u8] {
        self.loaded.insert(path.into(), Box::new(bytes)).as_ref()
    }

    /// The bytes of a file.
    pub fn read(&self, path: &Path) -> Result<&[u8]> {
        self.load(path).map_err(|error| Error::Io(error.to_string()))
    }

    /// The bytes of a file that need not exist.
    pub(crate) fn find(&self, path: &Path) -> Result<Option<&[u8]>> {
        (self.loaded.get(path).is_some() || self.locate(path).is_file()).then(|| self.read(path)).transpose()
    }

    /// `path`, and then the files beside it that have its name with a fingerprint, as a published app's do.
    pub(crate) fn with_fingerprints(&self, path: &Path) -> Vec<PathBuf> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_variant = |other: &PathBuf| {
            let other_stem = other.file_stem().unwrap_or_default().to_string_lossy();
            other.extension() == path.extension() && other_stem != stem && without_fingerprint(&other_stem) == stem
        };
        let entries = self.locate(&path.with_file_name(".")).read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> =
            entries.map(|entry| path.with_file_name(entry.file_name())).filter(is_variant).collect();
        paths.sort();
        paths.insert(0, path.to_owned());
        paths
    }

    fn load(&self, path: &Path) -> io::Result<&[u8]> {
        if let Some(bytes) = self.loaded.get(path) {
            return Ok(bytes.as_ref());
        }
        let file = File::open(self.locate(path))?;
        if file.metadata()?.len() <= LARGEST_COPIED {
            let mut bytes = Vec::new();
            if file.take(LARGEST_PIPED + 1).read_to_end(&mut bytes)? as u64 > LARGEST_PIPED {
                return Err(io::Error::other(format!("it is larger than the limit of {} MiB", LARGEST_PIPED >> 20)));
            }
            return Ok(self.insert(path, bytes));
        }
        // SAFETY: the mapping is only read. It would change under us if another process wrote the file in place,
        // which is the risk that every debugger and loader takes so as not to copy a large image for one look-up.
        #[allow(unsafe_code)]
        let mapping = unsafe { memmap2::Mmap::map(&file)? };
        Ok(self.loaded.insert(path.into(), Box::new(mapping)).as_ref())
    }
}

/// A file's name, given without its extension, as it was before a hash of its content was added. .NET adds a dot and ten
/// letters or digits, Parcel a dot and hexadecimal digits, and Vite and esbuild a hyphen and eight characters.
pub fn without_fingerprint(stem: &str) -> &str {
    if let Some((name, last)) = stem.rsplit_once('.') {
        let is_dotnets =
            last.len() == 10 && last.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        if is_dotnets || last.len() >= 8 && last.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
            return name;
        }
    }
    let Some((name, last)) = stem.split_at_checked(stem.len().saturating_sub(8)) else { return stem };
    // A word, as in `app-database`, is part of the name.
    let is_hash = last.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        && !last.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
    name.strip_suffix('-').filter(|_| is_hash).unwrap_or(stem)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hash_is_a_fingerprint_and_a_word_is_not() {
        for stem in ["My.App.g5yt9ywjlr", "My.App.0f3a9c1d", "My.App-Bx-3a9_z"] {
            assert_eq!(without_fingerprint(stem), "My.App");
        }
        for stem in
            ["System.Net.Security", "dotnet.native", "Frames.r2r", "app-database", "app-Database", "цены-и-скидки"]
        {
            assert_eq!(without_fingerprint(stem), stem);
        }
    }
}
