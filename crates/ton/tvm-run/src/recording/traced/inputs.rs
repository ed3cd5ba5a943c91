//! Working out the inputs of one traced transaction, and what stays in doubt.

use super::config::stands_in_for;
use super::draws::only_fitting_seed;
use super::log::expand;
use super::{Freedoms, TracedTransaction, TracedWorld};
use crate::recording::PastTransaction;
use crate::replay::{Case, CaseError, Doubt, Guide, Reads, Replay};
use crate::{Outcome, TVM_VERSION};

const NO_SEED: &str = "the code draws random numbers, and Acton has not saved the seed";
const DEDUCED: &str = "Acton has not saved the seed, but only these random numbers give the official transaction";
const OWN_CONFIG: &str = "it ran under its test's own configuration, which Acton does not save";
const MAYBE_OWN_CONFIG: &str = "the code reads the configuration, and its test sets one, which Acton does not save";
const UNKNOWN_TEST: &str =
    "the code reads the configuration, and without the test's source there is no telling whether the test set one";
const PARTIAL_CONFIG: &str = "the code reads a part of Acton's configuration that is known only with `acton` on PATH";
const UNKNOWN_CAUSE: &str = "it may have run under a configuration or with a library that Acton does not save";

/// What the logs say of a transaction's seed.
#[derive(Clone, Copy)]
pub(super) enum Seed {
    Unknown,
    /// It was drawn for this very transaction.
    Drawn([u8; 32]),
    /// It was drawn for an earlier one. The test may have chosen another since.
    Earlier([u8; 32]),
}

/// A transaction, and all that is known of its surroundings.
pub(super) struct Inquiry<'a> {
    pub transaction: &'a TracedTransaction,
    pub world: &'a TracedWorld,
    pub seed: Seed,
    pub freedoms: Option<Freedoms>,
}

/// The inputs to record.
pub(super) struct Found {
    pub case: Case,
    pub replay: Replay,
    /// The log, if the replay may have to follow it.
    pub log: Option<String>,
}

/// A run on one guess at the inputs.
struct Trial {
    case: Case,
    replay: Replay,
    reads: Reads,
    /// Absent if no code ran.
    outcome: Option<Outcome>,
    code_agrees: bool,
    hash_agrees: bool,
    balance_agrees: bool,
}

impl Trial {
    fn of(case: Case) -> Result<Self, CaseError> {
        let replay = Replay::new(&case)?;
        let (reads, outcome) = replay.invocation.as_ref().ok().map(Reads::of).unzip();
        let code_agrees = outcome.as_ref().is_none_or(|outcome| replay.difference(outcome).is_none());
        let receipt = replay.receipt(outcome.as_ref());
        let hash_agrees = receipt.as_ref().is_some_and(|receipt| replay.receipt_difference(receipt).is_none());
        let balance_agrees =
            hash_agrees || matches!(&receipt, Some(Ok(receipt)) if replay.starts_with_official_balance(receipt));
        Ok(Self { case, replay, reads: reads.unwrap_or_default(), outcome, code_agrees, hash_agrees, balance_agrees })
    }
}

