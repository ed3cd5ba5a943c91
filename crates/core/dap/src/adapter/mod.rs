//! A launched debugger, and the requests that need one.

mod breakpoints;
mod disassembly;
mod frames;
mod handles;
mod motions;
mod variables;

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::target::{ExecutionId, Session};
use stackmark_tools::debugger::Direction::{Backward, Forward};
use stackmark_tools::debugger::{Debugger, Motion, Reach};

use self::breakpoints::Breakpoints;
use self::disassembly::Listings;
use self::handles::Handles;
use self::motions::Run;
use crate::client::Client;
use crate::refusal::{Answer, Refusal, arguments};
use crate::sources::{Named, Sources};
use crate::{Launch, Opened};

/// The one thread, which stands for whichever execution the debugger is in.
const THREAD: u32 = 1;

pub(crate) struct Adapter<'s> {
    pub launch: Launch,
    debugger: Debugger<'s>,
    /// What the debugger does whenever no request is waiting.
    running: Option<Run>,
    /// Whether the run is one call of a function that returns something. What others leave behind means nothing.
    has_result: bool,
    sources: Sources,
    breakpoints: Breakpoints,
    handles: Handles,
    listings: Listings,
}

impl<'s> Adapter<'s> {
    pub fn new(opened: Opened<Box<dyn Session + 's>>, launch: Launch, client: &mut Client) -> Result<Self, Refusal> {
        let mut sources = Sources::default();
        sources.start(&launch);
        let debugger = debugger(opened, &launch, client)?;
        Ok(Self {
            has_result: has_result(&debugger),
            debugger,
            launch,
            running: None,
            sources,
            breakpoints: Breakpoints::default(),
            handles: Handles::default(),
            listings: Listings::default(),
        })
    }

    /// Starts over on a program that may have changed. If that fails, all stays as it was.
    pub fn restart(
        &mut self,
        opened: Opened<Box<dyn Session + 's>>,
        launch: Launch,
        client: &mut Client,
    ) -> Result<(), Refusal> {
        let exceptions = self.debugger.exceptions;
        self.debugger = debugger(opened, &launch, client)?;
        self.debugger.exceptions = exceptions;
        self.has_result = has_result(&self.debugger);
        self.sources.start(&launch);
        self.launch = launch;
        self.listings.clear();
        self.place_again(client);
        self.begin(client);
        Ok(())
    }

    pub fn answer(&mut self, command: &str, value: Value, client: &mut Client) -> Answer {
        match command {
            "stackTrace" | "scopes" | "variables" | "evaluate" | "exceptionInfo" | "dataBreakpointInfo"
                if self.is_running() =>
            {
                Err(Refusal::Running)
            }
            "setBreakpoints" => Ok(self.set_lines(arguments(value)?, client)),
            "setFunctionBreakpoints" => Ok(self.set_functions(arguments(value)?, client)),
            "setDataBreakpoints" => Ok(self.set_data(arguments(value)?, client)),
            "setExceptionBreakpoints" => self.set_exceptions(arguments(value)?),
            "dataBreakpointInfo" => self.data_breakpoint_info(arguments(value)?),

            "configurationDone" => Ok(self.begin(client)),
            "continue" => Ok(self.resume(Forward)),
            "reverseContinue" => Ok(self.resume(Backward)),
            "next" => Ok(self.step(Motion::StepOver, Forward, arguments(value)?)),
            "stepIn" => Ok(self.step(Motion::StepIn, Forward, arguments(value)?)),
            "stepOut" => Ok(self.step(Motion::StepOut, Forward, arguments(value)?)),
            "stepBack" => Ok(self.step(Motion::StepOver, Backward, arguments(value)?)),
            "stackmark/stepBackIn" => Ok(self.step(Motion::StepIn, Backward, arguments(value)?)),
            "stackmark/stepBackOut" => Ok(self.step(Motion::StepOut, Backward, arguments(value)?)),
            "stackmark/stepBy" => Ok(self.step_by(arguments(value)?)),
            "stackmark/followMessage" => self.follow_message(client),
            "stackmark/returnToSender" => self.return_to_sender(client),
            "stackmark/openExecution" => self.open_execution(arguments(value)?, client),
            "pause" => Ok(self.pause(client)),

            "threads" => Ok(self.threads()),
            "stackmark/executions" => Ok(self.executions()),
            "stackTrace" => Ok(self.stack_trace(arguments(value)?, client)),
            "exceptionInfo" => self.exception_info(),
            "scopes" => self.scopes(arguments(value)?),
            "variables" => self.variables(arguments(value)?),
            "evaluate" => self.evaluate(arguments(value)?),
            "disassemble" => self.disassemble(arguments(value)?, client),
            "source" => self.source(arguments(value)?),
            "loadedSources" => Ok(self.loaded_sources()),
            _ => Err(Refusal::Unsupported(command.into())),
        }
    }

    fn source(&self, request: SourceArguments) -> Answer {
        let reference = request.source.source_reference.unwrap_or(request.source_reference);
        Ok(json!({ "content": self.sources.text(reference)? }))
    }

    fn loaded_sources(&mut self) -> Value {
        let mut sources = Vec::new();
        for file in self.debugger.maps().iter().flat_map(|map| &map.files) {
            let source = self.sources.describe(file);
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        json!({ "sources": sources })
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct SourceArguments {
    source: Named,
    source_reference: usize,
}

fn debugger<'s>(
    opened: Opened<Box<dyn Session + 's>>,
    launch: &Launch,
    client: &mut Client,
) -> Result<Debugger<'s>, Refusal> {
    let Opened { session, caveats } = opened;
    let first = launch.execution.map(|number| numbered(&*session, number)).transpose()?;
    let mut debugger = Debugger::new(session, first)?;
    debugger.reach = if first.is_some() { Reach::Chain } else { Reach::Session };
    debugger.library = launch.step_into_library;
    caveats.iter().for_each(|caveat| client.print("console", caveat));
    Ok(debugger)
}

fn has_result(at_start: &Debugger<'_>) -> bool {
    let map = at_start.map();
    let returns = at_start.frames().last().and_then(|frame| map[frame.source.function].returns);
    at_start.session().executions().len() == 1 && returns.is_some_and(|ty| map[ty].size > 0)
}

/// The execution that users call by this number.
fn numbered(session: &dyn Session, number: usize) -> Result<ExecutionId, Refusal> {
    let index = session.executions().iter().position(|execution| execution.number == number);
    index.map(ExecutionId).ok_or_else(|| Refusal::Stale("execution", number.to_string()))
}
