//! A Fift assembler and a disassembler for TVM, with marks that take no bits.
//!
//! - [`assemble`] gives the cells that the official assembler gives, and a [`Place`] for every mark, word and block.
//! - [`disassemble`] writes text that assembles to the same hash; [`Listing`] and [`decode`] serve tools.
//! - [`strip_marks`] turns code with real `DEBUGMARK` instructions into clean code and places.
//!
//! ```
//! use stackmark_tvm_asm::{NodeId, Place, assemble, disassemble};
//!
//! let assembly = assemble("<{ 2 PUSHINT 7 MARK_LOC ADD }>c")?;
//! assert_eq!(assembly.marks()[0].place, Place::instruction(NodeId::ROOT, 8));
//! assert_eq!(assemble(&disassemble(&assembly.root)?)?.root, assembly.root);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assembly;
mod boc;
mod code;
mod decode;
mod dictionary;
mod disassemble;
mod encode;
mod error;
mod fift;
mod hash;
mod layout;
pub mod limits;
mod listing;
mod literal;
mod method_names;
mod place;
mod placement;
pub mod signal;
mod strip;
mod table;
mod tree;
mod writer;

pub use assembly::{Assembly, Block, Construct, Guard, Item, Linkage, Mark, Op, Procedure};
pub use boc::{BocError, looks_like_boc, read_boc};
pub use decode::{DecodeError, Instruction, Operand, decode};
pub use disassemble::disassemble;
pub use error::{Error, ErrorKind};
pub use fift::{assemble, assemble_by, assemble_with_real_marks, entry_point_id, words};
pub use hash::{HashError, parse_hash};
pub use layout::Rules;
pub use limits::LimitError;
pub use listing::{Listing, Method, Row, RowKind};
pub use method_names::{LEAST_NAMED_ID, get_method_id, known_method_name, method_name};
pub use place::{BitOffset, MarkId, NodeId, Place};
pub use strip::{StripError, Stripped, strip_marks};
pub use tree::CodeTree;
