//! What a client may ask for.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::launch::{Launch, StepBy};
use crate::refusal::Refusal;

/// A request with its arguments. There is one thread, so no `threadId` is read.
pub(crate) enum Request {
    Initialize(InitializeArguments),
    Launch(Box<Launch>),
    ConfigurationDone,
    Restart(RestartArguments),
    Terminate,
    Disconnect,

    SetBreakpoints(SetBreakpointsArguments),
    SetFunctionBreakpoints(SetFunctionBreakpointsArguments),
    SetDataBreakpoints(SetDataBreakpointsArguments),
    SetExceptionBreakpoints(SetExceptionBreakpointsArguments),
    DataBreakpointInfo(DataBreakpointInfoArguments),

    Continue,
    ReverseContinue,
    Next(StepArguments),
    StepIn(StepArguments),
    StepOut(StepArguments),
    StepBack(StepArguments),
    Pause,

    Threads,
    StackTrace(StackTraceArguments),
    ExceptionInfo,
    Scopes(ScopesArguments),
    Variables(VariablesArguments),
    Evaluate(EvaluateArguments),
    Disassemble(DisassembleArguments),
    Source(SourceArguments),
    LoadedSources,

    // These are our own additions to the protocol.
    StepBackIn(StepArguments),
    StepBackOut(StepArguments),
    StepBy(StepByArguments),
    FollowMessage,
    ReturnToSender,
    Origin(EvaluateArguments),
    Executions,
    OpenExecution(OpenExecutionArguments),
}

impl Request {
    /// A request that needs no arguments takes any: clients send none, null or an object.
    pub fn parse(command: &str, arguments: Value) -> Result<Self, Refusal> {
        Ok(match command {
            "initialize" => Self::Initialize(typed(arguments)?),
            "launch" => Self::Launch(typed(arguments)?),
            "configurationDone" => Self::ConfigurationDone,
            "restart" => Self::Restart(typed(arguments)?),
            "terminate" => Self::Terminate,
            "disconnect" => Self::Disconnect,

            "setBreakpoints" => Self::SetBreakpoints(typed(arguments)?),
            "setFunctionBreakpoints" => Self::SetFunctionBreakpoints(typed(arguments)?),
            "setDataBreakpoints" => Self::SetDataBreakpoints(typed(arguments)?),
            "setExceptionBreakpoints" => Self::SetExceptionBreakpoints(typed(arguments)?),
            "dataBreakpointInfo" => Self::DataBreakpointInfo(typed(arguments)?),

            "continue" => Self::Continue,
            "reverseContinue" => Self::ReverseContinue,
            "next" => Self::Next(typed(arguments)?),
            "stepIn" => Self::StepIn(typed(arguments)?),
            "stepOut" => Self::StepOut(typed(arguments)?),
            "stepBack" => Self::StepBack(typed(arguments)?),
            "pause" => Self::Pause,

            "threads" => Self::Threads,
            "stackTrace" => Self::StackTrace(typed(arguments)?),
            "exceptionInfo" => Self::ExceptionInfo,
            "scopes" => Self::Scopes(typed(arguments)?),
            "variables" => Self::Variables(typed(arguments)?),
            "evaluate" => Self::Evaluate(typed(arguments)?),
            "disassemble" => Self::Disassemble(typed(arguments)?),
            "source" => Self::Source(typed(arguments)?),
            "loadedSources" => Self::LoadedSources,

            "stackmark/stepBackIn" => Self::StepBackIn(typed(arguments)?),
            "stackmark/stepBackOut" => Self::StepBackOut(typed(arguments)?),
            "stackmark/stepBy" => Self::StepBy(typed(arguments)?),
            "stackmark/followMessage" => Self::FollowMessage,
            "stackmark/returnToSender" => Self::ReturnToSender,
            "stackmark/origin" => Self::Origin(typed(arguments)?),
            "stackmark/executions" => Self::Executions,
            "stackmark/openExecution" => Self::OpenExecution(typed(arguments)?),

            _ => return Err(Refusal::Unsupported(command.to_owned())),
        })
    }
}

