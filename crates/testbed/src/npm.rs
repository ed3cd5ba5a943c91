//! The npm packages pinned in `npm/package.json`.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::install_once;

const MANIFEST: &str = include_str!("../npm/package.json");
const LOCK: &str = include_str!("../npm/package-lock.json");

/// The `node_modules` folder that holds the pinned packages.
pub fn node_packages() -> PathBuf {
    let project = install_once("npm", LOCK, |folder| {
        fs::write(folder.join("package.json"), MANIFEST).expect("the target folder is writable");
        fs::write(folder.join("package-lock.json"), LOCK).expect("the target folder is writable");
        let npm = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" })
            .args(["ci", "--ignore-scripts"])
            .current_dir(folder)
            .output()
            .expect("the tests need Node.js and npm on PATH");
        assert!(npm.status.success(), "npm ci failed:\n{}", String::from_utf8_lossy(&npm.stderr));
    });
    project.join("node_modules")
}

/// A `node` command whose `require` finds the pinned packages.
pub fn node() -> Command {
    let mut node = Command::new("node");
    node.env("NODE_PATH", node_packages());
    node
}
