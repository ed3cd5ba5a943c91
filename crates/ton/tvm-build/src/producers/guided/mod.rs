//! What the producers for FunC and older Tolk share. Their compilers write no marks into the official build, so a
//! second build is their *guide*.
//!
//! A producer aligns the guide with the official Fift, which gives [`Events`] at lines of that Fift. This module puts a
//! mark at each of those lines, assembles the text to the official hash, and turns the placed marks into a map. What a
//! statement assigns comes from the source's syntax. A statement is the finest unit, and a variable is located only
//! where its stack entry is proven.

mod copies;
pub(super) mod events;
mod lowering;
pub(super) mod shuffle;

use std::collections::HashMap;
use std::path::Path;

use stackmark_map::{Mark, MarkId, MarkKind, NamedConstant, Precision, SourceMap, Tables};
use stackmark_tvm_asm::{CodeTree, Listing};
use tycho_types::cell::Cell;

use super::tables::{add_site, add_unwritten_sites, new_tables};
use super::{Error, ranges};
use crate::build::assemble_as;
use crate::compiler::{Compiled, OfficialBody};
use crate::position::position;
use crate::syntax::fift::Script;
use crate::syntax::routine::Program;
use copies::Copies;
use events::{Event, Events};
use lowering::Lowering;

/// The two builds of a procedure differ in more than alignment allows for, so the procedure gets no lines.
pub(super) struct Mismatch;

/// The outcome of aligning a part of a procedure.
pub(super) type Aligned<T = ()> = Result<T, Mismatch>;

/// Gives up the procedure unless its builds agree.
pub(super) fn require(builds_agree: bool) -> Aligned {
    if builds_agree { Ok(()) } else { Err(Mismatch) }
}

/// What a producer has found out.
pub(super) struct Alignment {
    pub program: Program,
    pub events: Events,
    /// Their types are among the program's.
    pub constants: Vec<NamedConstant>,
}

/// The map of `code`, whose Fift is `script`, with paths relative to the absolute folder `base`.
pub(super) fn map(
    compiled: &Compiled,
    script: &Script,
    alignment: Alignment,
    code: &Cell,
    base: &Path,
) -> Result<SourceMap, Error> {
    let Alignment { program, mut events, constants } = alignment;
    let mut tables = new_tables(compiled, base);
    tables.types = program.types.table;
    tables.constants = constants;
    tables.interface.storage = program.storage;
    tables.notes = std::mem::take(&mut events.notes);
    tables.notes.extend(compiled.official_bodies.iter().map(OfficialBody::note));
    tables.unplaced = std::mem::take(&mut events.unplaced);
    let mut copies = Copies::new(&program.routines, &events);
    copies.add_globals(&mut tables, &program.globals, &script.globals);

    match assemble_as(&events.insert_marks(&compiled.fift_to_assemble()), code) {
        Ok(assembly) => {
            let mut lowering = Lowering::new(&mut tables, copies, &events);
            for procedure in &assembly.procedures {
                lowering.procedure(procedure);
            }
            let mut snapshots = lowering.into_snapshots();
            add_unwritten_sites(&Listing::of(&assembly.tree)?, &mut tables, &mut snapshots);
            ranges::fill(&mut tables, snapshots);
        }
        Err(why) => {
            add_methods(&mut tables, copies, script, &events, &Listing::of(&CodeTree::new(code)?)?);
            tables.notes = vec![format!("{}, so only the methods are told apart", why.cause())];
        }
    }
    tables.unplaced.sort_unstable();
    tables.unplaced.dedup();
    let has_lines = tables.marks.iter().any(|mark| mark.kind == MarkKind::Statement);
    tables.precision = if has_lines { Precision::Line } else { Precision::Function };
    Ok(SourceMap::new(tables)?)
}

/// Gives each method of the official code's dictionary to its function, with all that is inlined into it.
fn add_methods(tables: &mut Tables, mut copies: Copies, script: &Script, events: &Events, listing: &Listing) {
    let mut owners = HashMap::new();
    for method in &listing.methods {
        let Some(procedure) = script.procedures.iter().find(|it| it.method_id == Some(method.id)) else { continue };
        for event in events.before_line(procedure.body.start) {
            let Event::Enter(entry) = event else { continue };
            let routine = &copies.routines[entry.routine];
            let copy = copies.add(tables, entry.routine, Some(entry), None);
            tables.unplaced.extend(routine.steps.values().map(|step| step.span));
            tables[copies.function(copy)].method_id = Some(method.id);
            let scope = copies.scope_around(copy, routine.name_span);
            let mark = Mark::new(position(method.entry), MarkKind::Entry, routine.name_span, scope);
            owners.insert(method.id, MarkId::push(&mut tables.marks, Mark { approximate: true, ..mark }));
        }
    }
    for row in &listing.rows {
        let owner = row.method.and_then(|method| owners.get(&method).copied());
        add_site(tables, position(row.place), owner);
    }
}
