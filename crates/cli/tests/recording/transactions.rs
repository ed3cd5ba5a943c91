//! What `run` shows of a transaction's message, money, storage and actions.

use std::fs;

use serde_json::{Value, json};
use stackmark_testbed::{assert_snapshot, installed_copy, workspace_root};

use crate::bank::{FUNC, OLDER_TOLK, TOLK, line_of};
use crate::project::{RECORDING, run};

fn amount(value: &Value) -> u128 {
    value.as_str().map_or(0, |digits| digits.parse().unwrap())
}

/// Some keys of each item of a list.
fn pick(list: &Value, keys: &[&str]) -> Value {
    list.as_array().unwrap().iter().map(|item| Value::from_iter(keys.iter().map(|key| item[key].clone()))).collect()
}

fn changes(line: &Value) -> Value {
    pick(&line["storage_changes"], &["path", "before", "after"])
}

pub fn the_money_is_the_sandboxs_and_adds_up() {
    let mut compared = 0;
    for played in [&*TOLK, &*FUNC] {
        for line in played.lines.iter().filter(|line| line["kind"] != "get") {
            let (fees, balance) = (&line["fees"], &line["balance"]);
            let phases = fees.as_object().unwrap().iter().filter(|(phase, _)| *phase != "total");
            assert_eq!(phases.map(|(_, fee)| amount(fee)).sum::<u128>(), amount(&fees["total"]), "{line}");
            let spent = amount(&balance["sent"]) + amount(&fees["total"]);
            assert_eq!(
                amount(&balance["before"]) + amount(&line["value"]),
                amount(&balance["after"]) + spent,
                "{line}"
            );

            // The script is not told of the transactions that make its wallets.
            if line["title"].as_str().unwrap().contains("deploy") && line["cause"].is_null() {
                continue;
            }
            let is_sent = |it: &&Value| it["kind"] == "send" && it["fate"] == "done" && it["undone"] == false;
            let sends = line["actions"].as_array().unwrap().iter().filter(is_sent).map(|action| &action["value"]);
            let sent: Vec<_> = sends.chain(Some(&line["bounced_value"]).filter(|value| !value.is_null())).collect();
            let shown = json!({ "sent": sent, "compute": fees["compute"], "storage": fees["storage"] });
            assert_eq!(shown, played.official[line["transaction_hash"].as_str().unwrap()], "{line}");
            compared += 1;
        }
    }
    assert!(compared > 40);
}

pub fn bodies_and_storage_are_shown_by_field() {
    for played in [&*TOLK, &*OLDER_TOLK] {
        let [first, _, second] = [0, 1, 2].map(|nth| played.titled("bank: internal Deposit", nth));
        let (alice, bob) = (first["from"].as_str().unwrap(), second["from"].as_str().unwrap());
        assert_eq!(first["body"], "Deposit { amount: 10, note: Note { tier: Tier.High, size: 300 } }");
        assert_eq!(second["body"], "Deposit { amount: 5, note: null }");
        assert_eq!((&second["from_name"], &second["value"]), (&json!("bob"), &json!("200000000")));
        let expected = json!([
            ["totals.deposits", "1", "2"],
            ["totals.shares", "20", "30"],
            [format!("holders[{bob}]"), null, "10"],
            ["settings.last", alice, bob],
        ]);
        assert_eq!(changes(second), expected);
        assert_eq!(second["actions"][0]["body"], "Credit { shares: 11, round: 7 }");

        let deployed = played.titled("share: deploy, internal Credit", 0);
        assert_eq!(
            changes(deployed),
            json!([["bank", null, first["address"]], ["shares", null, "21"], ["round", null, "7"]])
        );
        assert_eq!(deployed["account_event"], "activated");
        let code = &played.titled("bank: deploy, internal", 0)["storage_changes"][3];
        assert!(code["after"].as_str().is_some_and(|it| it.len() < 100 && it.contains(" bits, hash ")), "{code}");

        // A failed action takes the new storage back, and a get method has no transaction.
        assert_eq!(changes(played.titled("bank: internal Pay", 2)), json!([]));
        assert!(played.titled("bank: get shares", 0)["fees"].is_null());
        assert_eq!(played.titled("bank: internal comment", 0)["body"], "Comment { text: \"héllo\" }");
        assert_eq!(played.titled("bank: internal 0x00000099", 0)["exit_name"], "ERROR_UNKNOWN");
    }

    let (added, refused) = (FUNC.titled("pool: internal op::add", 0), FUNC.titled("pool: internal op::add", 1));
    assert_eq!(changes(added), json!([["total", "0", "60"]]));
    assert_eq!(pick(&added["actions"], &["message", "line"]), json!([["op::echo", line_of("pool.fc", "sent")]]));
    assert_eq!(changes(FUNC.titled("pool: internal op::echo", 0)), json!([["echoes", "0", "1"]]));
    assert_eq!((&refused["exit_name"], changes(refused)), (&json!("error::too_much"), json!([])));
}

