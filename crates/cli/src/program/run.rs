//! The `RUN` of the command line: one call of a program, or executions of recordings.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use stackmark_dap::Launch;
use stackmark_map::target::{Census, Code, Execution, ExecutionId, Fidelity, Session, TargetError};
use stackmark_map::{SameCode, SourceMap};
#[cfg(feature = "ton")]
use stackmark_tvm_run::recording::ReplaySession;
#[cfg(feature = "dotnet")]
use stackmark_wasm::{Invocation, WasmSession};

use super::ProgramArgs;
#[cfg(feature = "ton")]
use super::call::{Call, ContractArgs};
use super::machine::{self, AnyMachine};
#[cfg(feature = "ton")]
use super::recorded::RecordedArgs;

#[derive(clap::Args)]
#[command(mut_args = describe_run)]
pub struct RunArgs {
    #[command(flatten)]
    program: ProgramArgs,
    #[cfg(feature = "ton")]
    #[command(flatten)]
    recorded: RecordedArgs,
    /// Further images, for `verify`
    #[cfg(not(feature = "ton"))]
    #[arg(hide = true)]
    more: Vec<std::path::PathBuf>,
    #[command(flatten)]
    call: CallArgs,
    /// What a C# program reads as its standard input [default: this command's, or nothing in a debugger]
    #[cfg(feature = "dotnet")]
    #[arg(long, value_name = "FILE", help_heading = "C#")]
    stdin: Option<std::path::PathBuf>,
}

#[derive(clap::Args, Clone, Default, PartialEq)]
pub(super) struct CallArgs {
    /// The function's name or method id [default: main, or else onInternalMessage; in C#, always Main]
    #[arg(long, value_name = "FUNCTION", allow_negative_numbers = true, help_heading = None)]
    pub call: Option<String>,
    /// Arguments: on TVM, integers, true, false, null, addresses, x{hex} or BoC cells and slices, `[tuples]`; in C#, any text
    #[arg(last = true, value_name = "ARG", help_heading = None)]
    pub arguments: Vec<String>,
    #[cfg(feature = "ton")]
    #[command(flatten)]
    pub contract: ContractArgs,
}

fn describe_run(argument: clap::Arg) -> clap::Arg {
    let help = "A recording, a saved transaction (.json), or a program to call: a source, or an artifact with its map";
    if argument.get_id() == "program" { argument.value_name("RUN").help(help) } else { argument }
}

/// What a `RUN` stands for. It is `Send + Sync`: share it, and start each machine on the thread that uses it.
pub enum RunSession {
    /// The one call of a TON program.
    #[cfg(feature = "ton")]
    Call(Box<Call>),
    /// Executions of recordings, or a saved transaction.
    #[cfg(feature = "ton")]
    Recorded(Box<ReplaySession>),
    /// A C# program.
    #[cfg(feature = "dotnet")]
    Wasm(Box<WasmSession>),
}

impl RunArgs {
    /// The `RUN` of a debugger's `launch` request. Beside a recording, a program is taken as `--with` would take it.
    pub fn launch(launch: &Launch) -> Result<Self> {
        let mut paths = launch.recording.iter().chain(&launch.program).cloned();
        let mut call = CallArgs::default();
        (call.call, call.arguments) = (launch.call.clone(), launch.args.clone());
        Ok(Self {
            program: ProgramArgs::of(paths.next().context("give a `program` or a `recording`")?),
            #[cfg(feature = "ton")]
            recorded: RecordedArgs { with: paths.collect(), test: launch.test.clone(), ..RecordedArgs::default() },
            #[cfg(not(feature = "ton"))]
            more: paths.collect(),
            call,
            #[cfg(feature = "dotnet")]
            stdin: None,
        })
    }

    /// The files that were named.
    #[cfg(feature = "dotnet")]
    pub fn paths(&self) -> Vec<std::path::PathBuf> {
        #[cfg(feature = "ton")]
        let more = &self.recorded.more;
        #[cfg(not(feature = "ton"))]
        let more = &self.more;
        std::iter::once(&self.program.program).chain(more).cloned().collect()
    }

    /// The files that the run reads, as far as the command line names them.
    pub fn inputs(&self) -> Vec<std::path::PathBuf> {
        let mut inputs = self.program.inputs();
        #[cfg(feature = "ton")]
        {
            inputs.extend(self.recorded.more.iter().cloned());
            inputs.extend(self.recorded.with.iter().flat_map(|path| self.program.compiler.program(path).inputs()));
            inputs.extend(self.call.inputs());
        }
        #[cfg(feature = "dotnet")]
        inputs.extend(self.stdin.clone());
        inputs
    }

    /// The program, unless this is a recording.
    pub fn program(&self) -> Option<&ProgramArgs> {
        #[cfg(feature = "ton")]
        if self.program.is_recorded() {
            return None;
        }
        Some(&self.program)
    }

    /// The one call of a program, or the executions that `--test` and `--execution` select.
    pub fn session(&self) -> Result<RunSession> {
        self.open(false)
    }

    /// As [`Self::session`], for a debugger: with all that the messages of the selected executions led to, and with
    /// standard input left alone.
    pub fn session_to_debug(&self) -> Result<RunSession> {
        self.open(true)
    }

