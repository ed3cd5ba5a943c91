//! Readers for PE and Webcil images, ECMA-335 metadata, IL and portable PDB.
//!
//! Everything borrows the file's bytes and decodes only what it is asked for, so that opening even the largest
//! assembly costs microseconds. No input makes a reader panic, and none is trusted for the size of an allocation.
//!
//! ```no_run
//! use stackmark_cil::{Container, Table, rows};
//!
//! let file = std::fs::read("App.dll")?;
//! let container = Container::parse(&file)?;
//! let metadata = container.metadata()?;
//! for token in metadata.tokens(Table::MethodDef) {
//!     let method = metadata.get::<rows::MethodDef>(token)?;
//!     let size = container.body(method.rva)?.map_or(0, |body| body.code.len());
//!     println!("{}: {size} bytes of IL", metadata.string(method.name)?);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod constant;
mod container;
mod error;
mod il;
mod metadata;
mod names;
mod pdb;
mod reader;
mod signature;

pub use constant::{ConstantValue, Decimal, LocalConstant};
pub use container::{CliHeader, Container, Directory, Format, PdbReference, Rva, Section, WEBCIL_MAGIC, Wrapper};
pub use error::{Error, Result};
pub use il::{Body, Clause, Handler, IlOffset, Instruction, Instructions, Opcode, Operand, Usage, Variable};
pub use metadata::{BlobIndex, GuidIndex, Metadata, Row, StringIndex, Table, Token, Tokens, rows};
pub use names::{Modules, Namer, with_arguments};
pub use pdb::{LocalName, LocalScope, Pdb, PdbId, SequencePoint, SourceRange};
pub use reader::Reader;
pub use signature::{ArrayShape, MethodSignature, Primitive, Type, element, write_compressed};
