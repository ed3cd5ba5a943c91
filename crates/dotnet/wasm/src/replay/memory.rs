//! The program's memory, and snapshots of it that share what has not changed.
//!
//! Whatever writes to memory says which chunks it may have changed. Taking and restoring a snapshot looks only at
//! those, so the time for either goes by what the program has written, and not by the size of its heap.

use std::ops::Range;
use std::rc::Rc;

use super::chunk::{CHUNK, Chunk, Plan, Scratch, Tally, ZEROS};
use super::interpreter::Ram;

pub(crate) const PAGE: u32 = 64 << 10;
const CHUNKS_IN_PAGE: usize = PAGE as usize / CHUNK;

/// Memory as the interpreter sees it.
pub(super) struct Tracked<'a> {
    pub bytes: &'a mut [u8],
    pub changes: &'a mut Changes,
    pub watched: &'a [Range<u32>],
    /// The latest write to something watched.
    pub stored: Option<Range<u32>>,
}

/// A chunk that is absent is all zeros, and so is a page.
type Page = [Option<Rc<Chunk>>; CHUNKS_IN_PAGE];

/// Memory at one moment.
#[derive(Clone, Default)]
pub(super) struct Snapshot {
    pages: Vec<Option<Rc<Page>>>,
    /// How many chunks it has.
    filled: usize,
}

/// How memory differs from the snapshot that was last taken or restored.
#[derive(Default)]
pub(super) struct Changes {
    base: Snapshot,
    /// For each page, a bit for each of its chunks that may differ.
    written: Vec<u16>,
    /// Whether any chunk may.
    pub is_unknown: bool,
    tally: Tally,
    /// The most chunks that a snapshot has had.
    fullest: usize,
}

impl Snapshot {
    /// How many bytes it takes besides its chunks.
    pub fn size(&self) -> usize {
        size_of_val(&self.pages[..])
    }
}

impl Changes {
    /// Call when memory has grown to so many bytes.
    pub fn cover(&mut self, size: usize) {
        self.written.resize(size / PAGE as usize, 0);
        self.base.pages.resize(size / PAGE as usize, None);
    }

    /// Call when these addresses may have been written. Any beyond memory are left out.
    #[inline]
    pub fn note(&mut self, addresses: &Range<usize>) {
        let end = addresses.end.div_ceil(CHUNK).min(self.written.len() * CHUNKS_IN_PAGE);
        for chunk in addresses.start / CHUNK..end {
            self.written[chunk / CHUNKS_IN_PAGE] |= 1 << (chunk % CHUNKS_IN_PAGE);
        }
    }

    /// How many bytes the chunks of all snapshots take, beyond one whole copy of the memory that has been used.
    pub fn kept(&self) -> usize {
        self.tally.get().saturating_sub(self.fullest * CHUNK)
    }

    /// `make_room` hears of the bytes that are kept whenever a chunk has been added, and tells whether they fit.
    pub fn snapshot(&mut self, memory: &[u8], mut make_room: impl FnMut(&Self) -> bool) -> Snapshot {
        let (mut scratch, mut has_room) = (Scratch::new(), true);
        for (page, bytes) in memory.chunks_exact(PAGE as usize).enumerate() {
            let written = self.take_written(page);
            if written == 0 {
                continue;
            }
            for (index, bytes) in bytes.as_chunks::<CHUNK>().0.iter().enumerate() {
                if written >> index & 1 == 0 {
                    continue;
                }
                let last = chunk_of(self.base.pages[page].as_deref(), index);
                let chunk = match last.map_or(Plan::Copy, |last| scratch.plan(bytes, last)) {
                    _ if *bytes == ZEROS => None,
                    Plan::Share(same) => Some(same),
                    Plan::Patch(under, patch) if has_room => Some(Chunk::new(Some(under), patch, &self.tally)),
                    // Once all other snapshots are gone, a new copy only replaces the old one.
                    Plan::Patch(..) | Plan::Copy => Some(Chunk::new(None, bytes, &self.tally)),
                };
                if !is_same(chunk.as_ref(), last) {
                    self.base.filled = self.base.filled + usize::from(chunk.is_some()) - usize::from(last.is_some());
                    self.fullest = self.fullest.max(self.base.filled);
                    self.own_page(page)[index] = chunk;
                    has_room = make_room(self);
                }
            }
        }
        self.is_unknown = false;
        self.base.clone()
    }

