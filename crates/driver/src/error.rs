//! Why the driver cannot do what it is asked. A program that fails is not an error.

use std::path::PathBuf;

use stackmark_map::target::TargetError;
use stackmark_tools::CountError;

/// Why the driver cannot do what it is asked. [`files::explain`](crate::files::explain) gives it with its causes.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// No backend knows the input.
    #[error("cannot tell what {} is: expected {expected}", path.display())]
    UnknownInput {
        /// The input.
        path: PathBuf,
        /// The kinds of file that the backends know.
        expected: String,
    },
    /// Writing an output would lose something.
    #[error("{} is {what}, and will not be replaced: name another file for the output", path.display())]
    WouldReplace {
        /// The output.
        path: PathBuf,
        /// What is there.
        what: &'static str,
    },
    /// An option that is set by name has a bad value.
    #[error("option `{name}`: {reason}")]
    Setting {
        /// The option.
        name: String,
        /// What is wrong with the value.
        reason: anyhow::Error,
    },
    /// The request does not fit its input, or asks for something that is not there. The text says what.
    #[error("{0}")]
    Refused(String),
    /// A backend cannot read, build or write something.
    #[error(transparent)]
    Backend(#[from] anyhow::Error),
    /// A machine failed.
    #[error("{0}")]
    Target(#[from] TargetError),
    /// A run cannot be counted.
    #[error(transparent)]
    Count(#[from] CountError),
}
