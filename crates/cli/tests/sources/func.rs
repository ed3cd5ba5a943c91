//! FunC projects.

use serde_json::json;
use stackmark_testbed::{Run, node_packages};

use crate::project::{Project, frames, result};

const LOW_BID: [&str; 8] = ["run", "auction.fc", "--json", "--call", "simulate_bids", "--", "100", "103"];
const FUNC_JS: &str = "@ton-community/func-js";

#[test]
fn a_failure_has_its_lines_through_includes() {
    let project = Project::new("").with_func_example();
    let run = project.run(&LOW_BID, 1).json();
    assert_eq!([&run["exit_code"], &run["failed_condition"]], [&json!(601), &json!("amount >= least")]);
    assert_eq!(
        frames(&run),
        ["outbid bids.fc:12 last=100 amount=103 least=106", "simulate_bids auction.fc:28 first=100 second=103 last=?"]
    );

    let run = project.run(&["run", "auction.fc", "--json", "--body", "x{00000002}"], 1).json();
    assert!(frames(&run)[0].starts_with("recv_internal auction.fc:19 value=1000000000 "), "{:?}", frames(&run));
    assert!(frames(&run)[0].ends_with(" op=2"), "{:?}", frames(&run));
}

#[test]
fn a_failed_condition_is_quoted_without_its_comments() {
    let project = Project::new("").with_func_example();
    let source = "() main(int value, int fee) impure {\nthrow_unless(48, value >\nfee + ;; the first hop\nfee);\n}";
    std::fs::write(project.path("fees.fc"), source).unwrap();
    let text = project.run(&["run", "fees.fc", "--", "1", "2"], 1).stdout;
    assert!(text.contains("\nassertion failed: value > fee + fee\n"), "{text}");
}

#[test]
fn every_report_states_the_precision() {
    let project = Project::new("").with_func_example();
    let call = ["--call", "simulate_bids", "--", "100", "200"];
    for (command, rest) in [
        ("build", &[][..]),
        ("show", &[]),
        ("lookup", &["bids.fc:6"]),
        ("export", &["--format", "tolk-v1", "--out", "export.json"]),
        ("run", &call),
        ("trace", &call),
        ("coverage", &call),
        ("profile", &call),
        ("verify", &call),
    ] {
        let text = project.run(&[&[command, "auction.fc"], rest].concat(), 0).stdout;
        assert!(text.contains("\nprecision: line (func 0.4.6)"), "{command}: {text}");
        let json = project.run(&[&[command, "auction.fc", "--json"], rest].concat(), 0).json_lines();
        assert_eq!(json[0]["precision"], "line", "{command}");
    }
    let with = |options: &[&str]| project.stackmark(&[options, &["auction.fc"], &call].concat());
    with(&["profile", "--html", "report", "--flamegraph", "flame.svg"]).run().ends(0);
    for file in ["report/index.html", "flame.svg"] {
        assert!(project.read(file).contains("precision: line (func 0.4.6)"), "{file}");
    }
    let lcov = with(&["coverage", "--lcov", "lcov.info"]).run();
    lcov.assert_warns("warning: LCOV has no place for this precision: line (func 0.4.6)");
}

#[test]
fn without_a_map_a_handler_is_still_called_by_its_name() {
    let project = Project::new("").with_func_example();
    project.run(&["build", "auction.fc"], 0);
    std::fs::remove_file(project.path("build/auction.map.json")).unwrap();
    let call = ["run", "build/auction.boc", "--json", "--call", "recv_internal", "--body", "x{00000002}"];
    assert_eq!(project.run(&call, 1).json()["exit_code"], 0xffff);
}

/// `x` is assigned where no mark says so, and must not be shown as it was passed.
const COARSE: &str = "int fail(int x, int kept) impure {\n  x += kept;\n  throw(x);\n  return 0;\n}\n\
                      int main(int a) {\n  return fail(a, 2);\n}\n";

