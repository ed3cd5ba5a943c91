//! From an assembly to a module and its map.

use stackmark_interop::Interface;
use stackmark_map::SourceMap;
use stackmark_r2r::Files;

use crate::types::Universe;
use crate::{Error, Inputs, Options, Result, UnsupportedCall, debug, image, worklist};

/// A compiled program.
#[derive(Debug)]
pub struct Compiled {
    /// The WASI module.
    pub wasm: Vec<u8>,
    /// Its source map.
    pub map: SourceMap,
    /// What the C# compiler warns of, and what will not work in a debugger.
    pub warnings: Vec<String>,
    /// What will not work at run time.
    pub unsupported: Vec<UnsupportedCall>,
    /// Whether it was compiled earlier, and taken from the cache.
    pub is_cached: bool,
    /// What it was compiled from. Its ReadyToRun tables refer to these assemblies.
    pub inputs: Inputs,
}

/// Compiles an assembly, with all that it reaches of the class library.
pub(crate) fn compile(inputs: &Inputs, options: &Options) -> Result<Compiled> {
    translate(inputs, options).map_err(|error| match error {
        // Damage that was found outside of any method.
        Error::Cil(_) | Error::Invalid(_) => {
            error.within(format_args!("{} or an assembly that it refers to", inputs.application.display()))
        }
        _ => error,
    })
}

fn translate(inputs: &Inputs, options: &Options) -> Result<Compiled> {
    let files = Files::in_folder(&options.folder);
    let universe = Universe::new(&files, inputs)?;
    let mut analysis = worklist::run(&universe, options)?;
    let mut program = image::assemble(&mut analysis)?;
    if options.optimize {
        stackmark_codegen::optimize(&mut program);
    }
    let mut linked = stackmark_codegen::link(&program, options.strip)?;
    if analysis.boundary.interface != Interface::default() {
        analysis.boundary.interface.clone().attach(&mut linked.wasm);
    }
    // The module has been written, and so names none of these.
    universe.load_unreached()?;
    let map = debug::source_map(&analysis, &program, &linked)?;
    Ok(Compiled {
        wasm: linked.wasm,
        map,
        warnings: analysis.warnings(),
        unsupported: analysis.unsupported_calls(),
        is_cached: false,
        inputs: inputs.clone(),
    })
}
