//! One run of a program as a [`Session`].

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use stackmark_map::SourceMap;
use stackmark_map::target::{
    Code, Execution, ExecutionId, FullSpeed, InstructionCounter, InstructionCounts, Machine, Session, Streams,
    TargetError,
};

use super::machine::{Stride, WasmMachine};
use crate::error::Result;
use crate::replay::{Pacing, Program, Replay};
use crate::{Invocation, Listing, Module, counting};

/// A program's `Main`, with its arguments and input.
pub struct WasmSession {
    module: Arc<Module>,
    pub(super) invocation: Invocation,
    stride: Stride,
    execution: [Execution; 1],
    /// Made for the first machine: counting needs none.
    program: OnceLock<Arc<Program>>,
    pacing: Pacing,
    /// Where the next count prints.
    streams: Mutex<Option<Streams>>,
}

impl WasmSession {
    /// A module without debug information can only be run at full speed.
    pub fn new(module: Arc<Module>, invocation: Invocation) -> Self {
        let execution = [Execution::only("Main")];
        Self {
            module,
            invocation,
            stride: Stride::default(),
            execution,
            program: OnceLock::new(),
            pacing: Pacing::default(),
            streams: Mutex::default(),
        }
    }

    /// Sets what its machines take as a step. With [`Stride::Everything`], counts too are made by stepping.
    pub fn with_stride(self, stride: Stride) -> Self {
        Self { stride, program: OnceLock::new(), ..self }
    }

    /// Sets how its machines trade time against memory.
    pub fn with_pacing(self, pacing: Pacing) -> Self {
        Self { pacing, ..self }
    }

    /// The module.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// A machine at the start of the run.
    pub fn machine(&self) -> Result<WasmMachine> {
        self.module.require_debug_information()?;
        let program = match self.program.get() {
            Some(program) => program,
            None => {
                let program = Program::new(self.module.clone(), self.stride)?;
                self.program.get_or_init(|| program.into())
            }
        };
        Ok(WasmMachine { replay: Replay::new(program.clone(), &self.invocation, self.pacing)? })
    }
}

impl Session for WasmSession {
    fn executions(&self) -> &[Execution] {
        &self.execution
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.execution.get(execution.0).map(|_| self.module.map().clone())
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        vec![self.module.map().clone()]
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(Arc::new(Listing::new(self.module.clone())))
    }

    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        self.execution.get(execution.0).ok_or_else(|| format!("there is no execution {}", execution.0))?;
        Ok(Box::new(self.machine()?))
    }

    fn cost_unit(&self) -> &'static str {
        "instructions"
    }

    fn instruction_counter(&self) -> Option<&dyn InstructionCounter> {
        if self.stride == Stride::UserCode { Some(self) } else { None }
    }

    fn full_speed(&self) -> Option<&dyn FullSpeed> {
        Some(self)
    }
}

impl InstructionCounter for WasmSession {
    fn count(&self, _: ExecutionId) -> Result<Option<InstructionCounts>, TargetError> {
        self.module.require_debug_information()?;
        let streams = self.streams.lock().unwrap_or_else(PoisonError::into_inner).take();
        Ok(counting::take(&self.module, &self.invocation, streams)?)
    }

    fn pass_output_to(&self, streams: Streams) {
        *self.streams.lock().unwrap_or_else(PoisonError::into_inner) = Some(streams);
    }
}
