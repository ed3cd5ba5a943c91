//! TON's two kinds of dictionary as Patricia tries in cells.
//!
//! Gas is paid for each cell loaded or built, so which cells an operation touches is part of its meaning: a search
//! loads each node on the key's path once, and a change then builds new nodes from the bottom of that path up.

use tycho_types::cell::{Cell, CellBuilder, CellDataBuilder, CellSlice, LoadMode};
use tycho_types::dict::SetMode;
use tycho_vm::{GasConsumer, OwnedCellSlice};

use crate::corrections::depth::build;
use crate::fault::{Fault, Raised};
use crate::label::Label;

/// A key or a part of one.
pub(super) type Bits = CellDataBuilder;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// `Hashmap`: all keys have the same length.
    Fixed,
    /// `PfxHashmap`: no key is a prefix of another, and a bit after each label tells a fork from a leaf.
    PrefixCode,
}

pub(super) struct Trie<'a, 'l> {
    pub(super) root: Option<Cell>,
    /// The length of a key, or its limit in a prefix code.
    pub(super) key_bits: u16,
    pub(super) shape: Shape,
    pub(super) gas: &'a GasConsumer<'l>,
}

/// One end of the keys' order.
#[derive(Clone, Copy)]
pub(super) struct Direction {
    pub(super) upward: bool,
    /// Whether the first bit is a sign.
    pub(super) signed: bool,
}

impl Direction {
    /// The bit at `depth` that leads this way.
    fn bit(self, depth: u16) -> bool {
        self.upward != (self.signed && depth == 0)
    }

    pub(super) fn reversed(self) -> Self {
        Self { upward: !self.upward, ..self }
    }
}

struct Node {
    /// As its parent refers to it, which may be through a library.
    cell: Cell,
    /// Key bits above the label.
    depth: u16,
    label: Label,
    /// Everything after the label.
    body: OwnedCellSlice,
}

impl Node {
    fn label(&self) -> CellSlice<'_> {
        self.label.in_cell(self.body.cell().as_ref())
    }

    /// Key bits down to the end of the label.
    fn end(&self) -> u16 {
        self.depth + self.label.bits()
    }

    fn child(&self, bit: bool) -> Result<Cell, Fault> {
        Ok(self.body.apply().get_reference_cloned(bit.into())?)
    }
}

/// How far a key leads.
struct Path {
    /// The forks passed, from the root down.
    forks: Vec<Node>,
    last: Node,
    /// Key bits that agree with the trie.
    matched: u16,
    /// The value of `last`, if it is a leaf whose whole label was matched.
    value: Option<OwnedCellSlice>,
}

fn tail<'a>(mut bits: CellSlice<'a>, skipped: u16) -> Result<CellSlice<'a>, Fault> {
    bits.skip_first(skipped, 0)?;
    Ok(bits)
}

