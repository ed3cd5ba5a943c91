//! Code at rest.

use super::TargetError;
use crate::{Position, SourceMap};

/// A program's instructions.
pub trait Code {
    /// Every instruction, and every end of a block at which the machine takes a step, in reading order. It may leave
    /// out code that is never a machine's [position](super::Machine::position).
    fn instructions(&self) -> Result<Vec<Instruction>, TargetError>;

    /// A position as the target's own tools print it.
    fn address(&self, position: Position) -> String;

    /// The positions that such an address may stand for: several if identical code occurs more than once. It is an
    /// error if the text is no address, or if no instruction is there. Where the end of a block has the address of an
    /// instruction, the address may stand for the instruction alone.
    fn resolve(&self, address: &str) -> Result<Vec<Position>, TargetError>;

    /// What the target can prove wrong in `map` without running anything.
    fn check(&self, map: &SourceMap) -> Vec<Finding>;
}

/// A line of a listing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// Where it is.
    pub position: Position,
    /// Its mnemonic and operands, on one line.
    pub text: String,
    /// How many blocks it is in.
    pub depth: u32,
}

/// Something untrue in a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// Where, if at one place.
    pub position: Option<Position>,
    /// What is wrong.
    pub message: String,
}
