//! One run of a program as a [`Session`].

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use stackmark_map::SourceMap;
use stackmark_map::target::{
    Code, Execution, ExecutionId, FullSpeed, InstructionCounter, InstructionCounts, Machine, Session, Streams,
    TargetError,
};

use super::machine::{Plan, WasmMachine};
use super::stops::{Stops, Stride};
use crate::error::Result;
use crate::{Invocation, Listing, Module, counting};

/// A program's `Main`, with its arguments and input.
pub struct WasmSession {
    module: Arc<Module>,
    pub(super) invocation: Invocation,
    stride: Stride,
    execution: [Execution; 1],
    /// Made for the first machine: counting needs none.
    plan: OnceLock<Plan>,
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
            plan: OnceLock::new(),
            streams: Mutex::default(),
        }
    }

    /// Sets what its machines take as a step. With [`Stride::Everything`], counts too are made by stepping.
    pub fn with_stride(self, stride: Stride) -> Self {
        Self { stride, plan: OnceLock::new(), ..self }
    }

    /// The module.
    pub fn module(&self) -> &Arc<Module> {
        &self.module
    }

    /// A machine at the start of the run.
    pub fn machine(&self) -> Result<WasmMachine> {
        if let Some(plan) = self.plan.get() {
            return WasmMachine::new(plan.clone());
        }
        self.module.require_debug_information()?;
        let (module, invocation) = (self.module.clone(), self.invocation.clone());
        let (debuggable, stops) = (module.debuggable()?, Stops::new(&module, self.stride)?.into());
        WasmMachine::new(self.plan.get_or_init(|| Plan { module, debuggable, stops, invocation }).clone())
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
