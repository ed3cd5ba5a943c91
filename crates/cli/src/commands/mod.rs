//! One file a subcommand.

#[cfg(feature = "ton")]
mod asm;
#[cfg(feature = "ton")]
mod build;
mod completions;
#[cfg(feature = "ton")]
mod coverage;
#[cfg(feature = "ton")]
mod dap;
#[cfg(feature = "ton")]
mod debug;
#[cfg(feature = "ton")]
mod disasm;
#[cfg(feature = "dotnet")]
mod dump;
#[cfg(feature = "ton")]
mod export;
mod lookup;
#[cfg(feature = "ton")]
mod profile;
#[cfg(feature = "ton")]
mod record;
#[cfg(feature = "ton")]
pub mod run;
mod show;
mod symbolicate;
#[cfg(feature = "ton")]
mod trace;
mod verify;

use crate::output::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile a program, and write its code and its map
    #[cfg(feature = "ton")]
    Build(build::Args),
    /// Run a project's own test command, and record every execution
    #[cfg(feature = "ton")]
    Record(record::Args),
    /// Call a function, or replay a recording; show where and why it fails
    #[cfg(feature = "ton")]
    Run(run::Args),
    /// Call a function, and show every source step with its variables
    #[cfg(feature = "ton")]
    Trace(trace::Args),
    /// Show which lines, branches and functions a run covered
    #[cfg(feature = "ton")]
    Coverage(coverage::Args),
    /// Show a run's cost by line, function and call path
    #[cfg(feature = "ton")]
    Profile(profile::Args),
    /// Debug a call or a recording in the terminal, backwards as well as forwards
    #[cfg(feature = "ton")]
    Debug(debug::Args),
    /// Serve the Debug Adapter Protocol on standard input and output, for an editor
    #[cfg(feature = "ton")]
    Dap(dap::Args),
    /// Show the source beside its instructions
    Show(show::Args),
    /// Find the source of an address, or the code of a line
    Lookup(lookup::Args),
    /// Write a program's map in another tool's format
    #[cfg(feature = "ton")]
    Export(export::Args),
    /// Assemble Fift into a BoC, or strip DEBUGMARK instructions from code
    #[cfg(feature = "ton")]
    Asm(asm::Args),
    /// Print a BoC as Fift assembly that assembles to the same hash
    #[cfg(feature = "ton")]
    Disasm(disasm::Args),
    /// List the debug tables of ReadyToRun images
    #[cfg(feature = "dotnet")]
    Dump(dump::Args),
    /// Add methods, files and lines to a VM log or a wasm stack trace
    Symbolicate(symbolicate::Args),
    /// Check that debug information is true, without running or on a run
    Verify(verify::Args),
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, json: bool) -> anyhow::Result<Status> {
        match self {
            #[cfg(feature = "ton")]
            Self::Build(args) => build::run(args, json),
            #[cfg(feature = "ton")]
            Self::Record(args) => record::run(args, json),
            #[cfg(feature = "ton")]
            Self::Run(args) => run::run(args, json),
            #[cfg(feature = "ton")]
            Self::Trace(args) => trace::run(args, json),
            #[cfg(feature = "ton")]
            Self::Coverage(args) => coverage::run(args, json),
            #[cfg(feature = "ton")]
            Self::Profile(args) => profile::run(args, json),
            #[cfg(feature = "ton")]
            Self::Debug(args) => debug::run(args, json),
            #[cfg(feature = "ton")]
            Self::Dap(args) => dap::run(args, json),
            Self::Show(args) => show::run(args, json),
            Self::Lookup(args) => lookup::run(args, json),
            #[cfg(feature = "ton")]
            Self::Export(args) => export::run(args, json),
            #[cfg(feature = "ton")]
            Self::Asm(args) => asm::run(args, json),
            #[cfg(feature = "ton")]
            Self::Disasm(args) => disasm::run(args, json),
            #[cfg(feature = "dotnet")]
            Self::Dump(args) => dump::run(args, json),
            Self::Symbolicate(args) => symbolicate::run(args, json),
            Self::Verify(args) => verify::run(args, json),
            Self::Completions(args) => completions::run(args),
        }
    }
}
