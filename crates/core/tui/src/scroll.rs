//! Which lines of a list are in view.

use std::ops::Range;

/// How many lines stay in view around the selected one.
const MARGIN: usize = 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Scroll {
    pub selected: usize,
    top: usize,
    /// How many lines were last in view.
    height: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    Lines(isize),
    Pages(isize),
    First,
    Last,
}

impl Scroll {
    pub fn at(selected: usize) -> Self {
        Self { selected, ..Self::default() }
    }

    pub fn go(&mut self, motion: Move, length: usize) {
        let wanted = match motion {
            Move::Lines(lines) => self.selected.saturating_add_signed(lines),
            Move::Pages(pages) => self.selected.saturating_add_signed(pages * self.height as isize),
            Move::First => 0,
            Move::Last => length,
        };
        self.selected = wanted.min(length.saturating_sub(1));
    }

    /// The lines to show. The view moves as little as it can, but a jump out of it lands in the middle.
    pub fn view(&mut self, length: usize, height: usize) -> Range<usize> {
        (self.selected, self.height) = (self.selected.min(length.saturating_sub(1)), height);
        if !(self.top..self.top + height).contains(&self.selected) {
            self.top = self.selected.saturating_sub(height / 2);
        }
        let margin = MARGIN.min(height.saturating_sub(1) / 2);
        self.top = self.top.max((self.selected + margin + 1).saturating_sub(height));
        self.top = self.top.min(self.selected.saturating_sub(margin)).min(length.saturating_sub(height));
        self.top..length.min(self.top + height)
    }
}
