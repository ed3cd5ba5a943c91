//! `fetch`, against the testbed's stand-in. Every command here names it as both its endpoint and its verifier.

mod chains;
mod client;
mod refusals;
mod sources;

use std::fs;
use std::process::Command;

use serde_json::Value;
use stackmark_testbed::{Corpus, MockChain, MockNode, Ran, Run, Trial, trials};

use crate::project::{Project, assert_exact, column};

const OUT: &str = "chain.rec";

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![
        chains::a_chain_over_several_blocks_is_rebuilt_and_works_offline,
        chains::every_trace_has_its_official_hashes,
        chains::a_message_or_a_link_names_its_transaction,
        chains::only_messages_tell_what_belongs_to_a_chain,
        client::setbacks_and_short_pages_change_nothing,
        client::an_interrupted_fetch_resumes,
        client::a_damaged_cache_costs_only_requests,
        client::a_hash_is_looked_for_on_each_network_in_turn,
        client::a_key_goes_to_its_own_node_and_nowhere_else,
        refusals::each_lie_is_caught_and_not_cached,
        refusals::each_failure_of_a_server_is_named,
        refusals::bad_arguments_are_refused_before_any_request,
        sources::the_project_and_with_go_before_the_verifier,
        sources::verified_sources_are_compiled_and_kept,
        sources::a_fetched_chain_runs_again_with_edited_code,
        sources::a_bundle_is_only_data,
    ];
    trials.push(Corpus::SHARED.trial("recording::fetch::chains::a_block_of_mainnet", |_| chains::a_block_of_mainnet()));
    trials.push(Corpus::SHARED.trial("recording::fetch::chains::real_traces_are_read", chains::real_traces_are_read));
    trials
}

/// A folder, and a node to fetch from.
struct Fetcher<'c> {
    project: Project,
    node: MockNode<'c>,
    chain: &'c MockChain,
}

impl<'c> Fetcher<'c> {
    fn new() -> Self {
        Self::of(MockChain::sandbox())
    }

    fn of(chain: &'c MockChain) -> Self {
        Self { project: Project::empty(), node: chain.node(), chain }
    }

    /// The hash of a trace's transaction.
    fn hash(&self, trace: &str, index: usize) -> &'c str {
        self.chain.trace(trace)[index]
    }

    /// It has a cache of its own.
    fn command(&self, hash: &str) -> Command {
        let mut command = self.with_shared_cache(hash);
        command.env("STACKMARK_CACHE_DIR", self.project.path("cache"));
        command
    }

    /// For a test that needs the compilers which that cache has.
    fn with_shared_cache(&self, hash: &str) -> Command {
        let mut command = self.project.command(&self.node.fetch(hash));
        command.args(["--out", OUT]).env_remove("STACKMARK_ENDPOINT_KEY");
        command
    }

    /// Fetches a trace by one of its transactions, and checks that all of it replays exactly.
    #[track_caller]
    fn assert_fetches(&self, trace: &str, index: usize) -> Ran {
        let ran = self.command(self.hash(trace, index)).arg("--json").run().succeeds();
        assert_hashes(&ran.json_lines(), &self.chain.trace(trace));
        ran
    }

    /// The names of the calls that the node has had since this was last asked.
    fn calls(&self) -> Vec<String> {
        let name = |request: &Value| request["call"].as_str().unwrap().rsplit('/').next().unwrap().to_owned();
        self.node.requests().iter().map(name).collect()
    }

    /// The names in the folder, but for the cache.
    fn files(&self) -> Vec<String> {
        let names = fs::read_dir(self.project.path("")).unwrap().map(|entry| entry.unwrap().file_name());
        names.filter(|name| name != "cache").map(|name| name.into_string().unwrap()).collect()
    }
}

#[track_caller]
fn assert_hashes(lines: &[Value], official: &[&str]) {
    assert_exact(lines);
    assert_eq!(column(lines, "transaction_hash"), Value::from(official));
}

fn count(calls: &[String], name: &str) -> usize {
    calls.iter().filter(|call| *call == name).count()
}
