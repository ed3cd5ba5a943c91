//! The one implementation of stepping: a machine moved from mark to mark, and seen as the source would have it.
//!
//! A cursor's whole state is a function of its [`Moment`]: it only ever moves forwards, from the start or from a
//! [`Bookmark`] of its own making. That is why last-seen values are as true after going back as they were the first
//! time. A machine that [skips](stackmark_map::target::Skipper) keeps those values itself, and a cursor on one can
//! [stand](Cursor::stand) wherever the machine is. Every method takes the same map.

use std::ops::Range;

use stackmark_machine::Snapshot;
use stackmark_map::target::{ActivationId, Event, Machine, Part, Raw, ResumableCall, State, TargetError, Value};
use stackmark_map::{
    Extent, Location, MarkId, Piece, Point, Position, ScopeId, ScopeKind, SourceFrame, SourceMap, VariableId,
};

use crate::awaiting::with_awaiters;
use crate::calls::drop_ended;
use crate::guard::Guards;
use crate::memory::{Memory, PieceId};

/// A point in an execution's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment {
    /// How many steps lie behind.
    pub steps: u64,
    pub phase: Phase,
}

/// Where a cursor is among the marks of one position, whose ids are in the order in which they are passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Phase {
    /// The step before has just been taken.
    Before,
    On(MarkId),
    Instruction,
}

impl Moment {
    pub const START: Self = Self { steps: 0, phase: Phase::Before };

    pub fn instruction(steps: u64) -> Self {
        Self { steps, phase: Phase::Instruction }
    }
}

/// A call in progress, inlined or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackFrame {
    /// The function, and where in it.
    pub source: SourceFrame,
    /// Whether its line is only the map's best guess.
    pub approximate: bool,
    /// The frame of the machine that it runs in, as an index into [`Machine::frames`].
    pub machine_frame: usize,
    /// Where that frame is in the code.
    pub point: Point,
    /// If present, it is this call, which is suspended, and awaits one that runs in that frame.
    pub suspended: Option<ResumableCall>,
}

/// A variable and its value.
pub struct NamedValue<'m> {
    /// The variable's name.
    pub name: &'m str,
    /// Its value, as far as it is known.
    pub value: Value,
}

pub(crate) struct Cursor<'a> {
    machine: Box<dyn Machine + 'a>,
    /// Whether the machine has the capability `Strider`.
    strides: bool,
    /// Whether it has the capability `Skipper`.
    skips: bool,
    guards: Guards,
    moment: Moment,
    /// The indices of the marks of the machine's position that lie ahead.
    ahead: Range<usize>,
    /// One for each frame of the machine.
    calls: Vec<Call>,
    /// For each mark that was passed, the pieces that are in the machine there.
    readings: Vec<Option<Box<[Reading]>>>,
}

/// All of a cursor's state but the machine's own.
pub(crate) struct Bookmark {
    pub moment: Moment,
    guards: Guards,
    ahead: Range<usize>,
    calls: Snapshot<Call>,
}

#[derive(Clone)]
struct Call {
    activation: ActivationId,
    /// How many source frames are beneath it.
    beneath: usize,
    memory: Memory,
}

impl Call {
    /// Only clones of one call share a memory, and nothing else in a call changes.
    fn is_same(&self, other: &Self) -> bool {
        self.memory.is_shared_with(&other.memory)
    }
}

struct Reading {
    piece: PieceId,
    location: Location,
    size: u32,
    /// Whether the mark before, on the same instruction, reads the same and does not assign the variable.
    repeats: bool,
}

impl<'a> Cursor<'a> {
    pub fn new(map: &SourceMap, mut machine: Box<dyn Machine + 'a>) -> Self {
        let readings = map.marks.iter().map(|_| None).collect();
        let (strides, skips, guards) = (machine.strider().is_some(), machine.skipper().is_some(), Guards::default());
        let mut cursor =
            Self { machine, strides, skips, guards, moment: Moment::START, ahead: 0..0, calls: Vec::new(), readings };
        cursor.arrive(map);
        cursor
    }

    pub fn machine(&self) -> &dyn Machine {
        &*self.machine
    }

    /// Whoever moves the machine must then tell the cursor where to [stand](Self::stand).
    pub fn machine_mut(&mut self) -> &mut (dyn Machine + 'a) {
        &mut *self.machine
    }

