//! Adds functions, files and lines to the log of TON's own VM.
//!
//! The log names a cell by its hash, and identical cells occur in real contracts. The steps before tell which one is
//! meant; where they do not, every candidate is shown and none is called exact.

use std::collections::{HashMap, HashSet};

use anyhow::{Error, Result, ensure};
use stackmark_backend::{Input, Inspected};
use stackmark_map::target::Instruction;
use stackmark_map::{Position, UnitId};
use stackmark_tools::SourcePlace;
use stackmark_tools::symbolication::{LoggedStep, Mention, Reading, Symbol, Symbolication};
use stackmark_tvm_run::replay::{parse_log, unpaste_log};

use crate::TonBackend;

/// The one instruction that can lead into either of two new cells.
const TWO_WAYS: &str = "IFREFELSEREF";

/// A position in one of the programs.
type Candidate = (usize, Position);

struct Locator {
    programs: Vec<Inspected>,
    /// For each instruction that can lead into only one new cell: the row after it.
    successors: HashMap<Candidate, Position>,
    resolved: HashMap<String, Vec<Candidate>>,
    entered: HashSet<(usize, UnitId)>,
    /// Where the step before was, if that is certain.
    previous: Option<Candidate>,
}

impl Locator {
    fn new(programs: Vec<Inspected>) -> Result<Self> {
        let mut successors = HashMap::new();
        for (index, program) in programs.iter().enumerate() {
            for pair in program.code.instructions().map_err(Error::from_boxed)?.windows(2) {
                if let [Instruction { position, text, .. }, next] = pair
                    && !text.starts_with(TWO_WAYS)
                {
                    successors.insert((index, *position), next.position);
                }
            }
        }
        Ok(Self { programs, successors, resolved: HashMap::new(), entered: HashSet::new(), previous: None })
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

impl TonBackend {
    pub(crate) fn symbolicate_log(&self, programs: &[Input], log: &str) -> Result<Symbolication> {
        let log = unpaste_log(&anstream::adapter::strip_str(log).to_string());
        let steps = parse_log(&log);
        ensure!(!steps.is_empty(), "the input is not a VM log: it has no line like `execute SETCP 0`");
        ensure!(
            steps.iter().any(|step| step.address.is_some()),
            "the log has no line like `code cell hash: … offset: …`; set the sandbox's verbosity to `vm_logs_location`"
        );
        if steps.iter().find_map(|step| step.address).is_some_and(|(_, offset)| offset > 0) {
            self.context.warn("the log is cut at its start; the emulator keeps only the end of a long log");
        }
        let programs = programs.iter().map(|input| self.mapped(input));
        let mut locator = Locator::new(programs.collect::<Result<_>>()?)?;

        let mut symbols = Vec::new();
        for step in &steps {
            let Some(address) = step.address.map(|(hash, offset)| format!("{hash:X}:{offset}")) else { continue };
            let mut readings = Vec::new();
            for (program, position) in locator.locate(&address) {
                let map = &locator.programs[program].map;
                readings.push(Reading { frames: SourcePlace::at(map, position), map: Some(map.clone()) });
            }
            readings.dedup_by(|a, b| a.frames == b.frames);
            let (instruction, exit_code) = (step.instruction.map(str::to_owned), step.exit_code.map(i64::from));
            let mention = Mention::Step(LoggedStep { address, instruction, exit_code });
            symbols.push(Symbol { start: step.start, is_resolved: !readings.is_empty(), readings, mention });
        }
        let maps = locator.programs.into_iter().map(|program| program.map).collect();
        let symbolication = Symbolication { text: log, symbols, maps };
        if !symbolication.has_resolved() {
            self.context.warn(
                "none of the log's cells is in the programs given: other sources, options or another compiler made that code",
            );
        }
        Ok(symbolication)
    }
}
