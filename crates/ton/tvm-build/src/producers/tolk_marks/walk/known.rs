//! Values that the syntax gives: literals, constants, the defaults of fields, and copies of other variables. They are
//! known even where no code makes them.

use stackmark_map::{Assignment, Constant, Extent, MarkId, Original, Tables, Type, TypeId, TypeKind, Variant};

use super::bindings::Binding;
use super::writes::follow_fields;
use super::{Path, Walker};
use crate::producers::tolk_marks::slots::CopyId;
use crate::producers::tolk_source::outline::Referent;
use crate::syntax::tolk::{Kind, Node};

/// Where an expression stands, which tells what its names mean.
#[derive(Clone, Copy)]
pub(super) enum Context<'a> {
    /// In this copy of a function.
    Function(CopyId),
    /// Outside all functions, in a file with this text.
    File(&'a str),
}

impl<'a> Walker<'a, '_> {
    /// Says that, as `mark` is left, the part of `target` with this offset and type becomes `value`.
    /// Nothing may be written between its evaluation and then.
    pub(super) fn assign_known(
        &mut self,
        path: &mut Path<'a>,
        mark: MarkId,
        context: Context<'a>,
        value: &'a Node,
        target: &Binding,
        (offset, ty): (u32, TypeId),
    ) {
        if let Some((defined, text)) = self.definition(context, value) {
            return self.assign_known(path, mark, Context::File(text), defined, target, (offset, ty));
        }
        if let Some((original, _)) =
            self.named(context, value).filter(|&(_, named)| same_layout(self.tables, named, ty))
        {
            let size = self.tables[ty].size;
            let is_part = size != self.tables[self.tables[target.variable].ty].size;
            let part = is_part.then_some(Extent { offset, size });
            let assigns = &mut self.tables[mark].assigns;
            assigns.retain(|unknown| *unknown != Assignment::new(target.variable, part));
            return assigns.push(Assignment { variable: target.variable, part, copy_of: Some(original) });
        }
        match (value.kind, &self.tables.unaliased(ty).kind) {
            (Kind::Object, TypeKind::Struct { fields, .. }) => {
                for field in fields.clone() {
                    if let Some((context, item)) = self.field_value(context, value, ty, &field.name) {
                        self.assign_known(path, mark, context, item, target, (offset + field.offset, field.ty));
                    }
                }
            }
            (Kind::Tensor, TypeKind::Tensor { fields }) => {
                for (field, item) in fields.clone().iter().zip(&value.children) {
                    self.assign_known(path, mark, context, item, target, (offset + field.offset, field.ty));
                }
            }
            (Kind::Object, &TypeKind::Nullable { inner }) => {
                self.assign_known(path, mark, context, value, target, (offset, inner));
            }
            (_, TypeKind::Union { tag_offset, variants }) => {
                let is_variant = |variant: &&Variant| match (value.kind, &self.tables.unaliased(variant.ty).kind) {
                    (Kind::Null, kind) => *kind == TypeKind::Null,
                    // Of several structs, the syntax may not say which.
                    (Kind::Object, kind) => {
                        variants.len() == 2 && variants.iter().any(|it| it.tag == 0) && *kind != TypeKind::Null
                    }
                    _ => self.named(context, value).is_some_and(|(_, named)| named == variant.ty),
                };
                let ([variant], Some(&tag)) = (
                    &variants.iter().filter(is_variant).collect::<Vec<_>>()[..],
                    target.slots.get((offset + tag_offset) as usize),
                ) else {
                    return;
                };
                path.slots.set_constant(tag, Constant::Integer(variant.tag.to_string()));
                if value.kind != Kind::Null {
                    self.assign_known(path, mark, context, value, target, (offset + variant.offset, variant.ty));
                }
            }
            _ if is_one_untagged_entry(self.tables, ty) => {
                if let (Some(constant), Some(&slot)) =
                    (self.constant(context, value, ty), target.slots.get(offset as usize))
                {
                    path.slots.set_constant(slot, constant);
                }
            }
            _ => {}
        }
    }

    fn text(&self, context: Context<'a>) -> &'a str {
        match context {
            Context::Function(copy) => self.copies[copy].outline.file.text(),
            Context::File(text) => text,
        }
    }

    /// The variable, or the field of one, that `value` names, and its declared type.
    fn named(&self, context: Context<'a>, value: &'a Node) -> Option<(Original, TypeId)> {
        let Context::Function(copy) = context else { return None };
        let (root, fields) = self.copies[copy].outline.path_of(value)?;
        let variable = self.copies[copy].variables.get(&root)?.variable;
        let (extent, ty) = follow_fields(self.tables, self.tables[variable].ty, &fields);
        Some((Original { variable, offset: extent.offset }, ty?))
    }

    /// The name that `value` is, unless a variable has it.
    fn top_level_name(&self, context: Context<'a>, value: &'a Node) -> Option<&'a str> {
        if value.kind != Kind::Reference {
            return None;
        }
        let name = value.name(self.text(context))?;
        let Context::Function(copy) = context else { return Some(name) };
        let copy = &self.copies[copy];
        let referent = copy.outline.resolve(name, value.range.start);
        (referent == Referent::Outer(name) && !copy.variables.contains_key(&referent)).then_some(name)
    }

    /// What `value` is defined as, and the text that has it, if it names a constant.
    fn definition(&self, context: Context<'a>, value: &'a Node) -> Option<(&'a Node, &'a str)> {
        self.program.constants.get(self.top_level_name(context, value)?).copied()
    }

    /// What `object`, a literal of the struct `ty`, gives a field, or else the field's default.
    fn field_value(
        &self,
        context: Context<'a>,
        object: &'a Node,
        ty: TypeId,
        field: &str,
    ) -> Option<(Context<'a>, &'a Node)> {
        let text = self.text(context);
        for item in &object.child(1)?.children {
            let value = item.children.last()?;
            if item.name(text).or(value.name(text)) == Some(field) {
                return Some((context, value));
            }
        }
        let without_arguments = self.tables.unaliased(ty).name.split('<').next()?;
        let &(default, text) = self.program.defaults.get(without_arguments)?.get(field)?;
        Some((Context::File(text), default))
    }

    /// The stack entry that a literal, or a member of the enum `ty`, becomes.
    fn constant(&self, context: Context<'a>, value: &'a Node, ty: TypeId) -> Option<Constant> {
        let (text, ty) = (self.text(context), self.tables.unaliased(ty));
        let (Kind::Member, [owner, name], TypeKind::Enum { members, .. }) = (value.kind, &value.children[..], &ty.kind)
        else {
            return literal(value, text);
        };
        let member = members.iter().find(|member| Some(member.name.as_str()) == name.name(text))?;
        (self.top_level_name(context, owner)? == ty.name).then(|| Constant::Integer(member.value.clone()))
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
        Kind::Integer => Some(Constant::Integer(value.integer(source)?.to_string())),
        _ => None,
    }
}
