//! A wasm module that frames may be of: whether a frame can be in it, and what it knows of that frame.

use std::path::PathBuf;

use stackmark_r2r::{Address, Error, Image, NoLine, WasmFunction, WasmModule};
use stackmark_tools::SourcePlace;
use stackmark_tools::symbolication::TraceFrame;
use stackmark_wasm::Module;

use super::symbol_file::{SymbolFile, stem};
use super::wasm_frames::WasmFrame;
use super::{Advice, Resolved};
use crate::images::NO_PDB;

const NO_OFFSET: &str = "the engine gives no offset";
const NO_NATIVE_NAMES: &str = "some functions have no name. Publish with -p:WasmEmitSymbolMap=true and keep \
                               dotnet.native.js.symbols, or with -p:WasmNativeStrip=false";
const NO_MAP: &str =
    "no map is beside it. For lines and inlined frames, name the module that `build` wrote, or its source";

pub struct Binary<'a> {
    /// The file that the user gave for it.
    pub path: PathBuf,
    pub code: Code<'a>,
}

pub enum Code<'a> {
    /// A ReadyToRun image. One of our own may also be there as a module with its map, which knows more.
    Compiled { image: Box<Image<'a>>, module: Option<Module> },
    /// Any other module, such as the runtime's own. At least one of its two files is there.
    Native { module: Option<WasmModule<'a>>, symbols: Option<SymbolFile> },
}

impl<'a> Binary<'a> {
    pub fn image(&self) -> Option<&Image<'a>> {
        match &self.code {
            Code::Compiled { image, .. } => Some(image),
            Code::Native { .. } => None,
        }
    }

    pub fn wasm(&self) -> Result<Option<&WasmModule<'a>>, Error> {
        match &self.code {
            Code::Compiled { image, .. } => image.wasm_module().map(Some),
            Code::Native { module, .. } => Ok(module.as_ref()),
        }
    }

    /// The name of the module's file, without the extension.
    pub fn stem(&self) -> String {
        match &self.code {
            Code::Native { module: None, symbols: Some(symbols) } => symbols.module_stem(),
            _ => stem(&self.path),
        }
    }

    /// The frame's function, if this module agrees with the frame's index, offset and name.
    pub fn function_of(&self, frame: &WasmFrame<'_>) -> Result<Option<WasmFunction>, Error> {
        let Some(wasm) = self.wasm()? else {
            return Ok(frame.function.filter(|&function| self.native_name(function).is_some()));
        };
        let function = match (frame.offset, frame.function, frame.name) {
            (Some(offset), ..) if wasm.can_stop_at(offset) => wasm.function_at(offset),
            (None, Some(function), _) => wasm.definition(function).map(|_| function),
            (None, None, Some(name)) => wasm.function_named(name),
            _ => None,
        };
        let Some(function) = function.filter(|&found| frame.function.is_none_or(|stated| stated == found)) else {
            return Ok(None);
        };
        let Some(stated) = frame.name else { return Ok(Some(function)) };
        if wasm.name(function).is_some_and(|name| stated.ends_with(name)) {
            return Ok(Some(function));
        }
        // With an index, a name comes from the name section, which a stripped copy of the module lacks.
        if frame.function.is_some() {
            return Ok((!wasm.has_name_section()).then_some(function));
        }
        // Without one, it may come from DWARF, which names the innermost of the inlined functions.
        let (places, _) = self.resolve(function, frame.offset, &mut Advice::new())?;
        let is_stated = |place: &SourcePlace| place.function.ends_with(stated);
        Ok((places.is_empty() || places.iter().any(is_stated)).then_some(function))
    }

    pub fn resolve(
        &self,
        function: WasmFunction,
        offset: Option<Address>,
        advice: &mut Advice,
    ) -> Result<Resolved, Error> {
        let path = self.path.display().to_string();
        let mut advise = |text: &str| _ = advice.insert(format!("{path}: {text}"));
        let (places, frame) = match &self.code {
            Code::Compiled { image, module: Some(module) } => in_mapped(image, module, function, offset)?,
            Code::Compiled { image, module: None } => in_image(image, function, offset, advise)?,
            Code::Native { .. } => match self.native_name(function) {
                Some(name) => named(Some(name), "this is native code"),
                None => {
                    advise(NO_NATIVE_NAMES);
                    named(None, "the module has no name for this function")
                }
            },
        };
        let (function_index, offset) = (Some(function.0), offset.map(|offset| offset.0));
        Ok((places, TraceFrame { binary: Some(path), function_index, offset, ..frame }))
    }

    fn native_name(&self, function: WasmFunction) -> Option<&str> {
        let Code::Native { module, symbols } = &self.code else { return None };
        let listed = symbols.as_ref().and_then(|symbols| symbols.name(function));
        listed.or_else(|| module.as_ref()?.name(function))
    }
}

