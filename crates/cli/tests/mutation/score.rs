//! The share of untrue maps that `verify` catches.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use stackmark_map::SourceMap;
use stackmark_map::target::TargetError;
use stackmark_tools::verify::Verdict;

use crate::mutator::{Kind, Material, all_kinds, difference};
use crate::oracle::{Effect, Oracle};
use crate::runs::Runs;

/// A built program with its runs, and with whatever `verify` holds a map of it against.
pub trait Program {
    fn name(&self) -> &str;

    fn true_map(&self) -> Arc<SourceMap>;

    /// Absent if the target refuses the map.
    fn open(&self, map: Arc<SourceMap>) -> Option<Runs>;

    /// The first thing that `verify` has against the map of these runs.
    fn verify(&self, runs: &Runs) -> Option<Objection>;
}

/// Why `verify` fails.
#[derive(Debug)]
pub struct Objection {
    pub needs_a_run: bool,
    pub message: String,
}

impl Objection {
    /// A finding of the checks at rest, which `verdict` has, or else of `run`. An error fails `verify` too.
    pub fn at_rest_or(mut verdict: Verdict, run: impl FnOnce(&mut Verdict) -> Result<(), TargetError>) -> Option<Self> {
        let needs_a_run = verdict.findings.is_empty();
        if needs_a_run && let Err(error) = run(&mut verdict) {
            return Some(Self { needs_a_run, message: error.to_string() });
        }
        let findings = verdict.findings.iter().take(8).map(|it| format!("{} at {:?}\n", it.message, it.place));
        (verdict.wrong > 0).then(|| Self { needs_a_run, message: findings.collect() })
    }
}

struct Trial<'a> {
    program: &'a dyn Program,
    material: Material,
    oracle: Oracle,
}

#[derive(Clone, Copy, Default)]
struct Row {
    unseen: usize,
    less: usize,
    more: usize,
    untrue: usize,
    caught: usize,
    caught_at_rest: usize,
}

/// Makes so many mutants of each kind, or as many as `STACKMARK_MUTANTS` says, and prints what became of them.
/// `STACKMARK_SEED` picks others, and `STACKMARK_KINDS` keeps to the fields whose names contain it.
pub fn assert_score(language: &str, programs: &[&dyn Program], mutants: u64, least_score: f64) {
    let number = |name: &str| std::env::var(name).ok().map(|text| text.parse::<u64>().expect(name));
    let (mutants, seed) = (number("STACKMARK_MUTANTS").unwrap_or(mutants), number("STACKMARK_SEED").unwrap_or(0));
    let wanted = std::env::var("STACKMARK_KINDS").unwrap_or_default();
    let trials: Vec<_> = programs.iter().map(|&program| Trial::new(program)).collect();

    let (mut table, mut survivors, mut total) = (String::new(), String::new(), Row::default());
    let mut absent = Vec::new();
    for kind in all_kinds().filter(|kind| wanted.split(',').any(|part| kind.field.contains(part))) {
        // A kind keeps its mutants when another is added.
        let own_seed =
            [kind.field, kind.how].concat().bytes().fold(seed, |sum, byte| sum.wrapping_mul(131) ^ u64::from(byte));
        let (mut row, mut random) = (Row::default(), fastrand::Rng::with_seed(own_seed));
        for _ in 0..mutants {
            let (first, seed) = (random.usize(..trials.len()), random.u64(..));
            let mut in_turn = trials.iter().cycle().skip(first).take(trials.len());
            if let Some((trial, map)) = in_turn.find_map(|trial| Some((trial, kind.mutant(&trial.material, seed)?))) {
                survivors.extend(trial.count(kind, map.into(), &mut row));
            }
        }
        if row.made() > 0 {
            row.write(&mut table, &format!("{}: {}", kind.field, kind.how));
            total.add(row);
        } else {
            absent.push(kind.field);
        }
    }

    total.write(&mut table, "all");
    let score = total.caught as f64 / total.untrue as f64;
    println!("\n{language:58} mutants  unseen    less    more  untrue  caught at rest\n{table}{survivors}");
    absent.dedup();
    println!("These maps have nothing to change for {}.", absent.join(", "));
    println!("{language}: verify catches {} of {} untrue maps, or {:.1}%", total.caught, total.untrue, 100.0 * score);
    assert!(score >= least_score, "too many mutants survive");
}

impl<'a> Trial<'a> {
    /// Neither the oracle nor `verify` may have anything against the true map, or the score would mean nothing.
    fn new(program: &'a dyn Program) -> Self {
        let truth = program.open(program.true_map()).unwrap();
        let oracle = Oracle::new(&truth);
        assert_eq!(oracle.judge(&truth), Effect::Unseen, "{}", program.name());
        if let Some(Objection { message, .. }) = program.verify(&truth) {
            panic!("the true map of {} fails: {message}", program.name());
        }
        let positions = truth.code.instructions().unwrap().iter().map(|instruction| instruction.position).collect();
        Self { program, material: Material::new(truth.map, positions, &oracle.shown_types()), oracle }
    }

    /// Describes the mutant if it survives.
    fn count(&self, kind: &Kind, map: Arc<SourceMap>, row: &mut Row) -> Option<String> {
        let describe = || {
            let change = difference(&self.material.map, &map);
            format!("{}: {}, in {}\n    {change}", kind.field, kind.how, self.program.name())
        };
        let judge = || {
            let Some(runs) = self.program.open(map.clone()) else { return (Effect::Less, None) };
            let effect = self.oracle.judge(&runs);
            let objection = if effect.is_untrue() { self.program.verify(&runs) } else { None };
            (effect, objection)
        };
        let (effect, objection) = catch_unwind(AssertUnwindSafe(judge)).unwrap_or_else(|_| panic!("{}", describe()));
        match effect {
            Effect::Unseen => row.unseen += 1,
            Effect::Less => row.less += 1,
            Effect::More => row.more += 1,
            Effect::Untrue(what) => {
                row.untrue += 1;
                let Some(objection) = objection else { return Some(format!("survivor: {}\n    {what}\n", describe())) };
                row.caught += 1;
                row.caught_at_rest += usize::from(!objection.needs_a_run);
            }
        }
        None
    }
}

impl Row {
    fn made(self) -> usize {
        self.unseen + self.less + self.more + self.untrue
    }

    fn add(&mut self, other: Self) {
        self.unseen += other.unseen;
        self.less += other.less;
        self.more += other.more;
        self.untrue += other.untrue;
        self.caught += other.caught;
        self.caught_at_rest += other.caught_at_rest;
    }

    fn write(self, table: &mut String, title: &str) {
        let Self { unseen, less, more, untrue, caught, caught_at_rest } = self;
        let cells = [self.made(), unseen, less, more, untrue, caught, caught_at_rest].map(|count| format!("{count:8}"));
        writeln!(table, "{title:58}{}", cells.concat()).unwrap();
    }
}
