//! `stackmark trace`.

use std::io::Write;

use anyhow::{Context, anyhow};
use serde::Serialize;
use stackmark_map::SourceMap;
use stackmark_map::target::{ExecutionId, Machine, Session};
use stackmark_report::{TraceWriter, printable, write_outcome};
use stackmark_tools::{Granularity, Trace, TraceOptions};

use crate::output::{Status, stdout};
use crate::precision::Basis;
use crate::program::{RunArgs, RunSession};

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

/// A step, with the number of its execution if that is a recorded one.
#[derive(Serialize)]
struct Numbered<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    execution: Option<usize>,
    #[serde(flatten)]
    step: T,
}

pub fn run(args: Args, json: bool) -> anyhow::Result<Status> {
    let session = args.run.session()?;
    let single = session.executions().len() == 1;
    let mut out = stdout();
    let mut status = Status::Success;
    for (id, execution) in (0..).map(ExecutionId).zip(session.executions()) {
        let number = session.is_recorded().then_some(execution.number);
        if let Some(number) = number.filter(|_| !json) {
            let test = execution.test.as_ref().map(|test| format!(", in {test}")).unwrap_or_default();
            let gap = if id.0 > 0 { "\n" } else { "" };
            writeln!(out, "{gap}{}", printable(&format!("execution {number}: {}{test}", execution.title)))?;
        }
        #[cfg(feature = "ton")]
        if !crate::recording::trust(execution, &session.fidelity(id).map_err(|error| anyhow!(error))?) {
            status = Status::Failure;
            continue;
        }
        if trace(&args, &session, id, number, json, &mut out)? == Status::Failure && single {
            status = Status::Failure;
        }
    }
    if !json {
        Basis::of(&session.maps()).write(&mut out)?;
    }
    out.flush()?;
    Ok(status)
}

fn trace(
    args: &Args,
    session: &RunSession,
    id: ExecutionId,
    execution: Option<usize>,
    json: bool,
    out: &mut impl Write,
) -> anyhow::Result<Status> {
    let map = session.map(id);
    #[cfg(feature = "ton")]
    if map.as_ref().is_none_or(|map| map.functions.is_empty()) {
        return trace_instructions(session, id, execution, json, out);
    }
    let (map, machine) = (map.context("the code has no map")?, session.start(id).map_err(|error| anyhow!(error))?);
    let granularity = if args.expressions { Granularity::Expression } else { Granularity::Statement };
    let mut trace = Trace::new(&map, machine, TraceOptions { granularity, library: args.stdlib });
    let (mut writer, basis) = (TraceWriter::new(&map), Basis::of([&map]));
    for step in &mut trace {
        let step = step.map_err(|error| anyhow!(error))?;
        if json { basis.json_line(out, &Numbered { execution, step })? } else { writer.write(out, step)? }
    }
    conclude(&map, trace.machine(), json, out)
}

#[cfg(feature = "ton")]
fn trace_instructions(
    session: &RunSession,
    id: ExecutionId,
    execution: Option<usize>,
    json: bool,
    out: &mut impl Write,
) -> anyhow::Result<Status> {
    let mut machine = session.start(id).map_err(|error| anyhow!(error))?;
    // Among many executions, the instructions of wallets and other foreign code would drown the source steps.
    if session.executions().len() > 1 {
        machine.go_to(u64::MAX).map_err(|error| anyhow!(error))?;
    } else {
        let code = session.code(id).map_err(|error| anyhow!(error))?;
        let instructions = crate::recording::assembly::Instructions::new(code.as_ref());
        while let Some(step) = instructions.step(&mut machine).map_err(|error| anyhow!(error))? {
            if json { crate::output::json_line(out, &Numbered { execution, step })? } else { step.write(out, 0)? }
        }
    }
    conclude(&crate::program::empty_map(String::new()), &machine, json, out)
}

fn conclude(map: &SourceMap, machine: &impl Machine, json: bool, out: &mut impl Write) -> anyhow::Result<Status> {
    let outcome = machine.outcome().context("the trace ended before the execution did")?;
    if !json {
        write_outcome(out, map, outcome, machine.cost())?;
    }
    Ok(Status::success_if(outcome.is_success))
}
