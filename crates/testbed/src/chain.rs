//! A stand-in for toncenter and the source verifier, on the loopback interface. `js/chain` has the server.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

use serde_json::{Value, json};

use crate::{Corpus, node};

/// A history of transactions, and the server that gives it. The server ends with this, or with this process.
///
/// Where [`Corpus::SHARED`] is at hand, each request and each reply is held to toncenter's OpenAPI schemas.
pub struct MockChain {
    server: Mutex<(Child, BufReader<ChildStdout>)>,
    /// `traces` has the hashes of each chain's transactions in order, by its name. `messages` has the hashes of each
    /// transaction's messages, `accounts` the addresses by name, and `contracts` each one's `hash` and `bundle`.
    pub facts: Value,
}

/// The URLs of one test. It has faults and a log of its own, and no cache has anything of it.
pub struct MockNode<'c> {
    chain: &'c MockChain,
    /// What `--endpoint` takes.
    pub endpoint: String,
    /// What `--verifier` takes. It is on another port.
    pub verifier: String,
    name: Value,
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("js/chain")
}

impl MockChain {
    /// What `js/chain/sandbox.cjs` plays on the official emulator. That file describes each trace.
    pub fn sandbox() -> &'static Self {
        static CHAIN: LazyLock<MockChain> = LazyLock::new(|| MockChain::start("sandbox"));
        &CHAIN
    }

    /// The block of mainnet in [`Corpus::SHARED`].
    pub fn mainnet() -> Self {
        Self::start("mainnet")
    }

    /// The path of a source of [`Self::sandbox`]: `till.tolk` or `vault.fc`.
    pub fn source(name: &str) -> PathBuf {
        folder().join(name)
    }

    fn start(history: &str) -> Self {
        let mut command = node();
        command.arg(folder().join("main.cjs")).arg(history).args(Corpus::SHARED.folder());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("node starts");
        let replies = BufReader::new(server.stdout.take().expect("it is piped"));
        let mut chain = Self { server: Mutex::new((server, replies)), facts: Value::Null };
        chain.facts = chain.order(&json!({ "do": "describe" }));
        chain
    }

    /// The hashes of a trace's transactions, in order of logical time.
    pub fn trace(&self, name: &str) -> Vec<&str> {
        let hashes = self.facts["traces"][name].as_array().unwrap_or_else(|| panic!("there is no trace {name}"));
        hashes.iter().filter_map(Value::as_str).collect()
    }

    /// A node that behaves well, with a verifier that knows no source.
    pub fn node(&self) -> MockNode<'_> {
        let opened = self.order(&json!({ "do": "open" }));
        let url = |key: &str| opened[key].as_str().expect("it is a URL").to_owned();
        MockNode { chain: self, endpoint: url("endpoint"), verifier: url("verifier"), name: opened["name"].clone() }
    }

    fn order(&self, order: &Value) -> Value {
        let (server, replies) = &mut *self.server.lock().unwrap_or_else(PoisonError::into_inner);
        writeln!(server.stdin.as_ref().expect("it is piped"), "{order}").expect("the server runs");
        let mut line = String::new();
        replies.read_line(&mut line).expect("the server runs");
        serde_json::from_str(&line).expect("the server answers; its error is above")
    }
}

impl Drop for MockChain {
    fn drop(&mut self) {
        // Waiting closes its input first, which ends it.
        _ = self.server.get_mut().unwrap_or_else(PoisonError::into_inner).0.wait();
    }
}

impl MockNode<'_> {
    /// The arguments of a `fetch` of `hash` that contacts nothing but this node.
    pub fn fetch<'a>(&'a self, hash: &'a str) -> [&'a str; 6] {
        ["fetch", hash, "--endpoint", &self.endpoint, "--verifier", &self.verifier]
    }

    /// From now on it has just these faults, which `js/chain/faults.cjs` names.
    pub fn misbehave(&self, faults: &[&str]) {
        self.chain.order(&json!({ "do": "misbehave", "name": self.name, "faults": faults }));
    }

    /// Has the verifier give this bundle for the code with this hash.
    pub fn offer(&self, code_hash: &Value, bundle: &Value) {
        self.chain.order(&json!({ "do": "offer", "name": self.name, "hash": code_hash, "bundle": bundle }));
    }

    /// The requests since this was last asked, each with its `service`, `call`, `query` and `key`. Fails if one of
    /// them, or a reply that was meant to be right, broke the schemas.
    #[track_caller]
    pub fn requests(&self) -> Vec<Value> {
        let log = self.chain.order(&json!({ "do": "tell", "name": self.name }));
        assert_eq!(log["breaches"], json!([]), "the schemas were broken");
        log["requests"].as_array().expect("it is a list").clone()
    }
}
