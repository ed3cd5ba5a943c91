//! Costs by message and by `match` arm, and the baseline's check of each message, on the real sandbox.

use serde_json::{Value, json};
use stackmark_testbed::{Trial, trials};

use crate::project::{Project, sum};

pub fn all() -> Vec<Trial> {
    trials![messages_and_arms_have_their_costs, each_message_is_judged, contracts_of_one_name_are_kept_apart]
}

const SHOP: &str = include_str!("shop.tolk");
/// Three of `Save`, and then a `Ping` that passes and one that throws.
const MESSAGES: &str = "1:1 1:2 1:3 2:1 2:99";

/// Builds a source and records these messages to it. Gives the official gas and fees of each.
fn record(project: &Project, (folder, source): (&str, &str), out: &str, messages: &str) -> Vec<[i64; 2]> {
    project.write(&format!("{folder}/shop.tolk"), source);
    project.write("shop.cjs", include_str!("shop.cjs"));
    project.run(0, &format!("build {folder}/shop.tolk --out {folder}"));
    let line = format!("record --out {out} --with {folder}/shop.boc -- node shop.cjs {folder}/shop.boc {messages}");
    serde_json::from_str(&project.run(0, &line).stdout).unwrap()
}

fn dearer() -> String {
    SHOP.replace("// dearer", "contract.setData(createEmptyCell()); assert (msg.n * msg.n != 7) throw 401;")
}

fn messages_and_arms_have_their_costs() {
    let project = Project::new();
    let official = record(&project, ("a", SHOP), "a.rec", MESSAGES);
    let profile = project.json(0, "profile a.rec");
    assert_eq!(sum(&profile["messages"], "total"), profile["total"]);

    for (index, name, sent, failed) in [(0, "Save", &official[..3], 0), (1, "Ping", &official[3..], 1)] {
        let row = &profile["messages"][index];
        let [gas, fees] = [0, 1].map(|column| sent.iter().map(|it| it[column]).collect::<Vec<_>>());
        let mean = (gas.iter().sum::<i64>() as f64 / gas.len() as f64).round() as i64;
        let keys = ["contract", "message", "count", "failed", "min", "mean", "max"].map(|key| &row[key]);
        let (min, max) = (gas.iter().min(), gas.iter().max());
        assert_eq!(json!(keys), json!(["shop", format!("internal {name}"), gas.len(), failed, min, mean, max]));
        assert_eq!(row["fees"]["total"], fees.iter().sum::<i64>().to_string());
        assert_eq!(row["fees"]["max"], fees.iter().max().unwrap().to_string());
    }

    // An arm has its lines with their calls, which make two cells here, and with their exceptions.
    let total_of = |text: &str| {
        let is_it = |line: &&Value| line["text"].as_str().unwrap().starts_with(text);
        profile["lines"].as_array().unwrap().iter().find(is_it).unwrap()["total"].as_i64().unwrap()
    };
    let arms =
        profile["arms"].as_array().unwrap().iter().map(|arm| json!([arm["pattern"], arm["count"], arm["total"]]));
    let (save, ping) = (total_of("save(msg.n)"), total_of("assert"));
    assert_eq!(arms.collect::<Vec<_>>(), [json!(["Save", 3, save]), json!(["Ping", 2, ping])]);
    assert!(save > 3 * 1000 && ping > 50);

    project.run(0, "profile a.rec").assert_prints(" TON  shop: internal Save");
    project.run(0, "profile a.rec --markdown").assert_prints(" TON | `shop: internal Save` |");
}

fn each_message_is_judged() {
    let project = Project::new();
    let before = record(&project, ("a", SHOP), "a.rec", MESSAGES);
    project.run(0, "profile a.rec --save gas.json");

    record(&project, ("a", SHOP), "more.rec", &format!("{MESSAGES} 1:4 2:100 3:0"));
    project.run(0, "profile more.rec --baseline gas.json").assert_prints("0 → 1  shop: internal 0x00000003");

    let after = record(&project, ("a", &dearer()), "dearer.rec", MESSAGES);
    let growth = |first: usize| {
        let [before, after] = [&before, &after].map(|run| run[first..].iter().map(|it| it[0]).sum::<i64>() as f64);
        100.0 * (after - before) / before
    };
    let (of_total, of_ping) = (growth(0), growth(3));
    assert!(of_total < 10.0 && of_ping > 10.0, "{of_total} {of_ping}");
    let check = "profile dearer.rec --baseline gas.json --tolerance 10";
    let reason = format!("shop: internal Ping grew by {of_ping:.2}%, more than the tolerance of 10%");
    assert_eq!(project.run(1, check).stderr, format!("failed: {reason}\n"));
    assert!(project.run(1, &format!("{check} --markdown")).stdout.starts_with(&format!("**failed:** `{reason}`\n")));
    project.run(0, &format!("profile dearer.rec --baseline gas.json --tolerance {}", of_ping + 0.01));

    project.run(0, "profile a.rec --execution 1 --save save.json");
    project.run(1, "profile more.rec --execution 8 --baseline save.json").assert_warns("no message of this run is in");
}

fn contracts_of_one_name_are_kept_apart() {
    let project = Project::new();
    record(&project, ("a", SHOP), "a.rec", "2:1");
    record(&project, ("b", &dearer()), "b.rec", "2:1");
    let messages = &project.json(0, "profile a.rec b.rec")["messages"];
    assert_eq!([&messages[0]["contract"], &messages[1]["contract"]], ["b/shop.tolk", "a/shop.tolk"]);
}
