//! The files that `acton test --save-test-trace` writes: a bundle for each name of a test, and the contracts.

use std::collections::BTreeMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use stackmark_backend::files;
use stackmark_tvm_asm::read_boc;
use stackmark_tvm_run::recording::TracedTransaction;
use tycho_types::cell::Cell;

pub(super) const SUFFIX: &str = "_trace.json";

#[derive(Deserialize)]
struct Saved<T> {
    name: String,
    pos: Position,
    traces: Vec<Chain<T>>,
    #[serde(default)]
    skipped_traces_count: usize,
    /// Names by address.
    #[serde(default)]
    wallets: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Position {
    uri: String,
    row: u32,
}

#[derive(Deserialize)]
struct Chain<T> {
    transactions: Vec<T>,
    #[serde(default)]
    failed_messages: Vec<IgnoredAny>,
}

#[derive(Deserialize)]
struct Listed {
    lt: String,
    raw_transaction: String,
}

#[derive(Deserialize)]
struct Whole {
    raw_transaction: String,
    shard_account_before: String,
    shard_account: String,
    #[serde(default)]
    vm_log_diff: String,
    #[serde(default)]
    executor_logs: String,
}

/// What a bundle holds, without its cells and logs. Those of a whole suite can take gigabytes.
pub(super) struct Bundle {
    pub path: PathBuf,
    pub name: String,
    /// The absolute path of the last test of that name, as it was when the tests ran.
    pub file: String,
    pub row: u32,
    /// One for each time that a test of that name ran and sent messages.
    pub runs: Vec<Run>,
    pub hidden_chains: usize,
    pub refused_messages: usize,
    /// Names by address.
    pub accounts: BTreeMap<String, String>,
}

/// One run of one test.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Run {
    /// Its transactions, of all those in the bundle.
    pub transactions: Range<usize>,
    /// Tells it from another run.
    pub digest: u64,
}

fn read_json<T: DeserializeOwned>(path: &Path, what: &str) -> Result<T> {
    let text = files::read_text(path)?;
    let parsed = serde_json::from_str(text.trim_start_matches('\u{feff}'));
    parsed.with_context(|| format!("{} is not {what} as Acton saves it", path.display()))
}

impl Bundle {
    pub fn read(path: &Path) -> Result<Self> {
        let saved: Saved<Listed> = read_json(path, "a trace")?;
        let (mut runs, mut latest) = (Vec::<Run>::new(), None);
        for (index, listed) in saved.traces.iter().flat_map(|chain| &chain.transactions).enumerate() {
            let time: u64 = listed.lt.parse().with_context(|| format!("{} has a malformed `lt`", path.display()))?;
            // The only seam between two runs is that logical time starts again.
            if latest.replace(time).is_none_or(|before| time <= before) {
                runs.push(Run { transactions: index..index, digest: 0 });
            }
            if let Some(run) = runs.last_mut() {
                let mut hasher = DefaultHasher::new();
                (run.digest, &listed.raw_transaction).hash(&mut hasher);
                (run.transactions.end, run.digest) = (index + 1, hasher.finish());
            }
        }
        Ok(Self {
            path: path.to_owned(),
            name: saved.name,
            file: saved.pos.uri,
            row: saved.pos.row,
            runs,
            hidden_chains: saved.skipped_traces_count,
            refused_messages: saved.traces.iter().map(|chain| chain.failed_messages.len()).sum(),
            accounts: saved.wallets,
        })
    }

    /// The transactions of some of its runs.
    pub fn load(&self, runs: &[Run]) -> Result<Vec<Vec<TracedTransaction>>> {
        let saved: Saved<Whole> = read_json(&self.path, "a trace")?;
        let all: Vec<_> = saved.traces.iter().flat_map(|chain| &chain.transactions).collect();
        let mut loaded = Vec::new();
        for run in runs {
            let own = all.get(run.transactions.clone()).context("it changed while it was read");
            let decoded = own.and_then(|own| own.iter().map(|whole| whole.decode()).collect());
            loaded.push(files::about(&self.path, decoded)?);
        }
        Ok(loaded)
    }
}

impl Whole {
    fn decode(&self) -> Result<TracedTransaction> {
        let cell = |key, text: &str| read_boc(text.as_bytes()).with_context(|| format!("cannot read a `{key}`"));
        Ok(TracedTransaction {
            transaction: cell("raw_transaction", &self.raw_transaction)?,
            before: cell("shard_account_before", &self.shard_account_before)?,
            after: cell("shard_account", &self.shard_account)?,
            executor_log: self.executor_logs.clone(),
            vm_log: self.vm_log_diff.clone(),
        })
    }
}

/// The name of the file that Acton saves a test's bundle in. Different tests can have the same.
pub(super) fn file_name_for(test: &str) -> String {
    let is_kept = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
    let stem = test.replace(|letter| !is_kept(letter), "_");
    format!("{}{SUFFIX}", stem.trim_matches('_'))
}

/// The files of a folder whose names end so, in order. A folder that is not there has none.
pub(super) fn files_in(folder: &Path, suffix: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let named = entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(suffix));
    let mut paths: Vec<_> = named.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// A contract as Acton built it.
pub(super) struct SavedContract {
    /// Its name in the manifest.
    pub name: String,
    pub code: Cell,
    /// The version of Tolk.
    pub version: Option<String>,
    /// Its file, which also has the compiler's marks if Acton was asked for backtraces or coverage.
    pub path: PathBuf,
}

#[derive(Deserialize)]
struct ContractFile {
    name: String,
    code_boc64: String,
    abi: Option<Abi>,
}

#[derive(Deserialize)]
struct Abi {
    compiler_version: Option<String>,
}

impl SavedContract {
    /// Those that are saved with the bundles in `traces`.
    pub fn all_in(traces: &Path) -> Result<Vec<Self>> {
        let mut contracts = Vec::new();
        // With `--coverage`, the compiled test files are here too.
        let is_test = |path: &PathBuf| path.to_string_lossy().ends_with(".test.tolk.json");
        for path in files_in(&traces.join("contracts"), ".json").into_iter().filter(|path| !is_test(path)) {
            let ContractFile { name, code_boc64, abi } = read_json(&path, "a contract")?;
            let code = files::about(&path, read_boc(code_boc64.as_bytes()))?;
            contracts.push(Self { name, code, version: abi.and_then(|abi| abi.compiler_version), path });
        }
        Ok(contracts)
    }
}
