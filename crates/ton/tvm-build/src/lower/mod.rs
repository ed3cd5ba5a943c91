//! From the compiler's marks and the assembled code to a static [`SourceMap`].
//!
//! The marks are events for a replayer: they say what the stack holds now and which source the next instruction is
//! for. They do not say what is a statement, an assignment or a branch, and some assignments leave none. The source's
//! syntax supplies that, and whatever stays in doubt is left out of the map.

pub(crate) mod foreign;
mod input;
mod interface;
pub(crate) mod lines;
mod official;
mod outline;
mod program;
mod ranges;
mod script;
mod slots;
mod sources;
mod types;
mod walk;

use std::collections::HashMap;
use std::path::Path;

use stackmark_map::{MapError, MarkId, Position, Producer, Site, SourceMap, Tables, Target};
use stackmark_tvm_asm::{Assembly, CodeTree, LimitError, Listing, Procedure, RowKind};

use crate::compiler::{Compiled, Marks, OfficialBody};
use crate::position::position;
use crate::syntax::Problem;
use input::{Event, Symbols};
use program::Program;
use ranges::Snapshot;
use sources::Sources;

/// Why the compiler's output gave no map.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The compiler's JSON is not of a form that we know.
    #[error("cannot read the compiler's debug information: {0}")]
    Json(#[from] serde_json::Error),
    /// The compiler accepted a file that we cannot parse.
    #[error("cannot parse {file}:{line}: {problem}")]
    Syntax {
        /// The file.
        file: String,
        /// The line.
        line: u32,
        /// What is wrong there.
        problem: Problem,
    },
    /// The compiler's output contradicts itself.
    #[error(transparent)]
    Inconsistent(#[from] Inconsistency),
    /// The code is too large.
    #[error(transparent)]
    Limit(#[from] LimitError),
    /// The map that we made does not hold together.
    #[error(transparent)]
    Map(#[from] MapError),
}

/// A contradiction in the compiler's output.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the compiler's debug information is inconsistent: {0}")]
pub struct Inconsistency(&'static str);

/// The map of code that we assembled. Paths in it are relative to the absolute folder `base`.
pub(crate) fn from_assembly(
    compiled: &Compiled,
    marks: &Marks,
    assembly: &Assembly,
    base: &Path,
) -> Result<SourceMap, Error> {
    let (mut tables, mut snapshots) = resolve(compiled, marks, &assembly.procedures, base)?;
    add_unwritten_sites(&Listing::of(&assembly.tree)?, &mut tables, &mut snapshots);
    ranges::fill(&mut tables, snapshots);
    tables.notes.extend(compiled.official_bodies.iter().map(OfficialBody::note));
    Ok(SourceMap::new(tables)?)
}

/// The map of the official code, with positions from the official table, and without variables' locations.
pub(crate) fn from_official_table(
    compiled: &Compiled,
    marks: &Marks,
    code: &CodeTree,
    base: &Path,
) -> Result<SourceMap, Error> {
    let unplaced = official::Unplaced::read(&compiled.fift);
    let (mut tables, _) = resolve(compiled, marks, &unplaced.procedures, base)?;
    unplaced.place(&mut tables, &marks.table, code)?;
    Ok(SourceMap::new(tables)?)
}

fn resolve(
    compiled: &Compiled,
    marks: &Marks,
    procedures: &[Procedure],
    base: &Path,
) -> Result<(Tables, Vec<Snapshot>), Error> {
    let events: Vec<Event> = serde_json::from_str(marks.events.get())?;
    let symbols: Symbols = serde_json::from_str(marks.symbol_types.get())?;
    let sources = Sources::parse(&compiled.sources)?;

    let producer = Producer::new("tolk", "tolk", &compiled.version);
    let mut tables = Tables::new(Target::Tvm, hex::encode(compiled.hash), producer);
    tables.files = sources::embed(compiled, base);
    tables.types = types::convert(&symbols)?;
    interface::fill(marks.abi.get(), &mut tables)?;
    let program = Program::new(&sources, &events, &symbols, &compiled.fift, &mut tables)?;
    let snapshots = walk::walk(&program, procedures, &mut tables)?;
    Ok((tables, snapshots))
}

fn add_site(tables: &mut Tables, position: Position, owner: Option<MarkId>) {
    let scope = owner.map(|owner| tables[owner].scope);
    tables.sites.push(Site { position, scope, owner, stack_height: None });
}

/// Gives a site to each step that no word of the Fift text stands for. A jump to the next cell belongs to the code that
/// it leads to, and a continuation that an `asm` body wrote as bits to the instruction that holds it. The rest is the
/// method dispatcher, or other bits of an `asm` body.
fn add_unwritten_sites(listing: &Listing, tables: &mut Tables, snapshots: &mut Vec<Snapshot>) {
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

    let mut next = None;
    for (row, holder) in listing.rows.iter().zip(holders).rev() {
        let position = position(row.place);
        next = written.get(&position).copied().unwrap_or_else(|| {
            let heir = if matches!(row.kind, RowKind::Jump(_)) { next } else { holder };
            add_site(tables, position, heir);
            snapshots.push(Snapshot::empty(position));
            heir
        });
    }
}
