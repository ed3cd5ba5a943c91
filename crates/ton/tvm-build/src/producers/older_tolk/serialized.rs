//! The types of the storage and of messages, from their declarations.
//!
//! These compilers tell nothing of types, but how a struct is serialized follows from its source. The types that are
//! made here describe data in cells and never a variable, so a union may have a layout of our own choosing. A type
//! whose serialization we cannot tell is left out, with all that embeds it: such data is shown raw.

use std::collections::{HashMap, HashSet};

use num_bigint::BigInt;
use stackmark_map::{EnumMember, Field, Prefix, Type, TypeId, TypeKind, Variant};

use crate::producers::tolk_source::files::Sources;
use crate::producers::tolk_source::storage::storage_structs;
use crate::syntax::tolk::spelling::outside_brackets;
use crate::syntax::tolk::{Kind, Node};

/// How many types within types are followed.
const DEPTH: u32 = 32;

/// Adds the structs that have an opcode and those of the storage to `types`, and gives the latter.
pub(super) fn add_types(sources: &Sources, version: &str, types: &mut Vec<Type>) -> Vec<TypeId> {
    let mut builder = Builder {
        declared: HashMap::new(),
        custom: HashSet::new(),
        has_wide_addresses: ["0.", "1.0.", "1.1."].iter().any(|older| version.starts_with(older)),
        resolved: HashMap::new(),
        depth: 0,
        types,
    };
    let mut messages = Vec::new();
    for (node, text) in sources.declarations() {
        if let (Kind::Struct | Kind::TypeAlias | Kind::Enum, Some(name)) = (node.kind, node.name(text)) {
            builder.declared.insert(name, (node, text));
            messages.extend(opcode(node, text).filter(|prefix| prefix.bits == 32).map(|_| name));
        }
    }
    for file in &sources.files {
        for function in file.tree.functions() {
            if matches!(function.name.name(file.text()), Some("packToBuilder" | "unpackFromSlice")) {
                builder.custom.extend(function.receiver.map(|receiver| receiver.text(file.text())));
            }
        }
    }
    for name in messages {
        builder.resolve(name);
    }
    storage_structs(sources).into_iter().filter_map(|name| builder.resolve(name)).collect()
}

struct Builder<'a> {
    /// Structs, aliases and enums, each with its file's text.
    declared: HashMap<&'a str, (&'a Node, &'a str)>,
    /// The types that the program serializes with functions of its own.
    custom: HashSet<&'a str>,
    /// Before Tolk 1.2, an `address` could also be external or none.
    has_wide_addresses: bool,
    resolved: HashMap<&'a str, Option<TypeId>>,
    depth: u32,
    types: &'a mut Vec<Type>,
}

impl<'a> Builder<'a> {
    fn resolve(&mut self, spelling: &'a str) -> Option<TypeId> {
        let spelling = spelling.trim();
        if let Some(&known) = self.resolved.get(spelling) {
            return known;
        }
        if self.depth == DEPTH || self.custom.contains(spelling) {
            return None;
        }
        // A type that refers to itself finds this, and has a raw cell there.
        self.resolved.insert(spelling, None);
        self.depth += 1;
        let ty = self.build(spelling).map(|(size, kind)| self.add(spelling, size, kind));
        self.depth -= 1;
        self.resolved.insert(spelling, ty);
        ty
    }

    /// How many stack entries a type takes, and what it is.
    fn build(&mut self, spelling: &'a str) -> Option<(u32, TypeKind)> {
        let mut variants = outside_brackets(spelling, b'|');
        variants.retain(|variant| !variant.trim().is_empty());
        if variants.len() > 1 {
            return self.union(&variants);
        }
        if let Some(inner) = spelling.strip_suffix('?') {
            return self.union(&[inner, "null"]);
        }
        let arguments = |generic| spelling.strip_prefix(generic)?.strip_suffix('>');
        if let Some(content) = arguments("Cell<") {
            return Some((1, TypeKind::Cell { content: self.resolve(content) }));
        }
        if let Some(&[key, value]) = arguments("map<").map(|both| outside_brackets(both, b',')).as_deref() {
            let kind = match self.resolve(key).zip(self.resolve(value)) {
                Some((key, value)) => TypeKind::Map { key, value },
                None => TypeKind::Nullable { inner: self.resolve("cell")? },
            };
            return Some((1, kind));
        }
        if let Some(kind) = self.scalar(spelling) {
            return Some((1, kind));
        }

        let &(node, text) = self.declared.get(spelling)?;
        match node.kind {
            Kind::TypeAlias => {
                let target = self.resolve(node.child(1)?.text(text))?;
                Some((self.types[target.index()].size, TypeKind::Alias { target, custom_serializer: false }))
            }
            Kind::Enum => Some((1, self.enumeration(node, text)?)),
            _ => self.structure(node, text),
        }
    }

    fn scalar(&self, spelling: &str) -> Option<TypeKind> {
        let width = |prefix| spelling.strip_prefix(prefix)?.parse::<u32>().ok();
        Some(match spelling {
            "coins" => TypeKind::Coins,
            "bool" => TypeKind::Bool,
            "cell" => TypeKind::Cell { content: None },
            "slice" => TypeKind::Slice,
            "address" => TypeKind::Address { any: self.has_wide_addresses },
            "any_address" => TypeKind::Address { any: true },
            _ if let Some(bytes) = width("varuint").or(width("varint")) => {
                TypeKind::VarInteger { bytes, signed: spelling.starts_with("varint") }
            }
            _ if let Some(bits) = width("bits") => TypeKind::Bits { bits },
            _ if let Some(bytes) = width("bytes") => TypeKind::Bits { bits: bytes.checked_mul(8)? },
            _ => TypeKind::Integer { bits: Some(width("int").or(width("uint"))?), signed: spelling.starts_with('i') },
        })
    }

