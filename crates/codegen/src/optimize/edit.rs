//! What every pass needs to read and rewrite instructions.

use crate::ir::{Block, Instruction, List, Op, Origin, Ty, Value};

impl Op {
    /// Whether it is only for the debugger, and writes no code.
    pub(super) fn is_note(&self) -> bool {
        self.is_step() || matches!(self, Self::Bind { .. } | Self::Keep(_) | Self::Read(_))
    }

    /// Whether it gives the same value throughout a call of its method, and costs nothing to hold.
    pub(super) fn is_leaf(&self) -> bool {
        matches!(self, Self::Const(_) | Self::Symbol(_) | Self::MethodAddress(_) | Self::SlotAddress(_))
    }

    /// Whether its result depends on its operands alone.
    pub(super) fn is_pure(&self) -> bool {
        use Op::*;
        self.is_leaf()
            || matches!(self, Unary(..) | Binary(..) | Compare(..) | Select(..) | Exact(..) | VirtualAddress(..))
            || matches!(self, Load { fixed: true, .. })
    }

    /// Whether it may be left out when nothing uses its result.
    pub(super) fn is_removable(&self) -> bool {
        self.is_pure() || matches!(self, Self::Load { .. } | Self::MemorySize)
    }

    /// Visits its operands and the value that it binds.
    pub(super) fn mentions(&self, mut visit: impl FnMut(&Value)) {
        match self {
            Self::Bind { value: Some(value), .. } => visit(value),
            _ => self.operands(visit),
        }
    }

    /// As [`Op::mentions`], to change them.
    pub(super) fn mentions_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        match self {
            Self::Bind { value: Some(value), .. } => visit(value),
            _ => self.operands_mut(visit),
        }
    }
}

impl Block {
    /// Whether an exception can start in it.
    pub(super) fn may_call(&self) -> bool {
        self.instructions.iter().any(|instruction| instruction.op.may_call())
    }

    /// Changes every value that it defines or mentions.
    pub(super) fn map_values(&mut self, mut map: impl FnMut(Value) -> Value) {
        let mut change = |value: &mut Value| *value = map(*value);
        self.parameters.iter_mut().for_each(&mut change);
        for instruction in &mut self.instructions {
            instruction.op.mentions_mut(&mut change);
            instruction.result.iter_mut().for_each(&mut change);
        }
        self.exit.operands_mut(change);
    }
}

/// Whether a value of type `new` can take over the uses of one of type `old`, without hiding it from the collector.
pub(super) fn can_replace(old: Ty, new: Ty) -> bool {
    old == new || (new.is_traced() && (old.is_traced() || old == Ty::I32))
}

/// Which values now go by other names.
pub(super) struct Renames(List<Value, Value>);

impl Renames {
    pub fn new(values: &List<Value, Ty>) -> Self {
        Self(values.ids().collect())
    }

    pub fn set(&mut self, old: Value, new: Value) {
        self.0[old] = new;
    }

    pub fn get(&self, mut value: Value) -> Value {
        while let Some(&next) = self.0.get(value.0 as usize).filter(|&&next| next != value) {
            value = next;
        }
        value
    }
}

/// Appends instructions to a list.
pub(super) struct Cursor<'a> {
    pub values: &'a mut List<Value, Ty>,
    pub out: &'a mut Vec<Instruction>,
    pub origin: Origin,
}

impl Cursor<'_> {
    pub fn value(&mut self, op: Op, ty: Ty) -> Value {
        let result = self.values.add(ty);
        self.out.push(Instruction { result: Some(result), op, origin: self.origin });
        result
    }

    pub fn effect(&mut self, op: Op) {
        self.out.push(Instruction { result: None, op, origin: self.origin });
    }
}
