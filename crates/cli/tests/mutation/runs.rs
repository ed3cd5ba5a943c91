//! The runs of a program under one map, as a session.

use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Machine, Session, TargetError};

type Start = dyn Fn(ExecutionId) -> Result<Box<dyn Machine>, TargetError> + Send + Sync;

/// It has no capabilities, so every tool steps its machines, and none compiles a copy of the code for the map.
#[derive(Clone)]
pub struct Runs {
    pub map: Arc<SourceMap>,
    pub code: Arc<dyn Code + Send + Sync>,
    executions: Vec<Execution>,
    start: Arc<Start>,
}

impl Runs {
    pub fn new(
        map: Arc<SourceMap>,
        code: Arc<dyn Code + Send + Sync>,
        count: usize,
        start: impl Fn(ExecutionId) -> Result<Box<dyn Machine>, TargetError> + Send + Sync + 'static,
    ) -> Self {
        let executions = (1..=count).map(|number| Execution { number, ..Execution::only("a run") }).collect();
        Self { map, code, executions, start: Arc::new(start) }
    }

    pub fn ids(&self) -> impl Iterator<Item = ExecutionId> + use<> {
        (0..self.executions.len()).map(ExecutionId)
    }
}

impl Session for Runs {
    fn executions(&self) -> &[Execution] {
        &self.executions
    }

    fn map(&self, _: ExecutionId) -> Option<Arc<SourceMap>> {
        Some(self.map.clone())
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        vec![self.map.clone()]
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.code.clone())
    }

    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        (self.start)(execution)
    }

    fn cost_unit(&self) -> &'static str {
        "units"
    }
}
