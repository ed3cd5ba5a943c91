//! A BoC of code. It must keep its hash through text, and list, strip and run without a panic.
#![no_main]

use stackmark_map::target::Code;
use stackmark_tvm_asm::{assemble, disassemble, read_boc, strip_marks};
use stackmark_tvm_run::{Contract, Program};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(root) = read_boc(bytes) else { return };
    let Ok(text) = disassemble(&root) else { return };
    assert_eq!(assemble(&text).unwrap().root, root);
    _ = strip_marks(&root, None);
    _ = Program::new(&root).map(|program| program.instructions());
    let mut contract = Contract::new(root);
    contract.gas_limit = Some(10_000);
    _ = contract.get_method(0, Vec::new()).map(|invocation| invocation.run());
});
