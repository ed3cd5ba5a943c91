//! Every source step of an execution.

use stackmark_map::target::{Group, Machine, TargetError};
use stackmark_map::{MarkKind, SourceMap};

use crate::{NamedValue, ShownValue, SourcePlace, Stepper};

/// What a trace shows.
#[derive(Clone, Copy, Debug, Default)]
pub struct TraceOptions {
    /// Whether every mark is a step, and not only statements and the entries and exits of functions.
    pub expressions: bool,
    /// Whether it has the steps in the standard library too.
    pub library: bool,
    /// Whether the variables come with their [fields](ShownValue::fields), which take most of the time to read.
    pub fields: bool,
}

/// The state just before some source runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceStep {
    /// What is about to run.
    pub place: SourcePlace,
    /// What kind of step it is.
    pub kind: MarkKind,
    /// How many calls, inlined or not, are in progress beneath this one.
    pub depth: usize,
    /// The cost so far.
    pub cost: u64,
    /// The function's parameters and locals, or in a listing the stack.
    pub variables: Vec<ShownValue>,
    /// The program's globals.
    pub globals: Vec<ShownValue>,
}

/// The steps of an execution, made as they are asked for.
pub struct Trace<'m> {
    stepper: Stepper<'m>,
    options: TraceOptions,
}

impl<'m> Trace<'m> {
    /// Traces `machine` from where it is.
    pub fn new(map: &'m SourceMap, machine: impl Into<Box<dyn Machine + 'm>>, options: TraceOptions) -> Self {
        Self { stepper: Stepper::new(map, machine), options }
    }

    /// The machine, which has its outcome once the steps have run out.
    pub fn machine(&self) -> &dyn Machine {
        self.stepper.machine()
    }

    fn next_step(&mut self) -> Result<Option<TraceStep>, TargetError> {
        let map = self.stepper.map();
        while let Some(mark) = self.stepper.next_mark()? {
            let (kind, file) = (map[mark].kind, &map[map[mark].span.file]);
            let wanted = (kind.is_coarse() || self.options.expressions) && (self.options.library || !file.library);
            if wanted && let Some(frame) = self.stepper.frames().next() {
                let machine = self.stepper.machine();
                let show = if self.options.fields { ShownValue::all } else { ShownValue::outlines };
                let mut variables = self.stepper.variables(&frame)?;
                if file.is_listing() {
                    let name = Group::STACK.name;
                    variables.extend(machine.group(name).map(|value| NamedValue { name, value }));
                }
                return Ok(Some(TraceStep {
                    place: SourcePlace::of(map, &frame.source, frame.approximate),
                    kind,
                    depth: self.stepper.depth(),
                    cost: machine.cost(),
                    variables: show(machine, variables),
                    globals: show(machine, self.stepper.globals()?),
                }));
            }
        }
        Ok(None)
    }
}

impl Iterator for Trace<'_> {
    type Item = Result<TraceStep, TargetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_step().transpose()
    }
}
