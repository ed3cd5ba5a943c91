//! Counting a run, for its coverage and its profile.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use stackmark_backend::{Context, Purpose, RunRequest};
use stackmark_map::target::{Fidelity, Session, Streams, Test};
use stackmark_report::{MapQuality, PageExecutions, RunPage, instructions_of, printable};
use stackmark_tools::coverage::{Coverage, FileCoverage};
use stackmark_tools::profile::Profile;
use stackmark_tools::{Counts, FileLine, Source};

use crate::{Driver, Error};

/// A warning names so many executions or programs.
const MOST_NAMED: usize = 5;
/// An error names so many files.
const MOST_FILES: usize = 20;

const NO_SOURCE: &str = "none of the code that ran has a source map, so there are no lines to count";

/// A run whose every step has been counted.
pub struct Counted {
    pub(crate) session: Box<dyn Session>,
    /// The folder in which the user is.
    folder: PathBuf,
    /// The folders that the maps' paths may start at instead.
    source_roots: Vec<PathBuf>,
    /// The counts. [`Profile::of`] makes a profile of them.
    pub counts: Counts,
}

/// Which sources a coverage is of. The default is all of the user's.
#[derive(Clone, Debug, Default)]
pub struct CoverageOptions {
    /// Whether the standard library and npm packages count too.
    pub library: bool,
    /// Files and folders to leave out, as the maps name them.
    pub exclude: Vec<PathBuf>,
}

impl Driver {
    /// Replays a run on all cores. It does not start if writing `outputs` afterwards would lose something.
    pub fn count(&self, request: &RunRequest, outputs: impl IntoIterator<Item = PathBuf>) -> Result<Counted, Error> {
        self.count_printing(request, outputs, None)
    }

    /// As [`Self::count`]. What a C# program prints goes to `streams`.
    pub fn count_printing(
        &self,
        request: &RunRequest,
        outputs: impl IntoIterator<Item = PathBuf>,
        streams: Option<Streams>,
    ) -> Result<Counted, Error> {
        let counted = self.count_for(Purpose::Measure, request, outputs, streams)?;
        if counted.is_failed_call() {
            self.context.warn("the call failed; `stackmark run` shows where");
        }
        if counted.counts.programs.is_empty() {
            return Err(Error::Refused(NO_SOURCE.into()));
        }
        Ok(counted)
    }

    /// Its counts may be of no program.
    pub(crate) fn count_for(
        &self,
        purpose: Purpose,
        request: &RunRequest,
        outputs: impl IntoIterator<Item = PathBuf>,
        streams: Option<Streams>,
    ) -> Result<Counted, Error> {
        let destinations = self.destinations(outputs, request)?;
        let session = self.open(request, purpose)?;
        if let Some((counter, streams)) = session.instruction_counter().zip(streams) {
            counter.pass_output_to(streams);
        }
        for map in session.maps() {
            destinations.spare_sources_of(&map)?;
            if let Some(others) = session.recorded().and_then(|recorded| recorded.same_code(&map)) {
                others.maps().iter().try_for_each(|map| destinations.spare_sources_of(map))?;
            }
        }

        let (done, total) = (AtomicUsize::new(0), session.executions().len());
        let advance = || self.context.progress("replaying", done.fetch_add(1, Ordering::Relaxed) + 1, total);
        let counts = Counts::collect_reporting(&*session, &advance)?;
        let folder = self.context.locate(".").canonicalize().unwrap_or_default();
        let counted = Counted { counts, session, folder, source_roots: self.source_roots(&request.input) };
        counted.warn(&self.context);
        Ok(counted)
    }
}

impl Counted {
    /// How precise its maps are.
    pub fn quality(&self) -> MapQuality {
        MapQuality::of(self.counts.programs.iter().map(|program| &program.map))
    }

    /// Whether it is a single call that failed. A test suite's executions fail on purpose.
    pub fn is_failed_call(&self) -> bool {
        self.session.recorded().is_none() && self.counts.failures > 0
    }

    /// Whether a source is the user's to cover. One in an npm package is only if the run has no other.
    pub fn is_users(&self, source: &Source) -> bool {
        let is_written = |source: &Source| !source.file().library && !source.file().is_listing();
        let is_own = |source: &Source| is_written(source) && !source.is_in_package();
        is_own(source) || is_written(source) && !self.counts.sources.iter().any(is_own)
    }

    /// Which lines, branches and functions ran.
    pub fn coverage(&self, options: &CoverageOptions) -> Result<Coverage, Error> {
        if self.counts.programs.iter().all(|program| program.map.is_listing()) {
            return Err(Error::Refused(NO_SOURCE.into()));
        }
        let is_under = |source: &Source, folder: &Path| {
            Path::new(&source.file().path).starts_with(folder.strip_prefix(".").unwrap_or(folder))
        };
        for path in &options.exclude {
            if !self.counts.sources.iter().any(|source| is_under(source, path)) {
                return Err(Error::Refused(format!("--exclude {} matches no source file of this run", path.display())));
            }
        }
        let coverage = Coverage::of(&self.counts, |source| {
            (options.library || self.is_users(source)) && !options.exclude.iter().any(|path| is_under(source, path))
        });
        if coverage.files.is_empty() {
            return Err(Error::Refused("there is no line to cover: no file with code is left".into()));
        }
        Ok(coverage)
    }

