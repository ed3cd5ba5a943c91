//! Gives everything in laid-out code its place in the tree, once for each use.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tycho_types::cell::{Cell, Size};

use crate::assembly::{Assembly, Block, Guard, Item, Linkage, Mark, Op, Procedure};
use crate::code::{Code, Emitted, Entry, Held, Method, Methods, Spot};
use crate::dictionary::Dictionary;
use crate::error::ErrorKind;
use crate::limits::descend;
use crate::place::{NodeId, Place};
use crate::tree::CodeTree;

/// Builds the root cell and the block tree. A program's dispatcher is no block of its source, even if the source has
/// built it anew around procedures from the dictionary.
pub(crate) fn place(code: &Code) -> Result<Assembly, ErrorKind> {
    let root = code.cell()?;
    let tree = CodeTree::new(&root)?;
    let mut placer = Placer { tree: &tree, procedures: Vec::new(), has_moved_methods: false };
    let body = placer.continuation(code, Anchor::cell(NodeId::ROOT), Linkage::Root);
    let Placer { mut procedures, has_moved_methods, .. } = placer;
    if !has_moved_methods && !matches!(code.entries.as_slice(), [Entry::Op(Emitted { word: "}END>", .. })]) {
        procedures.insert(0, Procedure { name: None, method_id: None, body });
    }
    Ok(Assembly { root, tree, procedures })
}

/// The assembly of a cell that was given as data, and so has no blocks.
pub(crate) fn place_cell(root: Cell) -> Result<Assembly, ErrorKind> {
    Ok(Assembly { tree: CodeTree::new(&root)?, root, procedures: Vec::new() })
}

/// A position in the tree, and how many `PUSHCONT` bodies deep it is in its cell.
#[derive(Clone, Copy)]
struct Anchor {
    node: NodeId,
    before: Size,
    inline: u8,
}

impl Anchor {
    fn cell(node: NodeId) -> Self {
        Self { node, before: Size::ZERO, inline: 0 }
    }

    fn after(self, size: Size) -> Self {
        Self { before: self.before + size, ..self }
    }

    fn instruction(self) -> Place {
        Place::instruction(self.node, self.before.bits)
    }

    fn end(self) -> Place {
        Place::end_of(self.node, self.before.bits, self.inline)
    }
}

/// Where each cell of a block's chain starts.
struct Chain {
    starts: SmallVec<[Anchor; 4]>,
    end: Place,
}

impl Chain {
    fn at(&self, spot: Spot) -> Anchor {
        self.starts[usize::from(spot.cell)].after(spot.before)
    }
}

struct Placer<'a> {
    tree: &'a CodeTree,
    procedures: Vec<Procedure>,
    has_moved_methods: bool,
}

impl Placer<'_> {
    /// The cell that is the next reference at `anchor`.
    fn child(&self, anchor: Anchor) -> NodeId {
        self.tree.children(anchor.node)[usize::from(anchor.before.refs)]
    }

    fn chain(&self, code: &Code, start: Anchor) -> Chain {
        let (mut starts, mut current) = (SmallVec::new(), start);
        let (last, linked) = code.chain.split_last().expect("a block has a cell");
        for size in linked {
            starts.push(current);
            current = Anchor::cell(self.child(current.after(Size { bits: 0, refs: size.refs - 1 })));
        }
        starts.push(current);
        Chain { starts, end: current.after(*last).end() }
    }

    fn continuation(&mut self, code: &Code, start: Anchor, linkage: Linkage) -> Block {
        let chain = self.chain(code, start);
        Block { items: self.items(code, &chain, &mut { chain.end }, None), end: Some(chain.end), linkage }
    }

    /// Walks backwards, so that `next` is always the place that a mark lands on.
    fn items(&mut self, code: &Code, chain: &Chain, next: &mut Place, guard: Option<Guard>) -> Vec<Item> {
        descend(|| {
            let mut items = Vec::with_capacity(code.entries.len());
            for entry in code.entries.iter().rev() {
                match entry {
                    &Entry::Mark(id) => items.push(Item::Mark(Mark { id, place: *next, guard })),
                    Entry::Op(op) if op.instructions.is_empty() && op.held.is_empty() => {}
                    Entry::Op(op) => items.push(Item::Op(self.op(op, chain, next, guard))),
                }
            }
            items.reverse();
            items
        })
    }

    fn op(&mut self, op: &Emitted, chain: &Chain, next: &mut Place, guard: Option<Guard>) -> Op {
        let mut places = SmallVec::new();
        for &spot in &op.instructions {
            places.push(chain.at(spot).instruction());
        }
        *next = places.first().copied().unwrap_or(*next);
        let mut blocks = Vec::with_capacity(op.held.len());
        for held in &op.held {
            blocks.extend(self.block(held, chain, next, guard));
        }
        Op { word: op.word, construct: op.construct, line: op.line, places, blocks, callee: op.callee.clone() }
    }

    fn block(&mut self, held: &Held, outer: &Chain, next: &mut Place, guard: Option<Guard>) -> Option<Block> {
        Some(match held {
            Held::Inline(spot, code) => {
                let start = outer.at(*spot);
                self.continuation(code, Anchor { inline: start.inline + 1, ..start }, Linkage::Inline)
            }
            Held::Referenced(spot, code) => {
                self.continuation(code, Anchor::cell(self.child(outer.at(*spot))), Linkage::Referenced)
            }
            Held::Pasted(spot, code) => {
                let chain = self.chain(code, outer.at(*spot));
                // A pasted chain of cells never comes back to the code after it.
                if code.is_split() {
                    *next = chain.end;
                }
                Block { items: self.items(code, &chain, next, guard), end: None, linkage: Linkage::Pasted }
            }
            Held::Elided(guard, code) => {
                let items = self.items(code, outer, &mut { *next }, Some(*guard));
                Block { items, end: None, linkage: Linkage::Elided(*guard) }
            }
            Held::Methods(spot, methods) => {
                self.methods(methods, self.child(outer.at(*spot)));
                return None;
            }
            Held::Method(spot, method) => {
                self.has_moved_methods = true;
                self.method(method, outer.at(*spot));
                return None;
            }
        })
    }

    fn methods(&mut self, methods: &Methods, root: NodeId) {
        let dictionary = Dictionary::read(self.tree, root, methods.keys).expect("the dictionary was built from these");
        let leaves: FxHashMap<_, _> = dictionary.leaves.iter().map(|leaf| (leaf.key, leaf)).collect();
        for method in methods.live() {
            let leaf = leaves[&method.id];
            self.method(method, Anchor::cell(leaf.node).after(leaf.code.offset()));
        }
    }

    fn method(&mut self, method: &Method, value: Anchor) {
        let start = if method.routine.is_behind_ref { Anchor::cell(self.child(value)) } else { value };
        let body = self.continuation(&method.routine.code, start, Linkage::Root);
        self.procedures.push(Procedure { name: method.name.clone(), method_id: Some(method.id), body });
    }
}
