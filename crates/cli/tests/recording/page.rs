//! `report`: the jobs that its page is for, done in Chromium on real recordings.

use std::path::Path;
use std::sync::LazyLock;

use serde_json::{Value, json};
use stackmark_testbed::{Corpus, MockChain, Run, STEP_ON_PAGE, Trial, browse, stackmark, step_of_trace, trials};

use crate::bank::{self, FUNC, Played, TOLK};
use crate::project::{Project, RECORDING};
use crate::runners::runners;

const SHOP: &str = include_str!("page/shop.tolk");
const MARKUP: &str = "</script><img src=x onerror=alert(1)>";
/// The shop's execution in each test. The buyer is deployed first, and has an execution before each of these.
const SELLS_ONE: usize = 3;
const SELLS_FIVE: usize = 5;
const SELLS_TWO: usize = 8;

static SHOP_RECORDING: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let project = Project::named("shop");
    project.write("shop.tolk", SHOP);
    project.write("shop.test.cjs", include_str!("page/shop.test.cjs"));
    project.write("package.json", r#"{ "jest": { "testMatch": ["**/*.test.cjs"], "transform": {} } }"#);
    std::os::unix::fs::symlink(runners().join("node_modules"), project.path("node_modules")).unwrap();
    project.run(&["record", "--", "node_modules/.bin/jest", "--testTimeout=300000"], 1);
    project.read(RECORDING)
});

pub fn all() -> Vec<Trial> {
    let mut trials = trials![
        a_red_test_leads_to_its_chain_its_line_and_its_steps,
        steps_go_both_ways_and_each_has_an_address,
        a_transaction_links_to_its_lines_and_its_messages,
        each_step_shows_what_trace_prints,
        code_without_source_steps_by_instruction,
        the_limits_keep_red_tests_and_the_end,
        a_patched_run_says_what_changed,
        a_fetched_transaction_opens_on_its_chain,
    ];
    trials.push(Corpus::SHARED.trial("recording::page::getters_are_not_observed", getters_are_not_observed));
    trials
}

/// A project with the page of a recording in `report.html`, and what `report --json` printed.
fn reported(recording: &[u8], options: &[&str]) -> (Project, Value) {
    let project = Project::empty();
    project.write(RECORDING, recording);
    let result = project.run(&[&["report", RECORDING, "--json"], options].concat(), 0).json();
    (project, result)
}

fn reported_play(played: &Played) -> Project {
    reported(&played.project().read(RECORDING), &[]).0
}

/// The number of the shop's line that ends in this comment, as the page writes it.
fn line(comment: &str) -> String {
    (1 + SHOP.lines().position(|line| line.ends_with(&format!("// {comment}"))).unwrap()).to_string()
}

/// A step that presses keys, and checks which line is then the present one.
fn after(keys: &str, comment: &str) -> Value {
    json!({ "keys": keys, "texts": ".current .n", "is": [line(comment)] })
}

/// A step that checks that the first match of a selector has some text in it.
fn has(selector: &str, text: &str) -> Value {
    json!({ "read": format!("document.querySelector('{selector}').textContent.includes('{text}')"), "is": true })
}

/// An expression for the name of a variable of the present step.
fn name_of(name: &str) -> String {
    format!("[...document.querySelectorAll('.locals .name')].find((it) => it.textContent === '{name}')")
}

/// The same for its value.
fn value_of(name: &str) -> String {
    format!("{}.nextSibling.textContent", name_of(name))
}

