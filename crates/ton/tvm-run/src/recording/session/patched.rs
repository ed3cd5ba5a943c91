//! A session of patched recordings, beside the recorded one.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use stackmark_map::SourceMap;
use stackmark_map::target::{Contrast, Key, Patched, Session, StorageChange, TargetError};
use stackmark_tvm::transaction::{Action, ActionKind};
use tycho_types::cell::Cell;

use super::{ReplaySession, Selected, Selection};
use crate::recording::patch::{Ending, PatchedEntry, Source, rerun};
use crate::recording::{Patch, Recording, RecordingError};
use crate::target::storage_changes;

impl ReplaySession {
    /// As [`Self::new`], with the recordings' first messages run again under a patch. It has all that the selected
    /// executions lead to.
    pub fn with_patch(
        recordings: Vec<Recording>,
        maps: Vec<Arc<SourceMap>>,
        selection: &Selection,
        patch: &Patch,
    ) -> Result<Self, RecordingError> {
        let (mut patched, mut reached) = (Vec::new(), FxHashSet::default());
        for recording in &recordings {
            patched.push(rerun(recording, patch, &mut reached)?);
        }
        if let Some(idle) = patch.replacements.iter().find(|one| !reached.contains(&one.replaced)) {
            return Err(RecordingError::NotPatchable(idle.replaced));
        }

        let kept = maps.iter().filter(|map| !patch.retires(&map.code_hash));
        let patched_maps = patch.replacements.iter().map(|one| &one.map).chain(kept).cloned().collect();
        let selection = Selection { consequences: true, ..selection.clone() };
        let mut session = Self::new(patched, patched_maps, &selection);
        session.recorded_run = Some(Self::new(recordings, maps, &Selection { past: false, ..selection }).into());

        // The recorded outcomes have served to select tests. No test has run on the patched code.
        let of_recordings = session.recordings.iter_mut().flat_map(|recording| &mut recording.tests);
        for test in of_recordings.chain(&mut session.tests) {
            (test.status, test.message, test.line) = (None, None, None);
        }
        Ok(session)
    }

    fn patched_entry(&self, number: usize) -> Option<&PatchedEntry> {
        let selected = self.numbered(number)?;
        self.recordings[selected.recording].patched_run()?.entries.get(selected.index)
    }

    fn ending(&self, number: usize) -> Result<(&Selected, Ending), TargetError> {
        let selected = self.numbered(number).ok_or_else(|| format!("execution {number} is not selected"))?;
        Ok((selected, Ending::of(self.recordings[selected.recording].replay(selected.index)?)))
    }

    fn as_recorded(&self) -> &Self {
        self.recorded_run.as_deref().unwrap_or(self)
    }
}

impl Patched for ReplaySession {
    fn recorded_run(&self) -> &dyn Session {
        self.as_recorded()
    }

    fn is_as_recorded(&self, entry: usize) -> bool {
        self.patched_entry(entry).is_some_and(|entry| matches!(entry.source, Source::Recorded(_)))
    }

    fn contrast(&self, entry: usize) -> Result<Contrast, TargetError> {
        let ((old, recorded), (new, patched)) = (self.as_recorded().ending(entry)?, self.ending(entry)?);
        let (Some(before), Some(after)) = (recorded.receipt(), patched.receipt()) else {
            return Ok(Contrast { has_other_result: recorded.has_other_result(&patched), ..Contrast::default() });
        };
        let maps = [self.as_recorded().map_of_receiver(old), self.map_of_receiver(new)];
        Ok(Contrast {
            storage_at_start: storage_contrast(maps, before.data.before.as_ref(), after.data.before.as_ref()),
            storage_at_end: storage_contrast(maps, before.data.after.as_ref(), after.data.after.as_ref()),
            same_actions: same_actions(&before.actions, &after.actions),
            has_other_result: false,
        })
    }

    fn gaps(&self, entry: usize) -> &[String] {
        self.patched_entry(entry).map_or(&[], |entry| &entry.gaps)
    }
}

/// How two storages differ, by the patched contract's types. They are raw if the recorded one has other fields there.
fn storage_contrast(
    [recorded_map, patched_map]: [Option<&Arc<SourceMap>>; 2],
    recorded: Option<&Cell>,
    patched: Option<&Cell>,
) -> Vec<StorageChange> {
    let read = |map| storage_changes(map, recorded, patched).0;
    let changes = read(patched_map.or(recorded_map));
    let has_types = |map: &&Arc<SourceMap>| !map.interface.storage.is_empty();
    match recorded_map.filter(has_types) {
        Some(map) if field_names(&read(Some(map))) != field_names(&changes) => read(None),
        _ => changes,
    }
}

fn field_names(changes: &[StorageChange]) -> Vec<&String> {
    let keys = changes.iter().flat_map(|change| &change.path);
    keys.filter_map(|key| if let Key::Name(name) = key { Some(name) } else { None }).collect()
}

/// Pairs of equal actions, in the order of both lists.
fn same_actions(recorded: &[Action], patched: &[Action]) -> Vec<(usize, usize)> {
    let (mut pairs, mut unpaired) = (Vec::new(), 0);
    for (index, action) in recorded.iter().enumerate() {
        if let Some(skipped) = patched[unpaired..].iter().position(|other| is_same_action(action, other)) {
            pairs.push((index, unpaired + skipped));
            unpaired += skipped + 1;
        }
    }
    pairs
}

fn is_same_action(a: &Action, b: &Action) -> bool {
    let asks_the_same = match (&a.kind, &b.kind) {
        (ActionKind::Send { message: a, .. }, ActionKind::Send { message: b, .. })
        | (ActionKind::SetCode(a), ActionKind::SetCode(b)) => a == b,
        (ActionKind::Reserve { amount: a, .. }, ActionKind::Reserve { amount: b, .. }) => a == b,
        (ActionKind::ChangeLibrary(a), ActionKind::ChangeLibrary(b)) => a == b,
        (ActionKind::Malformed, ActionKind::Malformed) => true,
        _ => false,
    };
    asks_the_same && (a.mode, a.fate) == (b.mode, b.fate)
}
