//! The steps, values and hits that we show for a random program, against what its probed twin really passes.
//!
//! `STACKMARK_SEEDS=FROM..TO` runs those seeds on every compiler. Odd seeds are saved with CRLF.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use stackmark_map::MarkKind;
use stackmark_map::target::Machine;
use stackmark_testbed::{Trial, trial};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::{RunReport, Stepper};
use stackmark_tvm_run::Entry;

use super::generator::{ENTRIES, ENTRY, FAILURE, Twins, func, tolk};
use super::{FUNC, TOLKS};
use crate::built::{Built, options_for};
use crate::counted::coverage;
use crate::shown::Shown;

const ARGUMENTS: [[i32; 2]; 4] = [[0, 0], [1, 2], [8, 3], [-5, 4]];
const STACK_UNDERFLOW: i64 = 2;
/// What runs unasked.
const USUAL: [(&str, Range<u64>); 4] = [(FUNC, 0..3), ("tolk-0.13", 0..1), ("tolk-1.0", 1..2), ("tolk-1.2", 0..3)];

pub fn trials() -> Vec<Trial> {
    let chosen: Vec<_> = match std::env::var("STACKMARK_SEEDS") {
        Ok(seeds) => {
            let (from, to) = seeds.split_once("..").expect("STACKMARK_SEEDS is FROM..TO");
            let seeds = from.parse().unwrap()..to.parse().unwrap();
            TOLKS.into_iter().chain([FUNC]).map(|package| (package, seeds.clone())).collect()
        }
        Err(_) => USUAL.into(),
    };
    let mut trials = Vec::new();
    for (package, seeds) in chosen {
        for seed in seeds {
            trials.push(trial(format!("older::probes::{package}::seed_{seed}"), move || check(package, seed)));
        }
    }
    trials
}

/// A statement that is about to run, and the value of each of [`Twins::names`] if it is known.
#[derive(Debug)]
struct Stop {
    line: u32,
    values: Vec<Option<String>>,
}

/// What a run of the probed twin has passed.
#[derive(Default)]
struct Truth {
    stops: Vec<Stop>,
    /// By line, for statements and for the entries of functions.
    hits: BTreeMap<u32, u64>,
    /// By line and arm.
    arms: BTreeMap<(u32, u32), u64>,
}

/// How much was checked, over all runs of a program.
#[derive(Debug, Default)]
struct Checked {
    stops: usize,
    values: usize,
    arms: usize,
    lines: BTreeSet<u32>,
    unplaced: BTreeSet<u32>,
}

fn check(package: &str, seed: u64) {
    // Each compiler gets programs of its own.
    let own_seed = seed * 6 + TOLKS.iter().position(|it| *it == package).unwrap_or(TOLKS.len()) as u64;
    let (twins, extension) = match package {
        FUNC => (func::generate(own_seed), "fc"),
        _ => (tolk::generate(own_seed, package != TOLKS[0]), "tolk"),
    };
    let build = |kind, text: &str| {
        let text = text.replace('\n', if seed % 2 == 1 { "\r\n" } else { "\n" });
        Built::with(&Built::write(&format!("older-{kind}-{own_seed}.{extension}"), &text), &options_for(package))
    };
    let (plain, probed) = (build("plain", &twins.plain), build("probed", &twins.probed));
    let map = &*plain.map;
    let approximate = map.marks.iter().filter(|it| it.approximate && it.kind == MarkKind::Statement).map(|it| &it.span);
    let unplaced = map.unplaced.iter().chain(approximate).filter(|span| !map[span.file].library);
    let mut checked = Checked { unplaced: unplaced.map(|span| span.start.line).collect(), ..Checked::default() };

    let mut verdict = plain.static_verdict();
    let entries = ENTRIES.filter(|&id| map.functions.iter().any(|it| it.method_id == Some(id.into())));
    for (id, [a, b]) in entries.flat_map(|id| ARGUMENTS.map(|arguments| (id, arguments))) {
        let context = format!("{package}: older-plain-{own_seed}.{extension} --call {id} -- {a} {b}");
        let arguments = || vec![Entry::integer(a), Entry::integer(b)];
        let run = RunReport::of_machine(map, plain.call(id, arguments())).unwrap();
        // No source means this. FunC 0.4.6 can lose a `return` inside `try`, and Tolk 1.2 can miscompile an endless loop
        // in a `catch`. Each twin then goes astray in its own way.
        if run.outcome.exit_code == STACK_UNDERFLOW {
            println!("{context}: the compiler's code underflows the stack");
            continue;
        }
        plain.assert_compared(&mut verdict, id, arguments());
        let blamed = run.backtrace.frames.first().filter(|it| it.place.exact && run.outcome.exit_code > FAILURE);
        assert!(blamed.is_none_or(|it| it.place.line == Some((run.outcome.exit_code - FAILURE) as u32)), "{context}");

        let truth = Truth::of(&probed, probed.call(id, arguments()));
        checked.stops(shown_stops(&plain, &twins, plain.call(id, arguments())), &truth, &context);
        checked.hits(&coverage(&plain, id, &[a, b]), &truth, twins.first_line, &context);
    }
    assert_eq!(verdict.findings, [], "older-plain-{own_seed}.{extension}");

    let Checked { stops, values, arms, lines, unplaced } = checked;
    let (placed, unplaced) = (lines.difference(&unplaced).count(), unplaced.len());
    println!("{package}: {stops} stops, {values} values, {arms} arms; {placed} lines placed, {unplaced} unplaced");
    // Among many programs, a few spend their time where little can be shown.
    let is_usual = USUAL.iter().any(|(usual, seeds)| *usual == package && seeds.contains(&seed));
    assert!(!is_usual || values > stops / 2 && placed > unplaced * 4, "too little was shown");
}

