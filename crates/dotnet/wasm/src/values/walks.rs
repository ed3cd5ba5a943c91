//! The collections whose items do not lie side by side, listed in the order in which `foreach` gives them.
//!
//! A walk always starts at the first item, and stops once it has as many as were asked for. Each object that it visits
//! takes from a fixed allowance, so it also ends in damaged memory.

use stackmark_map::target::State;
use stackmark_map::{TypeId, WalkedView};

use super::Viewer;
use super::collections::{Items, MOST_VISITED};
use super::form::Located;
use super::place::{Gap, Place};

/// A tree's walk visits each node and its two children.
const MOST_OBJECTS: u32 = 4 * MOST_VISITED;

/// A field or an item: its declared type, and its place.
type Slot = (TypeId, Place);

pub(super) struct Element {
    pub key: Option<Slot>,
    pub value: Slot,
}

/// Why a walk ends before its collection does.
enum Halt {
    /// It has found or visited as much as it may.
    Enough,
    Gap(Gap),
}

impl From<Gap> for Halt {
    fn from(gap: Gap) -> Self {
        Self::Gap(gap)
    }
}

type Walked<T = ()> = Result<T, Halt>;

struct Walk<'a> {
    viewer: Viewer<'a>,
    found: Vec<Element>,
    wanted: usize,
    allowance: u32,
}

impl<'a> Viewer<'a> {
    /// The first elements, as far as they can be read.
    pub(super) fn walk(self, view: WalkedView, collection: &Located, wanted: usize) -> Vec<Element> {
        let mut walk = self.start(wanted);
        let _ = walk.through(view, collection);
        walk.found
    }

    /// Absent if the collection does not keep its count, and is too long to walk through.
    pub(super) fn count(self, view: WalkedView, collection: &Located) -> Result<Option<u32>, Gap> {
        match self.start(usize::MAX).count(view, collection) {
            Ok(count) => Ok(Some(count)),
            Err(Halt::Enough) => Ok(None),
            Err(Halt::Gap(gap)) => Err(gap),
        }
    }

    fn start(self, wanted: usize) -> Walk<'a> {
        Walk { viewer: self, found: Vec::new(), wanted: wanted.min(MOST_VISITED as usize), allowance: MOST_OBJECTS }
    }
}

