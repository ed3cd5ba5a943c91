//! Running a command to its end, and checking how it ended.

use std::path::Path;
use std::process::{Command, ExitStatus, Output};
use std::time::{Duration, Instant};
use std::{fmt, mem};

use serde_json::Value;

use super::json::{json_subcommand, read_json};

/// When a process is taken to hang.
pub const PATIENCE: Duration = Duration::from_secs(600);

/// Runs a command to its end. That uses the command up, and replaces any streams that were set on it with pipes.
pub trait Run {
    /// Runs with no input, for at most [`PATIENCE`].
    #[track_caller]
    fn run(&mut self) -> Ran {
        self.run_with("", PATIENCE)
    }

    /// Runs with this standard input, and kills the process if it takes longer than `patience`.
    fn run_with(&mut self, input: &str, patience: Duration) -> Ran;
}

impl Run for Command {
    #[track_caller]
    fn run_with(&mut self, input: &str, patience: Duration) -> Ran {
        let invoked = Invoked::of(self);
        let command = mem::replace(self, Command::new("a command that has already run"));
        let start = Instant::now();
        let output = match snapbox::cmd::Command::from_std(command).stdin(input).timeout(patience).output() {
            Ok(output) => output,
            Err(error) => panic!("cannot start {}: {error}", invoked.text),
        };
        let hung = output.status.code().is_none() && start.elapsed() >= patience;
        Ran { hung, ..invoked.ended(output) }
    }
}

/// What must be known of a command after it has been used up.
struct Invoked {
    text: String,
    is_stackmark: bool,
    json_subcommand: Option<String>,
}

impl Invoked {
    fn of(command: &Command) -> Self {
        let program = Path::new(command.get_program());
        let is_stackmark = program.file_stem().is_some_and(|name| name == "stackmark");
        let json_subcommand = if is_stackmark { json_subcommand(command).map(str::to_owned) } else { None };
        let mut text = format!("{} {:?}", program.display(), command.get_args().collect::<Vec<_>>());
        if let Some(folder) = command.get_current_dir() {
            text += &format!(" in {}", folder.display());
        }
        Self { text, is_stackmark, json_subcommand }
    }

    #[track_caller]
    fn ended(self, output: Output) -> Ran {
        let streams = [&output.stdout, &output.stderr];
        let garbled = self.is_stackmark && streams.iter().any(|bytes| str::from_utf8(bytes).is_err());
        let [stdout, stderr] = streams.map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let json = self.json_subcommand.map(|subcommand| read_json(&subcommand, &stdout));
        let (status, exit) = (output.status.code(), output.status);
        Ran { status, stdout, stderr, command: self.text, exit, hung: false, garbled, json }
    }
}

/// A command that has ended. It displays as the command, its status and both streams, and each failed check shows that.
pub struct Ran {
    /// The exit code, or `None` if a signal ended the process.
    pub status: Option<i32>,
    /// Standard output.
    pub stdout: String,
    /// Standard error.
    pub stderr: String,
    command: String,
    exit: ExitStatus,
    hung: bool,
    /// Whether `stackmark` printed what is not UTF-8, which only damaged input can excuse.
    garbled: bool,
    json: Option<Vec<Value>>,
}

impl Ran {
    /// For a test that has to start the process itself, to give it other streams or to talk to it.
    #[track_caller]
    pub fn new(command: &Command, output: Output) -> Self {
        Invoked::of(command).ended(output)
    }

