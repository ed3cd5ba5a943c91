//! An execution as the instructions that ran, for code that has no map.

use std::collections::HashMap;
use std::io::{self, Write};

use serde::Serialize;
use stackmark_map::Position;
use stackmark_map::target::{Code, Machine, TargetError};
use stackmark_report::printable;

/// An instruction that ran.
#[derive(Serialize)]
pub struct Executed {
    /// `HASH:OFFSET`; absent outside the contract's own code.
    pub address: Option<String>,
    pub instruction: Option<String>,
    pub gas: u64,
}

impl Executed {
    pub fn write(&self, out: &mut impl Write, indent: usize) -> io::Result<()> {
        let (hash, offset) = self.address.as_deref().and_then(|address| address.split_once(':')).unwrap_or(("?", "?"));
        let instruction = printable(self.instruction.as_deref().unwrap_or("(in code that is not the contract's)"));
        writeln!(out, "{:indent$}{hash:>8.8}:{offset:<4} {:>5} gas  {instruction}", "", self.gas)
    }
}

/// Steps a machine through its code.
pub struct Instructions<'a> {
    code: &'a dyn Code,
    texts: HashMap<Position, String>,
}

impl<'a> Instructions<'a> {
    pub fn new(code: &'a dyn Code) -> Self {
        Self { code, texts: code.instructions().into_iter().map(|row| (row.position, row.text)).collect() }
    }

    /// Takes one step, unless the execution is over.
    pub fn step(&self, machine: &mut impl Machine) -> Result<Option<Executed>, TargetError> {
        if machine.outcome().is_some() {
            return Ok(None);
        }
        let (position, before) = (machine.position(), machine.cost());
        machine.step(&mut drop)?;
        Ok(Some(Executed {
            address: position.map(|position| self.code.address(position)),
            instruction: position.and_then(|position| self.texts.get(&position).cloned()),
            gas: machine.cost() - before,
        }))
    }

    /// The last `count` instructions, up to the one that has `step` steps behind it.
    pub fn ending_at(&self, mut machine: impl Machine, step: u64, count: u64) -> Result<Vec<Executed>, TargetError> {
        machine.go_to((step + 1).saturating_sub(count))?;
        let mut last = Vec::new();
        while machine.steps() <= step
            && let Some(executed) = self.step(&mut machine)?
        {
            last.push(executed);
        }
        Ok(last)
    }
}
