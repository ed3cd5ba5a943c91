//! What the commands do with ReadyToRun images and C# programs.

pub mod dump;
mod frames;
pub mod mapped;
mod records;
pub mod run;
pub mod symbolicate;
pub mod verify;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use stackmark_aot::Compiled;
use stackmark_r2r::{Descriptor, Error, Files, Image, Method, Options};

use crate::input::{about, has_extension, read_text};
use crate::program::{CSharpArgs, is_csharp_source};

const NO_PDB: &str = "no PDB is embedded in the assembly or beside it; name one with --pdb";

/// What an image does not say of itself.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "ReadyToRun images")]
pub struct ImageArgs {
    /// A portable PDB, or a folder of them [default: embedded in the image, or beside it]
    #[arg(long, value_name = "PATH")]
    pdb: Vec<PathBuf>,
    /// A folder with assemblies that were compiled into the image, which name its variables [default: beside it]
    #[arg(long, value_name = "DIR")]
    assemblies: Vec<PathBuf>,
    /// The runtime's data descriptor as JSON, which must agree on how wasm registers are packed
    #[arg(long, value_name = "FILE")]
    descriptor: Option<PathBuf>,
}

/// The images that some paths stand for.
pub struct Images<'a> {
    pub opened: Vec<Image<'a>>,
    /// How many files were passed over for holding no ReadyToRun code.
    pub skipped: usize,
}

impl ImageArgs {
    /// The files that were named.
    pub fn inputs(&self) -> Vec<PathBuf> {
        self.pdb.iter().chain(&self.descriptor).cloned().collect()
    }

    /// Opens files, and the `.dll` and `.wasm` files of folders. A published app mixes images with plain assemblies
    /// and native code, so those are passed over as long as one image is left.
    pub fn open<'a>(&self, files: &'a Files, paths: &[PathBuf]) -> Result<Images<'a>> {
        use stackmark_cil::Error::{NoPayload, NotManaged};

        let descriptor = self.descriptor.as_deref().map(|path| about(path, read_descriptor(path))).transpose()?;
        let options = Options { pdbs: self.pdb.clone(), assemblies: self.assemblies.clone(), descriptor };
        let mut opened: Vec<Image<'a>> = Vec::new();
        let mut skipped = Vec::new();
        for path in expand(paths)? {
            match Image::open(files, &path, &options) {
                // Each component of a composite leads to the same image.
                Ok(image) if opened.iter().any(|other| other.path() == image.path()) => {}
                Ok(image) => {
                    about(&path, image.check_descriptor())?;
                    opened.push(image);
                }
                Err(error @ (Error::IlOnly | Error::Format(NoPayload | NotManaged))) => skipped.push((path, error)),
                Err(error) => return about(&path, Err(error)),
            }
        }
        if opened.is_empty() {
            let Some((path, error)) = skipped.into_iter().next() else { bail!("found no .dll or .wasm file") };
            return about(&path, Err(error));
        }

        for pdb in self.pdb.iter().filter(|path| !path.is_dir()) {
            let verdicts = opened.iter().map(|image| image.check_pdb(pdb));
            about(pdb, verdicts.reduce(Result::or).unwrap_or(Ok(())))?;
        }
        Ok(Images { opened, skipped: skipped.len() })
    }

    /// As [`Self::open`], where a C# source or project stands for the module that it builds.
    pub fn build_and_open<'a>(&self, files: &'a Files, paths: &[PathBuf], csharp: &CSharpArgs) -> Result<Images<'a>> {
        let mut args = self.clone();
        for source in paths.iter().filter(|path| is_csharp_source(path)) {
            let Compiled { wasm, inputs, .. } = stackmark_aot::build(source, &csharp.options())?;
            files.insert(source, wasm);
            let folders = [inputs.application.parent(), inputs.overlay.parent(), Some(&inputs.framework)];
            args.assemblies.extend(folders.into_iter().flatten().map(PathBuf::from));
        }
        args.open(files, paths)
    }
}

fn read_descriptor(path: &Path) -> Result<Descriptor> {
    Ok(Descriptor::from_json(&read_text(path).context("no data descriptor")?)?)
}

fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let first = files.len();
        for entry in about(path, fs::read_dir(path))? {
            let file = about(path, entry)?.path();
            if file.is_file() && has_extension(&file, &["dll", "wasm"]) {
                files.push(file);
            }
        }
        files[first..].sort();
    }
    Ok(files)
}

impl<'a> Images<'a> {
    /// Each image with all of its methods, or with those of one name. All must have their debug information.
    pub fn methods(&self, name: Option<&str>) -> Result<Vec<(&Image<'a>, Vec<Method>)>> {
        let select = |image: &Image<'a>| {
            image.debug_table()?;
            name.map_or_else(|| image.methods(), |name| image.methods_named(name))
        };
        let selected = self.opened.iter().map(|image| Ok((image, about(image.path(), select(image))?)));
        let mut selected = selected.collect::<Result<Vec<_>>>()?;
        if let Some(name) = name {
            selected.retain(|(_, methods)| !methods.is_empty());
            ensure!(!selected.is_empty(), "no compiled method is named `{name}`");
        }
        Ok(selected)
    }
}
