//! Finding all that a transaction ran on, and proving it by running the transaction again.
//!
//! A transaction states the hash of the account that it started from, and the hash of the transaction before it. A node
//! gives accounts only as they are at the end of a masterchain block. So we walk back from the transaction until one
//! starts from an account that we have, and run them all forwards again. Each must come out with its own hash.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use stackmark_tvm_run::Config;
use stackmark_tvm_run::recording::{Attempt, PastTransaction};
use tycho_types::cell::{Cell, CellBuilder, HashBytes};
use tycho_types::dict::Dict;
use tycho_types::models::StdAddr;

use crate::official::{Official, TransactionId};
use crate::previous_blocks::Masterchain;
use crate::replies::{Block, BlockRef, Listed};
use crate::store::Store;
use crate::toncenter::{Snapshot, Toncenter};
use crate::{Error, Settings};

/// The most transactions that are run to get from a snapshot to the account that is wanted.
pub(crate) const MOST_EARLIER: usize = 10_000;
/// How many transactions are asked for at once. A server may give fewer.
const PAGE: usize = 100;
/// The most libraries that are fetched for one transaction. Mainnet lets a run load 3.
const MOST_LIBRARIES: usize = 64;

/// A transaction that has come out with its official hash.
#[derive(Clone, Debug)]
pub struct Rebuilt {
    /// It, and all that it ran on.
    pub past: PastTransaction,
    /// Whether its code read the seed or the previous blocks. The hash proves those only as far as they changed it.
    pub reads_unproven: bool,
}

/// What a transaction ran on besides its account. `C` is a cell or, in the cache, the hash of one.
#[derive(Clone, Serialize, Deserialize)]
struct Surroundings<C = Cell> {
    seed: HashBytes,
    config: C,
    /// The root of a dictionary of those that its code found.
    libraries: Option<C>,
    previous_blocks: Option<C>,
}

impl<C> Surroundings<C> {
    fn convert<D>(&self, mut convert: impl FnMut(&C) -> Option<D>) -> Option<Surroundings<D>> {
        let config = convert(&self.config)?;
        let mut optional = |cell: &Option<C>| cell.as_ref().map_or(Some(None), |cell| convert(cell).map(Some));
        let (libraries, previous_blocks) = (optional(&self.libraries)?, optional(&self.previous_blocks)?);
        Some(Surroundings { seed: self.seed, config, libraries, previous_blocks })
    }
}

/// A transaction, and the `Account` that it is proven to have started from.
struct Start<'s> {
    official: &'s Official,
    account: Cell,
}

/// Gets things from one node, each at most once.
pub(crate) struct Rebuilder<'a> {
    pub toncenter: Toncenter<'a>,
    store: Store<'a>,
    /// Accounts, libraries and whatever else has been checked, by hash.
    cells: HashMap<HashBytes, Cell>,
    /// What came on the same page as a transaction that was asked for.
    paged: HashMap<HashBytes, Official>,
    blocks: HashMap<BlockRef, Block>,
    /// By account and masterchain block.
    snapshots: HashMap<(StdAddr, u32), Snapshot>,
    /// By the last key block: any block that changes the configuration is one.
    configs: HashMap<u32, Cell>,
    masterchain: Masterchain,
}

impl<'a> Rebuilder<'a> {
    pub fn new(toncenter: Toncenter<'a>, settings: &'a Settings<'a>) -> Self {
        let no_account = CellBuilder::build_from(false).expect("one bit fits in a cell");
        Self {
            store: Store::open(toncenter.service(), settings),
            toncenter,
            cells: HashMap::from([(*no_account.repr_hash(), no_account)]),
            paged: HashMap::new(),
            blocks: HashMap::new(),
            snapshots: HashMap::new(),
            configs: HashMap::new(),
            masterchain: Masterchain::default(),
        }
    }

