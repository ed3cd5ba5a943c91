//! Each check that needs no twin must fail on a fault of its own kind. `--test mutation` scores all checks together.

use stackmark_map::SourceMap;
use stackmark_map::{Location, Tables};
use stackmark_testbed::{Trial, trials, workspace_root};
use stackmark_tools::verify::{Check, Verdict};
use stackmark_tvm_run::Entry;

use crate::built::Built;

pub fn trials() -> Vec<Trial> {
    trials![
        a_true_map_passes,
        swapped_slots,
        swapped_parameters,
        a_shifted_range,
        a_slot_beyond_the_stack,
        a_lost_assignment,
        a_wrong_type,
        a_lost_lazy_field_lowers_availability
    ]
}

/// The checks that fail on `folded.tolk` once `change` is made to its map.
fn failing(change: impl FnOnce(&mut Tables)) -> Vec<Check> {
    let built = Built::file(&workspace_root().join("examples/cases/folded.tolk"));
    let mut tables = (*built.map).clone().into_tables();
    change(&mut tables);
    let built = Built::new(built.code, SourceMap::new(tables).unwrap());
    let mut verdict = built.static_verdict();
    verdict.check_run(&built.map, built.call(0, vec![Entry::integer(10), Entry::integer(20)])).unwrap();
    assert!(verdict.checked > 100);
    verdict.findings.iter().map(|finding| finding.check).collect()
}

fn index(tables: &Tables, name: &str) -> usize {
    tables.variables.iter().position(|variable| variable.name == name).unwrap()
}

fn swap(tables: &mut Tables, a: &str, b: &str) {
    let (a, b) = (index(tables, a), index(tables, b));
    let pieces = std::mem::take(&mut tables.variables[a].pieces);
    tables.variables[a].pieces = std::mem::replace(&mut tables.variables[b].pieces, pieces);
}

fn a_true_map_passes() {
    assert_eq!(failing(|_| {}), []);
}

fn swapped_slots() {
    assert!(failing(|tables| swap(tables, "r", "y")).contains(&Check::Continuity));
}

/// Neither is ever assigned, so only the calling convention tells.
fn swapped_parameters() {
    assert!(failing(|tables| swap(tables, "a", "b")).contains(&Check::Code));
}

fn a_shifted_range() {
    let shift = |tables: &mut Tables| {
        let (b, last) =
            (index(tables, "b"), tables.marks.iter().rfind(|mark| mark.span.start.line == 12).unwrap().position);
        tables.variables[b].pieces[0].ranges.last_mut().unwrap().end.position = last;
    };
    assert!(failing(shift).contains(&Check::Continuity));
}

fn a_slot_beyond_the_stack() {
    let failed = failing(|tables| {
        let r = index(tables, "r");
        tables.variables[r].pieces[0].ranges[0].location = Location::Stack(9);
    });
    assert!(failed.contains(&Check::Code) && failed.contains(&Check::Readable), "{failed:?}");
}

fn a_lost_assignment() {
    // `z = b` is dead, so no later value could give it away.
    let forget = |tables: &mut Tables| {
        tables.marks.iter_mut().filter(|mark| mark.span.start.line == 11).for_each(|mark| mark.assigns.clear());
    };
    assert_eq!(failing(forget), [Check::Staleness]);
}

fn a_wrong_type() {
    let retype = |tables: &mut Tables| {
        let (r, cell) = (index(tables, "r"), tables.types.iter().position(|ty| ty.name == "cell").unwrap());
        tables.variables[r].ty = stackmark_map::TypeId::from_index(cell);
    };
    assert!(failing(retype).contains(&Check::Type));
}

fn a_lost_lazy_field_lowers_availability() {
    let source = "struct A { a: uint8, b: uint8 }
        @noinline fun packed() { return A { a: 7, b: 9 }.toCell(); }
        fun main() {
            val v = lazy A.fromCell(packed());
            assert (v.a == 7) throw 70;
            return v.a;
        }";
    let availability = |built: &Built| {
        let mut verdict = Verdict::default();
        verdict.check_run(&built.map, built.call(0, Vec::new())).unwrap();
        (verdict.variables.known_share().unwrap(), verdict.scalars.known_share().unwrap(), verdict.variables.not_loaded)
    };
    let built = Built::text("lost-lazy.tolk", source);
    assert_eq!(availability(&built), (1.0, 1.0, 1));

    let mut tables = (*built.map).clone().into_tables();
    let v = index(&tables, "v");
    tables.variables[v].pieces.clear();
    assert_eq!(availability(&Built::new(built.code, SourceMap::new(tables).unwrap())), (0.0, 0.0, 1));
}
