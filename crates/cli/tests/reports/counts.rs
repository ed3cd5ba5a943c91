//! The fast count against plain stepping, and its independence of how the work is split.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use stackmark_map::MarkKind;
use stackmark_map::target::{CostKind, Event, ExecutionId, Fidelity, Session};
use stackmark_testbed::{Corpus, REFUSED_TESTER_PROGRAMS, Trial, tester_programs, trials, workspace_root};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::{Profile, ProfileOptions};
use stackmark_tools::{Counts, Stepper};
use stackmark_tvm_run::Program;

use crate::suite::{Suite, compile_with, constructs_with};

pub fn all() -> Vec<Trial> {
    let mut trials = trials![
        counting_equals_stepping,
        threads_change_nothing,
        recursion_does_not_grow_the_paths,
        a_diverged_execution_is_left_out,
        programs_share_a_file_only_if_its_text_is_the_same
    ];
    trials.push(Corpus::TOLK_TESTER.trial("reports::counts::tolk_tester", tolk_tester));
    trials
}

const EVERYTHING: ProfileOptions = ProfileOptions { library: true };

/// Checks a suite of one program against a stepper and against the bare engine, and returns how many marks it passed.
fn check_against_stepping(suite: &Suite) -> u64 {
    let (counts, map) = (suite.counts(), suite.map(ExecutionId(0)).unwrap());
    let mut passes = vec![0; map.marks.len()];
    let mut tests = BTreeMap::<_, BTreeSet<_>>::new();
    let mut line_costs = BTreeMap::new();
    let mut gas = 0;
    for (id, execution) in (0..).map(ExecutionId).zip(suite.executions()) {
        let mut stepper = Stepper::new(&map, suite.start(id).unwrap());
        while let Some(mark) = stepper.next_mark().unwrap() {
            passes[mark.index()] += 1;
            let (span, test) = (map[mark].span, execution.test.clone().unwrap());
            if map[mark].kind != MarkKind::Exit {
                tests.entry((map[span.file].path.clone(), span.start.line)).or_default().insert(test);
            }
        }

        let mut machine = suite.start(id).unwrap();
        while machine.outcome().is_none() {
            let span = machine.position().and_then(|position| map.source_frames(position).first()?.span);
            let mut book = |event| {
                if let (Event::Cost { kind: CostKind::Instruction, amount }, Some(span)) = (event, span) {
                    *line_costs.entry((map[span.file].path.clone(), span.start.line)).or_insert(0) += amount;
                }
            };
            machine.step(&mut book).unwrap();
        }
        gas += suite.invocation(id).run().gas;
    }
    assert_eq!(counts.programs[0].passes, passes);

    let coverage = Coverage::of(&counts, |_| true);
    let reached = coverage.files.iter().flat_map(|file| {
        let names = |tests: &[stackmark_tools::TestId]| tests.iter().map(|test| counts.tests[test.0].clone()).collect();
        file.lines.iter().filter(|it| it.hits > 0).map(move |it| ((file.file.clone(), it.line), names(&it.tests)))
    });
    assert_eq!(reached.collect::<BTreeMap<_, _>>(), tests);

    let profile = Profile::of(&counts, EVERYTHING);
    let lines = profile.lines.iter().filter(|it| it.cost > 0).map(|it| ((it.file.clone(), it.line.unwrap()), it.cost));
    assert_eq!(lines.collect::<BTreeMap<_, _>>(), line_costs);
    assert_adds_up(&profile, gas);
    assert_adds_up(&Profile::of(&counts, ProfileOptions::default()), gas);
    passes.iter().sum()
}

fn assert_adds_up(profile: &Profile, gas: u64) {
    let overhead: u64 = profile.overhead.iter().map(|row| row.cost).sum();
    assert_eq!(profile.total, gas);
    assert_eq!(profile.lines.iter().map(|line| line.cost).sum::<u64>() + overhead, gas);
    assert_eq!(profile.functions.iter().map(|function| function.own).sum::<u64>() + overhead, gas);
    assert_eq!(profile.calls.iter().map(|call| call.own).sum::<u64>(), gas);
    assert!(profile.functions.iter().all(|it| it.own + it.overhead <= it.total && it.total <= gas));
    assert!(profile.lines.iter().all(|it| it.cost + it.overhead <= it.total && it.total <= gas));
}

