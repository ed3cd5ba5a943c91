//! Every step, value and branch that we show for a random program, against what its probed twin really passes.
//!
//! `STACKMARK_SEEDS=FROM..TO` runs other seeds than the usual few.

use std::collections::HashMap;

use stackmark_map::MarkKind;
use stackmark_map::target::Machine;
use stackmark_testbed::Trial;
use stackmark_tools::{ShownValue, Stepper};
use stackmark_tvm_run::Entry;

use crate::built::Built;
use crate::generator::{Twins, first_line, generate};

const ARGUMENTS: [[i32; 2]; 6] = [[0, 0], [1, 2], [7, 3], [-5, 4], [2, 9], [6, 1]];

pub fn trials() -> Vec<Trial> {
    let seeds = std::env::var("STACKMARK_SEEDS").unwrap_or("0..6".into());
    let (from, to) = seeds.split_once("..").expect("STACKMARK_SEEDS is FROM..TO");
    let trial = |seed| stackmark_testbed::trial(format!("probes::seed_{seed}"), move || check(seed));
    (from.parse().unwrap()..to.parse().unwrap()).map(trial).collect()
}

/// A statement that is about to run.
struct Stop {
    line: u32,
    variables: Vec<ShownValue>,
    /// Whether its watched condition then held.
    held: Option<bool>,
}

fn check(seed: u64) {
    let twins = generate(seed);
    let plain = Built::text(&format!("plain-{seed}.tolk"), &twins.plain);
    let probed = Built::text(&format!("probed-{seed}.tolk"), &twins.probed);
    let (mut values, mut branches, mut verdict) = (0, 0, plain.static_verdict());
    for (&id, arguments) in twins.entries.iter().flat_map(|id| ARGUMENTS.map(|arguments| (id, arguments))) {
        let (shown, true_stops) = (shown_stops(&plain, &twins, id, arguments), probed_stops(&probed, id, arguments));
        let context = format!("plain-{seed}.tolk --call {id} -- {} {}", arguments[0], arguments[1]);
        verdict.check_run(&plain.map, plain.call(id, arguments.map(Entry::integer).into())).unwrap();
        let lines = |stops: &[Stop]| stops.iter().map(|stop| stop.line).collect::<Vec<_>>();
        assert_eq!(lines(&shown), lines(&true_stops), "{context}: the statements that run");

        for (shown, truth) in shown.iter().zip(&true_stops) {
            let context = format!("{context}, line {}", shown.line);
            // A lazy union cannot be passed to a probe.
            let variables: Vec<_> = shown.variables.iter().filter(|it| !it.name.starts_with('m')).collect();
            let names: Vec<_> = variables.iter().map(|it| format!("_{}", it.name)).collect();
            assert_eq!(names, truth.variables.iter().map(|it| it.name.clone()).collect::<Vec<_>>(), "{context}");
            values += variables.iter().zip(&truth.variables).map(|(a, b)| compare(a, b, &context)).sum::<u32>();
            if let Some(held) = shown.held {
                assert_eq!(Some(held), truth.held, "{context}: the branch");
                branches += 1;
            }
        }
    }
    assert_eq!(verdict.findings, [], "plain-{seed}.tolk");
    assert!(values > 100 && branches > 0, "only {values} values and {branches} branches were shown");
}

/// Returns how many scalars were known.
fn compare(shown: &ShownValue, truth: &ShownValue, context: &str) -> u32 {
    let Some(text) = &shown.value else { return 0 };
    let true_text = truth.value.as_ref().unwrap_or_else(|| panic!("{context}: the probe has no {}", truth.name));
    if !text.contains('<') {
        assert_eq!(text, true_text, "{context}: {} ({})", shown.name, shown.state.name());
        return 1;
    }
    assert_eq!(text.split(['{', '(']).next(), true_text.split(['{', '(']).next(), "{context}: {}", shown.name);
    shown.fields.iter().zip(&truth.fields).map(|(a, b)| compare(a, b, context)).sum()
}

fn shown_stops(built: &Built, twins: &Twins, id: i32, arguments: [i32; 2]) -> Vec<Stop> {
    let map = &*built.map;
    let mut stepper = Stepper::new(map, built.call(id, arguments.map(Entry::integer).into()));
    let (mut stops, mut latest) = (Vec::new(), HashMap::new());
    while let Some(mark) = stepper.next_mark().unwrap() {
        let (mark, line) = (&map[mark], map[mark].span.start.line);
        if map[mark.span.file].library || line < first_line() {
            continue;
        }
        if mark.kind == MarkKind::Statement {
            let frame = stepper.frames().next().unwrap();
            latest.insert(line, stops.len());
            stops.push(Stop {
                line,
                variables: ShownValue::all(stepper.machine(), stepper.variables(&frame)),
                held: None,
            });
        } else if let Some(arm) = mark.arm.filter(|arm| !arm.may_be_swapped) {
            let decision = &map[arm.decision];
            let statement = mark.statement.map(|statement| map[statement]);
            let line = statement.and_then(|it| it.condition).unwrap_or(decision.span).start.line;
            // The watched decision is the outermost on its line; a `??` can only be within it.
            let is_outermost = statement.is_some_and(|statement| statement.span.end == decision.span.end);
            if let Some(&(_, true_takes_first)) =
                twins.decisions.get(&line).filter(|it| is_outermost && it.0 == decision.kind)
            {
                stops[latest[&line]].held = Some((arm.index == 0) == true_takes_first);
            }
        }
    }
    assert!(stepper.machine().outcome().is_some());
    stops
}

/// Reads the probes' parameters at their entry, where each is plainly on the stack.
fn probed_stops(built: &Built, id: i32, arguments: [i32; 2]) -> Vec<Stop> {
    let map = &*built.map;
    let mut stepper = Stepper::new(map, built.call(id, arguments.map(Entry::integer).into()));
    let (mut stops, mut latest) = (Vec::<Stop>::new(), HashMap::new());
    while let Some(mark) = stepper.next_mark().unwrap() {
        let frames: Vec<_> = stepper.frames().take(2).collect();
        let ([callee, caller], MarkKind::Entry) = (frames.as_slice(), map[mark].kind) else { continue };
        let (name, line) = (&map[callee.source.function].name, caller.source.span.unwrap().start.line);
        let variables = || ShownValue::all(stepper.machine(), stepper.variables(callee));
        if let Some(line) = name.strip_prefix("probe").map(|line| line.parse().unwrap()) {
            latest.insert(line, stops.len());
            stops.push(Stop { line, variables: variables(), held: None });
        } else if name == "truth" {
            stops[latest[&line]].held = variables()[0].value.as_ref().map(|value| value == "true");
        }
    }
    stops
}
