//! The compiler's types, with their layout on the stack. Each keeps its index.

use std::collections::HashMap;

use stackmark_map::{Field, Prefix, Type, TypeId, TypeKind, Variant};

use super::input::{Declaration, Instantiation, RawPrefix, RawType, Symbols};
use crate::producers::Inconsistency;

/// The tag of null in every union.
const NULL_TAG: i64 = 0;

pub(super) fn convert(symbols: &Symbols) -> Result<Vec<Type>, Inconsistency> {
    let instantiations = symbols.struct_instantiations.iter().chain(&symbols.alias_instantiations);
    let mut converter = Converter {
        raw: &symbols.unique_types,
        declarations: symbols.declarations.iter().map(|declaration| (&*declaration.name, declaration)).collect(),
        instantiations: instantiations.map(|instance| (instance.ty_idx, instance)).collect(),
        layouts: vec![None; symbols.unique_types.len()],
    };
    let mut types = Vec::new();
    for index in (0..converter.raw.len()).map(TypeId::from_index) {
        let (size, kind) = converter.layout(index)?;
        types.push(Type { name: converter.name(index)?, size, kind });
    }
    // The null of a tagged `T?` needs a type even where the program never names it.
    types.push(Type { name: "null".into(), size: 1, kind: TypeKind::Null });
    Ok(types)
}

struct Converter<'a> {
    raw: &'a [RawType],
    declarations: HashMap<&'a str, &'a Declaration>,
    instantiations: HashMap<TypeId, &'a Instantiation>,
    layouts: Vec<Option<(u32, TypeKind)>>,
}

