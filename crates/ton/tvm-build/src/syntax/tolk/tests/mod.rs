//! The parser, by itself and against the official compiler.

mod ranges;
mod shape;
