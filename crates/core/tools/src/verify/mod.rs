//! Checks that a map tells the truth. It shares nothing with the producers: it has the map, the code and a run.

mod layout;
mod lazy;
mod paired;
mod running;
mod symbols;
mod tables;
mod twin;

use std::collections::{BTreeMap, HashMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::target::{Code, Finding, Machine, State, TargetError};
use stackmark_map::{Position, SourceMap, VariableId};

pub use self::symbols::{SymbolCheck, SymbolCounts};
pub use self::twin::{Comparison, Observations, StartRun, StartTwin, TwinCounts};
use crate::{Label, Outline, SourcePlace};

/// What the checks of any number of maps and executions came to.
#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// How many marks, sites, ranges and values were checked.
    pub checked: u64,
    /// How often a check failed.
    pub wrong: u64,
    /// How many values were null, or a number without a name, where their type has none. Tools show no value there.
    pub withheld: u64,
    /// Those values: each variable or field once, where it was first seen.
    pub withheld_values: Vec<Problem>,
    /// How many executions were only compared with a twin, because their arguments did not fit the parameters' types.
    pub skipped: u64,
    /// How many executions the run has.
    pub executions: u64,
    /// How many of them were not checked, because their code has no map.
    pub unmapped: u64,
    /// What was compared with twins, if the target has those.
    pub twin: Option<TwinCounts>,
    /// What was wrong, each thing once however often it happened.
    pub findings: Vec<Problem>,
    /// The states of the variables in scope at each statement of user code that ran.
    pub variables: Tally,
    /// The same at each statement of user code, whether it ran or not, going only by the map's locations.
    pub located: Tally,
    /// The states by function, from a comparison of two builds.
    pub functions: BTreeMap<String, Tally>,
    /// The states that variables had at the statements between an assignment and a statement that reads it.
    pub needed: Tally,
    /// How many values were compared with a plain build's or a twin's.
    pub compared: u64,
    /// The same for their scalars: a struct counts once for each field.
    pub scalars: Tally,
    /// What the target checked of the debug tables in its own format, if it has such.
    pub tables: Option<TableCounts>,
    /// What the target held against the compiler's own symbols, if it has such.
    pub symbols: Option<SymbolCounts>,
    /// Indices into `findings`, by code, position and check.
    seen: HashMap<(String, Option<Position>, Check, String), usize>,
    /// Indices into `withheld_values`, by code, variable and message.
    seen_withheld: HashMap<(String, VariableId, String), usize>,
    /// The code whose declarations have been compared with a twin's.
    declared: HashSet<String>,
}

/// How much of some binaries' own debug tables was checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TableCounts {
    /// Compiled functions.
    pub methods: usize,
    /// Records that tie code to source.
    pub bounds: u64,
    /// Records of where a variable is.
    pub variable_records: u64,
    /// Places that a garbage collector is told of.
    pub gc_slots: u64,
    /// Parameters and locals that those functions declare.
    pub declared: u64,
    /// How many of them have a record.
    pub with_record: u64,
}

/// Something untrue in a map.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The check that found it.
    pub check: Check,
    /// What is wrong.
    pub message: String,
    /// The values that showed it the first time.
    pub evidence: Option<Evidence>,
    /// The source, if it is at one place.
    pub place: Option<SourcePlace>,
    /// The code, if it is at one place.
    pub position: Option<Position>,
    /// The file whose tables it is in.
    pub binary: Option<String>,
    /// How often it happened.
    pub times: u64,
}

/// Two values that should have been the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Evidence {
    /// A variable at two moments, with no assignment between them.
    Change {
        /// At the first.
        before: Outline,
        /// At the second.
        after: Outline,
    },
    /// A variable, or a part of it, in two builds.
    Difference {
        /// The variable's name, and the way from it to the part.
        path: Vec<Label>,
        /// In the optimized build.
        shown: Outline,
        /// In the plain build.
        expected: Outline,
    },
    /// A variable in a run and in its twin.
    Twin {
        /// In the run.
        shown: Outline,
        /// In the twin.
        expected: Outline,
    },
}

/// A kind of check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Check {
    /// The target's own, of the map against the code.
    Code,
    /// Of the map's tables against each other.
    Tables,
    /// The target's own, of the map against the compiler's symbols.
    Symbols,
    /// A location can be read.
    Readable,
    /// A live value is one of its type.
    Type,
    /// A variable keeps its value until a mark assigns it, and then has what it was given.
    Continuity,
    /// A last-seen value has not been assigned since it was seen.
    Staleness,
    /// An optimized build passes the statements that a plain one or a twin does, and ends as that does.
    Course,
    /// It takes the arms that a twin does.
    Branches,
    /// It shows the calls that a twin is in, each at its statement.
    Frames,
    /// It shows the values that a plain build or a twin has.
    Comparison,
    /// One of the target's own, of the debug tables in a binary, by its name.
    Binary(&'static str),
}

impl Check {
    /// Its name in all output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Code => "code",
            Self::Tables => "tables",
            Self::Symbols => "symbols",
            Self::Readable => "readable",
            Self::Type => "type",
            Self::Continuity => "continuity",
            Self::Staleness => "staleness",
            Self::Course => "course",
            Self::Branches => "branches",
            Self::Frames => "frames",
            Self::Comparison => "comparison",
            Self::Binary(name) => name,
        }
    }
}

