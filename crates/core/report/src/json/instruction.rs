//! Instructions, with the stack that they found.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_tools::{Located, StackTop};

use crate::value::value_text;

/// An instruction that ran.
#[derive(Serialize, JsonSchema)]
pub struct Executed<'a> {
    /// Where it is, as the target's own tools say. Null in code that is not listed.
    pub address: Option<&'a str>,
    /// Its mnemonic and operands. Null in code that is not listed.
    pub instruction: Option<&'a str>,
    /// What it cost.
    pub gas: u64,
    /// The stack that it found.
    #[serde(flatten)]
    pub stack: Stack,
}

/// The stack before an instruction.
#[derive(Serialize, JsonSchema)]
pub struct Stack {
    /// The top 32 entries of the stack before it ran, the top one last.
    pub stack: Vec<String>,
    /// How many entries the stack had.
    pub stack_depth: usize,
}

/// A line of `show`.
#[derive(Serialize, JsonSchema)]
pub struct Listed<'a> {
    /// In a recording, the hash of the code that it is part of.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hash: Option<&'a str>,
    /// The instruction and its source.
    #[serde(flatten)]
    pub located: Located,
    /// If one execution is shown and it ran there: the stack that it found the first time.
    #[serde(flatten)]
    pub stack: Option<Stack>,
}

impl<'a> Executed<'a> {
    /// Each of these instructions.
    pub fn all(instructions: &'a [stackmark_tools::Executed]) -> Vec<Self> {
        instructions.iter().map(Self::from).collect()
    }
}

impl<'a> From<&'a stackmark_tools::Executed> for Executed<'a> {
    fn from(executed: &'a stackmark_tools::Executed) -> Self {
        Self {
            address: executed.address.as_deref(),
            instruction: executed.instruction.as_deref(),
            gas: executed.cost,
            stack: Stack::from(&executed.stack),
        }
    }
}

impl From<&StackTop> for Stack {
    fn from(top: &StackTop) -> Self {
        Self { stack: top.entries.iter().map(value_text).collect(), stack_depth: top.depth }
    }
}
