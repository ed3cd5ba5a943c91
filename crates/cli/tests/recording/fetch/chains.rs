//! What an honest node's history gives.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::json;
use stackmark_chain::replies::Traces;
use stackmark_testbed::{MockChain, Run};

use super::{Fetcher, OUT, assert_hashes, count};
use crate::project::{assert_receipts, column};

pub fn a_chain_over_several_blocks_is_rebuilt_and_works_offline() {
    let fetcher = Fetcher::new();
    let lines = fetcher.assert_fetches("bounce", 2).json_lines();
    assert_eq!(column(&lines, "exit_code"), json!([0, 0, 90, 0, 0]));
    assert_eq!(column(&lines, "kind"), json!(["external", "internal", "internal", "bounced", "internal"]));
    assert_eq!(column(&lines, "cause"), json!([null, 1, 2, 3, 4]));

    let calls = fetcher.calls();
    // One for each key block, and the vault's code.
    assert_eq!((count(&calls, "getConfigAll"), count(&calls, "getLibraries")), (2, 1));
    // Of the till's 31 earlier transactions, only the draw depends on its own block.
    assert_eq!((count(&calls, "transactions"), count(&calls, "blocks")), (2, 4));

    let hash = fetcher.hash("bounce", 2);
    let fetched = fetcher.project.command(&fetcher.node.fetch(hash)).run().succeeds();
    let name = format!("tx-{}.rec", &hash[..8]);
    fetched.assert_warns("Fetched 5 transactions from 127.0.0.1:");
    fetched.assert_warns(&format!("The hash names #3. Next: stackmark run|debug {name} --execution 3"));
    fetcher.calls();

    assert_eq!(fetcher.project.run(&["run", &name], 0).stdout, fetched.stdout);
    assert_eq!(assert_receipts(&fetcher.project.path(OUT)), 5);
    fetcher.project.run(&["trace", OUT, "--execution", "3"], 1);
    fetcher.project.run(&["profile", OUT], 0);
    assert_eq!(fetcher.calls(), [""; 0]);
}

pub fn every_trace_has_its_official_hashes() {
    for (trace, reads_blocks) in [("deploy", false), ("early", false), ("crowd", false), ("draw", true), ("tick", true)]
    {
        let fetcher = Fetcher::new();
        let ran = fetcher.assert_fetches(trace, 0);
        let calls = fetcher.calls();
        assert_eq!(count(&calls, "getBlockHeader") > 0, reads_blocks, "{trace}");
        assert_eq!(ran.stderr.contains("read the seed or the previous blocks"), reads_blocks, "{trace}");
        // A tick that sends nothing is its whole chain.
        assert_eq!(count(&calls, "traces"), usize::from(trace != "tick"), "{trace}");
        // That of `early` is published by now, but was not then.
        assert_eq!(count(&calls, "getLibraries"), 0, "{trace}");
    }
}

pub fn a_message_or_a_link_names_its_transaction() {
    let fetcher = Fetcher::new();
    let trace = fetcher.chain.trace("bounce");
    let messages = |index: usize| &fetcher.chain.facts["messages"][trace[index]];
    assert_ne!(messages(0)["received"], messages(0)["normalized"]);
    let link = json!(format!("https://explorer.invalid/transaction/{}?section=trace", trace[4].to_uppercase()));
    let log = &messages(3)["sent"][0];
    for (name, index) in [
        (&messages(0)["received"], 0),
        (&messages(0)["normalized"], 0),
        (&messages(2)["received"], 2),
        (log, 3),
        (&link, 4),
    ] {
        let ran = fetcher.command(name.as_str().unwrap()).args(["--alone", "--json"]).run().succeeds();
        assert_hashes(&ran.json_lines(), &[trace[index]]);
    }
}

pub fn only_messages_tell_what_belongs_to_a_chain() {
    let fetcher = Fetcher::new();
    fetcher.node.misbehave(&["padded-trace"]);
    fetcher.assert_fetches("paid", 1);

    fetcher.node.misbehave(&["short-trace"]);
    let trace = fetcher.chain.trace("paid");
    let ran = fetcher.command(trace[0]).arg("--json").run().ends(1);
    assert_hashes(&ran.json_lines(), &trace[..2]);
    let lost = fetcher.chain.facts["messages"][trace[2]]["received"].as_str().unwrap();
    ran.assert_warns("failed: the chain is not whole");
    assert_eq!(ran.json_lines()[0]["incomplete_recording"], true);
    ran.assert_warns(&format!("does not list the transaction that received message {lost}"));
}

/// The stand-in leaves out what is not read, so these two real replies are read too.
pub fn real_traces_are_read(shared: &Path) {
    for name in ["v3_trace_fixture.json", "v3_trace_fixture_multi.json"] {
        let reply = fs::read_to_string(shared.join("ton/toncenter").join(name)).unwrap();
        assert_eq!(serde_json::from_str::<Traces>(&reply).err().map(|error| error.to_string()), None);
        assert!(serde_json::from_str::<Traces>(&reply.replace("block_ref", "other")).is_err());
    }
}

pub fn a_block_of_mainnet() {
    let chain = MockChain::mainnet();
    let fetcher = Fetcher::of(&chain);
    let mut rebuilt = BTreeSet::new();
    for trace in chain.facts["traces"].as_object().unwrap().keys() {
        let ran = fetcher.command(trace).arg("--json").run();
        // The rest of most chains is in other blocks.
        let status = i32::from(ran.stderr.contains("the chain is not whole"));
        for line in ran.ends(status).json_lines() {
            assert!(line["replay"] == "exact" || !line["skipped"].is_null(), "{line}");
            rebuilt.insert(line["transaction_hash"].as_str().unwrap().to_owned());
        }
    }
    assert!(rebuilt.iter().eq(chain.facts["messages"].as_object().unwrap().keys().collect::<BTreeSet<_>>()));
    assert_eq!(rebuilt.len(), 269);
    assert!(count(&fetcher.calls(), "getLibraries") > 0);
}
