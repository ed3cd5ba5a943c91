//! The `RUN` of the command line: one call of a program, or executions of recordings.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Fidelity, Session, TargetError};
use stackmark_tvm_run::TvmMachine;
use stackmark_tvm_run::recording::ReplaySession;

use super::ProgramArgs;
use super::call::{Call, CallArgs};
use super::recorded::RecordedArgs;

#[derive(clap::Args)]
#[command(mut_args = describe_run)]
pub struct RunArgs {
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    recorded: RecordedArgs,
    #[command(flatten)]
    call: CallArgs,
}

fn describe_run(argument: clap::Arg) -> clap::Arg {
    let help = "A recording, a saved transaction (.json), or a program to call: a source, or an artifact with its map";
    if argument.get_id() == "program" { argument.value_name("RUN").help(help) } else { argument }
}

/// What a `RUN` stands for. It is `Send + Sync`: share it, and start each machine on the thread that uses it.
pub enum RunSession {
    /// The one call of a program.
    Call(Box<Call>),
    /// Executions of recordings, or a saved transaction.
    Recorded(Box<ReplaySession>),
}

impl RunArgs {
    /// A `RUN` from plain values, as a debugger's `launch` request gives them. Beside a recording, a program is taken
    /// as `--with` would take it.
    pub fn launch(
        program: Option<PathBuf>,
        call: Option<String>,
        arguments: Vec<String>,
        recording: Option<PathBuf>,
    ) -> Result<Self> {
        let mut paths = recording.into_iter().chain(program);
        let program = paths.next().context("give a `program` or a `recording`")?;
        let (mut recorded, mut call_args) = (RecordedArgs::default(), CallArgs::default());
        (recorded.with, call_args.call, call_args.arguments) = (paths.collect(), call, arguments);
        Ok(Self { program: ProgramArgs { program, compiler: Default::default() }, recorded, call: call_args })
    }

    /// As `--test` and `--execution` would.
    pub fn select(mut self, test: Option<String>, execution: Option<usize>) -> Self {
        (self.recorded.test, self.recorded.execution) = (test, execution);
        self
    }

    /// The files that were named.
    #[cfg(feature = "dotnet")]
    pub fn paths(&self) -> Vec<PathBuf> {
        std::iter::once(&self.program.program).chain(&self.recorded.more).cloned().collect()
    }

    /// The program, unless this is a recording.
    pub fn program(&self) -> Option<&ProgramArgs> {
        Some(&self.program).filter(|program| !program.is_recorded())
    }

    /// The one call of a program, or the executions that `--test` and `--execution` select.
    pub fn session(&self) -> Result<RunSession> {
        self.open(false)
    }

    /// As [`Self::session`], with all that the messages of the selected executions led to.
    pub fn session_with_consequences(&self) -> Result<RunSession> {
        self.open(true)
    }

    fn open(&self, consequences: bool) -> Result<RunSession> {
        let path = self.program.program.display();
        if self.program.is_recorded() {
            if self.call != CallArgs::default() {
                bail!("{path} has its own inputs, so it takes no --call, arguments, state or message");
            }
            return Ok(RunSession::Recorded(self.recorded.open(&self.program, consequences)?.into()));
        }
        if self.recorded != RecordedArgs::default() {
            bail!(
                "{path} is not a recording, so it takes no --test, --execution, --with or further files; \
                 a function's arguments go after `--`"
            );
        }
        Ok(RunSession::Call(Call::new(&self.program, &self.call)?.into()))
    }
}

impl RunSession {
    fn inner(&self) -> &(dyn Session<Machine = TvmMachine> + Send + Sync) {
        match self {
            Self::Call(call) => call.as_ref(),
            Self::Recorded(recorded) => recorded.as_ref(),
        }
    }
}

impl Session for RunSession {
    type Machine = TvmMachine;

    fn executions(&self) -> &[Execution] {
        self.inner().executions()
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        self.inner().map(execution)
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        self.inner().maps()
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        self.inner().code(execution)
    }

    fn start(&self, execution: ExecutionId) -> Result<TvmMachine, TargetError> {
        self.inner().start(execution)
    }

    fn fidelity(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        self.inner().fidelity(execution)
    }

    fn sending_step(&self, execution: ExecutionId) -> Result<Option<u64>, TargetError> {
        self.inner().sending_step(execution)
    }
}
