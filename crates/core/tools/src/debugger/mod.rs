//! A source debugger that moves both ways, for any [`Session`].
//!
//! An execution is deterministic, so whether a moment is a stop for a step, or a hit for a breakpoint, depends on the
//! moment alone and never on the way to it. Going back is therefore the exact inverse of going forward.
//!
//! ```
//! use std::sync::atomic::AtomicBool;
//!
//! use stackmark_map::target::Session;
//! use stackmark_tools::debugger::{Debugger, Direction, Motion, Trigger};
//!
//! /// The source that gave `total` the value which it has on entering `pay`'s first call.
//! fn origin(session: impl Session) -> Result<Option<u32>, Box<dyn std::error::Error>> {
//!     let never = AtomicBool::new(false);
//!     let mut debugger = Debugger::new(session, None)?;
//!     debugger.add_breakpoint(Trigger::Function("pay".into()).into())?;
//!     debugger.go(Motion::Continue, Direction::Forward, &never)?;
//!
//!     let total = debugger.data_target("total", debugger.frame(1).as_ref())?;
//!     debugger.add_breakpoint(Trigger::Data(total).into())?;
//!     debugger.go(Motion::Continue, Direction::Backward, &never)?;
//!     Ok(debugger.frame(0).and_then(|frame| debugger.place(&frame).line))
//! }
//! ```

mod breakpoint;
mod data;
mod exceptions;
mod goal;
mod hits;
mod landing;
mod motion;
mod names;
mod origin;
mod passes;
mod skipping;
mod timeline;
mod travel;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use stackmark_map::target::{ExecutionId, Fidelity, Machine, Session, TargetError, Value};
use stackmark_map::{MarkId, SourceMap};

pub use breakpoint::{Breakpoint, BreakpointError, BreakpointId, Landing, Placed, Trigger};
pub use data::DataTarget;
pub use exceptions::{ExceptionFilter, ExitCodes, ExitCodesError};
pub use motion::{Change, Direction, Exception, Granularity, Motion, Output, Reach, Stop};
pub use origin::OriginError;

use self::breakpoint::Rules;
use self::hits::Tracker;
use self::landing::Anchor;
use self::names::Names;
use self::skipping::Learned;
use self::timeline::Timeline;
use crate::cursor::Moment;
use crate::expression::{Expression, ExpressionError};
use crate::{NamedValue, SourcePlace, StackFrame, fidelity, listings_of_interest};

/// Why the debugger cannot open an execution or move in it.
#[derive(Debug, thiserror::Error)]
pub enum DebugError {
    /// The session has no execution with that index.
    #[error("there is no execution {}", .0.0)]
    NoExecution(ExecutionId),
    /// The execution's code has no map, and cannot be listed.
    #[error("the code of `{0}` has no source map")]
    NoMap(String),
    /// No execution's code has a map.
    #[error("there is no execution of code with a source map")]
    NothingMapped,
    /// The target failed.
    #[error("{0}")]
    Target(#[from] TargetError),
}

/// A place in time in one execution of a session, with breakpoints that hold for all of them.
///
/// A [`StackFrame`] is good until the debugger next moves.
pub struct Debugger<'s> {
    session: Box<dyn Session + 's>,
    maps: OnceCell<Vec<Arc<SourceMap>>>,
    /// Those of the code without source that motions go on into.
    listings: Vec<Arc<SourceMap>>,
    execution: ExecutionId,
    timeline: Timeline,
    /// One for each breakpoint that can be hit in this execution.
    trackers: Vec<Tracker>,
    /// What takes their place on a machine that skips.
    learned: Learned,
    breakpoints: BTreeMap<BreakpointId, Set>,
    next_breakpoint: u32,
    /// Where executions were left by following a message.
    left_at: HashMap<ExecutionId, Moment>,
    /// The executions whose replay has been compared with the real one.
    compared: HashSet<ExecutionId>,
    output: Vec<Output>,
    /// How much of what this execution printed has been passed on.
    printed: usize,
    /// Which exceptions stop it.
    pub exceptions: ExceptionFilter,
    /// Which executions its motions go on into.
    pub reach: Reach,
    /// Whether steps stop in the standard library too. Breakpoints and instruction steps always do.
    pub library: bool,
}

struct Set {
    breakpoint: Breakpoint,
    rules: Rules,
    anchor: Anchor,
    landing: Option<Landing>,
}

