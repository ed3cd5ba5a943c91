//! Node 24, the first whose engine has wasm's `exnref`: the one on `PATH`, or else conda-forge's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use crate::install::conda_package;
use crate::programs::lack;

/// A command for Node 24 or newer, which is installed on first use unless `PATH` has one. If it cannot be, the
/// test is ignored.
pub fn node_24() -> Command {
    static NODE: OnceLock<PathBuf> = OnceLock::new();
    Command::new(NODE.get_or_init(|| {
        let version = Command::new("node").arg("--version").output().ok();
        let major = version.and_then(|output| str::from_utf8(output.stdout.get(1..3)?).ok()?.parse::<u32>().ok());
        if major >= Some(24) {
            return "node".into();
        }
        match conda_package("node", "nodejs=24") {
            Some(prefix) => prefix.join("bin/node"),
            None => lack("Node.js 24 or `micromamba`"),
        }
    }))
}

/// A command that runs a WASI module on Node. Further arguments go to the module.
pub fn wasi_on_node(module: &Path) -> Command {
    let mut node = node_24();
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("js/run-wasi.cjs")).arg(module);
    node
}
