//! Stackmark as a library: all that the `stackmark` command does, for programs of any target.
//!
//! A [`Driver`] finds out what an input is, hands it to the backend of its target, and runs the same tools on whatever
//! that opens. It prints nothing, and never looks at or changes the folder of the process if it is given one of its own.
//! `examples/coverage.rs` builds a contract, records its tests and prints their coverage.
//!
//! ```no_run
//! use stackmark_driver::{Context, CoverageOptions, Driver, Options, RunRequest};
//!
//! let driver = Driver::new(Context::new("my-project", |notice| eprintln!("{notice:?}")), Options::default());
//! let counted = driver.count(&RunRequest::of("stackmark.rec"), [])?;
//! let coverage = counted.coverage(&CoverageOptions::default())?;
//! stackmark_report::write_coverage(&mut std::io::stdout(), &coverage)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod classify;
mod count;
mod destination;
mod error;
mod listing;
mod program;
mod report;
mod run;
mod schemas;
mod targets;
mod verify;

pub use count::{Counted, CoverageOptions};
pub use destination::Destinations;
pub use error::Error;
pub use listing::Listed;
pub use program::Build;
pub use report::Reported;
pub use run::{Ran, Replays};
pub use schemas::{JsonSchema, json_schemas};
pub use stackmark_backend::{
    Context, ExportFormat, Exported, Focus, Inspected, Notice, Purpose, RunRequest, VerifyRequest, files,
};
pub use targets::*;
pub use verify::Verified;

/// Builds, runs, counts and verifies programs of every target that this build has.
pub struct Driver {
    context: Context,
    backends: Backends,
}

impl Driver {
    /// A driver that works in the context's folder, and builds and calls with these options.
    pub fn new(context: Context, options: Options) -> Self {
        Self { backends: Backends::new(&context, options), context }
    }

    /// Where it works, and who hears of it.
    pub fn context(&self) -> &Context {
        &self.context
    }
}
