//! The subcommands that only TON has.

mod asm;
mod disasm;
mod fetch;

use crate::output::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Fetch a transaction's chain of messages from the network as a recording, and show it as `run` does
    Fetch(fetch::Args),
    /// Assemble Fift into a BoC, or strip DEBUGMARK instructions from code
    Asm(asm::Args),
    /// Print a BoC as Fift assembly that assembles to the same hash
    Disasm(disasm::Args),
}

impl Command {
    pub fn run(self, json: bool) -> anyhow::Result<Status> {
        match self {
            Self::Fetch(args) => fetch::run(args, json),
            Self::Asm(args) => asm::run(args, json),
            Self::Disasm(args) => disasm::run(args, json),
        }
    }
}
