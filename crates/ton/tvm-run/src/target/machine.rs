//! One execution of a program.

use std::sync::Arc;

use stackmark_map::target::{self, CostKind, Event, Failure, Frame, Machine, Raw, Replayed, TargetError};
use stackmark_map::{Location, Position};
use stackmark_tvm::{Opcode, exit_code_meaning};
use tycho_vm::{GasConsumer, SafeRc, Stack};

use super::history::{History, Progress};
use super::program::{Program, ProgramError};
use super::scalars;
use super::values::{Viewing, raw_of};
use crate::replay::{Guide, Replay, Taken};
use crate::{Engine, Entry, Invocation, OUT_OF_GAS, Outcome, Step, StepKind};

/// An execution on TVM that knows its position and its frames, and can go back.
pub struct TvmMachine {
    pub(super) program: Arc<Program>,
    pub(super) viewing: Viewing,
    engine: Engine,
    progress: Progress,
    history: History,
    /// The events of the latest step at the frontier. Kept to reuse its memory.
    log: Vec<Event>,
    /// Known from the first time that the end is reached.
    end: Option<(Outcome, target::Outcome)>,
    /// Whether gas beyond the limit goes uncharged, as in a transaction.
    caps_gas: bool,
    guide: Option<Guide>,
    /// What it is to end as, if it replays something with no guide.
    pub(crate) official: Option<Replay>,
}

/// ACCEPT, SETGASLIMIT, GASCONSUMED, RUNVM and RUNVMX.
fn reads_meter(step: Step) -> bool {
    matches!(step.kind, StepKind::Instruction(opcode) if matches!(opcode >> 8, 0xf800..=0xf807 | 0xdb40..=0xdb50))
}

impl TvmMachine {
    /// A machine before the first step of `invocation`, which must run the program's code.
    pub fn new(program: Arc<Program>, invocation: &Invocation) -> Result<Self, ProgramError> {
        Self::replaying(program, invocation, false, None)
    }

    /// As [`Self::new`], with the official run's cost: see the fields of the same names.
    pub(crate) fn replaying(
        program: Arc<Program>,
        invocation: &Invocation,
        caps_gas: bool,
        guide: Option<Guide>,
    ) -> Result<Self, ProgramError> {
        let (invoked, own) = (invocation.root().repr_hash(), program.code().repr_hash());
        if invoked != own {
            return Err(ProgramError::OtherInvocation { invocation: invoked.to_string(), program: own.to_string() });
        }
        let mut engine = match &guide {
            Some(guide) => guide.engine(invocation, program.code().clone()),
            None => Engine::with_root(invocation, program.code().clone()),
        };
        let position = program.locate(&mut engine.vm.code, None);
        let mut progress: Progress = Progress { position, ..Progress::default() };
        if let Some(position) = progress.position {
            progress.calls.arrive(position, &program, &mut engine.vm, &mut |_| {});
        }
        let history = History::new(&engine, &progress);
        Ok(Self {
            viewing: Viewing::new(invocation, &program),
            program,
            engine,
            progress,
            history,
            log: Vec::new(),
            end: None,
            caps_gas,
            guide,
            official: None,
        })
    }

    /// The whole stack, bottom first.
    pub fn stack(&self) -> Vec<Entry> {
        self.engine.stack()
    }

    /// The stack without a copy of it.
    pub(super) fn shared_stack(&self) -> SafeRc<Stack> {
        self.engine.vm.stack.clone()
    }

    /// The control register with this number: 4 is the storage, 5 the actions and 7 the context.
    pub fn register(&self, number: usize) -> Option<Entry> {
        self.engine.vm.cr.get_as_stack_value(number).map(Entry)
    }

    /// How the execution ended in TVM's own terms, once it is over.
    pub fn tvm_outcome(&self) -> Option<&Outcome> {
        self.ended().map(|(outcome, _)| outcome)
    }

    fn ended(&self) -> Option<&(Outcome, target::Outcome)> {
        self.end.as_ref().filter(|_| self.progress.steps == self.history.frontier())
    }

