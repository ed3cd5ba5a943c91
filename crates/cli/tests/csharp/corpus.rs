//! Public test programs, each of which passes by exiting with 100. `docs/figures.md` says how to build them.
//!
//! The corpus has the checkouts `coreclr` and `exercism`, and `built/SUITE/NAME.dll`. The checkouts say which programs
//! there are, so each one passes, or is named here with the reason why it does not.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rayon::prelude::*;
use stackmark_testbed::{Corpus, Ran, Revision, Run, Trial, wasi_on_node};

use crate::stackmark;

const PASS: i32 = 100;
const PATIENCE: Duration = Duration::from_secs(60);

/// The tag `v3.1.32`.
const CORECLR: Revision = Revision { repository: "dotnet/coreclr", commit: "c17d273aa03d4b9d14c92248a91f0d0faa881b98" };
const EXERCISM: Revision =
    Revision { repository: "exercism/csharp", commit: "4e98758acaf5dd1353946ddf8e24b8b9d42d79e1" };

struct Suite {
    name: &'static str,
    revision: Revision,
    /// Where its sources are in the corpus.
    folder: &'static str,
    /// The program that a file there stands for, if any. Both paths start from that folder.
    program_of: fn(&Path) -> Option<PathBuf>,
    passing: usize,
    /// The programs that pass on `dotnet` alone, each with a part of our error.
    failing: &'static [(&'static str, &'static str)],
    /// The programs that are not run, since they do not build alone or fail on `dotnet` too, and what they need.
    left_out: &'static [(&'static str, &'static str)],
}

static SUITES: [Suite; 4] = [
    Suite {
        name: "bringup",
        revision: CORECLR,
        folder: "coreclr/tests/src/JIT/CodeGenBringUpTests",
        program_of: source_as_program,
        passing: 159,
        failing: &[("LocallocLarge", "does not support threads")],
        left_out: &[],
    },
    Suite {
        name: "generics",
        revision: CORECLR,
        folder: "coreclr/tests/src/JIT/Generics",
        program_of: source_as_program,
        passing: 176,
        failing: &[],
        left_out: &[
            ("pinvoke-instance01", "Windows"),
            ("pinvoke-instance02", "Windows"),
            ("pinvoke-instance03", "Windows"),
            ("pinvoke-static01", "Windows"),
            ("pinvoke-static02", "Windows"),
        ],
    },
    Suite {
        name: "eh",
        revision: CORECLR,
        folder: "coreclr/tests/src/JIT/Methodical/eh",
        program_of: source_as_program,
        passing: 63,
        failing: &[],
        left_out: &[],
    },
    Suite {
        name: "exercism",
        revision: EXERCISM,
        folder: "exercism/exercises",
        program_of: exercise_as_program,
        passing: 169,
        failing: &[
            ("concept-land-grab-in-space", "does not support reflection"),
            ("concept-red-vs-blue-darwin-style", "does not support reflection"),
            ("practice-grep", "does not support files"),
            ("practice-rest-api", "does not support JsonSerializer without a JsonSerializerContext"),
            ("practice-simple-linked-list", "does not support reflection"),
        ],
        left_out: &[
            ("concept-beauty-salon-goes-global", "cultures"),
            ("concept-booking-up-for-beauty", "cultures"),
            ("concept-high-school-sweethearts", "cultures"),
            ("concept-hyperia-forex", "FsCheck"),
            ("concept-weighing-machine", "the UseCulture attribute of Exercism.Tests"),
            ("practice-diamond", "FsCheck"),
            ("practice-hangman", "Microsoft.Reactive.Testing"),
            ("practice-ledger", "cultures"),
            ("practice-react", "FakeItEasy"),
            ("practice-sgf-parsing", "Sprache"),
            ("practice-split-second-stopwatch", "Microsoft.Extensions.TimeProvider.Testing"),
        ],
    },
];

/// Each C# file is a program, but for the one that the tests of exceptions share.
fn source_as_program(file: &Path) -> Option<PathBuf> {
    (file.extension()? == "cs" && !file.ends_with("common/common.cs")).then(|| file.with_extension(""))
}

fn exercise_as_program(file: &Path) -> Option<PathBuf> {
    file.ends_with(".meta/config.json").then(|| file.iter().take(2).collect())
}

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    for level in [0, 2] {
        for suite in &SUITES {
            let name = format!("corpus::o{level}::{}", suite.name);
            trials.push(Corpus::CSHARP.trial(&name, move |corpus| suite.check(corpus, level)));
        }
    }
    trials
}

impl Suite {
    /// The name of each program, which is its path with `-` between the parts.
    fn programs(&self, sources: &Path) -> Vec<String> {
        let (mut names, mut folders) = (Vec::new(), vec![sources.to_owned()]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else if let Some(program) = (self.program_of)(path.strip_prefix(sources).unwrap()) {
                    names.push(program.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "-"));
                }
            }
        }
        names.sort();
        names
    }

    fn check(&self, corpus: &Path, level: u8) {
        let corpus = corpus.canonicalize().unwrap();
        let sources = corpus.join(self.folder);
        self.revision.assert_checked_out(&sources);
        let mut programs = self.programs(&sources);
        let total = programs.len();
        assert_eq!(total, self.passing + self.failing.len() + self.left_out.len(), "the number of programs");
        programs.retain(|name| !self.left_out.iter().any(|(left_out, _)| left_out == name));

        let assembly = |name: &str| corpus.join(format!("built/{}/{name}.dll", self.name));
        let failures: Vec<_> =
            programs.par_iter().filter_map(|name| Some((name.as_str(), failure(&assembly(name), level)?))).collect();
        let passed = programs.len() - failures.len();
        println!("{} at -O{level}: {passed} of {total} pass, and {} are left out", self.name, self.left_out.len());

        let failed: Vec<_> = failures.iter().map(|&(name, _)| name).collect();
        let expected: Vec<_> = self.failing.iter().map(|&(name, _)| name).collect();
        assert_eq!((passed, failed), (self.passing, expected), "{failures:#?}");
        for ((name, cause), (_, expected)) in failures.iter().zip(self.failing) {
            assert!(cause.contains(expected), "{name} fails for another reason: {cause}");
        }
    }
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

/// How a command has ended, and the start of what it said.
fn cause(ran: &Ran) -> String {
    let Some(status) = ran.shell_status() else { return "does not end".to_owned() };
    format!("exits with {status}: {}", ran.stderr.chars().take(400).collect::<String>())
}
