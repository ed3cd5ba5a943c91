//! On images from our own writer, and on the installed shared framework.

use std::fs;

use serde_json::json;
use stackmark_r2r::{Register, StackSlot, VarLoc, Version};
use stackmark_testbed::cases::{self, home, image_with, int};
use stackmark_testbed::{Run, Trial, assert_snapshot, dotnet, node, trials};

use crate::{folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![
        dump_lists_the_exact_records,
        verify_reports_each_mutation,
        show_has_the_live_variables,
        a_trace_from_node_resolves,
        each_bad_input_has_its_message,
        the_framework_is_summarized_and_searched,
    ]
}

fn image() -> Vec<u8> {
    cases::image(&cases::all(), |_| {})
}

fn dump_lists_the_exact_records() {
    let biased = image_with("AddDoubles", |method| method.debug.variables[0].location = VarLoc::Reg(Register(4)));
    let folder = folder_of(&[("Cases.wasm", &image()), ("mixed.wasm", &biased)]);
    let dump = stackmark(folder.path(), "dump Cases.wasm").succeeds().stdout;
    let source = cases::source().display().to_string();
    let records: Vec<_> = dump.lines().skip(1).map(|line| line.replace(&source, "Cases.cs") + "\n").collect();
    assert_snapshot(&records.concat(), "tests/dotnet/cases.dump");

    let records =
        stackmark(folder.path(), "dump Cases.wasm --method OptimizedTrackedVariables --json").succeeds().json_lines();
    let sum = json!({
        "record": "var", "variable": "2", "name": "sum", "start": 0x2F, "end": 0x51,
        "kind": "VLT_REG", "location": "$4 i32",
    });
    assert!(records.contains(&sum), "{records:?}");
    stackmark(folder.path(), "dump mixed.wasm")
        .ends(2)
        .assert_warns("in Records.AddDoubles: wasm register 0x4 is not in the packed");
}

