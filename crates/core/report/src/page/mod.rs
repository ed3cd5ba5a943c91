//! The HTML report: one file that needs nothing else.
//!
//! Nothing from a program or a test is ever written as markup. All of it travels as JSON, and the script puts it into
//! the page as text nodes. `script/types.mjs` declares the same types as the structs here.

mod batches;
mod detail;
mod document;
mod figures;
mod files;
mod instructions;
mod patch;
mod steps;
mod summary;

use std::io::{self, Write};

use serde::Serialize;
use stackmark_map::SourceMap;
use stackmark_map::target::{Instruction, Session, TargetError, Test};
use stackmark_tools::Counts;
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::Profile;

pub use self::batches::{PageExecutions, StepLimits};
use self::document::write_document;
use self::figures::Figures;
use self::files::File;
use self::instructions::Listing;
use crate::precision::{MapQuality, caveats};

/// What the page shows of a run.
#[derive(Clone, Copy)]
pub struct RunPage<'r> {
    /// The run's counts.
    pub counts: &'r Counts,
    /// Their coverage. The page lists its files.
    pub coverage: &'r Coverage,
    /// Their profile.
    pub profile: &'r Profile,
    /// The instructions of each of the counts' programs. Empty for one whose code is not at hand.
    pub instructions: &'r [Vec<Instruction>],
    /// The run's tests. Empty if it has none.
    pub tests: &'r [Test],
    /// Its transactions and steps, if the page is to have them.
    pub executions: Option<&'r PageExecutions>,
}

/// What the script reads when the page opens.
#[derive(Serialize)]
struct Data<'r> {
    language: &'r str,
    /// What must be said of the maps' precision.
    caveats: Vec<String>,
    files: Vec<File<'r>>,
    programs: Vec<Listing<'r>>,
    run: Option<Figures<'r>>,
}

/// Writes the page of a run: its files with hits and costs, each line's instructions, the tables of coverage and cost,
/// and any executions.
pub fn write_run_page(out: &mut impl Write, page: RunPage) -> io::Result<()> {
    let programs = &page.counts.programs;
    let listings = programs.iter().zip(page.instructions);
    let mut languages = programs.iter().map(|program| program.map.producer.language.as_str());
    let data = Data {
        language: languages.find(|language| !language.is_empty()).unwrap_or_default(),
        caveats: MapQuality::of(programs.iter().map(|program| &program.map)).caveats(),
        files: File::of_run(page),
        programs: listings.map(|(program, instructions)| Listing::of_run(program, instructions)).collect(),
        run: Some(Figures::of(page)),
    };
    write_document(out, &data, page.executions.map_or(&[], |executions| &executions.packs))
}

/// Writes the page of a program at rest, where source and instructions light each other up.
pub fn write_program_page(out: &mut impl Write, map: &SourceMap, instructions: &[Instruction]) -> io::Result<()> {
    let data = Data {
        language: &map.producer.language,
        caveats: caveats([map]),
        files: File::of_program(map, instructions),
        programs: vec![Listing::at_rest(map, instructions)],
        run: None,
    };
    write_document(out, &data, &[])
}

/// The instructions of each of the counts' programs, for [`RunPage::instructions`].
pub fn instructions_of(session: &dyn Session, counts: &Counts) -> Result<Vec<Vec<Instruction>>, TargetError> {
    let mut all = Vec::new();
    for program in &counts.programs {
        all.push(match program.first_execution {
            Some(execution) => session.code(execution)?.instructions()?,
            None => Vec::new(),
        });
    }
    Ok(all)
}
