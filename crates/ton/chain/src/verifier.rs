//! The source verifier, and the bundles of sources that it gives.
//!
//! A bundle is a stranger's data. Of its options only the compiler's version and the import mappings are read, and
//! every path in a [`Bundle`] stays inside the folder that it is joined to.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use tycho_types::cell::HashBytes;

use crate::http::Client;
use crate::replies::Verification;
use crate::store::Store;
use crate::{Error, Service, Settings};

/// The most files of a bundle.
const MOST_FILES: usize = 1000;
/// Only these are written to disk, so none can be a script or a tool's settings.
const SOURCE_EXTENSIONS: [&str; 3] = [".tolk", ".fc", ".func"];

/// Asks a verifier for sources.
pub struct Verifier<'a> {
    client: Client<'a>,
    store: Store<'a>,
}

/// Sources that are said to give some code. That is not known until they have been compiled.
#[derive(Clone, Debug)]
pub struct Bundle {
    /// `tolk`, `func`, `tact`, or whatever else the verifier says.
    pub language: String,
    /// The compiler's, as digits and dots.
    pub version: String,
    /// The path of the main file.
    pub entry: String,
    /// The folder behind each alias, which has its `@`.
    pub mappings: BTreeMap<String, String>,
    /// Its Tolk and FunC files.
    pub files: Vec<SourceFile>,
    /// As the verifier gave it.
    json: Value,
}

/// A file of a bundle.
#[derive(Clone, Debug, Deserialize)]
pub struct SourceFile {
    /// Relative, with forward slashes.
    pub path: String,
    /// Its text.
    pub content: String,
    /// Whether FunC is given it by name. Without this, only the main file is.
    pub include_in_command: Option<bool>,
}

#[derive(Deserialize)]
struct Stated {
    entrypoint: String,
    compiler: Compiler,
    files: Vec<SourceFile>,
}

#[derive(Deserialize)]
struct Compiler {
    language: String,
    version: String,
    params: Option<Parameters>,
}

#[derive(Deserialize)]
struct Parameters {
    import_mappings: Option<BTreeMap<String, String>>,
}

impl<'a> Verifier<'a> {
    /// A client of this service.
    pub fn new(service: &'a Service, settings: &'a Settings<'a>) -> Self {
        Self { client: Client::new(service, settings), store: Store::open(service, settings) }
    }

    /// The bundle that was [kept](Self::keep) for this code.
    pub fn kept(&self, code: &HashBytes) -> Option<Bundle> {
        Bundle::read(self.store.about(code)?).ok()
    }

    /// The bundle that the verifier has for this code, if any.
    pub fn ask(&mut self, code: &HashBytes) -> Result<Option<Bundle>, Error> {
        let reply: Verification = self.client.get("/api/v1/verification/source", &[("code_hash", code)])?;
        let refused = |problem: String| Error::Bundle(self.client.service.quote(&problem));
        reply.bundle.map(Bundle::read).transpose().map_err(refused)
    }

    /// Caches a bundle that has compiled to this code.
    pub fn keep(&mut self, code: &HashBytes, bundle: &Bundle) {
        self.store.keep_about(code, &bundle.json);
    }
}

impl Bundle {
    /// Reads the `bundle` of a reply, or says why it is refused.
    pub fn read(json: Value) -> Result<Self, String> {
        let Stated { entrypoint, compiler, mut files } =
            Stated::deserialize(&json).map_err(|error| error.to_string())?;
        if files.len() > MOST_FILES {
            return Err(format!("there are more than the limit of {MOST_FILES} files"));
        }
        files.retain(|file| SOURCE_EXTENSIONS.iter().any(|extension| file.path.to_lowercase().ends_with(extension)));
        for file in &mut files {
            file.path = inside(&file.path)?;
        }
        let mut mappings = BTreeMap::new();
        for (alias, folder) in compiler.params.and_then(|params| params.import_mappings).unwrap_or_default() {
            mappings.insert(format!("@{}", alias.trim_start_matches('@')), inside(&folder)?);
        }
        // What follows a hyphen names a build of the same compiler, as in `0.4.6-wasmfix.0`.
        let version = compiler.version.split('-').next().unwrap_or_default();
        if version.is_empty() || !version.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
            return Err(format!("{:?} is not a compiler's version", compiler.version));
        }
        let (language, version) = (compiler.language.to_lowercase(), version.to_owned());
        Ok(Self { language, version, entry: inside(&entrypoint)?, mappings, files, json })
    }
}

/// A path without its idle parts, if it leads nowhere but into its folder on any system.
fn inside(path: &str) -> Result<String, String> {
    let is_plain = |character: char| character.is_alphanumeric() || " ._-@+".contains(character);
    // Windows drops dots and spaces from the end of a name, so `.. ` would lead up too.
    let is_name = |part: &&str| part.chars().all(is_plain) && !part.ends_with(['.', ' ']);
    let parts: Vec<&str> = path.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    if path.starts_with('/') || !parts.iter().all(is_name) {
        return Err(format!("the path {path:?} could lead out of their folder"));
    }
    Ok(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_that_stay_inside_are_taken() {
        assert_eq!(inside("./contracts//.acton/кошелёк v2.tolk").unwrap(), "contracts/.acton/кошелёк v2.tolk");
        for path in ["../a.fc", "a/../../b.fc", "/a.fc", "C:/a.fc", "a\\..\\..\\b.fc", ".. /a.fc", "a\0.fc", "a.fc:b"] {
            assert!(inside(path).is_err(), "{path}");
        }
    }
}
