//! A whole program as a self-contained WASI module with ReadyToRun's tables.

mod memory;
mod module;
mod reach;
mod records;

use rayon::prelude::*;
use stackmark_r2r::{CompiledMethod, Contents, ImageWriter};

use crate::emit::{self, LinkedMethod, TABLE_BASE};
use crate::ir::{Body, FuncletId, MethodId, Program};

/// A module, and where the program's methods are in it.
#[derive(Clone, Debug)]
pub struct Linked {
    /// The module.
    pub wasm: Vec<u8>,
    /// The methods that can run, in the order of their code.
    pub methods: Vec<LinkedMethod>,
}

/// Why a program cannot be linked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A method that may run is neither defined nor imported.
    #[error("{0} may be called, and has no code")]
    NoBody(String),
    /// The static data takes so many bytes.
    #[error("{0} bytes of static data leave no room for a heap")]
    TooMuchData(usize),
    /// The tables cannot hold something.
    #[error(transparent)]
    Tables(#[from] stackmark_r2r::Error),
}

/// Writes the module. The same program always gives the same bytes.
///
/// `strip` leaves out the DebugInfo section, the entry points and the names, and changes nothing in the code section.
pub fn link(program: &Program, strip: bool) -> Result<Linked, Error> {
    let contents = reach::Contents::new(program)?;
    let compile = |(id, body, funclets): &(MethodId, &Body, Vec<FuncletId>)| {
        let mut emitted = emit::emit(program, &contents.indices, *id, body, funclets);
        let tables = CompiledMethod {
            entry_point: program.methods[*id].entry_point.clone().filter(|_| !strip),
            functions: emitted.functions.iter().map(|&(_, unwind)| unwind).collect(),
            gc_slots: std::mem::take(&mut emitted.gc_slots),
            debug: if strip { Default::default() } else { records::debug_info(program, body, &emitted.record) },
        };
        (emitted, tables)
    };
    let (emitted, methods): (Vec<_>, _) = contents.methods.par_iter().map(compile).unzip();

    let image = ImageWriter { methods, strip, ..ImageWriter::new(Contents::Composite(program.components.clone())) };
    let memory = memory::Memory::new(program, &contents, &emitted, image.installed(TABLE_BASE)?)?;
    let wasm = module::write(program, &contents, &emitted, memory, strip);
    Ok(Linked { wasm, methods: emitted.into_iter().map(|method| method.record).collect() })
}
