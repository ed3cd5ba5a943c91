//! Saving a profile, and comparing a later one with it.
//!
//! Line numbers take no part in the comparison: a line is known by its function and its text, and a function by its
//! name. Every line of either profile is in exactly one pair or stands alone, so the changes add up to the total's.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::gate::{MessageChange, message_changes};
use super::{FunctionCost, LineCost, OverheadCost, Profile};

/// The version of a profile's JSON form that this build writes and reads.
pub const PROFILE_VERSION: u64 = 1;

const FORMAT: &str = "stackmark-profile";

/// Why a file cannot serve as a baseline.
#[derive(Debug, thiserror::Error)]
pub enum BaselineError {
    /// It is cut short, or is not JSON of the right shape.
    #[error("the baseline is damaged: {0}")]
    Json(#[from] serde_json::Error),
    /// It is JSON of another kind.
    #[error("this is not a Stackmark profile: `stackmark profile --save` writes one")]
    Foreign,
    /// It has another version.
    #[error("the baseline has format version {0}, and this build of Stackmark reads version {PROFILE_VERSION}")]
    Version(u64),
    /// It lacks a part of its run.
    #[error("the baseline is of a part of its run ({0}): save one of a whole run")]
    Partial(String),
    /// It measures something else.
    #[error("the baseline counts {baseline}, and this run counts {current}")]
    Unit {
        /// The baseline's unit.
        baseline: String,
        /// The run's unit.
        current: String,
    },
}

/// One thing in two profiles. At least one side is present.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(rename = "{T}Change")]
pub struct Change<'p, T> {
    /// As the baseline has it.
    pub before: Option<&'p T>,
    /// As it is now.
    pub after: Option<&'p T>,
    /// By how much it grew: a line or an overhead row in its own cost, and a function in its total.
    pub change: i128,
}

impl<'p, T> Change<'p, T> {
    /// The thing as it is now, or as it was if it is gone.
    pub fn latest(&self) -> &'p T {
        self.after.or(self.before).expect("a change has at least one side")
    }
}

/// What differs between a profile and its baseline. Each list has the largest change first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Comparison<'p> {
    /// The baseline's total.
    pub before: u64,
    /// The present total.
    pub after: u64,
    /// Every message of either run. Absent if one of the profiles has none, in which case the total is judged.
    pub messages: Option<Vec<MessageChange<'p>>>,
    /// The functions whose own or total cost changed.
    pub functions: Vec<Change<'p, FunctionCost>>,
    /// The lines whose own cost changed. An edited line is one that went and one that came.
    pub lines: Vec<Change<'p, LineCost>>,
    /// The overhead rows that changed.
    pub overhead: Vec<Change<'p, OverheadCost>>,
}

/// A profile with its format and version, as it is written as JSON.
#[derive(Serialize, JsonSchema)]
pub struct ProfileDocument<'p> {
    /// What the file is.
    #[schemars(extend("const" = FORMAT))]
    format: &'static str,
    /// The version of the format.
    #[schemars(extend("const" = PROFILE_VERSION))]
    version: u64,
    #[serde(flatten)]
    profile: &'p Profile,
}

