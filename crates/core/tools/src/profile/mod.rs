//! Where a run's cost went.
//!
//! Every unit of cost is booked once: as the own cost of one line and one function, or on one overhead row. So the
//! lines and the overhead rows add up to the total, and so do the functions and the overhead rows.

mod arms;
mod baseline;
mod booking;
mod gate;
mod messages;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stackmark_map::target::Currency;

pub use arms::ArmCost;
pub use baseline::{BaselineError, Change, Comparison, PROFILE_VERSION, ProfileDocument};
pub use gate::MessageChange;
pub use messages::{MessageCost, MessageFees, TestCosts};

use crate::{Completeness, SourceId};

/// The profile of a run. Its JSON form is also a baseline for later runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Profile {
    /// What costs are counted in, such as `instructions`.
    pub unit: String,
    /// The cost of the whole run.
    pub total: u64,
    /// How many executions it had.
    pub executions: usize,
    /// How many steps they took.
    pub steps: u64,
    /// In a recording, each message and call of each contract, dearest in all first. They add up to the total.
    #[serde(default)]
    pub messages: Vec<MessageCost>,
    /// What their fees are counted in. Absent in a baseline.
    #[serde(skip)]
    pub currency: Option<Currency>,
    /// The arms of `match` that were taken, dearest in all first.
    #[serde(default)]
    pub arms: Vec<ArmCost>,
    /// The lines that cost something, themselves or in their calls, dearest first.
    pub lines: Vec<LineCost>,
    /// What no line asked for, dearest first.
    pub overhead: Vec<OverheadCost>,
    /// The functions that ran, inlined or not, dearest first by their own cost.
    pub functions: Vec<FunctionCost>,
    /// The tree of call paths in preorder, dearest sibling first.
    pub calls: Vec<CallCost>,
    /// What the figures leave out of the run.
    #[serde(flatten)]
    pub completeness: Completeness,
}

/// The cost of a line, or of a whole function whose map has no lines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct LineCost {
    /// The file. Meaningless in a baseline.
    #[serde(skip)]
    pub source: SourceId,
    /// The file's [name](crate::Source::name).
    pub file: String,
    /// The line's number. Absent for a whole function.
    pub line: Option<u32>,
    /// What its own instructions cost.
    pub cost: u64,
    /// The overhead that arose on it.
    pub overhead: u64,
    /// Both of these, and all that its calls cost.
    pub total: u64,
    /// The function that it is in.
    pub function: String,
    /// Its text, with each run of white space as one space. Empty for a whole function.
    pub text: String,
}

/// A named kind of cost that belongs to no line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OverheadCost {
    /// What it pays for.
    pub name: String,
    /// How much it is.
    pub cost: u64,
}

/// The cost of a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionCost {
    /// Its name.
    pub name: String,
    /// The file that declares it.
    pub file: Option<String>,
    /// The line that declares it.
    pub line: Option<u32>,
    /// Whether it is part of the standard library.
    pub library: bool,
    /// How often it was entered. Absent if the map does not mark its entry, as in a library without source.
    pub calls: Option<u64>,
    /// What its own lines cost.
    #[serde(rename = "self")]
    pub own: u64,
    /// The overhead that arose in it.
    pub overhead: u64,
    /// Both of these, and all that its calls cost. Recursion counts once.
    pub total: u64,
}

/// The end of a call path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CallCost {
    /// How many frames lie above it. Its parent is the nearest entry before it that has one fewer.
    pub depth: usize,
    /// What it is.
    pub kind: FrameKind,
    /// The name of the program, the function or the overhead row.
    pub name: String,
    /// For a function, the file that declares it.
    pub file: Option<String>,
    /// For a function, the line that declares it.
    pub line: Option<u32>,
    /// What was spent on just this path.
    #[serde(rename = "self")]
    pub own: u64,
    /// What was spent on it and on all paths that go on from it.
    pub total: u64,
}

/// What a frame of a call path stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FrameKind {
    /// A program, at the start of a path.
    Program,
    /// A function of the user's, in a frame of the machine.
    Function,
    /// A function of the user's that is inlined into its caller.
    Inlined,
    /// A function of the standard library.
    Library,
    /// Overhead, at the end of a path.
    Overhead,
}

/// How a profile books costs.
#[derive(Clone, Copy, Debug, Default)]
pub struct ProfileOptions {
    /// Whether the standard library's lines keep their costs. Otherwise those go to the user's line that called it.
    pub library: bool,
}
