//! Tolk and FunC, with their twins.

use std::path::Path;
use std::sync::Arc;

use stackmark_map::target::Session;
use stackmark_map::{Location, MarkKind, SourceMap, Tables};
use stackmark_testbed::{Trial, node_packages, trials};
use stackmark_ton::TwinBuilds;
use stackmark_tools::verify::{Comparison, Verdict};
use stackmark_tvm_build::Build;
use stackmark_tvm_build::compiler::{Choice, Options};
use stackmark_tvm_run::{Contract, Entry, InternalMessage, Invocation, Original, TvmMachine};
use tycho_types::cell::{Cell, CellBuilder};

use crate::oracle::{Effect, Oracle};
use crate::programs;
use crate::runs::Runs;
use crate::score::{Objection, Program, assert_score};

pub fn trials() -> Vec<Trial> {
    trials![tolk, func, edits_that_agree_with_themselves]
}

/// The aim is 99%. `docs/figures.md` lists what still survives.
const LEAST_SCORE: f64 = 0.97;

/// What one run is given.
#[derive(Clone, Copy)]
enum Input {
    Arguments([i64; 2]),
    /// The bytes of the storage, and those of a message's body. The storage refers to a cell with `CHILD`.
    Message(&'static [u8], &'static [u8]),
}

const CHILD: &[u8] = &[9, 0x80];

/// They take every arm but those that throw `negative`. One is caught, and the last fails.
const CALLS: [Input; 5] = [
    Input::Arguments([2, 0]),
    Input::Arguments([1, 0]),
    Input::Arguments([0, 1]),
    Input::Arguments([2, 2]),
    Input::Arguments([3, 1]),
];

/// A deposit, a withdrawal, and one that fails.
const MESSAGES: [Input; 3] =
    [Input::Message(&[0, 50], &[1, 12, 7]), Input::Message(&[0, 50], &[2, 20]), Input::Message(&[0, 5], &[2, 21])];

struct Built {
    name: &'static str,
    code: Cell,
    map: Arc<SourceMap>,
    inputs: &'static [Input],
    twins: TwinBuilds,
}

fn tolk() {
    assert_score("Tolk 1.4", &[&Built::new("shop.tolk", &CALLS), &Built::new("purse.tolk", &MESSAGES)], 3, LEAST_SCORE);
}

fn func() {
    assert_score("FunC", &[&Built::new("ledger.fc", &CALLS), &Built::new("vault.fc", &MESSAGES)], 3, LEAST_SCORE);
}

fn twin_builds(name: &str) -> TwinBuilds {
    TwinBuilds::new(programs().join(name), options())
}

