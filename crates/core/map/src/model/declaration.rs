//! What the source declares about a type besides its layout. Expressions find members and test types by this.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{TypeId, UnitId, VariableId, is_default};

/// A class, a struct, an enum or an interface, with its type arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TypeDeclaration {
    /// The type.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// Its name with its namespace and the types around it: `Shop.Cart<int>.Line`.
    pub full_name: String,
    /// Whether it is a library's, and not the user's.
    #[serde(default, skip_serializing_if = "is_default")]
    pub library: bool,
    /// The class that it derives from.
    #[serde(default, skip_serializing_if = "is_default")]
    pub base: Option<TypeId>,
    /// The type that it is declared in.
    #[serde(default, skip_serializing_if = "is_default")]
    pub enclosing: Option<TypeId>,
    /// Every other type of the map that its values also have, besides its bases.
    #[serde(default, skip_serializing_if = "is_default")]
    pub supertypes: Vec<TypeId>,
    /// What it declares itself. A library's type lists only some.
    #[serde(default, skip_serializing_if = "is_default")]
    pub members: Vec<TypeMember>,
}

/// A field, a constant or a property.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TypeMember {
    /// Its own name.
    pub name: String,
    /// Whether it is the object's class that decides what it means.
    #[serde(default, rename = "virtual", skip_serializing_if = "is_default")]
    pub is_virtual: bool,
    /// Where its value comes from.
    #[serde(flatten)]
    pub kind: MemberKind,
}

/// Where a member's value comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum MemberKind {
    /// A field of each value, or a property that only reads one.
    Field {
        /// Its place among the fields of the type, and of any type that derives from it.
        index: u32,
    },
    /// A static field.
    Static {
        /// The global that it is.
        variable: VariableId,
    },
    /// A static field that no code uses, and that therefore is nowhere.
    Unused {
        /// Its type.
        #[serde(rename = "type")]
        ty: TypeId,
    },
    /// A constant.
    Constant {
        /// Its place in `constants`.
        index: u32,
    },
    /// A value that code computes.
    Property(Property),
}

/// A member whose value is computed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Property {
    /// The type of its value.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// Whether it belongs to the type, and not to a value.
    #[serde(default, rename = "static", skip_serializing_if = "is_default")]
    pub is_static: bool,
    /// Its source, if that is one expression.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expression: Option<String>,
    /// Its code. Absent if nothing calls it, or if it is inlined everywhere.
    #[serde(default, skip_serializing_if = "is_default")]
    pub getter: Option<Getter>,
}

/// The code that computes a property.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Getter {
    /// The function.
    pub unit: UnitId,
    /// Whether it stores its result at an address that it is given.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stores_result: bool,
}

/// The names that one declaration gives the items of the tuples in its type, which have none at run time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TupleNames {
    /// The declared type, which is an alias.
    pub alias: TypeId,
    /// A tuple that it is or that it holds.
    pub tuple: TypeId,
    /// The name of each item. An item without one has an empty text.
    pub names: Vec<String>,
}
