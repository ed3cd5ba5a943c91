//! Running a [twin](stackmark_map::twin) on the inputs of a real run.
//!
//! It gets the real run's c7, and so its code's hash, and each reading that the real run took of the gas meter. It has
//! no limit on gas.

use std::collections::VecDeque;
use std::sync::Arc;

use num_bigint::BigInt;
use stackmark_map::target::Raw;
use stackmark_map::twin::{Borrowed, Handed, Passage, ProbeId, Probes, TwinRun};
use stackmark_map::{Position, SourceMap, TypeId};
use stackmark_tvm::Opcode;
use stackmark_tvm_asm::signal::{INSTRUCTION, Signal};
use tycho_types::cell::Cell;
use tycho_vm::{RcStackValue, SafeRc};

use crate::replay::same_as_far_as;
use crate::target::incoming_message;
use crate::{Engine, Entry, GasLimits, Invocation, OUT_OF_GAS, Outcome, StepKind};

const SETGASLIMIT: u32 = 0xf801;
const GASCONSUMED: u32 = 0xf807;
const MYCODE: u32 = 0xf82a;
/// Where in c7 a run is told whether its message has bounced.
const BOUNCED: [usize; 3] = [0, 17, 1];

const NO_LIMIT: u64 = 1 << 60;
/// A twin that goes astray may never end. For each step of the real run it may pass so many probes, and take so many
/// steps between two of them.
const EFFORT_PER_STEP: u64 = 100;
const LEAST_EFFORT: u64 = 100_000;
/// So many of the values within a tuple are compared.
const MOST_COMPARED: usize = 4096;

/// A real run, and the map of its own code.
pub struct Original {
    /// The map, without any code that was linked in.
    pub map: Arc<SourceMap>,
    /// The run's input.
    pub invocation: Invocation,
    /// How many units its own code has.
    pub units: usize,
}

/// A twin that runs.
pub struct TwinMachine {
    runner: Runner,
    /// The twin's own.
    invocation: Invocation,
    declaring_methods: Vec<i64>,
    units: usize,
    real: Outcome,
    borrowed: Borrowed,
    /// What comes before the first probe.
    prologue: Option<Passage>,
}

struct Runner {
    engine: Engine,
    probes: Arc<Probes>,
    /// What `GASCONSUMED` is still to give.
    readings: VecDeque<RcStackValue>,
    passed: u64,
    effort: u64,
    has_given_up: bool,
}

impl TwinMachine {
    /// A twin with this code and these probes. It first makes the real run.
    pub fn new(code: &Cell, probes: Arc<Probes>, declaring_methods: &[i64], original: &Original) -> Self {
        let (mut real, mut readings, mut borrowed) =
            (Engine::new(&original.invocation), VecDeque::new(), Borrowed::default());
        while let Some(step) = real.step() {
            match step.kind {
                StepKind::Instruction(opcode) if opcode >> 8 == GASCONSUMED => {
                    borrowed.cost = true;
                    readings.extend(real.vm.stack.items.last().cloned());
                }
                StepKind::Instruction(opcode) if opcode >> 8 == MYCODE => borrowed.code = true,
                _ => {}
            }
        }
        let real = real.finish();

        let invocation =
            Invocation { code: code.clone(), gas: GasLimits::fixed(NO_LIMIT), ..original.invocation.clone() };
        let effort = LEAST_EFFORT + EFFORT_PER_STEP * real.steps;
        let runner =
            Runner { engine: Engine::new(&invocation), probes, readings, passed: 0, effort, has_given_up: false };
        let filter = runner.probes.bounce_filter.filter(|_| has_bounced(&invocation));
        let prologue = filter
            .and_then(|routine| runner.probes[routine].entry)
            .map(|probe| runner.passage(probe, Vec::new(), None));
        Self {
            runner,
            invocation,
            declaring_methods: declaring_methods.to_vec(),
            units: original.units,
            real,
            borrowed,
            prologue,
        }
    }

    /// Two builds may number the variants of unions differently, and nothing tells a tag in a tuple or a result.
    fn is_same_but_for_tags(&self, a: &Entry, b: &Entry) -> bool {
        let is_tag =
            |number: &BigInt| i64::try_from(number).is_ok_and(|number| self.runner.probes.tags.contains(&number));
        same_as_far_as(&a.0, &b.0, MOST_COMPARED, &|a, b| a == b || is_tag(a) && is_tag(b))
    }
}

fn has_bounced(invocation: &Invocation) -> bool {
    let is_zero = |entry: &Entry| entry.as_integer().is_some_and(|it| i8::try_from(it) == Ok(0));
    let context = Some(Entry::tuple(invocation.context.clone()));
    let flag = BOUNCED.iter().fold(context, |tuple, &index| tuple?.items()?.get(index).cloned());
    invocation.stack.last().is_some_and(is_zero) && flag.is_some_and(|flag| !is_zero(&flag))
}

