//! The compiler's JSON about marks, types and functions, as it is written.

use serde::Deserialize;

/// File, line, byte column, end line and end byte column. All zeros for a function that has no Tolk body.
pub(super) type RawRange = [u32; 5];

/// A variable of the compiler's intermediate code: one stack entry. Each procedure numbers its own.
pub(super) type IrSlot = u32;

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
        f_idx: usize,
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
        ty_idx: usize,
        ir_slots: Vec<IrSlot>,
        ir_lazy_slice: Option<IrSlot>,
    },
    ScopeStart {
        range: RawRange,
    },
    ScopeEnd,
    SmartCast {
        var_name: String,
        ty_idx: usize,
        ir_slots: Vec<IrSlot>,
    },
    SetGlob {
        glob_name: String,
        ty_idx: usize,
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
    pub return_ty_idx: usize,
    pub ident_loc: RawRange,
    pub params: Vec<Typed>,
}

/// A parameter or a field.
#[derive(Debug, Deserialize)]
pub(super) struct Typed {
    pub name: String,
    pub ty_idx: usize,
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
        inner_ty_idx: usize,
    },
    Slice,
    Remaining,
    Builder,
    Callable,
    ArrayOf {
        inner_ty_idx: usize,
    },
    LispListOf {
        inner_ty_idx: usize,
    },
    ShapedTuple {
        items_ty_idx: Vec<usize>,
    },
    Tensor {
        items_ty_idx: Vec<usize>,
    },
    #[serde(rename = "mapKV")]
    Map {
        key_ty_idx: usize,
        value_ty_idx: usize,
    },
    /// It has a tag only if null cannot stand in for the value.
    Nullable {
        inner_ty_idx: usize,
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
        type_args_ty_idx: Option<Vec<usize>>,
    },
    #[serde(rename = "AliasRef")]
    Alias {
        alias_name: String,
        type_args_ty_idx: Option<Vec<usize>>,
    },
    #[serde(rename = "EnumRef")]
    Enum {
        enum_name: String,
    },
}

#[derive(Debug, Deserialize)]
pub(super) struct RawVariant {
    pub variant_ty_idx: usize,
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
    pub target_ty_idx: Option<usize>,
    #[serde(default)]
    pub members: Vec<stackmark_map::EnumMember>,
    pub custom_pack_unpack: Option<serde::de::IgnoredAny>,
}

/// A generic struct or alias with its arguments filled in.
#[derive(Debug, Deserialize)]
pub(super) struct Instantiation {
    pub ty_idx: usize,
    pub monomorphic_fields_ty_idx: Option<Vec<usize>>,
    pub monomorphic_target_ty_idx: Option<usize>,
    pub custom_pack_unpack: Option<serde::de::IgnoredAny>,
}
