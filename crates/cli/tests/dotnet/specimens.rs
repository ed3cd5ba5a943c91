//! On crossgen2's own images.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use stackmark_testbed::{Corpus, Trial, dotnet};

use crate::{folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    let trial = |name: &str, test: fn(&Path)| {
        Corpus::SHARED.trial(&format!("specimens::{name}"), move |shared| test(&shared.join("dotnet/specimens")))
    };
    vec![
        trial("the_v8_trace_resolves", the_v8_trace_resolves),
        trial("a_wasmtime_trace_resolves_among_other_frames", a_wasmtime_trace_resolves_among_other_frames),
        trial("a_frame_finds_its_image_in_a_folder", a_frame_finds_its_image_in_a_folder),
        trial("every_engines_frames_resolve", every_engines_frames_resolve),
        trial("a_frame_of_another_module_is_left_alone", a_frame_of_another_module_is_left_alone),
        trial("fingerprinted_files_find_each_other", fingerprinted_files_find_each_other),
        trial("without_debug_information_methods_are_still_named", without_debug_information_methods_are_still_named),
        trial("a_pdb_of_another_build_is_refused", a_pdb_of_another_build_is_refused),
        trial("dump_says_that_there_are_no_wasm_variables", dump_says_that_there_are_no_wasm_variables),
        trial("lookup_goes_both_ways", lookup_goes_both_ways),
    ]
}

fn essentials(frames: Vec<Value>) -> Value {
    frames.iter().map(|frame| json!([frame["function"], frame["file"], frame["line"], frame["exact"]])).collect()
}

fn copy(specimens: &Path, names: &[&str], trace: &str) -> tempfile::TempDir {
    let folder = folder_of(&[("trace.txt", trace.as_bytes())]);
    for name in names {
        fs::write(folder.path().join(name), fs::read(specimens.join(name)).unwrap()).unwrap();
    }
    folder
}

fn the_v8_trace_resolves(specimens: &Path) {
    const METHOD: &str = "Specimen.Frames.LocallocAndFinally";
    let trace = fs::read_to_string(specimens.join("v8-trace.txt")).unwrap();
    for trace in [format!("\u{FEFF}{}", trace.replace('\n', "\r\n")), trace] {
        let folder = copy(specimens, &["Frames.wasm", "Frames.pdb"], &trace);
        let frames =
            stackmark(folder.path(), "symbolicate trace.txt --with Frames.wasm --json").succeeds().json_lines();
        assert_eq!(essentials(frames), json!([[METHOD, "/_/Frames.cs", 93, true], [METHOD, null, null, false]]));
        assert_eq!(
            stackmark(folder.path(), "symbolicate trace.txt --with Frames.wasm")
                .succeeds()
                .stdout
                .lines()
                .collect::<Vec<_>>(),
            [
                "RuntimeError: null function or function signature mismatch",
                &format!("    at {METHOD} [funclet 0] in /_/Frames.cs:93 (wasm-function[10]:0x18a4)"),
                &format!(
                    "    at {METHOD}, line unknown: the compiler gives this code no line (wasm-function[9]:0x1801)"
                ),
            ]
        );
    }
}

fn a_wasmtime_trace_resolves_among_other_frames(specimens: &Path) {
    let trace = "error while executing at wasm backtrace:
    0:   0x17ca - <unknown>!<wasm function 9>
    1:   0x246d - <unknown>!<wasm function 27>
    2:   0x17ca - dotnet.native.wasm!InterpExecMethod
    3:   0x17ca - <unknown>!<wasm function 7001>";
    let folder = copy(specimens, &["Frames.wasm", "Frames.pdb"], trace);
    let frames = stackmark(folder.path(), "symbolicate trace.txt --with Frames.wasm --json").succeeds().json_lines();
    let foreign = json!([null, null, null, false]);
    let moved_call = json!(["Specimen.Frames.<Later>d__20.MoveNext", "/_/Frames.cs", 177, false]);
    let confirmed = json!(["Specimen.Frames.LocallocAndFinally", "/_/Frames.cs", 89, true]);
    assert_eq!(essentials(frames), json!([confirmed, moved_call, foreign, foreign]));
    let text = stackmark(folder.path(), "symbolicate trace.txt --with Frames.wasm").succeeds().stdout;
    assert!(text.contains("Frames.cs:177, approximate") && text.ends_with("<wasm function 7001>\n"), "{text}");
}

