//! The official Tolk compiler, run through Node.js.
//!
//! The compiler is given the same file names and the same text as its own command line would give it, so the code is
//! the code that would be deployed. The one exception is a byte-order mark: the compiler refuses it, and we drop it.

mod diagnostic;
mod driver;
mod error;
mod install;
mod options;
mod package;
mod source;

use std::fs::File;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use diagnostic::{Diagnostic, Excerpt, Severity};
pub use error::Error;
pub use options::{Choice, OnProgress, Options, PathMapping, Progress};
pub use package::{PINNED_VERSION, SUPPORTED_VERSIONS};
pub use source::Source;

use crate::cache::{Key, Recipe};
use driver::Request;
use package::Package;

/// The name under which the compiler's output is cached.
const BLOB: &str = "compiled.json";

/// Everything that the compiler says about a program.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Compiled {
    /// The compiler's version, such as `1.4.2`.
    pub version: String,
    /// The Fift assembly, with marks and stack comments.
    pub fift: String,
    /// The official code, as a bag of cells.
    #[serde(with = "hex")]
    pub boc: Vec<u8>,
    /// The official code's hash.
    #[serde(with = "hex")]
    pub hash: [u8; 32],
    /// `debugMarksJson`: the marks, indexed by the ids in [`Self::fift`].
    pub marks: Box<RawValue>,
    /// `symbolTypesJson`: files, types, declarations and functions.
    pub symbol_types: Box<RawValue>,
    /// `abiJson`: the contract's messages, storage, get methods and errors.
    pub abi: Box<RawValue>,
    /// `debugMarksBase64`: the official table of mark positions.
    pub mark_table: String,
    /// What the compiler warned of.
    pub warnings: Vec<Diagnostic>,
    /// Every file that the compiler read, indexed by the file ids of its ranges: `@stdlib/common.tolk`, the entry file,
    /// then the imports.
    pub sources: Vec<Source>,
    /// Stands for this compiler, these options and these sources; cache what you derive from them under it.
    pub key: Key,
}

/// Compiles the program whose main file is `entry`, or takes the result from the cache without starting Node.js.
pub fn compile(entry: &Path, options: &Options) -> Result<Compiled, Error> {
    check_readable(entry).map_err(|source| Error::Entry { path: entry.to_owned(), source })?;
    let package = Package::find_or_install(entry, options)?;
    let request = Request::new(&package, entry, options)?;
    let recipe = recipe(&package, entry, &request);
    let cache = options.cache();

    if let Some(cache) = &cache
        && let Some(key) = cache.current_key(recipe)
        && let Some(blob) = cache.get(key, BLOB)
        && let Ok(compiled) = serde_json::from_slice(&blob)
    {
        return Ok(compiled);
    }

    options.report(Progress::Compiling { entry, version: &package.version });
    let (compiled, inputs) = request.run(recipe)?;
    if let Some(cache) = &cache {
        let blob = serde_json::to_vec(&compiled).map_err(io::Error::from);
        let stored = blob.and_then(|blob| cache.put(compiled.key, BLOB, &blob));
        if let Err(error) = stored.and_then(|()| cache.remember_inputs(recipe, &inputs)) {
            options.report(Progress::NotCached { folder: cache.folder(), error: &error });
        }
    }
    Ok(compiled)
}

/// All that decides a build but the sources' content.
fn recipe(package: &Package, entry: &Path, request: &Request) -> Recipe {
    // The same relative name in two projects must not share one list of inputs.
    let place = std::path::absolute(entry).unwrap_or_default();
    Recipe::of([
        env!("CARGO_PKG_VERSION").as_bytes(),
        driver::SCRIPT.as_bytes(),
        package.stamp.as_bytes(),
        place.as_os_str().as_encoded_bytes(),
        request.json.as_bytes(),
    ])
}

fn check_readable(entry: &Path) -> io::Result<()> {
    if File::open(entry)?.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(()) }
}
