//! The manifest of a composite image: metadata that holds nothing but a reference to each component.

use stackmark_cil::{Metadata, Table};

use super::{Component, words};

pub(super) fn write(components: &[Component]) -> Vec<u8> {
    // Schema 2.0, with four-byte indices into the strings.
    let mut tables = vec![0, 0, 0, 0, 2, 0, 1, 1];
    let (present, sorted) = (1_u64 << Table::AssemblyRef as u8, 0_u64);
    tables.extend([present, sorted].into_iter().flat_map(u64::to_le_bytes));
    tables.extend(words([components.len() as u32]));
    let mut strings = vec![0];
    for component in components {
        // The version, the flags and the key are zero, and so are the culture and the hash after the name.
        tables.extend([0; 14]);
        tables.extend(words([strings.len() as u32]));
        tables.extend([0; 6]);
        strings.extend(component.name.bytes().chain([0]));
    }
    strings.resize(strings.len().next_multiple_of(4), 0);

    const RUNTIME: &[u8; 12] = b"v4.0.30319\0\0";
    const ROOT_SIZE: u32 = 64;
    let (version, reserved, stream_count) = (1 | 1 << 16, 0, 2);
    let (tables_size, strings_size) = (tables.len() as u32, strings.len() as u32);
    [
        &Metadata::MAGIC[..],
        &words([version, reserved, RUNTIME.len() as u32]),
        RUNTIME,
        &words([stream_count << 16, ROOT_SIZE, tables_size]),
        b"#~\0\0",
        &words([ROOT_SIZE + tables_size, strings_size]),
        b"#Strings\0\0\0\0",
        &tables,
        &strings,
    ]
    .concat()
}