    /// The transaction that the index lists.
    pub fn official(&mut self, listed: &Listed) -> Result<Official, Error> {
        self.transaction(&listed.account, TransactionId { lt: listed.lt, hash: listed.hash }, 0, 1)
    }

    pub fn rebuild(&mut self, listed: &Listed, official: &Official) -> Result<Rebuilt, Error> {
        let start = Start { official, account: self.account_before(listed, official)? };
        if let Some(rebuilt) = self.rebuild_from_cache(&start) {
            return Ok(rebuilt);
        }
        let (rebuilt, surroundings) = self.run_in_block(&start, &listed.block_ref)?;
        self.keep(&start.account);
        let hashes = surroundings.convert(|cell| {
            self.keep(cell);
            Some(*cell.repr_hash())
        });
        self.store.keep_about(&official.hash(), &hashes);
        Ok(rebuilt)
    }

    fn rebuild_from_cache(&mut self, start: &Start) -> Option<Rebuilt> {
        let hashes: Surroundings<HashBytes> = self.store.about(&start.official.hash())?;
        let past = start.with(&hashes.convert(|hash| self.known(hash))?);
        let attempt = past.attempt().ok()?;
        self.accept(past, attempt).ok()
    }

    /// The `Account` that a transaction started from.
    fn account_before(&mut self, listed: &Listed, official: &Official) -> Result<Cell, Error> {
        if let Some(account) = self.known(&official.account_before) {
            return Ok(account);
        }
        let (mut account, earlier) = self.walk_back(listed, official)?;
        for official in earlier.iter().rev() {
            account = self.run_earlier(&Start { official, account }, &listed.block_ref)?;
        }
        if *account.repr_hash() != official.account_before {
            let problem = format!("transaction {} does not start from what the one before it left", listed.hash);
            return Err(self.toncenter.wrong(problem));
        }
        Ok(account)
    }

    /// The transactions before `official`, newest first, back to one whose account we can get. Also gives that account.
    fn walk_back(&mut self, listed: &Listed, official: &Official) -> Result<(Cell, Vec<Official>), Error> {
        let seqno = self.block(&listed.block_ref)?.masterchain_block_ref.seqno.saturating_sub(1);
        let snapshot = self.snapshot(&listed.account, seqno)?;
        let described = format!("account {} as of masterchain block {seqno}", listed.account);
        if snapshot.last_lt >= official.lt {
            return Err(self.toncenter.no_archive(described, "it gives a later state"));
        }

        let mut earlier = Vec::new();
        loop {
            let oldest = earlier.last().unwrap_or(official);
            let (wanted, previous) = (oldest.account_before, oldest.previous);
            if *snapshot.account.repr_hash() == wanted {
                self.keep(&snapshot.account);
            }
            if let Some(account) = self.known(&wanted) {
                return Ok((account, earlier));
            }
            if previous.lt <= snapshot.last_lt {
                let (given, next) = (snapshot.account.repr_hash(), oldest.hash());
                let problem = format!("{described} has the hash {given}, but transaction {next} started from {wanted}");
                return Err(self.toncenter.wrong(problem));
            }
            if earlier.len() == MOST_EARLIER {
                return Err(Error::TooManyEarlier(listed.hash));
            }
            earlier.push(self.transaction(&listed.account, previous, snapshot.last_lt, PAGE)?);
        }
    }

    /// Runs a transaction of which only the resulting `Account` is wanted. `later` is the block of the one after it.
    fn run_earlier(&mut self, start: &Start, later: &BlockRef) -> Result<Cell, Error> {
        // Its hash proves the result however that was reached, so its own block is looked up only if that matters.
        let mut borrowed = self.surroundings(later)?;
        let attempt = self.attempt_with_libraries(start, &mut borrowed)?;
        let shard_account = match attempt.account_after {
            Ok(account) => Some(account),
            Err(_) => {
                let hash = start.official.hash();
                let Some(listed) = self.toncenter.transaction(&hash)? else {
                    return Err(self.toncenter.no_archive(format!("transaction {hash}"), "its index lacks it"));
                };
                self.run_in_block(start, &listed.block_ref)?.0.past.account_after
            }
        };
        Ok(shard_account.as_ref().and_then(account_in).expect("a transaction that has run leaves an account"))
    }

