//! Whole transactions of recordings beside the sandbox, on one core:
//! `cargo bench -p stackmark-tvm-run --bench replay -- RECORDING…`, with absolute paths. Times are CPU time.
//!
//! It also checks that every transaction gets its official hash, and that its money adds up.

#[path = "../../../cli/tests/recording/receipts.rs"]
mod receipts;
mod timing;

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use stackmark_tvm_run::recording::{Recording, ReplaySession, Selection, TransactionInputs};
use stackmark_tvm_run::transaction::Trigger;
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::dict::Dict;

use crate::receipts::checked_transactions;
use crate::timing::best;

/// The sandbox is slow, so of a long recording both sides run a sample, at even distances.
const SAMPLE: usize = 400;

fn describe(inputs: &TransactionInputs, configs: &mut Vec<Cell>) -> Value {
    let block = &inputs.block;
    let config = configs.iter().position(|known| known == block.config.root()).unwrap_or_else(|| {
        configs.push(block.config.root().clone());
        configs.len() - 1
    });
    let mut libraries = Dict::<HashBytes, Cell>::new();
    for library in block.libraries.roots() {
        libraries.set(library.repr_hash(), library).unwrap();
    }
    let Trigger::Message(message) = &inputs.trigger else { panic!("ticks and tocks are not measured") };
    json!({
        "config": config,
        "libs": libraries.into_root().map(Boc::encode_base64),
        "account": Boc::encode_base64(&inputs.account),
        "message": Boc::encode_base64(message),
        "now": block.now,
        "lt": inputs.logical_time.to_string(),
        "seed": block.seed.to_string(),
        "ignoreChksig": block.ignore_signatures,
        "hash": inputs.official.as_ref().map(|official| official.repr_hash().to_string()),
    })
}

fn in_sandbox(transactions: &[TransactionInputs]) -> Duration {
    let mut configs = Vec::new();
    let described: Vec<_> = transactions.iter().map(|inputs| describe(inputs, &mut configs)).collect();
    let configs: Vec<_> = configs.iter().map(Boc::encode_base64).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, json!({ "configs": configs, "transactions": described }).to_string()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/replay.cjs");
    let node = stackmark_testbed::node().arg(script).arg(file.path()).output().unwrap();
    assert!(node.status.success(), "{}", String::from_utf8_lossy(&node.stderr));
    Duration::from_micros(serde_json::from_slice(&node.stdout).unwrap())
}

fn main() {
    println!(
        "recording: transactions, sampled; µs for each in the sandbox, from the recording, from cells; the ratios"
    );
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        let session =
            ReplaySession::new(vec![Recording::open(Path::new(&path)).unwrap()], Vec::new(), &Selection::default());
        let numbers = checked_transactions(&session);
        let sample: Vec<usize> = numbers.iter().copied().step_by(numbers.len().div_ceil(SAMPLE)).collect();
        let inputs: Vec<_> = sample.iter().map(|&number| session.inputs(number).unwrap().unwrap()).collect();

        // Reading a recording is quickest in order, so this one takes every transaction.
        let recorded = best(|| numbers.iter().for_each(|&number| drop(session.receipt(number).unwrap())));
        let from_cells = best(|| {
            for TransactionInputs { block, account, trigger, logical_time, .. } in &inputs {
                block.execute(account, trigger, *logical_time).unwrap();
            }
        });
        let each = |time: Duration, count: usize| time.as_secs_f64() * 1e6 / count as f64;
        let sandbox = each(in_sandbox(&inputs), sample.len());
        let (recorded, from_cells) = (each(recorded, numbers.len()), each(from_cells, sample.len()));
        println!(
            "{path}: {}, {}; {sandbox:.0}, {recorded:.1}, {from_cells:.1}; {:.0}, {:.0}",
            numbers.len(),
            sample.len(),
            sandbox / recorded,
            sandbox / from_cells,
        );
    }
}
