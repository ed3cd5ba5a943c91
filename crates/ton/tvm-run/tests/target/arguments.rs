//! Values as users type and read them.

use stackmark_tvm_run::{Contract, parse_argument, parse_cell, parse_coins};
use tycho_types::boc::Boc;

fn shown(text: &str) -> String {
    parse_argument(text).map_or_else(|error| error.to_string(), |entry| entry.to_string())
}

#[test]
fn each_form_is_read_and_its_text_reads_back() {
    let cell = parse_cell("x{AB}(x{})").unwrap();
    let address = "x{80107BFAAA5CC6E5368E5F9799188BD798CD22E04AB16D1D8EA4FC37480741E6351_}";
    let lowest = "-115792089237316195423570985008687907853269984665640564039457584007913129639936";
    for (text, expected) in [
        (" -0xFF ", "-255"),
        ("+0b101", "5"),
        ("1_000", "1000"),
        ("1.5ton", "1500000000"),
        (lowest, lowest),
        ("[true,false, [ ], [null, NaN]]", "[-1, 0, [], [null, NaN]]"),
        ("0:83dfd552e63729b472fcbcc8c45ebcc6691702558b68ec7527e1ba403a0f31a8", address),
        ("EQCD39VS5jcptHL8vMjEXrzGaRcCVYto7HUn4bpAOg8xqB2N", address),
        ("b{101}", "x{B_}"),
        ("x{ab8_}", "x{AB}"),
        (&Boc::encode_base64(&cell), "cell:x{AB}(x{})"),
        (&format!("slice:{}", Boc::encode_hex(&cell)), "x{AB}(x{})"),
        ("[\"a, ]\", builder:x{1}]", "[cell:x{612C205D}, builder:x{1}]"),
    ] {
        assert_eq!(shown(text), expected);
        assert_eq!(shown(expected), expected);
    }
    assert_eq!(parse_coins("0.000000001ton").unwrap(), 1);
}

#[test]
fn a_file_may_have_any_name_and_encoding() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("my (данные), v2].boc");
    let cell = parse_cell("x{AB}").unwrap();
    let as_text = |text| format!("\u{feff}{text}\r\n").into_bytes();
    for bytes in [Boc::encode(&cell), as_text(Boc::encode_hex(&cell)), as_text(Boc::encode_base64(&cell))] {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(shown(&format!("@{}", path.display())), "cell:x{AB}");
    }
    std::fs::write(&path, "hello").unwrap();
    assert!(shown(&format!("@{}", path.display())).contains("v2].boc: not a BoC"));
}

#[test]
fn bad_text_is_named() {
    for (text, expected) in [
        ("", "is not a value"),
        ("12a", "`12a` is not a value"),
        ("1.5", "`1.5` is not a value"),
        ("0.0000000001ton", "at most nine after the point"),
        (&format!("0x1{}", "0".repeat(64)), "does not fit in a 257-bit integer"),
        ("0:12", "`0:12` is not an address"),
        ("EQCD39VS5jcptHL8vMjEXrzGaRcCVYto7HUn4bpAOg8xqB2M", "is not an address"),
        ("b{12}", "`b{12}` is not a bit string"),
        (&format!("x{{{}}}", "F".repeat(256)), "at most 1023 bits"),
        ("b5ee9c7201", "the BoC is cut short"),
        ("@/no/such.boc", "cannot read /no/such.boc"),
        ("[1, 2", "expected `,` or `]` at the end"),
        ("[1] 2", "expected the end at `2`"),
        ("\"open", "expected a closing"),
        (&"[".repeat(100_000), "nest at most 256 deep"),
        (&format!("{:?}", [0; 256]), "at most 255 items"),
    ] {
        assert!(shown(text).contains(expected), "{text:.40}: {}", shown(text));
    }
    assert!(parse_coins("-1").is_err());
}

fn run(text: &str) -> stackmark_tvm_run::Outcome {
    let code = stackmark_tvm_asm::assemble(&format!("<{{ {text} }}>c")).unwrap().root;
    Contract::new(code).get_method(0, Vec::new()).unwrap().run()
}

#[test]
fn a_value_that_unfolds_without_bound_is_cut() {
    for doubling in ["DUP PAIR", "SINGLE", "DROP NEWC ENDC 99 PUSHINT REPEAT:<{ DUP NEWC STREF STREF ENDC }> RETALT"] {
        let text = run(&format!("20000 PUSHINT REPEAT:<{{ {doubling} }}>")).stack[0].to_string();
        assert!(text.len() < 70_000 && text.ends_with('…'));
    }
}

#[test]
fn debugging_instructions_print() {
    let outcome = run("x{4869} PUSHSLICE STRDUMP s1 DUMP s2 DUMP DUMPSTK");
    assert_eq!(outcome.output, "Hi\n0\ns2 is absent\nstack(2 values): 0 x{4869}\n");
}
