//! A corpus that is not at its revision is noticed. This needs git, and so must be able to show as ignored.

use std::fs;
use std::process::ExitCode;

use stackmark_testbed::{Revision, Run, program, run_trials, trials};

fn another_commit_or_an_edit_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let (root, inner) = (folder.path(), folder.path().join("tests"));
    let git = |arguments: &[&str]| program("git").args(arguments).current_dir(root).run().succeeds().stdout;
    let commit_with = |text| {
        for name in ["tests/a.tolk", "package.json"] {
            fs::write(root.join(name), text).unwrap();
        }
        git(&["add", "."]);
        git(&["-c", "user.name=test", "-c", "user.email=", "commit", "--no-gpg-sign", "-m", text]);
        Revision { repository: "a/b", commit: git(&["rev-parse", "HEAD"]).leak().trim() }
    };
    fs::create_dir(&inner).unwrap();
    git(&["init"]);
    let (old, new) = (commit_with("old"), commit_with("new"));
    assert_eq!(old.compare(&inner), Err(format!("is at {}", new.commit)));

    fs::write(root.join("package.json"), "installed").unwrap();
    assert_eq!(new.compare(&inner), Ok(()));
    fs::write(inner.join("a.tolk"), "edited").unwrap();
    assert_eq!(new.compare(&inner), Err("has edits in tests/a.tolk".into()));

    old.extract(&inner, "tests", &root.join("then"));
    assert_eq!(fs::read_to_string(root.join("then/tests/a.tolk")).unwrap(), "old");
}

fn main() -> ExitCode {
    run_trials(trials![another_commit_or_an_edit_is_named])
}