pub fn each_action_has_its_mode_its_fate_and_its_line() {
    let [reserved, paid] = ["reserved", "paid"].map(|comment| line_of("bank.tolk", comment));
    let keys = ["kind", "mode", "value", "fate", "undone", "code", "line"];
    let actions = |nth| pick(&TOLK.titled("bank: internal Pay", nth)["actions"], &keys);
    let expected = json!([
        ["reserve", 0, "30", "done", false, null, reserved],
        ["send", 3, "50000000000", "skipped", false, 37, paid],
        ["send", 1, "1", "done", false, null, paid + 1],
    ]);
    assert_eq!(actions(1), expected);
    // The message that arrives has the receiver and the body of the skipped one too.
    assert_eq!(TOLK.lines[TOLK.number("bank: internal Pay", 1)]["action"], 2);
    let expected = json!([
        ["reserve", 0, "30", "done", true, null, reserved],
        ["send", 17, "50000000000", "failed", false, 37, paid],
        ["send", 1, "1", "not-reached", false, null, paid + 1],
    ]);
    assert_eq!(actions(2), expected);
}

pub fn the_list_and_single_transactions_read_as_they_should() {
    let project = TOLK.project();
    let mut text = project.run(&["run", RECORDING], 0).stdout;
    let chosen = [
        ("bank: internal Deposit", 2, 0),
        ("bank: internal Pay", 1, 0),
        ("bank: internal Pay", 2, 1),
        ("bank: internal Close", 0, 1),
        ("0:07070707…: internal", 0, 1),
        ("bank: internal Close", 1, 0),
    ];
    for (title, nth, status) in chosen {
        let number = TOLK.number(title, nth).to_string();
        let shown = project.run(&["run", RECORDING, "--execution", &number], status).stdout;
        text += &format!("\n$ run --execution {number}\n{shown}");
    }
    assert_snapshot(&text, "tests/recording/bank/shown.txt");
    project.assert_refuses(
        &["trace", RECORDING, "--execution", &TOLK.number("0:07070707…: internal", 0).to_string()],
        "ran no code",
    );
}

/// What `record` prints names the red test and its chain, and one more command shows the cause.
pub fn three_planted_bugs_are_each_one_command_away() {
    let project = installed_copy("planted", &workspace_root().join("examples/blueprint"), &[]);
    let path = project.join("contracts/vault.tolk");
    let plant = |source: String, (right, wrong): (&str, &str)| {
        assert!(source.contains(right));
        source.replace(right, wrong)
    };
    let bugs = [
        ("pay(msg.to, msg.amount)", "pay(msg.to, msg.amount - msg.amount / 10)"),
        ("storage.deposits += 1", "storage.returned += 1"),
        ("send(SEND_MODE_PAY_FEES_SEPARATELY)", "send(SEND_MODE_PAY_FEES_SEPARATELY | SEND_MODE_IGNORE_ERRORS)"),
    ];
    fs::write(&path, bugs.into_iter().fold(fs::read_to_string(&path).unwrap(), plant)).unwrap();
    let recorded = run(&project, &["record", "--", "npx", "jest"], 1);
    let printed = recorded.stdout + &recorded.stderr;
    let ending = &printed[printed.rfind("Recorded ").unwrap()..];

    let cause_of = |test: &str, message: &str| {
        let mut chain = ending.lines().skip_while(|line| !line.contains(&format!("{test}  FAILED")));
        let line = chain.find(|line| line.contains(message)).unwrap_or_else(|| panic!("no {test} in\n{ending}"));
        run(&project, &["run", RECORDING, "--execution", line.split_whitespace().next().unwrap()], 0)
    };
    assert!(ending.contains("owner: internal Payout  2.7 TON"), "{ending}");
    let wrong_amount = cause_of("pays the owner", "Withdraw");
    wrong_amount.assert_prints("amount: 3000000000");
    wrong_amount.assert_prints("done: send Payout with 2.7 TON to owner");
    wrong_amount.assert_prints("| pay(msg.to, msg.amount - msg.amount / 10);");

    let wrong_field = cause_of("is counted", "Deposit");
    wrong_field.assert_prints("returned: ");
    wrong_field.assert_prints("contracts/vault.tolk:54 | storage.returned += 1;");

    assert!(ending.contains("action 0 was skipped with code 37 (not enough TON)"), "{ending}");
    let skipped = cause_of("fails beyond the balance", "Withdraw");
    skipped.assert_prints("mode 3 (fees paid separately, errors ignored)");
    skipped.assert_prints("it needs 45.0");
    skipped.assert_prints("| payout.send(SEND_MODE_PAY_FEES_SEPARATELY | SEND_MODE_IGNORE_ERRORS);");
}
