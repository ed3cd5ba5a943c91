//! The application's static fields, as the map's globals.

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::{Location, Variable, VariableId};

use super::{Builder, constants};
use crate::reach::Datum;
use crate::types::{Field, TypeId};
use crate::{Result, names};

/// The run-time library's count of the collections that have started.
const COLLECTIONS: (&str, &str) = ("Stackmark.Heap", "Collections");

impl Builder<'_, '_, '_> {
    /// Declares each as `Type.field`, in order of name, with the type's full name where another type has the same short
    /// one. A field that no code uses has no place, and is left out.
    pub(super) fn add_statics(&mut self) -> Result<FxHashMap<Field, VariableId>> {
        let (analysis, universe) = (self.analysis, self.analysis.universe);
        let mut own = Vec::new();
        for (field, symbol) in analysis.statics() {
            let name = names::of_field(universe.field_info(field)?.name);
            let address = self.program.symbols[symbol];
            let is_written = !names::is_generated_type(universe, field.owner) && !name.contains('<');
            if (universe.definition_name(field.owner), name) == COLLECTIONS {
                self.tables.heap.collections = Some(address);
            // A `const decimal` has a field too, which holds 0 until the static constructor has run.
            } else if universe[field.owner].application && is_written && constants::value_of(universe, field)?.is_none()
            {
                own.push((field, name, address));
            }
        }

        let mut namesakes: FxHashMap<String, FxHashSet<TypeId>> = FxHashMap::default();
        let declared = constants::users_types(universe)?.into_iter().filter(|&ty| !universe.is_generic_definition(ty));
        for ty in declared.chain(own.iter().map(|(field, ..)| field.owner)) {
            namesakes.entry(names::of_type(universe, ty)).or_default().insert(ty);
        }
        let mut variables = Vec::new();
        for (field, name, address) in own {
            self.types.id(field.owner, &mut self.tables)?;
            let short = names::of_type(universe, field.owner);
            let owner = if namesakes[&short].len() > 1 { names::in_full(universe, field.owner) } else { short };
            let flag = analysis.data.find(&Datum::Initialized(field.owner)).map(|flag| self.program.symbols[flag]);
            let variable =
                Variable::new(format!("{owner}.{name}"), self.types.of_field(field, &mut self.tables)?, None);
            let (home, initialized) = (Some(Location::Memory(address)), flag.map(Location::Memory));
            variables.push((field, Variable { home, initialized, ..variable }));
        }
        variables.sort_by(|(_, a), (_, b)| a.name.cmp(&b.name));
        let ids = variables.into_iter().map(|(field, it)| (field, VariableId::push(&mut self.tables.variables, it)));
        Ok(ids.collect())
    }
}
