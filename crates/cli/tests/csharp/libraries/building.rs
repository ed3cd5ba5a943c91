//! What `build` makes of a library, and what hosts get from that.

use std::fs;
use std::path::Path;

use serde_json::json;
use stackmark_testbed::{Run, Trial, node, node_24, node_packages, trials};

use super::kinds;
use crate::{folder_of, stackmark};

const USINGS: &str = "using System.Runtime.InteropServices; using System.Runtime.InteropServices.JavaScript;\n";

pub fn trials() -> Vec<Trial> {
    trials![
        every_kind_of_value_crosses_and_nothing_is_recorded_unasked,
        the_loader_works_when_every_allocation_collects,
        typescript_takes_the_declarations,
        a_project_that_adds_is_small_and_replaces_only_its_own_files,
        a_plugin_host_needs_no_loader,
        what_cannot_be_honoured_is_refused,
        an_export_is_called_from_the_command_line,
    ]
}

fn on_node(folder: &Path, script: &str) -> String {
    node_24().current_dir(folder).args(["--input-type=module", "--eval", script]).run().succeeds().stdout
}

fn every_kind_of_value_crosses_and_nothing_is_recorded_unasked() {
    node_24().current_dir(kinds()).arg("calls.mjs").run().succeeds();
}

fn the_loader_works_when_every_allocation_collects() {
    let folder = folder_of(&[("Kinds.cs", include_str!("Kinds.cs")), ("calls.mjs", include_str!("calls.mjs"))]);
    stackmark(folder.path(), "build Kinds.cs -O0 --collect-always").run().succeeds();
    node_24().current_dir(folder.path()).arg("calls.mjs").run().succeeds();

    // This build's loader refuses the other build's module.
    fs::copy(kinds().join("build/Kinds.wasm"), folder.path().join("build/Kinds.wasm")).unwrap();
    let ran = node_24().current_dir(folder.path()).arg("calls.mjs").run();
    ran.assert_ends(1, &["this is not the build of Kinds.wasm that its loader was written for"]);
}

fn typescript_takes_the_declarations() {
    let mut tsc = node();
    tsc.arg(node_packages().join("typescript/bin/tsc")).current_dir(kinds());
    tsc.args("--noEmit --strict --module nodenext --target es2022 typed.mts".split(' ')).run().succeeds();
}

fn a_project_that_adds_is_small_and_replaces_only_its_own_files() {
    let source = format!("{USINGS}public partial class Api {{ [JSExport] static int Add(int a, int b) => a + b; }}");
    let project = include_str!("../../../../../examples/shop/Shop.csproj");
    let folder = folder_of(&[("My lib#1.csproj", project), ("Api.cs", &source), ("kept/My lib#1.mjs", "// Mine")]);
    let build = |out: &str| stackmark(folder.path(), "build --strip --json --out").args([out, "My lib#1.csproj"]).run();

    build("build").succeeds();
    let built = build("build").succeeds().json();
    assert_eq!([&built["loader"], &built["types"]], ["build/My lib#1.mjs", "build/My lib#1.d.ts"]);
    assert!(fs::metadata(folder.path().join("build/My lib#1.wasm")).unwrap().len() < 40_000);
    let script = "import { load } from './build/My%20lib%231.mjs'; console.log((await load()).Api.Add(2, 3))";
    assert_eq!(on_node(folder.path(), script), "5\n");

    build("kept").assert_refuses("a source");
    assert_eq!(fs::read_dir(folder.path().join("kept")).unwrap().count(), 1);
    assert_eq!(fs::read_to_string(folder.path().join("kept/My lib#1.mjs")).unwrap(), "// Mine");
}

fn a_plugin_host_needs_no_loader() {
    let source = r#"
        public static unsafe class Plugin
        {
            [DllImport("env", EntryPoint = "log"), WasmImportLinkage] static extern void Log(byte* text, nint length);
            [UnmanagedCallersOnly(EntryPoint = "alloc")] static void* Alloc(nuint size) => NativeMemory.Alloc(size);

            [UnmanagedCallersOnly(CallConvs = [typeof(System.Runtime.CompilerServices.CallConvCdecl)], EntryPoint = "shout")]
            static sbyte Shout(byte* text, int length)
            {
                for (int at = 0; at < length; at++) text[at] -= 32;
                Log(text, length);
                return -1;
            }
        }"#;
    let folder = folder_of(&[("Plugin.cs", &format!("{USINGS}{source}"))]);
    stackmark(folder.path(), "build Plugin.cs").run().succeeds();
    let host = "
        import fs from 'node:fs';
        import { WASI } from 'node:wasi';
        const wasi = new WASI({ version: 'preview1' });
        const at = (address, length) => Buffer.from(instance.exports.memory.buffer, address, length);
        const imports = { ...wasi.getImportObject(), env: { log: (...text) => console.log(String(at(...text))) } };
        const { instance } = await WebAssembly.instantiate(fs.readFileSync('build/Plugin.wasm'), imports);
        wasi.initialize(instance);
        const text = instance.exports.alloc(3);
        at(text, 3).write('tea');
        console.log(instance.exports.shout(text, 3));";
    assert_eq!(on_node(folder.path(), host), "TEA\n-1\n");
}

fn what_cannot_be_honoured_is_refused() {
    let cases = [
        (
            "[JSExport] static Task<int> Later() => Task.FromResult(1);",
            "cannot export A.Later: its result is of type Task<int>",
        ),
        ("[JSExport] static void F(int x) { } [JSExport] static void F(string x) { }", "JavaScript has no overloads"),
        ("[JSExport] void Own() { }", "cannot export A.Own: it is not static"),
        (r#"[UnmanagedCallersOnly(EntryPoint = "memory")] static void M() { }"#, "the module itself exports `memory`"),
        (r#"[JSImport("log")] static partial void Log();"#, "cannot import A.Log: name the module that has `log`"),
        (
            r#"[DllImport("env"), WasmImportLinkage] static extern void Log(string text);"#,
            "parameter `text` is of type string",
        ),
        ("static void Hidden() { }", "has no Main method and nothing to export"),
    ];
    for (members, cause) in cases {
        let folder = folder_of(&[("A.cs", &format!("{USINGS}public partial class A {{ {members} }}"))]);
        stackmark(folder.path(), "build A.cs").run().assert_refuses(cause);
    }
}

fn an_export_is_called_from_the_command_line() {
    let call = |line: &str| stackmark(kinds(), &format!("run build/Kinds.wasm --json {line}")).run();
    let result = |line: &str| call(line).succeeds().json()["result"].clone();
    assert_eq!(result("--call Kinds.State.Add -- -1"), json!(["99"]));
    assert_eq!(result("--call Echo.Halves -- [3,-1]"), json!(["[1.5, -0.5]"]));
    assert_eq!(result("--call Text -- null"), json!(["\"null4\""]));
    assert_eq!(result("--call Maybe -- null"), json!(["null"]));
    assert_eq!(result("--call flip -- 4294967294"), json!(["1"]));
    let size = fs::metadata(kinds().join("Kinds.cs")).unwrap().len();
    assert_eq!(result("--call Measure -- @Kinds.cs"), json!([(100 + size).to_string()]));

    let failed = call("--call Share -- 0").ends(1).json();
    assert_eq!(failed["backtrace"][0]["variables"][1]["value"], "100");

    call("").assert_refuses("name one of its exports with --call");
    call("--call Byte -- 256").assert_refuses("`256` is no byte for value");
    call("--call Byte").assert_refuses("Kinds.Echo.Byte(byte value) needs an argument");
    call("--call Pass -- tea").assert_refuses("calls host.text.ask, which only its own host has");
}
