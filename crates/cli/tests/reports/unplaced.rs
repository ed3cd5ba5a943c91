//! Source whose runs a map does not tell: whole maps without lines, and single lines and decisions.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use stackmark_map::{MarkKind, Precision, SourceMap, Span, Tables};
use stackmark_testbed::{Ran, Trial, node_packages, trials};
use stackmark_tools::coverage::Coverage;

use crate::coverage::check_with_genhtml;
use crate::page::browse;
use crate::project::Project;
use crate::suite::{Suite, compile_with};

pub fn all() -> Vec<Trial> {
    trials![
        a_map_without_lines_gives_no_figure,
        a_map_without_lines_spoils_the_files_that_it_shares,
        an_unplaced_line_is_on_neither_side,
        an_approximate_mark_is_no_hit,
        a_decision_can_be_unplaced_alone,
        no_threshold_is_met_if_all_is_unplaced
    ]
}

/// The numbers and hits of the lines of a file in `coverage --json`.
pub fn hits(file: &Value) -> Value {
    file["lines"].as_array().unwrap().iter().map(|line| json!([line["line"], line["hits"]])).collect()
}

fn a_map_without_lines_gives_no_figure() {
    // The real func-js, but for a debug compiler that crashes.
    const FUNC_JS: &str = "@ton-community/func-js";
    let (project, real) = (Project::new(), node_packages().join(FUNC_JS));
    let crashing = format!(
        "module.exports = require({real:?});\n\
         module.exports.latestCompiler.debuggerModule = () => {{ throw new Error('out of bounds') }};"
    );
    project.write(&format!("node_modules/{FUNC_JS}/dist/index.js"), crashing);
    project.write(&format!("node_modules/{FUNC_JS}/package.json"), fs::read(real.join("package.json")).unwrap());
    let binary = format!("{FUNC_JS}-bin");
    symlink(node_packages().join(&binary), project.path("node_modules").join(binary)).unwrap();
    project.write("a.fc", "int main(int x) {\n  if (x > 0) {\n    throw(70);\n  }\n  return x;\n}\n");
    let coverage = |status, flags: &str| project.run(status, &format!("coverage a.fc {flags} -- 0"));

    let Ran { stdout: table, stderr: warnings, .. } =
        coverage(0, "--lcov lcov.info --html . --fail-under functions=100");
    let total: Vec<_> = table.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!(total, ["all", "files", "-", "-", "100.0%", "1/1"], "{table}");
    assert!(table.contains("no lines or branches in the map of a.fc"), "{table}");
    assert!(warnings.contains("LCOV has only the functions of a.fc"), "{warnings}");
    assert_eq!(project.read("lcov.info"), "TN:\nSF:a.fc\nFN:1,main\nFNDA:1,main\nFNF:1\nFNH:1\nend_of_record\n");

    let result = project.json(0, "coverage a.fc -- 0");
    assert_eq!(
        result["summary"],
        json!({ "lines": null, "branches": null, "functions": { "covered": 1, "total": 1 } })
    );
    assert_eq!(json!([result["files"][0]["lines"], result["files"][0]["branches"]]), json!([[], []]));
    assert_eq!(project.json(0, "profile a.fc -- 0")["lines"][0]["line"], Value::Null);

    for measure in ["lines", "branches"] {
        let reason = format!("failed: there is no figure for {measure}, since the map of a.fc has no {measure}");
        assert!(coverage(1, &format!("--fail-under {measure}=0")).stderr.contains(&reason));
    }
    project.refuses("coverage a.fc --line a.fc:1 -- 0", "the map of a.fc has no lines");

    let steps = json!([
        { "open": project.path("index.html") },
        { "texts": ".totals > :not(:last-child) .faint", "is": ["lines not known", "branches not known", "1/1 functions"] },
        { "texts": ".hit, .missed, .partial", "is": [] },
        { "read": "document.querySelector('.file').textContent.includes('%')", "is": false },
        { "texts": ".remark", "is": ["The map of this file has no lines or branches."] },
    ]);
    browse(&project, steps);
}

/// The other program may have run any line of the file, and any function that it inlined.
fn a_map_without_lines_spoils_the_files_that_it_shares() {
    let project = Project::new();
    project.write("shared.tolk", "fun twice(x: int) {\n    return x * 2;\n}\n");
    project.write("fine.tolk", "import \"shared\"\nfun main(x: int) {\n    return x > 0 ? twice(x) : 0;\n}\n");
    project.write("coarse.tolk", "import \"shared\"\nfun main(x: int) {\n    return twice(x);\n}\n");
    let without_lines = compile_with(&project.path("coarse.tolk"), |tables| {
        tables.precision = Precision::Function;
        for mark in tables.marks.iter_mut().filter(|mark| mark.span.start.line == 1) {
            mark.kind = MarkKind::Expression;
        }
    });
    let mut suite = Suite::default();
    suite.call("fine", &compile_with(&project.path("fine.tolk"), |_| {}).unwrap(), 0, "0");
    suite.call("coarse", &without_lines.unwrap(), 0, "1");
    let coverage = Coverage::of(&suite.counts(), |source| !source.file().library);
    assert_eq!((coverage.summary.lines, coverage.summary.branches), (None, None));
    let [_, fine, shared] = coverage.files.as_slice() else { panic!("{:?}", coverage.files) };
    assert_eq!(json!([fine.summary.lines, shared.summary.lines]), json!([{ "covered": 2, "total": 2 }, null]));
    assert_eq!(json!(shared.unplaced.functions), json!([{ "name": "twice", "line": 1 }]));
}

