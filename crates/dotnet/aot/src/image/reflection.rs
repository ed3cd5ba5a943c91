//! The tables from which a program learns about itself. The overlay's folder `reflection` reads them, and says what
//! their words are. Each ends in a row of zeros.

use stackmark_cil::rows;
use stackmark_codegen::ir::{List, MethodId, SelectorId, SymbolId};

use super::Memory;
use crate::Result;
use crate::reach::{Analysis, Datum, Need, Owner};
use crate::types::{AssemblyId, Category, Form, MethodInstance, TypeId, Universe, resource_entries};

/// A word of a table.
#[derive(Clone, Copy)]
enum Word {
    Number(u32),
    /// A routine's function, which the module then has.
    Function(MethodId),
    /// A routine's function, or 0 if the module does without it.
    AnyFunction(MethodId),
}

use Word::{AnyFunction, Function, Number};

pub(super) struct Tables<'t, 'u, 'a> {
    pub analysis: &'t Analysis<'u, 'a>,
    pub addresses: &'t List<SymbolId, u32>,
    pub memory: &'t mut Memory,
}

impl Tables<'_, '_, '_> {
    pub fn assembly_name(&mut self, assembly: AssemblyId) -> Result<u32> {
        Ok(self.memory.text(&self.analysis.universe[assembly].display_name()?))
    }

    pub fn attributes(&mut self) -> Result<u32> {
        let (analysis, universe) = (self.analysis, self.analysis.universe);
        let mut words = vec![Number(analysis.virtuals.needs.contains(&Need::AllAttributes).into())];
        for &(attribute, routine) in &analysis.reflected.attributes {
            let Some(routine) = routine else { continue };
            let owner = match attribute.owner {
                Owner::Type(ty) => self.description(ty),
                Owner::Assembly(assembly) => self.assembly_name(assembly)?,
            };
            let mut member = 0;
            if let Some(field) = attribute.member {
                let metadata = &universe[field.assembly].metadata;
                member = self.memory.text(metadata.string(metadata.get::<rows::Field>(field.token)?.name)?);
            }
            let class = universe[attribute.constructor].owner;
            let usage = analysis.usage(class)?;
            let usage = u32::from(usage.is_inherited) | u32::from(usage.allows_multiple) << 1;
            words.extend([
                Number(owner),
                Number(member),
                Number(self.description(class)),
                Function(routine),
                Number(usage),
            ]);
        }
        for (symbol, datum) in analysis.data.keys.entries() {
            let &Datum::Class(ty) = datum else { continue };
            let Some(def) = universe[ty].def().filter(|_| universe[ty].category == Category::Enum) else { continue };
            for (name, _) in universe.enum_members(def)? {
                words.extend([self.addresses[symbol], self.memory.text(name), 0, 0, 0].map(Number));
            }
        }
        Ok(self.write(&words))
    }

    pub fn delegate_methods(&mut self, targets: &List<SelectorId, Vec<(SymbolId, MethodId)>>) -> u32 {
        let (analysis, reflected) = (self.analysis, &self.analysis.reflected);
        let overrides = reflected.virtual_delegates.iter().flat_map(|&selector| &targets[selector]);
        let mut routines: Vec<_> = overrides.map(|&(_, id)| id).chain(reflected.delegates.iter().copied()).collect();
        routines.sort_unstable();
        routines.dedup();
        let mut words = Vec::new();
        for id in routines {
            let Some(method) = analysis.called_by(id).map(|method| &analysis.universe[method]) else { continue };
            let owner = self.description(method.owner);
            if owner != 0 {
                let name = self.memory.text(method.name);
                words.extend([AnyFunction(id), Number(owner), Number(name), Number(method.row.flags.into())]);
            }
        }
        self.write(&words)
    }

    pub fn declaring_types(&mut self) -> Result<u32> {
        let mut words = Vec::new();
        for (nested, outer) in self.analysis.nested_types()? {
            words.extend([Number(self.description(nested)), Number(self.description(outer))]);
        }
        Ok(self.write(&words))
    }

    pub fn frame_names(&mut self) -> Result<u32> {
        let analysis = self.analysis;
        let Some(recorder) = analysis.reflected.recorder else { return Ok(self.memory.list([])) };
        let mut words = vec![Function(recorder)];
        for id in analysis.routines.keys.ids() {
            if let Some(method) = analysis.source(id).filter(|&method| analysis.universe[method].application) {
                words.extend([AnyFunction(id), Number(self.memory.text(&frame_name(analysis.universe, method)?))]);
            }
        }
        Ok(self.write(&words))
    }

    /// The files that are embedded in the program's own assemblies.
    pub fn resource_files(&mut self) -> Result<u32> {
        let mut words = Vec::new();
        for (id, assembly) in self.analysis.universe.assemblies().filter(|(_, it)| it.application) {
            for (name, content) in assembly.resources()? {
                let (name, address) = (self.memory.text(name), self.memory.table(content.to_vec(), 1));
                words.extend([self.assembly_name(id)?, name, 0, address, content.len() as u32].map(Number));
            }
        }
        Ok(self.write(&words))
    }

    /// The entries of those that are `.resources` files.
    pub fn resource_strings(&mut self) -> Result<u32> {
        let mut words = Vec::new();
        for (id, assembly) in self.analysis.universe.assemblies().filter(|(_, it)| it.application) {
            for (name, content) in assembly.resources()?.into_iter().filter(|(name, _)| name.ends_with(".resources")) {
                let (assembly, file) = (self.assembly_name(id)?, self.memory.text(name));
                words.extend([assembly, file, 0, 0, 0].map(Number));
                for (key, text) in resource_entries(content).map_err(|error| error.within(name))? {
                    let (address, length) =
                        text.map_or((0, u32::MAX), |text| (self.memory.text(text), text.len() as u32));
                    words.extend([assembly, file, self.memory.text(&key), address, length].map(Number));
                }
            }
        }
        Ok(self.write(&words))
    }

    fn description(&self, ty: TypeId) -> u32 {
        self.analysis.data.find(&Datum::Class(ty)).map_or(0, |symbol| self.addresses[symbol])
    }

    fn write(&mut self, words: &[Word]) -> u32 {
        // A reader looks at the first or the second word of the row of zeros.
        let start = self.memory.reserve(4 * (words.len() + 2), 4);
        for (address, &word) in (start..).step_by(4).zip(words) {
            match word {
                Number(number) => self.memory.write(address, &number.to_le_bytes()),
                Function(routine) => self.memory.relocations.push((address, routine)),
                AnyFunction(routine) => self.memory.weak_relocations.push((address, routine)),
            }
        }
        start
    }
}

