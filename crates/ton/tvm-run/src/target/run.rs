//! A session of one execution.

use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Machine, Session, TargetError};

use super::{Program, TvmMachine};
use crate::{Invocation, Original};

/// What TVM counts costs in.
pub(crate) const COST_UNIT: &str = "gas";

/// One call of a program.
pub struct Run {
    program: Arc<Program>,
    invocation: Box<dyn Fn() -> Result<Invocation, TargetError> + Send + Sync>,
    execution: [Execution; 1],
    source: Option<Arc<SourceMap>>,
}

impl Run {
    /// A session whose only execution has this title. TVM's values belong to one thread, so `invocation` makes the
    /// input anew for each machine.
    pub fn new(
        program: Arc<Program>,
        title: impl Into<String>,
        invocation: impl Fn() -> Result<Invocation, TargetError> + Send + Sync + 'static,
    ) -> Self {
        Self { program, invocation: Box::new(invocation), execution: [Execution::only(title)], source: None }
    }

    /// With the map of its own code alone, as it was before linking.
    pub fn with_source(self, source: Option<Arc<SourceMap>>) -> Self {
        Self { source, ..self }
    }

    /// That map.
    pub fn own_map(&self) -> Option<Arc<SourceMap>> {
        self.source.clone()
    }

    /// What a twin is to repeat, if its own code has a source.
    pub fn original(&self) -> Result<Option<Original>, TargetError> {
        let Some(map) = self.own_map() else { return Ok(None) };
        Ok(Some(Original { map, invocation: (self.invocation)()?, units: self.program.own_units() }))
    }
}

impl Session for Run {
    fn executions(&self) -> &[Execution] {
        &self.execution
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.maps().pop().filter(|_| execution.0 == 0)
    }

    fn listing(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.program.map().filter(|map| map.is_listing() && execution.0 == 0).cloned()
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        self.program.map().filter(|map| !map.is_listing()).cloned().into_iter().collect()
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        Ok(self.program.clone())
    }

    fn start(&self, execution: ExecutionId) -> Result<Box<dyn Machine>, TargetError> {
        self.execution.get(execution.0).ok_or_else(|| format!("there is no execution {}", execution.0))?;
        Ok(Box::new(TvmMachine::new(self.program.clone(), &(self.invocation)()?)?))
    }

    fn cost_unit(&self) -> &'static str {
        COST_UNIT
    }
}
