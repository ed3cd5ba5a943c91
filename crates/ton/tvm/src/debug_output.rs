//! What the debugging instructions print. They change nothing else.

use tycho_vm::Stack;

use crate::corrections::Opcode;
use crate::entry::Printer;

const DUMPSTK: u32 = 0xfe00;
const STRDUMP: u32 = 0xfe14;
const DUMP: std::ops::RangeInclusive<u32> = 0xfe20..=0xfe2f;

/// Output stops here, so that printing in a runaway loop cannot fill the memory.
const MAX_OUTPUT: usize = 4 << 20;
const MAX_VALUE: usize = 4096;

/// Appends the line that `opcode` prints, if it prints one.
#[inline]
pub(crate) fn print(opcode: Opcode, stack: &Stack, output: &mut String) {
    if opcode.first(8) == DUMPSTK >> 8
        && output.len() < MAX_OUTPUT
        && let Some(line) = line(opcode.first(16), stack)
    {
        output.push_str(&line);
        output.push_str(if output.len() + 1 < MAX_OUTPUT { "\n" } else { "\n(further output is dropped)\n" });
    }
}

#[cold]
fn line(opcode: u32, stack: &Stack) -> Option<String> {
    let text = |value| Printer::notation(value, MAX_VALUE).0;
    Some(match opcode {
        DUMPSTK => {
            let shown = &stack.items[stack.depth().saturating_sub(255)..];
            format!("stack({} values): {}", stack.depth(), shown.iter().map(text).collect::<Vec<_>>().join(" "))
        }
        STRDUMP => match stack.items.last().and_then(|top| top.as_cell_slice()) {
            Some(slice) if slice.range().size_bits() % 8 == 0 => {
                let mut bytes = [0; 128];
                String::from_utf8_lossy(slice.apply().get_raw(0, &mut bytes, slice.range().size_bits()).ok()?).into()
            }
            _ => "s0 is not a slice of whole bytes".to_owned(),
        },
        _ if DUMP.contains(&opcode) => {
            let index = opcode as usize & 15;
            stack.fetch(index).map_or_else(|_| format!("s{index} is absent"), text)
        }
        _ => return None,
    })
}
