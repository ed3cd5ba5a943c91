//! Finding a copy of `@ton/tolk-js`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::{Choice, Error, Options, install};

/// The version that is installed when the project has none.
pub const PINNED_VERSION: &str = "1.4.2";
/// The versions whose marks we understand.
pub const SUPPORTED_VERSIONS: &str = "1.4.x";

pub(super) const NAME: &str = "@ton/tolk-js";
/// The files that the driver loads.
const PARTS: [&str; 3] = ["dist/tolkfiftlib.js", "dist/tolkfiftlib.wasm.js", "dist/stdlib.tolk.js"];

/// An installed compiler of a supported version.
pub(super) struct Package {
    /// Absolute.
    pub folder: PathBuf,
    pub version: String,
    /// Changes when the package does. Hashing its 8 MB would cost many times a cache hit, so this has the sizes and
    /// times of its files.
    pub stamp: String,
}

#[derive(Deserialize)]
struct Manifest {
    name: Option<String>,
    version: Option<String>,
}

impl Package {
    pub fn find_or_install(entry: &Path, options: &Options) -> Result<Self, Error> {
        if let Some(package) = Self::find(entry, options)? {
            return Ok(package);
        }
        let project = install::install(wanted_version(options), options)?;
        Self::in_project(&project)?.ok_or(Error::NoPackage(project))
    }

    /// The compiler that `options` choose, or nothing if it is yet to be installed.
    pub fn find(entry: &Path, options: &Options) -> Result<Option<Self>, Error> {
        let own = match &options.compiler {
            Choice::Folder(folder) => return Self::within(folder).map(Some),
            Choice::Project => Self::above(entry)?,
            Choice::Version(version) if !is_supported(version) => {
                return Err(Error::UnsupportedVersion { version: version.clone(), package: None });
            }
            Choice::Version(version) => Self::above(entry).ok().flatten().filter(|own| own.version == *version),
        };
        match (own, options.cache()) {
            (None, Some(cache)) => Self::in_project(&install::project_folder(&cache, wanted_version(options))),
            (own, _) => Ok(own),
        }
    }

    /// The copy that Node.js would load for a script beside `entry`.
    fn above(entry: &Path) -> Result<Option<Self>, Error> {
        let entry = fs::canonicalize(entry).map_err(|source| Error::Entry { path: entry.to_owned(), source })?;
        entry.ancestors().skip(1).find_map(|folder| Self::in_project(folder).transpose()).transpose()
    }

    fn within(folder: &Path) -> Result<Self, Error> {
        [folder.to_owned(), folder.join(NAME), folder.join("node_modules").join(NAME)]
            .iter()
            .find_map(|candidate| Self::open(candidate).transpose())
            .unwrap_or_else(|| Err(Error::NoPackage(folder.to_owned())))
    }

    fn in_project(project: &Path) -> Result<Option<Self>, Error> {
        Self::open(&project.join("node_modules").join(NAME))
    }

    /// Nothing if `folder` is not this package; an error if it is, but cannot be used.
    fn open(folder: &Path) -> Result<Option<Self>, Error> {
        let damaged = |file: &str, source| Error::DamagedPackage { file: folder.join(file), source };
        let manifest = fs::read(folder.join("package.json"))
            .and_then(|json| serde_json::from_slice::<Manifest>(&json).map_err(io::Error::from));
        let version = match manifest {
            Ok(Manifest { name: Some(name), version: Some(version) }) if name == NAME => version,
            Ok(_) => return Ok(None),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(None);
            }
            Err(error) => return Err(damaged("package.json", error)),
        };
        if !is_supported(&version) {
            return Err(Error::UnsupportedVersion { version, package: Some(folder.to_owned()) });
        }
        let mut stamp = version.clone();
        for part in PARTS {
            let file = fs::metadata(folder.join(part)).map_err(|error| damaged(part, error))?;
            let _ = write!(stamp, " {} {:?}", file.len(), file.modified().ok());
        }
        let folder = std::path::absolute(folder).map_err(|error| damaged("", error))?;
        Ok(Some(Self { folder, version, stamp }))
    }
}

fn wanted_version(options: &Options) -> &str {
    match &options.compiler {
        Choice::Version(version) => version,
        Choice::Project | Choice::Folder(_) => PINNED_VERSION,
    }
}

/// Also what keeps a version safe to use in a folder's name and on npm's command line.
fn is_supported(version: &str) -> bool {
    version.strip_prefix("1.4.").is_some_and(|patch| !patch.is_empty() && patch.bytes().all(|b| b.is_ascii_digit()))
}