impl Inquiry<'_> {
    pub fn settle(&self) -> Result<Found, CaseError> {
        let trial = self.best_trial()?;
        let (seed_doubt, config_doubt) = (self.seed_doubt(&trial), self.config_doubt(&trial));
        if trial.hash_agrees && seed_doubt.is_none() && config_doubt.is_none() {
            return Ok(Found { case: trial.case, replay: trial.replay, log: None });
        }

        let log = expand(&self.transaction.vm_log);
        if log.is_none()
            && seed_doubt.is_some()
            && config_doubt.is_none()
            && let Some(case) = only_fitting_seed(&trial.case)?
        {
            let doubt = Doubt { reason: DEDUCED.to_owned(), reaches_code: false };
            return Ok(Found { replay: Replay::new(&case)?.with_doubt(Some(doubt)), case, log: None });
        }

        let reason = match (seed_doubt, config_doubt) {
            (Some(reason), _) => reason,
            (None, Some(reason)) if trial.hash_agrees => reason,
            _ if trial.outcome.as_ref().is_some_and(|outcome| outcome.missing_library.is_some()) => UNKNOWN_CAUSE,
            _ if self.freedoms.is_some_and(|freedoms| freedoms.config) => OWN_CONFIG,
            (None, doubt) => doubt.unwrap_or(UNKNOWN_CAUSE),
        };
        let saw_unknown = seed_doubt.is_some() || config_doubt.is_some() || trial.reads.config();
        let reaches_code = trial.outcome.is_some() && (saw_unknown || !trial.code_agrees || !trial.balance_agrees);
        let mut replay = trial.replay.with_doubt(Some(Doubt { reason: reason.to_owned(), reaches_code }));

        let mut log = log.filter(|_| reaches_code);
        if let (Some(text), Ok(invocation)) = (&log, &replay.invocation)
            && trial.code_agrees
            && Guide::new(text, &replay, invocation).is_ok_and(|guide| guide.confirms)
        {
            // Every value on the stack is the official one, so no wrong input has reached the code.
            replay.doubt = (!trial.hash_agrees).then(|| Doubt { reason: reason.to_owned(), reaches_code: false });
            log = None;
        }
        Ok(Found { case: trial.case, replay, log })
    }

    /// The first guess that gives the official hash, or else the first whose code ends right, or else the likeliest.
    fn best_trial(&self) -> Result<Trial, CaseError> {
        let TracedWorld { config, libraries, .. } = self.world;
        let likeliest = PastTransaction {
            config: config.root().clone(),
            libraries: libraries.clone(),
            previous_blocks: None,
            seed: match self.seed {
                Seed::Drawn(seed) | Seed::Earlier(seed) => seed,
                Seed::Unknown => [0; 32],
            },
            ignore_signatures: false,
            account: self.transaction.before.clone(),
            transaction: self.transaction.transaction.clone(),
            account_after: Some(self.transaction.after.clone()),
        };
        let mut best = Trial::of(likeliest.case()?)?;
        if best.hash_agrees {
            return Ok(best);
        }

        let mut guesses = vec![
            PastTransaction { ignore_signatures: true, ..likeliest.clone() },
            PastTransaction { libraries: None, ..likeliest.clone() },
        ];
        // Acton's emulator may be older than the version that its configuration asks for.
        if let Ok(earlier) = config.at_version(TVM_VERSION - 1) {
            for same in [likeliest].into_iter().chain(guesses.clone()) {
                guesses.push(PastTransaction { config: earlier.root().clone(), ..same });
            }
        }
        for guess in guesses {
            let trial = Trial::of(guess.case()?)?;
            if trial.hash_agrees {
                return Ok(trial);
            }
            if trial.code_agrees && !best.code_agrees {
                best = trial;
            }
        }
        Ok(best)
    }

    fn seed_doubt(&self, trial: &Trial) -> Option<&'static str> {
        let is_known = match self.seed {
            Seed::Drawn(_) => true,
            Seed::Earlier(_) => self.freedoms.is_some_and(|freedoms| !freedoms.seed),
            Seed::Unknown => false,
        };
        (trial.reads.seed() && !is_known).then_some(NO_SEED)
    }

    fn config_doubt(&self, trial: &Trial) -> Option<&'static str> {
        let Trial { reads, case, .. } = trial;
        let is_whole = self.world.has_whole_config && case.config == *self.world.config.root();
        let reads_the_rest = reads.whole_config || !reads.parameters.iter().copied().all(stands_in_for);
        match self.freedoms {
            _ if !reads.config() => None,
            None => Some(UNKNOWN_TEST),
            Some(freedoms) if freedoms.config => Some(MAYBE_OWN_CONFIG),
            Some(_) => (reads_the_rest && !is_whole).then_some(PARTIAL_CONFIG),
        }
    }
}
