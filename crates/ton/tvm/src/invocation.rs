//! Everything that one run of TVM depends on.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use tycho_types::cell::{Cell, DynCell, HashBytes};
use tycho_types::error::Error;
use tycho_vm::LibraryProvider;

use crate::{Engine, Entry, Outcome};

/// The whole input of a run. [`crate::Contract`] makes the usual ones; a replay fills the fields itself.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The code, or a library cell that stands for it.
    pub code: Cell,
    /// The storage (c4).
    pub data: Cell,
    /// What library cells resolve to.
    pub libraries: Libraries,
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

/// Published libraries, by the hash of their root.
#[derive(Clone, Debug, Default)]
pub struct Libraries(BTreeMap<HashBytes, Cell>);

impl Libraries {
    /// Publishes a library.
    pub fn insert(&mut self, root: Cell) {
        self.0.insert(*root.repr_hash(), root);
    }

    /// The library that `cell` stands for, if it is a library cell and the library is published.
    pub fn resolve(&self, cell: &Cell) -> Option<&Cell> {
        let hash = cell.descriptor().is_library().then(|| cell.as_slice_allow_exotic().get_u256(8))?;
        self.get(&hash.ok()?)
    }

    /// The library with this hash.
    pub fn get(&self, hash: &HashBytes) -> Option<&Cell> {
        self.0.get(hash)
    }

    /// A copy that lasts for the process. `tycho-vm` only borrows its libraries, and a run must be able to outlive
    /// its caller's data. Equal sets share one copy, and a network has few.
    pub(crate) fn interned(&self) -> &'static Self {
        static SETS: Mutex<BTreeMap<Vec<HashBytes>, &Libraries>> = Mutex::new(BTreeMap::new());
        let mut sets = SETS.lock().unwrap_or_else(PoisonError::into_inner);
        sets.entry(self.0.keys().copied().collect()).or_insert_with(|| Box::leak(Box::new(self.clone())))
    }
}

impl FromIterator<Cell> for Libraries {
    fn from_iter<I: IntoIterator<Item = Cell>>(roots: I) -> Self {
        Self(roots.into_iter().map(|root| (*root.repr_hash(), root)).collect())
    }
}

impl LibraryProvider for Libraries {
    fn find(&self, hash: &HashBytes) -> Result<Option<Cell>, Error> {
        Ok(self.get(hash).cloned())
    }

    fn find_ref<'a>(&'a self, hash: &HashBytes) -> Result<Option<&'a DynCell>, Error> {
        Ok(self.get(hash).map(Cell::as_ref))
    }
}
