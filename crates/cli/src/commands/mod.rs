//! One file a subcommand.

mod build;
mod completions;
mod coverage;
mod dap;
mod debug;
#[cfg(feature = "dotnet")]
mod dotnet;
mod export;
mod lookup;
mod patched;
mod profile;
mod record;
mod report;
mod run;
mod schema;
mod show;
mod symbolicate;
#[cfg(feature = "ton")]
mod ton;
mod trace;
mod verify;

use crate::output::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile a program, and write its code and its map
    Build(build::Args),
    /// Call a function, run a C# program, or replay a recording; show where and why it fails
    Run(run::Args),
    /// Call a function, and show every source step with its variables
    Trace(trace::Args),
    /// Show which lines, branches and functions a run covered
    Coverage(coverage::Args),
    /// Show a run's cost by line, function and call path
    Profile(profile::Args),
    /// Write one HTML file with a run's tests, transactions, steps, coverage and cost
    Report(report::Args),
    /// Debug a call or a recording in the terminal, backwards as well as forwards
    Debug(debug::Args),
    /// Serve the Debug Adapter Protocol on standard input and output, for an editor
    Dap,
    /// Show the source beside its instructions
    Show(show::Args),
    /// Find the source of an address, or the code of a line
    Lookup(lookup::Args),
    /// Write a program's map in another tool's format
    Export(export::Args),
    /// Add methods, files and lines to a VM log or a wasm stack trace
    Symbolicate(symbolicate::Args),
    /// Check that debug information is true, without running or on a run
    Verify(verify::Args),
    /// Run a project's own test command, and record every execution
    Record(record::Args),
    #[cfg(feature = "ton")]
    #[command(flatten)]
    Ton(ton::Command),
    #[cfg(feature = "dotnet")]
    #[command(flatten)]
    Dotnet(dotnet::Command),
    /// Print the JSON Schema of what a command prints with --json
    Schema(schema::Args),
    /// Print a script that completes these commands in a shell
    Completions(completions::Args),
}

impl Command {
    pub fn run(self, json: bool) -> anyhow::Result<Status> {
        match self {
            Self::Build(args) => build::run(args, json),
            Self::Run(args) => run::run(args, json),
            Self::Trace(args) => trace::run(args, json),
            Self::Coverage(args) => coverage::run(args, json),
            Self::Profile(args) => profile::run(args, json),
            Self::Report(args) => report::run(args, json),
            Self::Debug(args) => debug::run(args, json),
            Self::Dap => dap::run(),
            Self::Show(args) => show::run(args, json),
            Self::Lookup(args) => lookup::run(args, json),
            Self::Export(args) => export::run(args, json),
            Self::Symbolicate(args) => symbolicate::run(args, json),
            Self::Verify(args) => verify::run(args, json),
            Self::Record(args) => record::run(args, json),
            #[cfg(feature = "ton")]
            Self::Ton(command) => command.run(json),
            #[cfg(feature = "dotnet")]
            Self::Dotnet(command) => command.run(json),
            Self::Schema(args) => schema::run(args),
            Self::Completions(args) => completions::run(args),
        }
    }
}
