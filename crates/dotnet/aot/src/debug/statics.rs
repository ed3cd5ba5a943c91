//! The application's static fields, as the map's globals.

use stackmark_codegen::ir::Program;
use stackmark_map::{Location, Tables, Variable};

use super::constants;
use super::types::Types;
use crate::reach::Analysis;
use crate::{Result, names};

/// The run-time library's count of the collections that have started.
const COLLECTIONS: (&str, &str) = ("Stackmark.Heap", "Collections");

/// Declares each as `Type.field`, in order of name. A field that no code uses has no place, and is left out.
pub fn declare(
    analysis: &Analysis<'_, '_>,
    program: &Program,
    types: &mut Types<'_, '_, '_>,
    tables: &mut Tables,
) -> Result<()> {
    let (universe, first) = (analysis.universe, tables.variables.len());
    for (field, symbol) in analysis.statics() {
        // A `const decimal` has a field too, which holds 0 until the static constructor has run.
        if constants::value_of(universe, field)?.is_some() {
            continue;
        }
        let address = program.symbols[symbol];
        let (owner, info) = (universe.definition_name(field.owner), universe.field_info(field)?);
        let name = names::of_field(info.name);
        if universe[field.owner].application && !names::is_generated_type(universe, field.owner) && !name.contains('<')
        {
            let name = format!("{}.{name}", names::of_type(universe, field.owner));
            let variable = Variable::new(name, types.id(info.ty, tables)?, None);
            tables.variables.push(Variable { home: Some(Location::Memory(address)), ..variable });
        } else if (owner, name) == COLLECTIONS {
            tables.heap.collections = Some(address);
        }
    }
    tables.variables[first..].sort_by(|a, b| a.name.cmp(&b.name));
    Ok(())
}
