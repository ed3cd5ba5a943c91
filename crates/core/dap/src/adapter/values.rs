//! How one value is shown: its text, its type, and the way to its children.

use std::collections::HashMap;

use stackmark_map::target::{Aggregate, Kind, Value};
use stackmark_tools::Outline;

use super::Adapter;
use super::handles::{Handle, Parent, ValuePath};
use crate::protocol::{ChildKind, ChildrenReference, ValueDetails, ValueFormat, VariablePresentationHint};

/// Of any value with more children than this, they are called indexed, which makes a client ask for them in pages.
const PAGED_ABOVE: usize = 100;

impl Adapter<'_> {
    /// As much of a value as suits one line.
    pub(super) fn outline(&self, value: &Value, format: Option<ValueFormat>) -> Outline {
        let mut outline = Outline::of(self.debugger.machine(), value);
        if format.unwrap_or_default().hex == Some(true) {
            spell_in_hex(&mut outline);
        }
        outline
    }

    pub(super) fn details(&mut self, value: Value, path: ValuePath) -> ValueDetails {
        ValueDetails {
            ty: Some(value.ty.clone()),
            presentation_hint: Some(VariablePresentationHint { attributes: vec!["readOnly", value.state.name()] }),
            children: self.offer_children(value, path).unwrap_or_default(),
        }
    }

    /// Gives the client a number by which to ask for a value's children, if it can have any.
    pub(super) fn offer_children(&mut self, value: Value, path: ValuePath) -> Option<ChildrenReference> {
        let children = value.children?;
        let count = children.count;
        let kind = child_kind(value.kind.as_ref(), count);
        let parent = Parent { children, kind, path, listed: HashMap::new() };
        Some(ChildrenReference {
            variables_reference: self.handles.add(Handle::Children(parent)),
            named_variables: (kind == ChildKind::Named).then_some(count),
            indexed_variables: (kind == ChildKind::Indexed).then_some(count),
        })
    }
}

fn child_kind(parent: Option<&Kind>, count: usize) -> ChildKind {
    match parent {
        _ if count > PAGED_ABOVE => ChildKind::Indexed,
        Some(Kind::Aggregate(Aggregate::Record { .. } | Aggregate::Wrapper { .. })) => ChildKind::Named,
        Some(Kind::Aggregate(_)) => ChildKind::Indexed,
        _ => ChildKind::Named,
    }
}

/// Keys and indices stay decimal, because they are also the names of the children.
fn spell_in_hex(outline: &mut Outline) {
    if let Some(Kind::Integer(integer)) = &outline.kind {
        outline.kind = Some(Kind::Opaque { notation: format!("{:#x}", integer.value), is_whole: true });
    }
    for (_, child) in &mut outline.children {
        spell_in_hex(child);
    }
}
