//! What a patch changes in an execution, in the words of `run --patch`.

use serde::Serialize;
use stackmark_map::target::{RecordedEntry, Session, TargetError};
use stackmark_tools::{PatchComparison, PatchEffect};

use crate::patch::write_differences;

#[derive(Serialize)]
pub(super) struct PatchRemarks {
    pub effect: PatchEffect,
    /// How it differs from the recorded one, and which of that one's messages it no longer leads to.
    pub text: String,
}

/// The remarks on each of `wanted`, which are some of `all` the entries. Empty unless the session is patched.
pub(super) fn patch_remarks(
    session: &dyn Session,
    wanted: &[RecordedEntry],
    all: &[RecordedEntry],
) -> Result<Vec<PatchRemarks>, TargetError> {
    let Some(comparison) = PatchComparison::of(session) else { return Ok(Vec::new()) };
    let mut removed = comparison.entries();
    removed.retain(|entry| all.binary_search_by_key(&entry.number, |it| it.number).is_err());

    let mut remarks = Vec::new();
    for entry in wanted {
        let (compared, mut written) = (comparison.compare(entry.number)?, Vec::new());
        write_differences(&mut written, &compared, session.cost_unit(), 0)?;
        let mut text = anstream::adapter::strip_str(String::from_utf8_lossy(&written).trim()).to_string();
        for effect in removed.iter().filter(|it| it.cause == Some(entry.number)) {
            text += &format!("\nno longer leads to execution {}: {}", effect.number, effect.title);
        }
        remarks.push(PatchRemarks { effect: compared.effect, text });
    }
    Ok(remarks)
}
