//! The HTML report: one file that needs nothing else.
//!
//! Nothing from a program or a test is ever written as markup. All of it travels in one JSON block that holds no `<`,
//! and the script puts it into the page as text nodes.

mod instructions;

use std::io::{self, Write};

use serde::Serialize;
use stackmark_map::SourceMap;
use stackmark_map::target::Instruction;
use stackmark_tools::coverage::{Coverage, FileCoverage, LineCoverage, Summary};
use stackmark_tools::profile::{CallCost, FunctionCost, OverheadCost, Profile};
use stackmark_tools::{Counts, SourceId};

use self::instructions::Listing;
use crate::coverage::{construct_name, describe_unplaced};
use crate::precision::caveats;

const HEAD: &str = concat!(include_str!("head.html"), "<style>\n", include_str!("page.css"), "</style>\n");
const SCRIPT: &str = include_str!("page.js");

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
}

/// What the script reads. `page.js` declares the same types.
#[derive(Serialize)]
struct Data<'r> {
    language: &'r str,
    /// What must be said of the maps' precision.
    caveats: Vec<String>,
    files: Vec<File<'r>>,
    programs: Vec<Listing<'r>>,
    run: Option<Run<'r>>,
}

#[derive(Serialize)]
struct File<'r> {
    name: &'r str,
    library: bool,
    /// Whether the page shows it. The others are there for their names.
    listed: bool,
    text: Option<&'r str>,
    summary: Option<Summary>,
    lines: &'r [LineCoverage],
    unplaced_lines: &'r [u32],
    /// All that is unplaced in it, in words.
    unplaced: Option<String>,
    decisions: Vec<Decision>,
    /// A line, its own cost, its overhead and its total.
    costs: Vec<(u32, u64, u64, u64)>,
}

#[derive(Serialize)]
struct Decision {
    line: u32,
    column: u32,
    construct: &'static str,
    arms: Vec<(String, u64)>,
}

#[derive(Serialize)]
struct Run<'r> {
    unit: &'r str,
    total: u64,
    executions: usize,
    /// What the figures leave out of the run, in words.
    gap: Option<String>,
    summary: Summary,
    tests: &'r [String],
    functions: &'r [FunctionCost],
    overhead: &'r [OverheadCost],
    calls: &'r [CallCost],
}

/// Writes the page of a run: its files with hits and costs, each line's instructions, and the flame graph.
pub fn write_run_page(out: &mut impl Write, page: RunPage) -> io::Result<()> {
    let RunPage { counts, coverage, profile, instructions } = page;
    let files = counts.sources.iter().enumerate().map(|(index, source)| {
        let covered = coverage.files.iter().find(|file| file.source == SourceId(index));
        let costs = profile.lines.iter().filter(|line| line.source == SourceId(index));
        // A listing has no coverage, but its lines have costs.
        let is_listed = covered.is_some() || source.file().is_listing();
        File {
            name: &source.name,
            library: source.file().library,
            listed: is_listed,
            text: source.file().text.as_deref().filter(|_| is_listed),
            summary: covered.map(|file| file.summary),
            lines: covered.map_or(&[], |file| &file.lines),
            unplaced_lines: covered.map_or(&[], |file| &file.unplaced.lines),
            unplaced: covered.and_then(describe_unplaced),
            decisions: covered.map(decisions).unwrap_or_default(),
            costs: costs.filter_map(|line| Some((line.line?, line.cost, line.overhead, line.total))).collect(),
        }
    });
    let programs = counts.programs.iter().zip(instructions);
    let data = Data {
        language: counts.programs.first().map_or("", |program| &program.map.producer.language),
        caveats: caveats(counts.programs.iter().map(|program| &*program.map)),
        files: files.collect(),
        programs: programs.map(|(program, instructions)| Listing::of_run(program, instructions)).collect(),
        run: Some(Run {
            unit: &profile.unit,
            total: profile.total,
            executions: profile.executions,
            gap: counts.completeness().gap(),
            summary: coverage.summary,
            tests: &coverage.tests,
            functions: &profile.functions,
            overhead: &profile.overhead,
            calls: &profile.calls,
        }),
    };
    write_page(out, &data)
}

/// Writes the page of a program at rest, where source and instructions light each other up.
pub fn write_program_page(out: &mut impl Write, map: &SourceMap, instructions: &[Instruction]) -> io::Result<()> {
    let mut has_code = vec![false; map.files.len()];
    let frames = instructions.iter().flat_map(|instruction| map.source_frames(instruction.position));
    frames.filter_map(|frame| frame.span).for_each(|span| has_code[span.file.index()] = true);
    let files = map.files.iter().zip(has_code).map(|(file, listed)| File {
        name: &file.path,
        library: file.library,
        listed,
        text: file.text.as_deref().filter(|_| listed),
        summary: None,
        lines: &[],
        unplaced_lines: &[],
        unplaced: None,
        decisions: Vec::new(),
        costs: Vec::new(),
    });
    let programs = vec![Listing::at_rest(map, instructions)];
    write_page(
        out,
        &Data {
            language: &map.producer.language,
            caveats: caveats([map]),
            files: files.collect(),
            programs,
            run: None,
        },
    )
}

fn decisions(file: &FileCoverage) -> Vec<Decision> {
    let decisions = file.branches.iter().map(|decision| Decision {
        line: decision.line,
        column: decision.column,
        construct: construct_name(decision.kind),
        arms: decision.arms.iter().map(|arm| (arm.name.clone(), arm.hits)).collect(),
    });
    decisions.collect()
}

fn write_page(out: &mut impl Write, data: &Data) -> io::Result<()> {
    // In JSON a `<` can only be inside a string, and without one nothing can end the block.
    let data = serde_json::to_string(data)?.replace('<', "\\u003c");
    write!(out, "{HEAD}<body>\n<noscript>This report needs JavaScript.</noscript>\n")?;
    write!(out, "<script id=\"data\" type=\"application/json\">{data}</script>\n<script>\n{SCRIPT}</script>\n")
}
