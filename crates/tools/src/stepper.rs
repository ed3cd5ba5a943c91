//! Moving a machine from mark to mark, and looking at it as the source would have it.

use stackmark_map::target::{ActivationId, Event, Machine, Part, State, TargetError, Value, Values};
use stackmark_map::{Extent, Guard, MarkId, Point, Position, SourceFrame, SourceMap, VariableId};

use crate::memory::Memory;

/// A machine with its map. It stands on a mark, or on an instruction with all of that position's marks behind.
pub struct Stepper<'m, M: Values> {
    map: &'m SourceMap,
    machine: M,
    /// The marks of the machine's position that lie ahead, last first.
    ahead: Vec<MarkId>,
    on: Option<MarkId>,
    memory: Memory<M::Raw>,
    /// For each frame of the machine, how many source frames are beneath it.
    depths: Vec<(ActivationId, usize)>,
}

/// A call in progress, inlined or not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StackFrame {
    /// The function, and where in it.
    pub source: SourceFrame,
    /// Whether its line is only the map's best guess.
    pub approximate: bool,
    /// The frame of the machine that it runs in.
    machine_frame: usize,
    point: Point,
}

/// A variable and its value.
pub struct NamedValue<'m, Node> {
    /// The variable's name.
    pub name: &'m str,
    /// Its value, as far as it is known.
    pub value: Value<Node>,
}

impl<'m, M: Machine + Values> Stepper<'m, M> {
    /// Starts before the machine's next step. Values from before then are not remembered.
    pub fn new(map: &'m SourceMap, machine: M) -> Self {
        let mut stepper = Self { map, machine, ahead: Vec::new(), on: None, memory: Memory::new(), depths: Vec::new() };
        stepper.arrive();
        stepper
    }

