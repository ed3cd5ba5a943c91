//! Adds functions, files and lines to the log of TON's own VM.
//!
//! The log names a cell by its hash, and identical cells occur in real contracts. The steps before tell which one is
//! meant; where they do not, every candidate is shown and none is called exact.

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::json;
use stackmark_map::target::Instruction;
use stackmark_map::{Position, UnitId};
use stackmark_report::{printable, write_excerpt, write_place};
use stackmark_tools::SourcePlace;
use stackmark_tvm_run::replay::{parse_log, unpaste_log};

use crate::output::{Status, stdout, warn};
use crate::precision::Basis;
use crate::program::{CompilerArgs, Mapped};

/// A position in one of the programs.
type Candidate = (usize, Position);

struct Locator {
    programs: Vec<Mapped>,
    /// For each instruction that can lead into only one new cell: the row after it.
    successors: HashMap<Candidate, Position>,
    resolved: HashMap<String, Vec<Candidate>>,
    entered: HashSet<(usize, UnitId)>,
    /// Where the step before was, if that is certain.
    previous: Option<Candidate>,
}

impl Locator {
    fn new(programs: Vec<Mapped>) -> Self {
        let mut successors = HashMap::new();
        for (index, program) in programs.iter().enumerate() {
            for pair in program.code.instructions().windows(2) {
                if let [Instruction { position, text, .. }, next] = pair
                    && !text.starts_with("IFREFELSEREF")
                {
                    successors.insert((index, *position), next.position);
                }
            }
        }
        Self { programs, successors, resolved: HashMap::new(), entered: HashSet::new(), previous: None }
    }

    fn locate(&mut self, address: &str) -> Vec<Candidate> {
        let resolve = || {
            let each = self.programs.iter().map(|program| program.code.resolve(address).unwrap_or_default());
            each.enumerate().flat_map(|(index, positions)| positions.into_iter().map(move |at| (index, at))).collect()
        };
        let mut candidates = self.resolved.entry(address.to_owned()).or_insert_with(resolve).clone();
        let mut narrow = |keep: &dyn Fn(&Candidate) -> bool| {
            if candidates.iter().any(keep) {
                candidates.retain(keep);
            }
        };
        if let Some(previous) = self.previous {
            narrow(&|&(program, _)| program == previous.0);
            narrow(&|&(_, position)| self.successors.get(&previous) == Some(&position));
            narrow(&|&(_, position)| position.unit == previous.1.unit && position.offset > 0);
        }
        narrow(&|&(program, position)| position.offset > 0 && self.entered.contains(&(program, position.unit)));
        self.entered.extend(candidates.iter().map(|&(program, position)| (program, position.unit)));
        self.previous = if let [only] = candidates[..] { Some(only) } else { None };
        candidates
    }
}

/// Prints the log with its source. Fails if none of its steps is in these programs.
pub fn run(programs: &[PathBuf], compiler: &CompilerArgs, log: &str, json: bool) -> Result<Status> {
    let log = unpaste_log(&anstream::adapter::strip_str(log).to_string());
    let steps = parse_log(&log);
    ensure!(!steps.is_empty(), "the input is not a VM log: it has no line like `execute SETCP 0`");
    ensure!(
        steps.iter().any(|step| step.address.is_some()),
        "the log has no line like `code cell hash: … offset: …`; set the sandbox's verbosity to `vm_logs_location`"
    );
    if steps.iter().find_map(|step| step.address).is_some_and(|(_, offset)| offset > 0) {
        warn("the log is cut at its start; the emulator keeps only the end of a long log");
    }
    let programs = programs
        .iter()
        .map(|path| compiler.program(path).open(crate::program::Focus::Everything))
        .collect::<Result<_>>()?;
    let mut locator = Locator::new(programs);
    let basis = Basis::of(locator.programs.iter().map(|program| &program.map));

    let mut out = stdout();
    let (mut echoed, mut shown, mut resolved_any) = (0, Vec::new(), false);
    for step in &steps {
        let Some(address) = step.address.map(|(hash, offset)| format!("{hash:X}:{offset}")) else { continue };
        let candidates = locator.locate(&address);
        resolved_any |= !candidates.is_empty();
        let frames =
            |&(program, position): &Candidate| (program, SourcePlace::at(&locator.programs[program].map, position));
        let mut readings: Vec<_> = candidates.iter().map(frames).collect();
        readings.dedup_by(|a, b| a.1 == b.1);
        let certain = readings.len() == 1;

        if json {
            let place = readings.first().and_then(|(_, frames)| frames.first());
            let others: Vec<_> = readings.iter().skip(1).filter_map(|(_, frames)| frames.first()).collect();
            let line = json!({
                "function": place.map(|place| &place.function),
                "file": place.and_then(|place| place.file.as_ref()),
                "line": place.and_then(|place| place.line),
                "column": place.and_then(|place| place.column),
                "exact": certain && place.is_some_and(|place| place.exact),
                "inlined_in": readings.first().and_then(|(_, frames)| frames.get(1..)).unwrap_or_default(),
                "alternatives": others,
                "address": address,
                "instruction": step.instruction,
                "exit_code": step.exit_code,
            });
            basis.json_line(&mut out, &line)?;
            continue;
        }
        let lines = readings.iter().flat_map(|(_, frames)| frames).map(|place| (place.file.clone(), place.line));
        let lines: Vec<_> = lines.collect();
        if lines == shown && step.exit_code.is_none() {
            continue;
        }
        echo(&mut out, &log[echoed..step.start])?;
        if lines.is_empty() && !shown.is_empty() {
            writeln!(out, "at no known line")?;
        }
        (echoed, shown) = (step.start, lines);
        for (index, (program, frames)) in readings.iter().enumerate() {
            for (depth, place) in frames.iter().enumerate() {
                let lead = if depth > 0 {
                    "  from"
                } else if index > 0 {
                    "or in"
                } else if certain {
                    "in"
                } else {
                    "either in"
                };
                write!(out, "{lead} ")?;
                write_place(&mut out, place)?;
                place.span.map_or(Ok(()), |span| write_excerpt(&mut out, &locator.programs[*program].map, span))?;
            }
        }
    }
    if !json {
        echo(&mut out, &log[echoed..])?;
        basis.write(&mut out)?;
    }
    out.flush()?;
    if !resolved_any {
        warn(
            "none of the log's cells is in the programs given: other sources, options or another compiler made that code",
        );
    }
    Ok(Status::success_if(resolved_any))
}

fn echo(out: &mut impl Write, text: &str) -> std::io::Result<()> {
    text.lines().try_for_each(|line| writeln!(out, "{:10}{}", "", printable(line.trim())))
}
