//! A file of each version of each format, which every later release must open. Never renew one: add another.

#[cfg(feature = "dotnet")]
mod damage;
#[cfg(feature = "ton")]
mod ton;
#[cfg(feature = "dotnet")]
mod wasm;

use std::process::Command;

use serde_json::Value;

fn stackmark(arguments: &str) -> Vec<Value> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_stackmark"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats"));
    command.env("STACKMARK_CACHE_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/formats-cache"));
    let output = command.arg("--json").args(arguments.split(' ')).output().unwrap();
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::Deserializer::from_slice(&output.stdout).into_iter().map(Result::unwrap).collect()
}
