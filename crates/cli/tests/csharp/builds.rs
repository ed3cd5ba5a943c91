//! Sources, projects, the cache, `--strip`, and what a module may take of memory.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use stackmark_testbed::{Run, Trial, dotnet, trials, wasi_on_node, workspace_root};
use wait4::Wait4;
use wasmparser::{Parser, Payload};

use crate::{folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    trials![
        a_source_gives_the_same_bytes_in_any_folder_and_the_same_code_when_stripped,
        a_project_builds_with_its_references_and_its_folder_stays_clean,
        ten_gigabytes_of_garbage_fit_in_100_megabytes,
        hello_world_fits_in_100_kilobytes,
        an_empty_finally_goes_unless_it_has_a_statement,
        a_line_directive_may_name_a_missing_file,
        the_example_fails_as_its_page_says,
    ]
}

fn a_line_directive_may_name_a_missing_file() {
    let source = "foreach (int n in new[] { 1 })\n    System.Console.Write(n);\n#line 7 \"missing.cs\"\nreturn 0;\n";
    let project = "<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup><OutputType>Exe</OutputType>\
                   <TargetFramework>net10.0</TargetFramework></PropertyGroup></Project>";
    let folder = folder_of(&[("a/b/app.cs", source), ("a/b/app.csproj", project)]);
    for input in ["a/b/app.cs", "a/b/app.csproj"] {
        let trace = stackmark(folder.path(), "trace").arg(input).run().succeeds().stdout;
        let lines: Vec<_> = trace.lines().filter_map(|line| Some(line.split_once(" |")?.0.trim())).collect();
        // The head of the loop is there for its start, for its variable, and for its last test.
        assert_eq!(lines, ["1", "1", "2", "1", "7"], "{trace}");
        assert!(trace.contains("System.Console.Write(n);"), "{trace}");
    }
}

pub fn code_section(module: &[u8]) -> std::ops::Range<usize> {
    let section = Parser::new(0).parse_all(module).find_map(|payload| match payload.unwrap() {
        Payload::CodeSectionStart { range, .. } => Some(range),
        _ => None,
    });
    section.unwrap()
}

fn a_source_gives_the_same_bytes_in_any_folder_and_the_same_code_when_stripped() {
    let source = "int unused;\nConsole.WriteLine(\"one\");\n";
    let (here, there) = (folder_of(&[("-a b.cs", source)]), folder_of(&[("deep/-a b.cs", source)]));
    let build = |folder: &Path, file: &str, flags: &str| {
        let ran = stackmark(folder, &format!("build --json {flags} --")).arg(file).run().succeeds();
        ran.assert_ends(0, &["warning: CS0168", "-a b.cs:1:5", "1 | int unused;\n  |     ^^^^^^"]);
        let built = ran.json();
        let read = |key: &str| fs::read(folder.join(built[key].as_str().unwrap())).unwrap();
        assert_eq!(serde_json::from_slice::<Value>(&read("map")).unwrap()["code_hash"], built["hash"]);
        (read("artifact"), read("map"))
    };
    let first = build(here.path(), "-a b.cs", "");
    assert!(build(here.path(), "-a b.cs", "") == first, "the cache gives another module");

    let cold = there.path().join("cache");
    stackmark(there.path(), "build").arg("deep/-a b.cs").env("STACKMARK_CACHE_DIR", cold).run().succeeds();
    let read = |name| fs::read(there.path().join("build").join(name)).unwrap();
    assert!((read("-a b.wasm"), read("-a b.map.json")) == first, "another folder and cache give another module");

    let (stripped, _) = build(here.path(), "-a b.cs", "--strip");
    assert!(stripped.len() < first.0.len() && stripped[code_section(&stripped)] == first.0[code_section(&first.0)]);
    assert!(stripped.len() < 500_000, "{} bytes", stripped.len());
    let output = || wasi_on_node(&here.path().join("build/-a b.wasm")).run().succeeds().stdout;
    assert_eq!(output(), "one\n");

    fs::write(here.path().join("-a b.cs"), source.replace("one", "two")).unwrap();
    build(here.path(), "-a b.cs", "");
    assert_eq!(output(), "two\n");
}

