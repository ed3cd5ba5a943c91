//! What can be checked of a release without building it. `crates/cli/tests/recording/installed.rs` uses its packages.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::Value;
use stackmark_testbed::{Run, conda_program, run_trials, trials, workspace_root};
use walkdir::WalkDir;
use xtask::cargo;

const WORKFLOW: &str = ".github/workflows/release.yml";

fn read(path: &str) -> String {
    fs::read_to_string(workspace_root().join(path)).unwrap()
}

fn actionlint_passes_the_workflow() {
    conda_program("actionlint", "1.7.12").arg(WORKFLOW).current_dir(workspace_root()).run().succeeds();
}

fn the_workflow_builds_every_system_that_npm_asks_for() {
    let manifest: Value = serde_json::from_str(&read("packaging/npm/package.json")).unwrap();
    let wanted: BTreeSet<_> = manifest["optionalDependencies"].as_object().unwrap().keys().cloned().collect();
    let workflow = read(WORKFLOW);
    let systems = workflow.lines().filter_map(|line| line.trim().strip_prefix("- system: "));
    assert_eq!(systems.map(|system| format!("@stackmark/{system}")).collect::<BTreeSet<_>>(), wanted);
}

/// A crate that includes a file of another folder builds here, but not from its package.
fn every_crate_packages_what_it_includes() {
    let metadata = cargo(&["metadata", "--format-version=1", "--no-deps"]).run().succeeds().stdout;
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let mut included = 0;
    for package in metadata["packages"].as_array().unwrap() {
        if !package["publish"].is_null() {
            continue;
        }
        let name = package["name"].as_str().unwrap();
        for dependency in package["dependencies"].as_array().unwrap() {
            let is_published = dependency["kind"] == "dev" || dependency["req"] != "*";
            assert!(is_published, "{name} names no version of {}", dependency["name"]);
        }

        let folder = Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
        let listed = cargo(&["package", "--list", "--allow-dirty", "--package", name]).run().succeeds().stdout;
        // The list also has files that Cargo makes for the package.
        let packaged: BTreeSet<_> = listed.lines().filter_map(|file| folder.join(file).canonicalize().ok()).collect();
        let assert_packaged = |file: &Path| {
            assert!(packaged.contains(&file.canonicalize().unwrap()), "{name} lacks {}", file.display());
        };
        // This covers the files whose names a macro or a build script puts together.
        for file in files_of_the_product(folder) {
            assert_packaged(&file);
            for path in included_by(&file) {
                assert_packaged(&path);
                included += 1;
            }
        }
    }
    assert!(included > 30, "only {included} included files were found");
}

fn files_of_the_product(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).into_iter().filter_entry(|entry| {
        let is_for_developers = entry.depth() == 1 && ["tests", "benches"].iter().any(|it| entry.file_name() == *it);
        !is_for_developers && !entry.file_name().to_string_lossy().starts_with('.')
    });
    entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file()).collect()
}

/// The files that a Rust source names in `include_str!` and its like.
fn included_by(source: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if source.extension() == Some("rs".as_ref()) {
        let text = fs::read_to_string(source).unwrap();
        for opening in ["include_str!(\"", "include_bytes!(\"", "include!(\"", "#[path = \""] {
            for rest in text.split(opening).skip(1) {
                let (path, _) = rest.split_once('"').unwrap();
                files.push(source.with_file_name(path));
            }
        }
    }
    files
}

fn main() -> ExitCode {
    run_trials(trials![
        actionlint_passes_the_workflow,
        the_workflow_builds_every_system_that_npm_asks_for,
        every_crate_packages_what_it_includes,
    ])
}