impl Runner {
    fn stack(&mut self) -> &mut Vec<RcStackValue> {
        &mut SafeRc::make_mut(&mut self.engine.vm.stack).items
    }

    fn pop_integer(&mut self) -> Option<i64> {
        self.stack().pop()?.as_int()?.try_into().ok()
    }

    fn replace_top(&mut self, value: Option<RcStackValue>) {
        if let Some((top, value)) = self.stack().last_mut().zip(value) {
            *top = value;
        }
    }

    fn passage(&self, probe: ProbeId, values: Vec<Handed>, since: Option<u64>) -> Passage {
        let context = self.engine.vm.cr.c7.as_deref();
        let global =
            |index: u32| context.and_then(|it| it.get(index as usize)).cloned().map_or_else(Entry::null, Entry);
        let globals = self.probes.globals.iter().map(|&(_, index)| Raw::new(global(index))).collect();
        Passage { probe, number: self.passed, values, globals, since }
    }

    fn next_passage(&mut self) -> Option<Passage> {
        let passage = if self.has_given_up || self.passed > self.effort { None } else { self.run_to_probe() };
        self.has_given_up = passage.is_none() && self.engine.exit_code().is_none();
        self.passed += 1;
        passage
    }

    fn run_to_probe(&mut self) -> Option<Passage> {
        let raw = |entry| Raw::new(Entry(entry));
        let (mut values, mut since) = (Vec::new(), None);
        for _ in 0..self.effort {
            let opcode = Opcode::next_in(&self.engine.vm.code).map_or(0, Opcode::prefix);
            if opcode >> 8 == SETGASLIMIT {
                self.replace_top(Some(Entry::integer(NO_LIMIT).0));
            }
            self.engine.step()?;
            if opcode >> 8 == GASCONSUMED {
                let reading = self.readings.pop_front();
                self.replace_top(reading);
            }
            if opcode != INSTRUCTION {
                continue;
            }
            match Signal::of(self.pop_integer()?) {
                Signal::Pass(probe) => {
                    return (probe < self.probes.probes.len()).then(|| self.passage(ProbeId(probe), values, since));
                }
                Signal::Value => {
                    let ty = u32::try_from(self.pop_integer()?).ok().map(TypeId);
                    let ty = ty.filter(|ty| ty.index() < self.probes.types.len());
                    values.push(Handed { units: self.stack().drain(..).map(raw).collect(), ty });
                }
                Signal::Entries(count) => {
                    let first = self.stack().len().checked_sub(count)?;
                    values
                        .extend(self.stack().drain(first..).map(|entry| Handed { units: vec![raw(entry)], ty: None }));
                }
                Signal::Now => {
                    let now = Entry::integer(self.passed);
                    self.stack().push(now.0);
                }
                Signal::Since => since = self.pop_integer()?.try_into().ok(),
            }
        }
        None
    }
}

impl TwinRun for TwinMachine {
    fn probes(&self) -> Arc<Probes> {
        self.runner.probes.clone()
    }

    fn next_passage(&mut self) -> Option<Passage> {
        self.prologue.take().or_else(|| self.runner.next_passage())
    }

    fn ends_alike(&mut self) -> bool {
        while self.runner.next_passage().is_some() {}
        let (Some(own), real) = (self.runner.engine.outcome(), &self.real) else { return false };
        let is_same = |(a, b): (&Entry, &Entry)| self.is_same_but_for_tags(a, b);
        // What a message's handler leaves on the stack is no result.
        let has_same_result = incoming_message(&self.invocation).is_some()
            || own.stack.len() == real.stack.len() && own.stack.iter().zip(&real.stack).all(is_same);
        (own.exit_code, &own.committed) == (real.exit_code, &real.committed) && has_same_result
    }

    fn is_cut_short(&self) -> bool {
        self.real.exit_code == OUT_OF_GAS
    }

    fn borrowed(&self) -> Borrowed {
        self.borrowed
    }

    fn declarations(&self) -> Vec<Passage> {
        let mut passages = Vec::new();
        for &method in &self.declaring_methods {
            let engine = Engine::new(&Invocation { stack: vec![Entry::integer(method)], ..self.invocation.clone() });
            let (probes, readings) = (self.probes(), VecDeque::new());
            let mut runner = Runner { engine, probes, readings, passed: 0, effort: LEAST_EFFORT, has_given_up: false };
            passages.extend(std::iter::from_fn(|| runner.next_passage()));
        }
        passages
    }

    fn covers(&self, position: Position) -> bool {
        (position.unit.0 as usize) < self.units
    }

    fn are_equal(&self, a: &Raw, b: &Raw) -> bool {
        let Some((a, b)) = a.get::<Entry>().zip(b.get::<Entry>()) else { return false };
        a.is_same(b) || a.as_integer().is_none() && self.is_same_but_for_tags(a, b)
    }
}
