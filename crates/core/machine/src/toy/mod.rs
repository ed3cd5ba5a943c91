//! A toy target: the worked example for adding one, and the machine on which the tools are tested.
//!
//! Its language has one statement on a line, and one type: an integer without bounds. Expressions are in postfix order,
//! and consist of numbers, variables, operators and the names of functions. `#` starts a comment.
//!
//! | statement | does |
//! |---|---|
//! | `fun NAME PARAMETER…` | starts a function, which may call itself and those above it |
//! | `let NAME = EXPRESSION` | declares a variable, outside any block |
//! | `set NAME = EXPRESSION` | assigns to one |
//! | `drop` | takes the latest variable off the stack, as an optimizer would after its last use |
//! | `if EXPRESSION`, `while EXPRESSION` | opens a block that runs up to `end` |
//! | `assert EXPRESSION` | throws [`FAILED_ASSERTION`] if the value is 0 |
//! | `print EXPRESSION` | prints the value on a line |
//! | `return EXPRESSION` | leaves the function. Each function ends with one |
//!
//! Read the files in this order: `program.rs` (the instructions and `Code`), `assembler.rs` (the map), `machine.rs`,
//! `values.rs`, `language.rs` and `session.rs`.
//!
//! ```
//! use stackmark_machine::{conformance, toy};
//! use stackmark_map::target::{ExecutionId, Kind, Session};
//!
//! let program = toy::Program::assemble("square.toy", "fun main n\n  return n n *")?;
//! let session = toy::Calls::new(program, &[&[7]]);
//! let mut machine = session.start(ExecutionId(0))?;
//! machine.go_to(u64::MAX)?;
//! assert_eq!(machine.outcome().unwrap().results, [Kind::integer(49)]);
//! assert_eq!(conformance::check(&session), []);
//! # Ok::<(), stackmark_map::target::TargetError>(())
//! ```

mod assembler;
mod language;
mod machine;
mod program;
mod session;
mod values;

pub use machine::{ARITHMETIC_ERROR, FAILED_ASSERTION};
pub use program::Program;
pub use session::Calls;
