//! Instructions.

use stackmark_cil::IlOffset;

use super::{
    Access, Binary, Compare, FuncletId, InstanceId, MethodId, SelectorId, ShapeId, SlotId, SymbolId, Unary, Value,
    VariableId,
};

/// Why a check throws. [`super::Runtime::throwers`] has a method for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fault {
    /// `NullReferenceException`.
    Null,
    /// `IndexOutOfRangeException`.
    Bounds,
    /// `DivideByZeroException`.
    DivideByZero,
    /// `OverflowException`.
    Overflow,
}

/// What a call runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Callee {
    /// This method.
    Direct(MethodId),
    /// The method for the class of the first argument, which is not null: see [`super::Selector`].
    Virtual(SelectorId),
    /// The method at this table index, an `I32`. Its signature is that of the arguments and the result.
    Indirect(Value),
}

/// What an instruction does. Addresses are 32 bits wide.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits. A 32-bit constant is zero-extended.
    Const(u64),
    /// An address in static data, never 0.
    Symbol(SymbolId),
    /// The table index of a method, never 0.
    MethodAddress(MethodId),
    /// The table index that a virtual call on this object, which is not null, would run.
    VirtualAddress(SelectorId, Value),
    /// The address of a slot.
    SlotAddress(SlotId),
    /// See [`Unary`].
    Unary(Unary, Value),
    /// See [`Binary`].
    Binary(Binary, Value, Value),
    /// See [`Compare`].
    Compare(Compare, Value, Value),
    /// The second value if the first is not 0, and otherwise the third.
    Select(Value, Value, Value),
    /// Reads memory.
    Load {
        /// What is there.
        access: Access,
        /// Where.
        address: Value,
        /// What to add to the address.
        offset: u32,
        /// Whether it never changes once a reader can see it, as an array's length or an object's class.
        fixed: bool,
    },
    /// Writes memory.
    Store {
        /// What is there.
        access: Access,
        /// Where.
        address: Value,
        /// What to add to the address.
        offset: u32,
        /// What to write.
        value: Value,
    },
    /// Copies a struct between places that are the same or do not overlap.
    Copy {
        /// Where to.
        to: Value,
        /// Where from.
        from: Value,
        /// Its layout.
        shape: ShapeId,
    },
    /// Clears a struct at an address.
    Zero(Value, ShapeId),
    /// `memory.copy`: to, from, length.
    CopyBytes(Value, Value, Value),
    /// `memory.fill`: to, byte, length.
    FillBytes(Value, Value, Value),
    /// `memory.size`.
    MemorySize,
    /// `memory.grow`.
    MemoryGrow(Value),
    /// Takes so many bytes (an `I32`) of uncleared stack until the method returns, and gives their address. Root only.
    StackAllocate(Value),
    /// The stack pointer as a callee would get it. The frame's header is written as for a call.
    StackPointer,
    /// Calls a method. The arguments leave out the stack pointer and the portable entry point.
    Call(Callee, Vec<Value>),
    /// Calls a `catch`, `finally` or `fault` funclet of this method; a `catch` gets the exception and gives an `I32`.
    CallFunclet(FuncletId, Option<Value>),
    /// Calls the filter at a table index, with the logical frame of its method and an exception, below a transition
    /// frame. Gives an `I32`.
    CallFilter(Value, Value, Value),
    /// Throws if an `I32` is 0. For [`Fault::Null`] it is the reference, and for [`Fault::Bounds`] a comparison.
    Check(Fault, Value),
    /// Calls a method without parameters unless the `i32` at a symbol is set. Afterwards it stays set.
    Initialize(SymbolId, MethodId),
    /// A value that is known to be an object of exactly the class described at a symbol.
    Exact(Value, SymbolId),
    /// A statement may start here. Marks are placed from the IL alone, so that a PDB never changes the code.
    Mark,
    /// As [`Op::Mark`], where the IL's stack is not empty. Optimized IL keeps values there between statements.
    StackedMark,
    /// The IL branch at its origin went this way: 0 if it jumped and 1 if not, or a `switch`'s case, with the default
    /// last. Passes treat it as a [`Op::Mark`].
    Arm(u32),
    /// A part of a variable is assigned. It is no use of the value: where that is gone, so is the variable.
    Bind {
        /// The variable.
        variable: VariableId,
        /// Where the part starts.
        offset: u32,
        /// What the part is.
        access: Access,
        /// The value; `None` if the code does not have it.
        value: Option<Value>,
        /// False where nothing is assigned, and the value only goes by a new name: at a join of paths, say.
        assigns: bool,
    },
    /// Uses a value and writes no code, so that a variable stays readable up to here.
    Keep(Value),
    /// The source reads the variable in a slot. It writes no code, and becomes a [`Op::Keep`] if the slot goes, even
    /// where the load itself has gone before.
    Read(SlotId),
}

