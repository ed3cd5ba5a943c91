//! What a patch changes in an execution, in the words of `run --patch`.

use std::collections::HashMap;

use stackmark_map::target::{Session, TargetError};
use stackmark_tools::{PatchComparison, PatchEffect};

use crate::patch::write_differences;

/// A patched run beside the recorded one.
pub(super) struct PatchRemarks<'s> {
    comparison: PatchComparison<'s>,
    unit: &'static str,
    /// By the number of an execution, a line for each recorded one that it no longer leads to.
    removed: HashMap<usize, String>,
}

impl<'s> PatchRemarks<'s> {
    /// Absent unless the session is patched.
    pub fn of(session: &'s dyn Session) -> Option<Self> {
        let comparison = PatchComparison::of(session)?;
        let mut removed = HashMap::<usize, String>::new();
        for entry in comparison.removed() {
            if let Some(cause) = entry.cause {
                let line = format!("\nno longer leads to execution {}: {}", entry.number, entry.title);
                removed.entry(cause).or_default().push_str(&line);
            }
        }
        Some(Self { comparison, unit: session.cost_unit(), removed })
    }

    /// How the execution with this number differs from the recorded one, and which messages it no longer leads to.
    pub fn on(&self, number: usize) -> Result<(PatchEffect, String), TargetError> {
        let (compared, mut written) = (self.comparison.compare(number)?, Vec::new());
        write_differences(&mut written, &compared, self.unit, 0)?;
        let differences = anstream::adapter::strip_str(String::from_utf8_lossy(&written).trim()).to_string();
        Ok((compared.effect, differences + self.removed.get(&number).map_or("", String::as_str)))
    }
}
