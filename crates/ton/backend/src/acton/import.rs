//! Making a recording of what Acton saved.

use std::collections::HashMap;
use std::path::PathBuf;

use anyhow::{Context, Result};
use stackmark_map::target::Test;
use stackmark_report::printable;
use stackmark_tvm_build::Mentions;
use stackmark_tvm_run::recording::{Composer, Freedoms, TracedTest, TracedWorld, Unsaved};
use tycho_types::cell::Cell;

use super::Project;
use super::bundle::{Bundle, SavedContract};
use super::config::default_config;
use super::junit::Outcome;
use super::pairing::{Paired, Pairing};
use crate::TonBackend;
use crate::record::Draft;

/// The libraries that come with Acton and with the compiler. They change a test's world only when it asks them to.
const LIBRARY_ALIASES: [&str; 2] = ["@acton", "@stdlib"];

/// All that is known of a run of Acton's tests.
pub(super) struct SavedRun {
    pub project: Option<Project>,
    pub bundles: Vec<Bundle>,
    pub outcomes: Vec<Outcome>,
    pub contracts: Vec<SavedContract>,
    /// Code that the user says is published, besides the contracts.
    pub libraries: Vec<Cell>,
    /// Acton's executable.
    pub acton: Option<PathBuf>,
    /// Whether the tests ran on a fork of a network, and so under its configuration.
    pub is_forked: bool,
    /// Whether each bundle was kept as soon as it was written, before another could replace it.
    pub was_watched: bool,
}

impl TonBackend {
    /// Adds the tests of `run` to a recording, with the maps of the code that they ran.
    pub(super) fn import(&self, run: &SavedRun, draft: &mut Draft<Composer>) -> Result<()> {
        let codes = run.contracts.iter().map(|contract| &contract.code).chain(&run.libraries);
        let config = run.acton.as_deref().and_then(default_config);
        let world = TracedWorld::new(config, &codes.cloned().collect::<Vec<_>>())?;

        let mut outcomes = run.outcomes.clone();
        outcomes.sort_by(|a, b| a.started.cmp(&b.started));
        let pairing = Pairing::of(&run.bundles, &outcomes);
        let mut sources = HashMap::new();
        for (done, paired) in pairing.tests.iter().enumerate() {
            let traced = run.traced(paired, &mut sources)?;
            let added = draft.recorder.add_traced(&traced, &world);
            added.with_context(|| format!("cannot replay {}", printable(&traced.test.to_string())))?;
            self.context.progress("reading traces", done + 1, pairing.tests.len());
        }
        let Pairing { hidden_chains, refused_messages, .. } = pairing;
        draft.recorder.set_unsaved(Unsaved { get_methods: true, hidden_chains, refused_messages })?;

        for name in &pairing.inseparable {
            draft.warnings.push(format!(
                "several tests are called {name:?}, and Acton has merged their traces past telling apart: rename one"
            ));
        }
        for (Outcome { name, .. }, later) in &pairing.overwritten {
            let clash = format!("Acton saves the traces of {name:?} and {later:?} in one file");
            if run.was_watched {
                draft
                    .warnings
                    .push(format!("{clash}, and none was seen of the first: rename one if it sends messages"));
            } else {
                draft.warnings.push(format!("{clash}, so the first is lost: rename one, or use `stackmark record`"));
                draft.recorder.lose(clash);
            }
        }
        self.map_contracts(run, draft)
    }
}

impl SavedRun {
    /// `sources` remembers what each test file mentions.
    fn traced<'p>(&self, paired: &Paired<'p>, sources: &mut HashMap<&'p str, Option<Mentions>>) -> Result<TracedTest> {
        let own_name = |file: &str| self.project.as_ref().and_then(|project| project.own_name(file));
        let names: Vec<_> = paired.files.iter().map(|file| own_name(file).unwrap_or((*file).to_owned())).collect();
        // Acton's console leaves the prefix out too.
        let name = paired.name.strip_prefix("test ").unwrap_or(paired.name);
        let test = Test {
            file: names.join(" or "),
            name: Some(name.to_owned()),
            status: paired.status,
            message: paired.outcome.and_then(|outcome| outcome.message.as_deref()).map(Into::into),
            line: paired.outcome.and_then(|outcome| outcome.line),
            ..Test::default()
        };
        let Some((bundle, runs)) = paired.runs else {
            return Ok(TracedTest { test, freedoms: None, accounts: Vec::new(), runs: Vec::new() });
        };

        let mut freedoms = None;
        if let ([file], Some(project)) = (paired.files.as_slice(), &self.project) {
            let read = || Mentions::of(&project.root.join(own_name(file)?), &project.path_mappings(), &LIBRARY_ALIASES);
            let mentions = sources.entry(file).or_insert_with(read);
            freedoms = mentions.as_ref().and_then(|mentions| self.freedoms_of(paired.name, mentions));
        }
        let accounts = bundle.accounts.clone().into_iter().collect();
        Ok(TracedTest { test, freedoms, accounts, runs: bundle.load(runs)? })
    }

    fn freedoms_of(&self, test: &str, mentions: &Mentions) -> Option<Freedoms> {
        let reached = mentions.reached_from(test)?;
        let loads_world = reached.contains("loadSnapshot");
        Some(Freedoms {
            seed: loads_world || reached.contains("setRandomSeed"),
            config: loads_world || self.is_forked || reached.contains("setConfig"),
        })
    }
}
