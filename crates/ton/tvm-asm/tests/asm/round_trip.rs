//! Disassembling and assembling again keeps the hash, whatever the cells hold.

use std::fs;
use std::path::Path;

use fastrand::Rng;
use stackmark_testbed::{Corpus, Trial};
use stackmark_tvm_asm::{CodeTree, Listing, assemble, disassemble, read_boc, strip_marks};
use tycho_types::cell::{Cell, CellBuilder, HashBytes};

use crate::official;

pub fn trials() -> Vec<Trial> {
    let mut trials = trials![random_cells, every_opcode, code_that_fift_would_not_emit];
    trials.push(Corpus::SHARED.trial("asm::round_trip::deployed_contracts", deployed_contracts));
    trials
}

#[track_caller]
fn round_trip(cell: &Cell) -> String {
    let text = disassemble(cell).unwrap();
    let again = assemble(&text).unwrap_or_else(|error| panic!("{error} in\n{text}"));
    assert!(again.root == *cell, "{text}");
    text
}

fn deployed_contracts(shared: &Path) {
    let folder = shared.join("ton/onchain");
    let hashes = fs::read_to_string(folder.join("hashes.txt")).unwrap();
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "boc"));
    paths.sort();
    assert_eq!(paths.len(), 280);
    let cells: Vec<_> = paths.iter().map(|path| read_boc(&fs::read(path).unwrap()).unwrap()).collect();
    let texts: Vec<_> = cells.iter().map(round_trip).collect();
    assert!(cells.iter().all(|cell| hashes.contains(&cell.repr_hash().to_string())));

    // The official Fift is slow, so it reads a sample.
    let (sample, cells): (Vec<_>, Vec<_>) = texts.into_iter().zip(cells).step_by(14).unzip();
    assert!(official::assemble(&sample) == cells);
}

fn random_cell(rng: &mut Rng, depth: u8) -> Cell {
    // Opcodes that hold cells, code and marks are rare among random bytes.
    const LIKELY: [&[u8]; 10] = [
        &[0x8E, 0x02],
        &[0x8E, 0x83],
        &[0x93],
        &[0x8A],
        &[0x8C, 0x01],
        &[0xE3, 0x0F],
        &[0xDB, 0x3C],
        &[0xF4, 0xA4, 0x00, 0xF4, 0xA0],
        &[0xF9, 0x55, 0x00],
        &[0xE0],
    ];
    if rng.u8(..12) == 0 {
        return CellBuilder::build_library(&HashBytes([rng.u8(..); 32]));
    }
    let mut bytes = Vec::new();
    while bytes.len() < 128 {
        bytes.extend(if rng.u8(..6) == 0 { LIKELY[rng.usize(..LIKELY.len())].to_vec() } else { vec![rng.u8(..)] });
    }
    let bits = if rng.bool() { 8 * rng.u16(..12) } else { rng.u16(..1024) };
    let mut cell = CellBuilder::from_raw_data(&bytes[..128], bits).unwrap();
    for _ in 0..if depth < 3 { rng.u8(..5) } else { 0 } {
        cell.store_reference(random_cell(rng, depth + 1)).unwrap();
    }
    cell.build().unwrap()
}

fn random_cells() {
    for seed in 0..1500 {
        let cell = random_cell(&mut Rng::with_seed(seed), 0);
        round_trip(&cell);
        Listing::of(&CodeTree::new(&cell).unwrap()).unwrap();
        // Such cells did not come from Fift, which may be unable to lay them out; they must only not panic.
        drop(strip_marks(&cell, None));
    }
}

fn every_opcode() {
    let mut rng = Rng::with_seed(1);
    for opcode in 0..=u16::MAX {
        let mut cell = CellBuilder::new();
        cell.store_u16(opcode).and_then(|()| cell.store_u16(rng.u16(..) >> rng.u8(..8))).unwrap();
        round_trip(&cell.build().unwrap());
    }
}

fn code_that_fift_would_not_emit() {
    let pruned = format!("<b x{{0101{}0000}} s, b>spec", "AB".repeat(32));
    let cases = [
        ("x{8005} s,", "x{8005} s, // 5 PUSHINT"),
        ("x{8E01A4} s,", "x{8E01} s, // <{ ... }> PUSHCONT\n  <{\n    INC\n  }> b+"),
        ("x{8B00} s,", "x{8B00} s, // x{} PUSHSLICE"),
        ("x{1021} s,", "x{1021} s, // s2 s1 XCHG"),
        ("x{F9550007} s,", "x{F9550007} s, // 7 DEBUGMARK"),
        ("x{81FF} s,", "x{81FF} s, // PUSHINT is cut short"),
        ("x{88888888} s, <b b> ref, <b b> ref, <b b> ref, <b b> ref,", "x{88} s, // <b ... b> PUSHREF\n  <b b> ref,"),
        ("5 hash>libref CALLREF", "05 hash>libref CALLREF"),
        (&format!("{pruned} PUSHREF"), &format!("{pruned} PUSHREF")),
        ("<{ INC }>s 3 dictnew 8 udict! drop 8 DICTPUSHCONST DICTUGETEXEC", "<{ // method 3\n    INC\n  }>s 3 dictnew"),
        // The key's label is in the long form, where the short one would do.
        ("<b b{1011} s, x{A4} s, b> 1 DICTPUSHCONST DICTIGETJMP", "<b x{BA4} s, b> 1 DICTPUSHCONST"),
    ];
    let cells: Vec<_> = cases.iter().map(|(code, _)| assemble(code).unwrap().root).collect();
    let texts: Vec<_> = cells.iter().map(round_trip).collect();
    for (text, (_, expected)) in texts.iter().zip(&cases) {
        assert!(text.contains(expected), "{text}");
    }
    assert!(official::assemble(&texts) == cells);
}
