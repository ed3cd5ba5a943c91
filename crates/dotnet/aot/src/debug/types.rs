//! The map's types: those of variables, and those of every class that an object can have.
//!
//! An object is shown by its class at run time, so a library class that is only declared needs no fields.

use rustc_hash::FxHashMap;
use stackmark_cil::Primitive;
use stackmark_codegen::ir::Program;
use stackmark_map::{self as map, Class, EnumMember, Tables, TupleNames, Type, TypeKind, View, ViewKind};

use super::{tuples, views};
use crate::reach::{Analysis, Datum};
use crate::types::{Category, Field, Form, TypeId, Universe};
use crate::{Result, names};

/// A type whose arguments nest deeper is not looked into.
const MAX_DEPTH: u32 = 48;
/// A field's type can be deeper than its owner, without end and in several ways, as in `class N<T> { N<(T, T)> next; }`.
/// So past this depth, a reference is followed only to a type that the running program knows.
const MAX_DECLARED_DEPTH: u32 = 3;
/// How many items of an inline array become fields.
const MAX_INLINE_ITEMS: u32 = 256;
const REFERENCE_SIZE: u32 = 8;

pub struct Types<'b, 'u, 'a> {
    analysis: &'b Analysis<'u, 'a>,
    universe: &'u Universe<'a>,
    ids: FxHashMap<TypeId, map::TypeId>,
    /// The same in the order in which they got their ids.
    known: Vec<(TypeId, map::TypeId)>,
    /// The types whose tuples have names.
    aliases: FxHashMap<(TypeId, Vec<String>), map::TypeId>,
    /// The classes that have an id and no fields yet.
    unfilled: Vec<TypeId>,
}

impl<'b, 'u, 'a> Types<'b, 'u, 'a> {
    pub fn new(analysis: &'b Analysis<'u, 'a>) -> Self {
        let (ids, known, aliases, unfilled) = Default::default();
        Self { analysis, universe: analysis.universe, ids, known, aliases, unfilled }
    }

    /// The types that have an id, in the order in which they got it.
    pub fn known(&self) -> &[(TypeId, map::TypeId)] {
        &self.known
    }

    /// Whether a type lies too deep to be looked into.
    pub fn is_remote(&self, ty: TypeId) -> bool {
        self.universe[ty].depth > MAX_DECLARED_DEPTH && self.analysis.data.find(&Datum::Class(ty)).is_none()
    }

    pub fn id(&mut self, ty: TypeId, tables: &mut Tables) -> Result<map::TypeId> {
        if let Some(&id) = self.ids.get(&ty) {
            return Ok(id);
        }
        let (name, size) = (names::of_type(self.universe, ty), self.universe.size_of(ty).unwrap_or(0));
        let id = map::TypeId::push(&mut tables.types, Type { name, size, kind: TypeKind::Opaque });
        self.ids.insert(ty, id);
        self.known.push((ty, id));
        // The code may never need a layout that cannot be made, so that is no reason to fail.
        tables[id].kind = self.kind(ty, tables).unwrap_or(TypeKind::Opaque);
        if self.universe[ty].is_value_type() {
            self.note_view(ty, id, tables);
        }
        Ok(id)
    }

    /// A type as it is declared with this [list of names](tuples) for the items of its tuples.
    pub fn named(&mut self, ty: TypeId, list: &[&str], tables: &mut Tables) -> Result<map::TypeId> {
        let target = self.id(ty, tables)?;
        let named = if list.is_empty() { Vec::new() } else { tuples::assign(self.universe, ty, list) };
        if named.is_empty() {
            return Ok(target);
        }
        let key = (ty, list.iter().map(|&name| name.to_owned()).collect());
        if let Some(&alias) = self.aliases.get(&key) {
            return Ok(alias);
        }
        let kind = TypeKind::Alias { target, custom_serializer: false };
        let alias = Type { kind, name: tables[target].name.clone(), size: tables[target].size };
        let alias = map::TypeId::push(&mut tables.types, alias);
        self.aliases.insert(key, alias);
        for (tuple, names) in named {
            let (tuple, names) = (self.id(tuple, tables)?, names.iter().map(|&name| name.to_owned()).collect());
            tables.heap.tuple_names.push(TupleNames { alias, tuple, names });
        }
        Ok(alias)
    }

    /// The type of a field, as it is declared.
    pub fn of_field(&mut self, field: Field, tables: &mut Tables) -> Result<map::TypeId> {
        let universe = self.universe;
        let list = universe[field.owner].def().map(|def| tuples::of_row(&universe[def.assembly], field.token));
        self.named(universe.field_info(field)?.ty, &list.transpose()?.unwrap_or_default(), tables)
    }

    /// The type of a variable that is the field at `offset` of `holder`: a closure, or a reference to one.
    pub fn within(&self, holder: TypeId, offset: u32, target: map::TypeId, tables: &mut Tables) -> Result<map::TypeId> {
        let name = tables[target].name.clone();
        if !self.universe[holder].is_value_type() {
            let kind = TypeKind::Indirect { target, offset };
            return Ok(map::TypeId::push(&mut tables.types, Type { name, size: REFERENCE_SIZE, kind }));
        }
        let kind = structure(vec![map::Field { name: "value".into(), ty: target, offset }]);
        let ty = map::TypeId::push(&mut tables.types, Type { name, size: self.universe.size_of(holder)?, kind });
        tables.heap.views.push(View { ty, kind: ViewKind::Captured });
        Ok(ty)
    }