fn a_red_test_leads_to_its_chain_its_line_and_its_steps() {
    let (project, _) = reported(&SHOP_RECORDING, &[]);
    let (page, red) = (project.path("report.html"), format!("sells five {MARKUP}"));
    let names = "[...document.querySelectorAll('.test .name')].map((it) => it.lastChild.textContent)";
    let changes = "[...document.querySelectorAll('.balances td:last-child')]
        .map((it) => BigInt(it.textContent.replace('−', '-').replace('.', '')))";
    let mut steps = vec![
        json!({ "open": page, "read": names, "is": [red, "(outside any test)", "sells one", "sells two"] }),
        json!({ "texts": ".totals > :last-child .faint", "is": ["8 executions in 3 tests"] }),
        json!({ "keys": "/ 1 2 0", "read": names, "is": [red] }),
        json!({ "texts": ".hop.found .ordinal", "is": [SELLS_FIVE.to_string()] }),
        json!({ "open": page, "at": "q=12", "read": names, "is": [] }),
        json!({ "open": page, "at": "q=shop+ORDER+two", "read": names, "is": ["sells two"] }),
        json!({ "open": page, "texts": ".lane b", "is": ["<b>buyer", "shop"] }),
        has(".failure-message", &format!("it was refused {MARKUP}")),
        json!({ "texts": ".hop .message", "is": ["external", "Order", "bounced Order"] }),
        json!({ "read": format!("{changes}.map((it) => Math.sign(Number(it)))"), "is": [-1, 0, 1] }),
        json!({ "read": format!("String({changes}.reduce((a, b) => a + b))"), "is": "0" }),
    ];
    // The same way at a desk and on a phone, which starts at the list.
    for size in [[1024, 640], [380, 700]] {
        steps.extend([
            json!({ "size": size, "open": page }),
            json!({ "click": ".test.failed", "texts": ".hop .problem", "is": ["exit code 120 (ERROR_TOO_DEAR)"] }),
            json!({ "click": ".hop.failed", "texts": ".failing .n", "is": [line("checked")] }),
            json!({ "seen": ".failing", "is": true }),
            json!({ "texts": ".incoming [aria-level='2'] .value", "is": ["5", format!("\"{MARKUP}\"")] }),
            json!({ "click": ".primary", "texts": ".current .n", "is": [line("checked")] }),
            json!({ "seen": ".current .lit", "is": true }),
            json!({ "read": value_of("total"), "is": "75" }),
            json!({ "click": ".back-over" }),
            json!({ "click": ".back-over", "texts": ".current .n", "is": [line("looped")] }),
            json!({ "seen": ".current .lit", "is": true }),
            json!({ "read": "document.querySelectorAll('img, b b').length", "is": 0 }),
        ]);
    }
    // And by the keyboard alone.
    let (tabs, focus) = (["Tab"; 6].join(" "), "document.activeElement.dataset.execution");
    steps.extend([
        json!({ "size": [1280, 800], "open": page }),
        json!({ "keys": format!("/ Enter {tabs}"), "read": focus, "is": SELLS_FIVE.to_string() }),
        after("Enter s", "checked"),
    ]);
    browse(&project.path(""), &steps.into());
}

fn steps_go_both_ways_and_each_has_an_address() {
    let (project, _) = reported(&SHOP_RECORDING, &[]);
    let (page, at) =
        (project.path("report.html"), |step: u32| format!("view=steps&execution={SELLS_FIVE}&step={step}"));
    let addition = format!(".stepped [data-line='{}'] code", line("added"));
    let steps = json!([
        { "size": [1100, 420], "open": page, "at": at(1) },
        after("s", "read"),
        { "click": addition, "read": value_of("item"), "is": "0" },
        { "click": addition, "read": value_of("item"), "is": "1" },
        after("n", "counted"),
        { "texts": ".changed .name", "is": ["total"] },
        after("N", "added"),
        after("s", "entered"),
        after("s s", "returned"),
        { "seen": ".current .lit", "is": true },
        { "read": value_of("price"), "is": "7" },
        { "texts": ".frames .name", "is": ["priceOf", "onInternalMessage"] },
        { "click": ".frames a:last-child", "read": value_of("total"), "is": "1" },
        { "history": "reload", "texts": ".current .n", "is": [line("added")] },
        { "history": "back", "texts": ".current .n", "is": [line("returned")] },
        after("O", "added"),
        after("s o", "counted"),
        { "seen": ".current .lit", "is": true },
        after("S S S", "priced"),

        after("b c", "priced"),
        { "read": value_of("item"), "is": "2" },
        { "keys": "C C", "read": value_of("item"), "is": "0" },
        after("b c", "checked"),
        { "texts": ".event", "is": ["uncaught exception 120 (ERROR_TOO_DEAR). Assertion failed: total < 50"] },
        // There is no later visit, so it goes round to the first.
        after("k Enter", "counted"),
        { "read": value_of("item"), "is": "0" },

        { "size": [1100, 800], "read": format!("{}.id = 'total'", name_of("total")), "is": "total" },
        { "click": "#total", "texts": ".history .moment code", "is": ["0", "1", "9", "24", "46", "75"] },
        { "click": ".history .moment:nth-child(4)", "read": value_of("total"), "is": "24" },
        { "keys": "W", "read": value_of("total"), "is": "9" },
        { "click": ".slider input", "along": 0.99, "texts": ".current .n", "is": [line("checked")] },
        { "history": "back", "read": value_of("total"), "is": "9" },
        { "open": page, "at": at(999), "texts": ".no-steps", "is": ["This execution has no step 999."] },
    ]);
    browse(&project.path(""), &steps);
}

