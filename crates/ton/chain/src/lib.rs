//! The clients for toncenter and the source verifier. No other crate opens a connection.
//!
//! [`fetch`] takes a hash, and gives the transactions of its chain of messages with all that they ran on. It believes
//! no reply: a cell is accepted only for its hash, and a transaction only if running it again gives that transaction's
//! hash. The [`Verifier`] gives sources, which its caller must compile before it believes them.
//!
//! ```no_run
//! use stackmark_chain::{Extent, Reference, ServiceOptions, Services, Settings, fetch};
//!
//! let named: Reference = "rbAmjuZ24byoihRIcgoFAythNvkd4MW9+pkXaVLikDI=".parse()?;
//! let services = Services::choose(&ServiceOptions::default(), |name| std::env::var(name).ok())?;
//! let settings = Settings { timeout: std::time::Duration::from_secs(30), cache: None, listener: &|_| {} };
//! let chain = fetch(&services.nodes, &named.hash, Extent::Chain, &settings)?;
//! println!("{} transactions", chain.transactions.len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod http;
mod links;
mod official;
mod previous_blocks;
mod rebuild;
mod reference;
pub mod replies;
mod service;
mod store;
mod toncenter;
mod trace;
mod verifier;

use std::path::PathBuf;
use std::time::Duration;

pub use error::Error;
pub use links::Gap;
pub use rebuild::Rebuilt;
pub use reference::{Reference, ReferenceError};
pub use service::{Service, ServiceOptions, Services};
pub use trace::{Chain, Extent, fetch};
pub use verifier::{Bundle, SourceFile, Verifier};

/// What all clients of one fetch have in common.
pub struct Settings<'a> {
    /// How long one request may take.
    pub timeout: Duration,
    /// The folder of Stackmark's cache. Without it, nothing is kept.
    pub cache: Option<PathBuf>,
    /// Hears how the work goes.
    pub listener: &'a dyn Fn(Event),
}

/// Something that a waiting user may want to know.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A line of text.
    Note(String),
    /// How far some work has got.
    Progress {
        /// The work, as in `fetching`.
        doing: &'static str,
        /// How many transactions are done.
        done: usize,
        /// How many there are.
        total: usize,
    },
    /// A request is about to be made. One transaction can take dozens.
    Request,
}

impl Settings<'_> {
    fn note(&self, text: String) {
        (self.listener)(Event::Note(text));
    }

    fn progress(&self, doing: &'static str, done: usize, total: usize) {
        (self.listener)(Event::Progress { doing, done, total });
    }
}
