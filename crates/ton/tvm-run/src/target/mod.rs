//! The traits of [`stackmark_map::target`] for TVM.

mod call;
mod checks;
mod code;
mod frames;
mod getters;
mod history;
mod language;
mod linking;
mod machine;
mod one_line;
mod part;
mod program;
mod resume;
mod run;
mod scalars;
mod values;

pub use call::{CallError, parse_arguments};
pub(crate) use getters::marks_of_getters;
pub use linking::{Linker, MapOf};
pub use machine::TvmMachine;
pub use program::{Program, ProgramError};
pub(crate) use run::COST_UNIT;
pub use run::Run;
pub(crate) use values::{
    Direction, Envelope, Header, incoming_message, storage_changes, stored_body, structs_with_opcode,
};
pub use values::{parse_typed, parse_typed_cell};
