//! Drives the official Tolk compiler and turns its marks into a source map.

pub mod cache;
pub mod compiler;
pub mod export;
pub mod syntax;
