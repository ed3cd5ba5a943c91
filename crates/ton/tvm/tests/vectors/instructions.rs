//! Get methods of a few instructions each: the exit code, the gas and the stack.

use serde_json::Value;
use stackmark_tvm::{Contract, Entry};
use tycho_types::cell::HashBytes;
use tycho_types::models::StdAddr;

use crate::Network;
use crate::values::{cell, entry, libraries_in};

const PREVIOUS_BLOCKS: usize = 13;

pub fn difference(network: &Network, case: &Value, result: &Value) -> Option<String> {
    let contract = Contract {
        libraries: libraries_in(case.get("libraries").map(cell)),
        address: StdAddr::new(0, HashBytes([0xa7; 32])),
        balance: 5_000_000_000,
        now: 1_790_000_000,
        random_seed: HashBytes([0x5e; 32]),
        config: network.config.clone(),
        gas_limit: Some(case["gas_limit"].as_u64().unwrap_or(1_000_000)),
        ..Contract::new(cell(&case["code"]))
    };
    let mut invocation = contract.get_method(0, entry(&case["stack"]).items().unwrap()).unwrap();
    // The emulator lets a get method lift its own limit.
    invocation.gas.max = u64::MAX;
    if case["prev_blocks"] == true {
        let mut parameters = invocation.context[0].items().unwrap();
        parameters[PREVIOUS_BLOCKS] = entry(&network.previous_blocks);
        invocation.context[0] = Entry::tuple(parameters);
    }
    let outcome = invocation.run();
    let ours = format!("exit {}, gas {}, {}", outcome.exit_code, outcome.gas, Entry::tuple(outcome.stack));
    let official = format!("exit {}, gas {}, {}", result["exit_code"], result["gas"], entry(&result["stack"]));
    (ours != official).then(|| format!("{ours:.200}; officially {official:.200}"))
}
