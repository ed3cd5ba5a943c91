//! The overlay's mathematics, run on .NET itself beside `System.Math`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use stackmark_testbed::{dotnet, run_trials, trials};

/// Their results are fixed by IEEE 754.
const EXACT: [&str; 3] = ["Remainder", "FusedMultiplyAdd", "FusedCancelling"];
/// C libraries nearly always round these correctly, as we do all. The others they miss by up to 3 in the last place.
const USUALLY_EQUAL: [&str; 11] = ["Sin", "Cos", "Tan", "Asin", "Acos", "Atan", "Atan2", "Exp", "Log", "Log2", "Pow"];

fn every_function_agrees_with_the_runtime() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folder = tempfile::tempdir().unwrap();
    let assembly = folder.path().join("Compare.dll");
    let sources = fs::read_dir(root.join("overlay/math")).unwrap().map(|entry| entry.unwrap());
    let sources: Vec<String> = sources.map(|entry| entry.path().display().to_string()).collect();
    let options: Vec<&str> = sources.iter().map(String::as_str).chain(["-optimize+"]).collect();
    dotnet().compile(&root.join("tests/math/Compare.cs"), &assembly, &options);

    let output = dotnet().command().arg(&assembly).arg("20000").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report = String::from_utf8(output.stdout).unwrap();
    assert_eq!(report.lines().count(), 44, "{report}");
    for line in report.lines() {
        let (name, numbers) = line.split_once(' ').unwrap();
        let numbers: Vec<u64> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
        let [compared, different, farthest] = numbers[..] else { panic!("{line}") };
        let allowed = if EXACT.contains(&name.trim_end_matches('F')) { 0 } else { 4 };
        assert!(farthest <= allowed, "{name} is off by {farthest} in the last place");
        assert!(
            !USUALLY_EQUAL.contains(&name) || different * 200 < compared,
            "{name}: {different} of {compared} differ"
        );
    }
}

fn main() -> ExitCode {
    run_trials(trials![every_function_agrees_with_the_runtime])
}
