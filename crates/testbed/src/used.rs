//! What a command costs, for benchmarks.

use std::io::read_to_string;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

/// The cost of a command with all the processes that it starts.
#[derive(Clone, Copy, Debug)]
pub struct Used {
    /// Seconds from start to end.
    pub wall: f64,
    /// Seconds on all cores.
    pub cpu: f64,
    /// The peak of the largest process.
    pub megabytes: u64,
}

impl Used {
    /// Runs a command, which must succeed, and drops its output.
    pub fn by(command: &mut Command) -> Self {
        let start = Instant::now();
        let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("the command starts");
        let errors = read_to_string(child.stderr.take().expect("it is piped")).expect("standard error is text");
        let used = child.wait4().expect("the command ends");
        assert!(used.status.success(), "{errors}\n{command:?} failed");
        let cpu = (used.rusage.utime + used.rusage.stime).as_secs_f64();
        Self { wall: start.elapsed().as_secs_f64(), cpu, megabytes: used.rusage.maxrss / 1_000_000 }
    }

    /// The median of each figure.
    pub fn median(runs: impl IntoIterator<Item = Self>) -> Self {
        let runs: Vec<_> = runs.into_iter().collect();
        let median = |figure: fn(&Self) -> f64| {
            let mut figures: Vec<_> = runs.iter().map(figure).collect();
            *figures.select_nth_unstable_by(runs.len() / 2, f64::total_cmp).1
        };
        let megabytes = median(|run| run.megabytes as f64) as u64;
        Self { wall: median(|run| run.wall), cpu: median(|run| run.cpu), megabytes }
    }

    /// Prints a row under [`Self::HEADING`].
    pub fn print(self, name: &str) -> Self {
        println!("{:9.1} {:9.1} {:9}  {name}", self.wall * 1e3, self.cpu * 1e3, self.megabytes);
        self
    }

    /// The heading of the rows that [`Self::print`] prints.
    pub const HEADING: &str = "  wall ms    CPU ms   peak MB";
}
