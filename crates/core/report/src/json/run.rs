//! Results of `run` and `trace`.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::MarkKind;
use stackmark_map::target::{Fidelity, State, TestStage, TestStatus};
use stackmark_tools::{Backtrace, RunDetail, RunReport, ShownValue, SourcePlace, TraceStep};

use super::{Executed, Transaction};
use crate::stops::result_texts;
use crate::value::{known_text, label_text};

/// A variable, or a part of one.
#[derive(Serialize, JsonSchema)]
pub struct Variable<'a> {
    /// The variable's or field's name, an item's index, or an entry's key.
    pub name: String,
    /// The type's name.
    #[serde(rename = "type")]
    pub ty: &'a str,
    /// How far it is known.
    pub state: State,
    /// The value on one line. Null unless it is `live` or `last-seen`.
    pub value: Option<String>,
    /// Its first fields or items.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Variable<'a>>,
}

/// One call of a backtrace.
#[derive(Serialize, JsonSchema)]
pub struct Frame<'a> {
    /// Where it is.
    #[serde(flatten)]
    pub place: &'a SourcePlace,
    /// Its parameters and locals.
    pub variables: Vec<Variable<'a>>,
    /// Whether the exception was thrown again here, after the frame before had caught it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rethrows: bool,
}

/// How one execution went. A recording gives one of these on each line.
#[derive(Default, Serialize, JsonSchema)]
pub struct Run<'a> {
    /// Its exit code. Null if no code ran.
    pub exit_code: Option<i64>,
    /// The stack entries that it returned.
    pub result: Vec<String>,
    /// The same as one value of the function's type, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub returned: Option<Variable<'a>>,
    /// What it cost. Null if that was not counted, as for C#.
    pub gas: Option<u64>,
    /// What it printed.
    pub stdout: &'a str,
    /// What a C# program printed to its standard error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<&'a str>,
    /// What the exit code of a failure means, if that is known.
    pub meaning: Option<&'a str>,
    /// The constant of the source that names the exit code of a failure.
    pub exit_name: Option<&'a str>,
    /// The condition of the assertion that failed.
    pub failed_condition: Option<&'a str>,
    /// The calls in progress at the failure, innermost first.
    pub backtrace: Vec<Frame<'a>>,
    /// The instructions up to a failure that is in no function of the source. Left out for C#.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub assembly: Option<Vec<Executed<'a>>>,
    /// For C#, the backtrace of each inner exception, from the outermost.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub causes: Option<Vec<Vec<Frame<'a>>>>,
    /// What only an execution of a recording has.
    #[serde(flatten)]
    pub replay: Option<Replay<'a>>,
}

/// What a recording says of an execution, and how its replay compares.
#[derive(Serialize, JsonSchema)]
pub struct Replay<'a> {
    /// Its number in the recording, from 1.
    pub execution: usize,
    /// The file of its test.
    pub test_file: Option<&'a str>,
    /// The name of its test.
    pub test: Option<&'a str>,
    /// How that test ended: `passed` or `failed`. Null if that was not recorded.
    pub test_status: Option<&'static str>,
    /// Which part of the test it was: `set-up`, `body` or `tear-down`.
    pub test_stage: Option<&'static str>,
    /// The account, and the method or the message.
    pub title: &'a str,
    /// The kind of call or message.
    pub kind: &'a str,
    /// The contract's address.
    pub address: &'a str,
    /// The hash of the code that ran.
    pub hash: Option<&'a str>,
    /// Why no code ran.
    pub skipped: Option<&'a str>,
    /// The number of the execution that sent its message.
    pub cause: Option<usize>,
    /// Which of that execution's actions sent it, from 0.
    pub action: Option<u32>,
    /// What it cost in the official emulator.
    pub official_gas: Option<u64>,
    /// How the replay compares with the official run. Null if no code ran.
    pub replay: Option<ReplayKind>,
    /// What differs, if the replay is `logged` or `diverged`.
    pub difference: Option<&'a str>,
    /// The action that failed after the code had succeeded.
    pub action_failure: Option<ActionFailure<'a>>,
    /// The backtraces in each other source that gives the same code.
    pub alternatives: Vec<Alternative<'a>>,
    /// Whether the recording lacks executions.
    pub incomplete_recording: bool,
    /// What only a transaction has.
    #[serde(flatten)]
    pub transaction: Transaction<'a>,
}

/// How a replay compares with the official run.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ReplayKind {
    /// It ends just as that did. A transaction has the official hash, which covers the account before and after.
    Exact,
    /// There is no official outcome to compare with.
    Unchecked,
    /// Its code ran just as it did, but the transaction has another hash, so its money and actions are not shown.
    /// Or it has the official hash, with random numbers that were deduced from that.
    CodeOnly,
    /// By itself it would end otherwise, so it follows the official log.
    Logged,
    /// It ends otherwise, and is not shown.
    Diverged,
}

/// An action that failed.
#[derive(Serialize, JsonSchema)]
pub struct ActionFailure<'a> {
    /// The result code.
    pub code: i64,
    /// What that means.
    pub meaning: Option<&'a str>,
    /// Which action, from 0.
    pub action: Option<u32>,
    /// Where it was queued.
    pub backtrace: Vec<Frame<'a>>,
}

/// An execution in another source of the same code.
#[derive(Serialize, JsonSchema)]
pub struct Alternative<'a> {
    /// That source.
    pub source: &'a str,
    /// Where the execution failed.
    pub backtrace: Vec<Frame<'a>>,
    /// Where the action that failed was queued.
    pub action_backtrace: Vec<Frame<'a>>,
}

