//! A module or a map from a stranger is refused with a reason, or else taken at its word. Neither ends in a panic.
//!
//! `STACKMARK_ROUNDS` sets how many damaged copies of each are tried.

use std::fs;

use fastrand::Rng;
use serde_json::Value;
use sha2::{Digest, Sha256};
use stackmark_testbed::{Ran, Run, stackmark};
use wasmparser::{Parser, Payload};

const MODULE: &[u8] = include_bytes!("Squares.wasm");
const MAP: &str = include_str!("Squares.map.json");
const AT_REST: [&str; 5] =
    ["dump", "verify", "show", "export --format dwarf --out out", "export --format sourcemap --out out"];
const RUNNING: [&str; 4] = ["run", "trace", "coverage", "profile"];

fn map() -> Value {
    serde_json::from_str(MAP).unwrap()
}

/// The map, made to name this module as a forger would.
fn forged(module: &[u8]) -> String {
    MAP.replace(map()["code_hash"].as_str().unwrap(), &hex::encode(Sha256::digest(module)))
}

fn rounds() -> u64 {
    std::env::var("STACKMARK_ROUNDS").map_or(100, |rounds| rounds.parse().unwrap())
}

fn attempt(command: &str, module: &[u8], map: &str) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.wasm"), module).unwrap();
    fs::write(folder.path().join("a.map.json"), map).unwrap();
    stackmark!().in_folder(&folder).with_cache(&folder).line(command).arg("a.wasm").run()
}

/// Says whether the command refused.
fn survives(seed: u64, command: &str, module: &[u8], map: &str) -> bool {
    let Ran { status, stderr: errors, .. } = attempt(command, module, map);
    let is_refused = status == Some(2) && errors.contains("error: ");
    assert!(
        (is_refused || matches!(status, Some(0 | 1))) && !errors.contains("panicked"),
        "seed {seed}, {command}: {status:?} {errors}"
    );
    is_refused
}

#[test]
fn each_kind_of_damage_is_named() {
    let patched = |from: &[u8], to: &[u8]| {
        let at = MODULE.windows(from.len()).position(|bytes| bytes == from).unwrap();
        [&MODULE[..at], to, &MODULE[at + to.len()..]].concat()
    };
    let (renamed, foreign) = (patched(b"Squares.Main", b"s"), patched(b"wasi_snapshot", b"host"));
    let (opening, cut) = (patched(b"proc_exit", b"path_open"), &MODULE[..MODULE.len() / 2]);
    let cases: [(&[u8], &str, &str); 7] = [
        (cut, &forged(cut), "not a valid WebAssembly module"),
        (b"\0asm\x01\0\0\0", MAP, "not built by Stackmark"),
        (&foreign, &forged(&foreign), "imports more than WASI"),
        (&opening, &forged(&opening), "path_open"),
        (&renamed, MAP, "the map is for another module"),
        (MODULE, &MAP[..MAP.len() / 2], "a.map.json"),
        (MODULE, &MAP.replacen("\"version\":1", "\"version\":2", 1), "version 2"),
    ];
    for (module, map, reason) in cases {
        for command in ["run", "trace"] {
            let Ran { status, stderr: errors, .. } = attempt(command, module, map);
            assert!(status == Some(2) && errors.contains(reason), "{command}, for {reason:?}: {status:?} {errors}");
        }
    }
}

#[test]
fn a_name_cannot_command_the_terminal() {
    let at = MODULE.windows(12).position(|bytes| bytes == b"Squares.Main").unwrap();
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("a.wasm"), [&MODULE[..at], b"\x1b[2J", &MODULE[at + 4..]].concat()).unwrap();
    let printed = |line: &str| stackmark!().in_folder(&folder).line(line).env("CLICOLOR_FORCE", "1").run().stdout;
    let dump = printed("dump a.wasm --method Main");
    assert!(dump.contains("method \u{fffd}[2Jres.Main") && !dump.contains('\x1b'), "{dump}");

    let frame = dump.split(' ').find(|word| word.starts_with("wasm-function[")).unwrap();
    fs::write(folder.path().join("trace"), format!("\x1b[2J\nat {frame}")).unwrap();
    let trace = printed("symbolicate trace --with a.wasm");
    assert!(trace.contains("at \u{fffd}[2Jres.Main") && !trace.contains('\x1b'), "{trace}");
}

#[test]
fn a_forged_module_never_panics() {
    let code = Parser::new(0).parse_all(MODULE).find_map(|payload| match payload.unwrap() {
        Payload::CodeSectionStart { range, .. } => Some(range),
        _ => None,
    });
    let refused = (0..rounds()).filter(|&seed| {
        let mut rng = Rng::with_seed(seed);
        let (mut module, at) = (MODULE.to_vec(), rng.usize(..MODULE.len()));
        module[at] = rng.choice([0, 1, 0x7F, 0xFF, module[at] ^ 1 << (seed % 8)]).unwrap();
        // Other code may well run for ever.
        let running = if code.as_ref().unwrap().contains(&at) { &[][..] } else { &RUNNING };
        let command = rng.choice([&AT_REST, running].concat()).unwrap();
        survives(seed, command, &module, &forged(&module))
    });
    assert!((1..rounds() as usize).contains(&refused.count()));
}

fn numbers<'a>(value: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match value {
        Value::Number(_) => found.push(value),
        Value::Array(items) => items.iter_mut().for_each(|item| numbers(item, found)),
        Value::Object(fields) => fields.values_mut().for_each(|field| numbers(field, found)),
        _ => {}
    }
}

#[test]
fn a_forged_map_never_panics() {
    let refused = (0..rounds()).filter(|&seed| {
        let (mut rng, mut map) = (Rng::with_seed(seed), map());
        // Each table has the same chance, however many numbers it holds.
        let table = rng.choice(["types", "scopes", "variables", "marks", "sites"]).unwrap();
        let mut all = Vec::new();
        numbers(&mut map[table], &mut all);
        let number = rng.choice(all).unwrap();
        let near = number.as_u64().unwrap_or(0);
        *number = rng
            .choice([0, near + 1, near.saturating_sub(1), 1 << 16, i32::MAX as u64, u32::MAX.into()])
            .unwrap()
            .into();
        let command = rng.choice([&AT_REST[2..], &RUNNING].concat()).unwrap();
        survives(seed, command, MODULE, &map.to_string())
    });
    assert!((1..rounds() as usize).contains(&refused.count()));
}
