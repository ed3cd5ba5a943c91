//! ReadyToRun images: their tables, read and written; the wasm encoding contract; and their source maps.
//!
//! ```no_run
//! use stackmark_r2r::{Files, Image, Options};
//!
//! let files = Files::default();
//! let image = Image::open(&files, "App.wasm".as_ref(), &Options::default())?;
//! for method in image.methods()? {
//!     println!("{}", image.method_name(method)?);
//!     for record in image.debug_info(method)?.variables {
//!         println!("  {:?} is in {}", record.variable, image.home(record.location)?);
//!     }
//! }
//! # Ok::<(), stackmark_r2r::Error>(())
//! ```

mod code;
pub mod contract;
mod debug_info;
mod descriptor;
mod encoding;
mod error;
mod files;
mod image;
mod layout;
mod lines;
mod source_map;
mod tables;
mod verify;
mod writer;

pub use code::{
    Address, Call, Definition, Detail, Disassembly, FunctionCode, Op, WasmFunction, WasmModule, instruction_text,
};
pub use debug_info::{
    Bound, BoundFlags, DebugBlob, DebugInfo, DebugTable, IlPlace, NativeOffset, Register, StackSlot, VarLoc,
    VariableNumber, VariableRecord,
};
pub use descriptor::Descriptor;
pub use error::{Error, Result};
pub use files::{Files, without_fingerprint};
pub use image::{
    Assembly, Declaration, Home, Image, Method, OWN_COMPILER, Options, Place, Shape, Variable, VariableType,
};
pub use layout::{Architecture, Layout, Version};
pub use lines::{Located, NoLine, SourceLine};
pub use source_map::{ImageCode, Sources, source_text};
pub use tables::entry_points::{MethodReference, ModuleIndex};
pub use tables::functions::{FunctionIndex, FunctionKind, RuntimeFunction, RuntimeFunctions, VirtualIp, WasmUnwind};
pub use tables::gc_info::{GcBase, GcInfo, GcPlace, GcSlot};
pub use tables::header::{CoreHeader, Header, SectionId};
pub use tables::imports::{Fixup, Helper, ImportSection};
pub use verify::{Check, Finding, Verification};
pub use writer::{CompiledMethod, Component, Contents, ImageWriter, Payload, WrappedFunction, wrap};
