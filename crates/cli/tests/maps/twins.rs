//! What `verify` compares with a twin, and what it says where it cannot.

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Run, Trial, stackmark, trials};
use tempfile::TempDir;

pub fn trials() -> Vec<Trial> {
    trials![
        a_built_map_is_checked_by_its_own_sources,
        gas_and_code_are_those_of_the_real_run,
        a_twin_that_must_load_too_much_makes_way,
        func_may_drop_what_the_twin_computes,
        unreachable_choices_and_bytes_are_compared,
    ]
}

fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn run(folder: &TempDir, line: &str) -> Ran {
    stackmark!().in_folder(folder.path()).with_pinned_compilers().line(line).run()
}

/// The counts of executions in a passing verdict that are not zero.
fn executions(folder: &TempDir, line: &str) -> Value {
    let Value::Object(mut twin) = run(folder, line).succeeds().json()["twin"].take() else { panic!("{line}") };
    twin.retain(|_, count| count.as_u64().is_some_and(|count| count > 0));
    twin.into()
}

fn a_built_map_is_checked_by_its_own_sources() {
    let folder = project(&[
        (
            "src/main.tolk",
            "import \"@a/rate\"\nimport \"@b/rate\"\nfun main(x: int) {\n    var fee = 3;\n    return x * A + B - fee;\n}\n",
        ),
        ("one/rate.tolk", "const A = 7"),
        ("two/rate.tolk", "const B = 100"),
    ]);
    run(&folder, "build src/main.tolk --path-mapping @a=one --path-mapping @b=two --out .").succeeds();
    for sources in ["src", "one", "two"] {
        fs::remove_dir_all(folder.path().join(sources)).unwrap();
    }
    let ran = run(&folder, "verify main.boc -- 2").succeeds();
    ran.assert_prints("compared with a twin in 1 of 1 execution: 1 call, 2 statements, 4 values");
    assert!(!ran.stderr.contains("warning"), "{}", ran.stderr);

    let file = folder.path().join("main.map.json");
    let map = fs::read_to_string(&file).unwrap();
    let with = |true_text: &str, untrue: &str| {
        assert!(map.contains(true_text), "{true_text}");
        fs::write(&file, map.replace(true_text, untrue)).unwrap();
        run(&folder, "verify main.boc -- 2").ends(1)
    };
    with(r#"{"constant":{"integer":"3"}}"#, r#"{"constant":{"integer":"99"}}"#)
        .assert_prints("`fee` has a wrong value: it is 99 (live), and 3 in the twin");
    with(r#"{"integer":"100"}"#, r#"{"integer":"101"}"#).assert_prints("the constant `B` has a wrong value");
    with("x * A + B", "x * A - B")
        .assert_warns("execution 1 is not compared, since no twin of src/main.tolk ends as it does");

    // A map chooses a version of the compiler, and never a place.
    let ran = with(r#""compiler_version":"1.4.2""#, r#""compiler_version":"../1.4.2""#);
    ran.assert_warns("src/main.tolk is not compared with a twin");
    assert!(ran.stderr.contains("failed: nothing was compared with a twin"), "{}", ran.stderr);
    run(&folder, "verify main.boc --static").succeeds();
}

fn gas_and_code_are_those_of_the_real_run() {
    let source = "import \"@stdlib/gas-payments\"
        fun main(rounds: int) {
            val (spent, own) = (getGasConsumedAtTheMoment(), contract.getCode().hash());
            while (rounds != 0) { rounds -= 1; }
            return (spent, own, getGasConsumedAtTheMoment());
        }";
    let folder = project(&[("main.tolk", source)]);
    assert_eq!(
        executions(&folder, "verify main.tolk --json -- 3"),
        json!({ "whole": 1, "read_gas": 1, "read_code": 1 })
    );
    let endless = run(&folder, "verify main.tolk --gas-limit 5000 -- -1").succeeds();
    endless.assert_prints("1 execution: out of gas, and compared up to there");
}

fn a_twin_that_must_load_too_much_makes_way() {
    let source = "struct Pair { first: uint8, second: uint8 }
        fun main(data: slice) {
            val pair = lazy Pair.fromSlice(data);
            val first = pair.first;
            return first + 1;
        }";
    let folder = project(&[("main.tolk", source)]);
    let values_left_out = |data: &str| {
        let verdict = run(&folder, &format!("verify main.tolk --json -- {data}")).succeeds().json();
        assert_eq!(verdict["twin"]["whole"], 1);
        verdict["twin"]["not_compared"]["values"].as_u64().unwrap()
    };
    assert_eq!([values_left_out("x{0708}"), values_left_out("x{07}")], [0, 1]);
}

fn func_may_drop_what_the_twin_computes() {
    let source = "int share(int total, int parts) { return total / parts; }
        int main(int total, int parts) {
            (int unused, int half) = (share(total, parts), share(total, 2));
            return half;
        }";
    let folder = project(&[("main.fc", source)]);
    assert_eq!(executions(&folder, "verify main.fc --json -- 9 3"), json!({ "whole": 1 }));
    assert_eq!(executions(&folder, "verify main.fc --json -- 9 0"), json!({ "without_values": 1 }));
}

fn unreachable_choices_and_bytes_are_compared() {
    let source = r#"const TAG = "ab".literalSlice() as bytes2
        fun main(a: int) {
            if (false && a == 1) { assert ((a > 2 ? a : 0) == 10) throw 9; }
            return (a > 0 ? a : 7, TAG);
        }"#;
    let folder = project(&[("main.tolk", source)]);
    assert_eq!(executions(&folder, "verify main.tolk --json -- 3"), json!({ "whole": 1 }));
}
