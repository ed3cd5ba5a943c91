//! The accounts of one test file, through all the blockchains that its tests make.
//!
//! Tests start new blockchains and go back to snapshots, and a recording has no record of either. So the changes of
//! accounts form a tree, in which a *world* is the way from the root to one change. A chain of messages continues the
//! world whose logical time comes just before its own, and of several, the one that has the accounts that it found.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use tycho_types::cell::Cell;

use super::Address;
use super::account::Twins;
use crate::replay::GetCall;

/// How many of the latest worlds, or states of an account, are compared with what an execution found.
const MAX_CANDIDATES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct WorldId(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
struct ChangeId(usize);

/// What is known of an account.
#[derive(Clone)]
pub(super) enum Known {
    Both(Twins),
    /// The patched run sent it a message, at a time for which the recording has no state of it.
    MissedMessage,
}

struct Change {
    previous: Option<ChangeId>,
    address: Address,
    known: Known,
}

#[derive(Default)]
pub(super) struct Worlds {
    changes: Vec<Change>,
    /// The latest change of each world.
    tips: Vec<Option<ChangeId>>,
    /// The world that changed last.
    current: Option<WorldId>,
    /// How far each world had got after a recorded transaction, by the logical time of that.
    by_time: BTreeMap<u64, Vec<(WorldId, Option<ChangeId>)>>,
    by_address: FxHashMap<Address, Vec<ChangeId>>,
}

impl Worlds {
    /// The world of a chain that starts at this logical time, if it has one, and that `found` these accounts.
    pub fn enter(&mut self, time: Option<u64>, found: &[(Address, Cell)]) -> WorldId {
        let candidates = match time {
            Some(time) => self.by_time.range(..time).next_back().map(|(_, worlds)| worlds.clone()).unwrap_or_default(),
            None => Vec::from_iter(self.current.map(|world| (world, self.tips[world.0]))),
        };
        let mut best: Option<(usize, WorldId, Option<ChangeId>)> = None;
        for (world, change) in candidates.into_iter().rev().take(MAX_CANDIDATES) {
            let is_as_found = |(address, account): &&(Address, Cell)| matches!(self.known_at(change, *address), Some(Known::Both(twins)) if twins.recorded == *account);
            let agreeing = found.iter().filter(is_as_found).count();
            if best.is_none_or(|(most, ..)| agreeing > most) {
                best = Some((agreeing, world, change));
            }
        }
        match best {
            Some((_, world, change)) if self.tips[world.0] == change => world,
            earlier => {
                self.tips.push(earlier.and_then(|(.., change)| change));
                WorldId(self.tips.len() - 1)
            }
        }
    }

    pub fn get(&self, world: WorldId, address: Address) -> Option<&Known> {
        self.known_at(self.tips[world.0], address)
    }

    pub fn set(&mut self, world: WorldId, address: Address, known: Known) {
        let id = ChangeId(self.changes.len());
        self.changes.push(Change { previous: self.tips[world.0].replace(id), address, known });
        self.by_address.entry(address).or_default().push(id);
        self.current = Some(world);
    }

    /// Notes that a later chain may continue the world as it is now.
    pub fn reach(&mut self, world: WorldId, time: u64) {
        self.by_time.entry(time).or_default().push((world, self.tips[world.0]));
    }

    /// The account that a get method ran on. It has no logical time, so only what it was given can tell.
    pub fn of_call(&self, call: &GetCall) -> Option<&Twins> {
        let current = self.current.and_then(|world| self.get(world, call.address));
        let earlier = self.by_address.get(&call.address)?.iter().rev().take(MAX_CANDIDATES);
        let mut with_other_balance = None;
        for known in current.into_iter().chain(earlier.map(|id| &self.changes[id.0].known)) {
            let Known::Both(twins) = known else { continue };
            match twins.fit(call) {
                Some(true) => return Some(twins),
                Some(false) => _ = with_other_balance.get_or_insert(twins),
                None => {}
            }
        }
        with_other_balance
    }

    fn known_at(&self, mut change: Option<ChangeId>, address: Address) -> Option<&Known> {
        let first = self.by_address.get(&address)?[0];
        while let Some(id) = change.filter(|id| id.0 >= first.0) {
            let Change { previous, address: changed, known } = &self.changes[id.0];
            if *changed == address {
                return Some(known);
            }
            change = *previous;
        }
        None
    }
}
