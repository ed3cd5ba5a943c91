//! All that plain stepping shows of one execution.

use std::sync::Arc;

use stackmark_map::target::{
    Event, ExecutionId, Frame, Kind, Machine, Outcome, Part, Raised, Session, State, TargetError,
};
use stackmark_map::{Location, Point, Position, SourceMap, Variable};

/// Keeps a machine that never ends from filling the memory.
const MOST_STEPS: usize = 1_000_000;

pub(super) struct Transcript<'s> {
    pub session: &'s dyn Session,
    pub id: ExecutionId,
    /// Blank if the code has none.
    pub map: Arc<SourceMap>,
    /// One before each step, and the end.
    pub moments: Vec<Moment>,
    /// Those of the step that follows each moment but the last.
    pub events: Vec<Vec<Event>>,
    pub outcome: Outcome,
}

/// What a machine shows between two steps.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Moment {
    pub steps: u64,
    pub position: Option<Position>,
    pub frames: Vec<Frame>,
    pub cost: u64,
    pub outcome: Option<Outcome>,
    /// Absent without a console.
    pub printed: Option<Vec<u8>>,
    pub raising: Option<Raised>,
    /// Those of the innermost frame. Reading is slow on some machines, so they are taken only at marks.
    pub variables: Vec<Option<Kind>>,
}

impl<'s> Transcript<'s> {
    pub fn of(session: &'s dyn Session, id: ExecutionId) -> Result<Self, TargetError> {
        let map = session.map(id).unwrap_or_else(|| SourceMap::blank().into());
        let mut machine = session.start(id)?;
        let (mut moments, mut events) = (Vec::new(), Vec::new());
        loop {
            moments.push(Moment::of(&map, &*machine));
            if let Some(outcome) = machine.outcome().cloned() {
                return Ok(Self { session, id, map, moments, events, outcome });
            }
            ensure!(events.len() < MOST_STEPS, "there is no outcome after {MOST_STEPS} steps");
            events.push(step(&mut *machine)?);
        }
    }

    /// Another machine at the start.
    pub fn start(&self) -> Result<Box<dyn Machine>, TargetError> {
        self.session.start(self.id)
    }

    /// Each step as the moment before it, its events, and the moment after it.
    pub fn steps(&self) -> impl Iterator<Item = (&Moment, &[Event], &Moment)> {
        self.moments.windows(2).zip(&self.events).map(|(pair, events)| (&pair[0], events.as_slice(), &pair[1]))
    }

    /// The index of the last moment that has no more than so many steps behind it. On a machine that skips, one step
    /// may count for many.
    pub fn index_of(&self, steps: u64) -> usize {
        self.moments.partition_point(|moment| moment.steps <= steps).saturating_sub(1)
    }

    pub fn end(&self) -> &Moment {
        &self.moments[self.events.len()]
    }
}

impl Moment {
    pub fn of(map: &SourceMap, machine: &dyn Machine) -> Self {
        let mut moment = Self {
            steps: machine.steps(),
            position: machine.position(),
            frames: machine.frames().to_vec(),
            cost: machine.cost(),
            outcome: machine.outcome().cloned(),
            printed: machine.console().map(|console| console.printed().to_vec()),
            raising: machine.exception_objects().and_then(|objects| objects.raising()),
            variables: Vec::new(),
        };
        if moment.is_at_mark(map) {
            let frame = moment.frames.len() - 1;
            for variable in variables_at(map, moment.frames[frame].position) {
                // A read that fails is for the check of values to report.
                let parts = read(machine, frame, variable).unwrap_or_default();
                let parts: Vec<_> = parts.into_iter().map(|(_, part)| part).collect();
                moment.variables.push(machine.decode(variable.ty, &parts, State::OptimizedOut).kind);
            }
        }
        moment
    }

    /// The position, if the innermost frame's own code is about to run.
    pub fn own_position(&self) -> Option<Position> {
        let position = self.frames.last()?.position;
        (self.position == Some(position)).then_some(position)
    }

    pub fn is_at_mark(&self, map: &SourceMap) -> bool {
        self.own_position().is_some_and(|position| map.marks_at(position).len() > 0)
    }
}

/// Takes a step, and gives its events.
pub(super) fn step(machine: &mut dyn Machine) -> Result<Vec<Event>, TargetError> {
    let mut events = Vec::new();
    machine.step(&mut |event| events.push(event))?;
    Ok(events)
}

pub(super) fn throws(events: &[Event]) -> bool {
    events.iter().any(|event| matches!(event, Event::Throw { .. }))
}

/// The variables of the scopes that the code at a position is in.
pub(super) fn variables_at(map: &SourceMap, position: Position) -> Vec<&Variable> {
    let Some(scope) = map.site(position).and_then(|site| site.scope) else { return Vec::new() };
    map.scope_chain(scope).flat_map(|scope| map.variables_of(Some(scope))).map(|&id| &map[id]).collect()
}

/// The pieces of a variable that are in the machine at a frame's instruction, and where each is.
pub(super) fn read<'m>(
    machine: &dyn Machine,
    frame: usize,
    variable: &'m Variable,
) -> Result<Vec<(&'m Location, Part)>, TargetError> {
    let point = Point::last(machine.frames()[frame].position);
    let mut parts = Vec::new();
    for piece in &variable.pieces {
        if let Some(location) = piece.location_at(point)
            && let Some(raw) = machine.read(frame, location, piece.extent.size)?
        {
            parts.push((location, Part { extent: piece.extent, raw, state: State::Live }));
        }
    }
    Ok(parts)
}
