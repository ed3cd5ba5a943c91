//! Values that are read out whole, for output that cannot ask for more later.

use serde::Serialize;
use stackmark_map::target::{State, Value, Values};

use crate::NamedValue;

/// How many levels of children a value is read to.
const LEVELS: u32 = 4;
/// How many children are read of one variable, at all levels together.
const CHILDREN: usize = 64;

/// A variable, or a part of one, as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ShownValue {
    /// The variable's or field's name, or an item's index.
    pub name: String,
    /// The type's name.
    #[serde(rename = "type")]
    pub ty: String,
    /// How far it is known.
    pub state: State,
    /// The value on one line. Absent unless the state is a known one.
    pub value: Option<String>,
    /// Its first fields or items.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<ShownValue>,
}

impl ShownValue {
    /// Reads out each of some variables.
    pub fn all<V: Values>(values: &V, variables: Vec<NamedValue<'_, V::Node>>) -> Vec<Self> {
        let read =
            |it: NamedValue<V::Node>| Self::read(values, it.name.into(), it.value, LEVELS, &mut CHILDREN.clone());
        variables.into_iter().map(read).collect()
    }

    fn read<V: Values>(values: &V, name: String, value: Value<V::Node>, levels: u32, room: &mut usize) -> Self {
        let children = value.children.filter(|_| levels > 0);
        let page = children.map(|(count, node)| values.children(&node, 0..count.min(*room))).unwrap_or_default();
        *room = room.saturating_sub(page.len());
        let fields = page.into_iter().map(|(name, child)| Self::read(values, name, child, levels - 1, room)).collect();
        Self { name, ty: value.ty, state: value.state, value: value.text, fields }
    }
}
