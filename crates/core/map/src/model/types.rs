//! Types and their layouts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TypeId, is_default};

/// A type of the source language.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Type {
    /// As the source would spell it.
    pub name: String,
    /// What a value takes, in the target's measure of size: stack entries or bytes.
    pub size: u32,
    /// How a value is laid out.
    #[serde(flatten)]
    pub kind: TypeKind,
}

/// How a value is laid out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum TypeKind {
    /// No value.
    Void,
    /// Only null.
    Null,
    /// A truth value.
    Bool,
    /// An integer. Where a stack entry may hold any integer, the width binds only once it is serialized.
    Integer {
        /// Its width, if it has one.
        #[serde(default, skip_serializing_if = "is_default")]
        bits: Option<u32>,
        /// Whether it can be negative.
        signed: bool,
    },
    /// An integer that is serialized with its length.
    VarInteger {
        /// The bound on its length in bytes: 16 or 32.
        bytes: u32,
        /// Whether it can be negative.
        signed: bool,
    },
    /// An amount of currency, in its smallest unit.
    Coins,
    /// A floating-point number.
    Float,
    /// A UTF-16 code unit.
    Char,
    /// Text.
    String,
    /// An account's address.
    Address {
        /// Whether it may also be external, or none.
        any: bool,
    },
    /// A string of so many bits.
    Bits {
        /// How many.
        bits: u32,
    },
    /// An immutable node of serialized data: some bits, and references to other such nodes.
    Cell {
        /// What is serialized in it, if the type says.
        #[serde(default, skip_serializing_if = "is_default")]
        content: Option<TypeId>,
    },
    /// The part of a `cell` that is still to be read.
    Slice,
    /// A `cell` that is being written.
    Builder,
    /// Code as a value.
    Callable,
    /// An integer with names.
    Enum {
        /// The integer type that it is stored as.
        underlying: TypeId,
        /// The names.
        members: Vec<EnumMember>,
        /// Whether the program serializes it with functions of its own.
        #[serde(default, skip_serializing_if = "is_default")]
        custom_serializer: bool,
    },
    /// Named fields, side by side.
    Struct {
        /// The fields.
        fields: Vec<Field>,
        /// The bits that open it when serialized.
        #[serde(default, skip_serializing_if = "is_default")]
        prefix: Option<Prefix>,
        /// Whether the program serializes it with functions of its own, so that its fields do not tell how.
        #[serde(default, skip_serializing_if = "is_default")]
        custom_serializer: bool,
    },
    /// Unnamed items, side by side.
    Tensor {
        /// The items, named by index.
        fields: Vec<Field>,
    },
    /// A tuple with a type for each item. An item whose size is not 1 is itself held in a tuple.
    Tuple {
        /// The items' types.
        items: Vec<TypeId>,
    },
    /// An array. A machine that has tuples keeps it as one, with items held as in `tuple`.
    Array {
        /// The items' type.
        element: TypeId,
    },
    /// An array with a rank. Its lengths and then its lower bounds, 4 bytes each, come before its items.
    Grid {
        /// The items' type.
        element: TypeId,
        /// How many dimensions it has.
        rank: u32,
    },
    /// A linked list: null, or a pair of an item and a list.
    List {
        /// The items' type.
        element: TypeId,
    },
    /// A dictionary: null, or the `cell` at its root.
    Map {
        /// The keys' type.
        key: TypeId,
        /// The values' type.
        value: TypeId,
    },
    /// A value of another type, or null in its place.
    Nullable {
        /// The other type.
        inner: TypeId,
    },
    /// One of several types, told apart by an integer tag.
    Union {
        /// Where the tag is.
        tag_offset: u32,
        /// The types.
        variants: Vec<Variant>,
    },
    /// Another name for a type.
    Alias {
        /// The type.
        target: TypeId,
        /// Whether the program serializes it with functions of its own.
        #[serde(default, skip_serializing_if = "is_default")]
        custom_serializer: bool,
    },
    /// A reference to an object on the heap, or null.
    Object {
        /// The object's fields, as far as they are known, at offsets from its address.
        fields: Vec<Field>,
    },
    /// A pointer or a managed reference.
    Pointer {
        /// What it points to.
        target: TypeId,
    },
    /// A reference that the source does not see: the variable is `ref`, or a closure or a state machine holds it.
    Indirect {
        /// The variable's own type.
        target: TypeId,
        /// Where the variable is, from the address.
        offset: u32,
    },
    /// A value whose layout the map does not give.
    Opaque,
}

impl TypeKind {
    /// The types whose values lie within a value of this one. They never lead back to it.
    pub fn embedded(&self) -> Vec<TypeId> {
        match self {
            Self::Struct { fields, .. } | Self::Tensor { fields } => fields.iter().map(|field| field.ty).collect(),
            Self::Union { variants, .. } => variants.iter().map(|variant| variant.ty).collect(),
            Self::Enum { underlying: ty, .. } | Self::Nullable { inner: ty } | Self::Alias { target: ty, .. } => {
                vec![*ty]
            }
            _ => Vec::new(),
        }
    }

    /// The types whose values a value of this one refers to.
    pub fn referenced(&self) -> Vec<TypeId> {
        match self {
            Self::Object { fields } => fields.iter().map(|field| field.ty).collect(),
            Self::Tuple { items } => items.clone(),
            Self::Map { key, value } => vec![*key, *value],
            Self::Cell { content: Some(ty) }
            | Self::Array { element: ty }
            | Self::Grid { element: ty, .. }
            | Self::List { element: ty }
            | Self::Indirect { target: ty, .. }
            | Self::Pointer { target: ty } => vec![*ty],
            _ => Vec::new(),
        }
    }

    /// The [embedded](Self::embedded) and the [referenced](Self::referenced) types, to renumber them.
    pub fn types_mut(&mut self) -> Vec<&mut TypeId> {
        match self {
            Self::Struct { fields, .. } | Self::Tensor { fields } | Self::Object { fields } => {
                fields.iter_mut().map(|field| &mut field.ty).collect()
            }
            Self::Union { variants, .. } => variants.iter_mut().map(|variant| &mut variant.ty).collect(),
            Self::Tuple { items } => items.iter_mut().collect(),
            Self::Map { key, value } => vec![key, value],
            Self::Enum { underlying: ty, .. }
            | Self::Nullable { inner: ty }
            | Self::Alias { target: ty, .. }
            | Self::Cell { content: Some(ty) }
            | Self::Array { element: ty }
            | Self::Grid { element: ty, .. }
            | Self::List { element: ty }
            | Self::Indirect { target: ty, .. }
            | Self::Pointer { target: ty } => vec![ty],
            _ => Vec::new(),
        }
    }
}

/// A part of a struct, tensor or object.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// From the start of the whole.
    pub offset: u32,
}

/// One of a union's types.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Variant {
    /// The type. A `null` variant has nothing to read but the tag.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// The tag that selects it.
    pub tag: i64,
    /// Where its value starts in the union.
    pub offset: u32,
    /// The bits that the union writes before it when serialized, beyond the type's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub prefix: Option<Prefix>,
}

/// Fixed bits that open a serialized value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Prefix {
    /// The bits, as a number.
    pub value: u64,
    /// How many there are.
    pub bits: u32,
}

/// A named value of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct EnumMember {
    /// The name.
    pub name: String,
    /// The value, in decimal.
    pub value: String,
}
