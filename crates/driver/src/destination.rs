//! Which files a command may replace. Every command that writes asks here first, before it does any work.
//!
//! An output never replaces an input, a recording, a source or another output. Only `record` replaces a recording.

use std::ffi::OsStr;
use std::fs;
use std::path::{self, Component, Path, PathBuf};

use stackmark_backend::RunRequest;
use stackmark_backend::files::has_extension;
use stackmark_map::SourceMap;

use crate::{Driver, Error};

/// What people write by hand, on either target and in its tests. Only a loader and its types are
/// written as files of these kinds.
const SOURCE_EXTENSIONS: &[&str] = &[
    "tolk", "fc", "func", "tact", "fif", "fift", "tlb", "ts", "mts", "cts", "tsx", "js", "mjs", "cjs", "jsx", "toml",
    "cs", "csproj", "sln", "slnx", "props", "targets",
];
const SOURCE_NAMES: &[&str] = &["package.json", "package-lock.json", "tsconfig.json", "tact.config.json"];

const RECORDING_EXTENSION: &str = "rec";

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

impl Driver {
    /// Fails if writing `outputs` would lose something, such as a file that the request or the options name.
    pub fn destinations(
        &self,
        outputs: impl IntoIterator<Item = PathBuf>,
        request: &RunRequest,
    ) -> Result<Destinations, Error> {
        let mut outputs = outputs.into_iter().peekable();
        let inputs = if outputs.peek().is_some() { self.inputs_of(request) } else { Vec::new() };
        self.check_outputs(outputs, &inputs)
    }

    /// Fails if writing `outputs` would lose something, such as one of `inputs`.
    pub fn check_outputs(
        &self,
        outputs: impl IntoIterator<Item = PathBuf>,
        inputs: &[PathBuf],
    ) -> Result<Destinations, Error> {
        let inputs = self.locate_all(inputs);
        let mut files: Vec<Destination> = Vec::new();
        for file in outputs.into_iter().filter_map(|output| self.destination(output)) {
            file.spare(&inputs)?;
            let holds_recording = || self.backends.all().iter().any(|backend| backend.holds_recording(&file.real));
            if file.real.exists() && (file.has_extension(&[RECORDING_EXTENSION]) || holds_recording()) {
                return file.refuse("a recording");
            }
            if files.iter().any(|earlier| earlier.real == file.real) {
                let path = file.given.display();
                return Err(Error::Refused(format!(
                    "{path} is given for two outputs, and one would replace the other"
                )));
            }
            files.push(file);
        }
        let beside = inputs.iter().filter_map(|input| input.parent()).map(Path::to_owned);
        Ok(Destinations { files, roots: std::iter::once(self.context.folder().to_owned()).chain(beside).collect() })
    }

    /// As [`Self::check_outputs`], for a recording. A test suite's inputs cannot be listed, so it replaces only a file
    /// that is named as a recording, or that `is_recorded_suite`.
    pub fn check_recording_output(
        &self,
        output: &Path,
        inputs: &[PathBuf],
        is_recorded_suite: fn(&Path) -> bool,
    ) -> Result<(), Error> {
        let Some(file) = self.destination(output.to_owned()) else { return Ok(()) };
        file.spare(&self.locate_all(inputs))?;
        let has_contents = fs::metadata(&file.real).is_ok_and(|existing| existing.len() > 0);
        if has_contents && !file.has_extension(&[RECORDING_EXTENSION]) && !is_recorded_suite(&file.real) {
            return file.refuse("not a recording of a test suite");
        }
        Ok(())
    }

    /// As [`Self::check_outputs`], for a source that `build` generates. It replaces only one that starts with `signature`.
    pub(crate) fn check_generated_output(&self, output: &Path, signature: &str) -> Result<(), Error> {
        let Some(file) = self.destination(output.to_owned()).filter(|file| file.real.exists()) else { return Ok(()) };
        // An editor or a checkout may have put a byte-order mark before it.
        let is_generated = |text: String| text.trim_start_matches('\u{FEFF}').starts_with(signature);
        if fs::read_to_string(&file.real).is_ok_and(is_generated) { Ok(()) } else { file.refuse("a source") }
    }

    /// Whether writing `output` would replace `file`.
    pub fn replaces(&self, output: &Path, file: &Path) -> bool {
        self.destination(output.to_owned()).is_some_and(|destination| destination.is(&self.context.locate(file)))
    }

    /// Absent for a pipe or a device, which keeps nothing, and for a folder, which cannot be written.
    fn destination(&self, given: PathBuf) -> Option<Destination> {
        let is_special = |path: &Path| fs::metadata(path).is_ok_and(|existing| !existing.is_file());
        let located = self.context.locate(&given);
        let real = resolve(&located);
        (!is_special(&located) && !is_special(&real)).then_some(Destination { given, real })
    }

    fn locate_all(&self, paths: &[PathBuf]) -> Vec<PathBuf> {
        paths.iter().map(|path| self.context.locate(path)).collect()
    }
}

impl Destinations {
    /// Fails if a source of `map` would be replaced. A file of any name can be included, so this needs the map.
    pub fn spare_sources_of(&self, map: &SourceMap) -> Result<(), Error> {
        for file in self.files.iter().filter(|file| file.real.exists()) {
            if map.files.iter().any(|source| self.roots.iter().any(|root| file.is(&root.join(&source.path)))) {
                return file.refuse("a source");
            }
        }
        Ok(())
    }
}

impl Destination {
    fn spare(&self, inputs: &[PathBuf]) -> Result<(), Error> {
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

    fn refuse<T>(&self, what: &'static str) -> Result<T, Error> {
        Err(Error::WouldReplace { path: self.given.clone(), what })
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
