//! Values that the syntax gives: literals, and copies of other variables. They are known even where no code makes them.

use num_bigint::BigInt;
use stackmark_map::{Assignment, Constant, Extent, MarkId, Original, Tables, Type, TypeId, TypeKind, Variant};

use super::bindings::Binding;
use super::writes::follow_fields;
use super::{Path, Walker};
use crate::lower::outline::Referent;
use crate::syntax::{Kind, Node};

impl<'a> Walker<'a, '_> {
    /// Says that, as `mark` is left, the part of `target` with this offset and type becomes `value`, an expression of
    /// the function copy `copy`. Nothing may be written between its evaluation and then.
    pub(super) fn give(
        &mut self,
        path: &mut Path<'a>,
        mark: MarkId,
        copy: usize,
        value: &'a Node,
        target: &Binding,
        (offset, ty): (u32, TypeId),
    ) {
        let text = self.copies[copy].outline.file.text();
        if let Some((original, _)) = self.named(copy, value).filter(|&(_, named)| same_layout(self.tables, named, ty)) {
            let part = Some(Extent { offset, size: self.tables[ty].size });
            let part = part.filter(|part| part.size != self.tables[self.tables[target.variable].ty].size);
            let assigns = &mut self.tables[mark].assigns;
            assigns.retain(|unknown| *unknown != Assignment::new(target.variable, part));
            return assigns.push(Assignment { variable: target.variable, part, copy_of: Some(original) });
        }
        match (value.kind, &self.tables.unaliased(ty).kind) {
            (Kind::Object, TypeKind::Struct { fields, .. }) | (Kind::Tensor, TypeKind::Tensor { fields }) => {
                let fields = fields.clone();
                let items = if value.kind == Kind::Object { value.child(1) } else { Some(value) };
                for (index, item) in items.iter().flat_map(|items| &items.children).enumerate() {
                    let (field, item) = match (item.kind, item.children.last()) {
                        (Kind::Field, Some(inner)) => {
                            let name = item.name(text).or(inner.name(text));
                            (fields.iter().find(|field| Some(field.name.as_str()) == name), inner)
                        }
                        _ => (fields.get(index), item),
                    };
                    if let Some(field) = field {
                        self.give(path, mark, copy, item, target, (offset + field.offset, field.ty));
                    }
                }
            }
            (_, TypeKind::Union { tag_offset, variants }) => {
                let is_variant = |variant: &&Variant| match (value.kind, &self.tables.unaliased(variant.ty).kind) {
                    (Kind::Null, kind) => *kind == TypeKind::Null,
                    // Of several structs, the syntax may not say which.
                    (Kind::Object, kind) => {
                        variants.len() == 2 && variants.iter().any(|it| it.tag == 0) && *kind != TypeKind::Null
                    }
                    _ => self.named(copy, value).is_some_and(|(_, named)| named == variant.ty),
                };
                let ([variant], Some(&tag)) = (
                    &variants.iter().filter(is_variant).collect::<Vec<_>>()[..],
                    target.slots.get((offset + tag_offset) as usize),
                ) else {
                    return;
                };
                path.slots.set_constant(tag, Constant::Integer(variant.tag.to_string()));
                if value.kind != Kind::Null {
                    self.give(path, mark, copy, value, target, (offset + variant.offset, variant.ty));
                }
            }
            _ if is_one_untagged_entry(self.tables, ty) => {
                if let (Some(constant), Some(&slot)) = (self.constant(copy, value), target.slots.get(offset as usize)) {
                    path.slots.set_constant(slot, constant);
                }
            }
            _ => {}
        }
    }

    /// The variable, or the field of one, that `value` names, and its declared type.
    fn named(&self, copy: usize, value: &'a Node) -> Option<(Original, TypeId)> {
        let (root, fields) = self.copies[copy].outline.path_of(value)?;
        let variable = self.copies[copy].variables.get(&root)?.variable;
        let (extent, ty) = follow_fields(self.tables, self.tables[variable].ty, &fields);
        Some((Original { variable, offset: extent.offset }, ty?))
    }

    /// The stack entry that a literal, or a constant that is defined as one, becomes.
    fn constant(&self, copy: usize, value: &'a Node) -> Option<Constant> {
        let copy = &self.copies[copy];
        match copy.outline.path_of(value) {
            Some((name @ Referent::Outer(constant), fields))
                if fields.is_empty() && !copy.variables.contains_key(&name) =>
            {
                self.program.constants.get(constant).and_then(|&(value, source)| literal(value, source))
            }
            _ => literal(value, copy.outline.file.text()),
        }
    }
}

/// Whether a value goes from one type to the other with no conversion. An array's items, for one, may need it.
pub(super) fn same_layout(tables: &Tables, a: TypeId, b: TypeId) -> bool {
    let bare = |ty| match tables.unaliased(ty) {
        Type { kind: TypeKind::Nullable { inner }, .. } => tables.unaliased(*inner),
        other => other,
    };
    let is_integer =
        |ty| matches!(bare(ty).kind, TypeKind::Integer { .. } | TypeKind::VarInteger { .. } | TypeKind::Coins);
    std::ptr::eq(bare(a), bare(b)) || is_integer(a) && is_integer(b)
}

fn is_one_untagged_entry(tables: &Tables, ty: TypeId) -> bool {
    let inner = tables.unaliased(ty).kind.embedded();
    tables[ty].size == 1
        && !matches!(tables.unaliased(ty).kind, TypeKind::Union { .. })
        && inner.into_iter().all(|inner| tables[inner].size == 0 || is_one_untagged_entry(tables, inner))
}

fn literal(value: &Node, source: &str) -> Option<Constant> {
    match value.kind {
        Kind::Null => Some(Constant::Null),
        Kind::Bool(truth) => Some(Constant::Integer(if truth { "-1" } else { "0" }.into())),
        Kind::Integer => {
            let text: String =
                value.text(source).chars().filter(|c| !"()_+".contains(*c) && !c.is_whitespace()).collect();
            let digits = text.trim_start_matches('-');
            let magnitude = match digits.split_at_checked(2) {
                Some(("0x", digits)) => BigInt::parse_bytes(digits.as_bytes(), 16),
                Some(("0b", digits)) => BigInt::parse_bytes(digits.as_bytes(), 2),
                _ => BigInt::parse_bytes(digits.as_bytes(), 10),
            }?;
            let negative = (text.len() - digits.len()) % 2 == 1;
            Some(Constant::Integer(if negative { -magnitude } else { magnitude }.to_string()))
        }
        _ => None,
    }
}
