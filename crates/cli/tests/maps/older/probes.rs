//! The steps and values that we show for a random program, against what its probed twin really passes.
//!
//! One seed runs on Tolk 1.3 and FunC. `STACKMARK_SEEDS=FROM..TO` runs those seeds on every compiler.

use std::collections::HashSet;

use stackmark_map::MarkKind;
use stackmark_testbed::{Trial, trial};
use stackmark_tools::{ShownValue, Stepper};
use stackmark_tvm_build::compiler::Language;
use stackmark_tvm_run::Entry;

use super::generator::{ENTRIES, FAILURE, Generator, NAMES};
use super::{FUNC, TOLKS};
use crate::built::{Built, options_for};

const ARGUMENTS: [[i32; 2]; 4] = [[0, 0], [1, 2], [8, 3], [-5, 4]];

pub fn trials() -> Vec<Trial> {
    let chosen = std::env::var("STACKMARK_SEEDS").ok();
    let (from, to) = chosen.as_deref().unwrap_or("1..2").split_once("..").expect("STACKMARK_SEEDS is FROM..TO");
    let of_compiler = |(package, offset): (&'static str, u64)| {
        (from.parse::<u64>().unwrap()..to.parse().unwrap()).map(move |seed| {
            let language = if package == FUNC { Language::Func } else { Language::Tolk };
            trial(format!("older::probes::{package}::seed_{seed}"), move || check(language, package, seed * 6 + offset))
        })
    };
    let compilers = TOLKS.into_iter().chain([FUNC]).zip(0..);
    compilers.skip(if chosen.is_some() { 0 } else { TOLKS.len() - 1 }).flat_map(of_compiler).collect()
}

/// A statement that is about to run, and the value of each of [`NAMES`] if it is known.
#[derive(Debug)]
struct Stop {
    line: u32,
    values: [Option<String>; NAMES.len()],
}

fn check(language: Language, package: &str, seed: u64) {
    let (twins, extension) =
        (Generator::generate(language, seed), if language == Language::Func { "fc" } else { "tolk" });
    let build = |kind, text| {
        Built::with(&Built::write(&format!("older-{kind}-{seed}.{extension}"), text), &options_for(package))
    };
    let (plain, probed) = (build("plain", &twins.plain), build("probed", &twins.probed));
    let probed_lines = twins.probed.lines().zip(1..).filter(|(text, _)| text.starts_with("probe(")).map(|it| it.1);
    let probed_lines: HashSet<u32> = probed_lines.collect();
    let (mut values, mut stops, mut passed, mut verdict) = (0, 0, 0, plain.static_verdict());
    for (id, arguments) in ENTRIES.flat_map(|id| ARGUMENTS.map(|arguments| (id, arguments))) {
        let context =
            format!("{package}: older-plain-{seed}.{extension} --call {id} -- {} {}", arguments[0], arguments[1]);
        verdict.check_run(&plain.map, plain.call(id, arguments.map(Entry::integer).into())).unwrap();
        let run = stackmark_tools::run(&plain.map, plain.call(id, arguments.map(Entry::integer).into())).unwrap();
        let blamed = run.backtrace.frames.first().filter(|it| it.place.exact && run.outcome.exit_code > FAILURE);
        assert!(blamed.is_none_or(|it| it.place.line == Some((run.outcome.exit_code - FAILURE) as u32)), "{context}");
        let (mut shown, truth) = (shown_stops(&plain, id, arguments), probed_stops(&probed, id, arguments));
        shown.retain(|stop| probed_lines.contains(&stop.line));
        // A statement may have no stop, but the stops are in order, and each has only true values.
        let mut ahead = truth.iter();
        for stop in &shown {
            let agrees = |truth: &&Stop| {
                truth.line == stop.line
                    && stop.values.iter().zip(&truth.values).all(|(shown, real)| shown.is_none() || shown == real)
            };
            let next = ahead.clone().find(|truth| truth.line == stop.line);
            assert!(ahead.find(agrees).is_some(), "{context}: shows {stop:?}, where the next is {next:?}");
            values += stop.values.iter().flatten().count();
        }
        (stops, passed) = (stops + shown.len(), passed + truth.len());
    }
    println!("{package}: {stops} of {passed} stops, {values} values, {:.3}", verdict.variables.availability());
    assert_eq!(verdict.findings, [], "older-plain-{seed}.{extension}");
    assert!(stops * 2 > passed && values > stops / 2, "only {stops} of {passed} stops and {values} values were shown");
}

fn shown_stops(built: &Built, id: i32, arguments: [i32; 2]) -> Vec<Stop> {
    let map = &*built.map;
    let mut stepper = Stepper::new(map, built.call(id, arguments.map(Entry::integer).into()));
    let mut stops = Vec::new();
    while let Some(mark) = stepper.next_mark().unwrap() {
        // The probes of a block on one line are left out.
        let is_nested = |start: stackmark_map::LineColumn| start.column > 1;
        if map[mark].kind == MarkKind::Statement && !map[mark].approximate && !is_nested(map[mark].span.start) {
            let variables = ShownValue::all(stepper.machine(), stepper.variables(&stepper.frames().next().unwrap()));
            let values = NAMES.map(|name| variables.iter().find(|it| it.name == name)?.value.clone());
            stops.push(Stop { line: map[mark].span.start.line, values });
        }
    }
    stops
}

/// Reads the probes' parameters at their entry, where each is plainly on the stack.
fn probed_stops(built: &Built, id: i32, arguments: [i32; 2]) -> Vec<Stop> {
    let map = &*built.map;
    let mut stepper = Stepper::new(map, built.call(id, arguments.map(Entry::integer).into()));
    let mut stops = Vec::new();
    while let Some(mark) = stepper.next_mark().unwrap() {
        let frame = stepper.frames().next().unwrap();
        if map[mark].kind == MarkKind::Entry && map[frame.source.function].name == "probe" {
            let variables = ShownValue::all(stepper.machine(), stepper.variables(&frame));
            let line = variables[0].value.as_ref().unwrap().parse().unwrap();
            stops.push(Stop { line, values: std::array::from_fn(|index| variables[index + 1].value.clone()) });
        }
    }
    stops
}
