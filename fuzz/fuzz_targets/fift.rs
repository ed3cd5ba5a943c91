//! Fift text. What assembles must keep its hash through the disassembler.
#![no_main]

use stackmark_tvm_asm::{assemble, disassemble};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(assembly) = assemble(text) else { return };
    assembly.marks();
    let Ok(text) = disassemble(&assembly.root) else { return };
    assert_eq!(assemble(&text).unwrap().root, assembly.root);
});