fn counting_equals_stepping() {
    assert!(check_against_stepping(&Suite::constructs()) > 100);
    for (example, method_id, arguments) in [("cases/twins", 0, "1"), ("cases/twins", 0, "-1"), ("cases/twins", 7, "")] {
        let source = workspace_root().join("examples").join(example).with_extension("tolk");
        let mut suite = Suite::default();
        suite.call("only", &compile_with(&source, |_| {}).unwrap(), method_id, arguments);
        check_against_stepping(&suite);
    }
}

fn tolk_tester(folder: &Path) {
    let mut refused = Vec::new();
    for tester in tester_programs(folder) {
        let Ok(program) = compile_with(&tester.path, |_| {}) else {
            refused.push(tester.path.file_name().unwrap().to_owned());
            continue;
        };
        let mut suite = Suite::default();
        for (method_id, arguments) in &tester.cases {
            suite.call(&method_id.to_string(), &program, *method_id, &arguments.join(" "));
        }
        check_against_stepping(&suite);
    }
    // The first needs a path mapping.
    assert_eq!(refused, [&["imports-tests.tolk"][..], &REFUSED_TESTER_PROGRAMS].concat());
}

fn threads_change_nothing() {
    let (program, mut suite) = (constructs_with(|_| {}), Suite::default());
    for index in 0..200 {
        suite.call(&format!("test {}", index % 7), &program, 100, &format!("{} {}", index % 5 - 2, index % 11 - 1));
    }
    let [one, many] = [1, 8].map(|threads| {
        let counts = Counts::collect_on(&suite, NonZeroUsize::new(threads).unwrap()).unwrap();
        (Coverage::of(&counts, |_| true), Profile::of(&counts, EVERYTHING))
    });
    assert_eq!(one, many);
    assert_eq!(one.1.executions, 200);
}

fn recursion_does_not_grow_the_paths() {
    let [shallow, deep] = ["1 6", "1 16"].map(|arguments| {
        let mut suite = Suite::default();
        suite.call("fib", &constructs_with(|_| {}), 100, arguments);
        Profile::of(&suite.counts(), EVERYTHING)
    });
    assert_eq!(shallow.calls.len(), deep.calls.len());
    let fib = deep.functions.iter().find(|function| function.name == "fib").unwrap();
    assert_eq!((fib.calls, fib.total), (Some(3193), fib.own + fib.overhead));
}

fn a_diverged_execution_is_left_out() {
    let mut suite = Suite::constructs();
    let whole = suite.counts();
    suite.fidelity = [(0, Fidelity::Logged("gas".into())), (3, Fidelity::Diverged("gas".into()))].into();
    let counts = suite.counts();
    assert_eq!((counts.executions, counts.omitted(), counts.inexact.len()), (8, 1, 2));
    assert_eq!(counts.cost, whole.cost - suite.invocation(ExecutionId(3)).run().gas);
    let coverage = Coverage::of(&counts, |_| true);
    assert_eq!(coverage.files[0].functions.iter().find(|function| function.name == "loops").unwrap().hits, 0);
}

fn programs_share_a_file_only_if_its_text_is_the_same() {
    let project = crate::project::Project::new();
    let compile = |factor: u32, term: u32| {
        project.write("shared.tolk", format!("fun scale(x: int) {{\n    return x * {factor};\n}}"));
        project.write(
            &format!("{term}.tolk"),
            format!("import \"shared\"\nfun main(x: int) {{ return scale(x) + {term} }}"),
        );
        compile_with(&project.path(format!("{term}.tolk")), |tables| {
            tables.files.iter_mut().for_each(|file| file.path = file.path.rsplit('/').next().unwrap().to_owned());
        })
    };
    let mut suite = Suite::default();
    for (factor, term) in [(3, 1), (3, 2), (5, 3)] {
        suite.call("test", &compile(factor, term).unwrap(), 0, "1");
    }
    suite.call("test", &Arc::new(Program::new(constructs_with(|_| {}).code()).unwrap()), 101, "3");

    let counts = suite.counts();
    let coverage = Coverage::of(&counts, |source| source.name.starts_with("shared"));
    let hits: Vec<_> = coverage.files.iter().map(|file| (file.file.as_str(), file.lines[1].hits)).collect();
    assert_eq!(hits, [("shared.tolk", 2), ("shared.tolk (version 2)", 1)]);

    let gas: Vec<_> = (0..4).map(|index| suite.invocation(ExecutionId(index)).run().gas).collect();
    let profile = Profile::of(&counts, EVERYTHING);
    assert_adds_up(&profile, gas.iter().sum());
    assert_eq!(profile.overhead.iter().find(|row| row.name == "code without a map").unwrap().cost, gas[3]);
}
