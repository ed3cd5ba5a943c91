//! Fetching a transaction's chain of messages as a recording, and finding the sources of its code.

mod summary;
mod verified;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use stackmark_backend::files;
use stackmark_chain::{Chain, Event, Services, Settings};
pub use stackmark_chain::{Extent, Reference, ServiceOptions};
use stackmark_tvm_build::compiler::{Language, private_folder};
use stackmark_tvm_run::recording::Composer;

pub use self::summary::FetchSummary;
use crate::TonBackend;
use crate::libraries::OtherCode;
use crate::record::Draft;

/// A folder with one of these, or with a source, is a project.
const PROJECT_MARKS: [&str; 4] = ["Acton.toml", "package.json", "tact.config.json", "contracts"];

/// What to fetch.
#[derive(Clone)]
pub struct FetchRequest {
    /// The transaction or the message.
    pub reference: Reference,
    /// Whether the rest of its chain comes too.
    pub extent: Extent,
    /// Where the recording goes.
    pub out: PathBuf,
    /// Programs that may be the sources of its code.
    pub with: Vec<PathBuf>,
    /// Whom to ask. Their keys are taken from the environment.
    pub services: ServiceOptions,
    /// How long one request may take.
    pub timeout: Duration,
}

impl FetchRequest {
    /// The name of a recording whose user gives none. It differs from that of a suite's, and by transaction.
    pub fn default_out(reference: &Reference) -> PathBuf {
        format!("tx-{}.rec", hex::encode(&reference.hash.0[..4])).into()
    }
}

impl TonBackend {
    /// Fetches a chain. It replaces whatever is at `out`, so the driver's `fetch` checks first.
    pub fn fetch(&self, request: &FetchRequest) -> Result<FetchSummary> {
        let testnet = request.services.testnet || request.reference.is_testnet;
        let options = ServiceOptions { testnet, ..request.services.clone() };
        let services = Services::choose(&options, |name| std::env::var(name).ok())?;
        // A source that does not compile should fail before the slow part, not after.
        let given = self.other_code(&request.with)?;

        let listener = listener(&self.context);
        let settings = Settings { timeout: request.timeout, cache: self.cache_folder(), listener: &listener };
        let chain = stackmark_chain::fetch(&services.nodes, &request.reference.hash, request.extent, &settings)?;

        // The file gets its name only when it is whole.
        let scratch = private_folder().context("cannot write in the temporary folder")?;
        let unfinished = scratch.path().join("chain.rec");
        let mut draft = Draft::new(compose(&chain, &unfinished)?);
        self.add_local_sources(&given, &request.with, &mut draft)?;
        match &services.verifier {
            Some(verifier) => self.add_verified_sources(verifier, &settings, &mut draft)?,
            None if options.no_verifier || draft.unmatched().is_empty() => {}
            None => self.context.note("No verifier was asked about the code of a private node: --verifier names one"),
        }
        let (composer, sources) = draft.close();
        composer.finish()?;
        for warning in &sources.warnings {
            self.context.warn(warning);
        }

        let recording = fs::read(&unfinished)?;
        files::write(&self.context.locate(&request.out), &recording)?;
        Ok(FetchSummary::new(&request.out, recording.len(), &chain, sources.mapped.len()))
    }

    fn cache_folder(&self) -> Option<PathBuf> {
        stackmark_cache::users_folder().map(|folder| self.context.locate(folder))
    }

    /// Adds the maps that `--with` and the project have for the code that ran.
    fn add_local_sources(&self, given: &OtherCode, with: &[PathBuf], draft: &mut Draft<Composer>) -> Result<()> {
        let ran: BTreeSet<String> = draft.wanted().iter().map(hex::encode).collect();
        self.warn_of_unused(given, with, |hash| ran.contains(hash));
        for (_, map) in given.maps.iter().filter(|(_, map)| ran.contains(&map.code_hash)) {
            draft.keep(map)?;
        }
        // Unlike `record`, `fetch` is run from anywhere, and must not compile all that is under a home folder.
        let folder = self.context.absolute_folder()?;
        if is_project(&folder) {
            self.search(&folder, false, draft)?;
        }
        Ok(())
    }
}

/// Passes events on. The last progress is told again at each request, so that a bar appears even if it does not move.
fn listener(context: &stackmark_backend::Context) -> impl Fn(Event) {
    let last = Cell::new(None);
    move |event| {
        match event {
            Event::Note(text) => return context.note(text),
            Event::Progress { doing, done, total } => last.set(Some((doing, done, total))),
            Event::Request => {}
        }
        if let Some((doing, done, total)) = last.get() {
            context.progress(doing, done, total);
        }
    }
}

fn compose(chain: &Chain, path: &Path) -> Result<Composer> {
    let mut composer = Composer::new(path);
    for transaction in &chain.transactions {
        composer.add(&transaction.past)?;
    }
    for gap in &chain.gaps {
        composer.lose(format!("the server does not list {gap}"));
    }
    ensure!(composer.tally().mismatches == 0, "a transaction that was rebuilt does not replay from its recording");
    Ok(composer)
}

fn is_project(folder: &Path) -> bool {
    let is_mark = |name: &Path| PROJECT_MARKS.iter().any(|mark| name == *mark) || Language::of(name).is_some();
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| is_mark(entry.file_name().as_ref()))
}
