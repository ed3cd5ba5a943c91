//! An image as the map and the code that `lookup` and `show` work on.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use stackmark_map::{SourceMap, file_name};
use stackmark_r2r::{Files, Image, ImageCode, Method};

use super::{ImageArgs, NO_PDB};
use crate::input::about;
use crate::output::warn;
use crate::program::{Focus, Mapped};

/// Maps only the methods that `focus` is about, so that the answer takes no longer for a large image.
pub fn open(args: &ImageArgs, path: &Path, focus: Focus<'_>) -> Result<Mapped> {
    // The code borrows the image, which borrows its files, and a command needs all three until it exits.
    let images = Box::leak(Box::new(args.open(Box::leak(Box::default()), &[path.to_owned()])?));
    let image = &images.opened[0];
    let open = || {
        image.debug_table()?;
        let methods = select(image, focus)?;
        let mapped =
            Mapped { map: image.source_map(&methods)?.into(), code: Box::new(ImageCode::new(image, &methods)?) };
        if let Some(declaration) = methods.first().map(|&method| image.declaration(method)).transpose()?.flatten()
            && declaration.pdb()?.is_none()
        {
            warn(format_args!("{}: {NO_PDB}", declaration.assembly.path.display()));
        }
        // `lookup` says so of each line, and a listing has no room to.
        if !matches!(focus, Focus::Place(_)) && mapped.map.marks.iter().any(|mark| mark.approximate) {
            warn("lines are approximate, except at confirmed calls: see `exact` in --json");
        }
        anyhow::Ok(mapped)
    };
    about(path, open())
}

/// The bytes of the file that holds an image's code, and a map of all of it.
pub fn whole(args: &ImageArgs, path: &Path) -> Result<(Vec<u8>, Arc<SourceMap>)> {
    let files = Files::default();
    let images = args.open(&files, &[path.to_owned()])?;
    let (image, methods) = images.methods(None)?.swap_remove(0);
    let map = about(path, image.source_map(&methods))?;
    if map.marks.is_empty() {
        warn(format_args!("{}: {NO_PDB}", path.display()));
    } else if map.marks.iter().any(|mark| mark.approximate) {
        warn("lines are approximate, except at confirmed calls, and the export cannot say which those are");
    }
    Ok((image.container().file().to_vec(), map.into()))
}

fn select(image: &Image<'_>, focus: Focus<'_>) -> Result<Vec<Method>> {
    match focus {
        Focus::Everything => Ok(image.methods()?),
        Focus::Function(name) => {
            let methods = image.methods_named(name)?;
            ensure!(!methods.is_empty(), "no compiled method is named `{name}`");
            Ok(methods)
        }
        Focus::Place(place) => match place.rsplit_once(':').filter(|(_, line)| line.parse::<u32>().is_ok()) {
            Some((file, _)) if !file.ends_with(']') => {
                let methods = image.methods_in_files(|path| file_name(path) == file_name(file))?;
                ensure!(!methods.is_empty(), "no PDB that was found puts a compiled method in {file}");
                Ok(methods)
            }
            _ => {
                let functions =
                    image.addresses(place, None)?.into_iter().filter_map(|at| image.function_at(at).transpose());
                functions.map(|function| Ok(image.method_of(function?)?)).collect()
            }
        },
    }
}
