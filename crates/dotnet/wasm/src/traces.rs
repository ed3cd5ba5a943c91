//! The stack traces of caught exceptions, kept in case one is thrown again and then ends the program.
//!
//! Only the engine knows which call each frame is in. So when the run-time library has found an exception's handler, it
//! writes two words to [`DESCRIPTOR`]: the exception's trace so far, and how many frames lie between the throw and the
//! handler. It gets back the number of the longer trace, which it keeps in the exception.

use rustc_hash::FxHashMap;
use wasmtime::{FrameInfo, WasmBacktrace};

pub(crate) const DESCRIPTOR: u32 = i32::MAX as u32;

/// The engine gives only whole stacks. To keep a run's time linear, it may walk this many frames, and so many more for
/// each throw. Past that, an exception's earlier throws are not known.
const ALLOWANCE: usize = 1 << 20;
const ALLOWANCE_PER_THROW: usize = 64;
/// How many frames are kept in all. Throws along the same path share theirs.
const MOST_FRAMES: usize = 1 << 22;

/// The way of an exception from one throw to its handler.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Segment {
    earlier: u32,
    /// Offsets into the module's file, innermost first.
    calls: Box<[u32]>,
}

#[derive(Clone)]
pub(crate) struct Traces {
    /// Trace 0 is empty, and trace n ends in segment n - 1.
    segments: Vec<Segment>,
    numbers: FxHashMap<Segment, u32>,
    kept: usize,
    allowance: usize,
    /// The trace of the exception that ends the program, and then of each inner exception.
    pub fatal: Vec<u32>,
}

impl Traces {
    pub fn new() -> Self {
        Self { segments: Vec::new(), numbers: FxHashMap::default(), kept: 0, allowance: ALLOWANCE, fatal: Vec::new() }
    }

    /// Answers a message. The innermost frame of `capture` is the one that sends it.
    pub fn extend(&mut self, earlier: u32, frames: u32, capture: impl FnOnce() -> WasmBacktrace) -> u32 {
        if frames == 0 {
            self.fatal.push(earlier);
            return earlier;
        }
        self.allowance += ALLOWANCE_PER_THROW;
        if self.allowance < ALLOWANCE / 2 || earlier as usize > self.segments.len() {
            return 0;
        }
        let stack = capture();
        self.allowance = self.allowance.saturating_sub(stack.frames().len());
        let segment = Segment { earlier, calls: addresses(stack.frames()).skip(1).take(frames as usize).collect() };
        if let Some(&number) = self.numbers.get(&segment) {
            return number;
        }
        self.kept += segment.calls.len();
        if self.kept > MOST_FRAMES {
            return 0;
        }
        self.segments.push(segment.clone());
        *self.numbers.entry(segment).or_insert(self.segments.len() as u32)
    }

    /// The calls of each throw of a trace, the first throw first.
    pub fn throws(&self, trace: u32) -> Vec<&[u32]> {
        let segment = |number: u32| self.segments.get(number.checked_sub(1)? as usize);
        let mut throws: Vec<_> =
            std::iter::successors(segment(trace), |it| segment(it.earlier)).map(|it| &*it.calls).collect();
        throws.reverse();
        throws
    }
}

/// Where each frame is in the module's file.
pub(crate) fn addresses(frames: &[FrameInfo]) -> impl Iterator<Item = u32> {
    frames.iter().filter_map(|frame| Some(frame.module_offset()? as u32))
}
