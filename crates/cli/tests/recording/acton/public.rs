//! Four suites of ton-blockchain/acton-contracts, as Acton saved them without logs.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::Value;
use stackmark_testbed::{Corpus, Run, path_starting_with};

use super::{copy, in_project, inexact, write_acton};
use crate::project::Project;

pub fn public_suites(checkout: &Path) {
    let shared = Corpus::SHARED.folder().expect("the traces are in the shared folder").join("ton/acton");
    let project = Project::empty();
    copy(&checkout.join("Acton.toml"), &project.path("Acton.toml"));
    for (contract, function) in [("JettonWallet", "jettonWalletCompiledCode"), ("NftItem", "nftItemCompiledCode")] {
        let saved = fs::read(shared.join(format!("public/dns/traces/contracts/{contract}.json"))).unwrap();
        let code = &serde_json::from_slice::<Value>(&saved).unwrap()["code_boc64"];
        let generated = format!("@pure\nfun {function}(): cell asm \"\"\"\n{code} base64>B B>boc PUSHREF\n\"\"\"\n");
        project.write(&format!("gen/{contract}.code.tolk"), generated);
    }
    write_acton(&project.path("bin"), &shared);

    // The suite, its transactions, and those that are not exact with the tests that they are in.
    for (suite, transactions, doubted, tests) in
        [("nft-v1.1", 392, 0, 0), ("w5.2", 1175, 0, 0), ("dns", 406, 7, 4), ("jetton-v2.1", 815, 39, 8)]
    {
        copy(&checkout.join(suite), &project.path(suite));
        copy(&shared.join("public").join(suite), &project.path(&format!("runs/{suite}")));
        // Acton's own configuration and our stand-in for it must come to the same.
        for folder in ["bin", "nowhere"] {
            let path = path_starting_with(&project.path(folder));
            let ran = in_project(&project.path(""), &format!("run runs/{suite} --json"), path).run();
            let ran = ran.ends(i32::from(doubted > 0));
            assert!(!ran.stderr.contains("no map for"), "{}", ran.stderr);
            let lines = ran.json_lines();
            let names: BTreeSet<_> = inexact(&lines).into_iter().map(|(test, _)| test).collect();
            assert_eq!((lines.len(), inexact(&lines).len(), names.len()), (transactions, doubted, tests), "{suite}");
            for line in lines.iter().filter(|line| line["test_status"] != "passed" || !line["difference"].is_null()) {
                let why = line["difference"].as_str().unwrap();
                assert!(why.contains("its test's own configuration") || why.contains("its test sets one"), "{line}");
            }
        }
    }

    // This file has no get method, but functions that only those call.
    let path = path_starting_with(&project.path("bin"));
    let coverage = in_project(&project.path(""), "coverage runs/dns --json", path).run().succeeds().json();
    let files = coverage["files"].as_array().unwrap();
    let shared_code = files.iter().find(|file| file["file"] == "dns/contracts/dns-utils.tolk").unwrap();
    assert_eq!(shared_code["unobserved"]["functions"][1]["name"], "getTopDomainBits");
    assert_eq!(shared_code["summary"]["functions"]["covered"], 4);
}
