//! Maps for FunC, and for Tolk before it had marks.

mod corpus;
mod generator;
mod hits;
mod probes;
mod versions;

use stackmark_testbed::Trial;

/// The pinned copies of Tolk that quote lines.
const TOLKS: [&str; 5] = ["tolk-0.13", "tolk-1.0", "tolk-1.1", "tolk-1.2", "tolk-1.3"];
const FUNC: &str = "@ton-community/func-js";
/// FunC 0.4.1, which has no debug compiler, and other code for `try` than the one that has.
const OLDEST_FUNC: &str = "func-js-0.5";

pub fn trials() -> Vec<Trial> {
    [corpus::trials(), hits::trials(), probes::trials(), versions::trials()].into_iter().flatten().collect()
}
