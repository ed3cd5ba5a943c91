//! Pass rates on public test programs.
//!
//! The corpus has a folder for each suite. A program is a `.dll` with a `.runtimeconfig.json` beside it, and passes
//! by exiting with 100. `STACKMARK_CSHARP_ONLY` keeps those whose `SUITE/NAME` holds one of its comma-separated parts.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;
use std::{env, fs};

use rayon::prelude::*;
use stackmark_testbed::{Corpus, Ran, Run, Trial, assemblies, wasi_on_node};

use crate::stackmark;

const PASS: i32 = 100;
const LEAST_PERCENT: usize = 85;
const PATIENCE: Duration = Duration::from_secs(60);

pub fn trials() -> Vec<Trial> {
    let trial = |level: u8| Corpus::CSHARP.trial(&format!("corpus::o{level}"), move |folder| rates(folder, level));
    vec![trial(0), trial(2)]
}

fn rates(corpus: &Path, level: u8) {
    let only = env::var("STACKMARK_CSHARP_ONLY").unwrap_or_default();
    let mut suites: Vec<_> =
        fs::read_dir(corpus.canonicalize().unwrap()).unwrap().map(|it| it.unwrap().path()).collect();
    suites.sort();
    let (mut tried, mut too_low) = (0, Vec::new());
    for folder in suites.iter().filter(|folder| folder.is_dir()) {
        let suite = folder.file_name().unwrap().display();
        let name = |program: &Path| program.file_stem().unwrap().display().to_string();
        let mut programs = assemblies(folder);
        programs.retain(|program| program.with_extension("runtimeconfig.json").exists());
        programs.retain(|program| only.split(',').any(|part| format!("{suite}/{}", name(program)).contains(part)));
        if programs.is_empty() {
            continue;
        }

        let failures: Vec<_> = programs.par_iter().filter_map(|it| Some((failure(it, level)?, name(it)))).collect();
        let passed = programs.len() - failures.len();
        println!("{suite} at -O{level}: {passed} of {} pass", programs.len());
        let mut by_cause: BTreeMap<String, Vec<String>> = BTreeMap::new();
        failures.into_iter().for_each(|(cause, name)| by_cause.entry(cause).or_default().push(name));
        let mut by_cause: Vec<_> = by_cause.into_iter().collect();
        by_cause.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
        for (cause, names) in by_cause {
            println!("{:5}  {cause}\n       {}", names.len(), names[..names.len().min(8)].join(" "));
        }
        tried += programs.len();
        if passed * 100 < programs.len() * LEAST_PERCENT {
            too_low.push(suite.to_string());
        }
    }
    assert!(tried > 0, "no program was found");
    assert!(too_low.is_empty(), "under {LEAST_PERCENT}% pass in {too_low:?}");
}

/// Why a program fails, if it does.
fn failure(program: &Path, level: u8) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let built = stackmark(folder.path(), &format!("build --out . -O{level}")).arg(program).run();
    if built.status != Some(0) {
        return Some(format!("build: {}", cause(&built)));
    }
    let module = folder.path().join(program.file_name().unwrap()).with_extension("wasm");
    let ran = wasi_on_node(&module).run_with("", PATIENCE);
    (ran.status != Some(PASS)).then(|| format!("run: {}", cause(&ran)))
}

/// The line of standard error that says most, without what differs from one program to the next.
fn cause(ran: &Ran) -> String {
    let Some(status) = ran.shell_status() else { return "does not end".to_owned() };
    let lines: Vec<_> = ran.stderr.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let telling = ["panicked at", "error: ", "Error: ", "Exception"].iter().find_map(|word| {
        let at = lines.iter().position(|line| line.contains(word) && !line.starts_with("warning"))?;
        // A panic's message is on the line after its place.
        Some(if line_is_panic(lines[at]) {
            lines[at..].iter().take(2).copied().collect()
        } else {
            lines[at].to_owned()
        })
    });
    let Some(line) = telling.or(lines.first().map(|line| line.to_string())) else {
        return format!("exits with {status}");
    };
    let line = line.rsplit("panicked at ").next().unwrap().split(" (in ").next().unwrap();
    line.chars().take(220).collect()
}

fn line_is_panic(line: &str) -> bool {
    line.contains("panicked at")
}
