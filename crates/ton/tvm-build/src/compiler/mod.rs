//! The official Tolk and FunC compilers, run through Node.js.
//!
//! The compiler is given the same file names and the same text as its own command line would give it, so the code is
//! the code that would be deployed. The one exception is a byte-order mark: the compiler refuses it, and we drop it.

mod diagnostic;
mod driver;
mod error;
mod folder;
mod install;
mod language;
mod node;
mod options;
mod package;
mod pnp;
mod scratch;
mod source;
mod tact;
mod texts;
mod wrapper;

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use crate::asm_bodies::OfficialBody;
pub use diagnostic::{Diagnostic, Excerpt, Severity};
pub use error::Error;
pub use language::Language;
pub use options::{Choice, OnProgress, Options, PathMapping, Progress};
pub use pnp::unpack_compiler;
pub use scratch::private_folder;
pub use source::Source;
pub use tact::func_generated_for;
pub(crate) use texts::{Output, Texts, compile_texts};
pub use wrapper::Wrapper;

use crate::asm_bodies;
use crate::cache::{Cache, Recipe};
use driver::Request;
use package::Package;

/// Everything that the compiler says about a program.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Compiled {
    /// The source language.
    pub language: Language,
    /// The compiler's version, such as `1.4.2`.
    pub version: String,
    /// The Fift assembly of the official code, with whatever marks and comments the compiler writes.
    pub fift: String,
    /// The `asm` bodies in it that only the official Fift can assemble.
    #[serde(default)]
    pub official_bodies: Vec<OfficialBody>,
    /// The official code, as a bag of cells.
    #[serde(with = "hex")]
    pub boc: Vec<u8>,
    /// The official code's hash.
    #[serde(with = "hex")]
    pub hash: [u8; 32],
    /// Where the code comes from.
    pub debug: DebugInfo,
    /// What the compiler warned of.
    pub warnings: Vec<Diagnostic>,
    /// Every file that the compiler read, in that order, which is that of the file ids in Tolk's ranges:
    /// `@stdlib/common.tolk`, the entry file, then the imports.
    pub sources: Vec<Source>,
    /// The absolute folder that the compiler ran in, where the relative names of `sources` start.
    #[serde(skip)]
    pub folder: PathBuf,
}

/// What a compiler tells of where its code comes from.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub enum DebugInfo {
    /// Tolk 1.4 explains the marks in its Fift.
    Marks(Marks),
    /// Earlier Tolk only has comments in its Fift, so it also compiles a copy of the sources with markers of ours.
    Marked {
        /// The Fift of that copy.
        fift: String,
        /// The SHA-256 of the copy. The Fift means nothing beside a copy whose markers are numbered otherwise.
        #[serde(with = "hex")]
        copy: [u8; 32],
    },
    /// FunC 0.4.6 has a debug compiler, whose code is not the official code. It is the guide to earlier versions too.
    DebugBuild {
        /// Its Fift, with `DEBUGMARK`s.
        fift: String,
        /// What they stand for, by id.
        locations: Box<RawValue>,
    },
    /// Nothing, for this reason.
    Missing(String),
}

/// The debug information of Tolk 1.4.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Marks {
    /// The marks, indexed by the ids in [`Compiled::fift`].
    #[serde(rename = "debugMarksJson")]
    pub events: Box<RawValue>,
    /// Files, types, declarations and functions.
    #[serde(rename = "symbolTypesJson")]
    pub symbol_types: Box<RawValue>,
    /// The contract's messages, storage, get methods and errors.
    #[serde(rename = "abiJson")]
    pub abi: Box<RawValue>,
    /// The official table of mark positions, in base64. It is empty unless we cannot assemble the program.
    #[serde(rename = "debugMarksBase64")]
    pub table: String,
}

impl Compiled {
    /// The marks, if the compiler has any.
    pub fn marks(&self) -> Option<&Marks> {
        if let DebugInfo::Marks(marks) = &self.debug { Some(marks) } else { None }
    }

