//! An image as the map and the code that `lookup` and `show` work on.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use self_cell::self_cell;
use stackmark_backend::files::about;
use stackmark_backend::{Focus, Inspected};
use stackmark_map::target::{Code, Finding, Instruction, TargetError};
use stackmark_map::{Position, SourceMap, file_name};
use stackmark_r2r::{Files, Image, ImageCode, Method};
use stackmark_tools::FileLine;

use crate::DotnetBackend;
use crate::images::NO_PDB;

/// An image borrows its files, and its code borrows the image. These two cells keep all three together.
type Decoded<'a> = Box<dyn Code + 'a>;

self_cell!(
    struct OwnedImage {
        owner: Files,
        #[not_covariant]
        dependent: Image,
    }
);

self_cell!(
    struct OwnedCode {
        owner: OwnedImage,
        #[covariant]
        dependent: Decoded,
    }
);

impl Code for OwnedCode {
    fn instructions(&self) -> Result<Vec<Instruction>, TargetError> {
        self.borrow_dependent().instructions()
    }

    fn address(&self, position: Position) -> String {
        self.borrow_dependent().address(position)
    }

    fn resolve(&self, address: &str) -> Result<Vec<Position>, TargetError> {
        self.borrow_dependent().resolve(address)
    }

    fn check(&self, map: &SourceMap) -> Vec<Finding> {
        self.borrow_dependent().check(map)
    }
}

impl DotnetBackend {
    /// Maps only the methods that `focus` is about, so that the answer takes no longer for a large image.
    pub(crate) fn inspect_image(&self, path: &Path, focus: Focus<'_>) -> Result<Inspected> {
        let image = OwnedImage::try_new(self.files(), |files| {
            anyhow::Ok(self.images(files, &[path.to_owned()])?.opened.swap_remove(0))
        })?;
        let (methods, map) = about(path, image.with_dependent(|_, image| self.map_in_focus(image, focus)))?;
        let code = OwnedCode::try_new(image, |image| {
            image.with_dependent(|_, image| ImageCode::new(image, &methods).map(|code| Box::new(code) as Decoded<'_>))
        });
        Ok(Inspected { map: map.into(), code: Box::new(about(path, code)?), is_narrowed: true })
    }

    /// The bytes of the file that holds an image's code, and a map of all of it.
    pub(crate) fn whole_image(&self, path: &Path) -> Result<(Vec<u8>, Arc<SourceMap>)> {
        let files = self.files();
        let images = self.images(&files, &[path.to_owned()])?;
        let (image, methods) = images.methods(None)?.swap_remove(0);
        let map = about(path, image.source_map(&methods))?;
        if map.marks.is_empty() {
            self.context.warn(format_args!("{}: {NO_PDB}", path.display()));
        } else if map.marks.iter().any(|mark| mark.approximate) {
            self.context
                .warn("lines are approximate, except at confirmed calls, and the export cannot say which those are");
        }
        Ok((image.container().file().to_vec(), map.into()))
    }

    fn map_in_focus(&self, image: &Image<'_>, focus: Focus<'_>) -> Result<(Vec<Method>, SourceMap)> {
        image.debug_table()?;
        let methods = select(image, focus)?;
        let map = image.source_map(&methods)?;
        if let Some(&first) = methods.first()
            && let Some(declaration) = image.declaration(first)?
            && declaration.pdb()?.is_none()
        {
            self.context.warn(format_args!("{}: {NO_PDB}", declaration.assembly.path.display()));
        }
        // `lookup` says so of each line, and a listing has no room to.
        if !matches!(focus, Focus::Place(_)) && map.marks.iter().any(|mark| mark.approximate) {
            self.context.warn("lines are approximate, except at confirmed calls: see `exact` in --json");
        }
        Ok((methods, map))
    }
}

fn select(image: &Image<'_>, focus: Focus<'_>) -> Result<Vec<Method>> {
    match focus {
        Focus::Everything => Ok(image.methods()?),
        Focus::Function(name) => {
            let methods = image.methods_named(name)?;
            ensure!(!methods.is_empty(), "no compiled method is named `{name}`");
            Ok(methods)
        }
        Focus::Place(place) => match place.parse() {
            Ok(FileLine { file, .. }) if !file.ends_with(']') => {
                let methods = image.methods_in_files(|path| file_name(path) == file_name(&file))?;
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
