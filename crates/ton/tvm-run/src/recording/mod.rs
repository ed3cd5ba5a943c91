//! Recordings of what a test suite executed: making them, reading them, and replaying them as a session.

mod attempt;
mod cells;
mod composer;
mod format;
mod hook;
mod logs;
mod opcodes;
mod patch;
mod previous_blocks;
mod reached;
mod reader;
mod recorder;
mod saved;
mod session;
mod suite;
mod summary;
mod test_log;
mod traced;
mod writer;

use std::io;

pub use attempt::Attempt;
pub use composer::{Composer, PastTransaction, Tally};
pub use format::{FORMAT_VERSION, is_recording};
pub use hook::{Compilation, CompiledSource, Sandbox};
pub use patch::{Patch, Replacement};
pub use reader::Recording;
pub use recorder::Recorder;
pub use session::{CheckedReceipt, ReplaySession, Selection, TransactionInputs};
pub use stackmark_map::target::Test;
pub use suite::AccountName;
pub use summary::{Cause, Kind, Summary};
pub use traced::{Freedoms, TracedTest, TracedTransaction, TracedWorld, Unsaved};

use crate::replay::CaseError;

/// Why a recording cannot be made or read.
#[derive(Debug, thiserror::Error)]
pub enum RecordingError {
    /// The file cannot be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The file is something else.
    #[error("it is not a recording: `stackmark record` makes those")]
    Foreign,
    /// The file is of a later format.
    #[error("it has format version {0}, and this Stackmark reads up to {FORMAT_VERSION}: upgrade, or record again")]
    Version(u32),
    /// The file's contents were changed.
    #[error("the recording is damaged in the block at byte {offset}: {problem}")]
    Damaged {
        /// Where the block starts.
        offset: u64,
        /// What is wrong with it.
        problem: String,
    },
    /// A saved transaction lacks something, or has it in a wrong form.
    #[error("it is not a valid saved transaction: {0}")]
    Saved(String),
    /// The sandbox handed its emulator something that we do not understand.
    #[error("the sandbox's emulator was called in an unknown way: {0}")]
    Hook(String),
    /// A patch is for code that it cannot take the place of.
    #[error("no execution has code {0} as its contract's own or as a library, so a patch cannot replace it")]
    NotPatchable(tycho_types::cell::HashBytes),
    /// An execution's inputs make no sense.
    #[error(transparent)]
    Case(#[from] CaseError),
}
