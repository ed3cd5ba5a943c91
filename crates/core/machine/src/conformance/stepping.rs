//! What a transcript must say of itself.

use std::collections::{HashMap, HashSet};

use stackmark_map::target::Event;

use super::transcript::{Moment, step};
use super::{Checked, Transcript};

pub(super) fn check_steps(run: &Transcript<'_>) -> Checked {
    ensure_eq!(run.moments[0].steps, 0, "the number of steps at the start");
    let skips = run.start()?.skipper().is_some();
    for (before, events, after) in run.steps() {
        if !(skips && after.steps > before.steps) {
            ensure_eq!(after.steps, before.steps + 1, "the number of steps");
        }
        let mut is_raised = false;
        for event in events {
            match event {
                Event::Throw { .. } => is_raised = true,
                Event::Catch => {
                    ensure!(is_raised, "step {} catches what it has not thrown", before.steps);
                    is_raised = false;
                }
                Event::Call(_) | Event::Return(_) | Event::Cost { .. } => {}
            }
        }
    }

    let end = run.end();
    ensure_eq!(end.position, None, "the position at the end");
    if let Some(failure) = &run.outcome.failure {
        ensure!(!run.outcome.is_success, "a success has a failure");
        ensure!(failure.step < end.steps, "the failure is in step {}, which was never taken", failure.step);
    }
    let mut machine = run.start()?;
    machine.go_to(end.steps)?;
    let before = Moment::of(&run.map, &*machine);
    ensure_eq!(step(&mut *machine)?, [], "the events of a step after the end");
    ensure_eq!(Moment::of(&run.map, &*machine), before, "the state after a step after the end");
    Ok(())
}

pub(super) fn check_frames(run: &Transcript<'_>) -> Checked {
    let activations = |moment: &Moment| moment.frames.iter().map(|frame| frame.activation).collect::<Vec<_>>();
    let mut calls = activations(&run.moments[0]);
    let mut used: HashSet<_> = calls.iter().copied().collect();

    for (before, events, after) in run.steps() {
        let number = before.steps;
        for &event in events {
            match event {
                Event::Call(activation) => {
                    ensure!(used.insert(activation), "step {number} uses {activation:?} for a second call");
                    calls.push(activation);
                }
                Event::Return(activation) => {
                    ensure_eq!(Some(activation), calls.pop(), "the call that step {number} ends");
                }
                Event::Throw { .. } | Event::Catch | Event::Cost { .. } => {}
            }
        }
        ensure_eq!(activations(after), calls, "the calls after step {number}, going by the events");

        for (index, frame) in after.frames.iter().enumerate().rev() {
            let runs = index + 1 == after.frames.len() && after.position == Some(frame.position);
            let has_stayed = before.frames.get(index) == Some(frame);
            ensure!(runs || has_stayed, "step {number} moves frame {index}, whose code does not run");
        }
    }
    ensure_eq!(calls, [], "the calls in progress at the end");
    check_entries(run)
}

/// An entry is the first mark of its frame. Otherwise a call has no frame, or would be counted twice.
fn check_entries(run: &Transcript<'_>) -> Checked {
    let map = &run.map;
    let entries: HashSet<_> = map.entries().map(|mark| mark.position).collect();
    let entered: HashSet<_> = map.entries().map(|mark| mark.scope).collect();
    let has_source = |position| {
        let outermost = map.site(position).and_then(|site| map.scope_chain(site.scope?).last());
        outermost.is_some_and(|scope| entered.contains(&scope))
    };

    let (mut starts, mut past_a_mark) = (HashMap::new(), HashSet::new());
    for moment in &run.moments {
        let is_at_entry = moment.position.is_some_and(|position| entries.contains(&position));
        let (Some(position), Some(frame)) = (moment.own_position(), moment.frames.last()) else {
            ensure!(!is_at_entry, "the entry after {} steps is in no frame", moment.steps);
            continue;
        };
        let start = *starts.entry(frame.activation).or_insert(position);
        let is_first_mark = moment.is_at_mark(map) && past_a_mark.insert(frame.activation);
        // In a function without source, each copy that was inlined there stands in for it, and has an entry.
        let may_enter = is_first_mark || !has_source(start);
        ensure!(may_enter || !is_at_entry, "the entry after {} steps is not in a new frame", moment.steps);
    }
    Ok(())
}

pub(super) fn check_costs(run: &Transcript<'_>) -> Checked {
    ensure_eq!(run.moments[0].cost, 0, "the cost at the start");
    for (before, events, after) in run.steps() {
        let mut cost = before.cost;
        for event in events {
            if let Event::Cost { amount, .. } = event {
                cost += amount;
            }
        }
        ensure_eq!(after.cost, cost, "the cost after step {}, going by the events", before.steps);
    }
    Ok(())
}
