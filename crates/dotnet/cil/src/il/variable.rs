//! The arguments and locals that instructions name, in any of their short and long forms.

use super::{Instruction, Opcode, Operand};

/// An argument or a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variable {
    /// Counted with `this` first.
    Argument(u16),
    /// An index into the body's locals.
    Local(u16),
}

impl Variable {
    /// Its place in a list of so many arguments and then the locals.
    pub fn number(self, arguments: usize) -> usize {
        match self {
            Self::Argument(index) => index.into(),
            Self::Local(index) => arguments + usize::from(index),
        }
    }
}

/// What an instruction does with a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Reads it.
    Load,
    /// Writes it.
    Store,
    /// Takes its address.
    Address,
}

impl Instruction {
    /// The variable that it names, and what for.
    pub fn variable(&self) -> Option<(Variable, Usage)> {
        use Opcode::*;
        use Variable::{Argument, Local};
        let after = |first: Opcode| self.opcode as u16 - first as u16;
        Some(match (self.opcode, &self.operand) {
            (Ldarg0 | Ldarg1 | Ldarg2 | Ldarg3, _) => (Argument(after(Ldarg0)), Usage::Load),
            (Ldloc0 | Ldloc1 | Ldloc2 | Ldloc3, _) => (Local(after(Ldloc0)), Usage::Load),
            (Stloc0 | Stloc1 | Stloc2 | Stloc3, _) => (Local(after(Stloc0)), Usage::Store),
            (Ldarg | LdargS, &Operand::Variable(index)) => (Argument(index), Usage::Load),
            (Ldloc | LdlocS, &Operand::Variable(index)) => (Local(index), Usage::Load),
            (Starg | StargS, &Operand::Variable(index)) => (Argument(index), Usage::Store),
            (Stloc | StlocS, &Operand::Variable(index)) => (Local(index), Usage::Store),
            (Ldarga | LdargaS, &Operand::Variable(index)) => (Argument(index), Usage::Address),
            (Ldloca | LdlocaS, &Operand::Variable(index)) => (Local(index), Usage::Address),
            _ => return None,
        })
    }
}
