//! A throwaway project, and the binary run in it.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use stackmark_testbed::{Ran, Run, node_packages, stackmark, workspace_root};
use tempfile::TempDir;

/// A folder to run in, with a cache of its own and no `node_modules` above it.
pub struct Project(TempDir);

impl Project {
    /// With no compiler of its own.
    pub fn bare(main: impl AsRef<[u8]>) -> Self {
        let project = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        project.write("main.tolk", main);
        project
    }

    /// With the testbed's packages for its `node_modules`.
    pub fn new(main: impl AsRef<[u8]>) -> Self {
        let project = Self::bare(main);
        symlink(node_packages(), project.path("node_modules")).unwrap();
        project
    }

    /// With the files of `examples/func`.
    pub fn with_func_example(self) -> Self {
        for file in fs::read_dir(workspace_root().join("examples/func")).unwrap().map(Result::unwrap) {
            self.write(file.file_name().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
        self
    }

    /// Puts one of the testbed's packages into `node_modules`, under its real name.
    pub fn install(&self, name: &str, package: &str) {
        let link = self.path("node_modules").join(name);
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(node_packages().join(package), link).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn stackmark(&self, args: &[&str]) -> Command {
        stackmark!().in_folder(&self.0).with_cache(self.path("cache")).command(args)
    }

    /// Runs the binary, which must end with `status`.
    #[track_caller]
    pub fn run(&self, args: &[&str], status: i32) -> Ran {
        self.stackmark(args).run().ends(status)
    }

    /// With only the project's `bin` folder on `PATH`, which has no Node.js.
    pub fn without_node(&self, args: &[&str]) -> Command {
        let mut command = self.stackmark(args);
        command.env("PATH", self.path("bin"));
        command
    }
}

/// Each frame of a failed run as `function file:line`, with `~` before a line that is not exact, then its variables.
pub fn frames(run: &Value) -> Vec<String> {
    let text = |value: &Value| value.as_str().unwrap_or("?").to_owned();
    let frame = |frame: &Value| {
        let doubt = if frame["exact"] == true { "" } else { "~" };
        let place = format!("{} {}:{doubt}{}", text(&frame["function"]), text(&frame["file"]), frame["line"]);
        let variables = frame["variables"].as_array().unwrap().iter();
        variables.fold(place, |line, it| format!("{line} {}={}", text(&it["name"]), text(&it["value"])))
    };
    run["backtrace"].as_array().unwrap().iter().map(frame).collect()
}

#[track_caller]
pub fn result(mut command: Command) -> Value {
    command.run().succeeds().json()["result"].take()
}
