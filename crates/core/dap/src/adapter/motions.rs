//! Requests that move the debugger.

use stackmark_tools::debugger::{Direction, ExceptionFilter, Granularity, Motion, Stop};

use super::Adapter;
use super::executions::numbered;
use crate::client::Client;
use crate::inbox::Inbox;
use crate::protocol::{
    Body, EvaluateArguments, OpenExecutionArguments, StepArguments, StepByArguments, SteppingGranularity,
};
use crate::refusal::Refusal;

/// A motion that has not come to its end.
#[derive(Clone, Copy)]
pub(super) enum Run {
    /// From before the first stop, so that a breakpoint there is hit.
    FromStart,
    Go(Motion, Direction),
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
            Ok(stop) => self.report_stop(stop, client),
            Err(error) => self.report_failure(&error, client),
        }
    }

    /// Starts the run, once the client has set its breakpoints.
    pub fn begin(&mut self, client: &mut Client) -> Body {
        if self.launch.no_debug {
            self.debugger.exceptions = ExceptionFilter::NONE;
            self.start(Run::FromStart);
        } else if self.launch.stop_on_entry {
            self.report_stop(Stop::Start, client);
        } else {
            self.start(Run::FromStart);
        }
        Body::Empty
    }

    pub fn resume(&mut self, direction: Direction) -> Body {
        self.start(Run::Go(Motion::Continue, direction));
        Body::Continue { all_threads_continued: true }
    }

    pub fn step(&mut self, motion: fn(Granularity) -> Motion, direction: Direction, arguments: StepArguments) -> Body {
        let granularity = match arguments.granularity {
            None | Some(SteppingGranularity::Statement) => self.launch.step_by.into(),
            Some(SteppingGranularity::Line) => Granularity::Line,
            Some(SteppingGranularity::Instruction) => Granularity::Instruction,
        };
        self.start(Run::Go(motion(granularity), direction));
        Body::Empty
    }

    pub fn step_by(&mut self, arguments: StepByArguments) -> Body {
        self.launch.step_by = arguments.step_by;
        Body::Empty
    }

    pub fn pause(&mut self, client: &mut Client) -> Body {
        if self.is_running() {
            self.report_stop(Stop::Interrupted, client);
        }
        Body::Empty
    }

    /// Pauses a step that a request has interrupted. Taken up again, it would be a new step from wherever it had got to.
    pub fn give_up_step(&mut self, client: &mut Client) {
        if matches!(self.running, Some(Run::Go(motion, _)) if motion != Motion::Continue) {
            self.pause(client);
        }
    }

    pub fn follow_message(&mut self, client: &mut Client) -> Result<Body, Refusal> {
        let Some(effect) = self.debugger.next_effect()? else {
            return Err(Refusal::Impossible("no message of this execution reaches a contract to step through"));
        };
        let stop = self.debugger.follow(effect)?;
        self.report_stop(stop, client);
        Ok(Body::Empty)
    }

    pub fn return_to_sender(&mut self, client: &mut Client) -> Result<Body, Refusal> {
        let Some(stop) = self.debugger.return_to_cause()? else {
            return Err(Refusal::Impossible("no contract to step through sent this execution's message"));
        };
        self.report_stop(stop, client);
        Ok(Body::Empty)
    }

    pub fn origin(
        &mut self,
        arguments: EvaluateArguments,
        inbox: &Inbox,
        client: &mut Client,
    ) -> Result<Body, Refusal> {
        let frame = self.frame_or_top(arguments.frame_id)?;
        let stop = self.debugger.trace_origin(&arguments.expression, frame.as_ref(), &inbox.urgent)?;
        self.report_stop(stop, client);
        Ok(Body::Empty)
    }

    pub fn open_execution(&mut self, arguments: OpenExecutionArguments, client: &mut Client) -> Result<Body, Refusal> {
        let execution = numbered(self.debugger.session(), arguments.execution)?;
        let stop = self.debugger.open(execution)?;
        self.report_stop(stop, client);
        Ok(Body::Empty)
    }

    fn start(&mut self, run: Run) {
        self.handles.expire();
        self.running = Some(run);
    }
}