    /// The file of a coverage that has this line. It is an error unless the line has code.
    pub fn file_with<'c>(&self, coverage: &'c Coverage, place: &FileLine) -> Result<&'c FileCoverage, Error> {
        let FileLine { file: name, line } = place;
        let matching: Vec<_> = self.counts.programs.iter().flat_map(|program| program.sources_matching(name)).collect();
        let mut files: Vec<_> = coverage.files.iter().filter(|file| file.file == *name).collect();
        if files.is_empty() {
            files.extend(coverage.files.iter().filter(|file| matching.contains(&file.source)));
        }
        let problem = match files[..] {
            [] => format!("no file {name} has code in this run; these do: {}", names_of(&coverage.files)),
            [_, _, ..] => format!("{name} could be any of {}", names_of(files)),
            [file] if file.summary.lines.is_none() => format!("the map of {name} has no lines"),
            [file] => match file.lines_with_code().filter(|other| other >= line).min() {
                Some(next) if next == *line => return Ok(file),
                Some(next) => format!("{name}:{line} has no code; the next line that has some is {next}"),
                None => format!("{name}:{line} has no code"),
            },
        };
        Err(Error::Refused(problem))
    }

    /// The files that an LCOV tracefile can have. Its readers open each by its path, which holds one text, and never a
    /// library's.
    pub fn files_on_disk<'c>(&self, coverage: &'c Coverage) -> Vec<&'c FileCoverage> {
        let is_on_disk = |source: &Source| !source.file().library && !source.is_later_version();
        coverage.files.iter().filter(|file| is_on_disk(&self.counts.sources[file.source.0])).collect()
    }

    /// The path by which a program that runs in the user's folder opens a file of a coverage.
    pub fn path_from_here(&self, file: &FileCoverage) -> String {
        let source = self.counts.sources[file.source.0].file();
        let is_source = |path: &PathBuf| fs::read(path).is_ok_and(|bytes| source.could_be(&bytes));
        let found = self.source_roots.iter().map(|root| root.join(&source.path)).find(is_source);
        let Some(path) = found.and_then(|path| path.canonicalize().ok()) else { return file.file.clone() };
        let path = pathdiff::diff_paths(&path, &self.folder).unwrap_or(path);
        path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
    }

    /// Writes the HTML report, without transactions or steps. [`Driver::report`] adds those.
    pub fn write_page(&self, out: &mut impl Write, coverage: &Coverage, profile: &Profile) -> Result<(), Error> {
        self.write_page_with(out, coverage, profile, None)
    }

    pub(crate) fn write_page_with(
        &self,
        out: &mut impl Write,
        coverage: &Coverage,
        profile: &Profile,
        executions: Option<&PageExecutions>,
    ) -> Result<(), Error> {
        let (counts, tests) = (&self.counts, &self.tests());
        let instructions = &instructions_of(&*self.session, counts)?;
        let page = RunPage { counts, coverage, profile, instructions, tests, executions };
        stackmark_report::write_run_page(out, page).map_err(|error| Error::Backend(error.into()))
    }

    pub(crate) fn tests(&self) -> Vec<Test> {
        self.session.recorded().map(|recorded| recorded.tests()).unwrap_or_default()
    }

    fn warn(&self, context: &Context) {
        let Counts { inexact, sources, .. } = &self.counts;
        for (id, fidelity) in inexact.iter().take(MOST_NAMED) {
            let number = self.session.executions()[id.0].number;
            match fidelity {
                Fidelity::Exact => {}
                Fidelity::CodeOnly(why) => {
                    context.warn(format!("execution {number} is counted, but only its code replays exactly: {why}"));
                }
                Fidelity::Logged(why) => context.warn(format!("execution {number} is counted from its log: {why}")),
                Fidelity::Diverged(why) => context.warn(format!("execution {number} is left out: {why}")),
            }
        }
        if inexact.len() > MOST_NAMED {
            let (all, omitted) = (inexact.len(), self.counts.omitted());
            context
                .warn(format!("in all, {all} executions did not replay exactly, and {omitted} of them are left out"));
        }
        let unmapped = self.session.recorded().map(|recorded| recorded.unmapped_code()).unwrap_or_default();
        let names: BTreeSet<_> = unmapped.iter().map(|code| code.name.as_str()).collect();
        if !names.is_empty() {
            let more = if names.len() > MOST_NAMED { " and more" } else { "" };
            let named = names.into_iter().take(MOST_NAMED).collect::<Vec<_>>().join(", ");
            context.warn(format!(
                "{named}{more} ran without a source map, so only a profile counts it; --with adds a source"
            ));
        }
        for program in self.counts.programs.iter().filter(|program| program.same_code.is_ambiguous()) {
            context.warn(printable(&program.same_code.note()));
        }
        for source in sources.iter().filter(|source| source.is_later_version() && !source.file().library) {
            let (path, name) = (&source.file().path, &source.name);
            context.warn(format!("{path:?} ran with more than one text, so {name:?} is counted apart"));
        }
    }
}

fn names_of<'c>(files: impl IntoIterator<Item = &'c FileCoverage>) -> String {
    let names = files.into_iter().take(MOST_FILES).map(|file| file.file.escape_debug().to_string());
    names.collect::<Vec<_>>().join(", ")
}
