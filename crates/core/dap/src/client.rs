//! The other end: how it counts, and what is yet to be said to it.

use std::fmt::Display;

use crate::protocol::{Event, OutputCategory};
use crate::units::Units;

#[derive(Default)]
pub(crate) struct Client {
    pub units: Units,
    /// Events that follow the response in hand.
    pub events: Vec<Event>,
}

impl Client {
    pub fn tell(&mut self, event: Event) {
        self.events.push(event);
    }

    /// Prints a line in the debug console.
    pub fn print(&mut self, category: OutputCategory, line: impl Display) {
        self.tell(Event::Output { category, output: format!("{line}\n") });
    }
}