fn a_transaction_links_to_its_lines_and_its_messages() {
    const DEPOSIT: &str = "bank: internal Deposit";
    let (project, pool) = (reported_play(&TOLK), reported_play(&FUNC));
    let (page, at) = (project.path("report.html"), |number: usize| format!("view=execution&execution={number}"));
    let (deposit, number) = (TOLK.titled(DEPOSIT, 2), TOLK.number(DEPOSIT, 2));
    let bank_line = |comment| bank::line_of("bank.tolk", comment).to_string();
    let nanotons = "[...document.querySelectorAll('.ledger .money')]
        .map((it) => String(BigInt(it.textContent.replace(/\\D/g, ''))))";
    let (balance, fees) = (&deposit["balance"], &deposit["fees"]);
    let money =
        [&balance["before"], &deposit["value"], &balance["sent"], &fees["compute"], &fees["action"], &balance["after"]];
    let places = ["counted", "totalled", "listed", "noted"].map(|it| format!("bank.tolk:{}", bank_line(it)));
    let failing = FUNC.number("pool: internal op::add", 1).to_string();
    let steps = json!([
        // A run without tests opens on a chain.
        { "open": page, "seen": ".sequence .hop", "is": true },
        { "open": page, "at": at(number), "read": nanotons, "is": money },
        { "texts": ".change:nth-of-type(2) :is(.path, del, ins)", "is": ["totals.shares", "20", "30"] },
        { "texts": ".storage .place", "is": places },
        { "click": ".change:nth-of-type(2) .place", "texts": ".current .n", "is": [bank_line("totalled")] },
        { "history": "back" },
        { "click": ".action .origin .place", "texts": ".current .n", "is": [bank_line("sent")] },
        { "seen": ".current .lit", "is": true },
        { "keys": "m", "texts": ".step-title .own", "is": [format!("{}share: internal Credit", number + 1)] },
        { "seen": ".current .lit", "is": true },
        { "keys": "M", "rest": 200, "texts": ".current .n", "is": [bank_line("sent")] },

        { "open": page, "at": at(TOLK.number("bank: internal Pay", 2)) },
        { "texts": ".action .chip", "is": ["undone", "failed", "not reached"] },
        { "click": ".primary", "texts": ".current .n", "is": [bank_line("paid")] },
        { "texts": ".event", "is": ["action 1 failed with code 37 (not enough TON)"] },

        { "open": pool.path("report.html"), "texts": ".hop.failed .ordinal", "is": [failing] },
        { "click": ".hop.failed" },
        { "click": ".primary", "texts": ".current code", "is": ["  throw_if(error::too_much, total > 100);"] },
        { "keys": "N N", "texts": ".current .n", "is": [bank::line_of("pool.fc", "added").to_string()] },
        { "seen": ".current .lit", "is": true },
    ]);
    browse(&project.path(""), &steps);
}

fn trace(project: &Project, execution: usize) -> Vec<Value> {
    project.run(&["trace", RECORDING, "--json", "--execution", &execution.to_string()], 0).json_lines()
}

