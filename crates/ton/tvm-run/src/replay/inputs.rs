//! Naming the input that is wrong or missing, when a replay differs or has nothing to be compared with.
//!
//! An official transaction proves its account, its message and its time. Of the other inputs it tells nothing, so one of
//! those is named only if the run depends on it.

use serde::{Deserialize, Serialize};
use stackmark_tvm::transaction::{Receipt, Trigger};
use tycho_types::cell::HashBytes;
use tycho_types::models::TickTock;

use super::check::{contrast, differs, joined};
use super::official::Stated;
use super::{Call, Reads, Replay};
use crate::Outcome;

/// What is wrong with the inputs of a case that was pieced together from a trace, which lacks some of them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Doubt {
    /// Which input is not the official one, or may not be.
    pub reason: String,
    /// Whether the code may have seen a wrong value. It then proves nothing that it ends as it officially did.
    pub reaches_code: bool,
}

fn missing_library(outcome: &Outcome) -> Option<String> {
    let hash = outcome.missing_library.filter(|_| outcome.library_limit.is_none())?;
    Some(format!("library {hash} is missing: give it with --library, or in `libraries`"))
}

const NO_SEED: &str = "the seed is missing, and the code draws random numbers: give the block's as `randomSeed`";
const NO_BLOCKS: &str = "the previous blocks are missing, and the code reads them: give them as `prevBlocks`";

impl Replay {
    /// The same replay, with a doubt about its inputs.
    pub fn with_doubt(mut self, doubt: Option<Doubt>) -> Self {
        if doubt.is_some()
            && let Some(compute) = self.stated.as_ref().and_then(Stated::executed)
        {
            // Other prices give another limit, and a log counts gas down from the official one.
            self.gas_limit = compute.gas_limit.into_inner();
        }
        Self { doubt, ..self }
    }

    /// Whether the fees that are taken before the code runs are known to be the official ones, and so its balance.
    pub fn starts_with_official_balance(&self, receipt: &Receipt) -> bool {
        let storage_fee = self.stated.as_ref().map(Stated::storage_fee);
        let ours = receipt.transaction.as_ref().and_then(|ours| Stated::of(ours).ok());
        // A transaction does not state the fee for importing a message on its own.
        receipt.fees.import == 0 && ours.as_ref().map(Stated::storage_fee) == storage_fee
    }

    /// The inputs that the official transaction proves wrong. Nothing of such a replay can be trusted.
    pub fn wrong_inputs(&self) -> Option<String> {
        let (stated, Call::Transaction { account, trigger, .. }) = (self.stated.as_ref()?, &self.case.call) else {
            return None;
        };
        let wrong_trigger = match (trigger, stated.tick_tock) {
            (Trigger::Tick, Some(TickTock::Tick)) | (Trigger::Tock, Some(TickTock::Tock)) => None,
            (_, Some(TickTock::Tick)) => Some("the transaction is a tick"),
            (_, Some(TickTock::Tock)) => Some("the transaction is a tock"),
            (Trigger::Message(message), None) if Some(message) == stated.transaction.in_msg.as_ref() => None,
            (_, None) => Some("the message is not the one that the transaction received"),
        };
        joined([
            self.wrong_account(account.reference(0)?.repr_hash(), stated),
            wrong_trigger.map(str::to_owned),
            differs("the time is", Some(self.case.now), Some(stated.transaction.now)),
        ])
    }

    fn wrong_account(&self, hash: &HashBytes, stated: &Stated) -> Option<String> {
        if *hash == stated.accounts.old {
            return None;
        }
        Some(if self.address.address != stated.transaction.account {
            contrast("the account is of another address:", self.address.address, stated.transaction.account)
        } else if *hash == stated.accounts.new {
            "the account is as the transaction left it: give it as it was before".to_owned()
        } else {
            let hashes = contrast("its hash is", hash, stated.accounts.old);
            format!("the account is not as it was just before the transaction: {hashes}")
        })
    }

    /// Whether the code reads the previous blocks, and the case has none.
    pub fn lacks_previous_blocks(&self) -> bool {
        self.case.previous_blocks.is_none() && self.invocation.as_ref().is_ok_and(|it| Reads::of(it).0.previous_blocks)
    }

    /// A difference from the official outcome, with the inputs that may be its cause.
    pub fn explained(&self, difference: String) -> String {
        let doubt = self.doubt.as_ref().map(|doubt| doubt.reason.clone());
        let mut causes = vec![Some(difference), doubt, self.case.config().newer_version()];
        if !self.has_true_inputs() {
            let run = self.invocation.as_ref().ok().map(Reads::of);
            let (reads, outcome) =
                (run.as_ref().map(|run| run.0.clone()).unwrap_or_default(), run.as_ref().map(|run| &run.1));
            let ours = self.receipt(outcome).and_then(|receipt| Stated::of(&receipt.ok()?.transaction?).ok());
            let has_other_prices =
                ours.zip(self.stated.as_ref()).is_some_and(|(ours, stated)| stated.price_difference(&ours).is_some());
            let mut suspects = vec![
                outcome.and_then(missing_library),
                (reads.previous_blocks).then(|| match self.case.previous_blocks {
                    None => NO_BLOCKS.to_owned(),
                    Some(_) => "the code reads the previous blocks, so `prevBlocks` may be wrong".to_owned(),
                }),
                (reads.seed()).then(|| match self.case.seed == [0; 32] {
                    true => NO_SEED.to_owned(),
                    false => "the code draws random numbers, so the seed may be wrong: `randomSeed` is the block's"
                        .to_owned(),
                }),
            ];
            // Every phase depends on the configuration, so it is what is left when nothing else is in doubt.
            if has_other_prices || reads.config() || suspects.iter().all(Option::is_none) {
                suspects.push(Some(match (self.case.config().is_built_in(), has_other_prices) {
                    (true, _) => "the configuration is missing, and no known one of mainnet gives this outcome: give it as `config`",
                    (false, true) => "the configuration is not the one that the transaction ran under",
                    (false, false) => "the configuration may not be the one that the transaction ran under",
                }.to_owned()));
            }
            causes.extend(suspects);
        }
        joined(causes).unwrap_or_default()
    }

    /// What a saved transaction rests on without proof: the defaults that its code reads, and a version that is newer
    /// than ours. Even the official hashes do not prove a value that had no effect on them.
    pub fn assumptions(&self) -> Vec<String> {
        let mut assumptions = Vec::from_iter(self.case.config().newer_version().filter(|_| !self.is_checked()));
        let Ok(invocation) = &self.invocation else { return assumptions };
        let (reads, outcome) = Reads::of(invocation);
        if !self.ran_as_officially(&outcome) {
            return assumptions;
        }
        let config = self.case.config();
        if config.is_built_in() {
            let version = invocation.version;
            if config.root() != crate::Config::mainnet().root() {
                assumptions.push(format!("there is no `config`, so it runs under the earlier one of mainnet that gives its outcome, at version {version}"));
            } else if reads.config() {
                assumptions
                    .push("there is no `config`, and the code reads it: it gets today's prices of mainnet".to_owned());
            }
        }
        if reads.seed() && self.case.seed == [0; 32] {
            assumptions.push(NO_SEED.to_owned());
        }
        if reads.previous_blocks && self.case.previous_blocks.is_none() {
            assumptions.push(NO_BLOCKS.to_owned());
        }
        assumptions.extend(missing_library(&outcome).filter(|_| !self.is_checked()));
        assumptions
    }
}
