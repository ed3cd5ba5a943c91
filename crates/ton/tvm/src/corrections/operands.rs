//! The order in which TON finds fault with operands, for instructions that `tycho-vm` otherwise gets right.
//!
//! TON counts the operands before it looks at one, and takes NaN for a number out of range where it wants a count.
//! `tycho-vm` fails on the first operand that it pops, and takes NaN for an overflow. The exit codes differ.

use std::ops::RangeInclusive;

use num_traits::ToPrimitive;
use tycho_vm::{RcStackValue, Stack, StackValueType};

use self::Operand::{Any, Between, Count, Entries, Finite, Is, Sizable};
use super::Row;
use super::stack::MAX_DEPTH;
use crate::fault::Raised;
use crate::since;

#[derive(Clone, Copy)]
enum Operand {
    Any,
    Is(StackValueType),
    /// An integer other than NaN.
    Finite,
    /// The same, but NaN is out of range.
    Sizable,
    Between(i64, i64),
    /// A number in a range. Under it lie that many entries, and one more.
    Count(i64, i64),
    /// A number of entries that lie under it.
    Entries,
}

const CONT: Operand = Is(StackValueType::Cont);
const BITS: Operand = Between(0, 1023);
const REFS: Operand = Between(0, 4);
const BYTE: Operand = Between(0, 255);
const INDEX: Operand = Between(0, 254);
const SHIFT: Operand = Between(0, 256);
const DEPTH: Operand = Between(0, MAX_DEPTH);
const ARGUMENTS: Operand = Between(-1, 254);
const ARITY: Operand = Between(-1, 255);
const AMOUNT: Operand = Between(0, i64::MAX);
const REPEATS: Operand = Between(i32::MIN as i64, i32::MAX as i64);

#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// An instruction's operands, top first.
    operands: &'static [Operand],
    /// Before this version, it looked at the operands that were there before it missed one.
    counts_since: u32,
}

impl Rule {
    #[inline]
    pub(super) fn check(self, stack: &Stack, version: u32) -> Result<(), Raised> {
        let is_short = stack.depth() < self.operands.len();
        if !is_short || version < self.counts_since {
            for (operand, (below, value)) in self.operands.iter().zip(stack.items.iter().enumerate().rev()) {
                operand.check(value, below)?;
            }
        }
        if is_short { Err(Raised::StackUnderflow) } else { Ok(()) }
    }
}

impl Operand {
    #[inline]
    fn check(self, value: &RcStackValue, below: usize) -> Result<(), Raised> {
        let (valid, raised) = match self {
            Any => return Ok(()),
            Is(kind) => (value.raw_ty() == kind as u8, Raised::TypeCheck),
            Finite => (value.as_int().is_some(), Raised::IntegerOverflow),
            Sizable => (value.as_int().is_some(), Raised::RangeCheck),
            Count(min, max) => {
                Between(min, max).check(value, below)?;
                (value.as_int().and_then(ToPrimitive::to_i64) < Some(below as i64), Raised::StackUnderflow)
            }
            Entries => return Count(0, MAX_DEPTH).check(value, below + 1),
            Between(min, max) => {
                let number = value.as_int().and_then(ToPrimitive::to_i64);
                (number.is_some_and(|number| (min..=max).contains(&number)), Raised::RangeCheck)
            }
        };
        match valid {
            true => Ok(()),
            false if value.raw_ty() == StackValueType::Int as u8 => Err(raised),
            false => Err(Raised::TypeCheck),
        }
    }
}

type Rules = &'static [(RangeInclusive<u32>, &'static [Operand])];

#[rustfmt::skip]
const ONE_BYTE: Rules = &[
    (0x60..=0x62, &[Count(0, MAX_DEPTH)]), // PICK, ROLL, ROLLREV
    (0x63..=0x64, &[DEPTH, DEPTH]),     // BLKSWX, REVX
    (0x65..=0x65, &[Entries]),          // DROPX
    (0x67..=0x67, &[Count(0, MAX_DEPTH)]), // XCHGX
    (0x69..=0x6a, &[Entries]),          // CHKDEPTH, ONLYTOPX
    (0xcc..=0xce, &[Any, Any]),         // STREF, STBREFR, STSLICE
    (0xde..=0xe1, &[Any, Any]),         // IF, IFNOT, IFJMP, IFNOTJMP
    (0xe2..=0xe2, &[Any, Any, Any]),    // IFELSE
    (0xe4..=0xe4, &[CONT, REPEATS]),    // REPEAT
    (0xe5..=0xe5, &[REPEATS]),          // REPEATEND
    (0xe8..=0xe8, &[Any, Any]),         // WHILE
];

