//! The parts of the services' replies that are read. Each type parses from a whole reply, in JSON.

use std::collections::BTreeMap;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use stackmark_tvm_asm::read_boc;
use tycho_types::cell::{Cell, HashBytes};
use tycho_types::models::StdAddr;

use crate::official::Official;
use crate::reference::hash_in;

/// What a server says with a status of failure.
#[derive(Deserialize)]
pub struct Complaint {
    error: Option<Value>,
    /// toncenter has the text of a 429 here.
    result: Option<Value>,
}

impl Complaint {
    pub(crate) fn text(self) -> Option<String> {
        Some(self.error.or(self.result)?.as_str()?.to_owned())
    }
}

/// Of `/api/v3/transactions` and `/api/v3/transactionsByMessage`.
#[derive(Deserialize)]
pub struct Transactions {
    pub(crate) transactions: Vec<Listed>,
}

/// Where the index says that a transaction is.
#[derive(Clone, Deserialize)]
pub(crate) struct Listed {
    #[serde(deserialize_with = "address")]
    pub account: StdAddr,
    #[serde(deserialize_with = "hash")]
    pub hash: HashBytes,
    #[serde(deserialize_with = "decimal")]
    pub lt: u64,
    pub block_ref: BlockRef,
    /// Whether it is only the server's forecast.
    #[serde(default)]
    pub emulated: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize)]
pub(crate) struct BlockRef {
    pub workchain: i32,
    /// In hex.
    pub shard: String,
    pub seqno: u32,
}

/// Of `/api/v3/traces`.
#[derive(Deserialize)]
pub struct Traces {
    pub(crate) traces: Vec<Trace>,
}

#[derive(Deserialize)]
pub(crate) struct Trace {
    #[serde(default)]
    pub is_incomplete: bool,
    pub warning: Option<String>,
    pub trace_info: Option<TraceInfo>,
    /// There are none in a trace that the server finds too large.
    pub transactions: Option<BTreeMap<String, Listed>>,
}

#[derive(Deserialize)]
pub(crate) struct TraceInfo {
    pub trace_state: Option<String>,
}

/// Of `/api/v3/pendingTraces`.
#[derive(Deserialize)]
pub struct PendingTraces {
    pub(crate) traces: Vec<serde::de::IgnoredAny>,
}

/// Of `/api/v3/blocks`.
#[derive(Deserialize)]
pub struct Blocks {
    pub(crate) blocks: Vec<Block>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Block {
    pub workchain: i32,
    pub seqno: u32,
    #[serde(deserialize_with = "hash")]
    pub rand_seed: HashBytes,
    pub prev_key_block_seqno: u32,
    /// The masterchain block that includes it.
    pub masterchain_block_ref: BlockRef,
    master_ref_seqno: Option<u32>,
}

impl Block {
    /// The masterchain block whose configuration and previous blocks its transactions saw.
    pub fn ran_against(&self) -> Option<u32> {
        if self.workchain == -1 { self.seqno.checked_sub(1) } else { self.master_ref_seqno }
    }
}

/// What every reply of `/api/v2` is wrapped in.
#[derive(Deserialize)]
pub struct Wrapped<T> {
    pub(crate) result: T,
}

/// An item of `/api/v2/getTransactions`.
#[derive(Deserialize)]
pub struct RawTransaction {
    #[serde(deserialize_with = "transaction")]
    pub(crate) data: Official,
}

/// Of `/api/v2/getShardAccountCell`.
#[derive(Deserialize)]
pub struct TvmCell {
    #[serde(deserialize_with = "cell")]
    pub(crate) bytes: Cell,
}

/// Of `/api/v2/getConfigAll`.
#[derive(Deserialize)]
pub struct ConfigInfo {
    pub(crate) config: TvmCell,
}

/// Of `/api/v2/getLibraries`.
#[derive(Deserialize)]
pub struct Libraries {
    pub(crate) result: Vec<Library>,
}

#[derive(Deserialize)]
pub(crate) struct Library {
    #[serde(deserialize_with = "cell")]
    pub data: Cell,
}

/// Of `/api/v2/getBlockHeader`.
#[derive(Deserialize)]
pub struct BlockHeader {
    pub(crate) id: BlockId,
    pub(crate) prev_blocks: Vec<BlockId>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct BlockId {
    pub seqno: u32,
    #[serde(deserialize_with = "hash")]
    pub root_hash: HashBytes,
    #[serde(deserialize_with = "hash")]
    pub file_hash: HashBytes,
}

/// Of the verifier's `/api/v1/verification/source`.
#[derive(Deserialize)]
pub struct Verification {
    pub(crate) bundle: Option<Value>,
}

fn hash<'de, D: Deserializer<'de>>(json: D) -> Result<HashBytes, D::Error> {
    hash_in(&String::deserialize(json)?).ok_or_else(|| D::Error::custom("a hash is malformed"))
}

fn decimal<'de, D: Deserializer<'de>>(json: D) -> Result<u64, D::Error> {
    String::deserialize(json)?.parse().map_err(D::Error::custom)
}

fn address<'de, D: Deserializer<'de>>(json: D) -> Result<StdAddr, D::Error> {
    let text = String::deserialize(json)?;
    let read = |(workchain, hash): (&str, &str)| Some(StdAddr::new(workchain.parse().ok()?, hash_in(hash)?));
    text.split_once(':').and_then(read).ok_or_else(|| D::Error::custom("an address is not in its raw form"))
}

fn cell<'de, D: Deserializer<'de>>(json: D) -> Result<Cell, D::Error> {
    read_boc(String::deserialize(json)?.as_bytes()).map_err(D::Error::custom)
}

fn transaction<'de, D: Deserializer<'de>>(json: D) -> Result<Official, D::Error> {
    Official::read(cell(json)?).map_err(|error| D::Error::custom(format_args!("a transaction is malformed: {error}")))
}
