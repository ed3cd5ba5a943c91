//! What all instances of a type share, and the bases and interfaces of each.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;
use stackmark_cil::{Primitive, Reader, Table, Token, rows};

use super::{AssemblyId, Context, Def, Form, TypeId, Universe, cached};
use crate::Result;

const INTERFACE: u32 = 0x20;
const ABSTRACT: u32 = 0x80;
const SEALED: u32 = 0x100;
const BEFORE_FIELD_INIT: u32 = 0x10_0000;

/// What a vector implements for its element type.
const VECTOR_INTERFACES: [&str; 5] = ["IList", "ICollection", "IEnumerable", "IReadOnlyList", "IReadOnlyCollection"];

/// The kind of a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// A number, `bool`, `char` or `void`.
    Primitive(Primitive),
    Enum,
    Struct,
    Nullable,
    /// Strings and delegates too.
    Class,
    Interface,
    Array,
    Pointer,
    ByRef,
}

type ByName<'a, T> = FxHashMap<&'a str, Vec<T>>;

/// A `TypeDef`.
pub struct Definition<'a> {
    /// As reflection spells it: ``System.Collections.Generic.List`1+Enumerator``.
    pub name: String,
    pub category: Category,
    pub flags: u32,
    /// For each type parameter: 1 if it is `out`, 2 if it is `in`, and otherwise 0.
    pub variance: Vec<u16>,
    methods: OnceCell<ByName<'a, Token>>,
    explicit: OnceCell<ByName<'a, (Token, Token)>>,
}

impl Definition<'_> {
    pub fn is_sealed(&self) -> bool {
        self.flags & SEALED != 0
    }

    pub fn is_abstract(&self) -> bool {
        self.flags & ABSTRACT != 0
    }

    /// Whether its static constructor may wait until a static field is used.
    pub fn is_before_field_init(&self) -> bool {
        self.flags & BEFORE_FIELD_INIT != 0
    }
}

