//! The source files that a PDB names, with their text where it can be found and is proved to be the compiled one.

use std::collections::HashMap;
use std::path::Path;

use sha2::{Digest, Sha256};
use stackmark_cil::{Pdb, PdbId, SourceRange, Token};
use stackmark_map::{FileId, LineColumn, Lines, SourceFile, Span, decode_source};

use crate::{Files, Result};

/// How many of a path's last parts are tried under other folders.
const MOST_PARTS: usize = 16;

/// Turns the documents of PDBs into the files of one map.
pub struct Sources<'a> {
    files: &'a Files,
    image: &'a Path,
    by_document: HashMap<(PdbId, Token), (FileId, Option<Lines>)>,
}

impl<'a> Sources<'a> {
    /// Sources that are not embedded will be looked for around the file at `image`.
    pub fn new(files: &'a Files, image: &'a Path) -> Self {
        Self { files, image, by_document: HashMap::new() }
    }

    /// The span of a sequence point. Its document is added to `files` the first time.
    pub fn span(&mut self, pdb: &Pdb<'_>, range: SourceRange, files: &mut Vec<SourceFile>) -> Result<Span> {
        let key = (pdb.id(), range.document);
        if !self.by_document.contains_key(&key) {
            let path = pdb.document_path(range.document)?.replace('\\', "/");
            let bytes = match pdb.embedded_source(range.document)? {
                None => find(self.files, self.image, &path, pdb.document_hash(range.document)?),
                embedded => embedded,
            };
            let text = bytes.as_deref().map(source_text);
            let lines = text.as_deref().map(Lines::new);
            let file = SourceFile { path, text, library: false, generated: None };
            self.by_document.insert(key, (FileId::push(files, file), lines));
        }
        let (file, lines) = &self.by_document[&key];
        let text = files[file.index()].text.as_deref().zip(lines.as_ref());
        let place = |line, column| {
            let text = text.and_then(|(text, lines)| text.get(lines.range(text, line)?));
            LineColumn::new(line, text.map_or(column, |text| in_characters(text, column)))
        };
        let start = place(range.line, range.column);
        Ok(Span::new(*file, start, place(range.end_line, range.end_column).max(start)))
    }
}

/// The text of a C# source with the lines that its compiler counts, each ending in LF or CRLF.
pub fn source_text(bytes: &[u8]) -> String {
    // Each of these ends a line of C#, even within a comment or a verbatim string.
    let with_lf = |part: &str| part.replace(['\r', '\u{85}', '\u{2028}', '\u{2029}'], "\n");
    decode_source(bytes).split("\r\n").map(with_lf).collect::<Vec<_>>().join("\r\n")
}

/// A PDB's columns count UTF-16 units, and a map's count characters.
fn in_characters(line: &str, column: u32) -> u32 {
    let second_halves = line.encode_utf16().take(column.saturating_sub(1) as usize).filter(|unit| unit >> 10 == 0x37);
    column - second_halves.count() as u32
}

/// The path is that of the machine that built the image, or a stand-in such as `/_/`. So each of its tails is also
/// tried under the folder of `files` and under every folder above the image. The hash rules out a wrong file.
fn find(files: &Files, image: &Path, path: &str, hash: &[u8]) -> Option<Vec<u8>> {
    let image_path = std::path::absolute(files.locate(image)).ok()?;
    let roots: Vec<_> = [Path::new(".")].into_iter().chain(image_path.ancestors().skip(1)).collect();
    let tails = path.rmatch_indices('/').take(MOST_PARTS).map(|(slash, _)| &path[slash + 1..]).chain([path]);
    let mut candidates = tails.flat_map(|tail| roots.iter().map(move |root| root.join(tail)));
    candidates.find_map(|candidate| {
        let bytes = files.find(&candidate).ok()??;
        is_compiled_text(bytes, hash).then(|| bytes.to_vec())
    })
}

/// A checkout on another system may have other line endings than the one that was compiled, or lose its BOM.
fn is_compiled_text(bytes: &[u8], hash: &[u8]) -> bool {
    let matches = |bytes: &[u8]| Sha256::digest(bytes)[..] == *hash;
    matches(bytes)
        || str::from_utf8(bytes).is_ok_and(|text| {
            let unix = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n");
            let forms = [unix.replace('\n', "\r\n"), unix];
            forms.iter().any(|form| matches(form.as_bytes()) || matches(format!("\u{FEFF}{form}").as_bytes()))
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_endings_and_a_bom_do_not_make_another_text() {
        let hash = Sha256::digest("a\nb\n");
        assert!(is_compiled_text("\u{FEFF}a\r\nb\r\n".as_bytes(), &hash));
        assert!(!is_compiled_text(b"a\n\nb\n", &hash));
    }

    #[test]
    fn a_source_has_the_lines_and_the_characters_that_roslyn_reads() {
        let written = "\u{FEFF}// ж\u{2028}a\u{85}b\u{2029}\x0cc\r\r\n😀\r";
        let little: Vec<u8> = written.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = written.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [written.as_bytes(), &little, &big] {
            assert_eq!(source_text(bytes), "// ж\na\nb\n\x0cc\n\r\n😀\n");
        }
    }

    #[test]
    fn a_file_in_utf16_is_still_the_one_that_was_compiled() {
        let saved: Vec<u8> = "\u{FEFF}int ж;\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert!(SourceFile::new("a.cs", source_text(&saved)).could_be(&saved));
    }

    #[test]
    fn a_character_outside_the_basic_plane_is_one_column() {
        assert_eq!(in_characters("f(\"😀\"); g();", 10), 9);
    }
}