/// Each of these has a quiet twin behind the byte B7.
#[rustfmt::skip]
const ARITHMETIC: &[(u16, RangeInclusive<u32>, &[Operand])] = &[
    (8, 0xa0..=0xa2, &[Any, Any]),          // ADD, SUB, SUBR
    (8, 0xa8..=0xa8, &[Any, Any]),          // MUL
    (8, 0xac..=0xad, &[BITS, Any]),         // LSHIFT, RSHIFT
    (8, 0xae..=0xae, &[BITS]),              // POW2
    (8, 0xb0..=0xb2, &[Any, Any]),          // AND, OR, XOR
    (8, 0xb9..=0xbf, &[Any, Any]),          // LESS to CMP
    (16, 0xb600..=0xb601, &[BITS, Any]),    // FITSX, UFITSX
    (16, 0xb608..=0xb60a, &[Any, Any]),     // MIN, MAX, MINMAX
];

#[rustfmt::skip]
const TWO_BYTES: Rules = &[
    (0x6f50..=0x6f5f, &[Any, Any]),                     // SETINDEX
    (0x6f70..=0x6f7f, &[Any, Any]),                     // SETINDEXQ
    (0x6f80..=0x6f80, &[BYTE]),                         // TUPLEVAR
    (0x6f81..=0x6f81, &[INDEX, Any]),                   // INDEXVAR
    (0x6f82..=0x6f84, &[BYTE, Any]),                    // UNTUPLEVAR, UNPACKFIRSTVAR, EXPLODEVAR
    (0x6f85..=0x6f85, &[INDEX, Any, Any]),              // SETINDEXVAR
    (0x6f86..=0x6f86, &[INDEX, Any]),                   // INDEXVARQ
    (0x6f87..=0x6f87, &[INDEX, Any, Any]),              // SETINDEXVARQ
    (0x6fa2..=0x6fa3, &[Any, Any]),                     // NULLROTRIF(NOT)
    (0x6fa6..=0x6fa7, &[Any, Any]),                     // NULLROTRIF(NOT)2
    (0xb602..=0xb603, &[Sizable]),                      // BITSIZE, UBITSIZE
    (0xc704..=0xc705, &[Any, Any]),                     // SDLEXCMP, SDEQ
    (0xc708..=0xc70f, &[Any, Any]),                     // SDPFX to SDPSFXREV
    (0xcf10..=0xcf1f, &[Any, Any]),                     // STREF to STBRQ
    (0xcf23..=0xcf23, &[Any, Any]),                     // ENDXC
    (0xcf39..=0xcf39, &[BITS, Any]),                    // BCHKBITS
    (0xcf3a..=0xcf3a, &[Between(0, 7), Any]),           // BCHKREFS
    (0xcf3b..=0xcf3b, &[Between(0, 7), BITS, Any]),     // BCHKBITREFS
    (0xcf3d..=0xcf3d, &[BITS, Any]),                    // BCHKBITSQ
    (0xcf3e..=0xcf3e, &[Between(0, 7), Any]),           // BCHKREFSQ
    (0xcf3f..=0xcf3f, &[Between(0, 7), BITS, Any]),     // BCHKBITREFSQ
    (0xcf40..=0xcf41, &[BITS, Any]),                    // STZEROES, STONES
    (0xcf42..=0xcf42, &[Between(0, 1), BITS, Any]),     // STSAME
    (0xd718..=0xd71b, &[BITS, Any]),                    // LDSLICEX and its forms
    (0xd720..=0xd723, &[BITS, Any]),                    // SDCUTFIRST to SDSKIPLAST
    (0xd724..=0xd724, &[BITS, BITS, Any]),              // SDSUBSTR
    (0xd726..=0xd727, &[Any, Any]),                     // SDBEGINSX(Q)
    (0xd730..=0xd733, &[REFS, BITS, Any]),              // SCUTFIRST to SSKIPLAST
    (0xd734..=0xd734, &[REFS, BITS, REFS, BITS, Any]),  // SUBSLICE
    (0xd736..=0xd737, &[REFS, BITS, Any]),              // SPLIT(Q)
    (0xd748..=0xd748, &[Between(0, 3), Any]),           // PLDREFVAR
    (0xd762..=0xd762, &[Between(0, 1), Any]),           // LDSAME
    (0xd770..=0xd771, &[Between(0, 3)]),                // CHASHIX, CDEPTHIX
    (0xdb38..=0xdb38, &[ARGUMENTS, ARGUMENTS, Any]),    // CALLXVARARGS
    (0xdb39..=0xdb39, &[ARGUMENTS]),                    // RETVARARGS
    (0xdb3a..=0xdb3a, &[Count(-1, 254), Any]),          // JMPXVARARGS
    (0xdb3b..=0xdb3b, &[ARGUMENTS, Count(-1, 254), Any]), // CALLCCVARARGS
    (0xe304..=0xe305, &[Any, Any, Any]),                // CONDSEL(CHK)
    (0xe30d..=0xe30e, &[Any, Any]),                     // IFREFELSE, IFELSEREF
    (0xe314..=0xe314, &[CONT, REPEATS]),                // REPEATBRK
    (0xe315..=0xe315, &[REPEATS]),                      // REPEATENDBRK
    (0xe318..=0xe318, &[Any, Any]),                     // WHILEBRK
    (0xe380..=0xe3bf, &[Any, Any]),                     // IFBITJMP, IFNBITJMP
    (0xed1f..=0xed1f, &[ARITY, Count(0, 255)]),         // BLESSVARARGS
    (0xed60..=0xed65, &[Any, Any]),                     // SETCONTCTR
    (0xed67..=0xed67, &[Any, Any]),                     // SETCONTCTR c7
    (0xede0..=0xede0, &[Between(0, 16)]),               // PUSHCTRX
    (0xede1..=0xede1, &[Between(0, 16), Any]),          // POPCTRX
    (0xede2..=0xede2, &[Between(0, 16), Any, Any]),     // SETCONTCTRX
    (0xede4..=0xede4, &[BYTE, Any]),                    // SETCONTCTRMANYX
    (0xedf0..=0xedf2, &[Any, Any]),                     // COMPOS, COMPOSALT, COMPOSBOTH
    (0xf2ff..=0xf2ff, &[Any, Any]),                     // TRY
    (0xf400..=0xf400, &[Any, Any]),                     // STDICT
    (0xf840..=0xf840, &[INDEX]),                        // GETGLOBVAR
    (0xf860..=0xf860, &[INDEX, Any]),                   // SETGLOBVAR
    (0xf880..=0xf880, &[Between(0, u32::MAX as i64)]),  // GETEXTRABALANCE
    (0xf910..=0xf911, &[Any, Any, Any]),                // CHKSIGNU, CHKSIGNS
    (0xfff0..=0xfff0, &[Between(-0x8000, 0x7fff)]),     // SETCPX
];

