//! Where fetched code gets its source.

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::{MockChain, Ran, Run, node_packages};

use super::{Fetcher, OUT, count};

/// The `hash` and the `bundle` of a contract of the sandbox's chain.
fn contract(name: &str) -> &'static Value {
    &MockChain::sandbox().facts["contracts"][name]
}

impl Fetcher<'_> {
    fn offer(&self, name: &str, change: impl FnOnce(&mut Value)) {
        let mut bundle = contract(name)["bundle"].clone();
        change(&mut bundle);
        self.node.offer(&contract(name)["hash"], &bundle);
    }

    /// Fetches the order that the till takes, without the rest of its chain.
    fn fetch_till(&self) -> Ran {
        self.with_shared_cache(self.hash("paid", 1)).arg("--alone").run().succeeds()
    }

    /// The hashes that the verifier has been asked about.
    fn asked(&self) -> Vec<Value> {
        let requests = self.node.requests().into_iter().filter(|request| request["service"] == "verifier");
        requests.map(|request| request["query"]["code_hash"].clone()).collect()
    }
}

pub fn the_project_and_with_go_before_the_verifier() {
    let fetcher = Fetcher::new();
    let fetch = |with: &[&str]| {
        let mut command = fetcher.with_shared_cache(fetcher.hash("bounce", 0));
        command.arg("--compiler").arg(node_packages()).args(with).run().succeeds()
    };
    let till = fs::read_to_string(MockChain::source("till.tolk")).unwrap();
    fetcher.project.write("deep/till.tolk", &till);
    // This folder is no project yet.
    fetch(&[]).assert_warns("0 contracts with source");
    assert_eq!(fetcher.asked().len(), 2);

    fetcher.project.write("package.json", "{}");
    fetch(&[]).assert_warns("1 contract with source");
    assert_eq!(fetcher.asked(), [contract("vault")["hash"].clone()]);

    fetcher.project.write(".old/till.tolk", till.replace("0xFFFF", "0xFFFE"));
    let vault = MockChain::source("vault.fc");
    let ran = fetch(&["--with", vault.to_str().unwrap(), "--with", ".old/till.tolk"]);
    ran.assert_ends(0, &["2 contracts with source", "no code with that hash ran"]);
    ran.assert_prints("error::full");
    assert_eq!(fetcher.asked(), [Value::Null; 0]);
}

pub fn a_fetched_chain_runs_again_with_edited_code() {
    let fetcher = Fetcher::new();
    let till = fs::read_to_string(MockChain::source("till.tolk")).unwrap();
    fetcher.project.write("till.tolk", &till);
    let compiler = node_packages();
    fetcher.with_shared_cache(fetcher.hash("bounce", 0)).arg("--compiler").arg(&compiler).run().succeeds();
    let patched = || fetcher.project.command(&["run", OUT, "--patch", "till.tolk", "--compiler"]).arg(&compiler).run();
    patched().assert_ends(0, &["5 executions: no difference"]);

    // With half of the order, the vault has room.
    fetcher
        .project
        .write("till.tolk", till.replace("Store { amount: request.amount }", "Store { amount: request.amount / 2 }"));
    patched().assert_ends(0, &["exit code 90 → success", "till: bounced Store  no longer happens", "1 failure gone"]);
}