/// A frame that has no line, for this reason.
fn named(name: Option<&str>, reason: &str) -> Resolved {
    let place = name.map(|name| SourcePlace::in_function(name.to_owned()));
    (Vec::from_iter(place), TraceFrame { reason: Some(reason.into()), ..TraceFrame::default() })
}

/// The method that a function is, or is a funclet of.
fn whole_function(image: &Image<'_>, function: WasmFunction, reason: &str) -> Result<Resolved, Error> {
    let Some(row) = image.runtime_function_of(function)? else {
        return Ok(named(Some(image.wasm_module()?.name(function).unwrap_or("?")), "this is a thunk, not a method"));
    };
    let method = image.method_of(row)?;
    let (places, frame) = named(Some(&image.method_name(method)?), reason);
    Ok((places, TraceFrame { funclet: (row.0 - method.root.0).checked_sub(1), ..frame }))
}

fn in_image(
    image: &Image<'_>,
    function: WasmFunction,
    offset: Option<Address>,
    mut advise: impl FnMut(&str),
) -> Result<Resolved, Error> {
    let Some(located) = offset.map(|offset| image.locate(offset)).transpose()?.flatten() else {
        return whole_function(image, function, NO_OFFSET);
    };
    if image.is_own() {
        advise(NO_MAP);
    }
    let (funclet, intermediate_offset) = (located.funclet, located.il.map(|il| il.0));
    let frame = TraceFrame { funclet, intermediate_offset, ..TraceFrame::default() };
    let place = SourcePlace::in_function(located.name);
    match located.source {
        Ok(at) => {
            let (file, line, column) = (Some(at.file), Some(at.line), Some(at.column));
            Ok((vec![SourcePlace { file, line, column, exact: at.exact, ..place }], frame))
        }
        Err(reason) => {
            match reason {
                _ if image.is_own() => {}
                NoLine::Stripped => advise(&Error::Stripped.to_string()),
                NoLine::NoPdb => advise(NO_PDB),
                _ => {}
            }
            Ok((vec![place], TraceFrame { reason: Some(reason.to_string()), ..frame }))
        }
    }
}

fn in_mapped(
    image: &Image<'_>,
    module: &Module,
    function: WasmFunction,
    offset: Option<Address>,
) -> Result<Resolved, Error> {
    let (map, wasm) = (module.map(), image.wasm_module()?);
    let start = wasm.definition(function).map(|definition| Address(definition.body.range().start as u32));
    let position = offset.or(start).and_then(|address| module.position(address.0));
    let mut places = position.map(|position| SourcePlace::at(map, position)).unwrap_or_default();
    if offset.is_none() {
        // Whatever is inlined at the function's start need not be where the frame is.
        places = Vec::from_iter(places.pop().map(|outermost| SourcePlace::in_function(outermost.function)));
    }
    if places.is_empty() {
        places.push(SourcePlace::in_function(wasm.name(function).unwrap_or("?").to_owned()));
    }
    let reason = match &places[0] {
        SourcePlace { line: Some(_), .. } => None,
        _ if offset.is_none() => Some(NO_OFFSET.to_owned()),
        SourcePlace { file: None, .. } => Some("this is library code".to_owned()),
        _ => Some(NoLine::Unmapped.to_string()),
    };
    // The tables add these two numbers. The map needs no assembly, so one that is missing or stale costs only them.
    let located = offset.and_then(|offset| image.locate(offset).ok().flatten());
    let (funclet, il) = located.map_or((None, None), |located| (located.funclet, located.il));
    Ok((places, TraceFrame { funclet, intermediate_offset: il.map(|il| il.0), reason, ..TraceFrame::default() }))
}
