//! The tuple of `PREVBLOCKSINFOTUPLE`, put together from the headers of masterchain blocks.

use std::collections::HashMap;

use num_bigint::{BigInt, Sign};
use stackmark_tvm_run::Entry;
use tycho_types::cell::{Cell, CellBuilder, CellFamily, HashBytes};

use crate::Error;
use crate::replies::BlockId;
use crate::toncenter::Toncenter;

/// How many blocks each of the two lists has.
const LIST_LENGTH: usize = 16;
/// The global version that added the list of every hundredth block.
const HUNDREDS_SINCE: u32 = 9;
/// In the tuple it has no sign.
const MASTERCHAIN_SHARD: u64 = 1 << 63;

/// The masterchain blocks that are known so far, by number.
#[derive(Default)]
pub(crate) struct Masterchain(HashMap<u32, BlockId>);

impl Masterchain {
    /// The tuple that code saw in a block that ran against masterchain block `latest`, serialized as a stack value.
    pub fn previous_blocks(
        &mut self,
        toncenter: &mut Toncenter,
        latest: u32,
        key_block: u32,
        version: u32,
    ) -> Result<Cell, Error> {
        let mut parts = vec![self.list(toncenter, latest, 1)?, self.block(toncenter, key_block)?];
        if version >= HUNDREDS_SINCE {
            parts.push(self.list(toncenter, latest - latest % 100, 100)?);
        }
        let mut cell = CellBuilder::new();
        let stored = Entry::tuple(parts).0.store_as_stack_value(&mut cell, Cell::empty_context());
        Ok(stored.and_then(|()| cell.build()).expect("a small tuple of integers can be serialized"))
    }

    /// The blocks from `newest` backwards, `step` apart. A young network has fewer.
    fn list(&mut self, toncenter: &mut Toncenter, newest: u32, step: usize) -> Result<Entry, Error> {
        let mut blocks = Vec::new();
        for seqno in (0..=newest).rev().step_by(step).take(LIST_LENGTH) {
            blocks.push(self.block(toncenter, seqno)?);
        }
        Ok(Entry::tuple(blocks))
    }

    fn block(&mut self, toncenter: &mut Toncenter, seqno: u32) -> Result<Entry, Error> {
        if !self.0.contains_key(&seqno) {
            // A header also names the block before it. That halves the requests, and is the only way to block 0.
            let header = toncenter.masterchain_header(seqno.max(1))?;
            self.0.extend(header.prev_blocks.into_iter().chain([header.id]).map(|id| (id.seqno, id)));
        }
        let Some(id) = self.0.get(&seqno) else {
            return Err(toncenter.wrong(format!("for masterchain block {seqno} it gave the header of another")));
        };
        let number = |hash: &HashBytes| BigInt::from_bytes_be(Sign::Plus, &hash.0);
        let fields =
            [(-1).into(), MASTERCHAIN_SHARD.into(), seqno.into(), number(&id.root_hash), number(&id.file_hash)];
        Ok(Entry::tuple(fields.map(Entry::integer)))
    }
}
