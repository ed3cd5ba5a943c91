//! Events for FunC, from the marks of its debug build.

mod align;
mod asm;
mod declarations;
mod expressions;
mod lexer;
mod older;
mod statements;
mod types;

use std::collections::HashSet;

use stackmark_map::FileId;

use super::events::{Event, Events, Seen};
use super::routine::{Global, Layout, Program, Routine};
use crate::compiler::{Compiled, DebugInfo};
use crate::lower::Error;
use crate::lower::script::Script;
use crate::lower::slots::Whereabouts;
use align::{Aligner, Location};
pub(crate) use asm::asm_functions;
use declarations::{Cursor, Declarations, File};
use statements::Body;

pub(super) fn follow(compiled: &Compiled, script: &Script) -> Result<(Program, Events), Error> {
    let sources = compiled.sources.iter().enumerate();
    let files: Vec<File> = sources.map(|(index, source)| File::new(FileId::from_index(index), &source.text)).collect();
    let unreadable = |file: &File, (offset, problem)| Error::Syntax {
        file: compiled.sources[file.id.index()].name.clone(),
        line: file.lines.place(file.text, offset).line,
        problem,
    };
    let (built_in, mut declarations) = (File::new(FileId(0), types::BUILT_IN), Declarations::default());
    for file in std::iter::once(&built_in).chain(&files) {
        let mut cursor = Cursor::new(file);
        declarations.read(&mut cursor).map_err(|problem| unreadable(file, (cursor.token().range.start, problem)))?;
    }

    let (mut program, mut events, mut functions) = (Program::default(), Events::default(), Vec::new());
    for procedure in &script.procedures {
        let Some(header) = declarations.bodies.get(procedure.name).cloned() else { continue };
        let file = header.body.file;
        let read =
            Body::read(header, &mut declarations, &mut program.types).map_err(|error| unreadable(file, error))?;
        functions.push((procedure, read));
    }
    let pushers = pushers(&declarations);

    let (mut twin, locations): (_, Vec<Location>) = match &compiled.debug {
        DebugInfo::Twin { fift, locations } => (Some(Script::read(fift)), serde_json::from_str(locations.get())?),
        DebugInfo::Missing(why) => {
            events.note(format!("{why}, so there are no lines"));
            (None, Vec::new())
        }
        _ => (None, Vec::new()),
    };
    if let Some(twin) = &mut twin
        && compiled.version != older::DEBUG_VERSION
    {
        older::as_before_046(twin);
    }
    let (mut unaligned, mut unproven) = (Vec::new(), Vec::new());
    for (id, (procedure, read)) in functions.iter().enumerate() {
        let seen = if read.has_known_parameters { arguments(&read.routine) } else { Vec::new() };
        let name = read.routine.name.clone();
        let entry = events.add(procedure.body.start, Event::Enter { routine: id, name, seen, is_coarse: true });
        let Some(debug) = twin.iter().flat_map(|twin| &twin.procedures).find(|it| it.name == procedure.name) else {
            continue;
        };
        let source = &compiled.sources[read.routine.span.file.index()];
        let aligner = Aligner {
            events: &mut events,
            id,
            read,
            source,
            locations: &locations,
            pushers: &pushers,
            is_proven: true,
        };
        match aligner.procedure(&debug.body, &procedure.body) {
            Some(is_proven) => {
                unproven.extend((!is_proven).then_some(procedure.name));
                if let (_, Event::Enter { is_coarse, .. }) = &mut events.list[entry] {
                    *is_coarse = false;
                }
            }
            None => {
                events.list.truncate(entry + 1);
                unaligned.push(procedure.name);
            }
        }
    }
    for (names, loss) in [(unaligned, "there are no lines"), (unproven, "some variables have no values")] {
        if !names.is_empty() {
            events.note(format!("the debug build differs in `{}`, so {loss} there", names.join("`, `")));
        }
    }

    program.routines = functions.into_iter().map(|(_, read)| read.routine).collect();
    for (name, (span, ty)) in script.globals.iter().filter_map(|name| declarations.globals.get_key_value(name)) {
        program.globals.push(Global { name: (*name).to_owned(), span: *span, ty: ty.id(&mut program.types) });
    }
    Ok((program, events))
}

/// The lines of Fift that push one value and take none. The optimizer moves shuffles across them, as across constants.
fn pushers(declarations: &Declarations) -> HashSet<String> {
    let signatures = declarations.signatures.iter();
    let functions = signatures.filter(|(_, it)| it.parameters.is_empty() && it.returns.width() == Some(1));
    let calls = functions.flat_map(|(name, _)| [format!("{name} CALLDICT"), format!("{name} INLINECALLDICT")]);
    let globals = declarations.globals.keys().map(|name| format!("{name} GETGLOB"));
    calls.chain(globals).chain(declarations.sources_of_values.iter().map(|&code| code.to_owned())).collect()
}

/// A function finds its arguments on top of the stack, in order.
fn arguments(routine: &Routine) -> Vec<Seen> {
    let parameters = routine.locals.iter().enumerate().filter(|(_, local)| local.is_parameter);
    let entries = parameters.flat_map(|(index, local)| match &local.layout {
        Layout::Typed { suffixes, .. } => suffixes.iter().flatten().map(|suffix| (index, suffix.clone())).collect(),
        Layout::Observed { .. } => Vec::new(),
    });
    let seen = |((local, suffix), depth)| Seen { local, suffix, whereabouts: Whereabouts::Depth(depth) };
    entries.collect::<Vec<_>>().into_iter().rev().zip(0..).map(seen).collect()
}
