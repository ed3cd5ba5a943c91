//! Numbers and references: their types, their forms in memory, and the operations on them.

/// The type of a value. `I32`, `Ref` and `ByRef` are all wasm's `i32`, and any of them may stand where another is
/// expected; only the collector tells them apart. It moves nothing, so a reference needs only to be *also* in the
/// frame while something may collect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    /// A 32-bit integer, or an address that keeps nothing alive.
    I32,
    /// A 64-bit or native integer, or an unmanaged pointer.
    I64,
    /// A `float`.
    F32,
    /// A `double`.
    F64,
    /// An object, or null.
    Ref,
    /// Any address. If it is within an object, it keeps the object alive.
    ByRef,
}

impl Ty {
    /// Whether it is a floating-point number.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// Whether the collector must see it.
    pub fn is_traced(self) -> bool {
        matches!(self, Self::Ref | Self::ByRef)
    }

    /// Whether it has 64 bits.
    pub(crate) fn is_wide(self) -> bool {
        matches!(self, Self::I64 | Self::F64)
    }

    /// The type as wasm has it, in which a reference is an `I32`.
    pub fn untraced(self) -> Self {
        if self.is_traced() { Self::I32 } else { self }
    }
}

/// A scalar in memory. Narrow integers are extended when loaded and cut when stored. A reference has 8 bytes of room,
/// as the 64-bit class library expects, of which only the first 4 mean anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as the types are")]
pub enum Access {
    I8,
    U8,
    I16,
    U16,
    I32,
    I64,
    F32,
    F64,
    Ref,
    ByRef,
}

impl Access {
    /// The type of the loaded value.
    pub fn ty(self) -> Ty {
        match self {
            Self::I8 | Self::U8 | Self::I16 | Self::U16 | Self::I32 => Ty::I32,
            Self::I64 => Ty::I64,
            Self::F32 => Ty::F32,
            Self::F64 => Ty::F64,
            Self::Ref => Ty::Ref,
            Self::ByRef => Ty::ByRef,
        }
    }

    /// The room that it takes, which is also its alignment.
    pub fn size(self) -> u32 {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::F32 => 4,
            Self::I64 | Self::F64 | Self::Ref | Self::ByRef => 8,
        }
    }
}

/// An operation on one value, with wasm's meaning. The types of operand and result pick the instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as wasm's instructions are")]
pub enum Unary {
    /// The same bits under another type of the same width.
    Reinterpret,
    /// To another width or kind, taking integers as signed. Floats saturate, and NaN becomes 0.
    Convert,
    /// As `Convert`, taking integers as unsigned.
    ConvertUnsigned,
    Extend8,
    Extend16,
    Clz,
    Ctz,
    Popcnt,
    Neg,
    Abs,
    Sqrt,
    Ceil,
    Floor,
    Trunc,
    Nearest,
}

/// An operation on two values of the result's width, with wasm's meaning. `Div` is signed for integers. A division
/// that would trap comes after a [`super::Op::Check`] that keeps it from running, so it must not be moved up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as wasm's instructions are")]
pub enum Binary {
    Add,
    Sub,
    Mul,
    Div,
    DivU,
    Rem,
    RemU,
    And,
    Or,
    Xor,
    Shl,
    Shr,
    ShrU,
    Rotl,
    Rotr,
    Min,
    Max,
    Copysign,
}

/// A comparison that gives 0 or 1. Those ending in `U` are for integers only. With a NaN, only `Ne` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as wasm's instructions are")]
pub enum Compare {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
    LtU,
    LeU,
    GtU,
    GeU,
}

impl Compare {
    /// Whether it holds of operands that are in this order.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt | Self::LtU => order.is_lt(),
            Self::Le | Self::LeU => order.is_le(),
            Self::Gt | Self::GtU => order.is_gt(),
            Self::Ge | Self::GeU => order.is_ge(),
        }
    }

    /// The comparison of integers that holds whenever this one does not.
    pub fn opposite(self) -> Self {
        use Compare::*;
        match self {
            Eq => Ne,
            Ne => Eq,
            Lt => Ge,
            Le => Gt,
            Gt => Le,
            Ge => Lt,
            LtU => GeU,
            LeU => GtU,
            GtU => LeU,
            GeU => LtU,
        }
    }
}
