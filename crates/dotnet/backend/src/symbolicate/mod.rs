//! Turns the frames of a stack trace into methods, files and lines.
//!
//! A trace mixes frames that a wasm engine printed, frames that a .NET runtime printed, and lines that are neither.
//! No frame is given to a file unless the file agrees with all that the frame says.

mod assemblies;
mod binaries;
mod managed_frames;
mod owners;
mod program;
mod statement;
mod symbol_file;
mod wasm_frames;

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, bail};
use stackmark_tools::SourcePlace;
use stackmark_tools::symbolication::{Mention, Reading, Symbol, Symbolication, TraceFrame};

use self::assemblies::Assemblies;
use self::owners::Owners;
use crate::DotnetBackend;

/// The functions that a frame is in, innermost first, and the rest of what there is to say of it.
type Resolved = (Vec<SourcePlace>, TraceFrame);

/// What the user could give or publish to learn more. Each is said once, however many frames need it.
type Advice = BTreeSet<String>;

impl DotnetBackend {
    pub(crate) fn symbolicate_trace(&self, paths: &[PathBuf], trace: &str) -> Result<Symbolication> {
        let (mut wasm, mut managed, mut start) = (Vec::new(), Vec::new(), 0);
        for line in trace.split_inclusive('\n') {
            let frames = wasm_frames::parse(line.trim_end_matches('\n'));
            if frames.is_empty() {
                managed.extend(managed_frames::parse(line).map(|frame| (start, frame)));
            }
            wasm.extend(frames.into_iter().map(|frame| (start, frame)));
            start += line.len();
        }

        let (files, mut advice) = (self.files(), Advice::new());
        let program = self.shipping().traced_program(&files, paths, !wasm.is_empty(), &mut advice)?;
        if wasm.is_empty() && managed.is_empty() {
            bail!(
                "the input has no wasm frame like `wasm-function[10]:0x18a4` or `0: 0x18a4 - module!function`, and no \
                 .NET frame without a line, like `at Shop.Cart.Add(Item item)`"
            );
        }

        let mut symbols = Vec::new();
        let owners = Owners::new(&program.binaries, wasm.iter().map(|(_, frame)| frame), &mut advice)?;
        for (start, frame) in &wasm {
            symbols.push(symbol(*start, owners.resolve(frame, &mut advice)?));
        }
        if !managed.is_empty() {
            let assemblies = Assemblies::new(&files, &program.assemblies, &self.options.images.pdbs)?;
            let mut callee = None;
            for (start, frame) in &managed {
                symbols.push(symbol(*start, assemblies.resolve(frame, callee, &mut advice)?));
                callee = Some(frame);
            }
        }
        symbols.sort_by_key(|symbol| symbol.start);

        let symbolication = Symbolication { text: trace.to_owned(), symbols, maps: Vec::new() };
        if !symbolication.has_resolved() {
            self.context.warn("none of the frames is in the files given");
        }
        for line in advice {
            self.context.warn(line);
        }
        Ok(symbolication)
    }
}

fn symbol(start: usize, (places, frame): Resolved) -> Symbol {
    let is_resolved = !places.is_empty();
    let readings = if is_resolved { vec![Reading { map: None, frames: places }] } else { Vec::new() };
    Symbol { start, is_resolved, readings, mention: Mention::Frame(frame) }
}
