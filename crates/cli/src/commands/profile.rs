//! `stackmark profile`.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use stackmark_driver::Counted;
use stackmark_driver::files::{about, read_text};
use stackmark_report::{self as report, json::ProfileResult};
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::{Profile, ProfileOptions};

use crate::args::{LayoutArgs, RunArgs, driver};
use crate::output::{Status, conclude, page_in, print_report, warn, write_report};

#[derive(clap::Args)]
pub struct Args {
    /// Instead of the tables, show the tree of call paths
    #[arg(long, conflicts_with_all = ["baseline", "markdown"])]
    paths: bool,
    /// Keep the standard library's costs on its own lines, not on the lines that call it
    #[arg(long)]
    stdlib: bool,
    /// Write an SVG flame graph
    #[arg(long, value_name = "FILE")]
    flamegraph: Option<PathBuf>,
    /// Write folded stacks
    #[arg(long, value_name = "FILE")]
    folded: Option<PathBuf>,
    /// Write a .cpuprofile for Chrome's DevTools or speedscope
    #[arg(long, value_name = "FILE")]
    cpuprofile: Option<PathBuf>,
    /// Write the HTML report as index.html in this folder
    #[arg(long, value_name = "DIR")]
    html: Option<PathBuf>,
    /// Write the profile as JSON, for a later --baseline
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Show what changed since a saved profile, and fail if a message got dearer, or for one call, the total
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// By how much each message, or the total, may grow [default: 0]
    #[arg(long, value_name = "PERCENT", requires = "baseline", value_parser = percentage)]
    tolerance: Option<f64>,
    #[command(flatten)]
    layout: LayoutArgs,
    #[command(flatten)]
    run: RunArgs,
}

fn percentage(text: &str) -> Result<f64, &'static str> {
    let percent = text.trim_end_matches('%').parse().ok().filter(|percent| (0.0..f64::INFINITY).contains(percent));
    percent.ok_or("expected a percentage, such as 0.5")
}

pub fn run(args: Args, json: bool) -> Result<Status> {
    let layout = args.layout.layout(json)?;
    let driver = driver(&[&args.run]);
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let reports = [&args.flamegraph, &args.folded, &args.cpuprofile].into_iter().flatten().cloned();
    let reports: Vec<_> = reports.chain(args.html.as_deref().map(page_in)).collect();
    // Only a new baseline may take the old one's place.
    driver.check_outputs(reports.clone(), args.baseline.as_slice())?;
    let counted = driver.count(&args.run.request(), reports.into_iter().chain(args.save.clone()))?;
    let profile = Profile::of(&counted.counts, ProfileOptions { library: args.stdlib });
    let comparison = baseline.as_ref().map(|baseline| profile.compare(baseline)).transpose()?;
    if let Some(baseline) = &baseline {
        warn_of_differences(baseline, &profile);
    }
    write_reports(&args, &counted, &profile)?;

    let mut failures = Vec::new();
    if let Some(comparison) = &comparison {
        failures.extend(comparison.regressions(args.tolerance.unwrap_or(0.0), &profile.unit));
    }
    if let Some(gap) = profile.completeness.gap().filter(|_| comparison.is_some()) {
        failures.push(format!("a part of a run does not compare with a baseline: {gap}"));
    }
    if let Some(path) = &args.save {
        let is_baseline = args.baseline.as_ref().is_some_and(|baseline| driver.replaces(path, baseline));
        match profile.completeness.gap() {
            Some(gap) => failures.push(format!("{} is not saved from a part of a run: {gap}", path.display())),
            // Renewing it would let the same run pass next time.
            None if is_baseline && !failures.is_empty() => warn(format_args!("{} is kept as it was", path.display())),
            None => save(path, &profile)?,
        }
    }

    let result = ProfileResult { profile: profile.document(), baseline: comparison.as_ref() };
    let printed = print_report(&counted.quality(), (json, layout), result, &failures, |out| match &comparison {
        Some(comparison) => report::write_comparison(out, comparison, &profile.unit, layout),
        None if args.paths => report::write_call_paths(out, &profile),
        None => report::write_profile(out, &profile, layout),
    });
    conclude(printed, Status::success_if(!counted.is_failed_call()), &failures)
}

fn warn_of_differences(baseline: &Profile, profile: &Profile) {
    if baseline.messages.is_empty() && !profile.messages.is_empty() {
        warn("the baseline has no costs by message, so only the total is judged: save it again");
    }
    let (before, now) = (baseline.executions, profile.executions);
    if before != now {
        warn(format_args!(
            "the number of executions went from {before} to {now}, so the totals differ in more than code"
        ));
    }
}

fn save(path: &Path, profile: &Profile) -> Result<()> {
    write_report(path, |out| {
        serde_json::to_writer_pretty(&mut *out, &profile.document())?;
        writeln!(out)
    })
}

fn read_baseline(path: &Path) -> Result<Profile> {
    about(path, Profile::from_json(&read_text(path).context("no baseline")?))
}

fn write_reports(args: &Args, counted: &Counted, profile: &Profile) -> Result<()> {
    if let Some(path) = &args.flamegraph {
        ensure!(profile.total > 0, "nothing ran, so there is no flame graph");
        let maps = counted.counts.programs.iter().map(|program| &*program.map);
        write_report(path, |out| report::write_flame_graph(out, profile, maps))?;
    }
    if let Some(path) = &args.folded {
        write_report(path, |out| report::write_folded(out, profile))?;
    }
    if let Some(path) = &args.cpuprofile {
        write_report(path, |out| report::write_cpuprofile(out, profile))?;
    }
    if let Some(folder) = &args.html {
        let coverage = Coverage::of(&counted.counts, |source| args.stdlib || counted.is_users(source));
        write_report(&page_in(folder), |out| counted.write_page(out, &coverage, profile))?;
    }
    Ok(())
}
