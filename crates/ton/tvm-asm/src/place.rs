//! Positions in code.

use std::fmt;

/// One occurrence of a cell in a [`CodeTree`](crate::CodeTree): its index in preorder, the root being 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    /// The root cell.
    pub const ROOT: Self = Self(0);
}

/// Bits from the start of a cell as TVM sees it, a dictionary label included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BitOffset(pub u16);

/// The number that a compiler gave a mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MarkId(pub u32);

/// An instruction, or the end of a continuation's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The cell.
    pub node: NodeId,
    /// Where in the cell. The instructions of an inline `PUSHCONT` body are at their offset in the enclosing cell.
    pub offset: BitOffset,
    /// 0 for the instruction that starts here. Otherwise bits end here, and TVM does an implicit `RET` or `JMPREF`:
    /// 1 for the cell's own code, 2 for a `PUSHCONT` body in it, and so on.
    pub end: u8,
}

impl Place {
    /// The instruction that starts at `offset`.
    pub const fn instruction(node: NodeId, offset: u16) -> Self {
        Self { node, offset: BitOffset(offset), end: 0 }
    }

    /// The end of a continuation that is `inline_depth` `PUSHCONT` bodies deep in its cell.
    pub const fn end_of(node: NodeId, offset: u16, inline_depth: u8) -> Self {
        Self { node, offset: BitOffset(offset), end: inline_depth.saturating_add(1) }
    }
}

impl fmt::Display for Place {
    /// `node:offset`, followed by `/end` for an end.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.node.0, self.offset.0)?;
        if self.end > 0 { write!(f, "/{}", self.end) } else { Ok(()) }
    }
}
