//! One transaction, saved as JSON.

use serde::Deserialize;
use stackmark_tvm_asm::{parse_hash, read_boc};
use tycho_types::cell::{Cell, CellBuilder, HashBytes};
use tycho_types::dict::Dict;
use tycho_types::models::{OptionalAccount, TickTock, Transaction, TxInfo};

use super::{Recording, RecordingError, previous_blocks};
use crate::replay::{Call, Case, Message, Official, Replay, Trigger};
use crate::{Config, Invocation, TVM_VERSION};

/// The keys are those of the sandbox's `runTransaction` and `runTickTock`, or shorter ones.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
struct Saved {
    #[serde(alias = "shardAccount")]
    account: String,
    message: Option<String>,
    #[serde(alias = "which")]
    tick_tock: Option<Which>,
    config: Option<String>,
    #[serde(alias = "libs")]
    libraries: Option<String>,
    #[serde(alias = "prevBlocksInfo")]
    prev_blocks: Option<serde_json::Value>,
    now: Option<u32>,
    lt: Option<Number>,
    random_seed: Option<String>,
    #[serde(default)]
    ignore_chksig: bool,
    transaction: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Which {
    Tick,
    Tock,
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
        Self::of_saved_transaction_with(json, &[])
    }

    /// As [`Self::of_saved_transaction`], where these libraries are published besides any that it has.
    pub fn of_saved_transaction_with(json: &str, libraries: &[Cell]) -> Result<Self, RecordingError> {
        let saved: Saved = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| RecordingError::Saved(error.to_string()))?;
        let mut case = saved.case(libraries)?;
        if saved.config.is_none() {
            case = under_fitting_config(case);
        } else if case.official == Official::Unknown {
            Config::new(case.config.clone()).require_version().map_err(invalid("config"))?;
        }
        check(&Replay::new(&case)?)?;
        Self::of_case(case)
    }

    /// What the replays of saved transactions take for granted, each in a sentence that a user should see.
    pub fn assumptions(&self) -> Result<Vec<String>, RecordingError> {
        let mut assumptions = Vec::new();
        for index in 0..self.summaries.len() {
            let replay = Replay::new(&self.case(index)?)?;
            if !replay.has_true_inputs() {
                assumptions.extend(replay.assumptions());
            }
        }
        Ok(assumptions)
    }
}

impl Saved {
    fn case(&self, libraries: &[Cell]) -> Result<Case, RecordingError> {
        let official = cell("transaction", self.transaction.as_ref())?;
        let transaction = official.as_ref().map(|cell| cell.parse::<Transaction>());
        let transaction = transaction.transpose().map_err(invalid("transaction"))?;
        let trigger = self.trigger(transaction.as_ref())?;
        let mut sent_at = None;
        if let Trigger::Message(message) = &trigger {
            let message = Message::parse(message).map_err(invalid("message"))?;
            sent_at = message.internal().map(|internal| internal.created_at).filter(|&time| time > 0);
        }
        let now = self.now.or(transaction.as_ref().map(|transaction| transaction.now)).or(sent_at);
        let logical_time = match &self.lt {
            Some(Number::Plain(time)) => *time,
            Some(Number::Text(time)) => time.parse().map_err(invalid("lt"))?,
            None => transaction.as_ref().map_or(0, |transaction| transaction.lt),
        };
        let seed = self.random_seed.as_deref().map(parse_hash).transpose();
        let previous_blocks = self.prev_blocks.as_ref().map(previous_blocks::serialized).transpose();
        let account = cell("account", Some(&self.account))?.unwrap_or_default();
        Ok(Case {
            config: cell("config", self.config.as_ref())?.unwrap_or_else(|| Config::default().root().clone()),
            libraries: published(cell("libraries", self.libraries.as_ref())?, libraries)?,
            previous_blocks: previous_blocks.map_err(invalid("prevBlocks"))?,
            now: now.ok_or_else(|| invalid("now")("it is missing, and the message does not tell the time"))?,
            seed: seed.map_err(invalid("randomSeed"))?.unwrap_or_default().0,
            call: Call::Transaction {
                account: shard_account(account, transaction.as_ref())?,
                trigger,
                logical_time,
                ignore_signatures: self.ignore_chksig,
            },
            official: official
                .map_or(Official::Unknown, |transaction| Official::Transaction { transaction, account: None }),
        })
    }

