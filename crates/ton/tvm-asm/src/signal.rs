//! How a twin's code speaks to what runs it.
//!
//! The code pushes a number and executes [`INSTRUCTION`], which to TVM is a debugging instruction without effect. The
//! runner takes that number off the stack, with whatever its [`Signal`] says. So a twin runs nowhere else.

/// `DEBUGSTR` of one byte that is no text.
pub const INSTRUCTION: u32 = 0xfe_f0d1;

/// What the number on top of the stack means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    /// The probe with this index is passed. It gets all that was handed over since the last one.
    Pass(usize),
    /// The next entry is the index of a type, or negative. All of the stack beneath it is one value of that type.
    Value,
    /// So many entries are a value each.
    Entries(usize),
    /// Asks for the number of passages so far.
    Now,
    /// The next entry is an answer to [`Self::Now`], for the next probe.
    Since,
}

impl Signal {
    /// The number that stands for it.
    pub fn number(self) -> i64 {
        match self {
            Self::Pass(probe) => probe as i64,
            Self::Value => -1,
            Self::Now => -2,
            Self::Since => -3,
            Self::Entries(count) => -4 - count as i64,
        }
    }

    /// What a number stands for.
    pub fn of(number: i64) -> Self {
        match number {
            0.. => Self::Pass(number as usize),
            -1 => Self::Value,
            -2 => Self::Now,
            -3 => Self::Since,
            _ => Self::Entries((-4 - number) as usize),
        }
    }

    /// The Fift that gives it.
    pub fn fift(self) -> String {
        format!("{} PUSHINT {}", self.number(), fift_of_instruction())
    }
}

/// The Fift of [`INSTRUCTION`].
pub fn fift_of_instruction() -> String {
    format!("x{{{INSTRUCTION:06X}}} @addop")
}
