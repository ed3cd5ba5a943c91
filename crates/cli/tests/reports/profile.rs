//! Where costs are booked, and `stackmark profile`.

use serde_json::{Value, json};
use stackmark_testbed::{Ran, Trial, trials};
use stackmark_tools::profile::{Profile, ProfileOptions};

use crate::coverage::{TRANSFER, line_of};
use crate::project::{Project, sum};
use crate::suite::Suite;

pub fn all() -> Vec<Trial> {
    trials![
        costs_are_booked_where_they_arise,
        every_form_adds_up,
        a_baseline_survives_moved_code,
        growth_fails_above_the_tolerance,
        a_bad_baseline_is_named
    ]
}

/// The figures are TVM's prices: 10 gas and one for each bit of an instruction, 50 for an exception, 5 for an implicit
/// return, 10 for an implicit jump, 500 to make a cell and 100 to load one.
fn costs_are_booked_where_they_arise() {
    let profile = Profile::of(&Suite::constructs().counts(), ProfileOptions::default());
    let line = |text| profile.lines.iter().find(|line| line.line == Some(line_of(text))).unwrap();
    let function = |name| profile.functions.iter().find(|function| function.name == name).unwrap();
    let overhead = |name| profile.overhead.iter().find(|row| row.name == name).unwrap().cost;

    assert!((500..700).contains(&line("endCell()").cost));
    assert!((100..200).contains(&line("beginParse()").cost));
    assert_eq!((overhead("exception"), line("throw 70").overhead, line("throw x").overhead), (100, 50, 50));
    assert_eq!(overhead("implicit return") % 5, 0);

    // An inlined call is a frame: it has the cost, and its caller's line has it in the total.
    let (twice, call) = (function("twice"), line("result = twice(x)"));
    assert!(twice.calls == Some(3) && twice.own >= 3 * 26 && call.cost == 0);
    assert!((2 * 26..twice.total).contains(&call.total));
    // The look-up of a callee arises on the line that calls.
    assert!(line("refuse(x);").overhead > 100 && overhead("dispatch") > line("refuse(x);").overhead);
    assert_eq!(
        function("recover").total,
        function("recover").own + function("recover").overhead + function("refuse").total
    );

    let mut folded = Vec::new();
    stackmark_report::write_folded(&mut folded, &profile).unwrap();
    let folded = String::from_utf8(folded).unwrap();
    for path in [&format!("choose;twice {}", twice.own), "recover;refuse;[exception] 50", "pick;[exception] 50"] {
        assert!(folded.lines().any(|line| line == format!("constructs.tolk;{path}")), "{path} is not in:\n{folded}");
    }

    let project = Project::new();
    project.write("long.tolk", format!("fun main(x: int) {{\n{}return x;\n}}", "x = x * x % 1000003;\n".repeat(20)));
    let rows = &project.json(0, "profile long.tolk -- 2")["overhead"];
    let cost = |name: &str| rows.as_array().unwrap().iter().find(|row| row["name"] == name).unwrap()["cost"].as_u64();
    assert_eq!(cost("code cell load"), cost("implicit jump").map(|jumps| 10 * jumps));
}

fn every_form_adds_up() {
    let project = Project::of_example("jetton");
    for (status, run) in [(0, TRANSFER), (1, "wallet.tolk --call simulateTransfer -- 100 100")] {
        let gas = project.json(status, &format!("run {run}"))["gas"].as_i64().unwrap();
        let files = "--folded folded --flamegraph flame.svg --cpuprofile cpuprofile";
        let profile = project.json(status, &format!("profile {files} {run}"));
        let overhead = sum(&profile["overhead"], "cost");
        assert_eq!(profile["total"], gas);
        assert_eq!(sum(&profile["lines"], "cost") + overhead, gas);
        assert_eq!(sum(&profile["functions"], "self") + overhead, gas);

        let folded = project.read("folded");
        assert_eq!(
            folded.lines().map(|line| line.rsplit_once(' ').unwrap().1.parse::<i64>().unwrap()).sum::<i64>(),
            gas
        );
        assert!(project.read("flame.svg").contains(&format!("total_samples=\"{gas}\"")));

        // A sample lasts until the next one.
        let cpu: Value = serde_json::from_str(&project.read("cpuprofile")).unwrap();
        let [nodes, samples, deltas] = ["nodes", "samples", "timeDeltas"].map(|key| cpu[key].as_array().unwrap());
        let node = |id: &Value| nodes.iter().find(|node| node["id"] == *id).unwrap();
        assert_eq!((samples.len(), sum(&cpu["nodes"], "hitCount")), (deltas.len(), gas));
        assert!(samples.iter().zip(&deltas[1..]).all(|(id, lasts)| node(id)["hitCount"] == *lasts));
        let named = |name: &str| nodes.iter().find(|node| node["callFrame"]["functionName"] == name).unwrap();
        assert!(named("Wallet.payForTransfer")["children"].as_array().unwrap().contains(&named("feeFor")["id"]));

        // The first column of the tables is the lines, the functions and the overhead.
        let tables = project.run(status, &format!("profile --top 2 {run}")).stdout.replace(',', "");
        let column = tables.lines().skip(1).filter_map(|row| row.split_whitespace().next()?.parse::<i64>().ok());
        assert_eq!(column.sum::<i64>(), 2 * gas - overhead);
    }
}

