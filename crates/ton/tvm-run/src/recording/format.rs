//! The layout of a recording.
//!
//! [`MAGIC`] and the version, as four little-endian bytes, are followed by *blocks*: Zstandard frames with checksums,
//! each a run of [`Record`]s in postcard's encoding. A record refers only to what came before it, so any prefix of the
//! file is a recording too. Shared cells, tests and executions are numbered through the file, and other cells through
//! their block: reading an execution takes the shared cells and one block.
//!
//! Version 2 added the records after [`Record::End`] and changed no other, so a file of version 1 reads as it is.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
use stackmark_map::target::{TestStage, TestStatus};

use super::{Summary, Unsaved};
use crate::replay::{Case, Doubt};

pub(super) const MAGIC: &[u8] = b"stackmark recording\n";

/// The version of the format that this build writes. It reads the earlier ones too.
pub const FORMAT_VERSION: u32 = 2;

/// Whether a file starts as a recording does.
pub fn is_recording(path: &Path) -> bool {
    let mut start = [0; MAGIC.len()];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == MAGIC
}

#[derive(Serialize, Deserialize)]
pub(super) enum Record<'a> {
    /// A cell of some code, configuration or library.
    SharedCell(#[serde(borrow)] StoredCell<'a>),
    LocalCell(#[serde(borrow)] StoredCell<'a>),
    Test(TestName),
    Execution(Box<(Summary, Case<CellId>)>),
    /// A source map, in its JSON form.
    Map(&'a str),
    /// The official emulator's log of an execution whose replay did not match.
    Log {
        execution: u32,
        text: &'a str,
    },
    /// The recorder finished its work, and lost nothing.
    End,
    /// How a test ended. A later one for the same test replaces it.
    Outcome(TestOutcome),
    /// Where in their tests the executions that follow ran, up to the next such record.
    Place(PlaceInTest),
    /// What the tests of a file call an account.
    Account(NamedAccount),
    /// An input of an earlier execution is not known.
    Doubt {
        execution: u32,
        doubt: Doubt,
    },
    /// What ran, but was not saved by the tool that the recording was made from.
    Unsaved(Unsaved),
}

/// Two tests may have the same.
#[derive(Serialize, Deserialize)]
pub(super) struct TestName {
    pub file: String,
    pub name: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct TestOutcome {
    pub test: u32,
    /// Absent while the test runs again.
    pub status: Option<TestStatus>,
    pub message: Option<String>,
    pub line: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct PlaceInTest {
    pub stage: Option<TestStage>,
    pub retry: u32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct NamedAccount {
    /// Absent outside a test runner.
    pub file: Option<String>,
    pub address: (i8, [u8; 32]),
    pub name: String,
    pub is_class: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum CellId {
    Shared(u32),
    Local(u32),
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredCell<'a> {
    pub exotic: bool,
    pub bits: u16,
    pub data: &'a [u8],
    pub references: [Option<CellId>; 4],
}
