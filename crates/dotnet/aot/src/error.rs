//! Why a program cannot be compiled.

use std::fmt::Display;
use std::path::PathBuf;

use crate::sdk::SdkError;

/// A result with this crate's error.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a program cannot be compiled.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The SDK is missing, or Roslyn refused the source.
    #[error(transparent)]
    Sdk(#[from] SdkError),
    /// An assembly is damaged.
    #[error(transparent)]
    Cil(#[from] stackmark_cil::Error),
    /// A file cannot be read.
    #[error(transparent)]
    File(#[from] stackmark_r2r::Error),
    /// The module cannot be written.
    #[error(transparent)]
    Link(#[from] stackmark_codegen::Error),
    /// An assembly is for another major version of .NET.
    #[error("{} is for .NET {major}, which .NET 10 cannot run", path.display())]
    RuntimeVersion {
        /// The assembly.
        path: PathBuf,
        /// The version that it is for.
        major: u16,
    },
    /// A referenced assembly is neither the framework's nor beside the program.
    #[error("{wanted_by} refers to {file}, which is neither beside the program nor in the .NET runtime")]
    MissingAssembly {
        /// The file that was looked for.
        file: String,
        /// The name of the assembly that refers to it.
        wanted_by: String,
    },
    /// A referenced type or member is not in the assembly that should have it.
    #[error("{0}")]
    Missing(String),
    /// Metadata or IL breaks the rules of ECMA-335.
    #[error("invalid IL: {0}")]
    Invalid(String),
    /// A method uses something that has no counterpart in a module.
    #[error("{0} is not supported")]
    Unsupported(String),
    /// The program has more method instances than the limit.
    #[error("the program needs more than {limit} instances of methods, most of them of {method}")]
    TooLarge {
        /// The limit.
        limit: usize,
        /// The method with the most instances.
        method: String,
    },
    /// Nothing of the assembly could ever run.
    #[error("{} has no Main method and nothing to export: mark a static method with [JSExport]", .0.display())]
    NoEntryPoint(PathBuf),
    /// The host could not call a method that is marked for it.
    #[error("cannot export {method}: {why}")]
    Export {
        /// The method.
        method: String,
        /// What stands in the way.
        why: String,
    },
    /// A method could not call the function of the host's that it stands for.
    #[error("cannot import {method}: {why}")]
    Import {
        /// The method.
        method: String,
        /// What stands in the way.
        why: String,
    },
    /// Another error, in a file or a method.
    #[error("{place}: {error}")]
    Within {
        /// The file or method.
        place: String,
        /// What is wrong there.
        error: Box<Error>,
    },
}

impl Error {
    pub(crate) fn within(self, place: impl Display) -> Self {
        Self::Within { place: place.to_string(), error: self.into() }
    }

    pub(crate) fn invalid(why: &str) -> Self {
        Self::Invalid(why.into())
    }
}
