//! The conversation: one request at a time, and the debugger running in between.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering;

use stackmark_map::target::{Session, TargetError};
use stackmark_tools::debugger::Direction::{Backward, Forward};
use stackmark_tools::debugger::Motion::{StepIn, StepOut, StepOver};

use crate::adapter::{Adapter, exception_filters};
use crate::client::Client;
use crate::inbox::{Inbox, Incoming};
use crate::protocol::{
    Body, Capabilities, Content, ErrorMessage, Event, InitializeArguments, OutputCategory, ProtocolMessage, Request,
    Response,
};
use crate::refusal::Refusal;
use crate::units::Units;
use crate::wire::{self, ServeError};
use crate::{Launch, Opened};

/// Serves one client until it disconnects or goes away. `open` makes the session for each `launch` and `restart`.
///
/// `input` is read on a thread that ends when `input` does, which may be after this returns.
pub fn serve<'s, S: Into<Box<dyn Session + 's>>>(
    input: impl Read + Send + 'static,
    mut output: impl Write,
    mut open: impl FnMut(&Launch) -> Result<Opened<S>, TargetError>,
) -> Result<(), ServeError> {
    let mut open = |launch: &Launch| {
        let Opened { session, folder, caveats } = open(launch)?;
        Ok(Opened { session: session.into(), folder, caveats })
    };
    let mut server = Server { output: &mut output, open: &mut open, sent: 0, client: Client::default(), adapter: None };
    match server.converse(&Inbox::reading(input)) {
        Err(ServeError::Io(error)) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        end => end,
    }
}

type Open<'a, 's> = dyn FnMut(&Launch) -> Result<Opened<Box<dyn Session + 's>>, TargetError> + 'a;

struct Server<'a, 's> {
    output: &'a mut dyn Write,
    open: &'a mut Open<'a, 's>,
    /// How many messages have been sent.
    sent: u64,
    client: Client,
    /// Absent until a launch succeeds.
    adapter: Option<Adapter<'s>>,
}

impl Server<'_, '_> {
    fn converse(&mut self, inbox: &Inbox) -> Result<(), ServeError> {
        loop {
            while let Some(adapter) = &mut self.adapter
                && adapter.is_running()
            {
                adapter.advance(inbox, &mut self.client);
                self.send_events()?;
                if inbox.any.load(Ordering::Relaxed) {
                    break;
                }
            }
            match inbox.next() {
                Incoming::Request { seq, command, request } => {
                    let is_last = matches!(request, Ok(Request::Disconnect));
                    let answer = request.and_then(|request| self.answer(request, inbox));
                    self.send(Content::Response(response(seq, command, answer)))?;
                    if is_last {
                        return Ok(());
                    }
                }
                Incoming::Malformed(error) => {
                    self.client.print(OutputCategory::Stderr, format_args!("not a request: {error}"));
                }
                Incoming::End(end) => return end,
            }
            self.send_events()?;
        }
    }

