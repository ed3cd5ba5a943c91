//! Where an execution failed, and what its variables held.

use stackmark_map::target::{CallSite, FullSpeed, Machine, TargetError, Throws};
use stackmark_map::{DecisionKind, MarkId, SourceMap};

use crate::{ShownValue, SourcePlace, Stepper};

/// The calls in progress at a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backtrace {
    /// Those of the source, innermost first. Empty if the failure is in none, as when there is no such method.
    pub frames: Vec<BacktraceFrame>,
    /// The source of the condition, on one line, if the failure is that of an assertion.
    pub failed_condition: Option<String>,
}

/// One call of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BacktraceFrame {
    /// Where it is.
    pub place: SourcePlace,
    /// Its parameters and locals.
    pub variables: Vec<ShownValue>,
    /// Whether the exception was thrown again here, after the frame before had caught it.
    pub rethrows: bool,
}

impl Backtrace {
    /// Runs `machine` again from its start to just before the step that has `steps` steps behind it.
    pub fn at(map: &SourceMap, mut machine: Box<dyn Machine>, steps: u64) -> Result<Self, TargetError> {
        // One that skips keeps the last-seen values itself.
        machine.go_to(if machine.skipper().is_some() { steps } else { 0 })?;
        let mut stepper = Stepper::new(map, machine);
        let mut refuted = None;
        while let Some(mark) = stepper.next_mark_until(steps)? {
            // What follows a false condition in its own statement is the throw.
            if refutes_assertion(map, mark) {
                refuted = Some(mark);
            } else if refuted.is_some_and(|refuted| map[refuted].statement != map[mark].statement) {
                refuted = None;
            }
        }
        let frames = frames_of(&stepper, true)?;
        let condition = refuted.and_then(|mark| map.span_text(map[map[mark].statement?].condition?));
        let failed_condition = condition.map(|source| stepper.machine().language().one_line(source));
        Ok(Self { frames, failed_condition })
    }

    /// The way of an exception through a run at full speed, which keeps no variables.
    pub fn of_throws(map: &SourceMap, throws: Throws, target: &dyn FullSpeed) -> Self {
        let mut frames = Vec::new();
        for calls in throws {
            let is_again = !frames.is_empty();
            // The library's own ways of passing an exception on, as from a task to its `await`, are of no interest.
            let is_relay = |place: &SourcePlace| is_again && place.file.is_none() && !map.marks.is_empty();
            let is_shown = |place: &SourcePlace| place.file.is_some() || !target.is_internal(&place.function);
            let places = calls.into_iter().flat_map(|call| places_of(map, call)).filter(is_shown).skip_while(is_relay);
            for (index, place) in places.enumerate() {
                frames.push(BacktraceFrame { place, variables: Vec::new(), rethrows: is_again && index == 0 });
            }
        }
        Self { frames, failed_condition: None }
    }
}

/// The calls of the source that are in progress where `stepper` stands.
pub(crate) fn frames_of(stepper: &Stepper<'_>, with_variables: bool) -> Result<Vec<BacktraceFrame>, TargetError> {
    let (map, mut frames) = (stepper.map(), Vec::new());
    for frame in stepper.frames() {
        if frame.source.span.is_some_and(|span| map[span.file].is_listing()) {
            continue;
        }
        let place = SourcePlace::of(map, &frame.source, frame.approximate);
        let variables = if with_variables { stepper.variables(&frame)? } else { Vec::new() };
        frames.push(BacktraceFrame {
            place,
            variables: ShownValue::all(stepper.machine(), variables),
            rethrows: false,
        });
    }
    Ok(frames)
}

fn places_of(map: &SourceMap, call: CallSite) -> Vec<SourcePlace> {
    let mut places = SourcePlace::at(map, call.position);
    if places.is_empty() {
        places.push(SourcePlace::in_function(call.name));
    }
    places
}

fn refutes_assertion(map: &SourceMap, mark: MarkId) -> bool {
    map[mark].arm.is_some_and(|arm| map[arm.decision].kind == DecisionKind::Assert && arm.index == 1)
}
