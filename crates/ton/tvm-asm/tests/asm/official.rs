//! The official Fift and its assembler, as the oracle.

use std::io::Write;
use std::process::Stdio;

use stackmark_testbed::{node, workspace_root};
use stackmark_tvm_asm::read_boc;
use tycho_types::cell::Cell;

/// Runs `official.cjs`.
pub fn run(arguments: &[&str], input: &str) -> String {
    let mut node = node()
        .arg(workspace_root().join("crates/ton/tvm-asm/tests/asm/official.cjs"))
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .expect("the tests need Node.js");
    node.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = node.wait_with_output().unwrap();
    assert!(output.status.success(), "the official Fift failed: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The cell that each text leaves.
pub fn assemble(texts: &[impl AsRef<str>]) -> Vec<Cell> {
    let mut script = String::from("{ drop } : include  variable results  \"\" results !\n");
    script += "{ boc>B B>base64 results @ swap $+ \" \" $+ results ! } : result\n";
    // The official table of marks is not needed, and keeping it fails on some nested blocks.
    script += "Asm definitions { drop } : MARK_LOC Fift definitions\n";
    for text in texts {
        script += &text.as_ref().replace("}END>cd", "}END>c");
        script += "\nresult\n";
    }
    script += "results @";
    let cells: Vec<_> = run(&[], &script).split_whitespace().map(|boc| read_boc(boc.as_bytes()).unwrap()).collect();
    assert_eq!(cells.len(), texts.len());
    cells
}

/// The text with every mark spelled so that the official assembler makes it a real `DEBUGMARK` instruction.
pub fn with_real_marks(text: &str) -> String {
    let is_mark = |word: &str| word.starts_with("MARK_") || word.starts_with("DEBUGMARK");
    let spell = |word| if is_mark(word) { "<b x{F955} s, swap 16 u, @addopb " } else { word };
    text.lines().flat_map(|line| line.split_inclusive([' ', '\t']).map(spell).chain(["\n"])).collect()
}
