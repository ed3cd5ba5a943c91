//! The ReadyToRun tables of our own modules, for the methods of `records/Cases.cs`.
//!
//! `Cases.dump` has their complete records. `STACKMARK_BLESS=1` rewrites it: read the difference beside `stackmark
//! show`. The other tests hold whatever the offsets are, so they also judge a new snapshot.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use serde_json::Value;
use stackmark_r2r::{Detail, Files, Image, Options};
use stackmark_testbed::{Run, Trial, assert_snapshot, dotnet, trials, wasi_on_node};
use tempfile::TempDir;
use wasmparser::{Validator, WasmFeatures};

use crate::exports::{self, LEVELS};
use crate::{beside, folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![
        the_records_are_exactly_those_of_the_snapshot,
        the_cases_run_and_verify_with_or_without_their_assembly,
        every_record_fits_its_variable_at_both_levels,
        each_shape_reaches_its_frame_through_its_own_local,
        an_optimized_variable_has_the_ranges_in_which_it_exists,
        a_constant_null_and_a_vector_have_records,
        no_local_could_have_a_v128_record,
        a_local_ends_with_its_block,
        references_are_listed_while_a_collection_runs,
        two_objects_and_a_null_are_in_the_slots_that_their_records_name,
        a_descriptor_with_other_globals_is_refused,
    ]
}

/// `Cases.wasm` at -O2 and its map, beside the assembly.
fn built() -> &'static Path {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        let hide_folder = format!("-pathmap:{}=.", beside("records").display());
        let options = ["-debug:portable", "-embed", &hide_folder];
        dotnet().compile(&beside("records/Cases.cs"), &folder.path().join("Cases.dll"), &options);
        stackmark(folder.path(), "build Cases.dll --out .").run().succeeds();
        folder
    });
    FOLDER.path()
}

fn json_lines(line: &str) -> Vec<Value> {
    stackmark(built(), line).run().succeeds().json_lines()
}

struct Record {
    name: String,
    range: std::ops::Range<u64>,
    location: String,
}

fn variables(method: &str) -> Vec<Record> {
    let records = json_lines(&format!("dump Cases.wasm --json --method Cases.{method}"));
    let record = |it: &Value| Record {
        name: it["name"].as_str().unwrap().into(),
        range: it["start"].as_u64().unwrap()..it["end"].as_u64().unwrap(),
        location: it["location"].as_str().unwrap().into(),
    };
    records.iter().filter(|it| it["record"] == "var").map(record).collect()
}

/// For the root and each funclet, the native offset and the text of each instruction. A call has its callee's name.
fn code(method: &str) -> Vec<Vec<(u64, String)>> {
    let files = Files::default();
    let image = Image::open(&files, &built().join("Cases.wasm"), &Options::default()).unwrap();
    let method = image.methods_named(&format!("Cases.{method}")).unwrap()[0];
    let text = |text: &str| {
        let callee = text.strip_prefix("call ").map(|index| stackmark_r2r::WasmFunction(index.parse().unwrap()));
        callee.map_or(text, |callee| image.wasm_module().unwrap().name(callee).unwrap()).to_owned()
    };
    let functions = image.disassemble(method, Detail::Text).unwrap().functions;
    functions.iter().map(|it| it.ops.iter().map(|op| (op.native.0.into(), text(&op.text))).collect()).collect()
}

fn the_records_are_exactly_those_of_the_snapshot() {
    let source = fs::read_to_string(beside("records/Cases.cs")).unwrap();
    let cases = source.lines().filter_map(|line| line.strip_prefix("    static ")?.split(['(', ' ']).nth(1));
    let mut records = String::new();
    for case in cases.skip(1).take_while(|&name| name != "Add") {
        let dump = stackmark(built(), &format!("dump Cases.wasm --method Cases.{case}")).run().succeeds().stdout;
        for line in dump.lines().skip(1) {
            // Where a function is in the module depends on the class library.
            let words = line.split(' ').filter(|word| *word != "at" && !word.starts_with("wasm-function["));
            records += &(words.collect::<Vec<_>>().join(" ") + "\n");
        }
    }
    assert_snapshot(&records, beside("records/Cases.dump"));
}

