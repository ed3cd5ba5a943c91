//! The types of constants.
//!
//! The map has only the types that the code's variables and the contract's interface use, so the rest are built from
//! their declarations. Unions and generic types are not: only the compiler knows their layout. A struct that is built
//! here has no prefix, so that no tool takes it for a message of the contract.

use num_bigint::BigInt;
use stackmark_map::{EnumMember, Field, Type, TypeId, TypeKind};
use stackmark_tvm_asm::limits::descend;

use super::literals::Strings;
use super::{Evaluator, Syntax, Value};
use crate::constants::Entry;
use crate::syntax::tolk::Kind;
use crate::syntax::tolk::spelling::{outside_brackets, primitive};

impl<'a> Evaluator<'a> {
    pub(super) fn unaliased(&self, ty: TypeId) -> &Type {
        match self.types[ty.index()].kind {
            TypeKind::Alias { target, .. } => self.unaliased(target),
            _ => &self.types[ty.index()],
        }
    }

    /// The fields of a struct or a tensor.
    pub(super) fn fields(&self, ty: TypeId) -> Option<Vec<Field>> {
        match &self.unaliased(ty).kind {
            TypeKind::Struct { fields, .. } | TypeKind::Tensor { fields } => Some(fields.clone()),
            _ => None,
        }
    }

    pub(super) fn field_of(&self, whole: &Value, field: &Field) -> Value {
        let entries = whole.entries.iter().skip(field.offset as usize).take(self.types[field.ty.index()].size as usize);
        Value { ty: field.ty, entries: entries.cloned().collect() }
    }

    /// The entries that `value` has as a `to`, unless the compiler may add or change some.
    pub(super) fn convert(&self, value: &Value, to: TypeId) -> Option<Vec<Option<Entry>>> {
        let (source, target) = (self.unaliased(value.ty), self.unaliased(to));
        if source == target {
            return Some(value.entries.clone());
        }
        if let (TypeKind::Tensor { fields: sources }, TypeKind::Tensor { fields: targets }) =
            (&source.kind, &target.kind)
            && sources.len() == targets.len()
        {
            let mut entries = Vec::new();
            for (source, target) in sources.iter().zip(targets) {
                let converted = self.convert(&self.field_of(value, source), target.ty);
                entries.extend(converted.unwrap_or_else(|| self.unknown(target.ty)));
            }
            return Some(entries);
        }
        let [Some(entry)] = value.entries.as_slice() else { return None };
        self.can_hold(to, entry).then(|| value.entries.clone())
    }

    /// Whether a value of this type is just one entry, which may be `entry`.
    fn can_hold(&self, ty: TypeId, entry: &Entry) -> bool {
        use TypeKind::{Address, Bits, Bool, Coins, Enum, Integer, Nullable, Slice, VarInteger};
        match (&self.unaliased(ty).kind, entry) {
            (Nullable { .. } | TypeKind::Null, Entry::Null) => true,
            (Nullable { inner }, _) => self.can_hold(*inner, entry),
            (Integer { .. } | VarInteger { .. } | Coins | Bool | Enum { .. }, Entry::Integer(_)) => true,
            (Slice | Bits { .. } | Address { .. }, Entry::Slice(_)) => true,
            (TypeKind::String, Entry::Text(_)) => true,
            _ => false,
        }
    }

    /// The type with this spelling, if its layout is known.
    pub(super) fn resolve(&mut self, spelling: &'a str) -> Option<TypeId> {
        let spelling = spelling.trim();
        if let Some(&known) = self.resolved.get(spelling) {
            return known;
        }
        self.resolved.insert(spelling, None);
        let ty = match self.types.iter().position(|ty| ty.name == spelling && ty.kind != TypeKind::Opaque) {
            Some(index) => TypeId::from_index(index),
            None => descend(|| self.build(spelling))?,
        };
        self.resolved.insert(spelling, Some(ty));
        Some(ty)
    }

    /// A type for a constant whose value is not known.
    pub(super) fn resolve_or_opaque(&mut self, spelling: &'a str) -> TypeId {
        self.resolve(spelling).unwrap_or_else(|| self.add(spelling, 1, TypeKind::Opaque))
    }

