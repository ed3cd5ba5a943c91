//! The instructions of a PE image, whose native offsets are plain distances from the root.

use iced_x86::{Decoder, DecoderOptions, Formatter, IntelFormatter, Mnemonic};
use stackmark_cil::Rva;
use stackmark_map::UnitId;

use super::{Address, Call, Detail, FunctionCode, Op};
use crate::{Architecture, Error, FunctionKind, Image, Method, NativeOffset, Result};

pub(super) fn decode(image: &Image<'_>, method: Method, detail: Detail) -> Result<Vec<FunctionCode>> {
    let mut functions: Vec<FunctionCode> = Vec::new();
    for index in method.functions() {
        let FunctionKind::Native(code) = image.runtime_function(index)?.kind else { continue };
        let bytes = image.container().bytes(code, "code")?;
        let start = code.rva.0;
        let end = start.checked_add(code.size).filter(|_| functions.last().is_none_or(|last| last.end.0 <= start));
        let end = end.ok_or_else(|| Error::malformed("RuntimeFunctions section", "its functions overlap"))?;
        let origin = functions.first().map_or(start, |root| root.origin.0);
        let op = |offset: usize, call, text| {
            let address = start + offset as u32;
            Op { address: Address(address), native: NativeOffset(address - origin), call, depth: 0, text }
        };

        let ops = if image.layout().architecture == Architecture::Arm64 {
            let word = |(index, word): (usize, &[u8; 4])| {
                let text = (detail == Detail::Text).then(|| format!(".inst {:#010x}", u32::from_le_bytes(*word)));
                op(4 * index, None, text.unwrap_or_default())
            };
            bytes.as_chunks().0.iter().enumerate().map(word).collect()
        } else {
            let bitness = 8 * image.layout().architecture.pointer_size();
            let mut formatter = (detail == Detail::Text).then(formatter);
            let instruction = |instruction: iced_x86::Instruction| {
                let mut text = String::new();
                formatter.iter_mut().for_each(|formatter| formatter.format(&instruction, &mut text));
                let cell =
                    instruction.is_ip_rel_memory_operand().then(|| Rva(instruction.ip_rel_memory_address() as u32));
                let call = match instruction.mnemonic() {
                    Mnemonic::Call => Some(cell.map_or(Call::Computed, Call::Cell)),
                    // A jump through a cell is a tail call.
                    Mnemonic::Jmp => cell.map(Call::Cell),
                    _ => None,
                };
                op((instruction.ip() as u32).wrapping_sub(start) as usize, call, text)
            };
            Decoder::with_ip(bitness, bytes, start.into(), DecoderOptions::NONE).into_iter().map(instruction).collect()
        };
        functions.push(FunctionCode {
            unit: UnitId(method.root.0),
            origin: Address(origin),
            end: Address(end),
            range: NativeOffset(start - origin)..NativeOffset(end - origin),
            ops,
            locals: Vec::new(),
            parameter_count: 0,
        });
    }
    Ok(functions)
}

fn formatter() -> IntelFormatter {
    let mut formatter = IntelFormatter::new();
    let options = formatter.options_mut();
    options.set_hex_prefix("0x");
    options.set_hex_suffix("");
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_space_after_operand_separator(true);
    formatter
}