    /// Goes to a phase of the machine's position. It is only for a machine that skips.
    pub fn stand(&mut self, map: &SourceMap, phase: Phase) {
        self.arrive(map);
        self.moment.phase = phase;
        match phase {
            Phase::Before => {}
            Phase::On(mark) => self.ahead.start = mark.index() + 1,
            Phase::Instruction => self.ahead.start = self.ahead.end,
        }
    }

    pub fn now(&self) -> Moment {
        self.moment
    }

    pub fn mark(&self) -> Option<MarkId> {
        if let Phase::On(mark) = self.moment.phase { Some(mark) } else { None }
    }

    /// It shares the calls that have not changed with an `earlier` one.
    pub fn bookmark(&self, earlier: Option<&Bookmark>) -> Bookmark {
        let earlier = earlier.map(|earlier| &earlier.calls);
        let settled = earlier.map_or(0, |earlier| earlier.settled_calls(&self.calls, |call| call.activation));
        let calls = Snapshot::of(&self.calls, earlier, settled, Call::is_same);
        Bookmark { moment: self.moment, guards: self.guards, ahead: self.ahead.clone(), calls }
    }

    pub fn restore(&mut self, bookmark: &Bookmark) -> Result<(), TargetError> {
        self.machine.go_to(bookmark.moment.steps)?;
        (self.moment, self.guards, self.ahead) = (bookmark.moment, bookmark.guards, bookmark.ahead.clone());
        let settled = bookmark.calls.settled_calls(&self.calls, |call| call.activation);
        bookmark.calls.restore(&mut self.calls, settled, Call::is_same);
        Ok(())
    }

    /// Moves to the next mark that is passed. Gives none on reaching the instruction that has `limit` steps behind it,
    /// or the end. Each event comes with the number of steps behind the one that it is part of.
    pub fn advance(
        &mut self,
        map: &SourceMap,
        limit: u64,
        mut events: impl FnMut(u64, Event),
    ) -> Result<Option<MarkId>, TargetError> {
        if let (Some(mark), Some(call)) = (self.mark(), self.calls.last_mut()) {
            call.memory.assign(map, &map[mark].assigns);
        }
        loop {
            while let Some(mark) = self.ahead.next().map(MarkId::from_index) {
                if self.guards.pass(map, mark, &*self.machine)? {
                    if !self.skips {
                        self.remember(map, mark);
                    }
                    self.moment.phase = Phase::On(mark);
                    return Ok(Some(mark));
                }
            }
            self.moment.phase = Phase::Instruction;
            if self.moment.steps >= limit || self.machine.outcome().is_some() {
                return Ok(None);
            }
            let has_thrown = self.step(limit, &mut events)?;
            self.guards.after_step(map, has_thrown, &*self.machine)?;
            self.arrive(map);
        }
    }

    /// Takes a step, or a stride if the machine can. Tells whether anything was thrown.
    #[inline]
    fn step(&mut self, limit: u64, events: &mut impl FnMut(u64, Event)) -> Result<bool, TargetError> {
        let (behind, mut has_thrown) = (self.moment.steps, false);
        let mut report = |steps, event| {
            has_thrown |= matches!(event, Event::Throw { .. });
            events(steps, event);
        };
        if self.strides
            && let Some(strider) = self.machine.strider()
        {
            strider.stride(limit, &mut report)?;
        } else {
            self.machine.step(&mut |event| report(behind, event))?;
        }
        Ok(has_thrown)
    }

    /// How many calls are in progress beneath the innermost one.
    pub fn depth(&self, map: &SourceMap) -> usize {
        let Some(call) = self.calls.last() else { return 0 };
        call.beneath + self.functions_in(map, self.calls.len() - 1).saturating_sub(1)
    }

    /// How many calls are in progress beneath a frame of the machine.
    pub fn beneath(&self, machine_frame: usize) -> Option<usize> {
        Some(self.calls.get(machine_frame)?.beneath)
    }

    pub fn frames(&self, map: &SourceMap) -> impl Iterator<Item = StackFrame> {
        let own = (0..self.machine.frames().len()).rev().flat_map(|index| self.frames_in(map, index));
        with_awaiters(map, self.machine(), own)
    }

