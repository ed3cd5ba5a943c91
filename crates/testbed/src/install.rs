//! Installing a tool once, however many test processes ask for it at the same time.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::programs::{is_on_path, lack};

/// The folder that holds the workspace's `Cargo.toml`.
pub fn workspace_root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("the crate is two folders below the root")
}

/// Where tools are installed.
pub fn tools_folder() -> PathBuf {
    workspace_root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into())).join("tools")
}

/// Returns the tool's folder, after running `install` on an empty one unless it was already done for this `recipe`.
pub(crate) fn install_once(name: &str, recipe: &str, install: impl FnOnce(&Path)) -> PathBuf {
    let tools = tools_folder();
    fs::create_dir_all(&tools).expect("the target folder is writable");
    let lock = File::create(tools.join(format!("{name}.lock"))).expect("the target folder is writable");
    lock.lock().expect("the target folder supports locks");

    let folder = tools.join(name);
    if !is_installed(name, recipe) {
        if folder.exists() {
            fs::remove_dir_all(&folder).expect("an outdated tool can be removed");
        }
        fs::create_dir(&folder).expect("the target folder is writable");
        install(&folder);
        fs::write(folder.join(".recipe"), recipe).expect("the target folder is writable");
    }
    folder
}

fn is_installed(name: &str, recipe: &str) -> bool {
    fs::read_to_string(tools_folder().join(name).join(".recipe")).is_ok_and(|done| done == recipe)
}

/// The prefix of an environment that holds one of conda-forge's packages, unless it would take `micromamba` to install
/// it and there is none.
pub(crate) fn conda_package(name: &str, package: &str) -> Option<PathBuf> {
    if !is_installed(name, package) && !is_on_path("micromamba") {
        return None;
    }
    let folder = install_once(name, package, |folder| {
        let install = Command::new("micromamba")
            .args(["create", "--yes", "--quiet", "--channel", "conda-forge", package, "--prefix"])
            .arg(folder.join("prefix"))
            .output()
            .expect("micromamba starts");
        assert!(install.status.success(), "micromamba failed:\n{}", String::from_utf8_lossy(&install.stderr));
    });
    Some(folder.join("prefix"))
}

/// A command for a program on `PATH`, or else for this version of conda-forge's package of the same name.
pub fn conda_program(name: &str, version: &str) -> Command {
    if is_on_path(name) {
        return Command::new(name);
    }
    match conda_package(name, &format!("{name}={version}")) {
        Some(prefix) => Command::new(prefix.join("bin").join(name)),
        None => lack(&format!("`{name}` or `micromamba`")),
    }
}
