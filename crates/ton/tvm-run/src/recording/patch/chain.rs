//! The messages of one patched chain that are under way.
//!
//! A message that the recorded chain had too arrives when that one did, so unchanged code gives the recorded order,
//! whoever chose it. A new one waits for all that were sent before it, as in the sandbox.

use std::collections::VecDeque;

use tycho_types::cell::Cell;

use super::Address;
use super::worlds::WorldId;
use crate::recording::Cause;
use crate::replay::{Case, Message};

pub(super) struct Chain {
    pub world: WorldId,
    /// How many transactions it has that the recorded one lacks.
    pub added: usize,
    /// In the order in which they were sent.
    queue: VecDeque<Flight>,
}

enum Flight {
    Expected(Expected),
    New(Box<NewMessage>),
}

/// A message in the place of a recorded one.
pub(super) struct Expected {
    /// The index of the execution that received the recorded one.
    pub counterpart: usize,
    pub route: Route,
    pub cause: Cause,
    /// Absent if it is the very same.
    pub message: Option<Cell>,
}

/// A message that the recorded chain lacks.
pub(super) struct NewMessage {
    pub route: Route,
    pub cause: Cause,
    pub message: Cell,
    /// That of its sender, in whose block it is taken to arrive.
    pub surroundings: Case,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Route {
    pub from: Address,
    pub to: Address,
}

/// What a message has in common with the recorded one whose place it takes.
#[derive(PartialEq, Eq)]
pub(super) struct Likeness {
    pub destination: Address,
    opcode: Option<u32>,
    is_bounce: bool,
}

impl Likeness {
    /// Absent for a message that reaches no account.
    pub fn of(cell: &Cell) -> Option<Self> {
        let message = Message::parse(cell).ok()?;
        let (place, is_bounce) = (message.place()?, message.internal()?.bounced);
        Some(Self { destination: (place.workchain, place.address.0), opcode: message.opcode(), is_bounce })
    }
}

impl Chain {
    pub fn new(world: WorldId) -> Self {
        Self { world, added: 0, queue: VecDeque::new() }
    }

    pub fn expect(&mut self, message: Expected) {
        self.queue.push_back(Flight::Expected(message));
    }

    pub fn add(&mut self, message: NewMessage) {
        self.queue.push_back(Flight::New(message.into()));
    }

    /// The message for a recorded execution, if the patched run sent one.
    pub fn take_expected(&mut self, counterpart: usize) -> Option<Expected> {
        match self.queue.remove(self.expected(counterpart)?.0)? {
            Flight::Expected(expected) => Some(expected),
            Flight::New(_) => None,
        }
    }

    /// A new message that has waited for all earlier ones.
    pub fn take_due(&mut self) -> Option<NewMessage> {
        self.take_new(0)
    }

    /// A new message that the one for a recorded execution must not overtake, since both go the same way.
    pub fn take_ahead_of(&mut self, counterpart: usize) -> Option<NewMessage> {
        let (place, route) = self.expected(counterpart)?;
        let mut earlier = self.queue.iter().take(place);
        let ahead = earlier.position(|flight| matches!(flight, Flight::New(new) if new.route == route))?;
        self.take_new(ahead)
    }

    /// The place in the queue of the message for a recorded execution, and its route.
    fn expected(&self, counterpart: usize) -> Option<(usize, Route)> {
        self.queue.iter().enumerate().find_map(|(place, flight)| match flight {
            Flight::Expected(expected) if expected.counterpart == counterpart => Some((place, expected.route)),
            _ => None,
        })
    }

    fn take_new(&mut self, place: usize) -> Option<NewMessage> {
        if let Flight::Expected(_) = self.queue.get(place)? {
            return None;
        }
        match self.queue.remove(place)? {
            Flight::New(new) => Some(*new),
            Flight::Expected(_) => None,
        }
    }
}