    /// Its Fift, line for line, with bits in place of the `asm` bodies that our assembler does not take.
    pub(crate) fn fift_to_assemble(&self) -> Cow<'_, str> {
        asm_bodies::with_bits(&self.fift, &self.official_bodies)
    }
}

/// Compiles the program whose main file is `entry`, or takes the result from the cache without starting Node.js.
pub fn compile(entry: &Path, options: &Options) -> Result<Compiled, Error> {
    compile_with(entry, options, options.cache())
}

/// As [`compile`], for sources that are about to be deleted, whose build is not worth keeping.
pub fn compile_uncached(entry: &Path, options: &Options) -> Result<Compiled, Error> {
    compile_with(entry, options, None)
}

fn compile_with(entry: &Path, options: &Options, cache: Option<Cache>) -> Result<Compiled, Error> {
    options.check_folder()?;
    // The cache keeps the compiler's own names, since one build may serve several folders.
    let folder = options.absolute_folder();
    match load_or_compile(entry, options, cache) {
        Ok(mut compiled) => {
            diagnostic::make_relative(&mut compiled.warnings, &folder);
            Ok(Compiled { folder, ..compiled })
        }
        Err(Error::Compile(mut diagnostics)) => {
            diagnostic::make_relative(&mut diagnostics, &folder);
            Err(Error::Compile(diagnostics))
        }
        Err(other) => Err(other),
    }
}

fn load_or_compile(entry: &Path, options: &Options, cache: Option<Cache>) -> Result<Compiled, Error> {
    check_readable(&options.locate(entry)).map_err(|source| Error::Entry { path: entry.to_owned(), source })?;
    let (package, preceding) = choose_compiler(entry, options)?;
    let request = Request::new(&package, entry, &preceding, options)?;
    let recipe = recipe(&package, &options.absolute(entry), &request);

    if let Some(compiled) = cache.as_ref().and_then(|cache| cache.load(recipe, &options.folder))
        && !driver::is_of_another_copy(&compiled)
    {
        return Ok(compiled);
    }

    let shown = entry.strip_prefix(options.absolute_folder()).unwrap_or(entry);
    options.report(Progress::Compiling { language: package.language, entry: shown, version: &package.version });
    let (compiled, inputs) = request.run()?;
    if let Some(cache) = &cache
        && let Err(error) = cache.store(recipe, &inputs, &compiled)
    {
        options.report(Progress::NotCached { folder: &cache.folder, error: &error });
    }
    Ok(compiled)
}

/// The compiler for `entry`, and the files that it compiles before that.
fn choose_compiler(entry: &Path, options: &Options) -> Result<(Package, Vec<PathBuf>), Error> {
    let language = options.language.or(Language::of(entry)).unwrap_or_default();
    let Some(version) = tact::generated_version(&options.locate(entry)).filter(|_| options.preceding.is_empty()) else {
        return Ok((Package::find_or_install(language, entry, options)?, options.preceding.clone()));
    };
    let tact = Package::of_tact(entry, version, options)?;
    let library = tact::standard_library(&tact.folder);
    match options.compiler {
        Choice::Project => Ok((tact, library)),
        _ => Ok((Package::find_or_install(language, entry, options)?, library)),
    }
}

/// All that decides a build but the sources' content.
fn recipe(package: &Package, absolute_entry: &Path, request: &Request) -> Recipe {
    let scripts = node::SCRIPTS.iter().map(|(_, text)| text.as_bytes());
    Recipe::of(scripts.chain([
        asm_bodies::PROBES.as_bytes(),
        env!("CARGO_PKG_VERSION").as_bytes(),
        package.stamp.as_bytes(),
        // The same relative name in two projects must not share one list of inputs.
        absolute_entry.as_os_str().as_encoded_bytes(),
        request.json.to_string().as_bytes(),
    ]))
}

fn check_readable(entry: &Path) -> io::Result<()> {
    if File::open(entry)?.metadata()?.is_dir() { Err(io::ErrorKind::IsADirectory.into()) } else { Ok(()) }
}
