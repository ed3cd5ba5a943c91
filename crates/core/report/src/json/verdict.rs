//! The result of `verify`.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::Position;
use stackmark_tools::verify::{self, Problem, SymbolCounts, Tally, TwinCounts};
use stackmark_tools::{Completeness, SourcePlace};

use crate::verdict::problem_text;

/// What the checks came to.
#[derive(Serialize, JsonSchema)]
pub struct Verdict<'a> {
    /// How many marks, sites, ranges, records and values were checked.
    pub checked: u64,
    /// How often a check failed.
    pub wrong: u64,
    /// Of the variables in scope at each statement of your code that ran, the share whose value can be shown, from 0
    /// to 1. Null if nothing ran, or no variable was in scope.
    pub availability: Option<f64>,
    /// Without a run: of the variables in scope at each statement of your code, the share that the map gives a location.
    pub located: Option<f64>,
    /// What was wrong, each thing once.
    pub findings: Vec<Finding<'a>>,
    /// The states behind `availability`, or for ReadyToRun tables the number of variable records.
    pub variables: Variables,
    /// The states of variables that the program went on to read.
    pub needed: Tally,
    /// How many values were compared with a plain build's or a twin's.
    pub compared: u64,
    /// What was held against the compiler's own symbols: a PDB, or the marks of Tolk 1.4.
    pub symbols: Option<&'a SymbolCounts>,
    /// The availability in each function, from a comparison of two builds.
    pub functions: Vec<FunctionAvailability<'a>>,
    /// As `variables`, where a struct counts once for each field.
    pub scalars: Tally,
    /// How many values were null, or a number without a name, where their type has none. No value is shown there.
    pub withheld: u64,
    /// Those values, each once.
    pub withheld_values: Vec<Finding<'a>>,
    /// How many executions were only compared with a twin, because their arguments did not fit the parameters' types.
    pub skipped: u64,
    /// How many executions the recording has, or 1 for a call on TVM.
    pub executions: u64,
    /// How many of them were not checked, because their code has no map.
    pub unmapped: u64,
    /// On TVM, what was compared with twins of the sources. Null if nothing ran.
    pub twin: Option<TwinCounts>,
    /// What was left out of the run.
    #[serde(flatten)]
    pub completeness: Completeness,
    /// What was checked of ReadyToRun tables.
    #[serde(flatten)]
    pub tables: Option<Tables>,
}

/// What was counted of variables.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Variables {
    /// Their states on a run.
    States(Tally),
    /// The records of where they are, in ReadyToRun tables.
    Records(u64),
}

/// How much of ReadyToRun tables was checked.
#[derive(Serialize, JsonSchema)]
pub struct Tables {
    /// Compiled methods.
    pub methods: usize,
    /// Records that tie code to IL.
    pub bounds: u64,
    /// Places that the garbage collector is told of.
    pub gc_slots: u64,
    /// The parameters and locals that those methods declare, as far as their assemblies were found.
    pub declared: u64,
    /// How many of them have a record.
    pub with_record: u64,
}

/// How often the variables of one function had a value.
#[derive(Serialize, JsonSchema)]
pub struct FunctionAvailability<'a> {
    /// The function.
    pub name: &'a str,
    /// As the whole run's `availability`, for this function.
    pub availability: Option<f64>,
    /// The states behind it.
    pub variables: Tally,
}

/// Something untrue in a map or in debug tables.
#[derive(Serialize, JsonSchema)]
pub struct Finding<'a> {
    /// The check that found it.
    pub check: &'static str,
    /// What is wrong.
    pub message: String,
    /// The source, if it is at one place.
    #[serde(flatten)]
    pub place: Option<&'a SourcePlace>,
    /// The code, if it is at one place.
    pub position: Option<Position>,
    /// The ReadyToRun image whose tables it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image: Option<&'a str>,
    /// How often it happened.
    pub times: u64,
}

impl<'a> From<&'a Problem> for Finding<'a> {
    fn from(problem: &'a Problem) -> Self {
        Self {
            check: problem.check.name(),
            message: problem_text(problem),
            place: problem.place.as_ref(),
            position: problem.position,
            image: problem.binary.as_deref(),
            times: problem.times,
        }
    }
}

impl<'a> Verdict<'a> {
    /// A verdict on a run of which so much was left out.
    pub fn new(verdict: &'a verify::Verdict, completeness: Completeness) -> Self {
        let functions = verdict.functions.iter().map(|(name, &variables)| FunctionAvailability {
            name,
            availability: variables.known_share(),
            variables,
        });
        let tables = verdict.tables.map(|it| Tables {
            methods: it.methods,
            bounds: it.bounds,
            gc_slots: it.gc_slots,
            declared: it.declared,
            with_record: it.with_record,
        });
        Self {
            checked: verdict.checked,
            wrong: verdict.wrong,
            availability: verdict.availability(),
            located: verdict.located.known_share(),
            findings: verdict.findings.iter().map(Finding::from).collect(),
            variables: match verdict.tables {
                Some(counts) => Variables::Records(counts.variable_records),
                None => Variables::States(verdict.variables),
            },
            needed: verdict.needed,
            compared: verdict.compared,
            symbols: verdict.symbols.as_ref(),
            functions: functions.collect(),
            scalars: verdict.scalars,
            withheld: verdict.withheld,
            withheld_values: verdict.withheld_values.iter().map(Finding::from).collect(),
            skipped: verdict.skipped,
            executions: verdict.executions,
            unmapped: verdict.unmapped,
            twin: verdict.twin,
            completeness,
            tables,
        }
    }
}
