//! What `fetch` says when it is done.

use std::path::{Path, PathBuf};

use stackmark_chain::Chain;
use stackmark_report::{counted, printable};

/// What `fetch` gives.
#[derive(Clone, Debug)]
pub struct FetchSummary {
    /// The file that was written.
    pub recording: PathBuf,
    /// Its size.
    pub bytes: usize,
    /// The node that the transactions came from.
    pub host: String,
    /// How many there are.
    pub transactions: usize,
    /// The number of the execution that the hash names.
    pub execution: usize,
    /// How many contracts have a map.
    pub maps: usize,
    /// The numbers of the executions that read the seed or the previous blocks, which no hash proves in full.
    pub unproven: Vec<usize>,
    /// Each transaction that the chain must have and the server did not list, in words.
    pub gaps: Vec<String>,
}

impl FetchSummary {
    pub(super) fn new(out: &Path, bytes: usize, chain: &Chain, maps: usize) -> Self {
        let numbered = (1..).zip(&chain.transactions);
        Self {
            recording: out.to_owned(),
            bytes,
            host: chain.host.clone(),
            transactions: chain.transactions.len(),
            execution: chain.named + 1,
            maps,
            unproven: numbered.filter(|(_, it)| it.reads_unproven).map(|(number, _)| number).collect(),
            gaps: chain.gaps.iter().map(ToString::to_string).collect(),
        }
    }

    /// The summary for a person, line by line.
    pub fn lines(&self) -> Vec<String> {
        let (transactions, host) = (counted(self.transactions, "transaction"), &self.host);
        let (out, kilobytes) = (printable(&self.recording.to_string_lossy()), self.bytes.div_ceil(1000));
        let mut lines = vec![
            format!("Fetched {transactions} from {host} into {out} ({kilobytes} kB)"),
            format!("  {} with source; every replay has the official hash", counted(self.maps, "contract")),
        ];
        if !self.unproven.is_empty() {
            let numbers: Vec<String> = self.unproven.iter().map(|number| format!("#{number}")).collect();
            lines.push(format!(
                "  {} read the seed or the previous blocks: a hash proves those only as far as they changed the outcome",
                numbers.join(", ")
            ));
        }
        lines
    }

    /// Why the recording is not the whole chain, if it is not.
    pub fn shortfall(&self) -> Option<String> {
        let others = match self.gaps.len().checked_sub(1)? {
            0 => String::new(),
            more => format!(", and {}", counted(more, "other")),
        };
        Some(format!("the chain is not whole: {} does not list {}{others}", self.host, self.gaps[0]))
    }
}