pub fn verified_sources_are_compiled_and_kept() {
    let fetcher = Fetcher::new();
    fetcher.offer("till", |bundle| {
        // Acton's sources import by alias, and the verifier adds files of its own.
        let main = format!("import \"@lib/empty\"\n{}", bundle["files"][0]["content"].as_str().unwrap());
        bundle["files"][0]["content"] = main.into();
        let files = bundle["files"].as_array_mut().unwrap();
        files.push(json!({ "path": ".acton/empty.tolk", "content": "" }));
        files.push(json!({ "path": "output/till.abi.json", "content": "{}" }));
        bundle["compiler"]["params"]["import_mappings"] = json!({ "@lib": ".acton" });
    });
    fetcher.offer("vault", |bundle| {
        // Older FunC is given its files by name, and the verifier lists them by path: here, the wrong way round.
        let files = bundle["files"].as_array_mut().unwrap();
        files[0]["content"] = files[0]["content"].as_str().unwrap().replace("#include", ";;").into();
        files.iter_mut().for_each(|file| file["include_in_command"] = true.into());
    });
    fetcher.with_shared_cache(fetcher.hash("bounce", 2)).run().succeeds().assert_warns("2 contracts with source");

    let failure = fetcher.project.run(&["run", OUT, "--execution", "3"], 1);
    let start = &contract("vault")["hash"].as_str().unwrap()[..8];
    failure.assert_prints(&format!("verified/{start}/contracts/vault.fc:10"));
    failure.assert_prints("130");
    fetcher.project.run(&["run", OUT, "--execution", "2"], 0).assert_prints("Order { amount: 70 }");
    assert_eq!(fetcher.files(), [OUT]);

    fetcher.calls();
    fetcher.node.misbehave(&["verifier-down"]);
    fetcher.fetch_till().assert_warns("1 contract with source");
    assert_eq!(count(&fetcher.calls(), "source"), 0);
}

pub fn a_bundle_is_only_data() {
    let fetcher = Fetcher::new();
    let refuses = |cause: &str, change: &dyn Fn(&mut Value)| {
        fetcher.offer("till", change);
        let ran = fetcher.fetch_till();
        ran.assert_ends(0, &["0 contracts with source", "warning: no verified source for code", cause]);
        ran
    };
    let edit = |bundle: &mut Value, from: &str, to: &str| {
        bundle["files"][0]["content"] = bundle["files"][0]["content"].as_str().unwrap().replacen(from, to, 1).into();
    };
    refuses("its sources compile to other code", &|bundle| edit(bundle, "0xFFFF", "0xFFFE"));

    // The temporary folder is the project's, so three steps up from the sources lead there.
    fetcher.project.write(".own/private.tolk", "const PRIVATE = 1");
    let absolute = fetcher.project.path("planted.tolk");
    for path in ["../../../planted.tolk", absolute.to_str().unwrap()] {
        let file = json!({ "path": path, "content": "" });
        refuses("could lead out", &|bundle| bundle["files"].as_array_mut().unwrap().push(file.clone()));
    }
    refuses("could lead out", &|bundle| bundle["entrypoint"] = "../../../.own/private.tolk".into());
    refuses("could lead out", &|bundle| bundle["compiler"]["params"]["import_mappings"] = json!({ "@up": "../../.." }));
    refuses("is outside the folder of these sources", &|bundle| {
        edit(bundle, "//", "import \"../../../../.own/private\" //")
    });

    refuses("is not a compiler's version", &|bundle| bundle["compiler"]["version"] = "file:../planted".into());
    refuses("only Tolk and FunC are compiled", &|bundle| bundle["compiler"]["language"] = "tact".into());

    // Nothing that Node.js would load is written, and no compiler is looked for near the sources.
    fetcher.project.write("node_modules/@ton/tolk-js/package.json", "damaged");
    let script = format!("require('node:fs').writeFileSync({}, '')", json!(absolute));
    fetcher.project.write(".pnp.cjs", &script);
    fetcher.offer("till", |bundle| {
        bundle["files"].as_array_mut().unwrap().push(json!({ "path": ".pnp.cjs", "content": script }));
        bundle["compiler"]["params"]["commandLine"] = "; touch planted.tolk".into();
    });
    fetcher.fetch_till().assert_warns("1 contract with source");
    assert!(!absolute.exists());

    let down = Fetcher::new();
    down.node.misbehave(&["verifier-down"]);
    down.assert_fetches("paid", 0).assert_warns("warning: no verified source for any code");
    assert_eq!(down.asked().len(), 1);
}
