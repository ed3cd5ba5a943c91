//! How fast the debugger moves through C# programs: `cargo bench -p stackmark --bench travel [PROGRAM…]`.
//!
//! The programs are those in `csharp/`, and Markdig if `STACKMARK_MARKDIG` names a checkout of it. Each time is the CPU
//! time of `stackmark dap`, from a request to its stop, with the reading of the frames and the locals there. The
//! names `heap`, `scattered` and `endless` stand for three more trials: two of a large heap, and one of an endless run.

#[path = "../csharp/mod.rs"]
#[expect(dead_code, reason = "it is shared with the other benchmarks")]
mod csharp;
mod editor;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use csharp::{programs, stackmark};
use editor::Editor;
use serde_json::{Value, json};
use stackmark_testbed::{Corpus, Used};

/// How long the long run of each program is, in seconds. `STACKMARK_LONG_RUN` sets another length.
const LONG_RUN: f64 = 10.0;
/// The steps at each place of that run, each with whether it goes back and how often it is taken. Those back are enough
/// to leave the checkpoints that the way there has left.
const STEPS: [(&str, bool, usize); 4] =
    [("stepBack", true, 32), ("stackmark/stepBackIn", true, 8), ("stepIn", false, 8), ("next", false, 8)];
/// A continue is the median of so many.
const TRIALS: usize = 3;
const ROUNDS: u64 = 100;
const MARKDIG_ROUNDS: u64 = 30;

/// For each program, a line that runs millions of times and a condition that holds there.
const HOT: [(&str, &str, &str); 8] = [
    ("grids", "sum += matrix[i][k]", "k >= 0 && j < 100"),
    ("orbits", "double pull =", "square > 0.0 && j > i"),
    ("queries", "state = state * 1664525", "i % 5 < 5"),
    ("rays", "if (hit > 1e-6", "hit <= distance || distance > 0.0"),
    ("routes", "if (!reached.Add(town))", "town >= 0 && distance >= 0"),
    ("trees", "return key < tree.Key", "key >= 0 && tree != null"),
    ("words", "text.Append((char)", "letters != 0 && line < 10000"),
    ("markdig", "return Text[start];", "start > 0"),
];
/// Its line of [`HOT`] is in this file.
const MARKDIG_HOT: &str = "Markdig/Helpers/StringSlice.cs";

/// The trials of `heap.cs`, each with how many objects a round writes to.
const HEAPS: [(&str, u32); 2] = [("heap", 100), ("scattered", 100_000)];
/// The endless run is paused so many times, each after a long run's time.
const PAUSES: usize = 12;

const LAST_LINE: &str = "Console.WriteLine(";
const THROW: &str = "if (args.Length > 1) throw new InvalidOperationException(); ";

struct Program {
    name: String,
    folder: PathBuf,
    /// The source with `Main`.
    main: PathBuf,
    hot: PathBuf,
    stdin: PathBuf,
    rounds: u64,
}

impl Program {
    /// Builds a copy of the source that throws at its end if it has a second argument.
    fn build(name: &str, mut text: String, scratch: &Path, markdig: Option<&Path>) -> Self {
        let folder = scratch.join(name);
        fs::create_dir_all(&folder).unwrap();
        let main = folder.join("app.cs");
        text.insert_str(text.rfind(LAST_LINE).unwrap(), &format!("\n{THROW}\n"));
        fs::write(&main, text).unwrap();
        let (name, stdin) = (name.to_owned(), PathBuf::from("/dev/null"));
        let mut program = Self { name, hot: main.clone(), main, folder, stdin, rounds: ROUNDS };

        let mut input = program.main.clone();
        if let Some(markdig) = markdig {
            input = program.folder.join("app.csproj");
            let sources = markdig.join("src");
            let project = format!(
                "<Project Sdk=\"Microsoft.NET.Sdk\"><PropertyGroup><OutputType>Exe</OutputType>\
                 <TargetFramework>net10.0</TargetFramework><AllowUnsafeBlocks>true</AllowUnsafeBlocks>\
                 <LangVersion>preview</LangVersion><Nullable>enable</Nullable><NuGetAudit>false</NuGetAudit>\
                 </PropertyGroup><ItemGroup><Compile Include=\"{}/Markdig/**/*.cs\" /></ItemGroup></Project>",
                sources.display()
            );
            fs::write(&input, project).unwrap();
            (program.hot, program.stdin) =
                (sources.join(MARKDIG_HOT), sources.join("Markdig.Tests/Specs/CommonMark.md"));
            program.rounds = MARKDIG_ROUNDS;
        }
        Used::by(program.command("build").arg(input).arg("--out").arg(&program.folder));
        program
    }