fn a_project_builds_with_its_references_and_its_folder_stays_clean() {
    let project = |kind: &str, items: &str| {
        let properties = format!("<TargetFramework>net10.0</TargetFramework><OutputType>{kind}</OutputType>");
        format!("<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup>{properties}</PropertyGroup>{items}</Project>")
    };
    let references = "<ItemGroup><ProjectReference Include='../lib/Lib.csproj;../idle/Idle.csproj'/>
        <PackageReference Include='Pack' Version='1.0.0'/></ItemGroup>";
    let packed = "<PropertyGroup><DebugType>embedded</DebugType>
        <PackageOutputPath>../feed</PackageOutputPath></PropertyGroup>";
    let sources = "<configuration><packageSources><clear/><add key='local' value='feed'/></packageSources>
        <config><add key='globalPackagesFolder' value='packages'/></config></configuration>";
    let library = "public static class Lib {
        public static int Answer;
        [System.Runtime.CompilerServices.ModuleInitializer] internal static void Start() => Answer = 21; }";
    let main = "\u{FEFF}System.Console.WriteLine(Pack.Twice(Lib.Answer));\r\n\
        class Unused { static int Call() => Idle.Zero(); }\r\n";
    let folder = folder_of(&[
        ("nuget.config", sources),
        ("app/App.csproj", &project("Exe", references)),
        ("app/src/Main.cs", main),
        ("lib/Lib.csproj", &project("Library", "")),
        ("lib/Lib.cs", library),
        ("idle/Idle.csproj", &project("Library", "")),
        ("idle/Idle.cs", "public static class Idle { public static int Zero() => 0; }"),
        ("pack/Pack.csproj", &project("Library", packed)),
        ("pack/Pack.cs", "public static class Pack { public static int Twice(int n) => 2 * n; }"),
    ]);
    fs::create_dir(folder.path().join("feed")).unwrap();
    let pack = ["pack", "--disable-build-servers"];
    dotnet().command().args(pack).current_dir(folder.path().join("pack")).run().succeeds();

    let built = stackmark(folder.path(), "build app/App.csproj").run().succeeds();
    assert!(!built.stderr.contains("PDB"), "{}", built.stderr);
    assert_eq!(wasi_on_node(&folder.path().join("build/App.wasm")).run().succeeds().stdout, "42\n");
    assert_eq!(["app", "lib"].map(|name| fs::read_dir(folder.path().join(name)).unwrap().count()), [2, 2]);

    // A project that only dead code uses counts against coverage, and a package does not count.
    let map: Value = serde_json::from_slice(&fs::read(folder.path().join("build/App.map.json")).unwrap()).unwrap();
    let files = map["files"].as_array().unwrap().iter();
    let mut paths: Vec<_> = files.map(|file| (file["path"].as_str().unwrap(), file["text"].is_string())).collect();
    paths.sort();
    assert_eq!(paths, ["../idle/Idle.cs", "../lib/Lib.cs", "src/Main.cs"].map(|path| (path, true)));
}

fn ten_gigabytes_of_garbage_fit_in_100_megabytes() {
    let source = "
        var recent = new byte[64][];
        long total = 0;
        for (int i = 0; total < 10_000_000_000; i++)
        {
            byte[] block = recent[i % 64] = new byte[i % 3 == 0 ? i % 100 + 1 : i * 7919L % 60_000 + 1];
            block[^1] = 1;
            total += block.Length;
        }
        return recent.All(block => block[^1] == 1) ? 0 : 1;";
    let folder = folder_of(&[("Garbage.cs", source)]);
    stackmark(folder.path(), "build Garbage.cs").run().succeeds();
    let mut node = wasi_on_node(&folder.path().join("build/Garbage.wasm"));
    let used = node.stdin(Stdio::null()).spawn().and_then(|mut child| child.wait4()).unwrap();
    assert!(used.status.success() && used.rusage.maxrss < 100_000_000, "{used:?}");
}

fn hello_world_fits_in_100_kilobytes() {
    let folder = folder_of(&[("Hello.cs", "Console.WriteLine(\"Hello, world!\");")]);
    stackmark(folder.path(), "build Hello.cs --strip").run().succeeds();
    let size = fs::metadata(folder.path().join("build/Hello.wasm")).unwrap().len();
    assert!(size < 100_000, "{size}");
}

fn an_empty_finally_goes_unless_it_has_a_statement() {
    let keeps_handler = |statement: &str| {
        let source = format!("{statement}\nstruct Quiet : IDisposable {{ public void Dispose() {{ }} }}");
        let folder = folder_of(&[("app.cs", &source)]);
        stackmark(folder.path(), "show app.cs").run().succeeds().stdout.contains("try_table")
    };
    assert!(!keeps_handler("foreach (int number in new List<int> { 1 }) Console.Write(number);"));
    // A debugger can stop at this `Dispose` while an exception passes.
    assert!(keeps_handler("var quiet = new Quiet(); try { Console.Write(1); } finally { quiet.Dispose(); }"));
}

fn the_example_fails_as_its_page_says() {
    let folder = workspace_root().join("examples/invoices");
    let page = fs::read_to_string(folder.join("README.md")).unwrap();
    let shown = page.split_once("$ stackmark run Invoices.cs\n").unwrap().1.split_once("```").unwrap().0;
    let ran = stackmark(&folder, "run Invoices.cs").run();
    ran.assert_ends(1, &shown.lines().filter(|&line| line != "...").collect::<Vec<_>>());
}
