//! Capabilities that tell what stepping would. A target that lacks one passes its check.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::io::{self, Write};
use std::sync::mpsc::{self, Sender};

use stackmark_map::target::{CostKind, Event, Outcome, Streams};
use stackmark_map::{Position, UnitId};

use super::transcript::throws;
use super::{Checked, Transcript};

pub(super) fn check_console(run: &Transcript<'_>) -> Checked {
    let Some(all) = &run.end().printed else { return Ok(()) };
    for (before, _, after) in run.steps() {
        let grows = matches!((&before.printed, &after.printed), (Some(old), Some(new)) if new.starts_with(old));
        ensure!(grows, "step {} takes back what was printed", before.steps);
    }
    let (printed, stdout) = (String::from_utf8_lossy(all), &run.outcome.stdout);
    let is_followed_by_report = run.outcome.failure.is_some() && printed.starts_with(stdout);
    ensure!(printed == *stdout || is_followed_by_report, "the console has {printed:?}, and the outcome {stdout:?}");
    Ok(())
}

pub(super) fn check_exception_objects(run: &Transcript<'_>) -> Checked {
    if run.start()?.exception_objects().is_none() {
        return Ok(());
    }
    for (before, events, _) in run.steps() {
        ensure_eq!(before.raising.is_some(), throws(events), "whether step {} has an exception object", before.steps);
    }
    Ok(())
}

pub(super) fn check_instruction_counter(run: &Transcript<'_>) -> Checked {
    let Some(counter) = run.session.instruction_counter() else { return Ok(()) };
    let Some(counts) = counter.count(run.id)? else { return Ok(()) };
    ensure!(run.map.marks.iter().all(|mark| mark.guard.is_none()), "a mark has a guard, which counts cannot decide");
    let is_overhead = |event: &Event| matches!(event, Event::Cost { kind: CostKind::Overhead(_), .. });
    ensure!(!run.events.iter().flatten().any(is_overhead), "a step has an overhead, which counts cannot tell");
    ensure_eq!(counts.failed, !run.outcome.is_success, "whether the execution failed");
    let total: u64 = counts.paths.iter().flat_map(|path| &path.counts).map(|(_, count)| count).sum();
    ensure_eq!(total, run.end().cost, "the sum of all counts");

    // A machine may pass over code without marks, so the rest is compared on what remains without that.
    let marked: HashSet<UnitId> = run.map.marks.iter().map(|mark| mark.position.unit).collect();
    let mut counted = BTreeMap::<_, u64>::new();
    for path in &counts.paths {
        for &(position, count) in path.counts.iter().filter(|(position, _)| marked.contains(&position.unit)) {
            *counted.entry((call_path(path.calls.iter().copied(), &marked), position)).or_default() += count;
        }
    }
    let mut stepped = BTreeMap::<_, u64>::new();
    for (moment, _, _) in run.steps() {
        if let Some(position) = moment.own_position()
            && marked.contains(&position.unit)
        {
            let callers = moment.frames[..moment.frames.len() - 1].iter().map(|frame| frame.position);
            *stepped.entry((call_path(callers, &marked), position)).or_default() += 1;
        }
    }
    for place in counted.keys().chain(stepped.keys()).collect::<BTreeSet<_>>() {
        let (path, position) = place;
        let [counted, stepped] = [&counted, &stepped].map(|counts| counts.get(place).copied().unwrap_or(0));
        ensure_eq!(counted, stepped, "the count of {position:?} under the calls {path:?}");
    }
    Ok(())
}

/// The calls in marked code, each once.
fn call_path(calls: impl Iterator<Item = Position>, marked: &HashSet<UnitId>) -> Vec<Position> {
    let mut path = Vec::new();
    for call in calls {
        if marked.contains(&call.unit) && !path.contains(&call) {
            path.push(call);
        }
    }
    path
}

pub(super) fn check_full_speed(run: &Transcript<'_>) -> Checked {
    let Some(full_speed) = run.session.full_speed() else { return Ok(()) };
    let fast = full_speed.run(run.id, None)?;
    let mut expected = run.outcome.clone();
    if let Some(failure) = &mut expected.failure {
        failure.step = 0;
    }
    // A machine has one stream for both, so the two runs can be compared only if the second is unused.
    if !fast.stderr.is_empty() {
        expected.stdout.clone_from(&fast.outcome.stdout);
    }
    ensure_eq!(fast.outcome, expected, "the outcome");

    match &run.outcome.failure {
        None => {
            ensure_eq!(fast.throws.len(), 0, "the number of throws on the way to no failure");
        }
        Some(failure) => {
            let calls = fast.throws.last().ok_or("a failure has no throw")?;
            let step = run.index_of(failure.step);
            let (moment, events) =
                run.moments.get(step).zip(run.events.get(step)).ok_or("the failure is in no step")?;
            let mut outermost_first = calls.iter().rev();
            for (index, frame) in moment.frames.iter().enumerate() {
                let is_trap = index + 1 == moment.frames.len() && !throws(events);
                let is_at =
                    |position: Position| position == frame.position || is_trap && position.unit == frame.position.unit;
                ensure!(
                    outermost_first.any(|call| is_at(call.position)),
                    "the last throw lacks the call at {:?}",
                    frame.position
                );
            }
        }
    }

    let ((stdout, printed), (stderr, complained)) = (mpsc::channel(), mpsc::channel());
    let streams = Streams { stdout: Box::new(Pipe(stdout)), stderr: Box::new(Pipe(stderr)) };
    let streamed = full_speed.run(run.id, Some(streams))?;
    for (name, stream, kept) in [("output", printed, &fast.outcome.stdout), ("error", complained, &fast.stderr)] {
        let bytes: Vec<u8> = stream.try_iter().flatten().collect();
        ensure_eq!(String::from_utf8_lossy(&bytes), **kept, "the stream of standard {name}");
    }
    ensure_eq!(streamed.outcome, Outcome { stdout: String::new(), ..fast.outcome }, "the outcome with streams");
    Ok(())
}

/// Unlike one of the system's, it is never full.
struct Pipe(Sender<Vec<u8>>);

impl Write for Pipe {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.send(bytes.to_vec()).map_err(io::Error::other)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
