//! A folder of saved traces, opened as a recording.
//!
//! Acton never removes a bundle or a report, so the files may be of several runs. A report's outcome is believed only
//! for a bundle that was written at about the same time.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use stackmark_report::counted;
use stackmark_tvm_run::recording::{Composer, Recording};

use super::Project;
use super::bundle::{Bundle, SUFFIX, SavedContract, files_in};
use super::import::SavedRun;
use super::junit::{self, Outcome};
use crate::TonBackend;
use crate::libraries::OtherCode;
use crate::record::Draft;

/// How far the times of files may be off, as after they were copied.
const SLACK: Duration = Duration::from_secs(10);
/// Acton compiles each test file before it runs it, which no test's time includes.
const TIME_TO_COMPILE: Duration = Duration::from_secs(3);

/// The folder with the bundles, if `path` is that or has it as `traces`.
pub(crate) fn traces_in(path: &Path) -> Option<PathBuf> {
    [path.to_owned(), path.join("traces")].into_iter().find(|folder| !files_in(folder, SUFFIX).is_empty())
}

/// The latest report on a test file.
struct Report {
    written: SystemTime,
    outcomes: Vec<Outcome>,
}

impl TonBackend {
    /// A recording of the bundles in `traces`. `other` is published too, and needs no map of ours.
    pub(crate) fn read_traces(&self, traces: &Path, other: &OtherCode) -> Result<Recording> {
        let contracts = SavedContract::all_in(traces)?;
        let project = self.project_of(traces, &contracts)?;
        let mut bundles = files_in(traces, SUFFIX).iter().map(|path| Bundle::read(path)).collect::<Result<Vec<_>>>()?;
        bundles.sort_by(|a, b| (&a.file, a.row).cmp(&(&b.file, b.row)));
        let outcomes = self.reconcile(&mut bundles, reports_near(traces, project.as_ref())?)?;
        let run = SavedRun {
            is_forked: project.as_ref().is_some_and(|project| project.test_settings().fork_net.is_some()),
            project,
            bundles,
            outcomes,
            contracts,
            libraries: other.cells.clone(),
            acton: which::which("acton").ok(),
            was_watched: false,
        };

        let file = tempfile::NamedTempFile::new().context("cannot write in the temporary folder")?;
        let mut draft = Draft::new(Composer::new(file.path()));
        for (_, map) in &other.maps {
            draft.mapped.entry(map.code_hash.clone()).or_default();
        }
        self.import(&run, &mut draft)?;
        for warning in draft.warnings {
            self.context.warn(warning);
        }
        ensure!(draft.recorder.finish()?.transactions > 0, "its traces have no transactions");
        // An open file outlasts its name.
        Ok(Recording::open(file.path())?)
    }

    /// Of the projects around the user and around the traces, the one that has more of their contracts.
    fn project_of(&self, traces: &Path, contracts: &[SavedContract]) -> Result<Option<Project>> {
        let candidates = [Project::above(self.context.folder())?, Project::above(traces)?];
        let known = |project: &Project| contracts.iter().filter(|it| project.source_of(&it.name).is_some()).count();
        Ok(candidates.into_iter().flatten().max_by_key(known))
    }

    /// Drops the bundles that are left from earlier runs, and gives the outcomes that are of the others' run.
    fn reconcile(&self, bundles: &mut Vec<Bundle>, reports: BTreeMap<String, Report>) -> Result<Vec<Outcome>> {
        let Some(latest) = reports.values().map(|report| report.written).max() else { return Ok(Vec::new()) };
        // A test's time is less than it costs, which includes saving its bundle.
        let testing = reports.values().flat_map(|report| &report.outcomes).map(|it| it.duration.as_secs_f64() * 2.0);
        let testing = Duration::try_from_secs_f64(testing.sum()).context("a report's times are out of range")?;
        let span = testing.saturating_add(TIME_TO_COMPILE * reports.len() as u32 + SLACK);
        let is_of_latest_run = |time: SystemTime| match latest.duration_since(time) {
            Ok(earlier) => earlier <= span,
            Err(later) => later.duration() <= SLACK,
        };
        let current = reports.into_values().filter(|report| is_of_latest_run(report.written));
        let outcomes: Vec<_> = current.flat_map(|report| report.outcomes).collect();

        let has_run = |bundle: &Bundle| {
            let is_its_test = |it: &Outcome| it.name == bundle.name && it.file == bundle.file && it.status.is_some();
            is_of_latest_run(written(&bundle.path)) && outcomes.iter().any(is_its_test)
        };
        let has_later_run =
            bundles.iter().any(|it| written(&it.path).duration_since(latest).is_ok_and(|by| by > SLACK));
        if has_later_run || !bundles.iter().any(has_run) {
            self.context.warn("the JUnit report is of another run than the traces, so no test's outcome is known");
            return Ok(Vec::new());
        }
        let all = bundles.len();
        bundles.retain(has_run);
        if bundles.len() < all {
            let left = counted(all - bundles.len(), "trace");
            self.context.warn(format_args!("{left} of an earlier run than the JUnit report's: left out"));
        }
        Ok(outcomes)
    }
}

fn written(path: &Path) -> SystemTime {
    fs::metadata(path).and_then(|metadata| metadata.modified()).unwrap_or(SystemTime::UNIX_EPOCH)
}

/// By test file, from the nearest of the usual folders that has any report of Acton's.
fn reports_near(traces: &Path, project: Option<&Project>) -> Result<BTreeMap<String, Report>> {
    let beside = ["", "junit", "..", "../junit", "../test-results"].map(|folder| traces.join(folder));
    let mut reports = BTreeMap::new();
    for folder in beside.into_iter().chain(project.map(Project::junit_folder)) {
        let mut paths = files_in(&folder, ".xml");
        paths.retain(|path| is_named_as_report(path));
        paths.sort_by_key(|path| written(path));
        for path in paths {
            for outcomes in junit::read(&path)?.chunk_by(|a, b| a.file == b.file) {
                let report = Report { written: written(&path), outcomes: outcomes.to_vec() };
                reports.insert(outcomes[0].file.clone(), report);
            }
        }
        if !reports.is_empty() {
            break;
        }
    }
    Ok(reports)
}

fn is_named_as_report(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name == "junit-results.xml" || name.to_string_lossy().starts_with("TEST-"))
}
