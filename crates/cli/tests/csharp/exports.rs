//! DWARF and source maps of our modules and of crossgen2's, as LLVM and Node read them.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use sha2::{Digest, Sha256};
use stackmark_testbed::{Corpus, PATIENCE, Run, Trial, node_24, program, trials, wasi_on_node};
use tempfile::TempDir;

use crate::builds::code_section;
use crate::{beside, folder_of, stackmark};

const SOURCE: &str = include_str!("Debugged.cs");
pub const LEVELS: [&str; 2] = ["O0", "O2"];

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        llvm_finds_no_fault_in_the_dwarf_and_the_module_still_runs,
        node_resolves_a_trap_through_the_source_map,
        symbolicate_takes_the_source_of_a_module_that_trapped,
        symbolicate_gives_a_module_with_its_map_the_frames_that_run_gives,
        what_cannot_be_exported_is_refused,
    ];
    trials.push(Corpus::SHARED.trial("csharp::exports::crossgen2s_calls_have_their_lines", |shared| {
        crossgen2s_calls_have_their_lines(&shared.join("dotnet/specimens"));
    }));
    trials
}

/// `Debugged.wasm` and its map in a folder for each of [`LEVELS`].
pub fn built() -> &'static Path {
    static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
        let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        fs::write(folder.path().join("Debugged.cs"), SOURCE).unwrap();
        for level in LEVELS {
            stackmark(folder.path(), &format!("build Debugged.cs -{level} --out {level}")).run().succeeds();
        }
        folder
    });
    FOLDER.path()
}

/// The line of `Debugged.cs` that ends in this comment.
pub fn line(comment: &str) -> usize {
    1 + SOURCE.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap()
}

fn export(folder: &Path, program: &str, format: &str, out: &Path) {
    let exported = stackmark(folder, &format!("export {program} --format {format} --json --out")).arg(out).run();
    let printed = exported.succeeds().json();
    if out.extension().is_some_and(|extension| extension == "wasm") {
        assert_eq!(printed["hash"], hex::encode(Sha256::digest(fs::read(folder.join(out)).unwrap())));
    }
}

fn verify_dwarf(module: &Path) {
    program("llvm-dwarfdump-22").arg("--verify").arg(module).run().assert_ends(0, &["No errors."]);
}

fn llvm_finds_no_fault_in_the_dwarf_and_the_module_still_runs() {
    let folder = folder_of(&[]);
    for level in LEVELS {
        let (module, out) = (format!("{level}/Debugged.wasm"), folder.path().join("out.wasm"));
        export(built(), &module, "dwarf", &out);
        verify_dwarf(&out);
        let dump = program("llvm-dwarfdump-22").args(["--name=twice", "--show-parents"]).arg(&out).run().succeeds();
        let (tag, place) = match level {
            "O0" => ("DW_TAG_subprogram", "DW_OP_fbreg"),
            _ => ("DW_TAG_inlined_subroutine", "DW_OP_WASM_location"),
        };
        dump.assert_ends(0, &[tag, "Shop.Doubled", place]);
        assert!(fs::read(&out).unwrap().starts_with(&fs::read(built().join(module)).unwrap()));
        wasi_on_node(&out).run().assert_ends(125, &["Zoë 1099511627793"]);
    }
}

fn node_resolves_a_trap_through_the_source_map() {
    let folder = folder_of(&[]);
    for level in LEVELS {
        let out = folder.path().join("зоя #1.wasm");
        export(built(), &format!("{level}/Debugged.wasm"), "sourcemap", &out);
        let frames = node_24().arg(beside("resolve.cjs")).arg(&out).run().succeeds().stdout;
        let frames: Vec<_> = frames.lines().skip(1).filter(|&frame| frame != "?").collect();
        // The emoji before the statement is two columns wide.
        let trap = format!("Debugged.cs:{}:19", line("trap"));
        assert_eq!(frames, [trap, format!("Debugged.cs:{}:5", line("main") + 2)], "at -{level}");
    }
}

fn symbolicate_takes_the_source_of_a_module_that_trapped() {
    let trace = wasi_on_node(&built().join("O0/Debugged.wasm")).arg("trap").run().stderr;
    let frames = stackmark(built(), "symbolicate -O0 --with Debugged.cs").run_with(&trace, PATIENCE);
    frames.assert_ends(0, &[&format!("at Shop.Trap in Debugged.cs:{} ", line("trap"))]);
    assert_eq!(frames.stderr, "");
}

