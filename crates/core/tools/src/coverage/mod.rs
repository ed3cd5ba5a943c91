//! Which lines, functions and branches ran.
//!
//! What there is to cover is whatever the maps have marks for, so code that never ran counts. Source that got no code
//! counts if its map lists it. All copies of a piece of source, in all programs, count as that one piece.
//! Source of which the maps cannot tell how often it ran is *unplaced*, and is on neither side of a figure. So is
//! source that is *not observed*: it was not seen to run, but calls that were not recorded may have run it.

mod evidence;
mod sums;
mod threshold;
mod unobserved;
mod untaken;

use std::iter::Sum;

use schemars::JsonSchema;
use serde::Serialize;
use stackmark_map::DecisionKind;

use crate::{Completeness, Counts, Source, SourceId, TestId};
use evidence::Reading;
use sums::Sums;
pub use threshold::Threshold;
use untaken::untaken_branches;
pub use untaken::{UnfiredThrow, UntakenBranch};

/// The coverage of a run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Coverage {
    /// The sums over all files.
    pub summary: Summary,
    /// The files that have code, by name.
    pub files: Vec<FileCoverage>,
    /// The assertions that never failed and the `throw`s that never ran, by file and line.
    pub unfired_throws: Vec<UnfiredThrow>,
    /// The other decisions that have an arm which was never taken, by file and line.
    pub untaken_branches: Vec<UntakenBranch>,
    /// The names that [`LineCoverage::tests`] index.
    pub tests: Vec<String>,
    /// What the figures leave out of the run.
    #[serde(flatten)]
    pub completeness: Completeness,
}

/// How much of some source ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Summary {
    /// Lines. Absent if a map of any of this source has none.
    pub lines: Option<Ratio>,
    /// Arms of decisions. Absent if a map of any of this source does not tell them.
    pub branches: Option<Ratio>,
    /// Functions.
    pub functions: Ratio,
}

/// How many of some things ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Ratio {
    /// How many ran.
    pub covered: usize,
    /// How many count.
    pub total: usize,
    /// How many more are unplaced.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unplaced: usize,
    /// How many more are not observed.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub unobserved: usize,
}

/// The coverage of one file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileCoverage {
    /// The file.
    #[serde(skip)]
    pub source: SourceId,
    /// Its [name](Source::name).
    pub file: String,
    /// Its sums.
    pub summary: Summary,
    /// The lines on which code starts, in order.
    pub lines: Vec<LineCoverage>,
    /// The decisions, in order.
    pub branches: Vec<DecisionCoverage>,
    /// The functions, in order.
    pub functions: Vec<FunctionCoverage>,
    /// What is in none of these three lists, because the map cannot tell how often it ran.
    pub unplaced: Unplaced,
    /// What is in none of them because a get method may have run it, and Acton saves no calls of those.
    #[serde(default, skip_serializing_if = "Unplaced::is_empty")]
    pub unobserved: Unplaced,
}

/// The source of a file whose runs are not known. Each list is in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Unplaced {
    /// The numbers of the lines.
    pub lines: Vec<u32>,
    /// The decisions.
    pub branches: Vec<UnplacedDecision>,
    /// The functions.
    pub functions: Vec<UnplacedFunction>,
}

/// A decision whose outcomes are not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct UnplacedDecision {
    /// The line on which it starts.
    pub line: u32,
    /// The column at which it starts.
    pub column: u32,
    /// The construct.
    pub kind: DecisionKind,
    /// How many arms it has.
    pub arms: usize,
}

/// A function whose entries are not known.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct UnplacedFunction {
    /// Its name.
    pub name: String,
    /// The line of its declaration.
    pub line: u32,
}

/// A line that has code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct LineCoverage {
    /// Its number.
    pub line: u32,
    /// How often its busiest statement ran; without one that ran, its busiest expression.
    pub hits: u64,
    /// The tests that reached it.
    pub tests: Vec<TestId>,
}

/// A construct that chooses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct DecisionCoverage {
    /// The line on which it starts.
    pub line: u32,
    /// The column at which it starts.
    pub column: u32,
    /// The construct.
    pub kind: DecisionKind,
    /// Those of its arms that the code can take.
    pub arms: Vec<ArmCoverage>,
    /// Whether the code does not tell which of the two arms is which.
    pub may_be_swapped: bool,
}

/// One way out of a decision.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ArmCoverage {
    /// Its number, as [`DecisionKind`] gives them.
    pub arm: u32,
    /// What reports call it, such as `true`, `throws`, or the pattern of a `match` arm.
    pub name: String,
    /// The line on which its own source starts, or else the decision.
    pub line: u32,
    /// How often it was taken.
    pub hits: u64,
}

/// A function that has code.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FunctionCoverage {
    /// Its name.
    pub name: String,
    /// The line of its declaration.
    pub line: u32,
    /// How often it was entered.
    pub hits: u64,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

impl Unplaced {
    /// Whether it has nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn arms(&self) -> usize {
        self.branches.iter().map(|decision| decision.arms).sum()
    }
}

impl Ratio {
    fn of(hits: impl Iterator<Item = u64>, unplaced: usize, unobserved: usize) -> Self {
        let mut ratio = Self { covered: 0, total: 0, unplaced, unobserved };
        for hits in hits {
            ratio.covered += usize::from(hits > 0);
            ratio.total += 1;
        }
        ratio
    }

    /// From 0 to 100. Absent if there is nothing to cover.
    pub fn percent(self) -> Option<f64> {
        (self.total > 0).then(|| (100 * self.covered) as f64 / self.total as f64)
    }
}

impl Sum for Ratio {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |a, b| Self {
            covered: a.covered + b.covered,
            total: a.total + b.total,
            unplaced: a.unplaced + b.unplaced,
            unobserved: a.unobserved + b.unobserved,
        })
    }
}

impl FileCoverage {
    /// The numbers of all lines on which code starts, whether or not they count, in no order.
    pub fn lines_with_code(&self) -> impl Iterator<Item = u32> {
        let unknown = self.unplaced.lines.iter().chain(&self.unobserved.lines);
        self.lines.iter().map(|line| line.line).chain(unknown.copied())
    }

    fn has_code(&self) -> bool {
        !self.lines.is_empty() || !self.functions.is_empty() || !self.unplaced.is_empty() || !self.unobserved.is_empty()
    }
}

impl Coverage {
    /// The coverage of the sources that `wanted` accepts.
    pub fn of(counts: &Counts, wanted: impl Fn(&Source) -> bool) -> Self {
        let mut sums = Sums::new(counts.sources.len());
        for reading in counts.programs.iter().flat_map(Reading::all_of) {
            sums.add(&reading);
        }
        let (mut files, mut unfired_throws, mut untaken) = (Vec::new(), Vec::new(), Vec::new());
        for ((file, throws), source) in sums.finish(&counts.sources).zip(&counts.sources) {
            if file.has_code() && !source.file().is_listing() && wanted(source) {
                untaken.extend(untaken_branches(&file, &throws, source));
                unfired_throws.extend(throws);
                files.push(file);
            }
        }
        // One file without a figure leaves the sum without one.
        let summary = Summary {
            lines: files.iter().map(|file| file.summary.lines).sum(),
            branches: files.iter().map(|file| file.summary.branches).sum(),
            functions: files.iter().map(|file| file.summary.functions).sum(),
        };
        Self {
            summary,
            files,
            unfired_throws,
            untaken_branches: untaken,
            tests: counts.tests.clone(),
            completeness: counts.completeness(),
        }
    }
}