impl Checked {
    /// On the lines that are placed, the stops must be the true ones. Every value that is shown must be true.
    fn stops(&mut self, shown: Vec<Stop>, truth: &Truth, context: &str) {
        let is_placed = |stop: &&Stop| !self.unplaced.contains(&stop.line);
        let (shown, truth): (Vec<_>, Vec<_>) =
            (shown.iter().filter(is_placed).collect(), truth.stops.iter().filter(is_placed).collect());
        let lines = |stops: &[&Stop]| stops.iter().map(|stop| stop.line).collect::<Vec<_>>();
        assert_eq!(lines(&shown), lines(&truth), "{context}: the statements that run");
        for (shown, truth) in shown.iter().zip(truth) {
            let agrees = shown.values.iter().zip(&truth.values).all(|(shown, real)| shown.is_none() || shown == real);
            assert!(agrees, "{context}: shows {shown:?} for {truth:?}");
            self.values += shown.values.iter().flatten().count();
        }
        self.stops += shown.len();
    }

    /// Whatever is counted must have the true count, and a line that ran must be counted or unplaced.
    fn hits(&mut self, coverage: &Coverage, truth: &Truth, first_line: u32, context: &str) {
        let file = &coverage.files[0];
        let is_true = |line: u32, shown: u64, real: Option<&u64>| {
            let real = real.copied().unwrap_or(0);
            shown == real || self.unplaced.contains(&line) && shown < real
        };
        for line in file.lines.iter().filter(|it| it.line >= first_line) {
            let real = truth.hits.get(&line.line);
            assert!(is_true(line.line, line.hits, real), "{context}: counts {line:?} for {real:?}");
            self.lines.insert(line.line);
        }
        for line in truth.hits.keys() {
            assert!(self.lines.contains(line) || self.unplaced.contains(line), "{context}: line {line} is missing");
        }
        for function in file.functions.iter().filter(|it| it.line >= first_line) {
            let real = truth.hits.get(&function.line);
            assert!(is_true(function.line, function.hits, real), "{context}: counts {function:?} for {real:?}");
        }
        for decision in &file.branches {
            let mut real = [0, 1].map(|arm| truth.arms.get(&(decision.line, arm)));
            let agrees = |real: [Option<&u64>; 2]| {
                let shown = |arm: u32| decision.arms.iter().find(|it| it.arm == arm).map_or(0, |it| it.hits);
                is_true(decision.line, shown(0), real[0]) && is_true(decision.line, shown(1), real[1])
            };
            if decision.may_be_swapped && !agrees(real) {
                real.reverse();
            }
            assert!(agrees(real), "{context}: counts {decision:?} for {real:?}");
            self.arms += decision.arms.len();
        }
    }
}

fn shown_stops(built: &Built, twins: &Twins, machine: Box<dyn Machine>) -> Vec<Stop> {
    let map = &*built.map;
    let (mut stepper, mut stops) = (Stepper::new(map, machine), Vec::new());
    while let Some(mark) = stepper.next_mark().unwrap() {
        let mark = &map[mark];
        if mark.kind == MarkKind::Statement && !map[mark.span.file].library {
            let variables = Shown::variables(&stepper);
            let values = twins.names.iter().map(|name| value_of(name, &variables)).collect();
            stops.push(Stop { line: mark.span.start.line, values });
        }
    }
    stops
}

/// What is shown for a variable, or for a field such as `p.u`.
fn value_of(path: &str, variables: &[Shown]) -> Option<String> {
    match path.split_once('.') {
        Some((name, field)) => value_of(field, &variables.iter().find(|it| it.name == name)?.fields),
        None => variables.iter().find(|it| it.name == path)?.value.clone(),
    }
}

impl Truth {
    /// Reads the probes' parameters at their entry, where each is plainly on the stack.
    fn of(probed: &Built, machine: Box<dyn Machine>) -> Self {
        let map = &*probed.map;
        let (mut stepper, mut truth) = (Stepper::new(map, machine), Self::default());
        while let Some(mark) = stepper.next_mark().unwrap() {
            let frame = stepper.frames().next().unwrap();
            let name = map[frame.source.function].name.as_str();
            if map[mark].kind != MarkKind::Entry || !["probe", "note"].contains(&name) {
                continue;
            }
            let parameters = Shown::variables(&stepper);
            let number = |index: usize| parameters[index].value.as_ref().unwrap().parse::<i32>().unwrap();
            let line = number(0).unsigned_abs();
            if name == "probe" {
                truth.stops.push(Stop { line, values: parameters[1..].iter().map(|it| it.value.clone()).collect() });
                *truth.hits.entry(line).or_default() += u64::from(number(0) > 0);
            } else if number(1) as u32 == ENTRY {
                *truth.hits.entry(line).or_default() += 1;
            } else {
                *truth.arms.entry((line, number(1) as u32)).or_default() += 1;
            }
        }
        truth
    }
}
