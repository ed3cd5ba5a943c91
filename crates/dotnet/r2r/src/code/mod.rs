//! A method's instructions, each with its native offset and its address in the file.
//!
//! This is the only bridge between the offsets in the debug information and those that an engine reports, and it is
//! crossed only where [`Image::offsets_map`] has tested it against the bounds.

mod native;
mod wasm;
mod wasm_module;
mod wasm_text;

use std::ops::Range;

use stackmark_cil::Rva;
use stackmark_map::{Position, UnitId};
pub use wasm_module::{Definition, WasmFunction, WasmModule};
pub use wasm_text::text as instruction_text;

use crate::contract::ValueType;
use crate::image::cached;
use crate::{Architecture, Bound, FunctionIndex, FunctionKind, IlPlace, Image, Method, NativeOffset, Result};

/// How many methods are tried to tell whether a whole module was rewritten.
const SAMPLE: u32 = 32;

/// Where code is as an engine or a debugger reports it: an offset into a wasm module's file, or an RVA.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Address(pub u32);

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

/// What a call instruction calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Call {
    /// Whatever this import cell holds.
    Cell(Rva),
    /// Something that the code alone does not show.
    Computed,
}

/// One instruction.
#[derive(Clone, Debug)]
pub struct Op {
    /// Where it is in the image.
    pub address: Address,
    /// Where the debug information takes it to be.
    pub native: NativeOffset,
    /// Its target, if it is a call.
    pub call: Option<Call>,
    /// How many wasm blocks it is in.
    pub depth: u32,
    /// Its mnemonic and operands; empty unless [`Detail::Text`] was asked for.
    pub text: String,
}

/// How much of each instruction to work out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Offsets and call targets.
    Offsets,
    /// Those and the text.
    Text,
}

/// The code of a root or a funclet.
#[derive(Clone, Debug)]
pub struct FunctionCode {
    /// Its unit in a source map: the wasm function's index, or in a PE image the root's [`FunctionIndex`].
    pub unit: UnitId,
    /// The address from which positions in that unit count: the wasm function's local declarations, or the root.
    pub origin: Address,
    /// The address after its last instruction.
    pub end: Address,
    /// The native offsets that it spans.
    pub range: Range<NativeOffset>,
    /// Its instructions.
    pub ops: Vec<Op>,
    /// The types of a wasm function's parameters and locals, in runs of one type: how many, and which.
    locals: Vec<(u32, Option<ValueType>)>,
    /// How many of them are parameters.
    pub parameter_count: u32,
}

impl FunctionCode {
    /// The position of an address in this function.
    pub fn position(&self, address: Address) -> Position {
        Position::at(self.unit, address.0.saturating_sub(self.origin.0))
    }

    /// The position of the first instruction at or after a native offset, or else of the function's end.
    pub fn position_from(&self, native: NativeOffset) -> Position {
        self.position(self.ops.get(self.ops.partition_point(|op| op.native < native)).map_or(self.end, |op| op.address))
    }

    /// The instruction that holds an address.
    pub fn op_holding(&self, address: Address) -> Option<&Op> {
        let index = self.ops.partition_point(|op| op.address <= address).checked_sub(1)?;
        self.ops.get(index).filter(|_| address < self.end)
    }

    /// The type of a wasm local; `None` if there is no such local, or it has a type that no variable can.
    pub fn local_type(&self, mut index: u32) -> Option<ValueType> {
        for &(count, ty) in &self.locals {
            match index.checked_sub(count) {
                Some(rest) => index = rest,
                None => return ty,
            }
        }
        None
    }

    fn has_boundary_at(&self, native: NativeOffset) -> bool {
        native == self.range.start
            || native == self.range.end
            || self.ops.binary_search_by_key(&native, |op| op.native).is_ok()
    }
}

/// The code of a method.
#[derive(Clone, Debug)]
pub struct Disassembly {
    /// The root, then the funclets.
    pub functions: Vec<FunctionCode>,
}

