//! What it takes to read the objects of a garbage-collected heap.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TupleNames, TypeDeclaration, TypeId, is_default};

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
    /// What the source declares about the types that it can name, by type.
    #[serde(default, skip_serializing_if = "is_default")]
    pub declarations: Vec<TypeDeclaration>,
    /// The names of tuples' items, by alias.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tuple_names: Vec<TupleNames>,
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

    /// What the source declares about a type.
    pub fn declaration(&self, ty: TypeId) -> Option<&TypeDeclaration> {
        Some(&self.declarations[self.declarations.binary_search_by_key(&ty, |declared| declared.ty).ok()?])
    }

    /// A type's declaration, and then that of each of its bases.
    pub fn lineage(&self, ty: TypeId) -> impl Iterator<Item = &TypeDeclaration> {
        // The bases in a damaged map may form a ring.
        std::iter::successors(self.declaration(ty), |it| self.declaration(it.base?)).take(self.declarations.len())
    }

    /// What a declared type calls the items of a tuple that it is or holds.
    pub fn names_in(&self, alias: TypeId, tuple: TypeId) -> Option<&[String]> {
        let index = self.tuple_names.binary_search_by_key(&(alias, tuple), |it| (it.alias, it.tuple)).ok()?;
        Some(&self.tuple_names[index].names)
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
    /// A stretch of an array or of a string.
    Segment,
    /// A collection whose items are those of another, which is its field.
    Wrapper,
    /// A signed integer of 128 bits.
    WideInteger,
    /// An unsigned integer of 128 bits.
    WideUnsigned,
    /// An integer without bounds.
    BigInteger,
    /// A floating-point number of 16 bits.
    Half,
    /// A date with a time of day.
    DateTime,
    /// The same with its distance from UTC.
    DateTimeOffset,
    /// A date alone.
    Date,
    /// A time of day alone.
    TimeOfDay,
    /// A length of time.
    Duration,
    /// A globally unique identifier.
    Guid,
    /// A collection whose items do not lie side by side.
    #[serde(untagged)]
    Walked(WalkedView),
}

/// A collection of the standard library that is listed by walking through it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum WalkedView {
    /// A ring of nodes.
    LinkedList,
    /// A tree of items.
    SortedSet,
    /// A tree of entries.
    SortedDictionary,
    /// Sorted keys in one array, and their values in another.
    SortedList,
    /// Entries in the order that the program gave them.
    OrderedDictionary,
    /// Buckets that are chains of entries.
    ConcurrentDictionary,
    /// A chain of ring buffers.
    ConcurrentQueue,
    /// A chain of items.
    ConcurrentStack,
    /// A ring buffer for each thread.
    ConcurrentBag,
    /// A tree of items that never changes, sorted or not.
    ImmutableList,
    /// Such a tree of entries.
    ImmutableSortedDictionary,
    /// Such a tree of buckets of items.
    ImmutableHashSet,
    /// Such a tree of buckets of entries.
    ImmutableDictionary,
    /// A chain of items that never changes.
    ImmutableStack,
    /// Two such chains.
    ImmutableQueue,
    /// A set that is laid out once, for reading.
    FrozenSet,
    /// A dictionary that is laid out once, for reading.
    FrozenDictionary,
}
