//! A run that was replayed for `coverage` or `profile`: what to warn of, and the page that both write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, ensure};
use stackmark_map::SameCode;
use stackmark_map::target::{Fidelity, Session};
use stackmark_report::{RunPage, printable};
use stackmark_tools::Counts;
use stackmark_tools::coverage::Coverage;
use stackmark_tools::profile::Profile;

use crate::destination::Destinations;
use crate::output::{Status, warn, write_report};
use crate::precision::Basis;
use crate::program::{RunArgs, RunSession};
use crate::progress::Progress;

/// A warning names so many executions or contracts.
const MOST_NAMED: usize = 5;

pub struct Counted {
    session: RunSession,
    pub counts: Counts,
}

/// Where `--html` puts the report.
pub fn page_in(folder: &Path) -> PathBuf {
    folder.join("index.html")
}

impl Counted {
    pub fn basis(&self) -> Basis {
        Basis::of(self.counts.programs.iter().map(|program| &program.map))
    }

    /// Replays the run, unless writing `outputs` afterwards would lose something.
    pub fn replay(run: &RunArgs, outputs: impl IntoIterator<Item = PathBuf>) -> Result<Self> {
        let destinations = Destinations::check(outputs, &run.inputs())?;
        let session = run.session()?;
        for map in session.maps() {
            let others = session.same_code(&map).map(SameCode::maps).unwrap_or_default();
            others.iter().chain([&map]).try_for_each(|map| destinations.spare_sources_of(map))?;
        }
        let counts = {
            let progress = Progress::new("replaying", session.executions().len());
            Counts::collect_reporting(&session, &|| progress.advance())?
        };
        let counted = Self { session, counts };
        counted.warn();
        ensure!(
            !counted.counts.programs.is_empty(),
            "none of the code that ran has a source map, so there are no lines to count"
        );
        Ok(counted)
    }

    /// A test suite's transactions fail on purpose, but a single call that fails is a failure.
    pub fn status(&self) -> Status {
        Status::success_if(!self.is_failed_call())
    }

    /// Writes `index.html` in `folder`.
    pub fn write_page(&self, folder: &Path, coverage: &Coverage, profile: &Profile) -> Result<()> {
        let instructions = self.counts.programs.iter().map(|program| match program.first_execution {
            Some(execution) => Ok(self.session.code(execution).map_err(|error| anyhow!(error))?.instructions()),
            None => Ok(Vec::new()),
        });
        let instructions = &instructions.collect::<Result<Vec<_>>>()?;
        let page = RunPage { counts: &self.counts, coverage, profile, instructions };
        write_report(&page_in(folder), |out| stackmark_report::write_run_page(out, page))
    }

    fn is_failed_call(&self) -> bool {
        !self.session.is_recorded() && self.counts.failures > 0
    }

    /// The recorded contracts that ran and have no map. Nobody has the source of the sandbox's own wallets.
    #[cfg(feature = "ton")]
    fn unmapped_code(&self) -> BTreeSet<String> {
        use stackmark_tvm_run::recording::ReplaySession;

        let RunSession::Recorded(session) = &self.session else { return BTreeSet::new() };
        let without_map = session.selected().iter().filter(|it| it.id.is_some_and(|id| session.map(id).is_none()));
        let hashes: BTreeSet<_> = without_map.filter_map(|it| session.summary(it).code.ok()).collect();
        hashes.iter().filter(|hash| !ReplaySession::is_treasury(hash)).map(|hash| session.code_name(hash)).collect()
    }

    #[cfg(not(feature = "ton"))]
    fn unmapped_code(&self) -> BTreeSet<String> {
        BTreeSet::new()
    }

    fn warn(&self) {
        let Counts { inexact, sources, .. } = &self.counts;
        for (id, fidelity) in inexact.iter().take(MOST_NAMED) {
            let number = self.session.executions()[id.0].number;
            match fidelity {
                Fidelity::Exact => {}
                Fidelity::Logged(why) => warn(format_args!("execution {number} is counted from its log: {why}")),
                Fidelity::Diverged(why) => warn(format_args!("execution {number} is left out: {why}")),
            }
        }
        if inexact.len() > MOST_NAMED {
            let (all, omitted) = (inexact.len(), self.counts.omitted());
            warn(format_args!("in all, {all} executions did not replay exactly, and {omitted} of them are left out"));
        }
        let unmapped: Vec<_> = self.unmapped_code().into_iter().collect();
        if !unmapped.is_empty() {
            let more = if unmapped.len() > MOST_NAMED { " and more" } else { "" };
            let named = unmapped[..unmapped.len().min(MOST_NAMED)].join(", ");
            warn(format_args!("{named}{more} ran without a source map, and counts in no line; --with adds a source"));
        }
        for program in self.counts.programs.iter().filter(|program| program.same_code.is_ambiguous()) {
            warn(printable(&program.same_code.note()));
        }
        for source in sources.iter().filter(|source| source.is_later_version() && !source.file().library) {
            let (path, name) = (&source.file().path, &source.name);
            warn(format_args!("{path:?} ran with more than one text, so {name:?} is counted apart"));
        }
        if self.is_failed_call() {
            warn("the call failed; `stackmark run` shows where");
        }
    }
}
