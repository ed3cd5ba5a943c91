//! `build --expect`.

use serde_json::Value;
use stackmark_testbed::Run;

use crate::project::Project;

#[test]
fn sources_are_confirmed_or_the_first_difference_is_named() {
    let project = Project::new("").with_func_example();
    let built = project.run(&["build", "auction.fc", "--out", "deployed", "--json"], 0).json();
    let hash = built["hash"].as_str().unwrap();
    let as_long_as_a_hash = "語".repeat(22);
    std::fs::copy(project.path("deployed/auction.boc"), project.path(&as_long_as_a_hash)).unwrap();
    for expected in [hash, &hash.to_uppercase(), &format!("0x{hash}"), "deployed/auction.boc", &as_long_as_a_hash] {
        project.run(&["build", "auction.fc", "--out", "same", "--expect", expected], 0);
    }

    let differs = |expected: &str| {
        project.run(&["build", "auction.fc", "--expect", expected, "--json"], 1).json()["difference"].take()
    };
    let (auction, bids) = (project.read("auction.fc"), project.read("bids.fc"));
    project.write("auction.fc", format!("{auction}int version() method_id(100000) {{ return 2; }}"));
    assert_eq!(
        differs("deployed/auction.boc"),
        "the sources give the procedure `version` (id 100000), and the expected code has none of its id"
    );
    project.write("bids.fc", bids.replace("/ 20", "/ 25"));
    assert_eq!(
        differs("deployed/auction.boc"),
        "the first procedure that differs is `recv_internal` (id 0), in `least_bid` at bids.fc:6: \
         it has `25 PUSHINT` where `20 PUSHINT` is expected"
    );
    assert_eq!(differs(hash), Value::Null);
    let ran = project.stackmark(&["build", "auction.fc", "--expect", hash]).run();
    ran.assert_warns(&format!("not {hash}\n  give --expect the code itself"));
    assert!(!project.path("build").exists());

    let (too_long, no_hash) = (format!("ff{hash}"), "is neither a hash of 64 hex digits nor");
    for (expected, reason) in [(&hash[1..], no_hash), (&too_long, no_hash), ("bids.fc", "not a BoC")] {
        let message = project.stackmark(&["build", "auction.fc", "--expect", expected]).run().refusal();
        assert!(message.contains(reason), "{message}");
    }
}
