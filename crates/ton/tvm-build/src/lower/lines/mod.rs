//! Maps for compilers that have no marks: FunC, and Tolk before 1.4.
//!
//! We put marks of our own into the compiler's Fift, and assemble that to the official hash. Where they go comes from
//! a second build: FunC's debug build, or that of a marked copy of Tolk's sources. What they assign comes from the
//! source's syntax. A statement is the finest unit, and a variable is located only where its stack entry is proven.

mod copies;
mod events;
pub(crate) mod func;
mod routine;
mod shuffle;
mod tolk;
mod walk;

use std::path::Path;

use stackmark_map::{Mark, MarkId, MarkKind, Precision, Producer, SourceMap, Tables, Target};
use stackmark_tvm_asm::{CodeTree, Listing};
use tycho_types::cell::Cell;

use super::script::Script;
use super::{Error, add_site, add_unwritten_sites, ranges, sources};
use crate::build::assemble_as;
use crate::compiler::{Compiled, Language, OfficialBody};
use crate::position::position;
use copies::Copies;
use events::{Event, Events};
pub(crate) use tolk::marked_sources;
use walk::Walker;

/// The map of `code`, with paths relative to the absolute folder `base`.
pub(crate) fn map(compiled: &Compiled, code: &Cell, base: &Path) -> Result<SourceMap, Error> {
    let language = compiled.language.id();
    let producer = Producer::new(language, language, &compiled.version);
    let mut tables = Tables::new(Target::Tvm, hex::encode(compiled.hash), producer);
    tables.files = sources::embed(compiled, base);

    let script = Script::read(&compiled.fift);
    let (program, mut events) = match compiled.language {
        Language::Func => func::follow(compiled, &script)?,
        Language::Tolk => tolk::follow(compiled, &script)?,
    };
    (tables.types, tables.notes) = (program.types.table, std::mem::take(&mut events.notes));
    tables.notes.extend(compiled.official_bodies.iter().map(OfficialBody::note));
    tables.unplaced = std::mem::take(&mut events.unplaced);
    let mut copies = Copies::new(&program.routines, &events.list);
    copies.add_globals(&mut tables, &program.globals, &script.globals);

    match assemble_as(&events.marked(&compiled.fift_to_assemble()), code) {
        Ok(assembly) => {
            let mut walker = Walker::new(&mut tables, copies, &events.list);
            assembly.procedures.iter().for_each(|procedure| walker.procedure(procedure));
            let mut snapshots = walker.snapshots;
            add_unwritten_sites(&Listing::of(&assembly.tree)?, &mut tables, &mut snapshots);
            ranges::fill(&mut tables, snapshots);
        }
        Err(why) => {
            add_methods(&mut tables, copies, (&script, &events), &Listing::of(&CodeTree::new(code)?)?);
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
fn add_methods(tables: &mut Tables, mut copies: Copies, (script, events): (&Script, &Events), listing: &Listing) {
    let mut owners = std::collections::HashMap::new();
    for method in &listing.methods {
        let Some(procedure) = script.procedures.iter().find(|it| it.method_id == Some(method.id)) else { continue };
        for (_, event) in events.list.iter().filter(|(line, _)| *line == procedure.body.start) {
            let Event::Enter { routine, name, seen, .. } = event else { continue };
            let (copy, span) =
                (copies.add(tables, *routine, Some((name, seen)), None), copies.routines[*routine].name_span);
            tables.unplaced.extend(copies.routines[*routine].steps.iter().map(|step| step.span));
            tables[copies.function(copy)].method_id = Some(method.id);
            let entry = Mark::new(position(method.entry), MarkKind::Entry, span, copies.scope_around(copy, span));
            owners.insert(method.id, MarkId::push(&mut tables.marks, Mark { approximate: true, ..entry }));
        }
    }
    for row in &listing.rows {
        add_site(tables, position(row.place), row.method.and_then(|method| owners.get(&method).copied()));
    }
}
