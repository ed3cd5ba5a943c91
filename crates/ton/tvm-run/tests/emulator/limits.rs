//! States that random values do not reach: very deep cells, exotic cells and long chains of continuations.

use stackmark_tvm_run::Config;

use crate::edges::library;
use crate::sandbox::{self, Case, assert_agree};

fn case(text: &str) -> Case {
    let code =
        stackmark_tvm_asm::assemble(&format!("<{{ DROP {text} }}>c")).unwrap_or_else(|error| panic!("{text}: {error}"));
    Case { libraries: vec![library()], gas_limit: 2_000_000, ..Case::new(text, code.root, Vec::new()) }
}

fn assert_all_agree(cases: &[Case]) {
    assert_eq!(assert_agree(cases, Some(&Config::early_2026())), cases.len());
}

pub fn deep_cells() {
    const USES: [&str; 14] = [
        "NEWC STREF ENDC",
        "NEWC STREF FALSE ENDXC",
        "NEWC STREF BTOS",
        "NEWC STREF HASHBU",
        "NEWC STREF NEWC STBREF",
        "NEWC STREF NEWC STBREFQ",
        "NEWC STREF NEWC SWAP STBREFR",
        "NEWC STREF NEWC SWAP STBREFRQ",
        "ZERO NULL 8 PUSHINT DICTUSETREF",
        "ZERO SENDRAWMSG",
        "SETCODE",
        "c4 POP",
        "c4 POP COMMIT",
        "CTOS HASHSU",
    ];
    let chain = |depth| format!("NEWC ENDC {depth} PUSHINT REPEAT:<{{ NEWC STREF ENDC }}>");
    let cases =
        [512, 513, 1023, 1024].map(|depth| USES.map(|then| case(&format!("{} {then} ZERO ONLYX", chain(depth)))));
    assert_all_agree(cases.as_flattened());
}

pub fn exotic_cells() {
    let hash = library().repr_hash().to_string();
    let leaf = "x{73} PUSHSLICE NEWC STSLICE ENDC";
    let exotic = |bits: &str, references: &[&str]| {
        let references: String = references.iter().map(|reference| format!("{reference} STREFR ")).collect();
        format!("NEWC x{{{bits}}} PUSHSLICE STSLICER {references} TRUE ENDXC")
    };
    let pruned = exotic(&format!("0101{hash}0000"), &[]);
    let cells = [
        exotic("", &[]),
        exotic("00", &[]),
        exotic("05", &[]),
        pruned.clone(),
        format!("{pruned} NEWC STREF ENDC"),
        exotic(&format!("0100{hash}0000"), &[]),
        exotic(&format!("0102{hash}0005"), &[]),
        exotic(&format!("0103{hash}0000"), &[]),
        exotic(&format!("0101{hash}0000"), &[leaf]),
        exotic(&format!("0101{hash}0401"), &[]),
        exotic(&format!("02{hash}"), &[]),
        exotic(&format!("02{}", "0".repeat(64)), &[]),
        exotic(&format!("02{hash}00"), &[]),
        exotic(&format!("02{hash}"), &[leaf]),
        exotic(&format!("03{hash}0000"), &[leaf]),
        exotic(&format!("03{hash}0000"), &[&pruned]),
        exotic(&format!("03{hash}0001"), &[leaf]),
        exotic(&format!("03{}0000", "0".repeat(64)), &[leaf]),
        exotic(&format!("04{hash}{hash}00000000"), &[leaf, &pruned]),
        exotic(&format!("04{hash}{}00000000", "0".repeat(64)), &[leaf, leaf]),
        exotic(&format!("04{hash}{hash}00000000"), &[leaf]),
    ];
    // A cell of a higher level cannot leave the emulator, so each use ends in numbers.
    const USES: [&str; 11] = [
        "DUP CLEVEL OVER CLEVELMASK ROT CDEPTH",
        "DUP 0 CHASHI OVER 1 CHASHI ROT HASHCU",
        "DUP 0 CDEPTHI SWAP 3 CDEPTHI",
        "CTOS SBITREFS",
        "XCTOS SWAP DUP SBITREFS ROT HASHSU",
        "XLOAD HASHCU",
        "XLOADQ ONE ONLYTOPX",
        "NEWC STREF ENDC CTOS LDREFRTOS SBITS NIP",
        "9 PUSHINT CDATASIZE",
        "ZERO SWAP 8 PUSHINT DICTUGET",
        "c4 POP",
    ];
    let cases: Vec<_> = cells.iter().flat_map(|cell| USES.map(|then| case(&format!("{cell} {then}")))).collect();
    assert_all_agree(&cases);
}

pub fn chained_continuations() {
    let nested = |loops: usize| "ONE REPEATEND ".repeat(loops);
    let endings = ["", "RET", "ZERO IFNOTRET", "c0 PUSH JMPX", "SAMEALT RETALT", "c0 PUSH c2 POP 9 THROW"];
    let cases: Vec<_> = (6..8).flat_map(|loops| endings.map(|end| case(&format!("{} {end}", nested(loops))))).collect();
    assert_all_agree(&cases);
    assert_all_agree(&["", "RET", "ZERO IFNOTRET"].map(|end| case(&format!("{} {end}", nested(12)))));

    // The documented gap: `tycho-vm` counts a jump through nine or more continuations one short, in a private loop.
    let long = [8, 12].map(|loops| case(&format!("{} c0 PUSH JMPX", nested(loops))));
    for (case, answer) in long.iter().zip(sandbox::run(&long, Some(&Config::early_2026()), 0)) {
        assert_eq!(case.invocation().run().gas + 1, answer.unwrap().gas);
    }
}
