//! As much of an editor as it takes to drive `stackmark dap`, and to see what that costs.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

/// A session that is stopped.
pub struct Editor {
    adapter: Child,
    output: BufReader<ChildStdout>,
    sent: u64,
    /// The id of the innermost frame.
    frame: Value,
}

impl Editor {
    /// Stops at the entry of the program that `launch` names.
    pub fn launch(mut adapter: Command, launch: &Value) -> Self {
        let mut adapter = adapter.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(adapter.stdout.take().unwrap());
        let mut editor = Self { adapter, output, sent: 0, frame: Value::Null };
        let mut launch = launch.clone();
        (launch["stopOnEntry"], launch["stopAtEnd"]) = (true.into(), true.into());
        editor.ask("initialize", json!({ "adapterID": "stackmark" }));
        editor.ask("launch", launch);
        editor.go("configurationDone", "entry");
        editor
    }

    /// Replaces the breakpoints of a file.
    pub fn set_breakpoints(&mut self, file: &Path, breakpoints: Value) {
        let set = self.ask("setBreakpoints", json!({ "source": { "path": file }, "breakpoints": breakpoints }));
        assert!(set["breakpoints"].as_array().unwrap().iter().all(|it| it["verified"] == true), "{set}");
    }

    /// Makes a request that moves, and then reads the frames and the locals. Gives the CPU seconds of it all.
    pub fn go(&mut self, command: &str, reason: &str) -> f64 {
        let before = self.cpu();
        self.ask(command, json!({ "threadId": 1 }));
        let stopped = self.receive(|message| message["event"] == "stopped");
        assert_eq!(stopped["body"]["reason"], reason, "after `{command}`");
        self.frame = self.ask("stackTrace", json!({ "threadId": 1, "levels": 20 }))["stackFrames"][0]["id"].take();
        let scopes = self.ask("scopes", json!({ "frameId": self.frame }));
        if let Some(locals) = scopes["scopes"].get(0) {
            self.ask("variables", json!({ "variablesReference": locals["variablesReference"] }));
        }
        self.cpu() - before
    }

    /// Lets the program run for so many CPU seconds, and pauses it. Gives the seconds on the wall that pausing took.
    pub fn run_and_pause(&mut self, seconds: f64) -> f64 {
        let end = self.cpu() + seconds;
        self.ask("continue", json!({ "threadId": 1 }));
        while self.cpu() < end {
            std::thread::sleep(Duration::from_millis(100));
        }
        let asked = Instant::now();
        self.go("pause", "pause");
        asked.elapsed().as_secs_f64()
    }

    pub fn evaluate(&mut self, expression: &str) -> String {
        let answer = self.ask("evaluate", json!({ "expression": expression, "frameId": self.frame }));
        answer["result"].as_str().unwrap().to_owned()
    }

    /// Waits for what the adapter does in the background.
    pub fn wait_until_idle(&self) {
        loop {
            let before = self.cpu();
            std::thread::sleep(Duration::from_millis(500));
            if self.cpu() == before {
                return;
            }
        }
    }

    /// The CPU seconds of the adapter's threads.
    pub fn cpu(&self) -> f64 {
        let mut nanoseconds = 0.0;
        for thread in fs::read_dir(format!("/proc/{}/task", self.adapter.id())).unwrap() {
            let times = fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap_or_default();
            nanoseconds += times.split(' ').next().and_then(|time| time.parse().ok()).unwrap_or(0.0);
        }
        nanoseconds / 1e9
    }

    pub fn peak_megabytes(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.adapter.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        peak.trim().trim_end_matches(" kB").parse::<u64>().unwrap() * 1024 / 1_000_000
    }

    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        self.sent += 1;
        let seq = self.sent;
        let request = json!({ "seq": seq, "type": "request", "command": command, "arguments": arguments }).to_string();
        write!(self.adapter.stdin.as_ref().unwrap(), "Content-Length: {}\r\n\r\n{request}", request.len()).unwrap();
        let mut response = self.receive(|message| message["request_seq"] == seq);
        assert_eq!(response["success"], true, "{response}");
        response["body"].take()
    }

    /// Drops the messages before the one that is wanted.
    fn receive(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        loop {
            let mut header = String::new();
            while !header.ends_with("\r\n\r\n") {
                assert_ne!(self.output.read_line(&mut header).unwrap(), 0, "the adapter has ended");
            }
            let mut content = vec![0; header.trim_start_matches("Content-Length:").trim().parse().unwrap()];
            self.output.read_exact(&mut content).unwrap();
            let message: Value = serde_json::from_slice(&content).unwrap();
            assert_ne!(message["body"]["category"], "stderr", "{message}");
            if is_wanted(&message) {
                return message;
            }
        }
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.adapter.kill();
        let _ = self.adapter.wait();
    }
}
