//! The files that are embedded in an assembly, and the strings of those in the `.resources` format.

use rustc_hash::FxHashMap;
use stackmark_cil::{Reader, Table, rows};

use super::{Assembly, cached};
use crate::Result;

const MAGIC: u32 = 0xBEEF_CACE;
const STRING: u32 = 1;

impl<'a> Assembly<'a> {
    /// The name and the content of each embedded file.
    pub fn resources(&self) -> Result<Vec<(&'a str, &'a [u8])>> {
        let mut files = Vec::new();
        for token in self.metadata.tokens(Table::ManifestResource) {
            let row = self.metadata.get::<rows::ManifestResource>(token)?;
            if row.implementation.is_nil() {
                let all = self.container.bytes(self.container.cli_header()?.resources, "resources")?;
                let mut reader = Reader::new(all, "resources").at(row.offset as usize);
                let length = reader.u32()?;
                files.push((self.metadata.string(row.name)?, reader.bytes(length as usize)?));
            }
        }
        Ok(files)
    }

    /// The English text of one of the class library's messages.
    pub fn message(&self, key: &str) -> Result<Option<&'a str>> {
        let messages = cached(&self.strings, || {
            let mut messages = FxHashMap::default();
            for (_, file) in self.resources()?.into_iter().filter(|(name, _)| name.ends_with(".resources")) {
                messages.extend(resource_entries(file)?.into_iter().filter_map(|(key, text)| Some((key, text?))));
            }
            Ok(messages)
        })?;
        Ok(messages.get(key).copied())
    }
}

/// The keys of a `.resources` file, each with its value if that is a string.
pub fn resource_entries(file: &[u8]) -> Result<Vec<(String, Option<&str>)>> {
    let (mut reader, mut entries) = (Reader::new(file, "resources"), Vec::new());
    let (magic, _version, header_size) = (reader.u32()?, reader.u32()?, reader.u32()?);
    reader.bytes(header_size as usize)?;
    let (version, count, types) = (reader.u32()?, reader.u32()? as usize, reader.u32()?);
    if (magic, version) != (MAGIC, 2) {
        return Err(reader.malformed("they are not in version 2 of the format").into());
    }
    (0..types).try_for_each(|_| counted(&mut reader).map(drop))?;
    // Past the names' hashes and positions.
    reader = reader.at(reader.position().next_multiple_of(8) + count * 8);
    let values = reader.u32()? as usize;
    for _ in 0..count {
        let name = counted(&mut reader)?.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit));
        let name = String::from_utf16_lossy(&name.collect::<Vec<_>>());
        let position = values + reader.u32()? as usize;
        let mut value = reader.at(position);
        let bytes = if seven_bit(&mut value)? == STRING { Some(counted(&mut value)?) } else { None };
        let text = bytes.map(std::str::from_utf8).transpose().map_err(|_| value.malformed("a text is not UTF-8"))?;
        entries.push((name, text));
    }
    Ok(entries)
}

fn seven_bit(reader: &mut Reader<'_>) -> Result<u32> {
    let mut value = 0;
    for shift in (0..32).step_by(7) {
        let byte = reader.u8()?;
        value |= u32::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Ok(value)
}

fn counted<'a>(reader: &mut Reader<'a>) -> Result<&'a [u8]> {
    let length = seven_bit(reader)?;
    Ok(reader.bytes(length as usize)?)
}
