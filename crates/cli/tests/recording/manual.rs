//! The commands in the README, the manual and the examples' pages, typed into a shell in the order of their page.
//!
//! They run in a reader's project: a copy of `examples/blueprint`, with `examples` and [`OWN_FILES`] in it. The page of
//! any other example runs in that example's folder. The lines that a `console` block shows must be printed
//! in that order, where `...` stands for any text or any lines.

use std::collections::HashMap;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::str::Lines;

use stackmark_testbed::{Ran, Trial, cases, node_24, program, read_json, stackmark, trials, workspace_root};
use walkdir::WalkDir;

use crate::project::Project;
use crate::suites::example;

/// How each command that cannot be run starts. Only its options are checked.
const NOT_RUN: [&str; 5] = [
    // They need Acton. `acton/` runs them with what it wrote.
    "stackmark record -- acton",
    "stackmark build BoxOffice",
    "stackmark run build/traces",
    // No test contacts a service. `fetch/` runs it against a stand-in.
    "stackmark fetch ",
    // It needs an app that .NET 11 has published. `dotnet/specimens.rs` runs it on such images, where they are at hand.
    "stackmark symbolicate trace.txt --with publish/",
];

/// What a command has in it if its program fails.
const FAILING: [&str; 5] = ["Invoices.cs", "shop.rec --execution 2", "-- 100 100", "-- 100 103", "--execution 19"];
/// The commands that then end with status 1.
const SHOWING_FAILURES: [&str; 4] = ["run", "trace", "coverage", "profile"];

/// Files that the pages take the reader to have.
const OWN_FILES: [(&str, &str); 7] = [
    ("Cases.cs", include_str!("../csharp/records/Cases.cs")),
    ("contracts/imports/stdlib.fc", "int now() asm \"NOW\";"),
    ("contracts/wallet.fc", "int main() { return now(); }"),
    ("contracts/main.tolk", "import \"@lib/fees\"\nfun main() { return FEE }"),
    ("vendor/lib/fees.tolk", "const FEE = 1"),
    ("wrappers/Auction.compile.ts", "export const compile = { lang: 'func', targets: ['contracts/auction.fc'] };"),
    (".local/share/bash-completion/completions/other", ""),
];

pub fn trials() -> Vec<Trial> {
    trials![the_commands_for_ton_work, the_commands_for_dotnet_work]
}

fn the_commands_for_ton_work() {
    let project = project();
    std::os::unix::fs::symlink(example().project.join("node_modules"), project.path("node_modules")).unwrap();
    copy("examples/blueprint", &project, "");
    copy("examples/func", &project, "contracts");
    project.run(&["build", "contracts/auction.fc"], 0);
    project.write("deployed.boc", project.read("build/auction.boc"));
    assert!(follow(&project, |command| !is_for_dotnet(command)) >= 35);
}

fn the_commands_for_dotnet_work() {
    let project = project();
    project.write("Cases.wasm", cases::image(&cases::all(), |_| {}));
    assert!(follow(&project, is_for_dotnet) >= 15);
}

fn is_for_dotnet(command: &str) -> bool {
    [".cs", ".dll", ".wasm", "_framework", "shop"].iter().any(|file| command.contains(file))
}

fn project() -> Project {
    // MSBuild drops the quotation marks from a path.
    let project = Project::named("проект a b ");
    for example in fs::read_dir(workspace_root().join("examples")).unwrap() {
        let folder = format!("examples/{}", example.unwrap().file_name().display());
        // Jest would find its tests a second time.
        if folder != "examples/blueprint" {
            copy(&folder, &project, &folder);
        }
    }
    OWN_FILES.iter().for_each(|(name, text)| project.write(name, text));
    project
}

fn files(folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = WalkDir::new(workspace_root().join(folder)).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|entry| entry.file_name() != "node_modules");
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file())
}

fn copy(folder: &str, project: &Project, to: &str) {
    for file in files(folder) {
        let name = Path::new(to).join(file.strip_prefix(workspace_root().join(folder)).unwrap());
        project.write(name.to_str().unwrap(), fs::read(file).unwrap());
    }
}

/// Runs each of the wanted commands once, checks it against every page that shows it, and counts them.
fn follow(project: &Project, is_wanted: fn(&str) -> bool) -> usize {
    let pages = ["README.md", "docs", "examples"].into_iter().flat_map(files);
    let (mut done, mut wrong) = (HashMap::new(), String::new());
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let own = project.path(page.parent().unwrap().strip_prefix(workspace_root()).unwrap().to_str().unwrap());
        let folder = if own.is_dir() { own } else { project.path("") };
        let text = fs::read_to_string(&page).unwrap();
        for typed in commands(&text).iter().filter(|typed| is_wanted(typed.line)) {
            let ran = done.entry(typed.line.to_owned()).or_insert_with(|| perform(project, &folder, typed));
            let (status, missing) = (typed.status(), typed.first_missing_line(ran));
            if ran.status != Some(status) || missing.is_some() {
                wrong += &format!("{}: expected status {status}, lacks {missing:?}\n{ran}\n", page.display());
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    done.len()
}

/// A command on a page.
struct Typed<'p> {
    line: &'p str,
    /// The output that the page shows for it, without blank lines and indentation.
    shown: Vec<&'p str>,
}

/// The `stackmark` commands of the `sh` blocks, and all commands of the `console` blocks.
fn commands(page: &str) -> Vec<Typed<'_>> {
    let mut commands = Vec::new();
    for block in page.split("```").skip(1).step_by(2) {
        if let Some(script) = block.strip_prefix("sh\n") {
            for line in script.lines().filter(|line| line.starts_with("stackmark ")) {
                commands.push(Typed { line: line.split(" #").next().unwrap().trim_end(), shown: Vec::new() });
            }
        } else if let Some(session) = block.strip_prefix("console\n$ ") {
            // `library.rs` runs the one command that needs Cargo.
            for exchange in session.split("\n$ ").filter(|exchange| !exchange.starts_with("cargo ")) {
                let mut lines = exchange.lines().map(str::trim).filter(|line| !matches!(*line, "" | "..."));
                commands.push(Typed { line: lines.next().unwrap(), shown: lines.collect() });
            }
        }
    }
    commands
}

