//! Random programs of nested continuations: loops, handlers, saved registers, closures and child machines.

use stackmark_tvm_run::Entry;
use tycho_types::cell::{Cell, CellBuilder};

use crate::edges::{Edges, cell, library};
use crate::sandbox::Case;

/// Instructions in hex. `c` is a random continuation, `s` a slice of random code, and `n` a small integer.
#[rustfmt::skip]
const PHRASES: &[&str] = &[
    "n", "n", "n n A0", "30", "20", "01", "68", "F807", "C8 C9", "C8 C9 D0", "C8 C9 ED54", "F80F", "81 0400 F801",
    "c D8", "c D9", "c DA 11", "c DA 20", "c DB01", "c DB11", "DB21", "DB30", "DB31", "n DB32", "c DB34", "c DB36 11",
    "c n n DB38", "c n DB3A", "n DB39", "c n n DB3B", "c DB35", "DB3F",
    "n c DE", "n c DF", "n c E0", "n c c E2", "n DC", "n E308", "n c E380",
    "n c E4", "n E5", "c E6", "E7", "c c E8", "c E9", "c EA", "EB",
    "n c E314", "n E315", "c E316", "E317", "c c E318", "c E319", "c E31A", "E31B",
    "c c F2FF", "c c F2FF", "c c F3 11", "c c F3 20", "F22A", "n F26A", "n F2C82A", "n F2F0", "6D A4",
    "n c EC 1F D8", "c EC 01 D8", "n c EC 12 D8", "c EC 01 n 01 DE", "c EC 00 DA 21", "ED01", "n s EE 11 D8",
    "c EDF3", "c EDF4", "c EDF5", "c EDF6 D8", "c EDF7 D8", "EDF8", "c EDF9", "EDFA", "EDFB",
    "c c EDF0 D8", "c c EDF1 D8", "c c EDF2 D9", "c EDE3 B0 D8", "c ED50", "c ED51", "c ED52", "c ED53", "c ED92", "c ED90",
    "EDA1", "EDA2", "EDA4", "EDB0", "EDC2", "EDC7", "ED40 D8", "ED41 D9", "ED42 D9", "c ED70", "c ED81", "F0 05",
    "n s DB4000", "n 71 s DB4003", "70 s n DB4100", "70 s 81 0200 DB4008", "70 s 81 0100 81 0800 DB4048",
    "70 s C8 C9 DB4024", "70 s ED47 DB4010", "70 s DB4080", "70 s 81 0300 DB4088",
    "n n c n n ED11 D8", "c n ED12 n n DB38", "c EC 02 ED53", "n ED10",
];

fn code(edges: &mut Edges, depth: u8) -> Cell {
    let mut code = CellBuilder::new();
    for _ in 0..edges.0.u8(..5) {
        let phrase = edges.pick(PHRASES);
        let bodies = phrase.split(' ').filter(|word| matches!(*word, "c" | "s")).count() as u8;
        if bodies > code.spare_capacity_refs() || (bodies > 0 && depth == 0) {
            continue;
        }
        for word in phrase.split(' ') {
            match word {
                "n" => code.store_u8(edges.pick(&[0x70, 0x71, 0x71, 0x72, 0x73, 0x7f])).unwrap(),
                "c" | "s" => {
                    code.store_u8(if word == "c" { 0x8a } else { 0x89 }).unwrap();
                    code.store_reference(self::code(edges, depth - 1)).unwrap();
                }
                hex => code.store_cell_data(cell(&format!("x{{{hex}}}"))).unwrap(),
            }
        }
    }
    if depth > 0 && code.spare_capacity_refs() > 0 && edges.one_in(4) {
        let known = CellBuilder::build_library(library().repr_hash());
        code.store_reference(if edges.one_in(4) { known } else { self::code(edges, depth - 1) }).unwrap();
    }
    code.build().unwrap()
}

pub fn cases(edges: &mut Edges, count: usize) -> Vec<Case> {
    let program = |index| {
        let (mut code, mut libraries) = (code(edges, 3), vec![library()]);
        if edges.one_in(20) {
            libraries.extend((!edges.one_in(4)).then(|| code.clone()));
            code = CellBuilder::build_library(code.repr_hash());
        }
        let arguments = (0..edges.pick(&[2, 3, 6, 40])).map(Entry::integer).collect();
        let gas_limit = if edges.one_in(5) { edges.0.u64(30..1000) } else { 6000 };
        Case { libraries, gas_limit, ..Case::new(format!("program {}", index % 16), code, arguments) }
    };
    (0..count).map(program).collect()
}
