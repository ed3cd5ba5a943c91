//! Tolk's sources, its compiler and the cache.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::thread;

use serde_json::{Value, json};
use stackmark_testbed::Run;

use crate::project::{Project, result};

const PLAIN: &str = "fun main() { return 7 }";

#[test]
fn a_compile_error_shows_file_line_and_caret() {
    let project = Project::new("import \"lib/fees\"\nfun main() { return fee(1) }");
    project.write("lib/fees.tolk", "fun fee(amount: int) {\r\n\treturn /* 税 */ amont;\r\n}");
    let expected = "\
error: undefined symbol `amont`
 --> lib/fees.tolk:2:17
  |
2 |     return /* 税 */ amont;
  |                     ^^^^^
";
    for entry in [Path::new("main.tolk"), &project.path("main.tolk")] {
        assert_eq!(project.stackmark(&["build", entry.to_str().unwrap()]).run().refusal(), expected);
    }
}

#[test]
fn warnings_are_shown_on_every_run() {
    let project = Project::new("fun main() {\n    return 1;\n    return 2;\n}");
    for _ in 0..2 {
        let ran = project.run(&["run", "main.tolk"], 0);
        assert_eq!(ran.stderr.matches("warning: ").count(), 1, "{ran}");
        ran.assert_warns("warning: unreachable code\n --> main.tolk:3:5\n");
    }
}

#[test]
fn what_is_missing_is_named() {
    let missing_file = Project::new(PLAIN).stackmark(&["build", "mian.tolk"]).run().refusal();
    assert_eq!(missing_file, "error: cannot read mian.tolk: No such file or directory (os error 2)\n");
    assert_eq!(
        Project::new(PLAIN).without_node(&["build", "main.tolk"]).run().refusal(),
        "error: cannot find `node` on PATH: the compiler needs Node.js 20 or later (https://nodejs.org)\n"
    );
    let missing_npm = Project::bare(PLAIN).without_node(&["build", "main.tolk"]).run().refusal();
    assert!(missing_npm.starts_with("error: cannot find `npm` on PATH: installing the compiler"), "{missing_npm}");
}

