//! Which files a command may replace. Every command that writes asks here first, before it does any work.
//!
//! An output never replaces an input, a recording, a source or another output. Only `record` replaces a recording.

use std::ffi::OsStr;
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use anyhow::{Result, bail};
use stackmark_map::SourceMap;

use crate::input::has_extension;

/// What people write by hand, on either target and in its tests. No command writes a file of these kinds.
const SOURCE_EXTENSIONS: &[&str] = &[
    "tolk", "fc", "func", "tact", "fif", "fift", "tlb", "ts", "mts", "cts", "tsx", "js", "mjs", "cjs", "jsx", "toml",
    "cs", "csproj", "sln", "slnx", "props", "targets",
];
const SOURCE_NAMES: &[&str] = &["package.json", "package-lock.json", "tsconfig.json", "tact.config.json"];

/// An image reads these from beside it, without their being named.
const ASSEMBLY_EXTENSIONS: &[&str] = &["dll", "exe", "pdb"];

/// The files that a command is about to write, which were found safe to replace.
pub struct Destinations {
    files: Vec<Destination>,
    /// Where the paths of a map may start: here, and beside each input.
    roots: Vec<PathBuf>,
}

struct Destination {
    /// As the user spelled it.
    given: PathBuf,
    /// The file that writing would reach.
    real: PathBuf,
}

impl Destinations {
    /// Fails if writing `outputs` would lose something.
    pub fn check(outputs: impl IntoIterator<Item = PathBuf>, inputs: &[PathBuf]) -> Result<Self> {
        let mut files: Vec<Destination> = Vec::new();
        for file in outputs.into_iter().filter_map(Destination::of) {
            file.spare(inputs)?;
            if file.is_recording() {
                return file.refuse("a recording");
            }
            if files.iter().any(|earlier| earlier.real == file.real) {
                bail!("{} is given for two outputs, and one would replace the other", file.given.display());
            }
            files.push(file);
        }
        let beside = inputs.iter().filter_map(|input| input.parent()).map(Path::to_owned);
        Ok(Self { files, roots: std::iter::once(PathBuf::new()).chain(beside).collect() })
    }

    /// As [`Self::check`], for a recording. A test suite's inputs cannot be listed, so it replaces only a recording.
    #[cfg(feature = "ton")]
    pub fn check_recording(output: &Path, inputs: &[PathBuf]) -> Result<()> {
        let Some(file) = Destination::of(output.to_owned()) else { return Ok(()) };
        file.spare(inputs)?;
        let has_contents = fs::metadata(&file.real).is_ok_and(|existing| existing.len() > 0);
        if has_contents && !file.is_recorded_suite() {
            return file.refuse("not a recording of a test suite");
        }
        Ok(())
    }

    /// Fails if a source of `map` would be replaced. A file of any name can be included, so this needs the map.
    pub fn spare_sources_of(&self, map: &SourceMap) -> Result<()> {
        for file in self.files.iter().filter(|file| file.real.exists()) {
            if map.files.iter().any(|source| self.roots.iter().any(|root| file.is(&root.join(&source.path)))) {
                return file.refuse("a source");
            }
        }
        Ok(())
    }
}

/// Whether writing `output` would replace `file`.
pub fn replaces(output: &Path, file: &Path) -> bool {
    Destination::of(output.to_owned()).is_some_and(|destination| destination.is(file))
}

impl Destination {
    /// Absent for a pipe or a device, which keeps nothing, and for a folder, which cannot be written.
    fn of(given: PathBuf) -> Option<Self> {
        let is_special = |path: &Path| fs::metadata(path).is_ok_and(|existing| !existing.is_file());
        let real = resolve(&given);
        (!is_special(&given) && !is_special(&real)).then_some(Self { given, real })
    }

    fn spare(&self, inputs: &[PathBuf]) -> Result<()> {
        if !self.real.exists() {
            return Ok(());
        }
        if inputs.iter().any(|input| self.is(input)) {
            return self.refuse("an input of this command");
        }
        let name = self.real.file_name().and_then(OsStr::to_str).unwrap_or_default();
        if self.has_extension(SOURCE_EXTENSIONS) || SOURCE_NAMES.contains(&name) {
            return self.refuse("a source");
        }
        if self.has_extension(ASSEMBLY_EXTENSIONS) {
            return self.refuse("an assembly or its symbols");
        }
        Ok(())
    }

    fn is(&self, other: &Path) -> bool {
        // The comparison opens both, and opening a pipe would wait for its writer.
        other.is_file() && same_file::is_same_file(&self.real, other).unwrap_or(false)
    }

    fn has_extension(&self, extensions: &[&str]) -> bool {
        has_extension(&self.given, extensions) || has_extension(&self.real, extensions)
    }

    fn is_recording(&self) -> bool {
        self.real.exists() && (self.is_recorded_suite() || self.is_saved_transaction())
    }

    #[cfg(feature = "ton")]
    fn is_recorded_suite(&self) -> bool {
        self.has_extension(&["rec"]) || stackmark_tvm_run::recording::is_recording(&self.real)
    }

    #[cfg(feature = "ton")]
    fn is_saved_transaction(&self) -> bool {
        use stackmark_tvm_run::recording::Recording;

        self.has_extension(&["json"])
            && crate::input::read_text(&self.real).is_ok_and(|json| Recording::of_saved_transaction(&json).is_ok())
    }

    #[cfg(not(feature = "ton"))]
    fn is_recorded_suite(&self) -> bool {
        self.has_extension(&["rec"])
    }

    #[cfg(not(feature = "ton"))]
    fn is_saved_transaction(&self) -> bool {
        false
    }

    fn refuse<T>(&self, what: &str) -> Result<T> {
        bail!("{} is {what}, and will not be replaced: name another file for the output", self.given.display())
    }
}

/// Where a path leads once its missing folders are made: `new/../a.rec` is `a.rec`, though `new` is not there yet.
fn resolve(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for component in path::absolute(path).as_deref().unwrap_or(path).components() {
        if component == Component::ParentDir {
            real.pop();
            continue;
        }
        real.push(component);
        if let Ok(existing) = fs::canonicalize(&real) {
            real = existing;
        }
    }
    real
}