    #[inline(always)]
    pub(super) fn entries_at(&self, frame: usize, location: &Location, size: usize) -> Option<Raw> {
        let stack = self.progress.calls.stack_of(frame, self.progress.position, &self.engine.vm);
        let from_top = match *location {
            Location::Stack(slot) => {
                let height = self.program.stack_height(self.frames().get(frame)?.position)?;
                stack.filter(|stack| stack.len() >= height as usize)?;
                height.checked_sub(slot)? as usize
            }
            Location::StackTop(depth) => depth as usize + 1,
            Location::Context(ref indices) if size == 1 => {
                let (first, rest) = indices.split_first()?;
                let mut item = self.engine.vm.cr.c7.as_ref()?.get(*first as usize)?;
                for &index in rest {
                    item = item.as_tuple()?.get(index as usize)?;
                }
                return Some(Raw::new(Entry(item.clone())));
            }
            Location::Global(index) => {
                let globals = self.engine.vm.cr.c7.as_ref()?;
                let global = globals.get(index as usize).cloned().map_or_else(Entry::null, Entry);
                let items = if size == 1 { vec![global] } else { global.items()? };
                return (items.len() == size).then(|| raw_of(items));
            }
            _ => return None,
        };
        let stack = stack?;
        Some(match stack[stack.len().checked_sub(from_top)?..].get(..size)? {
            [entry] => Raw::new(Entry(entry.clone())),
            entries => raw_of(entries.iter().cloned().map(Entry).collect()),
        })
    }

    /// Executes the next step. `known_gas` is what it cost when it was first taken. Returns its gas, and whether it
    /// could run again without the meter.
    fn execute(&mut self, known_gas: Option<u32>, events: &mut dyn FnMut(Event)) -> (u32, bool) {
        let Self { program, engine, progress, caps_gas, guide, .. } = self;
        if let Some(opcode) = Opcode::next_in(&engine.vm.code) {
            progress.calls.before(opcode.prefix(), progress.position, program, &engine.vm);
        }
        let taken = match guide {
            Some(guide) if known_gas.is_none() => guide.step(progress.steps as usize, progress.gas, engine),
            _ => engine.step().map(|step| Taken { step, gas: engine.gas(), corrected: false }),
        };
        let Some(Taken { step, gas: mut consumed, corrected }) = taken else { return (0, false) };
        if engine.exit_code == Some(OUT_OF_GAS) && *caps_gas && engine.vm.gas.credit() == 0 {
            consumed = consumed.min(engine.vm.gas.limit());
        }
        let children_before = progress.children;
        let gas = known_gas.unwrap_or_else(|| {
            progress.children = engine.waiting.len();
            consumed.saturating_sub(progress.gas).try_into().unwrap_or(u32::MAX)
        });
        progress.steps += 1;
        progress.gas += u64::from(gas);

        let stopped = engine.exit_code.is_some() || progress.children < children_before;
        report_cost(step, gas.into(), events);
        if let Some(code) = step.exception {
            events(Event::Throw { code: code.into() });
        }
        if engine.exit_code.is_some() {
            progress.position = None;
            progress.calls.finish(events);
        } else {
            progress.calls.after(step, progress.children, &mut engine.vm, events);
            if step.exception.is_some() && !stopped {
                events(Event::Catch);
            }
            progress.position = program.locate(&mut engine.vm.code, progress.position);
            if let Some(position) = progress.position {
                progress.calls.arrive(position, program, &mut engine.vm, events);
            }
        }
        (gas, !stopped && !corrected && !reads_meter(step))
    }

    fn advance_frontier(&mut self, events: &mut dyn FnMut(Event)) {
        let mut log = std::mem::take(&mut self.log);
        log.clear();
        let (gas, repeatable) = self.execute(None, &mut |event| log.push(event));
        self.history.record(gas, &self.engine, &self.progress, (!repeatable).then(|| log.clone()));
        log.iter().copied().for_each(events);
        self.log = log;
        if self.engine.exit_code.is_some() {
            self.end = self.engine.outcome().map(|outcome| {
                let mut summary = summarize(&outcome, self.progress.steps - 1);
                // What a message's handler leaves on the stack is no result.
                summary.results.retain(|_| self.viewing.message.is_none());
                (outcome, summary)
            });
        }
    }

