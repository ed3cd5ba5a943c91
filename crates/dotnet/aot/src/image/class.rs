//! The description of a type, as the overlay's `Class` reads it.
//!
//! It is three things at once: what an object's header points to, the `RuntimeType` object, and, from its third word
//! on, the start of a `MethodTable`, whose flags and base size the class library reads in its array code.

use stackmark_cil::{Primitive, Table, element, rows};
use stackmark_codegen::ir::{List, SymbolId};

use super::Memory;
use crate::Result;
use crate::reach::{Analysis, Datum, Need};
use crate::types::{CHARACTERS, Category, ELEMENTS, Form, OBJECT_HEADER, TypeId};

/// Its size, after which come the virtual methods.
pub const SIZE: u32 = 60;

/// The `TypeAttributes` of types without a definition. An array is also sealed and serializable.
const PUBLIC: u32 = 1;
const ARRAY_ATTRIBUTES: u32 = PUBLIC | 0x100 | 0x2000;

/// Bits of `MethodTable.Flags`.
mod flag {
    pub const BY_REF_LIKE: u32 = 0x1000;
    pub const VALUE_TYPE: u32 = 0x4_0000;
    pub const NULLABLE: u32 = 0x5_0000;
    pub const ENUM: u32 = 0x6_0000;
    pub const PRIMITIVE: u32 = 0x7_0000;
    pub const ARRAY: u32 = 0x8_0000;
    pub const INTERFACE: u32 = 0xC_0000;
    /// Our own: the program waits for finalizers, so they are to be run.
    pub const FINALIZED: u32 = 0x10_0000;
    pub const CONTAINS_REFERENCES: u32 = 0x100_0000;
    /// Our own: the program can make objects of the type, so it has its virtual methods.
    pub const ALLOCATED: u32 = 0x200_0000;
    pub const HAS_COMPONENT_SIZE: u32 = 0x8000_0000;
}

struct Writer<'w, 'u, 'a> {
    analysis: &'w Analysis<'u, 'a>,
    addresses: &'w List<SymbolId, u32>,
    memory: &'w mut Memory,
    /// The described types that others can be cast to.
    supertypes: Vec<(TypeId, u32)>,
}

pub(super) fn write_all(
    analysis: &Analysis<'_, '_>,
    addresses: &List<SymbolId, u32>,
    memory: &mut Memory,
) -> Result<()> {
    let universe = analysis.universe;
    let described = analysis.data.keys.entries().filter_map(|(symbol, datum)| match datum {
        Datum::Class(ty) => Some((*ty, addresses[symbol])),
        _ => None,
    });
    let described: Vec<_> = described.collect();
    let has_subtypes =
        |ty: TypeId| universe[ty].is_reference() && !universe.is_exact(ty) && !universe.is_generic_definition(ty);
    let supertypes = described.iter().copied().filter(|&(ty, _)| has_subtypes(ty)).collect();
    let mut writer = Writer { analysis, addresses, memory, supertypes };
    let class = writer.address(Some(universe.core("System.RuntimeType", &[])?));
    for (ty, address) in described {
        let words = [class, 0].into_iter().chain(writer.words(ty)?);
        let bytes: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
        writer.memory.write(address, &bytes);
    }
    Ok(())
}

