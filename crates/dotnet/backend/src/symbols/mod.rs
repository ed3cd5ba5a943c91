//! A module's map, held against what Roslyn and the back end wrote: the PDBs, the metadata and the ReadyToRun tables.
//!
//! The two builds that `verify` compares take their lines, names and types from one producer, so a fault of that would
//! be in both. This reads those facts anew, and shares only the readers of the formats with it. Every check goes from
//! the map to the symbols: a map may say less than they do, and nothing else.

mod names;
mod read;
mod steps;
mod types;
mod variables;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use stackmark_cil::IlOffset;
use stackmark_map::target::Finding;
use stackmark_map::{FileId, Location, Position, SourceFile, SourceMap, Span, UnitId};
use stackmark_tools::verify::SymbolCheck;

/// What the symbols say of the user's code in one module.
#[derive(Default)]
pub struct Symbols {
    /// The documents. The spans in here are in these files.
    files: Vec<SourceFile>,
    /// Those that have sequence points.
    methods: Vec<Method>,
    /// The sequence points with some source. A field's initializer is in every constructor.
    points: HashMap<Span, Vec<(MethodIndex, IlOffset)>>,
    compiled: HashMap<UnitId, Compiled>,
    /// By [plain name](names::plain). Types that differ only in their number of parameters share one.
    types: HashMap<String, Vec<Type>>,
    /// The variables that are fields of closures and state machines.
    hoisted: HashSet<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct MethodIndex(usize);

struct Method {
    /// What any name for it must have in it: its type's name, its own, and that of the method around it.
    words: Vec<String>,
    /// Those that have source, by offset.
    points: Vec<(IlOffset, Span)>,
    /// Each instruction that can go more than one way, with how many.
    branches: Vec<(IlOffset, u32)>,
    /// Its arguments, and then the locals that have names.
    variables: Vec<Declared>,
    constants: Vec<Member>,
}

struct Declared {
    name: String,
    ty: String,
    /// As ReadyToRun numbers it: arguments first, and then the slots of locals.
    number: u32,
    scope: Range<IlOffset>,
}

/// One function of the module, as its ReadyToRun tables have it.
struct Compiled {
    /// Absent if it has no source, or its PDB was not found.
    method: Option<MethodIndex>,
    /// Where the code of each IL offset starts, in order. Inlined code counts as its outermost call.
    bounds: Vec<(Position, Option<IlOffset>)>,
    /// Where its own arguments and locals are, by number.
    records: Vec<(u32, Range<Position>, Location)>,
}

struct Type {
    /// The plain names of its base and of its own interfaces.
    base: Option<String>,
    interfaces: Vec<String>,
    fields: Vec<Member>,
    /// The getters.
    properties: Vec<Member>,
}

/// A field, a constant or a property.
struct Member {
    name: String,
    ty: String,
    is_static: bool,
    is_virtual: bool,
    /// For a constant that is a number, its little-endian bytes.
    value: Option<Vec<u8>>,
    /// For a getter, the lines that its code is on, if their text was found.
    source: Option<String>,
}

struct Checker<'a> {
    symbols: &'a Symbols,
    map: &'a SourceMap,
    /// The document of each of the map's files, if one was found.
    documents: Vec<Option<FileId>>,
    result: SymbolCheck,
}

impl Symbols {
    /// What they contradict in a map of their module.
    pub fn check(&self, map: &SourceMap) -> SymbolCheck {
        let documents: Vec<_> = map.files.iter().map(|file| self.document_of(file)).collect();
        let unknown = map.files.iter().zip(&documents).filter(|(_, document)| document.is_none());
        let result =
            SymbolCheck { unchecked_files: unknown.map(|(file, _)| file.path.clone()).collect(), ..Default::default() };
        let mut checker = Checker { symbols: self, map, documents, result };
        checker.check_files();
        checker.check_steps();
        checker.check_variables();
        checker.check_types();
        checker.result
    }

    /// A map's paths have lost the folder that all of them lie in.
    fn document_of(&self, file: &SourceFile) -> Option<FileId> {
        let tail = format!("/{}", file.path);
        let named =
            (0..).map(FileId).zip(&self.files).filter(|(_, it)| it.path == file.path || it.path.ends_with(&tail));
        let (id, document) = named.min_by_key(|(_, it)| (!is_same_text(it, file), it.path.len()))?;
        // Without its text, a PDB's columns are a map's only if every character is one unit of UTF-16.
        let has_wide_characters = file.text.as_ref().is_some_and(|text| text.chars().any(|it| it.len_utf16() > 1));
        (document.text.is_some() == file.text.is_some() || !has_wide_characters && file.text.is_some()).then_some(id)
    }
}

fn is_same_text(document: &SourceFile, file: &SourceFile) -> bool {
    file.text.as_ref().is_none_or(|text| document.could_be(text.as_bytes()))
}

impl<'a> Checker<'a> {
    fn require(&mut self, holds: bool, position: Option<Position>, message: impl FnOnce() -> String) {
        self.result.checked += 1;
        if !holds {
            self.result.findings.push(Finding { position, message: message() });
        }
    }

    fn check_files(&mut self) {
        for (index, file) in self.map.files.iter().enumerate() {
            let Some(document) = self.documents[index] else { continue };
            let is_same = is_same_text(&self.symbols.files[document.index()], file);
            self.require(is_same, None, || format!("the text of {} is not what was compiled", file.path));
            self.require(!file.library, None, || format!("{} has a PDB, and counts as a library's", file.path));
        }
    }

    /// The same source in the symbols' own files. Absent if no PDB has its file.
    fn translate(&self, span: Span) -> Option<Span> {
        Some(Span { file: self.documents[span.file.index()]?, ..span })
    }

    /// The sequence points that have just this source. Absent if no PDB has its file.
    fn points_at(&self, span: Span) -> Option<&'a [(MethodIndex, IlOffset)]> {
        Some(self.symbols.points.get(&self.translate(span)?).map_or(&[], Vec::as_slice))
    }

    fn method(&self, index: MethodIndex) -> &'a Method {
        &self.symbols.methods[index.0]
    }
}
