//! Asking the official emulator for the logs of executions whose replay did not match.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// A log can have 32 MiB, and take the emulator seconds to write.
const MAX_LOGS: usize = 500;

/// The executions whose logs are wanted. Each request holds a whole configuration, so they wait in a file.
pub(super) struct LogRequests {
    script: PathBuf,
    file: PathBuf,
    executions: Vec<u32>,
}

impl LogRequests {
    pub fn new(scratch: &Path) -> io::Result<Self> {
        // Not `--eval`: on Windows, Volta passes arguments through `cmd.exe`, which stops at the first line end.
        let script = scratch.join("log.cjs");
        fs::write(&script, include_str!("../../js/log.cjs"))?;
        Ok(Self { script, file: scratch.join("requests"), executions: Vec::new() })
    }

    pub fn has_room(&self) -> bool {
        self.executions.len() < MAX_LOGS
    }

    pub fn add(&mut self, execution: u32, request: &serde_json::Value) -> io::Result<()> {
        let file = File::options().append(true).create(true).open(&self.file);
        if let Err(error) = file.and_then(|mut file| file.write_all(format!("{request}\n").as_bytes())) {
            return Err(io::Error::new(error.kind(), format!("in the temporary folder: {error}")));
        }
        self.executions.push(execution);
        Ok(())
    }

    /// Runs the requests, and hands `keep` each execution's log. There is none if the emulator crashed.
    pub fn fetch(&mut self, mut keep: impl FnMut(u32, &str) -> io::Result<()>) -> io::Result<()> {
        if self.executions.is_empty() {
            return Ok(());
        }
        let requests = File::open(&self.file)?;
        let mut node = Command::new("node");
        // What a project has Node.js preload could print among the replies.
        node.arg(&self.script).env_remove("NODE_OPTIONS");
        let mut node = node.stdin(requests).stdout(Stdio::piped()).spawn()?;
        let replies = BufReader::new(node.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?).lines();
        let kept =
            self.executions.drain(..).zip(replies).try_for_each(|(execution, reply)| {
                match serde_json::from_str::<Option<String>>(&reply?)? {
                    Some(log) => keep(execution, &log),
                    None => Ok(()),
                }
            });
        let status = node.wait()?;
        kept?;
        if status.success() { Ok(()) } else { Err(io::Error::other(format!("Node.js ended with {status}"))) }
    }
}
