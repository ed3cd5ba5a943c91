//! What the producers for Tolk learn from the sources: the parsed files, an outline of each function, and the storage.

pub(crate) mod files;
pub(crate) mod loaders;
pub(crate) mod outline;
pub(crate) mod storage;
