//! Turns the frames of a wasm stack trace into methods, files and lines.

use std::collections::BTreeSet;
use std::fmt;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use stackmark_backend::files::about;
use stackmark_map::file_name;
use stackmark_r2r::{Architecture, Error, Image, NoLine};
use stackmark_tools::SourcePlace;
use stackmark_tools::symbolication::{Mention, Reading, Symbol, Symbolication, TraceFrame};

use crate::DotnetBackend;
use crate::frames::{self, Frame};
use crate::images::{Images, NO_PDB};

/// A frame's function and line, as far as they are known, and the rest of what there is to say of it.
type Resolved = (Option<SourcePlace>, TraceFrame);

impl DotnetBackend {
    pub(crate) fn symbolicate_trace(&self, programs: &[PathBuf], trace: &str) -> Result<Symbolication> {
        let files = self.files();
        let images = self.built_images(&files, programs)?;
        for image in &images.opened {
            let (path, architecture) = (image.path().display(), image.layout().architecture);
            ensure!(architecture == Architecture::Wasm32, "{path}: the image is for {architecture}, not wasm");
        }

        let (mut symbols, mut warnings, mut start) = (Vec::new(), BTreeSet::new(), 0);
        for line in trace.split_inclusive('\n') {
            for frame in frames::parse(line.trim_end_matches('\n')) {
                let (place, frame) = resolve(&images, &frame, &mut warnings)?;
                let readings = Vec::from_iter(place.map(|place| Reading { map: None, frames: vec![place] }));
                symbols.push(Symbol {
                    start,
                    is_resolved: frame.binary.is_some(),
                    readings,
                    mention: Mention::Frame(frame),
                });
            }
            start += line.len();
        }
        ensure!(
            !symbols.is_empty(),
            "the input has no wasm frame like `wasm-function[10]:0x18a4` (V8) or `0: 0x18a4 - module!function` (wasmtime)"
        );
        let symbolication = Symbolication { text: trace.to_owned(), symbols, maps: Vec::new() };
        if !symbolication.has_resolved() {
            warnings.insert("none of the frames is in the images given".to_owned());
        }
        for warning in warnings {
            self.context.warn(warning);
        }
        Ok(symbolication)
    }
}

/// Whether the frame's module is called like the image, or has its size.
fn is_named_for(frame: &Frame<'_>, image: &Image<'_>) -> bool {
    let file = frame.module.split(['?', '#']).next().map_or("", file_name);
    let stem = image.path().file_stem().unwrap_or_default();
    stem == file.trim_end_matches(".wasm") || frame.module_size() == Some(image.container().file().len())
}

/// Whether the image has the frame's function at the frame's offset. A trace also has frames of the runtime's own
/// module, so an offset alone proves nothing.
fn holds(image: &Image<'_>, frame: &Frame<'_>) -> Result<bool, Error> {
    let module = image.wasm_module()?;
    Ok(module.function_at(frame.offset).is_some_and(|function| match frame.function {
        Some(stated) => stated == function,
        None => module.name(function) == frame.name || is_named_for(frame, image),
    }))
}

fn resolve(images: &Images<'_>, frame: &Frame<'_>, warnings: &mut BTreeSet<String>) -> Result<Resolved> {
    let mut holders = Vec::new();
    for image in &images.opened {
        holders.extend(about(image.path(), holds(image, frame))?.then_some(image));
    }
    if images.opened.iter().any(|image| is_named_for(frame, image)) {
        holders.retain(|image| is_named_for(frame, image));
    }
    let unresolved = |reason: &str| {
        let (function_index, offset) = (frame.function.map(|function| function.0), frame.offset.0);
        (None, TraceFrame { reason: Some(reason.into()), function_index, offset, ..TraceFrame::default() })
    };
    match holders[..] {
        [] => Ok(unresolved("the frame is in none of the images")),
        [image] => about(image.path(), resolve_in(image, frame, warnings)),
        _ => {
            warnings.insert("some frames fit several images; give only the one that ran".into());
            Ok(unresolved("the frame fits several images"))
        }
    }
}

fn resolve_in(image: &Image<'_>, frame: &Frame<'_>, warnings: &mut BTreeSet<String>) -> Result<Resolved, Error> {
    let path = image.path().display().to_string();
    let mut warn = |message: &dyn fmt::Display| warnings.insert(format!("{path}: {message}"));
    let size = image.container().file().len();
    if let Some(stated) = frame.module_size().filter(|&stated| stated != size) {
        warn(&format!(
            "the image has {size} bytes, and the trace seems to be of a module of {stated}: is it another build?"
        ));
    }
    let module = image.wasm_module()?;
    let function = module.function_at(frame.offset);
    let (function_index, offset) = (function.map(|function| function.0), frame.offset.0);
    let known = TraceFrame { binary: Some(path.clone()), function_index, offset, ..TraceFrame::default() };
    let Some(located) = image.locate(frame.offset)? else {
        let place =
            function.and_then(|function| module.name(function)).map(|name| SourcePlace::in_function(name.into()));
        return Ok((place, TraceFrame { reason: Some("this is a thunk, not a method".into()), ..known }));
    };
    let known = TraceFrame { funclet: located.funclet, intermediate_offset: located.il.map(|il| il.0), ..known };
    let place = SourcePlace::in_function(located.name);
    match located.source {
        Ok(at) => {
            let (file, line, column) = (Some(at.file), Some(at.line), Some(at.column));
            Ok((Some(SourcePlace { file, line, column, exact: at.exact, ..place }), known))
        }
        Err(reason) => {
            match reason {
                NoLine::Stripped => warn(&Error::Stripped),
                // Our own modules hold the class library, which never has one.
                NoLine::NoPdb if !image.is_own() => warn(&NO_PDB),
                _ => false,
            };
            Ok((Some(place), TraceFrame { reason: Some(reason.to_string()), ..known }))
        }
    }
}
