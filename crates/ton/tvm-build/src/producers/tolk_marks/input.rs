//! The compiler's JSON about marks, types and functions, as it is written.
//!
//! A type keeps its index in the map, so the compiler's type indices are read as [`TypeId`]s.

use serde::Deserialize;
use stackmark_map::TypeId;

use crate::index::index_type;
use crate::producers::tolk_source::files::RawRange;

index_type! {
    /// A variable of the compiler's intermediate code: one stack entry. Each procedure numbers its own.
    #[derive(Deserialize)]
    pub(super) struct IrSlot;
}
index_type! {
    /// A function in [`Symbols::functions`], which also has those without a Tolk body.
    #[derive(Deserialize)]
    pub(super) struct FunctionIndex;
}

/// What a mark in the Fift text says.
#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(super) enum Event {
    /// The source of the next instruction, or a point of interest that has none, such as an assignment's target.
    Loc {
        range: RawRange,
    },
    /// The procedure's part of the stack, bottom first.
    Stack {
        stack: Vec<IrSlot>,
    },
    EnterFun {
        f_idx: FunctionIndex,
        is_inlined: bool,
        is_builtin: bool,
        /// The call if it is inlined, else the function's name.
        range: RawRange,
        ir_import: Vec<IrSlot>,
    },
    LeaveFun {
        /// The `return` statement, or the closing brace.
        range: RawRange,
        /// The `mutate` parameters, then the result.
        ir_return: Vec<IrSlot>,
    },
    Var {
        var_name: String,
        is_parameter: bool,
        ty_idx: TypeId,
        ir_slots: Vec<IrSlot>,
        ir_lazy_slice: Option<IrSlot>,
    },
    ScopeStart {
        range: RawRange,
    },
    ScopeEnd,
    SmartCast {
        var_name: String,
        ty_idx: TypeId,
        ir_slots: Vec<IrSlot>,
    },
    SetGlob {
        glob_name: String,
        ty_idx: TypeId,
    },
}

#[derive(Debug, Deserialize)]
pub(super) struct Symbols {
    pub unique_types: Vec<RawType>,
    pub struct_instantiations: Vec<Instantiation>,
    pub alias_instantiations: Vec<Instantiation>,
    pub declarations: Vec<Declaration>,
    pub functions: Vec<RawFunction>,
}

#[derive(Debug, Deserialize)]
pub(super) struct RawFunction {
    pub name: String,
    pub return_ty_idx: TypeId,
    pub ident_loc: RawRange,
    pub params: Vec<Typed>,
}

/// A parameter or a field.
#[derive(Debug, Deserialize)]
pub(super) struct Typed {
    pub name: String,
    pub ty_idx: TypeId,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub(super) enum RawType {
    Void,
    NullLiteral,
    Unknown,
    Bool,
    Int,
    IntN {
        n: u32,
    },
    UintN {
        n: u32,
    },
    VarintN {
        n: u32,
    },
    VaruintN {
        n: u32,
    },
    Coins,
    String,
    Address,
    AddressAny,
    AddressOpt,
    BitsN {
        n: u32,
    },
    Cell,
    CellOf {
        inner_ty_idx: TypeId,
    },
    Slice,
    Remaining,
    Builder,
    Callable,
    ArrayOf {
        inner_ty_idx: TypeId,
    },
    LispListOf {
        inner_ty_idx: TypeId,
    },
    ShapedTuple {
        items_ty_idx: Vec<TypeId>,
    },
    Tensor {
        items_ty_idx: Vec<TypeId>,
    },
    #[serde(rename = "mapKV")]
    Map {
        key_ty_idx: TypeId,
        value_ty_idx: TypeId,
    },
    /// It has a tag only if null cannot stand in for the value.
    Nullable {
        inner_ty_idx: TypeId,
        stack_type_id: Option<i64>,
        stack_width: Option<u32>,
    },
    /// It has no layout while it is generic.
    Union {
        variants: Vec<RawVariant>,
        stack_width: Option<u32>,
    },
    GenericT {
        name_t: String,
    },
    #[serde(rename = "StructRef")]
    Struct {
        struct_name: String,
        type_args_ty_idx: Option<Vec<TypeId>>,
    },
    #[serde(rename = "AliasRef")]
    Alias {
        alias_name: String,
        type_args_ty_idx: Option<Vec<TypeId>>,
    },
    #[serde(rename = "EnumRef")]
    Enum {
        enum_name: String,
    },
}

#[derive(Debug, Deserialize)]
pub(super) struct RawVariant {
    pub variant_ty_idx: TypeId,
    #[serde(flatten)]
    pub prefix: RawPrefix,
    #[serde(default)]
    pub is_prefix_implicit: bool,
    pub stack_type_id: Option<i64>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub(super) struct RawPrefix {
    pub prefix_num: i64,
    pub prefix_len: i32,
}

/// A struct, an alias or an enum; each fills its own fields.
#[derive(Debug, Deserialize)]
pub(super) struct Declaration {
    pub name: String,
    #[serde(default)]
    pub fields: Vec<Typed>,
    pub prefix: Option<RawPrefix>,
    #[serde(alias = "encoded_as_ty_idx")]
    pub target_ty_idx: Option<TypeId>,
    #[serde(default)]
    pub members: Vec<stackmark_map::EnumMember>,
    pub custom_pack_unpack: Option<serde::de::IgnoredAny>,
}

/// A generic struct or alias with its arguments filled in.
#[derive(Debug, Deserialize)]
pub(super) struct Instantiation {
    pub ty_idx: TypeId,
    pub monomorphic_fields_ty_idx: Option<Vec<TypeId>>,
    pub monomorphic_target_ty_idx: Option<TypeId>,
    pub custom_pack_unpack: Option<serde::de::IgnoredAny>,
}
