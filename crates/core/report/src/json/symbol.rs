//! Results of `symbolicate`.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_tools::{SourcePlace, symbolication};

/// One address of a log or a stack trace.
#[derive(Serialize, JsonSchema)]
pub struct Symbol<'a> {
    /// The innermost function.
    pub function: Option<&'a str>,
    /// Its file.
    pub file: Option<&'a str>,
    /// The line.
    pub line: Option<u32>,
    /// The column.
    pub column: Option<u32>,
    /// Whether the line is certain.
    pub exact: bool,
    /// What else there is to say, by the kind of text.
    #[serde(flatten)]
    pub mention: Mention<'a>,
}

/// How a text mentions an address.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Mention<'a> {
    /// A step of a VM log.
    Step {
        /// The functions that it is inlined into, innermost first.
        inlined_in: &'a [SourcePlace],
        /// The other places that it may be, where identical code occurs more than once.
        alternatives: Vec<&'a SourcePlace>,
        /// The cell's hash and the bit offset.
        address: &'a str,
        /// The instruction that ran.
        instruction: Option<&'a str>,
        /// The exception that it raised.
        exit_code: Option<i64>,
    },
    /// A frame of a wasm engine's or a .NET runtime's stack trace.
    Frame {
        /// The functions that it is inlined into, innermost first.
        inlined_in: &'a [SourcePlace],
        /// Which of the method's funclets it is in.
        funclet: Option<u32>,
        /// The IL offset.
        il_offset: Option<u32>,
        /// Why there is no line.
        reason: Option<&'a str>,
        /// The file that holds its code.
        image: Option<&'a str>,
        /// The function's index in that module.
        wasm_function: Option<u32>,
        /// The offset in the module's file, if the frame has one.
        offset: Option<u32>,
        /// The method's token in its assembly, for a frame that a .NET runtime printed.
        token: Option<u32>,
    },
}

impl<'a> From<&'a symbolication::Symbol> for Symbol<'a> {
    fn from(symbol: &'a symbolication::Symbol) -> Self {
        let inlined_in = symbol.places().get(1..).unwrap_or_default();
        let mention = match &symbol.mention {
            symbolication::Mention::Step(step) => Mention::Step {
                inlined_in,
                alternatives: symbol.readings.iter().skip(1).filter_map(|reading| reading.frames.first()).collect(),
                address: &step.address,
                instruction: step.instruction.as_deref(),
                exit_code: step.exit_code,
            },
            symbolication::Mention::Frame(frame) => Mention::Frame {
                inlined_in,
                funclet: frame.funclet,
                il_offset: frame.intermediate_offset,
                reason: frame.reason.as_deref(),
                image: frame.binary.as_deref(),
                wasm_function: frame.function_index,
                offset: frame.offset,
                token: frame.method.as_ref().map(|method| method.token),
            },
        };
        let place = symbol.place();
        Self {
            function: place.map(|place| place.function.as_str()),
            file: place.and_then(|place| place.file.as_deref()),
            line: place.and_then(|place| place.line),
            column: place.and_then(|place| place.column),
            exact: symbol.is_exact(),
            mention,
        }
    }
}
