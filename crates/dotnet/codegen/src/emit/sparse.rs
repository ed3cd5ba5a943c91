//! A vector of optional items that is cheap to copy, compare and scan when few of them are there or change.

use std::rc::Rc;

const CHUNK: usize = 32;

type Chunk<T> = Option<Rc<[Option<T>; CHUNK]>>;

/// Copies share their chunks until one is written, and a chunk with no item takes no room.
#[derive(Clone)]
pub struct Sparse<T>(Vec<Chunk<T>>);

impl<T: Copy + PartialEq> Sparse<T> {
    pub fn new(length: usize) -> Self {
        Self(vec![None; length.div_ceil(CHUNK)])
    }

    pub fn get(&self, index: usize) -> Option<T> {
        self.0[index / CHUNK].as_ref()?[index % CHUNK]
    }

    pub fn set(&mut self, index: usize, item: Option<T>) {
        if self.get(index) != item {
            let chunk = &mut self.0[index / CHUNK];
            let items = Rc::make_mut(chunk.get_or_insert_with(|| Rc::new([None; CHUNK])));
            items[index % CHUNK] = item;
            chunk.take_if(|items| items.iter().all(Option::is_none));
        }
    }

    pub fn remove_if(&mut self, goes: impl Fn(usize, T) -> bool) {
        for number in 0..self.0.len() {
            for index in self.0[number].is_some().then(|| indices(number)).into_iter().flatten() {
                if self.get(index).is_some_and(|item| goes(index, item)) {
                    self.set(index, None);
                }
            }
        }
    }

    /// The indices at which the two differ, ascending.
    pub fn differences(&self, other: &Self) -> Vec<usize> {
        let address = |chunk: &Chunk<T>| chunk.as_ref().map(Rc::as_ptr);
        let apart = (0..self.0.len()).filter(|&number| address(&self.0[number]) != address(&other.0[number]));
        apart.flat_map(indices).filter(|&index| self.get(index) != other.get(index)).collect()
    }

    /// Forgets what `other` does not confirm. Returns whether there was any.
    pub fn meet(&mut self, other: &Self) -> bool {
        let mut doubtful = self.differences(other);
        doubtful.retain(|&index| self.get(index).is_some());
        doubtful.iter().for_each(|&index| self.set(index, None));
        !doubtful.is_empty()
    }
}

fn indices(chunk: usize) -> std::ops::Range<usize> {
    chunk * CHUNK..(chunk + 1) * CHUNK
}
