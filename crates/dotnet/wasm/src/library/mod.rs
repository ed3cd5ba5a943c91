//! Calls of a library's exports, from a recording or from the command line.
//!
//! Either is [a tape](stackmark_interop::tape), and a [`Player`] stands in for the host that the tape is of. Each
//! outermost call is one execution. The calls of an instance build on each other, so the state before one is found by
//! running those before it at full speed.

mod arguments;
mod instance;
mod live;
mod player;
mod session;
mod shown;

pub use arguments::ArgumentError;
pub(crate) use instance::Instance;
pub(crate) use live::{Live, define_imports};
pub(crate) use player::{Entry, Left, Player, Stopped};
pub use session::{LibrarySession, RecordedInstance, SelectedCall};
