//! Mistakes get a message that names them, and oversized input is refused.

use fastrand::Rng;
use stackmark_testbed::Trial;
use stackmark_tvm_asm::limits::MAX_NESTING;
use stackmark_tvm_asm::{
    BocError, CodeTree, ErrorKind, LimitError, Listing, assemble, assemble_with_real_marks, disassemble, read_boc,
    strip_marks,
};
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, CellBuilder, CellFamily};

use crate::programs::Generator;

pub fn trials() -> Vec<Trial> {
    trials![
        mistakes_are_named_and_placed,
        a_comment_ends_at_any_line_end,
        shuffled_words_never_panic,
        damaged_bocs_are_refused,
        exploding_code_is_refused,
        endless_fift_is_refused,
        nesting_works_up_to_its_limit,
    ]
}

fn mistakes_are_named_and_placed() {
    for case in include_str!("mistakes.txt").split("\n\n") {
        let (text, message) = case.trim_end().rsplit_once('\n').unwrap();
        for text in [text.to_owned(), format!("\u{feff}{}", text.replace('\n', "\r\n"))] {
            assert_eq!(assemble(&text).map(drop).map_err(|error| error.to_string()), Err(message.to_owned()), "{text}");
        }
    }
}

fn a_comment_ends_at_any_line_end() {
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(assemble(&format!("DUP // twice{end}ADD")).unwrap().root, assemble("DUP ADD").unwrap().root);
    }
    let quoting = "DUP // `if (x) {\r...}`\nADD";
    assert_eq!(assemble(quoting).unwrap().root, assemble("DUP ADD").unwrap().root);
}

fn shuffled_words_never_panic() {
    let extra: Vec<_> = include_str!("words.fif").split_whitespace().collect();
    let mut assembled = 0;
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let program = match include_str!("words.fif").split("\n\n").nth(rng.usize(..30)) {
            Some(text) => text.to_owned(),
            None => Generator::program(seed, false),
        };
        let mut words: Vec<_> = program.split_inclusive([' ', '\n']).map(str::to_owned).collect();
        let (here, there) = (rng.usize(..words.len()), rng.usize(..words.len()));
        match rng.u8(..3) {
            0 => words.swap(here, there),
            1 => words[here].clear(),
            _ => words.insert(here, format!("{} ", extra[rng.usize(..extra.len())])),
        }
        assembled += usize::from(assemble(&words.concat()).is_ok());
    }
    assert!((100..2900).contains(&assembled), "{assembled}");
}

fn damaged_bocs_are_refused() {
    let root = assemble(&Generator::program(3, false)).unwrap().root;
    let boc = Boc::encode(&root);
    for length in 4..boc.len() {
        assert_eq!(read_boc(&boc[..length]), Err(BocError::Cut(length)));
    }
    for index in 0..boc.len() {
        let mut damaged = boc.clone();
        damaged[index] ^= 1 << (index % 8);
        if let Ok(Ok(text)) = read_boc(&damaged).map(|cell| disassemble(&cell)) {
            assert_eq!(assemble(&text).map(|assembly| assembly.root).ok(), read_boc(&damaged).ok());
        }
    }
    assert_eq!(read_boc(&Boc::encode_pair((&root, &Cell::empty_cell()))), Err(BocError::SeveralRoots));
    assert_eq!(read_boc(&Boc::encode_hex(&root).as_bytes()[..21]), Err(BocError::Encoding("hex")));
    assert_eq!(read_boc(br#"{"name": "wallet"}"#), Err(BocError::NoCodeInJson));
}

fn exploding_code_is_refused() {
    let doubled = |bits| {
        (0..200).fold(Cell::empty_cell(), |cell, _| {
            let mut builder = CellBuilder::new();
            builder.store_zeros(bits).unwrap();
            (0..2).for_each(|_| builder.store_reference(cell.clone()).unwrap());
            builder.build().unwrap()
        })
    };
    assert_eq!(disassemble(&doubled(0)), Err(LimitError::Nodes));
    assert_eq!(disassemble(&doubled(1000)), Err(LimitError::Bits));

    // Each procedure uses the one before it twice; pasted marks take no bits, so no cell ever fills.
    for (definition, first) in [("PROCINLINE", "1 MARK_LOC"), ("PROCREF", "INC")] {
        let mut text = format!("PROGRAM{{ DECLPROC f0 f0 {definition}:<{{ {first} }}>");
        for index in 1..100 {
            let call = format!("f{} INLINECALLDICT", index - 1);
            text += &format!(" DECLPROC f{index} f{index} {definition}:<{{ {call} {call} }}>");
        }
        assert_eq!(assemble(&text).unwrap_err().kind, ErrorKind::Limit(LimitError::Items));
    }
}

fn endless_fift_is_refused() {
    let doubled = format!("\"ab\" {}", "dup $+ ".repeat(100));
    let copied = "dictnew 0 { 1+ 2dup x{} swap rot 32 udict! drop swap 0 } until";
    for text in
        ["{ 0 } until", "{ } 1000000000 times", "{ 1 } { <b } while", "{ 1 MARK_LOC 0 } until", &doubled, copied]
    {
        assert_eq!(assemble(text).unwrap_err().kind, ErrorKind::Limit(LimitError::Steps), "{text}");
    }
    for text in ["{ dup execute } dup execute", "{ } { 1 { } does } 5000 times", &"{ ".repeat(100_000)] {
        assert_eq!(assemble(text).unwrap_err().kind, ErrorKind::Limit(LimitError::Nesting));
    }
}

fn nesting_works_up_to_its_limit() {
    let nested = |depth: usize| format!("<{{ {} INC {} }}>c", "IF:<{ 1 MARK_LOC ".repeat(depth), "}> ".repeat(depth));
    let deepest = nested(usize::from(MAX_NESTING) - 1);
    let assembly = assemble(&deepest).unwrap();
    assert_eq!(assemble(&disassemble(&assembly.root).unwrap()).unwrap().root, assembly.root);
    assert_eq!(Listing::of(&assembly.tree).unwrap().rows.iter().map(|row| row.depth).max(), Some(MAX_NESTING - 1));
    let stripped = strip_marks(&assemble_with_real_marks(&deepest).unwrap().root, None).unwrap();
    assert_eq!(stripped.assembly.marks(), assembly.marks());
    assert_eq!(assemble(&nested(100_000)).unwrap_err().kind, ErrorKind::Limit(LimitError::Nesting));

    // PUSHCONT around CALLREF: two levels of nesting in each cell.
    let chain =
        |depth| (0..depth).fold(Cell::empty_cell(), |cell, _| CellBuilder::build_from((0x8E82_DB3Cu32, cell)).unwrap());
    assert_eq!(disassemble(&chain(1000)), Err(LimitError::Nesting));
    assert_eq!(Listing::of(&CodeTree::new(&chain(1000)).unwrap()).unwrap_err(), LimitError::Nesting);
    assert_eq!(disassemble(&chain(60_000)), Err(LimitError::CellDepth));
    let data = assemble(&format!("{} <b b> {} PUSHREF", "<b ".repeat(1000), "ref, b> ".repeat(1000))).unwrap().root;
    assert_eq!(assemble(&disassemble(&data).unwrap()).unwrap().root, data);
}
