//! `Acton.toml`, and what Acton has left beside it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::Deserialize;
use stackmark_backend::files;
use stackmark_tvm_build::compiler::PathMapping;

pub(crate) const MANIFEST: &str = "Acton.toml";

/// Acton's copy of the compiler's standard library, which states the compiler's version.
const STANDARD_LIBRARY: &str = ".acton/tolk-stdlib/common.tolk";

/// An Acton project.
pub(crate) struct Project {
    /// Absolute, and without links. All of the manifest's paths start here.
    pub root: PathBuf,
    manifest: Manifest,
}

/// Keys that we do not know are ignored, as Acton ignores those that it does not know.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct Manifest {
    contracts: BTreeMap<String, Contract>,
    import_mappings: BTreeMap<String, PathBuf>,
    build: BuildSettings,
    test: TestSettings,
}

#[derive(Deserialize)]
struct Contract {
    src: PathBuf,
    #[serde(default)]
    depends: Vec<Dependency>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Dependency {
    Name(String),
    Table { name: String, path: Option<PathBuf> },
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
struct BuildSettings {
    gen_dir: Option<String>,
}

/// The table `[test]`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub(super) struct TestSettings {
    pub reporter: Vec<String>,
    pub junit_path: Option<PathBuf>,
    pub fork_net: Option<toml::Value>,
}

impl Project {
    /// The nearest project at or above `path`. As for Acton, the search ends at the root of a git repository.
    pub fn above(path: &Path) -> Result<Option<Self>> {
        let Ok(real) = real_path(path) else { return Ok(None) };
        for folder in real.ancestors() {
            if folder.join(MANIFEST).is_file() {
                return Self::open(folder, &folder.join(MANIFEST)).map(Some);
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(None)
    }

    /// The project in `root` that the file `manifest` describes.
    pub fn open(root: &Path, manifest: &Path) -> Result<Self> {
        let text = files::read_text(manifest)?;
        let parsed = toml::from_str(text.trim_start_matches('\u{feff}'));
        let parsed = parsed.with_context(|| format!("cannot read {}", manifest.display()))?;
        Ok(Self { root: files::about(root, real_path(root))?, manifest: parsed })
    }

    /// The names of its contracts, in order.
    pub fn contracts(&self) -> impl Iterator<Item = &str> {
        self.manifest.contracts.keys().map(String::as_str)
    }

    /// The main file of a contract, or its BoC.
    pub fn source_of(&self, contract: &str) -> Option<PathBuf> {
        Some(self.root.join(&self.manifest.contracts.get(contract)?.src))
    }

    /// Its aliases, with absolute folders. The manifest may leave out the `@`.
    pub fn path_mappings(&self) -> Vec<PathMapping> {
        let mapping = |(alias, folder): (&String, &PathBuf)| PathMapping {
            alias: format!("@{}", alias.trim_start_matches('@')),
            folder: self.root.join(folder),
        };
        self.manifest.import_mappings.iter().map(mapping).collect()
    }

    /// The version of Tolk that Acton has last used here, if it has run.
    pub fn tolk_version(&self) -> Option<String> {
        let library = files::read_text(&self.root.join(STANDARD_LIBRARY)).ok()?;
        let version = library.lines().find_map(|line| line.strip_prefix("tolk "))?.trim().trim_end_matches(';');
        Some(if version.matches('.').count() == 1 { format!("{version}.0") } else { version.to_owned() })
    }

    /// A failure to compile, or its cause if that is a file which Acton has not generated yet.
    pub fn explain(&self, error: anyhow::Error) -> anyhow::Error {
        let text = files::explain(&*error);
        let is_named = |file: &PathBuf| file.file_name().is_some_and(|name| text.contains(&*name.to_string_lossy()));
        match self.ungenerated().into_iter().find(is_named) {
            Some(file) => anyhow!("{} has not been generated yet: run `acton build` first", file.display()),
            None => error,
        }
    }

    /// The files that `acton build` generates for the contracts' dependencies, and that are not there.
    fn ungenerated(&self) -> Vec<PathBuf> {
        let folder = self.manifest.build.gen_dir.as_deref().filter(|folder| !folder.is_empty()).unwrap_or("gen");
        let mut missing = Vec::new();
        for dependency in self.manifest.contracts.values().flat_map(|contract| &contract.depends) {
            let file = match dependency {
                Dependency::Table { path: Some(path), .. } => path.clone(),
                Dependency::Table { name, .. } | Dependency::Name(name) => format!("{folder}/{name}.code.tolk").into(),
            };
            if !self.root.join(&file).exists() {
                missing.push(file);
            }
        }
        missing
    }

    pub(super) fn test_settings(&self) -> &TestSettings {
        &self.manifest.test
    }

    /// Where Acton writes JUnit reports unless its command line says otherwise.
    pub(super) fn junit_folder(&self) -> PathBuf {
        self.root.join(self.manifest.test.junit_path.as_deref().unwrap_or("test-results".as_ref()))
    }

    /// A file of this project from its root, given the absolute path that it had when the tests ran, maybe elsewhere.
    pub(super) fn own_name(&self, path: &str) -> Option<String> {
        let path = path.replace('\\', "/");
        if let Ok(inside) = Path::new(&path).strip_prefix(&self.root) {
            return Some(inside.to_string_lossy().into_owned());
        }
        let mut endings = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        endings.find(|ending| Path::new(ending).is_relative() && self.root.join(ending).is_file()).map(str::to_owned)
    }

    /// An absolute path that names each file in one way only. The compiler takes two names for two files.
    pub fn spell(path: &Path) -> Result<PathBuf> {
        files::about(path, real_path(path))
    }
}

/// On Windows a canonical path has a prefix that the compiler does not take.
fn real_path(path: &Path) -> std::io::Result<PathBuf> {
    let path = Path::new(".").join(path);
    if cfg!(unix) { fs::canonicalize(path) } else { std::path::absolute(path) }
}
