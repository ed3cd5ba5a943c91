//! An execution as the instructions that ran, for code that has no map.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::Position;
use stackmark_map::target::{Code, Machine, TargetError};

/// An instruction that ran.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Executed {
    /// Where it is, as the target's own tools say. Absent outside the program's own code.
    pub address: Option<String>,
    /// Its mnemonic and operands. Absent outside the program's own code.
    pub instruction: Option<String>,
    /// What it cost.
    // The key is released, so it stays whatever the unit is.
    #[serde(rename = "gas")]
    pub cost: u64,
}

/// Steps a machine through its code.
pub struct InstructionTrace<'a> {
    code: &'a dyn Code,
    texts: HashMap<Position, String>,
}

impl<'a> InstructionTrace<'a> {
    /// For the machines that run this code.
    pub fn new(code: &'a dyn Code) -> Result<Self, TargetError> {
        Ok(Self { code, texts: code.instructions()?.into_iter().map(|row| (row.position, row.text)).collect() })
    }

    /// Takes one step, unless the execution is over.
    pub fn step(&self, machine: &mut dyn Machine) -> Result<Option<Executed>, TargetError> {
        if machine.outcome().is_some() {
            return Ok(None);
        }
        let (position, before) = (machine.position(), machine.cost());
        machine.step(&mut drop)?;
        Ok(Some(Executed {
            address: position.map(|position| self.code.address(position)),
            instruction: position.and_then(|position| self.texts.get(&position).cloned()),
            cost: machine.cost() - before,
        }))
    }

    /// The last `count` instructions, up to the one that has `step` steps behind it.
    pub fn ending_at(&self, machine: &mut dyn Machine, step: u64, count: u64) -> Result<Vec<Executed>, TargetError> {
        machine.go_to((step + 1).saturating_sub(count))?;
        let mut last = Vec::new();
        while machine.steps() <= step
            && let Some(executed) = self.step(machine)?
        {
            last.push(executed);
        }
        Ok(last)
    }
}
