//! A file of each version of each format, which every later release must open. Never renew one: add another.

#[cfg(feature = "dotnet")]
mod damage;
#[cfg(all(feature = "dotnet", feature = "ton"))]
mod schemas;
#[cfg(feature = "ton")]
mod ton;
#[cfg(feature = "dotnet")]
mod wasm;

use serde_json::Value;
use stackmark_testbed::{Run, Stackmark};

fn binary() -> Stackmark {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/formats");
    stackmark_testbed::stackmark!().in_folder(folder).with_cache("formats-cache")
}

fn stackmark(arguments: &str) -> Vec<Value> {
    binary().line(&format!("--json {arguments}")).run().succeeds().json_lines()
}
