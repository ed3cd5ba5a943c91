//! The protocol's JSON Schema, derived from the declarations that Microsoft generates from it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use stackmark_testbed::{install_once, node, node_packages};

pub static SCHEMA: LazyLock<PathBuf> = LazyLock::new(|| {
    let recipe = fs::read_to_string(node_packages().join("@vscode/debugprotocol/package.json")).unwrap();
    let recipe = recipe + include_str!("schema.cjs");
    let write = |folder: &Path| {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/dap/schema.cjs");
        let output = node().arg(script).arg(folder.join("schema.json")).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    };
    install_once("dap-schema", &recipe, write).join("schema.json")
});
