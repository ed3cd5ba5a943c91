//! TON's own emulator, from `@ton/sandbox`.

use serde::Deserialize;
use serde_json::json;
use stackmark_tvm_run::{Config, Contract, Entry, Invocation};
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, CellBuilder, CellSlice, HashBytes};
use tycho_types::dict::Dict;
use tycho_vm::Stack;

/// A contract with the default surroundings, but for the version and the prices, which are the sandbox's.
pub fn contract(code: Cell) -> Contract {
    Contract { config: Config::early_2026(), ..Contract::new(code) }
}

/// One execution of a contract that has the default surroundings.
#[derive(Clone)]
pub struct Case {
    /// Differences are grouped by this.
    pub name: String,
    pub code: Cell,
    pub data: Cell,
    pub libraries: Vec<Cell>,
    pub arguments: Vec<Entry>,
    pub method_id: i32,
    pub gas_limit: u64,
    /// If present, a transaction runs in place of a get method.
    pub message: Option<Cell>,
}

impl Case {
    pub fn new(name: impl Into<String>, code: Cell, arguments: Vec<Entry>) -> Self {
        let (name, data, libraries) = (name.into(), Cell::default(), Vec::new());
        Self { name, code, data, libraries, arguments, method_id: 0, gas_limit: 1_000_000, message: None }
    }

    pub fn invocation(&self) -> Invocation {
        thread_local!(static DEFAULTS: Contract = contract(Cell::default()));
        let contract = Contract {
            code: self.code.clone(),
            data: self.data.clone(),
            libraries: self.libraries.iter().cloned().collect(),
            gas_limit: Some(self.gas_limit),
            ..DEFAULTS.with(Contract::clone)
        };
        let mut invocation = contract.get_method(self.method_id, self.arguments.clone()).unwrap();
        // The emulator lets a get method lift its own limit.
        invocation.gas.max = u64::MAX;
        invocation
    }
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    pub exit_code: i32,
    pub gas: u64,
    pub steps: u64,
    pub stack: Option<String>,
    pub actions: Option<String>,
    #[allow(dead_code, reason = "only the benchmark reads it")]
    pub cpu_microseconds: u64,
}

/// Runs the cases in one process, under `config` or else the sandbox's own. The emulator aborts on a few inputs.
pub fn run(cases: &[Case], config: Option<&Config>, verbosity: u8) -> Vec<Result<Answer, String>> {
    let defaults = Contract::new(Cell::default());
    let batch = json!({
        "config": config.map(|config| Boc::encode_base64(config.root())),
        "address": defaults.address.to_string(),
        "now": defaults.now,
        "balance": defaults.balance.to_string(),
        "logicalTime": defaults.logical_time,
        "verbosity": verbosity,
        "cases": cases.iter().map(encode).collect::<Vec<_>>(),
    });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, batch.to_string()).unwrap();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/emulator/sandbox.cjs");
    let node = stackmark_testbed::node().arg(script).arg(file.path()).output().unwrap();
    assert!(node.status.success(), "{}", String::from_utf8_lossy(&node.stderr));
    let answers: Vec<_> = serde_json::from_slice(&node.stdout).unwrap();
    assert_eq!(answers.len(), cases.len());
    answers
}

fn encode(case: &Case) -> serde_json::Value {
    let mut libraries = Dict::<HashBytes, Cell>::new();
    for library in &case.libraries {
        libraries.set(library.repr_hash(), library).unwrap();
    }
    let stack = Stack::from_iter(case.arguments.iter().cloned().map(Into::into));
    json!({
        "code": Boc::encode_base64(&case.code),
        "data": Boc::encode_base64(&case.data),
        "libraries": libraries.into_root().map(Boc::encode_base64).unwrap_or_default(),
        "stack": Boc::encode_base64(CellBuilder::build_from(stack).unwrap()),
        "method": case.method_id,
        "gas": case.gas_limit,
        "message": case.message.as_ref().map(Boc::encode_base64),
    })
}

/// A serialized stack, bottom first. Continuations come back without their contents.
fn decode_stack(boc: &str) -> Vec<Entry> {
    let root = Boc::decode_base64(boc).unwrap();
    let mut slice = root.as_slice().unwrap();
    let mut entries = Vec::new();
    for _ in 0..slice.load_uint(24).unwrap() {
        let below = slice.load_reference_as_slice().unwrap();
        entries.push(decode_entry(slice));
        slice = below;
    }
    entries.reverse();
    entries
}

fn decode_entry(mut slice: CellSlice<'_>) -> Entry {
    match slice.get_u8(0).unwrap() {
        6 => tycho_vm::SafeRc::new_dyn_value(tycho_vm::ExcQuitCont).into(),
        7 => {
            let length = slice.load_uint(24).unwrap() & 0xffff;
            let mut items = Vec::new();
            for left in (0..length).rev() {
                let last = slice.get_reference_as_slice(slice.size_refs() - 1).unwrap();
                items.push(decode_entry(last));
                match left {
                    0 => {}
                    1 => slice.only_first(0, 1).unwrap(),
                    _ => slice = slice.get_reference_as_slice(0).unwrap(),
                }
            }
            Entry::tuple(items.into_iter().rev())
        }
        _ => Stack::load_stack_value(&mut slice).unwrap().into(),
    }
}

/// Asserts that every get method has the same exit code, gas, steps and stack here as on the emulator.
/// Returns how many of them the emulator could run.
pub fn assert_agree(cases: &[Case], config: Option<&Config>) -> usize {
    let mut differences = std::collections::BTreeMap::<&str, Vec<String>>::new();
    let (mut refused, mut succeeded) = (Vec::new(), 0);
    for (case, answer) in cases.iter().zip(run(cases, config, 2)) {
        let ours = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| case.invocation().run()));
        let ours = ours.map_or("a panic".into(), |ours| summary(ours.exit_code, ours.gas, ours.steps, &ours.stack));
        let official = match answer {
            Ok(answer) => {
                succeeded += usize::from(answer.exit_code == 0);
                summary(answer.exit_code, answer.gas, answer.steps, &decode_stack(&answer.stack.unwrap()))
            }
            Err(error) if ours != "a panic" => {
                refused.push(format!("{}: {error:.200}", case.name));
                continue;
            }
            Err(error) => error,
        };
        if ours != official {
            let (code, arguments) = (Entry::slice(case.code.clone()).to_string(), format!("{:?}", case.arguments));
            let limit = case.gas_limit;
            let report =
                format!("{code:.200} (gas {limit}) on {arguments:.600}\n  ours: {ours:.400}\n   TON: {official:.400}");
            differences.entry(&case.name).or_default().push(report);
        }
    }
    let count: usize = differences.values().map(Vec::len).sum();
    println!(
        "{} cases: {succeeded} exit with 0, {} have no official answer, {count} differ",
        cases.len(),
        refused.len()
    );
    refused.iter().take(5).for_each(|refusal| println!("no answer for {refusal}"));
    for (name, reports) in &differences {
        println!("{name} ({}): {}", reports.len(), reports.iter().min_by_key(|report| report.len()).unwrap());
    }
    assert_eq!(count, 0, "cases differ from the emulator");
    cases.len() - refused.len()
}

fn summary(exit_code: i32, gas: u64, steps: u64, stack: &[Entry]) -> String {
    format!("exit {exit_code}, gas {gas}, steps {steps}, {stack:?}")
}
