//! The official table of mark positions: a dictionary by cell hash, of dictionaries by mark id, of sets of bit offsets.

use std::collections::HashMap;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use stackmark_tvm_asm::MarkId;
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, HashBytes, Load};
use tycho_types::dict::RawIter;

/// Marks and their bit offsets, by the hash of their cell.
pub(super) type Table = HashMap<HashBytes, Vec<(MarkId, u16)>>;

pub(super) fn read_table(base64: &str) -> Option<Table> {
    let root = Some(Boc::decode(BASE64_STANDARD.decode(base64).ok()?).ok()?);
    let mut table = Table::new();
    for entry in RawIter::new(&root, 256) {
        let (hash, mut value) = entry.ok()?;
        value.skip_first(1, 0).ok()?;
        let ids = Option::<Cell>::load_from(&mut value).ok()?;
        let marks = table.entry(hash.as_data_slice().load_u256().ok()?).or_default();
        for entry in RawIter::new(&ids, 32) {
            let (id, mut value) = entry.ok()?;
            let id = MarkId(id.as_data_slice().load_u32().ok()?);
            for entry in RawIter::new(&Some(value.load_reference_cloned().ok()?), 10) {
                let (offset, _) = entry.ok()?;
                marks.push((id, offset.as_data_slice().load_uint(10).ok()? as u16));
            }
        }
    }
    Some(table)
}
