//! Values side by side, as many as there is room for.

use stackmark_map::target::Value;

use super::Node;

pub(super) struct Line {
    text: String,
    room: usize,
    shown: usize,
}

impl Line {
    pub(super) fn new(opening: &str, room: usize) -> Self {
        Self { text: opening.to_owned(), room, shown: 0 }
    }

    pub(super) fn room(&self) -> usize {
        self.room.saturating_sub(self.text.len())
    }

    pub(super) fn is_full(&self) -> bool {
        self.room() == 0
    }

    fn separate(&mut self) {
        self.text.push_str(if self.shown == 0 { "" } else { ", " });
    }

    pub(super) fn push(&mut self, name: Option<&str>, value: &Value<Node>) {
        self.separate();
        self.text.extend(name.into_iter().flat_map(|name| [name, ": "]));
        match &value.text {
            Some(text) => self.text.push_str(text),
            None => self.text.extend(["<", value.state.name(), ">"]),
        }
        self.shown += 1;
    }

    pub(super) fn close(mut self, closing: &str, total: usize) -> String {
        if self.shown < total {
            self.separate();
            self.text.push('…');
        }
        self.text + closing
    }
}
