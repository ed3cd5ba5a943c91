//! Installing a compiler into the cache with npm.
//!
//! A version's folder is either absent or complete: npm fills a staging folder, which is then renamed. The lock only
//! spares a second download and makes it safe to sweep away what a killed run left.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::package::FUNC_BINARY;
use super::{Error, Language, Options, Progress};
use crate::cache::Cache;

const STAGING_PREFIX: &str = "staging-";

/// The npm project that holds this version once it is installed.
pub(super) fn project_folder(cache: &Cache, language: Language, version: &str) -> PathBuf {
    cache.compilers().join(format!("{}-{version}", language.id()))
}

/// Installs `version`, unless another process does so first, and returns its [`project_folder`].
pub(super) fn install(
    language: Language,
    version: &str,
    package_version: &str,
    options: &Options,
) -> Result<PathBuf, Error> {
    let cache = options.cache().ok_or(Error::NoCacheFolder)?;
    let compilers = cache.compilers();
    let unwritable = |source| Error::CacheFolder { folder: compilers.clone(), source };
    let project = project_folder(&cache, language, version);

    let _lock = lock(&compilers, options).map_err(unwritable)?;
    if project.join("node_modules").join(language.package()).join("package.json").exists() {
        return Ok(project);
    }
    options.report(Progress::Installing { language, version, folder: &project });
    sweep(&compilers, &project);
    let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(&compilers).map_err(unwritable)?;
    // Without a manifest here, npm would install into whatever project encloses the cache.
    let mut manifest = json!({ "private": true });
    if (language, version) == (Language::Func, "0.4.5") {
        // Its func-js depends on FunC 0.4.6, and runs this one as well.
        manifest["overrides"] = json!({ FUNC_BINARY: version });
    }
    fs::write(staging.path().join("package.json"), manifest.to_string()).map_err(unwritable)?;
    npm_install(&format!("{}@{package_version}", language.package()), staging.path())?;
    fs::rename(staging.path(), &project).map_err(unwritable)?;
    Ok(project)
}

fn lock(compilers: &Path, options: &Options) -> io::Result<File> {
    fs::create_dir_all(compilers)?;
    let file = File::create(compilers.join("lock"))?;
    match file.try_lock() {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            options.report(Progress::WaitingForInstall);
            file.lock()?;
        }
        Err(TryLockError::Error(error)) => return Err(error),
    }
    Ok(file)
}

/// Removes the staging folders of killed runs, and what is left of `project` after a user emptied it.
fn sweep(compilers: &Path, project: &Path) {
    for entry in fs::read_dir(compilers).into_iter().flatten().flatten() {
        if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) || entry.path() == project {
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn npm_install(package: &str, project: &Path) -> Result<(), Error> {
    let output = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
        .args(["install", "--prefix=.", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"])
        .arg(package)
        .current_dir(project)
        .output()
        .map_err(|error| Error::spawning("npm", "installing the compiler", error))?;
    if output.status.success() {
        return Ok(());
    }
    let output = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
    Err(Error::Install { package: package.to_owned(), output })
}
