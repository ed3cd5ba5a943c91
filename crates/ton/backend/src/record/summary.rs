//! What `record` says when it is done.

use std::collections::BTreeMap;
use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::SameCode;
use stackmark_report::{counted, no_source};
use stackmark_tvm_run::recording::Tally;

/// What `record` gives.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RecordSummary {
    /// The file that was written.
    pub recording: String,
    /// Its size.
    pub bytes: u64,
    /// How many transactions it has.
    pub transactions: usize,
    /// How many calls of get methods it has.
    pub get_methods: usize,
    /// How many tests made them.
    pub tests: usize,
    /// How many tests failed, whether or not they ran a contract.
    pub failed_tests: usize,
    /// How many failures were outside any test: in `beforeAll` or `afterAll`, or in loading a test file.
    pub other_failures: usize,
    /// How many contracts have a map.
    pub maps: usize,
    /// How many executions do not replay as they ran in the official emulator.
    pub mismatches: usize,
    /// How many executions were lost.
    pub lost: usize,
    /// The code that several sources give.
    pub same_code: Vec<SameSources>,
    /// The code that ran and has no map.
    pub unmatched: Vec<Unmatched>,
}

/// Several sources of one piece of code.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SameSources {
    /// The code's hash.
    pub hash: String,
    /// A file of each source.
    pub sources: Vec<String>,
}

/// Code without a map.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Unmatched {
    /// Its hash.
    pub hash: String,
    /// How many executions ran it.
    pub executions: usize,
}

impl RecordSummary {
    pub(super) fn new(
        out: &Path,
        bytes: u64,
        tally: &Tally,
        mapped: &BTreeMap<String, SameCode>,
        unmatched: &BTreeMap<[u8; 32], usize>,
    ) -> Self {
        let ambiguous = mapped.iter().filter(|(_, sources)| sources.is_ambiguous());
        let unmatched = unmatched.iter().map(|(hash, &executions)| Unmatched { hash: hex::encode(hash), executions });
        Self {
            recording: out.to_string_lossy().into_owned(),
            bytes,
            transactions: tally.transactions,
            get_methods: tally.get_methods,
            tests: tally.tests,
            failed_tests: tally.failed_tests,
            other_failures: tally.other_failures,
            maps: mapped.len(),
            mismatches: tally.mismatches,
            lost: tally.lost.values().sum(),
            same_code: ambiguous.map(|(hash, it)| SameSources { hash: hash.clone(), sources: it.names() }).collect(),
            unmatched: unmatched.collect(),
        }
    }

    /// The summary for a person, line by line.
    pub fn lines(&self) -> Vec<String> {
        let (transactions, get_methods) =
            (counted(self.transactions, "transaction"), counted(self.get_methods, "get method"));
        let (out, kilobytes) = (&self.recording, self.bytes.div_ceil(1000));
        let tests = if self.tests > 0 { format!(" of {}", counted(self.tests, "test")) } else { String::new() };
        let replays = match self.mismatches {
            0 => "every replay matches the official emulator".to_owned(),
            some => format!(
                "{} did not replay as in the official emulator: `stackmark run` says how",
                counted(some, "execution")
            ),
        };
        let mut lines = vec![
            format!("Recorded {transactions} and {get_methods}{tests} in {out} ({kilobytes} kB)"),
            format!("  {} with source; {replays}", counted(self.maps, "contract")),
        ];
        lines.extend(self.unmatched.iter().map(|code| format!("  {}", no_source(&code.hash, code.executions))));
        lines
    }
}
