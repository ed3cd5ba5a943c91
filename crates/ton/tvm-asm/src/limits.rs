//! How large code may be. Cells are shared, so a few hundred bytes can stand for an astronomical tree.

/// The most cells in an unshared tree: four times what an account can hold.
pub const MAX_NODES: usize = 1 << 18;

/// The most bits in an unshared tree: 4 MiB.
pub const MAX_TREE_BITS: usize = 1 << 25;

/// The longest chain of references, which is TON's own limit.
pub const MAX_CELL_DEPTH: u16 = 1024;

/// The most blocks or continuations inside one another.
pub const MAX_NESTING: u16 = 1024;

/// The most words and marks in a block tree, counting a procedure at each use.
pub const MAX_ITEMS: usize = 1 << 22;

/// The most words that Fift's loops and definitions run. A word on a long string or on much code counts as several.
pub const MAX_STEPS: usize = 1 << 18;

/// A limit that some code is past.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum LimitError {
    /// See [`MAX_NODES`].
    #[error("the code has more than {MAX_NODES} cells when each shared cell is counted at every use")]
    Nodes,
    /// See [`MAX_TREE_BITS`].
    #[error("the code has more than {MAX_TREE_BITS} bits when each shared cell is counted at every use")]
    Bits,
    /// See [`MAX_CELL_DEPTH`].
    #[error("the cells are more than {MAX_CELL_DEPTH} references deep, which TON does not allow")]
    CellDepth,
    /// See [`MAX_NESTING`].
    #[error("the code is nested more than {MAX_NESTING} levels deep")]
    Nesting,
    /// See [`MAX_ITEMS`].
    #[error("the code has more than {MAX_ITEMS} words when each inlined procedure is counted at every use")]
    Items,
    /// See [`MAX_STEPS`].
    #[error("Fift's loops, definitions and strings take more than {MAX_STEPS} steps")]
    Steps,
}

/// Runs one level of a recursion that the limits bound, but not tightly enough for a small thread's stack.
pub fn descend<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(64 << 10, 1 << 20, level)
}

/// The depth of a block inside one at `depth`.
pub(crate) fn deeper(depth: u16) -> Result<u16, LimitError> {
    if depth < MAX_NESTING { Ok(depth + 1) } else { Err(LimitError::Nesting) }
}
