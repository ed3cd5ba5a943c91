//! From an assembly to a module and its map.

use std::path::PathBuf;

use stackmark_map::SourceMap;
use stackmark_r2r::Files;

use crate::reach::Analysis;
use crate::types::Universe;
use crate::{Error, Result, debug, image};

/// The assemblies that a compilation starts from.
#[derive(Clone, Debug)]
pub struct Inputs {
    /// The program. Its PDB and the user's assemblies that it refers to lie beside it.
    pub application: PathBuf,
    /// The folder of the .NET 10 runtime's assemblies.
    pub framework: PathBuf,
    /// The compiled overlay, which supplies what is native in that runtime.
    pub overlay: PathBuf,
    /// The file names of the assemblies beside the program that come from NuGet packages.
    pub packages: Vec<String>,
}

/// How to compile.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    /// Whether to run the optimizer.
    pub optimize: bool,
    /// Whether to leave debug information out of the module. Its code is the same.
    pub strip: bool,
    /// Whether every allocation collects first, which shows up any reference that the collector cannot see.
    pub collect_always: bool,
    /// The folder that a relative program path starts from, and that diagnostics name files relative to. If it is
    /// empty, a relative path is left to the operating system.
    pub folder: PathBuf,
}

/// A compiled program.
#[derive(Debug)]
pub struct Compiled {
    /// The WASI module.
    pub wasm: Vec<u8>,
    /// Its source map.
    pub map: SourceMap,
    /// What will not work at run time, or in a debugger.
    pub warnings: Vec<String>,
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
    let mut analysis = Analysis::run(&universe, options.clone())?;
    let mut program = image::assemble(&mut analysis)?;
    if options.optimize {
        stackmark_codegen::optimize(&mut program);
    }
    let linked = stackmark_codegen::link(&program, options.strip)?;
    // The module has been written, and so names none of these.
    universe.load_unreached()?;
    let map = debug::source_map(&analysis, &program, &linked)?;
    Ok(Compiled { wasm: linked.wasm, map, warnings: analysis.warnings(), inputs: inputs.clone() })
}