fn assert_only_functions(project: &Project, reason: &str) {
    project.write("main.fc", COARSE);
    let run = project.run(&["run", "main.fc", "--json", "--", "70"], 1).json();
    assert_eq!([&run["exit_code"], &run["precision"]], [&json!(72), &json!("function")]);
    assert_eq!(frames(&run), ["fail main.fc:~1 x=? kept=2", "main main.fc:~6 a=70"]);
    let text = project.run(&["build", "main.fc"], 0).stdout;
    assert!(text.contains("precision: function") && text.contains(reason), "{text}");
}

/// Before 0.4.4, FunC calls a function that has a `try` with other instructions, so `main` cannot be aligned.
const FOR_OLD_FUNC: &str = "#pragma version =0.4.1;
int guarded(int x) impure {
  try { throw_if(70, x); } catch (_, code) {
    throw(code + x);
  }
  return 0;
}
int main(int a) {
  return guarded(a + 1) + 1;
}
";

#[test]
fn an_older_func_has_the_lines_of_each_function_that_the_debug_build_shares() {
    let project = Project::bare("");
    project.install(FUNC_JS, "func-js-0.5");
    project.write("main.fc", FOR_OLD_FUNC);
    let run = project.run(&["run", "main.fc", "--json", "--", "4"], 1).json();
    assert_eq!([&run["exit_code"], &run["precision"]], [&json!(75), &json!("line")]);
    assert_eq!(frames(&run), ["guarded main.fc:4 x=5 code=70", "main main.fc:~8 a=4"]);
    let text = project.run(&["build", "main.fc"], 0).stdout;
    assert!(text.contains("(func 0.4.1)") && text.contains("the debug build differs in `main`"), "{text}");
}

const UNTIL_IN_FIFT: &str = r#"int three() asm "0 { 1+ dup 3 = } until PUSHINT"; ;; a lone " opens no string
int main(int a) {
  do {
    a += three();
  } ;; nor here: "
  until (10 / (a - 7));
  return a;
}
"#;

#[test]
fn fifts_until_is_not_taken_for_funcs() {
    let project = Project::new("");
    project.write("main.fc", UNTIL_IN_FIFT);
    let run = project.run(&["run", "main.fc", "--json", "--", "4"], 1).json();
    assert_eq!(frames(&run), ["main main.fc:6 a=7"]);
}

#[test]
fn an_older_func_has_functions_if_the_debug_compiler_cannot_be_installed() {
    let project = Project::bare("");
    project.install(FUNC_JS, "func-js-0.5");
    project.write("cache/compilers", "a file, where the folder would go");
    assert_only_functions(&project, "FunC's debug compiler is not available (cannot install the compiler in");
}

#[test]
fn a_crash_of_the_debug_compiler_leaves_functions() {
    let (project, real) = (Project::bare(""), node_packages().join(FUNC_JS));
    let crashing = format!(
        "module.exports = require({real:?});\n\
         module.exports.latestCompiler.debuggerModule = () => {{ throw new Error('out of bounds') }};"
    );
    project.write(&format!("node_modules/{FUNC_JS}/dist/index.js"), crashing);
    project.write(&format!("node_modules/{FUNC_JS}/package.json"), std::fs::read(real.join("package.json")).unwrap());
    project.install("@ton-community/func-js-bin", "@ton-community/func-js-bin");
    assert_only_functions(&project, "FunC's debug compiler fails on this program (out of bounds)");
}

/// The debug compiler as func-js 0.11 runs it overflows its stack on a third of this.
#[test]
fn a_long_function_has_lines() {
    let project = Project::new("");
    project
        .write("main.fc", format!("() main(int x) impure {{\n{}  throw(x);\n}}", "  x = x * 3 % 101;\n".repeat(150)));
    let run = project.run(&["run", "main.fc", "--json", "--", "1"], 1).json();
    assert_eq!(frames(&run), ["main main.fc:152 x=100"]);
}