    /// What the file says starts the transaction, or else what the official transaction says.
    fn trigger(&self, official: Option<&Transaction>) -> Result<Trigger, RecordingError> {
        match (cell("message", self.message.as_ref())?, self.tick_tock) {
            (Some(_), Some(_)) => return Err(invalid("tickTock")("a tick or a tock has no `message`")),
            (Some(message), None) => return Ok(Trigger::Message(message)),
            (None, Some(Which::Tick)) => return Ok(Trigger::Tick),
            (None, Some(Which::Tock)) => return Ok(Trigger::Tock),
            (None, None) => {}
        }
        let missing = || invalid("message")("it is missing, and there is no `tickTock`");
        let official = official.ok_or_else(missing)?;
        Ok(match official.load_info().map_err(invalid("transaction"))? {
            TxInfo::Ordinary(_) => Trigger::Message(official.in_msg.clone().ok_or_else(missing)?),
            TxInfo::TickTock(info) if info.kind == TickTock::Tick => Trigger::Tick,
            TxInfo::TickTock(_) => Trigger::Tock,
        })
    }
}

/// The root of a dictionary of libraries, with `more` in it.
fn published(root: Option<Cell>, more: &[Cell]) -> Result<Option<Cell>, RecordingError> {
    let mut libraries = Dict::<HashBytes, Cell>::from_raw(root);
    for library in more {
        libraries.add(library.repr_hash(), library).map_err(invalid("libraries"))?;
    }
    Ok(libraries.into_root())
}

/// A `ShardAccount`, from one or from the bare `Account` that lite servers give. All that it has besides the account is
/// the link to the transaction before, which an official transaction tells.
fn shard_account(cell: Cell, official: Option<&Transaction>) -> Result<Cell, RecordingError> {
    const HASH_AND_TIME: u16 = 256 + 64;
    let (account, hash, time) = if (cell.bit_len(), cell.reference_count()) == (HASH_AND_TIME, 1) {
        cell.parse::<(Cell, HashBytes, u64)>().map_err(invalid("account"))?
    } else {
        let time = cell.parse::<OptionalAccount>().map_err(invalid("account"))?.last_trans_lt();
        (cell, HashBytes::ZERO, time)
    };
    let (hash, time) = official.map_or((hash, time), |official| (official.prev_trans_hash, official.prev_trans_lt));
    CellBuilder::build_from((account, hash, time)).map_err(invalid("account"))
}

/// The case under the first of mainnet's configurations that gives its official outcome, or as it is if none does.
fn under_fitting_config(case: Case) -> Case {
    const OLDEST_VERSION: u32 = 4;
    let (today, earlier) = (Config::mainnet(), Config::early_2026());
    // The prices fell while version 13 was in force.
    let versions = [(&today, TVM_VERSION), (&earlier, 12), (&today, 14), (&today, 13), (&earlier, 13)];
    let versions = versions.into_iter().chain((OLDEST_VERSION..12).rev().map(|version| (&earlier, version)));
    for config in versions.filter_map(|(prices, version)| prices.at_version(version).ok()) {
        let candidate = Case { config: config.root().clone(), ..case.clone() };
        let Ok(replay) = Replay::new(&candidate) else { break };
        if replay.wrong_inputs().is_some() {
            break;
        }
        let outcome = replay.invocation.as_ref().ok().map(Invocation::run);
        if replay.receipt(outcome.as_ref()).is_some_and(|receipt| replay.receipt_difference(&receipt).is_none()) {
            return candidate;
        }
    }
    case
}

/// Refuses inputs of which TON would make no transaction, and those that lead to no run of code that officially ran.
fn check(replay: &Replay) -> Result<(), RecordingError> {
    let outcome = replay.invocation.as_ref().ok().map(Invocation::run);
    let Some(receipt) = replay.receipt(outcome.as_ref()) else { return Ok(()) };
    if !replay.is_checked() {
        if let Some(destination) = replay.message.as_ref().and_then(Message::place).filter(|to| *to != replay.address) {
            let own = &replay.address;
            return Err(invalid("account")(format!("its address is {own}, and the message is for {destination}")));
        }
        receipt.map_err(crate::replay::CaseError::from)?;
    } else if let (Some(_), Err(skipped)) = (replay.verdict, &replay.invocation)
        && let Some(difference) = replay.receipt_difference(&receipt)
    {
        let cause = replay.wrong_inputs().unwrap_or_else(|| replay.explained(difference));
        return Err(RecordingError::Saved(format!("its code officially ran, but here {skipped}: {cause}")));
    }
    Ok(())
}
