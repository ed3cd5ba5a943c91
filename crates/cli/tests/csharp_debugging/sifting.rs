//! Conditions and hit counts that the machine tests for itself.

use std::sync::Arc;

use stackmark_map::target::{BinaryOperator, Detail, Machine, Sieve, Skipper, Stops, Term};
use stackmark_map::{MarkId, MarkKind};
use stackmark_testbed::{Trial, trial};
use stackmark_tools::debugger::{Breakpoint, Debugger, Direction, Motion, Stop};
use stackmark_wasm::{Compiling, Module, Pacing};

use crate::travels::{self, OPTIMIZED, PLAIN, on};
use crate::{go, session};

/// The label of a line, a condition, and a hit count.
type Rule = (&'static str, Option<&'static str>, Option<&'static str>);

/// Those of one case are set together.
const CASES: [&[Rule]; 8] = [
    &[
        ("sifts", Some("i * i - 3 * i == 70 || wide > 198000000000 || -7 - i == 20"), None),
        ("sifts", Some("hash % 61 == 3 || (hash >> 28) + i == 100 || hash + hash == 2027808452"), None),
        ("sifts", Some("huge < 2000000000 || small == -126 || (small & 127) == 17 || (i | 64 ^ 1) == -1"), None),
    ],
    &[
        ("sifts", Some("single == 3 || single == 0.7f || single * 2.0 > 39.5 || real / 0 < 0 && i > -3"), None),
        ("sifts", Some("real != real || !(real + i - 1.5 <= 220) || real >= 24.7"), None),
        ("sifts", Some("odd == (name == null) && i / 20 == 4 && rest < 2"), None),
    ],
    &[("sifts", Some("captured == 10 && dropped > 400"), None), ("sifts", None, Some("% 70"))],
    // A divisor of zero, or a product that wraps, is left to the full evaluation.
    &[("sifts", Some("100 / (i - 150) > 40 || i > 195 && i * 100000000 < 0"), None)],
    &[("halves", Some("whole % 30 == 1"), Some(">= 3")), ("sifts", Some("i > 0"), Some("<= 2"))],
    &[("spins", None, Some("% 97")), ("spins", Some("turns == 7"), Some("20"))],
    // One of the two cannot be left to the machine.
    &[("spins", Some("turns == 6"), Some("% 25")), ("spins", Some("audits == 1000 + turns"), None)],
    &[("spins", None, Some("> 860"))],
];

pub fn trials() -> Vec<Trial> {
    vec![
        trial("sifting::hits_are_those_of_the_full_evaluation", || {
            hits_are_those_of_the_full_evaluation(&OPTIMIZED, &CASES);
        }),
        trial("sifting::variables_in_the_frame", || hits_are_those_of_the_full_evaluation(&PLAIN, &CASES[..3])),
        trial("sifting::the_machine_counts_without_stopping", counts_without_stopping),
    ]
}

fn hits_are_those_of_the_full_evaluation(module: &Arc<Module>, cases: &[&[Rule]]) {
    let pacing = Pacing { compiling: Compiling::AtOnce, ..Pacing::default() };
    let mut fast = Debugger::new(session(module, &["sift"]).with_pacing(pacing), None).unwrap();
    let mut exact = travels::debugger(module, &["sift"]);
    for rules in cases {
        // No quick test is made of `?:`.
        set(&mut exact, rules, |condition| format!("({}) ? true : false", condition.unwrap_or("true")).into());
        let mut expected = stops(&mut exact, Direction::Forward);
        assert!((2..150).contains(&expected.len()), "{rules:?} has {} hits", expected.len());
        stops(&mut exact, Direction::Backward);

        for direction in [Direction::Forward, Direction::Backward] {
            // New breakpoints know nothing of the run.
            set(&mut fast, rules, |condition| condition.map(Into::into));
            assert_eq!(stops(&mut fast, direction), expected, "{rules:?}, {direction:?}");
            expected.reverse();
        }
    }
}

fn set(debugger: &mut Debugger, rules: &[Rule], spell: impl Fn(Option<&str>) -> Option<String>) {
    for id in debugger.breakpoints().map(|(id, ..)| id).collect::<Vec<_>>() {
        debugger.remove_breakpoint(id);
    }
    for &(label, condition, hits) in rules {
        let (condition, hit_condition) = (spell(condition), hits.map(Into::into));
        debugger.add_breakpoint(Breakpoint { condition, hit_condition, ..on(label) }).unwrap();
    }
}

/// Each stop up to one end of the run: when it is, and how many breakpoints have a hit there.
fn stops(debugger: &mut Debugger, direction: Direction) -> Vec<(u64, Option<MarkId>, usize)> {
    let mut all = Vec::new();
    while let Stop::Breakpoint(ids) = go(debugger, Motion::Continue, direction) {
        all.push((debugger.machine().steps(), debugger.mark(), ids.len()));
    }
    all
}

fn counts_without_stopping() {
    let map = OPTIMIZED.map();
    let is_spin =
        |&mark: &MarkId| map[mark].kind == MarkKind::Statement && map[mark].span.start.line == travels::line("spins");
    let marks: Vec<_> = (0..map.marks.len()).map(MarkId::from_index).filter(is_spin).collect();
    let condition = Term::Integers(BinaryOperator::Less, [Term::Constant(-1), Term::Constant(1)].into());
    let sieve = |&mark| Sieve { mark, unless_after: Vec::new(), condition: condition.clone(), allowance: 0 };
    let stops = Stops { sieves: marks.iter().map(sieve).collect(), marks, ..Stops::default() };

    let [exact, fast] = [Compiling::Never, Compiling::AtOnce].map(|compiling| {
        let pacing = Pacing { compiling, ..Pacing::default() };
        let mut machine = session(&OPTIMIZED, &["sift"]).with_pacing(pacing).machine().unwrap();
        machine.arm(&stops).unwrap();
        machine.allowances()[0] = u32::MAX;
        let mut seen = 0;
        while machine.outcome().is_none() {
            machine.skip(u64::MAX, Detail::Nothing).unwrap();
            seen += u32::from(machine.marks().any(|mark| stops.marks.contains(&MarkId::from_index(mark))));
        }
        (seen, u32::MAX - machine.allowances()[0])
    });
    assert_eq!(exact, (870, 0));
    assert!(fast.0 + fast.1 == 870 && fast.0 < 20, "{fast:?}");
}
