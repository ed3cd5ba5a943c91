//! Some of a module's functions as [`Code`].

use std::collections::BTreeSet;
use std::sync::Arc;

use stackmark_map::target::{Code, Finding, Instruction, TargetError};
use stackmark_map::{Position, SourceMap, UnitId};
use stackmark_r2r::{Files, instruction_text};

use crate::error::Result;
use crate::{Module, control};

/// The instructions of the user's own methods, or of other chosen ones: the class library's would drown them.
pub struct Listing {
    module: Arc<Module>,
    units: BTreeSet<UnitId>,
    checks_tables: bool,
}

impl Listing {
    /// Lists the methods that have source lines.
    pub fn new(module: Arc<Module>) -> Self {
        let units = module.units().filter(|(_, function)| function.has_marks).map(|(unit, _)| unit).collect();
        Self { module, units, checks_tables: true }
    }

    /// Leaves the module's ReadyToRun tables out of [`Code::check`].
    pub fn without_tables(self) -> Self {
        Self { checks_tables: false, ..self }
    }

    /// Also lists the functions that these positions are in.
    pub fn with(mut self, positions: impl IntoIterator<Item = Position>) -> Self {
        self.units.extend(positions.into_iter().map(|position| position.unit));
        self
    }

    /// Empty if the module has no such function.
    fn decode(&self, unit: UnitId) -> Result<Vec<(Position, control::Instruction<'_>)>> {
        let Some(function) = self.module.function(unit) else { return Ok(Vec::new()) };
        let instructions = control::instructions(&self.module.body(function))?;
        Ok(instructions.into_iter().map(|it| (Position::at(unit, it.address - function.body.start), it)).collect())
    }

    fn check_tables(&self) -> Result<Vec<String>> {
        let files = Files::default();
        let image = self.module.image(&files)?;
        Ok(image.verify(&image.methods()?)?.findings.iter().map(ToString::to_string).collect())
    }
}

impl Code for Listing {
    fn instructions(&self) -> Result<Vec<Instruction>, TargetError> {
        let mut all = Vec::new();
        for &unit in &self.units {
            for (position, it) in self.decode(unit)? {
                all.push(Instruction { position, text: instruction_text(&it.operator), depth: it.depth });
            }
        }
        Ok(all)
    }

    fn address(&self, position: Position) -> String {
        match self.module.address(position) {
            Some(address) => format!("wasm-function[{}]:{address:#x}", position.unit.0),
            None => format!("{}+{:#x}", position.unit.0, position.offset),
        }
    }

    fn resolve(&self, text: &str) -> Result<Vec<Position>, TargetError> {
        let (function, digits) = text.rsplit_once("0x").unwrap_or((text, ""));
        let address = u32::from_str_radix(digits, 16).map_err(|_| {
            format!("`{text}` names no code: expected FILE:LINE, 0xADDRESS or wasm-function[N]:0xADDRESS")
        })?;
        let position = self.module.position(address).ok_or_else(|| format!("no function is at {address:#x}"))?;
        if !function.is_empty() && function != format!("wasm-function[{}]:", position.unit.0) {
            return Err(format!("{address:#x} is in wasm-function[{}]", position.unit.0).into());
        }
        match self.decode(position.unit)?.iter().rfind(|(start, _)| *start <= position) {
            Some((start, _)) if *start == position => Ok(vec![position]),
            Some((_, it)) => Err(format!("{address:#x} is inside the instruction at {:#x}", it.address).into()),
            None => Err(format!("{address:#x} is in a function's declarations").into()),
        }
    }

    fn check(&self, map: &SourceMap) -> Vec<Finding> {
        let mut findings = Vec::new();
        for marks in map.marks.chunk_by(|a, b| a.position.unit == b.position.unit) {
            let instructions = match self.decode(marks[0].position.unit) {
                Ok(instructions) => instructions,
                Err(error) => {
                    findings.push(Finding { position: Some(marks[0].position), message: error.to_string() });
                    continue;
                }
            };
            for mark in
                marks.iter().filter(|mark| instructions.binary_search_by_key(&mark.position, |it| it.0).is_err())
            {
                findings.push(Finding { position: Some(mark.position), message: "a mark is at no instruction".into() });
            }
        }
        if !self.checks_tables {
            return findings;
        }
        let messages = self.check_tables().unwrap_or_else(|error| vec![error.to_string()]);
        findings.extend(messages.into_iter().map(|message| Finding { position: None, message }));
        findings
    }
}
