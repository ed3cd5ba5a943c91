//! The HTML report and the flame graph, in Chromium.

use std::fs::File;

use serde_json::{Value, json};
use stackmark_map::Precision;
use stackmark_map::target::{ExecutionId, Session};
use stackmark_report::RunPage;
use stackmark_testbed::{Run, Trial, trials};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::{Profile, ProfileOptions};

use crate::coverage::line_of;
use crate::project::Project;
use crate::suite::{Suite, constructs_with};

pub fn all() -> Vec<Trial> {
    trials![
        a_run_shows_hits_costs_instructions_and_the_flame_graph,
        source_and_instructions_light_each_other_up,
        hostile_text_stays_text
    ]
}

/// Takes the steps that `browser.cjs` knows, and checks what each one that has an `is` reads.
pub fn browse(project: &Project, steps: Value) {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/reports/browser.cjs");
    let ran =
        stackmark_testbed::node().arg(script).arg(project.path("profile")).arg(steps.to_string()).run().succeeds();
    let values: Vec<Value> = serde_json::from_str(&ran.stdout).expect("Chromium ended before the steps did");
    let checks: Vec<_> = steps.as_array().unwrap().iter().filter(|step| step.get("is").is_some()).collect();
    assert_eq!(values.len(), checks.len());
    for (value, step) in values.iter().zip(checks) {
        assert_eq!(*value, step["is"], "{step}");
    }
}

/// Writes `run.html` and `flame.svg`.
fn write_reports(project: &Project, suite: &Suite) -> (Coverage, Profile) {
    let counts = &suite.counts();
    let coverage = Coverage::of(counts, |source| !source.file().library);
    let profile = Profile::of(counts, ProfileOptions::default());
    let instructions = &[suite.code(ExecutionId(0)).unwrap().instructions().unwrap()];
    let page = RunPage { counts, coverage: &coverage, profile: &profile, instructions };
    stackmark_report::write_run_page(&mut File::create(project.path("run.html")).unwrap(), page).unwrap();
    let mut flame = File::create(project.path("flame.svg")).unwrap();
    stackmark_report::write_flame_graph(&mut flame, &profile, [&*counts.programs[0].map]).unwrap();
    (coverage, profile)
}

/// The selector of a line of source. The headings come first.
fn row(line: u32) -> String {
    format!(".line:nth-child({})", line + 1)
}

fn a_run_shows_hits_costs_instructions_and_the_flame_graph() {
    let project = Project::new();
    let (coverage, profile) = write_reports(&project, &Suite::constructs());
    let missed = coverage.files[0].lines.iter().filter(|line| line.hits == 0).map(|line| line.line.to_string());
    let cost = profile.lines.iter().find(|line| line.line == Some(line_of("x * 2"))).unwrap();
    let paper = "getComputedStyle(document.body).backgroundColor";
    let widths =
        "[...document.querySelectorAll('.frame:not(.overhead)')].map((it) => `${it.textContent} ${it.style.width}`)";
    let shifts = "[...document.querySelectorAll('[title$=\"LSHIFT#\"]')] \
        .map(({ nextSibling: runs }) => `${runs.textContent} ${runs.nextSibling.textContent}`)";
    let steps = json!([
        { "open": project.path("run.html") },
        { "texts": ".file .name", "is": ["constructs.tolk"] },
        { "texts": ".missed .n", "is": missed.collect::<Vec<_>>() },
        { "texts": ".partial .arms", "is": ["1/2", "2/3"] },
        { "click": format!("{} code", row(line_of("x * 2"))) },
        { "texts": ".line.selected > :not(code, .n)", "is": [cost.cost.to_string(), cost.total.to_string(), "", "3"] },
        { "texts": ".listing h3", "is": ["choose › twice", "choose › twice", "choose › twice"] },
        { "read": shifts, "is": ["2× 52", "0× 0", "1× 26"] },
        { "texts": ".facts li", "is": ["positive", "mixed"] },
        { "click": format!("{} code", row(line_of("x < -9"))) },
        { "texts": ".chip", "is": ["true 0", "false 1"] },
        { "click": ".tabs a:nth-child(2)" },
        { "texts": "tbody th code", "is": profile.functions.iter().map(|it| &it.name).collect::<Vec<_>>() },
        { "click": ".tabs a:nth-child(3)" },
        { "click": ".frame.inlined" },
        { "read": widths, "is": ["all 100%", "constructs.tolk 100%", "choose 100%", "twice 100%"] },
        { "click": ".caption .place" },
        { "texts": ".panes:not([hidden]) .line.selected .n", "is": [line_of("fun twice").to_string()] },
        { "read": paper, "is": "rgb(255, 255, 255)" },
        { "click": ".theme" },
        { "read": paper, "is": "rgb(18, 21, 28)" },
    ]);
    browse(&project, steps);
}

