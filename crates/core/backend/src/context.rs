//! Where work is done, and who hears of it.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Something to tell the user while work goes on. A library prints nothing itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Notice {
    /// What is being done, or what a compiler said.
    Note(String),
    /// Something that may make a result other than the user expects.
    Warning(String),
    /// How far some long work has got.
    Progress {
        /// The work, as in `replaying`.
        doing: &'static str,
        /// How many items are done.
        done: usize,
        /// How many there are.
        total: usize,
    },
}

/// The folder in which work is done, and the listener to its notices.
#[derive(Clone)]
pub struct Context {
    folder: PathBuf,
    listener: Arc<dyn Fn(Notice) + Send + Sync>,
}

impl Context {
    /// Relative paths start at `folder`. If that is empty, they are left to the operating system.
    pub fn new(folder: impl Into<PathBuf>, listener: impl Fn(Notice) + Send + Sync + 'static) -> Self {
        Self { folder: folder.into(), listener: Arc::new(listener) }
    }

    /// The folder, as it was given.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The folder, from the root of the file system.
    pub fn absolute_folder(&self) -> std::io::Result<PathBuf> {
        // An empty path is no folder to the operating system, and a `.` at the end is dropped again.
        Ok(std::path::absolute(self.folder.join("."))?.components().collect())
    }

    /// The path by which to open a file that the user named.
    pub fn locate(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(path)
    }

    /// Passes on a [`Notice::Note`].
    pub fn note(&self, message: impl Display) {
        (self.listener)(Notice::Note(message.to_string()));
    }

    /// Passes on a [`Notice::Warning`].
    pub fn warn(&self, message: impl Display) {
        (self.listener)(Notice::Warning(message.to_string()));
    }

    /// Passes on a [`Notice::Progress`].
    pub fn progress(&self, doing: &'static str, done: usize, total: usize) {
        (self.listener)(Notice::Progress { doing, done, total });
    }
}
