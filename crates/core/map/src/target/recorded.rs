//! The capabilities of a run that replays what another machine really did.

use super::{ExecutionId, Machine, TargetError, Test, TestStage};
use crate::{MarkId, SameCode, SourceMap};

/// A session of recorded executions.
pub trait Recorded {
    /// All that was selected of the recording, by number, whether or not it ran any code.
    fn entries(&self) -> Vec<RecordedEntry>;

    /// The entry of one execution. A session that may be long finds it without making all the others.
    fn entry_of(&self, execution: ExecutionId) -> Option<RecordedEntry> {
        self.entries().into_iter().find(|entry| entry.execution == Some(execution))
    }

    /// The selected tests, by file and then by time, whether or not they ran anything.
    fn tests(&self) -> Vec<Test>;

    /// Whether no execution of the run was lost before it got here.
    fn is_complete(&self) -> bool;

    /// The marks of one of the run's maps that may have been passed by calls of a kind that was never recorded.
    fn unobserved_marks(&self, map: &SourceMap) -> Vec<MarkId>;

    /// Whether an execution's machine does what the real one did. This may take a run of the execution.
    fn fidelity(&self, execution: ExecutionId) -> Result<Fidelity, TargetError>;

    /// The code that ran without a map, and whose source the user may have. In order of hash.
    fn unmapped_code(&self) -> Vec<UnmappedCode>;

    /// The sources that give the code of one of the run's maps, if there are several. That map is then their
    /// [`SameCode::shown_map`].
    fn same_code(&self, map: &SourceMap) -> Option<&SameCode>;

    /// As [`Session::start`](super::Session::start), with one of the later maps of the same code: 0 is the second.
    fn start_alternative(&self, execution: ExecutionId, alternative: usize) -> Result<Box<dyn Machine>, TargetError>;
}

/// A machine that knows how the recorded execution ended.
pub trait Replayed {
    /// Whether it has ended just so. If it has, the execution is [exact](Fidelity::Exact), or at least
    /// [its code](Fidelity::CodeOnly) is, and nobody who counts steps need ask the session, which takes another run.
    fn ended_as_recorded(&self) -> bool;
}

/// How a machine compares with the execution that it replays. Each text says what differs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fidelity {
    /// It is the execution itself, or ends exactly as the execution did.
    Exact,
    /// Its code ends exactly as it did, so its steps and values are right. But what is made of that afterwards
    /// differs, or rests on an input that was not recorded.
    CodeOnly(String),
    /// By itself it would end otherwise, so it follows the real machine's log, and is right.
    Logged(String),
    /// It ends otherwise, and no log can put it right: nothing that it shows can be trusted.
    Diverged(String),
}

/// What a recording says of one call or message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RecordedEntry {
    /// What users call it: its place in the whole run, from 1.
    pub number: usize,
    /// Its execution, if it ran code.
    pub execution: Option<ExecutionId>,
    /// Why it ran none.
    pub skipped: Option<String>,
    /// What ran.
    pub title: String,
    /// What users call the code that ran, whichever account has it.
    pub contract: Option<String>,
    /// The kind of call or message, with the name of the method or the message: `internal Transfer`.
    pub message: String,
    /// The test that it was part of.
    pub test: Option<Test>,
    /// Which part of that test it was, if the runner told.
    pub stage: Option<TestStage>,
    /// How many attempts at that test came before this one.
    pub retry: u32,
    /// The kind of call or message.
    pub kind: &'static str,
    /// Whether what it leaves behind is a result. That of a message is not.
    pub has_result: bool,
    /// Who was called.
    pub address: String,
    /// The hash of the code that ran, in lower-case hex.
    pub code_hash: Option<String>,
    /// The number of the entry that sent its message.
    pub cause: Option<usize>,
    /// Which of that entry's actions sent it, from 0. Absent for a message that bounced.
    pub action: Option<u32>,
    /// How it really ended, if that was recorded.
    pub official: Option<OfficialOutcome>,
}

/// How an execution ended on the real machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OfficialOutcome {
    /// Its exit code.
    pub exit_code: i64,
    /// Its cost, if the machine told.
    pub cost: Option<u64>,
    /// What went wrong when its actions were carried out.
    pub action_failure: Option<ActionFailure>,
}

/// An action that failed after the code had succeeded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ActionFailure {
    /// The result code.
    pub code: i64,
    /// What that means, if it is a standard one.
    pub meaning: Option<String>,
    /// Which action, from 0. Absent if the list as a whole is to blame.
    pub action: Option<u32>,
}

/// Code that ran and has no map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnmappedCode {
    /// Its hash, in lower-case hex.
    pub hash: String,
    /// What the titles of its executions call it.
    pub name: String,
    /// How many executions ran it.
    pub executions: usize,
}