    /// The map.
    pub fn map(&self) -> &'m SourceMap {
        self.map
    }

    /// The machine.
    pub fn machine(&self) -> &M {
        &self.machine
    }

    /// Moves to the next mark that is passed. Gives none once the execution is over.
    pub fn next_mark(&mut self) -> Result<Option<MarkId>, TargetError> {
        self.next_mark_until(u64::MAX)
    }

    /// As [`Self::next_mark`], but gives none on reaching the instruction that has `steps` steps behind it.
    pub fn next_mark_until(&mut self, steps: u64) -> Result<Option<MarkId>, TargetError> {
        if let (Some(mark), Some(frame)) = (self.on.take(), self.machine.frames().last()) {
            self.memory.assign(self.map, frame.activation, &self.map[mark].assigns);
        }
        loop {
            while let Some(mark) = self.ahead.pop() {
                if self.map[mark].guard.as_ref().is_none_or(|guard| self.holds(guard)) {
                    self.on = Some(mark);
                    self.remember(mark);
                    return Ok(Some(mark));
                }
            }
            if self.machine.steps() >= steps || self.machine.outcome().is_some() {
                return Ok(None);
            }
            self.machine.step(&mut |event| {
                if let Event::Return(activation) = event {
                    self.memory.end(activation);
                }
            })?;
            self.arrive();
        }
    }

    /// How many calls are in progress beneath the innermost one.
    pub fn depth(&self) -> usize {
        let Some(&(_, beneath)) = self.depths.last() else { return 0 };
        beneath + self.frames_in(self.depths.len() - 1).len().saturating_sub(1)
    }

    /// The calls in progress, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = StackFrame> {
        (0..self.machine.frames().len()).rev().flat_map(|index| self.frames_in(index))
    }

    /// A frame's parameters and locals, in order of declaration.
    pub fn variables(&self, frame: &StackFrame) -> Vec<NamedValue<'m, M::Node>> {
        let activation = self.machine.frames()[frame.machine_frame].activation;
        let value = |id: VariableId| {
            let variable = &self.map[id];
            let parts = variable.pieces.iter().enumerate().filter_map(|(index, piece)| {
                let location = piece.location_at(frame.point);
                let live = location.and_then(|at| self.machine.read(frame.machine_frame, at, piece.extent.size));
                let recalled = || Some((self.memory.recall(activation, id, index)?.clone(), State::LastSeen));
                let (raw, state) = live.map(|raw| (raw, State::Live)).or_else(recalled)?;
                Some(Part { extent: piece.extent, raw, state })
            });
            self.decode(id, &parts.collect::<Vec<_>>())
        };
        self.map.visible_variables(&frame.source).into_iter().map(value).collect()
    }

    /// The program's globals.
    pub fn globals(&self) -> Vec<NamedValue<'m, M::Node>> {
        let value = |&id: &VariableId| {
            let (variable, frame) = (&self.map[id], self.machine.frames().len().saturating_sub(1));
            let extent = Extent { offset: 0, size: self.map[variable.ty].size };
            let raw = variable.home.as_ref().and_then(|home| self.machine.read(frame, home, extent.size));
            self.decode(id, raw.map(|raw| Part { extent, raw, state: State::Live }).as_slice())
        };
        self.map.variables_of(None).iter().map(value).collect()
    }

    fn decode(&self, id: VariableId, parts: &[Part<M::Raw>]) -> NamedValue<'m, M::Node> {
        let variable = &self.map[id];
        let missing = if variable.lazy { State::NotLoaded } else { State::OptimizedOut };
        NamedValue { name: &variable.name, value: self.machine.decode(variable.ty, parts, missing) }
    }

    /// The source frames within one frame of the machine, innermost first.
    fn frames_in(&self, machine_frame: usize) -> Vec<StackFrame> {
        let frames = self.machine.frames();
        let position = frames[machine_frame].position;
        let on = self.on.filter(|_| machine_frame + 1 == frames.len());
        let (point, sources) = match on {
            Some(mark) => {
                (self.map.point_of(mark), self.map.source_frames_in(self.map[mark].scope, Some(self.map[mark].span)))
            }
            None => (Point::last(position), self.map.source_frames(position)),
        };
        let mark = on.or_else(|| self.map.site(position)?.owner);
        let approximate = mark.is_some_and(|mark| self.map[mark].approximate);
        sources.into_iter().map(|source| StackFrame { source, approximate, machine_frame, point }).collect()
    }

    fn arrive(&mut self) {
        let frames = self.machine.frames();
        let is_innermost = |position: &Position| frames.last().is_some_and(|frame| frame.position == *position);
        self.ahead
            .extend(self.machine.position().filter(is_innermost).into_iter().flat_map(|at| self.map.marks_at(at)));
        self.ahead.reverse();

        let is_over = |depths: &[(ActivationId, usize)]| {
            depths.last().is_some_and(|(activation, _)| {
                frames.get(depths.len() - 1).is_none_or(|frame| frame.activation != *activation)
            })
        };
        while is_over(&self.depths) {
            self.depths.pop();
        }
        for (index, frame) in frames.iter().enumerate().skip(self.depths.len()) {
            let caller = self.depths.last().map(|&(_, beneath)| beneath + self.frames_in(index - 1).len());
            self.depths.push((frame.activation, caller.unwrap_or(0)));
        }
    }

    fn holds(&self, guard: &Guard) -> bool {
        let raw = self.machine.read(self.machine.frames().len() - 1, &guard.location, 1);
        raw.and_then(|raw| self.machine.is_nonzero(&raw)) == Some(guard.nonzero)
    }

    fn remember(&mut self, mark: MarkId) {
        let (frames, point) = (self.machine.frames(), self.map.point_of(mark));
        let index = frames.len() - 1;
        for &id in self.map.scope_chain(self.map[mark].scope).flat_map(|scope| self.map.variables_of(Some(scope))) {
            for (number, piece) in self.map[id].pieces.iter().enumerate() {
                if let Some(raw) =
                    piece.location_at(point).and_then(|at| self.machine.read(index, at, piece.extent.size))
                {
                    self.memory.remember(frames[index].activation, id, number, raw);
                }
            }
        }
    }
}
