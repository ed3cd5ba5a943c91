//! Webcil: an assembly's sections under a small header, usually inside a data segment of a wasm module.

use wasmparser::{Chunk, DataKind, ExternalKind, Operator, Parser, Payload, TypeRef};

use super::{Container, Directory, Format, Section, file_range};
use crate::{Error, Reader, Result};

/// The first bytes of a Webcil payload.
pub const WEBCIL_MAGIC: [u8; 4] = *b"WbIL";

const NEWEST_WRAPPER: u32 = 2;

/// The wasm module around a payload. It is versioned apart from the payload.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wrapper {
    /// The exported global `webcilVersion`, if there is one.
    pub version: Option<u32>,
    /// Whether instantiating the module puts the payload in memory. Some wrappers of version 1 do, so this is read
    /// from the data segment and not from the version.
    pub self_installing: bool,
}

pub(super) fn parse_wrapped(file: &[u8]) -> Result<Container<'_>> {
    let cut = |missing: u64| Error::Cut { has: file.len() as u64, needs: (file.len() as u64).saturating_add(missing) };
    // The value of each global that starts as a constant, imports included so that indices line up.
    let mut globals = Vec::new();
    let mut version = None;
    let mut payload = None;

    let mut parser = Parser::new(0);
    let mut rest = file;
    while !rest.is_empty() {
        let (mut consumed, section) = match parser.parse(rest, false)? {
            Chunk::NeedMoreData(missing) => return Err(cut(missing)),
            Chunk::Parsed { consumed, payload } => (consumed, payload),
        };
        match section {
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    if let TypeRef::Global(_) = import?.ty {
                        globals.push(None);
                    }
                }
            }
            Payload::GlobalSection(section) => {
                for global in section {
                    globals.push(match global?.init_expr.get_operators_reader().read()? {
                        Operator::I32Const { value } => Some(value as u32),
                        _ => None,
                    });
                }
            }
            Payload::ExportSection(exports) => {
                for export in exports {
                    let export = export?;
                    if export.kind == ExternalKind::Global && export.name == "webcilVersion" {
                        version = globals.get(export.index as usize).copied().flatten();
                    }
                }
            }
            Payload::CodeSectionStart { size, .. } => {
                parser.skip_section();
                consumed += size as usize;
            }
            Payload::DataSection(segments) => {
                for segment in segments {
                    let segment = segment?;
                    if payload.is_none() && segment.data.starts_with(&WEBCIL_MAGIC) {
                        payload = Some((segment.data, matches!(segment.kind, DataKind::Active { .. })));
                    }
                }
            }
            _ => {}
        }
        rest = rest.get(consumed..).ok_or_else(|| cut((consumed - rest.len()) as u64))?;
    }

    if let Some(version) = version.filter(|&version| version > NEWEST_WRAPPER) {
        return Err(Error::UnsupportedVersion { what: "Webcil wrapper", version });
    }
    let (payload, self_installing) = payload.ok_or(Error::NoPayload)?;
    parse_payload(file, payload, Some(Wrapper { version, self_installing })).map_err(|error| match error {
        // The module is whole, so it is the payload's header that lies.
        Error::Cut { .. } => Error::UnexpectedEnd("Webcil payload"),
        other => other,
    })
}

pub(super) fn parse_payload<'a>(file: &'a [u8], payload: &'a [u8], wrapper: Option<Wrapper>) -> Result<Container<'a>> {
    let mut header = Reader::new(file_range(payload, 0, 28)?, "Webcil header").at(4);
    let version = header.u16()?;
    let table_start = match version {
        0 => 28,
        // Version 1 adds a word that the loader fills with the table base.
        1 => 32,
        _ => return Err(Error::UnsupportedVersion { what: "Webcil payload", version: version.into() }),
    };
    let section_count = usize::from(header.at(8).u16()?);
    let mut table = Reader::new(file_range(payload, table_start, 16 * section_count)?, "Webcil header");
    Ok(Container {
        file,
        format: Format::Webcil { version, wrapper },
        sections: (0..section_count).map(|_| Section::read(&mut table, payload)).collect::<Result<_>>()?,
        cli: Directory::read(&mut header.at(12))?,
        debug: Directory::read(&mut header.at(20))?,
        exports: Directory::default(),
    })
}
