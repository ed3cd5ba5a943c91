//! The tests of a recorded suite.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// A test, and how it ended. One without a name stands for the hooks that a group of tests runs once, or for the top
/// level of a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Test {
    /// The test file, relative to where the suite was started.
    pub file: String,
    /// The test's name, after those of its groups. Absent for what runs before or after all tests.
    pub name: Option<String>,
    /// How many earlier tests of the file have the same name.
    pub occurrence: u32,
    /// How its last attempt ended. Absent if that is not known.
    pub status: Option<TestStatus>,
    /// What the runner said of its failure, without colours, and abridged if it was long.
    pub message: Option<Arc<str>>,
    /// The line of its file where it failed, if the runner told.
    pub line: Option<u32>,
}

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestStatus {
    /// It is green.
    Passed,
    /// It is red.
    Failed,
}

/// A part of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestStage {
    /// A hook that runs before, or the top level of the file.
    SetUp,
    /// The test's own function.
    Body,
    /// A hook that runs after.
    TearDown,
}

impl Test {
    /// Whether it is known to have failed.
    pub fn has_failed(&self) -> bool {
        self.status == Some(TestStatus::Failed)
    }

    /// Whether its file or name contains `text`, in upper or lower case, and whether it has failed if it must have.
    pub fn is_selected_by(&self, text: Option<&str>, only_failed: bool) -> bool {
        let is_in_name = |text: &str| self.to_string().to_lowercase().contains(&text.to_lowercase());
        (self.has_failed() || !only_failed) && text.is_none_or(is_in_name)
    }
}

impl TestStatus {
    /// Its name in all output.
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
        }
    }
}

impl TestStage {
    /// Its name in all output.
    pub fn name(self) -> &'static str {
        match self {
            Self::SetUp => "set-up",
            Self::Body => "body",
            Self::TearDown => "tear-down",
        }
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} › {}", self.file, self.name.as_deref().unwrap_or("(outside any test)"))?;
        match self.occurrence {
            0 => Ok(()),
            earlier => write!(f, " ({})", earlier + 1),
        }
    }
}
