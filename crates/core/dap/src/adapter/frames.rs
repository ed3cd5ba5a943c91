//! Executions, the calls in progress, and the exception at hand.

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::target::ExecutionId;
use stackmark_report::exception_text;
use stackmark_tools::StackFrame;

use super::handles::Handle;
use super::motions::ending;
use super::{Adapter, THREAD};
use crate::client::{Client, without_nulls};
use crate::refusal::{Answer, Refusal};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(super) struct StackArguments {
    start_frame: Option<usize>,
    levels: Option<usize>,
}

impl Adapter<'_> {
    pub(super) fn threads(&self) -> Value {
        let id = self.debugger.execution();
        let test = self.debugger.session().executions().get(id.0).and_then(|execution| execution.test.as_ref());
        let name = self.title(id) + &test.map_or(String::new(), |test| format!(" ({test})"));
        json!({ "threads": [{ "id": THREAD, "name": name }] })
    }

    pub(super) fn executions(&self) -> Value {
        let session = self.debugger.session();
        let executions = session.executions().iter().enumerate().map(|(index, execution)| {
            without_nulls(json!({
                "number": execution.number,
                "title": execution.title,
                "test": execution.test,
                "cause": execution.cause.and_then(|cause| session.executions().get(cause.0)).map(|cause| cause.number),
                "mapped": session.map(ExecutionId(index)).is_some(),
                "current": ExecutionId(index) == self.debugger.execution(),
            }))
        });
        json!({ "executions": executions.collect::<Vec<_>>() })
    }

    pub(super) fn stack_trace(&mut self, request: StackArguments, client: &Client) -> Value {
        let levels = request.levels.filter(|levels| *levels > 0).unwrap_or(usize::MAX);
        // With no frame at all a client would ask for no scopes, and the machine's own groups would not show.
        let count = self.debugger.frame_count();
        let all = self.debugger.frames().map(Some).chain((count == 0).then_some(None));
        let page: Vec<_> = all.skip(request.start_frame.unwrap_or(0)).take(levels).collect();
        let frames: Vec<_> = page.into_iter().map(|frame| self.describe_frame(frame, client)).collect();
        json!({ "stackFrames": frames, "totalFrames": count.max(1) })
    }

    fn describe_frame(&mut self, frame: Option<StackFrame>, client: &Client) -> Value {
        let (map, machine) = (self.debugger.map(), self.debugger.machine());
        let position = frame.map(|frame| frame.point.position).or(machine.position());
        let place = frame.map(|frame| self.debugger.place(&frame));
        let name = match (&place, machine.outcome()) {
            (Some(place), _) => {
                let notes = [(place.inlined, " (inlined)"), (!place.exact && place.span.is_some(), " (approximate)")];
                notes.iter().filter(|(holds, _)| *holds).fold(place.function.clone(), |name, (_, note)| name + note)
            }
            (None, Some(outcome)) => ending(outcome),
            (None, None) => "(no function)".to_owned(),
        };
        let address = position.and_then(|position| self.listings.address(&self.debugger, position));
        let mut described = without_nulls(json!({
            "id": self.handles.add(Handle::Frame(frame)),
            "name": name,
            "line": 0,
            "column": 0,
            "instructionPointerReference": address,
        }));
        if let Some(span) = place.and_then(|place| place.span) {
            client.units.locate(&mut described, map, span);
            described["source"] = self.sources.describe(&map[span.file]);
        }
        described
    }

    /// The frame that a request names, or else the innermost.
    pub(super) fn frame_or_top(&self, number: Option<usize>) -> Result<Option<StackFrame>, Refusal> {
        number.map_or_else(|| Ok(self.debugger.frame(0)), |number| self.handles.frame(number))
    }

    pub(super) fn exception_info(&self) -> Answer {
        let exception = self.debugger.exception().ok_or(Refusal::Impossible("no exception is being thrown here"))?;
        Ok(json!({
            "exceptionId": exception.object.as_ref().map_or_else(|| exception.code.to_string(), |object| object.ty.clone()),
            "description": exception_text(&exception),
            "breakMode": if exception.caught { "always" } else { "unhandled" },
        }))
    }
}