impl<'s> Debugger<'s> {
    /// Stands at the first stop of `execution`, or else of the first execution that has a map, or else a listing.
    pub fn new(session: impl Into<Box<dyn Session + 's>>, execution: Option<ExecutionId>) -> Result<Self, DebugError> {
        let session = session.into();
        let listings = listings_of_interest(&*session);
        let ids = || (0..session.executions().len()).map(ExecutionId).filter(|id| !session.executions()[id.0].is_past);
        let mapped = || ids().find(|&id| session.map(id).is_some());
        let listed = || ids().find(|&id| is_among(&listings, session.listing(id)));
        let execution = execution.or_else(mapped).or_else(listed).ok_or(DebugError::NothingMapped)?;
        let mut debugger = Self {
            timeline: timeline_of(&*session, execution)?,
            session,
            maps: OnceCell::new(),
            listings,
            execution,
            trackers: Vec::new(),
            learned: Learned::default(),
            breakpoints: BTreeMap::new(),
            next_breakpoint: 1,
            left_at: HashMap::new(),
            compared: HashSet::new(),
            output: Vec::new(),
            printed: 0,
            exceptions: ExceptionFilter::default(),
            reach: Reach::default(),
            library: false,
        };
        debugger.restart()?;
        Ok(debugger)
    }

    /// Moves, and says why it stopped. Setting `interrupt` from any thread stops it soon; the caller clears the flag.
    /// Breakpoints at the moment that it starts from are not hit. After an error it is still at that moment.
    pub fn go(&mut self, motion: Motion, direction: Direction, interrupt: &AtomicBool) -> Result<Stop, DebugError> {
        let (execution, start) = (self.execution, self.timeline.now());
        match self.travel(motion, direction, start, interrupt) {
            Ok(stop) => self.stopped(stop),
            Err(error) => {
                // A front end still shows the old frames, and would fill them with the values of another moment.
                if self.execution != execution {
                    self.switch_to(execution)?;
                    while self.timeline.frontier() < start && !self.timeline.is_complete() {
                        self.timeline.extend(start.steps)?;
                    }
                }
                self.timeline.seek(start)?;
                Err(error)
            }
        }
    }

    /// Runs the execution from its start to the first breakpoint, even one on the very first stop. This is how to
    /// begin when the user does not want to stop on entry.
    pub fn run(&mut self, interrupt: &AtomicBool) -> Result<Stop, DebugError> {
        let stop = self.travel(Motion::Continue, Direction::Forward, Moment::START, interrupt)?;
        self.stopped(stop)
    }

    /// Goes back to the source that gave a value its present state, past any breakpoint. Gives nothing, and stays, if
    /// the value has not changed in this execution.
    pub fn go_to_origin(&mut self, target: DataTarget, interrupt: &AtomicBool) -> Result<Option<Stop>, DebugError> {
        if self.skips() {
            let departure = self.departure();
            let stop = self.origin_by_skipping(target, interrupt)?;
            self.prepare_way_back(Motion::Continue, departure, interrupt)?;
            return Ok(stop);
        }
        let (now, anchor) = (self.timeline.now(), Anchor::Data(target));
        let tracker = Tracker::new(BreakpointId(0), &anchor, &Rules::default(), self.execution, self.map());
        let Some(mut tracker) = tracker else { return Ok(None) };
        let happened = self.timeline.through(now);
        let is_whole = tracker.scan(&mut self.timeline, happened, interrupt)?;
        let (moment, stop) = match tracker.hits_in(0..happened, Direction::Backward).last() {
            _ if !is_whole => (now, Some(Stop::Interrupted)),
            Some(hit) => (self.timeline.passes()[hit.index(Direction::Backward)].moment(), Some(tracker.stop(hit))),
            None => (now, None),
        };
        self.timeline.seek(moment)?;
        Ok(stop)
    }

    /// Goes back to the first stop of this execution. Breakpoints stay.
    pub fn restart(&mut self) -> Result<Stop, DebugError> {
        let first = if self.skips() { self.first_stop_by_skipping()? } else { self.timeline.first_stop()? };
        self.timeline.seek(first)?;
        self.stopped(Stop::Start)
    }

    /// Goes to the first stop of an execution. Breakpoints stay.
    pub fn open(&mut self, execution: ExecutionId) -> Result<Stop, DebugError> {
        self.switch_to(execution)?;
        self.restart()
    }

    /// The executions that this one's messages caused, in order.
    pub fn effects(&self) -> Vec<ExecutionId> {
        let executions = self.session.executions().iter().enumerate();
        executions.filter(|(_, it)| it.cause == Some(self.execution)).map(|(index, _)| ExecutionId(index)).collect()
    }

    /// Of [`Self::effects`], the one whose message is sent next from here on, or else the last.
    pub fn next_effect(&self) -> Result<Option<ExecutionId>, DebugError> {
        let mut effects = self.effects();
        effects.retain(|&effect| self.goes_into(effect));
        for &effect in &effects {
            if self.sending_step(effect)?.is_none_or(|step| step >= self.timeline.now().steps) {
                return Ok(Some(effect));
            }
        }
        Ok(effects.pop())
    }

