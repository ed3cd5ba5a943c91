//! Logs of the official VM.

use serde_json::json;

use crate::project::{Project, column, line_of};

const WITH: [&str; 2] = ["--with", "build/probe.boc"];

pub fn a_log_gets_its_lines() {
    let project = Project::prebuilt();
    project.play(&["saved"]);
    let symbolicate = |file, status| project.run(&["symbolicate", "--json", file, WITH[0], WITH[1]], status);
    let (log, steps) = (String::from_utf8(project.read("vm.log")).unwrap(), symbolicate("vm.log", 0).json_lines());
    let last = steps.last().unwrap();
    assert_eq!(
        (&last["line"], &last["exact"], &last["exit_code"]),
        (&json!(line_of("fails")), &json!(true), &json!(9))
    );
    assert_eq!(steps.len(), log.matches("execute ").count() - log.matches("execute implicit").count());
    project
        .run(&["symbolicate", "vm.log", WITH[0], WITH[1]], 0)
        .assert_prints("in onInternalMessage at contracts/probe.tolk");

    for pasted in [
        format!("\u{feff}  {}", log.replace('\n', "\r\n    ")),
        log.replace('\n', "\r"),
        log.replace(' ', "\u{a0}"),
        log.replace(' ', " \u{202f}\t").replace('\n', "\u{2028}"),
        log.replace("code", "co\u{ad}de\u{200b}").replace('-', "\u{2212}"),
        format!("\x1b[32m{}\x1b[39m", log.replace('\n', "\x1b[39m\n\x1b[32m").replace("code ", "code \x1b[1m")),
        format!("vmLogs: '{}'", log.replace('\n', "\\n' +\r\n  '")),
        format!("vmLogs: '{}'", log.replace('\n', "\\n' +\n  '")),
    ] {
        project.write("pasted.log", pasted);
        assert_eq!(symbolicate("pasted.log", 0).json_lines(), steps);
    }
    project.write("cut.log", &log[log.rfind("offset: 0").unwrap()..]);
    symbolicate("cut.log", 0).assert_warns("cut at its start");
    project.write("short.log", "execute SETCP 0\nexecute DICTPUSHCONST 19\n");
    symbolicate("short.log", 2).assert_warns("vm_logs_location");
    project.write("damaged.log", format!("code cell hash: Aé{} offset: 0\nexecute NOP\n", "B".repeat(63)));
    symbolicate("damaged.log", 2).assert_warns("vm_logs_location");
    project.write("other.log", format!("code cell hash: {} offset: 0\nexecute NOP\n", "AB".repeat(32)));
    symbolicate("other.log", 1).assert_warns("none of the log's cells");
}

pub fn identical_cells_are_told_apart() {
    let project = Project::new();
    project.write("twins.tolk", include_str!("../../../../examples/cases/twins.tolk"));
    project.run(&["build", "twins.tolk", "--out", "."], 0);
    project.write("probe.hex", hex::encode(project.read("twins.boc")));
    for (argument, function) in [("1", "cc"), ("-1", "dd")] {
        project.write("vm.log", project.play(&["log", argument]));
        let mut steps = project.run(&["symbolicate", "--json", "vm.log", "--with", "twins.boc"], 0).json_lines();
        steps.retain(|step| step["function"] == "cc" || step["function"] == "dd");
        assert_eq!(column(&steps, "function"), json!([function, function]));
        assert_eq!(column(&steps, "exact"), json!([true, true]));

        // Without the steps before, either may be meant.
        let (hash, offset) = steps[1]["address"].as_str().unwrap().split_once(':').unwrap();
        project.write("one.log", format!("code cell hash: {hash} offset: {offset}\n"));
        let step = project.run(&["symbolicate", "--json", "one.log", "--with", "twins.boc"], 0).json();
        assert_eq!((&step["exact"], step["alternatives"].as_array().unwrap().len()), (&json!(false), 1));
    }
}
