//! What a transaction's own cell states. All of it is as true as the hash that it was asked for by.

use stackmark_tvm_run::transaction::Message;
use tycho_types::cell::{Cell, CellBuilder, HashBytes};
use tycho_types::error::Error;
use tycho_types::models::Transaction;

/// Names a transaction among those of its account.
#[derive(Clone, Copy)]
pub(crate) struct TransactionId {
    pub lt: u64,
    pub hash: HashBytes,
}

#[derive(Clone)]
pub(crate) struct Official {
    pub cell: Cell,
    pub lt: u64,
    /// The account's transaction before this one.
    pub previous: TransactionId,
    /// The hash of the `Account` that it started from.
    pub account_before: HashBytes,
    pub received: Option<Cell>,
    pub sent: Vec<Cell>,
}

impl Official {
    /// A transaction has at most 255 actions and a bounce. A dictionary whose cells are shared can claim far more.
    const MOST_SENT: usize = 256;

    pub fn read(cell: Cell) -> Result<Self, Error> {
        let transaction = cell.parse::<Transaction>()?;
        Ok(Self {
            lt: transaction.lt,
            previous: TransactionId { lt: transaction.prev_trans_lt, hash: transaction.prev_trans_hash },
            account_before: transaction.state_update.load()?.old,
            sent: transaction.out_msgs.values().take(Self::MOST_SENT).collect::<Result<_, _>>()?,
            received: transaction.in_msg,
            cell,
        })
    }

    pub fn hash(&self) -> HashBytes {
        *self.cell.repr_hash()
    }

    /// Whether `hash` is its own, or that of one of its messages.
    pub fn is_named_by(&self, hash: &HashBytes) -> bool {
        let mut cells = [&self.cell].into_iter().chain(&self.received).chain(&self.sent);
        cells.any(|cell| cell.repr_hash() == hash) || self.normalized_hash().as_ref() == Some(hash)
    }

    /// The hash that wallets know an external message by (TEP-467). It leaves out what anyone on the way can change.
    fn normalized_hash(&self) -> Option<HashBytes> {
        let message = Message::parse(self.received.as_ref()?).ok()?;
        if message.internal().is_some() {
            return None;
        }
        let mut normal = CellBuilder::new();
        // An external message from no address.
        normal.store_small_uint(0b1000, 4).ok()?;
        normal.store_slice(CellBuilder::build_from(&message.destination).ok()?.as_slice().ok()?).ok()?;
        // No import fee, no state, and the body in a reference.
        normal.store_small_uint(0b000001, 6).ok()?;
        normal.store_reference(CellBuilder::build_from(message.body.apply()).ok()?).ok()?;
        Some(*normal.build().ok()?.repr_hash())
    }
}
