//! The calls of toncenter's two APIs. Version 3 is an index that finds things, and version 2 gives their cells.

use serde::de::DeserializeOwned;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::models::StdAddr;

use crate::http::{Client, Query};
use crate::official::{Official, TransactionId};
use crate::replies::{
    Block, BlockHeader, BlockRef, Blocks, ConfigInfo, Libraries, Listed, PendingTraces, RawTransaction, Trace, Traces,
    Transactions, TvmCell, Wrapped,
};
use crate::{Error, Service, Settings};

/// The masterchain's one shard. Version 2 reads it as a signed decimal number.
const MASTERCHAIN_SHARD: i64 = i64::MIN;

/// What lite servers say, in lower case, of a block or a state that they no longer have.
const FORGOTTEN: [&str; 6] =
    ["not in db", "gc'd", "cannot load block", "cannot load state", "cannot compute block with", "archiv"];

/// An account at the end of some masterchain block, in the server's words.
#[derive(Clone)]
pub(crate) struct Snapshot {
    /// The `Account`.
    pub account: Cell,
    /// The logical time of its last transaction.
    pub last_lt: u64,
}

pub(crate) struct Toncenter<'a>(Client<'a>);

impl<'a> Toncenter<'a> {
    pub fn new(service: &'a Service, settings: &'a Settings<'a>) -> Self {
        Self(Client::new(service, settings))
    }

    pub fn service(&self) -> &'a Service {
        self.0.service
    }

    pub fn host(&self) -> String {
        self.service().host()
    }

    /// The error for a reply that contradicts a hash or itself.
    pub fn wrong(&self, problem: String) -> Error {
        Error::Wrong { host: self.host(), problem }
    }

    pub fn transaction(&mut self, hash: &HashBytes) -> Result<Option<Listed>, Error> {
        let reply: Transactions = self.0.get("/api/v3/transactions", &[("hash", hash), ("limit", &1)])?;
        Ok(reply.transactions.into_iter().next())
    }

    /// At most two transactions that have this message, `in` or `out`. The index also knows normalized hashes.
    pub fn by_message(&mut self, hash: &HashBytes, direction: &str) -> Result<Vec<Listed>, Error> {
        let query: &Query = &[("msg_hash", hash), ("direction", &direction), ("limit", &2)];
        Ok(self.0.get::<Transactions>("/api/v3/transactionsByMessage", query)?.transactions)
    }

    /// Whether the server has seen this external message, which is in no block yet.
    pub fn is_pending(&mut self, message: &HashBytes) -> bool {
        // Only an index with an emulator beside it can tell, and any other fails.
        let reply: Option<PendingTraces> = self.0.get_once("/api/v3/pendingTraces", &[("ext_msg_hash", message)]);
        reply.is_some_and(|reply| !reply.traces.is_empty())
    }

    pub fn trace(&mut self, transaction: &HashBytes) -> Result<Option<Trace>, Error> {
        let reply: Traces = self.0.get("/api/v3/traces", &[("tx_hash", transaction), ("limit", &1)])?;
        Ok(reply.traces.into_iter().next())
    }

    pub fn block(&mut self, BlockRef { workchain, shard, seqno }: &BlockRef) -> Result<Block, Error> {
        let reply: Blocks =
            self.0.get("/api/v3/blocks", &[("workchain", workchain), ("shard", shard), ("seqno", seqno)])?;
        let block = reply.blocks.into_iter().find(|block| (block.workchain, block.seqno) == (*workchain, *seqno));
        block.ok_or_else(|| self.no_archive(format!("block {seqno} of workchain {workchain}"), "its index lacks it"))
    }

    /// Up to `limit` transactions of an account, from `newest` backwards, that are later than `after_lt`.
    pub fn history(
        &mut self,
        account: &StdAddr,
        newest: TransactionId,
        after_lt: u64,
        limit: usize,
    ) -> Result<Vec<Official>, Error> {
        let query: &Query = &[
            ("address", account),
            ("lt", &newest.lt),
            ("hash", &newest.hash),
            ("to_lt", &after_lt),
            ("limit", &limit),
            ("archival", &true),
        ];
        let what = format!("transaction {}", newest.hash);
        let page: Vec<RawTransaction> = self.archived("/api/v2/getTransactions", query, &what)?;
        if page.is_empty() {
            return Err(self.no_archive(what, "it gives an empty list"));
        }
        Ok(page.into_iter().map(|transaction| transaction.data).collect())
    }

    pub fn snapshot(&mut self, account: &StdAddr, seqno: u32) -> Result<Snapshot, Error> {
        let what = format!("account {account} as of masterchain block {seqno}");
        let reply: TvmCell =
            self.archived("/api/v2/getShardAccountCell", &[("address", account), ("seqno", &seqno)], &what)?;
        match reply.bytes.parse::<(Cell, HashBytes, u64)>() {
            Ok((account, _, last_lt)) => Ok(Snapshot { account, last_lt }),
            Err(error) => Err(self.wrong(format!("{what} is malformed: {error}"))),
        }
    }

    pub fn config(&mut self, seqno: u32) -> Result<Cell, Error> {
        let what = format!("the configuration of masterchain block {seqno}");
        Ok(self.archived::<ConfigInfo>("/api/v2/getConfigAll", &[("seqno", &seqno)], &what)?.config.bytes)
    }

    pub fn masterchain_header(&mut self, seqno: u32) -> Result<BlockHeader, Error> {
        let query: &Query = &[("workchain", &-1), ("shard", &MASTERCHAIN_SHARD), ("seqno", &seqno)];
        self.archived("/api/v2/getBlockHeader", query, &format!("masterchain block {seqno}"))
    }

    /// The library with this hash, if it is published now.
    pub fn library(&mut self, hash: &HashBytes) -> Result<Option<Cell>, Error> {
        let reply: Wrapped<Libraries> = self.0.get("/api/v2/getLibraries", &[("libraries", hash)])?;
        match reply.result.result.into_iter().next() {
            Some(library) if library.data.repr_hash() != hash => {
                Err(self.wrong(format!("for library {hash} it gave code with the hash {}", library.data.repr_hash())))
            }
            library => Ok(library.map(|library| library.data)),
        }
    }

    pub fn no_archive(&self, what: String, said: &str) -> Error {
        Error::NoArchive { host: self.host(), what, said: said.to_owned() }
    }

    /// A call of version 2 for something in the past, which is described by `what`.
    fn archived<T: DeserializeOwned>(&mut self, call: &'static str, query: &Query, what: &str) -> Result<T, Error> {
        let is_forgotten = |said: &str| FORGOTTEN.iter().any(|words| said.to_lowercase().contains(words));
        match self.0.get::<Wrapped<T>>(call, query) {
            Ok(reply) => Ok(reply.result),
            Err(Error::Failed { said, .. } | Error::NoSuchCall { said, .. }) if is_forgotten(&said) => {
                Err(self.no_archive(what.to_owned(), &said))
            }
            Err(other) => Err(other),
        }
    }
}
