//! What Stackmark's driver asks of each target.
//!
//! The traits of [`stackmark_map::target`] are about a program that is open. A [`Backend`] opens one: it knows its
//! target's files, compilers and options. The driver finds the backend of an input, and does the rest itself.

mod context;
pub mod files;
pub mod recordings;
mod request;
mod results;

use std::path::{Path, PathBuf};

use anyhow::Result;
use stackmark_map::target::{Outcome, Session};
use stackmark_tools::symbolication::Symbolication;

pub use context::{Context, Notice};
pub use request::{Focus, Input, InputKind, Purpose, RunRequest, VerifyRequest, setting_value};
pub use results::{Built, Companion, ExportFormat, Exported, Inspected, Subject};

/// One target's way from files to programs and runs. It holds its own options, and a [`Context`].
///
/// Paths are as the user gave them, and relative ones start at the context's folder. An error is for the user to read:
/// the driver passes it on, and never looks inside.
pub trait Backend: Send + Sync {
    /// What a file or a folder is, if it is this target's.
    fn classify(&self, path: &Path) -> Option<InputKind>;

    /// The kinds of file that it takes, for a message: `a .tolk source or a built .boc`.
    fn expected_inputs(&self) -> &'static str;

    /// Called on every other backend once an input's own is known. Refuses or warns of each of its options that was
    /// given and cannot apply.
    fn decline(&self, input: &Input) -> Result<()>;

    /// The files that its options and a function's arguments name, which no output may replace.
    fn named_files(&self, arguments: &[String]) -> Vec<PathBuf>;

    /// Whether a file holds a recorded run of its own, whatever the file is called.
    fn holds_recording(&self, path: &Path) -> bool;

    /// Whether its programs can run code that is not their own, whose source a call then takes as a recording does.
    fn runs_other_code(&self) -> bool {
        false
    }

    /// The name of the file that [`Self::build`]'s code goes in.
    fn artifact_name(&self, input: &Input) -> PathBuf;

    /// The folders that the paths in its maps may start at, likeliest first, if that is not simply where the user is.
    fn source_roots(&self, _input: &Input) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Compiles a program.
    fn build(&self, input: &Input) -> Result<Built>;

    /// Opens a program without running it, with at least the code that is in focus.
    fn inspect(&self, input: &Input, focus: Focus<'_>) -> Result<Inspected>;

    /// Opens a call of a program, or the selected executions of recordings. `input` is that of the request.
    fn open(&self, input: &Input, request: &RunRequest, purpose: Purpose) -> Result<Box<dyn Session>>;

    /// What may help a user whose call ended in this way.
    fn advice(&self, outcome: &Outcome) -> Option<String>;

    /// What there is to verify.
    fn subject(&self, input: &Input, request: &VerifyRequest) -> Result<Subject>;

    /// Finds the addresses of these programs in a log or a stack trace, whose lines end in LF.
    fn symbolicate(&self, programs: &[Input], text: &str) -> Result<Symbolication>;

    /// The other tools' formats that it writes.
    fn export_formats(&self) -> &'static [ExportFormat];

    /// A program's map in one of [those formats](Self::export_formats), for the file `out`.
    fn export(&self, input: &Input, format: &str, out: &Path) -> Result<Exported>;
}
