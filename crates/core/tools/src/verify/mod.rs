//! Checks that a map tells the truth. It shares nothing with the producers: it has the map, the code and a run.

mod layout;
mod lazy;
mod paired;
mod running;
mod tables;

use std::collections::{BTreeMap, HashMap};

use serde::Serialize;
use stackmark_map::target::{Code, Finding, Machine, State, TargetError, Values};
use stackmark_map::{Position, SourceMap, VariableId};

use crate::SourcePlace;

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
    /// How many executions were not checked, because their arguments did not fit the parameters' types.
    pub skipped: u64,
    /// What was wrong, each thing once however often it happened.
    pub findings: Vec<Problem>,
    /// The states of the variables in scope at each statement of user code that ran.
    pub variables: Tally,
    /// The same by function, from a comparison of two builds.
    pub functions: BTreeMap<String, Tally>,
    /// The states that variables had at the statements between an assignment and a statement that reads it.
    pub needed: Tally,
    /// How many values were compared with a plain build's.
    pub compared: u64,
    /// The same for their scalars: a struct counts once for each field.
    pub scalars: Tally,
    /// Indices into `findings`, by code, position and check.
    seen: HashMap<(String, Option<Position>, Check, String), usize>,
    /// Indices into `withheld_values`, by code, variable and message.
    seen_withheld: HashMap<(String, VariableId, String), usize>,
}

/// Something untrue in a map.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    /// The check that found it.
    pub check: Check,
    /// What is wrong.
    pub message: String,
    /// The source, if it is at one place.
    #[serde(flatten)]
    pub place: Option<SourcePlace>,
    /// The code, if it is at one place.
    pub position: Option<Position>,
    /// How often it happened.
    pub times: u64,
}

/// A kind of check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Check {
    /// The target's own, of the map against the code.
    Code,
    /// Of the map's tables against each other.
    Tables,
    /// A location can be read.
    Readable,
    /// A live value is one of its type.
    Type,
    /// A variable keeps its value until a mark assigns it, and then has what it was given.
    Continuity,
    /// A last-seen value has not been assigned since it was seen.
    Staleness,
    /// An optimized build passes the statements that a plain one does, and ends as that does.
    Course,
    /// It shows the values that the plain one does.
    Comparison,
}

/// How many values had each state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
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
            State::NotLoaded => &mut self.not_loaded,
            State::OptimizedOut => &mut self.optimized_out,
        } += 1;
    }

    fn add(&mut self, other: Self) {
        self.live += other.live;
        self.last_seen += other.last_seen;
        self.not_loaded += other.not_loaded;
        self.optimized_out += other.optimized_out;
    }

    /// Whether any value counts towards the [availability](Self::availability).
    pub fn is_measured(&self) -> bool {
        self.live + self.last_seen + self.optimized_out > 0
    }

    /// The share that was known of those that had a value; a lazy field has none until it is loaded.
    pub fn availability(&self) -> f64 {
        let known = self.live + self.last_seen;
        if self.optimized_out == 0 { 1.0 } else { known as f64 / (known + self.optimized_out) as f64 }
    }
}

impl Verdict {
    /// Checks a map without running anything.
    pub fn check_map(&mut self, map: &SourceMap, code: &dyn Code) {
        let ranges = map.variables.iter().flat_map(|variable| &variable.pieces).map(|piece| piece.ranges.len());
        self.checked += (map.marks.len() + map.sites.len() + ranges.sum::<usize>()) as u64;
        for (check, findings) in [(Check::Code, code.check(map)), (Check::Tables, tables::check(map))] {
            for Finding { position, message } in findings {
                self.report(map, check, position, message, String::new());
            }
        }
    }

    /// Counts the variables that have a location at each statement of user code, without running anything. A run
    /// knows more, since it remembers values.
    pub fn count_locations(&mut self, map: &SourceMap) {
        tables::count_locations(map, &mut self.variables);
    }

    /// Runs `machine` to its end, and checks every value at every mark and every instruction.
    pub fn check_run(&mut self, map: &SourceMap, machine: impl Machine + Values) -> Result<(), TargetError> {
        running::check(self, map, machine)
    }

    fn withhold(&mut self, map: &SourceMap, variable: VariableId, position: Position, message: String) {
        self.withheld += 1;
        let index =
            *self.seen_withheld.entry((map.code_hash.clone(), variable, message.clone())).or_insert_with(|| {
                let (place, position) = (SourcePlace::at(map, position).into_iter().next(), Some(position));
                self.withheld_values.push(Problem { check: Check::Type, message, place, position, times: 0 });
                self.withheld_values.len() - 1
            });
        self.withheld_values[index].times += 1;
    }

    /// Runs an optimized build beside a plain one of the same program, with the same inputs, and compares every value
    /// that it shows at a statement.
    pub fn check_against<M: Machine + Values>(
        &mut self,
        optimized: (&SourceMap, M),
        plain: (&SourceMap, M),
    ) -> Result<(), TargetError> {
        paired::check(self, optimized, plain)
    }

    fn count(&mut self, function: &str, state: State) {
        self.variables.count(state);
        match self.functions.get_mut(function) {
            Some(tally) => tally.count(state),
            None => self.functions.entry(function.into()).or_default().count(state),
        }
    }

    /// `what` is the same each time that the problem occurs, and `detail` is kept of the first time.
    fn report(&mut self, map: &SourceMap, check: Check, position: Option<Position>, what: String, detail: String) {
        self.wrong += 1;
        let index = *self.seen.entry((map.code_hash.clone(), position, check, what.clone())).or_insert_with(|| {
            let place = position.and_then(|position| SourcePlace::at(map, position).into_iter().next());
            self.findings.push(Problem { check, message: what + &detail, place, position, times: 0 });
            self.findings.len() - 1
        });
        self.findings[index].times += 1;
    }
}
