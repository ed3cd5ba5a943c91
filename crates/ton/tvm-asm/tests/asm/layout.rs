//! Layout rules: the same cells as the official assembler, with and without real marks.

use stackmark_testbed::Trial;
use stackmark_tvm_asm::{ErrorKind, assemble, assemble_with_real_marks, disassemble, strip_marks};

use crate::official;
use crate::programs::Generator;

pub fn trials() -> Vec<Trial> {
    trials![random_programs, every_threshold, official_fift_reads_our_disassembly, stripping_restores_random_programs]
}

#[track_caller]
pub fn assert_official(texts: &[String]) {
    for (text, official) in texts.iter().zip(official::assemble(texts)) {
        let ours = assemble(text).unwrap_or_else(|error| panic!("{error} in\n{text}")).root;
        assert!(ours == official, "{text}\n{}\n{}", disassemble(&ours).unwrap(), disassemble(&official).unwrap());
    }
}

fn random_programs() {
    let mut texts: Vec<_> = (0..400).map(|seed| Generator::program(seed, false)).collect();
    // A pasted procedure can use up a cell's references, and then the official assembler fails as well.
    texts.retain(|text| !assemble(text).is_err_and(|error| error.kind == ErrorKind::CellOverflow));
    assert!(texts.len() > 380);
    assert_official(&texts);
}

/// Each word that looks at the room left, with every amount of room around its thresholds.
fn every_threshold() {
    let bytes = |count: usize| format!("x{{{}}} s, ", "A4".repeat(count));
    let (small, large) = (bytes(1), bytes(120));
    let words = [
        "INC".to_owned(),
        "<b b> PUSHREF".to_owned(),
        "x{AB} PUSHSLICE".to_owned(),
        "b{1} STSLICECONST".to_owned(),
        "x{AB} SDBEGINSQ".to_owned(),
        format!("CONT:<{{ {small} }}>"),
        format!("CONT:<{{ {small} b{{1}} s, }}>"),
        format!("IFJMP:<{{ {small} }}>"),
        format!("IF:<{{ {large} }}>"),
        format!("IF:<{{ {small} }}>ELSE<{{ {small} }}>"),
        format!("IF:<{{ {large} }}>ELSE<{{ {small} }}>"),
        format!("IF:<{{ {small} }}>ELSE<{{ {large} }}>"),
        format!("IF:<{{ {large} }}>ELSE<{{ {large} }}>"),
    ];
    let mut texts = Vec::new();
    for word in &words {
        for (room, refs) in (0..52).map(|room| (room, 0)).chain((0..52).step_by(8).flat_map(|r| [(r, 2), (r, 3)])) {
            let (bits, refs) = ("0".repeat(1023 - room), "<b b> ref, ".repeat(refs));
            texts.push(format!("<{{ b{{{bits}}} s, {refs} {word} }}>c"));
        }
    }
    for definition in ["PROC", "PROCREF", "PROCINLINE"] {
        let program = |f: String| format!("PROGRAM{{ 9 DECLMETHOD f {f} main PROC:<{{ f INLINECALLDICT }}> }}END>c");
        for length in [0, 1, 990, 991, 992, 997, 1001] {
            let body = format!("b{{{}}} CUSTOMOP", "1".repeat(length));
            texts.push(program(format!("f {definition}:<{{ {body} }}>")));
            texts.push(program(format!("f <{{ {body} }}>s {definition}")));
        }
        for body in [1000, 1001].map(|length| "1".repeat(length)) {
            texts.push(format!("PROGRAM{{ main PROC:<{{ }}> 9 b{{{body}}} {definition} }}END>c"));
        }
    }
    assert_official(&texts);
}

fn official_fift_reads_our_disassembly() {
    let cells: Vec<_> = (1000..1060).map(|seed| assemble(&Generator::program(seed, false)).unwrap().root).collect();
    let texts: Vec<_> = cells.iter().map(|cell| disassemble(cell).unwrap()).collect();
    assert!(official::assemble(&texts) == cells);
}

fn stripping_restores_random_programs() {
    let texts: Vec<_> = (2000..2200).map(|seed| Generator::program(seed, true)).collect();
    let marked = official::assemble(&texts.iter().map(|text| official::with_real_marks(text)).collect::<Vec<_>>());
    let mut settled_by_hash = 0;
    for (text, marked) in texts.iter().zip(marked) {
        assert!(assemble_with_real_marks(text).unwrap().root == marked, "{text}");
        let clean = assemble(text).unwrap();
        let stripped = strip_marks(&marked, Some(clean.root.repr_hash())).unwrap_or_else(|e| panic!("{e}\n{text}"));
        assert!(stripped.assembly.root == clean.root && stripped.assembly.marks() == clean.marks(), "{text}");
        let guess = strip_marks(&marked, None).unwrap();
        if guess.assembly.root != clean.root {
            assert!(guess.is_ambiguous, "a wrong guess without a warning for\n{text}");
            settled_by_hash += 1;
        }
    }
    assert!(settled_by_hash > 0, "no program needed the search");
}
