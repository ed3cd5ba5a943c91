//! The code that a call of a get method can run.

use std::ops::RangeInclusive;

use rustc_hash::{FxHashMap, FxHashSet};
use stackmark_map::{MarkId, ScopeKind, SourceMap};
use stackmark_tvm_asm::{LEAST_NAMED_ID, Row};

use super::Program;

/// The methods that the chain calls: for messages, ticks and tocks, and the splitting of an account.
const HANDLERS: RangeInclusive<i64> = -4..=0;

/// The marks that a get method can pass, in itself or in what it calls. Without `program`, only those in itself.
pub(crate) fn marks_of_getters(map: &SourceMap, program: Option<&Program>) -> Vec<MarkId> {
    let marks = (0..).map(MarkId).zip(&map.marks);
    let Some(program) = program else {
        let is_in_getter = |scope| match map.scope_chain(scope).last().map(|outermost| map[outermost].kind) {
            Some(ScopeKind::Function { function }) => map[function].method_id >= Some(LEAST_NAMED_ID),
            _ => false,
        };
        return marks.filter(|(_, mark)| is_in_getter(mark.scope)).map(|(id, _)| id).collect();
    };

    let mut callees = FxHashMap::<i64, Vec<i64>>::default();
    for (_, row) in program.rows() {
        if let Some(method) = row.method {
            callees.entry(method).or_default().extend(callee_of(row));
        }
    }
    // A function with an id of its author's choice is there for callers from outside, unless a handler needs it.
    let of_handlers = reached_from(HANDLERS.collect(), &callees);
    let getters = callees.keys().filter(|&id| *id >= LEAST_NAMED_ID || !of_handlers.contains(id));
    let of_getters = reached_from(getters.copied().collect(), &callees);

    let rows = program.rows().filter(|(_, row)| row.method.is_some_and(|method| of_getters.contains(&method)));
    let positions: FxHashSet<_> = rows.map(|(position, _)| position).collect();
    marks.filter(|(_, mark)| positions.contains(&mark.position)).map(|(id, _)| id).collect()
}

fn callee_of(row: &Row) -> Option<i64> {
    if !matches!(row.mnemonic, "CALLDICT" | "JMPDICT" | "PREPAREDICT") {
        return None;
    }
    row.text.split(' ').next()?.parse().ok()
}

fn reached_from(mut pending: Vec<i64>, callees: &FxHashMap<i64, Vec<i64>>) -> FxHashSet<i64> {
    let mut reached = FxHashSet::default();
    while let Some(method) = pending.pop() {
        if reached.insert(method) {
            pending.extend(callees.get(&method).into_iter().flatten());
        }
    }
    reached
}
