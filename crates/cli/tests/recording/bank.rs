//! Recordings of the contracts in `bank`, each made once.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;
use stackmark_testbed::{Run, node_packages};

use crate::project::{Project, RECORDING};

const SOURCES: [(&str, &str); 4] = [
    ("types.tolk", include_str!("bank/types.tolk")),
    ("bank.tolk", include_str!("bank/bank.tolk")),
    ("share.tolk", include_str!("bank/share.tolk")),
    ("pool.fc", include_str!("bank/pool.fc")),
];

pub static TOLK: LazyLock<Played> = LazyLock::new(|| Played::new(None, "tolk"));
pub static OLDER_TOLK: LazyLock<Played> = LazyLock::new(|| Played::new(Some("tolk-1.2"), "tolk"));
pub static FUNC: LazyLock<Played> = LazyLock::new(|| Played::new(None, "func"));

pub struct Played {
    recording: Vec<u8>,
    /// What `run --json` prints.
    pub lines: Vec<Value>,
    /// What the sandbox said of each transaction, by its hash.
    pub official: Value,
}

impl Played {
    fn new(compiler: Option<&str>, language: &str) -> Self {
        Self::play(compiler, language, source("bank.tolk"))
    }

    /// The same script on an edited `bank.tolk`.
    pub fn with_bank(source: &str) -> Self {
        Self::play(None, "tolk", source)
    }

    fn play(compiler: Option<&str>, language: &str, bank: &str) -> Self {
        let project = Project::new();
        for (name, text) in SOURCES {
            project.write(&format!("contracts/{name}"), text);
        }
        project.write("contracts/bank.tolk", bank);
        project.write("own/play.cjs", include_str!("bank/play.cjs"));
        if let Some(package) = compiler {
            // The hook knows a compiler by the name of its folder.
            let scope = project.path("own/node_modules/@ton");
            fs::create_dir_all(&scope).unwrap();
            Command::new("cp").arg("-R").arg(node_packages().join(package)).arg(scope.join("tolk-js")).run().succeeds();
        }
        project.run(&["record", "--", "node", "own/play.cjs", language], 0);
        Self {
            recording: project.read(RECORDING),
            lines: project.run(&["run", RECORDING, "--json"], 0).json_lines(),
            official: serde_json::from_slice(&project.read("official.json")).unwrap(),
        }
    }

    /// A project that has only the recording.
    pub fn project(&self) -> Project {
        let project = Project::empty();
        project.write(RECORDING, &self.recording);
        project
    }

    /// The line of the `nth` execution, from 0, that has this title.
    #[track_caller]
    pub fn titled(&self, title: &str, nth: usize) -> &Value {
        let found = self.lines.iter().filter(|line| line["title"] == title).nth(nth);
        found.unwrap_or_else(|| panic!("no {title} in {}", crate::project::column(&self.lines, "title")))
    }

    /// Its number.
    #[track_caller]
    pub fn number(&self, title: &str, nth: usize) -> usize {
        self.titled(title, nth)["execution"].as_u64().unwrap() as usize
    }
}

/// The text of one of the contracts.
pub fn source(file: &str) -> &'static str {
    SOURCES.iter().find(|(name, _)| *name == file).unwrap().1
}

/// The line of a source that ends in this comment.
pub fn line_of(file: &str, comment: &str) -> u32 {
    let is_it = |line: &str| ["//", ";;"].iter().any(|start| line.ends_with(&format!("{start} {comment}")));
    1 + source(file).lines().position(is_it).unwrap() as u32
}
