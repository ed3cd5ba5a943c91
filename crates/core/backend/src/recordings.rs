//! What opening a recording takes on any target.

use std::path::PathBuf;

use anyhow::{Result, bail};
use stackmark_map::SourceMap;
use stackmark_map::target::{Test, TestStatus};
use stackmark_report::counted;

use crate::files;

/// Fails unless some test is known to have failed. An outcome that is not known is never taken for a pass.
pub fn require_a_failure<'t>(tests: impl IntoIterator<Item = &'t Test>) -> Result<()> {
    let (mut passed, mut unknown) = (0, 0);
    for test in tests {
        match test.status {
            Some(TestStatus::Failed) => return Ok(()),
            Some(TestStatus::Passed) => passed += 1,
            None => unknown += usize::from(test.name.is_some()),
        }
    }
    match (passed, unknown) {
        (0, _) => bail!(
            "--failed needs the outcomes of tests, and none is recorded: record a suite of Jest, Vitest or Acton \
             with this version of Stackmark, or keep Acton's JUnit report beside its traces"
        ),
        (_, 0) => bail!("no test failed: {} passed", counted(passed, "test")),
        _ => bail!("no test is known to have failed: {passed} passed, and the outcome of {unknown} is not recorded"),
    }
}

/// The map's files that are in one of these folders with other lines than were compiled.
pub fn changed_sources<'m>(map: &'m SourceMap, folders: &[PathBuf]) -> Vec<&'m str> {
    let mut changed = Vec::new();
    for file in map.files.iter().filter(|file| !file.library) {
        let on_disk = folders.iter().filter_map(|root| file.path_under(root, folders)).find(|path| path.is_file());
        if on_disk.is_some_and(|path| files::read(&path).is_ok_and(|now| !file.could_be(&now))) {
            changed.push(file.path.as_str());
        }
    }
    changed
}
