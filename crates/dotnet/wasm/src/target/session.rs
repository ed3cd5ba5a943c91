//! One run of a program as a [`Session`].

use std::sync::{Arc, OnceLock};

use stackmark_map::SourceMap;
use stackmark_map::target::{Census, Code, Execution, ExecutionId, Session, TargetError};

use super::machine::{Plan, WasmMachine};
use super::stops::{Stops, Stride};
use crate::error::Result;
use crate::{Invocation, Listing, Module, census};

/// A program's `Main`, with its arguments and input.
pub struct WasmSession {
    module: Arc<Module>,
    invocation: Invocation,
    stride: Stride,
    execution: [Execution; 1],
    /// Made for the first machine: a census needs none.
    plan: OnceLock<Plan>,
}

impl WasmSession {
    /// Refuses a module without debug information.
    pub fn new(module: Arc<Module>, invocation: Invocation) -> Result<Self> {
        module.require_debug_information()?;
        let execution = [Execution::only("Main")];
        Ok(Self { module, invocation, stride: Stride::default(), execution, plan: OnceLock::new() })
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
        let (module, invocation) = (self.module.clone(), self.invocation.clone());
        let (debuggable, stops) = (module.debuggable()?, Stops::new(&module, self.stride)?.into());
        WasmMachine::new(self.plan.get_or_init(|| Plan { module, debuggable, stops, invocation }).clone())
    }
}

impl Session for WasmSession {
    type Machine = WasmMachine;

    fn executions(&self) -> &[Execution] {
        &self.execution
    }

    fn map(&self, _: ExecutionId) -> Option<Arc<SourceMap>> {
        Some(self.module.map().clone())
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(Arc::new(Listing::new(self.module.clone())))
    }

    fn start(&self, _: ExecutionId) -> Result<WasmMachine, TargetError> {
        Ok(self.machine()?)
    }

    fn census(&self, _: ExecutionId) -> Result<Option<Census>, TargetError> {
        match self.stride {
            Stride::UserCode => Ok(census::take(&self.module, &self.invocation)?),
            Stride::Everything => Ok(None),
        }
    }
}