/// A method as .NET spells it in a stack trace.
fn frame_name(universe: &Universe<'_>, method: MethodInstance) -> Result<String> {
    let info = &universe[method];
    let metadata = &universe[info.def.assembly].metadata;
    let mut parameters = Vec::new();
    for (index, &ty) in universe.signature(method)?.parameters.iter().enumerate() {
        let name = metadata.parameter_name(info.def.token, index)?.unwrap_or_default();
        parameters.push(format!("{} {name}", simple_name(universe, ty)));
    }
    let arguments: Vec<_> = info.arguments.iter().map(|&ty| simple_name(universe, ty)).collect();
    let arguments = if arguments.is_empty() { String::new() } else { format!("[{}]", arguments.join(",")) };
    let owner = universe.definition_name(info.owner).replace('+', ".");
    Ok(format!("{owner}.{}{arguments}({})", info.name, parameters.join(", ")))
}

fn simple_name(universe: &Universe<'_>, ty: TypeId) -> String {
    match universe[ty].form {
        Form::Vector(element) => simple_name(universe, element) + "[]",
        Form::Array(element, rank) => {
            format!("{}[{}]", simple_name(universe, element), ",".repeat(rank.saturating_sub(1) as usize))
        }
        Form::Pointer(target) => simple_name(universe, target) + "*",
        Form::ByRef(target) => simple_name(universe, target) + "&",
        _ => universe.definition_name(ty).rsplit(['.', '+']).next().unwrap_or_default().to_owned(),
    }
}
