//! The ways in which a map is refused.

use crate::FORMAT_VERSION;

/// Why some text or tables are not a source map.
#[derive(Debug, thiserror::Error)]
pub enum MapError {
    /// The text is not JSON, or not of a map's shape.
    #[error("not a Stackmark map: {0}")]
    Json(serde_json::Error),
    /// The JSON says that it is something else.
    #[error("not a Stackmark map: its `format` is not \"stackmark-map\"")]
    Foreign,
    /// The map was written in a format version that this build does not know.
    #[error("the map has format version {0}, and this Stackmark reads version {FORMAT_VERSION}")]
    Version(u64),
    /// The tables contradict each other.
    #[error("the map is damaged: {table}[{index}] {problem}")]
    Damaged {
        /// The table that holds the bad entry.
        table: &'static str,
        /// The entry.
        index: usize,
        /// What is wrong with it.
        problem: &'static str,
    },
}