fn verify_reports_each_mutation() {
    let base_3 = VarLoc::Stk(StackSlot { base: Register(3), offset: 0x48 });
    let swapped = image_with("GcSlotIdentity", |method| {
        (method.debug.variables[0].location, method.debug.variables[3].location) = (home(0x3C), home(0x48));
    });
    let descriptor =
        |count| json!({ "globals": { "WasmDebugRegisterTypeShift": "0x1d", "WasmDebugValueTypeCount": count } });
    let folder = folder_of(&[
        ("Cases.wasm", &image()),
        ("local.wasm", &image_with("OptimizedTrackedVariables", |method| method.debug.variables[0].location = int(2))),
        ("encoding.wasm", &image_with("GcSlotIdentity", |method| method.debug.variables[0].location = base_3)),
        ("gc-table.wasm", &swapped),
        ("7.json", descriptor(7).to_string().as_bytes()),
        ("6.json", descriptor(6).to_string().as_bytes()),
        ("none.json", br#"{"version":1,"globals":{}}"#),
    ]);
    let run = |line: &str| stackmark(folder.path(), line);

    let report = &run("verify Cases.wasm --static --descriptor 7.json --json").succeeds().json_lines()[0];
    assert_eq!([&report["checked"], &report["wrong"], &report["findings"]], [&json!(57), &json!(0), &json!([])]);
    let share = report["with_record"].as_f64().unwrap() / report["declared"].as_f64().unwrap();
    assert!((0.5..1.0).contains(&share) && report["availability"].is_null(), "{report}");
    for check in ["local", "encoding", "gc-table"] {
        let report = run(&format!("verify {check}.wasm --json")).ends(1).json();
        assert_eq!((&report["wrong"], &report["findings"][0]["check"]), (&json!(1), &json!(check)));
    }
    run("dump encoding.wasm").ends(2).assert_warns("unknown wasm stack base 3");
    for command in ["dump", "verify", "show"] {
        run(&format!("{command} Cases.wasm --descriptor 6.json")).ends(2).assert_warns("WasmDebugValueTypeCount as 6");
        run(&format!("{command} Cases.wasm --descriptor none.json"))
            .ends(2)
            .assert_warns("lacks WasmDebugRegisterTypeShift");
    }
    run("dump Cases.wasm --descriptor Cases.wasm")
        .ends(2)
        .assert_warns("no data descriptor: Cases.wasm is not UTF-8 text");
}

fn show_has_the_live_variables() {
    let folder = folder_of(&[("Cases.wasm", &image())]);
    let listing = stackmark(folder.path(), "show Cases.wasm --function OptimizedTrackedVariables").succeeds().stdout;
    assert!(listing.contains("left=$1 right=$2 sum=$4") && !listing.contains("difference="), "{listing}");
}

/// V8 validates our module, runs the last funclet into its trap, and prints the frame.
fn a_trace_from_node_resolves() {
    const SCRIPT: &str = r#"
        const fs = require("node:fs");
        const global = (mutable) => new WebAssembly.Global({ value: "i32", mutable }, 0);
        const table = new WebAssembly.Table({ element: "anyfunc", initial: 1 });
        const memory = new WebAssembly.Memory({ initial: 1 });
        const globals = { stackPointer: global(true), imageBase: global(false), tableBase: global(false) };
        const webcil = { ...globals, table, memory };
        const { exports } = new WebAssembly.Instance(new WebAssembly.Module(fs.readFileSync("Cases.wasm")), { webcil });
        try { exports.function11(0, 0); } catch (error) { fs.writeFileSync("trace.txt", error.stack); }
    "#;
    let folder = folder_of(&[("Cases.wasm", &image())]);
    node().args(["--eval", SCRIPT]).current_dir(folder.path()).run().succeeds();
    let frames = stackmark(folder.path(), "symbolicate trace.txt --with Cases.wasm --json").succeeds().json_lines();
    assert_eq!([&frames[0]["function"], &frames[0]["funclet"]], [&json!("Records.LocallocAcrossFinally"), &json!(0)]);
}

fn each_bad_input_has_its_message() {
    let whole = image();
    let mut corrupt = whole.clone();
    let header = corrupt.windows(4).position(|window| window == b"RTR\0").unwrap();
    corrupt[header] = b'X';
    let version = |major| cases::image(&cases::all(), |writer| writer.version = Version { major, minor: 0 });
    let files: [(&str, &[u8], &str); 10] = [
        ("il.dll", cases::assembly(), "holds only IL"),
        (
            "stripped.wasm",
            &cases::image(&cases::all(), |writer| writer.strip = true),
            "-p:PublishReadyToRunStripDebugInfo=false",
        ),
        ("new.wasm", &version(35), "version 35.0 is newer"),
        ("old.wasm", &version(8), "version 8.0 is older"),
        ("cut.wasm", &whole[..whole.len() / 2], "cut short"),
        ("cut.dll", &cases::assembly()[..2000], "cut short"),
        ("corrupt.wasm", &corrupt, "corrupt ReadyToRun header"),
        ("other.wasm", b"\0asm\x01\0\0\0", "holds no .NET assembly"),
        ("text.dll", b"hello", "not a .NET image"),
        ("empty.dll", b"", "not a .NET image"),
    ];
    let folder = folder_of(&files.map(|(name, bytes, _)| (name, bytes)));
    let run = |line: &str| stackmark(folder.path(), line);
    for (name, _, message) in files.into_iter().chain([("absent.wasm", &[][..], "cannot read")]) {
        for command in ["dump {}", "dump {} --summary", "verify {}", "show {}", "lookup {} 0x100"] {
            let ran = run(&command.replace("{}", name));
            ran.assert_warns(name);
            ran.ends(2).assert_warns(message);
        }
    }
    fs::write(folder.path().join("Cases.wasm"), whole).unwrap();
    run("dump Cases.wasm --method Nothing").ends(2).assert_warns("no compiled method is named `Nothing`");
    run("dump Cases.wasm --pdb text.dll").ends(2).assert_warns("not a portable PDB");
    run("lookup Cases.wasm 0x1").ends(2).assert_warns("no instruction of a compiled method");
    run("lookup Cases.wasm Other.cs:1").ends(2).assert_warns("Other.cs");
    run("lookup Cases.wasm nonsense").ends(2).assert_warns("names no code");
    run("symbolicate text.dll --with Cases.wasm").ends(2).assert_warns("the input has no wasm frame");
}

fn the_framework_is_summarized_and_searched() {
    let folder = &dotnet().framework;
    let summary = &stackmark(folder, "dump . --summary --json").succeeds().json_lines()[0];
    assert!(summary["unnamed"] == 0 && summary["methods"].as_u64() > Some(100_000), "{summary}");
    if dotnet().runtime_version == "10.0.12" && cfg!(all(target_os = "linux", target_arch = "x86_64")) {
        assert_eq!(
            ["images", "methods", "bounds", "variables"].map(|key| &summary[key]),
            [92, 137_018, 1_124_006, 722_612]
        );
    }

    let by_name =
        stackmark(folder, "lookup System.Private.CoreLib.dll System.Version.get_Major --json").succeeds().json_lines();
    let found = &by_name[0]["matches"][0];
    assert_eq!(found["frames"][0]["function"], "System.Version.get_Major");
    let address = found["address"].as_str().unwrap();
    assert_eq!(
        stackmark(folder, &format!("lookup System.Private.CoreLib.dll {address} --json")).succeeds().json_lines(),
        by_name
    );
}
