//! Projects of Acton, TON's toolchain for Tolk: their manifest, and the traces that their tests leave.
//!
//! Acton runs its tests in its own process, where no hook can reach. It can save a *bundle* of each test's
//! transactions, and a JUnit report of the outcomes. `record` asks it for both, and then makes a recording of them, as
//! any other command does of a folder of bundles.

mod bundle;
mod command;
mod config;
mod folder;
mod import;
mod junit;
mod pairing;
mod project;
mod record;
mod sources;

pub(crate) use command::TestCommand;
pub(crate) use folder::traces_in;
pub(crate) use project::{MANIFEST, Project};