impl Profile {
    /// The profile as it is written as JSON.
    pub fn document(&self) -> ProfileDocument<'_> {
        ProfileDocument { format: FORMAT, version: PROFILE_VERSION, profile: self }
    }

    /// Reads what [`Self::document`] gave.
    pub fn from_json(json: &str) -> Result<Self, BaselineError> {
        let document: serde_json::Value = serde_json::from_str(json.strip_prefix('\u{feff}').unwrap_or(json))?;
        match (document["format"].as_str(), document["version"].as_u64()) {
            (Some(FORMAT), Some(PROFILE_VERSION)) => Ok(Self::deserialize(document)?),
            (Some(FORMAT), Some(version)) => Err(BaselineError::Version(version)),
            _ => Err(BaselineError::Foreign),
        }
    }

    /// What changed since `baseline`.
    pub fn compare<'p>(&'p self, baseline: &'p Self) -> Result<Comparison<'p>, BaselineError> {
        if self.unit != baseline.unit {
            return Err(BaselineError::Unit { baseline: baseline.unit.clone(), current: self.unit.clone() });
        }
        if let Some(gap) = baseline.completeness.gap() {
            return Err(BaselineError::Partial(gap));
        }
        let mut functions = Pairing::new(&baseline.functions, &self.functions, |it| it.line.unwrap_or(0));
        functions.pair_by(|it| (&it.name, &it.file));
        functions.pair_by(|it| &it.name);

        // Of lines that read alike, those that cost what they did are the likeliest to be the same line.
        let mut lines = Pairing::new(&baseline.lines, &self.lines, |it| it.line.unwrap_or(0));
        lines.pair_by(|it| (&it.text, &it.function, &it.file, it.cost));
        lines.pair_by(|it| (&it.text, &it.function, &it.file));
        // The function moved to another file, or was renamed.
        lines.pair_by(|it| (&it.text, &it.function, it.cost));
        lines.pair_by(|it| (&it.text, &it.function));
        lines.pair_by(|it| (&it.text, &it.file, it.cost));

        let mut overhead = Pairing::new(&baseline.overhead, &self.overhead, |_| 0);
        overhead.pair_by(|it| &it.name);
        let have_messages = !baseline.messages.is_empty() && !self.messages.is_empty();
        Ok(Comparison {
            before: baseline.total,
            after: self.total,
            messages: have_messages.then(|| message_changes(&baseline.messages, &self.messages)),
            functions: functions.changes(|it| [it.total, it.own]),
            lines: lines.changes(|it| [it.cost, 0]),
            overhead: overhead.changes(|it| [it.cost, 0]),
        })
    }
}

/// Two lists whose entries are being paired up.
pub(super) struct Pairing<'p, T> {
    before: Vec<&'p T>,
    after: Vec<&'p T>,
    pairs: Vec<(Option<&'p T>, Option<&'p T>)>,
}

impl<'p, T> Pairing<'p, T> {
    pub fn new(before: &'p [T], after: &'p [T], order: fn(&T) -> u32) -> Self {
        let [before, after] = [before, after].map(|entries| {
            let mut entries: Vec<_> = entries.iter().collect();
            entries.sort_by_key(|entry| order(entry));
            entries
        });
        Self { before, after, pairs: Vec::new() }
    }

    /// Pairs, in order, the entries that are still alone and have equal keys.
    pub fn pair_by<K: Hash + Eq>(&mut self, key: impl Fn(&'p T) -> K) {
        let mut waiting = HashMap::<K, VecDeque<usize>>::new();
        for (index, entry) in self.before.iter().enumerate() {
            waiting.entry(key(entry)).or_default().push_back(index);
        }
        let mut before: Vec<_> = self.before.drain(..).map(Some).collect();
        self.after.retain(|&entry| {
            let partner = waiting.get_mut(&key(entry)).and_then(VecDeque::pop_front);
            self.pairs.extend(partner.map(|index| (before[index].take(), Some(entry))));
            partner.is_none()
        });
        self.before.extend(before.into_iter().flatten());
    }

    /// The pairs, and then the entries that are still alone.
    pub fn all(self) -> impl Iterator<Item = (Option<&'p T>, Option<&'p T>)> {
        let gone = self.before.into_iter().map(|it| (Some(it), None));
        let new = self.after.into_iter().map(|it| (None, Some(it)));
        self.pairs.into_iter().chain(gone).chain(new)
    }

    /// The pairs whose figures differ. The first figure gives the change.
    fn changes(self, figures: fn(&T) -> [u64; 2]) -> Vec<Change<'p, T>> {
        let differing = self.all().filter_map(|(before, after)| {
            let [old, new] = [before, after].map(|side| side.map(figures).unwrap_or_default());
            (old != new).then(|| Change { before, after, change: i128::from(new[0]) - i128::from(old[0]) })
        });
        let mut changes: Vec<_> = differing.collect();
        changes.sort_by_key(|it| Reverse(it.change.abs()));
        changes
    }
}