    fn command(&self, verb: &str) -> Command {
        stackmark(&self.folder.with_file_name("cache"), verb)
    }

    fn run(&self, rounds: u64) -> Command {
        let mut command = self.command("run");
        command.arg(self.folder.join("app.wasm")).arg("--stdin").arg(&self.stdin).arg("--").arg(rounds.to_string());
        command
    }

    fn debug(&self, arguments: Value) -> Editor {
        let launch = json!({ "program": self.folder.join("app.wasm"), "stdin": self.stdin, "args": arguments });
        Editor::launch(self.command("dap"), &launch)
    }

    fn last_line(&self) -> usize {
        *lines_with(&self.main, LAST_LINE).last().unwrap()
    }

    /// The loop over the rounds.
    fn loop_line(&self) -> usize {
        lines_with(&self.main, "for (int round")[0]
    }

    /// Prints a row of multiples of a plain run, and gives that run's seconds.
    fn short_runs(&self) -> f64 {
        let rounds = self.rounds.to_string();
        // These fill the cache.
        Used::by(&mut self.run(1));
        let mut editor = self.debug(json!([rounds]));
        editor.go("continue", "end");
        editor.wait_until_idle();
        let cold = editor.cpu();

        let trials = [(); TRIALS].map(|()| self.continues());
        let [plain, forwards, backwards, exception] = std::array::from_fn(|column| {
            let mut figures = trials.map(|trial| trial[column]);
            figures.sort_by(f64::total_cmp);
            figures[TRIALS / 2]
        });
        let (million, added) = self.million_conditions();
        print!(
            "| {} | {plain:.2} | {forwards:.1}× | {backwards:.1}× | {exception:.1}× | {million:.2} | {added:.2} | {cold:.1} ",
            self.name
        );
        plain
    }

    /// The seconds of a plain run, and three continues as multiples of that. The machine's load changes all times, so
    /// the plain run is the mean of one just before them and one just after.
    fn continues(&self) -> [f64; 4] {
        let (rounds, before) = (self.rounds.to_string(), Used::by(&mut self.run(self.rounds)).cpu);
        let mut editor = self.debug(json!([rounds]));
        editor.set_breakpoints(&self.main, json!([{ "line": self.last_line() }]));
        let forwards = editor.go("continue", "breakpoint");
        // It is new, so the debugger does not know that it is hit nowhere on the way.
        editor.set_breakpoints(&self.main, json!([{ "line": self.loop_line() - 1 }]));
        let backwards = editor.go("reverseContinue", "breakpoint");
        let exception = self.debug(json!([rounds, "throw"])).go("continue", "exception");
        let plain = before.midpoint(Used::by(&mut self.run(self.rounds)).cpu);
        [plain, forwards / plain, backwards / plain, exception / plain]
    }

    /// The seconds up to the round after a condition's millionth test, and how many of them the tests have added.
    fn million_conditions(&self) -> (f64, f64) {
        let (_, text, condition) = HOT.iter().find(|(name, ..)| *name == self.name).unwrap();
        let (arguments, body) = (json!([(10 * self.rounds).to_string()]), self.loop_line() + 1);
        let mut editor = self.debug(arguments.clone());
        let line = lines_with(&self.hot, text)[0];
        let never = json!({ "line": line, "condition": format!("!({condition})") });
        editor.set_breakpoints(&self.hot, json!([never, { "line": line, "hitCondition": "1000000" }]));
        let mut whole = editor.go("continue", "breakpoint");
        editor.set_breakpoints(&self.hot, json!([]));
        editor.set_breakpoints(&self.main, json!([{ "line": body }]));
        whole += editor.go("continue", "breakpoint");
        let same_round = format!("round == {}", editor.evaluate("round"));

        let mut editor = self.debug(arguments);
        editor.set_breakpoints(&self.main, json!([{ "line": body, "condition": same_round }]));
        (whole, whole - editor.go("continue", "breakpoint"))
    }