/// A line of `trace`.
#[derive(Serialize, JsonSchema)]
pub struct TraceLine<'a> {
    /// In a recording, the number of the execution.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub execution: Option<usize>,
    /// The step.
    #[serde(flatten)]
    pub step: Step<'a>,
}

/// A step of a trace.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Step<'a> {
    /// The state just before some source runs.
    Source {
        /// What is about to run.
        #[serde(flatten)]
        place: &'a SourcePlace,
        /// What kind of step it is.
        kind: MarkKind,
        /// How many calls, inlined or not, are in progress beneath this one.
        depth: usize,
        /// The cost so far.
        cost: u64,
        /// The function's parameters and locals.
        variables: Vec<Variable<'a>>,
        /// The program's globals.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        globals: Vec<Variable<'a>>,
    },
    /// An instruction of code that has no map.
    Instruction(Executed<'a>),
}

fn variables(shown: &[ShownValue]) -> Vec<Variable<'_>> {
    shown.iter().map(Variable::from).collect()
}

fn frames(backtrace: &Backtrace) -> Vec<Frame<'_>> {
    let frames = backtrace.frames.iter();
    frames.map(|it| Frame { place: &it.place, variables: variables(&it.variables), rethrows: it.rethrows }).collect()
}

impl<'a> From<&'a ShownValue> for Variable<'a> {
    fn from(ShownValue { label, value, fields }: &'a ShownValue) -> Self {
        Self {
            name: label_text(label),
            ty: &value.ty,
            state: value.state,
            value: known_text(value),
            fields: variables(fields),
        }
    }
}

impl<'a> From<&'a TraceStep> for Step<'a> {
    fn from(step: &'a TraceStep) -> Self {
        let TraceStep { kind, depth, cost, .. } = *step;
        let (variables, globals) = (variables(&step.variables), variables(&step.globals));
        Self::Source { place: &step.place, kind, depth, cost, variables, globals }
    }
}

impl<'a> From<&'a RunReport> for Run<'a> {
    fn from(report: &'a RunReport) -> Self {
        let outcome = &report.outcome;
        let (stderr, causes) = match &report.detail {
            RunDetail::Stepped { .. } => (None, None),
            RunDetail::FullSpeed { stderr, causes, .. } => {
                (Some(stderr.as_str()), Some(causes.iter().map(frames).collect()))
            }
        };
        Self {
            exit_code: Some(outcome.exit_code),
            result: result_texts(outcome),
            returned: report.returned.as_ref().map(Variable::from),
            gas: report.cost(),
            stdout: &outcome.stdout,
            stderr,
            meaning: outcome.failure.as_ref().and_then(|failure| failure.meaning.as_deref()),
            exit_name: report.exit_name.as_deref(),
            failed_condition: report.backtrace.failed_condition.as_deref(),
            backtrace: frames(&report.backtrace),
            assembly: None,
            causes,
            replay: None,
        }
    }
}

impl<'a> Run<'a> {
    /// Of an entry that was not replayed, it has the official exit code and cost.
    pub fn of_replay(replay: &'a stackmark_tools::Replay, incomplete_recording: bool) -> Self {
        let official = replay.entry.official.as_ref();
        let run = match &replay.run {
            Some(run) => Self::from(&run.report),
            None => Self {
                exit_code: official.map(|it| it.exit_code),
                gas: official.and_then(|it| it.cost),
                ..Self::default()
            },
        };
        let assembly = Some(replay.run.as_ref().map_or_else(Vec::new, |run| Executed::all(&run.assembly)));
        Self { assembly, replay: Some(Replay::new(replay, incomplete_recording)), ..run }
    }
}

impl<'a> Replay<'a> {
    fn new(replay: &'a stackmark_tools::Replay, incomplete_recording: bool) -> Self {
        let (entry, run) = (&replay.entry, replay.run.as_ref());
        let (kind, difference) = match &replay.fidelity {
            Some(Fidelity::Exact) if entry.official.is_some() => (Some(ReplayKind::Exact), None),
            Some(Fidelity::Exact) => (Some(ReplayKind::Unchecked), None),
            Some(Fidelity::CodeOnly(difference)) => (Some(ReplayKind::CodeOnly), Some(difference.as_str())),
            Some(Fidelity::Logged(difference)) => (Some(ReplayKind::Logged), Some(difference.as_str())),
            Some(Fidelity::Diverged(difference)) => (Some(ReplayKind::Diverged), Some(difference.as_str())),
            None => (None, None),
        };
        let action_failure = replay.action_failure().map(|failure| ActionFailure {
            code: failure.code,
            meaning: failure.meaning.as_deref(),
            action: failure.action,
            backtrace: run.map(|run| frames(&run.queued_at)).unwrap_or_default(),
        });
        let alternatives = run.iter().flat_map(|run| &run.alternatives).map(|other| Alternative {
            source: &other.name,
            backtrace: frames(&other.backtrace),
            action_backtrace: frames(&other.queued_at),
        });
        Self {
            execution: entry.number,
            test_file: entry.test.as_ref().map(|test| test.file.as_str()),
            test: entry.test.as_ref().and_then(|test| test.name.as_deref()),
            test_status: entry.test.as_ref().and_then(|test| test.status).map(TestStatus::name),
            test_stage: entry.stage.map(TestStage::name),
            title: &entry.title,
            kind: entry.kind,
            address: &entry.address,
            hash: entry.code_hash.as_deref(),
            skipped: entry.skipped.as_deref(),
            cause: entry.cause,
            action: entry.action,
            official_gas: entry.official.as_ref().and_then(|official| official.cost),
            replay: kind,
            difference,
            action_failure,
            alternatives: alternatives.collect(),
            incomplete_recording,
            transaction: replay.transaction.as_ref().map(Transaction::from).unwrap_or_default(),
        }
    }
}
