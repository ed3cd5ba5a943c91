//! `stackmark coverage`.

use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Result, bail, ensure};
use serde_json::json;
use stackmark_tools::coverage::{Coverage, FileCoverage, Threshold};
use stackmark_tools::profile::{Profile, ProfileOptions};
use stackmark_tools::{Counts, Source};

use crate::counted::{Counted, page_in};
use crate::output::{Status, conclude, warn, write_report};
use crate::program::RunArgs;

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
    #[arg(long, value_name = "FILE:LINE")]
    line: Option<Place>,
    /// Leave out a file or a folder, named as in the table
    #[arg(long, value_name = "PATH")]
    exclude: Vec<PathBuf>,
    /// Count the standard library too
    #[arg(long)]
    stdlib: bool,
    #[command(flatten)]
    run: RunArgs,
}

#[derive(Clone)]
struct Place {
    file: String,
    line: u32,
}

impl FromStr for Place {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let place =
            text.rsplit_once(':').and_then(|(file, line)| Some(Self { file: file.into(), line: line.parse().ok()? }));
        place.ok_or("expected a file, a colon and a line number")
    }
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let counted = Counted::replay(&args.run, args.lcov.clone().into_iter().chain(args.html.as_deref().map(page_in)))?;
    let (counts, basis) = (&counted.counts, counted.basis());
    let is_under = |source: &Source, folder: &Path| {
        Path::new(&source.file().path).starts_with(folder.strip_prefix(".").unwrap_or(folder))
    };
    for path in &args.exclude {
        let matches = counts.sources.iter().any(|source| is_under(source, path));
        ensure!(matches, "--exclude {} matches no source file of this run", path.display());
    }
    let coverage = Coverage::of(counts, |source| {
        (args.stdlib || !source.file().library) && !args.exclude.iter().any(|path| is_under(source, path))
    });
    ensure!(!coverage.files.is_empty(), "there is no line to cover: no file with code is left");
    let line = args.line.as_ref().map(|place| find_line(counts, &coverage, place)).transpose()?;

    if let Some(path) = &args.lcov {
        // LCOV's readers open each file by its path, which holds one text, and never a library's.
        let on_disk = |file: &&FileCoverage| {
            let source = &counts.sources[file.source.0];
            !source.file().library && !source.is_later_version()
        };
        write_report(path, |out| stackmark_report::write_lcov(out, coverage.files.iter().filter(on_disk)))?;
        for caveat in basis.caveats() {
            warn(format_args!("LCOV has no place for this {caveat}"));
        }
        coverage.files.iter().filter(on_disk).filter_map(stackmark_report::lcov_caveat).for_each(warn);
    }
    if let Some(folder) = &args.html {
        counted.write_page(folder, &coverage, &Profile::of(counts, ProfileOptions { library: args.stdlib }))?;
    }

    let printed = match line {
        None => basis.print(json, &coverage, |out| stackmark_report::write_coverage(out, &coverage)),
        Some((file, line)) => print_line(&counted, &coverage, file, line, json),
    };
    let mut failures: Vec<_> = args.fail_under.iter().filter_map(|threshold| threshold.shortfall(&coverage)).collect();
    if let Some(gap) = coverage.completeness.gap().filter(|_| !args.fail_under.is_empty()) {
        failures.push(format!("no threshold is met by a part of a run: {gap}"));
    }
    conclude(printed, counted.status(), &failures)
}

fn print_line(counted: &Counted, coverage: &Coverage, file: &FileCoverage, number: u32, json: bool) -> io::Result<()> {
    let line = file.lines.iter().find(|line| line.line == number);
    let tests: Vec<_> = line.iter().flat_map(|line| &line.tests).map(|test| &coverage.tests[test.0]).collect();
    let result = json!({
        "file": file.file,
        "line": number,
        "hits": line.map(|line| line.hits),
        "tests": tests,
        "branches": file.branches.iter().filter(|decision| decision.line == number).collect::<Vec<_>>(),
        "unplaced_branches": file.unplaced.branches.iter().filter(|it| it.line == number).collect::<Vec<_>>(),
        "incomplete_recording": coverage.completeness.incomplete_recording,
        "diverged": coverage.completeness.diverged,
    });
    let text = counted.counts.sources[file.source.0].line(number).unwrap_or_default();
    counted.basis().print(json, &result, |out| match line {
        Some(line) => stackmark_report::write_line_coverage(out, coverage, file, line, text),
        None => stackmark_report::write_unplaced_line(out, file, number, text),
    })
}

fn find_line<'c>(counts: &Counts, coverage: &'c Coverage, place: &Place) -> Result<(&'c FileCoverage, u32)> {
    let matching: Vec<_> = counts.programs.iter().flat_map(|program| program.sources_matching(&place.file)).collect();
    let mut files: Vec<_> = coverage.files.iter().filter(|file| file.file == place.file).collect();
    if files.is_empty() {
        files.extend(coverage.files.iter().filter(|file| matching.contains(&file.source)));
    }
    let list = |files: &mut dyn Iterator<Item = &FileCoverage>| {
        files.take(20).map(|file| file.file.escape_debug().to_string()).collect::<Vec<_>>().join(", ")
    };
    let file = match files.as_slice() {
        [] => bail!("no file {} has code in this run; these do: {}", place.file, list(&mut coverage.files.iter())),
        [file] => *file,
        _ => bail!("{} could be any of {}", place.file, list(&mut files.into_iter())),
    };
    ensure!(file.summary.lines.is_some(), "the map of {} has no lines", place.file);
    let with_code = file.lines.iter().map(|line| line.line).chain(file.unplaced.lines.iter().copied());
    match with_code.filter(|&line| line >= place.line).min() {
        Some(line) if line == place.line => Ok((file, line)),
        Some(next) => bail!("{}:{} has no code; the next line that has some is {next}", place.file, place.line),
        None => bail!("{}:{} has no code", place.file, place.line),
    }
}
