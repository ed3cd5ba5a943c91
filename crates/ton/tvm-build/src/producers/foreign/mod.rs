//! Analysis the maps of other compilers, in the two forms that we export.
//!
//! Neither form says what assigns a variable, so a value is shown only at an instruction whose location lists it.

mod builder;
mod document;

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use stackmark_map::{
    FileId, LineColumn, Lines, MapError, Precision, Producer, SourceFile, SourceMap, Span, Tables, Target,
};
use stackmark_tvm_asm::{CodeTree, LimitError, Listing, RowKind};
use tycho_types::cell::Cell;

use builder::Builder;
use document::{Document, Location, Mapping, Place, TonSourceMap};

/// Why a file is no map that we can use.
#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    /// It is a damaged map of ours, or no map at all.
    #[error(transparent)]
    Map(#[from] MapError),
    /// It does not have the shape of its form.
    #[error("not a valid `{0}` map: {1}")]
    Shape(&'static str, serde_json::Error),
    /// Its version is unknown.
    #[error("this `{0}` map has version {1:?}, and only 1 is supported")]
    Version(&'static str, String),
    /// It does not say which instruction each location is for.
    #[error("this `tolk-v1` map has no `assembly_mapping`, so its locations cannot be placed in the code")]
    Unplaced,
    /// It refers to something that it lacks.
    #[error("the map names {0}, which it does not list")]
    Dangling(String),
    /// It describes other code.
    #[error("the map is for other code: {0}")]
    OtherCode(String),
    /// The code is too large to list.
    #[error(transparent)]
    Limit(#[from] LimitError),
}

/// The keys that tell the forms apart.
#[derive(Deserialize)]
struct Keys {
    #[serde(rename = "highlevelMapping")]
    highlevel: Option<IgnoredAny>,
    locations: Option<IgnoredAny>,
}

/// Reads a map of `code` in Stackmark's form, or else in the `ton-source-map` or `tolk-v1` form.
pub fn read_map(json: &str, code: &Cell) -> Result<SourceMap, ImportError> {
    let json = json.trim_start_matches('\u{feff}');
    let own = match SourceMap::from_json(json) {
        Err(MapError::Foreign) => MapError::Foreign,
        own => return Ok(own?),
    };
    let (form, first_line, mut document, mapping) = match serde_json::from_str(json) {
        Ok(Keys { highlevel: Some(_), .. }) => {
            let both: TonSourceMap =
                serde_json::from_str(json).map_err(|error| ImportError::Shape("ton-source-map", error))?;
            ("ton-source-map", 0, both.highlevel_mapping, Some(both.assembly_mapping))
        }
        Ok(Keys { locations: Some(_), .. }) => (
            "tolk-v1",
            1,
            serde_json::from_str::<Document>(json).map_err(|error| ImportError::Shape("tolk-v1", error))?,
            None,
        ),
        _ => return Err(own.into()),
    };
    if document.version.split('.').next() != Some("1") {
        return Err(ImportError::Version(form, document.version));
    }
    let (mapping, hash) =
        (mapping.or(document.assembly_mapping.take()).ok_or(ImportError::Unplaced)?, code.repr_hash().to_string());
    if let Some(own) = document.code_hash.as_ref().filter(|own| !own.eq_ignore_ascii_case(&hash)) {
        return Err(ImportError::OtherCode(format!("it has the hash {own}, and the code {hash}")));
    }

    let mut tables = Tables::new(
        Target::Tvm,
        hash,
        Producer::new(&document.language, &document.language, &document.compiler_version),
    );
    tables.precision = Precision::Line;
    tables.notes.push(format!("this `{form}` map has no branches, and no values between its locations"));
    let files = std::mem::take(&mut document.files).into_iter();
    tables.files = files
        .map(|file| SourceFile { path: file.path, text: file.content, library: file.is_stdlib, generated: None })
        .collect();
    let locations = spanned(&document.locations, &tables.files, first_line)?;
    Ok(SourceMap::new(place(tables, &locations, &mapping, code)?)?)
}

type Locations<'a> = HashMap<u64, (&'a Location, Span)>;

fn spanned<'a>(locations: &'a [Location], files: &[SourceFile], first_line: u32) -> Result<Locations<'a>, ImportError> {
    let indexed = files.iter().enumerate().map(|(index, file)| {
        let text = file.text.as_deref().unwrap_or_default();
        (file.path.as_str(), (FileId::from_index(index), text, Lines::new(text)))
    });
    let files: HashMap<_, _> = indexed.collect();
    let span = |place: &Place| {
        let (file, text, lines) = files
            .get(place.file.as_str())
            .ok_or_else(|| ImportError::Dangling(format!("the file {:?}", place.file)))?;
        let at = |line: u32, column: u32| {
            LineColumn::new(line.saturating_add(1 - first_line).max(1), column.saturating_add(1))
        };
        let start = at(place.line, place.column);
        let by_length = || {
            let from = lines.offset(text, start)?;
            Some(
                lines
                    .place(text, text[from..].char_indices().nth(place.length).map_or(text.len(), |(at, _)| from + at)),
            )
        };
        let end = place.end_line.zip(place.end_column).map(|(line, column)| at(line, column)).or_else(by_length);
        Ok::<_, ImportError>(Span::new(*file, start, end.unwrap_or(start).max(start)))
    };
    locations.iter().map(|location| Ok((location.idx, (location, span(&location.loc)?)))).collect()
}

fn place(tables: Tables, locations: &Locations, mapping: &Mapping, code: &Cell) -> Result<Tables, ImportError> {
    let leaves = mapping
        .dictionary_cells
        .iter()
        .map(|leaf| (leaf.cell.to_lowercase(), (leaf.data_cell.to_lowercase(), leaf.offset)));
    let leaves: HashMap<_, _> = leaves.collect();
    let cells = mapping.cells.iter().filter_map(|(hash, cell)| Some((hash.to_lowercase(), cell.as_ref()?)));
    let listed = cells.flat_map(|(hash, cell)| {
        cell.instructions.iter().map(move |it| ((hash.clone(), it.offset), &it.debug_sections))
    });
    let listed: HashMap<_, _> = listed.filter(|(_, sections)| !sections.is_empty()).collect();

    let tree = CodeTree::new(code)?;
    let listing = Listing::of(&tree)?;
    let key = |row: &stackmark_tvm_asm::Row| {
        let hash = tree.cell(row.place.node).repr_hash().to_string();
        let (hash, label) = leaves.get(&hash).cloned().unwrap_or((hash, 0));
        Some((hash, u32::from(row.place.offset.0).checked_sub(label)?)).filter(|_| row.kind == RowKind::Instruction)
    };
    let keys: Vec<_> = listing.rows.iter().map(key).collect();
    let mut uses: HashMap<_, usize> = HashMap::new();
    keys.iter().flatten().for_each(|key| *uses.entry(key).or_default() += 1);
    if let Some((hash, offset)) = listed.keys().filter(|key| !uses.contains_key(key)).min() {
        return Err(ImportError::OtherCode(format!("the code has no instruction at bit {offset} of a cell {hash:?}")));
    }

    let mut builder = Builder::new(tables);
    for (row, key) in listing.rows.iter().zip(&keys) {
        let sections = key.as_ref().and_then(|key| listed.get(key)).map_or(&[][..], |sections| sections);
        let found = sections
            .iter()
            .map(|idx| locations.get(idx).copied().ok_or_else(|| ImportError::Dangling(format!("the location {idx}"))));
        builder.row(row, found.collect::<Result<_, _>>()?, key.as_ref().map_or(1, |key| uses[key]));
    }
    Ok(builder.finish())
}
