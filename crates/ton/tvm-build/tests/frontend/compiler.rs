//! What `compile` gives, and what it says when it cannot.

use std::path::Path;

use stackmark_testbed::{Trial, node, node_packages, workspace_root};
use stackmark_tvm_build::compiler::{Choice, Error, Language, PathMapping, compile};
use tycho_types::boc::Boc;

use crate::project::{Project, shared_options};

pub fn trials() -> Vec<Trial> {
    trials![
        sources_are_indexed_by_file_id,
        awkward_files_have_the_official_hash,
        a_byte_order_mark_is_dropped,
        the_optimization_level_reaches_the_compiler,
        warnings_are_placed,
        errors_point_past_tabs_and_wide_characters,
        an_error_beside_a_control_character_is_placed,
        every_error_is_listed_before_the_warnings,
        a_warning_does_not_hide_why_an_older_compiler_failed,
        a_bad_asm_line_is_found_in_the_source,
        unreadable_sources_are_named,
        a_crash_is_one_line,
        unusable_compilers_are_named,
        func_0_4_5_is_not_the_beta_of_that_number,
        choices_and_mappings_parse,
        an_entry_point_in_a_comment_is_none,
    ]
}

fn official_hash(entry: &Path) -> String {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/frontend/official-hash.cjs");
    String::from_utf8(node().arg(script).arg(entry).output().unwrap().stdout).unwrap().trim().to_owned()
}

fn sources_are_indexed_by_file_id() {
    let compiled = compile(&workspace_root().join("examples/jetton/wallet.tolk"), &shared_options()).unwrap();
    assert_eq!(compiled.version, "1.4.2");
    assert_eq!(Boc::decode(&compiled.boc).unwrap().repr_hash().0, compiled.hash);
    assert_eq!(compiled.warnings, []);

    let symbols: serde_json::Value = serde_json::from_str(compiled.marks().unwrap().symbol_types.get()).unwrap();
    let files = symbols["files"].as_array().unwrap();
    assert_eq!((files.len(), compiled.sources.len()), (6, 6));
    for (file, source) in files.iter().zip(&compiled.sources) {
        assert_eq!(file["file_name"], source.name);
        assert_eq!(file["size_chars"], source.text.len());
    }
}

/// Line ends, bad bytes and the spelling of paths all reach the code here.
fn awkward_files_have_the_official_hash() {
    let project = Project::new(
        b"import \"lib/../my lib/x\"\r\nimport \"@stdlib/reflection\"\rfun main() {\r\n\
          \treturn (\"\"\"a\r\nb\rc\"\"\", \"caf\xe9\", reflect.sourceLocationAsString(), there());\r\n}",
    );
    project.write("my lib/x.tolk", "import \"@stdlib/reflection\"\nfun there() { return reflect.sourceLocation() }");
    let up = "../".repeat(std::env::current_dir().unwrap().components().count() - 1);
    let relative = Path::new(&up).join(project.path("main.tolk").strip_prefix("/").unwrap());

    let hashes = [project.path("main.tolk"), relative].map(|entry| {
        let compiled = compile(&entry, &project.options).unwrap();
        assert_eq!(hex::encode(compiled.hash), official_hash(&entry));
        let warned: Vec<_> =
            compiled.warnings.iter().map(|w| (w.excerpt.as_ref().unwrap().line, &*w.message)).collect();
        assert_eq!(warned, [(6, "the file is not valid UTF-8; the compiler reads U+FFFD for its bad bytes")]);
        compiled.hash
    });
    assert_ne!(hashes[0], hashes[1]);
}

fn a_byte_order_mark_is_dropped() {
    let clean = "fun main(x: int) { return x + 1 }";
    let marked = Project::new(format!("\u{feff}{clean}")).compile().unwrap();
    assert_eq!(marked.sources[1].text, clean);
    assert_eq!(hex::encode(marked.hash), official_hash(&Project::new(clean).path("main.tolk")));
}

fn the_optimization_level_reaches_the_compiler() {
    let mut project = Project::new("fun main(a: int, b: int, c: int) { return (c - a) * (b - c) + a }");
    let optimized = project.compile().unwrap();
    project.options.optimization_level = 0;
    assert_ne!(project.compile().unwrap().hash, optimized.hash);
}

