//! Opening ReadyToRun images.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use stackmark_aot::{Compiled, Inputs};
use stackmark_backend::files::{about, has_extension, read_text};
use stackmark_r2r::{Descriptor, Error, Files, Image, Method, Options};

use crate::program::is_csharp_source;
use crate::{DotnetBackend, ImageOptions};

pub(crate) const NO_PDB: &str = "no PDB is embedded in the assembly or beside it; name one with --pdb";

/// The images that some paths stand for.
pub(crate) struct Images<'a> {
    pub opened: Vec<Image<'a>>,
    /// How many files were passed over for holding no ReadyToRun code.
    pub skipped: usize,
}

impl DotnetBackend {
    pub(crate) fn files(&self) -> Files {
        Files::in_folder(self.context.folder())
    }

    /// Opens files, and the `.dll` and `.wasm` files of folders. A published app mixes images with plain assemblies
    /// and native code, so those are passed over as long as one image is left.
    pub(crate) fn images<'a>(&self, files: &'a Files, paths: &[PathBuf]) -> Result<Images<'a>> {
        self.images_with(files, paths, &self.image_options(files)?)
    }

    /// As [`Self::images`], where a C# source or project stands for the module that it builds.
    pub(crate) fn built_images<'a>(&self, files: &'a Files, paths: &[PathBuf]) -> Result<Images<'a>> {
        let mut options = self.image_options(files)?;
        for source in paths.iter().filter(|path| is_csharp_source(path)) {
            let Compiled { wasm, inputs, .. } = stackmark_aot::build(source, &self.shipping().compiler_options())?;
            files.insert(source, wasm);
            options.assemblies.extend(assembly_folders(&inputs));
        }
        self.images_with(files, paths, &options)
    }

    pub(crate) fn image_options(&self, files: &Files) -> Result<Options> {
        let ImageOptions { pdbs, assemblies, descriptor } = self.options.images.clone();
        let descriptor = descriptor.map(|path| about(&path, read_descriptor(&files.locate(&path)))).transpose()?;
        Ok(Options { pdbs, assemblies, descriptor })
    }

    fn images_with<'a>(&self, files: &'a Files, paths: &[PathBuf], options: &Options) -> Result<Images<'a>> {
        use stackmark_cil::Error::{NoPayload, NotManaged};

        let mut opened: Vec<Image<'a>> = Vec::new();
        let mut skipped = Vec::new();
        for path in expand(files, paths, &["dll", "wasm"])? {
            match Image::open(files, &path, options) {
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

        for pdb in options.pdbs.iter().filter(|path| !files.locate(path).is_dir()) {
            let verdicts = opened.iter().map(|image| image.check_pdb(pdb));
            about(pdb, verdicts.reduce(Result::or).unwrap_or(Ok(())))?;
        }
        Ok(Images { opened, skipped: skipped.len() })
    }
}

/// The folders of the assemblies that a module was compiled from.
pub(crate) fn assembly_folders(inputs: &Inputs) -> impl Iterator<Item = PathBuf> {
    [inputs.application.parent(), inputs.overlay.parent(), Some(&inputs.framework)]
        .into_iter()
        .flatten()
        .map(PathBuf::from)
}

fn read_descriptor(path: &Path) -> Result<Descriptor> {
    Ok(Descriptor::from_json(&read_text(path).context("no data descriptor")?)?)
}

/// Puts those files of each folder that have one of the extensions in its place.
pub(crate) fn expand(files: &Files, paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let mut expanded = Vec::new();
    for path in paths {
        if !files.locate(path).is_dir() {
            expanded.push(path.clone());
            continue;
        }
        let first = expanded.len();
        for entry in about(path, fs::read_dir(files.locate(path)))? {
            let entry = about(path, entry)?;
            if entry.path().is_file() && has_extension(&entry.path(), extensions) {
                expanded.push(path.join(entry.file_name()));
            }
        }
        expanded[first..].sort();
    }
    Ok(expanded)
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
