//! Lying and failing servers, and bad arguments. None of them leaves a file, or harms one that was there.

use std::net::TcpListener;

use stackmark_testbed::{MockChain, Run};

use super::{Fetcher, OUT};

pub fn each_lie_is_caught_and_not_cached() {
    const DIFFERS: &str = "does not come out with its official hash";
    for (fault, trace, cause) in [
        ("wrong-state", "paid", "as of masterchain block 1001 has the hash"),
        ("wrong-index", "paid", "which has nothing with that hash"),
        ("wrong-transaction", "paid", "it gave one with another hash"),
        ("wrong-library", "paid", "it gave code with the hash"),
        ("no-library", "paid", "needs library"),
        ("wrong-config", "paid", DIFFERS),
        ("wrong-seed", "tick", DIFFERS),
        ("wrong-blocks", "tick", DIFFERS),
    ] {
        let fetcher = Fetcher::new();
        fetcher.node.misbehave(&[fault]);
        fetcher.command(fetcher.hash(trace, 0)).run().assert_refuses(cause);
        assert_eq!(fetcher.files(), [""; 0], "{fault}");

        fetcher.node.misbehave(&[]);
        fetcher.assert_fetches(trace, 0);
        fetcher.calls();
    }
}

pub fn each_failure_of_a_server_is_named() {
    let fetcher = Fetcher::new();
    fetcher.project.write(OUT, "an earlier recording");
    let (known, unknown) = (fetcher.hash("paid", 0), "ab".repeat(32));
    for (fault, hash, cause) in [
        ("short-pages", unknown.as_str(), "no transaction or message has the hash abab"),
        ("pending-message", &unknown, "is still pending, and no block has its transaction yet"),
        ("pending", known, "is still pending: try again in a moment, or fetch that transaction with --alone"),
        ("trace-too-large", known, "(trace is too large): --alone fetches that transaction"),
        ("no-archive", known, "keeps no archive that has account 0:"),
        ("latest-state", known, "(it gives a later state): give an archive node with --endpoint"),
        ("old-server", known, "has no /api/v2/getShardAccountCell"),
        ("rate-limit", known, "429 (Ratelimit exceed): a key in STACKMARK_ENDPOINT_KEY may allow more requests"),
        ("html", known, "is not what its API describes"),
        ("huge-length", known, "is past the limit of 64 MiB"),
        ("huge-stream", known, "is past the limit of 64 MiB"),
    ] {
        fetcher.node.misbehave(&[fault]);
        fetcher.command(hash).run().assert_refuses(cause);
    }
    fetcher.node.misbehave(&["silent"]);
    fetcher
        .command(known)
        .args(["--timeout", "1"])
        .run()
        .assert_refuses("did not answer /api/v3/transactions within 1 s");

    // A port of our own, which has stopped listening.
    let closed = format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap());
    let arguments = ["fetch", known, "--endpoint", &closed, "--verifier", &fetcher.node.verifier, "--out", OUT];
    fetcher.project.assert_refuses(&arguments, "cannot reach 127.0.0.1:");

    assert_eq!(fetcher.files(), [OUT]);
    assert_eq!(fetcher.project.read(OUT), b"an earlier recording");

    // What the messages advise works.
    fetcher.node.misbehave(&["pending"]);
    fetcher.command(known).arg("--alone").run().succeeds();
    fetcher.calls();
}

pub fn bad_arguments_are_refused_before_any_request() {
    let fetcher = Fetcher::new();
    let hash = fetcher.hash("paid", 0);
    fetcher.command(&hash[1..]).run().assert_refuses("it has 63 characters, and is no hash");
    let address = MockChain::sandbox().facts["accounts"]["till"].as_str().unwrap();
    fetcher.command(address).run().assert_refuses("it is an address");
    fetcher.command(hash).args(["--with", "missing.tolk"]).run().assert_refuses("missing.tolk");

    fetcher.project.write("notes.txt", "mine");
    for (out, cause) in [
        ("notes.txt", "will not be replaced"),
        (".", "is not a file"),
        ("notes.txt/a.rec", "cannot write notes.txt/a.rec"),
    ] {
        fetcher.project.command(&fetcher.node.fetch(hash)).args(["--out", out]).run().assert_refuses(cause);
    }
    assert_eq!(fetcher.project.read("notes.txt"), b"mine");
    assert_eq!(fetcher.calls(), [""; 0]);
}
