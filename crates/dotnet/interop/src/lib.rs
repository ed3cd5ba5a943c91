//! What a C# library and its host agree on.
//!
//! The compiler describes a module's exports and imports in an [`Interface`]. From that come the JavaScript
//! [loader](loader()) and its [types](declarations()). On request the loader writes every value that crosses to a
//! [tape], and a [recording] holds such tapes for replay.

mod declarations;
mod interface;
mod loader;
pub mod recording;
pub mod tape;

pub use declarations::declarations;
pub use interface::{Convention, Export, Import, Interface, LOADER_IMPORTS, Parameter, Signature, Type, TypeKind};
pub use loader::{GENERATED, loader};

/// Why an interface or a recording cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A module's description of its exports is damaged.
    #[error("the module's list of exports is damaged: {0}")]
    Interface(String),
    /// The file does not start as a recording of a library does.
    #[error("it is not a recording of a C# library")]
    NoRecording,
    /// A later release wrote it.
    #[error("{what} has version {found}, and this build of Stackmark reads version {known}")]
    Version {
        /// The format.
        what: &'static str,
        /// The version in the file.
        found: u32,
        /// The one that is read.
        known: u32,
    },
    /// A recording is not as it was written.
    #[error("the recording is damaged: {0}")]
    Damaged(String),
}
