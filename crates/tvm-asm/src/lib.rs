//! A Fift assembler and a disassembler for TVM, with marks that take no bits.
#![allow(dead_code, unused_imports)]

mod assembly;
mod boc;
mod code;
mod decode;
mod dictionary;
mod encode;
mod error;
mod fift;
mod layout;
pub mod limits;
mod listing;
mod literal;
mod place;
mod placement;
mod table;
mod tree;
mod writer;

pub use assembly::{Assembly, Block, Construct, Guard, Item, Linkage, Mark, Op, Procedure};
pub use boc::{BocError, looks_like_boc, read_boc};
pub use decode::{DecodeError, Instruction, Operand, decode};
pub use error::{Error, ErrorKind};
pub use fift::{assemble, assemble_with_real_marks};
pub use limits::LimitError;
pub use listing::{Listing, Method, Row, RowKind};
pub use place::{BitOffset, MarkId, NodeId, Place};
pub use tree::CodeTree;
