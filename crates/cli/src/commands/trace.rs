//! `stackmark trace`.

use std::io::Write;

use anyhow::{Context, anyhow};
use stackmark_map::target::Machine;
use stackmark_report::{TraceWriter, write_outcome};
use stackmark_tools::{Granularity, Trace, TraceOptions};

use crate::output::{Status, json_line, stdout};
use crate::program::RunArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Step through the parts of statements too
    #[arg(long)]
    expressions: bool,
    /// Step through the standard library too
    #[arg(long)]
    stdlib: bool,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let (map, machine) = args.run.start()?;
    let granularity = if args.expressions { Granularity::Expression } else { Granularity::Statement };
    let mut trace = Trace::new(&map, machine, TraceOptions { granularity, library: args.stdlib });

    let mut out = stdout();
    let mut writer = TraceWriter::new(&map);
    for step in &mut trace {
        let step = step.map_err(|error| anyhow!(error))?;
        if json { json_line(&mut out, &step)? } else { writer.write(&mut out, step)? }
    }
    let outcome = trace.machine().outcome().context("the trace ended before the execution did")?;
    if !json {
        write_outcome(&mut out, &map, outcome, trace.machine().cost())?;
    }
    out.flush()?;
    Ok(if outcome.failure.is_some() { Status::Failure } else { Status::Success })
}
