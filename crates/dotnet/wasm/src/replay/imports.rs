//! Which memory a call of the host writes.

use std::ops::Range;

use stackmark_interop::LOADER_IMPORTS;

use super::memory::Changes;
use crate::host::is_built_in;

/// Call before the host carries out the import with this module and name. Those that a program may call all the time are known,
/// and any other may write anywhere.
pub(super) fn note_writes((module, name): (&str, &str), arguments: &[u64], memory: &[u8], changes: &mut Changes) {
    let bytes = |address: u64, length: u64| -> Range<usize> { address as usize..(address + length) as usize };
    match (name, arguments) {
        ("take_block", &[address, size]) if module == LOADER_IMPORTS => changes.note(&bytes(address, size)),
        // Nothing else that a library's host does to its memory is replayed.
        _ if !is_built_in(module, name) => {}
        ("fd_write", &[_, _, _, written]) => changes.note(&bytes(written, 4)),
        ("fd_read", &[_, vectors, count, read]) => {
            changes.note(&bytes(read, 4));
            let (words, _) = memory.get(vectors as usize..).unwrap_or_default().as_chunks();
            for vector in words.as_chunks().0.iter().take(count as usize) {
                let [address, length] = vector.map(u32::from_le_bytes);
                changes.note(&bytes(address.into(), length.into()));
            }
        }
        ("clock_time_get", &[_, _, time]) => changes.note(&bytes(time, 8)),
        ("random_get", &[buffer, length]) => changes.note(&bytes(buffer, length)),
        _ => changes.is_unknown = true,
    }
}
