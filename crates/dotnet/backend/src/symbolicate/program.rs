//! The files that a trace is resolved against: modules that an engine ran, and assemblies that a runtime ran.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use stackmark_backend::files::{about, has_extension};
use stackmark_cil::Error::{NoPayload, NotManaged};
use stackmark_r2r::{Architecture, Assembly, Error, Files, Image, Options, WasmModule};
use stackmark_wasm::Module;

use super::Advice;
use super::binaries::{Binary, Code};
use super::symbol_file::SymbolFile;
use crate::DotnetBackend;
use crate::images::expand;
use crate::program::is_csharp_source;

/// All that `--with` stands for.
#[derive(Default)]
pub struct TracedProgram<'a> {
    pub binaries: Vec<Binary<'a>>,
    pub assemblies: Vec<Assembly<'a>>,
}

impl DotnetBackend {
    pub(super) fn traced_program<'a>(
        &self,
        files: &'a Files,
        paths: &[PathBuf],
        has_wasm_frames: bool,
        advice: &mut Advice,
    ) -> Result<TracedProgram<'a>> {
        let options = self.image_options(files)?;
        let (mut program, mut symbol_files, mut for_processor) = (TracedProgram::default(), Vec::new(), None);
        for path in expand(files, paths, &["dll", "wasm", "symbols"])? {
            if has_extension(&path, &["symbols"]) {
                symbol_files.push(about(&path, SymbolFile::read(files, &path))?);
                continue;
            }
            // An assembly that is named by itself may be what a module was built from.
            let may_be_source = has_wasm_frames && paths.contains(&path) && has_extension(&path, &["dll"]);
            if is_csharp_source(&path) || may_be_source && self.is_plain_program(&path) {
                self.add_built(&mut program, files, &path, &options)?;
                continue;
            }
            match Image::open(files, &path, &options) {
                Ok(image) => {
                    if image.path() != path || !image.is_composite() {
                        program.assemblies.push(about(&path, Assembly::open(files, &path))?);
                    }
                    match image.layout().architecture {
                        Architecture::Wasm32 => self.add_image(&mut program, image)?,
                        architecture => for_processor = Some((path, architecture)),
                    }
                }
                Err(Error::IlOnly) => program.assemblies.push(about(&path, Assembly::open(files, &path))?),
                Err(Error::Format(NoPayload)) => {
                    let module = about(&path, files.read(&path).and_then(WasmModule::parse))?;
                    program.binaries.push(Binary { path, code: Code::Native { module: Some(module), symbols: None } });
                }
                Err(Error::Format(NotManaged)) if !paths.contains(&path) => {}
                Err(error) => return about(&path, Err(error)),
            }
        }
        program.add_symbols(files, symbol_files, advice)?;

        match for_processor {
            Some((path, architecture)) if has_wasm_frames && program.binaries.is_empty() => {
                bail!("{}: the image is for {architecture}, not wasm", path.display())
            }
            _ if program.binaries.is_empty() && program.assemblies.is_empty() => bail!("found no .dll or .wasm file"),
            _ => program.check_pdbs(files, &options.pdbs).map(|()| program),
        }
    }

    /// Adds the module that a source builds, and the assembly that it is made from.
    fn add_built<'a>(
        &self,
        program: &mut TracedProgram<'a>,
        files: &'a Files,
        source: &Path,
        options: &Options,
    ) -> Result<()> {
        let compiled = stackmark_aot::build(source, &self.compiler_options())?;
        let mut options = options.clone();
        options.assemblies.extend(crate::images::assembly_folders(&compiled.inputs));
        program.assemblies.push(about(source, Assembly::open(files, &compiled.inputs.application))?);

        // The module is not on disk, and an assembly that is its source has been read under its own path.
        let in_memory = source.join("module.wasm");
        files.insert(&in_memory, compiled.wasm.clone());
        let image = about(source, Image::open(files, &in_memory, &options))?;
        let module = Some(about(source, Module::new(compiled.wasm, compiled.map.into()))?);
        program.binaries.push(Binary { path: source.to_owned(), code: Code::Compiled { image: image.into(), module } });
        Ok(())
    }

    fn add_image<'a>(&self, program: &mut TracedProgram<'a>, image: Image<'a>) -> Result<()> {
        let path = image.path().to_owned();
        // Each component of a composite leads to the same image.
        if program.binaries.iter().any(|other| other.path == path) {
            return Ok(());
        }
        about(&path, image.check_descriptor())?;
        let module = (image.is_own() && self.has_map(&path)).then(|| self.runnable(&path)).transpose()?;
        program.binaries.push(Binary { path, code: Code::Compiled { image: image.into(), module } });
        Ok(())
    }
}

impl<'a> TracedProgram<'a> {
    /// Gives each native module its symbol file, which is among `given` or beside it. One that is left over stands for
    /// its module.
    fn add_symbols(&mut self, files: &Files, mut given: Vec<SymbolFile>, advice: &mut Advice) -> Result<()> {
        for Binary { path, code } in &mut self.binaries {
            let Code::Native { module: Some(module), symbols } = code else { continue };
            let found = match given.iter().position(|file| file.is_for(path)) {
                Some(index) => Some(given.remove(index)),
                None => SymbolFile::beside(files, path)?,
            };
            match found {
                Some(file) if file.function_count() != module.function_count() => {
                    let (file, module) = (file.path.display(), path.display());
                    advice.insert(format!("{file} is not used: it lists the functions of another build than {module}"));
                }
                found => *symbols = found,
            }
        }
        for file in given {
            let path = file.path.clone();
            self.binaries.push(Binary { path, code: Code::Native { module: None, symbols: Some(file) } });
        }
        Ok(())
    }

    /// Refuses a PDB file that the user names and that belongs to none of the assemblies.
    fn check_pdbs(&self, files: &Files, pdbs: &[PathBuf]) -> Result<()> {
        for pdb in pdbs.iter().filter(|path| !files.locate(path).is_dir()) {
            let of_assemblies = self.assemblies.iter().map(|assembly| assembly.check_pdb(files, pdb));
            let of_images = self.binaries.iter().filter_map(|binary| Some(binary.image()?.check_pdb(pdb)));
            about(pdb, of_images.chain(of_assemblies).reduce(Result::or).unwrap_or(Ok(())))?;
        }
        Ok(())
    }
}
