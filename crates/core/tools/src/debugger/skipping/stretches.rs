//! Stretches of time in which something is known not to happen.

use std::ops::Range;

use crate::cursor::Moment;

/// Past this many, the shortest is forgotten.
const MOST: usize = 256;

/// In order. No two touch.
#[derive(Default)]
pub(super) struct Stretches(Vec<Range<Moment>>);

impl Stretches {
    pub fn add(&mut self, mut new: Range<Moment>) {
        if new.is_empty() {
            return;
        }
        let first = self.0.partition_point(|known| known.end < new.start);
        let touching = first..self.0.partition_point(|known| known.start <= new.end);
        for known in self.0.drain(touching) {
            new = new.start.min(known.start)..new.end.max(known.end);
        }
        self.0.insert(first, new);
        let length = |index: &usize| self.0[*index].end.steps - self.0[*index].start.steps;
        if self.0.len() > MOST
            && let Some(shortest) = (0..self.0.len()).min_by_key(length)
        {
            self.0.remove(shortest);
        }
    }

    /// The end of the stretch that `moment` is in, or else `moment`.
    pub fn end_from(&self, moment: Moment) -> Moment {
        let next = self.0.get(self.0.partition_point(|known| known.end <= moment));
        next.filter(|known| known.start <= moment).map_or(moment, |known| known.end)
    }

    /// The start of the stretch that reaches up to `moment`, or else `moment`.
    pub fn start_until(&self, moment: Moment) -> Moment {
        let next = self.0.get(self.0.partition_point(|known| known.end < moment));
        next.map_or(moment, |known| known.start.min(moment))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stretches_that_touch_become_one() {
        let at = Moment::instruction;
        let mut stretches = Stretches::default();
        for (start, end) in [(10, 20), (40, 50), (20, 30), (60, 60)] {
            stretches.add(at(start)..at(end));
        }
        assert_eq!([9, 10, 29, 30, 45].map(|it| stretches.end_from(at(it)).steps), [9, 30, 30, 30, 50]);
        assert_eq!([10, 30, 31, 50, 60].map(|it| stretches.start_until(at(it)).steps), [10, 10, 31, 40, 60]);
    }
}
