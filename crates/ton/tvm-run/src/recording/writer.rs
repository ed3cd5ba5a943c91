//! Writing a recording as it happens.

use std::fs::{File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rustc_hash::FxHashMap;
use tycho_types::cell::{Cell, DynCell, HashBytes};

use super::Summary;
use super::format::{CellId, FORMAT_VERSION, MAGIC, PlaceInTest, Record, StoredCell};
use crate::replay::Case;

/// A block ends once it has this many bytes before compression. Smaller ones repeat more cells; larger ones make
/// reading one execution dearer.
const BLOCK_SIZE: usize = 256 << 10;

pub(super) struct Writer {
    file: File,
    block: Option<zstd::Encoder<'static, BufWriter<File>>>,
    block_size: usize,
    shared: FxHashMap<HashBytes, u32>,
    local: FxHashMap<HashBytes, u32>,
    place: PlaceInTest,
    executions: u32,
}

impl Writer {
    pub fn create(path: &Path) -> io::Result<Self> {
        // Two writers would interleave their frames. The lock ends with this process, however that ends.
        let mut file = File::options().write(true).create(true).truncate(false).open(path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another `stackmark record` is writing it; give each its own --out"));
        }
        file.set_len(0)?;
        file.write_all(&[MAGIC, &FORMAT_VERSION.to_le_bytes()].concat())?;
        let (shared, local, place) = Default::default();
        Ok(Self { file, block: None, block_size: 0, shared, local, place, executions: 0 })
    }

    /// Says where in their tests the executions that follow ran.
    pub fn place(&mut self, place: PlaceInTest) -> io::Result<()> {
        if std::mem::replace(&mut self.place, place) == place {
            return Ok(());
        }
        self.record(&Record::Place(place))
    }

    /// Adds an execution of `code`, and returns its index.
    pub fn execution(&mut self, summary: Summary, case: &Case, code: Option<&Cell>) -> io::Result<u32> {
        for lasting in [Some(&case.config), case.libraries.as_ref(), code].into_iter().flatten() {
            self.cell(lasting.as_ref(), true)?;
        }
        let case = case.convert(|cell| self.cell(cell.as_ref(), false))?;
        self.record(&Record::Execution(Box::new((summary, case))))?;
        if self.block_size >= BLOCK_SIZE {
            self.end_block()?;
        }
        self.executions += 1;
        Ok(self.executions - 1)
    }

    /// Adds a large record in a block of its own, so that reading an execution never has to decompress it.
    pub fn apart(&mut self, record: &Record) -> io::Result<()> {
        self.end_block()?;
        self.record(record)?;
        self.end_block()
    }

    /// Makes everything so far readable, should this process be killed.
    pub fn flush(&mut self) -> io::Result<()> {
        self.block.as_mut().map_or(Ok(()), Write::flush)
    }

    fn id_of(&self, cell: &DynCell, shared: bool) -> Option<CellId> {
        let local = || self.local.get(cell.repr_hash()).filter(|_| !shared).copied().map(CellId::Local);
        self.shared.get(cell.repr_hash()).copied().map(CellId::Shared).or_else(local)
    }

    /// Writes the cells under `root` that are new, children first. Trees can be too deep to recurse on.
    fn cell(&mut self, root: &DynCell, shared: bool) -> io::Result<CellId> {
        let mut pending = vec![root];
        loop {
            if let Some(id) = self.id_of(root, shared) {
                return Ok(id);
            }
            let cell = pending[pending.len() - 1];
            if let Some(child) = cell.references().find(|child| self.id_of(*child, shared).is_none()) {
                pending.push(child);
                continue;
            }
            let references = [0, 1, 2, 3].map(|index| self.id_of(cell.reference(index)?, shared));
            let stored = StoredCell { exotic: cell.is_exotic(), bits: cell.bit_len(), data: cell.data(), references };
            self.record(&if shared { Record::SharedCell(stored) } else { Record::LocalCell(stored) })?;
            let table = if shared { &mut self.shared } else { &mut self.local };
            table.insert(*cell.repr_hash(), table.len() as u32);
            pending.pop();
        }
    }

    pub fn record(&mut self, record: &Record) -> io::Result<()> {
        let bytes = postcard::to_stdvec(record).map_err(io::Error::other)?;
        let block = match &mut self.block {
            Some(block) => block,
            None => {
                let mut block = zstd::Encoder::new(BufWriter::new(self.file.try_clone()?), 0)?;
                block.include_checksum(true)?;
                self.block.insert(block)
            }
        };
        self.block_size += bytes.len();
        block.write_all(&bytes)
    }

    pub fn end_block(&mut self) -> io::Result<()> {
        self.local.clear();
        self.block_size = 0;
        self.block.take().map_or(Ok(()), |block| block.finish()?.flush())
    }
}