/// The stripped image has the same code at the same offsets, so only the module's name or size tells them apart.
fn a_frame_finds_its_image_in_a_folder(specimens: &Path) {
    let modules = ["wasm://wasm/00018b02", "https://example.com/Frames.wasm?v=2", "wasm://wasm/0"];
    let trace = modules.map(|module| format!("at {module}:wasm-function[10]:0x18a4\n")).concat();
    let folder = copy(specimens, &["Frames.wasm", "Frames.stripped.wasm", "Frames.il.wasm", "Frames.pdb"], &trace);
    let frames = stackmark(folder.path(), "symbolicate trace.txt --with . --json").succeeds().json_lines();
    assert_eq!(frames.iter().map(|frame| frame["line"].as_u64()).collect::<Vec<_>>(), [Some(93), Some(93), None]);
    assert_eq!(frames[2]["reason"], "the frame fits several images");
    stackmark(specimens, "symbolicate v8-trace.txt --with Frames.debug.wasm").ends(1);
}

fn every_engines_frames_resolve(specimens: &Path) {
    const METHOD: &str = "Specimen.Frames.LocallocAndFinally";
    let with_offsets = [
        "@https://example.com/_framework/Frames.k3j2h1g0f9.wasm:wasm-function[10]:0x18a4",
        "    at <anonymous> (wasm://wasm/00018b02:1:6309)",
        "$func10 @ Frames.wasm:0x18a4",
        "    at Frames-Bx-3a9_z.wasm:0x18a4",
        "    0:   0x18a4 - LocallocAndFinally",
    ];
    let without = ["10@wasm-function[10]", "<?>.wasm-function[9]@[wasm code]"];
    let folder = copy(specimens, &["Frames.wasm", "Frames.pdb"], &[&with_offsets[..], &without].concat().join("\n"));
    let frames = stackmark(folder.path(), "symbolicate trace.txt --with Frames.wasm --json").succeeds().json_lines();
    assert_eq!([&frames[5]["funclet"], &frames[6]["funclet"]], [&json!(0), &Value::Null]);
    let expected = [vec![json!([METHOD, "/_/Frames.cs", 93, true]); 5], vec![json!([METHOD, null, null, false]); 2]];
    assert_eq!(essentials(frames), json!(expected.concat()));
}

/// Each of these has the index and the offset of a call in the image.
fn a_frame_of_another_module_is_left_alone(specimens: &Path) {
    let trace = "    at https://example.com/dotnet.native.k3j2h1g0f9.wasm:wasm-function[10]:0x18a4
    at https://example.com/Frames.Other.wasm:wasm-function[10]:0x18a4
    at wasm://wasm/dotnet.native.wasm-00bedc36:wasm-function[10]:0x18a4
    0:   0x18a4 - InterpExecMethod
    at blob:https://example.com/1:wasm-function[10]:0x18a4
    at blob:https://example.com/1:wasm-function[7001]:0x18a400
";
    let folder = copy(specimens, &["Frames.wasm", "Frames.pdb"], trace);
    let ran = stackmark(folder.path(), "symbolicate trace.txt --with Frames.wasm").ends(1);
    ran.assert_warns("some frames are of the module Frames.Other");
    assert_eq!(ran.stdout, trace);
}

fn fingerprinted_files_find_each_other(specimens: &Path) {
    let read = |name: &str| fs::read(specimens.join(name)).unwrap();
    let folder = folder_of(&[
        ("Frames.aaaaaaaaa1.wasm", &read("composite/Frames.wasm")),
        ("Frames.r2r.bbbbbbbbb2.wasm", &read("composite/Frames.r2r.wasm")),
        ("Frames.ccccccccc3.pdb", &read("Frames.pdb")),
    ]);
    let found = stackmark(folder.path(), "lookup Frames.aaaaaaaaa1.wasm Frames.cs:55 --json").succeeds().json();
    let address = found["matches"][0]["address"].as_str().unwrap();
    let frame = |fingerprint| format!("at https://example.com/Frames.r2r.{fingerprint}.wasm:{address}\n");
    fs::write(folder.path().join("trace.txt"), frame("bbbbbbbbb2") + &frame("ddddddddd4")).unwrap();
    let frames = stackmark(folder.path(), "symbolicate trace.txt --with . --json").succeeds().json_lines();
    assert_eq!([&frames[0]["line"], &frames[1]["function"]], [&json!(55), &Value::Null]);
}