macro_rules! operands {
    ($op:expr, $visit:ident, $iter:ident) => {
        match $op {
            Op::Const(_) | Op::Symbol(_) | Op::MethodAddress(_) | Op::SlotAddress(_) | Op::MemorySize => {}
            Op::StackPointer | Op::Initialize(..) | Op::CallFunclet(_, None) => {}
            Op::Mark | Op::StackedMark | Op::Arm(_) | Op::Bind { .. } | Op::Read(_) => {}
            Op::VirtualAddress(_, a) | Op::Unary(_, a) | Op::Load { address: a, .. } | Op::Zero(a, _) => $visit(a),
            Op::MemoryGrow(a) | Op::StackAllocate(a) | Op::CallFunclet(_, Some(a)) => $visit(a),
            Op::Check(_, a) | Op::Exact(a, _) | Op::Keep(a) => $visit(a),
            Op::Binary(_, a, b) | Op::Compare(_, a, b) => [a, b].into_iter().for_each($visit),
            Op::Store { address: a, value: b, .. } | Op::Copy { to: a, from: b, .. } => {
                [a, b].into_iter().for_each($visit)
            }
            Op::Select(a, b, c) | Op::CopyBytes(a, b, c) | Op::FillBytes(a, b, c) | Op::CallFilter(a, b, c) => {
                [a, b, c].into_iter().for_each($visit)
            }
            Op::Call(callee, arguments) => {
                arguments.$iter().for_each(&mut $visit);
                if let Callee::Indirect(target) = callee {
                    $visit(target);
                }
            }
        }
    };
}

impl Op {
    /// Visits the values that it uses. That of a [`Op::Bind`] is not one.
    pub fn operands(&self, mut visit: impl FnMut(&Value)) {
        operands!(self, visit, iter);
    }

    /// As [`Op::operands`], to change them.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        operands!(self, visit, iter_mut);
    }

    /// Whether it is a step of the debugger. Such an instruction runs exactly when the source passes its place.
    pub fn is_step(&self) -> bool {
        matches!(self, Self::Mark | Self::StackedMark | Self::Arm(_))
    }

    /// Whether it gives the same value throughout a call of its method, and costs nothing to hold.
    pub(crate) fn is_leaf(&self) -> bool {
        matches!(self, Self::Const(_) | Self::Symbol(_) | Self::MethodAddress(_) | Self::SlotAddress(_))
    }

    /// Whether its result depends on its operands alone.
    pub(crate) fn is_pure(&self) -> bool {
        use Op::*;
        self.is_leaf()
            || matches!(self, Unary(..) | Binary(..) | Compare(..) | Select(..) | Exact(..) | VirtualAddress(..))
            || matches!(self, Load { fixed: true, .. })
    }

    /// Whether it may be left out when nothing uses its result.
    pub(crate) fn is_removable(&self) -> bool {
        self.is_pure() || matches!(self, Self::Load { .. } | Self::MemorySize)
    }

    /// Whether it may run other code, which may collect or throw.
    pub fn may_call(&self) -> bool {
        matches!(
            self,
            Self::Call(..) | Self::CallFunclet(..) | Self::CallFilter(..) | Self::Check(..) | Self::Initialize(..)
        )
    }
}

/// The source that an instruction carries out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// In which copy of which method.
    pub instance: InstanceId,
    /// The IL instruction. Code without one opens and closes no scope.
    pub il: Option<IlOffset>,
}

/// An operation in a block.
#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    /// The value that it defines.
    pub result: Option<Value>,
    /// What it does.
    pub op: Op,
    /// Where it comes from.
    pub origin: Origin,
}
