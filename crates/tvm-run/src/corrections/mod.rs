//! Where `tycho-vm` differs from TON's machine, and what runs in its place.
//!
//! One table covers the opcodes. An opcode that is not in it runs in `tycho-vm` untouched. One that is in it either
//! has its operands checked first, in TON's order, or is executed here. Each row is held to the official emulator by
//! the differential test.

mod addresses;
mod cells;
mod context;
mod control;
mod curves;
mod dictionary;
mod operands;
mod stack;

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use tycho_vm::{OwnedCellSlice, VmState};

use self::operands::Rule;
use crate::fault::{Flow, Raised};

const PREFIX_BITS: u16 = 24;
const INSTRUCTION_GAS: u64 = 10;

/// The start of the code that is left: up to 24 bits, which is enough to tell any instruction.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opcode {
    /// Padded with zeros.
    prefix: u32,
    bits: u16,
}

impl Opcode {
    #[inline]
    pub(crate) fn next_in(code: &OwnedCellSlice) -> Option<Self> {
        let bits = code.range().size_bits().min(PREFIX_BITS);
        let prefix = (bits > 0).then(|| code.apply().get_uint(0, bits))?.ok()?;
        Some(Self { prefix: (prefix as u32) << (PREFIX_BITS - bits), bits })
    }

    pub(crate) fn prefix(self) -> u32 {
        self.prefix
    }

    pub(crate) fn first(self, bits: u16) -> u32 {
        self.prefix >> (PREFIX_BITS - bits)
    }
}

/// Executes an instruction that is already paid for and skipped, given all of its bits.
type Handler = fn(&mut VmState<'_>, u32) -> Flow;

#[derive(Clone, Copy)]
enum Remedy {
    Check(Rule),
    Replace(Handler),
}

/// The instructions of one length whose bits are in a range.
struct Row {
    bits: u16,
    opcodes: RangeInclusive<u32>,
    remedy: Remedy,
}

impl Row {
    fn replace(bits: u16, opcodes: RangeInclusive<u32>, handler: Handler) -> Self {
        Self { bits, opcodes, remedy: Remedy::Replace(handler) }
    }

    fn prefixes(&self) -> Range<u32> {
        let padding = PREFIX_BITS - self.bits;
        self.opcodes.start() << padding..(self.opcodes.end() + 1) << padding
    }
}

pub(crate) struct Corrections {
    /// For each first byte, the rows that start with it, sorted by their prefixes.
    by_first_byte: Vec<Vec<(Range<u32>, u16, Remedy)>>,
}

impl Corrections {
    pub(crate) fn get() -> &'static Self {
        static TABLE: OnceLock<Corrections> = OnceLock::new();
        TABLE.get_or_init(|| {
            let mut rows: Vec<Row> =
                [operands::rows(), cells::rows(), addresses::rows(), context::rows(), control::rows(), curves::rows(), dictionary::rows()]
                    .into_iter()
                    .flatten()
                    .collect();
            rows.sort_by_key(|row| row.prefixes().start);
            let mut by_first_byte = vec![Vec::new(); 256];
            for (index, row) in rows.iter().enumerate() {
                let prefixes = row.prefixes();
                assert!(index == 0 || rows[index - 1].prefixes().end <= prefixes.start, "{prefixes:x?} has two rows");
                for byte in prefixes.start >> 16..=(prefixes.end - 1) >> 16 {
                    by_first_byte[byte as usize].push((prefixes.clone(), row.bits, row.remedy));
                }
            }
            Self { by_first_byte }
        })
    }

    /// Executes the instruction that starts with `opcode`.
    #[inline]
    pub(crate) fn execute(&self, vm: &mut VmState<'_>, opcode: Opcode) -> Flow {
        let rows = &self.by_first_byte[opcode.first(8) as usize];
        let row = rows.get(rows.partition_point(|(prefixes, ..)| prefixes.end <= opcode.prefix));
        match row.filter(|(prefixes, ..)| prefixes.start <= opcode.prefix) {
            Some(&(_, bits, Remedy::Replace(handler))) => {
                consume(vm, opcode, bits)?;
                return handler(vm, opcode.first(bits));
            }
            Some(&(_, bits, Remedy::Check(rule))) => {
                if let Err(raised) = rule.check(&vm.stack) {
                    consume(vm, opcode, bits)?;
                    return Err(raised.into());
                }
            }
            None => {}
        }
        Ok(vm.cp.lookup(opcode.prefix).exec(vm, opcode.prefix, opcode.bits)?)
    }
}

/// Pays for an instruction and moves past it.
fn consume(vm: &mut VmState<'_>, opcode: Opcode, bits: u16) -> Result<(), crate::fault::Fault> {
    vm.gas.try_consume(INSTRUCTION_GAS + u64::from(bits))?;
    if opcode.bits < bits {
        return Err(Raised::InvalidOpcode.into());
    }
    Ok(vm.code.range_mut().skip_first(bits, 0)?)
}
