//! The module is `Squares.cs` at -O2. It holds nothing of the .NET class library: its start only calls `Main` and
//! exits, and its static data is all zeros.

use serde_json::Value;
use stackmark_interop::Interface;
use stackmark_interop::recording::Recording;
use stackmark_interop::tape::{Crossing, Event, events};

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

/// The loader has saved two calls of `examples/shop`. Its module holds parts of the class library, and is not kept.
#[test]
fn a_recording_of_calls_of_version_1() {
    let recording = Recording::read(include_bytes!("calls-1.rec")).unwrap();
    let [instance] = &recording.instances[..] else { panic!("expected one instance") };
    assert!(recording.has_end && instance.name == "Shop");
    assert_eq!(instance.calls.iter().map(|call| call.has_returned).collect::<Vec<_>>(), [true, false]);
    let [block, number] = [Event::Value(Crossing::Block(b"t\0e\0a\0")), Event::Value(Crossing::Number(3.0))];
    assert_eq!(events(&instance.tape).take(3).collect::<Vec<_>>(), [Event::Call(0), block, number]);
}

/// The file has only the section `stackmark.interface` of that module.
#[test]
fn an_interface_of_version_1() {
    let Interface { exports, imports } = Interface::of(include_bytes!("interface-1.wasm")).unwrap().unwrap();
    let exports: Vec<_> = exports.iter().map(ToString::to_string).collect();
    assert_eq!(exports, ["Shop.Prices.Quote(string item, int count, string currency)"]);
    let [import] = &imports[..] else { panic!("expected one import") };
    assert_eq!((import.module.as_deref(), import.name.as_str()), (Some("bank"), "rate"));
    assert_eq!(import.signature.result.unwrap().to_string(), "double");
}
