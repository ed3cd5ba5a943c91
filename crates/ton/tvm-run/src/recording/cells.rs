//! The cells and cases of one block, built when they are first needed: building a cell hashes it.

use std::sync::OnceLock;

use tycho_types::cell::{Cell, CellBuilder};

use super::format::{CellId, Record, StoredCell};
use crate::replay::Case;

const DANGLING: &str = "a cell refers to one that is not there";

pub(super) struct Block {
    bytes: Vec<u8>,
    /// Where each local cell's record starts.
    cells: Vec<(usize, OnceLock<Cell>)>,
    cases: Vec<Case<CellId>>,
}

/// The records of a block with their offsets, up to the first that is cut short.
pub(super) fn records(bytes: &[u8]) -> impl Iterator<Item = Result<(usize, Record<'_>), postcard::Error>> {
    let mut rest = bytes;
    std::iter::from_fn(move || {
        let offset = bytes.len() - rest.len();
        match postcard::take_from_bytes(std::mem::take(&mut rest)) {
            Ok((record, after)) => {
                rest = after;
                Some(Ok((offset, record)))
            }
            Err(postcard::Error::DeserializeUnexpectedEnd) => None,
            Err(error) => Some(Err(error)),
        }
    })
}

impl StoredCell<'_> {
    pub fn build(&self, child: impl Fn(CellId) -> Option<Cell>) -> Result<Cell, String> {
        let children = self.references.iter().flatten().map(|&id| child(id)).collect::<Option<Vec<_>>>();
        let children = children.ok_or(DANGLING)?;
        let build = || {
            let mut builder = CellBuilder::from_raw_data(self.data, self.bits)?;
            builder.set_exotic(self.exotic);
            children.into_iter().try_for_each(|child| builder.store_reference(child))?;
            builder.build()
        };
        build().map_err(|error| error.to_string())
    }
}

pub(super) fn shared_cell(shared: &[Cell], id: CellId) -> Option<Cell> {
    match id {
        CellId::Shared(index) => shared.get(index as usize).cloned(),
        CellId::Local(_) => None,
    }
}

impl Block {
    pub fn new(bytes: Vec<u8>) -> Result<Self, String> {
        let (mut cells, mut cases) = (Vec::new(), Vec::new());
        for record in records(&bytes) {
            match record.map_err(|error| error.to_string())? {
                (offset, Record::LocalCell(_)) => cells.push((offset, OnceLock::new())),
                (_, Record::Execution(execution)) => cases.push(execution.1),
                _ => {}
            }
        }
        Ok(Self { bytes, cells, cases })
    }

    pub fn case(&self, index: usize, shared: &[Cell]) -> Result<Case, String> {
        self.cases.get(index).ok_or("the file has changed since it was opened")?.convert(|&id| self.cell(id, shared))
    }

    /// The log, in a block that holds one.
    pub fn log(&self) -> Option<&str> {
        records(&self.bytes).find_map(|record| match record {
            Ok((_, Record::Log { text, .. })) => Some(text),
            _ => None,
        })
    }

    fn cell(&self, root: CellId, shared: &[Cell]) -> Result<Cell, String> {
        let built = |id| match id {
            CellId::Local(index) => self.cells.get(index as usize)?.1.get().cloned(),
            CellId::Shared(_) => shared_cell(shared, id),
        };
        let mut pending = Vec::new();
        loop {
            let id = pending.last().copied().unwrap_or(root);
            if let Some(cell) = built(id) {
                match pending.pop() {
                    Some(_) => continue,
                    None => return Ok(cell),
                }
            }
            let CellId::Local(index) = id else { return Err(DANGLING.into()) };
            let (offset, slot) = self.cells.get(index as usize).ok_or(DANGLING)?;
            let Ok(Record::LocalCell(stored)) = postcard::from_bytes(&self.bytes[*offset..]) else {
                return Err(DANGLING.into());
            };
            match stored.references.into_iter().flatten().find(|&child| built(child).is_none()) {
                None => _ = slot.set(stored.build(built)?),
                // Children come before their parents, which also rules out a cycle.
                Some(child @ CellId::Local(earlier)) if earlier < index => pending.push(child),
                Some(_) => return Err(DANGLING.into()),
            }
        }
    }
}