impl Disassembly {
    /// The native offset after the last instruction.
    pub fn end(&self) -> NativeOffset {
        self.functions.last().map_or(NativeOffset(0), |function| function.range.end)
    }

    /// Whether an instruction or a function starts or ends at a native offset.
    pub fn has_boundary_at(&self, native: NativeOffset) -> bool {
        let index = self.functions.partition_point(|function| function.range.end < native);
        self.functions.get(index).is_some_and(|function| function.has_boundary_at(native))
    }

    /// The funclets that do not start at a prolog bound.
    pub fn misplaced_funclets<'l>(&'l self, bounds: &'l [Bound]) -> impl Iterator<Item = &'l FunctionCode> {
        self.functions.iter().skip(1).filter(move |funclet| {
            let from = bounds.iter().skip(bounds.partition_point(|bound| bound.native < funclet.range.start));
            let mut at_start = from.take_while(|bound| bound.native == funclet.range.start);
            !bounds.is_empty() && !at_start.any(|bound| bound.il == IlPlace::Prolog)
        })
    }

    fn fits(&self, bounds: &[Bound]) -> bool {
        bounds.iter().all(|bound| self.has_boundary_at(bound.native))
            && self.misplaced_funclets(bounds).next().is_none()
    }
}

impl Image<'_> {
    /// Decodes a method's instructions.
    pub fn disassemble(&self, method: Method, detail: Detail) -> Result<Disassembly> {
        let functions = match self.layout().architecture {
            Architecture::Wasm32 => wasm::decode(self, method, detail)?,
            _ => native::decode(self, method, detail)?,
        };
        Ok(Disassembly { functions })
    }

    /// The root or funclet whose code holds an address.
    pub fn function_at(&self, address: Address) -> Result<Option<FunctionIndex>> {
        let functions = self.runtime_functions();
        if self.layout().architecture == Architecture::Wasm32 {
            let function = self.wasm_module()?.function_at(address);
            return Ok(function.map(|function| self.runtime_function_of(function)).transpose()?.flatten());
        }
        let Some(index) = functions.at_or_before(Rva(address.0))? else { return Ok(None) };
        let kind = self.runtime_function(index)?.kind;
        Ok(matches!(kind, FunctionKind::Native(code) if address.0 - code.rva.0 < code.size).then_some(index))
    }

    /// The root or funclet that a function of the wasm module is; `None` for a thunk.
    pub fn runtime_function_of(&self, function: WasmFunction) -> Result<Option<FunctionIndex>> {
        let (module, functions) = (self.wasm_module()?, self.runtime_functions());
        let mut rows = (0..functions.count()).map(FunctionIndex);
        Ok(rows.find(|&row| module.function_in_slot(functions.table_slot(row)) == Some(function)))
    }

    /// Whether the native offsets of a wasm method still describe its code: every bound is at an instruction, and
    /// every funclet at its prolog. After a tool such as `wasm-opt` they do not. A short method can pass by chance,
    /// so none is trusted in a module where more than a quarter of a sample fail.
    pub fn offsets_map(&self, disassembly: &Disassembly, bounds: &[Bound]) -> Result<bool> {
        if self.layout().architecture != Architecture::Wasm32 {
            return Ok(true);
        }
        let rewritten = || {
            let count = self.runtime_functions().count();
            let (mut tried, mut failed) = (0, 0);
            for function in (0..count).step_by(count.div_ceil(SAMPLE).max(1) as usize) {
                let method = self.method_of(FunctionIndex(function))?;
                tried += 1;
                failed += u32::from(!self.disassemble(method, Detail::Offsets)?.fits(&self.debug_info(method)?.bounds));
            }
            Ok(4 * failed > tried)
        };
        Ok(disassembly.fits(bounds) && !*cached(&self.rewritten, rewritten)?)
    }
}
