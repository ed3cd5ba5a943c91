//! Retries, paging, the cache and the key.

use std::fs;
use std::path::PathBuf;

use stackmark_chain::{Extent, ServiceOptions, Services, Settings, fetch};
use stackmark_testbed::{MockNode, PATIENCE, Run};
use walkdir::WalkDir;

use super::{Fetcher, OUT, count};

const KEY: &str = "0f1e2d3c-private";

fn files_under(folder: PathBuf) -> Vec<PathBuf> {
    let paths = WalkDir::new(folder).into_iter().map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.is_file()).collect()
}

pub fn setbacks_and_short_pages_change_nothing() {
    let (calm, rough) = (Fetcher::new(), Fetcher::new());
    rough.node.misbehave(&["short-pages", "flaky"]);
    calm.assert_fetches("bounce", 0);
    rough.assert_fetches("bounce", 0);
    assert!(calm.project.read(OUT) == rough.project.read(OUT));

    // Every request is made twice. The till's 31 earlier transactions take five pages, not one.
    let (calm, rough) = (calm.calls(), rough.calls());
    assert_eq!(count(&rough, "getTransactions"), 2 * (count(&calm, "getTransactions") + 4));
    assert_eq!(rough.len(), 2 * (calm.len() + 4));
}

pub fn an_interrupted_fetch_resumes() {
    let fetcher = Fetcher::new();
    fetcher.node.misbehave(&["stops-halfway"]);
    fetcher.command(fetcher.hash("crowd", 0)).run().assert_refuses("with 400 (gone away)");
    assert_eq!(fetcher.files(), [""; 0]);
    let before = count(&fetcher.calls(), "getTransactions") - 1;

    fetcher.node.misbehave(&[]);
    fetcher.assert_fetches("crowd", 0);
    assert_eq!((before, count(&fetcher.calls(), "getTransactions")), (18, 31 - 18));

    // What can change is asked again, and nothing else.
    fetcher.assert_fetches("crowd", 0);
    assert_eq!(fetcher.calls(), ["transactions", "traces", "source"]);

    // Another network's cache is of no use.
    let other = Fetcher { node: fetcher.chain.node(), ..fetcher };
    other.assert_fetches("crowd", 0);
    assert_eq!(count(&other.calls(), "getTransactions"), 31);
}

pub fn a_damaged_cache_costs_only_requests() {
    let fetcher = Fetcher::new();
    fetcher.assert_fetches("paid", 0);
    let (first, recording) = (fetcher.calls(), fetcher.project.read(OUT));

    // Each entry gets the contents of another of its kind, so it still parses.
    for kind in ["boc", "json"] {
        let mut entries = files_under(fetcher.project.path("cache/chain"));
        entries.retain(|path| path.extension().unwrap() == kind);
        let mut contents: Vec<_> = entries.iter().map(|path| fs::read(path).unwrap()).collect();
        contents.rotate_left(1);
        for (path, contents) in entries.iter().zip(contents) {
            fs::write(path, contents).unwrap();
        }
    }
    fetcher.assert_fetches("paid", 0);
    assert_eq!(fetcher.calls(), first);
    assert!(fetcher.project.read(OUT) == recording);

    fs::remove_dir_all(fetcher.project.path("cache")).unwrap();
    fetcher.project.write("cache", "not a folder");
    fetcher.assert_fetches("paid", 0).assert_warns("Cannot cache what is fetched");
}

/// As on mainnet and then the testnet, which no test may contact.
pub fn a_hash_is_looked_for_on_each_network_in_turn() {
    let (first, second) = (Fetcher::new(), Fetcher::new());
    first.node.misbehave(&["other-network"]);
    let mut nodes = Vec::new();
    for MockNode { endpoint, verifier, .. } in [&first.node, &second.node] {
        let (endpoint, verifier) = (Some(endpoint.clone()), Some(verifier.clone()));
        let options = ServiceOptions { endpoint, verifier, ..ServiceOptions::default() };
        nodes.extend(Services::choose(&options, |_| None).unwrap().nodes);
    }
    let settings = Settings { timeout: PATIENCE, cache: None, listener: &|_| {} };
    let chain = fetch(&nodes, &first.hash("deploy", 0).parse().unwrap(), Extent::Chain, &settings).unwrap();
    assert_eq!(chain.transactions.len(), 2);
    assert_eq!(first.calls(), ["transactions", "transactionsByMessage", "transactionsByMessage", "pendingTraces"]);
    assert_eq!(count(&second.calls(), "traces"), 1);
}

pub fn a_key_goes_to_its_own_node_and_nowhere_else() {
    let fetcher = Fetcher::new();
    let fetch = |key: &str| {
        let mut command = fetcher.command(fetcher.hash("paid", 0));
        command.env("TONCENTER_API_KEY", "public").env("TONCENTER_MAINNET_API_KEY", "public");
        let ran = command.env("STACKMARK_ENDPOINT_KEY", key).run();
        assert!(!format!("{}{}", ran.stdout, ran.stderr).contains(KEY));
        ran
    };
    fetch(&format!("{KEY}\r\n")).succeeds();
    let requests = fetcher.node.requests();
    assert!(requests.iter().any(|request| request["service"] == "verifier"));
    for request in requests {
        assert_eq!(request["key"].as_str(), (request["service"] == "toncenter").then_some(KEY), "{request}");
    }
    for file in files_under(fetcher.project.path("")) {
        assert!(!String::from_utf8_lossy(&fs::read(&file).unwrap()).contains(KEY), "{}", file.display());
    }

    fetch("").succeeds();
    assert!(fetcher.node.requests().iter().all(|request| request["key"].is_null()));

    fetcher.node.misbehave(&["bad-key"]);
    fetch(KEY).assert_refuses("401 (API key … does not exist): it does not take the key in STACKMARK_ENDPOINT_KEY");
    assert_eq!(fetcher.calls(), ["transactions"]);

    // It leads to the stand-in's other port, which would log the request.
    fetcher.node.misbehave(&["redirect"]);
    fetch(KEY).assert_refuses("no redirect is followed");
    assert_eq!(fetcher.calls(), ["transactions"]);
}