impl<'a> Converter<'a> {
    fn raw(&self, index: TypeId) -> Result<&'a RawType, Inconsistency> {
        self.raw.get(index.index()).ok_or(Inconsistency("a type is not in the table"))
    }

    fn declaration(&self, name: &str) -> Result<&'a Declaration, Inconsistency> {
        self.declarations.get(name).copied().ok_or(Inconsistency("a type has no declaration"))
    }

    fn name(&self, index: TypeId) -> Result<String, Inconsistency> {
        let list = |items: &[TypeId], separator: &str| -> Result<String, Inconsistency> {
            Ok(items.iter().map(|&item| self.name(item)).collect::<Result<Vec<_>, _>>()?.join(separator))
        };
        Ok(match self.raw(index)? {
            RawType::Void => "void".into(),
            RawType::NullLiteral => "null".into(),
            RawType::Unknown => "unknown".into(),
            RawType::Bool => "bool".into(),
            RawType::Int => "int".into(),
            RawType::IntN { n } => format!("int{n}"),
            RawType::UintN { n } => format!("uint{n}"),
            RawType::VarintN { n } => format!("varint{n}"),
            RawType::VaruintN { n } => format!("varuint{n}"),
            RawType::Coins => "coins".into(),
            RawType::String => "string".into(),
            RawType::Address => "address".into(),
            RawType::AddressAny => "any_address".into(),
            RawType::AddressOpt => "address?".into(),
            RawType::BitsN { n } => format!("bits{n}"),
            RawType::Cell => "cell".into(),
            RawType::CellOf { inner_ty_idx } => format!("Cell<{}>", self.name(*inner_ty_idx)?),
            RawType::Slice => "slice".into(),
            RawType::Remaining => "RemainingBitsAndRefs".into(),
            RawType::Builder => "builder".into(),
            RawType::Callable => "continuation".into(),
            RawType::ArrayOf { inner_ty_idx } => format!("array<{}>", self.name(*inner_ty_idx)?),
            RawType::LispListOf { inner_ty_idx } => format!("lisp_list<{}>", self.name(*inner_ty_idx)?),
            RawType::ShapedTuple { items_ty_idx } => format!("[{}]", list(items_ty_idx, ", ")?),
            RawType::Tensor { items_ty_idx } => format!("({})", list(items_ty_idx, ", ")?),
            RawType::Map { key_ty_idx, value_ty_idx } => format!("map<{}>", list(&[*key_ty_idx, *value_ty_idx], ", ")?),
            RawType::Nullable { inner_ty_idx, .. } => format!("{}?", self.name(*inner_ty_idx)?),
            RawType::Union { variants, .. } => {
                list(&variants.iter().map(|variant| variant.variant_ty_idx).collect::<Vec<_>>(), " | ")?
            }
            RawType::GenericT { name_t: name } | RawType::Enum { enum_name: name } => name.clone(),
            RawType::Struct { struct_name: name, type_args_ty_idx }
            | RawType::Alias { alias_name: name, type_args_ty_idx } => match type_args_ty_idx {
                Some(arguments) => format!("{name}<{}>", list(arguments, ", ")?),
                None => name.clone(),
            },
        })
    }

    fn layout(&mut self, index: TypeId) -> Result<(u32, TypeKind), Inconsistency> {
        let raw = self.raw(index)?;
        if let Some(known) = &self.layouts[index.index()] {
            return Ok(known.clone());
        }
        // Stands in while the type is worked out, so that even one that held itself would come to an end.
        self.layouts[index.index()] = Some((1, TypeKind::Opaque));
        let layout = match raw {
            RawType::Void => (0, TypeKind::Void),
            RawType::NullLiteral => (1, TypeKind::Null),
            RawType::Unknown | RawType::GenericT { .. } | RawType::Union { stack_width: None, .. } => {
                (1, TypeKind::Opaque)
            }
            RawType::Bool => (1, TypeKind::Bool),
            RawType::Int => (1, TypeKind::Integer { bits: None, signed: true }),
            RawType::IntN { n } => (1, TypeKind::Integer { bits: Some(*n), signed: true }),
            RawType::UintN { n } => (1, TypeKind::Integer { bits: Some(*n), signed: false }),
            RawType::VarintN { n } => (1, TypeKind::VarInteger { bytes: *n, signed: true }),
            RawType::VaruintN { n } => (1, TypeKind::VarInteger { bytes: *n, signed: false }),
            RawType::Coins => (1, TypeKind::Coins),
            RawType::String => (1, TypeKind::String),
            RawType::Address => (1, TypeKind::Address { any: false }),
            RawType::AddressAny => (1, TypeKind::Address { any: true }),
            RawType::AddressOpt => {
                let address = self.raw.iter().position(|raw| matches!(raw, RawType::Address));
                (
                    1,
                    TypeKind::Nullable {
                        inner: TypeId::from_index(address.ok_or(Inconsistency("`address` is not a type"))?),
                    },
                )
            }
            RawType::BitsN { n } => (1, TypeKind::Bits { bits: *n }),
            RawType::Cell => (1, TypeKind::Cell { content: None }),
            RawType::CellOf { inner_ty_idx } => (1, TypeKind::Cell { content: Some(*inner_ty_idx) }),
            RawType::Slice | RawType::Remaining => (1, TypeKind::Slice),
            RawType::Builder => (1, TypeKind::Builder),
            RawType::Callable => (1, TypeKind::Callable),
            RawType::ArrayOf { inner_ty_idx } => (1, TypeKind::Array { element: *inner_ty_idx }),
            RawType::LispListOf { inner_ty_idx } => (1, TypeKind::List { element: *inner_ty_idx }),
            RawType::ShapedTuple { items_ty_idx } => (1, TypeKind::Tuple { items: items_ty_idx.clone() }),
            RawType::Map { key_ty_idx, value_ty_idx } => (1, TypeKind::Map { key: *key_ty_idx, value: *value_ty_idx }),
            RawType::Tensor { items_ty_idx } => {
                let (size, fields) =
                    self.fields(items_ty_idx.iter().enumerate().map(|(at, &ty)| (at.to_string(), ty)))?;
                (size, TypeKind::Tensor { fields })
            }
            RawType::Nullable { inner_ty_idx, stack_type_id: Some(tag), stack_width: Some(size) } => {
                let present = self.variant(*inner_ty_idx, *tag, *size, Some(Prefix { value: 1, bits: 1 }))?;
                let prefix = Some(Prefix { value: 0, bits: 1 });
                union(
                    *size,
                    vec![present, Variant { ty: TypeId::from_index(self.raw.len()), tag: NULL_TAG, offset: 0, prefix }],
                )
            }
            RawType::Nullable { inner_ty_idx, .. } => (1, TypeKind::Nullable { inner: *inner_ty_idx }),
            RawType::Union { variants, stack_width: Some(size) } => {
                let variants = variants.iter().map(|variant| {
                    let tag = variant.stack_type_id.ok_or(Inconsistency("a union's variant has no tag"))?;
                    let prefix = prefix(variant.prefix).filter(|_| variant.is_prefix_implicit);
                    self.variant(variant.variant_ty_idx, tag, *size, prefix)
                });
                union(*size, variants.collect::<Result<_, _>>()?)
            }
            RawType::Struct { struct_name: name, .. } => {
                let (declaration, instance) = (self.declaration(name)?, self.instantiations.get(&index).copied());
                let concrete =
                    instance.and_then(|instance| instance.monomorphic_fields_ty_idx.as_deref()).unwrap_or(&[]);
                let (size, fields) = self.fields(
                    declaration
                        .fields
                        .iter()
                        .enumerate()
                        .map(|(at, field)| (field.name.clone(), concrete.get(at).copied().unwrap_or(field.ty_idx))),
                )?;
                let custom_serializer = has_custom_serializer(declaration, instance);
                (size, TypeKind::Struct { fields, prefix: declaration.prefix.and_then(prefix), custom_serializer })
            }
            RawType::Alias { alias_name: name, .. } => {
                let (declaration, instance) = (self.declaration(name)?, self.instantiations.get(&index).copied());
                let target =
                    instance.and_then(|instance| instance.monomorphic_target_ty_idx).or(declaration.target_ty_idx);
                let target = target.ok_or(Inconsistency("an alias has no target"))?;
                let custom_serializer = has_custom_serializer(declaration, instance);
                (self.layout(target)?.0, TypeKind::Alias { target, custom_serializer })
            }
            RawType::Enum { enum_name } => {
                let declaration = self.declaration(enum_name)?;
                let underlying = declaration.target_ty_idx.ok_or(Inconsistency("an enum has no encoding"))?;
                let custom_serializer = has_custom_serializer(declaration, None);
                (1, TypeKind::Enum { underlying, members: declaration.members.clone(), custom_serializer })
            }
        };
        self.layouts[index.index()] = Some(layout.clone());
        Ok(layout)
    }

    fn fields(&mut self, named: impl Iterator<Item = (String, TypeId)>) -> Result<(u32, Vec<Field>), Inconsistency> {
        let mut size = 0;
        let mut fields = Vec::new();
        for (name, ty) in named {
            fields.push(Field { name, ty, offset: size });
            size += self.layout(ty)?.0;
        }
        Ok((size, fields))
    }

    /// A variant ends just below the tag; nulls pad it from beneath.
    fn variant(
        &mut self,
        ty: TypeId,
        tag: i64,
        union_size: u32,
        prefix: Option<Prefix>,
    ) -> Result<Variant, Inconsistency> {
        let offset = union_size.saturating_sub(1 + self.layout(ty)?.0);
        Ok(Variant { ty, tag, offset, prefix })
    }
}

fn union(size: u32, variants: Vec<Variant>) -> (u32, TypeKind) {
    (size, TypeKind::Union { tag_offset: size.saturating_sub(1), variants })
}

fn prefix(raw: RawPrefix) -> Option<Prefix> {
    Some(Prefix { value: raw.prefix_num.try_into().ok()?, bits: raw.prefix_len.try_into().ok()? })
}

fn has_custom_serializer(declaration: &Declaration, instance: Option<&Instantiation>) -> bool {
    declaration.custom_pack_unpack.is_some() || instance.is_some_and(|instance| instance.custom_pack_unpack.is_some())
}