    /// The source frames within one frame of the machine, innermost first.
    pub fn frames_in(&self, map: &SourceMap, machine_frame: usize) -> Vec<StackFrame> {
        self.frames_at(map, machine_frame, self.moment.phase)
    }

    /// The same for any phase of the machine's position.
    pub fn frames_at(&self, map: &SourceMap, machine_frame: usize, phase: Phase) -> Vec<StackFrame> {
        let position = self.machine.frames()[machine_frame].position;
        let is_innermost = machine_frame + 1 == self.machine.frames().len();
        let (point, sources, mark) = match phase {
            Phase::On(mark) if is_innermost => {
                (map.point_of(mark), map.source_frames_in(map[mark].scope, Some(map[mark].span)), Some(mark))
            }
            // Just after a store, the source is still that of the store.
            Phase::Before if is_innermost && self.skips && self.machine.position().is_some() => {
                let behind = Position { offset: position.offset.saturating_sub(1), ..position };
                (Point::first(position), map.source_frames(behind), None)
            }
            _ => (Point::last(position), map.source_frames(position), map.site(position).and_then(|site| site.owner)),
        };
        let approximate = mark.is_some_and(|mark| map[mark].approximate);
        let frame = |source| StackFrame { source, approximate, machine_frame, point, suspended: None };
        sources.into_iter().map(frame).collect()
    }