    /// Memory cannot shrink, so what it has gained since the snapshot is cleared.
    pub fn restore(&mut self, memory: &mut [u8], snapshot: &Snapshot) {
        for (page, bytes) in memory.chunks_exact_mut(PAGE as usize).enumerate() {
            let (written, wanted) = (self.take_written(page), snapshot.pages.get(page).and_then(Option::as_ref));
            let base = &mut self.base.pages[page];
            if written == 0 && is_same(wanted, base.as_ref()) {
                continue;
            }
            for (index, bytes) in bytes.as_chunks_mut::<CHUNK>().0.iter_mut().enumerate() {
                let chunk = chunk_of(wanted.map(Rc::as_ref), index);
                let may_differ = written >> index & 1 == 1 || !is_same(chunk, chunk_of(base.as_deref(), index));
                match chunk {
                    Some(chunk) if may_differ => chunk.write_to(bytes),
                    // Writing zeros to a page that was never touched would make the system give it memory.
                    None if may_differ && *bytes != ZEROS => bytes.fill(0),
                    _ => {}
                }
            }
            *base = wanted.cloned();
        }
        self.base.filled = snapshot.filled;
        self.is_unknown = false;
    }

    fn take_written(&mut self, page: usize) -> u16 {
        let written = std::mem::take(&mut self.written[page]);
        if self.is_unknown { u16::MAX } else { written }
    }

    /// A page of the base that no snapshot shares.
    fn own_page(&mut self, page: usize) -> &mut Page {
        Rc::make_mut(self.base.pages[page].get_or_insert_default())
    }
}

/// Writing to a page that was never touched would make the system give it memory, so this skips what is equal.
pub(super) fn overwrite(memory: &mut [u8], with: &[u8]) {
    for (chunk, wanted) in memory.chunks_exact_mut(CHUNK).zip(with.chunks_exact(CHUNK)) {
        if chunk != wanted {
            chunk.copy_from_slice(wanted);
        }
    }
}

fn chunk_of(page: Option<&Page>, index: usize) -> Option<&Rc<Chunk>> {
    page?[index].as_ref()
}

fn is_same<T>(one: Option<&Rc<T>>, other: Option<&Rc<T>>) -> bool {
    one.map(Rc::as_ptr) == other.map(Rc::as_ptr)
}

impl Tracked<'_> {
    #[inline]
    fn range(&self, address: u64, length: u64) -> Option<Range<usize>> {
        (address + length <= self.bytes.len() as u64).then_some(address as usize..(address + length) as usize)
    }

    #[inline]
    fn note_write(&mut self, range: &Range<usize>) {
        if range.is_empty() {
            return;
        }
        self.changes.note(range);
        let (start, end) = (range.start as u32, range.end as u32);
        if self.watched.iter().any(|watched| watched.start < end && start < watched.end) {
            self.stored = Some(start..end);
        }
    }
}

impl Ram for Tracked<'_> {
    #[inline]
    fn load(&self, address: u64, size: u8) -> Option<u64> {
        let rest = self.bytes.get(address as usize..)?;
        Some(match size {
            1 => u64::from(*rest.first()?),
            2 => u16::from_le_bytes(*rest.first_chunk()?).into(),
            4 => u32::from_le_bytes(*rest.first_chunk()?).into(),
            _ => u64::from_le_bytes(*rest.first_chunk()?),
        })
    }

    #[inline]
    fn store(&mut self, address: u64, size: u8, bits: u64) -> Option<()> {
        let range = self.range(address, size.into())?;
        self.note_write(&range);
        let place = &mut self.bytes[range];
        match size {
            1 => place[0] = bits as u8,
            2 => place.copy_from_slice(&(bits as u16).to_le_bytes()),
            4 => place.copy_from_slice(&(bits as u32).to_le_bytes()),
            _ => place.copy_from_slice(&bits.to_le_bytes()),
        }
        Some(())
    }

    fn copy(&mut self, to: u64, from: u64, length: u64) -> Option<()> {
        let (to, from) = (self.range(to, length)?, self.range(from, length)?);
        self.note_write(&to);
        self.bytes.copy_within(from, to.start);
        Some(())
    }

    fn fill(&mut self, to: u64, byte: u8, length: u64) -> Option<()> {
        let to = self.range(to, length)?;
        self.note_write(&to);
        self.bytes[to].fill(byte);
        Some(())
    }

    fn pages(&self) -> u32 {
        (self.bytes.len() / PAGE as usize) as u32
    }

    #[inline]
    fn is_disturbed(&self) -> bool {
        self.stored.is_some()
    }
}
