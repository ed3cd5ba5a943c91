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

mod build;
mod compile;
mod debug;
mod error;
mod image;
mod import;
mod reach;
mod sdk;
mod types;

pub use build::build;
pub use compile::{Compiled, Inputs, Options};
pub use error::{Error, Result};
pub use sdk::{SdkError, project_in};
