//! A copy of a text that is written from its start to its end, with changes on the way.

use std::ops::Range;

pub(super) struct Copy<'a> {
    source: &'a str,
    text: String,
    /// How much of the source has been dealt with.
    done: usize,
}

impl<'a> Copy<'a> {
    pub fn of(source: &'a str) -> Self {
        Self { source, text: String::new(), done: 0 }
    }

    /// Adds text at an offset of the source, after all that was added there before.
    pub fn insert(&mut self, at: usize, text: &str) {
        if at > self.done {
            self.text.push_str(&self.source[self.done..at]);
            self.done = at;
        }
        self.text.push_str(text);
    }

    /// The line ends of what is replaced stay.
    pub fn replace(&mut self, range: Range<usize>, text: &str) {
        self.insert(range.start, text);
        self.text.extend(self.source[range.clone()].matches('\n'));
        self.done = self.done.max(range.end);
    }

    pub fn finish(mut self) -> String {
        self.insert(self.source.len(), "\n");
        self.text
    }
}