#[test]
fn several_targets_come_from_options_or_a_wrapper() {
    let project = Project::new("");
    project.write("package.json", "{}");
    project.write("contracts/first.fc", "int twice(int x) { return x * 2; }");
    project.write("contracts/second.func", "int main() { return twice(21); }");
    project.write(
        "wrappers/Answer.compile.ts",
        "import { CompilerConfig } from '@ton/blueprint';\r\n\
         export const compile: CompilerConfig = {\r\n  // entrypoint: 'old.tolk',\r\n  lang: 'func',\r\n  \
         targets: ['contracts/first.fc', \"contracts/second.func\",],\r\n};",
    );
    let by_option = ["run", "contracts/second.func", "--func-target", "contracts/first.fc", "--json"];
    assert_eq!(result(project.stackmark(&by_option)), json!(["42"]));
    assert_eq!(result(project.without_node(&["run", "wrappers/Answer.compile.ts", "--json"])), json!(["42"]));
    let built = project.run(&["build", "wrappers/Answer.compile.ts", "--json"], 0).json();
    assert_eq!(built["artifact"], "build/Answer.boc");

    for (settings, reason) in [
        ("lang: 'func', targets: [...common, 'a.fc']", "its `targets` is not one literal value"),
        ("lang: 'tact', target: 'a.tact'", "its language is tact"),
        ("targets: ['a.fc'], preCompileHook: write", "it has `preCompileHook`"),
    ] {
        project.write("Bad.compile.ts", format!("export const compile = {{ {settings} }};"));
        let message = project.stackmark(&["build", "Bad.compile.ts"]).run().refusal();
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn files_as_people_save_them_give_the_same_lines_and_values() {
    let main = "#include \"общий код/check.fc\";\n() main(int x) impure {\n\t{- 日本語 🙂 -} int ёж = x;\n\
                \tdo { x -= 1; } ;; «вниз»\n\tuntil (check(x, ёж));\n}\n";
    let check = "int check(int x, int y) impure inline { ;; é\n\t{- é -}\tthrow_unless(77, x > y);\n\treturn x;\n}\n";
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let project = Project::new("");
        project.write("my contracts/main file.fc", format!("{mark}{}", main.replace('\n', line_end)));
        project.write("my contracts/общий код/check.fc", format!("{mark}{}", check.replace('\n', line_end)));
        let run = project.run(&["run", "my contracts/main file.fc", "--json", "--", "5"], 1).json();
        assert_eq!(
            frames(&run),
            ["check my contracts/общий код/check.fc:2 x=4 y=5", "main my contracts/main file.fc:5 x=4 ёж=5"]
        );
        assert_eq!(run["backtrace"][0]["column"], 10);
    }
}

#[test]
fn mistakes_are_named() {
    let project = Project::new("");
    project.write("main.fc", "#include \"fees.fc\";\nint main() { return fee(1); }");
    assert!(project.stackmark(&["build", "main.fc"]).run().refusal().contains("there is no file fees.fc"));
    project.write("fees.fc", "int fee(int amount) {\n  return amount +;\n}");
    assert_eq!(
        project.stackmark(&["build", "main.fc"]).run().refusal(),
        "error: identifier expected instead of `;`\n --> fees.fc:2:18\n  |\n2 |   return amount +;\n  |                  ^\n"
    );
    project.write("fees.fc", ";; Fees\rint fee(int amount) { return 1; }");
    assert!(project.stackmark(&["build", "main.fc"]).run().refusal().contains("fees.fc ends lines with CR alone"));
    for (compiler, expected) in [
        ("func@0.3.0", "FunC 0.3.0 is not supported; the supported versions are 0.4.0 to 0.4.6"),
        ("tolk@1.2.0", "main.fc is FunC, but --compiler names a version of Tolk"),
    ] {
        let message = project.stackmark(&["build", "main.fc", "--compiler", compiler]).run().refusal();
        assert!(message.contains(expected), "{message}");
    }
}
