//! Every mnemonic and alias of the official assembler, on operands at the edges of their ranges.

use std::collections::BTreeSet;

use stackmark_testbed::Trial;
use stackmark_tvm_asm::assemble;

use crate::layout::assert_official;
use crate::official;

pub fn trials() -> Vec<Trial> {
    trials![every_official_word, blocks_data_and_programs]
}

/// The upper-case words that Asm.fif defines for code, as opposed to blocks, programs and its own use.
fn official_words() -> BTreeSet<String> {
    let library = official::run(&["library"], "");
    let code = library.split("// provisions for defining programs").next().unwrap();
    let tokens: Vec<_> = code.lines().flat_map(|line| line.split("//").next().unwrap().split_whitespace()).collect();
    let defined = tokens.windows(2).filter(|pair| pair[0] == ":" || pair[0].starts_with("@Defop")).map(|pair| pair[1]);
    let is_plain = |name: &&str| {
        let stem = name.trim_end_matches("_l");
        stem.contains(char::is_uppercase) && !stem.contains(|c: char| c.is_lowercase() || "@{}".contains(c))
    };
    defined.filter(is_plain).map(str::to_owned).collect()
}

fn operand_lists() -> Vec<String> {
    let integers = "-32769 -32768 -129 -128 -14 -6 -5 -1 0 1 2 3 10 11 15 16 31 32 63 64 127 128 239 254 255 256 2047 2048 \
        4095 16383 16384 32767 32768 262143 262144 -262144 -262145 0x100000 0x300000 0xFFFFFFFF 0b101 0x8000000000000000";
    let mut lists: Vec<_> = integers.split_whitespace().map(str::to_owned).collect();
    lists.extend([format!("0x{}", "F".repeat(64)), format!("-0x1{}", "0".repeat(64))]);
    let small = ["-1", "0", "1", "2", "3", "15", "16", "17"];
    let registers = ["s(-2)", "s(-1)", "s0", "s1", "s2", "s13", "s14", "s15", "16 s()", "255 s()"];
    for kind in [&small[..], &registers] {
        lists.extend(kind.iter().flat_map(|a| kind.iter().map(move |b| format!("{a} {b}"))));
    }
    lists.extend(registers.map(str::to_owned));
    let others = "|1 2 3|3 0 1|s1 s2 s3|s15 s(-1) s(-2)|s0 s(-1) s(-1)|s2 s0 s(-1)|s15 s14 s13|c0|c3|c5|c7|x{}|x{A_}|b{101}|\
        x{ABCDEF0123456789}|<{ INC }>|<{ INC }>c|<{ INC }>s|<{ INC }>c <{ DEC }>c|<{ INC }>c 31|<{ INC }>c 1023|\"a\"|\
        \"fifteen letters\"|\"text\" 7";
    lists.extend(others.split('|').map(str::to_owned));
    lists
}

fn every_official_word() {
    let (words, lists) = (official_words(), operand_lists());
    assert!(words.len() > 950, "only {} words were found in Asm.fif", words.len());
    let mut texts = Vec::new();
    // The official DUMPSTKTOP loses its operand, and fails on any.
    for word in words.iter().filter(|&word| word != "DUMPSTKTOP") {
        let uses = lists.iter().map(|operands| format!("{operands} {word}"));
        let accepted: Vec<_> = uses.filter(|code| assemble(&format!("<{{ {code} }}>c")).is_ok()).collect();
        assert!(!accepted.is_empty(), "`{word}` assembles with no operands at all");
        texts.push(format!("<{{ {} }}>c", accepted.join("\n")));
    }
    assert_official(&texts);
}

fn blocks_data_and_programs() {
    let mut texts = Vec::new();
    for name in
        "IF IFNOT IFJMP IFNOTJMP CONT REPEAT UNTIL AGAIN REPEATBRK UNTILBRK AGAINBRK ATEXIT ATEXITALT SETEXITALT"
            .split(' ')
    {
        texts.push(format!("<{{ {name}:<{{ INC }}> <{{ DEC }}>{name} {name}:<{{ }}> }}>c"));
    }
    texts.extend(include_str!("words.fif").split("\n\n").map(str::to_owned));
    assert_official(&texts);
}