const SCALE: &str = "@noinline\nfun scale(x: int) {\n    x = x * x;\n    x = x * x;\n    return x + 1;\n}\n";
const MAIN: &str = "fun main(x: int) {\n    val y = scale(x);\n    return y + x;\n}\n";

fn with_baseline() -> Project {
    let project = Project::new();
    project.write("main.tolk", format!("{SCALE}{MAIN}"));
    project.run(0, "profile --save before.json main.tolk -- 3");
    project
}

fn a_baseline_survives_moved_code() {
    let project = with_baseline();
    project.write("before.json", format!("\u{feff}{}", project.read("before.json").replace('\n', "\r\n")));
    project.write("scale.tolk", format!("// Moved here.\n\n\n{}", SCALE.replace("    ", "\t").replace('\n', "\r\n")));
    project.write("main.tolk", format!("import \"scale\"\n\n{}", MAIN.replace(";\n", ";\n\n")));
    let changes = &project.json(0, "profile --baseline before.json main.tolk -- 3")["baseline"];
    assert_eq!([&changes["lines"], &changes["functions"], &changes["overhead"]], [&json!([]); 3]);
    assert!(project.run(0, "profile --baseline before.json main.tolk -- 3").stdout.ends_with("no change\n"));
}

fn growth_fails_above_the_tolerance() {
    let project = with_baseline();
    project.write("main.tolk", format!("\n\n{}{MAIN}", SCALE.replace("    return", "    x = x * 3;\n    return")));
    let line = |flags: &str| format!("profile --baseline before.json {flags} main.tolk -- 3");
    let changes = &project.json(1, &line(""))["baseline"];
    let [before, after] = ["before", "after"].map(|key| changes[key].as_i64().unwrap());
    assert_eq!(after - before, 26);
    let [added] = changes["lines"].as_array().unwrap().as_slice() else { panic!("{}", changes["lines"]) };
    assert_eq!(json!([added["before"], added["after"]["line"], added["change"]]), json!([null, 7, 26]));
    assert_eq!(sum(&changes["functions"], "change"), 2 * 26);

    let percent = 2600.0 / before as f64;
    let Ran { stdout: table, stderr: message, .. } = project.run(1, &line(&format!("--tolerance {}", percent - 0.01)));
    assert!(table.contains("+26     new     26  main.tolk:7  x = x * 3;"), "{table}");
    assert!(message.contains("grew by 26 gas"), "{message}");
    project.run(0, &line(&format!("--tolerance {}% --save after.json", percent + 0.01)));

    // Getting cheaper is no failure.
    project.write("main.tolk", format!("{SCALE}{MAIN}"));
    assert!(project.run(0, "profile --baseline after.json main.tolk -- 3").stdout.contains("gone"));
}

fn a_bad_baseline_is_named() {
    let project = with_baseline();
    let good = project.read("before.json");
    for (content, words) in [
        (good[..good.len() / 2].to_owned(), "the baseline is damaged"),
        (good.replace("\"lines\"", "\"rows\""), "missing field `lines`"),
        (good.replace("\"version\": 1", "\"version\": 2"), "format version 2"),
        (good.replace("\"gas\"", "\"instructions\""), "counts instructions, and this run counts gas"),
        (String::new(), "damaged: EOF while parsing a value at line 1 column 0\n"),
        ("[]".to_owned(), "not a Stackmark profile"),
    ] {
        project.write("bad.json", content);
        project.refuses("profile --baseline bad.json --save before.json main.tolk -- 3", words);
    }
    assert_eq!(project.read("before.json"), good);
    project.refuses("profile --baseline none.json main.tolk -- 3", "no baseline: cannot read none.json");
    project.refuses("profile --baseline before.json --tolerance much main.tolk -- 3", "expected a percentage");
}
