//! A folder in which the binary runs.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use stackmark_testbed::{Ran, Run, node_packages, stackmark, workspace_root};
use tempfile::TempDir;

pub struct Project(TempDir);

impl Project {
    pub fn new() -> Self {
        Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap())
    }

    /// With the sources in one of the `examples` folders.
    pub fn of_example(folder: &str) -> Self {
        let project = Self::new();
        for file in fs::read_dir(workspace_root().join("examples").join(folder)).unwrap().flatten() {
            if file.path().extension().is_some_and(|extension| extension == "tolk") {
                fs::copy(file.path(), project.path(file.file_name())).unwrap();
            }
        }
        project
    }

    /// With the relay contract's code and map, and two recordings of it, `shard-1.rec` and `shard-2.rec`.
    pub fn of_shards() -> Self {
        let (project, formats) = (Self::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats"));
        for name in ["relay.boc", "relay.map.json"] {
            fs::copy(formats.join(name), project.path(name)).unwrap();
        }
        for name in ["shard-1.rec", "shard-2.rec"] {
            fs::copy(formats.join("relay-1.rec"), project.path(name)).unwrap();
        }
        project
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    /// Runs the words of `line`, which must end with `status`.
    #[track_caller]
    pub fn run(&self, status: i32, line: &str) -> Ran {
        let mut stackmark = stackmark!().in_folder(&self.0);
        if line.split_whitespace().any(|word| word.ends_with(".tolk")) {
            stackmark = stackmark.with_pinned_compilers();
        }
        stackmark.line(line).env("NODE_PATH", node_packages()).run().ends(status)
    }

    #[track_caller]
    pub fn json(&self, status: i32, line: &str) -> Value {
        self.run(status, &line.replacen(' ', " --json ", 1)).json()
    }

    /// Checks that a command is refused with these words.
    #[track_caller]
    pub fn refuses(&self, line: &str, words: &str) {
        self.run(2, line).assert_refuses(words);
    }
}

/// The sum of one key over an array of objects.
pub fn sum(rows: &Value, key: &str) -> i64 {
    rows.as_array().unwrap().iter().map(|row| row[key].as_i64().unwrap()).sum()
}
