//! An execution as the instructions that ran, for code that has no source.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use stackmark_map::target::{Code, ExecutionId, Group, Machine, Session, TargetError};
use stackmark_map::{Position, SourceFile, SourceMap};

use crate::{Backtrace, Outline};

/// How many entries of the stack are read before an instruction.
const STACK_ENTRIES: usize = 32;

/// An instruction that ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Executed {
    /// Where it is, as the target's own tools say. Absent in code that is not listed.
    pub address: Option<String>,
    /// Its mnemonic and operands. Absent in code that is not listed.
    pub instruction: Option<String>,
    /// What it cost.
    pub cost: u64,
    /// The stack that it found.
    pub stack: StackTop,
}

/// The top of a machine's stack. It is empty if the machine shows none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackTop {
    /// The entries that were read, the top one last.
    pub entries: Vec<Outline>,
    /// How many entries the stack has.
    pub depth: usize,
}

impl StackTop {
    /// The stack as it is now.
    pub fn of(machine: &dyn Machine) -> Self {
        let Some(stack) = machine.group(Group::STACK.name).and_then(|stack| stack.children) else {
            return Self::default();
        };
        let from_top = machine.children(&stack.node, 0..STACK_ENTRIES);
        let entries = from_top.into_iter().rev().map(|(_, entry)| Outline::taking(machine, entry));
        Self { entries: entries.collect(), depth: stack.count }
    }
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
        let (position, before, stack) = (machine.position(), machine.cost(), StackTop::of(machine));
        machine.step(&mut drop)?;
        Ok(Some(Executed {
            address: position.map(|position| self.code.address(position)),
            instruction: position.and_then(|position| self.texts.get(&position).cloned()),
            cost: machine.cost() - before,
            stack,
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

/// The last `count` instructions up to the one that has `step` steps behind it, if no source tells of that one: it is
/// in code without source, or in a dispatcher. `backtrace` is that of the step.
pub fn instructions_outside_source(
    session: &dyn Session,
    execution: ExecutionId,
    (step, backtrace): (u64, &Backtrace),
    count: u64,
) -> Result<Vec<Executed>, TargetError> {
    let called_from_source = session.map(execution).filter(|_| !backtrace.frames.is_empty());
    if called_from_source.as_ref().is_some_and(|map| !map.files.iter().any(SourceFile::is_listing)) {
        return Ok(Vec::new());
    }
    let mut machine = session.start(execution)?;
    // Such a machine runs the library's code in a single step, so there are no instructions to show.
    if machine.skipper().is_some() {
        return Ok(Vec::new());
    }
    if let Some(map) = called_from_source {
        machine.go_to(step)?;
        let innermost = machine.position().and_then(|position| map.source_frames(position).first()?.span);
        if innermost.is_none_or(|span| !map[span.file].is_listing()) {
            return Ok(Vec::new());
        }
    }
    InstructionTrace::new(&*session.code(execution)?)?.ending_at(&mut *machine, step, count)
}

/// Runs a machine to its end, and gives the stack that each instruction found the first time that it ran.
pub fn first_stacks(machine: &mut dyn Machine) -> Result<HashMap<Position, StackTop>, TargetError> {
    let mut stacks = HashMap::new();
    while machine.outcome().is_none() {
        if let Some(position) = machine.position() {
            stacks.entry(position).or_insert_with(|| StackTop::of(machine));
        }
        machine.step(&mut drop)?;
    }
    Ok(stacks)
}

/// The listings of the code that ran without a map, each once. Code that is only part of the test bench, and so is not
/// [unmapped](stackmark_map::target::Recorded::unmapped_code), is left out unless no other ran.
pub fn listings_of_interest(session: &dyn Session) -> Vec<Arc<SourceMap>> {
    let ids = || (0..session.executions().len()).map(ExecutionId);
    let mut seen = HashSet::new();
    let mut listings: Vec<_> = ids().filter_map(|id| session.listing(id)).collect();
    listings.retain(|listing| seen.insert(Arc::as_ptr(listing)));
    if let Some(recorded) = session.recorded() {
        let unmapped = recorded.unmapped_code();
        if !unmapped.is_empty() || ids().any(|id| session.map(id).is_some()) {
            listings.retain(|listing| unmapped.iter().any(|code| code.hash == listing.code_hash));
        }
    }
    listings
}
