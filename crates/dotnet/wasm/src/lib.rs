//! Runs and debugs Stackmark's WebAssembly modules on wasmtime.
//!
//! ```no_run
//! use stackmark_map::SourceMap;
//! use stackmark_wasm::{Invocation, Module};
//!
//! let map = SourceMap::from_json(&std::fs::read_to_string("app.map.json")?)?;
//! let module = Module::new(std::fs::read("app.wasm")?, map.into())?;
//! let finished = module.run(Invocation::new(vec!["app".into()], std::io::empty()), Vec::new())?;
//! println!("{}exit code {}", String::from_utf8_lossy(&finished.console), finished.ending.exit_code);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod control;
mod counting;
mod debuggee;
mod ending;
mod engine;
mod error;
pub mod export;
mod guest;
mod host;
mod invocation;
mod language;
mod library;
mod listing;
mod module;
mod replay;
mod run;
mod target;
mod traces;
mod values;

pub use debuggee::{Debuggable, Debuggee, GuestEvent, Watcher};
pub use ending::{Crash, Ending};
pub use error::Error;
pub use guest::Guest;
pub use host::{Console, Stream};
pub use invocation::Invocation;
pub use library::{ArgumentError, LibrarySession, RecordedInstance, SelectedCall};
pub use listing::Listing;
pub use module::Module;
pub use replay::{Aside, Compiling, Pacing, Refusal};
pub use run::Finished;
pub use target::{Stride, WasmMachine, WasmSession};
