//! Finding a copy of a compiler's npm package.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;

use super::{Choice, Error, Language, Options, install, pnp, tact};

/// The files of Tolk's package that the driver loads.
const TOLK_PARTS: [&str; 3] = ["dist/tolkfiftlib.js", "dist/tolkfiftlib.wasm.js", "dist/stdlib.tolk.js"];
/// The package that holds the FunC compiler itself. Its version starts with the compiler's.
pub(super) const FUNC_BINARY: &str = "@ton-community/func-js-bin";
/// The file of that package that holds FunC's debug compiler, from func-js 0.10 on.
const FUNC_DEBUG_PART: &str = "dist/funcfiftlib.debugger.js";

/// An installed compiler of a supported version.
#[derive(Clone)]
pub(super) struct Package {
    pub language: Language,
    /// Absolute.
    pub folder: PathBuf,
    /// The compiler's, which for FunC is not the package's.
    pub version: String,
    /// Changes when the package does. Hashing its 8 MB would cost many times a cache hit, so this has the sizes and
    /// times of its files.
    pub stamp: String,
    /// Whether it is Tact's package, which holds a FunC compiler.
    pub is_tact: bool,
    has_debug_compiler: bool,
}

#[derive(Deserialize)]
struct Manifest {
    name: Option<String>,
    version: Option<String>,
}

impl Package {
    pub fn find_or_install(language: Language, entry: &Path, options: &Options) -> Result<Self, Error> {
        let (own, wanted) = match &options.compiler {
            Choice::Folder(folder) => return Self::within(language, folder, options),
            Choice::Project => (Self::above(language, entry, options)?, language.pinned_version()),
            &Choice::Version(chosen, _) if chosen != language => {
                return Err(Error::OtherLanguage { entry: entry.to_owned(), language, chosen });
            }
            Choice::Version(_, version) => {
                let own = Self::above(language, entry, options).ok().flatten();
                (own.filter(|own| own.version == *version), version.as_str())
            }
        };
        match own {
            Some(package) => Ok(package),
            None => Self::in_cache(language, wanted, options),
        }
    }

    /// The FunC compiler of the Tact that Node.js would load for a script beside `entry`.
    pub fn of_tact(entry: &Path, version: String, options: &Options) -> Result<Self, Error> {
        let real = fs::canonicalize(options.locate(entry))
            .map_err(|source| Error::Entry { path: entry.to_owned(), source })?;
        let folder = installed_above(&real, tact::PACKAGE).ok_or_else(|| Error::NoTact(entry.to_owned()))?;
        let stamp =
            stamp_of(Language::Func, version.clone(), tact::COMPILER_PARTS.map(|part| folder.join(part)), options)?;
        Ok(Self { language: Language::Func, folder, version, stamp, is_tact: true, has_debug_compiler: false })
    }

    /// The func-js whose debug compiler is the guide to this FunC's code: itself if it has one, or else the default.
    pub fn debug_compiler(&self, options: &Options) -> Result<Self, Error> {
        if self.has_debug_compiler {
            return Ok(self.clone());
        }
        Self::in_cache(Language::Func, Language::Func.pinned_version(), options)
    }

    /// Installs the version unless the cache has it.
    fn in_cache(language: Language, wanted: &str, options: &Options) -> Result<Self, Error> {
        let unsupported = || Error::UnsupportedVersion { language, version: wanted.to_owned(), package: None };
        let package_version = language.package_version(wanted).ok_or_else(unsupported)?;
        if let Some(cache) = options.cache()
            && let Some(package) =
                Self::in_project(language, &install::project_folder(&cache, language, wanted), options)?
        {
            return Ok(package);
        }
        let project = install::install(language, wanted, package_version, options)?;
        Self::in_project(language, &project, options)?.ok_or(Error::NoPackage(language, project))
    }

    /// The copy that Node.js would load for a script beside `entry`.
    fn above(language: Language, entry: &Path, options: &Options) -> Result<Option<Self>, Error> {
        if options.is_confined {
            return Ok(None);
        }
        let entry = fs::canonicalize(options.locate(entry))
            .map_err(|source| Error::Entry { path: entry.to_owned(), source })?;
        for folder in entry.ancestors().skip(1) {
            // Plug'n'Play goes first, as it does in Node.js: a `node_modules` beside it is left over from before.
            if let Some(runtime) = pnp::runtime_in(folder, options) {
                return Self::through_pnp(language, &runtime, &entry, options);
            }
            if let Some(package) = Self::in_project(language, folder, options)? {
                return Ok(Some(package));
            }
        }
        Ok(None)
    }

