//! What the exports need to know of a module: where its functions are, and what their locals hold.

use std::ops::Range;

use stackmark_map::UnitId;
use stackmark_r2r::{Definition, WasmFunction, WasmModule};
use wasm_encoder::CustomSection;
use wasmparser::{BinaryReader, FunctionBody, Operator, OperatorsReader, Parser, Payload, ValType};

use super::ExportError;

/// The local that holds the stack pointer, which is also the frame's address unless the method allocates stack.
const STACK_POINTER: u32 = 0;
/// The parameter in which a funclet gets its parent's frame.
pub(super) const PARENT_FRAME: u32 = 1;

pub(super) struct Function<'a> {
    /// The body's place in the file.
    pub range: Range<u32>,
    parameters: &'a [ValType],
    body: FunctionBody<'a>,
}

impl<'a> Function<'a> {
    pub fn of(module: &'a WasmModule<'a>, unit: UnitId) -> Result<Self, ExportError> {
        let definition = module.definition(WasmFunction(unit.0));
        let Definition { parameters, body, .. } = definition.ok_or(ExportError::Mismatch(unit.0))?;
        Ok(Self { range: body.range().start as u32..body.range().end as u32, parameters, body })
    }

    /// The local that holds a root's frame once its prolog has run. One that allocates stack copies it there.
    pub fn frame_local(&self) -> Result<u32, ExportError> {
        use Operator::*;
        let prolog = self.body.get_operators_reader()?.into_iter().filter(|operator| !matches!(operator, Ok(Nop)));
        Ok(match prolog.take(6).collect::<Result<Vec<_>, _>>()?[..] {
            [_, _, I32Sub, LocalTee { local_index: STACK_POINTER }, LocalSet { local_index }, ..]
            | [
                _,
                _,
                I32Sub,
                LocalSet { local_index: STACK_POINTER },
                LocalGet { local_index: STACK_POINTER },
                LocalSet { local_index },
            ] => local_index,
            _ => STACK_POINTER,
        })
    }

    /// The offset after the instruction at `offset`, if that only pushes a local or a constant.
    pub fn past_plain_push(&self, offset: u32) -> Option<u32> {
        use Operator::*;
        let code = BinaryReader::new(self.body.as_bytes().get(offset as usize..)?, offset as usize);
        let mut code = OperatorsReader::new(code);
        let pushes = matches!(
            code.read().ok()?,
            LocalGet { .. } | I32Const { .. } | I64Const { .. } | F32Const { .. } | F64Const { .. } | Nop
        );
        pushes.then(|| code.original_position() as u32)
    }

    /// How many bytes a local has, if it is a number.
    pub fn local_size(&self, local: u32) -> Option<u32> {
        let declared = self.body.get_locals_reader().ok()?.into_iter().map_while(Result::ok);
        let mut runs = self.parameters.iter().map(|&ty| (1, ty)).chain(declared);
        let mut end = 0_u32;
        let (_, ty) = runs.find(|&(count, _)| {
            end = end.saturating_add(count);
            local < end
        })?;
        match ty {
            ValType::I32 | ValType::F32 => Some(4),
            ValType::I64 | ValType::F64 => Some(8),
            ValType::V128 => Some(16),
            ValType::Ref(_) => None,
        }
    }
}

/// The module with these custom sections at its end, in place of any of the same names that follow its code. Nothing
/// else moves.
pub(super) fn with_sections(wasm: &[u8], sections: &[(&str, &[u8])]) -> Result<Vec<u8>, ExportError> {
    // The bytes are copied, since a section's size may be written longer than it need be.
    let (mut module, mut copied, mut after_code) = (Vec::with_capacity(wasm.len()), 0, false);
    for payload in Parser::new(0).parse_all(wasm) {
        let payload = payload?;
        let Some((_, range)) = payload.as_section() else { continue };
        after_code |= matches!(payload, Payload::CodeSectionStart { .. });
        let replaced =
            matches!(&payload, Payload::CustomSection(old) if sections.iter().any(|new| new.0 == old.name()));
        if !(replaced && after_code) {
            module.extend(wasm.get(copied..range.end).unwrap_or_default());
        }
        copied = range.end;
    }
    for &(name, data) in sections {
        wasm_encoder::Section::append_to(&CustomSection { name: name.into(), data: data.into() }, &mut module);
    }
    Ok(module)
}
