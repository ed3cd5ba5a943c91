//! The least CPU time of several rounds.

use std::time::Duration;

use cpu_time::ThreadTime;

pub const ROUNDS: usize = 5;

pub fn best(mut work: impl FnMut()) -> Duration {
    let once = |_| {
        let start = ThreadTime::now();
        work();
        start.elapsed()
    };
    (0..ROUNDS).map(once).min().unwrap()
}
