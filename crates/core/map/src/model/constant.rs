//! Named constants. They are in no machine, so only expressions know them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Constant, Extent, ScopeId, TypeId, is_default};

/// A constant that the source declares.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NamedConstant {
    /// Its name. A member of a type is named as a global would be: `Limits.Most`.
    pub name: String,
    /// Its type.
    #[serde(rename = "type")]
    pub ty: TypeId,
    /// The scope that declares it. Absent if the whole program can name it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<ScopeId>,
    /// Its value. What no part covers is not known, because the producer could not be sure of it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parts: Vec<ConstantPart>,
}

/// A part of a constant's value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ConstantPart {
    /// Which part of the type's layout it is.
    pub extent: Extent,
    /// What a machine would hold there.
    pub value: Constant,
}
