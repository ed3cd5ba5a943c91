//! Every step, value and hit that we show for a random program, against what its probed twin really passes.
//!
//! `STACKMARK_SEEDS=FROM..TO` runs other seeds than the usual few.

use std::collections::HashMap;

use stackmark_map::{LineColumn, MarkKind};
use stackmark_testbed::Trial;
use stackmark_tools::Stepper;
use stackmark_tools::coverage::Coverage;
use stackmark_tvm_build::compiler::compile;
use stackmark_tvm_run::Entry;

use crate::built::{Built, options};
use crate::counted::coverage;
use crate::figures::assert_figures;
use crate::generator::{Twins, first_line, generate};
use crate::shown::Shown;

const ARGUMENTS: [[i32; 2]; 6] = [[0, 0], [1, 2], [7, 3], [-5, 4], [2, 9], [6, 1]];

pub fn trials() -> Vec<Trial> {
    let seeds = std::env::var("STACKMARK_SEEDS").unwrap_or("0..6".into());
    let (from, to) = seeds.split_once("..").expect("STACKMARK_SEEDS is FROM..TO");
    let trial =
        |seed| stackmark_testbed::trial(format!("probes::seed_{seed}"), move || check(seed, &mut Compared::default()));
    let mut trials: Vec<_> = (from.parse().unwrap()..to.parse().unwrap()).map(trial).collect();
    trials.push(stackmark_testbed::trial("probes::thirty_programs", thirty_programs).with_ignored_flag(true));
    trials
}

/// It takes minutes, so it runs only when asked for.
fn thirty_programs() {
    let mut compared = Compared::default();
    for seed in 0..30 {
        check(seed, &mut compared);
    }
    assert_figures(&format!("{compared:#?}\n"), "tolk-1.4-random");
}

/// A statement that is about to run.
struct Stop {
    line: u32,
    variables: Vec<Shown>,
}

/// What the probed program reports of one run.
#[derive(Default)]
struct Truth {
    stops: Vec<Stop>,
    line_hits: HashMap<u32, u64>,
    /// By the start of the decision, and the arm.
    arm_hits: HashMap<(LineColumn, u32), u64>,
}

impl Truth {
    fn arms_at(&self, decision: LineColumn) -> [u64; 3] {
        [0, 1, 2].map(|arm| self.arm_hits.get(&(decision, arm)).copied().unwrap_or(0))
    }
}

/// How much was compared.
#[derive(Debug, Default)]
struct Compared {
    steps: usize,
    values: u32,
    lines: u32,
    arms: u32,
    /// The arms that were taken, of decisions that are counted without telling which arm is which.
    unnamed_arms: u32,
    /// The arms that were taken, of decisions that are listed and not counted.
    unplaced_arms: u32,
    /// The seeds whose first program the official compiler fails on.
    replaced: Vec<u64>,
}

/// The official compiler fails an assertion of its own on a `match` with a value in unreachable code. Such a program
/// makes way for another.
fn build_twins(seed: u64, compared: &mut Compared) -> (Twins, Built, Built) {
    for attempt in 0..10 {
        let twins = generate(seed + (attempt << 32));
        let paths = [("plain", &twins.plain), ("probed", &twins.probed)]
            .map(|(name, text)| Built::write(&format!("{name}-{seed}.tolk"), text));
        let trips = |path| compile(path, &options()).is_err_and(|it| it.to_string().contains("Assertion failed at"));
        if !trips(&paths[0]) && !trips(&paths[1]) {
            return (twins, Built::file(&paths[0]), Built::file(&paths[1]));
        }
        if attempt == 0 {
            compared.replaced.push(seed);
        }
    }
    panic!("the compiler takes no program of seed {seed}");
}

fn check(seed: u64, compared: &mut Compared) {
    let (twins, plain, probed) = build_twins(seed, compared);
    let mut verdict = plain.static_verdict();
    for (&id, arguments) in twins.entries.iter().flat_map(|id| ARGUMENTS.map(|arguments| (id, arguments))) {
        let context = format!("plain-{seed}.tolk --call {id} -- {} {}", arguments[0], arguments[1]);
        let entries = || Vec::from(arguments.map(Entry::integer));
        let truth = truth(&probed, &twins, id, entries());
        compared.check_stops(&shown_stops(&plain, id, entries()), &truth, &twins, &context);
        compared.check_hits(&coverage(&plain, id, &arguments), &truth, &context);
        plain.assert_compared(&mut verdict, id, entries());
    }
    assert_eq!(verdict.findings, [], "plain-{seed}.tolk");
    let Compared { values, arms, unplaced_arms, .. } = *compared;
    assert!(values > 100 && arms > unplaced_arms, "too little was shown: {compared:?}");
}

