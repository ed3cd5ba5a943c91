//! Hits, arms and tests, and `stackmark coverage`.

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, Trial, program, trials};
use stackmark_tools::coverage::Coverage;

use crate::project::Project;
use crate::suite::Suite;

pub fn all() -> Vec<Trial> {
    trials![
        every_construct_has_its_hits_and_arms,
        a_line_knows_its_tests,
        identical_functions_are_told_apart,
        genhtml_reads_the_same_totals,
        thresholds_set_the_exit_status,
        the_standard_library_is_left_out_unless_asked_for,
        bad_input_is_named
    ]
}

const SOURCE: &str = include_str!("constructs.tolk");
pub const TRANSFER: &str = "wallet.tolk --call simulateTransfer -- 1000 250";

/// The number of the line of `constructs.tolk` that has this text.
pub fn line_of(text: &str) -> u32 {
    SOURCE.lines().position(|line| line.contains(text)).unwrap() as u32 + 1
}

fn constructs() -> Coverage {
    Coverage::of(&Suite::constructs().counts(), |source| !source.file().library)
}

fn every_construct_has_its_hits_and_arms() {
    let coverage = constructs();
    let [file] = coverage.files.as_slice() else { panic!("{:?}", coverage.files) };
    let mut wrong = Vec::new();
    for (text, number) in SOURCE.lines().zip(1..) {
        let found = file.lines.iter().find(|line| line.line == number).map(|line| {
            let decisions = file.branches.iter().filter(|decision| decision.line == number);
            let arms: String = decisions.flat_map(|it| &it.arms).map(|arm| format!(" {}", arm.hits)).collect();
            format!("{}{}{arms}", line.hits, if arms.is_empty() { "" } else { ", arms" })
        });
        if found.as_deref() != text.split_once("// ran ").map(|(_, stated)| stated) {
            wrong.push(format!("{number}: {text}: found {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    let functions: Vec<_> = file.functions.iter().map(|it| format!("{} {}", it.name, it.hits)).collect();
    assert_eq!(functions.join(", "), "twice 3, fib 8, choose 3, loops 1, pick 3, refuse 1, recover 1, parse 1, main 0");
    let (lines, missed) = (SOURCE.matches("// ran ").count(), SOURCE.matches("// ran 0").count());
    assert_eq!(
        json!(coverage.summary),
        json!({
            "lines": { "covered": lines - missed, "total": lines },
            "branches": { "covered": 21, "total": 23 },
            "functions": { "covered": 8, "total": 9 },
        })
    );
}

fn a_line_knows_its_tests() {
    let coverage = constructs();
    let tests = |text: &str| -> Vec<_> {
        let line = coverage.files[0].lines.iter().find(|line| line.line == line_of(text)).unwrap();
        line.tests.iter().map(|test| coverage.tests[test.0].as_str()).collect()
    };
    assert_eq!(tests("result = twice(x)"), ["positive", "mixed"]);
    assert_eq!(tests("fib(n - 1)"), ["mixed", "negative"]);
    assert_eq!(tests("match (x)"), ["positive"]);
    assert!(tests("twice(y)").is_empty());
}

fn identical_functions_are_told_apart() {
    let project = Project::of_example("cases");
    for (argument, expected) in [(1, [1, 0]), (0, [0, 1])] {
        let coverage = project.json(0, &format!("coverage twins.tolk -- {argument}"));
        let hits = |table: &str, key: &str, wanted: Value| {
            coverage["files"][0][table].as_array().unwrap().iter().find(|it| it[key] == wanted).unwrap()["hits"].clone()
        };
        assert_eq!(["cc", "dd"].map(|name| hits("functions", "name", json!(name))), expected);
        assert_eq!([6, 8].map(|line| hits("lines", "line", json!(line))), expected);
    }
    assert_eq!(
        project.run(0, "coverage --top 0 twins.tolk -- 1").stdout,
        "file        lines       branches       functions       lines not run\n\
         twins.tolk  62.5%  5/8     50.0%  2/4      40.0%  2/5  2-4, 8\n\
         all files   62.5%  5/8     50.0%  2/4      40.0%  2/5\n"
    );
    assert_eq!(
        project.run(0, "coverage --line twins.tolk:10 twins.tolk -- 1").stdout,
        "twins.tolk:10  if (x > 0) { x = cc(x); } else { x = dd(x); }\nran once\nif at column 5: true 1, false 0\n"
    );
}

/// Checks that `genhtml` takes the project's `lcov.info` without a word, and finds the totals of `summary` in it.
pub fn check_with_genhtml(project: &Project, summary: &Value) {
    let mut genhtml = program("genhtml");
    genhtml.args(["--branch-coverage", "--output-directory", "genhtml", "lcov.info"]).current_dir(project.path("."));
    let Ran { stdout: printed, stderr: warnings, .. } = genhtml.run().succeeds();
    assert_eq!(warnings, "");
    for (measure, ratio) in summary.as_object().unwrap() {
        let figures = format!("({} of {} ", ratio["covered"], ratio["total"]);
        let has_figures = |line: &str| line.trim_start().starts_with(measure) && line.contains(&figures);
        assert!(printed.lines().any(has_figures), "{figures}{measure}) is not in:\n{printed}");
    }
}

fn genhtml_reads_the_same_totals() {
    let project = Project::of_example("jetton");
    check_with_genhtml(&project, &project.json(0, &format!("coverage --lcov lcov.info {TRANSFER}"))["summary"]);

    // The names of these instances are the same up to their commas.
    project.write(
        "пара,1.tolk",
        "\u{feff}fun first<A, B>(a: A, b: B) {\r\n    return a;\r\n}\r\n\
         fun main(x: int) {\r\n    if (x > 0) { return first(x, x); }\r\n    return first(x, true);\r\n}\r\n",
    );
    let summary = &project.json(0, "coverage --lcov lcov.info пара,1.tolk -- 1")["summary"];
    assert_eq!(summary["functions"], json!({ "covered": 2, "total": 3 }));
    check_with_genhtml(&project, summary);
}

fn thresholds_set_the_exit_status() {
    let project = Project::of_example("cases");
    let run = |status, threshold| project.run(status, &format!("coverage --fail-under {threshold} twins.tolk -- 1"));
    run(0, "62.5");
    run(0, "branches=50%,functions=40");
    let Ran { stdout: table, stderr: message, .. } = run(1, "62.6");
    assert!(table.contains("all files") && message.contains("5 of 8 lines are covered, which is under 62.6%"));
    assert!(run(1, "lines=10,functions=41").stderr.contains("2 of 5 functions"));
    assert!(project.run(1, "coverage negative.tolk -- -1").stderr.contains("the call failed"));
}

fn the_standard_library_is_left_out_unless_asked_for() {
    let project = Project::new();
    project.write(
        "main.tolk",
        "import \"@stdlib/strings\"\n\
         fun main(x: int) {\n    var builder = StringBuilder.create();\n    return builder.appendInt(x).build();\n}",
    );
    let names = |flags: &str| -> Vec<_> {
        let coverage = project.json(0, &format!("coverage {flags} main.tolk -- 12"));
        coverage["files"].as_array().unwrap().iter().map(|file| file["file"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(names(""), ["main.tolk"]);
    assert!(names("--stdlib --lcov lcov.info").iter().any(|name| name.starts_with("@stdlib/strings")));
    assert_eq!(project.read("lcov.info").matches("SF:").count(), 1);
    assert_eq!(project.run(0, "coverage --lcov lcov.info main.tolk -- 12").stderr, "wrote lcov.info\n");

    let [folded, apart] = ["", "--stdlib"].map(|flag| project.json(0, &format!("profile {flag} main.tolk -- 12")));
    let in_library = |profile: &Value| profile["lines"].as_array().unwrap().iter().any(|it| it["file"] != "main.tolk");
    assert!(!in_library(&folded) && in_library(&apart));
    assert_eq!(crate::project::sum(&folded["lines"], "cost"), crate::project::sum(&apart["lines"], "cost"));
}

fn bad_input_is_named() {
    let project = Project::of_example("jetton");
    let refuses = |flags: &str, words| project.refuses(&format!("coverage {flags} {TRANSFER}"), words);
    refuses("--fail-under 101", "a percentage from 0 to 100");
    refuses("--fail-under NaN", "a percentage from 0 to 100");
    refuses("--fail-under statements=5", "lines, branches or functions");
    refuses("--line wallet.tolk", "a file, a colon and a line number");
    refuses("--line wallet.tolk:1", "has no code; the next line that has some is");
    refuses("--line other.tolk:1", "these do: fees.tolk, storage.tolk, wallet.tolk");
    refuses("--exclude fee", "matches no source file");
    refuses("--exclude ./fees.tolk --exclude storage.tolk --exclude wallet.tolk", "no line to cover");
    refuses("--lcov wallet.tolk/lcov.info", "cannot write wallet.tolk/lcov.info");

    project.run(0, "build wallet.tolk --out .");
    std::fs::remove_file(project.path("wallet.map.json")).unwrap();
    project.refuses("coverage wallet.boc --call simulateTransfer -- 9 1", "has a source map");
}
