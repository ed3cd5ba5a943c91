//! The ReadyToRun header, and the shorter one of each component of a composite image.

use stackmark_cil::{Directory, Reader};

use crate::{Result, Version};

const SIGNATURE: [u8; 4] = *b"RTR\0";

/// The kind of a section.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct SectionId(pub u32);

impl SectionId {
    /// The compiler's name and version.
    pub const COMPILER: Self = Self(100);
    /// The cells through which code reaches everything outside it.
    pub const IMPORTS: Self = Self(101);
    /// Every root and funclet.
    pub const RUNTIME_FUNCTIONS: Self = Self(102);
    /// The code of each method that is not generic.
    pub const METHOD_ENTRY_POINTS: Self = Self(103);
    /// Bounds and variable records.
    pub const DEBUG_INFO: Self = Self(105);
    /// The code of each instance of a generic method or type.
    pub const INSTANCE_ENTRY_POINTS: Self = Self(109);
    /// Metadata that names the assemblies which the IL's own does not.
    pub const MANIFEST: Self = Self(112);
    /// The assemblies of a composite image.
    pub const COMPONENTS: Self = Self(115);
    /// In a component's file, the name of the composite that holds its code.
    pub const OWNER_COMPOSITE: Self = Self(116);
    /// The MVID of each assembly that the manifest names.
    pub const MANIFEST_MVIDS: Self = Self(118);
    /// The cold parts of methods that were split in two.
    pub const HOT_COLD_MAP: Self = Self(120);
    /// The further wasm modules over which an image's code and entry points are spread.
    pub const AUXILIARY_MODULES: Self = Self(128);
}

/// Flags and a list of sections.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CoreHeader {
    /// The `READYTORUN_FLAG`s. They do not reliably say that debug information was stripped.
    pub flags: u32,
    /// By ascending id.
    pub sections: Vec<(SectionId, Directory)>,
}

impl CoreHeader {
    /// Reads the header at the cursor.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (flags, count) = (reader.u32()?, reader.u32()?);
        let sections = (0..count).map(|_| Ok((SectionId(reader.u32()?), Directory::read(reader)?)));
        Ok(Self { flags, sections: sections.collect::<Result<_>>()? })
    }

    /// Appends the bytes that [`CoreHeader::read`] reads.
    pub fn write(&self, out: &mut Vec<u8>) {
        let sections = self.sections.iter().flat_map(|(id, place)| [id.0, place.rva.0, place.size]);
        out.extend([self.flags, self.sections.len() as u32].into_iter().chain(sections).flat_map(u32::to_le_bytes));
    }

    /// Where a section is.
    pub fn section(&self, id: SectionId) -> Option<Directory> {
        self.sections.iter().find(|(found, _)| *found == id).map(|&(_, place)| place)
    }
}

/// The header of an image.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// The format version.
    pub version: Version,
    /// The flags and sections.
    pub core: CoreHeader,
}

impl Header {
    /// Reads the header at the cursor, and refuses an unknown version before it reads on.
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        if reader.array()? != SIGNATURE {
            return Err(reader.malformed("its signature is not RTR").into());
        }
        let version = Version { major: reader.u16()?, minor: reader.u16()? }.supported()?;
        Ok(Self { version, core: CoreHeader::read(reader)? })
    }

    /// Appends the bytes that [`Header::read`] reads.
    pub fn write(&self, out: &mut Vec<u8>) {
        out.extend(SIGNATURE);
        out.extend([self.version.major, self.version.minor].into_iter().flat_map(u16::to_le_bytes));
        self.core.write(out);
    }
}
