//! Opcodes that TON does not assign, and that `tycho-vm` executes or charges in full.

use super::Row;
use crate::fault::Raised;

pub(super) fn rows() -> Vec<Row> {
    // Nine instructions name a control register, and there is no c6 and none after c7.
    let registers = (0xed4..=0xedc)
        .flat_map(|family| [(6, 6), (8, 15)].map(|(from, to)| (16, family << 4 | from..=family << 4 | to)));
    let others = [(16, 0x6f90..=0x6f97), (16, 0xf802..=0xf805), (24, 0xf881ff..=0xf881ff), (16, 0xf917..=0xf91f)];
    // None of the opcode's bits is paid for.
    let row =
        |(bits, opcodes)| Row { bits: 0, ..Row::replace(bits, opcodes, |_, _| Err(Raised::InvalidOpcode.into())) };
    registers.chain(others).map(row).collect()
}
