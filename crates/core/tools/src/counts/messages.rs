//! Sorting the executions of a recording by contract and message.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use stackmark_map::SourceMap;
use stackmark_map::target::{Amount, ExecutionId, RecordedEntry, Session};

use super::TestId;

/// What one execution cost.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Charge {
    pub execution: ExecutionId,
    pub test: Option<TestId>,
    pub cost: u64,
    pub fees: Option<Amount>,
    pub has_failed: bool,
}

/// The charges of each contract and message, in order. Nothing unless the session is of recordings.
pub(super) fn by_message(session: &dyn Session, mut charges: Vec<Charge>) -> BTreeMap<(String, String), Vec<Charge>> {
    let mut messages = BTreeMap::<_, Vec<Charge>>::new();
    let Some(recorded) = session.recorded() else { return messages };
    charges.sort_by_key(|charge| charge.execution);
    let paths = paths_of_namesakes(session);
    for charge in charges {
        let Some(RecordedEntry { contract: Some(name), message, .. }) = recorded.entry_of(charge.execution) else {
            continue;
        };
        let path = session.map(charge.execution).and_then(|map| paths.get(&map.code_hash).cloned());
        messages.entry((path.unwrap_or(name), message)).or_default().push(charge);
    }
    messages
}

/// A contract is named after its main file, so two in different folders may have one name. This gives each of those
/// its whole path, by the hash of its code.
fn paths_of_namesakes(session: &dyn Session) -> BTreeMap<String, String> {
    fn main_path(map: &SourceMap) -> Option<&str> {
        Some(&map[map.main_file()?].path)
    }
    let maps = session.maps();
    let all: BTreeSet<&str> = maps.iter().filter_map(|map| main_path(map)).collect();
    let mut paths = BTreeMap::new();
    for map in &maps {
        let Some(path) = main_path(map) else { continue };
        let is_namesake = |other: &&str| *other != path && Path::new(other).file_stem() == Path::new(path).file_stem();
        let has_one_source = session.recorded().is_none_or(|recorded| recorded.same_code(map).is_none());
        if has_one_source && all.iter().any(is_namesake) {
            paths.insert(map.code_hash.clone(), path.to_owned());
        }
    }
    paths
}
