//! Where the variables that `Bind`s place are, from what the written code does to its locals.
//!
//! A part of a variable is in a local from a `Bind` whose value that local is sure to hold, until the local is written,
//! the part is bound again, or the collector may have freed what it refers to.
//! Where paths meet, only what all of them agree on remains.

use rustc_hash::FxHashMap;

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
    /// A call may free the objects of all locals but these.
    Collect(Vec<u32>),
    /// A part is bound to a value, which is at that place if anywhere.
    Bind(Part, Option<(Value, Place)>),
}

#[derive(Clone)]
struct State {
    parts: Vec<Option<Place>>,
    locals: Vec<Option<Value>>,
}

/// Forgets what `other` does not confirm. Returns whether there was any.
fn meet<T: PartialEq>(known: &mut [Option<T>], other: &[Option<T>]) -> bool {
    let differing = known.iter_mut().zip(other).filter(|(known, other)| known.is_some() && **known != **other);
    differing.map(|(known, _)| *known = None).count() > 0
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
    let start = State { parts: vec![None; parts.len()], locals: vec![None; locals] };
    let (entries, exits) = Default::default();
    let mut tracker = Tracker { types, parts, numbers, overlaps, entries, exits, state: None, changed: true };
    while std::mem::take(&mut tracker.changed) {
        tracker.state = Some(start.clone());
        events.iter().for_each(|(_, event)| tracker.step(event));
    }

    tracker.state = Some(start);
    let mut ranges: Vec<VariableRange> = Vec::new();
    // The latest range of each part, and whether it is still open.
    let mut latest: Vec<Option<(usize, bool)>> = vec![None; tracker.parts.len()];
    for (index, &(moment, ref event)) in events.iter().enumerate() {
        tracker.step(event);
        if events.get(index + 1).is_some_and(|next| next.0 == moment) || moment == end {
            continue;
        }
        for (number, latest) in latest.iter_mut().enumerate() {
            let place = tracker.state.as_ref().and_then(|state| state.parts[number]);
            if let Some((range, open @ true)) = latest {
                if Some(ranges[*range].place) == place {
                    continue;
                }
                (ranges[*range].range.end, *open) = (moment, false);
            }
            if let Some(place) = place {
                let (variable, offset, access) = tracker.parts[number];
                *latest = Some((ranges.len(), true));
                ranges.push(VariableRange { variable, offset, access, range: moment..end, place });
            }
        }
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
                    self.changed |= meet(&mut entry.parts, &state.parts) | meet(&mut entry.locals, &state.locals);
                }
                None => {
                    self.entries.insert(block, state.clone());
                    self.changed = true;
                }
            },
            (&Event::Set(local, value), Some(state)) => {
                state.locals[local as usize] = Some(value);
                state.parts.iter_mut().filter(|place| **place == Some(Place::Local(local))).for_each(|it| *it = None);
            }
            (&Event::Rename(local, value), Some(state)) => state.locals[local as usize] = Some(value),
            (Event::Collect(kept), Some(state)) => {
                let is_traced = |value: &mut Value| self.types[*value].is_traced();
                for (_, value) in (0..).zip(&mut state.locals).filter(|(local, _)| !kept.contains(local)) {
                    value.take_if(is_traced);
                }
                // What a local is still known to hold is alive or is no reference.
                let is_stale = |place: &mut Place| match *place {
                    Place::Local(local) => !kept.contains(&local) && state.locals[local as usize].is_none(),
                    _ => false,
                };
                for (_, place) in self.parts.iter().zip(&mut state.parts).filter(|(part, _)| part.2.ty().is_traced()) {
                    place.take_if(is_stale);
                }
            }
            (&Event::Bind(part, bound), Some(state)) => {
                let number = self.numbers[&part];
                self.overlaps[number].iter().for_each(|&other| state.parts[other] = None);
                let holds = |&(value, place): &(Value, Place)| match place {
                    Place::Local(local) => state.locals[local as usize] == Some(value),
                    _ => true,
                };
                state.parts[number] = bound.filter(holds).map(|(_, place)| place);
            }
        }
    }
}
