//! Making the debug build of FunC 0.4.6 a guide to the code of an earlier version.
//!
//! The versions generate the same code but for a few constructs. Alignment proves each procedure by itself, so one that
//! still differs loses its own lines and no others.

use stackmark_tvm_asm::limits::descend;

use crate::syntax::fift::{Block, Script, Word};

/// The version of the debug compiler.
pub(super) const DEBUG_VERSION: &str = "0.4.6";

/// How a `try` starts to build its handler. Earlier versions have only the last three words.
const SAVED_REGISTERS: [&str; 5] = ["c1 PUSH", "c3 PUSH", "c4 PUSH", "c5 PUSH", "c7 PUSH"];
/// What follows the handler. Earlier versions have only the first three words.
const STORED_REGISTERS: [&str; 5] = ["c7 SETCONT", "c5 SETCONT", "c4 SETCONT", "c3 SETCONT", "c1 SETCONT"];

/// Takes out the words with which 0.4.6 keeps c1 and c3 for a `catch`. They push two entries and take them again, with
/// no statement in between, so no mark finds another stack without them.
pub(super) fn as_before_046(debug: &mut Script) {
    for procedure in &mut debug.procedures {
        drop_new_registers(&mut procedure.body);
    }
}

fn drop_new_registers(block: &mut Block) {
    let mut index = 0;
    while index < block.words.len() {
        let after_handler = index + SAVED_REGISTERS.len() + 1;
        if has_at(&block.words, index, SAVED_REGISTERS) && has_at(&block.words, after_handler, STORED_REGISTERS) {
            block.words.drain(after_handler + 3..after_handler + 5);
            block.words.drain(index..index + 2);
        }
        for inner in &mut block.words[index].blocks {
            descend(|| drop_new_registers(inner));
        }
        index += 1;
    }
}

fn has_at(words: &[Word], start: usize, codes: [&str; 5]) -> bool {
    words.iter().skip(start).take(codes.len()).map(|word| word.code).eq(codes)
}
