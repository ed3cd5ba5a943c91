//! The subcommands that only TON has.

mod asm;
mod disasm;

use crate::output::Status;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Assemble Fift into a BoC, or strip DEBUGMARK instructions from code
    Asm(asm::Args),
    /// Print a BoC as Fift assembly that assembles to the same hash
    Disasm(disasm::Args),
}

impl Command {
    pub fn run(self, json: bool) -> anyhow::Result<Status> {
        match self {
            Self::Asm(args) => asm::run(args, json),
            Self::Disasm(args) => disasm::run(args, json),
        }
    }
}
