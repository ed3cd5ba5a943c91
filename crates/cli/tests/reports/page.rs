//! The HTML report and the flame graph, in Chromium.

use std::collections::BTreeSet;
use std::fs::File;

use serde_json::{Value, json};
use stackmark_map::Precision;
use stackmark_map::target::{ExecutionId, Session};
use stackmark_report::RunPage;
use stackmark_testbed::{Trial, trials};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::{Profile, ProfileOptions};

use crate::coverage::line_of;
use crate::project::Project;
use crate::suite::{Suite, constructs_with};

pub fn all() -> Vec<Trial> {
    trials![
        a_run_shows_hits_costs_instructions_and_the_flame_graph,
        the_keyboard_goes_through_the_missed_lines,
        a_narrow_window_keeps_the_source_and_its_counts,
        source_and_instructions_light_each_other_up,
        what_lights_up_comes_into_view,
        hostile_text_stays_text
    ]
}

#[track_caller]
pub fn browse(project: &Project, steps: Value) {
    stackmark_testbed::browse(&project.path(""), &steps);
}

/// Writes `run.html` and `flame.svg`.
fn write_reports(project: &Project, suite: &Suite) -> (Coverage, Profile) {
    let counts = &suite.counts();
    let coverage = Coverage::of(counts, |source| !source.file().library);
    let profile = Profile::of(counts, ProfileOptions::default());
    let instructions = &[suite.code(ExecutionId(0)).unwrap().instructions().unwrap()];
    let page = RunPage { counts, coverage: &coverage, profile: &profile, instructions, tests: &[], executions: None };
    stackmark_report::write_run_page(&mut File::create(project.path("run.html")).unwrap(), page).unwrap();
    let mut flame = File::create(project.path("flame.svg")).unwrap();
    stackmark_report::write_flame_graph(&mut flame, &profile, [&*counts.programs[0].map]).unwrap();
    (coverage, profile)
}

/// The selector of a line of source.
fn row(line: u32) -> String {
    format!(".line[data-line='{line}']")
}

fn a_run_shows_hits_costs_instructions_and_the_flame_graph() {
    let project = Project::new();
    let (coverage, profile) = write_reports(&project, &Suite::constructs());
    let missed = coverage.files[0].lines.iter().filter(|line| line.hits == 0).map(|line| line.line.to_string());
    let cost = profile.lines.iter().find(|line| line.line == Some(line_of("x * 2"))).unwrap();
    let paper = "getComputedStyle(document.body).backgroundColor";
    let widths =
        "[...document.querySelectorAll('.frame:not(.is-overhead)')].map((it) => `${it.textContent} ${it.style.width}`)";
    let shifts = "[...document.querySelectorAll('[title$=\"LSHIFT#\"]')] \
        .map(({ nextSibling: runs }) => `${runs.textContent} ${runs.nextSibling.textContent}`)";
    let idle = coverage.files[0].functions.iter().filter(|it| it.hits == 0).map(|it| &it.name);
    let functions: Vec<_> = profile.functions.iter().map(|it| &it.name).chain(idle).collect();
    let (doubling, dearest) = (line_of("x * 2"), format!("constructs.tolk:{}", profile.lines[0].line.unwrap()));
    let inlined = "[...document.querySelectorAll('.listing h4 small')]
        .every((it) => /inlined at constructs.tolk:[0-9]+$/.test(it.textContent))";
    let steps = json!([
        { "open": project.path("run.html") },
        { "texts": ".tabs a", "is": ["Source", "Coverage", "Gas"] },
        { "read": "document.querySelector('.file .name').textContent", "is": "constructs.tolk" },
        { "texts": ".missed .n", "is": missed.collect::<Vec<_>>() },
        { "texts": ".partial .arms", "is": ["1/2", "2/3"] },
        { "click": format!("{} code", row(doubling)) },
        { "texts": ".selected .gutter > :not(.n)", "is": [cost.cost.to_string(), cost.total.to_string(), "", "3"] },
        { "texts": ".listing h4 b", "is": ["choose › twice", "choose › twice", "choose › twice"] },
        { "read": inlined, "is": true },
        { "read": shifts, "is": ["2× 52", "0× 0", "1× 26"] },
        { "texts": ".facts li", "is": ["positive", "mixed"] },
        { "history": "back", "texts": ".line.selected", "is": [] },
        { "click": format!("{} code", row(line_of("x < -9"))) },
        { "texts": ".chip", "is": ["true 0", "false 1"] },

        { "click": ".tabs a:nth-child(3)" },
        { "read": "document.querySelector('.by-line .place').textContent", "is": dearest },
        { "click": ".switch a:nth-child(2)", "texts": ".by-function code.name", "is": functions },
        // A tab leads back to where it was left, and says so in the address.
        { "click": ".tabs a:nth-child(1)" },
        { "history": "reload", "texts": ".line.selected .n", "is": [line_of("x < -9").to_string()] },

        { "open": project.path("run.html"), "at": "view=flame+graph" },
        { "click": ".frame.is-inlined" },
        { "read": widths, "is": ["all 100%", "constructs.tolk 100%", "choose 100%", "twice 100%"] },
        { "hover": ".legend" },
        { "history": "back", "texts": ".caption code", "is": ["all"] },
        { "hover": ".frame.is-inlined", "rest": 400 },
        { "hover": ".caption", "rest": 400 },
        { "click": ".caption .place" },
        { "texts": ".line.selected .n", "is": [line_of("fun twice").to_string()] },
        { "seen": ".line.selected", "is": true },

        { "read": paper, "is": "rgb(255, 255, 255)" },
        { "click": ".theme" },
        { "history": "reload", "read": paper, "is": "rgb(18, 21, 28)" },
        { "open": project.path("run.html"), "at": "file=other.tolk&line=3" },
        { "texts": ".source .nothing, .line", "is": ["This report has no file other.tolk."] },
    ]);
    browse(&project, steps);
}

