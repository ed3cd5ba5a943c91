//! The capability of a session that runs a recording again, with edited code.

use super::{Session, StorageChange, TargetError};

/// A session in which some code has taken the place of recorded code.
///
/// An entry has the [number](super::RecordedEntry::number) of the recorded one that it stands for, and one that is new has
/// a number that the recording lacks.
pub trait Patched {
    /// The same selection, as it was recorded.
    fn recorded_run(&self) -> &dyn Session;

    /// Whether an entry got just what the recorded one did, and ended just so.
    fn is_as_recorded(&self, entry: usize) -> bool;

    /// How an entry that both runs have differs, bit for bit. This takes a run of each.
    fn contrast(&self, entry: usize) -> Result<Contrast, TargetError>;

    /// What the recording cannot tell of an entry or of its consequences, in words.
    fn gaps(&self, entry: usize) -> &[String];
}

/// What an entry's two runs have in common. In a [`StorageChange`], `before` is the recorded value and `after` the patched.
#[derive(Default)]
pub struct Contrast {
    /// The parts in which the storage already differed when they began.
    pub storage_at_start: Vec<StorageChange>,
    /// Those in which it differs when they end.
    pub storage_at_end: Vec<StorageChange>,
    /// The actions that both wrote alike and that had the same fate: the recorded index, and the patched.
    pub same_actions: Vec<(usize, usize)>,
    /// Whether they are calls that returned different values.
    pub has_other_result: bool,
}
