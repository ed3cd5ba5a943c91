//! Values that are read out whole, for output that cannot ask for more later.

use stackmark_map::target::{Group, State, Value, Values};

use crate::{Label, NamedValue, Outline};

/// How many levels of children a value is read to.
const LEVELS: u32 = 4;
/// How many children are read of one variable, at all levels together.
const CHILDREN: usize = 64;

/// A variable, or a part of one, with a line for each of its first fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShownValue {
    /// The variable's or field's name, an item's index, or an entry's key.
    pub label: Label,
    /// The value, as far as it suits one line.
    pub value: Outline,
    /// Its first fields or items.
    pub fields: Vec<ShownValue>,
}

impl ShownValue {
    /// Reads out each of some variables.
    pub fn all(values: &dyn Values, variables: Vec<NamedValue<'_>>) -> Vec<Self> {
        Self::to_depth(values, variables, LEVELS)
    }

    /// The same without their fields.
    pub fn outlines(values: &dyn Values, variables: Vec<NamedValue<'_>>) -> Vec<Self> {
        Self::to_depth(values, variables, 0)
    }

    /// What the called function has returned, whole. Absent unless it has, and all that it left is of its type.
    pub fn result(values: &dyn Values) -> Option<Self> {
        let value = values.group(Group::RESULT.name)?;
        let whole = Outline::whole(values, value.clone());
        if !whole.state.is_known() || whole.has_part(State::OptimizedOut) {
            return None;
        }
        let mut room = CHILDREN;
        Some(Self { value: whole, ..Self::read(values, Label::Name("result".into()), value, LEVELS, &mut room) })
    }

    fn to_depth(values: &dyn Values, variables: Vec<NamedValue<'_>>, levels: u32) -> Vec<Self> {
        let mut shown = Vec::with_capacity(variables.len());
        for NamedValue { name, value } in variables {
            let mut room = CHILDREN;
            shown.push(Self::read(values, Label::Name(name.into()), value, levels, &mut room));
        }
        shown
    }

    fn read(values: &dyn Values, label: Label, value: Value, levels: u32, room: &mut usize) -> Self {
        let page = match &value.children {
            Some(children) if levels > 0 => values.children(&children.node, 0..children.count.min(*room)),
            _ => Vec::new(),
        };
        *room = room.saturating_sub(page.len());
        let mut fields = Vec::with_capacity(page.len());
        for (key, child) in page {
            fields.push(Self::read(values, Label::of(values, key), child, levels - 1, room));
        }
        Self { label, value: Outline::taking(values, value), fields }
    }
}
