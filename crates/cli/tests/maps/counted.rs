//! The coverage of one call.

use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Session, TargetError};
use stackmark_tools::Counts;
use stackmark_tools::coverage::Coverage;
use stackmark_tvm_run::{Entry, TvmMachine};

use crate::built::Built;

/// Counts are collected on several threads, which cannot share a stack entry. So this holds plain numbers.
struct Call<'a> {
    built: &'a Built,
    method_id: i32,
    arguments: &'a [i32],
    execution: [Execution; 1],
}

impl Session for Call<'_> {
    type Machine = TvmMachine;

    fn executions(&self) -> &[Execution] {
        &self.execution
    }

    fn map(&self, _: ExecutionId) -> Option<Arc<SourceMap>> {
        Some(self.built.map.clone())
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.built.program.clone())
    }

    fn start(&self, _: ExecutionId) -> Result<TvmMachine, TargetError> {
        Ok(self.built.call(self.method_id, self.arguments.iter().copied().map(Entry::integer).collect()))
    }
}

/// Without the standard library.
pub fn coverage(built: &Built, method_id: i32, arguments: &[i32]) -> Coverage {
    let call = Call { built, method_id, arguments, execution: [Execution::only("call")] };
    Coverage::of(&Counts::collect(&call).unwrap(), |source| !source.file().library)
}
