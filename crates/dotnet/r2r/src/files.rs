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
