//! Running our scripts with Node.js.
//!
//! They are written to files first. On Windows, Volta's `node` goes through `cmd.exe`, which cuts an argument at its
//! first line end, so a script cannot be passed with `--eval`.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use super::{Error, scratch};

/// The files of the `js` folder, by name.
pub(super) const SCRIPTS: &[(&str, &str)] = &[
    ("compile.cjs", include_str!("../../js/compile.cjs")),
    ("emscripten.cjs", include_str!("../../js/emscripten.cjs")),
    ("errors.cjs", include_str!("../../js/errors.cjs")),
    ("files.cjs", include_str!("../../js/files.cjs")),
    ("func.cjs", include_str!("../../js/func.cjs")),
    ("func-debug.cjs", include_str!("../../js/func-debug.cjs")),
    ("tact.cjs", include_str!("../../js/tact.cjs")),
    ("tolk.cjs", include_str!("../../js/tolk.cjs")),
    ("unpack.cjs", include_str!("../../js/unpack.cjs")),
];

/// Why a script gave no reply.
pub(super) enum Failure {
    NotStarted(Error),
    /// With the last line that it printed.
    Crashed(String),
}

/// Runs one of [`SCRIPTS`] in `folder` with `request` as its input, and gives its output.
pub(super) fn ask(script: &str, request: &str, folder: &Path) -> Result<Vec<u8>, Failure> {
    let scripts = scratch::folder_with(SCRIPTS).map_err(Failure::NotStarted)?;
    let cannot_run = |error| Failure::NotStarted(Error::spawning("node", "the compiler", error));
    let mut command = Command::new("node");
    if !folder.as_os_str().is_empty() {
        command.current_dir(folder);
    }
    let mut node = command
        .arg(scripts.path().join(script))
        // What a project has Node.js preload is for its own scripts, and could print into the reply.
        .env_remove("NODE_OPTIONS")
        // If we are part of a command that is being recorded, its hook comes back through PATH.
        .env("STACKMARK_OWN_COMPILATION", "1")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .map_err(cannot_run)?;
    if let Some(mut stdin) = node.stdin.take() {
        // If Node dies before it reads, its exit status and last words say more than the broken pipe does.
        let _ = stdin.write_all(request.as_bytes());
    }
    let output = node.wait_with_output().map_err(cannot_run)?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let printed = String::from_utf8_lossy(&output.stderr);
    Err(Failure::Crashed(match printed.lines().rfind(|line| !line.trim().is_empty()) {
        Some(last_words) => last_words.to_owned(),
        None => format!("Node.js ended with {}", output.status),
    }))
}
