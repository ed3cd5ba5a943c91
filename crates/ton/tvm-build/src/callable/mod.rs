//! A build in which a function can be called that the deployed code has no entry for.
//!
//! The function may be inlined everywhere, or unused, or in a file that is no contract. So the compiler is given a
//! *wrapper*, a method that only calls it, as if that stood at the end of its file. There the wrapper can name all that
//! the function can, and no line moves. In the map it is a file of its own, and the user's file is as it is on disk.

mod func;
mod tolk;

use std::path::{Path, PathBuf};

use stackmark_map::{FileId, Generated, LineColumn, SourceFile, SourceMap, Tables};

use crate::compiler::{self, Compiled, Language, Options};
use crate::{Build, BuildError, build};

/// What the wrapper is called in its source.
const WRAPPER: &str = "stackmark_wrapper";
/// What follows the name of each of its parameters, so that none hides the function.
const PARAMETER_SUFFIX: &str = "_";
/// The highest id that Tolk lets a source choose.
const HIGHEST_ID: i64 = 0xffff;
/// The comment that opens added text.
const HEADING: &str = "Added by Stackmark for one call. It is not part of the deployed code.";

/// A build that is not the deployed code.
pub struct Callable {
    /// The build. Its map has a [wrapper](Generated::Wrapper), and a note that says so.
    pub build: Build,
    /// The id to call.
    pub method_id: i64,
}

/// Why a function cannot be given a wrapper.
#[derive(Debug, thiserror::Error)]
pub enum CallableError {
    /// The program does not build, even with an entry point.
    #[error(transparent)]
    Build(#[from] BuildError),
    /// No source declares the function.
    #[error("the program declares no function named `{0}`")]
    NoFunction(String),
    /// The function has type parameters, and its name no arguments for them.
    #[error("`{0}` is generic: give its type arguments with its name, as in `max<int>` or `Box<int>.get`")]
    Generic(String),
    /// FunC leaves out a call whose results are all unused, which those of this function always are.
    #[error("the compiler drops every call of `{0}`, since it returns nothing and is not `impure`")]
    Dropped(String),
    /// The compiler does not take the wrapper.
    #[error("cannot build a wrapper that calls `{0}`: {1}")]
    Wrapper(String, BuildError),
}

/// Builds the program whose main file is `entry` so that `function` can be called. `has_entry_point` tells whether the
/// program builds as it is.
pub fn build_callable(
    entry: &Path,
    options: &Options,
    function: &str,
    has_entry_point: bool,
) -> Result<Callable, CallableError> {
    let language = options.language.or(Language::of(entry)).unwrap_or_default();
    let mut options = options.clone();
    if !has_entry_point {
        let main = if language == Language::Func { "() main() { }" } else { "fun main() {}" };
        options.appendices.push((entry.to_owned(), appendix(language, main)));
    }
    let unwrapped = build(entry, &options)?;
    let mut functions = unwrapped.map.functions.iter();
    if let Some(method_id) = functions.find(|it| it.name == function).and_then(|it| it.method_id) {
        return Ok(Callable { build: set_apart(unwrapped, language, function), method_id });
    }

    let is_free = |id: &i64| unwrapped.map.functions.iter().all(|it| it.method_id != Some(*id));
    let method_id = (0..=HIGHEST_ID).rfind(is_free).unwrap_or(HIGHEST_ID);
    let compiled: Compiled = compiler::compile(entry, &options).map_err(BuildError::from)?;
    let (file, wrapper): (PathBuf, String) = match language {
        Language::Tolk => tolk::wrapper(&compiled.sources, function, method_id)?,
        // FunC has one scope, which is whole at the end of the main file.
        Language::Func => (entry.to_owned(), func::wrapper(&compiled.sources, function, method_id)?),
    };
    options.appendices.push((file, appendix(language, &wrapper)));
    let wrapped = build(entry, &options).map_err(|error| CallableError::Wrapper(function.to_owned(), error))?;
    if language == Language::Func
        && func::drops_call(&compiler::compile(entry, &options).map_err(BuildError::from)?, function)
    {
        return Err(CallableError::Dropped(function.to_owned()));
    }
    Ok(Callable { build: set_apart(wrapped, language, function), method_id })
}

/// It starts on a line of its own, even after a last line that is a comment with no end.
fn appendix(language: Language, source: &str) -> String {
    format!("{}{source}\n", heading(language))
}

fn heading(language: Language) -> String {
    format!("\n{} {HEADING}\n", if language == Language::Func { ";;" } else { "//" })
}

/// Takes what was added out of the user's files.
fn set_apart(build: Build, language: Language, function: &str) -> Build {
    let mut tables = build.map.into_tables();
    for file in (0..tables.files.len()).map(FileId::from_index) {
        if let Some(end) = tables[file].text.as_ref().and_then(|text| text.find(&heading(language))) {
            split_file(&mut tables, file, end);
        }
    }
    for wrapper in tables.functions.iter_mut().filter(|it| it.name == WRAPPER) {
        wrapper.name = format!("wrapper of {function}");
        for parameter in &mut wrapper.parameters {
            parameter.name.truncate(parameter.name.len().saturating_sub(PARAMETER_SUFFIX.len()));
        }
    }
    tables.notes.push(format!(
        "this is not the deployed code: `{function}` has no entry there, so it was built with a generated wrapper, \
         and its gas may differ"
    ));
    Build { map: SourceMap::new(tables).expect("moving spans keeps the tables consistent"), ..build }
}

/// Makes a new file of what follows the line feed at `end`.
fn split_file(tables: &mut Tables, file: FileId, end: usize) {
    let SourceFile { path, text: Some(text), .. } = &mut tables[file] else { return };
    let added = text.split_off(end);
    let own_lines = text.matches('\n').count() as u32 + 1;
    let path = format!("@wrapper/{}", stackmark_map::file_name(path));
    // As a library's, it counts in no coverage, and steps pass over it.
    let generated =
        SourceFile { library: true, generated: Some(Generated::Wrapper), ..SourceFile::new(path, &added[1..]) };
    let new_file = FileId::push(&mut tables.files, generated);

    let raise = |place: &mut LineColumn| place.line = place.line.saturating_sub(own_lines);
    for variable in &mut tables.variables {
        let is_added = variable.span.is_some_and(|span| span.file == file && span.start.line > own_lines);
        variable.visible_from.iter_mut().filter(|_| is_added).for_each(raise);
    }
    for span in tables.spans_mut() {
        if span.file == file && span.start.line > own_lines {
            span.file = new_file;
            raise(&mut span.start);
            raise(&mut span.end);
        }
    }
}
