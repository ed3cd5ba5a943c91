//! `stackmark trace`.

use std::io::Write;

use anyhow::{Context, Result};
use stackmark_driver::{Error, Purpose};
use stackmark_map::target::{ExecutionId, Machine, Session};
use stackmark_report::json::{Step, TraceLine};
use stackmark_report::{MapQuality, TraceWriter, printable, write_executed, write_outcome};
use stackmark_tools::{InstructionTrace, ShownValue, Trace, TraceOptions};

use crate::args::{RunArgs, driver};
use crate::output::{Status, Stdout, json_line, stdout};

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

/// Prints the executions of a session, one after another.
struct Printer<'a> {
    session: &'a dyn Session,
    options: TraceOptions,
    /// Whether any of them has a map.
    has_source_steps: bool,
    json: bool,
    out: Stdout,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let driver = driver(&[&args.run]);
    let session = &*driver.open(&args.run.request(), Purpose::Measure)?;
    let options = TraceOptions { expressions: args.expressions, library: args.stdlib, fields: json };
    let ids = (0..session.executions().len()).map(ExecutionId);
    let has_source_steps = ids.clone().any(|id| session.map(id).is_some_and(|map| !map.functions.is_empty()));
    let mut printer = Printer { session, options, has_source_steps, json, out: stdout(json) };
    let mut is_success = true;
    for id in ids {
        printer.heading(id)?;
        // Tests provoke failures on purpose, so among several executions they are no news.
        is_success &= driver.can_trust(session, id)? && (printer.execution(id)? || session.executions().len() > 1);
    }
    if !json {
        MapQuality::of(&session.maps()).write(&mut printer.out)?;
    }
    printer.out.flush()?;
    Ok(Status::success_if(is_success))
}

impl Printer<'_> {
    /// What users call an execution of a recording.
    fn number(&self, id: ExecutionId) -> Option<usize> {
        self.session.recorded().map(|_| self.session.executions()[id.0].number)
    }

    fn heading(&mut self, id: ExecutionId) -> Result<()> {
        let (Some(number), false) = (self.number(id), self.json) else { return Ok(()) };
        let execution = &self.session.executions()[id.0];
        let test = execution.test.as_ref().map(|test| format!(", in {test}")).unwrap_or_default();
        let gap = if id.0 > 0 { "\n" } else { "" };
        Ok(writeln!(self.out, "{gap}{}", printable(&format!("execution {number}: {}{test}", execution.title)))?)
    }

    /// Tells whether the execution succeeded.
    fn execution(&mut self, id: ExecutionId) -> Result<bool> {
        let mut machine = self.session.start(id).map_err(Error::Target)?;
        let Some(map) = self.session.map(id).filter(|map| !map.functions.is_empty()) else {
            self.instructions(id, &mut *machine)?;
            return self.ending(&*machine);
        };
        let mut trace = Trace::new(&map, machine, self.options);
        let (mut writer, quality) = (TraceWriter::new(&map), MapQuality::of([&map]));
        for step in &mut trace {
            let (step, execution) = (step.map_err(Error::Target)?, self.number(id));
            if self.json {
                json_line(&mut self.out, &quality.with(TraceLine { execution, step: Step::from(&step) }))?;
            } else {
                writer.write(&mut self.out, step)?;
            }
        }
        self.ending(trace.machine())
    }

    fn instructions(&mut self, id: ExecutionId, machine: &mut dyn Machine) -> Result<()> {
        // Among many executions, the instructions of code without source would drown the source steps.
        if self.has_source_steps {
            return Ok(machine.go_to(u64::MAX).map_err(Error::Target)?);
        }
        let code = self.session.code(id).map_err(Error::Target)?;
        let trace = InstructionTrace::new(&*code).map_err(Error::Target)?;
        while let Some(executed) = trace.step(machine).map_err(Error::Target)? {
            if self.json {
                let line = TraceLine { execution: self.number(id), step: Step::Instruction((&executed).into()) };
                json_line(&mut self.out, &line)?;
            } else {
                write_executed(&mut self.out, &executed, self.session.cost_unit(), 0)?;
            }
        }
        Ok(())
    }

    fn ending(&mut self, machine: &dyn Machine) -> Result<bool> {
        let outcome = machine.outcome().context("the trace ended before the execution did")?;
        if !self.json {
            let returned = ShownValue::result(machine);
            write_outcome(&mut self.out, outcome, returned.as_ref(), machine.cost(), self.session.cost_unit())?;
        }
        Ok(outcome.is_success)
    }
}