#[rustfmt::skip]
const FEES: Rules = &[
    (0xf836..=0xf836, &[Finite, AMOUNT]),               // GETGASFEE
    (0xf837..=0xf837, &[Finite, AMOUNT, AMOUNT, AMOUNT]), // GETSTORAGEFEE
    (0xf838..=0xf838, &[Finite, AMOUNT, AMOUNT]),       // GETFORWARDFEE
    (0xf83a..=0xf83a, &[Finite, Finite]),               // GETORIGINALFWDFEE
    (0xf83b..=0xf83b, &[Finite, AMOUNT]),               // GETGASFEESIMPLE
    (0xf83c..=0xf83c, &[Finite, AMOUNT, AMOUNT]),       // GETFORWARDFEESIMPLE
];

pub(super) fn rows() -> Vec<Row<Rule>> {
    let row = |bits, opcodes, operands| Row::new(bits, opcodes, Rule { operands, counts_since: 0 });
    let mut rows = Vec::new();
    for (opcodes, operands) in FEES.iter().cloned() {
        rows.push(Row::new(16, opcodes, Rule { operands, counts_since: since::UNDERFLOW_COMES_FIRST }));
    }
    for (bits, rules) in [(8, ONE_BYTE), (16, TWO_BYTES)] {
        rows.extend(rules.iter().map(|(opcodes, operands)| row(bits, opcodes.clone(), *operands)));
    }
    for (bits, opcodes, operands) in ARITHMETIC.iter().cloned().chain(divisions()) {
        if bits < 24 {
            let quiet = 0xb7 << bits;
            rows.push(row(bits + 8, quiet | opcodes.start()..=quiet | opcodes.end(), operands));
        }
        rows.push(row(bits, opcodes, operands));
    }
    // BLESSARGS, TRYARGS and CALLCCARGS pass as many entries as their next nibble says.
    for count in 0..16 {
        let any: &[Operand] = &[Any; 17];
        for (bits, first, own) in [(16, 0xee00, 1), (16, 0xf300, 2), (24, 0xdb3600, 1)] {
            rows.push(row(bits, first | count << 4..=first | count << 4 | 15, &any[..count as usize + own]));
        }
    }
    // LDIX, LDUX and their forms.
    rows.extend(
        (0xd700..=0xd707).map(|opcode| {
            row(16, opcode..=opcode, if opcode & 1 == 0 { &[Between(0, 257), Any] } else { &[SHIFT, Any] })
        }),
    );
    rows
}

/// The family A9: a nibble for the operation, two bits for the results (none means "add first"), two for the rounding.
fn divisions() -> impl Iterator<Item = (u16, RangeInclusive<u32>, &'static [Operand])> {
    const PLAIN: &[Operand] = &[Any; 4];
    const SHIFTED: &[Operand] = &[SHIFT, Any, Any, Any];
    let operations = [(0x0, PLAIN, 2), (0x2, SHIFTED, 2), (0x3, PLAIN, 1), (0x8, PLAIN, 3)];
    let operations =
        operations.into_iter().chain([(0xa, SHIFTED, 3), (0xb, PLAIN, 2), (0xc, SHIFTED, 3), (0xd, PLAIN, 2)]);
    operations.flat_map(|(operation, operands, count)| {
        (0..4).map(move |results| {
            let first = 0xa900 | operation << 4 | results << 2;
            let operands = &operands[..count + usize::from(results == 0)];
            match operation & 1 {
                0 => (16, first..=first + 2, operands),
                _ => (24, first << 8..=(first + 2) << 8 | 0xff, operands),
            }
        })
    })
}
