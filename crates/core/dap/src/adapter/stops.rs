//! The events that say where the debugger came to rest, and what was printed on the way.

use stackmark_map::target::{ExecutionId, Outcome};
use stackmark_report::{change_text, exception_text, log_text, result_text};
use stackmark_tools::ShownValue;
use stackmark_tools::debugger::{DebugError, Output, Stop};

use super::{Adapter, THREAD};
use crate::client::Client;
use crate::protocol::OutputCategory::{Console, Stderr, Stdout};
use crate::protocol::{Event, StopReason, Stopped};

impl Adapter<'_> {
    pub(super) fn report_stop(&mut self, stop: Stop, client: &mut Client) {
        self.come_to_rest(client);
        let (reason, mut description, hits) = match stop {
            Stop::Start => (StopReason::Entry, None, Vec::new()),
            Stop::Step | Stop::Message => (StopReason::Step, None, Vec::new()),
            Stop::Breakpoint(ids) => (StopReason::Breakpoint, None, ids),
            Stop::Function(ids) => (StopReason::FunctionBreakpoint, None, ids),
            Stop::Data(change) => {
                client.print(Console, change_text(&change));
                (StopReason::DataBreakpoint, Some(change_text(&change)), vec![change.breakpoint])
            }
            Stop::Exception(exception) => (StopReason::Exception, Some(exception_text(&exception)), Vec::new()),
            Stop::Interrupted => (StopReason::Pause, None, Vec::new()),
            Stop::Finished(outcome) if self.launch.stop_at_end && !self.launch.no_debug => {
                (StopReason::End, Some(ending(&outcome)), Vec::new())
            }
            Stop::Finished(outcome) => {
                client.tell(Event::Exited { exit_code: outcome.exit_code });
                client.tell(Event::Terminated {});
                return;
            }
        };
        // An editor hides the name of an only thread, but shows the description above the frames.
        if description.is_none() && self.debugger.session().executions().len() > 1 {
            description = Some(self.title(self.debugger.execution()));
        }
        client.tell(Event::Stopped(Stopped {
            reason,
            text: if reason == StopReason::Exception { description.clone() } else { None },
            description,
            thread_id: THREAD,
            all_threads_stopped: true,
            hit_breakpoint_ids: self.breakpoints.numbers(&hits),
        }));
    }

    /// Ends the session: after a motion has failed, there is no telling where the debugger is.
    pub(super) fn report_failure(&mut self, error: &DebugError, client: &mut Client) {
        self.come_to_rest(client);
        client.print(Stderr, format_args!("error: {error}"));
        client.tell(Event::Terminated {});
    }

    pub(super) fn forward_output(&mut self, client: &mut Client) {
        for output in self.debugger.take_output() {
            match output {
                Output::Log { message, .. } => client.print(Console, log_text(&message)),
                Output::Printed(text) => client.tell(Event::Output { category: Stdout, output: text }),
                Output::Problem(problem) => client.print(Stderr, format_args!("warning: {problem}")),
                Output::Ended { execution, outcome } => self.print_ending(execution, &outcome, client),
            }
        }
    }

    fn come_to_rest(&mut self, client: &mut Client) {
        self.running = None;
        self.handles.expire();
        self.forward_output(client);
    }

    fn print_ending(&self, execution: ExecutionId, outcome: &Outcome, client: &mut Client) {
        if !outcome.stdout.is_empty() {
            client.tell(Event::Output { category: Stdout, output: outcome.stdout.clone() });
        }
        client.print(Console, format_args!("{} {}", self.title(execution), ending(outcome)));
        if self.has_result && outcome.failure.is_none() && !outcome.results.is_empty() {
            let returned = ShownValue::result(self.debugger.machine());
            client.print(Console, format_args!("result: {}", result_text(outcome, returned.as_ref())));
        }
    }
}

pub(super) fn ending(outcome: &Outcome) -> String {
    let exit_code = outcome.exit_code;
    let Some(failure) = &outcome.failure else { return format!("ended with exit code {exit_code}") };
    match &failure.meaning {
        Some(meaning) => format!("failed with exit code {exit_code}: {meaning}"),
        None => format!("failed with exit code {exit_code}"),
    }
}