fn without_debug_information_methods_are_still_named(specimens: &Path) {
    let folder = copy(specimens, &["Frames.wasm", "Frames.stripped.wasm"], "at wasm-function[10]:0x18a4");
    for (image, advice) in
        [("Frames.stripped.wasm", "-p:PublishReadyToRunStripDebugInfo=false"), ("Frames.wasm", "--pdb")]
    {
        let ran = stackmark(folder.path(), &format!("symbolicate trace.txt --with {image} --json"));
        ran.assert_warns(advice);
        assert_eq!(
            essentials(ran.succeeds().json_lines()),
            json!([["Specimen.Frames.LocallocAndFinally", null, null, false]])
        );
    }
    stackmark(specimens, "dump Frames.stripped.wasm").ends(2).assert_warns("-p:PublishReadyToRunStripDebugInfo=false");
    stackmark(specimens, "dump Frames.il.wasm").ends(2).assert_warns("holds only IL");
    stackmark(specimens, "symbolicate v8-trace.txt --with Frames.linux-x64.dll")
        .ends(2)
        .assert_warns("is for x64, not wasm");
}

fn a_pdb_of_another_build_is_refused(specimens: &Path) {
    let folder = copy(specimens, &["Frames.wasm"], "at wasm-function[10]:0x18a4");
    dotnet().compile(
        &specimens.join("Frames.cs"),
        &folder.path().join("Frames.dll"),
        &["-t:library", "-debug:portable"],
    );
    for line in ["dump Frames.wasm", "symbolicate trace.txt --with Frames.wasm", "lookup Frames.wasm 0x18a4"] {
        stackmark(folder.path(), line).ends(2).assert_warns("Frames.pdb: the PDB belongs to another build");
    }
    stackmark(specimens, "dump Frames.debug.wasm --pdb Frames.pdb")
        .ends(2)
        .assert_warns("the PDB belongs to another build");
    fs::write(folder.path().join("right.pdb"), fs::read(specimens.join("Frames.pdb")).unwrap()).unwrap();
    assert!(
        stackmark(folder.path(), "symbolicate trace.txt --pdb right.pdb --with Frames.wasm")
            .succeeds()
            .stdout
            .contains(":93")
    );
}

fn dump_says_that_there_are_no_wasm_variables(specimens: &Path) {
    const NOTE: &str = "holds no wasm variable records";
    for line in ["dump Frames.wasm", "dump Frames.wasm --summary", "dump composite --json"] {
        assert!(stackmark(specimens, line).succeeds().stdout.contains(NOTE), "{line}");
    }
    let native = stackmark(specimens, "dump Frames.linux-x64.dll --method Structs").succeeds().stdout;
    assert!(native.contains("var 0 input [0x00,0x13) VLT_REG_REG rdi xmm0\n") && !native.contains(NOTE), "{native}");
    // The descriptor lacks the two globals, which matters only where there are packed registers.
    let line = "verify Frames.wasm Frames.debug.wasm composite --descriptor ../coreclr-wasm-descriptor.json --json";
    let report = &stackmark(specimens, line).succeeds().json_lines()[0];
    assert_eq!([&report["bounds"], &report["wrong"]], [242 + 376 + 242, 0]);
}

fn lookup_goes_both_ways(specimens: &Path) {
    let matches = |place: &str| {
        stackmark(specimens, &format!("lookup Frames.wasm {place} --json")).succeeds().json_lines()[0]["matches"]
            .clone()
    };
    let call = matches("wasm-function[5]:0x1437")[0].clone();
    assert_eq!(call["instruction"], "call_indirect (type 3)");
    assert_eq!(
        essentials(vec![call["frames"][0].clone()]),
        json!([["Specimen.Frames.Tracked", "/_/Frames.cs", 55, true]])
    );
    assert!(matches("Frames.cs:55").as_array().unwrap().contains(&call));
    assert_eq!(matches("Tracked+0x80"), json!([call]));
    stackmark(specimens, "lookup Frames.wasm wasm-function[4]:0x1437").ends(2).assert_warns("is not in function 4");
    stackmark(specimens, "lookup Frames.wasm 0x1438")
        .ends(2)
        .assert_warns("inside the instruction that starts at 0x1437");
    let listing = stackmark(specimens, "show Frames.wasm --function Tracked").succeeds().stdout;
    assert!(listing.contains("return At(90055) * sum + right;") && listing.contains("i32.const 90055"), "{listing}");
}