impl Problem {
    fn new(map: &SourceMap, check: Check, position: Option<Position>, message: String) -> Self {
        let place = position.and_then(|position| SourcePlace::at(map, position).into_iter().next());
        Self { check, message, evidence: None, place, position, binary: None, times: 0 }
    }
}

/// How many values had each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Tally {
    /// Read from the machine, or constant.
    pub live: u64,
    /// Remembered.
    pub last_seen: u64,
    /// Lazy, and not used yet.
    pub not_loaded: u64,
    /// Not known. That includes what is lazy, and has no value although the program has used it.
    pub optimized_out: u64,
}

impl Tally {
    fn count(&mut self, state: State) {
        *match state {
            State::Live => &mut self.live,
            State::LastSeen => &mut self.last_seen,
            State::NotLoaded | State::NotInitialized => &mut self.not_loaded,
            State::OptimizedOut => &mut self.optimized_out,
        } += 1;
    }

    fn add(&mut self, other: Self) {
        self.live += other.live;
        self.last_seen += other.last_seen;
        self.not_loaded += other.not_loaded;
        self.optimized_out += other.optimized_out;
    }

    /// The share that was known of those that had a value; a lazy field has none until it is loaded. Absent if there
    /// were none.
    pub fn known_share(&self) -> Option<f64> {
        let known = self.live + self.last_seen;
        let all = known + self.optimized_out;
        (all > 0).then(|| known as f64 / all as f64)
    }
}

impl Verdict {
    /// Of the variables in scope at each statement of the user's code that ran, the share whose value can be shown.
    /// Absent if nothing ran, or no variable was in scope.
    pub fn availability(&self) -> Option<f64> {
        self.variables.known_share()
    }

    /// Takes in what a target has found in the debug tables of binaries.
    pub fn add_tables(&mut self, counts: TableCounts, problems: Vec<Problem>) {
        self.checked += counts.bounds + counts.variable_records + counts.gc_slots;
        self.wrong += problems.len() as u64;
        self.findings.extend(problems);
        self.tables = Some(counts);
    }

    /// Checks a map without running anything.
    pub fn check_map(&mut self, map: &SourceMap, code: &dyn Code) {
        let ranges = map.variables.iter().flat_map(|variable| &variable.pieces).map(|piece| piece.ranges.len());
        self.checked += (map.marks.len() + map.sites.len() + ranges.sum::<usize>()) as u64;
        for (check, findings) in [(Check::Code, code.check(map)), (Check::Tables, tables::check(map))] {
            for Finding { position, message } in findings {
                self.report(map, check, position, message);
            }
        }
    }

    /// Counts the variables that have a location at each statement of user code, without running anything. A run
    /// knows more, since it remembers values.
    pub fn count_locations(&mut self, map: &SourceMap) {
        tables::count_locations(map, &mut self.located);
    }

    /// Runs `machine` to its end, and checks every value at every mark and every instruction.
    pub fn check_run(&mut self, map: &SourceMap, machine: Box<dyn Machine>) -> Result<(), TargetError> {
        running::check(self, map, machine)
    }

    fn withhold(&mut self, map: &SourceMap, variable: VariableId, position: Position, message: String) {
        self.withheld += 1;
        let index =
            *self.seen_withheld.entry((map.code_hash.clone(), variable, message.clone())).or_insert_with(|| {
                self.withheld_values.push(Problem::new(map, Check::Type, Some(position), message));
                self.withheld_values.len() - 1
            });
        self.withheld_values[index].times += 1;
    }

    /// Runs an optimized build beside a plain one of the same program, with the same inputs, and compares every value
    /// that it shows at a statement.
    pub fn check_against(
        &mut self,
        optimized: (&SourceMap, Box<dyn Machine>),
        plain: (&SourceMap, Box<dyn Machine>),
    ) -> Result<(), TargetError> {
        paired::check(self, optimized, plain)
    }

    /// Takes in the checks and findings of a verdict that was kept apart.
    fn absorb(&mut self, other: Self) {
        self.checked += other.checked;
        self.wrong += other.wrong;
        let mut keys: Vec<_> = other.seen.into_iter().collect();
        keys.sort_by_key(|&(_, index)| index);
        for ((key, _), problem) in keys.into_iter().zip(other.findings) {
            let index = *self.seen.entry(key).or_insert(self.findings.len());
            match self.findings.get_mut(index) {
                Some(known) => known.times += problem.times,
                None => self.findings.push(problem),
            }
        }
    }

    fn count(&mut self, function: &str, state: State) {
        self.variables.count(state);
        match self.functions.get_mut(function) {
            Some(tally) => tally.count(state),
            None => self.functions.entry(function.into()).or_default().count(state),
        }
    }

    /// `message` is the same each time that the problem occurs. Gives the problem the first time, for its evidence.
    fn report(
        &mut self,
        map: &SourceMap,
        check: Check,
        position: Option<Position>,
        message: String,
    ) -> Option<&mut Problem> {
        self.wrong += 1;
        let index = *self.seen.entry((map.code_hash.clone(), position, check, message.clone())).or_insert_with(|| {
            self.findings.push(Problem::new(map, check, position, message));
            self.findings.len() - 1
        });
        let problem = &mut self.findings[index];
        problem.times += 1;
        (problem.times == 1).then_some(problem)
    }
}
