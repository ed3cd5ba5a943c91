//! Writing a *detour*: a module with one function of the copy, in which the armed marks have probes in place of flags.
//!
//! The copy's own function starts by asking whether it has a detour, and if so leaves the call to that. The detour
//! shares the copy's memories and globals, calls its functions through the table, and stops in the same way.

use stackmark_map::MarkId;
use stackmark_map::target::Sieve;
use wasm_encoder::{BranchHints, CodeSection, ExportKind, ExportSection, FunctionSection, TypeSection};

use super::function::{self, Edition};
use super::{FUNCTIONS, GLOBAL_TYPE, GLOBALS, Savers, add_type, memories, table_type};
use crate::error::Result;
use crate::replay::code::{Action, Code};
use crate::replay::program::Program;

/// The name under which it exports its function.
pub(crate) const DETOUR: &str = "detour";

/// What is armed in one function.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Probes {
    pub marks: Vec<MarkId>,
    pub sieves: Vec<Sieve>,
}

/// After the two memories, it imports exports of the plain copy by their names.
pub(crate) fn write_detour(program: &Program, code: &Code, probes: &Probes) -> Result<Vec<u8>> {
    // The engine compiles something for each type, so it gets only those that are used.
    let mut used = vec![program.types[code.unit.0 as usize]];
    for op in &code.ops {
        let ty = match op.action {
            Action::Call(callee) => program.types[callee.0 as usize],
            Action::CallIndirect(ty) => ty,
            _ => continue,
        };
        if !used.contains(&ty) {
            used.push(ty);
        }
    }
    let mut savers = Savers::new(1);
    let (body, rare) = function::write(program, code, Edition::Detour { probes, types: &used }, &mut savers)?;

    let (mut types, mut functions, mut bodies) = (TypeSection::new(), FunctionSection::new(), CodeSection::new());
    for &ty in &used {
        add_type(&mut types, &program.signatures[ty as usize]);
    }
    functions.function(0);
    bodies.raw(&body);
    savers.add_to(&mut types, &mut functions, &mut bodies);

    let mut imports = memories(program);
    imports.import("", FUNCTIONS, table_type(program.module.table_size()));
    for name in GLOBALS {
        imports.import("", name, GLOBAL_TYPE);
    }
    let mut hints = BranchHints::new();
    hints.function_hints(0, rare);
    let mut module = wasm_encoder::Module::new();
    module.section(&types).section(&imports).section(&functions);
    module.section(ExportSection::new().export(DETOUR, ExportKind::Func, 0)).section(&hints).section(&bodies);
    Ok(module.finish())
}
