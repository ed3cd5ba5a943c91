//! What each command prints with `--json` fits the schema that `stackmark schema` gives for it.

use serde_json::{Map, Value, json};
use stackmark_driver::json_schemas;
use stackmark_testbed::{PATIENCE, Run, node, node_packages};

use crate::binary;

/// These commands wait for a debugger, or need a test suite.
const NOT_RUN: [&str; 2] = ["gdb", "record"];

fn faults(cases: Map<String, Value>) -> Value {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats/validate.cjs");
    let ran = node().arg(script).run_with(&Value::Object(cases).to_string(), PATIENCE).succeeds();
    serde_json::from_str(&ran.stdout).unwrap()
}

#[test]
fn every_command_prints_what_its_schema_says() {
    let out = tempfile::tempdir().unwrap();
    let out = out.path().display();
    std::fs::write(format!("{out}/one.fif"), "<{ 1 PUSHINT }>c").unwrap();
    std::fs::write(format!("{out}/one.tolk"), "fun main() { return 1 }").unwrap();
    std::fs::write(format!("{out}/stack.txt"), "at wasm://wasm/Squares:wasm-function[0]:0x1").unwrap();
    let commands = [
        ("build", format!("build {out}/one.tolk --out {out} --compiler {}", node_packages().display())),
        ("run", format!("run {out}/one.boc")),
        ("run", "run relay-1.rec".into()),
        ("run", "run Squares.wasm".into()),
        ("run-patch", "run relay-1.rec --patch relay.boc".into()),
        ("trace", format!("trace {out}/one.boc")),
        ("trace", "trace relay-1.rec --execution 1".into()),
        ("trace", "trace Squares.wasm".into()),
        ("coverage", "coverage relay-1.rec".into()),
        ("coverage", "coverage Squares.wasm".into()),
        ("coverage-line", format!("coverage {out}/one.boc --line one.tolk:1")),
        ("profile", "profile relay-1.rec".into()),
        ("profile", "profile relay-1.rec --baseline baseline-1.json".into()),
        ("report", format!("report relay-1.rec --out {out}/report.html")),
        ("show", "show relay.boc".into()),
        ("lookup", format!("lookup {out}/one.boc one.tolk:1")),
        ("export", format!("export Squares.wasm --format dwarf --out {out}/dwarf.wasm")),
        ("symbolicate", format!("symbolicate {out}/stack.txt --with Squares.wasm")),
        ("verify", format!("verify relay-1.rec --compiler {}", node_packages().display())),
        ("verify", "verify Squares.wasm".into()),
        ("asm", format!("asm {out}/one.fif --out {out}/assembled.boc")),
        ("disasm", "disasm relay.boc".into()),
        ("dump", "dump Squares.wasm".into()),
        ("dump-summary", "dump Squares.wasm --summary".into()),
    ];

    let mut cases = Map::new();
    for schema in json_schemas() {
        let lines = commands.iter().filter(|(name, _)| *name == schema.name);
        let values: Vec<_> =
            lines.flat_map(|(_, line)| binary().line(&format!("--json {line}")).run().json_lines()).collect();
        assert_eq!(values.is_empty(), NOT_RUN.contains(&schema.name), "{}", schema.name);
        let printed = binary().command(["schema", schema.name]).run().succeeds().stdout;
        cases.insert(schema.name.into(), json!([serde_json::from_str::<Value>(&printed).unwrap(), values]));
    }
    assert_eq!(faults(cases.clone()), json!({}));

    cases["verify"][1][0]["availability"] = json!("all");
    cases["build"][1][0]["extra"] = json!(1);
    assert_eq!(faults(cases).as_object().unwrap().keys().collect::<Vec<_>>(), ["build", "verify"]);
}
