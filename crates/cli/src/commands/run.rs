//! `stackmark run`.

use std::io::{self, Write};

use anyhow::Result;
use stackmark_driver::{Ran, Replays};
use stackmark_map::target::Streams;
use stackmark_report::{MapQuality, ReplayWriter, json, write_executed, write_run};
use stackmark_tools::{PatchComparison, RunDetail};

use crate::args::{RunArgs, driver};
use crate::output::{Status, conclude, json_line, print_with, stdout, warn};

pub type Args = RunArgs;

pub fn run(args: Args, json: bool) -> Result<Status> {
    let streams = (!json).then(|| Streams { stdout: Box::new(io::stdout()), stderr: Box::new(io::stderr()) });
    let request = args.request();
    let (map, report, assembly, unit, advice) = match driver(&[&args]).run(&request, streams)? {
        Ran::Call { map, report, assembly, unit, advice } => (map, report, assembly, unit, advice),
        Ran::Recording(replays) => {
            return match PatchComparison::of(replays.session()) {
                Some(comparison) => super::patched::list(&replays, &comparison, request.execution, json),
                None => list(&replays, json),
            };
        }
    };
    if matches!(report.detail, RunDetail::FullSpeed { .. }) && !json {
        // Standard output is the program's alone.
        write_run(&mut anstream::stderr().lock(), &map, &report, unit)?;
    } else {
        let result = json::Run { assembly: assembly.as_deref().map(json::Executed::all), ..json::Run::from(&*report) };
        print_with(&MapQuality::of([&map]), json, result, |out| {
            write_run(out, &map, &report, unit)?;
            assembly.iter().flatten().try_for_each(|executed| write_executed(out, executed, unit, 2))
        })?;
    }
    if let Some(advice) = advice {
        warn(advice);
    }
    Ok(Status::success_if(report.outcome.is_success))
}

pub fn list(replays: &Replays, json: bool) -> Result<Status> {
    let (session, count) = (replays.session(), replays.entries().len());
    let entries = match json {
        true => replays.entries().iter().map(|entry| (entry.clone(), 0)).collect(),
        false => replays.in_chains(),
    };
    let (mut out, mut writer) = (stdout(json), ReplayWriter::new(count, session.cost_unit()));
    let is_incomplete = replays.completeness(0).incomplete_recording;
    let (mut has_failed, mut diverged) = (false, 0);
    for (entry, depth) in entries {
        let replay = replays.replay(entry)?;
        has_failed |= replay.has_failed();
        diverged += usize::from(replay.has_diverged());
        if json {
            let quality = MapQuality::of(&replay.entry.execution.and_then(|id| session.map(id)));
            json_line(&mut out, &quality.with(json::Run::of_replay(&replay, is_incomplete)))?;
        } else {
            writer.write(&mut out, &replay, depth)?;
        }
    }
    if !json {
        let (tests, unmapped) = session.recorded().map(|it| (it.tests(), it.unmapped_code())).unwrap_or_default();
        writer.finish(&mut out, &tests, &unmapped)?;
        MapQuality::of(&session.maps()).write(&mut out)?;
    }
    out.flush()?;
    // Tests provoke failures on purpose, so in a list they are no news.
    let status = Status::success_if(!has_failed || count > 1);
    conclude(Ok(()), status, replays.completeness(diverged).gap().as_slice())
}
