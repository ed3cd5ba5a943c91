//! The executions of a run.

use std::sync::Arc;

use num_bigint::BigInt;
use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Machine, Session, TargetError};

use super::machine::ToyMachine;
use super::program::Program;

/// Some calls of a program's last function.
pub struct Calls {
    program: Arc<Program>,
    executions: Vec<Execution>,
    arguments: Vec<Vec<BigInt>>,
}

impl Calls {
    /// One execution for each list of arguments. Each is a test of its own.
    pub fn new(program: Program, calls: &[&[i64]]) -> Self {
        let (mut executions, mut arguments) = (Vec::new(), Vec::new());
        for (number, call) in (1..).zip(calls) {
            executions.push(Execution { number, test: Some(format!("{call:?}")), ..Execution::only("main") });
            arguments.push(call.iter().copied().map(BigInt::from).collect());
        }
        Self { program: Arc::new(program), executions, arguments }
    }
}

impl Session for Calls {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.executions.get(execution.0)?;
        Some(self.program.map.clone())
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        vec![self.program.map.clone()]
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.program.clone())
    }

    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        let arguments = self.arguments.get(execution.0).ok_or(format!("there is no execution {}", execution.0))?;
        let parameters = self.program.routines[self.program.routines.len() - 1].parameters;
        if arguments.len() != parameters {
            return Err(format!("expected {parameters} arguments, found {}", arguments.len()).into());
        }
        Ok(Box::new(ToyMachine::new(self.program.clone(), arguments.clone())))
    }

    fn cost_unit(&self) -> &'static str {
        "ticks"
    }
}
