//! Each file in `programs/` must do what it does on `dotnet`, however it is compiled and wherever it runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use stackmark_testbed::{PATIENCE, Ran, Run, Trial, dotnet, trial, wasi_on_node};
use wasmparser::Validator;

use crate::{beside, stackmark};

const ARGUMENTS: [&str; 3] = ["one", "", "два 3"];
const INPUT: &str = "first\r\nsécond\n\nlast";
const UNHANDLED: i32 = 134;
/// What a module gives any host but Stackmark's in place of a higher status.
const HIGHEST_STATUS: i32 = 125;

/// Cranelift takes far longer over a module than Node does, so it gets the programs that depend on the engine and host.
const ON_WASMTIME: [&str; 4] = ["Exceptions", "Hello", "Resumable", "Unhandled"];

/// A program as Roslyn compiled it, and what it does on `dotnet`.
struct Reference {
    assembly: PathBuf,
    ran: Ran,
}

pub fn trials() -> Vec<Trial> {
    let mut sources: Vec<_> = fs::read_dir(beside("programs")).unwrap().map(|entry| entry.unwrap().path()).collect();
    sources.sort();
    let mut trials = Vec::new();
    for source in sources {
        let name = source.file_stem().unwrap().to_string_lossy().into_owned();
        let reference = Arc::new(LazyLock::new(move || Reference::of(&source)));
        for (variant, flags) in [("o2", "-O2"), ("o0_gc", "-O0 --collect-always"), ("o2_gc", "-O2 --collect-always")] {
            let reference = reference.clone();
            trials.push(trial(format!("programs::{name}::{variant}"), move || reference.on_node(flags)));
        }
        if ON_WASMTIME.contains(&name.as_str()) {
            trials.push(trial(format!("programs::{name}::wasmtime"), move || reference.on_wasmtime()));
        }
    }
    trials
}

fn perform(command: &mut Command) -> Ran {
    command.args(ARGUMENTS).run_with(INPUT, PATIENCE)
}

impl Reference {
    fn of(source: &Path) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp-programs");
        fs::create_dir_all(&folder).unwrap();
        let assembly = folder.join(source.file_name().unwrap()).with_extension("dll");
        dotnet().compile_program(source, &assembly);
        let ran = perform(dotnet().command().arg(&assembly).current_dir(&folder));
        assert!(!ran.stdout.is_empty(), "{}", ran.stderr);
        Self { assembly, ran }
    }

    fn on_node(&self, flags: &str) {
        let folder = tempfile::tempdir().unwrap();
        let built = stackmark(folder.path(), &format!("build --out . {flags}")).arg(&self.assembly).run().succeeds();
        assert_eq!(built.stderr, "", "a program that uses only what is supported gets no warning");
        let module = folder.path().join(self.assembly.file_name().unwrap()).with_extension("wasm");
        Validator::new().validate_all(&fs::read(&module).unwrap()).unwrap();

        let ran = perform(&mut wasi_on_node(&module));
        self.assert_output(&ran.stdout, &ran.stderr);
        assert_eq!(ran.shell_status(), self.ran.shell_status().map(|status| status.min(HIGHEST_STATUS)));
        if self.ran.shell_status() == Some(UNHANDLED) {
            assert_eq!(ran.stderr.lines().next(), self.ran.stderr.lines().next());
        } else {
            assert_eq!(ran.stderr, self.ran.stderr);
        }
        if flags != "-O2 --collect-always" {
            let mut verify = stackmark(folder.path(), "verify --static --assemblies");
            verify.arg(self.assembly.parent().unwrap()).arg(&module).run().succeeds();
        }
    }

    fn on_wasmtime(&self) {
        let ran = perform(stackmark(self.assembly.parent().unwrap(), "run --json").arg(&self.assembly).arg("--"));
        let outcome = ran.json();
        let status = outcome["exit_code"].as_i64().map(|code| code as i32);
        self.assert_output(outcome["stdout"].as_str().unwrap(), &ran.stderr);
        assert_eq!(status, self.ran.shell_status());
    }

    fn assert_output(&self, out: &str, err: &str) {
        let ours = out.lines().chain(["(nothing more)"]);
        let differences = self.ran.stdout.lines().zip(ours).filter(|(theirs, ours)| theirs != ours);
        let differences: String =
            differences.map(|(theirs, ours)| format!("dotnet: {theirs}\n  ours: {ours}\n")).collect();
        assert!(differences.is_empty(), "{differences}{err}");
        assert_eq!(out, self.ran.stdout, "{err}");
    }
}