    /// Prints the slowest pause of a run that never ends, and the peak of memory at each.
    fn endless_run(&self, seconds: f64) {
        let mut editor = self.debug(json!([i32::MAX.to_string()]));
        let (mut slowest, mut megabytes) = (0f64, Vec::new());
        for _ in 0..PAUSES {
            slowest = slowest.max(editor.run_and_pause(seconds));
            megabytes.push(editor.peak_megabytes());
        }
        println!("endless: the slowest pause takes {:.0} ms, and the peaks are {megabytes:?} MB", 1e3 * slowest);
    }

    /// Prints the slowest of some steps of each kind at five places of a long run, and the memory that it all takes.
    fn long_run(&self, seconds: f64, short: f64) {
        let rounds = (self.rounds as f64 * seconds / short) as u64;
        // A large heap is seldom collected, so it keeps growing. Any other has its size in a short run.
        let is_large = HEAPS.iter().any(|(name, _)| *name == self.name);
        let own = Used::by(&mut self.run(if is_large { rounds } else { self.rounds })).megabytes;
        let mut editor = self.debug(json!([rounds.to_string()]));
        let body = self.loop_line() + 1;
        editor.set_breakpoints(&self.main, json!([{ "line": body }]));
        editor.go("continue", "breakpoint");
        let first: u64 = editor.evaluate("round").parse().unwrap();

        let mut slowest = [0f64; 2];
        // The rounds are counted down, so this goes to the end and then back, to where the checkpoints are thinnest.
        for (request, percent) in [
            ("continue", 50),
            ("continue", 2),
            ("reverseContinue", 25),
            ("reverseContinue", 75),
            ("reverseContinue", 95),
        ] {
            let condition = format!("round == {}", first * percent / 100);
            editor.set_breakpoints(&self.main, json!([{ "line": body, "condition": condition }]));
            editor.go(request, "breakpoint");
            editor.set_breakpoints(&self.main, json!([]));
            for (request, goes_back, count) in STEPS {
                let slowest = &mut slowest[usize::from(goes_back)];
                for _ in 0..count {
                    *slowest = slowest.max(editor.go(request, "step"));
                }
            }
        }
        println!("| {:.0} | {:.0} | {own} | {} |", 1e3 * slowest[0], 1e3 * slowest[1], editor.peak_megabytes());
    }
}

fn lines_with(file: &Path, text: &str) -> Vec<usize> {
    let source = fs::read_to_string(file).unwrap();
    (1..).zip(source.lines()).filter(|(_, line)| line.contains(text)).map(|(number, _)| number).collect()
}

fn main() {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("travel");
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let seconds = std::env::var("STACKMARK_LONG_RUN").map_or(LONG_RUN, |seconds| seconds.parse().unwrap());
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|it| it == name);
    let mut all: Vec<_> = programs().into_iter().map(|(name, source)| (name, source, None)).collect();
    match Corpus::MARKDIG.folder() {
        Some(folder) => {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/travel/markdig.cs");
            all.push(("markdig".into(), source, Some(folder)));
        }
        None => println!("Markdig is skipped: {} is not set", Corpus::MARKDIG.variable),
    }

    print!(
        "| program | `run`, s | continue | back | to an exception | a million conditions, s | added, s | first session, s "
    );
    println!("| step, ms | step back, ms | `run`, MB | debugger, MB |\n|{}", "---|".repeat(12));
    for (name, source, markdig) in all.into_iter().filter(|(name, ..)| is_wanted(name)) {
        let program = Program::build(&name, fs::read_to_string(source).unwrap(), &scratch, markdig.as_deref());
        let short = program.short_runs();
        program.long_run(seconds, short);
    }
    for (name, writes) in HEAPS.into_iter().filter(|(name, _)| is_wanted(name)) {
        let source = include_str!("heap.cs").replace("Writes = 100", &format!("Writes = {writes}"));
        let program = Program::build(name, source, &scratch, None);
        // Filling the heap takes as long as hundreds of rounds.
        let program = Program { rounds: 5 * ROUNDS, ..program };
        let [filling, short] = [0, program.rounds].map(|rounds| Used::by(&mut program.run(rounds)).cpu);
        print!("| {name} | {short:.2} {}", "| ".repeat(6));
        program.long_run(seconds, short - filling);
    }
    if is_wanted("endless") {
        Program::build("endless", include_str!("../csharp/words.cs").into(), &scratch, None).endless_run(seconds);
    }
}
