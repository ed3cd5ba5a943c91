//! Compiles C# and CIL to self-contained WebAssembly modules with source maps.
//!
//! A program is compiled together with all that it reaches of the installed .NET runtime's class library. What is
//! native there comes from an overlay in C#, which also holds the collector and the first pass of exceptions.
//!
//! ```no_run
//! use stackmark_aot::{Options, build};
//!
//! let compiled = build("app.cs".as_ref(), &Options { optimize: true, ..Options::default() })?;
//! std::fs::write("app.wasm", &compiled.wasm)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module may use only those above it:
//
//   sdk       has Roslyn and MSBuild turn C# into assemblies
//   types     loads types and methods from assemblies, and lays them out
//   names     spells them as the source does
//   boundary  finds what the program exports and imports
//   reach     keeps the list of what the program needs
//   import    translates one routine, and adds what that mentions to the list
//   worklist  translates routines until the list has no new ones
//   image     gives addresses to the static data on the list
//   debug     writes the source map of the linked module
//   compile   runs those steps in order, and `build` puts the cache in front of it

mod boundary;
mod build;
mod compile;
mod debug;
mod error;
mod image;
mod import;
mod names;
mod options;
mod reach;
mod sdk;
mod state_machines;
mod types;
mod worklist;

pub use build::build;
pub use compile::Compiled;
pub use error::{Error, Result};
pub use options::{Inputs, Options};
pub use reach::UnsupportedCall;
pub use sdk::{SdkError, project_in};
