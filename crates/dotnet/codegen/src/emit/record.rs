//! Where the source and the variables of a method went. Offsets count from the start of a function's body, which is
//! where its locals are declared.

use std::ops::Range;

use crate::ir::{Access, BlockId, FuncletId, List, MethodId, Origin, SlotId, VariableId};

/// A method in a module.
#[derive(Clone, Debug)]
pub struct LinkedMethod {
    /// Which method.
    pub method: MethodId,
    /// The offset of each slot in the logical frame, from the end of the root's prolog on and in every funclet.
    pub slots: List<SlotId, Option<u32>>,
    /// The root, then each funclet that may run.
    pub functions: Vec<Function>,
}

/// A root or a funclet.
#[derive(Clone, Debug)]
pub struct Function {
    /// Its index in the module, imports first.
    pub index: u32,
    /// Which funclet it is, if it is one.
    pub funclet: Option<FuncletId>,
    /// Starts at its first instruction. In the user's code it is never empty.
    pub prolog: Range<u32>,
    /// The size of its body.
    pub size: u32,
    /// What the code from each offset on is for. In library code, only blocks and calls start a stretch.
    pub stretches: Vec<(u32, Stretch)>,
    /// Its marks in the order of the code, which at one offset is the order in which they are passed.
    pub marks: Vec<PlacedMark>,
    /// Where the variables without a slot are. The ranges of one part are disjoint and ascend.
    pub ranges: Vec<VariableRange>,
    /// A local that nothing writes, if a variable of the method is ever the constant null. ReadyToRun's records cannot
    /// name a constant, but can name this.
    pub null_local: Option<u32>,
}

/// What some code is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stretch {
    /// Making the frame.
    Prolog,
    /// Carrying out some source.
    Source(Origin),
    /// The `end` that returns.
    Epilog,
}

/// A `Mark` or an `Arm`. It is passed exactly when the instruction at its offset runs.
#[derive(Clone, Copy, Debug)]
pub struct PlacedMark {
    /// Where it is.
    pub offset: u32,
    /// The block that it is in.
    pub block: BlockId,
    /// How many marks and arms come before it in that block.
    pub ordinal: u32,
    /// Where it comes from.
    pub origin: Origin,
    /// For an arm, which one.
    pub arm: Option<u32>,
    /// Whether it is a mark at which the IL's stack is empty.
    pub stack_empty: bool,
}

/// A moment in a function. Variables can change between two marks with no instruction between them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The instruction that runs next.
    pub offset: u32,
    /// How many of [`Function::marks`] lie behind.
    pub marks: u32,
}

/// Where a part of a variable is for a while.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableRange {
    /// The variable.
    pub variable: VariableId,
    /// Where the part starts in it.
    pub offset: u32,
    /// What the part is.
    pub access: Access,
    /// When.
    pub range: Range<Moment>,
    /// Where.
    pub place: Place,
}

/// Where a scalar is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a wasm local.
    Local(u32),
    /// Nowhere: it is these bits.
    Constant(u64),
    /// Nowhere: it is the address at this offset in the logical frame.
    FrameAddress(u32),
}
