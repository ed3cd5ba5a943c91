//! What the server says unasked.

use serde::Serialize;

use super::Breakpoint;

#[derive(Serialize)]
#[serde(tag = "event", content = "body", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub(crate) enum Event {
    /// The client may set breakpoints now.
    Initialized {},
    Stopped(Stopped),
    Output {
        category: OutputCategory,
        output: String,
    },
    Breakpoint {
        reason: BreakpointReason,
        breakpoint: Breakpoint,
    },
    Exited {
        exit_code: i64,
    },
    Terminated {},
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stopped {
    pub reason: StopReason,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    /// The exception, if that is the reason.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    pub thread_id: u32,
    pub all_threads_stopped: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hit_breakpoint_ids: Vec<u32>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum StopReason {
    Entry,
    Step,
    Breakpoint,
    #[serde(rename = "function breakpoint")]
    FunctionBreakpoint,
    #[serde(rename = "data breakpoint")]
    DataBreakpoint,
    Exception,
    Pause,
    /// The run is over. The protocol lets a server add reasons of its own.
    End,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum OutputCategory {
    Console,
    Stdout,
    Stderr,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum BreakpointReason {
    Changed,
}
