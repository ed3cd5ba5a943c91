//! The commands in the README, the manual and the examples' pages, typed into a shell in the order of their page.
//!
//! They run in a reader's project: a copy of `examples/blueprint`, with `examples` and [`OWN_FILES`] in it. The page of
//! any other example runs in that example's folder. What a `console` block shows must be printed.

use std::collections::HashSet;
use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use stackmark_testbed::{Ran, Trial, cases, read_json, stackmark, trials, workspace_root};
use walkdir::WalkDir;

use crate::project::Project;
use crate::suites::example;

const PREFIXES: [&str; 3] = ["stackmark ", "$ stackmark ", "cargo run --release -- "];

/// How each command that cannot be run starts. Only its options are checked.
const NOT_RUN: [&str; 1] = [
    // It needs an app that .NET 11 has published. `dotnet/specimens.rs` runs it on such images, where they are at hand.
    "symbolicate trace.txt --with publish/",
];

/// What a command has in it if its program fails.
const FAILING: [&str; 4] = ["Invoices.cs", "-- 100 100", "-- 100 103", "--execution 19"];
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
    [".cs", ".dll", ".wasm", "_framework"].iter().any(|file| command.contains(file))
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

/// Checks each of the wanted commands once, and counts them.
fn follow(project: &Project, is_wanted: fn(&str) -> bool) -> usize {
    let pages = ["README.md", "docs", "examples"].into_iter().flat_map(files);
    let cases = cases::source().with_file_name("").display().to_string();
    let (mut done, mut wrong) = (HashSet::new(), String::new());
    for page in pages.filter(|path| path.extension().is_some_and(|it| it == "md")) {
        let own = project.path(page.parent().unwrap().strip_prefix(workspace_root()).unwrap().to_str().unwrap());
        let folder = if own.is_dir() { own } else { project.path("") };
        for (command, shown) in commands(&fs::read_to_string(&page).unwrap()) {
            if is_wanted(command) && done.insert(command.to_owned()) {
                let (status, ran) = perform(project, &folder, command);
                let printed = format!("{}{}", ran.stdout, ran.stderr).replace(&cases, "");
                let is_run = !NOT_RUN.iter().any(|start| command.starts_with(start));
                let missing = shown.into_iter().find(|line| is_run && !printed.contains(line));
                if ran.status != Some(status) || missing.is_some() {
                    wrong += &format!(
                        "{}: {command}\nstatus {:?}, lacks {missing:?}\n{printed}\n",
                        page.display(),
                        ran.status
                    );
                }
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
    done.len()
}

/// What follows the program's name on the lines of the shell blocks, each with the output that is shown for it.
fn commands(page: &str) -> Vec<(&str, Vec<&str>)> {
    let mut commands: Vec<(_, Vec<_>)> = Vec::new();
    for block in page.split("```").skip(1).step_by(2).filter(|it| it.starts_with("sh") || it.starts_with("console")) {
        let mut is_output = false;
        for line in block.lines() {
            if let Some(command) = PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix)) {
                commands.push((command.split(" #").next().unwrap().trim_end(), Vec::new()));
                is_output = line.starts_with('$');
            } else if is_output && line.trim() != "..." {
                commands.last_mut().unwrap().1.push(line.trim());
            }
        }
    }
    commands
}

/// Does what the reader would. Also gives the status that the command should end with.
fn perform(project: &Project, folder: &Path, command: &str) -> (i32, Ran) {
    let (name, line) = (command.split(' ').next().unwrap(), format!("stackmark {command}"));
    let stackmark = stackmark!().in_folder(folder).with_dotnet().with_cache("manual-cache");
    let mut shell = stackmark.through(Command::new(if name == "debug" { "script" } else { "sh" }));
    match name {
        _ if NOT_RUN.iter().any(|start| command.starts_with(start)) => shell.args(["-c", &format!("{line} --help")]),
        "debug" => shell.args(["--quiet", "--return", "/dev/null", "-c", &format!("stty rows 30 cols 100; {line}")]),
        _ => shell.args(["-c", &line]),
    };
    shell.env("SHELL", "/bin/sh");
    if command.contains("~/") {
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
    if command.contains(" --json") && !command.contains(['|', '>']) {
        read_json(name, &ran.stdout);
    }
    let fails = SHOWING_FAILURES.contains(&name) && FAILING.iter().any(|text| command.contains(text));
    (fails.into(), ran)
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