    /// The program, if it is one of C#.
    #[cfg(feature = "dotnet")]
    pub fn csharp(&self) -> Option<&ProgramArgs> {
        self.program().filter(|program| program.is_csharp())
    }

    /// What a C# program is given.
    #[cfg(feature = "dotnet")]
    pub fn invocation(&self, inherits_input: bool) -> Result<Invocation> {
        self.refuse_recording_options()?;
        let path = &self.program.program;
        #[cfg(feature = "ton")]
        if self.call.contract != ContractArgs::default() {
            bail!("{} is not a contract, so it takes no state or message", path.display());
        }
        if let Some(call) = self.call.call.as_ref().filter(|call| call.rsplit('.').next() != Some("Main")) {
            bail!("cannot call `{call}`: a C# program always starts at Main, whose arguments go after `--`");
        }
        let name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let arguments = std::iter::once(name).chain(self.call.arguments.iter().cloned()).collect();
        Ok(match &self.stdin {
            Some(path) => {
                let file = std::fs::File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
                Invocation::new(arguments, file)
            }
            None if inherits_input => Invocation::new(arguments, std::io::stdin()),
            None => Invocation::new(arguments, std::io::empty()),
        })
    }

    fn open(&self, to_debug: bool) -> Result<RunSession> {
        #[cfg(feature = "dotnet")]
        if let Some(program) = self.csharp() {
            let invocation = self.invocation(!to_debug)?;
            return Ok(RunSession::Wasm(WasmSession::new(program.module()?, invocation)?.into()));
        }
        #[cfg(feature = "ton")]
        return self.open_ton(to_debug);
        #[cfg(not(feature = "ton"))]
        self.program.unknown_kind()
    }

    #[cfg(feature = "ton")]
    fn open_ton(&self, consequences: bool) -> Result<RunSession> {
        let path = self.program.program.display();
        #[cfg(feature = "dotnet")]
        if self.stdin.is_some() {
            bail!("{path} is not a C# program, so it takes no --stdin");
        }
        if self.program.is_recorded() {
            if self.call != CallArgs::default() {
                bail!("{path} has its own inputs, so it takes no --call, arguments, state or message");
            }
            return Ok(RunSession::Recorded(self.recorded.open(&self.program, consequences)?.into()));
        }
        self.refuse_recording_options()?;
        Ok(RunSession::Call(Call::new(&self.program, &self.call)?.into()))
    }

    fn refuse_recording_options(&self) -> Result<()> {
        #[cfg(feature = "ton")]
        let are_given = self.recorded != RecordedArgs::default();
        #[cfg(not(feature = "ton"))]
        let are_given = !self.more.is_empty();
        if are_given {
            bail!(
                "{} is not a recording, so it takes no --test, --execution, --with or further files; \
                 a function's arguments go after `--`",
                self.program.program.display()
            );
        }
        Ok(())
    }
}

/// Evaluates an expression for whichever session this is.
macro_rules! inner {
    ($session:expr, $inner:ident => $expression:expr) => {
        match $session {
            #[cfg(feature = "ton")]
            RunSession::Call($inner) => $expression,
            #[cfg(feature = "ton")]
            RunSession::Recorded($inner) => $expression,
            #[cfg(feature = "dotnet")]
            RunSession::Wasm($inner) => $expression,
        }
    };
}

impl RunSession {
    /// Whether its executions are a recording's, and not the one call of a program.
    pub fn is_recorded(&self) -> bool {
        #[cfg(feature = "ton")]
        return matches!(self, Self::Recorded(_));
        #[cfg(not(feature = "ton"))]
        false
    }
}

impl Session for RunSession {
    type Machine = AnyMachine;

    fn executions(&self) -> &[Execution] {
        inner!(self, session => session.executions())
    }

    fn map(&self, execution: ExecutionId) -> Option<Arc<SourceMap>> {
        inner!(self, session => session.map(execution))
    }

    fn maps(&self) -> Vec<Arc<SourceMap>> {
        inner!(self, session => session.maps())
    }

    fn same_code(&self, map: &SourceMap) -> Option<&SameCode> {
        inner!(self, session => session.same_code(map))
    }

    fn is_complete(&self) -> bool {
        inner!(self, session => session.is_complete())
    }

    fn code(&self, execution: ExecutionId) -> Result<Arc<dyn Code + Send + Sync>, TargetError> {
        inner!(self, session => session.code(execution))
    }

    #[allow(clippy::map_identity, reason = "a build with one target wraps nothing")]
    fn start(&self, execution: ExecutionId) -> Result<AnyMachine, TargetError> {
        match self {
            #[cfg(feature = "ton")]
            Self::Call(session) => session.start(execution).map(machine::of_tvm),
            #[cfg(feature = "ton")]
            Self::Recorded(session) => session.start(execution).map(machine::of_tvm),
            #[cfg(feature = "dotnet")]
            Self::Wasm(session) => session.start(execution).map(machine::of_wasm),
        }
    }

    fn census(&self, execution: ExecutionId) -> Result<Option<Census>, TargetError> {
        inner!(self, session => session.census(execution))
    }

    fn fidelity(&self, execution: ExecutionId) -> Result<Fidelity, TargetError> {
        inner!(self, session => session.fidelity(execution))
    }

    fn sending_step(&self, execution: ExecutionId) -> Result<Option<u64>, TargetError> {
        inner!(self, session => session.sending_step(execution))
    }
}