    fn build(&mut self, spelling: &'a str) -> Option<TypeId> {
        if outside_brackets(spelling, b'|').len() > 1 || spelling.contains("->") {
            return None;
        }
        let kind = match spelling {
            "null" => Some(TypeKind::Null),
            // Before Tolk 1.3 it is a name like any other.
            "string" if self.strings != Strings::Slices => Some(TypeKind::String),
            _ => primitive(spelling),
        };
        if let Some(kind) = kind {
            return Some(self.add(spelling, 1, kind));
        }
        if let Some(inner) = spelling.strip_suffix('?') {
            let inner = self.resolve(inner)?;
            // A struct or a tensor may need a tag to tell it from null.
            let is_one_entry = self.fields(inner).is_none() && self.types[inner.index()].size == 1;
            return is_one_entry.then(|| self.add(spelling, 1, TypeKind::Nullable { inner }));
        }
        if let Some(list) = spelling.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
            let items = outside_brackets(list, b',').into_iter().map(|item| self.resolve(item));
            let items = items.collect::<Option<Vec<_>>>()?;
            return Some(if let [only] = items[..] { only } else { self.add_tensor(&items) });
        }

        let &(node, text) = self.declared.get(spelling)?;
        let name = node.children.iter().find(|child| child.kind == Kind::Name)?;
        let is_generic = text.get(name.range.end..)?.trim_start().starts_with('<');
        match node.kind {
            _ if is_generic => None,
            Kind::Enum => self.build_enum(spelling, (node, text)),
            Kind::TypeAlias => {
                let target = self.resolve(node.child(1)?.text(text))?;
                let size = self.types[target.index()].size;
                Some(self.add(spelling, size, TypeKind::Alias { target, custom_serializer: false }))
            }
            Kind::Struct => {
                let mut declared = Vec::new();
                for field in node.children.iter().filter(|child| child.kind == Kind::StructField) {
                    declared.push((field.name(text)?.to_owned(), self.resolve(field.child(1)?.text(text))?));
                }
                let (size, fields) = self.lay_out(declared);
                Some(self.add(spelling, size, TypeKind::Struct { fields, prefix: None, custom_serializer: false }))
            }
            _ => None,
        }
    }

    /// A member without a value has the one after that of the member before it.
    fn build_enum(&mut self, name: &str, (node, text): Syntax<'a>) -> Option<TypeId> {
        let mut members = Vec::new();
        let mut next = BigInt::ZERO;
        for member in node.children.iter().filter(|child| child.kind == Kind::EnumMember) {
            let value = match member.child(1) {
                Some(expression) => self.integer((expression, text))?.1,
                None => next,
            };
            members.push(EnumMember { name: member.name(text)?.to_owned(), value: value.to_string() });
            next = value + 1;
        }
        let underlying = self.resolve(node.child(1).map_or("int", |ty| ty.text(text)))?;
        Some(self.add(name, 1, TypeKind::Enum { underlying, members, custom_serializer: false }))
    }

    pub(super) fn add_tensor(&mut self, items: &[TypeId]) -> TypeId {
        let names: Vec<&str> = items.iter().map(|item| self.types[item.index()].name.as_str()).collect();
        let name = format!("({})", names.join(", "));
        let (size, fields) = self.lay_out(items.iter().enumerate().map(|(index, &ty)| (index.to_string(), ty)));
        self.add(&name, size, TypeKind::Tensor { fields })
    }

    /// Puts fields one after another, and gives their whole size too.
    fn lay_out(&self, declared: impl IntoIterator<Item = (String, TypeId)>) -> (u32, Vec<Field>) {
        let (mut size, mut fields) = (0, Vec::new());
        for (name, ty) in declared {
            fields.push(Field { name, ty, offset: size });
            size += self.types[ty.index()].size;
        }
        (size, fields)
    }

    fn add(&mut self, name: &str, size: u32, kind: TypeKind) -> TypeId {
        let ty = Type { name: name.to_owned(), size, kind };
        match self.types.iter().position(|known| *known == ty) {
            Some(index) => TypeId::from_index(index),
            None => TypeId::push(self.types, ty),
        }
    }
}
