//! What a patch changes in each entry of a recording.

use std::collections::BTreeMap;

use stackmark_map::target::{Contrast, RecordedEntry, Session, TargetError};

use crate::transaction::read_change;
use crate::{Replay, ShownChange, in_chains};

/// What is said of an entry that only the recorded run has.
const DOES_NOT_HAPPEN: &str = "with the patch, it does not happen";

/// A patched run beside the recorded one.
pub struct PatchComparison<'s> {
    session: &'s dyn Session,
    /// Both by number.
    recorded: BTreeMap<usize, RecordedEntry>,
    patched: BTreeMap<usize, RecordedEntry>,
}

/// How an entry compares with the recorded one that has its number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PatchEffect {
    /// It ends in the same way, at the same cost.
    Same,
    /// It asks for the same, but its gas or its money differs.
    Cost,
    /// Its ending, its result, its storage or its actions differ.
    Behaviour,
    /// Only the patched run has it.
    Added,
    /// Only the recorded run has it.
    Removed,
}

/// One entry in both runs.
pub struct PatchedReplay {
    /// How they compare.
    pub effect: PatchEffect,
    /// Absent if it is added, or if it is the very same.
    pub recorded: Option<Replay>,
    /// If it is removed, this has run nothing.
    pub patched: Replay,
    /// The parts of the storage that it leaves otherwise, with the recorded value as `before`. Those that only earlier
    /// entries made to differ are left out.
    pub storage: Vec<ShownChange>,
    /// The indices of the actions that only the recorded run has.
    pub removed_actions: Vec<usize>,
    /// The indices of those that only the patched run has.
    pub added_actions: Vec<usize>,
    /// Whether it is a call that returns something else.
    pub has_other_result: bool,
    /// What the recording cannot tell of it, or of what it leads to.
    pub gaps: Vec<String>,
}

impl<'s> PatchComparison<'s> {
    /// Absent unless the session is patched.
    pub fn of(session: &'s dyn Session) -> Option<Self> {
        let by_number = |session: &dyn Session| {
            Some(session.recorded()?.entries().into_iter().map(|entry| (entry.number, entry)).collect())
        };
        let capability = session.patched()?;
        Some(Self { session, recorded: by_number(capability.recorded_run())?, patched: by_number(session)? })
    }

    /// The entries of both runs, by number. One that both have is as it was recorded, with its test's outcome.
    pub fn entries(&self) -> Vec<RecordedEntry> {
        let both: BTreeMap<_, _> = self.patched.iter().chain(&self.recorded).collect();
        both.into_values().cloned().collect()
    }

    /// The recorded entries that the patched run lacks, by number.
    pub fn removed(&self) -> impl Iterator<Item = &RecordedEntry> {
        self.recorded.values().filter(|entry| !self.patched.contains_key(&entry.number))
    }

    /// The [entries](Self::entries) of both runs, each followed by all that it leads to in either run, with its depth in that chain.
    pub fn in_chains(&self) -> Vec<(RecordedEntry, usize)> {
        in_chains(self.entries())
    }

    /// Runs the entry with this number in both forms.
    pub fn compare(&self, number: usize) -> Result<PatchedReplay, TargetError> {
        let capability = self.session.patched().ok_or("the run is not patched")?;
        let recorded = match self.recorded.get(&number) {
            Some(entry) if !capability.is_as_recorded(number) => {
                Some(Replay::of(capability.recorded_run(), entry.clone(), 0)?)
            }
            _ => None,
        };
        let (effect, patched) = match (self.patched.get(&number), self.recorded.get(&number)) {
            (Some(entry), Some(_)) => (PatchEffect::Same, Replay::of(self.session, entry.clone(), 0)?),
            (Some(entry), None) => (PatchEffect::Added, Replay::of(self.session, entry.clone(), 0)?),
            (None, Some(entry)) => (PatchEffect::Removed, not_run(entry)),
            (None, None) => return Err(format!("execution {number} is not selected").into()),
        };
        let mut compared = PatchedReplay {
            effect,
            recorded,
            patched,
            storage: Vec::new(),
            removed_actions: Vec::new(),
            added_actions: Vec::new(),
            has_other_result: false,
            gaps: capability.gaps(number).to_vec(),
        };
        if effect == PatchEffect::Same && compared.recorded.is_some() {
            compared.take_in(capability.contrast(number)?);
        }
        Ok(compared)
    }
}

impl PatchedReplay {
    /// Whether both runs have it, and it ends otherwise.
    pub fn has_other_ending(&self) -> bool {
        self.effect != PatchEffect::Removed
            && self.recorded.as_ref().is_some_and(|it| ending(it) != ending(&self.patched))
    }

    /// Whether it failed when it was recorded, and whether it fails with the patch.
    pub fn failures(&self) -> (bool, bool) {
        let fails = self.effect != PatchEffect::Removed && self.patched.has_failed();
        match &self.recorded {
            Some(recorded) => (recorded.has_failed(), fails),
            None => (fails && self.effect != PatchEffect::Added, fails),
        }
    }

    fn take_in(&mut self, contrast: Contrast) {
        let Some(recorded) = &self.recorded else { return };
        let Contrast { storage_at_start, storage_at_end, same_actions, has_other_result } = contrast;
        self.has_other_result = has_other_result;
        // Of a replay that is not the official one, neither storage nor actions are known.
        if recorded.transaction.as_ref().is_some_and(|transaction| transaction.difference.is_none()) {
            let inherited: Vec<_> = storage_at_start.into_iter().map(read_change).collect();
            self.storage = storage_at_end.into_iter().map(read_change).filter(|it| !inherited.contains(it)).collect();
            let (old, new): (Vec<usize>, Vec<usize>) = same_actions.into_iter().unzip();
            self.removed_actions = actions_except(recorded, &old);
            self.added_actions = actions_except(&self.patched, &new);
        }

        let has_other_actions = !self.removed_actions.is_empty() || !self.added_actions.is_empty();
        // A balance that already differed is not this entry's doing.
        let costs = |of: &Replay| (of.cost(), of.ledger().map(|it| (it.received, it.sent, it.fees)));
        if self.has_other_ending() || has_other_result || has_other_actions || !self.storage.is_empty() {
            self.effect = PatchEffect::Behaviour;
        } else if costs(recorded) != costs(&self.patched) {
            self.effect = PatchEffect::Cost;
        }
    }
}

/// All that tells how an entry ended.
fn ending(replay: &Replay) -> impl PartialEq + '_ {
    let action_failure = replay.action_failure().map(|failure| failure.code);
    (&replay.entry.skipped, replay.exit_code(), replay.is_refused(), action_failure, replay.account_event())
}

fn actions_except(replay: &Replay, left_out: &[usize]) -> Vec<usize> {
    let actions = replay.transaction.iter().flat_map(|transaction| transaction.actions());
    actions.map(|(index, ..)| index).filter(|index| !left_out.contains(index)).collect()
}

fn not_run(recorded: &RecordedEntry) -> Replay {
    let skipped = Some(DOES_NOT_HAPPEN.to_owned());
    let mut entry = RecordedEntry { execution: None, skipped, code_hash: None, official: None, ..recorded.clone() };
    if let Some(test) = &mut entry.test {
        (test.status, test.message, test.line) = (None, None, None);
    }
    Replay { entry, fidelity: None, run: None, transaction: None }
}