    /// As [`Self::open`], and keeps the present moment for [`Self::return_to_cause`].
    pub fn follow(&mut self, execution: ExecutionId) -> Result<Stop, DebugError> {
        self.left_at.insert(self.execution, self.timeline.now());
        self.open(execution).map(|_| Stop::Message)
    }

    /// Goes to the execution that sent this one's message, or the nearest before it that is of interest: to where it was
    /// left by [`Self::follow`], or else to the source that sent the message. Gives nothing, and stays, if there is none.
    pub fn return_to_cause(&mut self) -> Result<Option<Stop>, DebugError> {
        let Some(cause) = self.causes(self.execution).find(|&cause| self.goes_into(cause)) else {
            return Ok(None);
        };
        let effect = self.causes(self.execution).take_while(|&it| it != cause).last().unwrap_or(self.execution);
        let sent = self.sending_step(effect)?;
        self.switch_to(cause)?;
        let moment = match self.left_at.remove(&cause) {
            Some(moment) => self.timeline.explore(moment.steps).map(|()| moment)?,
            None => self.timeline.last_stop(sent.unwrap_or(u64::MAX))?,
        };
        self.timeline.seek(moment)?;
        self.stopped(Stop::Message).map(Some)
    }

    /// Runs up to `steps` further ahead than ever before and comes back, so that later motions need not. It is for
    /// when the user is idle. Returns whether there is more.
    pub fn look_ahead(&mut self, steps: u64) -> Result<bool, DebugError> {
        Ok(self.timeline.look_ahead(steps)?)
    }