impl Writer<'_, '_, '_> {
    /// Where a type is described, or 0.
    fn address(&self, ty: Option<TypeId>) -> u32 {
        ty.and_then(|ty| self.analysis.data.find(&Datum::Class(ty))).map_or(0, |symbol| self.addresses[symbol])
    }

    fn words(&mut self, ty: TypeId) -> Result<[u32; SIZE as usize / 4 - 2]> {
        let universe = self.analysis.universe;
        let info = &universe[ty];
        let name = info.def().map_or(0, |_| self.memory.text(universe.definition_name(ty)));
        let assembly = info.def().map(|def| universe[def.assembly].display_name()).transpose()?;
        let assembly = assembly.map_or(0, |name| self.memory.text(&name));
        let traits = self.traits(ty)?;
        if universe.is_generic_definition(ty) {
            let (none, parameters) = (self.memory.list([]), self.parameters(ty)?);
            let base = self.address(universe.base_of_definition(ty)?);
            return Ok([self.category(ty), 0, base, 0, none, 0, name, 0, traits, 0, 0, parameters, assembly]);
        }

        let element = info.element().filter(|_| info.category == Category::Array);
        let (references, base_size, component) = match (&info.form, element) {
            (form, Some(element)) => {
                let shape = universe.shape_of(element)?;
                let bounds = if let Form::Array(_, rank) = form { 8 * rank } else { 0 };
                (
                    shape.references().map(|offset| offset + ELEMENTS + bounds).collect(),
                    ELEMENTS + bounds,
                    Some(shape.size),
                )
            }
            _ if ty == universe.primitive(Primitive::String)? => (Vec::new(), CHARACTERS + 2, Some(2)),
            _ => {
                let (layout, header) = (universe.layout(ty)?, if info.is_value_type() { OBJECT_HEADER } else { 0 });
                (layout.shape.references().map(|offset| offset + header).collect(), layout.shape.size + header, None)
            }
        };
        let mut flags = self.category(ty) | component.map_or(0, |size| flag::HAS_COMPONENT_SIZE | size & 0xFFFF);
        if self.analysis.virtuals.is_allocated(ty) {
            flags |= flag::ALLOCATED;
        }
        if self.analysis.virtuals.needs.contains(&Need::Finalizers) {
            flags |= flag::FINALIZED;
        }
        if universe.is_by_ref_like(ty)? {
            flags |= flag::BY_REF_LIKE;
        }
        let references = match references.is_empty() {
            true => 0,
            false => {
                flags |= flag::CONTAINS_REFERENCES;
                self.memory.list(references)
            }
        };

        let mut supertypes = Vec::new();
        for &(other, address) in &self.supertypes {
            if other != ty && universe.is_assignable(ty, other)? {
                supertypes.push(address);
            }
        }
        let inner = info.element().or(universe.nullable_of(ty));
        let inner = if info.category == Category::Enum { Some(universe.underlying(ty)?) } else { inner };
        Ok([
            flags,
            // The runtime counts a word before the object.
            base_size + 8,
            self.address(universe.base(ty)?),
            self.address(inner),
            self.memory.list(supertypes),
            references,
            name,
            universe.size_of(ty)?,
            traits,
            self.address(Some(universe.intern(Form::Vector(ty))?)),
            self.generics(ty)?,
            self.members(ty)?,
            assembly,
        ])
    }

    fn category(&self, ty: TypeId) -> u32 {
        match self.analysis.universe[ty].category {
            Category::Primitive(_) => flag::PRIMITIVE,
            Category::Enum => flag::ENUM,
            Category::Struct => flag::VALUE_TYPE,
            Category::Nullable => flag::NULLABLE,
            Category::Interface => flag::INTERFACE,
            Category::Array => flag::ARRAY,
            Category::Class | Category::Pointer | Category::ByRef => 0,
        }
    }

    /// Its `CorElementType`, then its rank or its number of type parameters, then the low half of its `TypeAttributes`.
    fn traits(&self, ty: TypeId) -> Result<u32> {
        let universe = self.analysis.universe;
        let definition = universe.definition_of(ty);
        let arity = definition.map_or(0, |it| it.variance.len() as u32);
        let (kind, count) = match (&universe[ty].form, universe[ty].category) {
            (Form::Vector(_), _) => (element::VECTOR, 1),
            (Form::Array(_, rank), _) => (element::ARRAY, *rank),
            (Form::Pointer(_), _) => (element::POINTER, 0),
            (Form::ByRef(_), _) => (element::BY_REF, 0),
            (_, Category::Primitive(primitive)) => (primitive as u8, 0),
            _ if universe[ty].is_value_type() => (element::VALUE_TYPE, arity),
            _ => (element::CLASS, arity),
        };
        let implied = if universe[ty].category == Category::Array { ARRAY_ATTRIBUTES } else { PUBLIC };
        Ok(u32::from(kind) | (count & 0xFF) << 8 | definition.map_or(implied, |it| it.flags) << 16)
    }

    /// For an instance of a generic type: its definition or 0, then a list of its arguments.
    fn generics(&mut self, ty: TypeId) -> Result<u32> {
        let universe = self.analysis.universe;
        let Some(def) = universe[ty].def().filter(|_| !universe[ty].arguments().is_empty()) else { return Ok(0) };
        let definition = universe.intern(Form::Named(def, Vec::new()))?;
        let words: Vec<_> =
            [&definition].into_iter().chain(universe[ty].arguments()).map(|&ty| self.address(Some(ty))).collect();
        Ok(self.memory.list(words))
    }

    /// For a generic definition: the names of its type parameters.
    fn parameters(&mut self, ty: TypeId) -> Result<u32> {
        let universe = self.analysis.universe;
        let Some(def) = universe[ty].def() else { return Ok(0) };
        let metadata = &universe[def.assembly].metadata;
        let names = metadata.owned(Table::GenericParam, def.token);
        let names = names.map(|token| metadata.string(metadata.get::<rows::GenericParam>(token)?.name));
        Ok(self.memory.text(&names.collect::<Result<Vec<_>, _>>()?.join(",")))
    }

    /// For an enum: a count, whether it has `[Flags]`, then each member's 8 bytes and name by ascending value.
    fn members(&mut self, ty: TypeId) -> Result<u32> {
        let universe = self.analysis.universe;
        let Some(def) = universe[ty].def().filter(|_| universe[ty].category == Category::Enum) else { return Ok(0) };
        let mut members = universe.enum_members(def)?;
        members.sort_by_key(|&(_, bits)| bits);
        let is_flags = universe.attribute(ty, "FlagsAttribute")?.is_some();
        let mut bytes = [members.len() as u32, is_flags.into()].map(u32::to_le_bytes).concat();
        for (name, bits) in members {
            bytes.extend(bits.to_le_bytes());
            bytes.extend(name.bytes().chain([0]));
        }
        Ok(self.memory.table(bytes, 4))
    }
}
