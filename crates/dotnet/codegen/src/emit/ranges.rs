//! Where the variables that `Bind`s place are, from what the written code does to its locals.
//!
//! A part of a variable is in a local from a `Bind` whose value that local is sure to hold, until the local is written,
//! the part is bound again, or the collector may have freed what it refers to.
//! Where paths meet, only what all of them agree on remains.

use rustc_hash::FxHashMap;

use super::sparse::Sparse;
use super::{Moment, Place, VariableRange};
use crate::ir::{Access, BlockId, List, Ty, Value, VariableId};

/// A part of a variable: which, where in it, and what.
pub type Part = (VariableId, u32, Access);

/// Something that happens in a function, in the order of its code.
#[derive(Clone, Debug)]
pub enum Event {
    /// The code of a block starts.
    Enter(BlockId),
    /// Control may leave a block here.
    Exit(BlockId),
    /// Code starts that follows the block's last `Exit`.
    Leave(BlockId),
    /// Control may go from here to a block.
    Reach(BlockId),
    /// A local gets a value.
    Set(u32, Value),
    /// A local gets a new name for what it holds.
    Rename(u32, Value),
    /// A call may free the objects of all locals but these, which ascend.
    Collect(Vec<u32>),
    /// A part is bound to a value, which is at that place if anywhere.
    Bind(Part, Option<(Value, Place)>),
}

#[derive(Clone)]
struct State {
    parts: Sparse<Place>,
    locals: Sparse<Value>,
}

struct Tracker<'a> {
    types: &'a List<Value, Ty>,
    parts: Vec<Part>,
    numbers: FxHashMap<Part, usize>,
    /// For each part, the others that share bytes with it.
    overlaps: Vec<Vec<usize>>,
    entries: FxHashMap<BlockId, State>,
    exits: FxHashMap<BlockId, Option<State>>,
    /// `None` in code that nothing is known to reach yet.
    state: Option<State>,
    changed: bool,
}

/// The ranges of a function with so many locals, whose first event is to reach its entry. They ascend for each part.
pub fn ranges(events: &[(Moment, Event)], types: &List<Value, Ty>, locals: usize, end: Moment) -> Vec<VariableRange> {
    let (mut parts, mut numbers) = (Vec::new(), FxHashMap::default());
    let mut by_variable: FxHashMap<VariableId, Vec<usize>> = FxHashMap::default();
    for (_, event) in events {
        if let Event::Bind(part, _) = *event {
            numbers.entry(part).or_insert_with(|| {
                by_variable.entry(part.0).or_default().push(parts.len());
                parts.push(part);
                parts.len() - 1
            });
        }
    }
    let overlap = |a: Part, b: Part| a != b && a.1 < b.1 + b.2.size() && b.1 < a.1 + a.2.size();
    let overlaps = (parts.iter())
        .map(|&part| by_variable[&part.0].iter().copied().filter(|&other| overlap(part, parts[other])).collect())
        .collect();
    let start = State { parts: Sparse::new(parts.len()), locals: Sparse::new(locals) };
    let mut tracker = Tracker {
        types,
        parts,
        numbers,
        overlaps,
        entries: FxHashMap::default(),
        exits: FxHashMap::default(),
        state: None,
        changed: true,
    };
    while std::mem::take(&mut tracker.changed) {
        tracker.state = Some(start.clone());
        events.iter().for_each(|(_, event)| tracker.step(event));
    }

    let (nowhere, mut shown) = (start.parts.clone(), start.parts.clone());
    tracker.state = Some(start);
    let mut ranges: Vec<VariableRange> = Vec::new();
    // The range of each part that is still open.
    let mut open: Vec<Option<usize>> = vec![None; tracker.parts.len()];
    for (index, &(moment, ref event)) in events.iter().enumerate() {
        tracker.step(event);
        if events.get(index + 1).is_some_and(|next| next.0 == moment) || moment == end {
            continue;
        }
        let places = tracker.state.as_ref().map_or(&nowhere, |state| &state.parts);
        for number in shown.differences(places) {
            if let Some(range) = open[number].take() {
                ranges[range].range.end = moment;
            }
            if let Some(place) = places.get(number) {
                let (variable, offset, access) = tracker.parts[number];
                open[number] = Some(ranges.len());
                ranges.push(VariableRange { variable, offset, access, range: moment..end, place });
            }
        }
        shown.clone_from(places);
    }
    ranges
}

impl Tracker<'_> {
    fn step(&mut self, event: &Event) {
        match (event, &mut self.state) {
            (&Event::Enter(block), state) => *state = self.entries.get(&block).cloned(),
            (&Event::Exit(block), state) => _ = self.exits.insert(block, state.clone()),
            (&Event::Leave(block), state) => state.clone_from(&self.exits[&block]),
            (_, None) => {}
            (&Event::Reach(block), Some(state)) => match self.entries.get_mut(&block) {
                Some(entry) => {
                    self.changed |= entry.parts.meet(&state.parts) | entry.locals.meet(&state.locals);
                }
                None => {
                    self.entries.insert(block, state.clone());
                    self.changed = true;
                }
            },
            (&Event::Set(local, value), Some(state)) => {
                state.locals.set(local as usize, Some(value));
                state.parts.remove_if(|_, place| place == Place::Local(local));
            }
            (&Event::Rename(local, value), Some(state)) => state.locals.set(local as usize, Some(value)),
            (Event::Collect(kept), Some(State { parts, locals })) => {
                let is_kept = |local: u32| kept.binary_search(&local).is_ok();
                locals.remove_if(|local, value| self.types[value].is_traced() && !is_kept(local as u32));
                // What a local is still known to hold is alive or is no reference.
                let is_stale =
                    |place| matches!(place, Place::Local(it) if !is_kept(it) && locals.get(it as usize).is_none());
                parts.remove_if(|number, place| self.parts[number].2.ty().is_traced() && is_stale(place));
            }
            (&Event::Bind(part, bound), Some(state)) => {
                let number = self.numbers[&part];
                self.overlaps[number].iter().for_each(|&other| state.parts.set(other, None));
                let holds = |&(value, place): &(Value, Place)| match place {
                    Place::Local(local) => state.locals.get(local as usize) == Some(value),
                    _ => true,
                };
                state.parts.set(number, bound.filter(holds).map(|(_, place)| place));
            }
        }
    }
}