    /// Adds every class that an object can have.
    pub fn add_classes(&mut self, program: &Program, tables: &mut Tables) -> Result<()> {
        for (class, symbol) in self.analysis.classes() {
            let ty = self.id(class, tables)?;
            tables.heap.classes.push(Class { address: program.symbols[symbol], ty });
            // The application's classes were queued when they got their ids.
            if !self.universe[class].application {
                self.unfilled.push(class);
            }
        }
        tables.heap.classes.sort_by_key(|class| class.address);
        Ok(())
    }

    /// Fills in the fields of all classes so far.
    pub fn fill(&mut self, tables: &mut Tables) -> Result<()> {
        while let Some(class) = self.unfilled.pop() {
            let id = self.id(class, tables)?;
            if matches!(tables[id].kind, TypeKind::Object { .. }) && self.has_fields_to_show(class).unwrap_or(false) {
                tables[id].kind = TypeKind::Object { fields: self.fields(class, tables).unwrap_or_default() };
                self.note_view(class, id, tables);
            }
        }
        Ok(())
    }

    fn kind(&mut self, ty: TypeId, tables: &mut Tables) -> Result<TypeKind> {
        let (universe, info) = (self.universe, &self.universe[ty]);
        let bits = 8 * universe.size_of(ty)?;
        let is_remote = self.is_remote(ty);
        Ok(match (&info.form, info.category) {
            _ if info.depth > MAX_DEPTH => TypeKind::Opaque,
            _ if info.is_reference() && is_remote => TypeKind::Object { fields: Vec::new() },
            (_, Category::Pointer) if is_remote => TypeKind::Opaque,
            (&Form::Vector(element), _) => TypeKind::Array { element: self.id(element, tables)? },
            (&Form::Array(element, rank), _) => TypeKind::Grid { element: self.id(element, tables)?, rank },
            (&Form::Pointer(target), _) => TypeKind::Pointer { target: self.id(target, tables)? },
            (&Form::ByRef(target), _) => TypeKind::Indirect { target: self.id(target, tables)?, offset: 0 },
            (_, Category::Primitive(primitive)) => primitive_kind(primitive, bits),
            (&Form::Named(def, _), Category::Enum) => {
                let underlying = self.id(universe.underlying(ty)?, tables)?;
                let is_signed = matches!(tables[underlying].kind, TypeKind::Integer { signed: true, .. });
                let member = |(name, value): (&str, u64)| {
                    let signed = (value << (64 - bits)) as i64 >> (64 - bits);
                    EnumMember {
                        name: name.into(),
                        value: if is_signed { signed.to_string() } else { value.to_string() },
                    }
                };
                let members = universe.enum_members(def)?.into_iter().map(member).collect();
                TypeKind::Enum { underlying, members, custom_serializer: false }
            }
            (_, Category::Struct | Category::Nullable) => structure(self.fields(ty, tables)?),
            _ if universe.definition_name(ty) == "System.String" => TypeKind::String,
            _ => {
                if info.application {
                    self.unfilled.push(ty);
                }
                TypeKind::Object { fields: Vec::new() }
            }
        })
    }

    /// Those of the bases come first.
    fn fields(&mut self, ty: TypeId, tables: &mut Tables) -> Result<Vec<map::Field>> {
        let (universe, mut fields) = (self.universe, Vec::new());
        let owners: Vec<_> = if universe[ty].is_value_type() { vec![ty] } else { universe.lineage(ty)?.collect() };
        for owner in owners.into_iter().rev() {
            for place in &universe.layout(owner)?.fields {
                let field = Field { owner, token: place.token };
                let name = names::of_field(universe.field_info(field)?.name).into();
                fields.push(map::Field { name, ty: self.of_field(field, tables)?, offset: place.offset });
            }
        }
        // The items of a long tuple go on in its last field.
        if names::tuple_items(universe, ty).len() >= 8
            && let Some(rest) = fields.pop()
            && let TypeKind::Struct { fields: items, .. } = &tables[rest.ty].kind
        {
            for item in items {
                fields.push(map::Field {
                    name: format!("Item{}", fields.len() + 1),
                    ty: item.ty,
                    offset: rest.offset + item.offset,
                });
            }
        }
        if let (Some(count), &[map::Field { ty, .. }]) = (universe.inline_array_length(ty)?, &fields[..]) {
            let item = |index: u32| map::Field { name: index.to_string(), ty, offset: index * tables[ty].size };
            fields = (0..count.min(MAX_INLINE_ITEMS)).map(item).collect();
        }
        Ok(fields)
    }

    /// A delegate holds a table index, and a `Type` is a class's description: neither means anything in the source.
    fn has_fields_to_show(&self, class: TypeId) -> Result<bool> {
        Ok(!self.universe.is_delegate(class)? && self.universe.definition_name(class) != "System.RuntimeType")
    }

    fn note_view(&self, ty: TypeId, id: map::TypeId, tables: &mut Tables) {
        tables.heap.views.extend(views::of(self.universe, ty).map(|kind| View { ty: id, kind }));
    }
}

fn structure(fields: Vec<map::Field>) -> TypeKind {
    TypeKind::Struct { fields, prefix: None, custom_serializer: false }
}

fn primitive_kind(primitive: Primitive, bits: u32) -> TypeKind {
    use Primitive::*;
    match primitive {
        Void => TypeKind::Void,
        Boolean => TypeKind::Bool,
        Char => TypeKind::Char,
        Single | Double => TypeKind::Float,
        _ => {
            TypeKind::Integer { bits: Some(bits), signed: matches!(primitive, SByte | Int16 | Int32 | Int64 | IntPtr) }
        }
    }
}
