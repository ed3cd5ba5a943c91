//! The header and the sections that find and name methods, each with its reader and its writer.

pub mod entry_points;
pub mod functions;
pub mod gc_info;
pub mod header;
pub mod imports;
