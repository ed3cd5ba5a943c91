//! Programs to debug, and short ways to move in them and say where that led.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use stackmark_map::target::{
    Code, Execution, ExecutionId, Fidelity, Machine, Messages, Recorded, RecordedEntry, Session, TargetError, Test,
    UnmappedCode, Value,
};
use stackmark_map::{SameCode, SourceMap};
use stackmark_report::{log_text, value_text};
use stackmark_tools::Outline;
use stackmark_tools::debugger::{Breakpoint, BreakpointId, Debugger, Direction, Motion, Output, Stop, Trigger};
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, Program, TvmMachine};

pub static CONTROL: LazyLock<Arc<Program>> = LazyLock::new(|| build("tests/debugger/control.tolk"));
pub static ROUNDS: LazyLock<Arc<Program>> = LazyLock::new(|| build("tests/debugger/rounds.tolk"));
pub static VALUES: LazyLock<Arc<Program>> = LazyLock::new(|| build("tests/debugger/values.tolk"));

pub fn build(path: &str) -> Arc<Program> {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    let options =
        Options { compiler: Choice::Folder(stackmark_testbed::node_packages()), cache_folder, ..Options::default() };
    let build = stackmark_tvm_build::build(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path), &options).unwrap();
    Arc::new(Program::with_map(&build.code, Arc::new(build.map)).unwrap())
}

/// Calls of `main`, which stand in for the transactions of a recording.
#[derive(Default)]
pub struct Calls {
    executions: Vec<Execution>,
    calls: Vec<(Arc<Program>, Vec<i64>)>,
    pub sending_step: Option<u64>,
    pub diverged: Option<ExecutionId>,
    pub unmapped: Option<ExecutionId>,
}

impl Calls {
    pub fn with(mut self, program: &Arc<Program>, arguments: &[i64], cause: Option<usize>) -> Self {
        self.executions.push(Execution { cause: cause.map(ExecutionId), ..Execution::only("main") });
        self.calls.push((program.clone(), arguments.to_vec()));
        self
    }

    pub fn debug(self) -> Rig {
        Rig(Debugger::new(self, None).unwrap())
    }
}

impl Session for Calls {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, id: ExecutionId) -> Option<Arc<SourceMap>> {
        self.calls[id.0].0.map().cloned().filter(|_| self.unmapped != Some(id))
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        let mut maps = Vec::new();
        for map in (0..self.calls.len()).filter_map(|index| self.map(ExecutionId(index))) {
            if !maps.iter().any(|known| Arc::ptr_eq(known, &map)) {
                maps.push(map);
            }
        }
        maps
    }

    fn code(&self, id: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.calls[id.0].0.clone())
    }

    fn start(&self, id: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        let (program, arguments) = &self.calls[id.0];
        let arguments = arguments.iter().copied().map(Entry::integer).collect();
        let contract = Contract { gas_limit: Some(5_000_000), ..Contract::new(program.code().clone()) };
        Ok(Box::new(TvmMachine::new(program.clone(), &contract.get_method(0, arguments)?)?))
    }

    fn cost_unit(&self) -> &'static str {
        "gas"
    }

    fn recorded(&self) -> Option<&dyn Recorded> {
        Some(self)
    }

    fn messages(&self) -> Option<&dyn Messages> {
        Some(self)
    }
}

/// The debugger asks only for the fidelity.
impl Recorded for Calls {
    fn entries(&self) -> Vec<RecordedEntry> {
        Vec::new()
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

    fn fidelity(&self, id: ExecutionId) -> Result<Fidelity, TargetError> {
        Ok(if self.diverged == Some(id) { Fidelity::Diverged("exit code 0, not 5".into()) } else { Fidelity::Exact })
    }

    fn unmapped_code(&self) -> Vec<UnmappedCode> {
        Vec::new()
    }

    fn same_code(&self, _: &SourceMap) -> Option<&SameCode> {
        None
    }

    fn start_alternative(&self, _: ExecutionId, _: usize) -> Result<Box<dyn Machine>, TargetError> {
        Err("each program has one source".into())
    }
}

impl Messages for Calls {
    fn queuing_step(&self, _: ExecutionId, _: u32) -> Result<Option<u64>, TargetError> {
        Ok(self.sending_step)
    }

    fn sending_step(&self, _: ExecutionId) -> Result<Option<u64>, TargetError> {
        Ok(self.sending_step)
    }
}

pub struct Rig(pub Debugger<'static>);

pub fn debug(program: &Arc<Program>, arguments: &[i64]) -> Rig {
    Calls::default().with(program, arguments, None).debug()
}

impl Rig {
    pub fn go(&mut self, motion: Motion, direction: Direction) -> Stop {
        self.0.go(motion, direction, &AtomicBool::new(false)).unwrap()
    }

    pub fn forward(&mut self, motion: Motion) -> Stop {
        self.go(motion, Direction::Forward)
    }

    pub fn back(&mut self, motion: Motion) -> Stop {
        self.go(motion, Direction::Backward)
    }

    /// The name of the line of each stop, until there are no more.
    pub fn walk(&mut self, motion: Motion, direction: Direction) -> String {
        let mut names = Vec::new();
        while !matches!(self.go(motion, direction), Stop::Start | Stop::Finished(_)) {
            names.push(self.here());
        }
        names.join(" ")
    }

    /// The name of each frame's line, innermost first.
    pub fn stack(&self) -> Vec<String> {
        let text = |span: stackmark_map::Span| self.0.map().line_text(span.file, span.start.line).unwrap();
        let name = |text: &str| text.rsplit_once("// @").map_or(text, |(_, name)| name).trim().to_owned();
        self.0.frames().map(|frame| name(text(frame.source.span.unwrap()))).collect()
    }

    pub fn here(&self) -> String {
        self.stack().swap_remove(0)
    }

    /// A breakpoint on the line with this name.
    pub fn on(&self, name: &str) -> Breakpoint {
        let found = self.0.maps().iter().flat_map(|map| &map.files).find_map(|file| {
            let index = file.text.as_ref()?.lines().position(|line| line.ends_with(&format!("// @{name}")))?;
            Some(Trigger::Line { path: file.path.clone(), line: index as u32 + 1, column: None })
        });
        found.unwrap().into()
    }

    pub fn set(&mut self, breakpoint: Breakpoint) -> BreakpointId {
        self.0.add_breakpoint(breakpoint).unwrap().id
    }

    pub fn run_to(&mut self, name: &str) {
        let id = self.set(self.on(name));
        assert_eq!(self.forward(Motion::Continue), Stop::Breakpoint(vec![id]));
        self.0.remove_breakpoint(id);
    }

    /// An expression's text in a frame, or else its state or its error.
    pub fn value_in(&self, frame: usize, expression: &str) -> String {
        match self.0.evaluate(expression, self.0.frame(frame).as_ref()) {
            Ok(value) => self.text(&value),
            Err(error) => format!("error: {error}"),
        }
    }

    pub fn value(&self, expression: &str) -> String {
        self.value_in(0, expression)
    }

    pub fn text(&self, value: &Value) -> String {
        value_text(&Outline::of(self.0.machine(), value))
    }

    /// What was logged, and warned of.
    pub fn printed(&mut self) -> Vec<String> {
        let text = |output| match output {
            Output::Log { message, .. } => Some(log_text(&message)),
            Output::Printed(text) | Output::Problem(text) => Some(text),
            Output::Ended { .. } => None,
        };
        self.0.take_output().into_iter().filter_map(text).collect()
    }
}