    /// What there is to tell the user since this was last asked, in order.
    pub fn take_output(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.output)
    }

    /// Sets a breakpoint for every execution, and says where it landed.
    pub fn add_breakpoint(&mut self, breakpoint: Breakpoint) -> Result<Placed, BreakpointError> {
        let rules = Rules::of(&breakpoint, self.machine().language())?;
        let (anchor, landing) = Anchor::of(&breakpoint.trigger, self.maps())?;
        let id = BreakpointId(self.next_breakpoint);
        self.next_breakpoint += 1;
        self.trackers.extend(Tracker::new(id, &anchor, &rules, self.execution, self.timeline.map()));
        self.breakpoints.insert(id, Set { breakpoint, rules, anchor, landing: landing.clone() });
        Ok(Placed { id, landing })
    }

    /// Removes a breakpoint, and says whether there was one.
    pub fn remove_breakpoint(&mut self, id: BreakpointId) -> bool {
        self.trackers.retain(|tracker| tracker.id != id);
        self.breakpoints.remove(&id).is_some()
    }

    /// The breakpoints that are set, oldest first, and where they landed.
    pub fn breakpoints(&self) -> impl Iterator<Item = (BreakpointId, &Breakpoint, Option<&Landing>)> {
        self.breakpoints.iter().map(|(id, set)| (*id, &set.breakpoint, set.landing.as_ref()))
    }

    /// What a data breakpoint on `expression` would watch: the variables that its names mean in this call of `frame`,
    /// or without a frame, globals. The value need not be known now.
    pub fn data_target(&self, expression: &str, frame: Option<&StackFrame>) -> Result<DataTarget, ExpressionError> {
        DataTarget::new(expression, self.execution, &self.timeline, frame)
    }

    /// The session.
    pub fn session(&self) -> &dyn Session {
        &*self.session
    }

    /// The execution that it stands in.
    pub fn execution(&self) -> ExecutionId {
        self.execution
    }

    /// That execution's map.
    pub fn map(&self) -> &Arc<SourceMap> {
        self.timeline.map()
    }

    /// Every map of the session, each once, and then the listing of each code that has none.
    pub fn maps(&self) -> &[Arc<SourceMap>] {
        self.maps.get_or_init(|| {
            let mut maps = self.session.maps();
            for listing in (0..self.session.executions().len()).map(|id| self.session.listing(ExecutionId(id))) {
                if !is_among(&maps, listing.clone()) {
                    maps.extend(listing);
                }
            }
            maps
        })
    }

    /// The machine, for its position, cost and outcome, and for the target's own groups of values.
    pub fn machine(&self) -> &dyn Machine {
        self.timeline.cursor().machine()
    }

    /// The mark that it stands on. Absent on an instruction.
    pub fn mark(&self) -> Option<MarkId> {
        self.timeline.cursor().mark()
    }

    /// The calls in progress, inlined or not, innermost first.
    pub fn frames(&self) -> impl Iterator<Item = StackFrame> {
        self.timeline.cursor().frames(self.map())
    }

    /// How many of [`Self::frames`] there are.
    pub fn frame_count(&self) -> usize {
        if !self.map().resumables().is_empty() {
            return self.frames().count();
        }
        self.frame(0).map_or(0, |_| self.timeline.cursor().depth(self.map()) + 1)
    }

    /// One of [`Self::frames`].
    pub fn frame(&self, index: usize) -> Option<StackFrame> {
        self.frames().nth(index)
    }

    /// A frame's function, file and line, by name.
    pub fn place(&self, frame: &StackFrame) -> SourcePlace {
        SourcePlace::of(self.map(), &frame.source, frame.approximate)
    }

    /// A frame's parameters and locals, in order of declaration.
    pub fn variables(&self, frame: &StackFrame) -> Result<Vec<NamedValue<'_>>, TargetError> {
        self.timeline.cursor().variables(self.map(), frame)
    }

    /// The program's globals.
    pub fn globals(&self) -> Result<Vec<NamedValue<'_>>, TargetError> {
        self.timeline.cursor().globals(self.map())
    }

    /// The value of an [expression](crate::expression) in a frame, or without one, among the globals. A path to a value
    /// that is not known gives that value with its state; computing with one is an error.
    pub fn evaluate(&self, expression: &str, frame: Option<&StackFrame>) -> Result<Value, ExpressionError> {
        Expression::parse(expression, self.machine().language())?.evaluate(&Names::at(&self.timeline, frame))
    }

    /// The exception that the next instruction raises, if the debugger has stopped for it or has been past it.
    pub fn exception(&self) -> Option<Exception> {
        self.timeline.exception_at(self.timeline.now())
    }

    /// The execution that caused this one, the one that caused that, and so on.
    fn causes(&self, execution: ExecutionId) -> impl Iterator<Item = ExecutionId> {
        // A cause starts before its effect. Holding a session to that keeps a damaged one from looping.
        let cause = |id: &ExecutionId| self.session.executions().get(id.0)?.cause.filter(|cause| cause < id);
        std::iter::successors(cause(&execution), cause)
    }

    /// Whether motions go on into an execution. They pass over the test bench's own contracts.
    fn goes_into(&self, execution: ExecutionId) -> bool {
        self.session.map(execution).is_some() || is_among(&self.listings, self.session.listing(execution))
    }

    fn sending_step(&self, effect: ExecutionId) -> Result<Option<u64>, TargetError> {
        self.session.messages().map_or(Ok(None), |messages| messages.sending_step(effect))
    }

    fn relay_printed(&mut self) {
        let Some(console) = self.timeline.cursor().machine().console() else { return };
        let printed = console.printed();
        if let Some(new) = printed.get(self.printed..).filter(|new| !new.is_empty()) {
            self.output.push(Output::Printed(String::from_utf8_lossy(new).into_owned()));
            self.printed = printed.len();
        }
    }

    /// Warns, once for an execution, before the user reads values that may not be true.
    fn stopped(&mut self, stop: Stop) -> Result<Stop, DebugError> {
        self.relay_printed();
        if self.compared.insert(self.execution)
            && let Fidelity::Diverged(difference) = fidelity(&*self.session, self.execution)?
        {
            let problem =
                format!("this replay does not end as the real execution did, so do not trust it: {difference}");
            self.output.push(Output::Problem(problem));
        }
        Ok(stop)
    }

    fn switch_to(&mut self, execution: ExecutionId) -> Result<(), DebugError> {
        if execution != self.execution {
            self.timeline = timeline_of(&*self.session, execution)?;
            (self.execution, self.printed, self.learned) = (execution, 0, Learned::default());
            let tracker = |(id, set): (&_, &Set)| Tracker::new(*id, &set.anchor, &set.rules, execution, self.map());
            self.trackers = self.breakpoints.iter().filter_map(tracker).collect();
        }
        Ok(())
    }
}

fn is_among(maps: &[Arc<SourceMap>], map: Option<Arc<SourceMap>>) -> bool {
    map.is_some_and(|map| maps.iter().any(|known| Arc::ptr_eq(known, &map)))
}

fn timeline_of(session: &dyn Session, id: ExecutionId) -> Result<Timeline, DebugError> {
    let execution = session.executions().get(id.0).ok_or(DebugError::NoExecution(id))?;
    let map =
        session.map(id).or_else(|| session.listing(id)).ok_or_else(|| DebugError::NoMap(execution.title.clone()))?;
    let mut machine = session.start(id)?;
    machine.go_to(0)?;
    Ok(Timeline::new(map, machine))
}
