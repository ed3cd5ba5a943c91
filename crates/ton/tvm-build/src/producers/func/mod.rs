//! Maps for FunC, from the marks of its debug build.
//!
//! The debug compiler's code is not the official code, so [`align`] carries each of its marks over to the plain build.
//! `docs/internals/func-maps.md` follows one function through that.

mod align;
mod older;
mod storage;

use std::collections::HashSet;
use std::path::Path;

use cranelift_entity::PrimaryMap;
use stackmark_map::{FileId, SourceMap};
use tycho_types::cell::Cell;

use super::Error;
use super::guided::events::{Event, Events, LocatedEntry, ProcedureEntry};
use super::guided::{self, Alignment, Mismatch};
use super::ranges::StackLocation;
use crate::compiler::{Compiled, DebugInfo};
use crate::constants;
use crate::syntax::Problem;
use crate::syntax::fift::{Procedure, Script};
use crate::syntax::func::{BUILT_IN, Body, Cursor, Declarations, File, ParsedFunction};
use crate::syntax::routine::{Global, Layout, Program, Routine, RoutineId};
use align::{DebugMark, FuncAligner};

/// The map of `code`, with paths relative to the absolute folder `base`.
pub(crate) fn map(compiled: &Compiled, code: &Cell, base: &Path) -> Result<SourceMap, Error> {
    let sources = compiled.sources.iter().enumerate();
    let files: Vec<File> = sources.map(|(index, source)| File::new(FileId::from_index(index), &source.text)).collect();
    let built_in = File::new(FileId(0), BUILT_IN);
    let mut declarations = Declarations::default();
    for file in std::iter::once(&built_in).chain(&files) {
        let mut cursor = Cursor::new(file);
        if let Err(problem) = declarations.read(&mut cursor) {
            return Err(syntax_error(compiled, file, cursor.token().range.start, problem));
        }
    }

    let script = Script::read(&compiled.fift);
    let mut program = Program::default();
    let mut functions = PrimaryMap::new();
    for procedure in &script.procedures {
        let Some(header) = declarations.bodies.get(procedure.name).cloned() else { continue };
        let file = header.body.file;
        let function = Body::read(header, &mut declarations, &mut program.types)
            .map_err(|(offset, problem)| syntax_error(compiled, file, offset, problem))?;
        functions.push((procedure, function));
    }
    let events = align_procedures(compiled, &functions, &pushers(&declarations))?;

    program.routines = functions.into_iter().map(|(_, (_, function))| function.routine).collect();
    for (name, (span, ty)) in script.globals.iter().filter_map(|name| declarations.globals.get_key_value(name)) {
        program.globals.push(Global { name: (*name).to_owned(), span: *span, ty: ty.id(&mut program.types) });
    }
    let constants = constants::func::evaluate(&declarations, &built_in, &mut program.types);
    let procedures: Vec<_> = script.procedures.iter().map(|procedure| procedure.name).collect();
    program.storage = storage::types(&procedures, &declarations, &constants, &mut program.types);
    guided::map(compiled, &script, Alignment { program, events, constants }, code, base)
}

fn syntax_error(compiled: &Compiled, file: &File, offset: usize, problem: Problem) -> Error {
    let name = compiled.sources[file.id.index()].name.clone();
    Error::Syntax { file: name, line: file.lines.place(file.text, offset).line, problem }
}

/// The events of each function, which is given with its procedure in the plain build.
fn align_procedures(
    compiled: &Compiled,
    functions: &PrimaryMap<RoutineId, (&Procedure, ParsedFunction)>,
    pushers: &HashSet<String>,
) -> Result<Events, Error> {
    let mut events = Events::default();
    let mut guide = Vec::new();
    let mut marks: Vec<DebugMark> = Vec::new();
    match &compiled.debug {
        DebugInfo::DebugBuild { fift, locations } => {
            let mut script = Script::read(fift);
            if compiled.version != older::DEBUG_VERSION {
                older::as_before_046(&mut script);
            }
            guide = script.procedures;
            marks = serde_json::from_str(locations.get())?;
        }
        DebugInfo::Missing(why) => events.note(format!("{why}, so there are no lines")),
        DebugInfo::Marks(_) | DebugInfo::Marked { .. } => {}
    }

    let (mut unaligned, mut unproven) = (Vec::new(), Vec::new());
    for (id, (plain, function)) in functions {
        let arguments = if function.has_known_parameters { arguments(&function.routine) } else { Vec::new() };
        let entry = ProcedureEntry { routine: id, name: function.routine.name.clone(), arguments, is_aligned: false };
        let entry = events.add(plain.body.start, Event::Enter(entry));
        let Some(debug) = guide.iter().find(|it| it.name == plain.name) else { continue };

        let first_event = events.next_id();
        let source = &compiled.sources[function.routine.span.file.index()];
        let aligner =
            FuncAligner { events: &mut events, id, function, source, marks: &marks, pushers, is_proven: true };
        match aligner.procedure(&debug.body, &plain.body) {
            Ok(is_proven) => {
                events.set_aligned(entry);
                if !is_proven {
                    unproven.push(plain.name);
                }
            }
            Err(Mismatch) => {
                events.remove_from(first_event);
                unaligned.push(plain.name);
            }
        }
    }
    for (names, loss) in [(unaligned, "there are no lines"), (unproven, "some variables have no values")] {
        if !names.is_empty() {
            events.note(format!("the debug build differs in `{}`, so {loss} there", names.join("`, `")));
        }
    }
    Ok(events)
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
fn arguments(routine: &Routine) -> Vec<LocatedEntry> {
    let mut entries = Vec::new();
    for (local, parameter) in routine.parameters() {
        if let Layout::Typed { suffixes, .. } = &parameter.layout {
            entries.extend(suffixes.iter().flatten().map(|suffix| (local, suffix.clone())));
        }
    }
    let from_the_top = entries.into_iter().rev().zip(0..);
    from_the_top
        .map(|((local, suffix), depth)| LocatedEntry { local, suffix, location: StackLocation::Depth(depth) })
        .collect()
}