/// To have no arguments is to have an empty object.
fn typed<T: DeserializeOwned>(arguments: Value) -> Result<T, Refusal> {
    let arguments = if arguments.is_null() { Value::Object(serde_json::Map::new()) } else { arguments };
    Ok(serde_path_to_error::deserialize(arguments)?)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct InitializeArguments {
    pub lines_start_at1: Option<bool>,
    pub columns_start_at1: Option<bool>,
    pub path_format: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct RestartArguments {
    /// The launch configuration as it is now.
    pub arguments: Option<Box<Launch>>,
}

/// A file, as a client names it.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ClientSource {
    pub path: Option<String>,
    pub source_reference: Option<usize>,
}

#[derive(Deserialize)]
pub(crate) struct SetBreakpointsArguments {
    pub source: ClientSource,
    pub breakpoints: Option<Vec<SourceBreakpoint>>,
    /// The protocol's older form.
    pub lines: Option<Vec<u32>>,
}

#[derive(Deserialize)]
pub(crate) struct SourceBreakpoint {
    pub line: u32,
    pub column: Option<u32>,
    #[serde(flatten)]
    pub rules: BreakpointRules,
}

#[derive(Deserialize)]
pub(crate) struct SetFunctionBreakpointsArguments {
    pub breakpoints: Vec<FunctionBreakpoint>,
}

#[derive(Deserialize)]
pub(crate) struct FunctionBreakpoint {
    pub name: String,
    #[serde(flatten)]
    pub rules: BreakpointRules,
}

#[derive(Deserialize)]
pub(crate) struct SetDataBreakpointsArguments {
    pub breakpoints: Vec<DataBreakpoint>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DataBreakpoint {
    pub data_id: String,
    #[serde(flatten)]
    pub rules: BreakpointRules,
}

/// The members by which a breakpoint of any kind says when it stops.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BreakpointRules {
    pub condition: Option<String>,
    pub hit_condition: Option<String>,
    pub log_message: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SetExceptionBreakpointsArguments {
    pub filters: Vec<String>,
    pub filter_options: Option<Vec<ExceptionFilterOptions>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExceptionFilterOptions {
    pub filter_id: String,
    pub condition: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DataBreakpointInfoArguments {
    /// The parent of the variable `name`. Without one, `name` is an expression.
    pub variables_reference: Option<usize>,
    pub name: String,
    pub frame_id: Option<usize>,
}

#[derive(Deserialize)]
pub(crate) struct StepArguments {
    pub granularity: Option<SteppingGranularity>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum SteppingGranularity {
    Statement,
    Line,
    Instruction,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StackTraceArguments {
    pub start_frame: Option<usize>,
    /// All frames, if it is absent or 0.
    pub levels: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ScopesArguments {
    pub frame_id: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct VariablesArguments {
    pub variables_reference: usize,
    pub filter: Option<ChildKind>,
    pub start: Option<usize>,
    /// All children, if it is absent or 0.
    pub count: Option<usize>,
    pub format: Option<ValueFormat>,
}

/// A client asks for indexed children in pages, and for named ones at once.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ChildKind {
    Indexed,
    Named,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub(crate) struct ValueFormat {
    pub hex: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct EvaluateArguments {
    pub expression: String,
    pub frame_id: Option<usize>,
    pub context: Option<EvaluateContext>,
    pub format: Option<ValueFormat>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum EvaluateContext {
    Clipboard,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct DisassembleArguments {
    pub memory_reference: String,
    pub offset: Option<i32>,
    pub instruction_offset: Option<i32>,
    pub instruction_count: u32,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SourceArguments {
    pub source: Option<ClientSource>,
    /// The protocol's older form.
    pub source_reference: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StepByArguments {
    pub step_by: StepBy,
}

#[derive(Deserialize)]
pub(crate) struct OpenExecutionArguments {
    pub execution: usize,
}
