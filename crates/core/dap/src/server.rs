//! The conversation: one request at a time, and the debugger running in between.

use std::io::{self, Read, Write};
use std::sync::atomic::Ordering;

use serde::Deserialize;
use serde_json::{Value, json};
use stackmark_map::target::{Session, TargetError};

use crate::adapter::Adapter;
use crate::client::{Client, Units, without_nulls};
use crate::inbox::{Inbox, Incoming, Request};
use crate::refusal::{Answer, Refusal, arguments};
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
        let Opened { session, caveats } = open(launch)?;
        Ok(Opened { session: session.into(), caveats })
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
    sent: u64,
    client: Client,
    adapter: Option<Adapter<'s>>,
}

impl Server<'_, '_> {
    fn converse(&mut self, inbox: &Inbox) -> Result<(), ServeError> {
        loop {
            while let Some(adapter) = self.adapter.as_mut().filter(|adapter| adapter.is_running()) {
                adapter.advance(inbox, &mut self.client);
                self.send_events()?;
                if inbox.any.load(Ordering::Relaxed) {
                    break;
                }
            }
            match inbox.next() {
                Incoming::Request(Request { seq, command, arguments }) => {
                    let answer = self.answer(&command, arguments);
                    self.respond(seq, &command, answer)?;
                    if command == "disconnect" {
                        return Ok(());
                    }
                }
                Incoming::Malformed(error) => self.client.print("stderr", format_args!("not a request: {error}")),
                Incoming::End(end) => return end,
            }
            self.send_events()?;
        }
    }

    fn answer(&mut self, command: &str, value: Value) -> Answer {
        #[derive(Deserialize)]
        struct Restart {
            arguments: Option<Launch>,
        }
        match (command, &mut self.adapter) {
            ("initialize", _) => {
                let units: Units = arguments(value)?;
                if units.path_format != "path" {
                    return Err(Refusal::PathFormat(units.path_format));
                }
                self.client.units = units;
                return Ok(capabilities());
            }
            ("launch", Some(_)) => return Err(Refusal::Launched),
            ("launch", None) => {
                let launch = arguments(value)?;
                self.adapter = Some(Adapter::new((self.open)(&launch)?, launch, &mut self.client)?);
                // Only now is there a map for breakpoints to land in.
                self.client.event("initialized", json!({}));
            }
            ("restart", Some(adapter)) => {
                let launch = arguments::<Restart>(value)?.arguments.unwrap_or_else(|| adapter.launch.clone());
                adapter.restart((self.open)(&launch)?, launch, &mut self.client)?;
            }
            ("terminate", _) => {
                self.adapter = None;
                self.client.event("terminated", json!({}));
            }
            ("disconnect", _) => {}
            ("threads", None) => return Ok(json!({ "threads": [] })),
            ("attach", _) => return Err(Refusal::Unsupported(command.into())),
            (_, Some(adapter)) => return adapter.answer(command, value, &mut self.client),
            (_, None) => return Err(Refusal::NotLaunched),
        }
        Ok(Value::Null)
    }

    fn respond(&mut self, seq: u32, command: &str, answer: Answer) -> io::Result<()> {
        let (message, body) = match answer {
            Ok(body) => (None, body),
            Err(refusal) => (Some(refusal.to_string()), json!({})),
        };
        self.send(without_nulls(json!({
            "type": "response",
            "request_seq": seq,
            "command": command,
            "success": message.is_none(),
            "message": message,
            "body": body,
        })))
    }

    fn send_events(&mut self) -> io::Result<()> {
        std::mem::take(&mut self.client.events).into_iter().try_for_each(|event| self.send(event))
    }

    fn send(&mut self, mut message: Value) -> io::Result<()> {
        self.sent += 1;
        message["seq"] = self.sent.into();
        wire::write(self.output, &message)
    }
}

fn capabilities() -> Value {
    json!({
        "exceptionBreakpointFilters": [
            { "filter": "caught", "label": "Caught exceptions", "default": false },
            { "filter": "uncaught", "label": "Uncaught exceptions", "default": true },
        ],
        "supportsClipboardContext": true,
        "supportsConditionalBreakpoints": true,
        "supportsConfigurationDoneRequest": true,
        "supportsDataBreakpoints": true,
        "supportsDelayedStackTraceLoading": true,
        "supportsDisassembleRequest": true,
        "supportsEvaluateForHovers": true,
        "supportsExceptionInfoRequest": true,
        "supportsFunctionBreakpoints": true,
        "supportsHitConditionalBreakpoints": true,
        "supportsLoadedSourcesRequest": true,
        "supportsLogPoints": true,
        "supportsRestartRequest": true,
        "supportsStepBack": true,
        "supportsSteppingGranularity": true,
        "supportsTerminateRequest": true,
    })
}