impl<'a> Universe<'a> {
    pub fn definition(&self, def: Def) -> Result<&Definition<'a>> {
        if let Some(definition) = self.definitions.get(&def) {
            return Ok(definition);
        }
        let metadata = &self[def.assembly].metadata;
        let row = metadata.get::<rows::TypeDef>(def.token)?;
        // This refuses a type that is nested in itself.
        metadata.type_name(def.token, &[])?;
        let (namespace, simple) = metadata.type_name_parts(def.token)?;
        let name = match metadata.enclosing_type(def.token)? {
            Some(outer) => format!("{}+{simple}", self.definition(def.sibling(outer))?.name),
            None if namespace.is_empty() => simple.into(),
            None => format!("{namespace}.{simple}"),
        };
        let base = match row.extends.is_nil() || row.extends.is(Table::TypeSpec) {
            true => ("", ""),
            false => metadata.type_name_parts(row.extends)?,
        };
        let core = name.strip_prefix("System.").filter(|_| def.assembly == AssemblyId::CORE);
        let category = match (base, core) {
            _ if row.flags & INTERFACE != 0 => Category::Interface,
            (("System", "Enum"), _) => Category::Enum,
            (_, Some("Enum")) => Category::Class,
            (_, Some("Nullable`1")) => Category::Nullable,
            (_, Some("TypedReference")) => Category::Struct,
            (("System", "ValueType"), _) => {
                core.and_then(Primitive::from_name).map_or(Category::Struct, Category::Primitive)
            }
            _ => Category::Class,
        };
        let parameters = metadata.owned(Table::GenericParam, def.token);
        let variance = parameters.map(|token| Ok(metadata.get::<rows::GenericParam>(token)?.flags & 3));
        let variance = variance.collect::<Result<_>>()?;
        let definition = Definition {
            name,
            category,
            flags: row.flags,
            variance,
            methods: OnceCell::new(),
            explicit: OnceCell::new(),
        };
        Ok(self.definitions.insert(def, Box::new(definition)))
    }

    /// The definition of a named type.
    pub fn definition_of(&self, ty: TypeId) -> Option<&Definition<'a>> {
        self.definitions.get(&self[ty].def()?)
    }

    /// [`Definition::name`], or nothing for a type without a definition.
    pub fn definition_name(&self, ty: TypeId) -> &str {
        self.definition_of(ty).map_or("", |definition| &definition.name)
    }

    /// The `MethodDef`s of this name that a type itself declares.
    pub fn methods_named(&self, def: Def, name: &str) -> Result<&[Token]> {
        let metadata = &self[def.assembly].metadata;
        let index = cached(&self.definition(def)?.methods, || {
            let mut index = ByName::default();
            for token in metadata.owned(Table::MethodDef, def.token) {
                index.entry(metadata.string(metadata.get::<rows::MethodDef>(token)?.name)?).or_default().push(token);
            }
            Ok(index)
        })?;
        Ok(index.get(name).map_or(&[], Vec::as_slice))
    }

    /// A type's explicit overrides of methods of this name: each declaration, with its body.
    pub(super) fn explicit_overrides(&self, def: Def, name: &str) -> Result<&[(Token, Token)]> {
        let metadata = &self[def.assembly].metadata;
        let index = cached(&self.definition(def)?.explicit, || {
            let mut index = ByName::default();
            for token in metadata.owned(Table::MethodImpl, def.token) {
                let row = metadata.get::<rows::MethodImpl>(token)?;
                let name = match row.declaration.is(Table::MemberRef) {
                    true => metadata.get::<rows::MemberRef>(row.declaration)?.name,
                    false => metadata.get::<rows::MethodDef>(row.declaration)?.name,
                };
                index.entry(metadata.string(name)?).or_default().push((row.declaration, row.body));
            }
            Ok(index)
        })?;
        Ok(index.get(name).map_or(&[], Vec::as_slice))
    }

    /// What a type's own tokens mean.
    pub fn context_of(&self, ty: TypeId, def: Def) -> Context<'_> {
        Context { assembly: def.assembly, type_arguments: self[ty].arguments(), method_arguments: &[] }
    }

    pub fn base(&self, ty: TypeId) -> Result<Option<TypeId>> {
        let find = || match self[ty].form {
            Form::Named(def, _) => {
                let extends = self[def.assembly].metadata.get::<rows::TypeDef>(def.token)?.extends;
                let base = (!extends.is_nil()).then(|| self.type_of(self.context_of(ty, def), extends)).transpose()?;
                base.map(|base| self.nested(ty, || self.base(base))).transpose()?;
                Ok(base)
            }
            Form::Vector(_) | Form::Array(..) => self.core("System.Array", &[]).map(Some),
            _ => Ok(None),
        };
        cached(&self[ty].base, find).copied()
    }

    /// The base of a generic definition, unless that is generic too, and so may name the definition's parameters.
    pub fn base_of_definition(&self, ty: TypeId) -> Result<Option<TypeId>> {
        let Some(def) = self[ty].def() else { return Ok(None) };
        let extends = self[def.assembly].metadata.get::<rows::TypeDef>(def.token)?.extends;
        if extends.is_nil() || extends.is(Table::TypeSpec) {
            return Ok(None);
        }
        self.type_of(Context::open(def.assembly), extends).map(Some)
    }

    /// The type, then each of its bases.
    pub fn lineage(&self, ty: TypeId) -> Result<impl Iterator<Item = TypeId>> {
        self.base(ty)?;
        Ok(std::iter::successors(Some(ty), |&ty| self[ty].base.get().copied().flatten()))
    }

    /// The interfaces that a type itself lists.
    pub(super) fn listed_interfaces(&self, ty: TypeId) -> Result<Vec<TypeId>> {
        match self[ty].form {
            Form::Named(def, _) => {
                let metadata = &self[def.assembly].metadata;
                let interface = |token| Ok(metadata.get::<rows::InterfaceImpl>(token)?.interface);
                let interface =
                    |token| interface(token).and_then(|token| self.type_of(self.context_of(ty, def), token));
                metadata.owned(Table::InterfaceImpl, def.token).map(interface).collect()
            }
            Form::Vector(element) if self[element].category != Category::Pointer => {
                let generic = |name| self.core(&format!("System.Collections.Generic.{name}`1"), &[element]);
                VECTOR_INTERFACES.into_iter().map(generic).collect()
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Every interface of a type, inherited ones included.
    pub fn interfaces(&self, ty: TypeId) -> Result<&[TypeId]> {
        let find = || {
            let mut all = Vec::new();
            let listed = self.listed_interfaces(ty)?;
            for &source in self.base(ty)?.iter().chain(&listed) {
                let own = listed.contains(&source).then_some(&source);
                for interface in own.into_iter().chain(self.nested(ty, || self.interfaces(source))?) {
                    if !all.contains(interface) {
                        all.push(*interface);
                    }
                }
            }
            Ok(all)
        };
        cached(&self[ty].interfaces, find).map(Vec::as_slice)
    }

    /// Whether every value of this static type has exactly this class, or is null.
    pub fn is_exact(&self, ty: TypeId) -> bool {
        match self[ty].form {
            // Arrays of integers and enums stand in for one another.
            Form::Vector(element) | Form::Array(element, _) => {
                !matches!(self[element].category, Category::Primitive(_) | Category::Enum) && self.is_exact(element)
            }
            _ => self.definition_of(ty).is_some_and(|it| it.is_sealed() && it.variance.iter().all(|&way| way == 0)),
        }
    }

    /// Whether it is a generic type without its arguments, as `typeof(List<>)` gives.
    pub fn is_generic_definition(&self, ty: TypeId) -> bool {
        self.definition_of(ty).is_some_and(|it| it.variance.len() != self[ty].arguments().len())
    }

    /// The `T` of a `T?`.
    pub fn nullable_of(&self, ty: TypeId) -> Option<TypeId> {
        self[ty].arguments().first().copied().filter(|_| self[ty].category == Category::Nullable)
    }

    pub fn is_delegate(&self, ty: TypeId) -> Result<bool> {
        Ok(self.base(ty)?.is_some_and(|base| self.definition_name(base) == "System.MulticastDelegate"))
    }

    /// The value of a type's attribute of this simple name.
    pub fn attribute(&self, ty: TypeId, name: &str) -> Result<Option<&'a [u8]>> {
        self[ty].def().map_or(Ok(None), |def| self[def.assembly].attribute(def.token, name))
    }

    /// Whether it is a `ref struct`.
    pub fn is_by_ref_like(&self, ty: TypeId) -> Result<bool> {
        Ok(self[ty].category == Category::Struct && self.attribute(ty, "IsByRefLikeAttribute")?.is_some())
    }

    /// An enum's integer type; any other type itself.
    pub fn underlying(&self, ty: TypeId) -> Result<TypeId> {
        Ok(match self[ty].category {
            Category::Enum => self.layout(ty)?.fields.first().map_or(ty, |field| field.ty),
            _ => ty,
        })
    }

    /// An enum's names in the order of their declaration, with their bits zero-extended.
    pub fn enum_members(&self, def: Def) -> Result<Vec<(&'a str, u64)>> {
        let metadata = &self[def.assembly].metadata;
        let mut members = Vec::new();
        for field in metadata.owned(Table::Field, def.token) {
            if let Some(constant) = metadata.owned(Table::Constant, field).next() {
                let bytes = metadata.blob(metadata.get::<rows::Constant>(constant)?.value)?;
                let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
                members.push((metadata.string(metadata.get::<rows::Field>(field)?.name)?, bits));
            }
        }
        Ok(members)
    }

    /// How many times an `InlineArray` struct repeats its field.
    pub fn inline_array_length(&self, ty: TypeId) -> Result<Option<u32>> {
        let value = self.attribute(ty, "InlineArrayAttribute")?;
        Ok(value.map(|value| Reader::new(value, "attribute").u32()).transpose()?)
    }
}
