//! Opcodes that TON does not assign, or not yet at a version, and that `tycho-vm` executes or charges in full.

use std::ops::RangeInclusive;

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

/// No later version has added an opcode.
pub(super) const LAST_ASSIGNMENT: u32 = 12;

/// The version, the length and the bits of each opcode that was added. The divisions that add first are not here,
/// since they were part of their family before: invalid, and paid for in full.
#[rustfmt::skip]
const ASSIGNMENTS: &[(u32, u16, RangeInclusive<u32>)] = &[
    (4, 24, 0xb7f921..=0xb7f925),   // RIST255_QVALIDATE to RIST255_QMULBASE
    (4, 16, 0xdb40..=0xdb50),       // RUNVM, RUNVMX
    (4, 16, 0xf807..=0xf807),       // GASCONSUMED
    (4, 24, 0xf83400..=0xf83401),   // PREVMCBLOCKS, PREVKEYBLOCK
    (4, 16, 0xf835..=0xf835),       // GLOBALID
    (4, 16, 0xf904..=0xf907),       // HASHEXT and its forms
    (4, 16, 0xf912..=0xf912),       // ECRECOVER
    (4, 16, 0xf914..=0xf915),       // P256_CHKSIGNU, P256_CHKSIGNS
    (4, 16, 0xf920..=0xf930),       // RIST255_…, BLS_…
    (4, 16, 0xfb08..=0xfb08),       // SENDMSG
    (6, 16, 0xd766..=0xd771),       // CLEVEL to CDEPTHIX
    (6, 16, 0xf836..=0xf83c),       // GETGASFEE to GETFORWARDFEESIMPLE
    (9, 16, 0xede3..=0xede4),       // SETCONTCTRMANY, SETCONTCTRMANYX
    (9, 24, 0xf83402..=0xf83402),   // PREVMCBLOCKS_100
    (9, 16, 0xf913..=0xf913),       // SECP256K1_XONLY_PUBKEY_TWEAK_ADD
    (10, 16, 0xf880..=0xf880),      // GETEXTRABALANCE
    (11, 16, 0xf881..=0xf881),      // GETPARAMLONG
    (11, 16, 0xf890..=0xf89f),      // INMSGPARAM
    (12, 16, 0xcf50..=0xcf50),      // BTOS
    (12, 16, 0xf916..=0xf916),      // HASHBU
    (12, 16, 0xfa48..=0xfa49),      // LDSTDADDR(Q)
    (12, 16, 0xfa50..=0xfa55),      // LDOPTSTDADDR to STOPTSTDADDRQ
];

pub(super) fn assignments() -> Vec<Row<u32>> {
    ASSIGNMENTS.iter().map(|(version, bits, opcodes)| Row::new(*bits, opcodes.clone(), *version)).collect()
}
