//! Native offsets and call targets of wasm code.
//!
//! crossgen2's JIT writes every number that a relocation may patch as five bytes, and counts its offsets so. The
//! object writer then shrinks those numbers, and leaves the offsets as they were. A native offset is therefore the
//! distance from the root's size prefix with each such number counted as five bytes again. Other compilers' offsets
//! are taken to be exact.

use std::collections::HashMap;

use stackmark_cil::Rva;
use stackmark_map::UnitId;
use wasmparser::{Catch, Operator, RefType, ValType};

use super::{Address, Call, Detail, FunctionCode, Op, WasmModule, wasm_text};
use crate::contract::ValueType;
use crate::{Error, Image, Method, NativeOffset, Result};

const PADDED_LENGTH: u32 = 5;

pub(super) fn decode(image: &Image<'_>, method: Method, detail: Detail) -> Result<Vec<FunctionCode>> {
    let module = image.wasm_module()?;
    let repad = image.compiler().starts_with("Crossgen2");
    let mut functions = Vec::new();
    let mut native = 0_u32;
    for index in method.functions() {
        let function = module.function_in_slot(image.runtime_functions().table_slot(index));
        let Some((function, definition)) = function.and_then(|function| Some((function, module.definition(function)?)))
        else {
            return Err(Error::Inconsistent(format!(
                "runtime function {} has no function in the wasm module",
                index.0
            )));
        };
        let body = definition.body;
        let (origin, end) = (body.range().start as u32, body.range().end as u32);
        let mut locals: Vec<_> = definition.parameters.iter().map(|&ty| (1, value_type(ty))).collect();
        for run in body.get_locals_reader()? {
            locals.push(run.map(|(count, ty)| (count, value_type(ty)))?);
        }

        let start = NativeOffset(native);
        let mut reader = body.get_operators_reader()?;
        let prefix = if repad { PADDED_LENGTH } else { origin - definition.prefix.0 };
        native = native.saturating_add(prefix + (reader.original_position() as u32 - origin));
        let mut tracker = Tracker::default();
        let mut ops = Vec::new();
        let mut depth = 0_u32;
        while !reader.eof() {
            let address = reader.original_position() as u32;
            let operator = reader.read()?;
            let bytes =
                &body.as_bytes()[(address - origin) as usize..(reader.original_position() as u32 - origin) as usize];
            let padding = if repad { lost_padding(&operator, bytes, tracker.top) } else { 0 };
            depth = depth.saturating_sub(matches!(operator, Operator::End | Operator::Else).into());
            ops.push(Op {
                address: Address(address),
                native: NativeOffset(native),
                call: tracker.step(&operator, module),
                depth,
                text: if detail == Detail::Text { wasm_text::text(&operator) } else { String::new() },
            });
            depth += u32::from(opens_block(&operator));
            native = native.saturating_add(bytes.len() as u32 + padding);
        }
        functions.push(FunctionCode {
            unit: UnitId(function.0),
            origin: Address(origin),
            end: Address(end),
            range: start..NativeOffset(native),
            ops,
            locals,
            parameter_count: definition.parameters.len() as u32,
        });
    }
    Ok(functions)
}

fn value_type(ty: ValType) -> Option<ValueType> {
    match ty {
        ValType::I32 => Some(ValueType::I32),
        ValType::I64 => Some(ValueType::I64),
        ValType::F32 => Some(ValueType::F32),
        ValType::F64 => Some(ValueType::F64),
        ValType::V128 => Some(ValueType::V128),
        ValType::Ref(reference) => (reference == RefType::EXNREF).then_some(ValueType::ExnRef),
    }
}

fn opens_block(operator: &Operator<'_>) -> bool {
    use Operator::*;
    matches!(operator, Block { .. } | Loop { .. } | If { .. } | Else | TryTable { .. } | Try { .. })
}

