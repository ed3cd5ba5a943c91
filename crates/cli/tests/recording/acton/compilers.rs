//! An Acton whose Tolk is newer than ours.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::Value;
use stackmark_testbed::{Ran, Run, node_packages, path_starting_with, stackmark};

use super::BoxOffice;

/// Says that Tolk 1.5.0 built the contracts of a mode, and leaves npm with no compiler to give.
fn without_npm(office: &BoxOffice, mode: &str, line: &str, status: i32) -> Ran {
    for contract in ["BoxOffice", "Ticket"] {
        let name = format!("runs/{mode}/traces/contracts/{contract}.json");
        fs::write(office.path(&name), fs::read_to_string(office.path(&name)).unwrap().replace("1.4.2", "1.5.0"))
            .unwrap();
    }
    office.project.write("bin/npm", "#!/bin/sh\necho 'No matching version found' >&2\nexit 1\n");
    fs::set_permissions(office.path("bin/npm"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = stackmark!().in_folder(office.path("")).with_cache(office.path("cache")).line(line);
    command.env("PATH", path_starting_with(&office.path("bin"))).run().ends(status)
}

/// The hits of each line that counts, by file and line.
fn hits(coverage: &Value) -> BTreeMap<(String, u64), Value> {
    let mut hits = BTreeMap::new();
    for file in coverage["files"].as_array().unwrap() {
        for line in file["lines"].as_array().unwrap() {
            hits.insert((file["file"].to_string(), line["line"].as_u64().unwrap()), line["hits"].clone());
        }
    }
    hits
}

pub fn the_saved_marks_stand_in_for_a_compiler(office: &BoxOffice) {
    let compiled = hits(&office.run("coverage runs/coverage --json", 0).json());
    let ran = without_npm(office, "coverage", "coverage runs/coverage --json", 0);
    ran.assert_warns("BoxOffice: Acton has Tolk 1.5.0, which cannot be installed from npm; using the marks");
    let (coverage, saved) = (ran.json(), hits(&ran.json()));
    assert!(coverage["summary"]["branches"].is_null() && coverage["precision"] == "line", "{coverage}");
    let wrong: Vec<_> = saved.iter().filter(|(line, hits)| compiled.get(line) != Some(hits)).collect();
    assert!(
        wrong.is_empty() && saved.len() * 100 >= compiled.len() * 95,
        "{} of {}: {wrong:?}",
        saved.len(),
        compiled.len()
    );

    let failed = without_npm(office, "coverage", "run runs/coverage --failed", 0);
    failed.assert_prints("BoxOffice: internal Returned");
    for frame in
        ["save (inlined) at contracts/common/storage.tolk:17", "bookRefund at contracts/BoxOffice.tolk:31", "tolk:83"]
    {
        failed.assert_prints(frame);
    }
    let verified = without_npm(office, "coverage", "verify runs/coverage --json", 1);
    verified.assert_warns("is not compared with a twin");
    assert_eq!(verified.json()["wrong"], 0);

    without_npm(office, "plain", "run runs/plain", 0).assert_warns("the traces have no marks");
    // The size is the same, and the statements are not where they were.
    office.edit("contracts/Ticket.tolk", "            st.used = true;", "    st.used = true;        ");
    without_npm(office, "coverage", "run runs/coverage", 0).assert_warns("contracts/Ticket.tolk has changed since");
}

pub fn a_newer_compiler_is_tried(office: &BoxOffice) {
    office.project.write("node_modules/@ton/tolk-js/package.json", r#"{"name":"@ton/tolk-js","version":"1.5.0"}"#);
    symlink(node_packages().join("@ton/tolk-js/dist"), office.path("node_modules/@ton/tolk-js/dist")).unwrap();
    let ran = without_npm(office, "plain", "run runs/plain --execution 27", 1);
    ran.assert_warns("Tolk 1.5.0 is newer than this Stackmark was tested with");
    ran.assert_prints("takings: coins = -50000000");
}