fn joined(parts: &[CellSlice<'_>]) -> Result<Bits, Fault> {
    let mut bits = Bits::new();
    parts.iter().try_for_each(|part| bits.store_slice_data(part))?;
    Ok(bits)
}

impl Trie<'_, '_> {
    fn load(&self, cell: Cell, depth: u16) -> Result<Node, Fault> {
        let mut body = self.gas.load_cell_as_slice(cell.clone(), LoadMode::Full)?;
        let mut slice = body.apply();
        let label = Label::read(&mut slice, self.key_bits.checked_sub(depth).ok_or(Raised::Dictionary)?)?;
        let is_fork = depth + label.bits() < self.key_bits;
        if self.shape == Shape::Fixed && is_fork && (slice.size_bits(), slice.size_refs()) != (0, 2) {
            return Err(Raised::Dictionary.into());
        }
        body.set_range(slice.range());
        Ok(Node { cell, depth, label, body })
    }

    /// The value in a leaf; `None` for a fork.
    fn value(&self, node: &Node) -> Result<Option<OwnedCellSlice>, Fault> {
        if self.shape == Shape::Fixed {
            return Ok((node.end() == self.key_bits).then(|| node.body.clone()));
        }
        let mut body = node.body.apply();
        match body.load_bit() {
            Ok(false) => Ok(Some(OwnedCellSlice::from((body.range(), node.body.cell().clone())))),
            Ok(true) if (body.size_bits(), body.size_refs()) == (0, 2) && node.end() < self.key_bits => Ok(None),
            _ => Err(Raised::Dictionary.into()),
        }
    }

    /// Follows `key` until it ends, leaves the trie or reaches a leaf. `None` if the trie is empty.
    fn follow(&self, key: CellSlice<'_>) -> Result<Option<Path>, Fault> {
        let Some(root) = self.root.clone() else { return Ok(None) };
        let mut forks = Vec::with_capacity(12);
        let mut last = self.load(root, 0)?;
        loop {
            let common = tail(key, last.depth)?.longest_common_data_prefix(&last.label());
            let matched = last.depth + common.size_bits();
            let value = if matched == last.end() { self.value(&last)? } else { None };
            if matched < last.end() || value.is_some() || matched == key.size_bits() {
                return Ok(Some(Path { forks, last, matched, value }));
            }
            let child = self.load(last.child(key.get_bit(matched)?)?, matched + 1)?;
            forks.push(std::mem::replace(&mut last, child));
        }
    }

    /// The value whose key starts `key`, and that key's length.
    pub(super) fn get(&self, key: CellSlice<'_>) -> Result<Option<(OwnedCellSlice, u16)>, Fault> {
        Ok(self.follow(key)?.and_then(|path| Some((path.value?, path.matched))))
    }

    fn start_node(&self, label: CellSlice<'_>, depth: u16) -> Result<CellBuilder, Fault> {
        let mut node = CellBuilder::new();
        Label::write(label, self.key_bits - depth, &mut node)?;
        Ok(node)
    }

    /// A node with an old body under a new label.
    fn relabel(&self, label: CellSlice<'_>, depth: u16, body: &OwnedCellSlice) -> Result<Cell, Fault> {
        let mut node = self.start_node(label, depth)?;
        node.store_slice(body.apply())?;
        build(node, self.gas)
    }

    fn leaf(&self, key: CellSlice<'_>, depth: u16, value: CellSlice<'_>) -> Result<Cell, Fault> {
        let mut node = self.start_node(tail(key, depth)?, depth)?;
        if self.shape == Shape::PrefixCode {
            node.store_bit_zero()?;
        }
        node.store_slice(value)?;
        build(node, self.gas)
    }

    /// A fork with `child` on the side of `bit`.
    fn fork(&self, label: CellSlice<'_>, depth: u16, bit: bool, child: Cell, sibling: Cell) -> Result<Cell, Fault> {
        let mut node = self.start_node(label, depth)?;
        if self.shape == Shape::PrefixCode {
            node.store_bit_one()?;
        }
        let (left, right) = if bit { (sibling, child) } else { (child, sibling) };
        node.store_reference(left)?;
        node.store_reference(right)?;
        build(node, self.gas)
    }

    /// Hangs `node` under new copies of `forks`, along `key`.
    fn replant(&mut self, forks: &[Node], key: CellSlice<'_>, mut node: Cell) -> Result<(), Fault> {
        for fork in forks.iter().rev() {
            let bit = key.get_bit(fork.end())?;
            node = self.fork(fork.label(), fork.depth, bit, node, fork.child(!bit)?)?;
        }
        self.root = Some(node);
        Ok(())
    }

    /// Returns whether the trie changed, and the value that the key had.
    pub(super) fn set(
        &mut self,
        key: CellSlice<'_>,
        value: CellSlice<'_>,
        mode: SetMode,
    ) -> Result<(bool, Option<OwnedCellSlice>), Fault> {
        if key.size_bits() > self.key_bits {
            return Ok((false, None));
        }
        let Some(Path { forks, last, matched, value: old }) = self.follow(key)? else {
            if mode.can_add() {
                self.root = Some(self.leaf(key, 0, value)?);
            }
            return Ok((mode.can_add(), None));
        };
        let key_ended = matched == key.size_bits();
        let node = if old.is_some() && key_ended && mode.can_replace() {
            self.leaf(key, last.depth, value)?
        } else if old.is_none() && !key_ended && mode.can_add() {
            let (label, kept) = (last.label(), matched - last.depth);
            let leaf = self.leaf(key, matched + 1, value)?;
            let sibling = self.relabel(tail(label, kept + 1)?, matched + 1, &last.body)?;
            self.fork(label.get_prefix(kept, 0), last.depth, key.get_bit(matched)?, leaf, sibling)?
        } else {
            return Ok((false, old));
        };
        self.replant(&forks, key, node)?;
        Ok((true, old))
    }

    /// Returns the value that the key had.
    pub(super) fn remove(&mut self, key: CellSlice<'_>) -> Result<Option<OwnedCellSlice>, Fault> {
        let path = if key.size_bits() <= self.key_bits { self.follow(key)? } else { None };
        let Some(Path { mut forks, value: old @ Some(_), .. }) = path.filter(|path| path.matched == key.size_bits())
        else {
            return Ok(None);
        };
        let Some(parent) = forks.pop() else {
            self.root = None;
            return Ok(old);
        };
        let other_side = !key.get_bit(parent.end())?;
        let sibling = self.load(parent.child(other_side)?, parent.end() + 1)?;
        let mut label = joined(&[parent.label()])?;
        label.store_bit(other_side)?;
        label.store_slice_data(sibling.label())?;
        let merged = self.relabel(label.as_data_slice(), parent.depth, &sibling.body)?;
        self.replant(&forks, key, merged)?;
        Ok(old)
    }

    /// The last entry in `direction`.
    pub(super) fn extreme(&self, direction: Direction) -> Result<Option<(Bits, OwnedCellSlice)>, Fault> {
        self.root.clone().map(|root| self.extreme_below(root, Bits::new(), direction)).transpose()
    }

    fn extreme_below(&self, mut cell: Cell, mut key: Bits, to: Direction) -> Result<(Bits, OwnedCellSlice), Fault> {
        loop {
            let node = self.load(cell, key.size_bits())?;
            key.store_slice_data(node.label())?;
            if node.end() == self.key_bits {
                return Ok((key, node.body));
            }
            key.store_bit(to.bit(node.end()))?;
            cell = node.child(to.bit(node.end()))?;
        }
    }

    /// The first entry after `key` in `direction`, or at it if `inclusive`.
    pub(super) fn nearest(
        &self,
        key: CellSlice<'_>,
        direction: Direction,
        inclusive: bool,
    ) -> Result<Option<(Bits, OwnedCellSlice)>, Fault> {
        let Some(Path { forks, last, matched, value }) = self.follow(key)? else { return Ok(None) };
        let is_behind = |depth| key.get_bit(depth).is_ok_and(|bit| bit != direction.bit(depth));
        let above = |depth| joined(&[key.get_prefix(depth, 0)]);
        let (subtree, prefix) = match value {
            Some(value) if inclusive => return Ok(Some((above(matched)?, value))),
            // The node is loaded, and paid for, a second time.
            None if is_behind(matched) => (last.cell, above(last.depth)?),
            _ => {
                let Some(fork) = forks.iter().rfind(|fork| is_behind(fork.end())) else { return Ok(None) };
                let mut prefix = above(fork.end())?;
                prefix.store_bit(direction.bit(fork.end()))?;
                (fork.child(direction.bit(fork.end()))?, prefix)
            }
        };
        self.extreme_below(subtree, prefix, direction.reversed()).map(Some)
    }

    /// Keeps the entries whose keys start with `prefix`, and takes it off them if `strip`.
    pub(super) fn narrow(&mut self, prefix: CellSlice<'_>, strip: bool) -> Result<(), Fault> {
        if prefix.is_data_empty() {
            return Ok(());
        }
        match self.follow(prefix)? {
            Some(Path { last, matched, .. }) if matched == prefix.size_bits() => {
                if strip || last.depth > 0 {
                    let label = joined(&[prefix.get_prefix(last.depth, 0), last.label()])?;
                    let depth = if strip { matched } else { 0 };
                    self.root = Some(self.relabel(tail(label.as_data_slice(), depth)?, depth, &last.body)?);
                }
            }
            _ => self.root = None,
        }
        Ok(())
    }
}
