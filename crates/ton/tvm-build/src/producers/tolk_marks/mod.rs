//! Maps for Tolk 1.4 and later, from the marks that the compiler writes into its Fift.
//!
//! The marks are events for a replayer: they say what the stack holds now and which source the next instruction is
//! for. They do not say what is a statement, an assignment or a branch, and some assignments leave none. The source's
//! syntax supplies that, and whatever stays in doubt is left out of the map.
//!
//! `docs/internals/tolk-maps.md` follows one function through these steps, under "Tolk 1.4".

mod input;
mod interface;
mod program;
pub(crate) mod saved;
mod slots;
mod types;
mod walk;

use std::path::Path;

use stackmark_map::{SourceMap, Tables, Type, TypeId};
use stackmark_tvm_asm::{Assembly, Listing, Procedure};

use super::Error;
use super::ranges::{self, Snapshot};
use super::tables::{add_unwritten_sites, new_tables};
use super::tolk_source::files::Sources;
use super::tolk_source::storage::storage_structs;
use crate::compiler::{Compiled, Marks, OfficialBody};
use crate::constants;
use input::{Event, Symbols};
use program::Program;

/// The map of code that we assembled. Paths in it are relative to the absolute folder `base`.
pub(crate) fn map(compiled: &Compiled, marks: &Marks, assembly: &Assembly, base: &Path) -> Result<SourceMap, Error> {
    let (mut tables, mut snapshots) = resolve(compiled, marks, &assembly.procedures, base)?;
    add_unwritten_sites(&Listing::of(&assembly.tree)?, &mut tables, &mut snapshots);
    ranges::fill(&mut tables, snapshots);
    tables.notes.extend(compiled.official_bodies.iter().map(OfficialBody::note));
    Ok(SourceMap::new(tables)?)
}

/// The types in the compiler's `symbolTypesJson`, each at its own index.
pub(crate) fn types_in(symbol_types: &str) -> Result<Vec<Type>, Error> {
    Ok(types::convert(&serde_json::from_str(symbol_types)?)?)
}

/// The tables for the marks in `procedures`, and where the variables are at each mark and instruction.
pub(super) fn resolve(
    compiled: &Compiled,
    marks: &Marks,
    procedures: &[Procedure],
    base: &Path,
) -> Result<(Tables, Vec<Snapshot>), Error> {
    let events: Vec<Event> = serde_json::from_str(marks.events.get())?;
    let symbols: Symbols = serde_json::from_str(marks.symbol_types.get())?;
    let sources = Sources::parse(&compiled.sources)?;

    let mut tables = new_tables(compiled, base);
    tables.types = types::convert(&symbols)?;
    interface::fill(marks.abi.get(), &mut tables)?;
    if tables.interface.storage.is_empty() {
        let named = |name| tables.types.iter().position(|ty| ty.name == name).map(TypeId::from_index);
        tables.interface.storage = storage_structs(&sources).into_iter().filter_map(named).collect();
    }
    let program = Program::new(&sources, &events, &symbols, &compiled.fift, &mut tables)?;
    let snapshots = walk::walk(&program, procedures, &mut tables)?;
    // This comes last: the steps above look types up by name, and must find only the compiler's.
    tables.constants = constants::tolk::evaluate(sources.declarations(), &compiled.version, &mut tables.types);
    Ok((tables, snapshots))
}
