//! What coverage counts for `cases/hits.tolk`, against what that states.
//!
//! A line ends in `//# HITS`, then the hits of its arms if it has a decision, or in `//# unplaced`. No other line counts.

use std::collections::BTreeMap;
use std::path::Path;

use stackmark_testbed::{Trial, trial};

use crate::built::{Built, options_for};
use crate::counted::coverage;

pub fn trials() -> Vec<Trial> {
    ["tolk-1.0", "tolk-1.3"].map(|package| trial(format!("older::hits::{package}"), move || check(package))).into()
}

fn check(package: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/maps/older/cases/hits.tolk");
    let built = Built::with(&path, &options_for(package));
    assert_eq!(built.map.notes, [""; 0]);

    let file = &coverage(&built, 0, &[5]).files[0];
    let mut shown: BTreeMap<u32, String> = file.lines.iter().map(|it| (it.line, it.hits.to_string())).collect();
    for decision in &file.branches {
        let arms: Vec<u64> = decision.arms.iter().map(|arm| arm.hits).collect();
        shown.entry(decision.line).or_default().push_str(&format!(" {arms:?}"));
    }
    shown.extend(built.map.unplaced.iter().map(|span| (span.start.line, "unplaced".to_owned())));

    let source = std::fs::read_to_string(&path).unwrap();
    let stated = source.lines().zip(1..).filter_map(|(text, line)| Some((line, text.split_once("//# ")?.1.to_owned())));
    assert_eq!(shown, stated.collect());
}