fn source_and_instructions_light_each_other_up() {
    let project = Project::new();
    // Columns count characters, whatever their length in UTF-8 or UTF-16.
    project.write("main.tolk", "fun main(a: int, b: int) {\r\n    /* é😀 */ return a * b - (a << 3);\r\n}\r\n");
    assert_eq!(project.run(0, "show main.tolk --html show.html").stdout, "");
    let lit = "[...document.querySelectorAll('.line .lit')].map((it) => it.textContent).join('')";
    let mark_row =
        "[...document.querySelectorAll('.row')].find((it) => it.textContent.includes('LSHIFT')).id = 'shift'";
    let steps = json!([
        { "open": project.path("show.html") },
        { "texts": ".tabs, .hits", "is": [] },
        { "hover": format!("{} [data-column='23']", row(2)) },
        { "read": lit, "is": "a * b" },
        { "read": "[...document.querySelectorAll('.row.lit code')].pop().textContent", "is": "MUL" },
        { "read": mark_row, "is": "shift" },
        { "hover": "#shift" },
        { "read": format!("{lit}.replace(/[()]/g, '')"), "is": "a << 3" },
        { "click": "#shift" },
        { "texts": ".line.selected .n", "is": ["2"] },
    ]);
    browse(&project, steps);
}

fn hostile_text_stays_text() {
    const MARKUP: &str = "</script></title></text>]]><!--<script>alert(1)</script><img src=x onerror=alert(2)>&amp;\"'";
    let (file, function, test) = (format!("{MARKUP} 1"), format!("# {MARKUP} 2"), format!("{MARKUP}\n3"));
    let program = constructs_with(|tables| {
        (tables.precision, tables.producer.compiler) = (Precision::Line, format!("{MARKUP}\u{ffff}"));
        let source = tables.files.iter_mut().find(|file| !file.library).unwrap();
        source.path.clone_from(&file);
        source.text = source.text.take().map(|text| text.replacen("//", &format!("// {MARKUP}\u{0}\u{202e}"), 1));
        for (name, hostile) in [("twice", function.as_str()), ("fib", "a;b\n\u{1b}[2J\u{ffff}\u{0}\rend_of_record")] {
            tables.functions.iter_mut().find(|function| function.name == name).unwrap().name = hostile.to_owned();
        }
    });
    let (project, mut suite) = (Project::new(), Suite::default());
    suite.call(&test, &program, 100, "1 1");
    let (coverage, profile) = write_reports(&project, &suite);
    let instructions = suite.code(ExecutionId(0)).unwrap().instructions().unwrap();
    let mut show = File::create(project.path("show.html")).unwrap();
    stackmark_report::write_program_page(&mut show, program.map().unwrap(), &instructions).unwrap();

    let injected = "document.querySelectorAll('img, parsererror').length";
    let has = |selector: &str, text: &str| {
        let texts = format!("[...document.querySelectorAll('{selector}')].map((it) => it.textContent)");
        json!({ "read": format!("{texts}.some((text) => text.includes({}))", json!(text)), "is": true })
    };
    let steps = json!([
        { "open": project.path("run.html") },
        { "click": format!("{} code", row(line_of("x * 2"))) },
        { "texts": ".line.head code", "is": [file] },
        { "texts": ".facts li", "is": [test] },
        has(".line code", &format!("{MARKUP}\u{fffd}\u{fffd}")),
        has(".listing h3", &function),
        has("tbody code", &function),
        has(".frame", &function),
        { "read": injected, "is": 0 },
        { "read": "document.scripts.length", "is": 2 },
        { "open": project.path("show.html") },
        has(".listing h3", &function),
        { "read": injected, "is": 0 },
        { "open": project.path("flame.svg") },
        has("#subtitle", &format!("precision: line ({MARKUP}\u{fffd} ")),
        has("#frames title", &format!("{} (", function.replace(';', ",").replace(' ', "_"))),
        { "read": "document.querySelector('#frames').getAttribute('total_samples')", "is": profile.total.to_string() },
        { "read": injected, "is": 0 },
    ]);
    browse(&project, steps);

    let (mut lcov, mut terminal) = (Vec::new(), Vec::new());
    stackmark_report::write_lcov(&mut lcov, &coverage.files).unwrap();
    assert_eq!(lcov.split(|byte| b"\r\n".contains(byte)).filter(|line| line.starts_with(b"end_of_record")).count(), 1);
    stackmark_report::write_profile(&mut terminal, &profile, stackmark_report::Layout { markdown: false, top: 99 })
        .unwrap();
    stackmark_report::write_call_paths(&mut terminal, &profile).unwrap();
    assert!(!String::from_utf8(terminal).unwrap().contains("\u{1b}[2J"));
}
