//! C# libraries: their loader in Node.js and Chromium, other hosts, and the replay of their calls.

mod building;
mod public;
mod replaying;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use stackmark_testbed::{Run, Trial, node_24, require_program, workspace_root};
use tempfile::TempDir;

use crate::{beside, folder_of, stackmark};

pub fn trials() -> Vec<Trial> {
    [building::trials(), public::trials(), replaying::trials()].into_iter().flatten().collect()
}

/// A copy of the files in a folder.
fn copy_of(folder: &Path) -> TempDir {
    let copy = folder_of(&[]);
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file()) {
        fs::copy(&file, copy.path().join(file.file_name().unwrap())).unwrap();
    }
    copy
}

/// The files beside this one, with `Kinds.cs` built, and `calls.rec` as the loader has saved it for `calls.mjs`.
fn kinds() -> &'static Path {
    static FOLDER: OnceLock<PathBuf> = OnceLock::new();
    FOLDER.get_or_init(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("библиотека a b");
        let _ = fs::remove_dir_all(&folder);
        fs::create_dir(&folder).unwrap();
        for entry in fs::read_dir(beside("libraries")).unwrap().flatten().filter(|entry| entry.path().is_file()) {
            fs::copy(entry.path(), folder.join(entry.file_name())).unwrap();
        }
        stackmark(&folder, "build Kinds.cs").run().succeeds();
        node_24().current_dir(&folder).args(["calls.mjs", "calls.rec"]).run().succeeds();
        folder
    })
}

fn example() -> TempDir {
    copy_of(&workspace_root().join("examples/shop"))
}

/// Runs `script` in the folder's page in Chromium, waits for its download in `saved`, and gives its variable `shown`.
fn visit(folder: &Path, script: &str, download: &str) -> String {
    require_program("chromium");
    node_24().current_dir(folder).arg(beside("libraries/visit.mjs")).args([script, download]).run().succeeds().stdout
}
