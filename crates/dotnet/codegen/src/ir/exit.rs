//! The ways that a block ends.

use super::{BlockId, Value};

/// A way to a block of the same root or funclet.
#[derive(Clone, Debug, PartialEq)]
pub struct Edge {
    /// The block.
    pub to: BlockId,
    /// A value for each of its parameters.
    pub arguments: Vec<Value>,
}

impl From<BlockId> for Edge {
    fn from(to: BlockId) -> Self {
        Self { to, arguments: Vec::new() }
    }
}

/// How a block ends.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Exit {
    /// Goes on.
    Jump(Edge),
    /// Takes the first edge if an `I32` is not 0, and otherwise the second.
    Branch(Value, [Edge; 2]),
    /// Takes the edge that an `I32` numbers, or the last if it is past them.
    Switch(Value, Vec<Edge>),
    /// Leaves the root or funclet.
    Return(Option<Value>),
    /// Starts the second pass of an exception, with wasm's `throw`. The block has no landing.
    Raise,
    /// Goes on with the second pass in the caller, with `throw_ref`. Only reached from a landing, and has none.
    Resume,
    /// Is never reached, as after a call that always throws.
    #[default]
    Unreachable,
}

impl Exit {
    /// Where it may go.
    pub fn edges(&self) -> &[Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_ref(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch(_, edges) => edges,
            _ => &[],
        }
    }

    /// As [`Exit::edges`], to change them.
    pub fn edges_mut(&mut self) -> &mut [Edge] {
        match self {
            Self::Jump(edge) => std::slice::from_mut(edge),
            Self::Branch(_, edges) => edges,
            Self::Switch(_, edges) => edges,
            _ => &mut [],
        }
    }

    /// Visits the values that it uses, the edges' arguments included.
    pub fn operands(&self, mut visit: impl FnMut(&Value)) {
        if let Self::Branch(value, _) | Self::Switch(value, _) | Self::Return(Some(value)) = self {
            visit(value);
        }
        self.edges().iter().flat_map(|edge| &edge.arguments).for_each(visit);
    }

    /// As [`Exit::operands`], to change them.
    pub fn operands_mut(&mut self, mut visit: impl FnMut(&mut Value)) {
        if let Self::Branch(value, _) | Self::Switch(value, _) | Self::Return(Some(value)) = self {
            visit(value);
        }
        self.edges_mut().iter_mut().flat_map(|edge| &mut edge.arguments).for_each(visit);
    }
}
