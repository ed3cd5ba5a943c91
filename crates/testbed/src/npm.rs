//! The npm packages pinned in `npm/package.json`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::install::install_once;

const MANIFEST: &str = include_str!("../npm/package.json");
const LOCK: &str = include_str!("../npm/package-lock.json");

/// The `node_modules` folder that holds the pinned packages.
pub fn node_packages() -> PathBuf {
    let project = install_once("npm", LOCK, |folder| {
        fs::write(folder.join("package.json"), MANIFEST).expect("the target folder is writable");
        fs::write(folder.join("package-lock.json"), LOCK).expect("the target folder is writable");
        run_npm(folder, &["ci"]);
    });
    project.join("node_modules")
}

/// A `node` command whose `require` finds the pinned packages.
pub fn node() -> Command {
    let mut node = Command::new("node");
    node.env("NODE_PATH", node_packages());
    node
}

/// A fresh copy of an npm project, with its own packages installed and with `overrides` in place of some of them.
pub fn installed_copy(name: &str, project: &Path, overrides: &[&str]) -> PathBuf {
    let lock = fs::read_to_string(project.join("package-lock.json")).expect("the project has a lock file");
    let copy = install_once(name, &format!("{overrides:?}{lock}"), |folder| {
        copy_folder(project, folder);
        run_npm(folder, &[&[if overrides.is_empty() { "ci" } else { "install" }], overrides].concat());
    });
    for entry in fs::read_dir(&copy).expect("the copy is readable").flatten() {
        if !["node_modules", ".recipe"].iter().any(|kept| entry.file_name() == *kept) {
            fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path())).expect("the copy is writable");
        }
    }
    copy_folder(project, &copy);
    copy
}

/// A copy of a Yarn project, installed by the Yarn whose script is `yarn`.
pub fn installed_by_yarn(name: &str, project: &Path, yarn: &Path) -> PathBuf {
    let lock = fs::read_to_string(project.join("yarn.lock")).expect("the project has a lock file");
    let copy = install_once(name, &lock, |folder| {
        copy_folder(project, folder);
        // Yarn does not read npm's configuration.
        let registry = run_npm(folder, &["config", "get", "registry"]);
        let mut install = Command::new("node");
        install.arg(yarn).args(["install", "--immutable"]).current_dir(folder);
        install.env("YARN_NPM_REGISTRY_SERVER", registry.trim()).env("YARN_GLOBAL_FOLDER", folder.join(".yarn/global"));
        let installed = install.output().expect("the tests need Node.js on PATH");
        assert!(installed.status.success(), "Yarn failed:\n{}", String::from_utf8_lossy(&installed.stdout));
    });
    copy_folder(project, &copy);
    copy
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).expect("the target folder is writable");
    for entry in fs::read_dir(from).expect("the project is readable").flatten() {
        match entry.file_name() {
            name if name == "node_modules" || name == ".git" => {}
            name if entry.path().is_dir() => copy_folder(&entry.path(), &to.join(name)),
            name => _ = fs::copy(entry.path(), to.join(name)).expect("the target folder is writable"),
        }
    }
}

/// An `npm` command.
pub fn npm() -> Command {
    Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
}

/// Gives what npm prints.
fn run_npm(folder: &Path, arguments: &[&str]) -> String {
    let npm = npm()
        .args(arguments)
        .arg("--ignore-scripts")
        .current_dir(folder)
        .output()
        .expect("the tests need Node.js and npm on PATH");
    assert!(npm.status.success(), "npm failed:\n{}", String::from_utf8_lossy(&npm.stderr));
    String::from_utf8_lossy(&npm.stdout).into_owned()
}
