//! Deducing a run's random numbers from its official outcome, without the seed.
//!
//! Code that draws only from small ranges can go only a few ways. Seeds are tried until every way has been seen, which
//! is known when their probabilities add up to 1. If just one gives the official transaction, the official run went that
//! way, and had the same values on its stack.

use std::collections::HashSet;

use crate::replay::{Case, CaseError, Draw, Reads, Replay};

/// The least likely way that is looked for has a chance of one in so many.
const MOST_WAYS: u64 = 256;
/// With so many seeds, a way is missed about once in ten million times.
const MOST_SEEDS: u32 = 4096;
const MOST_GAS: u64 = 50_000_000;

/// The case with a seed that gives the official run's random numbers, if those can be deduced.
pub(super) fn only_fitting_seed(case: &Case) -> Result<Option<Case>, CaseError> {
    let (mut seen, mut fitting) = (HashSet::<Vec<Draw>>::new(), None);
    let (mut unseen_chance, mut gas) = (1.0, 0);
    for attempt in 0..MOST_SEEDS {
        let mut candidate = case.clone();
        candidate.seed = [0; 32];
        candidate.seed[..4].copy_from_slice(&attempt.to_be_bytes());
        let replay = Replay::new(&candidate)?;
        let Ok((reads, outcome)) = replay.invocation.as_ref().map(Reads::of) else { break };
        let ways = reads.draws.iter().fold(1_u64, |ways, draw| ways.saturating_mul(draw.choices.into()));
        gas += outcome.gas;
        if reads.whole_seed || ways > MOST_WAYS || gas > MOST_GAS {
            break;
        }
        if !seen.insert(reads.draws) {
            continue;
        }

        let fits = replay.receipt(Some(&outcome)).is_some_and(|receipt| replay.receipt_difference(&receipt).is_none());
        if fits && fitting.replace(candidate).is_some() {
            break;
        }
        unseen_chance -= 1.0 / ways as f64;
        if unseen_chance < 0.5 / MOST_WAYS as f64 {
            return Ok(fitting);
        }
    }
    Ok(None)
}
