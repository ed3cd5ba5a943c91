//! `stackmark export`, read by the tools that its formats are for.
#![cfg(feature = "ton")]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, node, stackmark, workspace_root};
use tempfile::TempDir;

const WALLET: &str = "examples/jetton/wallet.tolk";

fn scratch() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

fn stackmark(args: &[&str], out: &Path) -> Ran {
    stackmark!().in_folder(workspace_root()).with_pinned_compilers().command(args).arg("--out").arg(out).run()
}

/// The file's path and its content.
fn export(program: &str, format: &str, folder: &TempDir) -> (PathBuf, Value) {
    let file = folder.path().join("export.json");
    stackmark(&["export", program, "--format", format], &file).succeeds();
    let content = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    (file, content)
}

fn items(array: &Value) -> &[Value] {
    array.as_array().unwrap()
}

/// The text at a location of `ton-source-map`, from the file that the export embeds.
fn text_at(high_level: &Value, place: &Value) -> String {
    let file = items(&high_level["files"]).iter().find(|file| file["path"] == place["file"]).unwrap();
    let [line, column, length] = ["line", "column", "length"].map(|key| place[key].as_u64().unwrap() as usize);
    let lines = file["content"].as_str().unwrap().split_inclusive('\n');
    lines.skip(line).flat_map(str::chars).skip(column).take(length).collect()
}

#[test]
fn the_package_finds_the_source_of_every_logged_step() {
    let folder = scratch();
    let (file, exported) = export(WALLET, "ton-source-map", &folder);
    let high_level = &exported["highlevelMapping"];
    assert_eq!([&high_level["language"], &high_level["compiler_version"]], ["tolk", "1.4.2"]);
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/ton-source-map.cjs");
    let report: Value = serde_json::from_str(&node().arg(script).arg(file).run().succeeds().stdout).unwrap();
    assert_eq!(report["balances"], json!([747, 250]));

    let source_of = |step: &Value| items(&step["found"]).last().unwrap().clone();
    for (execution, exit_code, instruction, function, text) in [
        ("mint", 0, "POP c4", "Wallet.save", "contract.setData(self.toCell())"),
        ("transfer", 0, "DIV/MOD 6", "feeFor", "mulDivCeil(amount, FEE_PERCENT, 100)"),
        (
            "theft",
            701,
            "THROWIFNOT 701",
            "onInternalMessage",
            "assert (in.senderAddress == wallet.owner) throw ERR_NOT_OWNER",
        ),
        (
            "overdraft",
            704,
            "THROWIFNOT 704",
            "Wallet.debit",
            "assert (amount <= self.balance) throw ERR_BALANCE_TOO_LOW",
        ),
    ] {
        assert_eq!(report[execution]["exitCode"], exit_code);
        let steps = items(&report[execution]["steps"]);
        for step in steps {
            let dispatches =
                ["SETCP", "DICT"].iter().any(|name| step["instruction"].as_str().unwrap().starts_with(name));
            assert_eq!(items(&step["found"]).is_empty(), dispatches, "{execution}: {step}");
            assert_eq!(step["foundInLowerCase"], items(&step["found"]).len());
        }
        let source = source_of(steps.iter().find(|step| step["instruction"] == instruction).unwrap());
        assert_eq!(text_at(high_level, &source["loc"]), text);
        assert_eq!(source["context"]["containing_function"], function);
    }

    let steps = items(&report["overdraft"]["steps"]);
    assert_eq!(
        source_of(steps.last().unwrap())["context"],
        json!({
            "containing_function": "Wallet.debit",
            "description": {
                "ast_kind": "ast_assert_statement",
                "is_assert_throw": true,
                "condition": "amount <= self.balance",
            },
            "inlining": { "containing_func_inline_mode": 3, "inlined_to_func": "Wallet.payForTransfer" },
        })
    );

    // Read from the top of the stack, as the format's consumers do, every location names the right values.
    let mut seen = BTreeSet::new();
    for step in steps {
        let stack = step["stack"].as_str().unwrap().replace(" bits: ", "").replace(" refs: ", "");
        for location in items(&step["found"]) {
            let function = location["context"]["containing_function"].as_str().unwrap();
            let named = items(&location["variables"]).iter().rev().zip(stack.rsplit(' '));
            let amounts = named.filter(|(variable, _)| variable["type"] == "coins");
            seen.extend(
                amounts.map(|(variable, value)| format!("{function}: {}={value}", variable["name"].as_str().unwrap())),
            );
        }
    }
    assert_eq!(
        Vec::from_iter(seen),
        [
            "Wallet.debit: amount=101",
            "Wallet.debit: self.balance=100",
            "Wallet.debit: self.feesPaid=0",
            "Wallet.payForTransfer: amount=100",
            "Wallet.payForTransfer: fee=1",
            "Wallet.payForTransfer: self.balance=100",
            "Wallet.payForTransfer: self.feesPaid=0",
            "feeFor: amount=100",
            "simulateTransfer: amount=100",
            "simulateTransfer: balance=100",
            "simulateTransfer: wallet.balance=100",
            "simulateTransfer: wallet.feesPaid=0",
        ]
    );
}

