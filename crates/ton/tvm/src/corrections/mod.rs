//! Where `tycho-vm` differs from TON's machine, and what runs in its place.
//!
//! Three tables cover the opcodes. One tells which are too new for the run's version. One replaces instructions, always
//! or in some states. One checks operands in TON's order before `tycho-vm` sees them. An opcode in none runs untouched.
//! Each row is held to the official emulator, by the differential test and by its results at each version.

mod actions;
mod addresses;
mod cells;
mod children;
mod context;
mod continuations;
mod curves;
mod depth;
mod dictionary;
mod forwarding;
mod hashes;
mod jumps;
mod operands;
mod registers;
mod shifts;
mod sizes;
mod stack;
mod throws;
mod unassigned;

use std::ops::{Range, RangeInclusive};
use std::sync::OnceLock;

use tycho_vm::{OwnedCellSlice, VmState, VmVersion};

pub(crate) use self::jumps::{return_to_chain, returns_to_chain};
use self::operands::Rule;
use crate::fault::{Fault, Flow, Raised};
use crate::since;

const PREFIX_BITS: u16 = 24;
const INSTRUCTION_GAS: u64 = 10;

/// The start of the code that is left: up to 24 bits, which is enough to tell any instruction.
#[derive(Clone, Copy, Debug)]
pub struct Opcode {
    /// Padded with zeros.
    prefix: u32,
    bits: u16,
}

impl Opcode {
    /// The start of `code`, unless it has no bits left.
    #[inline]
    pub fn next_in(code: &OwnedCellSlice) -> Option<Self> {
        let bits = code.range().size_bits().min(PREFIX_BITS);
        let prefix = (bits > 0).then(|| code.apply().get_uint(0, bits))?.ok()?;
        Some(Self { prefix: (prefix as u32) << (PREFIX_BITS - bits), bits })
    }

    /// The first 24 bits, padded with zeros.
    #[inline]
    pub fn prefix(self) -> u32 {
        self.prefix
    }

    pub(crate) fn is_runvm(self) -> bool {
        matches!(self.first(16), 0xdb40..=0xdb50)
    }

    pub(crate) fn first(self, bits: u16) -> u32 {
        self.prefix >> (PREFIX_BITS - bits)
    }
}

