//! `symbolicate` on the traces that .NET's runtimes print, and on a published Mono app.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use stackmark_testbed::{Corpus, Run, Trial, dotnet, node_24, trials};

use crate::{folder_of, stackmark};

const SOURCE: &str = include_str!("Traced.cs");
const SWITCH: &str = "\"Switch.System.Diagnostics.StackTrace.ShowILOffsets\": true";
/// The comments on the lines of the failure's frames, innermost first.
const FRAMES: [&str; 7] = ["Check", "Fill", "Load", "Prices", "Total(string)", "Total(int)", "Main"];

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        il_offsets_give_the_lines_that_dotnet_gives_with_the_pdb,
        a_frame_without_an_offset_finds_its_overload,
        a_native_frame_is_named_by_the_symbol_file_of_its_build,
    ];
    let on_app = |name: &str, test: fn(&Path)| Corpus::MONO_APP.trial(&format!("dotnet::managed::{name}"), test);
    trials.push(on_app("a_published_app_tells_what_it_can", a_published_app_tells_what_it_can));
    trials.push(on_app("monos_il_offsets_give_lines", monos_il_offsets_give_lines));
    trials
}

fn beside(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dotnet").join(name)
}

fn line_of(comment: &str) -> usize {
    SOURCE.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap() + 1
}

/// The line of each frame that is in `Traced.cs`, and whether it is exact.
fn lines(folder: &Path, trace: &str, options: &str) -> Vec<Value> {
    fs::write(folder.join("trace.txt"), trace).unwrap();
    let frames = stackmark(folder, &format!("symbolicate trace.txt --json {options}")).succeeds().json_lines();
    let own = frames.iter().filter(|frame| frame["file"].as_str().is_some_and(|file| file.ends_with("Traced.cs")));
    own.map(|frame| json!([frame["line"], frame["exact"]])).collect()
}

/// Optimized IL keeps `other` on the stack, so that a runtime reports the first statement of `Fill` for its last.
fn expected_lines(is_optimized: bool) -> Vec<Value> {
    let line = |comment| match comment {
        "Fill" if is_optimized => json!([line_of("Copy"), false]),
        _ => json!([line_of(comment), true]),
    };
    FRAMES.map(line).to_vec()
}

/// A folder with `Traced.dll`, which prints IL offsets, and with its PDB where only Stackmark finds it.
fn published(optimization: &str) -> (tempfile::TempDir, String) {
    let folder = folder_of(&[]);
    let path = |name: &str| folder.path().join(name);
    dotnet().compile(&beside("Traced.cs"), &path("Traced.dll"), &["-debug:portable", optimization]);
    let settings = fs::read_to_string(path("Traced.runtimeconfig.json")).unwrap();
    let settings = settings.replace("\"framework\"", &format!("\"configProperties\": {{{SWITCH}}}, \"framework\""));
    fs::write(path("Traced.runtimeconfig.json"), settings).unwrap();
    let with_lines = dotnet().command().arg(path("Traced.dll")).run().succeeds().stdout;
    fs::rename(path("Traced.pdb"), path("Traced.k3j2h1g0f9.pdb")).unwrap();
    (folder, with_lines)
}

fn il_offsets_give_the_lines_that_dotnet_gives_with_the_pdb() {
    for (optimization, is_optimized) in [("-optimize-", false), ("-optimize+", true)] {
        let (folder, with_lines) = published(optimization);
        let trace = dotnet().command().arg(folder.path().join("Traced.dll")).run().succeeds().stdout;
        assert!(trace.contains(":token 0x") && !trace.contains(":line"), "{trace}");
        let ours = lines(folder.path(), &trace, "--with .");
        assert_eq!(ours, expected_lines(is_optimized), "{trace}");
        let theirs = with_lines.lines().filter_map(|frame| frame.rsplit_once(":line ")?.1.parse().ok());
        assert_eq!(
            ours.iter().map(|frame| frame[0].as_u64().unwrap()).collect::<Vec<_>>(),
            theirs.collect::<Vec<u64>>()
        );

        // In another build, the tokens are those of other methods.
        fs::write(folder.path().join("trace.txt"), trace.replace("token 0x60000", "token 0x60001")).unwrap();
        stackmark(folder.path(), "symbolicate trace.txt --with .").ends(1).assert_warns("of another build");
    }
}

fn a_frame_without_an_offset_finds_its_overload() {
    let (folder, _) = published("-optimize-");
    let trace = "   at Shop`1.Cart[[System.Int32, System.Private.CoreLib, Version=10.0.0.0]].Check()
   at Shop`1.Cart.Total(String )
  at Shop`1+Cart[T].Total (System.Int32 first) [0x0000f] in <filename unknown>:0
  at Shop`1+Cart[T].Total (System.Int32 first) [0x0000f] in <0123456789abcdef0123456789abcdef>:0
   at Other.Total(String name)";
    let expected = [json!([line_of("Check"), true]), json!([null, false]), json!([line_of("Total(int)"), true])];
    assert_eq!(lines(folder.path(), trace, "--with Traced.dll"), expected);
    let ran = stackmark(folder.path(), "symbolicate trace.txt --with Traced.dll");
    let unknown = "Traced.cs, line unknown: the frame has no IL offset (Traced.dll:token 0x6";
    ran.assert_ends(0, &["at Shop`1.Cart.Total(String) in ", unknown, "\n   at Other.Total(String name)\n"]);
    ran.assert_warns("ShowILOffsets");

    fs::remove_file(folder.path().join("Traced.k3j2h1g0f9.pdb")).unwrap();
    stackmark(folder.path(), "symbolicate trace.txt --with .").succeeds().assert_warns("Traced.dll: no PDB was found");
}

