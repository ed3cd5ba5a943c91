//! The source map model of Stackmark, its JSON form, and the traits that a target implements.
//!
//! A [`SourceMap`] is plain, static data: producers resolve compiler events into [`Tables`] once, and no tool replays
//! them. The [`target`] traits are all that the tools know of a virtual machine.
//!
//! ```
//! use stackmark_map::*;
//!
//! let mut tables = Tables::new(Target::Other("toy".into()), "00".repeat(32), Producer::new("toy", "toyc", "1.0"));
//! let file = FileId::push(&mut tables.files, SourceFile::new("a.toy", "fun main() {}"));
//! let span = Span::new(file, LineColumn::new(1, 5), LineColumn::new(1, 9));
//! let function = FunctionId::push(&mut tables.functions, Function::new("main", Some(span)));
//! let scope = ScopeId::push(&mut tables.scopes, Scope { kind: ScopeKind::Function { function }, span: Some(span) });
//! let position = Position::at(UnitId(1), 8);
//! let mark = MarkId::push(&mut tables.marks, Mark::new(position, MarkKind::Entry, span, scope));
//! tables.sites.push(Site { position, scope: Some(scope), owner: Some(mark), stack_height: Some(0) });
//!
//! let map = SourceMap::from_json(&SourceMap::new(tables)?.to_json())?;
//! assert_eq!(map.source_frames(position)[0].span, Some(span));
//! assert_eq!(map.marks_on_line(file, 1), [mark]);
//! # Ok::<(), MapError>(())
//! ```

mod error;
mod json;
mod lookup;
mod model;
mod same_code;
pub mod target;
mod text;
pub mod twin;
mod validate;

pub use error::MapError;
pub use json::{FORMAT_VERSION, json_schema};
pub use lookup::{SourceFrame, SourceMap};
pub use model::*;
pub use same_code::SameCode;
pub use text::{Lines, decode_source};
