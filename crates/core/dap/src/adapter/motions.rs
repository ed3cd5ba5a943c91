//! Requests that move the debugger, and the events that say where it came to rest.

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::target::{ExecutionId, Outcome};
use stackmark_report::{change_text, exception_text, log_text, result_texts};
use stackmark_tools::debugger::{DebugError, Direction, ExceptionFilter, Granularity, Motion, Output, Stop};

use super::{Adapter, THREAD, numbered};
use crate::client::{Client, without_nulls};
use crate::inbox::Inbox;
use crate::launch::StepBy;
use crate::refusal::{Answer, Refusal};

#[derive(Clone, Copy)]
pub(super) enum Run {
    /// From before the first stop, so that a breakpoint there is hit.
    FromStart,
    Go(Motion, Direction),
}

#[derive(Deserialize)]
pub(super) struct StepArguments {
    granularity: Option<Asked>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Asked {
    Statement,
    Line,
    Instruction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct StepByArguments {
    step_by: StepBy,
}

#[derive(Deserialize)]
pub(super) struct OpenArguments {
    execution: usize,
}

impl Adapter<'_> {
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    /// Runs until the debugger stops, or a request must be answered first.
    pub fn advance(&mut self, inbox: &Inbox, client: &mut Client) {
        let Some(run) = self.running else { return };
        // A continue can be taken up again wherever it was, so it makes way for any request. A step cannot.
        let (stop, rest) = match run {
            Run::FromStart => (self.debugger.run(&inbox.any), Run::Go(Motion::Continue, Direction::Forward)),
            Run::Go(Motion::Continue, direction) => (self.debugger.go(Motion::Continue, direction, &inbox.any), run),
            Run::Go(step, direction) => (self.debugger.go(step, direction, &inbox.urgent), run),
        };
        match stop {
            Ok(Stop::Interrupted) => {
                self.running = Some(rest);
                self.forward_output(client);
            }
            stop => self.report(stop, client),
        }
    }

    pub(super) fn begin(&mut self, client: &mut Client) -> Value {
        if self.launch.no_debug {
            self.debugger.exceptions = ExceptionFilter { caught: false, uncaught: false };
        } else if self.launch.stop_on_entry {
            self.report(Ok(Stop::Start), client);
            return Value::Null;
        }
        self.start(Run::FromStart)
    }

    pub(super) fn resume(&mut self, direction: Direction) -> Value {
        self.start(Run::Go(Motion::Continue, direction));
        json!({ "allThreadsContinued": true })
    }

    pub(super) fn step(&mut self, motion: fn(Granularity) -> Motion, direction: Direction, by: StepArguments) -> Value {
        let granularity = match by.granularity {
            None | Some(Asked::Statement) => self.launch.step_by.into(),
            Some(Asked::Line) => Granularity::Line,
            Some(Asked::Instruction) => Granularity::Instruction,
        };
        self.start(Run::Go(motion(granularity), direction))
    }

    pub(super) fn step_by(&mut self, request: StepByArguments) -> Value {
        self.launch.step_by = request.step_by;
        Value::Null
    }

    pub(super) fn pause(&mut self, client: &mut Client) -> Value {
        if self.is_running() {
            self.report(Ok(Stop::Interrupted), client);
        }
        Value::Null
    }

    pub(super) fn follow_message(&mut self, client: &mut Client) -> Answer {
        let none = Refusal::Impossible("no message of this execution reaches code with a source map");
        let effect = self.debugger.next_effect()?.ok_or(none)?;
        let stop = self.debugger.follow(effect)?;
        self.jumped(stop, client)
    }

    pub(super) fn return_to_sender(&mut self, client: &mut Client) -> Answer {
        let none = Refusal::Impossible("no code with a source map sent this execution's message");
        let stop = self.debugger.return_to_cause()?.ok_or(none)?;
        self.jumped(stop, client)
    }

    pub(super) fn open_execution(&mut self, request: OpenArguments, client: &mut Client) -> Answer {
        let stop = self.debugger.open(numbered(self.debugger.session(), request.execution)?)?;
        self.jumped(stop, client)
    }

    fn jumped(&mut self, stop: Stop, client: &mut Client) -> Answer {
        self.report(Ok(stop), client);
        Ok(Value::Null)
    }

    fn start(&mut self, run: Run) -> Value {
        self.handles.expire();
        self.running = Some(run);
        Value::Null
    }

    fn report(&mut self, stop: Result<Stop, DebugError>, client: &mut Client) {
        self.running = None;
        self.handles.expire();
        self.forward_output(client);
        let (reason, description, hits) = match stop {
            Ok(Stop::Start) => ("entry", None, Vec::new()),
            Ok(Stop::Step | Stop::Message) => ("step", None, Vec::new()),
            Ok(Stop::Breakpoint(ids)) => ("breakpoint", None, ids),
            Ok(Stop::Function(ids)) => ("function breakpoint", None, ids),
            Ok(Stop::Data(change)) => {
                client.print("console", change_text(&change));
                ("data breakpoint", Some(change_text(&change)), vec![change.breakpoint])
            }
            Ok(Stop::Exception(exception)) => ("exception", Some(exception_text(&exception)), Vec::new()),
            Ok(Stop::Interrupted) => ("pause", None, Vec::new()),
            Ok(Stop::Finished(outcome)) if self.launch.stop_at_end && !self.launch.no_debug => {
                ("end", Some(ending(&outcome)), Vec::new())
            }
            Ok(Stop::Finished(outcome)) => {
                client.event("exited", json!({ "exitCode": outcome.exit_code }));
                return client.event("terminated", json!({}));
            }
            Err(error) => {
                client.print("stderr", format_args!("error: {error}"));
                return client.event("terminated", json!({}));
            }
        };
        // An editor hides the name of an only thread, but shows this above the frames.
        let is_one_of_many = self.debugger.session().executions().len() > 1;
        let description = description.or_else(|| is_one_of_many.then(|| self.title(self.debugger.execution())));
        let body = json!({
            "reason": reason,
            "description": description,
            "text": description.as_ref().filter(|_| reason == "exception"),
            "threadId": THREAD,
            "allThreadsStopped": true,
            "hitBreakpointIds": (!hits.is_empty()).then(|| self.breakpoints.numbers(&hits)),
        });
        client.event("stopped", without_nulls(body));
    }

    fn forward_output(&mut self, client: &mut Client) {
        for output in self.debugger.take_output() {
            match output {
                Output::Log { message, .. } => client.print("console", log_text(&message)),
                Output::Printed(text) => client.event("output", json!({ "category": "stdout", "output": text })),
                Output::Problem(problem) => client.print("stderr", format_args!("warning: {problem}")),
                Output::Ended { execution, outcome } => {
                    if !outcome.stdout.is_empty() {
                        client.event("output", json!({ "category": "stdout", "output": outcome.stdout }));
                    }
                    client.print("console", format_args!("{} {}", self.title(execution), ending(&outcome)));
                    if self.has_result && outcome.failure.is_none() && !outcome.results.is_empty() {
                        client.print("console", format_args!("result: {}", result_texts(&outcome).join(", ")));
                    }
                }
            }
        }
    }

    /// What to call an execution.
    pub(super) fn title(&self, id: ExecutionId) -> String {
        let executions = self.debugger.session().executions();
        match executions.get(id.0) {
            Some(only) if executions.len() == 1 && only.number == 1 => only.title.clone(),
            Some(execution) => format!("#{} {}", execution.number, execution.title),
            None => String::new(),
        }
    }
}

pub(super) fn ending(outcome: &Outcome) -> String {
    let Outcome { exit_code, failure, .. } = outcome;
    match failure.as_ref().map(|failure| &failure.meaning) {
        Some(Some(meaning)) => format!("failed with exit code {exit_code}: {meaning}"),
        Some(None) => format!("failed with exit code {exit_code}"),
        None => format!("ended with exit code {exit_code}"),
    }
}
