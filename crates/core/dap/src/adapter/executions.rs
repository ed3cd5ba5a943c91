//! What the executions of a session are called.

use stackmark_map::target::{ExecutionId, Session};

use super::{Adapter, THREAD};
use crate::protocol::{Body, Execution, Thread};
use crate::refusal::Refusal;

impl Adapter<'_> {
    pub fn thread(&self) -> Thread {
        let id = self.debugger.execution();
        let name = match &self.debugger.session().executions()[id.0].test {
            Some(test) => format!("{} ({test})", self.title(id)),
            None => self.title(id),
        };
        Thread { id: THREAD, name }
    }

    pub fn executions(&self) -> Body {
        let session = self.debugger.session();
        let all = session.executions();
        let mut listed: Vec<_> = all.iter().enumerate().collect();
        listed.retain(|&(index, execution)| !execution.is_past || ExecutionId(index) == self.debugger.execution());
        let executions = listed.into_iter().map(|(index, execution)| Execution {
            number: execution.number,
            title: execution.title.clone(),
            test: execution.test.clone(),
            cause: execution.cause.and_then(|cause| all.get(cause.0)).map(|cause| cause.number),
            mapped: session.map(ExecutionId(index)).is_some(),
            current: ExecutionId(index) == self.debugger.execution(),
        });
        Body::Executions { executions: executions.collect() }
    }

    /// What to call an execution that the debugger has been in.
    pub(super) fn title(&self, id: ExecutionId) -> String {
        match self.debugger.session().executions() {
            [only] if only.number == 1 => only.title.clone(),
            all => format!("#{} {}", all[id.0].number, all[id.0].title),
        }
    }
}

/// The execution that users call by this number.
pub(super) fn numbered(session: &dyn Session, number: usize) -> Result<ExecutionId, Refusal> {
    let index = session.executions().iter().position(|execution| execution.number == number);
    index.map(ExecutionId).ok_or_else(|| Refusal::Stale("execution", number.to_string()))
}