    /// Runs a transaction in its own block, and fetches what its code turns out to need.
    fn run_in_block(&mut self, start: &Start, block: &BlockRef) -> Result<(Rebuilt, Surroundings), Error> {
        let mut surroundings = self.surroundings(block)?;
        let mut attempt = self.attempt_with_libraries(start, &mut surroundings)?;
        // Code can also take the previous blocks out of c7 by hand, which shows only in the outcome.
        let differs_without_cause =
            attempt.ran_code && attempt.account_after.is_err() && attempt.missing_library.is_none();
        if attempt.reads_previous_blocks || differs_without_cause {
            surroundings.previous_blocks = Some(self.previous_blocks(block, &surroundings.config)?);
            surroundings.libraries = None;
            attempt = self.attempt_with_libraries(start, &mut surroundings)?;
        }

        let (host, hash, missing_library) = (self.toncenter.host(), start.official.hash(), attempt.missing_library);
        match (self.accept(start.with(&surroundings), attempt), missing_library) {
            (Ok(rebuilt), _) => Ok((rebuilt, surroundings)),
            (Err(_), Some(library)) => Err(Error::NoLibrary { host, hash, library }),
            (Err(mut difference), None) => {
                if let Some(newer) = Config::new(surroundings.config).newer_version() {
                    difference = format!("{difference}; {newer}");
                }
                Err(Error::Differs { host, hash, difference })
            }
        }
    }

    /// Adds each library that the code misses, for as long as the transaction does not have its hash.
    ///
    /// It starts with none, and not with those that are known: a node tells only what is published now, and a
    /// transaction may have failed for want of a library that came later.
    fn attempt_with_libraries(&mut self, start: &Start, surroundings: &mut Surroundings) -> Result<Attempt, Error> {
        let mut libraries = Dict::<HashBytes, Cell>::new();
        let mut attempt = self.attempt(start, surroundings)?;
        for _ in 0..MOST_LIBRARIES {
            let (Err(_), Some(hash)) = (&attempt.account_after, attempt.missing_library) else { break };
            let Some(library) = self.library(&hash)? else { break };
            libraries.set(hash, library).map_err(|error| self.toncenter.wrong(format!("library {hash}: {error}")))?;
            surroundings.libraries = libraries.root().clone();
            attempt = self.attempt(start, surroundings)?;
        }
        Ok(attempt)
    }

    fn attempt(&self, start: &Start, surroundings: &Surroundings) -> Result<Attempt, Error> {
        let (host, hash) = (self.toncenter.host(), start.official.hash());
        start.with(surroundings).attempt().map_err(|error| Error::Differs { host, hash, difference: error.to_string() })
    }

    /// Takes an attempt that gave the official hash, and remembers the account that it left. Else tells what differs.
    fn accept(&mut self, past: PastTransaction, attempt: Attempt) -> Result<Rebuilt, String> {
        let after = attempt.account_after?;
        if let Some(account) = account_in(&after) {
            self.cells.insert(*account.repr_hash(), account);
        }
        let reads_unproven = attempt.reads_seed || past.previous_blocks.is_some();
        Ok(Rebuilt { past: PastTransaction { account_after: Some(after), ..past }, reads_unproven })
    }

    fn known(&mut self, hash: &HashBytes) -> Option<Cell> {
        if !self.cells.contains_key(hash) {
            self.cells.insert(*hash, self.store.cell(hash)?);
        }
        self.cells.get(hash).cloned()
    }

    /// Only for a cell that has been checked.
    fn keep(&mut self, cell: &Cell) {
        self.cells.insert(*cell.repr_hash(), cell.clone());
        self.store.keep_cell(cell);
    }

