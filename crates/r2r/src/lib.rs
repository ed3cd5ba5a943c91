//! ReadyToRun tables, read and written, and their source maps.
