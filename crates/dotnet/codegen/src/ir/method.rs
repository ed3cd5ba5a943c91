//! A method: its blocks, frame slots, funclets and source variables.
//!
//! # Exceptions
//!
//! The first pass is library code. It walks the shadow stack, and at each frame goes through the [`Clause`]s that
//! cover the running block: it clears the slot of each that declines, and puts the exception in the slot of the one
//! that takes it. The second pass is wasm's own unwinding. It enters each block's *landing*, which is ordinary code: it
//! calls `finally` funclets, tests the clauses' slots, and either calls a `catch` funclet and goes on, or resumes.

use std::ops::Range;

use stackmark_cil::IlOffset;

use super::{
    BlockId, ClauseId, Exit, FuncletId, InstanceId, Instruction, List, MethodId, Origin, ShapeId, SlotId, SymbolId, Ty,
    Value, VariableId,
};

/// Straight-line code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Block {
    /// The values that each edge into it supplies. The entry's are the method's parameters.
    pub parameters: Vec<Value>,
    /// Its instructions.
    pub instructions: Vec<Instruction>,
    /// How it ends.
    pub exit: Exit,
    /// Where that comes from.
    pub exit_origin: Origin,
    /// Where an exception from any of its calls goes, within the same root or funclet. A landing has no parameters.
    pub landing: Option<BlockId>,
    /// The innermost clause that covers it, within the same root or funclet.
    pub clause: Option<ClauseId>,
}

/// Room in the root's frame. Funclets share it, and share nothing else: a value never leaves its root or funclet.
#[derive(Clone, Debug, PartialEq)]
pub struct Slot {
    /// What it holds.
    pub shape: ShapeId,
    /// What it holds when the method starts.
    pub start: Start,
    /// Whether it must stay in the frame with all its stores: it pins an object, or the first pass writes it.
    pub kept: bool,
}

/// The first content of a slot.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Start {
    /// Anything, as it is written before it is read. Its references are still cleared for the collector.
    Undefined,
    /// Zeros.
    Zero,
    /// The parameter with this index among the entry's. The slot's shape has one field, and the prolog stores it.
    Parameter(u32),
}

/// A handler or filter that is a wasm function of its own: `(sp, fp)`, then the exception unless it is a `finally`.
#[derive(Clone, Debug, PartialEq)]
pub struct Funclet {
    /// What it is.
    pub kind: FuncletKind,
    /// Its first block, to which no edge leads. It has one parameter, the exception, unless this is a `finally`.
    pub entry: BlockId,
}

/// What a funclet is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FuncletKind {
    /// Returns the number of the place where its parent goes on.
    Catch,
    /// Returns whether to take the exception.
    Filter,
    /// A `finally` or `fault`. Returns nothing.
    Finally,
}

/// What the first pass asks of a `catch`.
#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    /// Which exceptions it takes.
    pub takes: Takes,
    /// Gets the exception if it does, and null if it does not.
    pub slot: SlotId,
    /// The clause to ask next, within the same root or funclet.
    pub next: Option<ClauseId>,
}

/// The test of a clause.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Takes {
    /// Instances of the class described at this symbol.
    Class(SymbolId),
    /// What this funclet accepts.
    Filter(FuncletId),
}

/// A copy of a source method.
#[derive(Clone, Debug, PartialEq)]
pub struct Instance {
    /// The source method.
    pub method: MethodId,
    /// The call that it replaces; `None` for instance 0.
    pub call: Option<Origin>,
}

/// An IL argument or local.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    /// Whose it is.
    pub instance: InstanceId,
    /// As ReadyToRun counts: the arguments with `this` first, then the locals.
    pub number: u32,
    /// Whether it is an argument.
    pub parameter: bool,
    /// Its lexical scope; `None` for the whole method. Never looked at to make code.
    pub scope: Option<Range<IlOffset>>,
    /// Its layout, or that of its address if it is `by_address`.
    pub shape: ShapeId,
    /// Where it always is; `None` once it is where its `Bind`s say.
    pub slot: Option<SlotId>,
    /// Whether the slot or value is only its address: it is a struct argument in the caller's frame.
    pub by_address: bool,
    /// Whether it is the `this` of a struct's method.
    pub receiver: Receiver,
}

/// What a variable has of the struct that its method was called on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Receiver {
    /// Nothing: it is another variable.
    No,
    /// The address of a struct with this layout, as in the IL.
    Address(ShapeId),
    /// The struct itself, which may be a variable of the caller's too.
    Value,
}

/// The code of a method. The root and each funclet are what their entries reach, landings included.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Body {
    /// The type of each value. Its definition comes before its uses on every path.
    pub values: List<Value, Ty>,
    /// The blocks, some of which may be unreachable. No edge leads to block 0. Loops need not be reducible.
    pub blocks: List<BlockId, Block>,
    /// The frame.
    pub slots: List<SlotId, Slot>,
    /// The funclets.
    pub funclets: List<FuncletId, Funclet>,
    /// The clauses.
    pub clauses: List<ClauseId, Clause>,
    /// The method itself, then what was inlined into it.
    pub instances: List<InstanceId, Instance>,
    /// The source variables.
    pub variables: List<VariableId, Variable>,
}
