//! `stackmark coverage`.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, bail, ensure};
use serde_json::json;
use stackmark_tools::coverage::{Coverage, FileCoverage, LineCoverage, Ratio, Summary};
use stackmark_tools::profile::{Profile, ProfileOptions};
use stackmark_tools::{Counts, Source};

use crate::counted::Counted;
use crate::output::{Status, warn, write_report};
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
struct Threshold {
    measure: &'static str,
    ratio: fn(&Summary) -> Ratio,
    percent: f64,
}

impl FromStr for Threshold {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (measure, percent) = text.split_once('=').unwrap_or(("lines", text));
        let (measure, ratio): (_, fn(&Summary) -> Ratio) = match measure {
            "lines" => ("lines", |it| it.lines),
            "branches" => ("branches", |it| it.branches),
            "functions" => ("functions", |it| it.functions),
            _ => return Err("expected lines, branches or functions before the `=`"),
        };
        let percent = percent.trim_end_matches('%').parse().ok().filter(|percent| (0.0..=100.0).contains(percent));
        Ok(Self { measure, ratio, percent: percent.ok_or("expected a percentage from 0 to 100")? })
    }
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
    let counted = Counted::replay(&args.run)?;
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
    }
    if let Some(folder) = &args.html {
        counted.write_page(folder, &coverage, &Profile::of(counts, ProfileOptions { library: args.stdlib }))?;
    }

    match line {
        None => basis.print(json, &coverage, |out| stackmark_report::write_coverage(out, &coverage))?,
        Some((file, line)) => {
            let tests: Vec<_> = line.tests.iter().map(|test| &coverage.tests[test.0]).collect();
            let branches: Vec<_> = file.branches.iter().filter(|decision| decision.line == line.line).collect();
            let result = json!({ "file": file.file, "line": line.line, "hits": line.hits, "tests": tests, "branches": branches });
            let text = counts.sources[file.source.0].line(line.line).unwrap_or_default();
            basis
                .print(json, &result, |out| stackmark_report::write_line_coverage(out, &coverage, file, line, text))?;
        }
    }

    let mut status = counted.status();
    for Threshold { measure, ratio, percent } in &args.fail_under {
        let ratio @ Ratio { covered, total } = ratio(&coverage.summary);
        if ratio.percent().is_some_and(|reached| reached < *percent) {
            anstream::eprintln!("failed: {covered} of {total} {measure} are covered, which is under {percent}%");
            status = Status::Failure;
        }
    }
    Ok(status)
}

fn find_line<'c>(
    counts: &Counts,
    coverage: &'c Coverage,
    place: &Place,
) -> Result<(&'c FileCoverage, &'c LineCoverage)> {
    let matching = counts.programs.iter().flat_map(|program| {
        program.map.files_matching(&place.file).into_iter().map(|file| program.sources[file.index()])
    });
    let matching: Vec<_> = matching.collect();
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
    let next = file.lines.iter().find(|line| line.line >= place.line);
    let line = next.filter(|line| line.line == place.line).with_context(|| {
        let next = next.map(|next| format!("; the next line that has some is {}", next.line));
        format!("{}:{} has no code{}", place.file, place.line, next.unwrap_or_default())
    })?;
    Ok((file, line))
}
