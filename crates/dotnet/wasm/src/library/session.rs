//! Calls of libraries as a [`Session`].

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use stackmark_interop::recording;
use stackmark_interop::tape::Call;
use stackmark_map::target::{
    Code, Execution, ExecutionId, Fidelity, FullSpeed, FullSpeedRun, InstructionCounter, InstructionCounts, Machine,
    OfficialOutcome, Recorded, RecordedEntry, Session, Streams, TargetError, Test, TestStage, UnmappedCode,
};
use stackmark_map::{MarkId, SameCode, SourceMap};

use super::arguments::{ArgumentError, tape_of};
use super::instance::{Instance, Library, Running};
use super::shown::title;
use crate::counting::CallCounter;
use crate::ending::ABORTED;
use crate::engine::on_large_stack;
use crate::error::{Error, Result};
use crate::replay::{Pacing, Replay};
use crate::run::RUNTIME;
use crate::{Invocation, Listing, Module, WasmMachine};

/// One call of an export, or recorded calls of any number of instances.
pub struct LibrarySession {
    libraries: Vec<Arc<Library>>,
    instances: Vec<Instance>,
    executions: Vec<Execution>,
    /// One for each execution.
    calls: Vec<SelectedCall>,
    /// Absent for a call from the command line.
    suite: Option<Suite>,
    /// The instance that was last brought to the start of a call, with its index. The next is most often a later one.
    running: Mutex<Option<(usize, Running)>>,
    counter: Mutex<CallCounter>,
}

struct Suite {
    tests: Vec<Test>,
    is_complete: bool,
}

/// An instance of a recording, and the module that it is of.
pub struct RecordedInstance {
    /// The module. Its hash is the instance's.
    pub module: Arc<Module>,
    /// What the recording has.
    pub recorded: recording::Instance,
}

/// A call that is to be an execution.
#[derive(Clone, Debug, Default)]
pub struct SelectedCall {
    /// What users call it.
    pub number: usize,
    /// The index of its instance.
    pub instance: usize,
    /// Its index among the calls of that instance.
    pub index: usize,
    /// The test that made it.
    pub test: Option<Arc<Test>>,
    /// Which part of the test that was.
    pub stage: Option<TestStage>,
    /// How many attempts at the test came before.
    pub retry: u32,
}

impl LibrarySession {
    /// A call of an export in a new instance. `read` gives the file that an argument `@FILE` names.
    pub fn of_call(
        module: Arc<Module>,
        (export, arguments): (Option<&str>, &[String]),
        read: impl Fn(&str) -> io::Result<Vec<u8>>,
        inputs: Invocation,
    ) -> Result<Self, ArgumentError> {
        let (export, tape) = tape_of(module.interface(), export, arguments, read)?;
        let call = Call { export: export as u32, events: 0..tape.len(), has_returned: false };
        let mut instance = Instance::new(Library::new(module), String::new(), tape, vec![call]);
        instance.live_inputs = Some(inputs);
        let only = SelectedCall { number: 1, ..SelectedCall::default() };
        Ok(Self::new(vec![instance.library.clone()], vec![instance], vec![only], None))
    }

    /// Some calls of recordings, and the selected tests, whether or not those made any.
    pub fn of_recordings(
        recorded: Vec<RecordedInstance>,
        calls: Vec<SelectedCall>,
        tests: Vec<Test>,
        is_complete: bool,
    ) -> Result<Self> {
        let (mut libraries, mut instances) = (Vec::<Arc<Library>>::new(), Vec::new());
        for RecordedInstance { module, recorded } in recorded {
            if recorded.calls.iter().any(|call| call.export as usize >= module.interface().exports.len()) {
                return Err(Error::Departed("it calls an export that the module lacks".into()));
            }
            let known = libraries.iter().position(|library| Arc::ptr_eq(&library.module, &module));
            if known.is_none() {
                libraries.push(Library::new(module));
            }
            let library = libraries[known.unwrap_or(libraries.len() - 1)].clone();
            let mut instance = Instance::new(library, recorded.name, recorded.tape, recorded.calls);
            instance.start = recorded.memory;
            instances.push(instance);
        }
        Ok(Self::new(libraries, instances, calls, Some(Suite { tests, is_complete })))
    }

    fn new(
        libraries: Vec<Arc<Library>>,
        mut instances: Vec<Instance>,
        calls: Vec<SelectedCall>,
        suite: Option<Suite>,
    ) -> Self {
        let mut executions = Vec::new();
        for call in &calls {
            let instance = &mut instances[call.instance];
            instance.needed = instance.needed.max(call.index + 1);
            let Call { export, events, .. } = &instance.calls[call.index];
            let export = &instance.library.module.interface().exports[*export as usize];
            let (title, test) = (title(export, &instance.tape[events.clone()]), call.test.as_ref().map(Arc::to_string));
            executions.push(Execution { number: call.number, test, ..Execution::only(title) });
        }
        Self { libraries, instances, executions, calls, suite, running: Mutex::default(), counter: Mutex::default() }
    }

    fn call(&self, execution: ExecutionId) -> Result<(&SelectedCall, &Instance), TargetError> {
        let call = self.calls.get(execution.0).ok_or_else(|| format!("there is no execution {}", execution.0))?;
        Ok((call, &self.instances[call.instance]))
    }

