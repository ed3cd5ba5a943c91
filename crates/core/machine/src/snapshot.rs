//! Copies of a stack that share what they have in common, so that going back stays cheap in a deep recursion.

use std::rc::Rc;

use stackmark_map::target::ActivationId;

/// How many items are shared or copied together.
const CHUNK: usize = 64;

/// A stack as it once was.
///
/// `same` may say that equal items differ, but never that different ones are equal. `settled` is how many items at the
/// bottom are known to be the same in the stack and the snapshot, so that they need not be compared.
#[derive(Clone, Debug)]
pub struct Snapshot<T> {
    /// Bottom first.
    chunks: Box<[Rc<[T]>]>,
}

impl<T: Clone> Snapshot<T> {
    /// Copies the parts of `items` that `earlier` does not have in the same place.
    pub fn of(items: &[T], earlier: Option<&Self>, settled: usize, same: impl Fn(&T, &T) -> bool) -> Self {
        let keep = |(index, chunk): (usize, &[T])| {
            let old = earlier.and_then(|earlier| earlier.chunks.get(index));
            let old = old.filter(|old| index < settled / CHUNK || are_same(old, chunk, &same));
            old.map_or_else(|| chunk.into(), Rc::clone)
        };
        Self { chunks: items.chunks(CHUNK).enumerate().map(keep).collect() }
    }

    /// Makes `items` what they were, and leaves alone the parts that still are.
    pub fn restore(&self, items: &mut Vec<T>, settled: usize, same: impl Fn(&T, &T) -> bool) {
        let whole = self.chunks.len().saturating_sub(1).min(items.len() / CHUNK);
        items.truncate(whole * CHUNK);
        for (old, new) in self.chunks.iter().zip(items.chunks_mut(CHUNK)).skip(settled / CHUNK) {
            if !are_same(old, new, &same) {
                new.clone_from_slice(old);
            }
        }
        self.chunks[whole..].iter().for_each(|chunk| items.extend_from_slice(chunk));
    }

    /// For two moments of one execution's calls, how many are settled. A call does not change while its callee lives,
    /// so those are the ones beneath a call that both moments have.
    pub fn settled_calls(&self, calls: &[T], activation: impl Fn(&T) -> ActivationId) -> usize {
        let is_shared = |index: usize| activation(&self.chunks[index][0]) == activation(&calls[index * CHUNK]);
        let chunks = self.chunks.len().min(calls.len().div_ceil(CHUNK));
        (0..chunks).rfind(|&index| is_shared(index)).map_or(0, |index| index * CHUNK)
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
                let earlier = Snapshot::of(other, None, 0, usize::eq);
                let mut items = other.clone();
                Snapshot::of(stack, Some(&earlier), 0, usize::eq).restore(&mut items, 0, usize::eq);
                assert_eq!(&items, stack);
            }
        }
    }

    #[test]
    fn calls_beneath_a_shared_one_are_not_compared() {
        let mut calls: Vec<_> = (0..3 * CHUNK as u64).collect();
        let earlier = Snapshot::of(&calls, None, 0, u64::eq);
        calls.splice(2 * CHUNK.., 1000..1100);
        let settled = earlier.settled_calls(&calls, |&call| ActivationId(call));
        earlier.restore(&mut calls, settled, |old, new| {
            assert!(*old >= CHUNK as u64);
            old == new
        });
        assert_eq!((settled, calls), (CHUNK, (0..3 * CHUNK as u64).collect()));
    }

    #[test]
    fn copies_only_what_changed() {
        let mut items = vec![0; 3 * CHUNK];
        let first = Snapshot::of(&items, None, 0, u8::eq);
        items[CHUNK] = 1;
        let second = Snapshot::of(&items, Some(&first), 0, u8::eq);
        let shared: Vec<_> = first.chunks.iter().zip(&second.chunks).map(|(a, b)| Rc::ptr_eq(a, b)).collect();
        assert_eq!(shared, [true, false, true]);
    }
}
