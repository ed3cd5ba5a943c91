//! The module is `Squares.cs` at -O2. It holds nothing of the .NET class library: its start only calls `Main` and
//! exits, and its static data is all zeros.

use serde_json::Value;

use crate::stackmark;

#[test]
fn a_module_of_version_1() {
    assert_eq!(stackmark("run Squares.wasm")[0]["exit_code"], 0);
    let records = stackmark("dump Squares.wasm --method Main");
    let count = |kind: &str| records.iter().filter(|it| it["record"] == kind).count();
    assert_eq!([count("root"), count("funclet"), count("var")], [1, 1, 5]);
    assert_eq!(stackmark("verify Squares.wasm")[0]["wrong"], 0);
}

#[test]
fn a_wasm_map_of_version_1() {
    let value = |step: &Value, name: &str| {
        step["variables"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap()["value"].clone()
    };
    let steps = stackmark("trace Squares.wasm");
    let squared = steps.iter().filter(|step| step["function"] == "Squares.Square").map(|step| value(step, "side"));
    let mut sides: Vec<_> = squared.collect();
    sides.dedup();
    assert_eq!(sides, ["2", "3", "4"]);
    let in_finally = steps.iter().find(|step| step["line"] == 23).unwrap();
    assert_eq!(value(in_finally, "range"), "Range { From: 2, Total: 29 }");
    assert_eq!(stackmark("coverage Squares.wasm --line Squares.cs:19")[0]["hits"], 3);
}