fn the_keyboard_goes_through_the_missed_lines() {
    let project = Project::new();
    let (coverage, _) = write_reports(&project, &Suite::constructs());
    let file = &coverage.files[0];
    let starts = file.lines.windows(2).filter(|pair| pair[0].hits > 0 && pair[1].hits == 0).map(|pair| pair[1].line);
    let has_run = |line: &u32| file.lines.iter().any(|it| it.line == *line && it.hits > 0);
    let partial = file.branches.iter().filter(|it| it.arms.iter().any(|arm| arm.hits == 0)).map(|it| it.line);
    let gaps: BTreeSet<u32> = starts.chain(partial.filter(has_run)).collect();
    assert!(gaps.len() > 2, "{gaps:?}");

    let mut steps = vec![json!({ "size": [1024, 500], "open": project.path("run.html") })];
    // It goes round at both ends.
    let (first, last) = (gaps.first().unwrap(), gaps.last().unwrap());
    for (key, line) in gaps.iter().map(|line| ("n", line)).chain([("n", first), ("N", last)]) {
        steps.push(json!({ "keys": key, "texts": ".line.selected .n", "is": [line.to_string()] }));
        steps.push(json!({ "seen": ".line.selected", "is": true }));
    }
    // However many lines there are, they are one stop, which keeps the focus.
    let focus = "document.activeElement.ariaLabel";
    steps.push(json!({ "keys": (["Tab"; 10].join(" ")), "read": focus, "is": "Source" }));
    steps.push(json!({ "keys": "ArrowUp Enter", "read": focus, "is": "Source" }));
    let above = file.lines.iter().rfind(|it| it.line < *last).unwrap().line;
    steps.push(json!({ "texts": ".line.selected .n", "is": [above.to_string()] }));
    browse(&project, steps.into());
}

fn a_narrow_window_keeps_the_source_and_its_counts() {
    let project = Project::new();
    write_reports(&project, &Suite::constructs());
    let has_columns = |least: u32| {
        format!(
            "{{ const pane = document.querySelector('.source'), token = pane.querySelector('[data-column]');
            const width = token.getBoundingClientRect().width / token.textContent.length;
            (pane.clientWidth - pane.querySelector('.gutter').clientWidth) / width >= {least} }}"
        )
    };
    let fits = "[...document.querySelectorAll('.tabs a, .tools')].map((it) => it.getBoundingClientRect()).every(
        (a, index, all) => a.right <= innerWidth && all.slice(0, index).every(
            (b) => b.right <= a.left + 1 || a.bottom <= b.top || b.bottom <= a.top))";
    let inspector = "document.querySelector('.inspector')";
    let steps = json!([
        { "size": [1024, 700], "open": project.path("run.html"), "read": has_columns(64), "is": true },
        { "read": format!("{inspector}.previousSibling.focus(), {inspector}.offsetWidth"), "is": 287 },
        { "keys": "ArrowLeft", "read": format!("{inspector}.offsetWidth"), "is": 311 },
        { "click": "[title^='Show or hide the instructions']", "read": has_columns(100), "is": true },
        { "size": [640, 700], "read": fits, "is": true },
        { "size": [360, 700], "read": fits, "is": true },
        { "read": "document.querySelector('.source').scrollLeft = 100", "is": 100 },
        { "seen": ".line.hit .hits", "is": true },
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

fn what_lights_up_comes_into_view() {
    let project = Project::of_example("jetton");
    project.run(0, "show wallet.tolk --html show.html");
    let line = 1 + project.read("wallet.tolk").lines().position(|it| it.contains("== wallet.owner")).unwrap() as u32;
    let mark_row = "[...document.querySelectorAll('.block')].find((it) => it.querySelector('small').textContent
        .startsWith('storage.tolk, inlined at wallet.tolk:')).querySelector('.row').id = 'elsewhere'";
    let cells = "[...document.querySelectorAll('.row .variables')]";
    let steps = json!([
        { "size": [1280, 600], "open": project.path("show.html") },
        { "hover": format!("{} [data-column='24']", row(line)), "seen": ".row.lit", "is": true },
        { "read": "document.querySelector('.row.lit .variables').textContent.includes('wallet.owner=s')", "is": true },
        { "read": format!("{cells}.every((it) => it.textContent && it.scrollWidth <= it.clientWidth)"), "is": true },
        // The dispatcher is in no function, so what its stack holds is not known.
        { "read": format!("{cells}[0].textContent"), "is": "not known" },
        { "read": format!("{cells}.some((it) => it.textContent === 'none')"), "is": true },
        { "read": mark_row, "is": "elsewhere" },
        { "hover": "#elsewhere", "texts": ".file-name", "is": ["storage.tolk"] },
        { "seen": ".line .lit", "is": true },
        { "hover": "h1", "texts": ".file-name", "is": ["wallet.tolk"] },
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
        { "texts": ".file-name", "is": [file] },
        { "texts": ".facts li", "is": [test] },
        has(".line code", &format!("{MARKUP}\u{fffd}\u{fffd}")),
        has(".listing h4", &function),
        { "keys": "2 3" },
        { "click": ".switch a:nth-child(2)" },
        has("tbody code", &function),
        { "click": ".switch a:nth-child(3)" },
        has(".frame", &function),
        { "read": injected, "is": 0 },
        { "read": "document.scripts.length", "is": 2 },
        { "open": project.path("show.html") },
        has(".listing h4", &function),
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
