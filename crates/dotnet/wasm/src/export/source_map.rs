//! Source maps of version 3 (ECMA-426). For wasm there is one generated line, and a column is a byte of the module.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use stackmark_map::{SourceMap, Span};
use stackmark_r2r::WasmModule;
use wasm_encoder::Encode;

use super::code::with_sections;
use super::{ExportError, rows};

const BASE_64: &[u8; 64] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// The JSON of a source map for `wasm`, with the sources in it. Each segment is named after its innermost function.
pub fn source_map(wasm: &[u8], map: &SourceMap) -> Result<String, ExportError> {
    let module = WasmModule::parse(wasm)?;
    let mut segments: Vec<(u32, Option<[u32; 4]>)> = Vec::new();
    let mut names = rustc_hash::FxHashMap::default();
    for unit in rows::units(map, &module)? {
        for row in &unit.rows {
            let origin = row.span.zip(row.scope).and_then(|(span, scope)| {
                let function = map.source_frames_in(scope, None).first()?.function;
                let next = names.len() as u32;
                let name = *names.entry(function).or_insert(next);
                Some([span.file.0, span.start.line.saturating_sub(1), utf16_column(map, span), name])
            });
            segments.push((unit.function.range.start + row.offset, origin));
        }
        // Without this, the code that follows would seem to belong to the last line.
        segments.push((unit.function.range.end, None));
    }
    segments.dedup_by_key(|segment| segment.1);

    let mut mappings = String::new();
    let mut previous = [0; 5];
    for (address, origin) in segments {
        mappings.extend((!mappings.is_empty()).then_some(','));
        for (value, previous) in [address].into_iter().chain(origin.into_iter().flatten()).zip(&mut previous) {
            push_vlq(&mut mappings, i64::from(value) - i64::from(std::mem::replace(previous, value)));
        }
    }
    // Node takes a last segment without a source for a repeat of the one before, unless a separator follows.
    mappings.push(';');
    let mut names: Vec<_> = names.into_iter().collect();
    names.sort_by_key(|&(_, index)| index);
    let document = json!({
        "version": 3,
        "sources": map.files.iter().map(|file| &file.path).collect::<Vec<_>>(),
        "sourcesContent": map.files.iter().map(|file| &file.text).collect::<Vec<_>>(),
        "names": names.iter().map(|&(function, _)| &map[function].name).collect::<Vec<_>>(),
        "mappings": mappings,
    });
    Ok(document.to_string())
}

/// The module with the section by which a browser finds its source map: a file of this name beside it.
pub fn with_source_map_url(wasm: &[u8], file_name: &str) -> Result<Vec<u8>, ExportError> {
    const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
    let mut url = Vec::new();
    utf8_percent_encode(file_name, ESCAPED).to_string().encode(&mut url);
    with_sections(wasm, &[("sourceMappingURL", &url)])
}

/// The format counts columns in UTF-16 units from 0, and a map in characters from 1.
fn utf16_column(map: &SourceMap, span: Span) -> u32 {
    let before = span.start.column.saturating_sub(1);
    let text = map.line_text(span.file, span.start.line).unwrap_or_default();
    before + text.chars().take(before as usize).filter(|character| character.len_utf16() == 2).count() as u32
}

/// The sign comes first, and then five bits a digit from the lowest.
fn push_vlq(text: &mut String, value: i64) {
    let mut rest = value.unsigned_abs() << 1 | u64::from(value < 0);
    while rest >= 32 {
        text.push(BASE_64[32 | rest as usize & 31].into());
        rest >>= 5;
    }
    text.push(BASE_64[rest as usize].into());
}
