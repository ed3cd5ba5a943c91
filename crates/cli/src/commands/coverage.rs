//! `stackmark coverage`.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;
use stackmark_driver::{Counted, CoverageOptions};
use stackmark_map::target::Streams;
use stackmark_report::{self as report, json::CoveredLine};
use stackmark_tools::FileLine;
use stackmark_tools::coverage::{Coverage, FileCoverage, Threshold};
use stackmark_tools::profile::{Profile, ProfileOptions};

use crate::args::{LayoutArgs, RunArgs, driver};
use crate::output::{Status, conclude, page_in, print_report, print_with, warn, write_report};

#[derive(clap::Args)]
pub struct Args {
    /// Write an LCOV tracefile
    #[arg(long, value_name = "FILE")]
    lcov: Option<PathBuf>,
    /// Write the HTML report as index.html in this folder
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
    /// Fail if less is covered: a percentage of lines, or such as lines=90,branches=75,functions=100
    #[arg(long, value_name = "PERCENT", value_delimiter = ',')]
    fail_under: Vec<Threshold>,
    /// Instead of the table, show one line's hits and branches, and the tests that reach it
    #[arg(long, value_name = "FILE:LINE", conflicts_with = "markdown")]
    line: Option<FileLine>,
    /// Leave out a file or a folder, named as in the table
    #[arg(long, value_name = "PATH")]
    exclude: Vec<PathBuf>,
    /// Count the standard library and the sources under node_modules too
    #[arg(long)]
    stdlib: bool,
    #[command(flatten)]
    layout: LayoutArgs,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let layout = args.layout.layout(json)?;
    let page = args.html.as_deref().map(page_in);
    // JSON has standard output to itself.
    let stdout: Box<dyn io::Write + Send> = if json { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
    let (outputs, streams) =
        (args.lcov.iter().chain(&page).cloned(), Streams { stdout, stderr: Box::new(io::stderr()) });
    let counted = driver(&[&args.run]).count_printing(&args.run.request(), outputs, Some(streams))?;
    let coverage = counted.coverage(&CoverageOptions { library: args.stdlib, exclude: args.exclude })?;
    let line = match &args.line {
        Some(place) => Some((counted.file_with(&coverage, place)?, place.line)),
        None => None,
    };

    if let Some(path) = &args.lcov {
        write_lcov(path, &counted, &coverage)?;
    }
    if let Some(path) = &page {
        let profile = Profile::of(&counted.counts, ProfileOptions { library: args.stdlib });
        write_report(path, |out| counted.write_page(out, &coverage, &profile))?;
    }

    let mut failures: Vec<_> = args.fail_under.iter().filter_map(|threshold| threshold.shortfall(&coverage)).collect();
    if let Some(gap) = coverage.completeness.gap()
        && !args.fail_under.is_empty()
    {
        failures.push(format!("no threshold is met by a part of a run: {gap}"));
    }
    let printed = match line {
        None => print_report(&counted.quality(), (json, layout), &coverage, &failures, |out| {
            report::write_coverage_as(out, &coverage, layout)
        }),
        Some((file, line)) => print_line(&counted, &coverage, file, line, json),
    };
    conclude(printed, Status::success_if(!counted.is_failed_call()), &failures)
}

fn write_lcov(path: &Path, counted: &Counted, coverage: &Coverage) -> Result<()> {
    let files = counted.files_on_disk(coverage);
    let from_here = |file: &&FileCoverage| FileCoverage { file: counted.path_from_here(file), ..(*file).clone() };
    let records: Vec<_> = files.iter().map(from_here).collect();
    write_report(path, |out| report::write_lcov(out, &records))?;
    for caveat in counted.quality().caveats() {
        warn(format_args!("LCOV has no place for this {caveat}"));
    }
    files.into_iter().filter_map(report::lcov_caveat).for_each(warn);
    Ok(())
}

fn print_line(counted: &Counted, coverage: &Coverage, file: &FileCoverage, number: u32, json: bool) -> io::Result<()> {
    let text = counted.counts.sources[file.source.0].line(number).unwrap_or_default();
    print_with(&counted.quality(), json, CoveredLine::new(coverage, file, number), |out| {
        match file.lines.iter().find(|line| line.line == number) {
            Some(line) => report::write_line_coverage(out, coverage, file, line, text),
            None => report::write_unplaced_line(out, file, number, text),
        }
    })
}
