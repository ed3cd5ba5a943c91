//! Random programs must print what they do on `dotnet`, and show the same variables at `-O2` as at `-O0`.
//!
//! `STACKMARK_SEEDS=100..200` runs those seeds, with larger programs. An odd seed is compiled to optimized IL. The source
//! of one that fails is left in place.

use std::fs;
use std::path::Path;

use serde_json::Value;
use stackmark_testbed::{Run, Trial, dotnet, generated_program, trial, wasi_on_node};

use crate::builds::code_section;
use crate::stackmark;

pub fn trials() -> Vec<Trial> {
    let asked = std::env::var("STACKMARK_SEEDS").ok().map(|range| {
        let bounds = range.split_once("..").and_then(|(first, end)| Some(first.parse().ok()?..end.parse().ok()?));
        (bounds.expect("STACKMARK_SEEDS is a range such as 100..200"), 25)
    });
    let (seeds, cases) = asked.unwrap_or((0..2, 4));
    seeds.map(|seed| trial(format!("generated::seed_{seed}"), move || check(seed, cases))).collect()
}

fn check(seed: u64, cases: u32) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("generated-{seed}"));
    let file = |extension| folder.join("Cases").with_extension(extension);
    fs::create_dir_all(&folder).unwrap();
    fs::write(file("cs"), generated_program(seed, cases)).unwrap();
    let level = if seed.is_multiple_of(2) { "-optimize-" } else { "-optimize+" };
    dotnet().compile(&file("cs"), &file("dll"), &["-debug:portable", "-embed", "-nullable:enable", level]);
    let expected = dotnet().command().arg(file("dll")).run().succeeds().stdout;
    assert_eq!(expected.lines().count(), cases as usize);

    let build = |flags: &str| {
        stackmark(&folder, &format!("build Cases.dll --out . {flags}")).run().succeeds();
        let out = wasi_on_node(&file("wasm")).run().succeeds().stdout;
        assert_eq!(out, expected, "{flags} in {}", folder.display());
        fs::read(file("wasm")).unwrap()
    };
    let [_, _, optimized] = ["-O0", "-O2 --collect-always", "-O2"].map(build);

    let report = stackmark(&folder, "verify --json Cases.dll").run().succeeds().json();
    let Value::Object(needed) = &report["needed"] else { panic!("{report:#}") };
    let (compared, availability) = (report["compared"].as_u64().unwrap(), report["availability"].as_f64().unwrap());
    println!(
        "seed {seed}: {compared} compared, {} wrong, {}, needed {}",
        report["wrong"], report["variables"], report["needed"]
    );
    assert_eq!(report["wrong"], 0);
    assert!(needed.iter().all(|(state, count)| (state == "live") == (*count != 0)), "{needed:?}");
    // One program can have a variable that nothing reads in its hottest loop.
    assert!(compared > 1000 && availability > 0.9, "{compared} compared, availability {availability}");

    fs::remove_file(file("pdb")).unwrap();
    assert!(code_section(&build("-O2 --strip")) == code_section(&optimized), "debug information changes the code");
    fs::remove_dir_all(folder).unwrap();
}
