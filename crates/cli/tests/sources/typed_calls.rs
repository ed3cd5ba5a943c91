//! Arguments, results, messages and storage by their types, and functions that need a wrapper.

use serde_json::json;
use stackmark_testbed::Run;

use crate::project::{Project, frames};

const CONTRACT: &str = r#"import "lib"
contract Till { storage: Total, incomingMessages: Add }
struct Total { sum: int8, last: Point? }
struct (0x00000001) Add { point: Point }
fun onInternalMessage(in: InMessage) {
    val add = Add.fromSlice(in.body);
    assert (Total.fromCell(contract.getData()).sum + add.point.x < 10) throw 410;
}
fun ownHash() { return contract.getCode().hash() }
get fun deployedHash() { return ownHash() }
get fun swap(p: Point): Point { return { x: p.y, y: twice(p.x) } }
get fun pass(m: map<uint8, uint16>, v: int8 | int16, text: string) { return (m, v is int16, text, contract.getAddress()) }
"#;

/// Its last line is a comment with no end.
const LIBRARY: &str = "struct Point { x: int8, y: int8 }\r
fun twice(twice: int) {\r
    assert (twice < 100) throw 77;\r
    return twice * 2;\r
}\r
fun Point.take<T>(mutate self, by: T?) { self.x = 0; return by }\r
// é";

fn project() -> Project {
    let project = Project::new(CONTRACT);
    project.write("lib.tolk", LIBRARY);
    project
}

#[track_caller]
fn result(project: &Project, file: &str, call: &[&str]) -> String {
    let text = project.run(&[&["run", file, "--call", call[0], "--"], &call[1..]].concat(), 0).stdout;
    text.lines().next().unwrap().strip_prefix("result: ").unwrap().to_owned()
}

#[test]
fn values_go_in_and_come_out_as_the_debugger_prints_them() {
    let project = project();
    assert_eq!(result(&project, "main.tolk", &["swap", "Point { x: 1, y: 3 }"]), "Point { x: 3, y: 2 }");
    let address = format!("0:{}", "1".repeat(64));
    assert_eq!(
        result(&project, "main.tolk", &["pass", "{1: 50, 0: 100}", "5 as int16", r#""a\n" as string"#]),
        format!(r#"{{0: 100, 1: 50}}, true, "a\n", {address}"#)
    );
    let ambiguous = ["run", "main.tolk", "--call", "pass", "--", "{}", "5", "\"\""];
    project.stackmark(&ambiguous).run().assert_refuses("could be `int8` or `int16`");

    // One argument for each entry, a string without escapes, and the entries in JSON, as ever.
    let run = project.run(&["run", "main.tolk", "--json", "--call", "swap", "--", "1", "3"], 0).json();
    assert_eq!([&run["result"], &run["returned"]["value"]], [&json!(["3", "2"]), &json!("Point { x: 3, y: 2 }")]);
    assert!(run.get("wrapper").is_none());
    assert!(result(&project, "main.tolk", &["pass", "null", "5 as int8", r#""a\n""#]).contains(r#""a\\n""#));

    let body = "Add { point: Point { x: 4, y: 0 } }";
    project.run(&["run", "main.tolk", "--body", body, "--storage", "{ sum: 5, last: null }"], 0);
    let full =
        project.run(&["run", "main.tolk", "--body", body, "--storage", "Total { sum: 6, last: { x: 1, y: 2 } }"], 1);
    assert!(full.stdout.starts_with("exit code 410"), "{}", full.stdout);
    let large = ["run", "main.tolk", "--storage", "{ sum: 200, last: null }"];
    project.stackmark(&large).run().assert_refuses("--storage: field `sum`: 200 does not fit in `int8`");
}

#[test]
fn a_function_without_an_entry_runs_through_a_wrapper_that_is_told_of() {
    let project = project();
    let run = project.run(&["run", "main.tolk", "--json", "--call", "twice", "--", "100"], 1).json();
    assert_eq!(run["wrapper"], true);
    assert_eq!(frames(&run), ["twice lib.tolk:3 twice=100", "wrapper of twice @wrapper/lib.tolk:4 twice_=100"]);
    for command in ["run", "trace", "coverage", "profile", "verify"] {
        let text = project.run(&[command, "main.tolk", "--call", "twice", "--", "2"], 0).stdout;
        assert!(text.contains("note: this is not the deployed code"), "{command}: {text}");
        assert!(command != "coverage" || !text.contains("@wrapper"), "{text}");
    }

    assert_eq!(result(&project, "main.tolk", &["ownHash"]), result(&project, "main.tolk", &["deployedHash"]));

    // What a function mutates comes before its result.
    assert_eq!(
        result(&project, "lib.tolk", &["Point.take<bool>", "{ x: 1, y: 2 }", "true"]),
        "Point { x: 0, y: 2 }, true"
    );
    project.stackmark(&["run", "lib.tolk", "--call", "Point.take"]).run().assert_refuses("is generic");
    project
        .stackmark(&["run", "main.tolk", "--call", "twice"])
        .run()
        .assert_refuses("`twice` takes 1 argument (twice: int)");
    assert_eq!(project.read("lib.tolk"), LIBRARY);
}

#[test]
fn a_func_file_without_an_entry_point_is_called_too() {
    let project = Project::new("");
    project.write(
        "lib.fc",
        "(slice, int) ~take(slice s) inline { return s.load_uint(8); }\n() check(int a) inline { throw_if(5, a); }",
    );
    assert_eq!(result(&project, "lib.fc", &["~take", "x{05AB}"]), "x{AB}, 5");
    project
        .stackmark(&["run", "lib.fc", "--call", "check", "--", "1"])
        .run()
        .assert_refuses("drops every call of `check`");
}
