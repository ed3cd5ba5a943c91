//! The Debug Adapter Protocol's JSON Schema, derived from the declarations that Microsoft generates from it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::install::install_once;
use crate::{node, node_packages};

/// The schema's file, which is made on first use.
pub fn dap_schema() -> PathBuf {
    let package = fs::read_to_string(node_packages().join("@vscode/debugprotocol/package.json"));
    let recipe = package.expect("the package is pinned") + include_str!("../js/dap-schema.cjs");
    let write = |folder: &Path| {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("js/dap-schema.cjs");
        let output = node().arg(script).arg(folder.join("schema.json")).output().expect("node starts");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    install_once("dap-schema", &recipe, write).join("schema.json")
}
