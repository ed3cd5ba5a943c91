//! Projects that have a Tolk from before marks.

use std::fs;

use serde_json::json;
use stackmark_testbed::Run;

use crate::project::{Project, frames};

fn project(main: &str) -> Project {
    let project = Project::bare(main);
    project.install("@ton/tolk-js", "tolk-1.2");
    project
}

/// Both callees have code on their line 2.
#[test]
fn an_inlined_line_is_traced_to_its_file_and_function() {
    let project = project(
        "import \"low\"\nimport \"high\"\n\nfun main(x: int) {\n    checkLow(x);\n    checkHigh(x + 1);\n    return x;\n}",
    );
    project.write("low.tolk", "fun checkLow(n: int) {\n    assert (n > 10) throw 71;\n}");
    project.write("high.tolk", "\u{feff}fun checkHigh(n: int) { // CR\r    assert (n < 20) throw 72;\r}");
    for (argument, expected) in [
        ("5", ["checkLow low.tolk:2 n=?", "main main.tolk:5 x=5"]),
        ("25", ["checkHigh high.tolk:2 n=?", "main main.tolk:6 x=25"]),
    ] {
        let run = project.run(&["run", "main.tolk", "--json", "--", argument], 1).json();
        assert_eq!(frames(&run), expected);
        assert_eq!([&run["precision"], &run["backtrace"][0]["inlined"]], [&json!("line"), &json!(true)]);
    }

    for (format, root) in [("tolk-v1", ""), ("ton-source-map", "/highlevelMapping")] {
        project.run(&["export", "main.tolk", "--format", format, "--out", "map.json"], 0);
        let exported: serde_json::Value = serde_json::from_str(&project.read("map.json")).unwrap();
        let exported = exported.pointer(root).unwrap();
        assert_eq!([&exported["language"], &exported["compiler_version"]], ["tolk", "1.2.0"]);
    }
}

#[test]
fn equal_lines_of_two_files_are_told_apart() {
    let project = project("import \"a\"\nimport \"b\"\n\nfun main(x: int) {\n    return first(x) + second(x + 1);\n}");
    project.write("a.tolk", "fun first(n: int) {\n    return 100 / n;\n}");
    project.write("b.tolk", "fun second(n: int) {\n    return 100 / n;\n}");
    for (argument, callee) in [("0", "first a.tolk:2 n=?"), ("-1", "second b.tolk:2 n=?")] {
        let run = project.run(&["run", "main.tolk", "--json", "--", argument], 1).json();
        assert_eq!(frames(&run), [callee, &format!("main main.tolk:5 x={argument}")]);
    }
}

/// The official build does not quote `second` at all, since its line has the number of the one before.
#[test]
fn code_after_a_line_of_the_same_number_is_placed() {
    let project = project(
        "import \"a\"\nimport \"b\"\n\nfun main(x: int, y: int) {\n    first(x);\n    second(y);\n    return x + y;\n}",
    );
    project.write("a.tolk", "fun first(n: int) {\n    assert (n > 10) throw 71;\n}");
    project.write("b.tolk", "fun second(n: int) {\n    assert (n < 20) throw 72;\n}");
    let run = project.run(&["run", "main.tolk", "--json", "--", "11", "25"], 1).json();
    assert_eq!(frames(&run), ["second b.tolk:2 n=?", "main main.tolk:6 x=11 y=25"]);
    assert_eq!([&run["exit_code"], &run["failed_condition"]], [&json!(72), &json!("n < 20")]);
}

/// The official build joins the two skips. With a marker between them, the second is `0 LDU`, which is no instruction.
#[test]
fn a_marked_copy_need_not_assemble() {
    let project = project(
        "fun main(x: int) {
            var s = beginCell().storeUint(x, 16).endCell().beginParse();
            s.skipBits(8);
            s.skipBits(0);
            return 100 / s.loadUint(8);
        }",
    );
    let run = project.run(&["run", "main.tolk", "--json", "--", "256"], 1).json();
    assert_eq!([&run["precision"], &run["backtrace"][0]["line"]], [&json!("line"), &json!(5)]);
}

#[test]
fn a_cached_build_of_another_marked_copy_is_not_used() {
    let project = project("fun main(x: int) {\n    return 100 / x;\n}");
    let compiles = || project.stackmark(&["build", "main.tolk"]).run().stderr.contains("Compiling");
    assert!(compiles() && !compiles());

    let mut files = walkdir::WalkDir::new(project.path("cache/builds")).into_iter().map(Result::unwrap);
    let entry = files.find(|file| file.file_name() == "compiled.json").unwrap().into_path();
    let mut cached: serde_json::Value = serde_json::from_slice(&fs::read(&entry).unwrap()).unwrap();
    cached["debug"]["Marked"]["copy"] = "00".repeat(32).into();
    fs::write(entry, cached.to_string()).unwrap();
    assert!(compiles() && !compiles());
}

#[test]
fn a_program_that_cannot_be_marked_has_no_lines_and_says_why() {
    let project = project("fun stackmark_0() {}\nfun main(x: int) {\n    return 100 / x;\n}");
    let text = project.run(&["build", "main.tolk"], 0).stdout;
    assert!(text.contains("note: the compiler fails on our marked copy of this program (redefinition"), "{text}");
    let run = project.run(&["run", "main.tolk", "--json", "--", "0"], 1).json();
    assert_eq!([&run["precision"], &run["backtrace"][0]["function"]], ["function", "main"]);
}

#[test]
fn a_compile_error_is_placed() {
    let message = project("fun main() {\n    return amont;\n}").stackmark(&["build", "main.tolk"]).run().refusal();
    assert!(message.starts_with("error: undefined symbol `amont`\n --> main.tolk:2:12\n"), "{message}");
}
