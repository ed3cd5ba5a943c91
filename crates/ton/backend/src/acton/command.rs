//! The command `acton test`, and the options that make it save what a recording needs.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{MANIFEST, Project};

/// Acton's options that take a value and may stand before `test`.
const GLOBAL_OPTIONS: [&str; 3] = ["--color", "--manifest-path", "--project-root"];

/// A command that runs Acton's tests, maybe through another program such as `env`.
pub(crate) struct TestCommand {
    /// Up to and with `test`.
    head: Vec<OsString>,
    /// The place of Acton itself in `head`.
    program: usize,
    arguments: Vec<OsString>,
}

/// A command that writes into our folders, and where the user wanted those files.
pub(super) struct Redirected {
    pub command: Vec<OsString>,
    pub wanted_traces: Option<PathBuf>,
    pub wanted_reports: Option<PathBuf>,
}

impl TestCommand {
    /// Absent for any other command.
    pub fn parse(command: &[OsString]) -> Option<Self> {
        let program = command.iter().position(|word| Path::new(word).file_stem() == Some(OsStr::new("acton")))?;
        let mut next = program + 1;
        loop {
            match command.get(next)?.to_string_lossy().as_ref() {
                "test" => break,
                option if GLOBAL_OPTIONS.contains(&option) => next += 2,
                // `+1.2.0` chooses a version of Acton.
                option if option.starts_with(['-', '+']) => next += 1,
                _ => return None,
            }
        }
        let (head, arguments) = command.split_at(next + 1);
        Some(Self { head: head.to_vec(), program, arguments: arguments.to_vec() })
    }

    /// Acton, as the command names it.
    pub(super) fn program(&self) -> &OsStr {
        &self.head[self.program]
    }

    /// Whether it has this option, with a value or without.
    pub(super) fn has(&self, option: &str) -> bool {
        !self.values_of(option).is_empty()
    }

    fn values_of(&self, option: &str) -> Vec<Option<OsString>> {
        take_option(&mut [&self.head[self.program + 1..], &self.arguments].concat(), option)
    }

    /// The project that it tests when it runs in `folder`.
    pub(super) fn project(&self, folder: &Path) -> Result<Project> {
        let path_of = |option| Some(folder.join(self.values_of(option).pop()??));
        if let Some(root) = path_of("--project-root") {
            return Project::open(&root, &root.join(MANIFEST));
        }
        let nearest = Project::above(folder)?;
        match path_of("--manifest-path") {
            // The option chooses the settings, and leaves the root where it would be.
            Some(path) => {
                let manifest = if path.is_dir() { path.join(MANIFEST) } else { path };
                Project::open(nearest.as_ref().map_or(folder, |nearest| &nearest.root), &manifest)
            }
            None => nearest.with_context(|| format!("there is no {MANIFEST} in {} or above", folder.display())),
        }
    }

    /// The command with its bundles and reports sent to two new folders, so that none is left from an earlier run.
    pub(super) fn redirect(&self, project: &Project, traces: &Path, reports: &Path) -> Result<Redirected> {
        ensure!(
            !self.has("--mutate"),
            "`acton test --mutate` tests changed copies of the code, so it cannot be recorded"
        );
        let mut rest = self.arguments.clone();
        let wanted_traces = take_option(&mut rest, "--save-test-trace").pop();
        let wanted_traces = wanted_traces.map(|folder| project.root.join(folder.unwrap_or("build/traces".into())));
        let junit_path = take_option(&mut rest, "--junit-path").pop().flatten();

        // `--reporter` replaces the manifest's reporters, and with none at all Acton prints to the console.
        let given = take_option(&mut rest, "--reporter").into_iter().flatten();
        let mut reporters: Vec<_> = given.map(|list| list.to_string_lossy().into_owned()).collect();
        if reporters.is_empty() {
            let known = ["console", "teamcity", "junit", "dot"];
            let listed = project.test_settings().reporter.iter().map(|reporter| reporter.to_lowercase());
            reporters.extend(listed.filter(|reporter| known.contains(&reporter.as_str())));
        }
        if reporters.is_empty() {
            reporters.push("console".to_owned());
        }

        let mut added = vec![with_value("--save-test-trace", traces), with_value("--junit-path", reports)];
        let mut wanted_reports = None;
        if reporters.iter().any(|list| list.split(',').any(|reporter| reporter == "junit")) {
            wanted_reports = Some(junit_path.map_or_else(|| project.junit_folder(), |path| project.root.join(path)));
        } else {
            reporters.push("junit".to_owned());
            // Test files in several folders may have one name, and so one report.
            added.extend((!self.has("--junit-merge")).then(|| "--junit-merge".into()));
        }
        added.extend(["--reporter".into(), reporters.join(",").into()]);
        // Only then does a bundle have the seed, the compiler's marks and a log with every value.
        if !self.has("--backtrace") {
            added.extend(["--backtrace".into(), "full".into()]);
        }
        Ok(Redirected { command: [self.head.clone(), added, rest].concat(), wanted_traces, wanted_reports })
    }
}

fn with_value(option: &str, path: &Path) -> OsString {
    OsString::from_iter([option.as_ref(), "=".as_ref(), path.as_os_str()])
}

/// Takes each `OPTION=VALUE`, `OPTION VALUE` or bare `OPTION` out of `words`, and gives the values.
fn take_option(words: &mut Vec<OsString>, option: &str) -> Vec<Option<OsString>> {
    let (mut values, mut given) = (Vec::new(), std::mem::take(words).into_iter().peekable());
    while let Some(word) = given.next() {
        match word.to_string_lossy().strip_prefix(option) {
            Some("") => values.push(given.next_if(|next| !next.as_encoded_bytes().starts_with(b"-"))),
            Some(rest) if rest.starts_with('=') => values.push(Some(rest[1..].into())),
            _ if word == "--" => words.extend([word.clone()].into_iter().chain(given.by_ref())),
            _ => words.push(word.clone()),
        }
    }
    values
}
