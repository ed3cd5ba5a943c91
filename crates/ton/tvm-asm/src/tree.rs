//! A cell graph as a tree, in which identical cells are different nodes.

use tycho_types::cell::{Cell, CellSlice};

use crate::limits::{LimitError, MAX_CELL_DEPTH, MAX_NODES, MAX_TREE_BITS};
use crate::place::NodeId;

/// The unshared tree of a root cell. Every occurrence of a cell is a node, be it code, data or a dictionary's fork.
///
/// Methods that take a [`NodeId`] panic if it is not below [`len`](Self::len); [`get`](Self::get) does not.
#[derive(Clone, Debug)]
pub struct CodeTree {
    nodes: Vec<Node>,
}

#[derive(Clone, Debug)]
struct Node {
    cell: Cell,
    parent: Option<NodeId>,
    children: [NodeId; 4],
}

impl CodeTree {
    /// Numbers the cells under `root`, stopping as soon as there are too many.
    pub fn new(root: &Cell) -> Result<Self, LimitError> {
        if root.repr_depth() > MAX_CELL_DEPTH {
            return Err(LimitError::CellDepth);
        }
        let mut nodes: Vec<Node> = Vec::new();
        let mut bits = 0;
        let mut pending = vec![(root.clone(), None::<NodeId>, 0)];
        while let Some((cell, parent, index)) = pending.pop() {
            bits += usize::from(cell.bit_len());
            if nodes.len() == MAX_NODES {
                return Err(LimitError::Nodes);
            } else if bits > MAX_TREE_BITS {
                return Err(LimitError::Bits);
            }
            let id = NodeId(nodes.len() as u32);
            if let Some(parent) = parent {
                nodes[parent.0 as usize].children[usize::from(index)] = id;
            }
            let indexes = (0..cell.reference_count()).rev();
            pending.extend(indexes.filter_map(|index| Some((cell.reference_cloned(index)?, Some(id), index))));
            nodes.push(Node { cell, parent, children: [NodeId::ROOT; 4] });
        }
        Ok(Self { nodes })
    }

    /// The number of nodes, at least 1.
    #[expect(clippy::len_without_is_empty, reason = "a tree always has its root")]
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Every node, in preorder.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> + ExactSizeIterator + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    /// The root cell.
    pub fn root(&self) -> &Cell {
        self.cell(NodeId::ROOT)
    }

    /// The cell at a node that may come from outside.
    pub fn get(&self, node: NodeId) -> Option<&Cell> {
        self.nodes.get(node.0 as usize).map(|node| &node.cell)
    }

    /// The cell at a node.
    pub fn cell(&self, node: NodeId) -> &Cell {
        &self.nodes[node.0 as usize].cell
    }

    /// The nodes of the cell's references, in order.
    pub fn children(&self, node: NodeId) -> &[NodeId] {
        let node = &self.nodes[node.0 as usize];
        &node.children[..usize::from(node.cell.reference_count())]
    }

    /// The node that refers to this one; `None` for the root.
    pub fn parent(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node.0 as usize].parent
    }

    /// The whole cell as code; `None` for an exotic cell, which never is.
    pub(crate) fn code(&self, node: NodeId) -> Option<CellSlice<'_>> {
        let cell = self.cell(node).as_ref();
        (!cell.is_exotic()).then(|| CellSlice::new_allow_exotic(cell))
    }

    /// The nodes of the references in `part`, a slice of the cell at `node`.
    pub(crate) fn children_in(&self, node: NodeId, part: &CellSlice<'_>) -> &[NodeId] {
        &self.children(node)[usize::from(part.offset_refs())..][..usize::from(part.size_refs())]
    }
}
