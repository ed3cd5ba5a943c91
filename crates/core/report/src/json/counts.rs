//! Results of `coverage` and `profile`, beyond the tools' own types.

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_tools::Completeness;
use stackmark_tools::coverage::{Coverage, DecisionCoverage, FileCoverage, UnplacedDecision};
use stackmark_tools::profile::{Comparison, ProfileDocument};

/// What `coverage --line` gives.
#[derive(Serialize, JsonSchema)]
pub struct CoveredLine<'a> {
    /// The file.
    pub file: &'a str,
    /// The line.
    pub line: u32,
    /// How often it ran. Null if the map cannot tell, or if it is not observed.
    pub hits: Option<u64>,
    /// The tests that reached it.
    pub tests: Vec<&'a str>,
    /// The decisions that start on it.
    pub branches: Vec<&'a DecisionCoverage>,
    /// Those whose outcomes the map cannot tell.
    pub unplaced_branches: Vec<&'a UnplacedDecision>,
    /// Those that calls which were not recorded may have taken.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unobserved_branches: Vec<&'a UnplacedDecision>,
    /// What the figures leave out of the run.
    #[serde(flatten)]
    pub completeness: Completeness,
}

impl<'a> CoveredLine<'a> {
    /// One line of one of the coverage's files.
    pub fn new(coverage: &'a Coverage, file: &'a FileCoverage, line: u32) -> Self {
        let covered = file.lines.iter().find(|covered| covered.line == line);
        let tests = covered.iter().flat_map(|covered| &covered.tests);
        Self {
            file: &file.file,
            line,
            hits: covered.map(|covered| covered.hits),
            tests: tests.map(|test| coverage.tests[test.0].as_str()).collect(),
            branches: file.branches.iter().filter(|decision| decision.line == line).collect(),
            unplaced_branches: file.unplaced.branches.iter().filter(|decision| decision.line == line).collect(),
            unobserved_branches: file.unobserved.branches.iter().filter(|decision| decision.line == line).collect(),
            completeness: coverage.completeness,
        }
    }
}

/// What `profile` gives. It can serve as a baseline.
#[derive(Serialize, JsonSchema)]
pub struct ProfileResult<'a> {
    /// The profile.
    #[serde(flatten)]
    pub profile: ProfileDocument<'a>,
    /// What changed since the profile that `--baseline` names.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub baseline: Option<&'a Comparison<'a>>,
}
