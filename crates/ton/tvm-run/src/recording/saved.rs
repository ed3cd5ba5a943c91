//! One transaction, saved as JSON.

use serde::Deserialize;
use stackmark_tvm_asm::{parse_hash, read_boc};
use tycho_types::cell::{Cell, CellBuilder, HashBytes};
use tycho_types::models::{OptionalAccount, Transaction};

use super::{Recording, RecordingError};
use crate::Config;
use crate::replay::{Call, Case, Message, Official, Trigger};

/// The keys are those of the sandbox's `runTransaction`, or shorter ones.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Saved {
    #[serde(alias = "shardAccount")]
    account: String,
    message: Option<String>,
    config: Option<String>,
    #[serde(alias = "libs")]
    libraries: Option<String>,
    now: Option<u32>,
    lt: Option<Number>,
    random_seed: Option<String>,
    #[serde(default)]
    ignore_chksig: bool,
    transaction: Option<String>,
}

/// JavaScript writes large numbers as strings.
#[derive(Deserialize)]
#[serde(untagged)]
enum Number {
    Plain(u64),
    Text(String),
}

fn invalid<E: std::fmt::Display>(key: &'static str) -> impl Fn(E) -> RecordingError {
    move |problem| RecordingError::Saved(format!("`{key}`: {problem}"))
}

fn cell(key: &'static str, text: Option<&String>) -> Result<Option<Cell>, RecordingError> {
    text.map(|text| read_boc(text.as_bytes())).transpose().map_err(invalid(key))
}

impl Recording {
    /// A recording of the one transaction that `json` describes.
    pub fn of_saved_transaction(json: &str) -> Result<Self, RecordingError> {
        let saved: Saved = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| RecordingError::Saved(error.to_string()))?;
        let official = cell("transaction", saved.transaction.as_ref())?;
        let transaction = official.as_ref().map(|cell| cell.parse::<Transaction>());
        let transaction = transaction.transpose().map_err(invalid("transaction"))?;
        let message = cell("message", saved.message.as_ref())?.or_else(|| transaction.as_ref()?.in_msg.clone());
        let message = message.ok_or_else(|| invalid("message")("it is missing"))?;
        let parsed = Message::parse(&message).map_err(invalid("message"))?;
        let sent_at = parsed.internal().map(|internal| internal.created_at).filter(|&time| time > 0);
        let now = saved.now.or(transaction.as_ref().map(|transaction| transaction.now)).or(sent_at);
        let logical_time = match saved.lt {
            Some(Number::Plain(time)) => time,
            Some(Number::Text(time)) => time.parse().map_err(invalid("lt"))?,
            None => transaction.as_ref().map_or(0, |transaction| transaction.lt),
        };
        let seed = saved.random_seed.as_deref().map(parse_hash).transpose();
        let account = shard_account(cell("account", Some(&saved.account))?.unwrap_or_default())?;
        Self::of_case(Case {
            config: cell("config", saved.config.as_ref())?.unwrap_or_else(|| Config::default().root().clone()),
            libraries: cell("libraries", saved.libraries.as_ref())?,
            previous_blocks: None,
            now: now.ok_or_else(|| invalid("now")("it is missing, and the message does not tell the time"))?,
            seed: seed.map_err(invalid("randomSeed"))?.unwrap_or_default().0,
            call: Call::Transaction {
                account,
                trigger: Trigger::Message(message),
                logical_time,
                ignore_signatures: saved.ignore_chksig,
            },
            official: official
                .map_or(Official::Unknown, |transaction| Official::Transaction { transaction, account: None }),
        })
    }
}

/// A `ShardAccount` as it is, or one around the bare `Account` that lite servers give.
fn shard_account(cell: Cell) -> Result<Cell, RecordingError> {
    const HASH_AND_TIME: u16 = 256 + 64;
    if (cell.bit_len(), cell.reference_count()) == (HASH_AND_TIME, 1) {
        return Ok(cell);
    }
    let time = cell.parse::<OptionalAccount>().map_err(invalid("account"))?.last_trans_lt();
    CellBuilder::build_from((cell, HashBytes::ZERO, time)).map_err(invalid("account"))
}
