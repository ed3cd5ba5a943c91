//! Instructions and the ways that a block ends.

use stackmark_cil::IlOffset;

use super::{BlockId, FuncletId, InstanceId, MethodId, SelectorId, ShapeId, SlotId, SymbolId, Value, VariableId};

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

    /// How a whole value of this type is kept in memory.
    pub fn access(self) -> Access {
        match self {
            Self::I32 => Access::I32,
            Self::I64 => Access::I64,
            Self::F32 => Access::F32,
            Self::F64 => Access::F64,
            Self::Ref => Access::Ref,
            Self::ByRef => Access::ByRef,
        }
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
/// that would trap comes after a [`Op::Check`] that keeps it from running, so it must not be moved up.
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

/// A way to a block of the same root or funclet.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// The block.
    pub to: BlockId,
    /// A value for each of its parameters.
    pub arguments: Vec<Value>,
}

impl From<BlockId> for Edge {
    fn from(to: BlockId) -> Self {
        Self { to, arguments: Vec::new() }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    /// Goes on.
    Jump(Edge),
    /// Takes the first edge if an `I32` is not 0, and otherwise the second.
    Branch(Value, [Edge; 2]),
    /// Takes the edge that an `I32` numbers, or the last if it is past them.
    Switch(Value, Vec<Edge>),
    /// Leaves the root or funclet.
    Return(Option<Value>),
    /// Starts the second pass of an exception, with wasm's `throw`. The block has no landing.
    Raise,
    /// Goes on with the second pass in the caller, with `throw_ref`. Only reached from a landing, and has none.
    Resume,
    /// Is never reached, as after a call that always throws.
    #[default]
    Unreachable,
}

impl Exit {
    /// Where it may go.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch(_, edges) => edges,
            _ => &[],
        }
    }

    /// As [`Exit::edges`], to change them.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch(_, edges) => edges,
            _ => &mut [],
        }
    }

    /// Visits the values that it uses, the edges' arguments included.
    pub fn operands(&self, mut visit: impl FnMut(&Value)) {
        if let Self::Branch(value, _) | Self::Switch(value, _) | Self::Return(Some(value)) = self {
            visit(value);
        }
        self.edges().iter().flat_map(|edge| &edge.arguments).for_each(visit);
    }

    /// As [`Exit::operands`], to change them.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        if let Self::Branch(value, _) | Self::Switch(value, _) | Self::Return(Some(value)) = self {
            visit(value);
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.arguments).for_each(visit);
    }
}