    fn within(language: Language, folder: &Path, options: &Options) -> Result<Self, Error> {
        let missing = || Error::NoPackage(language, folder.to_owned());
        if let Some(runtime) = pnp::runtime_in(folder, options) {
            return Self::through_pnp(language, &runtime, &runtime, options)?.ok_or_else(missing);
        }
        [folder.to_owned(), folder.join(language.package()), folder.join("node_modules").join(language.package())]
            .iter()
            .find_map(|candidate| Self::open(language, candidate, options).transpose())
            .unwrap_or_else(|| Err(missing()))
    }

    fn through_pnp(
        language: Language,
        runtime: &Path,
        issuer: &Path,
        options: &Options,
    ) -> Result<Option<Self>, Error> {
        match pnp::unpack_compiler(language, runtime, issuer, options)? {
            Some(folder) => Self::open(language, &folder, options),
            None => Ok(None),
        }
    }

    fn in_project(language: Language, project: &Path, options: &Options) -> Result<Option<Self>, Error> {
        Self::open(language, &project.join("node_modules").join(language.package()), options)
    }

    /// Nothing if `folder` is not this package; an error if it is, but cannot be used.
    fn open(language: Language, folder: &Path, options: &Options) -> Result<Option<Self>, Error> {
        let damaged = |file: PathBuf, source| Error::DamagedPackage { language, file, source };
        let version_in = |folder: &Path, name| {
            installed_version(&options.locate(folder), name)
                .map_err(|error| damaged(folder.join("package.json"), error))
        };
        let Some(mut stamp) = version_in(folder, language.package())? else { return Ok(None) };
        let mut has_debug_compiler = false;
        let (version, parts) = match language {
            Language::Tolk => (stamp.clone(), TOLK_PARTS.map(|part| folder.join(part)).to_vec()),
            Language::Func => {
                let real =
                    fs::canonicalize(options.locate(folder)).map_err(|error| damaged(folder.to_owned(), error))?;
                let binary = installed_above(&real, FUNC_BINARY).unwrap_or(folder.with_file_name("func-js-bin"));
                let version = version_in(&binary, FUNC_BINARY)?;
                let version = version.ok_or_else(|| damaged(binary.clone(), io::ErrorKind::NotFound.into()))?;
                let parts = vec![folder.join("dist/index.js"), binary.join("package.json")];
                stamp.push_str(&version);
                has_debug_compiler = options.locate(&binary).join(FUNC_DEBUG_PART).exists();
                // The betas that are numbered so hold FunC 0.4.4.
                let version = version.replace("0.4.5-tvmbeta", "0.4.4-");
                (version.split('-').next().unwrap_or_default().to_owned(), parts)
            }
        };
        if language.package_version(&version).is_none() {
            return Err(Error::UnsupportedVersion { language, version, package: Some(folder.to_owned()) });
        }
        let stamp = stamp_of(language, stamp, parts, options)?;
        let folder = options.absolute(folder);
        Ok(Some(Self { language, folder, version, stamp, is_tact: false, has_debug_compiler }))
    }
}

/// The package of this name in the nearest `node_modules` at or above `path`.
fn installed_above(path: &Path, name: &str) -> Option<PathBuf> {
    path.ancestors().map(|above| above.join("node_modules").join(name)).find(|place| place.is_dir())
}

/// A package's [`Package::stamp`]: its versions, then the size and time of each of its `parts`.
fn stamp_of(
    language: Language,
    versions: String,
    parts: impl IntoIterator<Item = PathBuf>,
    options: &Options,
) -> Result<String, Error> {
    let mut stamp = versions;
    for file in parts {
        let metadata =
            fs::metadata(options.locate(&file)).map_err(|source| Error::DamagedPackage { language, file, source })?;
        let _ = write!(stamp, " {} {:?}", metadata.len(), metadata.modified().ok());
    }
    Ok(stamp)
}

/// The version of the package in `folder`, if it has this name.
fn installed_version(folder: &Path, name: &str) -> io::Result<Option<String>> {
    match fs::read(folder.join("package.json")) {
        Ok(json) => {
            let manifest: Manifest = serde_json::from_slice(&json)?;
            Ok(manifest.version.filter(|_| manifest.name.as_deref() == Some(name)))
        }
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(error) => Err(error),
    }
}