impl Typed<'_> {
    /// Which of Stackmark's commands it is. Empty for another program.
    fn name(&self) -> &str {
        self.line.strip_prefix("stackmark ").unwrap_or_default().split(' ').next().unwrap()
    }

    fn can_run(&self) -> bool {
        !NOT_RUN.iter().any(|start| self.line.starts_with(start))
    }

    /// The exit status that it should end with.
    fn status(&self) -> i32 {
        let shows = |start| self.shown.iter().any(|line| line.starts_with(start));
        let has_failing_program = FAILING.iter().any(|text| self.line.contains(text));
        if shows("error: ") {
            2
        } else if shows("failed: ") || has_failing_program && SHOWING_FAILURES.contains(&self.name()) {
            1
        } else {
            0
        }
    }

    /// A terminal mixes the two streams, so each shown line may be from either, but comes after the last one from there.
    fn first_missing_line(&self, ran: &Ran) -> Option<&str> {
        if !self.can_run() {
            return None;
        }
        let cases = cases::source().with_file_name("").display().to_string();
        let printed = [&ran.stdout, &ran.stderr].map(|stream| stream.replace(&cases, ""));
        let mut streams = printed.each_ref().map(|stream| stream.lines());
        self.shown.iter().copied().find(|shown| !streams.iter_mut().any(|lines| skip_past(lines, shown)))
    }
}

/// Moves past the next line that fits what is shown, if there is one.
fn skip_past(lines: &mut Lines, shown: &str) -> bool {
    let mut ahead = lines.clone();
    let is_found = ahead.any(|line| fits(line.trim(), shown));
    if is_found {
        *lines = ahead;
    }
    is_found
}

/// Whether a line is what is shown, where `...` stands for any text.
fn fits(line: &str, shown: &str) -> bool {
    let Some((start, shown_rest)) = shown.split_once("...") else { return line == shown };
    let Some(rest) = line.strip_prefix(start) else { return false };
    (0..=rest.len()).filter_map(|skipped| rest.get(skipped..)).any(|end| fits(end, shown_rest))
}

/// Does what the reader would.
fn perform(project: &Project, folder: &Path, typed: &Typed) -> Ran {
    let (name, line) = (typed.name(), typed.line);
    let stackmark = if is_for_dotnet(line) { stackmark!().with_dotnet() } else { stackmark!() };
    let stackmark = stackmark.in_folder(folder).with_cache("manual-cache");
    let mut shell = stackmark.through(if name == "debug" { program("script") } else { Command::new("sh") });
    match name {
        // What follows `--` is another program's.
        _ if !typed.can_run() => shell.args(["-c", &format!("{} --help", line.split(" -- ").next().unwrap())]),
        "debug" => shell.args(["--quiet", "--return", "/dev/null", "-c", &format!("stty rows 30 cols 100; {line}")]),
        _ if line.contains("node examples/shop") => {
            shell.args(["-c", &line.replace(" node ", r#" "$0" "#)]).arg(node_24().get_program())
        }
        _ => shell.args(["-c", line]),
    };
    shell.env("SHELL", "/bin/sh");
    if line.contains("~/") {
        shell.env("HOME", project.path(""));
    }

    let mut child = shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    if name == "debug" && read_until(child.stdout.as_mut().unwrap(), "Variables").contains("Variables") {
        child.stdin.as_ref().unwrap().write_all(b"sq").unwrap();
    } else if name == "gdb"
        && let Some(address) = read_until(child.stderr.as_mut().unwrap(), "'\n").split("connect://").nth(1)
    {
        // A debugger that leaves ends the server.
        TcpStream::connect(address.trim_end_matches("'\n")).unwrap();
    }
    let ran = Ran::new(&shell, child.wait_with_output().unwrap());
    // The harness sees only the shell, and would not know this for JSON.
    if line.contains(" --json") && !line.contains(['|', '>']) {
        read_json(name, &ran.stdout);
    }
    ran
}

/// Reads a stream until it has given `text`. If it ends first, prints what it gave.
fn read_until(stream: &mut impl Read, text: &str) -> String {
    let (mut read, mut chunk) = (String::new(), [0; 4096]);
    while !read.contains(text) {
        match stream.read(&mut chunk).unwrap() {
            0 => {
                eprintln!("{read}");
                break;
            }
            length => read += &String::from_utf8_lossy(&chunk[..length]),
        }
    }
    read
}
