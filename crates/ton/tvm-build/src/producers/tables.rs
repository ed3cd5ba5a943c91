//! The parts of a map's tables that every producer fills in the same way: files and sites.

use std::collections::HashMap;
use std::path::Path;

use stackmark_map::{MarkId, Position, Producer, Site, SourceFile, Tables, Target};
use stackmark_tvm_asm::{Listing, RowKind};

use super::ranges::Snapshot;
use crate::compiler::{Compiled, Source};
use crate::position::position;

/// Tables that have only the program's files, with paths relative to the absolute folder `base`.
pub(super) fn new_tables(compiled: &Compiled, base: &Path) -> Tables {
    let language = compiled.language.id();
    let producer = Producer::new(language, language, &compiled.version);
    let mut tables = Tables::new(Target::Tvm, hex::encode(compiled.hash), producer);
    for source in &compiled.sources {
        let path = path_in_map(source, &compiled.folder, base).unwrap_or_else(|| source.name.clone());
        tables.files.push(SourceFile { library: source.is_stdlib(), ..SourceFile::new(path, &source.text) });
    }
    tables
}

/// It has forward slashes on every system. A file of the standard library has no path.
pub(super) fn path_in_map(source: &Source, folder: &Path, base: &Path) -> Option<String> {
    let relative = pathdiff::diff_paths(source.path(folder)?, base)?;
    let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

pub(super) fn add_site(tables: &mut Tables, position: Position, owner: Option<MarkId>) {
    let scope = owner.map(|owner| tables[owner].scope);
    tables.sites.push(Site { position, scope, owner, stack_height: None });
}

/// Gives a site to each step that no word of the Fift text stands for. A jump to the next cell belongs to the code that
/// it leads to, and a continuation that an `asm` body wrote as bits to the instruction that holds it. The rest is the
/// method dispatcher, or other bits of an `asm` body.
pub(super) fn add_unwritten_sites(listing: &Listing, tables: &mut Tables, snapshots: &mut Vec<Snapshot>) {
    let written: HashMap<_, _> = tables.sites.iter().map(|site| (site.position, site.owner)).collect();
    // By row, the owner of the instruction that holds its continuation.
    let mut holders = Vec::with_capacity(listing.rows.len());
    // By depth, the owner of the latest row.
    let mut latest: Vec<Option<MarkId>> = Vec::new();
    for row in &listing.rows {
        latest.resize(row.depth.into(), None);
        let holder = latest.last().copied().flatten();
        latest.push(written.get(&position(row.place)).copied().unwrap_or(holder));
        holders.push(holder);
    }

    // Backwards, so that a jump finds the owner of the row after it.
    let mut next_owner = None;
    for (row, holder) in listing.rows.iter().zip(holders).rev() {
        let position = position(row.place);
        if let Some(&owner) = written.get(&position) {
            next_owner = owner;
            continue;
        }
        let owner = if matches!(row.kind, RowKind::Jump(_)) { next_owner } else { holder };
        add_site(tables, position, owner);
        snapshots.push(Snapshot::empty(position));
        next_owner = owner;
    }
}