fn warnings_are_placed() {
    let project = Project::new("tolk 1.0\r\nfun main(a: int) {\r\n\t/* é */ return 2; a = 5;\r\n}");
    let shown: Vec<_> =
        project.compile().unwrap().warnings.iter().map(|w| project.without_folder(&w.to_string())).collect();
    assert!(shown[0].ends_with(" --> main.tolk:1:1\n  |\n1 | tolk 1.0\n  | ^^^^^^^^"), "{}", shown[0]);
    assert_eq!(
        shown[1..],
        ["\
warning: unreachable code
 --> main.tolk:3:20
  |
3 |     /* é */ return 2; a = 5;
  |                       ^^^^^"]
    );
}

fn errors_point_past_tabs_and_wide_characters() {
    for line_end in ["\n", "\r\n", "\r"] {
        let project = Project::new(["\u{feff}fun main() {", "\t/* 日本 */ return nope;", "}"].join(line_end));
        assert_eq!(
            project.error(),
            "\
undefined symbol `nope`
 --> main.tolk:2:18
  |
2 |     /* 日本 */ return nope;
  |                       ^^^^"
        );
    }
    assert_eq!(
        Project::new("fun main() { return éé }").error(),
        "failed to parse\n --> main.tolk:1:21\n  |\n1 | fun main() { return éé }\n  |                     ^"
    );
    assert!(Project::new("fun main() {\n").error().contains("main.tolk:1:13\n  |\n1 | fun main() {\n"));
}

fn an_error_beside_a_control_character_is_placed() {
    let error = Project::new("fun main() {\n/* \u{c}\u{1} */ return nope;\n}").error();
    assert!(error.starts_with("undefined symbol `nope`\n --> main.tolk:2:17\n"), "{error}");
}

fn every_error_is_listed_before_the_warnings() {
    let project = Project::new("tolk 1.0\nfun main() {\n  val a: int = \"x\";\n  val b: slice = 1;\n}");
    let Err(Error::Compile(diagnostics)) = project.compile() else { panic!("the program is wrong") };
    let lines: Vec<_> = diagnostics.iter().map(|diagnostic| diagnostic.excerpt.as_ref().unwrap().line).collect();
    assert_eq!(lines, [3, 4, 1]);
}

fn a_warning_does_not_hide_why_an_older_compiler_failed() {
    for (source, reason) in
        [("fun main() { return nope }", "undefined symbol `nope`"), ("fun f() {}", "the contract has no entrypoint")]
    {
        let mut project = Project::new(format!("tolk 0.6\n{source}"));
        project.options.compiler = Choice::Folder(node_packages().join("tolk-1.2"));
        let error = project.error();
        assert!(error.starts_with(reason), "{error}");
    }
}

fn a_bad_asm_line_is_found_in_the_source() {
    let project =
        Project::new("fun f(): int asm \"\"\"\n  1 PUSHINT\n  2 BOGUS // why\n\"\"\"\nfun main() { return f() }");
    assert_eq!(
        project.error(),
        "\
Fift cannot assemble `2 BOGUS`: unknown word `BOGUS`
 --> main.tolk:3:3
  |
3 |   2 BOGUS // why
  |   ^^^^^^^"
    );
}

fn unreadable_sources_are_named() {
    let error = Project::new("import \"lib/gone\"").error();
    assert!(error.starts_with("Failed to import: there is no file lib/gone.tolk\n --> main.tolk:1:8"), "{error}");
    let error = Project::new("import \"@lib/x\"").error();
    assert!(error.starts_with("Failed to import: no path mapping is given for @lib\n"), "{error}");
    let utf16: Vec<u8> = "\u{feff}fun main() {}".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(Project::new(utf16).error(), "main.tolk is not UTF-8 text: it has a NUL byte at offset 3");
    assert!(Project::new(vec![b' '; 17 << 20]).error().ends_with("larger than the limit of 16 MiB"));

    let project = Project::new("");
    assert!(project.error().starts_with("the contract has no entrypoint"));
    for entry in ["gone.tolk", ""] {
        assert!(matches!(compile(&project.path(entry), &project.options), Err(Error::Entry { .. })));
    }
}

fn a_crash_is_one_line() {
    let nested = format!("fun main() {{ return {}1{} }}", "(".repeat(50_000), ")".repeat(50_000));
    let error = Project::new(nested).error();
    assert!(error.contains(" crashed: ") && !error.contains('\n'), "{error}");

    let mut project = Project::new("fun main() {}");
    project.options.compiler = Choice::Folder(project.path("broken"));
    for (module, reason) in [
        ("throw new Error('out of order')", "out of order"),
        ("process.exit(7)", "Node.js ended with exit status: 7"),
        ("console.log('hello'); process.exit(0)", "expected value at line 1 column 1"),
    ] {
        project.write_compiler("broken", "1.4.0", module);
        assert_eq!(project.error(), format!("the Tolk compiler in broken crashed: {reason}"));
    }
}

fn unusable_compilers_are_named() {
    let mut project = Project::new("fun main() {}");
    let advice = "is not supported; the supported versions are 0.13 and later (try --compiler tolk@1.4.2)";
    project.write_compiler("node_modules/@ton/tolk-js", "0.12.0", "");
    project.options.compiler = Choice::Project;
    assert_eq!(project.error(), format!("Tolk 0.12.0 in node_modules/@ton/tolk-js {advice}"));
    for version in ["0.14.0", "1.4", "1.+5.0", "1.4.2/../x", "latest"] {
        project.options.compiler = Choice::Version(Language::Tolk, version.to_owned());
        assert_eq!(project.error(), format!("Tolk {version} {advice}"));
    }

    project.options.compiler = Choice::Folder(project.path("empty"));
    assert_eq!(project.error(), "there is no @ton/tolk-js package in empty");
    project.write("empty/package.json", r#"{"name":"@ton/tolk-js","version":"1.4.2"}"#);
    assert!(matches!(project.compile(), Err(Error::DamagedPackage { .. })));
    assert_eq!(project.runs(), 0);
}

fn func_0_4_5_is_not_the_beta_of_that_number() {
    let mut project = Project::new("#pragma version =0.4.5;\n() main() { }");
    for (name, version) in [("func-js", "0.6.3-tvmbeta.3"), ("func-js-bin", "0.4.5-tvmbeta.3")] {
        let manifest = format!(r#"{{"name":"@ton-community/{name}","version":"{version}"}}"#);
        project.write(&format!("node_modules/@ton-community/{name}/package.json"), manifest);
    }
    project.write("node_modules/@ton-community/func-js/dist/index.js", "throw new Error('the beta ran')");
    project.options.language = Some(Language::Func);
    project.options.compiler = Choice::Version(Language::Func, "0.4.5".to_owned());
    assert_eq!(project.compile().unwrap().version, "0.4.5");
}

fn an_entry_point_in_a_comment_is_none() {
    assert!(Language::Tolk.has_entry_point("\u{feff}fun\r\nonInternalMessage() {}"));
    assert!(!Language::Tolk.has_entry_point("// fun main() {}\nfun Point.main() {}"));
    assert!(Language::Func.has_entry_point("()recv_internal () impure { }"));
    assert!(!Language::Func.has_entry_point(";; () main() { }\n{- () recv_external() { } -}"));
}

fn choices_and_mappings_parse() {
    assert_eq!("tolk@1.4.2".parse::<Choice>().unwrap(), Choice::Version(Language::Tolk, "1.4.2".to_owned()));
    assert_eq!("src".parse::<Choice>().unwrap(), Choice::Folder("src".into()));
    assert!(matches!("tact@1.6.0".parse::<Choice>(), Err(Error::UnknownCompiler(_))));

    let mapping = PathMapping { alias: "@lib".to_owned(), folder: "a=b c".into() };
    assert_eq!("@lib=a=b c".parse::<PathMapping>().unwrap(), mapping);
    for bad in ["lib=x", "@lib", "@lib=", "@=x", "@a/b=x", "@stdlib=x"] {
        assert!(bad.parse::<PathMapping>().is_err(), "{bad}");
    }
}
