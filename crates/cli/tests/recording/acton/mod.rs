//! Acton's projects, and the files that a real Acton wrote for one.

#[cfg(unix)]
mod compilers;
mod folders;
mod projects;
mod public;
#[cfg(unix)]
mod recording;

use std::ffi::OsString;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde_json::Value;
use stackmark_testbed::{Corpus, Ran, Run, Trial, path_starting_with, stackmark, trials};

use crate::project::Project;

const RED_TEST: &str = "early return gives everything";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        projects::contracts_are_built_by_name_with_their_mappings,
        projects::what_is_missing_or_malformed_is_named,
    ];
    let mut shared = |name: &str, test: fn(&BoxOffice)| {
        let on_a_copy = move |shared: &Path| test(&BoxOffice::copy(shared));
        trials.push(Corpus::SHARED.trial(&format!("recording::acton::{name}"), on_a_copy));
    };
    shared("every_mode_replays_and_shows_the_bug", folders::every_mode_replays_and_shows_the_bug);
    shared("getters_are_in_no_figure", folders::getters_are_in_no_figure);
    shared("a_seed_that_fits_by_luck_is_not_exact", folders::a_seed_that_fits_by_luck_is_not_exact);
    shared("merged_tests_are_taken_apart", folders::merged_tests_are_taken_apart);
    shared("files_of_other_runs_are_not_believed", folders::files_of_other_runs_are_not_believed);
    shared("what_is_lost_or_damaged_is_named", folders::what_is_lost_or_damaged_is_named);
    #[cfg(unix)]
    {
        shared("the_saved_marks_stand_in_for_a_compiler", compilers::the_saved_marks_stand_in_for_a_compiler);
        shared("a_newer_compiler_is_tried", compilers::a_newer_compiler_is_tried);
        shared("the_command_keeps_its_output_and_status", recording::the_command_keeps_its_output_and_status);
        shared("the_users_reports_and_traces_are_kept", recording::the_users_reports_and_traces_are_kept);
        shared("a_failure_outside_the_report_is_kept", recording::a_failure_outside_the_report_is_kept);
        shared("a_replaced_bundle_is_not_lost", recording::a_replaced_bundle_is_not_lost);
    }
    trials.push(Corpus::ACTON_CONTRACTS.trial("recording::acton::public_suites", public::public_suites));
    trials
}

/// A copy of the project whose runs are in the shared folder.
pub struct BoxOffice {
    project: Project,
    shared: PathBuf,
}

impl BoxOffice {
    fn copy(shared: &Path) -> Self {
        let (project, shared) = (Project::empty(), shared.join("ton/acton").canonicalize().unwrap());
        for part in ["Acton.toml", "contracts", "gen", "tests", "runs"] {
            copy(&shared.join(part), &project.path(part));
        }
        Self { project, shared }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.project.path(name)
    }

    /// The binary in the project, with its folder `bin` first on `PATH`.
    fn command(&self, line: &str) -> Command {
        in_project(&self.path(""), line, path_starting_with(&self.path("bin")))
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Ran {
        self.command(line).run().ends(status)
    }

    fn edit(&self, name: &str, from: &str, to: &str) {
        let text = fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{name} lacks {from}");
        write(&self.path(name), text.replace(from, to));
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }
}

fn in_project(folder: &Path, line: &str, path: OsString) -> Command {
    let mut command = stackmark!().in_folder(folder).with_pinned_compilers().line(line);
    command.env("PATH", path);
    command
}

/// Writes a file as if with all the others, however long a test takes. Their times tell which run they are of.
fn write(path: &Path, contents: impl AsRef<[u8]>) {
    fs::write(path, contents).unwrap();
    set_age(path, 0);
}

fn set_age(path: &Path, hours: u64) {
    let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_000 - hours * 3600);
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

/// The copies can be written, whatever the originals allow.
fn copy(from: &Path, to: &Path) {
    if from.is_file() {
        fs::create_dir_all(to.parent().unwrap()).unwrap();
        return write(to, fs::read(from).unwrap());
    }
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        copy(&entry.path(), &to.join(entry.file_name()));
    }
}

/// An `acton` in `folder` that has the default configuration inside, between other text, as the real one has.
fn write_acton(folder: &Path, shared: &Path) {
    let config = fs::read_to_string(shared.join("default-config.boc64")).unwrap();
    fs::create_dir_all(folder).unwrap();
    let script = format!("{}# te6ccbefore{}after\n", include_str!("stand-in.sh"), config.trim());
    fs::write(folder.join("acton"), script).unwrap();
    #[cfg(unix)]
    fs::set_permissions(folder.join("acton"), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
}

/// The test and the `replay` of each line that ran code and is not exact.
fn inexact(lines: &[Value]) -> Vec<(&str, &str)> {
    let replays = lines.iter().filter_map(|line| Some((line["test"].as_str()?, line["replay"].as_str()?)));
    replays.filter(|(_, replay)| *replay != "exact").collect()
}
