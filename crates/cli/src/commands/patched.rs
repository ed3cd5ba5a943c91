//! `stackmark run --patch`.

use std::io::Write;

use anyhow::Result;
use stackmark_driver::{Error, Replays};
use stackmark_report::{MapQuality, PatchWriter, ReplayWriter, counted, json};
use stackmark_tools::{PatchComparison, PatchEffect};

use crate::output::{Status, conclude, json_line, stdout};

/// Prints what a patch changes. `chosen` is the one execution that was asked for, which is also shown in full.
pub fn list(replays: &Replays, comparison: &PatchComparison<'_>, chosen: Option<usize>, json: bool) -> Result<Status> {
    let (session, mut out) = (replays.session(), stdout(json));
    if !json && let Some(entry) = replays.entries().iter().find(|entry| Some(entry.number) == chosen) {
        ReplayWriter::new(1, session.cost_unit()).write(&mut out, &replays.replay_in_full(entry.clone())?, 0)?;
        writeln!(out)?;
    }

    let entries = match json {
        true => comparison.entries().into_iter().map(|entry| (entry, 0)).collect(),
        false => comparison.in_chains(),
    };
    let mut writer = PatchWriter::new(entries.iter().filter(|(_, depth)| *depth == 0).count(), session.cost_unit());
    let is_incomplete = replays.completeness(0).incomplete_recording;
    let (mut has_failed, mut with_gaps, mut diverged) = (false, 0, 0);
    for (entry, depth) in entries {
        let replay = comparison.compare(entry.number).map_err(Error::from)?;
        has_failed |=
            Some(entry.number) == chosen && replay.effect != PatchEffect::Removed && replay.patched.has_failed();
        with_gaps += usize::from(!replay.gaps.is_empty());
        diverged += usize::from(replay.patched.has_diverged());
        if json {
            let quality = MapQuality::of(&replay.patched.entry.execution.and_then(|id| session.map(id)));
            json_line(&mut out, &quality.with(json::PatchedRun::new(&replay, is_incomplete)))?;
        } else {
            writer.write(&mut out, replay, depth, entry.test)?;
        }
    }
    if !json {
        writer.finish(&mut out)?;
    }
    out.flush()?;

    let mut failures = Vec::from_iter(replays.completeness(diverged).gap());
    if with_gaps > 0 {
        failures
            .push(format!("the recording cannot tell all that the patch does to {}", counted(with_gaps, "execution")));
    }
    conclude(Ok(()), Status::success_if(!has_failed), &failures)
}
