//! The contract between whoever writes wasm variable locations and whoever reads them. It is defined here alone.
//!
//! Three things must not be confused:
//!
//! - A *register* is a wasm local of the one function that holds the code, root or funclet.
//! - The *stack base* is always [`STACK_BASE`], and means the method's logical frame on the shadow stack.
//! - The engine local that happens to hold that frame's address differs from function to function, and is nowhere
//!   recorded. Base 2 is not local 2.

use std::fmt;

use crate::{Descriptor, Register, StackSlot};

/// How many bits of a packed register hold the value type.
pub const TYPE_BITS: u32 = 3;
/// Where those bits start. A data descriptor publishes it as [`TYPE_SHIFT_GLOBAL`].
pub const TYPE_SHIFT: u32 = 29;
/// How many value types there are, counting the invalid type 0. Published as [`VALUE_TYPE_COUNT_GLOBAL`].
pub const VALUE_TYPE_COUNT: u32 = 7;
/// The base of every stack location.
pub const STACK_BASE: Register = Register(2);
/// What the later form of a register adds to its local's index, to stay clear of the stack base and the two below.
pub const LOCAL_BIAS: u32 = 3;
/// The name of [`TYPE_SHIFT`] in a data descriptor.
pub const TYPE_SHIFT_GLOBAL: &str = "WasmDebugRegisterTypeShift";
/// The name of [`VALUE_TYPE_COUNT`] in a data descriptor.
pub const VALUE_TYPE_COUNT_GLOBAL: &str = "WasmDebugValueTypeCount";

const INDEX_MASK: u32 = (1 << TYPE_SHIFT) - 1;

const _: () = {
    assert!(TYPE_SHIFT + TYPE_BITS == u32::BITS, "a register is one 32-bit word");
    assert!(VALUE_TYPE_COUNT <= 1 << TYPE_BITS, "every value type fits in the type bits");
    assert!(VALUE_TYPE_COUNT as usize == ValueType::ALL.len() + 1, "the count is of the valid types and type 0");
    assert!(STACK_BASE.0 == 2, "readers take base 2, and no other, for the logical frame");
    assert!(STACK_BASE.0 < LOCAL_BIAS, "the stack base is no local in either form");
    let mut index = 0;
    while index < ValueType::ALL.len() {
        assert!(ValueType::ALL[index] as usize == index + 1, "value types are numbered from 1 without gaps");
        index += 1;
    }
};

/// The type of a wasm local, by its number in a packed register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueType {
    /// `i32`: small integers, pointers and references.
    I32 = 1,
    /// `i64`.
    I64 = 2,
    /// `f32`.
    F32 = 3,
    /// `f64`.
    F64 = 4,
    /// `v128`.
    V128 = 5,
    /// `exnref`.
    ExnRef = 6,
}

impl ValueType {
    /// Every type, by ascending number.
    pub const ALL: [Self; 6] = [Self::I32, Self::I64, Self::F32, Self::F64, Self::V128, Self::ExnRef];
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["i32", "i64", "f32", "f64", "v128", "exnref"][*self as usize - 1])
    }
}

/// How an image stores locals in registers. No version says which, but their ranges of values do not meet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegisterForm {
    /// `index | type << 29`.
    Packed,
    /// `index + 3`.
    Biased,
}

impl fmt::Display for RegisterForm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Packed => "packed",
            Self::Biased => "index + 3",
        })
    }
}

/// A wasm local as a register names it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local {
    /// Its index, parameters first.
    pub index: u32,
    /// Its type in the packed form; `None` in the biased one, which leaves that to the function's declarations.
    pub ty: Option<ValueType>,
}

impl Local {
    /// The form in which it is stored.
    pub fn form(self) -> RegisterForm {
        if self.ty.is_some() { RegisterForm::Packed } else { RegisterForm::Biased }
    }

    /// The register that stands for it.
    pub fn encode(self) -> Result<Register, ContractError> {
        let low_bits = self.index.saturating_add(if self.ty.is_some() { 0 } else { LOCAL_BIAS });
        if low_bits > INDEX_MASK {
            return Err(ContractError::IndexTooLarge(self.index));
        }
        Ok(Register(low_bits | self.ty.map_or(0, |ty| (ty as u32) << TYPE_SHIFT)))
    }

