//! A session that is the toy's but for its flaw, with every capability. It gets their answers by stepping the toy.

use std::sync::Arc;
use std::thread::{self, ThreadId};

use stackmark_machine::toy::Calls;
use stackmark_map::target::*;
use stackmark_map::{Position, SameCode, SourceMap};

use crate::Flaw;
use crate::machine::FlawedMachine;

pub struct Flawed {
    toy: Calls,
    flaw: Flaw,
    /// The first step of the first one sends a message to each of the others.
    executions: Vec<Execution>,
    home: ThreadId,
}

struct FlawedCode {
    toy: Arc<dyn Code + Send + Sync>,
    flaw: Flaw,
}

impl Flawed {
    pub fn new(toy: Calls, flaw: Flaw) -> Self {
        let mut executions = toy.executions().to_vec();
        for execution in &mut executions[1..] {
            execution.cause = Some(ExecutionId(0));
        }
        Self { toy, flaw, executions, home: thread::current().id() }
    }

    /// A machine of the toy's with so many steps behind.
    fn at(&self, execution: ExecutionId, step: u64) -> Result<Box<dyn Machine>, TargetError> {
        let mut machine = self.toy.start(execution)?;
        machine.go_to(step)?;
        Ok(machine)
    }

    fn outcome(&self, execution: ExecutionId) -> Result<Outcome, TargetError> {
        Ok(self.at(execution, u64::MAX)?.outcome().unwrap().clone())
    }
}

impl Session for Flawed {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.toy.map(execution)
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        let maps = self.toy.maps();
        if self.flaw == Flaw::MapListedTwice { [maps.clone(), maps].concat() } else { maps }
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(Arc::new(FlawedCode { toy: self.toy.code(execution)?, flaw: self.flaw }))
    }

    fn start(&self, mut execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        if self.flaw == Flaw::SecondMachineDiffers && thread::current().id() != self.home {
            execution = ExecutionId(0);
        }
        let throwing_step = self.outcome(execution)?.failure.map(|failure| failure.step);
        Ok(Box::new(FlawedMachine { toy: self.toy.start(execution)?, flaw: self.flaw, throwing_step }))
    }

    fn cost_unit(&self) -> &'static str {
        self.toy.cost_unit()
    }

    fn recorded(&self) -> Option<&dyn Recorded> {
        Some(self)
    }

    fn messages(&self) -> Option<&dyn Messages> {
        Some(self)
    }

    fn instruction_counter(&self) -> Option<&dyn InstructionCounter> {
        Some(self)
    }

    fn full_speed(&self) -> Option<&dyn FullSpeed> {
        Some(self)
    }
}

impl Code for FlawedCode {
    fn instructions(&self) -> Result<Vec<Instruction>, TargetError> {
        let mut instructions = self.toy.instructions()?;
        if self.flaw == Flaw::UnlistedInstruction {
            instructions.pop();
        }
        Ok(instructions)
    }

    fn address(&self, position: Position) -> String {
        self.toy.address(if self.flaw == Flaw::AmbiguousAddress {
            Position { offset: 0, ..position }
        } else {
            position
        })
    }

    fn resolve(&self, address: &str) -> Result<Vec<Position>, TargetError> {
        self.toy.resolve(address)
    }

    fn check(&self, map: &SourceMap) -> Vec<Finding> {
        self.toy.check(map)
    }
}

impl InstructionCounter for Flawed {
    fn pass_output_to(&self, _: Streams) {}

    fn count(&self, execution: ExecutionId) -> Result<Option<InstructionCounts>, TargetError> {
        if !self.toy.maps()[0].decisions.is_empty() {
            return Ok(None);
        }
        let (mut machine, mut counts) = (self.toy.start(execution)?, Vec::new());
        while let Some(position) = machine.position() {
            counts.push((position, 1));
            machine.step(&mut drop)?;
        }
        if self.flaw == Flaw::CountMisplaced {
            counts[0].0 = counts[1].0;
        }
        let paths = vec![PathCounts { calls: Vec::new(), counts }];
        Ok(Some(InstructionCounts { paths, failed: !self.outcome(execution)?.is_success }))
    }
}

impl FullSpeed for Flawed {
    fn run(&self, execution: ExecutionId, streams: Option<Streams>) -> Result<FullSpeedRun, TargetError> {
        let (mut outcome, mut throws) = (self.outcome(execution)?, Vec::new());
        if let Some(failure) = &mut outcome.failure {
            let mut frames = self.at(execution, std::mem::take(&mut failure.step))?.frames().to_vec();
            if self.flaw == Flaw::FullSpeedLosesCalls {
                frames.pop();
            }
            throws
                .push(frames.iter().rev().map(|it| CallSite { position: it.position, name: String::new() }).collect());
        }
        if self.flaw == Flaw::FullSpeedLosesOutput {
            outcome.stdout.clear();
        }
        if let Some(mut streams) = streams {
            streams.stdout.write_all(std::mem::take(&mut outcome.stdout).as_bytes())?;
        }
        Ok(FullSpeedRun { outcome, stderr: String::new(), has_reported_failure: false, throws, causes: Vec::new() })
    }

    fn is_internal(&self, _: &str) -> bool {
        false
    }
}

impl Messages for Flawed {
    fn queuing_step(&self, execution: ExecutionId, action: u32) -> Result<Option<u64>, TargetError> {
        let step = if self.flaw == Flaw::SentAfterEnd { 1_000_000 } else { 0 };
        Ok((execution.0 == 0 && action == 0).then_some(step))
    }

    fn sending_step(&self, execution: ExecutionId) -> Result<Option<u64>, TargetError> {
        match self.executions[execution.0].cause {
            Some(cause) => self.queuing_step(cause, 0),
            None => Ok(None),
        }
    }
}

impl Recorded for Flawed {
    fn entries(&self) -> Vec<RecordedEntry> {
        let mut entries = Vec::new();
        for (id, execution) in (0..).map(ExecutionId).zip(&self.executions) {
            let end = self.at(id, u64::MAX).unwrap();
            let cost = Some(end.cost() + u64::from(self.flaw == Flaw::ExactWithOtherCost));
            entries.push(RecordedEntry {
                number: execution.number,
                execution: Some(id),
                skipped: None,
                title: execution.title.clone(),
                contract: None,
                message: execution.title.clone(),
                test: None,
                stage: None,
                retry: 0,
                kind: "call",
                has_result: true,
                address: String::new(),
                code_hash: Some(self.toy.maps()[0].code_hash.clone()),
                cause: execution.cause.map(|cause| self.executions[cause.0].number),
                action: execution.cause.and(Some(0)),
                official: Some(OfficialOutcome {
                    exit_code: end.outcome().unwrap().exit_code,
                    cost,
                    action_failure: None,
                }),
            });
        }
        if self.flaw == Flaw::EntryMissing {
            entries.pop();
        }
        entries
    }

    fn tests(&self) -> Vec<Test> {
        Vec::new()
    }

    fn unobserved_marks(&self, _: &SourceMap) -> Vec<stackmark_map::MarkId> {
        Vec::new()
    }

    fn is_complete(&self) -> bool {
        true
    }

    fn fidelity(&self, _: ExecutionId) -> Result<Fidelity, TargetError> {
        Ok(Fidelity::Exact)
    }

    fn unmapped_code(&self) -> Vec<UnmappedCode> {
        Vec::new()
    }

    fn same_code(&self, _: &SourceMap) -> Option<&SameCode> {
        None
    }

    fn start_alternative(&self, _: ExecutionId, _: usize) -> Result<Box<dyn Machine>, TargetError> {
        Err("the code has one source".into())
    }
}
