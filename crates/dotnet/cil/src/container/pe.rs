//! Portable Executable headers and exports.

use super::{Container, Directory, Format, Rva, Section, file_range};
use crate::{Error, Reader, Result};

const EXPORT_DIRECTORY: usize = 0;
const DEBUG_DIRECTORY: usize = 6;
const CLI_DIRECTORY: usize = 14;
const SECTION_HEADER_SIZE: usize = 40;

fn header(file: &[u8], offset: usize, size: usize) -> Result<Reader<'_>> {
    file_range(file, offset, size).map(|bytes| Reader::new(bytes, "PE header"))
}

/// Where the signature is, and the COFF header after it.
fn coff_header(file: &[u8]) -> Result<(usize, Reader<'_>)> {
    let start = header(file, 0x3C, 4)?.u32()? as usize;
    let mut coff = header(file, start, 24)?;
    if coff.array()? != *b"PE\0\0" {
        return Err(Error::UnknownContainer);
    }
    Ok((start, coff))
}

pub(super) fn parse(file: &[u8]) -> Result<Container<'_>> {
    let (start, mut coff) = coff_header(file)?;
    let machine = coff.u16()?;
    let section_count = usize::from(coff.u16()?);
    let optional_size = usize::from(coff.at(20).u16()?);

    let optional = header(file, start + 24, optional_size)?;
    let directories = match optional.at(0).u16()? {
        0x10B => 96,
        0x20B => 112,
        _ => return Err(optional.malformed("it is neither PE32 nor PE32+")),
    };
    let directory_count = optional.at(directories - 4).u32()? as usize;
    let directory = |index| match index < directory_count {
        true => Directory::read(&mut optional.at(directories + 8 * index)),
        false => Ok(Directory::default()),
    };

    let table = header(file, start + 24 + optional_size, section_count * SECTION_HEADER_SIZE)?;
    let section = |index| Section::read(&mut table.at(index * SECTION_HEADER_SIZE + 8), file);
    Ok(Container {
        file,
        format: Format::Pe { machine },
        sections: (0..section_count).map(section).collect::<Result<_>>()?,
        cli: directory(CLI_DIRECTORY)?,
        debug: directory(DEBUG_DIRECTORY)?,
        exports: directory(EXPORT_DIRECTORY)?,
    })
}

impl Container<'_> {
    /// The `Machine` of a PE file, of which only the headers need be given.
    pub fn machine_of(headers: &[u8]) -> Result<u16> {
        let (_, mut coff) = coff_header(headers)?;
        coff.u16()
    }

    /// The address that a PE file exports under `name`.
    pub fn export(&self, name: &str) -> Result<Option<Rva>> {
        const WHAT: &str = "export directory";
        if self.exports.is_absent() {
            return Ok(None);
        }
        let mut directory = self.reader(self.exports.rva, WHAT)?.at(24);
        let count = directory.u32()?;
        if count == 0 {
            return Ok(None);
        }
        let mut table = || self.reader(Rva(directory.u32()?), WHAT);
        let (addresses, mut names, mut ordinals) = (table()?, table()?, table()?);
        for _ in 0..count {
            let text = self.reader(Rva(names.u32()?), WHAT)?.rest();
            let ordinal = usize::from(ordinals.u16()?);
            if text.strip_prefix(name.as_bytes()).is_some_and(|rest| rest.starts_with(&[0])) {
                return Ok(Some(Rva(addresses.at(4 * ordinal).u32()?)));
            }
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_export_is_found_through_its_ordinal() {
        let (addresses, names, ordinals, texts) = (0x128, 0x130, 0x138, 0x13C);
        let directory = [0, 0, 0, 0, 1, 2, 2, addresses, names, ordinals];
        let tables = [0x5000, 0x6000, texts, texts + 12, u32::from_le_bytes([1, 0, 0, 0])];
        let mut bytes: Vec<_> = directory.into_iter().chain(tables).flat_map(u32::to_le_bytes).collect();
        bytes.extend(b"RTR_HEADER2\0RTR_HEADER\0");
        let container = Container {
            file: &bytes,
            format: Format::Pe { machine: 0x8664 },
            sections: vec![Section { rva: Rva(0x100), bytes: &bytes }],
            cli: Directory::default(),
            debug: Directory::default(),
            exports: Directory { rva: Rva(0x100), size: 40 },
        };
        assert_eq!(container.export("RTR_HEADER"), Ok(Some(Rva(0x5000))));
        assert_eq!(container.export("RTR"), Ok(None));
    }
}
