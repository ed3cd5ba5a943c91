//! Maps from the marks that Acton saves beside its traces, for when its version of Tolk cannot be installed.
//!
//! Acton keeps the compiler's events and the official table of their positions, but neither the Fift nor the sources'
//! text. As in [`crate::producers::official_table`], the table loses some marks, so nothing is said about variables or
//! branches. The text comes from the project, and is accepted only if the marks fit it.

mod walk;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Deserialize;
use serde_json::value::RawValue;
use stackmark_map::{Function, FunctionId, Precision, Producer, SourceFile, SourceMap, Tables, Target};
use stackmark_tvm_asm::CodeTree;
use tycho_types::cell::Cell;

use super::input::Event;
use super::interface;
use crate::compiler::{Language, Source};
use crate::constants;
use crate::producers::Error;
use crate::producers::tables::path_in_map;
use crate::producers::tolk_source::files::{RawRange, Sources};
use crate::producers::tolk_source::outline::{Methods, Outline};
use crate::syntax::tolk::Kind;

/// A file of the folder `contracts` among Acton's traces.
#[derive(Deserialize)]
pub struct SavedMarks {
    source_map: Saved,
    abi: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
struct Saved {
    /// By id.
    files: Vec<SavedFile>,
    functions: Vec<SavedFunction>,
    /// By mark id.
    debug_marks: Vec<Event>,
    /// Pairs of a bit offset and a mark id, by the hash of their cell in upper-case hex.
    #[serde(default)]
    marks_dict: HashMap<String, Vec<(u16, usize)>>,
}

#[derive(Deserialize)]
struct SavedFile {
    file_name: String,
    /// In bytes, in spite of its name.
    size_chars: usize,
}

#[derive(Deserialize)]
struct SavedFunction {
    name: String,
    ident_loc: RawRange,
}

/// Why saved marks give no map.
#[derive(Debug, thiserror::Error)]
pub enum SavedMarksError {
    /// Acton ran without asking the compiler for them.
    #[error("the traces have no marks, which Acton saves only with `--backtrace full` or `--coverage`")]
    Absent,
    /// A source is not there.
    #[error("cannot read {0}")]
    Unreadable(String, #[source] io::Error),
    /// A source is not the text that was compiled.
    #[error("{0} has changed since the tests ran")]
    Changed(String),
    /// They are not understood.
    #[error(transparent)]
    Map(#[from] Error),
}

/// A function of the project, which has a body.
struct Written<'a> {
    id: FunctionId,
    outline: Outline<'a>,
}

impl SavedMarks {
    /// Reads the file's text.
    pub fn parse(json: &str) -> Result<Self, SavedMarksError> {
        let saved: Self = serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(Error::from)?;
        if saved.source_map.marks_dict.is_empty() { Err(SavedMarksError::Absent) } else { Ok(saved) }
    }

    /// The map of `code`, which this `version` of Tolk gave. `locate` tells where a source is now, given its path when
    /// it was compiled. The map's paths are relative to the absolute folder `base`.
    pub fn map(
        &self,
        code: &Cell,
        version: &str,
        locate: impl Fn(&str) -> PathBuf,
        base: &Path,
    ) -> Result<SourceMap, SavedMarksError> {
        let language = Language::Tolk.id();
        let mut tables =
            Tables::new(Target::Tvm, code.repr_hash().to_string(), Producer::new(language, language, version));
        tables.precision = Precision::Line;
        tables.notes.push("this map is from the marks that Acton saved, so it has no variables and no branches".into());
        let texts = self.source_map.files.iter().map(|file| file.read(&locate)).collect::<Result<Vec<_>, _>>()?;
        for source in &texts {
            let path = path_in_map(source, base, base).unwrap_or_else(|| source.name.clone());
            tables.files.push(SourceFile { library: source.is_stdlib(), ..SourceFile::new(path, &source.text) });
        }
        let sources = Sources::parse(&texts)?;
        if let Some(changed) = self.misfit(&sources) {
            return Err(SavedMarksError::Changed(tables.files[changed].path.clone()));
        }

        if let Some(abi) = &self.abi {
            interface::fill(abi.get(), &mut tables)?;
        }
        tables.constants = constants::tolk::evaluate(sources.declarations(), version, &mut tables.types);
        let functions = self.functions(&sources, &mut tables);
        let tree = CodeTree::new(code).map_err(Error::from)?;
        walk::place(&self.source_map, &sources, &functions, &tree, &mut tables)?;
        Ok(SourceMap::new(tables).map_err(Error::from)?)
    }

    /// The index of a file in which some mark is not at a piece of syntax.
    fn misfit(&self, sources: &Sources) -> Option<usize> {
        let fits = |range: RawRange| {
            let Some(file) = sources.files.get(range[0] as usize).filter(|file| !file.source.is_stdlib()) else {
                return true;
            };
            let Some(range) = sources.bytes(range).map(|bytes| bytes.range()) else { return false };
            file.tree.enclosing(range.clone()).any(|node| node.range.start == range.start)
        };
        let locations = self.source_map.debug_marks.iter().filter_map(|event| match *event {
            Event::Loc { range } => Some(range),
            _ => None,
        });
        let mut ranges = locations.chain(self.source_map.functions.iter().map(|function| function.ident_loc));
        ranges.find(|&range| !fits(range)).map(|range| range[0] as usize)
    }

    /// By the compiler's index. Those of the standard library, whose text is not at hand, count as built in.
    fn functions<'a>(&self, sources: &'a Sources<'a>, tables: &mut Tables) -> Vec<Option<Written<'a>>> {
        let methods = Methods::of(sources);
        let written = |saved: &SavedFunction| {
            let name = sources.bytes(saved.ident_loc)?;
            let file = &sources.files[name.file.index()];
            let around = file.tree.enclosing(name.range());
            let node = around.filter(|node| matches!(node.kind, Kind::Function { .. } | Kind::Lambda)).last()?;
            // A map that lists statements and no decisions would claim that the program has no branches.
            let outline = Outline::new(file, node, &methods, &mut Vec::new())?;
            let id = FunctionId::push(&mut tables.functions, Function::new(&saved.name, Some(sources.span(name))));
            Some(Written { id, outline })
        };
        self.source_map.functions.iter().map(written).collect()
    }
}

impl SavedFile {
    fn read(&self, locate: impl Fn(&str) -> PathBuf) -> Result<Source, SavedMarksError> {
        let bundled = Source::new(self.file_name.clone(), String::new());
        if bundled.is_stdlib() {
            return Ok(bundled);
        }
        let path = locate(&self.file_name);
        let name = path.to_string_lossy().into_owned();
        let unreadable = |error| SavedMarksError::Unreadable(name.clone(), error);
        // The path is the trace's choice, and may be that of a device.
        if !fs::metadata(&path).map_err(unreadable)?.is_file() {
            return Err(unreadable(io::Error::other("it is not a file")));
        }
        let bytes = fs::read(&path).map_err(unreadable)?;
        let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
        if text.len() != self.size_chars {
            return Err(SavedMarksError::Changed(name));
        }
        Ok(Source::new(name, text))
    }
}
