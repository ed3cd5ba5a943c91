//! The commands in the README and the manual.
//!
//! One whose first file is a Tolk example, or the example's recording, is run, in the order of its page. Any other names
//! the reader's own files or waits for a terminal, so only its options are checked.

use std::fs;
use std::path::Path;

use stackmark_testbed::workspace_root;
use walkdir::WalkDir;

use crate::project::{Project, RECORDING, Ran};
use crate::suites::example;

const PREFIXES: [&str; 3] = ["stackmark ", "$ stackmark ", "cargo run --release -- "];

pub fn its_commands_work() {
    let (project, root) = (Project::new(), workspace_root());
    project.write(RECORDING, &example().recording);
    let files = |folder| {
        let entries = WalkDir::new(root.join(folder)).into_iter().filter_entry(|it| it.file_name() != "node_modules");
        entries.map(|entry| entry.unwrap().into_path())
    };
    let has = |path: &Path, extension| path.extension().is_some_and(|it| it == extension);
    for source in files("examples").filter(|path| has(path, "tolk") || has(path, "fc")) {
        project.write(source.strip_prefix(root).unwrap().to_str().unwrap(), fs::read(&source).unwrap());
    }

    let mut ran = 0;
    for page in ["README.md", "docs", "examples"].into_iter().flat_map(files).filter(|path| has(path, "md")) {
        for command in commands(&fs::read_to_string(&page).unwrap()) {
            ran += usize::from(check(&project, command, &format!("{}: {command}", page.display())));
        }
    }
    assert!(ran >= 20, "only {ran} commands were run");
}

/// What follows the program's name, on the lines of the shell blocks.
fn commands(page: &str) -> impl Iterator<Item = &str> {
    let blocks = page.split("```").skip(1).step_by(2).filter(|it| it.starts_with("sh") || it.starts_with("console"));
    blocks.flat_map(str::lines).filter_map(|line| PREFIXES.iter().find_map(|prefix| line.strip_prefix(prefix)))
}

/// Tells whether the command was run.
fn check(project: &Project, command: &str, context: &str) -> bool {
    let words = shlex::split(command.trim_end_matches('\\')).unwrap_or_else(|| panic!("{context}"));
    let mut parts = words.split(|word| [">", "<", "|", "&", "&&"].contains(&word.as_str()));
    let mut words: Vec<_> = parts.next().unwrap().iter().map(String::as_str).collect();
    let is_here = words.get(1).is_some_and(|file| project.path(file).is_file());
    if is_here && words[0] != "debug" {
        let ran = Ran(project.command(&words).output().unwrap());
        assert!(matches!(ran.0.status.code(), Some(0 | 1)), "{context}\n{}", ran.stderr());
        if let Some([file]) = parts.next().filter(|_| command.contains(" > ")) {
            project.write(file, ran.stdout());
        }
        return true;
    }
    if cfg!(feature = "dotnet") {
        words.insert(words.iter().position(|word| *word == "--").unwrap_or(words.len()), "--help");
        let ran = Ran(project.command(&words).output().unwrap());
        assert!(ran.0.status.success(), "{context}\n{}", ran.stderr());
    }
    false
}
