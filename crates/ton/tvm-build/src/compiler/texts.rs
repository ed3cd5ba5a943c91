//! Compiling texts that are in no file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use stackmark_tvm_asm::read_boc;
use tycho_types::cell::Cell;

use super::driver::Request;
use super::package::Package;
use super::{Choice, Error, Language, Options, Progress, node, scratch};
use crate::cache::{Input, Recipe};

/// A whole program.
pub(crate) struct Texts {
    pub language: Language,
    /// The compiler's.
    pub version: String,
    /// What it is called in a report of progress and in the cache, whatever its texts are.
    pub title: String,
    /// By the names that imports give them.
    pub files: BTreeMap<String, String>,
    /// The files to give to the compiler. Tolk takes one.
    pub targets: Vec<String>,
    /// Whether the compiler's marks and the ABI are wanted too.
    pub with_marks: bool,
}

/// What the compiler says of [`Texts`]. It has code only if it takes them.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Output {
    #[serde(default)]
    pub message: String,
    #[serde(default)]
    pub fift_code: String,
    #[serde(alias = "codeBoc")]
    pub code_boc64: Option<String>,
    pub symbol_types_json: Option<Box<RawValue>>,
    pub debug_marks_json: Option<Box<RawValue>>,
    pub abi_json: Option<Box<RawValue>>,
}

impl Output {
    /// The code that the official assembler has made.
    pub fn code(&self) -> Option<Cell> {
        read_boc(&BASE64_STANDARD.decode(self.code_boc64.as_ref()?).ok()?).ok()
    }
}

/// Compiles with the compiler in the folder that `options` choose if it has the right version, and else with that
/// version as for a main file at `near`. It can read no file but its own library.
pub(crate) fn compile_texts(texts: &Texts, near: &Path, options: &Options) -> Result<Output, Error> {
    let package = package_for(texts, near, options)?;
    let scripts = node::SCRIPTS.iter().map(|(_, text)| text.as_bytes());
    let recipe = Recipe::of(scripts.chain([package.stamp.as_bytes(), texts.title.as_bytes()]));
    let inputs: Vec<_> = texts.files.iter().map(|(name, text)| Input::new(name.clone(), text.as_bytes())).collect();
    let cache = options.cache();
    if let Some(output) = cache.as_ref().and_then(|cache| cache.load_of(recipe, &inputs)) {
        return Ok(output);
    }

    options.report(Progress::CompilingTwin { title: &texts.title });
    let empty = scratch::folder_with(&[])?;
    let confined = Options { folder: empty.path().to_owned(), is_confined: true, ..Options::default() };
    let mut preceding: Vec<PathBuf> = texts.targets.iter().map(PathBuf::from).collect();
    let entry = preceding.pop().unwrap_or_default();
    let mut request = Request::without_debug_build(&package, &entry, &preceding, &confined)?;
    (request.json["replacements"], request.json["isTwin"]) = (json!(texts.files), (!texts.with_marks).into());
    let output = request.result()?;
    if let Some(cache) = &cache
        && let Err(error) = cache.store(recipe, &inputs, &output)
    {
        options.report(Progress::NotCached { folder: &cache.folder, error: &error });
    }
    Ok(output)
}

fn package_for(texts: &Texts, near: &Path, options: &Options) -> Result<Package, Error> {
    if matches!(options.compiler, Choice::Folder(_))
        && let Ok(package) = Package::find_or_install(texts.language, near, options)
        && package.version == texts.version
    {
        return Ok(package);
    }
    let compiler = Choice::Version(texts.language, texts.version.clone());
    Package::find_or_install(texts.language, near, &Options { compiler, ..options.clone() })
}