fn each_step_shows_what_trace_prints() {
    let (tolk, func, (shop, _)) = (reported_play(&TOLK), reported_play(&FUNC), reported(&SHOP_RECORDING, &[]));
    let sampled = [
        (&tolk, TOLK.number("bank: internal Deposit", 2)),
        (&func, FUNC.number("pool: internal op::add", 0)),
        (&shop, SELLS_TWO),
    ];
    let mut steps = Vec::new();
    for (project, number) in sampled {
        let trace = trace(project, number);
        assert!(trace.len() > 10, "{trace:?}");
        steps.push(json!({ "open": project.path("report.html"), "at": format!("view=steps&execution={number}") }));
        steps.push(json!({ "texts": ".position b", "is": [format!("Step 1 of {}", trace.len())] }));
        for (index, line) in trace.iter().enumerate() {
            steps.push(json!({ "keys": (index > 0).then_some("s"), "read": STEP_ON_PAGE, "is": step_of_trace(line) }));
        }
    }
    browse(&tolk.path(""), &steps.into());
}

fn code_without_source_steps_by_instruction() {
    let project = Project::empty();
    project.write("bare.fif", "<{ DROP 6 PUSHINT 7 PUSHINT MUL 50 THROW }>c");
    project.run(&["asm", "bare.fif", "--out", "bare.boc"], 0);
    project.run(&["report", "bare.boc", "--call", "0"], 0);
    let trace = project.run(&["trace", "bare.boc", "--call", "0", "--json"], 1).json_lines();
    assert_eq!(trace[3]["stack"].as_array().unwrap().last().unwrap(), "7");

    let stack = "[...document.querySelectorAll('.stack .value')].map((it) => it.textContent).reverse()";
    let instruction = "[...document.querySelectorAll('.current .lit')].map((it) => it.textContent).join('')";
    let mut steps = vec![
        json!({ "open": project.path("report.html"), "texts": ".verdict", "is": ["exit code 50"] }),
        json!({ "click": ".primary", "read": instruction, "is": "50 THROW" }),
    ];
    for (index, line) in trace.iter().enumerate() {
        let key = if index == 0 { "r" } else { "s" };
        steps.push(json!({ "keys": key, "read": instruction, "is": line["instruction"] }));
        steps.push(json!({ "read": stack, "is": line["stack"] }));
    }
    browse(&project.path(""), &steps.into());
}

fn the_limits_keep_red_tests_and_the_end() {
    let (whole, result) = reported(&SHOP_RECORDING, &[]);
    assert_eq!(json!([result["executions"], result["with_steps"], result["without_room"]]), json!([8, 3, 0]));
    let page = String::from_utf8(whole.read("report.html")).unwrap();
    assert_eq!(result["bytes"], page.len());
    let without_steps = whole.run(&["report", RECORDING, "--out", "none.html", "--max-size", "0"], 0);
    without_steps.assert_warns("the steps of 3 executions are left out");
    whole.assert_refuses(&["report", RECORDING, "--max-steps", "0"], "--max-steps");

    // The red test's steps come first, then those of the last test, and then those of the first.
    let first_pack = page.lines().find_map(|line| line.strip_prefix("<script id=\"steps-")).unwrap();
    let red_bytes = first_pack.split(['>', '<']).nth(1).unwrap().len();
    let within = |bytes: usize| reported(&SHOP_RECORDING, &["--max-size", &(bytes as f64 / 1e6).to_string()]);
    let ((red_only, result), (two, _)) = (within(1), within(red_bytes + 10));
    assert_eq!(json!([result["with_steps"], result["without_room"]]), json!([1, 2]));
    let (cut, _) = reported(&SHOP_RECORDING, &["--max-steps", "4"]);

    let open = |project: &Project, number: usize, selector: &str, is: Value| {
        let at = format!("view=steps&execution={number}");
        json!({ "open": project.path("report.html"), "at": at, "texts": selector, "is": is })
    };
    let way = |number: usize| json!([format!("stackmark report RUN --execution {number}"), "--max-size"]);
    let trace = trace(&cut, SELLS_TWO);
    let steps = json!([
        open(&red_only, SELLS_FIVE, ".current .n", json!([line("checked")])),
        has(".left-out", &format!("The steps of 2 executions are left out: {SELLS_ONE}, {SELLS_TWO}.")),
        open(&red_only, SELLS_TWO, ".no-steps code", way(SELLS_TWO)),
        open(&two, SELLS_TWO, ".no-steps code", json!([])),
        open(&two, SELLS_ONE, ".no-steps code", way(SELLS_ONE)),
        // Without its steps, a transaction still leads to its lines.
        { "click": ".step-title .own" },
        { "click": ".storage .place", "texts": ".line.selected code", "is": ["    shop.takings += total;"] },
        open(&cut, SELLS_TWO, ".position b", json!(["Step 1 of the last 4"])),
        { "texts": ".notice code", "is": ["--max-steps", "stackmark debug"] },
        // What was last seen before the cut is still known.
        { "read": STEP_ON_PAGE, "is": step_of_trace(&trace[trace.len() - 4]) },
    ]);
    browse(&whole.path(""), &steps);
}

