//! What it takes to read the objects of a garbage-collected heap.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TypeId, is_default};

/// The heap of a program whose objects have classes.
///
/// A reference takes 8 bytes, of which the first 4 are an address. An object starts with the 4-byte address of its
/// class's description. A boxed value is at 8. A string has its length at 8 and UTF-16 from 12, and an array its length
/// at 8 and its items from 16.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Heap {
    /// Every class that an object can have, by address.
    pub classes: Vec<Class>,
    /// The library's types that stand for something other than their fields, by type.
    pub views: Vec<View>,
    /// The address of a 4-byte number that changes when a collection starts. A reference that was read before then
    /// may be to an object that is gone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub collections: Option<u32>,
}

impl Heap {
    /// The type of the objects whose class is described at `address`.
    pub fn class_at(&self, address: u32) -> Option<TypeId> {
        Some(self.classes[self.classes.binary_search_by_key(&address, |class| class.address).ok()?].ty)
    }

    /// What a type stands for, if not for its fields.
    pub fn view_of(&self, ty: TypeId) -> Option<ViewKind> {
        Some(self.views[self.views.binary_search_by_key(&ty, |view| view.ty).ok()?].kind)
    }
}

/// A class at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Class {
    /// Where its description is.
    pub address: u32,
    /// The type of its objects, or of the value in its boxes.
    #[serde(rename = "type")]
    pub ty: TypeId,
}

/// A struct or an object that is shown as what it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct View {
    /// Its type, which has the fields of the standard library's.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// Which of the library's types it is.
    pub kind: ViewKind,
}

/// What a type of the standard library stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ViewKind {
    /// A list that grows.
    List,
    /// A stack.
    Stack,
    /// A queue.
    Queue,
    /// A hash table of keys and values.
    Dictionary,
    /// A hash table of keys alone.
    Set,
    /// A stretch of items that lie elsewhere.
    Span,
    /// A value or null.
    Nullable,
    /// A decimal floating-point number.
    Decimal,
    /// A string that is being put together.
    StringBuilder,
    /// Not the library's: a closure that is a struct, with only the field that it stands for.
    Captured,
}
