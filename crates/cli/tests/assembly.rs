//! `stackmark asm` and `stackmark disasm`, as a user runs them.
#![cfg(feature = "ton")]

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, stackmark};
use tempfile::TempDir;
use tycho_types::boc::Boc;
use tycho_types::cell::{Cell, CellBuilder, CellFamily};

const PROGRAM: &str = "\"Asm.fif\" include
// Считает 💎
PROGRAM{
  0 DECLMETHOD main()
  main() PROC:<{
    1 DEBUGMARK DUP
    IFJMP:<{ 2 DEBUGMARK }>
    INC 3 DEBUGMARK
  }>
}END>c
";

struct Folder(TempDir);

impl Folder {
    fn with(name: &str, content: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write(name, content);
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn run(&self, args: &[&str]) -> Ran {
        stackmark!().in_folder(&self.0).command(args).run()
    }

    fn stdout(&self, args: &[&str]) -> String {
        self.run(args).succeeds().stdout
    }

    /// Assembles into `out.boc`.
    fn asm(&self, args: &[&str]) -> Value {
        self.run(&[&["asm", "--json", "--out", "out.boc"], args].concat()).succeeds().json()
    }

    fn refusal(&self, args: &[&str]) -> String {
        self.run(args).refuses().stderr
    }
}

#[test]
fn asm_writes_the_code_and_gives_its_marks() {
    let folder = Folder::with("my code.fif", PROGRAM);
    let report = folder.asm(&["my code.fif"]);
    let root = Boc::decode(folder.read("out.boc")).unwrap();
    assert_eq!(report["hash"], root.repr_hash().to_string());
    let cell = root.reference(0).unwrap().repr_hash().to_string();
    // The leaf starts with a label of 8 bits.
    let expected = json!([
        { "id": 1, "node": 1, "cell": cell, "offset": 8, "end": 0, "guard": null },
        { "id": 2, "node": 1, "cell": cell, "offset": 16, "end": 0, "guard": "non-zero" },
        { "id": 3, "node": 1, "cell": cell, "offset": 32, "end": 1, "guard": null },
    ]);
    assert_eq!(report["marks"], expected);
    let listed = folder.stdout(&["asm", "my code.fif", "--out", "out.boc", "--marks"]);
    assert!(listed.contains(&format!("mark  2: node 1, cell {cell}, offset 16 if s0 is non-zero\n")), "{listed}");

    folder.write("windows.fif", format!("\u{feff}{}", PROGRAM.replace('\n', "\r\n")));
    assert_eq!(folder.asm(&["windows.fif"]), report);
}

#[test]
fn disasm_reads_every_form_of_boc_and_asm_takes_its_text() {
    let folder = Folder::with("code.fif", PROGRAM);
    let hash = folder.asm(&["code.fif"])["hash"].clone();
    let text = folder.stdout(&["disasm", "out.boc"]);
    assert!(text.contains("  recv_internal PROC:<{\n    DUP\n    IFRET\n    INC\n  }>\n"), "{text}");

    let root = Boc::decode(folder.read("out.boc")).unwrap();
    let blueprint = json!({ "hash": hash, "hex": Boc::encode_hex(&root) }).to_string();
    for form in [Boc::encode_hex(&root).to_uppercase(), Boc::encode_base64(&root), blueprint] {
        folder.write("form", format!("\u{feff}{form}\r\n"));
        assert_eq!(folder.stdout(&["disasm", "form"]), text);
    }
    folder.write("again.fif", text);
    assert_eq!(folder.asm(&["again.fif"])["hash"], hash);
}

#[test]
fn real_marks_are_stripped_from_a_boc_and_from_its_text() {
    let folder = Folder::with("code.fif", PROGRAM);
    let clean = folder.asm(&["code.fif"]);
    let marked = folder.asm(&["code.fif", "--keep-marks"]);
    assert_ne!(marked["hash"], clean["hash"]);
    folder.write("marked.boc", folder.read("out.boc"));
    folder.write("marked.fif", folder.stdout(&["disasm", "marked.boc"]));
    assert_eq!(folder.asm(&["marked.boc"]), clean);
    assert_eq!(folder.asm(&["marked.fif"]), clean);
    assert_eq!(folder.asm(&["marked.fif", "--keep-marks"]), marked);
}

#[test]
fn expect_settles_an_ambiguous_boc() {
    let body = "1 DEBUGMARK INC ".repeat(40);
    let source = format!("PROGRAM{{ DECLPROC f f PROCINLINE:<{{ {body} }}> main PROC:<{{ f INLINECALLDICT }}> }}END>c");
    let folder = Folder::with("code.fif", source);
    let clean = folder.asm(&["code.fif"]);
    folder.stdout(&["asm", "code.fif", "--keep-marks", "--out", "marked.boc"]);

    folder.run(&["asm", "marked.boc", "--out", "out.boc"]).assert_warns("--expect HASH settles it");
    assert_ne!(folder.asm(&["marked.boc"])["hash"], clean["hash"]);
    assert_eq!(folder.asm(&["marked.boc", "--expect", clean["hash"].as_str().unwrap()]), clean);

    let (written, wrong) = (folder.read("out.boc"), "0".repeat(64));
    for file in ["marked.boc", "code.fif"] {
        let message = folder.refusal(&["asm", file, "--out", "out.boc", "--expect", &wrong]);
        assert!(message.contains(&format!("not {wrong}")), "{message}");
        assert_eq!(folder.read("out.boc"), written);
    }
}

#[test]
fn a_mistake_in_the_text_is_shown_in_place() {
    let folder = Folder::with("bad.fif", "\u{feff}<{\r\n\t\"é\" DEBUGSTR PUHSINT\r\n}>c");
    assert_eq!(
        folder.refusal(&["asm", "bad.fif", "--out", "out.boc"]),
        "error: bad.fif:2:15: unknown mnemonic or word `PUHSINT`\n  |  \"é\" DEBUGSTR PUHSINT\n  |               ^\n"
    );
    folder.write("bad.fif", "<{ s1 XCHG2 }>c");
    let message = folder.refusal(&["asm", "bad.fif", "--out", "out.boc"]);
    assert!(message.starts_with("error: bad.fif:1:7: `XCHG2` takes 2 operands, but 1 stands before it\n"), "{message}");
    assert!(!folder.0.path().join("out.boc").exists());
}

#[test]
fn a_bad_boc_gets_one_message() {
    let mut bomb = Cell::empty_cell();
    for _ in 0..100 {
        bomb = CellBuilder::build_from((0xE30Fu16, bomb.clone(), bomb)).unwrap();
    }
    let bomb = Boc::encode(bomb);
    let cases: [(&[u8], &str); 4] = [
        (&bomb, "the code has more than 262144 cells when each shared cell is counted at every use"),
        (&bomb[..100], "the BoC is cut short: it ends after 100 bytes"),
        (
            b"\x89PNG\r\n",
            "not a BoC: it starts with 89504e47, not b5ee9c72, and is no BoC in hex, base64 or JSON either",
        ),
        (b"", "not a BoC: it is empty"),
    ];
    for (bytes, message) in cases {
        let folder = Folder::with("bad.boc", bytes);
        for command in [&["disasm", "bad.boc"][..], &["asm", "bad.boc", "--out", "out.boc"]] {
            assert_eq!(folder.refusal(command), format!("error: bad.boc: {message}\n"));
        }
        assert!(folder.refusal(&["disasm", "missing.boc"]).starts_with("error: cannot read missing.boc: "));
    }
}