    /// The status as a shell gives it, which is 128 and the number for a signal, or `None` if the process hung.
    pub fn shell_status(&self) -> Option<i32> {
        if self.hung {
            return None;
        }
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&self.exit) {
            return Some(128 + signal);
        }
        self.status
    }

    /// Checks the exit code.
    #[track_caller]
    pub fn ends(self, status: i32) -> Self {
        self.assert_ends(status, &[]);
        self
    }

    /// Checks that the exit code is 0.
    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.ends(0)
    }

    /// Checks that the input was refused: the exit code is 2, and standard output is empty.
    #[track_caller]
    pub fn refuses(self) -> Self {
        assert!(self.stdout.is_empty(), "expected a refusal, with no output\n{self}");
        self.ends(2)
    }

    /// Checks as [`Self::refuses`] does, and gives the error without the progress and the warnings before it.
    #[track_caller]
    pub fn refusal(self) -> String {
        let ran = self.refuses();
        let Some(start) = ran.stderr.find("error: ") else { panic!("expected an error\n{ran}") };
        ran.stderr[start..].to_owned()
    }

    /// Checks as [`Self::refuses`] does, and that there is one error and `cause` is named.
    #[track_caller]
    pub fn assert_refuses(self, cause: &str) {
        let ran = self.refuses();
        ran.assert_warns(cause);
        assert!(ran.stderr.matches("error: ").count() == 1, "expected one error\n{ran}");
    }

    /// Checks the exit code, and that each text is in one of the streams.
    #[track_caller]
    pub fn assert_ends(&self, status: i32, texts: &[&str]) {
        assert!(self.status == Some(status), "expected status {status}\n{self}");
        assert!(!self.garbled, "expected UTF-8\n{self}");
        for text in texts {
            assert!(self.stdout.contains(text) || self.stderr.contains(text), "expected {text:?}\n{self}");
        }
    }

    /// Checks that standard output has this text.
    #[track_caller]
    pub fn assert_prints(&self, text: &str) {
        assert!(self.stdout.contains(text), "expected {text:?} on standard output\n{self}");
    }

    /// Checks that standard error has this text.
    #[track_caller]
    pub fn assert_warns(&self, text: &str) {
        assert!(self.stderr.contains(text), "expected {text:?} on standard error\n{self}");
    }

    /// Every value that `--json` printed.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.values().to_vec()
    }

    /// The value that `--json` printed, which must be the only one.
    #[track_caller]
    pub fn json(&self) -> Value {
        let [value] = self.values() else { panic!("expected one line of JSON\n{self}") };
        value.clone()
    }

    /// The last value that `--json` printed.
    #[track_caller]
    pub fn last_json(&self) -> Value {
        let [.., value] = self.values() else { panic!("expected a line of JSON\n{self}") };
        value.clone()
    }

    #[track_caller]
    fn values(&self) -> &[Value] {
        let Some(values) = &self.json else { panic!("this is no `stackmark` command with --json\n{self}") };
        values
    }
}

impl fmt::Display for Ran {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "command: {}", self.command)?;
        writeln!(out, "{}{}", self.exit, if self.hung { ", since it took too long" } else { "" })?;
        write_stream(out, "standard output", &self.stdout)?;
        write_stream(out, "standard error", &self.stderr)
    }
}

/// A trace can take megabytes, so the middle of a long stream is left out.
fn write_stream(out: &mut fmt::Formatter, name: &str, text: &str) -> fmt::Result {
    const KEPT_AT_EACH_END: usize = 10_000;
    writeln!(out, "--- {name}")?;
    if text.len() <= 2 * KEPT_AT_EACH_END {
        return write!(out, "{text}");
    }
    let head_end = text.floor_char_boundary(KEPT_AT_EACH_END);
    let tail_start = text.ceil_char_boundary(text.len() - KEPT_AT_EACH_END);
    write!(out, "{}\n[{} bytes left out]\n{}", &text[..head_end], tail_start - head_end, &text[tail_start..])
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_hang_is_told_from_a_signal() {
        let hung = Command::new("sleep").arg("1000").run_with("", Duration::ZERO);
        let killed = Command::new("sh").args(["-c", "kill -KILL $$"]).run();
        assert_eq!([hung.shell_status(), killed.shell_status(), killed.status], [None, Some(128 + 9), None]);
    }
}
