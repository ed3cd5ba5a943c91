//! Chores for Stackmark's developers.
fn main() { println!("{}", stackmark_testbed::node_packages().display()); }