#[test]
fn the_nearest_copy_of_the_compiler_is_used_unless_another_is_chosen() {
    let project = Project::new(PLAIN);
    project.write("old/contracts/main.tolk", PLAIN);
    project.write("old/node_modules/@ton/tolk-js/package.json", r#"{"name":"@ton/tolk-js","version":"0.12.0"}"#);
    let message = project.stackmark(&["run", "old/contracts/main.tolk"]).run().refusal();
    assert!(
        message.starts_with("error: Tolk 0.12.0 in ") && message.contains("versions are 0.13 and later"),
        "{message}"
    );

    for (entry, compiler) in [("old/contracts/main.tolk", "node_modules/@ton/tolk-js"), ("main.tolk", "tolk@1.4.2")] {
        assert_eq!(result(project.stackmark(&["run", entry, "--json", "--compiler", compiler])), json!(["7"]));
    }
    assert!(!project.path("cache/compilers").exists());

    for (compiler, expected) in [
        ("tolk@0.6.0", "Tolk 0.6.0 is not supported; the supported versions are 0.13 and later"),
        ("1.4.2", "`1.4.2` is neither a version, such as tolk@1.4.2 or func@0.4.6, nor a folder"),
        ("old/contracts", "there is no @ton/tolk-js package in old/contracts"),
    ] {
        let message = project.stackmark(&["run", "main.tolk", "--compiler", compiler]).run().refusal();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_compiler_is_installed_once_on_first_use() {
    let project = Project::bare(PLAIN);
    let compilers = || {
        let mut names =
            Vec::from_iter(fs::read_dir(project.path("cache/compilers")).unwrap().map(|e| e.unwrap().file_name()));
        names.sort();
        names
    };

    project.write("bin/npm", "#!/bin/sh\necho 'npm error network is down' >&2\nexit 1\n");
    fs::set_permissions(project.path("bin/npm"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_eq!(
        project.without_node(&["run", "main.tolk"]).run().refusal(),
        "error: npm could not install @ton/tolk-js@1.4.2:\nnpm error network is down\n"
    );
    assert_eq!(compilers(), ["lock"]);

    project.write("bin/npm", "#!/bin/sh\necho half > package-lock.json\nkill -KILL $PPID\n");
    assert_eq!(project.without_node(&["run", "main.tolk"]).run().status, None);
    assert_eq!(compilers().len(), 2);

    let at_once = thread::scope(|scope| {
        let started = [0, 1].map(|_| scope.spawn(|| project.run(&["run", "main.tolk"], 0)));
        started.map(|thread| thread.join().unwrap())
    });
    assert_eq!(at_once.iter().filter(|ran| ran.stderr.contains("Installing Tolk 1.4.2 into ")).count(), 1);
    assert_eq!(compilers(), ["lock", "tolk-1.4.2"]);
}

#[test]
fn path_mappings_choose_what_is_imported() {
    let project = Project::new("import \"@lib/n\"\nfun main() { return N }");
    assert!(project.stackmark(&["run", "main.tolk"]).run().refusal().contains("no path mapping is given for @lib"));
    for n in ["1", "2"] {
        project.write(&format!("version {n}/n.tolk"), format!("const N = {n}"));
        let mapping = format!("@lib=version {n}");
        assert_eq!(result(project.stackmark(&["run", "main.tolk", "--json", "--path-mapping", &mapping])), json!([n]));
    }
}

#[test]
fn an_unchanged_program_needs_no_node_and_a_changed_import_does() {
    let project = Project::new("import \"n\"\nfun main() { return N }");
    let run = ["run", "main.tolk", "--json"];
    project.write("n.tolk", "const N = 1");
    assert_eq!(result(project.stackmark(&run)), json!(["1"]));
    project.write("n.tolk", "const N = 1");
    assert_eq!(result(project.without_node(&run)), json!(["1"]));

    project.write("n.tolk", "const N = 2");
    assert!(project.without_node(&run).run().refusal().contains("cannot find `node`"));
    assert_eq!(result(project.stackmark(&run)), json!(["2"]));
}

#[test]
fn files_as_people_save_them_give_the_same_code_lines_and_columns() {
    let main = "import \"общий код/check\"\nfun main(x: int) {\n\t/* 日本語 🙂 */ check(x);\n\tif (x == 1) {\n\t\treturn 7;\n\t}\n\treturn x;\n}\n";
    let check = "@inline fun check(x: int) { // «проверка»\n\t/* é */\tassert (x > 0) throw 77;\n}\n";
    let hashes = [("", "\n"), ("", "\r\n"), ("", "\r"), ("\u{feff}", "\r\n")].map(|(mark, line_end)| {
        let project = Project::new("");
        let entry = "my contracts/main file.tolk";
        project.write(entry, format!("{mark}{}", main.replace('\n', line_end)));
        project.write("my contracts/общий код/check.tolk", format!("{mark}{}", check.replace('\n', line_end)));

        let run = project.run(&["run", entry, "--json", "--", "0"], 1).json();
        let place = |frame: &Value| json!([frame["file"], frame["line"], frame["column"]]);
        assert_eq!(
            Value::from_iter(run["backtrace"].as_array().unwrap().iter().map(place)),
            json!([["my contracts/общий код/check.tolk", 2, 10], [entry, 3, 14]]),
            "{mark:?} {line_end:?}"
        );
        assert_eq!(run["backtrace"][0]["variables"][0]["value"], "0", "{mark:?} {line_end:?}");
        project.run(&["build", entry, "--json"], 0).json()["hash"].take()
    });
    assert!(hashes[0].is_string() && hashes.iter().all(|hash| *hash == hashes[0]), "{hashes:?}");
}

#[test]
fn a_folder_may_be_named_like_an_alias() {
    let project = Project::new("");
    project.write("@team/main.tolk", "import \"n\"\nfun main() { return N }");
    project.write("@team/n.tolk", "const N = 3");
    assert_eq!(result(project.stackmark(&["run", "@team/main.tolk", "--json"])), json!(["3"]));
}