fn the_cases_run_and_verify_with_or_without_their_assembly() {
    wasi_on_node(&built().join("Cases.wasm")).run().succeeds();
    let alone = folder_of(&[]);
    fs::copy(built().join("Cases.wasm"), alone.path().join("Cases.wasm")).unwrap();
    for folder in [built(), alone.path()] {
        let report = stackmark(folder, "verify Cases.wasm --static --json").run().succeeds().json();
        assert!(report["wrong"] == 0 && report["checked"].as_u64() > Some(100), "{report}");
    }
    let dump = stackmark(alone.path(), "dump Cases.wasm --method AddDoubles").run();
    dump.assert_ends(0, &["--assemblies", "method Cases.AddDoubles", "VLT_REG $1 f64", "var 0 [", "VLT_STK2 base=2"]);
    let dump = stackmark(alone.path(), "dump Cases.wasm --method AddDoubles --assemblies").arg(built()).run();
    dump.assert_ends(0, &["var 0 left ["]);
}

/// With the class library's assemblies, each of its records is held against its variable's type too.
fn every_record_fits_its_variable_at_both_levels() {
    for level in LEVELS {
        let mut verify = stackmark(exports::built(), &format!("verify {level}/Debugged.wasm --assemblies"));
        verify.arg(&dotnet().framework).run().assert_ends(0, &[": 0 wrong", "parameters and locals have a location"]);

        let dump = stackmark(exports::built(), &format!("dump Debugged.cs -{level} --method Shop.Count")).run();
        dump.assert_ends(0, &["param 1 step int", "var 2 above [", "Debugged.cs:"]);
    }
}

fn each_shape_reaches_its_frame_through_its_own_local() {
    let cases = [
        ("LeafFrameLocal", "cell", 0, 0),
        ("CallingRoot", "index", 0, 0),
        ("LocallocFrameLocal", "count", 0, 3),
        ("SumWithFinally", "result", 0, 0),
        ("SumWithFinally", "result", 1, 1),
        ("LocallocAcrossFinally", "count", 0, 3),
    ];
    let calls = |method| code(method).concat().iter().any(|op| op.1.starts_with(char::is_uppercase));
    assert!(!calls("LeafFrameLocal") && calls("CallingRoot"));
    for (method, variable, function, local) in cases {
        let home = variables(method).into_iter().rfind(|record| record.name == variable).unwrap().location;
        let offset = u32::from_str_radix(home.strip_prefix("base=2 offset=0x").unwrap(), 16).unwrap();
        let code: Vec<_> = code(method).remove(function).into_iter().map(|(_, text)| text).collect();
        let access =
            |pair: &[String]| pair[0] == format!("local.get {local}") && pair[1].ends_with(&format!("offset={offset}"));
        let stores = |three: &[String]| access(&[three[0].clone(), three[2].clone()]);
        assert!(
            code.windows(2).any(access) || code.windows(3).any(stores),
            "{method} {variable} at {offset}: {code:?}"
        );
    }
}

fn an_optimized_variable_has_the_ranges_in_which_it_exists() {
    let records = variables("OptimizedTrackedVariables");
    let of = |name: &str| records.iter().filter(|record| record.name == name).collect::<Vec<_>>();
    assert!(of("difference").is_empty());
    let [first, second] = of("sum")[..] else { panic!("`sum` has {} ranges", of("sum").len()) };
    assert!(first.range.end < second.range.start && first.location == second.location);
    let code = code("OptimizedTrackedVariables").remove(0);
    let calls: Vec<_> = code.iter().filter(|op| op.1 == "Cases.Add").map(|op| op.0).collect();
    assert!(first.range.contains(&calls[0]) && second.range.contains(&calls[2]), "{calls:?}");
    // Between them, its local holds another variable.
    let raised = of("raised")[0];
    assert!(raised.location == first.location && raised.range == (first.range.end..second.range.start));
    assert_eq!((of("left")[0].range.start, &*of("left")[0].location), (0, "$1 i32"));
}

