//! The files that a command is given: their kinds, their contents, and naming one in an error.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

/// The most bytes of a file that is read whole.
const LARGEST: u64 = 256 << 20;

/// Whether a file's name ends in one of these extensions, in either case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Says which file an error is about.
pub fn about<T, E: Into<anyhow::Error>>(path: &Path, result: Result<T, E>) -> Result<T> {
    result.map_err(|error| error.into().context(path.display().to_string()))
}

/// The bytes of a file.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        let file = File::open(path)?;
        within_limit(file.metadata()?.len())?;
        read_stream(file)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// The text of a UTF-8 file.
pub fn read_text(path: &Path) -> Result<String> {
    String::from_utf8(read(path)?).with_context(|| format!("{} is not UTF-8 text", path.display()))
}

/// All of a stream, whose size shows only as it is read.
pub fn read_stream(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    within_limit(stream.take(LARGEST + 1).read_to_end(&mut bytes)? as u64)?;
    Ok(bytes)
}

fn within_limit(size: u64) -> io::Result<()> {
    if size > LARGEST {
        return Err(io::Error::other(format!("it is larger than the limit of {} MiB", LARGEST >> 20)));
    }
    Ok(())
}