/// The bytes that the object writer took out of an instruction, given the value that the one before it pushed.
fn lost_padding(operator: &Operator<'_>, bytes: &[u8], top: Option<Known>) -> u32 {
    // Every field of these instructions, the opcode aside, ends at a byte without its top bit.
    let mut fields = bytes[1..].split_inclusive(|byte| byte & 0x80 == 0);
    let lost = |field: Option<&[u8]>| field.map_or(0, |field| PADDED_LENGTH.saturating_sub(field.len() as u32));
    match operator {
        Operator::GlobalGet { .. }
        | Operator::GlobalSet { .. }
        | Operator::Call { .. }
        | Operator::ReturnCall { .. }
        | Operator::CallIndirect { .. }
        | Operator::ReturnCallIndirect { .. } => lost(fields.next()),
        Operator::I32Const { .. } if matches!(top, Some(Known::ImageBase | Known::TableBase)) => lost(fields.next()),
        // Its fields are the block type, the count, and for each catch its kind, perhaps a tag, and its label.
        Operator::TryTable { try_table } => {
            fields.nth(1);
            let catch = |catch: &Catch| {
                let tagged = matches!(catch, Catch::One { .. } | Catch::OneRef { .. });
                let (_kind, tag, _label) = (fields.next(), tagged.then(|| fields.next()).flatten(), fields.next());
                lost(tag)
            };
            try_table.catches.iter().map(catch).sum()
        }
        _ if top == Some(Known::ImageBase) && is_load(operator, bytes) => lost(fields.next_back()),
        _ => 0,
    }
}

fn is_load(operator: &Operator<'_>, bytes: &[u8]) -> bool {
    matches!(bytes, [0x28..=0x35, ..]) || matches!(operator, Operator::V128Load { .. })
}

/// A value whose origin is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Known {
    ImageBase,
    TableBase,
    /// A local that holds no import: perhaps the frame pointer.
    PlainLocal,
    /// The portable entry point that an import cell holds.
    EntryPoint(Rva),
    /// The table index at the start of that entry point.
    Target(Rva),
}

/// Follows an import cell's value to the call that uses it: through a local in optimized code, and through a frame
/// slot otherwise. It forgets everything where paths meet, so it misses some targets and mistakes none.
#[derive(Default)]
struct Tracker {
    top: Option<Known>,
    locals: HashMap<u32, Rva>,
    frame: HashMap<u64, Rva>,
}

impl Tracker {
    fn step(&mut self, operator: &Operator<'_>, module: &WasmModule<'_>) -> Option<Call> {
        let top = self.top.take();
        let entry_point = if let Some(Known::EntryPoint(cell)) = top { Some(cell) } else { None };
        match *operator {
            Operator::GlobalGet { global_index } if Some(global_index) == module.image_base => {
                self.top = Some(Known::ImageBase);
            }
            Operator::GlobalGet { global_index } if Some(global_index) == module.table_base => {
                self.top = Some(Known::TableBase);
            }
            Operator::LocalGet { local_index } => {
                self.top =
                    Some(self.locals.get(&local_index).map_or(Known::PlainLocal, |&cell| Known::EntryPoint(cell)));
            }
            Operator::LocalSet { local_index } => remember(&mut self.locals, local_index, entry_point),
            Operator::LocalTee { local_index } => {
                remember(&mut self.locals, local_index, entry_point);
                self.top = entry_point.map(Known::EntryPoint);
            }
            Operator::I32Store { memarg } => remember(&mut self.frame, memarg.offset, entry_point),
            Operator::I32Load { memarg } => {
                self.top = match top {
                    Some(Known::ImageBase) => {
                        u32::try_from(memarg.offset).ok().map(|cell| Known::EntryPoint(Rva(cell)))
                    }
                    Some(Known::PlainLocal) => self.frame.get(&memarg.offset).map(|&cell| Known::EntryPoint(cell)),
                    Some(Known::EntryPoint(cell)) if memarg.offset == 0 => Some(Known::Target(cell)),
                    _ => None,
                };
            }
            Operator::CallIndirect { .. } | Operator::ReturnCallIndirect { .. } => {
                // A slot is filled for one call. Kept longer, it could be taken for an object's field at that offset.
                self.frame.clear();
                return Some(if let Some(Known::Target(cell)) = top { Call::Cell(cell) } else { Call::Computed });
            }
            Operator::Call { .. } | Operator::ReturnCall { .. } => return Some(Call::Computed),
            Operator::End | Operator::Else | Operator::Loop { .. } => *self = Self::default(),
            _ => {}
        }
        None
    }
}

fn remember<K: Eq + std::hash::Hash>(places: &mut HashMap<K, Rva>, place: K, cell: Option<Rva>) {
    match cell {
        Some(cell) => places.insert(place, cell),
        None => places.remove(&place),
    };
}