    fn repeat_step(&mut self, gas: u32, events: &mut dyn FnMut(Event)) {
        match self.history.stand_in(&mut self.engine, &mut self.progress) {
            Some(recorded) => recorded.iter().copied().for_each(events),
            None => _ = self.execute(Some(gas), events),
        }
        if self.progress.steps == self.history.frontier() {
            self.history.unpark(&mut self.engine, &mut self.progress);
        }
    }
}

impl Machine for TvmMachine {
    fn position(&self) -> Option<Position> {
        self.progress.position
    }

    fn frames(&self) -> &[Frame] {
        self.progress.calls.frames()
    }

    fn steps(&self) -> u64 {
        self.progress.steps
    }

    fn cost(&self) -> u64 {
        self.progress.gas
    }

    fn outcome(&self) -> Option<&target::Outcome> {
        self.ended().map(|(_, summary)| summary)
    }

    fn rewinds_cheaply(&self) -> bool {
        true
    }

    fn replayed(&self) -> Option<&dyn Replayed> {
        Some(self)
    }

    fn step(&mut self, events: &mut dyn FnMut(Event)) -> Result<(), TargetError> {
        match self.history.gas_of(self.progress.steps) {
            Some(gas) => self.repeat_step(gas, events),
            None if self.end.is_none() => self.advance_frontier(events),
            None => {}
        }
        Ok(())
    }

    fn go_to(&mut self, step: u64) -> Result<(), TargetError> {
        self.history.approach(step, &mut self.engine, &mut self.progress);
        while self.progress.steps < step && self.ended().is_none() {
            self.step(&mut |_| {})?;
        }
        Ok(())
    }
}

impl Replayed for TvmMachine {
    fn ended_as_recorded(&self) -> bool {
        self.official.as_ref().zip(self.tvm_outcome()).is_some_and(|(official, own)| official.ran_as_officially(own))
    }
}

fn report_cost(step: Step, mut gas: u64, events: &mut dyn FnMut(Event)) {
    let mut book = |kind, most: u64| {
        let amount = gas.min(most);
        gas -= amount;
        if amount > 0 {
            events(Event::Cost { kind, amount });
        }
    };
    if step.exception.is_some() {
        book(CostKind::Overhead("exception"), GasConsumer::EXCEPTION_GAS_PRICE);
    }
    match step.kind {
        StepKind::Instruction(_) => book(CostKind::Instruction, u64::MAX),
        StepKind::ImplicitReturn => book(CostKind::Overhead("implicit return"), u64::MAX),
        StepKind::ImplicitJump => {
            book(CostKind::Overhead("implicit jump"), GasConsumer::IMPLICIT_JMPREF_GAS_PRICE);
            book(CostKind::Overhead("code cell load"), u64::MAX);
        }
    }
}

fn summarize(outcome: &Outcome, last_step: u64) -> target::Outcome {
    let meaning = match (outcome.exit_code, outcome.missing_library) {
        (0 | 1, _) if outcome.accepted => None,
        (0 | 1, _) => Some(Some("the external message was not accepted".to_owned())),
        (OUT_OF_GAS, _) if !outcome.accepted => {
            Some(Some("out of gas before the external message was accepted".into()))
        }
        (OUT_OF_GAS, _) => Some(Some(format!("out of gas: the limit is {}", outcome.gas_limit))),
        (9, Some(library)) if let Some(limit) = outcome.library_limit => Some(Some(format!(
            "cell underflow: library {library} is refused, since a run may load only {limit} different libraries"
        ))),
        (9, Some(library)) => Some(Some(format!("cell underflow: library {library} is not available"))),
        (code, _) => Some(exit_code_meaning(code).map(str::to_owned)),
    };
    let lacks_code = outcome.exit_code == 9 && outcome.missing_library.is_some() && outcome.library_limit.is_none();
    let failure = meaning.map(|meaning| Failure { step: last_step, meaning, lacks_code });
    // What a failed run leaves on the stack is the exception's argument, not a result.
    let results = if failure.is_none() { outcome.stack.as_slice() } else { &[] };
    target::Outcome {
        exit_code: outcome.exit_code.into(),
        results: results.iter().map(|entry| scalars::untyped(entry, Entry::LONGEST_TEXT)).collect(),
        stdout: outcome.output.clone(),
        is_success: failure.is_none(),
        failure,
    }
}
