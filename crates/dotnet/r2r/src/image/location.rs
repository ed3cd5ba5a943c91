//! What a stored variable location means on the image's architecture.

use std::fmt;

use super::{Image, cached};
use crate::contract::{ContractError, Local, RegisterForm, frame_offset};
use crate::{Architecture, Error, Layout, Register, Result, StackSlot, VarLoc};

/// A place that holds a value, half of one, or its address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A wasm local.
    Local(Local),
    /// Memory at an offset from the logical frame of a wasm method.
    Frame(i32),
    /// A processor's register.
    Register(String),
    /// Memory at an offset from a processor's register.
    Stack(String, i32),
}

/// Where a variable is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Home {
    /// In one place.
    Whole(Place),
    /// At the address that a place holds.
    Behind(Place),
    /// Its low word in one place, and its high word in another.
    Split(Place, Place),
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let memory = |f: &mut fmt::Formatter<'_>, base: &dyn fmt::Display, offset: i32| {
            write!(f, "base={base} offset={}0x{:02X}", if offset < 0 { "-" } else { "" }, offset.unsigned_abs())
        };
        match self {
            Self::Local(local) => local.fmt(f),
            Self::Frame(offset) => memory(f, &crate::contract::STACK_BASE.0, *offset),
            Self::Register(name) => f.write_str(name),
            Self::Stack(base, offset) => memory(f, base, *offset),
        }
    }
}

impl fmt::Display for Home {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(place) | Self::Behind(place) => place.fmt(f),
            Self::Split(low, high) => write!(f, "{low} {high}"),
        }
    }
}

impl Layout {
    /// The name of a processor's register in a variable record or a GC slot. Vector registers are numbered
    /// differently from release to release; where that numbering is not known, the name is `reg` and the number.
    pub fn register_name(self, register: Register) -> String {
        const X86: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];
        let number = register.0;
        match (self.architecture, self.version.major, number) {
            (Architecture::X86, _, 0..=7) => format!("e{}", X86[number as usize]),
            (Architecture::X64, _, 0..=7) => format!("r{}", X86[number as usize]),
            (Architecture::X64, _, 8..=15) => format!("r{number}"),
            (Architecture::X64, 9 | 10 | 26, 16..=31) | (Architecture::X64, 16, 32..=47) => {
                format!("xmm{}", number % 16)
            }
            (Architecture::Arm64, _, 0..=28) => format!("x{number}"),
            (Architecture::Arm64, _, 29..=31) => ["fp", "lr", "sp"][number as usize - 29].into(),
            (Architecture::Arm64, 26, 33..=64) => format!("v{}", number - 33),
            _ => format!("reg{number}"),
        }
    }

    /// `ambient-sp` is the stack pointer as the prolog leaves it. Its number may also be a vector register's.
    fn base_name(self, base: Register) -> String {
        match (self.architecture, base.0) {
            (Architecture::X86, 9) | (Architecture::X64, 17 | 33) => "ambient-sp".into(),
            (Architecture::Arm64, 32..) => format!("reg{}", base.0),
            _ => self.register_name(base),
        }
    }
}

impl Image<'_> {
    /// The form of the image's first wasm register, which all others must share; `None` if it has none.
    pub fn register_form(&self) -> Result<Option<RegisterForm>> {
        let first = || {
            for method in self.methods()?.into_iter().filter(|_| self.layout.architecture == Architecture::Wasm32) {
                for record in self.debug_info(method)?.variables {
                    if let VarLoc::Reg(register) | VarLoc::RegByRef(register) | VarLoc::RegReg(register, _) =
                        record.location
                        && let Ok(local) = Local::decode(register, None)
                    {
                        return Ok(Some(local.form()));
                    }
                }
            }
            Ok(None)
        };
        cached(&self.register_form, first).copied()
    }

    /// Refuses the options' descriptor if the image has packed registers that it would misread.
    pub fn check_descriptor(&self) -> Result<()> {
        match &self.options.descriptor {
            Some(descriptor) if self.debug.is_some() && self.register_form()? == Some(RegisterForm::Packed) => {
                Ok(descriptor.check()?)
            }
            _ => Ok(()),
        }
    }

    /// Decodes a location. On wasm that enforces the [`contract`](crate::contract).
    pub fn home(&self, location: VarLoc) -> Result<Home> {
        let wasm = self.layout.architecture == Architecture::Wasm32;
        let register = |register: Register| {
            if !wasm {
                return Ok(Place::Register(self.layout.register_name(register)));
            }
            let local = Local::decode(register, self.options.descriptor.as_ref())?;
            match self.register_form()? {
                Some(form) if form != local.form() => {
                    Err(ContractError::MixedForms { register: register.0, form }.into())
                }
                _ => Ok::<_, Error>(Place::Local(local)),
            }
        };
        let stack = |slot: StackSlot| match wasm {
            true => frame_offset(slot).map(Place::Frame),
            false => Ok(Place::Stack(self.layout.base_name(slot.base), slot.offset)),
        };
        Ok(match location {
            VarLoc::Reg(whole) => Home::Whole(register(whole)?),
            VarLoc::RegByRef(address) => Home::Behind(register(address)?),
            VarLoc::Stk(slot) | VarLoc::Stk2(slot) => Home::Whole(stack(slot)?),
            VarLoc::StkByRef(slot) => Home::Behind(stack(slot)?),
            VarLoc::RegReg(low, high) => Home::Split(register(low)?, register(high)?),
            VarLoc::RegStk(low, high) => Home::Split(register(low)?, stack(high)?),
            VarLoc::StkReg(low, high) => Home::Split(stack(low)?, register(high)?),
            _ if wasm => return Err(ContractError::ForeignKind(location.kind_name()).into()),
            VarLoc::RegFp(float) => Home::Whole(Place::Register(self.layout.register_name(float))),
            VarLoc::FpStk(depth) => Home::Whole(Place::Register(format!("st{depth}"))),
            VarLoc::FixedVa(offset) => Home::Whole(Place::Stack("varargs".into(), offset as i32)),
        })
    }
}
