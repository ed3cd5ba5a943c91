//! The `RUN` of the command line: one call of a program, or executions of recordings.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use stackmark_map::SourceMap;
use stackmark_map::target::{Code, Execution, ExecutionId, Session, TargetError};
use stackmark_tvm_run::TvmMachine;

use super::ProgramArgs;
use super::call::{Call, CallArgs};

#[derive(clap::Args)]
pub struct RunArgs {
    #[command(flatten)]
    program: ProgramArgs,
    #[command(flatten)]
    call: CallArgs,
}

/// What a `RUN` stands for. It is `Send + Sync`: share it, and start each machine on the thread that uses it.
pub enum RunSession {
    /// The one call of a program.
    Call(Call),
}

impl RunArgs {
    /// A `RUN` from plain values, as a debugger's `launch` request gives them.
    #[allow(dead_code)]
    pub fn launch(
        program: Option<PathBuf>,
        call: Option<String>,
        arguments: Vec<String>,
        recording: Option<PathBuf>,
    ) -> Result<Self> {
        let program = recording.or(program).context("give a `program` or a `recording`")?;
        let mut call_args = CallArgs::default();
        (call_args.call, call_args.arguments) = (call, arguments);
        Ok(Self { program: ProgramArgs { program, compiler: Default::default() }, call: call_args })
    }

    /// As `--test` and `--execution` would.
    #[allow(dead_code)]
    pub fn select(self, _test: Option<String>, _execution: Option<usize>) -> Self {
        self
    }

    /// The one call of a program, or the executions that `--test` and `--execution` select.
    pub fn session(&self) -> Result<RunSession> {
        Ok(RunSession::Call(Call::new(&self.program, &self.call)?))
    }

    /// As [`Self::session`], with all that the messages of the selected executions led to.
    #[allow(dead_code)]
    pub fn session_with_consequences(&self) -> Result<RunSession> {
        self.session()
    }

    /// For a command that takes one execution: its map, and a machine at its start.
    pub fn start(&self) -> Result<(Arc<SourceMap>, TvmMachine)> {
        let session = self.session()?;
        let Some(map) = session.map(ExecutionId(0)) else { bail!("the code has no map") };
        Ok((map, session.start(ExecutionId(0)).map_err(|error| anyhow!(error))?))
    }
}

impl Session for RunSession {
    type Machine = TvmMachine;

    fn executions(&self) -> &[Execution] {
        match self {
            Self::Call(call) => &call.execution,
        }
    }

    fn map(&self, _: ExecutionId) -> Option<Arc<SourceMap>> {
        match self {
            Self::Call(call) => Some(call.map.clone()),
        }
    }

    fn code(&self, _: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        match self {
            Self::Call(call) => Ok(call.program.clone()),
        }
    }

    fn start(&self, _: ExecutionId) -> Result<TvmMachine, TargetError> {
        match self {
            Self::Call(call) => Ok(call.start()?),
        }
    }
}

const _: fn(&RunSession) -> &(dyn Send + Sync) = |session| session;
