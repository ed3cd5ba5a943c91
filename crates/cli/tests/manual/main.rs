//! The manual agrees with the code. `recording/manual.rs` runs its commands, and `src/reference.rs` makes their page.

#[cfg(all(feature = "ton", feature = "dotnet"))]
mod json;
mod links;

use std::fs;

use serde_json::Value;
use stackmark_testbed::workspace_root;

fn read(path: &str) -> String {
    fs::read_to_string(workspace_root().join(path)).unwrap()
}

#[test]
fn the_library_guide_shows_the_example_as_it_is() {
    let example = read("crates/driver/examples/coverage.rs");
    let (_comment, code) = example.split_once("\n\n").unwrap();
    assert!(read("docs/guides/library.md").contains(&format!("```rust\n{code}```")), "copy this into it:\n{code}");
}

#[test]
fn every_launch_key_is_documented() {
    let manifest: Value = serde_json::from_str(&read("editors/vscode/package.json")).unwrap();
    let keys = manifest.pointer("/contributes/debuggers/0/configurationAttributes/launch/properties").unwrap();
    let page = read("docs/reference/editors.md");
    let missing: Vec<_> = keys.as_object().unwrap().keys().filter(|key| !page.contains(&format!("`{key}`"))).collect();
    assert!(missing.is_empty(), "{missing:?}");
}
