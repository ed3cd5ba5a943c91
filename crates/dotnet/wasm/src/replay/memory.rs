//! The program's memory, and snapshots of it that share what has not changed.

use std::ops::Range;
use std::rc::Rc;

use super::interpreter::Ram;

pub(crate) const PAGE: u32 = 64 << 10;
/// How much memory is kept or shared as one.
const CHUNK: usize = 16 << 10;
static ZEROS: [u8; CHUNK] = [0; CHUNK];

/// Memory as the interpreter sees it.
pub(super) struct Tracked<'a> {
    pub bytes: &'a mut [u8],
    pub changes: &'a mut Changes,
    pub watched: &'a [Range<u32>],
    /// The latest write to something watched.
    pub stored: Option<Range<u32>>,
}

struct Chunk {
    bytes: Box<[u8]>,
    /// A clone of [`Changes::tally`].
    _counted: Rc<()>,
}

/// Memory at one moment. A chunk that is absent is all zeros.
#[derive(Clone, Default)]
pub(super) struct Snapshot(Vec<Option<Rc<Chunk>>>);

/// How memory differs from the snapshot that was last taken or restored.
#[derive(Default)]
pub(super) struct Changes {
    base: Snapshot,
    /// For each chunk of memory, whether it may differ.
    is_written: Vec<bool>,
    /// Whether any may: the copy and the host do not tell what they write.
    pub is_unknown: bool,
    /// Every chunk of every snapshot holds a clone, so its count is theirs.
    tally: Rc<()>,
}

impl Snapshot {
    /// How many bytes it takes besides its chunks.
    pub fn size(&self) -> usize {
        size_of_val(&self.0[..])
    }
}

impl Changes {
    /// Call when memory has grown to so many bytes.
    pub fn cover(&mut self, size: usize) {
        self.is_written.resize(size / CHUNK, false);
        self.base.0.resize(size / CHUNK, None);
    }

    /// How many bytes the chunks of all snapshots take.
    pub fn kept(&self) -> usize {
        (Rc::strong_count(&self.tally) - 1) * CHUNK
    }

    /// `make_room` hears of the bytes that are kept whenever a chunk is about to be added.
    pub fn snapshot(&mut self, memory: &[u8], mut make_room: impl FnMut(&Self)) -> Snapshot {
        for (index, bytes) in memory.chunks_exact(CHUNK).enumerate() {
            let may_differ = std::mem::take(&mut self.is_written[index]) || self.is_unknown;
            if !may_differ || bytes == contents(self.base.0[index].as_deref()) {
                continue;
            }
            self.base.0[index] = None;
            if bytes != ZEROS {
                make_room(self);
                self.base.0[index] = Some(Chunk { bytes: bytes.into(), _counted: self.tally.clone() }.into());
            }
        }
        self.is_unknown = false;
        self.base.clone()
    }

    /// Memory cannot shrink, so what it has gained since the snapshot is cleared.
    pub fn restore(&mut self, memory: &mut [u8], snapshot: &Snapshot) {
        for (index, bytes) in memory.chunks_exact_mut(CHUNK).enumerate() {
            let wanted = snapshot.0.get(index).and_then(Option::as_ref);
            let is_shared = wanted.map(Rc::as_ptr) == self.base.0[index].as_ref().map(Rc::as_ptr);
            let may_differ = std::mem::take(&mut self.is_written[index]) || self.is_unknown || !is_shared;
            // Writing zeros to a page that was never touched would make the system give it memory.
            if may_differ && (wanted.is_some() || *bytes != ZEROS) {
                bytes.copy_from_slice(contents(wanted.map(Rc::as_ref)));
            }
            if !is_shared {
                self.base.0[index] = wanted.cloned();
            }
        }
        self.is_unknown = false;
    }
}

fn contents(chunk: Option<&Chunk>) -> &[u8] {
    chunk.map_or(&ZEROS, |chunk| &chunk.bytes)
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
        for chunk in range.start / CHUNK..(range.end - 1) / CHUNK + 1 {
            self.changes.is_written[chunk] = true;
        }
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