    /// If the transaction must be asked for, up to `page` come with it: those before it that are later than `after_lt`.
    fn transaction(
        &mut self,
        account: &StdAddr,
        id: TransactionId,
        after_lt: u64,
        page: usize,
    ) -> Result<Official, Error> {
        if let Some(official) = self.known(&id.hash).and_then(|cell| Official::read(cell).ok()) {
            return Ok(official);
        }
        if !self.paged.contains_key(&id.hash) {
            let history = self.toncenter.history(account, id, after_lt, page)?;
            self.paged = history.into_iter().map(|official| (official.hash(), official)).collect();
        }
        let Some(official) = self.paged.remove(&id.hash) else {
            return Err(self.toncenter.wrong(format!("for transaction {} it gave one with another hash", id.hash)));
        };
        self.keep(&official.cell);
        Ok(official)
    }

    fn library(&mut self, hash: &HashBytes) -> Result<Option<Cell>, Error> {
        if let Some(library) = self.known(hash) {
            return Ok(Some(library));
        }
        let library = self.toncenter.library(hash)?;
        if let Some(library) = &library {
            self.keep(library);
        }
        Ok(library)
    }

    fn snapshot(&mut self, account: &StdAddr, seqno: u32) -> Result<Snapshot, Error> {
        remembered(&mut self.snapshots, (account.clone(), seqno), || self.toncenter.snapshot(account, seqno))
    }

    fn block(&mut self, block: &BlockRef) -> Result<Block, Error> {
        remembered(&mut self.blocks, block.clone(), || self.toncenter.block(block))
    }

    /// A block, and the masterchain block that it ran against.
    fn block_and_reference(&mut self, block: &BlockRef) -> Result<(Block, u32), Error> {
        let block = self.block(block)?;
        match block.ran_against() {
            Some(latest) => Ok((block, latest)),
            None => Err(self.toncenter.wrong(format!("block {} refers to no masterchain block", block.seqno))),
        }
    }

    /// Those that every transaction of a block has.
    fn surroundings(&mut self, block: &BlockRef) -> Result<Surroundings, Error> {
        let (block, latest) = self.block_and_reference(block)?;
        let config = remembered(&mut self.configs, block.prev_key_block_seqno, || self.toncenter.config(latest))?;
        Ok(Surroundings { seed: block.rand_seed, config, libraries: None, previous_blocks: None })
    }

    fn previous_blocks(&mut self, block: &BlockRef, config: &Cell) -> Result<Cell, Error> {
        let (block, latest) = self.block_and_reference(block)?;
        let version = Config::new(config.clone()).version().map_err(|error| self.toncenter.wrong(error.to_string()))?;
        self.masterchain.previous_blocks(&mut self.toncenter, latest, block.prev_key_block_seqno, version)
    }
}

impl Start<'_> {
    fn with(&self, surroundings: &Surroundings) -> PastTransaction {
        let Surroundings { seed, config, libraries, previous_blocks } = surroundings.clone();
        // The link to the transaction before is the part of a `ShardAccount` that the account's hash does not cover.
        let TransactionId { lt, hash } = self.official.previous;
        let account = CellBuilder::build_from((&self.account, hash, lt)).expect("that is 320 bits and a reference");
        PastTransaction {
            config,
            libraries,
            previous_blocks,
            seed: seed.0,
            ignore_signatures: false,
            account,
            transaction: self.official.cell.clone(),
            account_after: None,
        }
    }
}

/// The `Account` of a `ShardAccount`.
fn account_in(shard_account: &Cell) -> Option<Cell> {
    shard_account.reference_cloned(0)
}

fn remembered<K: Eq + std::hash::Hash, V: Clone>(
    known: &mut HashMap<K, V>,
    key: K,
    fetch: impl FnOnce() -> Result<V, Error>,
) -> Result<V, Error> {
    if let Some(value) = known.get(&key) {
        return Ok(value.clone());
    }
    let value = fetch()?;
    known.insert(key, value.clone());
    Ok(value)
}
