//! Which state of a public repository a test's expectations are of.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::program;

/// Installing a project's packages rewrites these.
const NPM_FILES: [&str; 2] = [":(top,exclude)*package.json", ":(top,exclude)*package-lock.json"];

/// A commit of a public repository.
#[derive(Clone, Copy, Debug)]
pub struct Revision {
    /// As `owner/name`.
    pub repository: &'static str,
    /// The whole hash.
    pub commit: &'static str,
}

impl Revision {
    /// Fails unless `folder` is in a checkout of this commit, in which no file is edited. It may be a sparse one.
    #[track_caller]
    pub fn assert_checked_out(self, folder: &Path) {
        if let Err(difference) = self.compare(folder) {
            let Self { repository, commit } = self;
            panic!("this test's results are those of {repository} at {commit}, but {} {difference}", folder.display());
        }
    }

    /// Says how `folder` differs from what [`Self::assert_checked_out`] asks for.
    pub fn compare(self, folder: &Path) -> Result<(), String> {
        let head = git(folder, &["rev-parse", "HEAD"]).map_err(|said| format!("is no git checkout: {said}"))?;
        if head != self.commit {
            return Err(format!("is at {head}"));
        }
        let edited = git(folder, &[&["diff", "--name-only", "--diff-filter=M", "HEAD", "--"], &NPM_FILES[..]].concat());
        match edited.map_err(|said| format!("cannot be compared with it: {said}"))?.as_str() {
            "" => Ok(()),
            files => Err(format!("has edits in {}", files.replace('\n', ", "))),
        }
    }

    /// Writes a folder of the repository as it was at this commit, from the history of the checkout that `within` is
    /// in. `to` stands for the repository's root.
    #[track_caller]
    pub fn extract(self, within: &Path, folder: &str, to: &Path) {
        let Self { repository, commit } = self;
        fs::create_dir_all(to).expect("the target folder is writable");
        let archive = to.join("archive.tar");
        let root = git(within, &["rev-parse", "--show-toplevel"]);
        let output = format!("--output={}", archive.display());
        if let Err(said) = root.and_then(|root| git(root.as_ref(), &["archive", &output, commit, folder])) {
            panic!("this test needs {repository} at {commit} in the history of {}: {said}", within.display());
        }
        let unpacked = Command::new("tar").arg("-xf").arg(&archive).current_dir(to).status();
        assert!(unpacked.expect("the test needs tar on PATH").success());
    }
}

/// What git prints, or its complaint.
fn git(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    let ran = program("git").arg("-C").arg(folder).args(arguments).output().expect("git starts");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    if ran.status.success() { Ok(text(&ran.stdout)) } else { Err(text(&ran.stderr)) }
}
