//! Copies of a stack that share what they have in common, so that going back stays cheap in a deep recursion.

use std::rc::Rc;

/// How many items are shared or copied together.
const CHUNK: usize = 64;

/// A stack as it once was.
///
/// Each method takes `same`, which may say that equal items differ, but never that different ones are equal.
#[derive(Clone, Debug)]
pub struct Snapshot<T> {
    /// Bottom first.
    chunks: Box<[Rc<[T]>]>,
}

impl<T: Clone> Snapshot<T> {
    /// Copies the parts of `items` that `earlier` does not have in the same place.
    pub fn of(items: &[T], earlier: Option<&Self>, same: impl Fn(&T, &T) -> bool) -> Self {
        let keep = |(index, chunk): (usize, &[T])| {
            let old = earlier.and_then(|earlier| earlier.chunks.get(index));
            old.filter(|old| are_same(old, chunk, &same)).map_or_else(|| chunk.into(), Rc::clone)
        };
        Self { chunks: items.chunks(CHUNK).enumerate().map(keep).collect() }
    }

    /// Makes `items` what they were, and leaves alone those at the bottom that still are.
    pub fn restore(&self, items: &mut Vec<T>, same: impl Fn(&T, &T) -> bool) {
        let kept = self.chunks.iter().zip(items.chunks(CHUNK)).take_while(|(old, new)| are_same(old, new, &same));
        let (chunks, length) = kept.fold((0, 0), |(chunks, length), (old, _)| (chunks + 1, length + old.len()));
        items.truncate(length);
        self.chunks[chunks..].iter().for_each(|chunk| items.extend_from_slice(chunk));
    }
}

fn are_same<T>(a: &[T], b: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn restores_any_stack_from_any_other() {
        let lengths = [0, 1, CHUNK - 1, CHUNK, CHUNK + 1, 3 * CHUNK];
        let changed = |length, at| (0..length).map(|index| if index == at { usize::MAX } else { index }).collect();
        let stacks: Vec<Vec<_>> = lengths.iter().flat_map(|&length| lengths.map(|at| changed(length, at))).collect();
        for stack in &stacks {
            for other in &stacks {
                let earlier = Snapshot::of(other, None, usize::eq);
                let mut items = other.clone();
                Snapshot::of(stack, Some(&earlier), usize::eq).restore(&mut items, usize::eq);
                assert_eq!(&items, stack);
            }
        }
    }

    #[test]
    fn copies_only_what_changed() {
        let mut items = vec![0; 3 * CHUNK];
        let first = Snapshot::of(&items, None, u8::eq);
        items[CHUNK] = 1;
        let second = Snapshot::of(&items, Some(&first), u8::eq);
        let shared: Vec<_> = first.chunks.iter().zip(&second.chunks).map(|(a, b)| Rc::ptr_eq(a, b)).collect();
        assert_eq!(shared, [true, false, true]);
    }
}