    /// The local that a register stands for. A packed one is refused unless `descriptor`, if there is one, publishes
    /// the very constants of this module.
    pub fn decode(register: Register, descriptor: Option<&Descriptor>) -> Result<Self, ContractError> {
        let Some(type_index) = (register.0 >> TYPE_SHIFT).checked_sub(1) else {
            let index = register.0.checked_sub(LOCAL_BIAS).ok_or(ContractError::NotALocal(register.0))?;
            return Ok(Self { index, ty: None });
        };
        descriptor.map(Descriptor::check).transpose()?;
        let ty = ValueType::ALL.get(type_index as usize).ok_or(ContractError::UnknownValueType(register.0))?;
        Ok(Self { index: register.0 & INDEX_MASK, ty: Some(*ty) })
    }
}

impl fmt::Display for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "${}", self.index)?;
        self.ty.map_or(Ok(()), |ty| write!(f, " {ty}"))
    }
}

/// The stack slot at an offset from the logical frame.
pub const fn frame_slot(offset: i32) -> StackSlot {
    StackSlot { base: STACK_BASE, offset }
}

/// A stack slot's offset from the logical frame.
pub fn frame_offset(slot: StackSlot) -> Result<i32, ContractError> {
    if slot.base == STACK_BASE { Ok(slot.offset) } else { Err(ContractError::UnknownStackBase(slot.base.0)) }
}

/// A parameter that the calling convention adds. None of them is a source variable, and none has a variable number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HiddenArgument {
    /// The first parameter of every function.
    StackPointer,
    /// The last parameter of a root.
    PortableEntryPoint,
    /// The second parameter of a funclet.
    ParentFrame,
}

impl HiddenArgument {
    /// The hidden argument that a local is, in a root or funclet with so many parameters.
    pub fn of_local(index: u32, parameter_count: u32, funclet: bool) -> Option<Self> {
        match index {
            0 => Some(Self::StackPointer),
            1 if funclet => Some(Self::ParentFrame),
            _ if !funclet && Some(index) == parameter_count.checked_sub(1) => Some(Self::PortableEntryPoint),
            _ => None,
        }
    }
}

impl fmt::Display for HiddenArgument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::StackPointer => "stack pointer",
            Self::PortableEntryPoint => "portable entry point",
            Self::ParentFrame => "parent frame pointer",
        })
    }
}

/// A breach of the contract.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ContractError {
    /// A register below the bias.
    #[error("wasm register {0} names no local")]
    NotALocal(u32),
    /// A packed register of type 7.
    #[error("wasm register {0:#010X} has the unknown value type {ty}", ty = .0 >> TYPE_SHIFT)]
    UnknownValueType(u32),
    /// An index that would spill into the type bits.
    #[error("wasm local {0} does not fit in a register")]
    IndexTooLarge(u32),
    /// A stack location that does not count from the logical frame.
    #[error("unknown wasm stack base {0}: only {base}, the logical frame, is defined", base = STACK_BASE.0)]
    UnknownStackBase(u32),
    /// A kind of location that only processors have.
    #[error("{0} has no meaning on wasm")]
    ForeignKind(&'static str),
    /// Both forms of register in one image.
    #[error("wasm register {register:#X} is not in the {form} form of the image's first register")]
    MixedForms {
        /// The register that differs.
        register: u32,
        /// The form of the image's first one.
        form: RegisterForm,
    },
    /// A descriptor that does not say how registers are packed.
    #[error("the image has packed wasm registers, and the data descriptor lacks {0}")]
    MissingGlobal(&'static str),
    /// A descriptor that says that they are packed in another way.
    #[error("the data descriptor gives {name} as {found}, and only {expected} is supported")]
    OtherGlobal {
        /// The global.
        name: &'static str,
        /// Its value.
        found: u64,
        /// The contract's value.
        expected: u32,
    },
    /// Text that is no descriptor.
    #[error("not a data descriptor: {0}")]
    NotADescriptor(String),
}
