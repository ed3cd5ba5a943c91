//! The machine and the phases against what TON's own emulator gave at each global version, and against a block of
//! mainnet. The results are under `ton/vectors` of the shared corpus, whose README describes them.

mod block;
mod instructions;
mod transactions;
mod values;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;

use serde_json::Value;
use stackmark_testbed::{Corpus, run_trials};
use stackmark_tvm::{Config, TVM_VERSION};
use tycho_types::boc::Boc;
use tycho_types::cell::Cell;
use tycho_types::dict::Dict;

fn cell_in(file: &Path) -> Cell {
    Boc::decode(std::fs::read(file).unwrap()).unwrap()
}

fn json_in(file: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap()
}

fn lines_in(file: &Path) -> Vec<Value> {
    std::fs::read_to_string(file).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// What every case at one version runs with.
struct Network {
    version: u32,
    config: Config,
    previous_blocks: Value,
}

type Difference = fn(&Network, &Value, &Value) -> Option<String>;

/// Checks each result of each case in a file, at each version from `oldest` that gives it.
/// `difference` tells what is wrong with one. Gives how many cases there are, and how many pairs of case and version.
fn check_all(vectors: &Path, file: &str, oldest: u32, difference: Difference) -> (usize, usize) {
    let network = |version| {
        let mut previous_blocks = json_in(&vectors.join("prev-blocks.json"));
        previous_blocks.as_array_mut().unwrap().truncate(if version < 9 { 2 } else { 3 });
        let config = Config::new(cell_in(&vectors.join(format!("configs/v{version}.boc"))));
        (version, Network { version, config, previous_blocks })
    };
    let networks: BTreeMap<u32, Network> = (oldest..=TVM_VERSION).map(network).collect();
    let (mut checked, mut wrong) = (0, 0);
    let cases = lines_in(&vectors.join(file));
    for case in &cases {
        let mut differences = Vec::new();
        for result in case["results"].as_array().unwrap() {
            let versions = result["versions"].as_array().unwrap();
            for network in versions.iter().filter_map(|version| networks.get(&(version.as_u64().unwrap() as u32))) {
                checked += 1;
                differences.extend(difference(network, case, result).map(|what| (network.version, what)));
            }
        }
        if let Some((_, first)) = differences.first() {
            let versions: Vec<_> = differences.iter().map(|(version, _)| version).collect();
            println!("{} at {versions:?}: {first}", case["name"]);
        }
        wrong += differences.len();
    }
    assert_eq!(wrong, 0, "results differ from the emulator's");
    (cases.len(), checked)
}

/// Each parameter of the default is mainnet's, but for the list of special accounts, of which it has a part.
fn default_configuration(vectors: &Path) {
    let parameters = |root: &Cell| Dict::<i32, Cell>::from_raw(Some(root.clone()));
    let (ours, mainnet) =
        (parameters(Config::default().root()), parameters(&cell_in(&vectors.join("configs/v15.boc"))));
    let mut compared = Vec::new();
    for (number, cell) in ours.iter().map(Result::unwrap).filter(|(number, _)| *number != 31) {
        let official = mainnet.get(number).unwrap().unwrap();
        assert_eq!(cell.display_tree().to_string(), official.display_tree().to_string(), "parameter {number}");
        compared.push(number);
    }
    assert_eq!(compared, [0, 5, 8, 12, 18, 19, 20, 21, 24, 25, 43, 45]);
}

fn main() -> ExitCode {
    let trial = |name, test: fn(&Path)| Corpus::SHARED.trial(name, move |shared| test(&shared.join("ton/vectors")));
    run_trials(vec![
        trial("instructions", |vectors| {
            assert_eq!(check_all(vectors, "instructions.jsonl", 4, instructions::difference), (1_619, 19_428));
        }),
        trial("transactions", |vectors| {
            assert_eq!(check_all(vectors, "transactions.jsonl", 3, transactions::difference), (1_307, 13_395));
        }),
        trial("mainnet_block", block::in_order),
        trial("default_configuration", default_configuration),
    ])
}
