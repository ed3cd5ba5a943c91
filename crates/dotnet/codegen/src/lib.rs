//! An optimizer and WebAssembly back end that keeps every variable's location.
//!
//! A front end hands over a whole [`ir::Program`]. The optimizer rewrites its methods, and the linker writes them as a
//! module in ReadyToRun's wasm convention. Neither knows CIL beyond its offsets and variable numbers.
//!
//! ```
//! use stackmark_codegen::ir::*;
//!
//! // A program that exits with 6 * 7.
//! let mut program = Program { symbols: vec![STACK_TOP].into(), zeros: 20, ..Program::default() };
//! let exit = Method { parameters: vec![Ty::I32], import: Some("proc_exit".into()), ..Method::default() };
//! let exit = program.methods.add(exit);
//!
//! let mut body = Body::default();
//! let [six, seven, product] = [Ty::I32; 3].map(|ty| body.values.add(ty));
//! let code = [
//!     (Some(six), Op::Const(6)),
//!     (Some(seven), Op::Const(7)),
//!     (Some(product), Op::Binary(Binary::Mul, six, seven)),
//!     (None, Op::Call(Callee::Direct(exit), vec![product])),
//! ];
//! let instructions = code.map(|(result, op)| Instruction { result, op, origin: Origin::default() }).into();
//! body.blocks.add(Block { instructions, exit: Exit::Return(None), ..Block::default() });
//! body.instances.add(Instance { method: MethodId(1), call: None });
//! let main = Method { name: "Main".into(), body: Some(body), optimize: true, ..Method::default() };
//! let start = program.methods.add(main);
//! program.runtime = Runtime { start, throwers: [start; 4], directory: SymbolId(0) };
//!
//! stackmark_codegen::validate(&program)?;
//! stackmark_codegen::optimize(&mut program);
//! let linked = stackmark_codegen::link(&program, false)?;
//! // The module has `i32.const 42` and `call 0`.
//! assert!(linked.wasm.windows(4).any(|bytes| bytes == [0x41, 42, 0x10, 0]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod emit;
pub mod flow;
pub mod ir;
mod link;
mod optimize;
mod validate;

pub use link::{Error, Linked, link};
pub use optimize::optimize;
pub use validate::{Invalid, validate};