    /// A machine at the start of a call.
    fn machine(&self, call: &SelectedCall) -> Result<WasmMachine> {
        let instance = &self.instances[call.instance];
        let (program, pacing) = (instance.library.program()?, Pacing::default());
        if call.index == 0 && instance.start.is_empty() {
            return Ok(WasmMachine { replay: Replay::of_call(program, instance.host(Vec::new()), &[], pacing)? });
        }
        let mut kept = lock(&self.running);
        let mut running = match kept.take() {
            Some((index, running)) if index == call.instance && running.calls <= call.index => running,
            _ => instance.begin()?,
        };
        on_large_stack(|| (running.calls..call.index).try_for_each(|_| running.call_next().map(drop)))?;
        let (memory, host) = running.state()?;
        host.console.clear();
        let replay = Replay::of_call(program, host.clone(), memory, pacing)?;
        *kept = Some((call.instance, running));
        Ok(WasmMachine { replay })
    }
}

impl Session for LibrarySession {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        Some(self.call(execution).ok()?.1.library.module.map().clone())
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        self.libraries.iter().map(|library| library.module.map().clone()).collect()
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(Arc::new(Listing::new(self.call(execution)?.1.library.module.clone())))
    }

    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        Ok(Box::new(self.machine(self.call(execution)?.0)?))
    }

    fn cost_unit(&self) -> &'static str {
        "instructions"
    }

    fn recorded(&self) -> Option<&dyn Recorded> {
        self.suite.as_ref().map(|_| self as &dyn Recorded)
    }

    fn instruction_counter(&self) -> Option<&dyn InstructionCounter> {
        Some(self)
    }

    /// A machine takes a copy of memory, which is too much for each line of a list, and little for a single call.
    fn full_speed(&self) -> Option<&dyn FullSpeed> {
        (self.calls.len() > 1).then_some(self as &dyn FullSpeed)
    }
}

impl Recorded for LibrarySession {
    fn entries(&self) -> Vec<RecordedEntry> {
        (0..self.calls.len()).filter_map(|index| self.entry_of(ExecutionId(index))).collect()
    }

    fn entry_of(&self, execution: ExecutionId) -> Option<RecordedEntry> {
        let (call, instance) = self.call(execution).ok()?;
        let (module, recorded) = (&instance.library.module, &instance.calls[call.index]);
        let exit_code = if recorded.has_returned { 0 } else { ABORTED.into() };
        Some(RecordedEntry {
            number: call.number,
            execution: Some(execution),
            skipped: None,
            title: self.executions[execution.0].title.clone(),
            contract: Some(instance.name.clone()),
            message: module.interface().exports[recorded.export as usize].name.clone(),
            test: call.test.as_deref().cloned(),
            stage: call.stage,
            retry: call.retry,
            kind: "export",
            has_result: true,
            address: format!("instance {} of {}", call.instance + 1, instance.name),
            code_hash: Some(module.map().code_hash.clone()),
            cause: None,
            action: None,
            official: Some(OfficialOutcome { exit_code, cost: None, action_failure: None }),
        })
    }

    fn tests(&self) -> Vec<Test> {
        self.suite.iter().flat_map(|suite| &suite.tests).cloned().collect()
    }

    fn is_complete(&self) -> bool {
        self.suite.as_ref().is_none_or(|suite| suite.is_complete)
    }

    fn unobserved_marks(&self, _: &SourceMap) -> Vec<MarkId> {
        Vec::new()
    }

    fn fidelity(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        let (call, instance) = self.call(execution)?;
        Ok(match instance.verdict(call.index)? {
            Ok(_) => Fidelity::Exact,
            Err(why) => Fidelity::Diverged(why.clone()),
        })
    }

    fn unmapped_code(&self) -> Vec<UnmappedCode> {
        Vec::new()
    }

    fn same_code(&self, _: &SourceMap) -> Option<&SameCode> {
        None
    }

    fn start_alternative(&self, _: ExecutionId, _: usize) -> Result<Box<dyn Machine>, TargetError> {
        Err("a module has only one source".into())
    }
}

impl FullSpeed for LibrarySession {
    /// It has no backtrace: a replay that fails is run again on its machine.
    fn run(&self, execution: ExecutionId, _: Option<Streams>) -> Result<FullSpeedRun, TargetError> {
        let (call, instance) = self.call(execution)?;
        let outcome = instance.verdict(call.index)?.clone().map_err(Error::Departed)?;
        let (throws, causes) = Default::default();
        Ok(FullSpeedRun { outcome, stderr: String::new(), has_reported_failure: false, throws, causes })
    }

    fn is_internal(&self, function: &str) -> bool {
        function.starts_with(RUNTIME)
    }
}

impl InstructionCounter for LibrarySession {
    fn count(&self, execution: ExecutionId) -> Result<Option<InstructionCounts>, TargetError> {
        let (call, instance) = self.call(execution)?;
        instance.library.module.require_debug_information()?;
        // Whoever counts goes on to ask for the fidelity, and then leaves the execution out.
        if self.suite.is_some() && instance.verdict(call.index)?.is_err() {
            return Ok(Some(InstructionCounts::default()));
        }
        let is_wanted = |later: &&SelectedCall| {
            later.instance == call.instance
                && (self.suite.is_none() || matches!(instance.verdict(later.index), Ok(Ok(_))))
        };
        let next = self.calls[execution.0..].iter().take_while(is_wanted).map(|later| later.index);
        Ok(lock(&self.counter).count((call.instance, instance), call.index, next)?)
    }

    /// What a recorded call printed was seen when it was made.
    fn pass_output_to(&self, streams: Streams) {
        if self.suite.is_none() {
            lock(&self.counter).streams = Some(streams);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