    fn structure(&mut self, node: &'a Node, text: &'a str) -> Option<(u32, TypeKind)> {
        let prefix = if node.child(0).is_some() { Some(opcode(node, text)?) } else { None };
        let (mut fields, mut size) = (Vec::new(), 0u32);
        for field in node.children.iter().filter(|child| child.kind == Kind::StructField) {
            let ty = self.resolve(field.child(1)?.text(text))?;
            fields.push(Field { name: field.name(text)?.to_owned(), ty, offset: size });
            size = size.checked_add(self.types[ty.index()].size).filter(|size| *size <= u32::from(u8::MAX))?;
        }
        Some((size, TypeKind::Struct { fields, prefix, custom_serializer: false }))
    }

    /// Without a type of its own, an enum takes the fewest bits that hold all its members.
    fn enumeration(&mut self, node: &'a Node, text: &'a str) -> Option<TypeKind> {
        let mut values: Vec<(&str, BigInt)> = Vec::new();
        for member in node.children.iter().filter(|child| child.kind == Kind::EnumMember) {
            let value = match member.child(1) {
                Some(literal) if literal.kind == Kind::Integer => literal.integer(text)?,
                Some(_) => return None,
                None => values.last().map_or(BigInt::ZERO, |(_, before)| before + 1),
            };
            values.push((member.name(text)?, value));
        }
        let underlying = match node.child(1) {
            Some(ty) => self.resolve(ty.text(text))?,
            None => {
                let signed = values.iter().any(|(_, value)| *value < BigInt::ZERO);
                let magnitude = |value: &BigInt| if *value < BigInt::ZERO { (!value).bits() } else { value.bits() };
                let widest = values.iter().map(|(_, value)| magnitude(value)).max()?;
                let bits = u32::try_from(widest + u64::from(signed)).ok()?.max(1);
                let name = format!("{}int{bits}", if signed { "" } else { "u" });
                self.add(&name, 1, TypeKind::Integer { bits: Some(bits), signed })
            }
        };
        let member = |(name, value): (&str, BigInt)| EnumMember { name: name.to_owned(), value: value.to_string() };
        Some(TypeKind::Enum { underlying, members: values.into_iter().map(member).collect(), custom_serializer: false })
    }

    /// One type or null, two types without opcodes, or structs that all have one.
    fn union(&mut self, spellings: &[&'a str]) -> Option<(u32, TypeKind)> {
        let bit = |value| Some(Prefix { value, bits: 1 });
        let variants: Vec<(TypeId, Option<Prefix>)> = match spellings.iter().map(|it| it.trim()).collect::<Vec<_>>()[..]
        {
            [inner, "null"] | ["null", inner] => {
                let inner = self.resolve(inner)?;
                match self.unaliased(inner) {
                    TypeKind::Struct { .. } | TypeKind::Map { .. } => {}
                    // The compiler merges the two unions.
                    TypeKind::Union { .. } | TypeKind::Nullable { .. } => return None,
                    _ => return Some((1, TypeKind::Nullable { inner })),
                }
                vec![(self.add("null", 1, TypeKind::Null), bit(0)), (inner, bit(1))]
            }
            _ => {
                let types = spellings.iter().map(|spelling| self.resolve(spelling)).collect::<Option<Vec<_>>>()?;
                let kinds: Vec<_> = types.iter().map(|&ty| self.unaliased(ty)).collect();
                let with_opcodes =
                    kinds.iter().filter(|it| matches!(it, TypeKind::Struct { prefix: Some(_), .. })).count();
                let is_nested = kinds.iter().any(|it| matches!(it, TypeKind::Union { .. } | TypeKind::Nullable { .. }));
                match types[..] {
                    _ if with_opcodes == types.len() => types.into_iter().map(|ty| (ty, None)).collect(),
                    [left, right] if with_opcodes == 0 && !is_nested => vec![(left, bit(0)), (right, bit(1))],
                    _ => return None,
                }
            }
        };
        let tag_offset = variants.iter().map(|(ty, _)| self.types[ty.index()].size).max()?;
        let variants = (0..).zip(variants).map(|(tag, (ty, prefix))| Variant { ty, tag, offset: 0, prefix });
        Some((tag_offset + 1, TypeKind::Union { tag_offset, variants: variants.collect() }))
    }

    fn unaliased(&self, ty: TypeId) -> &TypeKind {
        match &self.types[ty.index()].kind {
            TypeKind::Alias { target, .. } => self.unaliased(*target),
            kind => kind,
        }
    }

    fn add(&mut self, name: &str, size: u32, kind: TypeKind) -> TypeId {
        let ty = Type { name: name.to_owned(), size, kind };
        match self.types.iter().position(|known| *known == ty) {
            Some(index) => TypeId::from_index(index),
            None => TypeId::push(self.types, ty),
        }
    }
}

/// The bits that open a struct. It has as many as its literal has digits for.
fn opcode(declaration: &Node, text: &str) -> Option<Prefix> {
    let literal = declaration.child(0).filter(|first| first.kind == Kind::Integer)?;
    let (base, digits) = literal.text(text).split_at_checked(2)?;
    let bits_per_digit = match base {
        "0x" => 4,
        "0b" => 1,
        _ => return None,
    };
    let bits = u32::try_from(digits.replace('_', "").len() * bits_per_digit).ok()?;
    Some(Prefix { value: literal.integer(text)?.try_into().ok()?, bits })
}