impl Compared {
    fn check_stops(&mut self, shown: &[Stop], truth: &Truth, twins: &Twins, context: &str) {
        let lines = |stops: &[Stop]| stops.iter().map(|stop| stop.line).collect::<Vec<_>>();
        assert_eq!(lines(shown), lines(&truth.stops), "{context}: the statements that run");
        self.steps += shown.len();

        for (shown, truth) in shown.iter().zip(&truth.stops) {
            let context = format!("{context}, line {}", shown.line);
            // A lazy union cannot be passed to a probe.
            let variables: Vec<_> = shown.variables.iter().filter(|it| !it.name.starts_with('m')).collect();
            let names: Vec<_> = variables.iter().map(|it| format!("_{}", it.name)).collect();
            assert_eq!(names, truth.variables.iter().map(|it| it.name.clone()).collect::<Vec<_>>(), "{context}");
            for (shown, truth) in variables.iter().zip(&truth.variables) {
                self.check_value(shown, truth, &context);
            }
            for path in twins.promised.get(&shown.line).into_iter().flatten() {
                assert!(is_known(&shown.variables, path), "{context}: {path} is not shown");
            }
        }
    }

    fn check_value(&mut self, shown: &Shown, truth: &Shown, context: &str) {
        let Some(text) = &shown.value else { return };
        let true_text = truth.value.as_ref().unwrap_or_else(|| panic!("{context}: the probe has no {}", truth.name));
        if !text.contains('<') {
            assert_eq!(text, true_text, "{context}: {} ({})", shown.name, shown.state.name());
            self.values += 1;
            return;
        }
        assert_eq!(text.split(['{', '(']).next(), true_text.split(['{', '(']).next(), "{context}: {}", shown.name);
        for (shown, truth) in shown.fields.iter().zip(&truth.fields) {
            self.check_value(shown, truth, context);
        }
    }

    fn check_hits(&mut self, coverage: &Coverage, truth: &Truth, context: &str) {
        let file = &coverage.files[0];
        for stop in &truth.stops {
            // An unplaced decision that is all of a statement takes its line with it.
            let is_left_out = file.unplaced.branches.iter().any(|it| it.line == stop.line);
            let is_counted = file.lines.iter().any(|it| it.line == stop.line);
            assert!(is_counted || is_left_out, "{context}: line {} is not counted", stop.line);
        }
        for line in file.lines.iter().filter(|it| it.line >= first_line()) {
            let true_hits = truth.line_hits.get(&line.line).copied().unwrap_or(0);
            assert_eq!(line.hits, true_hits, "{context}: the hits of line {}", line.line);
            self.lines += u32::from(true_hits > 0);
        }

        for decision in file.branches.iter().filter(|it| it.line >= first_line()) {
            let start = LineColumn { line: decision.line, column: decision.column };
            let hits_of = |arm| decision.arms.iter().find(|it| it.arm == arm).map_or(0, |it| it.hits);
            let shown = [0, 1, 2].map(hits_of);
            let real = truth.arms_at(start);
            assert!(
                shown == real || decision.may_be_swapped && [shown[1], shown[0], 0] == real,
                "{context}: the arms at {}:{} show {shown:?}, and were taken {real:?}",
                start.line,
                start.column
            );
            self.arms += count_taken(real);
            self.unnamed_arms += if decision.may_be_swapped { count_taken(real) } else { 0 };
        }
        for decision in &file.unplaced.branches {
            self.unplaced_arms += count_taken(truth.arms_at(LineColumn::new(decision.line, decision.column)));
        }
    }
}

fn count_taken(hits: [u64; 3]) -> u32 {
    hits.iter().filter(|&&hits| hits > 0).count() as u32
}

/// Whether all of a variable, or of a field such as `v.a`, has a value.
fn is_known(values: &[Shown], path: &str) -> bool {
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match values.iter().find(|it| it.name == name) {
        Some(found) if rest.is_empty() => found.value.as_ref().is_some_and(|text| !text.contains('<')),
        Some(found) => is_known(&found.fields, rest),
        None => false,
    }
}

fn shown_stops(built: &Built, id: i32, arguments: Vec<Entry>) -> Vec<Stop> {
    let map = &*built.map;
    let mut stepper = Stepper::new(map, built.call(id, arguments));
    let mut stops = Vec::new();
    while let Some(mark) = stepper.next_mark().unwrap() {
        let (mark, line) = (&map[mark], map[mark].span.start.line);
        if mark.kind == MarkKind::Statement && !map[mark.span.file].library && line >= first_line() {
            stops.push(Stop { line, variables: Shown::variables(&stepper) });
        }
    }
    assert!(stepper.machine().outcome().is_some());
    stops
}

/// Reads the parameters of the probes and reporters at their entry, where each is plainly on the stack.
fn truth(probed: &Built, twins: &Twins, id: i32, arguments: Vec<Entry>) -> Truth {
    let map = &*probed.map;
    let mut stepper = Stepper::new(map, probed.call(id, arguments));
    let mut truth = Truth::default();
    while let Some(mark) = stepper.next_mark().unwrap() {
        if map[mark].kind != MarkKind::Entry {
            continue;
        }
        let frame = stepper.frames().next().unwrap();
        let name = &map[frame.source.function].name;
        let variables = Shown::variables(&stepper);
        let number = |index: usize| variables[index].value.as_ref().unwrap().parse::<u32>().unwrap();
        if name == "took" {
            *truth.arm_hits.entry((twins.decisions[&number(0)], number(1))).or_default() += 1;
        } else if name == "reach" {
            *truth.line_hits.entry(number(0)).or_default() += 1;
        } else if let Some(line) = name.strip_prefix("probe") {
            let line = line.parse().unwrap();
            *truth.line_hits.entry(line).or_default() += 1;
            truth.stops.push(Stop { line, variables });
        }
    }
    truth
}
