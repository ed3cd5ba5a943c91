//! A machine's log or a stack trace, with the source of each address in it.
//!
//! Only a target can find the addresses in such a text. What it finds has this one form, whichever target it is.

use std::sync::Arc;

use stackmark_map::SourceMap;

use crate::SourcePlace;

/// A text, and what its addresses stand for.
pub struct Symbolication {
    /// The text, with LF between its lines.
    pub text: String,
    /// In the order of the text.
    pub symbols: Vec<Symbol>,
    /// The maps that were consulted.
    pub maps: Vec<Arc<SourceMap>>,
}

/// One address in the text.
pub struct Symbol {
    /// The byte at which its line, or its entry of several lines, starts.
    pub start: usize,
    /// Whether it is in one of the programs.
    pub is_resolved: bool,
    /// What it may stand for. There are several if identical code occurs more than once.
    pub readings: Vec<Reading>,
    /// What the text itself says there.
    pub mention: Mention,
}

/// One thing that an address may stand for.
pub struct Reading {
    /// The map that has the source's text, if there is one.
    pub map: Option<Arc<SourceMap>>,
    /// The functions that it is in, innermost first.
    pub frames: Vec<SourcePlace>,
}

/// How a text mentions an address.
pub enum Mention {
    /// As a step of a machine's log.
    Step(LoggedStep),
    /// As a frame of a stack trace.
    Frame(TraceFrame),
}

/// A step of a machine's log.
pub struct LoggedStep {
    /// The address, in the target's notation.
    pub address: String,
    /// The instruction that ran, unless it is not a valid one.
    pub instruction: Option<String>,
    /// The exception that it raised.
    pub exit_code: Option<i64>,
}

/// A frame of a stack trace.
#[derive(Default)]
pub struct TraceFrame {
    /// The file that holds its code.
    pub binary: Option<String>,
    /// The number of the function in that file.
    pub function_index: Option<u32>,
    /// Its offset in that file, if the trace gives one.
    pub offset: Option<u32>,
    /// Its method, if the frame is of intermediate code that a runtime ran.
    pub method: Option<IntermediateMethod>,
    /// Which of its function's exception handlers it is in.
    pub funclet: Option<u32>,
    /// Its offset in the intermediate code that was compiled.
    pub intermediate_offset: Option<u32>,
    /// Why there is no line.
    pub reason: Option<String>,
}

/// A method in a file of intermediate code.
pub struct IntermediateMethod {
    /// Its number in that file.
    pub token: u32,
    /// Its parameters, as the trace spells them.
    pub parameters: String,
}

impl Symbolication {
    /// Whether any of the addresses is in one of the programs.
    pub fn has_resolved(&self) -> bool {
        self.symbols.iter().any(|symbol| symbol.is_resolved)
    }
}

impl Symbol {
    /// The functions of its first reading, innermost first.
    pub fn places(&self) -> &[SourcePlace] {
        self.readings.first().map_or(&[], |reading| &reading.frames)
    }

    /// The innermost function of its first reading.
    pub fn place(&self) -> Option<&SourcePlace> {
        self.places().first()
    }

    /// Whether its line is certain.
    pub fn is_exact(&self) -> bool {
        self.readings.len() == 1 && self.place().is_some_and(|place| place.exact)
    }
}