fn a_native_frame_is_named_by_the_symbol_file_of_its_build() {
    // Two empty functions, whose `end`s are at 0x18 and 0x1b.
    let module = b"\0asm\x01\0\0\0\x01\x04\x01\x60\0\0\x03\x03\x02\0\0\x0a\x07\x02\x02\0\x0b\x02\0\x0b";
    let trace = "at https://example.com/dotnet.native.k3j2h1g0f9.wasm:wasm-function[1]:0x1b";
    let folder = folder_of(&[("dotnet.native.k3j2h1g0f9.wasm", module), ("trace.txt", trace.as_bytes())]);
    let run = |with: &str| stackmark(folder.path(), &format!("symbolicate trace.txt --with {with}"));
    let list = |text: &str| fs::write(folder.path().join("dotnet.native.js.symbols"), text).unwrap();
    run(".").ends(1).assert_warns("-p:WasmEmitSymbolMap=true");

    list("\u{FEFF}0:start\r\n1:icu::run\\28int\\2c\\20int\\29\r\n");
    for with in [".", "dotnet.native.k3j2h1g0f9.wasm", "dotnet.native.js.symbols"] {
        run(with).assert_ends(0, &["at icu::run(int, int), line unknown: this is native code (wasm-function[1]:0x1b)"]);
    }
    list("0:start\n1:run\n2:more\n");
    run(".").ends(1).assert_warns("it lists the functions of another build");
    list("0:start\nrun\n");
    run(".").ends(2).assert_warns("dotnet.native.js.symbols: line 2 is not of the form INDEX:NAME");

    fs::remove_file(folder.path().join("dotnet.native.js.symbols")).unwrap();
    let names = b"\0\x0d\x04name\x01\x06\x01\x01\x03run";
    fs::write(folder.path().join("dotnet.native.k3j2h1g0f9.wasm"), [&module[..], names].concat()).unwrap();
    run(".").assert_ends(0, &["at run, line unknown"]);
}

/// The app has neither PDBs nor symbols. The function that trapped is one of the runtime's exports.
fn a_published_app_tells_what_it_can(framework: &Path) {
    let trace = "   at System.Text.Json.JsonElement.GetProperty(String)
   at JsonBench.ParseJson(String)
    at cn (http://localhost/_framework/dotnet.runtime.kye8jsctdq.js:3:27633)
    at http://localhost/_framework/dotnet.native.g5yt9ywjlr.wasm:wasm-function[8789]:0x21f119
    at http://localhost/_framework/dotnet.native.g5yt9ywjlr.wasm:wasm-function[90]:0x69fc";
    let folder = folder_of(&[("trace.txt", trace.as_bytes())]);
    let mut command = stackmark_testbed::stackmark!().in_folder(&folder).line("symbolicate trace.txt --json --with");
    let ran = command.arg(framework).run().succeeds();
    let frames: Vec<_> = ran.json_lines().iter().map(|frame| json!([frame["function"], frame["token"]])).collect();
    // The tokens are those that the runtime prints with the switch.
    let managed = [("System.Text.Json.JsonElement.GetProperty", 0x0600_007C), ("JsonBench.ParseJson", 0x0600_0009)];
    assert_eq!(json!(frames), json!([managed[0], managed[1], ["free", null], ["mono_wasm_assembly_find_class", null]]));
    ran.assert_warns("ShowILOffsets");
    ran.assert_warns("MicroBenchmarks.ebffsidfbl.wasm: no PDB was found");
}

fn monos_il_offsets_give_lines(framework: &Path) {
    let folder = folder_of(&[("package.json", br#"{"type": "module"}"#)]);
    for file in fs::read_dir(framework).unwrap().map(|entry| entry.unwrap()) {
        let mut bytes = fs::read(file.path()).unwrap();
        if let Ok(script) = str::from_utf8(&bytes) {
            bytes = script.replace("\"configProperties\": {", &format!("\"configProperties\": {{{SWITCH},")).into();
        }
        fs::write(folder.path().join(file.file_name()), bytes).unwrap();
    }
    let own = folder.path().join("own");
    fs::create_dir(&own).unwrap();
    let assembly = own.join("MicroBenchmarks.dll");
    dotnet().compile_against_core(&beside("Traced.cs"), &assembly, &["-debug:portable", "-optimize+", "-define:MONO"]);
    let trace = node_24().arg(beside("mono.mjs")).arg(folder.path()).arg(&assembly).run().succeeds().stdout;
    let mut expected = expected_lines(true);
    expected.splice(2..5, [json!([line_of("Total(string) without state machines"), true])]);
    assert_eq!(lines(&own, &trace, "--with ."), expected, "{trace}");
}
