//! Asking the official emulator for the logs of executions whose replay did not match.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};

const SCRIPT: &str = include_str!("../../js/log.cjs");

/// Runs the requests in a file, and hands each one's log to `keep`, in order. There is none if the emulator crashed.
pub(super) fn fetch(requests: &Path, mut keep: impl FnMut(Option<String>) -> io::Result<()>) -> io::Result<()> {
    let mut node = Command::new("node")
        .args(["--input-type=commonjs", "--eval", SCRIPT])
        .stdin(File::open(requests)?)
        .stdout(Stdio::piped())
        .spawn()?;
    let mut lines = node.stdout.take().into_iter().flat_map(|stdout| BufReader::new(stdout).lines());
    let kept = lines.try_for_each(|line| keep(serde_json::from_str(&line?)?));
    drop(lines);
    let status = node.wait()?;
    kept.and(if status.success() { Ok(()) } else { Err(io::Error::other(format!("Node.js ended with {status}"))) })
}
