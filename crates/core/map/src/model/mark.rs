//! What ties code to source: marks, sites, statements and decisions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DecisionId, Extent, Location, MarkId, Position, ScopeId, Span, StatementId, VariableId, is_default};

/// A source step. It is passed just before the instruction at its position runs; several at one position are
/// pseudo-steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Mark {
    /// Where it is in the code.
    pub position: Position,
    /// What kind of step it is.
    pub kind: MarkKind,
    /// The source that is about to run.
    pub span: Span,
    /// The innermost scope.
    pub scope: ScopeId,
    /// The innermost statement that it is part of.
    #[serde(default, skip_serializing_if = "is_default")]
    pub statement: Option<StatementId>,
    /// For a branch, the arm that passing it proves taken.
    #[serde(default, skip_serializing_if = "is_default")]
    pub arm: Option<Arm>,
    /// If present, the mark is passed only when this holds: its code was a branch without a jump.
    #[serde(default, skip_serializing_if = "is_default")]
    pub guard: Option<Guard>,
    /// What may have a new value once the mark is behind, folded and dead assignments included. A value that was read
    /// earlier is out of date from then on.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assigns: Vec<Assignment>,
    /// Variables that its source reads before it assigns them, whether or not the code does. It need not list all.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reads: Vec<VariableId>,
    /// Whether the span is the producer's best guess, and not confirmed.
    #[serde(default, skip_serializing_if = "is_default")]
    pub approximate: bool,
}

impl Mark {
    /// An exact, unconditional mark that assigns nothing.
    pub fn new(position: Position, kind: MarkKind, span: Span, scope: ScopeId) -> Self {
        let (statement, arm, guard, assigns, reads) = Default::default();
        Self { position, kind, span, scope, statement, arm, guard, assigns, reads, approximate: false }
    }
}

/// What kind of step a mark is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum MarkKind {
    /// A statement starts, or a loop's condition is tested again.
    Statement,
    /// A part of a statement runs.
    Expression,
    /// A function starts. A copy that runs in a frame of its own has one, before its other marks.
    Entry,
    /// A function returns.
    Exit,
    /// An arm of a decision is taken.
    Branch,
}

impl MarkKind {
    /// Whether stepping by statement stops at it: a statement, or a function's entry or exit.
    pub fn is_coarse(self) -> bool {
        matches!(self, Self::Statement | Self::Entry | Self::Exit)
    }
}

/// A test of a value in the machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Guard {
    /// Where the value is.
    pub location: Location,
    /// Whether it must be other than zero, or else zero.
    pub nonzero: bool,
}

/// A part of a variable that may be assigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Assignment {
    /// The variable.
    pub variable: VariableId,
    /// The part, if not the whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub part: Option<Extent>,
    /// If the new value is sure to be a copy, what of. It is then known if that is, even where the code makes no copy.
    #[serde(default, skip_serializing_if = "is_default")]
    pub copy_of: Option<Original>,
}

impl Assignment {
    /// An assignment of an unknown value.
    pub fn new(variable: VariableId, part: Option<Extent>) -> Self {
        Self { variable, part, copy_of: None }
    }
}

/// What an assignment copies: a variable of the same frame of the machine, as it is at the assignment's mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Original {
    /// The variable.
    pub variable: VariableId,
    /// Where the copied part starts in it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offset: u32,
}

/// What the code belongs to, from this position up to the next site of its unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Site {
    /// Where it starts.
    pub position: Position,
    /// The innermost scope. Absent for code of no function.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scope: Option<ScopeId>,
    /// The mark whose source this code carries out; it is in the same scope. Absent where the line is unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub owner: Option<MarkId>,
    /// How many entries on top of the machine's stack are this frame's, at this very position. Absent if unknown.
    #[serde(default, skip_serializing_if = "is_default")]
    pub stack_height: Option<u32>,
}

/// A statement of the source. It has the same id at every optimization level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Statement {
    /// What it does.
    pub kind: StatementKind,
    /// All of it, nested statements included.
    pub span: Span,
    /// The condition of an assertion, a conditional or a loop.
    #[serde(default, skip_serializing_if = "is_default")]
    pub condition: Option<Span>,
}

/// What a statement does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StatementKind {
    /// Declares variables.
    Declaration,
    /// Assigns to variables.
    Assignment,
    /// Evaluates an expression, or is of no known kind.
    Expression,
    /// `if`.
    Conditional,
    /// `match` or `switch`.
    Match,
    /// A loop of any form.
    Loop,
    /// Throws unless its condition holds.
    Assert,
    /// `throw`.
    Throw,
    /// `try`.
    Try,
    /// `return`.
    Return,
}

/// A construct of the source that takes one of several arms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Decision {
    /// The construct.
    pub kind: DecisionKind,
    /// All of it.
    pub span: Span,
    /// How many arms it has. With a condition, arm 0 is taken when it holds and arm 1 when it does not.
    pub arms: u32,
}

/// A construct that chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DecisionKind {
    /// `if`.
    Conditional,
    /// A loop: arm 0 runs the body, and arm 1 leaves.
    Loop,
    /// An assertion.
    Assert,
    /// `match` or `switch`, with arms in source order.
    Match,
    /// `a ? b : c`.
    Ternary,
    /// `&&`, `||` or `??`: arm 0 evaluates the right side, and arm 1 skips it.
    ShortCircuit,
}

/// One arm of a decision.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Arm {
    /// The decision.
    pub decision: DecisionId,
    /// Which of its arms.
    pub index: u32,
    /// Whether the code does not tell which of two arms is which. They are still told apart.
    #[serde(default, skip_serializing_if = "is_default")]
    pub may_be_swapped: bool,
}
