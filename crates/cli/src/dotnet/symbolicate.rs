//! Turns the frames of a wasm stack trace into methods, files and lines.

use std::collections::BTreeSet;
use std::fmt;
use std::io::Write;

use anyhow::{Result, ensure};
use serde::Serialize;
use stackmark_map::file_name;
use stackmark_r2r::{Architecture, Error, Image, NoLine};
use stackmark_report::printable;

use super::frames::{self, Frame};
use super::{Images, NO_PDB};
use crate::input::about;
use crate::output::{self, Status};

#[derive(Default, Serialize)]
struct Symbol {
    function: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    exact: bool,
    funclet: Option<u32>,
    il_offset: Option<u32>,
    /// Why there is no line.
    reason: Option<String>,
    image: Option<String>,
    wasm_function: Option<u32>,
    offset: u32,
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "at {}", self.function.as_deref().unwrap_or("?"))?;
        self.funclet.iter().try_for_each(|funclet| write!(f, " [funclet {funclet}]"))?;
        if let Some((file, line)) = self.file.as_ref().zip(self.line) {
            write!(f, " in {file}:{line}{}", if self.exact { "" } else { ", approximate" })?;
        }
        self.reason.iter().try_for_each(|reason| write!(f, ", line unknown: {reason}"))?;
        let function = self.wasm_function.map_or(String::new(), |function| format!("wasm-function[{function}]:"));
        write!(f, " ({function}{:#x})", self.offset)
    }
}

/// Prints the trace with its frames resolved. Fails if none of them is in these images.
pub fn run(images: &Images<'_>, trace: &str, json: bool) -> Result<Status> {
    for image in &images.opened {
        let architecture = image.layout().architecture;
        ensure!(
            architecture == Architecture::Wasm32,
            "{}: the image is for {architecture}, not wasm",
            image.path().display()
        );
    }
    let lines: Vec<_> = trace.lines().map(|line| (line, frames::parse(line))).collect();
    ensure!(
        lines.iter().any(|(_, frames)| !frames.is_empty()),
        "the input has no wasm frame like `wasm-function[10]:0x18a4` (V8) or `0: 0x18a4 - module!function` (wasmtime)"
    );

    let mut out = output::stdout();
    let mut warnings = BTreeSet::new();
    let mut resolved_any = false;
    for (line, frames) in lines {
        let symbols = frames.iter().map(|frame| resolve(images, frame, &mut warnings)).collect::<Result<Vec<_>>>()?;
        let resolved = symbols.iter().any(|symbol| symbol.image.is_some());
        resolved_any |= resolved;
        if json {
            symbols.iter().try_for_each(|symbol| output::json_line(&mut out, symbol))?;
            continue;
        }
        // A joined trace stays as it is, above its frames, for the sake of the text between them.
        if !resolved || symbols.len() > 1 {
            writeln!(out, "{}", printable(line))?;
        }
        for symbol in symbols.iter().filter(|_| resolved) {
            writeln!(out, "    {}", printable(&symbol.to_string()))?;
        }
    }
    out.flush()?;
    warnings.extend((!resolved_any).then(|| "none of the frames is in the images given".to_owned()));
    warnings.iter().for_each(output::warn);
    Ok(Status::success_if(resolved_any))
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

fn resolve(images: &Images<'_>, frame: &Frame<'_>, warnings: &mut BTreeSet<String>) -> Result<Symbol> {
    let mut holders = Vec::new();
    for image in &images.opened {
        holders.extend(about(image.path(), holds(image, frame))?.then_some(image));
    }
    if images.opened.iter().any(|image| is_named_for(frame, image)) {
        holders.retain(|image| is_named_for(frame, image));
    }
    let unresolved = |reason: &str| Symbol {
        reason: Some(reason.into()),
        wasm_function: frame.function.map(|function| function.0),
        offset: frame.offset.0,
        ..Symbol::default()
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

fn resolve_in(image: &Image<'_>, frame: &Frame<'_>, warnings: &mut BTreeSet<String>) -> Result<Symbol, Error> {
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
    let mut symbol = Symbol {
        image: Some(path.clone()),
        wasm_function: function.map(|function| function.0),
        offset: frame.offset.0,
        ..Symbol::default()
    };
    let Some(located) = image.locate(frame.offset)? else {
        symbol.function = function.and_then(|function| module.name(function)).map(str::to_owned);
        return Ok(Symbol { reason: Some("this is a thunk, not a method".into()), ..symbol });
    };
    (symbol.function, symbol.funclet, symbol.il_offset) =
        (Some(located.name), located.funclet, located.il.map(|il| il.0));
    match located.source {
        Ok(at) => {
            Ok(Symbol { file: Some(at.file), line: Some(at.line), column: Some(at.column), exact: at.exact, ..symbol })
        }
        Err(reason) => {
            match reason {
                NoLine::Stripped => warn(&Error::Stripped),
                // Our own modules hold the class library, which never has one.
                NoLine::NoPdb if !image.is_own() => warn(&NO_PDB),
                _ => false,
            };
            Ok(Symbol { reason: Some(reason.to_string()), ..symbol })
        }
    }
}