impl Walk<'_> {
    fn count(&mut self, view: WalkedView, whole: &Located) -> Walked<u32> {
        use WalkedView as View;
        match view {
            View::LinkedList | View::SortedSet => self.length(whole, "count"),
            View::SortedList => self.length(whole, "_size"),
            View::OrderedDictionary
            | View::ImmutableSortedDictionary
            | View::ImmutableHashSet
            | View::ImmutableDictionary => self.length(whole, "_count"),
            View::SortedDictionary => self.follow(whole, "_set")?.map_or(Ok(0), |set| self.length(&set, "count")),
            View::ImmutableList => self.follow(whole, "_root")?.map_or(Ok(0), |root| self.length(&root, "_count")),
            View::FrozenSet | View::FrozenDictionary => Ok(self.frozen_keys(whole)?.count),
            View::ConcurrentDictionary => {
                let Some(tables) = self.follow(whole, "_tables")? else { return Ok(0) };
                let counts = self.array(&tables, "_countPerLock")?;
                let count = |index| self.viewer.length(&self.item(&counts, index).1);
                Ok((0..counts.count.min(MOST_VISITED))
                    .try_fold(0, |sum: u32, index| count(index).map(|it| sum.saturating_add(it)))?)
            }
            View::ConcurrentQueue
            | View::ConcurrentStack
            | View::ConcurrentBag
            | View::ImmutableStack
            | View::ImmutableQueue => self.through(view, whole).map(|()| self.found.len() as u32),
        }
    }

    fn through(&mut self, view: WalkedView, whole: &Located) -> Walked {
        use WalkedView as View;
        match view {
            View::LinkedList => {
                // The nodes form a ring.
                self.wanted = self.wanted.min(self.length(whole, "count")? as usize);
                self.chain(whole, ["head", "next"], |walk, node| walk.add(None, walk.slot(node, "item")?))
            }
            View::SortedSet => self.sorted_tree(whole, |walk, item| walk.add(None, item)),
            View::SortedDictionary => {
                self.follow(whole, "_set")?.map_or(Ok(()), |set| self.sorted_tree(&set, Self::add_pair))
            }
            View::SortedList => {
                let keys = self.array(whole, "keys")?;
                self.side_by_side(
                    whole,
                    &Items { count: keys.count.min(self.length(whole, "_size")?), ..keys },
                    "values",
                )
            }
            View::OrderedDictionary => {
                let entries = self.array(whole, "_entries")?;
                let count = entries.count.min(self.length(whole, "_count")?);
                (0..count).try_for_each(|index| self.add_pair(self.item(&entries, index)))
            }
            View::ConcurrentDictionary => self.concurrent_dictionary(whole),
            View::ConcurrentQueue => self.chain(whole, ["_head", "_nextSegment"], Self::queue_segment),
            View::ConcurrentStack => {
                self.chain(whole, ["_head", "_next"], |walk, node| walk.add(None, walk.slot(node, "_value")?))
            }
            View::ConcurrentBag => self.chain(whole, ["_workStealingQueues", "_nextQueue"], Self::bag_queue),
            View::ImmutableList => {
                self.immutable_tree(whole, "_root", |walk, node| walk.add(None, walk.slot(node, "_key")?))
            }
            View::ImmutableSortedDictionary => self.immutable_tree(whole, "_root", Self::add_node),
            View::ImmutableHashSet => self.immutable_buckets(whole, |walk, item| walk.add(None, item)),
            View::ImmutableDictionary => self.immutable_buckets(whole, Self::add_pair),
            View::ImmutableStack => {
                self.immutable_stack(Some(whole.clone()))?.into_iter().try_for_each(|item| self.add(None, item))
            }
            View::ImmutableQueue => {
                let (front, back) = (self.follow(whole, "_forwards")?, self.follow(whole, "_backwards")?);
                let (front, back) = (self.immutable_stack(front)?, self.immutable_stack(back)?);
                front.into_iter().chain(back.into_iter().rev()).try_for_each(|item| self.add(None, item))
            }
            View::FrozenSet => {
                let items = self.frozen_keys(whole)?;
                (0..items.count).try_for_each(|index| self.add(None, self.item(&items, index)))
            }
            View::FrozenDictionary => {
                let keys = self.frozen_keys(whole)?;
                self.side_by_side(whole, &keys, "_values")
            }
        }
    }

    fn concurrent_dictionary(&mut self, whole: &Located) -> Walked {
        let Some(tables) = self.follow(whole, "_tables")? else { return Ok(()) };
        let buckets = self.array(&tables, "_buckets")?;
        for index in 0..buckets.count {
            self.chain(&in_place(self.item(&buckets, index)), ["_node", "_next"], Self::add_node)?;
        }
        Ok(())
    }

    /// A slot holds an item exactly if its sequence number is one past its position.
    fn queue_segment(&mut self, segment: &Located) -> Walked {
        let slots = self.array(segment, "_slots")?;
        let head = self.word(&in_place(self.slot(segment, "_headAndTail")?), "Head")?;
        for position in (0..slots.count).map(|distance| head.wrapping_add(distance)) {
            let slot = in_place(self.item(&slots, position % slots.count));
            if self.word(&slot, "SequenceNumber")? != position.wrapping_add(1) {
                break;
            }
            self.add(None, self.slot(&slot, "Item")?)?;
        }
        Ok(())
    }

    /// The latest item comes first.
    fn bag_queue(&mut self, queue: &Located) -> Walked {
        let (items, head) = (self.array(queue, "_array")?, self.word(queue, "_headIndex")?);
        let count = self.word(queue, "_tailIndex")?.wrapping_sub(head).min(items.count);
        (0..count)
            .rev()
            .try_for_each(|distance| self.add(None, self.item(&items, head.wrapping_add(distance) % items.count)))
    }

    fn sorted_tree(&mut self, set: &Located, visit: impl Fn(&mut Self, Slot) -> Walked) -> Walked {
        let root = self.follow(set, "root")?;
        self.in_order(
            root,
            |walk, node| walk.follow(node, "Left"),
            |walk, node| {
                visit(walk, walk.slot(node, "Item")?)?;
                walk.follow(node, "Right")
            },
        )
    }

    fn immutable_tree(&mut self, owner: &Located, root: &str, visit: impl Fn(&mut Self, &Located) -> Walked) -> Walked {
        let root = self.immutable_node(owner, root)?;
        self.in_order(
            root,
            |walk, node| walk.immutable_node(node, "_left"),
            |walk, node| {
                visit(walk, node)?;
                walk.immutable_node(node, "_right")
            },
        )
    }

    /// Absent if it is the empty node, which stands in for null and has no children.
    fn immutable_node(&mut self, owner: &Located, name: &str) -> Walked<Option<Located>> {
        let Some(node) = self.follow(owner, name)? else { return Ok(None) };
        Ok((self.word(&node, "_left")? != 0).then_some(node))
    }

    /// A bucket has one item of its own, and a list of those with the same hash.
    fn immutable_buckets(&mut self, whole: &Located, visit: impl Fn(&mut Self, Slot) -> Walked) -> Walked {
        self.immutable_tree(whole, "_root", |walk, node| {
            let bucket = in_place(walk.slot(node, "_value")?);
            visit(walk, walk.slot(&bucket, "_firstValue")?)?;
            walk.immutable_tree(&bucket, "_additionalElements", |walk, node| visit(walk, walk.slot(node, "_key")?))
        })
    }

    /// From the top. The empty stack is the one without a tail.
    fn immutable_stack(&mut self, mut stack: Option<Located>) -> Walked<Vec<Slot>> {
        let mut items = Vec::new();
        while let Some(top) = stack {
            stack = self.follow(&top, "_tail")?;
            if stack.is_some() {
                items.push(self.slot(&top, "_head")?);
            }
        }
        Ok(items)
    }

    /// Integers are their own hashes, and are not stored twice. An empty collection has no fields at all.
    fn frozen_keys(&mut self, whole: &Located) -> Walked<Items> {
        if let Some(name) = ["_keys", "_items"].into_iter().find(|name| self.slot(whole, name).is_ok()) {
            return self.array(whole, name);
        }
        match self.slot(whole, "_hashTable") {
            Ok(table) => self.array(&in_place(table), "HashCodes"),
            Err(_) if self.viewer.fields(whole.ty).iter().all(|field| field.name == "Comparer") => Ok(no_items(whole)),
            Err(halt) => Err(halt),
        }
    }

    fn side_by_side(&mut self, whole: &Located, keys: &Items, values: &str) -> Walked {
        let values = if keys.count == 0 { no_items(whole) } else { self.array(whole, values)? };
        (0..keys.count.min(values.count))
            .try_for_each(|index| self.add(Some(self.item(keys, index)), self.item(&values, index)))
    }

    /// `visit` gives the node's right child.
    fn in_order(
        &mut self,
        mut next: Option<Located>,
        left: impl Fn(&mut Self, &Located) -> Walked<Option<Located>>,
        visit: impl Fn(&mut Self, &Located) -> Walked<Option<Located>>,
    ) -> Walked {
        let mut above = Vec::new();
        loop {
            while let Some(node) = next {
                next = left(self, &node)?;
                above.push(node);
            }
            let Some(node) = above.pop() else { return Ok(()) };
            next = visit(self, &node)?;
        }
    }

    /// The objects from the owner's field `first` on, each of which has the following one in its field `next`.
    fn chain(
        &mut self,
        owner: &Located,
        [first, next]: [&str; 2],
        visit: impl Fn(&mut Self, &Located) -> Walked,
    ) -> Walked {
        let mut link = self.follow(owner, first)?;
        while let Some(node) = link {
            visit(self, &node)?;
            link = self.follow(&node, next)?;
        }
        Ok(())
    }

    fn add(&mut self, key: Option<Slot>, value: Slot) -> Walked {
        if self.found.len() == self.wanted {
            return Err(Halt::Enough);
        }
        self.found.push(Element { key, value });
        Ok(())
    }

    /// A struct with a key and a value.
    fn add_pair(&mut self, pair: Slot) -> Walked {
        let pair = in_place(pair);
        self.add(Some(self.slot(&pair, "key")?), self.slot(&pair, "value")?)
    }

    /// An object with a key and a value.
    fn add_node(&mut self, node: &Located) -> Walked {
        self.add(Some(self.slot(node, "_key")?), self.slot(node, "_value")?)
    }

    fn slot(&self, owner: &Located, name: &str) -> Walked<Slot> {
        Ok(self.viewer.field(owner.ty, &owner.place, name)?)
    }

    fn item(&self, items: &Items, index: u32) -> Slot {
        (items.element, self.viewer.item(items, index))
    }

    /// The object that a field refers to, if any.
    fn follow(&mut self, owner: &Located, name: &str) -> Walked<Option<Located>> {
        self.allowance = self.allowance.checked_sub(1).ok_or(Halt::Enough)?;
        let (ty, place) = self.slot(owner, name)?;
        Ok(self.viewer.locate(ty, &place)?)
    }

    fn array(&self, owner: &Located, name: &str) -> Walked<Items> {
        match self.viewer.reference(&self.slot(owner, name)?.1)? {
            (0, _) => Ok(no_items(owner)),
            (address, state) => Ok(self.viewer.array(address, state)?),
        }
    }

    fn word(&self, owner: &Located, name: &str) -> Walked<u32> {
        Ok(self.viewer.number(&self.slot(owner, name)?.1, 4)?.0 as u32)
    }

    fn length(&self, owner: &Located, name: &str) -> Walked<u32> {
        Ok(self.viewer.length(&self.slot(owner, name)?.1)?)
    }
}

/// The struct that a slot holds.
fn in_place((ty, place): Slot) -> Located {
    Located { ty, place, is_boxed: false }
}

fn no_items(owner: &Located) -> Items {
    Items::new(owner.ty, 0, 0, State::Live)
}
