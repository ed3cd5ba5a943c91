//! The layout of a recording.
//!
//! [`MAGIC`] and the version, as four little-endian bytes, are followed by *blocks*: Zstandard frames with checksums,
//! each a run of [`Record`]s in postcard's encoding. A record refers only to what came before it, so any prefix of the
//! file is a recording too. Shared cells, tests and executions are numbered through the file, and other cells through
//! their block: reading an execution takes the shared cells and one block.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use serde::{Deserialize, Serialize};
pub use stackmark_map::target::Test;

use super::Summary;
use crate::replay::Case;

pub(super) const MAGIC: &[u8] = b"stackmark recording\n";

/// The version of the format that this build reads and writes.
pub const FORMAT_VERSION: u32 = 1;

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
    Test(Test),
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