fn a_patched_run_says_what_changed() {
    let project = Project::new();
    project.write(RECORDING, &*SHOP_RECORDING);
    project.write("shop.tolk", SHOP.replace("total < 50", "total < 500"));
    project.run(&["report", RECORDING, "--patch", "shop.tolk"], 0);
    let steps = json!([
        { "open": project.path("report.html"), "at": "q=five+changed", "seen": ".patched", "is": true },
        { "texts": ".hop .message, .hop .differs, .hop .problem", "is": ["external", "Order", "changed"] },
        { "click": ".hop.found" },
        has(".printed pre", "exit code 120 (ERROR_TOO_DEAR) → success"),
        has(".printed pre", "no longer leads to execution 6"),
        { "keys": "s c", "read": value_of("total"), "is": "75" },
    ]);
    browse(&project.path(""), &steps);
}

fn a_fetched_transaction_opens_on_its_chain() {
    let (project, chain) = (Project::empty(), MockChain::sandbox());
    let node = chain.node();
    let mut fetch = project.command(&node.fetch(chain.trace("bounce")[0]));
    fetch.args(["--out", RECORDING]).env("STACKMARK_CACHE_DIR", project.path("cache")).run().succeeds();
    project.run(&["report", RECORDING], 0);
    let steps = json!([
        { "size": [1024, 700], "open": project.path("report.html"), "texts": ".tests", "is": [] },
        { "read": "document.querySelectorAll('.sequence .hop').length", "is": chain.trace("bounce").len() },
        { "seen": ".hop.kind-bounced", "is": true },
        // Nothing here has source, and the code that fails is in a library.
        { "click": ".hop.failed", "texts": ".verdict", "is": ["exit code 90"] },
        { "click": ".primary", "seen": ".current .lit", "is": true },
        has(".current", "THROW"),
        { "seen": ".stack .value", "is": true },
    ]);
    browse(&project.path(""), &steps);
}

/// Acton saves no get methods.
fn getters_are_not_observed(shared: &Path) {
    let (project, line) = (Project::empty(), "report runs/coverage --out");
    let (page, stackmark) = (project.path("report.html"), stackmark!().in_folder(shared.join("ton/acton")));
    stackmark.with_pinned_compilers().line(line).arg(&page).run().succeeds();
    let steps = json!([
        { "open": page, "at": "view=steps", "read": value_of("takings"), "is": "-50000000" },
        has(".totals", "103/107 lines, 2 unplaced, 17 not observed"),
        { "open": page, "at": "file=contracts/BoxOffice.tolk", "texts": ".missed", "is": [] },
        has(".remark", "Not observed, and in no figure: lines 102-123"),
        { "click": ".unobserved code", "texts": ".selected .hits", "is": ["?"] },
    ]);
    browse(&project.path(""), &steps);
}
