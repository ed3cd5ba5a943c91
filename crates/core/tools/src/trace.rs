//! Every source step of an execution.

use serde::Serialize;
use stackmark_map::target::{Machine, TargetError, Values};
use stackmark_map::{MarkKind, SourceMap};

use crate::{ShownValue, SourcePlace, Stepper};

/// Which marks are steps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Granularity {
    /// Statements, and the entries and exits of functions.
    #[default]
    Statement,
    /// Every mark.
    Expression,
}

/// What a trace shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraceOptions {
    /// How fine its steps are.
    pub granularity: Granularity,
    /// Whether it has the steps in the standard library too.
    pub library: bool,
}

/// The state just before some source runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct TraceStep {
    /// What is about to run.
    #[serde(flatten)]
    pub place: SourcePlace,
    /// What kind of step it is.
    pub kind: MarkKind,
    /// How many calls, inlined or not, are in progress beneath this one.
    pub depth: usize,
    /// The cost so far.
    pub cost: u64,
    /// The function's parameters and locals.
    pub variables: Vec<ShownValue>,
    /// The program's globals.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub globals: Vec<ShownValue>,
}

/// The steps of an execution, made as they are asked for.
pub struct Trace<'m, M: Values> {
    stepper: Stepper<'m, M>,
    options: TraceOptions,
}

impl<'m, M: Machine + Values> Trace<'m, M> {
    /// Traces `machine` from where it is.
    pub fn new(map: &'m SourceMap, machine: M, options: TraceOptions) -> Self {
        Self { stepper: Stepper::new(map, machine), options }
    }

    /// The machine, which has its outcome once the steps have run out.
    pub fn machine(&self) -> &M {
        self.stepper.machine()
    }

    fn next_step(&mut self) -> Result<Option<TraceStep>, TargetError> {
        let map = self.stepper.map();
        while let Some(mark) = self.stepper.next_mark()? {
            let (kind, file) = (map[mark].kind, &map[map[mark].span.file]);
            let wanted = (kind.is_coarse() || self.options.granularity == Granularity::Expression)
                && (self.options.library || !file.library);
            if let Some(frame) = wanted.then(|| self.stepper.frames().next()).flatten() {
                let machine = self.stepper.machine();
                return Ok(Some(TraceStep {
                    place: SourcePlace::of(map, &frame.source, frame.approximate),
                    kind,
                    depth: self.stepper.depth(),
                    cost: machine.cost(),
                    variables: ShownValue::all(machine, self.stepper.variables(&frame)),
                    globals: ShownValue::all(machine, self.stepper.globals()),
                }));
            }
        }
        Ok(None)
    }
}

impl<M: Machine + Values> Iterator for Trace<'_, M> {
    type Item = Result<TraceStep, TargetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_step().transpose()
    }
}