fn options() -> Options {
    let cache_folder = Some(Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"));
    Options { compiler: Choice::Folder(node_packages()), cache_folder, folder: programs(), ..Options::default() }
}

impl Input {
    fn invocation(self, code: &Cell) -> Invocation {
        let cell = |bytes: &[u8], bits: usize| CellBuilder::from_raw_data(bytes, bits as u16).unwrap();
        match self {
            Self::Arguments(arguments) => {
                Contract::new(code.clone()).get_method(0, arguments.map(Entry::integer).into())
            }
            Self::Message(storage, body) => {
                // The last bit is an empty dictionary.
                let mut data = cell(storage, 8 * storage.len());
                data.store_reference(cell(CHILD, 9).build().unwrap()).and_then(|()| data.store_bit_zero()).unwrap();
                let message =
                    InternalMessage { body: cell(body, 8 * body.len()).build().unwrap(), ..Default::default() };
                Contract { data: data.build().unwrap(), ..Contract::new(code.clone()) }.internal_message(&message)
            }
        }
        .unwrap()
    }
}

impl Built {
    fn new(name: &'static str, inputs: &'static [Input]) -> Self {
        let Build { code, map, .. } = stackmark_tvm_build::build(Path::new(name), &options()).unwrap();
        Self { name, code, map: map.into(), inputs, twins: twin_builds(name) }
    }
}

impl Program for Built {
    fn name(&self) -> &str {
        self.name
    }

    fn true_map(&self) -> Arc<SourceMap> {
        self.map.clone()
    }

    fn open(&self, map: Arc<SourceMap>) -> Option<Runs> {
        let program = Arc::new(stackmark_tvm_run::Program::with_map(&self.code, map.clone()).ok()?);
        let inputs = self.inputs;
        Some(Runs::new(map, program.clone(), inputs.len(), move |execution| {
            Ok(Box::new(TvmMachine::new(program.clone(), &inputs[execution.0].invocation(program.code()))?))
        }))
    }

    fn verify(&self, runs: &Runs) -> Option<Objection> {
        // A twin is made from a map's files and its producer, so a mutant of those must not get the true map's.
        let has_own_twins = (&runs.map.files, &runs.map.producer) != (&self.map.files, &self.map.producer);
        let own_twins = has_own_twins.then(|| twin_builds(self.name));
        let (twins, map) = (own_twins.as_ref().unwrap_or(&self.twins), &runs.map);

        let mut verdict = Verdict::default();
        verdict.check_map(map, &*runs.code);
        if verdict.wrong == 0 {
            let check = twins.check_symbols(map);
            assert!(
                check.is_some() || !Arc::ptr_eq(map, &self.map) || !self.name.ends_with(".tolk"),
                "the compiler's marks were not read"
            );
            verdict.add_symbols(map, check.unwrap_or_default());
        }
        Objection::at_rest_or(verdict, |verdict| {
            for (execution, input) in runs.ids().zip(self.inputs) {
                let original =
                    Original { map: map.clone(), invocation: input.invocation(&self.code), units: usize::MAX };
                verdict.check_run(map, runs.start(execution)?)?;
                match verdict
                    .check_with_twin(map, &|| runs.start(execution), &|demand| twins.start(&original, demand))?
                {
                    Comparison::NoTwin(error) => return Err(error),
                    Comparison::Unmatched => return Err("no twin ends as the run does".into()),
                    _ if verdict.wrong > 0 => break,
                    Comparison::Whole | Comparison::WithoutValues(_) => {}
                }
            }
            Ok(())
        })
    }
}

/// Each of these keeps a map consistent with itself and with the code, so that only a second source can tell.
fn edits_that_agree_with_themselves() {
    type Edit = fn(&mut Tables);
    let edits: [(&str, Edit); 7] = [
        ("a constant", |tables| {
            relocate(tables, "bonus", Location::Constant(stackmark_map::Constant::Integer("99".into())))
        }),
        ("another's slot", |tables| relocate(tables, "bonus", Location::Stack(1))),
        ("another item of c7", |tables| relocate(tables, "in.valueCoins", Location::Context(vec![0, 3]))),
        ("swapped names", |tables| {
            let [limits, bonus] = ["limits", "bonus"].map(|name| variable(tables, name));
            (tables.variables[limits].name, tables.variables[bonus].name) = ("bonus".into(), "limits".into());
        }),
        ("swapped arms", |tables| {
            tables.marks.iter_mut().filter_map(|mark| mark.arm.as_mut()).for_each(|arm| arm.index ^= 1)
        }),
        ("another line", |tables| {
            let stops: Vec<_> = tables.marks.iter().filter(|mark| mark.kind == MarkKind::Statement).cloned().collect();
            for mark in tables.marks.iter_mut().filter(|mark| mark.statement == stops[1].statement) {
                (mark.span, mark.statement) = (stops[0].span, stops[0].statement);
            }
        }),
        ("a parameter's type, which must not hide a wrong slot", |tables| {
            let body = variable(tables, "in.body");
            tables.variables[body].ty = tables.variables[variable(tables, "bonus")].ty;
            relocate(tables, "bonus", Location::Stack(1));
        }),
    ];

    let built = Built::new("purse.tolk", &MESSAGES);
    let truth = built.open(built.true_map()).unwrap();
    assert!(built.verify(&truth).is_none());
    let oracle = Oracle::new(&truth);
    for (name, edit) in edits {
        let mut tables = SourceMap::clone(&built.map).into_tables();
        edit(&mut tables);
        let runs = built.open(SourceMap::new(tables).unwrap().into()).unwrap();
        assert_ne!(oracle.judge(&runs), Effect::Unseen, "{name}");
        assert!(built.verify(&runs).is_some(), "verify passes {name}");
    }

    // An `int` that holds null is shown without a value, which is no untruth.
    let mut tables = SourceMap::clone(&built.map).into_tables();
    relocate(&mut tables, "bonus", Location::Constant(stackmark_map::Constant::Null));
    assert_eq!(oracle.judge(&built.open(SourceMap::new(tables).unwrap().into()).unwrap()), Effect::Less);
}

fn variable(tables: &Tables, name: &str) -> usize {
    tables.variables.iter().position(|variable| variable.name == name).unwrap()
}

fn relocate(tables: &mut Tables, name: &str, location: Location) {
    let index = variable(tables, name);
    for range in &mut tables.variables[index].pieces[0].ranges {
        range.location = location.clone();
    }
}
