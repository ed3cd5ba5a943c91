//! What the server answers.

use serde::Serialize;

use super::{Breakpoint, Range, Source};

#[derive(Serialize)]
pub(crate) struct Response {
    pub request_seq: u32,
    pub command: String,
    pub success: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    #[serde(skip_serializing_if = "Body::is_empty")]
    pub body: Body,
}

/// The body of each response. The client tells which it is from its own request.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub(crate) enum Body {
    Empty,
    Error {
        error: ErrorMessage,
    },
    Capabilities(Capabilities),
    Breakpoints {
        breakpoints: Vec<Breakpoint>,
    },
    DataBreakpointInfo {
        /// Null if the value cannot be watched. The description then says why.
        data_id: Option<String>,
        description: String,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        access_types: Vec<AccessType>,
    },
    Continue {
        all_threads_continued: bool,
    },
    Threads {
        threads: Vec<Thread>,
    },
    StackTrace {
        stack_frames: Vec<StackFrame>,
        total_frames: usize,
    },
    ExceptionInfo {
        exception_id: String,
        description: String,
        break_mode: BreakMode,
    },
    Scopes {
        scopes: Vec<Scope>,
    },
    Variables {
        variables: Vec<Variable>,
    },
    Evaluate {
        result: String,
        #[serde(flatten)]
        details: ValueDetails,
    },
    Disassemble {
        instructions: Vec<DisassembledInstruction>,
    },
    Source {
        content: String,
    },
    LoadedSources {
        sources: Vec<Source>,
    },
    Executions {
        executions: Vec<Execution>,
    },
}

impl Body {
    fn is_empty(&self) -> bool {
        matches!(self, Self::Empty)
    }
}

/// The specification's `Message`.
#[derive(Serialize)]
pub(crate) struct ErrorMessage {
    pub id: u32,
    pub format: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Capabilities {
    pub exception_breakpoint_filters: Vec<ExceptionBreakpointsFilter>,
    pub supports_clipboard_context: bool,
    pub supports_conditional_breakpoints: bool,
    pub supports_configuration_done_request: bool,
    pub supports_data_breakpoints: bool,
    pub supports_delayed_stack_trace_loading: bool,
    pub supports_disassemble_request: bool,
    pub supports_evaluate_for_hovers: bool,
    pub supports_exception_filter_options: bool,
    pub supports_exception_info_request: bool,
    pub supports_function_breakpoints: bool,
    pub supports_hit_conditional_breakpoints: bool,
    pub supports_loaded_sources_request: bool,
    pub supports_log_points: bool,
    pub supports_restart_request: bool,
    pub supports_step_back: bool,
    pub supports_stepping_granularity: bool,
    pub supports_terminate_request: bool,
    pub supports_value_formatting_options: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExceptionBreakpointsFilter {
    pub filter: &'static str,
    pub label: &'static str,
    pub default: bool,
    pub supports_condition: bool,
    pub condition_description: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum AccessType {
    Write,
}

#[derive(Serialize)]
pub(crate) struct Thread {
    pub id: u32,
    pub name: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StackFrame {
    pub id: usize,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    /// Line 0 and column 0, if there is no source.
    #[serde(flatten)]
    pub range: Range,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instruction_pointer_reference: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum BreakMode {
    Always,
    Unhandled,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Scope {
    pub name: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presentation_hint: Option<ScopeHint>,
    pub expensive: bool,
    #[serde(flatten)]
    pub children: ChildrenReference,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ScopeHint {
    Locals,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Variable {
    pub name: String,
    pub value: String,
    /// An expression that gives this value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evaluate_name: Option<String>,
    #[serde(flatten)]
    pub details: ValueDetails,
}

/// The members that a variable shares with the result of an expression.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ValueDetails {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub ty: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presentation_hint: Option<VariablePresentationHint>,
    #[serde(flatten)]
    pub children: ChildrenReference,
}

#[derive(Serialize)]
pub(crate) struct VariablePresentationHint {
    pub attributes: Vec<&'static str>,
}

/// The members by which a scope or a value offers its children. The default is that it has none.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChildrenReference {
    pub variables_reference: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub named_variables: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub indexed_variables: Option<usize>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DisassembledInstruction {
    pub address: String,
    pub instruction: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub location: Option<Source>,
    #[serde(flatten)]
    pub range: Option<Range>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub presentation_hint: Option<InstructionHint>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum InstructionHint {
    /// There is no instruction at this address.
    Invalid,
}

/// An entry of the response to `stackmark/executions`.
#[derive(Serialize)]
pub(crate) struct Execution {
    pub number: usize,
    pub title: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// The number of the execution that sent its message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<usize>,
    /// Whether its code has a map, so that it can be opened.
    pub mapped: bool,
    /// Whether the debugger is in it.
    pub current: bool,
}
