//! Maps for Tolk 0.13 to 1.3, from a second build of a marked copy of the sources.
//!
//! These compilers tell only which line an instruction is of, and nothing of inlined calls, folded statements or dead
//! code. So [`copy`] puts a call of an empty `asm` function before each statement. The compiler inlines, keeps and
//! drops these *markers* along with their statements, and names the stack's entries at each. [`pairing`] finds each
//! instruction of that build in the official one, [`align`] carries the markers over, and [`calls`] and [`decisions`]
//! tell what they mean there.
//!
//! `docs/internals/tolk-maps.md` follows one function through these steps, under "Tolk 0.13 to 1.3".

mod align;
mod analysis;
mod calls;
mod copy;
mod decisions;
mod layout;
mod names;
mod pairing;
mod serialized;
mod state;
mod steps;

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use stackmark_map::SourceMap;
use tycho_types::cell::Cell;

use super::Error;
use super::guided::events::{Event, Events, ProcedureEntry};
use super::guided::{self, Alignment, Mismatch};
use super::tolk_source::files::Sources;
use crate::compiler::{Compiled, DebugInfo};
use crate::constants;
use crate::syntax::fift::{Procedure, Script};
use align::TolkAligner;
use analysis::{Analysis, words_in};

/// The marked copy of each source, by name.
pub(crate) fn marked_sources(compiled: &Compiled) -> Result<BTreeMap<String, String>, Error> {
    let sources = Sources::parse(&compiled.sources)?;
    let analysis = Analysis::new(&sources, &Script::read(&compiled.fift), &compiled.version);
    Ok(compiled.sources.iter().map(|source| source.name.clone()).zip(analysis.copy.texts).collect())
}

/// The map of `code`, with paths relative to the absolute folder `base`.
pub(crate) fn map(compiled: &Compiled, code: &Cell, base: &Path) -> Result<SourceMap, Error> {
    let sources = Sources::parse(&compiled.sources)?;
    let script = Script::read(&compiled.fift);
    let analysis = Analysis::new(&sources, &script, &compiled.version);
    let events = align_procedures(&analysis, &script, &compiled.debug);
    let mut program = analysis.program;
    let constants = constants::tolk::evaluate(sources.declarations(), &compiled.version, &mut program.types.table);
    program.storage = serialized::add_types(&sources, &compiled.version, &mut program.types.table);
    guided::map(compiled, &script, Alignment { program, events, constants }, code, base)
}

fn align_procedures(analysis: &Analysis, official: &Script, debug: &DebugInfo) -> Events {
    let mut events = Events::default();
    let mut guide = Vec::new();
    match debug {
        DebugInfo::Marked { fift, .. } => guide = Script::read(fift).procedures,
        DebugInfo::Missing(why) => events.note(format!("{why}, so there are no lines")),
        DebugInfo::Marks(_) | DebugInfo::DebugBuild { .. } => {}
    }

    let mut aligner = TolkAligner::new(analysis, &mut events);
    let mut unaligned = Vec::new();
    for (procedure, id) in official.procedures.iter().zip(&analysis.routines_of_procedures) {
        let Some(mut id) = *id else { continue };
        let marked = guide.iter().find(|it| it.name == procedure.name);
        if let Some(marked) = marked {
            id = analysis.routine_entered_in(&marked.body, id);
        }
        let routine = &analysis.program.routines[id];
        // Only the procedure's name tells instances of a generic function apart, and lambdas.
        let name = if procedure.name.contains('<') || routine.name == "lambda" {
            procedure.name.trim_end_matches("()").replace('`', " ")
        } else {
            routine.name.clone()
        };
        let arguments = analysis.arguments(routine, procedure.body.first_stack.unwrap_or_default());
        let entry = ProcedureEntry { routine: id, name: name.clone(), arguments, is_aligned: false };
        let entry = aligner.events.add(procedure.body.start, Event::Enter(entry));

        let Some(marked) = marked else { continue };
        match aligner.procedure(id, &marked.body, &procedure.body) {
            Ok(()) => aligner.events.set_aligned(entry),
            Err(Mismatch) => {
                aligner.leave_unplaced(&marked.body);
                unaligned.push(name);
            }
        }
    }
    for procedure in only_marked(&guide, official) {
        aligner.leave_unplaced(&procedure.body);
    }
    aligner.drop_constant_decisions();
    if !unaligned.is_empty() {
        events.note(format!("the debug build differs in `{}`, so there are no lines there", unaligned.join("`, `")));
    }
    events
}

/// The procedures that only the marked build has and that it calls, so that the official one has inlined them.
fn only_marked<'a>(guide: &'a [Procedure<'a>], official: &Script) -> Vec<&'a Procedure<'a>> {
    let official: HashSet<&str> = official.procedures.iter().map(|it| it.name).collect();
    let (mut callers, mut uncalled): (Vec<_>, Vec<_>) = guide.iter().partition(|it| official.contains(it.name));
    let mut called = Vec::new();
    while let Some(caller) = callers.pop() {
        for word in words_in(&caller.body) {
            if let Some(index) = uncalled.iter().position(|it| word.code.split(' ').next() == Some(it.name)) {
                callers.push(uncalled[index]);
                called.push(uncalled.swap_remove(index));
            }
        }
    }
    called
}
