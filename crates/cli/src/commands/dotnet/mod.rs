//! The subcommands that only .NET has.

mod dump;
mod gdb;

use crate::output::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Run a C# program under LLDB, which attaches over gdb-remote
    Gdb(Box<gdb::Args>),
    /// List the debug tables of ReadyToRun images
    Dump(dump::Args),
}

impl Command {
    pub fn run(self, json: bool) -> anyhow::Result<Status> {
        match self {
            Self::Gdb(args) => gdb::run(*args, json),
            Self::Dump(args) => dump::run(args, json),
        }
    }
}