const SOURCE: &str = "fun fee(x: int) {
    return x / 2;
}
fun main(x: int) {
    var y = fee(x);
    if (y > 9) {
        y -= 1;
    } else {
        y *= 3;
    }
    return y > x ? y : x;
}
";
const CALL: &str = "main.boc -- 40";

/// With `SOURCE` built, and its map edited.
fn built(edit: impl FnOnce(&mut Tables)) -> Project {
    let project = Project::new();
    project.write("main.tolk", SOURCE);
    project.run(0, "build main.tolk --out .");
    let mut tables = SourceMap::from_json(&project.read("main.map.json")).unwrap().into_tables();
    edit(&mut tables);
    project.write("main.map.json", SourceMap::new(tables).unwrap().to_json());
    project
}

fn spans_on(tables: &Tables, lines: &[u32]) -> Vec<Span> {
    let spans = tables.marks.iter().map(|mark| mark.span);
    spans.filter(|span| !tables[span.file].library && lines.contains(&span.start.line)).collect()
}

fn an_unplaced_line_is_on_neither_side() {
    let project = built(|tables| tables.unplaced = spans_on(tables, &[1, 2, 6, 9]));
    let result = project.json(0, &format!("coverage --lcov lcov.info --html . {CALL}"));
    assert_eq!(hits(&result["files"][0]), json!([[4, 1], [5, 1], [7, 1], [11, 1]]));
    assert_eq!(
        result["files"][0]["unplaced"],
        json!({
            "lines": [1, 2, 6, 9],
            "branches": [{ "line": 6, "column": 5, "kind": "conditional", "arms": 2 }],
            "functions": [{ "name": "fee", "line": 1 }],
        })
    );
    assert_eq!(
        result["summary"],
        json!({
            "lines": { "covered": 4, "total": 4, "unplaced": 4 },
            "branches": { "covered": 1, "total": 2, "unplaced": 2 },
            "functions": { "covered": 1, "total": 1, "unplaced": 1 },
        })
    );
    check_with_genhtml(&project, &result["summary"]);

    let listed = "lines 1-2, 6, 9; 2 arms on line 6; function fee";
    let Ran { stdout: table, stderr: warnings, .. } = project.run(0, &format!("coverage --lcov lcov.info {CALL}"));
    assert!(table.contains(&format!("unplaced in main.tolk, and in no figure: {listed}\n")), "{table}");
    assert!(warnings.contains(listed), "{warnings}");
    assert!(project.run(0, &format!("coverage --line main.tolk:9 {CALL}")).stdout.contains("unplaced"));
    assert_eq!(project.json(0, &format!("coverage --line main.tolk:2 {CALL}"))["hits"], Value::Null);

    let steps = json!([
        { "open": project.path("index.html") },
        { "texts": ".unplaced .n", "is": ["1", "2", "6", "9"] },
        { "texts": ".unplaced .hits", "is": ["?", "?", "?", "?"] },
        { "texts": ".missed", "is": [] },
        { "texts": ".totals > :first-child .faint", "is": ["4/4 lines, 4 unplaced"] },
        { "texts": ".remark", "is": [format!("Unplaced, and in no figure: {listed}.")] },
        { "click": ".unplaced code" },
        { "read": "document.querySelector('.facts dd').textContent", "is": "?" },
    ]);
    browse(&project, steps);
}

fn an_approximate_mark_is_no_hit() {
    let project = built(|tables| {
        for mark in tables.marks.iter_mut().filter(|mark| [7, 9].contains(&mark.span.start.line)) {
            mark.approximate = mark.arm.is_none();
        }
    });
    let file = &project.json(0, &format!("coverage {CALL}"))["files"][0];
    assert_eq!(hits(file), json!([[1, 1], [2, 1], [4, 1], [5, 1], [6, 1], [11, 1]]));
    assert_eq!(file["unplaced"]["lines"], json!([7, 9]));
}

fn a_decision_can_be_unplaced_alone() {
    let project = built(|tables| {
        tables.unplaced = tables.decisions.iter().map(|it| it.span).filter(|span| span.start.line == 11).collect();
    });
    let summary = &project.json(0, &format!("coverage {CALL}"))["summary"];
    assert_eq!(summary["lines"], json!({ "covered": 7, "total": 8 }));
    assert_eq!(summary["branches"], json!({ "covered": 1, "total": 2, "unplaced": 2 }));
    let text = project.run(0, &format!("coverage --line main.tolk:11 {CALL}")).stdout;
    assert!(text.contains("\nran once\n") && text.ends_with(" at column 12: unplaced\n"), "{text}");
}

fn no_threshold_is_met_if_all_is_unplaced() {
    let project = built(|tables| tables.unplaced = spans_on(tables, &Vec::from_iter(1..=12)));
    let message = project.run(1, &format!("coverage --fail-under 1 {CALL}")).stderr;
    assert!(message.contains("there is no figure for lines, since all of them are unplaced"), "{message}");
}
