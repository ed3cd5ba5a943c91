//! Everything that one run of TVM depends on.

use tycho_types::cell::Cell;

use crate::{Engine, Entry, Libraries, Outcome};

/// The whole input of a run. [`crate::Contract`] makes the usual ones; a replay fills the fields itself.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The code, or a library cell that stands for it.
    pub code: Cell,
    /// The storage (c4).
    pub data: Cell,
    /// What library cells resolve to.
    pub libraries: Libraries,
    /// How many different libraries the run may load, if there is a limit.
    pub library_limit: Option<u32>,
    /// The global version, which is at most [`crate::TVM_VERSION`].
    pub version: u32,
    /// The stack, bottom first. Compiled code expects the method id on top.
    pub stack: Vec<Entry>,
    /// The items of c7: the tuple of parameters, then any global variables.
    pub context: Vec<Entry>,
    /// Where the run stops.
    pub gas: GasLimits,
    /// Whether code in a library is reached by a jump that costs gas, as the emulator does for a get method. In a
    /// transaction it is free from TVM 9 on.
    pub jumps_to_library: bool,
    /// Whether every signature check succeeds.
    pub ignore_signatures: bool,
}

impl Invocation {
    /// The cell whose code runs: [`Self::code`], or the library that it stands for.
    pub fn root(&self) -> &Cell {
        self.libraries.resolve(&self.code).filter(|root| !root.is_exotic()).unwrap_or(&self.code)
    }

    /// Runs to the end.
    pub fn run(&self) -> Outcome {
        Engine::new(self).finish()
    }
}

/// How much gas a run may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GasLimits {
    /// The limit at the start.
    pub limit: u64,
    /// The most that `ACCEPT` and `SETGASLIMIT` can raise it to.
    pub max: u64,
    /// Gas lent to an external message until it is accepted.
    pub credit: u64,
}

impl GasLimits {
    /// A limit that the code cannot raise.
    pub fn fixed(limit: u64) -> Self {
        Self { limit, max: limit, credit: 0 }
    }
}
