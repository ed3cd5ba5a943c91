//! A session of one execution.

use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Session, TargetError};

use super::{Program, TvmMachine};
use crate::Invocation;

/// One call of a program.
pub struct Run {
    program: Arc<Program>,
    invocation: Invocation,
    execution: [Execution; 1],
}

impl Run {
    /// A session in which `invocation` is the only execution, under this title.
    pub fn new(program: Arc<Program>, invocation: Invocation, title: impl Into<String>) -> Self {
        Self { program, invocation, execution: [Execution::only(title)] }
    }
}

impl Session for Run {
    type Machine = TvmMachine;

    fn executions(&self) -> &[Execution] {
        &self.execution
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.execution.get(execution.0).and(self.program.map().cloned())
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.program.clone())
    }

    fn start(&self, execution: ExecutionId) -> Result<TvmMachine, TargetError> {
        self.execution.get(execution.0).ok_or_else(|| format!("there is no execution {}", execution.0))?;
        Ok(TvmMachine::new(self.program.clone(), &self.invocation)?)
    }
}
