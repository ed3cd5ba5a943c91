//! The primitive encodings from which the tables are built, each with its reader and its writer.

pub mod array;
pub mod bits;
pub mod hashtable;
pub mod nibble;
pub mod number;
