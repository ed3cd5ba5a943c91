//! `verify` passes a true map, and fails faults that single mutants do not have: those of a whole pass of the back end.

use std::fs;
use std::sync::Arc;

use stackmark_map::target::{ExecutionId, Session};
use stackmark_map::{Constant, Location, LocationRange, Piece, Point, Position, SourceMap, Tables, UnitId};
use stackmark_testbed::{Run, Trial, trial};
use stackmark_tools::verify::{Check, Verdict};
use stackmark_wasm::Module;

use crate::{OPTIMIZED, PLAIN, open, scratch, session, stackmark};

pub fn trials() -> Vec<Trial> {
    vec![
        trial("verifying::true_map", || {
            let verdict = verdict(&OPTIMIZED);
            assert_eq!(verdict.findings, []);
            assert!(verdict.compared > 5000 && verdict.variables.known_share().unwrap() > 0.95, "{verdict:?}");
            assert!(verdict.functions["Cases.Loops"].last_seen > 0, "{verdict:?}");
        }),
        trial("verifying::built_module", built_module),
        trial("verifying::range_past_a_reuse", || fails(Check::Comparison, extend_ranges)),
        trial("verifying::dropped_starts", || fails(Check::Comparison, drop_starts)),
        trial("verifying::funclets_own_frame", || fails(Check::Comparison, take_funclets_own_frame)),
        trial("verifying::dropped_assignments", || {
            fails(Check::Comparison, |tables| {
                tables.marks.iter_mut().for_each(|mark| mark.assigns.clear());
                // With every other range gone, values are remembered past their assignments.
                pieces(tables).for_each(|piece| piece.ranges.truncate(1));
            })
        }),
    ]
}

/// Only its source can show that a constant is wrong, and without that the report says what it has not proven.
fn built_module() {
    let folder = scratch().join("untrue");
    stackmark("build Covered.cs --out").arg(&folder).run().succeeds();
    let verify = |options: &str| stackmark(&format!("verify {options}")).arg(folder.join("Covered.wasm")).run();
    verify("--with Covered.cs").assert_ends(0, &[" 0 wrong", "values were compared", "against the compiler's symbols"]);

    let map_file = folder.join("Covered.map.json");
    let mut tables = SourceMap::from_json(&fs::read_to_string(&map_file).unwrap()).unwrap().into_tables();
    for range in pieces(&mut tables).flat_map(|piece| &mut piece.ranges) {
        if let Location::Constant(Constant::Bytes(bytes)) = &mut range.location {
            bytes[0] ^= 1;
        }
    }
    fs::write(map_file, SourceMap::new(tables).unwrap().to_json()).unwrap();
    verify("").assert_ends(0, &["not proven: the lines, names and types of Covered.cs", "not proven: values"]);
    verify("--with Covered.cs").assert_ends(1, &["has a wrong value"]);
}

fn verdict(module: &Arc<Module>) -> Verdict {
    let (mut verdict, start) = (Verdict::default(), |module| session(module, &[]).start(ExecutionId(0)).unwrap());
    verdict.check_against((module.map(), start(module)), (PLAIN.map(), start(&PLAIN))).unwrap();
    verdict
}

fn fails(check: Check, sabotage: impl FnOnce(&mut Tables)) {
    let mut tables = SourceMap::clone(OPTIMIZED.map()).into_tables();
    sabotage(&mut tables);
    let verdict = verdict(&open(OPTIMIZED.wasm().into(), SourceMap::new(tables).unwrap()));
    assert!(verdict.wrong > 0 && verdict.findings.iter().all(|it| it.check == check), "{:#?}", verdict.findings);
}

fn pieces(tables: &mut Tables) -> impl Iterator<Item = &mut Piece> {
    tables.variables.iter_mut().flat_map(|variable| &mut variable.pieces)
}

fn in_local(range: &&mut LocationRange) -> bool {
    matches!(range.location, Location::Local(_))
}

fn extend_ranges(tables: &mut Tables) {
    for range in pieces(tables).filter_map(|piece| piece.ranges.last_mut()).filter(in_local) {
        range.end = Point::first(Position::at(range.end.position.unit, u32::MAX));
    }
}

/// Each range starts as early as it can.
fn drop_starts(tables: &mut Tables) {
    for piece in pieces(tables) {
        let mut free = None;
        for range in &mut piece.ranges {
            let top = Point::first(Position::at(range.start.position.unit, 0));
            range.start = free.replace(range.end).map_or(top, |free| top.max(free));
        }
    }
}

/// Counts from the funclet's stack pointer, as one may in a root.
fn take_funclets_own_frame(tables: &mut Tables) {
    let roots: Vec<UnitId> = OPTIMIZED.map().entries().map(|mark| mark.position.unit).collect();
    for range in pieces(tables).flat_map(|piece| &mut piece.ranges) {
        if let (Location::Frame(offset), false) = (&range.location, roots.contains(&range.start.position.unit)) {
            range.location = Location::Indirect { address: Location::Local(0).into(), offset: *offset };
        }
    }
}
