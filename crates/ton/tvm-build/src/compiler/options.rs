//! What a caller can choose about a compilation.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;
use std::{fmt, io};

use super::{Error, Language};
use crate::cache::Cache;

/// Told of each slow step before it starts.
pub type OnProgress = Arc<dyn Fn(Progress<'_>) + Send + Sync>;

/// How to compile. The default is what the official command line does.
#[derive(Clone)]
pub struct Options {
    /// The folder to compile in. Every relative path starts there, Node.js runs there, and the paths in a map and in
    /// diagnostics are relative to it. The default is the empty path, which leaves relative paths to the operating
    /// system.
    pub folder: PathBuf,
    /// The program's language, if its extension is not to decide. Any but `.fc` and `.func` stands for Tolk.
    pub language: Option<Language>,
    /// Which compiler to run.
    pub compiler: Choice,
    /// The folders behind `import "@alias/…"`. Of two for one alias, the later counts.
    pub path_mappings: Vec<PathMapping>,
    /// FunC files to compile before the main one, in order, as in the `targets` of func-js.
    pub preceding: Vec<PathBuf>,
    /// Text to compile as if it stood at the end of a file. The code is then not what the sources give.
    pub appendices: Vec<(PathBuf, String)>,
    /// Tolk's `experimentalOptions`, which it had up to version 1.2.
    pub experimental_options: String,
    /// The compiler's optimization level; 2 is its default.
    pub optimization_level: u8,
    /// Whether the sources are a stranger's. The compiler then reads no file outside [`Self::folder`] and is stopped
    /// after two minutes, and it is never a copy from a `node_modules` near the sources.
    pub is_confined: bool,
    /// Where builds and installed compilers are kept, instead of `STACKMARK_CACHE_DIR` or the user's cache folder.
    pub cache_folder: Option<PathBuf>,
    /// Receives progress reports.
    pub on_progress: Option<OnProgress>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            folder: PathBuf::new(),
            language: None,
            compiler: Choice::Project,
            path_mappings: Vec::new(),
            preceding: Vec::new(),
            appendices: Vec::new(),
            experimental_options: String::new(),
            optimization_level: 2,
            is_confined: false,
            cache_folder: None,
            on_progress: None,
        }
    }
}

impl Options {
    /// The cache that these options use; none if no folder is given and the user has no home folder.
    pub(super) fn cache(&self) -> Option<Cache> {
        let found = Cache::find(self.cache_folder.clone())?;
        Some(Cache { folder: self.locate(&found.folder) })
    }

    pub(super) fn report(&self, progress: Progress<'_>) {
        if let Some(on_progress) = &self.on_progress {
            on_progress(progress);
        }
    }
}

/// Which copy of the compiler to run. Parses from `tolk@1.4.2`, `func@0.4.6` or a folder's path.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub enum Choice {
    /// The one in the nearest `node_modules` or Plug'n'Play project above the entry file, else
    /// [`Language::pinned_version`].
    #[default]
    Project,
    /// This version: the project's copy if it is that version, else one installed in the cache.
    Version(Language, String),
    /// The compiler's package in this folder, which may also be a project or its `node_modules`.
    Folder(PathBuf),
}

impl FromStr for Choice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::parse_in(text, Path::new(""))
    }
}

impl Choice {
    /// Parses `text` for a compilation whose [`Options::folder`] is `folder`.
    pub fn parse_in(text: &str, folder: &Path) -> Result<Self, Error> {
        match text.split_once('@') {
            _ if !text.is_empty() && folder.join(text).is_dir() => Ok(Self::Folder(text.into())),
            Some(("tolk", version)) => Ok(Self::Version(Language::Tolk, version.to_owned())),
            Some(("func", version)) => Ok(Self::Version(Language::Func, version.to_owned())),
            _ => Err(Error::UnknownCompiler(text.to_owned())),
        }
    }
}

/// Makes `import "@alias/file"` read `folder/file.tolk`. Parses from `@alias=folder`.
#[derive(Clone, Debug, Eq, PartialEq)]
pub struct PathMapping {
    /// The alias, with its `@`.
    pub alias: String,
    /// Absolute, or relative to [`Options::folder`].
    pub folder: PathBuf,
}

impl FromStr for PathMapping {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_alias = |alias: &str| {
            alias
                .strip_prefix('@')
                .is_some_and(|name| !name.contains('/') && !["", "stdlib", "fiftlib"].contains(&name))
        };
        text.split_once('=')
            .filter(|(alias, folder)| is_alias(alias) && !folder.is_empty())
            .map(|(alias, folder)| Self { alias: alias.to_owned(), folder: folder.into() })
            .ok_or_else(|| Error::BadPathMapping(text.to_owned()))
    }
}

/// Something that a waiting user may want to know. Displays as one line.
#[derive(Clone, Copy, Debug)]
pub enum Progress<'a> {
    /// npm is about to install the compiler.
    Installing {
        /// Whose compiler.
        language: Language,
        /// The version being installed.
        version: &'a str,
        /// Where it goes.
        folder: &'a Path,
    },
    /// Another process is installing a compiler, and this one waits for it.
    WaitingForInstall,
    /// The cache has no result, so the compiler is about to run.
    Compiling {
        /// The language.
        language: Language,
        /// The program's main file.
        entry: &'a Path,
        /// The compiler's version.
        version: &'a str,
    },
    /// The same for a twin.
    CompilingTwin {
        /// Which twin of which program.
        title: &'a str,
    },
    /// The build succeeded but could not be kept.
    NotCached {
        /// The cache's folder.
        folder: &'a Path,
        /// Why not.
        error: &'a io::Error,
    },
}

impl fmt::Display for Progress<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Installing { language, version, folder } => {
                write!(f, "Installing {language} {version} into {}", folder.display())
            }
            Self::WaitingForInstall => f.write_str("Waiting for another process to install a compiler"),
            Self::Compiling { language, entry, version } => {
                write!(f, "Compiling {} with {language} {version}", entry.display())
            }
            Self::CompilingTwin { title } => write!(f, "Compiling {title}"),
            Self::NotCached { folder, error } => write!(f, "Cannot cache the build in {}: {error}", folder.display()),
        }
    }
}
