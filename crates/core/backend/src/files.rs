//! The files that users name: reading and writing them, and naming one in an error.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

/// The most bytes of a file that is read whole.
const LARGEST: u64 = 256 << 20;

/// Whether a file's name ends in one of these extensions, in either case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|own| extensions.iter().any(|extension| own.eq_ignore_ascii_case(extension)))
}

/// Where the map of a built artifact is.
pub fn map_beside(artifact: &Path) -> PathBuf {
    artifact.with_extension("map.json")
}

/// The file and the text of a built artifact's map.
pub fn read_map_beside(artifact: &Path) -> Result<(PathBuf, String)> {
    let path = map_beside(artifact);
    if !path.exists() {
        bail!("{} has no map: `stackmark build` writes {} beside it", artifact.display(), path.display());
    }
    read_text(&path).map(|json| (path, json))
}

/// The warning for an artifact that is run without a map.
pub fn no_map_warning(artifact: &Path) -> String {
    format!("{} has no map beside it, so there are no source lines", artifact.display())
}

/// An error with its causes, each once: a library's error may both quote its cause and give it as its source.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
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

/// Replaces a file whole or not at all, creating its folder.
pub fn write(path: &Path, contents: &[u8]) -> Result<()> {
    let write = || {
        // Renaming would put a file in the place of a pipe, a device or a link. `/dev/stdout` can be a link to a file.
        if path.symlink_metadata().is_ok_and(|existing| !existing.is_file()) {
            return std::fs::write(path, contents);
        }
        std::fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut file = atomic_write_file::AtomicWriteFile::open(path)?;
        file.write_all(contents)?;
        file.commit()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
