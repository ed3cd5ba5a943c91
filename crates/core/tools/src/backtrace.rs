//! Where an execution failed, and what its variables held.

use serde::Serialize;
use stackmark_map::target::{Machine, TargetError, Values};
use stackmark_map::{DecisionKind, MarkId, SourceMap, Span};

use crate::{ShownValue, SourcePlace, Stepper};

/// The calls in progress at a failure.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Backtrace {
    /// Innermost first. Empty if the failure is in no function, as when there is no such method.
    pub frames: Vec<BacktraceFrame>,
    /// The condition, if the failure is that of an assertion.
    pub failed_condition: Option<Span>,
}

/// One call of a backtrace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct BacktraceFrame {
    /// Where it is.
    #[serde(flatten)]
    pub place: SourcePlace,
    /// Its parameters and locals.
    pub variables: Vec<ShownValue>,
    /// Whether the exception was thrown again here, after the frame before had caught it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rethrows: bool,
}

impl Backtrace {
    /// Runs `machine` again from its start to just before the step that has `steps` steps behind it.
    pub fn at(map: &SourceMap, mut machine: impl Machine + Values, steps: u64) -> Result<Self, TargetError> {
        machine.go_to(0)?;
        let mut stepper = Stepper::new(map, machine);
        let mut refuted = None;
        while let Some(mark) = stepper.next_mark_until(steps)? {
            // What follows a false condition in its own statement is the throw.
            let is_throwing = |refuted: &MarkId| map[*refuted].statement == map[mark].statement;
            refuted = Some(mark).filter(|&mark| refutes_assertion(map, mark)).or(refuted.filter(is_throwing));
        }
        let frames = stepper.frames().map(|frame| BacktraceFrame {
            place: SourcePlace::of(map, &frame.source, frame.approximate),
            variables: ShownValue::all(stepper.machine(), stepper.variables(&frame)),
            rethrows: false,
        });
        let failed_condition = refuted.and_then(|mark| map[map[mark].statement?].condition);
        Ok(Self { frames: frames.collect(), failed_condition })
    }
}

fn refutes_assertion(map: &SourceMap, mark: MarkId) -> bool {
    map[mark].arm.is_some_and(|arm| map[arm.decision].kind == DecisionKind::Assert && arm.index == 1)
}
