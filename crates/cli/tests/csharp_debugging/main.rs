//! Running, debugging, counting and verifying C#. The engine takes seconds to compile a module, so most of these tests
//! share one program.

mod commands;
mod conformance;
mod counts;
mod covered;
mod expressions;
mod page;
mod replaying;
mod rewinding;
mod shown;
mod sifting;
mod stated;
mod suspending;
mod travels;
mod verifying;
mod watching;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock};

use stackmark_map::SourceMap;
use stackmark_map::target::Value;
use stackmark_report::known_text;
use stackmark_testbed::{Run, Stackmark, run_dotnet_trials};
use stackmark_tools::Outline;
use stackmark_tools::debugger::{Debugger, Direction, Motion, Stop, Trigger};
use stackmark_wasm::{Invocation, Module, WasmSession};

const SOURCE: &str = include_str!("Stated.cs");

static PLAIN: LazyLock<Arc<Module>> = LazyLock::new(|| build("Stated", "O0"));
static OPTIMIZED: LazyLock<Arc<Module>> = LazyLock::new(|| build("Stated", "O2"));

fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("csharp-debugging")
}

fn binary() -> Stackmark {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/csharp_debugging");
    stackmark_testbed::stackmark!().in_folder(folder).with_dotnet()
}

fn cache() -> PathBuf {
    binary().cache().to_owned()
}

/// The words of `line` are the arguments.
fn stackmark(line: &str) -> Command {
    binary().line(line)
}

fn build(name: &str, level: &str) -> Arc<Module> {
    let folder = scratch().join(level);
    stackmark(&format!("build {name}.cs -{level} --out")).arg(&folder).run().succeeds();
    let map = SourceMap::from_json(&fs::read_to_string(folder.join(format!("{name}.map.json"))).unwrap()).unwrap();
    open(fs::read(folder.join(format!("{name}.wasm"))).unwrap(), map)
}

fn open(wasm: Vec<u8>, map: SourceMap) -> Arc<Module> {
    Module::new(wasm, map.into()).unwrap().with_cache(Some(cache())).into()
}

fn session(module: &Arc<Module>, arguments: &[&str]) -> WasmSession {
    let arguments = ["Stated"].iter().chain(arguments).map(|&argument| argument.into()).collect();
    WasmSession::new(module.clone(), Invocation::new(arguments, "typed\n".as_bytes()))
}

/// The number of the line that ends in `// LABEL`.
fn line(label: &str) -> u32 {
    SOURCE.lines().position(|text| text.ends_with(&format!("// {label}"))).expect(label) as u32 + 1
}

fn break_at(debugger: &mut Debugger, line: u32) {
    debugger.add_breakpoint(Trigger::Line { path: "Stated.cs".into(), line, column: None }.into()).unwrap();
}

fn go(debugger: &mut Debugger, motion: Motion, direction: Direction) -> Stop {
    debugger.go(motion, direction, &AtomicBool::new(false)).unwrap()
}

/// An expression's text in the innermost frame.
#[track_caller]
fn value(debugger: &Debugger, expression: &str) -> String {
    text(debugger, &debugger.evaluate(expression, debugger.frame(0).as_ref()).unwrap()).expect(expression)
}

/// Absent if the value is not known.
fn text(debugger: &Debugger, value: &Value) -> Option<String> {
    known_text(&Outline::of(debugger.machine(), value))
}

fn main() -> ExitCode {
    let trials = [
        stated::trials(),
        replaying::trials(),
        rewinding::trials(),
        sifting::trials(),
        suspending::trials(),
        watching::trials(),
        conformance::trials(),
        counts::trials(),
        verifying::trials(),
        commands::trials(),
        expressions::trials(),
        shown::trials(),
        covered::trials(),
        page::trials(),
    ];
    run_dotnet_trials(trials.into_iter().flatten().collect())
}
