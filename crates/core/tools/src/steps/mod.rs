//! The last steps of an execution, each read out whole, for a reader that has no machine.
//!
//! They are the steps of a [`Trace`](crate::Trace), and one more just before each exception. Each has all its frames,
//! and each frame names its call, so that stepping over or out is only a search for the next step of some call.

mod calls;
mod survey;
mod variables;

use std::collections::BTreeMap;

use stackmark_map::target::{Machine, TargetError};
use stackmark_map::{Mark, MarkKind, SourceMap};

pub use self::calls::CallId;
use self::calls::Calls;
use self::survey::Survey;
pub use self::variables::StepVariable;
use self::variables::VariableReader;
use crate::cursor::{Cursor, Phase};
use crate::debugger::Exception;
use crate::{SourcePlace, StackFrame, StackTop};

/// How many frames of a step are read. In a deep recursion, reading all would take quadratic time.
const MOST_FRAMES: usize = 32;

/// Which steps are wanted.
#[derive(Clone, Copy, Debug)]
pub struct StepOptions {
    /// How many at most. They are the last ones.
    pub most: usize,
    /// Whether the standard library has steps too.
    pub library: bool,
}

/// What is about to happen at a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StepKind {
    /// A statement runs, or a function starts or returns.
    Mark(MarkKind),
    /// An exception is thrown, and the execution goes on.
    Throw(Exception),
    /// The execution fails.
    Failure(Exception),
}

/// The whole state of the source at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// What is about to happen.
    pub kind: StepKind,
    /// How many steps of the machine lie behind.
    pub behind: u64,
    /// The cost so far.
    pub cost: u64,
    /// The innermost calls in progress, innermost first. Empty at an exception in no function.
    pub frames: Vec<StepFrame>,
    /// How many more calls are in progress beneath those.
    pub more_frames: usize,
    /// The program's globals.
    pub globals: Vec<StepVariable>,
    /// The machine's stack, in code that has no source and so no variables.
    pub stack: Option<StackTop>,
}

/// One call at one step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StepFrame {
    /// Which call.
    pub call: CallId,
    /// Where it is.
    pub place: SourcePlace,
    /// Whether it is of a function that has no steps. Its variables are then not read.
    pub is_passed_over: bool,
    /// Its parameters and locals.
    pub variables: Vec<StepVariable>,
}

/// The last steps of an execution, made as they are asked for.
pub struct LastSteps<'m> {
    map: &'m SourceMap,
    cursor: Cursor<'m>,
    options: StepOptions,
    /// The exceptions that lie ahead, by the number of the machine's steps behind them.
    throws: BTreeMap<u64, StepKind>,
    /// How many steps are still to be left out.
    to_skip: usize,
    is_cut: bool,
    calls: Calls,
    reader: VariableReader,
}

impl StepOptions {
    fn stops_at(self, map: &SourceMap, mark: &Mark) -> bool {
        // In a listing, a method's entry is its first instruction over again.
        let is_repeated = mark.kind == MarkKind::Entry && map[mark.span.file].is_listing();
        mark.kind.is_coarse() && !is_repeated && (self.library || !map.is_passed_over(mark))
    }
}

impl<'m> LastSteps<'m> {
    /// Runs `machine`, which must be at its start, to learn where its last steps begin.
    pub fn new(map: &'m SourceMap, machine: Box<dyn Machine>, options: StepOptions) -> Result<Self, TargetError> {
        let mut cursor = Cursor::new(map, machine);
        let survey = Survey::of_ending(map, &mut cursor, options)?;
        let to_skip = survey.steps().saturating_sub(options.most);
        let is_cut = to_skip > 0 || cursor.now().steps > 0;
        let (calls, reader) = Default::default();
        Ok(Self { map, cursor, options, throws: survey.throws, to_skip, is_cut, calls, reader })
    }

    /// Whether the execution has earlier steps than these.
    pub fn is_cut(&self) -> bool {
        self.is_cut
    }

    /// For each call of the steps so far, the call that made it. A [`CallId`] is an index into them.
    pub fn callers(&self) -> &[Option<CallId>] {
        self.calls.callers()
    }

    fn next_step(&mut self) -> Result<Option<Step>, TargetError> {
        loop {
            let next_throw = self.throws.keys().next().copied().unwrap_or(u64::MAX);
            let kind = match self.cursor.advance(self.map, next_throw, |_, _| {})? {
                Some(mark) if self.options.stops_at(self.map, &self.map[mark]) => StepKind::Mark(self.map[mark].kind),
                Some(_) => continue,
                None => match self.throws.pop_first() {
                    Some((behind, throw)) => self.stand_before(behind, throw)?,
                    None => return Ok(None),
                },
            };
            match self.to_skip {
                0 => return self.read(kind).map(Some),
                _ => self.to_skip -= 1,
            }
        }
    }

    /// Gives the throw with its exception object, which can be read only there.
    fn stand_before(&mut self, behind: u64, mut throw: StepKind) -> Result<StepKind, TargetError> {
        // A machine that skips takes a call of the library as one step, and the exception may be inside of that.
        if self.cursor.now().steps > behind && self.cursor.machine().skipper().is_some() {
            self.cursor.machine_mut().go_to(behind)?;
            self.cursor.stand(self.map, Phase::Instruction);
        }
        if let StepKind::Throw(exception) | StepKind::Failure(exception) = &mut throw {
            exception.object = self.cursor.machine().exception_objects().and_then(|objects| objects.raising());
        }
        Ok(throw)
    }

    fn read(&mut self, kind: StepKind) -> Result<Step, TargetError> {
        let map = self.map;
        let innermost: Vec<StackFrame> = self.cursor.frames(map).take(MOST_FRAMES).collect();
        let more_frames = match innermost.len() {
            ..MOST_FRAMES => 0,
            // The calls that await are not on the machine's stack, so its depth does not count them.
            _ if !map.resumables().is_empty() => self.cursor.frames(map).count() - MOST_FRAMES,
            _ => (self.cursor.depth(map) + 1).saturating_sub(MOST_FRAMES),
        };
        let is_entry = kind == StepKind::Mark(MarkKind::Entry);
        let calls = self.calls.identify(map, self.cursor.machine(), &innermost, more_frames, is_entry);

        let mut frames = Vec::new();
        for (frame, call) in innermost.iter().zip(calls) {
            frames.push(self.read_frame(frame, call)?);
        }
        let globals = variables::globals(map, &self.cursor)?;
        let span = innermost.first().and_then(|frame| frame.source.span);
        let machine = self.cursor.machine();
        let stack = span.is_some_and(|span| map[span.file].is_listing()).then(|| StackTop::of(machine));
        Ok(Step { kind, behind: machine.steps(), cost: machine.cost(), frames, more_frames, globals, stack })
    }

    fn read_frame(&mut self, frame: &StackFrame, call: CallId) -> Result<StepFrame, TargetError> {
        let map = self.map;
        let function = &map[frame.source.function];
        let is_passed_over = match frame.source.span.or(function.span) {
            Some(span) => !self.options.library && (map[span.file].library || function.hidden),
            None => true,
        };
        let variables = if is_passed_over { Vec::new() } else { self.reader.locals(map, &self.cursor, frame)? };
        Ok(StepFrame { call, place: SourcePlace::of(map, &frame.source, frame.approximate), is_passed_over, variables })
    }
}

impl Iterator for LastSteps<'_> {
    type Item = Result<Step, TargetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_step().transpose()
    }
}
