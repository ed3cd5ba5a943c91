//! Dictionary instructions on dictionaries that have keys near the one they are given.

use num_bigint::BigInt;
use stackmark_tvm_run::Entry;
use tycho_types::cell::{Cell, CellBuilder, CellFamily};
use tycho_types::dict::{SetMode, dict_insert};

use crate::edges::{Edges, Kind, cell};
use crate::instructions::{case, program};
use crate::sandbox::Case;

/// Keys that share long prefixes, and runs of equal bits.
fn keys(edges: &mut Edges, bits: u16, count: usize) -> Vec<CellBuilder> {
    let mut bytes = if edges.0.bool() { edges.bytes(128) } else { vec![edges.pick(&[0, 0xff]); 128] };
    let next = |_| {
        for _ in 0..if bits == 0 { 0 } else { edges.0.u8(1..3) } {
            let anywhere = edges.0.u16(..bits);
            let at = edges.pick(&[0, bits - 1, bits / 2, anywhere, anywhere]);
            bytes[usize::from(at / 8)] ^= 0x80 >> (at % 8);
        }
        CellBuilder::from_raw_data(&bytes, bits).unwrap()
    };
    (0..count).map(next).collect()
}

fn dictionary(edges: &mut Edges, bits: u16, keys: &[CellBuilder], references: bool) -> Entry {
    let mut root = None;
    for key in keys {
        let value = if references != edges.one_in(15) { cell("x{}(x{71})") } else { edges.code() };
        let (key, value) = (&mut key.as_data_slice(), value.as_slice().unwrap());
        // A long key may leave no room for the value.
        _ = dict_insert(&mut root, key, bits, &value, SetMode::Set, Cell::empty_context());
    }
    Entry::maybe_cell(root)
}

fn key_operand(edges: &mut Edges, mnemonic: &str, key: &CellBuilder) -> Entry {
    let signed = mnemonic.contains("DICTI");
    if !signed && !mnemonic.contains("DICTU") {
        return if edges.one_in(12) { edges.of(Kind::Slice) } else { edges.slice(key) };
    }
    match key.size_bits() {
        bits @ ..=256 if !edges.one_in(6) => Entry::integer(key.as_data_slice().load_bigint(bits, signed).unwrap()),
        bits @ ..=255 => Entry::integer((BigInt::from(edges.pick(&[1, -1])) << bits) >> edges.0.u8(..2)),
        _ => edges.of(Kind::Integer),
    }
}

fn fixed(edges: &mut Edges, opcode: u32, mnemonic: &str) -> Case {
    let bits = edges.pick(&[0, 1, 2, 3, 8, 8, 19, 32, 32, 64, 256, 257, 267, 1000, 1023]);
    let keys = keys(edges, bits, 9);
    let (size, references) = (edges.0.usize(..8), mnemonic.contains("REF"));
    let has = |parts: &[&str]| parts.iter().any(|part| mnemonic.contains(part));
    let mut operands = Vec::new();
    if has(&["SET", "REPLACE", "ADD"]) {
        operands.push(match () {
            () if has(&["OPTREF"]) && edges.0.bool() => Entry::null(),
            () if references => edges.of(Kind::Cell),
            () if mnemonic.ends_with('B') => edges.of(Kind::Builder),
            () => edges.of(Kind::Slice),
        });
    }
    let mut key = edges.pick(&keys);
    if has(&["SUBDICT"]) {
        key.rewind_bits(edges.0.u16(..=bits)).unwrap();
        operands.extend([key_operand(edges, mnemonic, &key), Entry::integer(key.size_bits())]);
    } else if !has(&["MIN", "MAX"]) {
        operands.push(key_operand(edges, mnemonic, &key));
    }
    let claimed_bits = if edges.one_in(15) { edges.0.u16(..=bits + 2) } else { bits };
    operands.extend([dictionary(edges, bits, &keys[..size], references), Entry::integer(claimed_bits)]);
    case(&format!("{opcode:X}"), edges.spoil(operands))
}

/// The dictionary is built by PFXDICTSET, whose every result is among the cases.
fn prefix_codes(edges: &mut Edges, cases: &mut Vec<Case>) {
    let bits = edges.pick(&[2, 4, 8, 32, 1023]);
    let mut keys = keys(edges, bits.min(40) + u16::from(bits < 40), 8);
    for key in &mut keys {
        let cut = edges.0.u16(..=key.size_bits() / 2 + 1);
        key.rewind_bits(cut).unwrap();
    }
    let (mut root, limit) = (Entry::null(), Entry::integer(bits));
    for key in &keys[..6] {
        let set = case("F470", vec![Entry::slice(edges.code()), edges.slice(key), root, limit.clone()]);
        root = set.invocation().run().stack.swap_remove(0);
        cases.push(set);
    }
    for hex in ["F471", "F472", "F473", "F473", "F4A8", "F4A9", "F4AA", "F4AB", "F4AC"] {
        let mut key = edges.pick(&keys);
        key.store_raw(&edges.bytes(1), edges.pick(&[0, 0, 1, 8])).unwrap();
        let mut operands = vec![edges.of(Kind::Slice), edges.slice(&key)];
        if let ("F4AC", Some(root)) = (hex, root.as_cell()) {
            let mut switch = CellBuilder::new();
            switch.store_uint(0xf4ac00 | u64::from(bits), 24).unwrap();
            switch.store_reference(root.clone()).unwrap();
            cases.push(Case::new("PFXDICTSWITCH", program(&switch), operands));
        } else if hex != "F4AC" {
            operands.extend([root.clone(), limit.clone()]);
            cases.push(case(hex, edges.spoil(operands)));
        }
    }
}

pub fn cases(edges: &mut Edges, each: usize) -> Vec<Case> {
    let mut cases = Vec::new();
    for opcode in 0xf40a..=0xf4bf_u32 {
        let code = CellBuilder::build_from(opcode as u16).unwrap();
        match stackmark_tvm_asm::decode(&code.as_slice().unwrap()).map(|instruction| instruction.mnemonic()) {
            Ok(mnemonic) if !mnemonic.starts_with("PFX") => {
                cases.extend((0..each).map(|_| fixed(edges, opcode, mnemonic)))
            }
            _ => {}
        }
    }
    (0..each * 2).for_each(|_| prefix_codes(edges, &mut cases));
    for case in &mut cases {
        if edges.one_in(20) {
            case.gas_limit = edges.0.u64(40..2000);
        }
    }
    cases
}