/// Executes an instruction that is already paid for and skipped, given all of its bits.
type Handler = fn(&mut VmState<'_>, u32) -> Flow;

/// Whether an instruction needs its handler in this state.
type Condition = fn(&VmState<'_>, u32) -> bool;

#[derive(Clone, Copy)]
struct Replacement {
    handler: Handler,
    condition: Option<Condition>,
}

/// What to do about the instructions of one length whose bits are in a range.
#[derive(Clone)]
struct Row<Remedy = Replacement> {
    bits: u16,
    prefixes: Range<u32>,
    remedy: Remedy,
}

impl<Remedy> Row<Remedy> {
    fn new(bits: u16, opcodes: RangeInclusive<u32>, remedy: Remedy) -> Self {
        let padding = PREFIX_BITS - bits;
        Self { bits, prefixes: opcodes.start() << padding..(opcodes.end() + 1) << padding, remedy }
    }
}

impl Row {
    fn replace(bits: u16, opcodes: RangeInclusive<u32>, handler: Handler) -> Self {
        Self::new(bits, opcodes, Replacement { handler, condition: None })
    }

    fn when(mut self, condition: Condition) -> Self {
        self.remedy.condition = Some(condition);
        self
    }
}

/// For each first byte, the rows that start with it, in order.
struct Table<Remedy>(Vec<Vec<Row<Remedy>>>);

impl<Remedy: Clone> Table<Remedy> {
    fn new(mut rows: Vec<Row<Remedy>>) -> Self {
        rows.sort_by_key(|row| row.prefixes.start);
        let mut by_first_byte = vec![Vec::new(); 256];
        let mut covered = 0;
        for row in rows {
            assert!(covered <= row.prefixes.start, "{:x?} has two rows", row.prefixes);
            covered = row.prefixes.end;
            for byte in row.prefixes.start >> 16..=(covered - 1) >> 16 {
                by_first_byte[byte as usize].push(row.clone());
            }
        }
        Self(by_first_byte)
    }

    #[inline]
    fn row(&self, opcode: Opcode) -> Option<&Row<Remedy>> {
        let rows = &self.0[opcode.first(8) as usize];
        let row = rows.get(rows.partition_point(|row| row.prefixes.end <= opcode.prefix))?;
        (row.prefixes.start <= opcode.prefix).then_some(row)
    }
}

pub(crate) struct Corrections {
    /// The version at which each later opcode was assigned.
    assignments: Table<u32>,
    replacements: Table<Replacement>,
    rules: Table<Rule>,
}

impl Corrections {
    pub(crate) fn get() -> &'static Self {
        static CORRECTIONS: OnceLock<Corrections> = OnceLock::new();
        CORRECTIONS.get_or_init(|| {
            let families = [
                actions::rows,
                addresses::rows,
                cells::rows,
                context::rows,
                continuations::rows,
                curves::rows,
                depth::rows,
                dictionary::rows,
                forwarding::rows,
                hashes::rows,
                jumps::rows,
                registers::rows,
                shifts::rows,
                sizes::rows,
                stack::rows,
                throws::rows,
                unassigned::rows,
            ];
            let replacements = Table::new(families.iter().flat_map(|rows| rows()).collect());
            Self {
                assignments: Table::new(unassigned::assignments()),
                replacements,
                rules: Table::new(operands::rows()),
            }
        })
    }

    /// Executes the instruction that starts with `opcode`.
    #[inline]
    pub(crate) fn execute(&self, vm: &mut VmState<'_>, opcode: Opcode) -> Flow {
        let version = version(vm);
        if version < unassigned::LAST_ASSIGNMENT && self.assignments.row(opcode).is_some_and(|row| version < row.remedy)
        {
            consume(vm, opcode, 0)?;
            return Err(Raised::InvalidOpcode.into());
        }
        if let Some(&Row { bits, remedy: Replacement { handler, condition }, .. }) = self.replacements.row(opcode)
            && condition.is_none_or(|applies| applies(vm, opcode.first(bits)))
        {
            consume(vm, opcode, bits)?;
            return handler(vm, opcode.first(bits));
        }
        if let Some(&Row { bits, remedy: rule, .. }) = self.rules.row(opcode)
            && let Err(raised) = rule.check(&vm.stack, version)
        {
            consume(vm, opcode, bits)?;
            return Err(raised.into());
        }
        if opcode.is_runvm() {
            return children::start(vm, opcode);
        } else if version < since::METERED_SIGNATURES && matches!(opcode.first(16), 0xf910 | 0xf911) {
            return hashes::check_signature_unmetered(vm, opcode);
        }
        delegate(vm, opcode)
    }
}

/// Has `tycho-vm` execute an instruction.
#[inline]
fn delegate(vm: &mut VmState<'_>, opcode: Opcode) -> Flow {
    Ok(vm.cp.lookup(opcode.prefix).exec(vm, opcode.prefix, opcode.bits)?)
}

/// The global version of a run.
#[inline]
fn version(vm: &VmState<'_>) -> u32 {
    let (VmVersion::Ton(version) | VmVersion::Everscale(version)) = vm.version;
    version
}

/// Pays for an instruction and moves past it.
fn consume(vm: &mut VmState<'_>, opcode: Opcode, bits: u16) -> Result<(), Fault> {
    vm.gas.try_consume(INSTRUCTION_GAS + u64::from(bits))?;
    if opcode.bits < bits {
        return Err(Raised::InvalidOpcode.into());
    }
    Ok(vm.code.range_mut().skip_first(bits, 0)?)
}
