//! One file a subcommand.

#[cfg(feature = "ton")]
mod asm;
mod build;
mod completions;
mod coverage;
mod dap;
mod debug;
#[cfg(feature = "ton")]
mod disasm;
#[cfg(feature = "dotnet")]
mod dump;
mod export;
#[cfg(feature = "dotnet")]
mod gdb;
mod lookup;
mod profile;
#[cfg(feature = "ton")]
mod record;
pub mod run;
mod show;
mod symbolicate;
mod trace;
mod verify;

use crate::output::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile a program, and write its code and its map
    Build(build::Args),
    /// Run a project's own test command, and record every execution
    #[cfg(feature = "ton")]
    Record(record::Args),
    /// Call a function, run a C# program, or replay a recording; show where and why it fails
    Run(run::Args),
    /// Call a function, and show every source step with its variables
    Trace(trace::Args),
    /// Show which lines, branches and functions a run covered
    Coverage(coverage::Args),
    /// Show a run's cost by line, function and call path
    Profile(profile::Args),
    /// Debug a call or a recording in the terminal, backwards as well as forwards
    Debug(debug::Args),
    /// Serve the Debug Adapter Protocol on standard input and output, for an editor
    Dap,
    /// Run a C# program under LLDB, which attaches over gdb-remote
    #[cfg(feature = "dotnet")]
    Gdb(gdb::Args),
    /// Show the source beside its instructions
    Show(show::Args),
    /// Find the source of an address, or the code of a line
    Lookup(lookup::Args),
    /// Write a program's map in another tool's format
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
            Self::Build(args) => build::run(args, json),
            #[cfg(feature = "ton")]
            Self::Record(args) => record::run(args, json),
            Self::Run(args) => run::run(args, json),
            Self::Trace(args) => trace::run(args, json),
            Self::Coverage(args) => coverage::run(args, json),
            Self::Profile(args) => profile::run(args, json),
            Self::Debug(args) => debug::run(args, json),
            Self::Dap => dap::run(),
            #[cfg(feature = "dotnet")]
            Self::Gdb(args) => gdb::run(args, json),
            Self::Show(args) => show::run(args, json),
            Self::Lookup(args) => lookup::run(args, json),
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
