//! Translates a whole program: each routine on the list, which grows as routines mention others.
//!
//! This is the only place where [`reach`](crate::reach) leads to [`import`]. It knows nothing of addresses.

use stackmark_codegen::ir::Method;

use crate::import::{self, ConstantResults};
use crate::reach::{Analysis, Routine, reflects_for_json};
use crate::types::Universe;
use crate::{Error, Options, Result};

/// Translates everything that the application's `Main` and its exports reach.
pub fn run<'u, 'a>(universe: &'u Universe<'a>, options: &'u Options) -> Result<Analysis<'u, 'a>> {
    let mut analysis = Analysis::new(universe, options)?;
    let mut results = ConstantResults::default();
    while let Some(routine) = analysis.next_routine()? {
        let method = translate_or_throw(&mut analysis, &mut results, routine)?;
        analysis.methods.add(method);
    }
    Ok(analysis)
}

/// A routine that a module cannot have is compiled to throw, because the program may never call it.
fn translate_or_throw(
    analysis: &mut Analysis<'_, '_>,
    results: &mut ConstantResults,
    routine: Routine,
) -> Result<Method> {
    if analysis.cut_off(routine) {
        return import::throwing(analysis, results, routine, "type arguments that nest this deeply");
    }
    if let Routine::Method(method) = routine
        && reflects_for_json(analysis.universe, method)?
    {
        return import::throwing(analysis, results, routine, "reflection");
    }
    let method = match import::translate(analysis, results, routine) {
        Err(Error::Unsupported(feature)) => {
            let method = import::throwing(analysis, results, routine, &feature);
            analysis.note_unsupported(feature);
            method
        }
        other => other,
    };
    method.map_err(|error| error.within(analysis.name(routine)))
}