fn a_constant_null_and_a_vector_have_records() {
    let record_at = |method: &str, variable: &str, callee: &str| {
        let code = code(method).remove(0);
        let call = code.iter().find(|op| op.1.ends_with(callee)).unwrap().0;
        let record = variables(method).into_iter().find(|it| it.name == variable && it.range.contains(&call));
        (record.unwrap_or_else(|| panic!("`{variable}` has no record: {code:?}")).location, code)
    };
    let writes = |code: &[(u64, String)], word: &str| {
        let local = word.strip_prefix('$').unwrap();
        code.iter().any(|op| op.1 == format!("local.set {local}") || op.1 == format!("local.tee {local}"))
    };
    // A local starts as 0, and this one is no parameter.
    let (null, code) = record_at("OptimizedNull", "none", ".Collect");
    let local = null.strip_suffix(" i32").unwrap();
    assert!(!["$0", "$1"].contains(&local) && !writes(&code, local), "{null}: {code:?}");

    let (halves, code) = record_at("OptimizedVector", "pair", "Cases.Add");
    let [low, "i64", high, "i64"] = halves.split(' ').collect::<Vec<_>>()[..] else { panic!("{halves}") };
    let product = code.iter().rposition(|op| op.1 == "i64.mul").unwrap();
    for (operand, half) in code[product - 2..].iter().zip([low, high]) {
        assert_eq!(operand.1, half.replace('$', "local.get "), "{halves}: {code:?}");
    }
}

/// A record has the type of its wasm local. Once a module has `v128` locals, `pair` above must get such a record.
fn no_local_could_have_a_v128_record() {
    let without_vectors = WasmFeatures::default() - WasmFeatures::SIMD - WasmFeatures::RELAXED_SIMD;
    let module = fs::read(built().join("Cases.wasm")).unwrap();
    Validator::new_with_features(without_vectors).validate_all(&module).unwrap();
}

fn a_local_ends_with_its_block() {
    let records = variables("LexicalScopes");
    let [.., seed, first, second] = &records[..] else { panic!("too few records") };
    assert_eq!([&seed.name, &first.name, &second.name], ["seed", "first", "second"]);
    assert!(!first.range.is_empty() && first.range.end <= second.range.start && second.range.end < seed.range.end);
}

fn references_are_listed_while_a_collection_runs() {
    for (method, names) in [("GcLocalAcrossFinally", &["marker"][..]), ("GcSlotIdentity", &["low", "high", "none"])] {
        let listed = json_lines(&format!("dump Cases.wasm --json --method Cases.{method}"));
        let listed: Vec<_> = listed.iter().filter(|it| it["record"] == "gc").map(|it| &it["location"]).collect();
        let collects = code(method).concat().into_iter().find(|op| op.1.ends_with(".Collect")).unwrap().0;
        let records = variables(method);
        for &name in names {
            let record = records.iter().find(|it| it.name == name && it.range.contains(&collects)).unwrap();
            assert!(listed.contains(&&record.location.replace("base=2", "base=frame").into()), "{name}: {listed:?}");
        }
    }
}

/// The debugger reads the slots that the map names, so those must be the records' and hold the right objects.
fn two_objects_and_a_null_are_in_the_slots_that_their_records_name() {
    let map: Value = serde_json::from_slice(&fs::read(built().join("Cases.map.json")).unwrap()).unwrap();
    let steps = json_lines("trace Cases.dll --json");
    let after_collecting = steps.iter().rfind(|step| step["function"] == "Cases.GcSlotIdentity").unwrap();
    let named =
        |list: &Value, name: &str| list.as_array().unwrap().iter().find(|it| it["name"] == name).unwrap().clone();
    for (record, value) in variables("GcSlotIdentity").iter().zip(["17", "29", "null"]) {
        let offset = &named(&map["variables"], &record.name)["pieces"][0]["ranges"][0]["location"]["frame"];
        assert_eq!(record.location, format!("base=2 offset=0x{:02X}", offset.as_u64().unwrap()));
        let shown = named(&after_collecting["variables"], &record.name);
        assert!(shown["state"] == "live" && shown["value"].to_string().contains(value), "{shown}");
    }
}

fn a_descriptor_with_other_globals_is_refused() {
    let mut module = fs::read(built().join("Cases.wasm")).unwrap();
    let count = br#""WasmDebugValueTypeCount":["0x7"#;
    let at = module.windows(count.len()).position(|bytes| bytes == count).unwrap();
    module[at + count.len() - 1] = b'6';
    let folder = folder_of(&[]);
    fs::write(folder.path().join("Cases.wasm"), module).unwrap();
    stackmark(folder.path(), "dump Cases.wasm").run().assert_ends(2, &["WasmDebugValueTypeCount as 6"]);
}
