//! A Fift assembler and a disassembler for TVM, with marks that take no bits.
#![allow(dead_code)]

mod assembly;
mod boc;
mod decode;
mod dictionary;
mod error;
pub mod limits;
mod listing;
mod literal;
mod place;
mod table;
mod tree;

pub use assembly::{Assembly, Block, Construct, Guard, Item, Linkage, Mark, Op, Procedure};
pub use boc::{BocError, looks_like_boc, read_boc};
pub use decode::{DecodeError, Instruction, Operand, decode};
pub use error::{Error, ErrorKind};
pub use limits::LimitError;
pub use listing::{Listing, Method, Row, RowKind};
pub use place::{BitOffset, MarkId, NodeId, Place};
pub use tree::CodeTree;

/// Assembles Fift text.
pub fn assemble(_text: &str) -> Result<Assembly, Error> {
    Err(Error { line: 1, column: 1, kind: ErrorKind::Literal("the assembler is not written yet") })
}
