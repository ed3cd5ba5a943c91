//! Other ways through an execution, which must pass the moments of its transcript.

use std::collections::BTreeMap;
use std::thread;

use stackmark_map::target::{CostKind, Event, Machine};

use super::transcript::{Moment, step, throws};
use super::{Checked, Transcript};

/// A machine gets as much stack on another thread as it would have on a main one.
const STACK: usize = 8 << 20;

pub(super) fn check_determinism(run: &Transcript<'_>) -> Checked {
    let repeat = || -> Checked {
        let mut machine = run.start()?;
        for behind in 0..run.moments.len() {
            compare_and_step(run, &mut *machine, behind)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let other = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, repeat)?;
        other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub(super) fn check_rewinding(run: &Transcript<'_>) -> Checked {
    let end = run.events.len();
    // Ahead of all that has run, back from the end, to where the machine is, one step back, and so on.
    let mut targets = vec![end / 2, end, end.saturating_sub(1), 0, end / 3, end / 3 + 1, end / 3 + 1, end * 3 / 4];
    // A throw is where a machine's state is hardest to restore.
    targets.extend(run.events.iter().position(|events| throws(events)));
    targets.extend(run.moments.iter().rposition(|moment| !moment.variables.is_empty()));

    let mut machine = run.start()?;
    for target in targets {
        let target = target.min(end);
        machine.go_to(run.moments[target].steps)?;
        compare_and_step(run, &mut *machine, target)?;
    }
    machine.go_to(u64::MAX)?;
    compare_and_step(run, &mut *machine, end)
}

fn compare_and_step(run: &Transcript<'_>, machine: &mut dyn Machine, behind: usize) -> Checked {
    ensure_eq!(Moment::of(&run.map, machine), run.moments[behind], "the state after {behind} steps");
    if let Some(expected) = run.events.get(behind) {
        ensure_eq!(step(machine)?, *expected, "the events of step {behind}");
    }
    Ok(())
}

pub(super) fn check_strides(run: &Transcript<'_>) -> Checked {
    // Once as far as it likes, and once with a limit that is always near.
    stride_through(run, usize::MAX)?;
    stride_through(run, 2)
}

fn stride_through(run: &Transcript<'_>, longest: usize) -> Checked {
    let mut machine = run.start()?;
    while machine.outcome().is_none() {
        let from = machine.steps();
        let first = run.index_of(from);
        let limit = run.moments.get(first.saturating_add(longest)).map_or(u64::MAX, |moment| moment.steps);
        let Some(strider) = machine.strider() else { return Ok(()) };
        let mut events = Vec::new();
        strider.stride(limit, &mut |behind, event| events.push((behind, event)))?;

        let (to, last) = (machine.steps(), run.index_of(machine.steps()));
        ensure!(
            from < to && to <= limit.min(run.end().steps),
            "a stride from step {from} with the limit {limit} ends at {to}"
        );
        ensure_eq!(Moment::of(&run.map, &*machine), run.moments[last], "the state after a stride from step {from}");
        let mut stepped = Vec::new();
        for (moment, events) in run.moments[first..last].iter().zip(&run.events[first..last]) {
            let behind = moment.steps;
            ensure!(behind == from || !moment.is_at_mark(&run.map), "a stride passes the mark at step {behind}");
            ensure!(last == first + 1 || !throws(events), "step {behind} throws within a longer stride");
            stepped.extend(events.iter().map(|&event| (behind, event)));
        }
        ensure_eq!(with_costs_summed(events), with_costs_summed(stepped), "the events of a stride from step {from}");
    }
    Ok(())
}

/// A stride may report the cost of several steps at once.
fn with_costs_summed(events: Vec<(u64, Event)>) -> (Vec<(u64, Event)>, BTreeMap<CostKind, u64>) {
    let (mut others, mut costs) = (Vec::new(), BTreeMap::new());
    for (behind, event) in events {
        match event {
            Event::Cost { kind, amount } => *costs.entry(kind).or_default() += amount,
            _ => others.push((behind, event)),
        }
    }
    (others, costs)
}
