//! What a snapshot keeps of one chunk of memory.
//!
//! A program may change a few bytes in each chunk of a large heap. Whole copies of those would leave room for hardly a
//! second snapshot. So a chunk that differs little from its last whole copy is kept as a *patch* to that.

use std::cell::Cell;
use std::rc::Rc;

/// How much memory is kept or shared as one.
pub(super) const CHUNK: usize = 4 << 10;
pub(super) static ZEROS: [u8; CHUNK] = [0; CHUNK];
/// Past this, a whole copy is kept.
const LONGEST_PATCH: usize = CHUNK / 4;
/// About what a chunk takes in pointers, and in the allocator.
const OVERHEAD: usize = 96;

const WORD: usize = 8;
/// A patch has an entry for each word that differs. That starts with two bytes: where the first different byte is in
/// the chunk, and above that how many follow it. Then come those bytes, each XORed with the copy's.
const HEADER: usize = 2;
/// Entries are read and written with a whole word, so a patch has one to spare at its end.
const PADDING: usize = WORD;

/// How many bytes all chunks take.
pub(super) type Tally = Rc<Cell<usize>>;

pub(super) struct Chunk {
    /// If present, it is a whole copy, and `data` is a patch to it.
    under: Option<Rc<Chunk>>,
    data: Box<[u8]>,
    tally: Tally,
}

/// How to keep some bytes, given what was last kept of their chunk.
pub(super) enum Plan<'p> {
    /// This has them already.
    Share(Rc<Chunk>),
    Patch(Rc<Chunk>, &'p [u8]),
    Copy,
}

/// Room to write a patch in.
pub(super) struct Scratch([u8; LONGEST_PATCH + HEADER + WORD + PADDING]);

impl Chunk {
    pub fn new(under: Option<Rc<Self>>, data: &[u8], tally: &Tally) -> Rc<Self> {
        tally.set(tally.get() + data.len() + OVERHEAD);
        Rc::new(Self { under, data: data.into(), tally: tally.clone() })
    }

    pub fn write_to(&self, bytes: &mut [u8; CHUNK]) {
        let Some(under) = &self.under else { return bytes.copy_from_slice(&self.data) };
        bytes.copy_from_slice(&under.data);
        let (words, mut rest) = (bytes.as_chunks_mut::<WORD>().0, &self.data[..]);
        while let Some((&header, entry)) = rest.split_first_chunk::<HEADER>()
            && let Some(&padded) = entry.first_chunk::<WORD>()
        {
            let header = usize::from(u16::from_le_bytes(header));
            let (first, length) = (header % CHUNK, header / CHUNK + 1);
            let difference = u64::from_le_bytes(padded) & u64::MAX >> (8 * (WORD - length));
            let word = &mut words[first / WORD];
            *word = (u64::from_le_bytes(*word) ^ difference << (8 * (first % WORD))).to_le_bytes();
            rest = &entry[length..];
        }
    }
}

impl Drop for Chunk {
    fn drop(&mut self) {
        self.tally.set(self.tally.get() - self.data.len() - OVERHEAD);
    }
}

impl Scratch {
    pub fn new() -> Self {
        Self([0; _])
    }

    pub fn plan(&mut self, bytes: &[u8; CHUNK], last: &Rc<Chunk>) -> Plan<'_> {
        let whole = last.under.as_ref().unwrap_or(last);
        if *bytes == *whole.data {
            return Plan::Share(whole.clone());
        }
        match self.patch(bytes, &whole.data) {
            Some(patch) if *patch == *last.data => Plan::Share(last.clone()),
            Some(patch) => Plan::Patch(whole.clone(), patch),
            None => Plan::Copy,
        }
    }

    /// Absent if it would be too long.
    fn patch(&mut self, bytes: &[u8; CHUNK], copy: &[u8]) -> Option<&[u8]> {
        let (words, copied) = (bytes.as_chunks::<WORD>().0, copy.as_chunks::<WORD>().0);
        let mut end = 0;
        for (group, (words, copied)) in words.as_chunks::<64>().0.iter().zip(copied.as_chunks::<64>().0).enumerate() {
            // Which words differ is hard to predict, so they are first found without a branch.
            let mut different = 0u64;
            for index in 0..64 {
                different |= u64::from(words[index] != copied[index]) << index;
            }
            while different != 0 {
                let index = different.trailing_zeros() as usize;
                different &= different - 1;
                let difference = u64::from_le_bytes(words[index]) ^ u64::from_le_bytes(copied[index]);
                let below = difference.trailing_zeros() as usize / 8;
                let length = WORD - difference.leading_zeros() as usize / 8 - below;
                let header = (64 * group + index) * WORD + below + (length - 1) * CHUNK;
                self.0[end..][..HEADER].copy_from_slice(&(header as u16).to_le_bytes());
                self.0[end + HEADER..][..WORD].copy_from_slice(&(difference >> (8 * below)).to_le_bytes());
                end += HEADER + length;
                if end > LONGEST_PATCH {
                    return None;
                }
            }
        }
        self.0[end..][..PADDING].fill(0);
        Some(&self.0[..end + PADDING])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patch_gives_back_its_bytes_and_its_room() {
        let (mut random, tally, mut scratch) = (fastrand::Rng::with_seed(3), Tally::default(), Scratch::new());
        let mut bytes = ZEROS;
        random.fill(&mut bytes);
        let (mut last, mut patches, mut copies) = (Chunk::new(None, &bytes, &tally), 0, 0);
        for _ in 0..2000 {
            let start = random.usize(..CHUNK);
            let end = CHUNK.min(start + random.usize(..12));
            random.fill(&mut bytes[start..end]);
            last = match scratch.plan(&bytes, &last) {
                Plan::Share(same) => same,
                Plan::Patch(under, patch) => {
                    patches += 1;
                    Chunk::new(Some(under), patch, &tally)
                }
                Plan::Copy => {
                    copies += 1;
                    Chunk::new(None, &bytes, &tally)
                }
            };
            let mut restored = ZEROS;
            last.write_to(&mut restored);
            assert_eq!(restored, bytes);
        }
        assert!(copies > 5 && patches > 50 * copies, "{patches} patches and {copies} copies");
        drop(last);
        assert_eq!(tally.get(), 0);
    }
}