    pub fn variables<'m>(&self, map: &'m SourceMap, frame: &StackFrame) -> Result<Vec<NamedValue<'m>>, TargetError> {
        let named = |id: VariableId| Ok(NamedValue { name: &map[id].name, value: self.local(map, frame, id)? });
        map.visible_variables(&frame.source).into_iter().map(named).collect()
    }

    pub fn globals<'m>(&self, map: &'m SourceMap) -> Result<Vec<NamedValue<'m>>, TargetError> {
        let named = |&id: &VariableId| Ok(NamedValue { name: &map[id].name, value: self.global(map, id)? });
        map.variables_of(None).iter().map(named).collect()
    }

    pub fn local(&self, map: &SourceMap, frame: &StackFrame, id: VariableId) -> Result<Value, TargetError> {
        Ok(self.decode(map, id, &self.parts(map, frame, id)?))
    }

    /// Each piece is read from the machine if it is there, and otherwise recalled.
    pub fn parts(&self, map: &SourceMap, frame: &StackFrame, id: VariableId) -> Result<Vec<Part>, TargetError> {
        let mut parts = Vec::new();
        if let Some((call, skipper)) = frame.suspended.zip(self.machine.skipper()) {
            if map[call.state].resumable.as_ref().is_some_and(|resumable| resumable.kept.contains(&id)) {
                let extent = Extent { offset: 0, size: map[map[id].ty].size };
                parts.push(Part { extent, raw: skipper.state(call), state: State::Live });
            }
        } else if let Some(call) = self.calls.get(frame.machine_frame) {
            for (index, piece) in map[id].pieces.iter().enumerate() {
                let extent = piece.extent;
                if let Some(location) = piece.location_at(frame.point)
                    && let Some(raw) = self.machine.read(frame.machine_frame, location, extent.size)?
                {
                    parts.push(Part { extent, raw, state: State::Live });
                } else if let Some(raw) = self.recall(call, frame, id, index) {
                    parts.push(Part { extent, raw, state: State::LastSeen });
                }
            }
        }
        Ok(parts)
    }

    pub fn global(&self, map: &SourceMap, id: VariableId) -> Result<Value, TargetError> {
        let (variable, frame) = (&map[id], self.machine.frames().len().saturating_sub(1));
        if let Some(flag) = &variable.initialized
            && self.machine.read(frame, flag, 4)?.is_some_and(|raw| self.machine.is_nonzero(&raw) == Some(false))
        {
            return Ok(Value::missing(&map[variable.ty].name, State::NotInitialized));
        }
        let extent = Extent { offset: 0, size: map[variable.ty].size };
        let raw = match &variable.home {
            Some(home) => self.machine.read(frame, home, extent.size)?,
            None => None,
        };
        Ok(self.decode(map, id, raw.map(|raw| Part { extent, raw, state: State::Live }).as_slice()))
    }

    fn recall(&self, call: &Call, frame: &StackFrame, id: VariableId, piece: usize) -> Option<Raw> {
        match self.machine.skipper() {
            Some(skipper) => skipper.recall(frame.machine_frame, frame.point, id, piece),
            None => call.memory.recall(PieceId::new(id, piece)).cloned(),
        }
    }

    pub fn decode(&self, map: &SourceMap, id: VariableId, parts: &[Part]) -> Value {
        self.machine.decode(map[id].ty, parts, map[id].missing_state())
    }

    fn mark_in(&self, machine_frame: usize) -> Option<MarkId> {
        self.mark().filter(|_| machine_frame + 1 == self.machine.frames().len())
    }

    /// How many of [`Self::frames_in`] there are.
    fn functions_in(&self, map: &SourceMap, machine_frame: usize) -> usize {
        let of_site = || map.site(self.machine.frames()[machine_frame].position)?.scope;
        let scope = self.mark_in(machine_frame).map(|mark| map[mark].scope).or_else(of_site);
        let is_function = |scope: &ScopeId| !matches!(map[*scope].kind, ScopeKind::Block { .. });
        scope.map_or(0, |scope| map.scope_chain(scope).filter(is_function).count())
    }

    fn arrive(&mut self, map: &SourceMap) {
        let frames = self.machine.frames();
        let position = self.machine.position().filter(|at| frames.last().is_some_and(|frame| frame.position == *at));
        self.moment = Moment { steps: self.machine.steps(), phase: Phase::Before };
        self.ahead = position.map_or(0..0, |position| self.marks_at(map, position));

        drop_ended(&mut self.calls, frames, |call| call.activation);
        for (index, frame) in frames.iter().enumerate().skip(self.calls.len()) {
            let beneath = self.calls.last().map_or(0, |caller| caller.beneath + self.functions_in(map, index - 1));
            self.calls.push(Call { activation: frame.activation, beneath, memory: Memory::new() });
        }
    }

    fn marks_at(&self, map: &SourceMap, position: Position) -> Range<usize> {
        // Most steps go on to the next instruction, whose marks, if any, follow those that were just passed.
        let (marks, hint) = (&map.marks, self.ahead.end);
        let fits = marks[..hint].last().is_none_or(|mark| mark.position < position)
            && marks.get(hint).is_none_or(|mark| mark.position >= position);
        let first = if fits { hint } else { marks.partition_point(|mark| mark.position < position) };
        first..first + marks[first..].iter().take_while(|mark| mark.position == position).count()
    }

    /// Call on the way to `mark`.
    fn remember(&mut self, map: &SourceMap, mark: MarkId) {
        let (frame, is_next) = (self.calls.len() - 1, self.mark().is_some_and(|on| on.0 + 1 == mark.0));
        let readings = self.readings[mark.index()].get_or_insert_with(|| readings(map, mark));
        let (memory, mut hint) = (&mut self.calls[frame].memory, 0);
        for reading in readings.iter().filter(|reading| !(is_next && reading.repeats)) {
            // Looking at the variable reports the error. Stepping goes on, so that `verify` can list every such place.
            if let Ok(Some(raw)) = self.machine.read(frame, &reading.location, reading.size) {
                hint = memory.remember(reading.piece, raw, hint);
            }
        }
    }
}

fn readings(map: &SourceMap, mark: MarkId) -> Box<[Reading]> {
    let point = map.point_of(mark);
    let before = point.step.checked_sub(1).map(|step| (&map[MarkId(mark.0 - 1)], Point { step, ..point }));
    let variables = map.scope_chain(map[mark].scope).flat_map(|scope| map.variables_of(Some(scope)));
    let pieces = variables.flat_map(|&id| map[id].pieces.iter().enumerate().map(move |piece| (id, piece)));
    let reading = |(id, (index, piece)): (VariableId, (usize, &Piece))| {
        let location = piece.location_at(point)?;
        let repeats = before.is_some_and(|(before, point)| {
            piece.location_at(point) == Some(location)
                && map.scope_chain(before.scope).any(|scope| Some(scope) == map[id].scope)
                && before.assigns.iter().all(|assignment| assignment.variable != id)
        });
        Some(Reading { piece: PieceId::new(id, index), location: location.clone(), size: piece.extent.size, repeats })
    };
    let mut readings: Box<[_]> = pieces.filter_map(reading).collect();
    readings.sort_by_key(|reading| reading.piece.order());
    readings
}