    /// Every request goes through here. One that moves the debugger only sets it going, and is answered at once.
    fn answer(&mut self, request: Request, inbox: &Inbox) -> Result<Body, Refusal> {
        let Self { adapter, client, open, .. } = self;
        match request {
            Request::Initialize(arguments) => initialize(arguments, client),
            Request::Launch(_) if adapter.is_some() => Err(Refusal::Launched),
            Request::Launch(launch) => {
                *adapter = Some(Adapter::new(open(&launch)?, *launch, client)?);
                // Only now is there a map for breakpoints to land in.
                client.tell(Event::Initialized {});
                Ok(Body::Empty)
            }
            Request::ConfigurationDone => Ok(launched(adapter)?.begin(client)),
            Request::Restart(restart) => {
                let adapter = launched(adapter)?;
                let launch = restart.arguments.map_or_else(|| adapter.launch.clone(), |launch| *launch);
                let opened = open(&launch).map_err(Refusal::from);
                let restarted = opened.and_then(|opened| adapter.restart(opened, launch, client));
                if restarted.is_err() {
                    adapter.give_up_step(client);
                }
                restarted
            }
            Request::Terminate => {
                *adapter = None;
                client.tell(Event::Terminated {});
                Ok(Body::Empty)
            }
            Request::Disconnect => Ok(Body::Empty),

            Request::SetBreakpoints(arguments) => Ok(launched(adapter)?.set_lines(arguments, client.units)),
            Request::SetFunctionBreakpoints(arguments) => Ok(launched(adapter)?.set_functions(arguments, client.units)),
            Request::SetDataBreakpoints(arguments) => Ok(launched(adapter)?.set_data(arguments, client.units)),
            Request::SetExceptionBreakpoints(arguments) => Ok(launched(adapter)?.set_exceptions(arguments)),
            Request::DataBreakpointInfo(arguments) => stopped(adapter)?.data_breakpoint_info(arguments),

            Request::Continue => Ok(launched(adapter)?.resume(Forward)),
            Request::ReverseContinue => Ok(launched(adapter)?.resume(Backward)),
            Request::Next(arguments) => Ok(launched(adapter)?.step(StepOver, Forward, arguments)),
            Request::StepIn(arguments) => Ok(launched(adapter)?.step(StepIn, Forward, arguments)),
            Request::StepOut(arguments) => Ok(launched(adapter)?.step(StepOut, Forward, arguments)),
            Request::StepBack(arguments) => Ok(launched(adapter)?.step(StepOver, Backward, arguments)),
            Request::StepBackIn(arguments) => Ok(launched(adapter)?.step(StepIn, Backward, arguments)),
            Request::StepBackOut(arguments) => Ok(launched(adapter)?.step(StepOut, Backward, arguments)),
            Request::StepBy(arguments) => Ok(launched(adapter)?.step_by(arguments)),
            Request::FollowMessage => launched(adapter)?.follow_message(client),
            Request::ReturnToSender => launched(adapter)?.return_to_sender(client),
            Request::Origin(arguments) => stopped(adapter)?.origin(arguments, inbox, client),
            Request::OpenExecution(arguments) => launched(adapter)?.open_execution(arguments, client),
            Request::Pause => Ok(launched(adapter)?.pause(client)),

            Request::Threads => Ok(Body::Threads { threads: adapter.iter().map(Adapter::thread).collect() }),
            Request::Executions => Ok(launched(adapter)?.executions()),
            Request::StackTrace(arguments) => Ok(stopped(adapter)?.stack_trace(arguments, client.units)),
            Request::ExceptionInfo => stopped(adapter)?.exception_info(),
            Request::Scopes(arguments) => stopped(adapter)?.scopes(arguments),
            Request::Variables(arguments) => stopped(adapter)?.variables(arguments),
            Request::Evaluate(arguments) => stopped(adapter)?.evaluate(arguments),
            Request::Disassemble(arguments) => launched(adapter)?.disassemble(arguments, client.units),
            Request::Source(arguments) => launched(adapter)?.source(arguments),
            Request::LoadedSources => Ok(launched(adapter)?.loaded_sources()),
        }
    }

    fn send_events(&mut self) -> io::Result<()> {
        for event in std::mem::take(&mut self.client.events) {
            self.send(Content::Event(event))?;
        }
        Ok(())
    }

    fn send(&mut self, content: Content) -> io::Result<()> {
        self.sent += 1;
        wire::write(self.output, &serde_json::to_string(&ProtocolMessage { seq: self.sent, content })?)
    }
}

fn launched<'a, 's>(adapter: &'a mut Option<Adapter<'s>>) -> Result<&'a mut Adapter<'s>, Refusal> {
    adapter.as_mut().ok_or(Refusal::NotLaunched)
}

/// The adapter, for a request that has no answer while the debugger runs.
fn stopped<'a, 's>(adapter: &'a mut Option<Adapter<'s>>) -> Result<&'a mut Adapter<'s>, Refusal> {
    let adapter = launched(adapter)?;
    if adapter.is_running() { Err(Refusal::Running) } else { Ok(adapter) }
}

fn response(request_seq: u32, command: String, answer: Result<Body, Refusal>) -> Response {
    match answer {
        Ok(body) => Response { request_seq, command, success: true, message: None, body },
        Err(refusal) => {
            // Some clients show only the message, and others, such as Helix, only the body.
            let text = refusal.to_string();
            let body = Body::Error { error: ErrorMessage { id: refusal.id(), format: text.clone() } };
            Response { request_seq, command, success: false, message: Some(text), body }
        }
    }
}

fn initialize(arguments: InitializeArguments, client: &mut Client) -> Result<Body, Refusal> {
    if let Some(format) = &arguments.path_format
        && format != "path"
    {
        return Err(Refusal::PathFormat(format.clone()));
    }
    client.units = Units::of(&arguments);
    Ok(Body::Capabilities(Capabilities {
        exception_breakpoint_filters: exception_filters(),
        supports_clipboard_context: true,
        supports_conditional_breakpoints: true,
        supports_configuration_done_request: true,
        supports_data_breakpoints: true,
        supports_delayed_stack_trace_loading: true,
        supports_disassemble_request: true,
        supports_evaluate_for_hovers: true,
        supports_exception_filter_options: true,
        supports_exception_info_request: true,
        supports_function_breakpoints: true,
        supports_hit_conditional_breakpoints: true,
        supports_loaded_sources_request: true,
        supports_log_points: true,
        supports_restart_request: true,
        supports_step_back: true,
        supports_stepping_granularity: true,
        supports_terminate_request: true,
        supports_value_formatting_options: true,
    }))
}
