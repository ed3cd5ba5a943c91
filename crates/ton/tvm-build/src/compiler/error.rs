//! Why a compilation failed.

use std::io;
use std::path::PathBuf;

use super::{Diagnostic, Language};

/// Why there is no compiled program. Each displays as one message that a user can act on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The entry file is missing or unreadable.
    #[error("cannot read {}", path.display())]
    Entry {
        /// The file, as it was given.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// [`Options::folder`](super::Options::folder) is missing, or is no folder.
    #[error("cannot compile in {}", folder.display())]
    Folder {
        /// The folder, as it was given.
        folder: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The compiler's interface takes paths as text.
    #[error("the compiler cannot open {}: the path is not valid Unicode", .0.display())]
    PathNotUnicode(PathBuf),
    /// The program is wrong. Displays each diagnostic with its source line, the first without a leading `error: `.
    #[error("{}", list(.0))]
    Compile(Vec<Diagnostic>),
    /// The compiler gave up without naming a place, as when there is no entry point.
    #[error("{0}")]
    Refused(String),
    /// The compiler died, or its reply made no sense.
    #[error("the {language} compiler in {} crashed: {reason}", package.display())]
    Crashed {
        /// Whose compiler.
        language: Language,
        /// The compiler's folder.
        package: PathBuf,
        /// Its last words.
        reason: String,
    },
    /// `node` or `npm` is not on `PATH`.
    #[error("cannot find `{program}` on PATH: {purpose} needs Node.js 20 or later (https://nodejs.org)")]
    MissingProgram {
        /// The program.
        program: &'static str,
        /// What it was needed for.
        purpose: &'static str,
    },
    /// `node` or `npm` is there but cannot be run.
    #[error("cannot run `{program}`")]
    Spawn {
        /// The program.
        program: &'static str,
        /// The system's reason.
        source: io::Error,
    },
    /// The scripts that run the compiler cannot be written.
    #[error("cannot write to the temporary folder {}", folder.display())]
    TemporaryFolder {
        /// The folder.
        folder: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The text names neither a version nor a folder.
    #[error("`{0}` is neither a version, such as tolk@1.4.2 or func@0.4.6, nor a folder")]
    UnknownCompiler(String),
    /// The chosen compiler is for the other language.
    #[error("{} is {language}, but --compiler names a version of {chosen}", entry.display())]
    OtherLanguage {
        /// The source.
        entry: PathBuf,
        /// Its language.
        language: Language,
        /// The compiler's.
        chosen: Language,
    },
    /// A Blueprint wrapper does not say plainly what to compile.
    #[error("cannot build from {}: {reason}", path.display())]
    Wrapper {
        /// The wrapper.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The text is not a path mapping.
    #[error("`{0}` is not a path mapping: write @alias=folder, with an alias other than @stdlib and @fiftlib")]
    BadPathMapping(String),
    /// The chosen folder holds no compiler.
    #[error("there is no {} package in {}", .0.package(), .1.display())]
    NoPackage(Language, PathBuf),
    /// The project uses Yarn's Plug'n'Play, and that did not give the compiler's files.
    #[error("cannot get {} through {} (`yarn install` may mend that): {reason}", language.package(), runtime.display())]
    PlugAndPlay {
        /// Whose compiler.
        language: Language,
        /// The project's `.pnp.cjs`.
        runtime: PathBuf,
        /// What went wrong.
        reason: String,
    },
    /// The source is FunC that Tact generated, and Tact is not installed.
    #[error("Tact generated {}, and its FunC needs @tact-lang/compiler in a node_modules folder above it", .0.display())]
    NoTact(PathBuf),
    /// A file of the compiler's package is missing or unreadable.
    #[error("the {language} compiler is damaged, so delete and reinstall its package: cannot read {}", file.display())]
    DamagedPackage {
        /// Whose compiler.
        language: Language,
        /// The file.
        file: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The version that was asked for, or found, is not one that we can map.
    #[error(
        "{language} {version}{} is not supported; the supported versions are {} (try --compiler {}@{})",
        package.as_ref().map(|folder| format!(" in {}", folder.display())).unwrap_or_default(),
        language.supported_versions(),
        language.id(),
        language.pinned_version()
    )]
    UnsupportedVersion {
        /// Whose compiler.
        language: Language,
        /// The version.
        version: String,
        /// Where it is installed, if it is.
        package: Option<PathBuf>,
    },
    /// There is nowhere to install a compiler.
    #[error("there is no home folder to install the compiler in; set STACKMARK_CACHE_DIR")]
    NoCacheFolder,
    /// The cache folder does not take a compiler.
    #[error("cannot install the compiler in {} (STACKMARK_CACHE_DIR chooses another folder)", folder.display())]
    CacheFolder {
        /// The folder.
        folder: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// npm failed.
    #[error("npm could not install {package}:\n{output}")]
    Install {
        /// The package and its version.
        package: String,
        /// What npm printed.
        output: String,
    },
}

impl Error {
    pub(super) fn spawning(program: &'static str, purpose: &'static str, source: io::Error) -> Self {
        match source.kind() {
            io::ErrorKind::NotFound => Self::MissingProgram { program, purpose },
            _ => Self::Spawn { program, source },
        }
    }
}

/// Whoever prints an error puts `error: ` before it, so the first diagnostic goes without.
fn list(diagnostics: &[Diagnostic]) -> String {
    let all = diagnostics.iter().map(Diagnostic::to_string).collect::<Vec<_>>().join("\n\n");
    all.strip_prefix("error: ").unwrap_or(&all).to_owned()
}