fn symbolicate_gives_a_module_with_its_map_the_frames_that_run_gives() {
    let source = "return Rows.Twice(args.Length);
        static class Rows
        {
            public static int Twice(int at) => 2 * Read(at);
            static unsafe int Read(int at) => *(int*)(0xFFFF_0000u + (uint)at);
        }";
    let folder = folder_of(&[("App.cs", source), ("Other.cs", &source.replace("2 *", "at + 3 *"))]);
    let expected = ["Rows.Read (inlined)", "App.cs:5", "Rows.Twice (inlined)", "App.cs:4", "Program.Main", "App.cs:1"];
    let symbolicate = |trace: &str, with: &str| {
        stackmark(folder.path(), &format!("symbolicate --with {with}")).run_with(trace, PATIENCE)
    };
    let mut trace = String::new();
    for flags in ["--strip", ""] {
        stackmark(folder.path(), &format!("build App.cs {flags}")).run().succeeds();
        trace = wasi_on_node(&folder.path().join("build/App.wasm")).run().stderr;
        let frames = symbolicate(&trace, "build");
        frames.assert_ends(0, &expected);
        assert!(
            frames.stderr.is_empty() && !frames.stdout.contains("approximate"),
            "{}{}",
            frames.stdout,
            frames.stderr
        );
    }
    stackmark(folder.path(), "run build/App.wasm").run().assert_ends(1, &expected);
    symbolicate(&trace, "App.cs").assert_ends(0, &expected);
    symbolicate(&trace, "Other.cs").ends(1);
    fs::remove_file(folder.path().join("build/App.map.json")).unwrap();
    symbolicate(&trace, "build/App.wasm").assert_ends(0, &["no map is beside it"]);
}

fn what_cannot_be_exported_is_refused() {
    let folder = folder_of(&[("text.wasm", "no module"), ("App.cs", "return 0;")]);
    stackmark(built(), "build Debugged.cs --strip --out").arg(folder.path()).run().succeeds();
    fs::rename(folder.path().join("Debugged.wasm"), folder.path().join("Bare.wasm")).unwrap();
    let export = |line: &str| stackmark(folder.path(), &format!("export {line}")).run();
    export("text.wasm --format dwarf --out out.wasm").assert_ends(2, &["text.wasm"]);
    export("Bare.wasm --format dwarf --out out.wasm").assert_ends(2, &["Bare.wasm", "strip"]);
    export("App.cs --format sourcemap --out App.cs").assert_ends(2, &["App.cs is an input"]);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 4);
}

/// Each call in the specimens says what its own line is. One of the optimized ones cannot be told from its neighbour.
fn crossgen2s_calls_have_their_lines(specimens: &Path) {
    let folder = folder_of(&[]);
    for (name, unknown) in [("Frames", 1), ("Frames.debug", 0)] {
        let calls = fs::read_to_string(specimens.join(format!("{name}.calls.tsv"))).unwrap();
        let calls: Vec<Vec<_>> = calls.lines().skip(1).map(|row| row.split('\t').collect()).collect();
        let offsets = calls.iter().map(|call| call[1]);
        let [dwarf, map] = ["dwarf.wasm", "map.json"].map(|name| folder.path().join(name));
        export(specimens, &format!("{name}.wasm"), "dwarf", &dwarf);
        export(specimens, &format!("{name}.wasm"), "sourcemap", &map);
        verify_dwarf(&dwarf);

        let mut llvm = program("llvm-symbolizer-22");
        llvm.args(["--output-style=GNU", "--functions=none", "--obj"]).arg(&dwarf);
        // DWARF's addresses count from the start of the code section.
        let code = code_section(&fs::read(&dwarf).unwrap()).start;
        llvm.args(offsets.clone().map(|offset| (usize::from_str_radix(&offset[2..], 16).unwrap() - code).to_string()));
        let mut node = node_24();
        node.arg(beside("resolve.cjs")).arg(&map).args(offsets);
        for reader in [&mut llvm, &mut node] {
            let name_of_reader = reader.get_program().to_owned();
            let places = reader.run().succeeds().stdout;
            let lines = places.lines().map(|place| place.split(':').nth(1).unwrap_or_default());
            let right = lines.zip(&calls).filter(|(line, call)| *line == call[4]).count();
            assert!(
                right + unknown >= calls.len(),
                "{name}: {right} of {} by {name_of_reader:?}:\n{places}",
                calls.len()
            );
        }
    }
}