#[test]
fn identical_cells_list_every_copy() {
    let (_, exported) = export("examples/cases/twins.tolk", "ton-source-map", &scratch());
    let locations = &exported["highlevelMapping"]["locations"];
    let cells = exported["assemblyMapping"]["cells"].as_object().unwrap().values();
    let products =
        Vec::from_iter(cells.flat_map(|cell| items(&cell["instructions"])).filter(|i| i["name"] == "MULCONST"));
    assert_eq!(products.len(), 1);

    let function = |id: &Value| locations[id.as_u64().unwrap() as usize]["context"]["containing_function"].as_str();
    let mut functions = Vec::from_iter(items(&products[0]["debugSections"]).iter().filter_map(function));
    functions.dedup();
    assert_eq!(functions, ["cc", "dd"]);
}

/// A program with a global, a wide union and a name that is not ASCII.
fn small_program(folder: &TempDir) -> String {
    let file = folder.path().join("small.tolk");
    let source = "global total: int\n@noinline\nfun add(a: int, b: int) {\n    /* é */ return a + b;\n}\n\
                  fun main(x: int | slice) { total = (x is int) ? add(x, 1) : 0; return x }\n";
    fs::write(&file, source).unwrap();
    file.to_str().unwrap().to_owned()
}

#[test]
fn tolk_v1_has_the_proposed_form() {
    let folder = scratch();
    let (_, exported) = export(&small_program(&folder), "tolk-v1", &folder);
    assert_eq!([&exported["version"], &exported["language"], &exported["compiler_version"]], ["1", "tolk", "1.4.2"]);
    assert_eq!(exported["globals"], json!([{ "name": "total", "type": "int" }]));
    let locations = items(&exported["locations"]);
    assert!(locations.iter().enumerate().all(|(index, location)| location["idx"] == index));

    let in_add = |kind: &str| {
        let context = |at: &&Value| at["context"]["func_name"] == "add" && at["context"]["ast_kind"] == kind;
        locations.iter().find(context).unwrap()
    };
    let entry = in_add("ast_function_declaration");
    let file = items(&exported["files"]).iter().find(|file| file["is_stdlib"] == false).unwrap();
    assert_eq!(
        *entry,
        json!({
            "idx": entry["idx"],
            "loc": { "file": file["path"], "line": 3, "col": 4, "line_offset": 0, "length": 3 },
            "vars": [{ "name": "a", "type": "int" }, { "name": "b", "type": "int" }],
            "context": {
                "is_entry": true,
                "ast_kind": "ast_function_declaration",
                "func_name": "add",
                "func_inline_mode": 4,
            },
        })
    );
    let sum = in_add("ast_binary_operator");
    assert_eq!([&sum["loc"]["line"], &sum["loc"]["col"], &sum["loc"]["length"]], [4, 19, 5]);
    let cells = exported["assembly_mapping"]["cells"].as_object().unwrap().values();
    let add = cells.flat_map(|cell| items(&cell["instructions"])).find(|found| found["name"] == "ADD").unwrap();
    assert_eq!(items(&add["debugSections"]).last(), Some(&sum["idx"]));
}

#[test]
fn an_artifact_exports_only_with_its_own_map() {
    let folder = scratch();
    for program in ["examples/cases/twins.tolk", "examples/cases/folded.tolk"] {
        stackmark(&["build", program], folder.path()).succeeds();
    }
    let artifact = folder.path().join("twins.boc");
    let artifact = artifact.to_str().unwrap();
    let (file, from_artifact) = export(artifact, "tolk-v1", &folder);
    assert_eq!(from_artifact, export("examples/cases/twins.tolk", "tolk-v1", &folder).1);

    let over_its_map = stackmark(&["export", artifact, "--format", "tolk-v1"], &folder.path().join("twins.map.json"));
    over_its_map.ends(2);

    fs::copy(folder.path().join("folded.boc"), artifact).unwrap();
    let before = fs::read(&file).unwrap();
    let of_other_code = stackmark(&["export", artifact, "--format", "ton-source-map"], &file);
    of_other_code.ends(2).assert_warns(from_artifact["code_hash"].as_str().unwrap());
    assert_eq!(fs::read(&file).unwrap(), before);
}

#[test]
fn globals_and_unions_are_described() {
    let folder = scratch();
    let high_level = &export(&small_program(&folder), "ton-source-map", &folder).1["highlevelMapping"];
    assert_eq!(text_at(high_level, &high_level["globals"][0]["loc"]), "total");
    let main =
        items(&high_level["locations"]).iter().find(|at| at["context"]["containing_function"] == "main").unwrap();
    assert_eq!(main["context"]["event"], "EnterFunction");
    assert_eq!(
        main["variables"],
        json!([
            { "name": "x.USlot1", "type": "unknown", "possible_qualifier_types": ["int", "slice"] },
            { "name": "x.UTag", "type": "int" },
        ])
    );
}
