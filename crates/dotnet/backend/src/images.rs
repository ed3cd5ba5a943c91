//! Opening ReadyToRun images.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use stackmark_aot::Compiled;
use stackmark_backend::files::{about, has_extension, read_text};
use stackmark_r2r::{Descriptor, Error, Files, Image, Method, Options};

use crate::DotnetBackend;
use crate::program::is_csharp_source;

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
        self.images_with(files, paths, self.options.images.assemblies.clone())
    }

    /// As [`Self::images`], where a C# source or project stands for the module that it builds.
    pub(crate) fn built_images<'a>(&self, files: &'a Files, paths: &[PathBuf]) -> Result<Images<'a>> {
        let mut assemblies = self.options.images.assemblies.clone();
        for source in paths.iter().filter(|path| is_csharp_source(path)) {
            let Compiled { wasm, inputs, .. } = stackmark_aot::build(source, &self.shipping().compiler_options())?;
            files.insert(source, wasm);
            let folders = [inputs.application.parent(), inputs.overlay.parent(), Some(&inputs.framework)];
            assemblies.extend(folders.into_iter().flatten().map(PathBuf::from));
        }
        self.images_with(files, paths, assemblies)
    }

    fn images_with<'a>(&self, files: &'a Files, paths: &[PathBuf], assemblies: Vec<PathBuf>) -> Result<Images<'a>> {
        use stackmark_cil::Error::{NoPayload, NotManaged};

        let given = &self.options.images;
        let descriptor =
            given.descriptor.as_deref().map(|path| about(path, read_descriptor(&files.locate(path)))).transpose()?;
        let options = Options { pdbs: given.pdbs.clone(), assemblies, descriptor };
        let mut opened: Vec<Image<'a>> = Vec::new();
        let mut skipped = Vec::new();
        for path in expand(files, paths)? {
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

        for pdb in given.pdbs.iter().filter(|path| !files.locate(path).is_dir()) {
            let verdicts = opened.iter().map(|image| image.check_pdb(pdb));
            about(pdb, verdicts.reduce(Result::or).unwrap_or(Ok(())))?;
        }
        Ok(Images { opened, skipped: skipped.len() })
    }
}

fn read_descriptor(path: &Path) -> Result<Descriptor> {
    Ok(Descriptor::from_json(&read_text(path).context("no data descriptor")?)?)
}

/// Puts the `.dll` and `.wasm` files of each folder in its place.
fn expand(files: &Files, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut expanded = Vec::new();
    for path in paths {
        if !files.locate(path).is_dir() {
            expanded.push(path.clone());
            continue;
        }
        let first = expanded.len();
        for entry in about(path, fs::read_dir(files.locate(path)))? {
            let entry = about(path, entry)?;
            if entry.path().is_file() && has_extension(&entry.path(), &["dll", "wasm"]) {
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
