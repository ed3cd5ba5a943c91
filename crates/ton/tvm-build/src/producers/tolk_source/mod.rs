//! What the producers for Tolk learn from the sources: the parsed files, and an outline of each function.

pub(crate) mod files;
pub(crate) mod outline;
